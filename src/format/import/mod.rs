//! Other libraries' models. What cannot be reproduced exactly is refused by name.

mod json;
mod levels;
pub mod lightgbm;
mod objective;
mod resume;
pub mod xgboost;

pub use objective::{targets, upgrade_v1};
pub use resume::resume;

use std::fmt::Display;
use std::str::FromStr;

use self::objective::Objective;
use super::damaged;
use super::list::List;
use crate::model::{
    Classes, Feature, History, Kind, Levels, Model, Rule, ScalarNode, Schema, Tree,
};
use crate::params::Params;
use crate::{Error, Result, memory};

/// XGBoost takes a category from here up, where float32 skips integers, to be in no set.
const CODE_LIMIT: u32 = 1 << 24;

/// An XGBoost file declares its number of features without spending a byte on each.
const MAX_FEATURES: usize = 1 << 22;

fn unsupported(what: impl Display) -> Error {
    Error::Format(format!("cannot import a model with {what}"))
}

fn parse<T: FromStr>(key: &str, word: &str) -> Result<T> {
    word.parse()
        .map_err(|_| damaged(format_args!("{key} cannot hold \"{word:.40}\"")))
}

pub fn without_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)
}

fn owned(text: &str) -> Result<String> {
    String::from_utf8(memory::to_vec(text.as_bytes())?).map_err(damaged)
}

/// A model's parts as a reader finds them.
struct Draft {
    objective: Objective,
    schema: Schema,
    /// Those that the file names. Otherwise a classifier's are numbered from 0.
    classes: Option<Classes>,
    start: Vec<f64>,
    trees: Vec<Tree>,
}

impl Draft {
    fn finish(mut self) -> Result<(Model, Params)> {
        let outputs = self.start.len();
        let separate = self.trees.iter_mut().filter(|tree| tree.outputs.len() == 1);
        for (tree, output) in separate.zip((0..outputs).cycle()) {
            tree.outputs = output..output + 1;
        }
        let numbered = Classes {
            labels: memory::collect((0..outputs.max(2)).map(|label| label as f64))?,
            names: Vec::new(),
        };
        let fits = |given: &Classes| given.labels.len() == numbered.labels.len();
        let classes = self.classes.filter(fits).unwrap_or(numbered);
        let params = self.objective.params(&classes, outputs)?;
        let model = Model {
            schema: self.schema,
            loss: self.objective.name,
            link: self.objective.link,
            classes: params.loss.is_classifier().then_some(classes),
            start: self.start,
            trees: self.trees,
            needs_offset: false,
            survival: None,
            history: History::default(),
        };
        Ok((model, params))
    }
}

/// Checks a declared number of outputs against the trees, before anything is sized by it.
fn check_outputs(outputs: usize, trees: usize) -> Result<()> {
    if trees == 0 {
        return Err(unsupported("no trees"));
    }
    if !trees.is_multiple_of(outputs) {
        return Err(damaged(format_args!(
            "{trees} trees are not whole rounds of {outputs} outputs"
        )));
    }
    Ok(())
}

/// `count` features. Those that the trees split by level are categorical, and so are unused ones
/// that the file declares to be.
fn features_of(
    count: usize,
    trees: &[Tree],
    is_declared: impl Fn(usize) -> bool,
) -> Result<Vec<Feature>> {
    if count > MAX_FEATURES {
        return Err(unsupported(format_args!(
            "{count} features: the limit is {MAX_FEATURES}"
        )));
    }
    let coded = |codes| Kind::Categorical(Levels::Codes(codes));
    let mut features = memory::collect((0..count).map(|index| Feature {
        kind: if is_declared(index) {
            coded(0)
        } else {
            Kind::Untyped
        },
        zero_is_missing: false,
    }))?;
    for split in trees
        .iter()
        .flat_map(|tree| &tree.nodes)
        .flat_map(|node| &node.split)
    {
        let feature = features.get_mut(split.feature as usize).ok_or_else(|| {
            damaged(format_args!(
                "it splits on feature {} of {count}",
                split.feature
            ))
        })?;
        feature.kind = match &split.rule {
            Rule::AtMost(_) => Kind::Untyped,
            Rule::Levels(codes) => {
                let known = feature.levels().map_or(0, Levels::count) as u32;
                coded(known.max(codes.last().map_or(1, |last| last.saturating_add(1))))
            }
        };
    }
    Ok(features)
}

/// Numbers the nodes that node 0 leads to, level by level. `node_at` is asked at most once for each
/// of the ids below `count`, and gives children by id.
fn tree_of(count: usize, mut node_at: impl FnMut(usize) -> Result<ScalarNode>) -> Result<Tree> {
    let mut visited = memory::filled(count, false)?;
    let mut ids = List::of([0])?;
    let mut nodes = memory::with_capacity(count)?;
    while let Some(&id) = ids.get(nodes.len()) {
        match visited.get_mut(id) {
            Some(visited @ false) => *visited = true,
            _ => {
                return Err(damaged(
                    "a tree's children are out of range, shared or in a cycle",
                ));
            }
        }
        let mut node = node_at(id)?;
        for child in node.split.iter_mut().flat_map(|split| &mut split.children) {
            ids.push(*child as usize)?;
            *child = ids.len() as u32 - 1;
        }
        nodes.push(node);
    }
    Tree::scalar(0, nodes)
}
