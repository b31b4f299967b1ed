//! Metrics, on a model and data or on plain arrays.

use super::callbacks::User;
use super::guard::{construct, destroy, gb_error, gb_status, guard};
use super::{args, gb_buffer, gb_data, gb_model};
use crate::Error;
use crate::hooks::MetricQuery;
use crate::metrics::{Metric, Truth};
use crate::select::Scored;
use libc::{c_char, c_void};

/// Labels with their predictions, ready for any metric. It borrows nothing. Free it with
/// gb_evaluation_free.
pub struct gb_evaluation(Scored);

/// Scores a model on labelled data, with its weights, offsets and groups. `metric` is a name such
/// as "rmse", "log_loss", "roc_auc", "f1_macro", "ndcg@10", or "loss" for the model's own. NULL or
/// "" gives accuracy for a classifier, NDCG for a ranker, "concordance" for survival, minus the
/// loss for several levels and for loss=normal, and otherwise R2. With several targets, a metric of
/// values is their plain mean.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gb_score(
    m: *const gb_model,
    d: *const gb_data,
    metric: *const c_char,
    out: *mut f64,
    err: *mut gb_error,
) -> gb_status {
    // SAFETY: the contract of every export.
    unsafe {
        guard(err, || {
            let (m, d) = (args::reference(m, "m")?, args::reference(d, "d")?);
            let metric = Metric::parse(args::text_or_empty(metric, "metric")?)?;
            let out = args::mutable(out, "out")?;
            *out = m
                .estimator
                .evaluate(&d.dataset, 0, m.cancel())?
                .evaluation()
                .score(metric)?;
            Ok(())
        })
    }
}

/// gb_score after every stage, in time linear in the stages. `out` needs "n_stages" values.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gb_score_staged(
    m: *const gb_model,
    d: *const gb_data,
    metric: *const c_char,
    out: *mut f64,
    out_len: usize,
    err: *mut gb_error,
) -> gb_status {
    // SAFETY: the contract of every export.
    unsafe {
        guard(err, || {
            let (m, d) = (args::reference(m, "m")?, args::reference(d, "d")?);
            let metric = Metric::parse(args::text_or_empty(metric, "metric")?)?;
            let out = args::output(out, out_len, m.estimator.model()?.stages(), "out")?;
            out.copy_from_slice(&m.estimator.score_staged(&d.dataset, metric, m.cancel())?);
            Ok(())
        })
    }
}

/// Predicts labelled data once, with the first `stages` stages (0 is all), for any number of
/// metrics.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gb_evaluate(
    m: *const gb_model,
    d: *const gb_data,
    stages: usize,
    out: *mut *mut gb_evaluation,
    err: *mut gb_error,
) -> gb_status {
    // SAFETY: the contract of every export.
    unsafe {
        construct(out, err, || {
            let (m, d) = (args::reference(m, "m")?, args::reference(d, "d")?);
            m.estimator
                .evaluate(&d.dataset, stages, m.cancel())
                .map(gb_evaluation)
        })
    }
}

/// The same for predictions from anywhere. `predicted` is rows x width, row-major. With a width of
/// 1 it holds what the metric reads: values, class labels, scores, or the probability of the larger
/// of two classes. With more, it holds each class's probability. `weights` and `groups` have one
/// value a row, or are NULL. `classes` lists the class labels, ascending; it may be NULL, with
/// `n_classes` 0, if each class has a row or the labels are the column numbers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gb_evaluate_arrays(
    labels: *const f64,
    predicted: *const f64,
    rows: usize,
    width: usize,
    weights: *const f64,
    groups: *const f64,
    classes: *const f64,
    n_classes: usize,
    out: *mut *mut gb_evaluation,
    err: *mut gb_error,
) -> gb_status {
    // SAFETY: the contract of every export.
    unsafe {
        construct(out, err, || {
            crate::data::check_rows(rows)?;
            let optional = |values: *const f64, name| {
                (!values.is_null())
                    .then(|| args::slice(values, rows, name))
                    .transpose()
            };
            let predicted = args::slice(predicted, rows.saturating_mul(width), "predicted")?;
            let (weights, groups) = (optional(weights, "weights")?, optional(groups, "groups")?);
            let truth = Truth {
                labels: &args::slice(labels, rows, "labels")?,
                targets: 1,
                weights: weights.as_deref(),
                groups: groups.as_deref(),
                events: None,
            };
            let classes = args::slice(classes, n_classes, "classes")?;
            Scored::from_arrays(truth, &predicted, width, &classes).map(gb_evaluation)
        })
    }
}

/// gb_evaluate_arrays for several targets: `labels` and `predicted` are both rows x targets,
/// row-major. For a multi-label metric the labels are 0 or 1, and the predictions are too, or are
/// probabilities. `weights` has one value a row, or is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gb_evaluate_targets(
    labels: *const f64,
    predicted: *const f64,
    rows: usize,
    targets: usize,
    weights: *const f64,
    out: *mut *mut gb_evaluation,
    err: *mut gb_error,
) -> gb_status {
    // SAFETY: the contract of every export.
    unsafe {
        construct(out, err, || {
            crate::data::check_rows(rows)?;
            let table = |values, name| args::slice(values, rows.saturating_mul(targets), name);
            let weights = (!weights.is_null())
                .then(|| args::slice(weights, rows, "weights"))
                .transpose()?;
            let truth = Truth {
                events: None,
                labels: &table(labels, "labels")?,
                targets,
                weights: weights.as_deref(),
                groups: None,
            };
            Scored::from_arrays(truth, &table(predicted, "predicted")?, targets, &[])
                .map(gb_evaluation)
        })
    }
}

