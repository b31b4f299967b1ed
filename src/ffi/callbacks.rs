//! The caller's callbacks, as the hooks of the Rust API.

use super::guard::{call_host, gb_error, gb_status, guard};
use super::{args, gb_model};
use crate::hooks::{Collective, Flow, Hooks, LossQuery, MetricQuery, Progress};
use crate::{Error, Result};
use libc::{c_char, c_void};

/// The state of a fit after a stage.
#[repr(C)]
pub struct gb_progress {
    /// Stages in the model so far, counting from 1.
    pub stage: usize,
    /// The stages asked for.
    pub stages: usize,
    /// The loss on the rows that this stage was fitted to.
    pub train_loss: f64,
    /// The loss on the validation rows, or NaN if there are none.
    pub validation_loss: f64,
    /// How much this stage lowered the loss on the rows it left out, or NaN if `subsample` is 1.
    pub oob_improvement: f64,
    /// The number of metrics in `scoring`, or 0 with no validation rows or under a preset.
    pub n_scores: usize,
    /// The name of each. Like `scores`, it lasts only until the callback returns.
    pub score_names: *const *const c_char,
    /// The value of each on the validation rows.
    pub scores: *const f64,
}

/// What a progress callback answers: GB_CONTINUE, GB_STOP or GB_CANCEL.
pub type gb_flow = i32;
/// Fit the next stage.
pub const GB_CONTINUE: gb_flow = 0;
/// Succeed with the stages fitted so far.
pub const GB_STOP: gb_flow = 1;
/// Fail with GB_ERROR_CANCELLED, and leave the model as it was. Any other number does the same.
pub const GB_CANCEL: gb_flow = 2;

pub(super) fn flow(answer: gb_flow) -> Flow {
    match answer {
        GB_CONTINUE => Flow::Continue,
        GB_STOP => Flow::Stop,
        _ => Flow::Cancel,
    }
}

/// See gb_set_progress.
pub type gb_progress_fn =
    Option<unsafe extern "C" fn(progress: *const gb_progress, user: *mut c_void) -> gb_flow>;

/// See gb_set_cancel.
pub type gb_cancel_fn = Option<unsafe extern "C" fn(user: *mut c_void) -> i32>;

/// See gb_set_loss.
pub type gb_loss_fn = Option<
    unsafe extern "C" fn(
        labels: *const f64,
        raw: *const f64,
        rows: usize,
        gradient: *mut f64,
        hessian: *mut f64,
        loss: *mut f64,
        user: *mut c_void,
    ) -> i32,
>;

/// See gb_set_loss_multi.
pub type gb_loss_multi_fn = Option<
    unsafe extern "C" fn(
        labels: *const f64,
        raw: *const f64,
        rows: usize,
        targets: usize,
        outputs: usize,
        gradient: *mut f64,
        hessian: *mut f64,
        loss: *mut f64,
        user: *mut c_void,
    ) -> i32,
>;

#[derive(Clone, Copy)]
pub(super) struct User(pub(super) *mut c_void);

// SAFETY: the pointer is never read here, only handed back on the thread that made the call.
unsafe impl Send for User {}
// SAFETY: as above.
unsafe impl Sync for User {}

impl User {
    /// Hands the pointer to a callback, through [`call_host`].
    pub(super) fn call<R>(self, callback: impl FnOnce(*mut c_void) -> R) -> R {
        call_host(|| callback(self.0))
    }
}

