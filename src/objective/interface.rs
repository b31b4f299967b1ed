//! What the stage loop and the metrics ask of a loss.

use super::block::{RowLoss, Target};
use super::leaves::Leaves;
use super::queries::NdcgGain;
use super::rows::Rows;
use crate::Result;
use crate::hooks::LossCallback;
use crate::model::{Baseline, Link};
use crate::reduce::Workers;
use std::ops::Range;

/// The parameters that losses take.
#[derive(Debug, Clone, Copy)]
pub struct LossSettings {
    /// The level of the quantile, expectile and Huber losses.
    pub alpha: f64,
    /// The variance power of the Tweedie loss.
    pub tweedie_power: f64,
    /// The places that a ranking is scored on.
    pub ndcg_at: usize,
    pub ndcg_gain: NdcgGain,
}

/// What an [`Objective`] is made from.
#[derive(Clone, Copy)]
pub struct Setup<'a> {
    pub settings: LossSettings,
    /// The raw scores that the labels call for: one, or one for each class or target.
    pub width: usize,
    pub callback: Option<LossCallback<'a>>,
}

/// How a loss's second derivative varies from row to row.
#[derive(Clone, Copy, PartialEq)]
pub enum Hessian {
    /// It is always 1, so that both criteria are the same.
    Unit,
    /// It follows the score.
    Varying,
    /// It also grows with the label, and so may span many orders of magnitude.
    LikeLabels,
}

/// Some labels, as a test and in words.
pub type Domain = (fn(f64) -> bool, &'static str);

/// A loss on one set of rows. Raw scores come output by output, each with a value for every row.
pub trait Objective: RowLoss {
    /// The number of raw scores of a row.
    fn outputs(&self) -> usize {
        1
    }

    /// How raw scores become values.
    fn link(&self) -> Link {
        Link::Identity
    }

    /// The labels that it takes, if it does not take all.
    fn domain(&self) -> Option<Domain> {
        None
    }

    fn hessian(&self) -> Hessian {
        Hessian::Varying
    }

    /// The constant that minimises the loss, given the offsets.
    fn start(&mut self, _workers: Workers<'_>, _rows: &Rows<'_>) -> Result<Vec<f64>> {
        Ok(vec![0.0; self.outputs()])
    }

    /// Learns from the training rows whatever stays fixed through a stage. Rows with equal features
    /// have equal `fingerprint`s.
    fn begin_stage(
        &mut self,
        _workers: Workers<'_>,
        _rows: &Rows<'_>,
        _raw: &[f64],
        _fingerprint: &dyn Fn(usize) -> u64,
    ) -> Result<()> {
        Ok(())
    }

    /// Called whenever the scores have changed. A loss that needs more than a row's own score works
    /// out its gradients here.
    fn refresh(&mut self, _workers: Workers<'_>, _rows: &Rows<'_>, _raw: &[f64]) -> Result<()> {
        Ok(())
    }

    /// The reported loss of some consecutive rows, given all rows' scores for all outputs.
    fn row_losses(
        &self,
        rows: &Rows<'_>,
        raw: &[f64],
        block: Range<usize>,
        out: &mut [f64],
    ) -> Result<()> {
        let target = Target {
            rows,
            output: 0,
            raw,
        };
        self.losses(target.range(block), 0.0, out);
        Ok(())
    }

    /// What each row counts for in the mean loss, if not its own weight.
    fn loss_weights(&self) -> Option<&[f64]> {
        None
    }

    /// Under a survival loss, the baseline that best fits the scores of the last refresh.
    fn baseline(&self, _rows: &Rows<'_>) -> Result<Option<Baseline>> {
        Ok(None)
    }

    /// What each leaf adds to the raw score. By default, a Newton step on a log scale.
    fn leaf_values(&self, leaves: &Leaves<'_>) -> Result<Vec<f64>> {
        let steps = leaves.newton_steps(self)?;
        leaves.shorten(steps, &|block, step, out| self.losses(block, step, out))
    }
}

/// What a loss's file makes.
pub type Made<'a> = Result<Box<dyn Objective + 'a>>;