/// Gives numbers as gb_get does. `name` is a metric of gb_score, which is one number, or:
/// - "classes": the declared classes and any other labels or predictions, ascending;
/// - "confusion_matrix": in that order, a row for each label and a column for each prediction,
///   or with several targets such a 2 x 2 matrix for each;
/// - "roc_curve": points x 3: false positive rate, true positive rate and threshold;
/// - "precision_recall_curve": points x 3: precision, recall and threshold.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gb_evaluation_get(
    e: *const gb_evaluation,
    name: *const c_char,
    out: *mut f64,
    out_len: usize,
    len: *mut usize,
    err: *mut gb_error,
) -> gb_status {
    // SAFETY: the contract of every export.
    unsafe {
        guard(err, || {
            let values = args::reference(e, "e")?
                .0
                .get(args::text_or_empty(name, "name")?)?;
            args::report(&values, out, out_len, len)
        })
    }
}

/// Names the usual metrics for this kind of model, after those of its `scoring`, as a list like those
/// of gb_get_text. Each has a value on these rows, which gb_evaluation_get gives.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gb_evaluation_metrics(
    e: *const gb_evaluation,
    out: *mut *mut gb_buffer,
    err: *mut gb_error,
) -> gb_status {
    // SAFETY: the contract of every export.
    unsafe {
        construct(out, err, || {
            let scores = args::reference(e, "e")?.0.summary(None)?;
            gb_buffer::list(&Vec::from_iter(
                scores.iter().map(|score| score.0.to_string()),
            ))
        })
    }
}

/// The classification report, as text: precision, recall, F1 and support by class.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gb_evaluation_report(
    e: *const gb_evaluation,
    out: *mut *mut gb_buffer,
    err: *mut gb_error,
) -> gb_status {
    // SAFETY: the contract of every export.
    unsafe {
        construct(out, err, || {
            gb_buffer::new(args::reference(e, "e")?.0.report()?)
        })
    }
}

/// Frees an evaluation.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gb_evaluation_free(e: *mut gb_evaluation) {
    // SAFETY: NULL or a live handle.
    unsafe { destroy(e) }
}

/// The rows that a custom metric is asked about. Tables are row-major, and last until it returns.
#[repr(C)]
pub struct gb_metric_query {
    /// Which metric is asked for: the number after @ in its name, or 0.
    pub index: usize,
    /// The number of rows.
    pub rows: usize,
    /// The labels in a row.
    pub targets: usize,
    /// The predictions, and the raw scores, in a row.
    pub outputs: usize,
    /// Rows x targets.
    pub labels: *const f64,
    /// Rows x outputs: values, the probability of the larger of two classes, or that of each class.
    pub predicted: *const f64,
    /// The same before the link, offsets included.
    pub raw: *const f64,
    /// One for each row, or NULL.
    pub weights: *const f64,
    /// One for each row, or NULL.
    pub groups: *const f64,
    /// One for each row, or NULL.
    pub events: *const f64,
}

/// See gb_set_metric.
pub type gb_metric_fn = Option<
    unsafe extern "C" fn(query: *const gb_metric_query, score: *mut f64, user: *mut c_void) -> i32,
>;

/// Gives fits and searches a metric of your own; NULL removes it. In `scoring` it is "custom_score"
/// if higher is better, and "custom_loss" if lower is. One callback serves several, named as in
/// "custom_loss@1". Set `*score`, and return 0, or anything else to fail with GB_ERROR_CANCELLED.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gb_set_metric(
    m: *mut gb_model,
    callback: gb_metric_fn,
    user: *mut c_void,
    err: *mut gb_error,
) -> gb_status {
    let user = User(user);
    let hook = callback.map(|callback| {
        move |asked: MetricQuery<'_>| {
            let or_null = |field: Option<&[f64]>| field.map_or(std::ptr::null(), <[f64]>::as_ptr);
            let query = gb_metric_query {
                index: asked.index,
                rows: asked.rows,
                targets: asked.labels.len() / asked.rows.max(1),
                outputs: asked.raw.len() / asked.rows.max(1),
                labels: asked.labels.as_ptr(),
                predicted: asked.predicted.as_ptr(),
                raw: asked.raw.as_ptr(),
                weights: or_null(asked.weights),
                groups: or_null(asked.groups),
                events: or_null(asked.events),
            };
            let mut score = f64::NAN;
            // SAFETY: the caller gave us the two together, and the arrays have these shapes.
            let status = user.call(|user| unsafe { callback(&query, &mut score, user) });
            (status == 0).then_some(score).ok_or(Error::Cancelled)
        }
    });
    // SAFETY: the contract of every export.
    unsafe {
        guard(err, || {
            args::mutable(m, "m")?.callbacks.metric = hook.map(|hook| Box::new(hook) as _);
            Ok(())
        })
    }
}
