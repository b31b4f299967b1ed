//! A fitted model as plain data. It knows nothing of bins, layouts for scoring or files.

mod derived;
mod schema;
mod survival;
mod tree;
mod validate;

use crate::{Result, memory};
use std::iter::StepBy;
use std::ops::Range;

pub use derived::{CALENDAR_SECONDS, Derived, Operation};
pub use schema::{Feature, Kind, LevelId, Levels, Schema};
pub use survival::{Baseline, Survival};
pub use tree::{Node, Rule, ScalarNode, Split, Tree};

/// How raw scores become values and probabilities. Without classes, a row has a value for each
/// raw score.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Link {
    /// The value is the raw score.
    Identity,
    /// The value is e^raw.
    Exp,
    /// sigmoid(`slope` * raw) is the larger class's probability or, with no classes, the value.
    Logistic {
        /// 1 for log loss and 2 for exponential loss.
        slope: f64,
    },
    /// One raw score for each class, turned into probabilities by softmax.
    Softmax,
    /// The values are the row's raw scores in ascending order, so that quantiles never cross.
    Ascending,
    /// Two outputs: the first raw score is the mean, and e^second is the standard deviation.
    MeanDeviation,
}

impl Link {
    /// Its name in files, and its slope if it has one.
    pub fn parts(self) -> (&'static str, Option<f64>) {
        match self {
            Link::Identity => ("identity", None),
            Link::Exp => ("exp", None),
            Link::Logistic { slope } => ("logistic", Some(slope)),
            Link::Softmax => ("softmax", None),
            Link::Ascending => ("ascending", None),
            Link::MeanDeviation => ("mean_deviation", None),
        }
    }
}

/// The classes of a classifier.
#[derive(Debug, Clone, PartialEq)]
pub struct Classes {
    /// The labels, ascending.
    pub labels: Vec<f64>,
    /// A name for each label, or empty.
    pub names: Vec<String>,
}

/// Losses by stage. A series is empty if it was not measured, and otherwise has one entry a stage.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct History {
    /// The loss on the rows each stage was fitted to.
    pub train_score: Vec<f64>,
    /// The loss on the validation rows.
    pub validation_score: Vec<f64>,
    /// The loss on the rows each stage left out.
    pub oob_scores: Vec<f64>,
    /// The fall in that loss.
    pub oob_improvement: Vec<f64>,
    /// Each metric of `scoring` by name, on the validation rows.
    pub metrics: Vec<(String, Vec<f64>)>,
    /// What the preset chose, a line for each part of the model; empty with no preset.
    pub preset: Vec<String>,
    /// What a later release recorded of the fit, by name, kept only to be saved again.
    pub unknown: Vec<(String, Vec<u8>)>,
}

impl History {
    /// The four series, in the order of the fields.
    pub fn series(&self) -> [&[f64]; 4] {
        [
            &self.train_score,
            &self.validation_score,
            &self.oob_scores,
            &self.oob_improvement,
        ]
    }

    /// The same, to be changed.
    pub fn series_mut(&mut self) -> [&mut Vec<f64>; 4] {
        [
            &mut self.train_score,
            &mut self.validation_score,
            &mut self.oob_scores,
            &mut self.oob_improvement,
        ]
    }
}

/// A fitted model. Whatever scores, explains or writes one calls [`Model::validate`] first.
#[derive(Debug, Clone, PartialEq)]
pub struct Model {
    /// The features, and how inputs are read.
    pub schema: Schema,
    /// The name of the loss it was fitted with; for an import, the other library's objective.
    pub loss: String,
    /// How raw scores become values.
    pub link: Link,
    /// The classes, if it is a classifier.
    pub classes: Option<Classes>,
    /// The start value of each raw output.
    pub start: Vec<f64>,
    /// Stage by stage, a tree for each raw output in order or, in every stage, one shared tree for
    /// them all. Leaf values include the learning rate.
    pub trees: Vec<Tree>,
    /// Whether it was fitted with offsets, and so refuses to score without them.
    pub needs_offset: bool,
    /// Its curves, if it was fitted here with a survival loss.
    pub survival: Option<Survival>,
    /// Losses by stage.
    pub history: History,
}

impl Model {
    /// A copy, or an error if there is no memory for one.
    pub fn try_clone(&self) -> Result<Self> {
        let mut history = History {
            preset: self.history.preset.clone(),
            unknown: self.history.unknown.clone(),
            ..History::default()
        };
        for (copy, series) in history.series_mut().into_iter().zip(self.history.series()) {
            *copy = memory::to_vec(series)?;
        }
        for (name, scores) in &self.history.metrics {
            memory::push(
                &mut history.metrics,
                (memory::copy_text(name)?, memory::to_vec(scores)?),
            )?;
        }
        Ok(Model {
            schema: self.schema.try_clone()?,
            loss: self.loss.clone(),
            classes: self.classes.clone(),
            start: memory::to_vec(&self.start)?,
            trees: memory::try_collect(self.trees.iter().map(Tree::try_clone))?,
            survival: self
                .survival
                .as_ref()
                .map(Survival::try_clone)
                .transpose()?,
            history,
            ..*self
        })
    }

    /// The number of raw outputs.
    pub fn outputs(&self) -> usize {
        self.start.len()
    }

    /// Whether a stage is one tree with a vector in each leaf.
    pub fn is_shared(&self) -> bool {
        (self.trees.first()).is_some_and(|tree| tree.outputs.len() > 1)
    }

    /// The number of trees in a stage.
    pub fn trees_per_stage(&self) -> usize {
        if self.is_shared() {
            1
        } else {
            self.outputs().max(1)
        }
    }

    /// The number of outputs that each tree adds to.
    pub fn leaf_width(&self) -> usize {
        self.outputs() / self.trees_per_stage()
    }

    /// The number of stages.
    pub fn stages(&self) -> usize {
        self.trees.len() / self.trees_per_stage()
    }

    /// The trees of these stages.
    pub fn trees_in(&self, stages: Range<usize>) -> &[Tree] {
        let per_stage = self.trees_per_stage();
        &self.trees[stages.start * per_stage..stages.end * per_stage]
    }

    /// The index of the tree that adds to a raw output in each of these stages.
    #[inline]
    pub fn trees_of(&self, output: usize, stages: Range<usize>) -> StepBy<Range<usize>> {
        let per_stage = self.trees_per_stage();
        let within = output * per_stage / self.outputs();
        (stages.start * per_stage + within..stages.end * per_stage).step_by(per_stage)
    }
}
