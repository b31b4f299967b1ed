//! What a caller can plug into a fit. Every hook runs on the caller's thread.

use crate::Result;
use send_wrapper::SendWrapper;
use std::cell::RefCell;

/// Polled during a long call; `true` cancels it.
pub type Cancel<'a> = Option<&'a (dyn Fn() -> bool + Sync)>;

/// The state of a fit after a stage.
#[derive(Debug, Clone, PartialEq)]
pub struct Progress {
    /// Stages in the model so far, counting from 1.
    pub stage: usize,
    /// The stages asked for.
    pub stages: usize,
    /// The loss on the rows that this stage was fitted to.
    pub train_loss: f64,
    /// The loss on the validation rows, if there are any.
    pub validation_loss: Option<f64>,
    /// How much this stage lowered the loss on the rows it left out, if `subsample < 1`.
    pub oob_improvement: Option<f64>,
    /// The name of each metric of `scoring` and its value on the validation rows, if there are any.
    pub scores: Vec<(String, f64)>,
}

/// What a fit does after reporting progress.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    /// Fit the next stage.
    Continue,
    /// Succeed with the stages fitted so far.
    Stop,
    /// Fail, and leave the model as it was.
    Cancel,
}

/// One question to a custom loss. Every slice covers the whole data set, row by row.
#[derive(Debug)]
pub struct LossQuery<'a> {
    /// The labels in a row.
    pub targets: usize,
    /// The raw scores, gradients and hessians in a row.
    pub outputs: usize,
    /// The labels.
    pub labels: &'a [f64],
    /// The current raw scores, offsets included.
    pub raw: &'a [f64],
    /// To fill: the loss's first derivative in the raw score, unweighted.
    pub gradient: &'a mut [f64],
    /// To fill: its second derivative, unweighted and not negative. Starts as 1.
    pub hessian: &'a mut [f64],
    /// To fill, for scores and early stopping: each row's loss. Starts as 0.
    pub loss: &'a mut [f64],
}

/// A caller's own loss, for `loss=custom`. It is asked about training and validation rows in turn.
pub type CustomLoss<'a> = &'a mut dyn FnMut(LossQuery<'_>) -> Result<()>;

/// A [`CustomLoss`] that a fit can carry anywhere, but must call on the caller's thread.
pub(crate) type LossCallback<'a> = &'a (dyn Fn(LossQuery<'_>) -> Result<()> + Sync);

/// Lends `work` a custom loss, if there is one. A call from any other thread panics.
pub(crate) fn on_this_thread<R>(
    loss: &mut Option<CustomLoss<'_>>,
    work: impl FnOnce(Option<LossCallback<'_>>) -> R,
) -> R {
    let Some(loss) = loss else {
        return work(None);
    };
    let loss = SendWrapper::new(RefCell::new(loss));
    work(Some(&|query| loss.borrow_mut()(query)))
}

/// One question to a custom metric. Tables are row-major.
#[derive(Debug)]
pub struct MetricQuery<'a> {
    /// Which metric is asked for: the number after `@` in its name, or 0.
    pub index: usize,
    /// The number of rows.
    pub rows: usize,
    /// Rows x targets.
    pub labels: &'a [f64],
    /// Rows x raw outputs: values, the larger of two classes' probability, or each class's.
    pub predicted: &'a [f64],
    /// The same before the link.
    pub raw: &'a [f64],
    /// One for each row, if the rows have them.
    pub weights: Option<&'a [f64]>,
    /// Likewise.
    pub groups: Option<&'a [f64]>,
    /// Likewise.
    pub events: Option<&'a [f64]>,
}

/// A caller's own metrics, for `scoring=custom_score` and `custom_loss`.
pub type CustomMetric<'a> = Option<&'a (dyn Fn(MetricQuery<'_>) -> Result<f64> + Sync)>;

/// Told of each stage.
pub type ProgressCallback<'a> = &'a mut dyn FnMut(&Progress) -> Flow;

/// The caller's way to reach the other processes. All of them make the same calls in the same
/// order, each on the thread that called the fit.
pub trait Collective: Sync {
    /// This process's number, below [`Collective::size`].
    fn rank(&self) -> usize;
    /// The number of processes.
    fn size(&self) -> usize;
    /// Replaces each value with its sum over all processes.
    fn sum(&self, values: &mut [i64]) -> Result<()>;
    /// Fills `all` with every process's `own` bytes, which have one length, in order of rank.
    fn gather(&self, own: &[u8], all: &mut [u8]) -> Result<()>;
}

/// The hooks of one fit.
#[derive(Default)]
pub struct Hooks<'a> {
    /// Called after every stage.
    pub progress: Option<ProgressCallback<'a>>,
    /// Polled throughout.
    pub cancel: Cancel<'a>,
    /// Needed by `loss=custom`.
    pub loss: Option<CustomLoss<'a>>,
    /// Needed by a custom metric in `scoring`.
    pub metric: CustomMetric<'a>,
    /// Makes this fit one part of a fit across processes.
    pub collective: Option<&'a dyn Collective>,
}
