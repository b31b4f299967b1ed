//! One of a tree's outputs as a LightGBM tree.

use std::fmt::{self, Display};

use super::{Text, USE_ONNX, list, refused};
use crate::data::id_text;
use crate::format::import::lightgbm::tree::{
    CATEGORICAL, DEFAULT_LEFT, NAN_IS_MISSING, NEAR_ZERO, ZERO_IS_MISSING,
};
use crate::model::{Kind, Levels, Node, Rule, Schema, Split, Tree};
use crate::suggest::brief;
use crate::{Result, memory};

/// A split has a bit for each category up to its highest, so large ids would make huge files.
pub const CATEGORY_LIMIT: u32 = 100_000;
/// The rows that a tree is said to have, if its weights are no counts. They are 32-bit integers.
const SCALED_COUNT: f64 = 1e9;

/// The shortest text that gives a double back.
#[derive(Clone, Copy)]
struct Double(f64);

impl Display for Double {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.0)
    }
}

/// The number that LightGBM is given for a level: an id itself, or else the code.
pub fn category(levels: &Levels, code: u32) -> Option<u32> {
    let Levels::Ids(ids) = levels else {
        return Some(code);
    };
    let id = ids[code as usize].nearest;
    (f64::from(id as u32) == id && (id as u32) < CATEGORY_LIMIT).then_some(id as u32)
}

/// The splits of a tree, as the file lists them.
#[derive(Default)]
struct Splits {
    thresholds: Vec<Double>,
    decisions: Vec<u32>,
    /// Where each set of categories ends among the words.
    boundaries: Vec<usize>,
    words: Vec<u32>,
}

impl Splits {
    /// Adds a split, and says whether its children change places.
    fn add(&mut self, schema: &Schema, split: &Split) -> Result<bool> {
        let index = split.feature as usize;
        let (feature, name) = (schema.feature(index), || brief(schema.name(index)));
        if index >= schema.features.len() {
            let remedy = format!("fit with derived_features=0, or {USE_ONNX}");
            return Err(refused(
                format!("the derived feature '{}'", name()),
                &remedy,
            ));
        }
        let threshold = match (&feature.kind, &split.rule) {
            (Kind::Ordered(Levels::Names(_)), &Rule::AtMost(code)) => code.floor() + 0.5,
            (Kind::Ordered(levels) | Kind::Categorical(levels), _) => {
                self.add_set(levels, split, &name)?;
                return Ok(split.missing_left);
            }
            // An import's thresholds are there only to send zero one way.
            (Kind::Number | Kind::Duration, &Rule::AtMost(tiny))
                if tiny != 0.0 && tiny.abs() < NEAR_ZERO =>
            {
                let what = format!("the numbers within 1e-35 of zero in '{}'", name());
                return Err(refused(
                    what,
                    &format!("scale the column up, or {USE_ONNX}"),
                ));
            }
            (_, &Rule::AtMost(threshold)) => threshold,
            (_, Rule::Levels(_)) => f64::NAN,
        };
        let missing = match feature.zero_is_missing {
            true => ZERO_IS_MISSING,
            false => NAN_IS_MISSING,
        };
        self.push(
            threshold,
            missing | (DEFAULT_LEFT * u8::from(split.missing_left)),
        )?;
        Ok(false)
    }

    /// LightGBM sends missing and unknown values right, so the set is of the other side's levels.
    fn add_set(&mut self, levels: &Levels, split: &Split, name: &dyn Fn() -> String) -> Result<()> {
        if split.missing_left && matches!(levels, Levels::Codes(_)) {
            let what = format!("the unknown codes of '{}' apart from missing ones", name());
            return Err(refused(what, USE_ONNX));
        }
        let first = self.words.len();
        memory::push(&mut self.words, 0)?;
        for code in 0..levels.count() as u32 {
            let Some(category) = category(levels, code) else {
                let Levels::Ids(ids) = levels else { continue };
                let what = format!("the id {} of '{}'", id_text(ids[code as usize]), name());
                let remedy = format!(
                    "its ids are whole numbers from 0 to {}, so fit on the column as text, or \
                     leave it out of categorical_features",
                    CATEGORY_LIMIT - 1
                );
                return Err(refused(what, &remedy));
            };
            if split.goes_left(code.into()) != split.missing_left {
                let word = first + category as usize / 32;
                let len = self.words.len().max(word + 1);
                memory::resize(&mut self.words, len, 0)?;
                self.words[word] |= 1 << (category % 32);
            }
        }
        self.push(self.boundaries.len() as f64, CATEGORICAL | NAN_IS_MISSING)?;
        memory::push(&mut self.boundaries, self.words.len())
    }