type ProgressHook = dyn Fn(&Progress) -> Flow + Send + Sync;
type MetricHook = dyn Fn(MetricQuery<'_>) -> Result<f64> + Send + Sync;
type LossHook = dyn Fn(LossQuery<'_>) -> Result<()> + Send + Sync;

#[derive(Default)]
pub(super) struct Callbacks {
    progress: Option<Box<ProgressHook>>,
    pub(super) cancel: Option<Box<dyn Fn() -> bool + Send + Sync>>,
    loss: Option<Box<LossHook>>,
    pub(super) metric: Option<Box<MetricHook>>,
    pub(super) collective: Option<Box<dyn Collective + Send>>,
}

impl Callbacks {
    pub(super) fn with_hooks<R>(&self, work: impl FnOnce(&mut Hooks<'_>) -> R) -> R {
        let (mut progress, mut loss) = (self.progress.as_deref(), self.loss.as_deref());
        work(&mut Hooks {
            progress: progress.as_mut().map(|hook| hook as _),
            cancel: self.cancel.as_deref().map(|hook| hook as _),
            loss: loss.as_mut().map(|hook| hook as _),
            metric: self.metric.as_deref().map(|hook| hook as _),
            collective: self.collective.as_deref().map(|hook| hook as _),
        })
    }
}

/// Calls `callback` after each stage of every later fit; NULL removes it. Like every callback, it
/// is never saved or cloned, and may make only const calls on `m`, which show the previous fit.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gb_set_progress(
    m: *mut gb_model,
    callback: gb_progress_fn,
    user: *mut c_void,
    err: *mut gb_error,
) -> gb_status {
    let user = User(user);
    let hook = callback.map(|callback| {
        move |state: &Progress| {
            let names = Vec::from_iter(state.scores.iter().map(|score| format!("{}\0", score.0)));
            let pointers = Vec::from_iter(names.iter().map(|name| name.as_ptr().cast::<c_char>()));
            let scores = Vec::from_iter(state.scores.iter().map(|score| score.1));
            let first = |start: *const ()| {
                if scores.is_empty() {
                    std::ptr::null()
                } else {
                    start
                }
            };
            let progress = gb_progress {
                n_scores: scores.len(),
                score_names: first(pointers.as_ptr().cast()).cast(),
                scores: first(scores.as_ptr().cast()).cast(),
                stage: state.stage,
                stages: state.stages,
                train_loss: state.train_loss,
                validation_loss: state.validation_loss.unwrap_or(f64::NAN),
                oob_improvement: state.oob_improvement.unwrap_or(f64::NAN),
            };
            // SAFETY: the caller gave us the two together.
            flow(user.call(|user| unsafe { callback(&progress, user) }))
        }
    });
    // SAFETY: the contract of every export.
    unsafe {
        guard(err, || {
            args::mutable(m, "m")?.callbacks.progress = hook.map(|hook| Box::new(hook) as _);
            Ok(())
        })
    }
}

/// Polls `callback` about every 10 ms during each later long call on `m`: fitting, searching, batch
/// scoring and explaining. If it returns anything but 0, that call ends with GB_ERROR_CANCELLED and
/// its output array is unspecified. NULL removes it.
///
/// Each thread that calls on `m` polls the same callback. To cancel one call on a shared model, set
/// the callback on a gb_clone and make the call on that.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gb_set_cancel(
    m: *mut gb_model,
    callback: gb_cancel_fn,
    user: *mut c_void,
    err: *mut gb_error,
) -> gb_status {
    let user = User(user);
    // SAFETY: the caller gave us the two together.
    let hook = callback.map(|callback| move || user.call(|user| unsafe { callback(user) }) != 0);
    // SAFETY: the contract of every export.
    unsafe {
        guard(err, || {
            args::mutable(m, "m")?.callbacks.cancel = hook.map(|hook| Box::new(hook) as _);
            Ok(())
        })
    }
}

/// Gives `loss=custom` its loss; NULL removes it. A fit asks about training and validation rows in
/// turn, and every array has `rows` entries. From `labels` and the `raw` scores, fill `gradient`
/// and `hessian` with the first and second derivative in the raw score, and `loss` with each row's
/// loss, all unweighted. `hessian` starts as 1 and must not be negative. `loss` starts as 0, and
/// only scores and early stopping need it. Return 0, or anything else to fail the fit with
/// GB_ERROR_CANCELLED. The fitted model gives raw scores, and needs no callback to do so.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gb_set_loss(
    m: *mut gb_model,
    callback: gb_loss_fn,
    user: *mut c_void,
    err: *mut gb_error,
) -> gb_status {
    let user = User(user);
    let hook = callback.map(|callback| {
        move |query: LossQuery<'_>| {
            let (targets, outputs) = (query.targets, query.outputs);
            if targets.max(outputs) > 1 {
                return Err(Error::Parameter(format!(
                    "the fit has {targets} targets and {outputs} outputs, and the loss of gb_set_loss takes one of each: use gb_set_loss_multi"
                )));
            }
            // SAFETY: the caller gave us the two together, and each array has an entry a row.
            let status = user.call(|user| unsafe {
                callback(
                    query.labels.as_ptr(),
                    query.raw.as_ptr(),
                    query.raw.len(),
                    query.gradient.as_mut_ptr(),
                    query.hessian.as_mut_ptr(),
                    query.loss.as_mut_ptr(),
                    user,
                )
            });
            (status == 0).then_some(()).ok_or(Error::Cancelled)
        }
    });
    // SAFETY: the contract of every export.
    unsafe { set_loss(m, hook, err) }
}

/// gb_set_loss for several targets or outputs; each of the two replaces the other's callback. A fit
/// has one output for each target, or as many as the parameter `n_outputs` says. `labels` is
/// rows x targets; `raw`, `gradient` and `hessian` are rows x outputs, all row-major. `loss` has one
/// entry a row.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gb_set_loss_multi(
    m: *mut gb_model,
    callback: gb_loss_multi_fn,
    user: *mut c_void,
    err: *mut gb_error,
) -> gb_status {
    let user = User(user);
    let hook = callback.map(|callback| {
        move |query: LossQuery<'_>| {
            // SAFETY: the caller gave us the two together, and the arrays have these shapes.
            let status = user.call(|user| unsafe {
                let LossQuery {
                    targets,
                    outputs,
                    labels,
                    raw,
                    gradient,
                    hessian,
                    loss,
                } = query;
                let (rows, [gradient, hessian, loss]) = (
                    loss.len(),
                    [gradient, hessian, loss].map(<[f64]>::as_mut_ptr),
                );
                callback(
                    labels.as_ptr(),
                    raw.as_ptr(),
                    rows,
                    targets,
                    outputs,
                    gradient,
                    hessian,
                    loss,
                    user,
                )
            });
            (status == 0).then_some(()).ok_or(Error::Cancelled)
        }
    });
    // SAFETY: the contract of every export.
    unsafe { set_loss(m, hook, err) }
}

unsafe fn set_loss(
    m: *mut gb_model,
    hook: Option<impl Fn(LossQuery<'_>) -> Result<()> + Send + Sync + 'static>,
    err: *mut gb_error,
) -> gb_status {
    // SAFETY: the caller's promise.
    unsafe {
        guard(err, || {
            args::mutable(m, "m")?.callbacks.loss = hook.map(|hook| Box::new(hook) as _);
            Ok(())
        })
    }
}
