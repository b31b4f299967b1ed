//! Reading a model back: numbers, parameters and names.

use super::guard::{construct, gb_error, gb_status, guard};
use super::{args, gb_buffer, gb_model};
use libc::c_char;

/// Reads a numeric fact of a fitted model. With `out` NULL only `*len` is set; otherwise `len` may
/// be NULL. A fact that does not apply to the model has length 0.
///
///   "n_features", "n_stages"  one number each
///   "n_outputs"               the number of raw scores for each row
///   "n_targets"               the number of labels a row that it predicts
///   "levels"                  for quantiles and expectiles, the alpha of each value
///   "n_trees_per_stage"       as "n_outputs", or 1 if the outputs share their trees
///   "classes"                 a classifier's labels, ascending
///   "start"                   each raw score before the first stage
///   "link_slope"              for a logit link, the log-odds in a unit of raw score; needs no fit
///   "needs_offset"            1 if the model was fitted with offsets, else 0
///   "is_categorical"          for each feature, 1 if trees split on sets of its levels, else 0
///   "feature_importances"     for each feature, its share of the splits' gain
///   "split_counts"            for each feature, the splits on it, and half of those on each derived from it
///   "train_score"             for each stage, the loss on the rows it was fitted to
///   "validation_score"        for each stage, the loss on the validation rows
///   "validation_score:NAME"   the same for one of gb_get_text's "validation_metrics"
///   "oob_scores"              for each stage, the loss on the rows it left out
///   "oob_improvement"         for each stage, the fall in that loss
///   "survival_times"          the time of each column of GB_OUTPUT_SURVIVAL
///   "baseline_times"          under loss=cox, where the baseline's cumulative hazard steps up
///   "baseline_hazard"         that hazard from each of those times on, for a raw score of 0
///   "aft_scale"               under loss=aft, the standard deviation of the time's logarithm
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gb_get(
    m: *const gb_model,
    name: *const c_char,
    out: *mut f64,
    out_len: usize,
    len: *mut usize,
    err: *mut gb_error,
) -> gb_status {
    // SAFETY: the contract of every export.
    unsafe {
        guard(err, || {
            let estimator = &args::reference(m, "m")?.estimator;
            let values = estimator.numbers(args::text(name, "name")?)?;
            args::report(&values, out, out_len, len)
        })
    }
}

/// Reads the parameters of the next fit into a new buffer. With `name` NULL it gets a string that
/// gb_create accepts; otherwise the value of that one parameter, such as "0.1".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gb_get_params(
    m: *const gb_model,
    name: *const c_char,
    out: *mut *mut gb_buffer,
    err: *mut gb_error,
) -> gb_status {
    // SAFETY: the contract of every export.
    unsafe {
        construct(out, err, || {
            let params = args::reference(m, "m")?.estimator.params();
            gb_buffer::new(match name.is_null() {
                true => params.to_string(),
                false => params.get(args::text(name, "name")?.trim())?.to_string(),
            })
        })
    }
}

/// Reads a list of strings of a fitted model into a new buffer. Each string is followed by a NUL
/// that the length counts, so an empty list has length 0.
///
///   "feature_names"  one for each feature, if the data named them
///   "feature_kinds"  one for each feature: "number", "time", "duration", "ordered", "names",
///                    "ids", "codes" (an import with no levels) or "untyped" (not recorded)
///   "derived_features"  the formula of each, such as "rooms / people"
///   "class_names"    one for each of "classes", if the data named them
///   "output_names"   one for each value, if they are levels of `alpha`, or "mean" and "deviation"
///   "loss"           one string: the loss, or an imported model's objective
///   "validation_metrics"  the metrics of `scoring` that were recorded by stage
///   "preset_choices"  what the preset chose, in a line for each part of the model
///   "fitted_params"  one string: the parameters of the fit, whatever has been set since
///   "fitted_param_values"  the same parameters, as for "param_values"
///
/// These need no fit:
///
///   "task"           one string, for the loss of the next fit: "classification", "regression",
///                    "ranking", "survival" or "custom"
///   "link"           one string, for the fitted model or else for the loss: "identity", "log",
///                    "logit", "ascending" (several levels), "mean_deviation" or, once more than two
///                    classes are fitted, "softmax"
///   "param_values"   three strings for each parameter of gb_get_params: its name, its type (none,
///                    bool, int, real, text, list or dict) and its value. Text is bare, and other
///                    values are written as in Python. "param_values:NAME" gives only that one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gb_get_text(
    m: *const gb_model,
    name: *const c_char,
    out: *mut *mut gb_buffer,
    err: *mut gb_error,
) -> gb_status {
    // SAFETY: the contract of every export.
    unsafe {
        construct(out, err, || {
            let estimator = &args::reference(m, "m")?.estimator;
            gb_buffer::list(&estimator.texts(args::text(name, "name")?)?)
        })
    }
}

/// Reads a feature's levels, as a list like those of gb_get_text: names in the order of their
/// codes, which for ordered levels is their own, or ascending ids in decimal. It is empty for
/// numbers and times, and for an imported feature whose file has only codes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gb_get_levels(
    m: *const gb_model,
    feature: usize,
    out: *mut *mut gb_buffer,
    err: *mut gb_error,
) -> gb_status {
    // SAFETY: the contract of every export.
    unsafe {
        construct(out, err, || {
            gb_buffer::list(&args::reference(m, "m")?.estimator.level_names(feature)?)
        })
    }
}

/// Looks up the number that stands for a named level in a plain array, such as that of gb_predict.
/// NULL, and a level that training never saw, get NaN, and so are scored as missing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gb_level_code(
    m: *const gb_model,
    feature: usize,
    level: *const c_char,
    code: *mut f64,
    err: *mut gb_error,
) -> gb_status {
    // SAFETY: the contract of every export.
    unsafe {
        guard(err, || {
            let estimator = &args::reference(m, "m")?.estimator;
            let (level, code) = (
                args::text_or_empty(level, "level")?,
                args::mutable(code, "code")?,
            );
            *code = estimator.level_code(feature, level)?;
            Ok(())
        })
    }
}
