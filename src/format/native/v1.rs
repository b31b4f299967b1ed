//! The payload of format version 1. These structs are the file: any change needs a new version.
//!
//! Lists are flat and every item takes bytes, so memory stays in proportion to the file.

use serde::{Deserialize, Serialize};

use super::damaged;
use crate::format::list::List;
use crate::model::{
    Classes, Feature, History, Kind, LevelId, Levels, Link, Model, Node, Rule, ScalarNode, Schema,
    Split, Tree,
};
use crate::{Result, memory};

#[derive(Serialize, Deserialize)]
enum LinkRecord {
    Identity,
    Exp,
    Logistic(f64),
    Softmax,
}

/// Each kind of levels holds their number.
#[derive(Serialize, Deserialize)]
enum LevelsRecord {
    None,
    Names(u32),
    Ids(u32),
    Codes(u32),
}

#[derive(Serialize, Deserialize)]
struct FeatureRecord {
    levels: LevelsRecord,
    zero_is_missing: bool,
}

#[derive(Serialize, Deserialize)]
struct NodeRecord {
    weight: f64,
    /// A leaf's value, or an inner node's gain.
    amount: f64,
    is_inner: bool,
}

#[derive(Serialize, Deserialize)]
enum RuleRecord {
    AtMost(f64),
    /// The number of codes that go left.
    Levels(u32),
}

#[derive(Serialize, Deserialize)]
struct SplitRecord {
    feature: u32,
    rule: RuleRecord,
    missing_left: bool,
    children: [u32; 2],
}

#[derive(Serialize, Deserialize)]
pub struct Payload<'a> {
    pub params: &'a str,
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

fn borrowed(names: &[String]) -> Result<List<&str>> {
    List::of(names.iter().map(String::as_str))
}

fn owned(names: &[&str]) -> Result<Vec<String>> {
    memory::collect(names.iter().map(|&name| name.to_owned()))
}

fn copied(values: &[f64]) -> Result<List<f64>> {
    List::of(values.iter().copied())
}

/// Takes `count` items off the front of a list.
fn take<'a, T>(rest: &mut &'a [T], count: u32) -> Result<&'a [T]> {
    rest.split_off(..count as usize)
        .ok_or_else(|| damaged("a list is shorter than its counts say"))
}

impl<'a> Payload<'a> {
    pub fn new(model: &'a Model, params: &'a str) -> Result<Self> {
        let (history, classes) = (&model.history, model.classes.as_ref());
        let mut payload = Payload {
            params,
            loss: &model.loss,
            link: match model.link {
                Link::Identity => LinkRecord::Identity,
                Link::Exp => LinkRecord::Exp,
                Link::Logistic { slope } => LinkRecord::Logistic(slope),
                Link::Softmax => LinkRecord::Softmax,
            },
            needs_offset: model.needs_offset,
            absent_is_missing: model.schema.absent_is_missing,
            start: copied(&model.start)?,
            class_labels: copied(classes.map_or(&[], |classes| &classes.labels))?,
            class_names: borrowed(classes.map_or(&[], |classes| &classes.names))?,
            features: List::default(),
            feature_names: borrowed(&model.schema.names)?,
            level_names: List::default(),
            level_ids: List::default(),
            tree_sizes: List::of(model.trees.iter().map(|tree| tree.nodes.len() as u32))?,
            nodes: List::default(),
            splits: List::default(),
            left_codes: List::default(),
            history: [
                copied(&history.train_score)?,
                copied(&history.validation_score)?,
                copied(&history.oob_scores)?,
                copied(&history.oob_improvement)?,
            ],
        };
        for feature in &model.schema.features {
            payload.add_feature(feature)?;
        }
        for tree in &model.trees {
            for (index, node) in tree.nodes.iter().enumerate() {
                payload.add_node(node, tree.value(index))?;
            }
        }
        Ok(payload)
    }

    fn add_feature(&mut self, feature: &'a Feature) -> Result<()> {
        let levels = match feature.levels() {
            None => LevelsRecord::None,
            Some(Levels::Names(names)) => {
                for name in names {
                    self.level_names.push(name)?;
                }
                LevelsRecord::Names(names.len() as u32)
            }
            Some(Levels::Ids(ids)) => {
                for id in ids {
                    self.level_ids.push((id.nearest, id.rest))?;
                }
                LevelsRecord::Ids(ids.len() as u32)
            }
            Some(Levels::Codes(count)) => LevelsRecord::Codes(*count),
        };
        self.features.push(FeatureRecord {
            levels,
            zero_is_missing: feature.zero_is_missing,
        })
    }

    fn add_node(&mut self, node: &Node, value: f64) -> Result<()> {
        self.nodes.push(NodeRecord {
            weight: node.weight,
            amount: node.split.as_ref().map_or(value, |split| split.gain),
            is_inner: node.split.is_some(),
        })?;
        let Some(split) = &node.split else {
            return Ok(());
        };
        let rule = match &split.rule {
            Rule::AtMost(threshold) => RuleRecord::AtMost(*threshold),
            Rule::Levels(codes) => {
                for &code in codes {
                    self.left_codes.push(code)?;
                }
                RuleRecord::Levels(codes.len() as u32)
            }
        };
        self.splits.push(SplitRecord {
            feature: split.feature,
            rule,
            missing_left: split.missing_left,
            children: split.children,
        })
    }

    /// The model, which is yet to be validated.
    pub fn into_model(self) -> Result<Model> {
        let (schema, trees) = (self.schema()?, self.trees()?);
        let is_classifier = !(self.class_labels.is_empty() && self.class_names.is_empty());
        let classes = Classes {
            labels: self.class_labels.0,
            names: owned(&self.class_names)?,
        };
        let [train_score, validation_score, oob_scores, oob_improvement] =
            self.history.map(|series| series.0);
        Ok(Model {
            schema,
            loss: self.loss.to_owned(),
            link: match self.link {
                LinkRecord::Identity => Link::Identity,
                LinkRecord::Exp => Link::Exp,
                LinkRecord::Logistic(slope) => Link::Logistic { slope },
                LinkRecord::Softmax => Link::Softmax,
            },
            classes: is_classifier.then_some(classes),
            start: self.start.0,
            trees,
            needs_offset: self.needs_offset,
            history: History {
                train_score,
                validation_score,
                oob_scores,
                oob_improvement,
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
