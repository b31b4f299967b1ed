//! The binary format, which was XGBoost's default up to 2.0 and which 3.1 no longer reads. It is
//! C structs of little-endian 32-bit words, and lists that start with a 64-bit length.

use super::document::{
    Attributes, Booster, Document, Flag, Forest, Learner, ObjectiveRecord, Shape, TreeRecord,
    Version,
};
use crate::Result;
use crate::format::import::json::{self, Text};
use crate::format::import::{damaged, owned, unsupported};
use crate::format::list::List;

/// The words in each struct, most of them reserved.
const LEARNER_WORDS: usize = 34;
const FOREST_WORDS: usize = 40;
const TREE_WORDS: usize = 37;

/// The bit of a split's feature that sends missing values left.
const DEFAULT_LEFT: u32 = 1 << 31;

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn bytes(&mut self, len: usize) -> Result<&'a [u8]> {
        (self.0.split_off(..len))
            .ok_or_else(|| damaged("it is cut short, or was copied in text mode"))
    }

    /// `count` structs of `N` words.
    fn structs<const N: usize>(
        &mut self,
        count: usize,
    ) -> Result<impl Iterator<Item = [u32; N]> + Clone + use<'a, N>> {
        let (words, _) = self.bytes(count.saturating_mul(4 * N))?.as_chunks();
        Ok((words.as_chunks::<N>().0.iter()).map(|words| words.map(u32::from_le_bytes)))
    }

    fn words<const N: usize>(&mut self) -> Result<[u32; N]> {
        Ok(self.structs(1)?.next().unwrap_or([0; N]))
    }

    fn length(&mut self) -> Result<usize> {
        let [low, high] = self.words()?;
        Ok(if high == 0 { low as usize } else { usize::MAX })
    }

    fn string(&mut self) -> Result<&'a [u8]> {
        let len = self.length()?;
        self.bytes(len)
    }

    fn text(&mut self) -> Result<Text> {
        owned(str::from_utf8(self.string()?).map_err(damaged)?).map(Text)
    }

    fn tree(&mut self) -> Result<TreeRecord> {
        let count = self.words::<TREE_WORDS>()?[1] as usize;
        // Parent, left child, right child, feature, and threshold or value.
        let nodes = self.structs::<5>(count)?;
        // Gain, hessian, and two that only training uses.
        let statistics = self.structs::<4>(count)?;
        Ok(TreeRecord {
            left_children: List::of(nodes.clone().map(|node| node[1] as i32))?,
            right_children: List::of(nodes.clone().map(|node| node[2] as i32))?,
            split_indices: List::of(nodes.clone().map(|node| node[3] & !DEFAULT_LEFT))?,
            default_left: List::of(nodes.clone().map(|node| Flag(node[3] >= DEFAULT_LEFT)))?,
            split_conditions: List::of(nodes.map(|node| Some(real(node[4]))))?,
            loss_changes: List::of(statistics.clone().map(|node| Some(real(node[0]))))?,
            sum_hessian: List::of(statistics.map(|node| real(node[1])))?,
            ..TreeRecord::default()
        })
    }

    fn booster(&mut self, version: Version) -> Result<Booster> {
        let name = self.text()?;
        if !matches!(&*name, "gbtree" | "dart") {
            return Err(unsupported(format_args!("the booster \"{:.40}\"", &*name)));
        }
        let [count, parallel, ..] = self.words::<FOREST_WORDS>()?;
        let mut forest = Forest::default();
        forest.gbtree_model_param.num_parallel_tree =
            (version >= Version(1, 6, 0)).then(|| text(parallel));
        for _ in 0..count {
            forest.trees.push(self.tree()?)?;
        }
        forest.tree_info = List::of(
            self.structs(count as usize)?
                .map(|[output]| output as usize),
        )?;
        if &*name == "dart" && count > 0 {
            let len = self.length()?;
            forest.weight_drop = List::of(self.structs(len)?.map(|[weight]| real(weight)))?;
        }
        Ok(Booster {
            name: text("gbtree"),
            model: Some(forest.into()),
            gbtree: None,
            weight_drop: None,
        })
    }

    /// One of the attributes holds the objective's parameters.
    fn attributes(&mut self, objective: &mut ObjectiveRecord) -> Result<Attributes> {
        let mut attributes = Attributes::default();
        for _ in 0..self.length()? {
            let slot = match self.string()? {
                b"best_iteration" => &mut attributes.best_iteration,
                b"best_ntree_limit" => &mut attributes.best_ntree_limit,
                b"best_ntreelimit" => &mut attributes.best_ntreelimit,
                b"best_score" => &mut attributes.best_score,
                b"niter" => &mut attributes.niter,
                b"scikit_learn" => &mut attributes.scikit_learn,
                key => {
                    let value = self.string()?;
                    if key == b"objective" {
                        *objective = json::read(value, |why| damaged(why))?;
                    }
                    continue;
                }
            };
            *slot = Some(self.text()?);
        }
        Ok(attributes)
    }
}

fn real(word: u32) -> f64 {
    f32::from_bits(word).into()
}

fn text(value: impl ToString) -> Text {
    Text(value.to_string())
}

/// Reads what follows the magic bytes.
pub fn read(bytes: &[u8]) -> Result<Document> {
    let mut reader = Reader(bytes);
    let [
        base_score,
        features,
        classes,
        has_attributes,
        _,
        major,
        minor,
        targets,
        ..,
    ] = reader.words::<LEARNER_WORDS>()?;
    let version = Version(major, minor, 0);
    if major == 0 {
        return Err(unsupported("the binary format of XGBoost before 1.0"));
    }
    let mut objective = ObjectiveRecord {
        name: reader.text()?,
        ..ObjectiveRecord::default()
    };
    if (major, minor, &*objective.name) == (1, 3, "binary:logitraw") {
        return Err(unsupported(
            "binary:logitraw in the binary format of XGBoost 1.3, since 1.3.1 changed its \
             base_score and the file has no patch number; save it as .json",
        ));
    }
    let gradient_booster = reader.booster(version)?;
    let attributes = match has_attributes {
        0 => Attributes::default(),
        _ => reader.attributes(&mut objective)?,
    };
    let learner = Learner {
        attributes: attributes.into(),
        feature_names: List::default(),
        feature_types: List::default(),
        gradient_booster: gradient_booster.into(),
        learner_model_param: Shape {
            base_score: text(f32::from_bits(base_score)),
            num_class: text(classes),
            num_feature: text(features),
            num_target: Some(text(targets.max(1))),
        },
        objective: objective.into(),
    };
    Ok(Document {
        learner: learner.into(),
        version,
    })
}
