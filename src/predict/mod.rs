//! A model laid out for scoring, and its kernels.
//!
//! Every kernel sums in the same way, and so gives the same bits: the start value, plus the offset,
//! then each stage's leaf in turn, all in doubles.

mod batch;
mod blocks;
mod conditions;
mod evaluate;
mod flat;
mod levels;
mod link;
mod mask;
mod row;
mod single_row;
mod sliced;
mod source;
#[cfg(test)]
pub(crate) mod tests;
mod vectors;
mod walk;
#[cfg(target_arch = "x86_64")]
mod x86;

pub(crate) use source::{Reader, Replacement, Source};
pub(crate) use walk::{Test, Walker};

use crate::data::{Dataset, is_plain};
use crate::hooks::Cancel;
use crate::model::Model;
use crate::{Error, Result, simd};
use batch::Request;
use blocks::Layout;
use conditions::Conditions;
use fearless_simd::Level;
use flat::FlatModel;
use single_row::SingleRow;
use std::any::Any;
use std::sync::{Arc, OnceLock};
use vectors::Vectors;

/// Reads one row's values in consecutive columns, from the given one on.
pub(crate) type ReadColumns<'a> = &'a dyn Fn(usize, &mut [f64]);

/// What to work out for each row.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Output {
    /// The class label, or else a predicted value for each raw output.
    Value,
    /// A probability for each class.
    Probability,
    /// The scores before the link.
    Raw,
    /// The node number of the leaf reached in each tree, stage by stage.
    Leaf,
    /// For each raw output, a SHAP value for each feature and then the expected value.
    Shap,
    /// The probability of outliving each of the `survival_times`.
    Survival,
    /// For each raw output, a square of SHAP interaction values whose lines add up to those.
    ShapInteraction,
}

impl Output {
    /// Whether it comes from `explain`, not from a [`Predictor`].
    #[inline]
    pub(crate) fn is_shap(self) -> bool {
        matches!(self, Output::Shap | Output::ShapInteraction)
    }
}

/// A model, ready to score from any number of threads.
pub struct Predictor {
    model: Arc<Model>,
    level: Level,
    columns: Vec<Conditions>,
    /// The feature of each column.
    features: Vec<usize>,
    /// Whether each is the caller's own, and reads a number as itself.
    is_plain: bool,
    walker: Walker,
    /// The leaves of shared trees.
    vectors: Option<Vectors>,
    single_row: SingleRow,
    /// None if walking is faster for any number of rows.
    blocks: Option<Layout>,
    /// See [`Predictor::kept`].
    kept: OnceLock<Box<dyn Any + Send + Sync>>,
}

impl Predictor {
    /// Validates a model and lays it out, in time and memory that follow its size.
    pub fn new(model: Arc<Model>) -> Result<Self> {
        Predictor::at_level(model, simd::level())
    }

    pub(crate) fn at_level(model: Arc<Model>, level: Level) -> Result<Self> {
        let flat = FlatModel::new(&model)?;
        let walker = Walker::new(&flat, level)?;
        let mut used = (flat.features.iter()).map(|&at| model.schema.features.get(at));
        Ok(Predictor {
            is_plain: used.all(|feature| feature.is_some_and(is_plain)),
            single_row: SingleRow::new(&flat, &walker, level, 1)?,
            kept: OnceLock::new(),
            blocks: Layout::new(&flat, walker.cycles, level)?,
            vectors: Vectors::new(&model)?,
            features: flat.features,
            columns: flat.columns,
            walker,
            level,
            model,
        })
    }

    /// The model.
    #[inline]
    pub fn model(&self) -> &Arc<Model> {
        &self.model
    }

    /// The features that the model splits on, ascending.
    pub(crate) fn used_features(&self) -> &[usize] {
        &self.features
    }

    /// Its trees as steps, and the conditions from which their keys are made.
    pub(crate) fn walker(&self) -> (&Walker, &[Conditions]) {
        (&self.walker, &self.columns)
    }

    /// The layout that `explain` left with the model, if it has yet.
    pub(crate) fn kept<T: Any>(&self) -> Option<&T> {
        self.kept.get()?.downcast_ref()
    }

    /// Threads that race have each made their own, so none waits, and all but one are dropped.
    pub(crate) fn keep(&self, layout: impl Any + Send + Sync) {
        drop(self.kept.set(Box::new(layout)));
    }

    /// The instruction set that it runs on.
    pub(crate) fn level(&self) -> Level {
        self.level
    }

