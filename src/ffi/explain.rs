//! Partial dependence and permutation importance.

use super::guard::{gb_error, gb_status, guard};
use super::predict::{gb_output, output_kind};
use super::{args, gb_data, gb_model};
use crate::explain::{Dependence, Permutation};
use libc::c_char;

/// Points for gb_partial_dependence: every combination of the features' axes, as rows of
/// `n_features`, the last feature varying fastest. An axis is the feature's distinct values in `d`
/// if it has levels or fewer values than `resolution`, and otherwise `resolution` even steps from
/// its 5th to its 95th percentile, in the numbers that gb_predict takes. `*len` gets points x
/// n_features; with `out` NULL only it is set.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gb_dependence_grid(
    m: *const gb_model,
    d: *const gb_data,
    features: *const usize,
    n_features: usize,
    resolution: usize,
    out: *mut f64,
    out_len: usize,
    len: *mut usize,
    err: *mut gb_error,
) -> gb_status {
    // SAFETY: the contract of every export.
    unsafe {
        guard(err, || {
            let (model, data) = (args::reference(m, "m")?, &args::reference(d, "d")?.dataset);
            let features = args::slice(features, n_features, "features")?;
            let grid =
                (model.estimator).dependence_grid(data, &features, resolution, model.cancel())?;
            args::report(&grid, out, out_len, len)
        })
    }
}

/// The mean value, probability or raw output with `features` held at each of `points`, which is
/// n_points x n_features, row-major, in the numbers that gb_predict takes. Writes n_points x width.
/// The mean is over the rows of `d`, by their weights. With `d` NULL it is over the training weight
/// in each tree, which is much faster and gives raw scores only.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gb_partial_dependence(
    m: *const gb_model,
    d: *const gb_data,
    features: *const usize,
    n_features: usize,
    points: *const f64,
    n_points: usize,
    kind: gb_output,
    out: *mut f64,
    out_len: usize,
    err: *mut gb_error,
) -> gb_status {
    // SAFETY: the contract of every export.
    unsafe {
        guard(err, || {
            let (model, kind) = (args::reference(m, "m")?, output_kind(kind)?);
            let data = (!d.is_null())
                .then(|| args::reference(d, "d"))
                .transpose()?;
            let question = Dependence {
                features: &args::slice(features, n_features, "features")?,
                points: &args::slice(points, n_points.saturating_mul(n_features), "points")?,
                kind,
            };
            let needed = n_points.saturating_mul(model.estimator.width(kind, 0)?);
            let out = args::output(out, out_len, needed, "out")?;
            let data = data.map(|data| &data.dataset);
            (model.estimator).partial_dependence(data, &question, out, model.cancel())
        })
    }
}

/// How much worse a metric gets on labelled data when one feature's values are shuffled among the
/// rows. `metric` is named as for gb_score; NULL or "" is the default. Writes features x repeats,
/// row-major. The same seed gives the same shuffles.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gb_permutation_importance(
    m: *const gb_model,
    d: *const gb_data,
    metric: *const c_char,
    repeats: usize,
    seed: u64,
    out: *mut f64,
    out_len: usize,
    err: *mut gb_error,
) -> gb_status {
    // SAFETY: the contract of every export.
    unsafe {
        guard(err, || {
            let (model, data) = (args::reference(m, "m")?, &args::reference(d, "d")?.dataset);
            let metric = args::text_or_empty(metric, "metric")?;
            let question = Permutation { repeats, seed };
            let features = model.estimator.model()?.schema.features.len();
            let out = args::output(out, out_len, features.saturating_mul(repeats), "out")?;
            (model.estimator).permutation_importance(data, metric, &question, out, model.cancel())
        })
    }
}
