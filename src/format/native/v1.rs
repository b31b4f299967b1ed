//! The reader of format version 1, which release 0.1 wrote. These structs are the file.
//!
//! Lists are flat and every item takes bytes, so memory stays in proportion to the file.

use bincode::config::{self, Config};
use serde::Deserialize;

use super::{classes, decode, owned, take, text};
use crate::format::list::List;
use crate::format::{MAX_BYTES, damaged};
use crate::model::{
    Feature, History, Kind, LevelId, Levels, Link, Model, Rule, ScalarNode, Schema, Split, Tree,
};
use crate::{Result, memory};

#[derive(Deserialize)]
enum LinkRecord {
    Identity,
    Exp,
    Logistic(f64),
    Softmax,
}

/// Each kind of levels holds their number.
#[derive(Deserialize)]
enum LevelsRecord {
    None,
    Names(u32),
    Ids(u32),
    Codes(u32),
}

#[derive(Deserialize)]
struct FeatureRecord {
    levels: LevelsRecord,
    zero_is_missing: bool,
}

#[derive(Deserialize)]
struct NodeRecord {
    weight: f64,
    /// A leaf's value, or an inner node's gain.
    amount: f64,
    is_inner: bool,
}

#[derive(Deserialize)]
enum RuleRecord {
    AtMost(f64),
    /// The number of codes that go left.
    Levels(u32),
}

#[derive(Deserialize)]
struct SplitRecord {
    feature: u32,
    rule: RuleRecord,
    missing_left: bool,
    children: [u32; 2],
}

#[derive(Deserialize)]
struct Payload<'a> {
    params: &'a str,
    loss: &'a str,
    link: LinkRecord,
    needs_offset: bool,
    absent_is_missing: bool,
    start: List<f64>,
    class_labels: List<f64>,
    class_names: List<&'a str>,
    features: List<FeatureRecord>,
    feature_names: List<&'a str>,
    /// Feature by feature, as are `level_ids`.
    level_names: List<&'a str>,
    level_ids: List<(f64, i16)>,
    tree_sizes: List<u32>,
    /// Tree by tree.
    nodes: List<NodeRecord>,
    /// One for each inner node.
    splits: List<SplitRecord>,
    /// Split by split.
    left_codes: List<u32>,
    /// Training, validation, out-of-bag, and out-of-bag improvement.
    history: [List<f64>; 4],
}

pub fn wire() -> impl Config {
    config::legacy().with_limit::<MAX_BYTES>()
}

/// The model, which is yet to be validated, and its parameters.
pub fn read(payload: &[u8]) -> Result<(Model, &str)> {
    let payload: Payload<'_> = decode(payload, wire())?;
    let params = payload.params;
    Ok((payload.into_model()?, params))
}

impl Payload<'_> {
    fn into_model(self) -> Result<Model> {
        let (schema, trees) = (self.schema()?, self.trees()?);
        let [train_score, validation_score, oob_scores, oob_improvement] =
            self.history.map(|series| series.0);
        Ok(Model {
            schema,
            loss: text(self.loss)?,
            link: match self.link {
                LinkRecord::Identity => Link::Identity,
                LinkRecord::Exp => Link::Exp,
                LinkRecord::Logistic(slope) => Link::Logistic { slope },
                LinkRecord::Softmax => Link::Softmax,
            },
            classes: classes(self.class_labels.0, owned(&self.class_names)?),
            start: self.start.0,
            trees,
            needs_offset: self.needs_offset,
            survival: None,
            history: History {
                train_score,
                validation_score,
                oob_scores,
                oob_improvement,
                ..History::default()
            },
        })
    }

    fn schema(&self) -> Result<Schema> {
        let (mut names, mut ids) = (&*self.level_names, &*self.level_ids);
        let mut features = memory::with_capacity(self.features.len())?;
        for record in self.features.iter() {
            let levels = match record.levels {
                LevelsRecord::None => None,
                LevelsRecord::Names(count) => Some(Levels::Names(owned(take(&mut names, count)?)?)),
                LevelsRecord::Ids(count) => {
                    let own = take(&mut ids, count)?.iter();
                    let own = own.map(|&(nearest, rest)| LevelId { nearest, rest });
                    Some(Levels::Ids(memory::collect(own)?))
                }
                LevelsRecord::Codes(count) => Some(Levels::Codes(count)),
            };
            features.push(Feature {
                kind: levels.map_or(Kind::Untyped, Kind::Categorical),
                zero_is_missing: record.zero_is_missing,
            });
        }
        if !(names.is_empty() && ids.is_empty()) {
            return Err(damaged("it has levels that belong to no feature"));
        }
        Ok(Schema {
            derived: Vec::new(),
            features,
            names: owned(&self.feature_names)?,
            absent_is_missing: self.absent_is_missing,
        })
    }

    fn trees(&self) -> Result<Vec<Tree>> {
        let (mut records, mut splits, mut codes) = (&*self.nodes, &*self.splits, &*self.left_codes);
        let mut trees = memory::with_capacity(self.tree_sizes.len())?;
        for &size in self.tree_sizes.iter() {
            let own = take(&mut records, size)?;
            let mut nodes = memory::with_capacity(own.len())?;
            for record in own {
                let (value, split) = if record.is_inner {
                    let split = &take(&mut splits, 1)?[0];
                    (0.0, Some(split.to_split(record.amount, &mut codes)?))
                } else {
                    (record.amount, None)
                };
                nodes.push(ScalarNode {
                    weight: record.weight,
                    value,
                    split,
                });
            }
            trees.push(Tree::scalar(trees.len() % self.start.len().max(1), nodes)?);
        }
        if !(records.is_empty() && splits.is_empty() && codes.is_empty()) {
            return Err(damaged("it has nodes that belong to no tree"));
        }
        Ok(trees)
    }
}

impl SplitRecord {
    fn to_split(&self, gain: f64, codes: &mut &[u32]) -> Result<Split> {
        Ok(Split {
            feature: self.feature,
            rule: match self.rule {
                RuleRecord::AtMost(threshold) => Rule::AtMost(threshold),
                RuleRecord::Levels(count) => {
                    Rule::Levels(memory::collect(take(codes, count)?.iter().copied())?.into())
                }
            },
            missing_left: self.missing_left,
            children: self.children,
            gain,
        })
    }
}