    /// The number of stages that a caller means by `stages`, where 0 is all.
    #[inline]
    pub(crate) fn stages(&self, stages: usize) -> Result<usize> {
        let most = self.walker.stages();
        match stages {
            0 => Ok(most),
            _ if stages <= most => Ok(stages),
            _ => Err(Error::Argument(format!(
                "stages is {stages}, but the model has {most}; 0 means all"
            ))),
        }
    }

    /// The number of outputs for each row, from the first `stages` stages (0 is all).
    #[inline]
    pub fn width(&self, kind: Output, stages: usize) -> Result<usize> {
        let (model, stages) = (&*self.model, self.stages(stages)?);
        match (kind, &model.classes) {
            (Output::Value, Some(_)) => Ok(1),
            (Output::Value | Output::Raw, _) => Ok(model.outputs()),
            (Output::Probability, Some(classes)) => Ok(classes.labels.len()),
            (Output::Probability, None) => Err(Error::Argument(format!(
                "probabilities need a classifier (loss=log_loss), but this is a regressor with loss {}",
                model.loss
            ))),
            (Output::Survival, _) => Err(Error::Argument(
                "survival curves come only from scoring with all stages: not staged, and not as partial dependence".into(),
            )),
            (Output::Leaf, _) => Ok(model.trees_in(0..stages).len()),
            (Output::Shap, _) => {
                Ok((model.schema.features.len() + 1).saturating_mul(model.outputs()))
            }
            (Output::ShapInteraction, _) => {
                interaction_width(model.schema.features.len(), model.outputs())
            }
        }
    }

    /// Checks the offsets of `rows` rows against the model.
    #[inline]
    pub(crate) fn check_offset(&self, offset: Option<&[f64]>, rows: usize) -> Result<()> {
        let outputs = self.model.outputs();
        match offset.map(<[f64]>::len) {
            None if self.model.needs_offset && rows > 0 => Err(Error::Data(
                "the model was fitted with an offset, so scoring needs one too; zeros give a rate"
                    .into(),
            )),
            Some(len) if len != rows.saturating_mul(outputs) => Err(Error::Data(format!(
                "offset has {len} values: expected {rows} rows x {outputs} raw outputs"
            ))),
            _ => Ok(()),
        }
    }

    /// Scores data with the first `stages` stages (0 is all), into rows x width, row-major.
    pub fn predict(
        &self,
        data: &Dataset<'_>,
        kind: Output,
        stages: usize,
        out: &mut [f64],
        n_jobs: i32,
        cancel: Cancel<'_>,
    ) -> Result<()> {
        if data.is_stream() {
            let score = |batch: &Dataset<'_>, out: &mut [f64]| {
                self.predict(batch, kind, stages, out, n_jobs, cancel)
            };
            return data.score_batches(
                (out, 1, self.width(kind, stages)?),
                (n_jobs, cancel),
                &score,
            );
        }
        Source::open(data, &self.model.schema, cancel, |source| {
            self.predict_source(source, kind, stages, out, n_jobs, cancel)
        })
    }

    pub(crate) fn predict_source(
        &self,
        source: Source<'_>,
        kind: Output,
        stages: usize,
        out: &mut [f64],
        n_jobs: i32,
        cancel: Cancel<'_>,
    ) -> Result<()> {
        Request::new(self, source, kind, stages, false)?.run(out, n_jobs, cancel)
    }

    /// Scores data after every stage, into stages x rows x width, in time linear in the stages.
    pub fn predict_staged(
        &self,
        data: &Dataset<'_>,
        kind: Output,
        out: &mut [f64],
        n_jobs: i32,
        cancel: Cancel<'_>,
    ) -> Result<()> {
        Source::open(data, &self.model.schema, cancel, |source| {
            Request::new(self, source, kind, 0, true)?.run(out, n_jobs, cancel)
        })
    }
}

/// The first `needed` numbers of an output array.
#[inline]
pub(crate) fn room(out: &mut [f64], needed: usize) -> Result<&mut [f64]> {
    let len = out.len();
    out.get_mut(..needed).ok_or_else(|| {
        Error::Buffer(format!(
            "out is too short: it has {len} values, and {needed} are needed"
        ))
    })
}

/// A square for each raw output, if one row of them could be an array.
pub(crate) fn interaction_width(features: usize, outputs: usize) -> Result<usize> {
    let width = (features + 1).saturating_pow(2).saturating_mul(outputs);
    if width > isize::MAX as usize / size_of::<f64>() {
        return Err(Error::Argument(format!(
            "the width of SHAP interaction values overflows: ({features} features + 1) squared for each of {outputs} raw scores"
        )));
    }
    Ok(width)
}

#[cold]
fn shap_is_elsewhere() -> Error {
    Error::Argument("SHAP values come from explain::shap, not from a Predictor".into())
}