    fn push(&mut self, threshold: f64, decision: u8) -> Result<()> {
        memory::push(&mut self.thresholds, Double(threshold))?;
        memory::push(&mut self.decisions, decision.into())
    }
}

/// Each node's count of rows and mean value. LightGBM's SHAP values need counts above zero that
/// add up.
fn counts_and_means(tree: &Tree, value: &dyn Fn(usize) -> f64) -> Result<(Vec<u32>, Vec<Double>)> {
    let leaves = tree.nodes.iter().filter(|node| node.split.is_none());
    let total: f64 = leaves.clone().map(|leaf| leaf.weight).sum();
    let is_count = |leaf: &Node| leaf.weight >= 1.0 && leaf.weight.fract() == 0.0;
    let are_counts = total <= SCALED_COUNT && leaves.clone().all(is_count);
    let scale = if are_counts {
        1.0
    } else {
        SCALED_COUNT / total
    };

    let mut counts = memory::filled(tree.nodes.len(), 0)?;
    let mut means = memory::filled(tree.nodes.len(), Double(0.0))?;
    for (index, node) in tree.nodes.iter().enumerate().rev() {
        (counts[index], means[index].0) = match &node.split {
            None => {
                let count = (node.weight * scale).round().min(SCALED_COUNT);
                let count = if total > 0.0 { count as u32 } else { 1 };
                (count.max(1), value(index))
            }
            Some(split) => {
                let [left, right] = split.children.map(|child| child as usize);
                let count = counts[left] + counts[right];
                let share = |child: usize| f64::from(counts[child]) / f64::from(count);
                let mean = share(left) * means[left].0 + share(right) * means[right].0;
                (count, mean)
            }
        };
    }
    Ok((counts, means))
}

/// Writes what a tree adds to one output, plus `start`. No tree is written as one leaf.
pub fn write(
    out: &mut Text,
    schema: &Schema,
    tree: Option<&Tree>,
    output: usize,
    start: f64,
) -> Result<()> {
    let lone_leaf = Tree {
        outputs: output..output + 1,
        nodes: vec![Node::default()],
        leaves: vec![0.0],
    };
    let tree = tree.unwrap_or(&lone_leaf);
    let value = |node| start + tree.values(node)[output - tree.outputs.start];
    let (counts, means) = counts_and_means(tree, &value)?;

    // Splits and leaves are numbered apart, and a child that is leaf i is written as !i.
    let (mut inner, mut leaves, mut numbers) = (Vec::new(), Vec::new(), Vec::new());
    for (index, node) in tree.nodes.iter().enumerate() {
        let (nodes, flip) = match node.split {
            Some(_) => (&mut inner, 0),
            None => (&mut leaves, !0),
        };
        memory::push(&mut numbers, nodes.len() as i64 ^ flip)?;
        memory::push(nodes, index)?;
    }
    let (mut splits, mut features, mut gains) = (Splits::default(), Vec::new(), Vec::new());
    let mut children = [Vec::new(), Vec::new()];
    for split in tree.splits() {
        let swapped = usize::from(splits.add(schema, split)?);
        for (side, &child) in split.children.iter().enumerate() {
            memory::push(&mut children[side ^ swapped], numbers[child as usize])?;
        }
        memory::push(&mut features, split.feature)?;
        memory::push(&mut gains, Double(split.gain.min(f32::MAX.into())))?;
    }

    let sets = splits.boundaries.len();
    writeln!(out, "num_leaves={}\nnum_cat={sets}", leaves.len())?;
    list(out, "split_feature", &features)?;
    list(out, "split_gain", &gains)?;
    list(out, "threshold", &splits.thresholds)?;
    list(out, "decision_type", &splits.decisions)?;
    list(out, "left_child", &children[0])?;
    list(out, "right_child", &children[1])?;
    for (kind, nodes) in [("leaf", &leaves), ("internal", &inner)] {
        let mut each = |key: &str, word: &dyn Fn(usize) -> Double| {
            let words = memory::collect(nodes.iter().map(|&node| word(node)))?;
            list(out, &format!("{kind}_{key}"), &words)
        };
        each("value", &|node| means[node])?;
        each("weight", &|node| Double(tree.nodes[node].weight))?;
        let counts = memory::collect(nodes.iter().map(|&node| counts[node]))?;
        list(out, &format!("{kind}_count"), &counts)?;
    }
    if sets > 0 {
        memory::reserve(&mut splits.boundaries, 1)?;
        splits.boundaries.insert(0, 0);
        list(out, "cat_boundaries", &splits.boundaries)?;
        list(out, "cat_threshold", &splits.words)?;
    }
    writeln!(out, "is_linear=0\nshrinkage=1\n\n")
}
