//! Splits, cross-validation and searches.

use super::callbacks::{User, flow};
use super::guard::{construct, destroy, gb_error, gb_status, guard};
use super::{args, gb_buffer, gb_data, gb_flow, gb_model};
use crate::params::{parse_pairs, typed_pairs};
use crate::select::{self, Folds, Results, SearchHooks, SearchOptions, SplitOptions};
use crate::{Error, Estimator, Result};
use libc::{c_char, c_void};
use std::ptr;

/// The scores of a search or a cross-validation. Free it with gb_results_free.
pub struct gb_results(Results);

/// Told how many (candidate, fold) scores are done as that number grows. After GB_STOP no more fits
/// start, and candidates without all their scores count as failed.
pub type gb_search_fn =
    Option<unsafe extern "C" fn(done: usize, total: usize, user: *mut c_void) -> gb_flow>;

/// Deals rows into folds: `folds` gets, for each row, the number of the split that tests it, or -1
/// if none does. `options` is NULL or a string of:
/// - cv=5: the number of folds; or test_size=0.25: one split, whose test rows are fold 0;
/// - shuffle=true, random_state=0: with shuffle=false, folds are blocks in the order of the rows;
/// - stratify=true: each fold gets its share of every label. Groups are kept whole instead;
/// - ordered=false: with ordered=true the rows are in time order, folds are blocks at their end, and
///   rows that are never tested get -2 in place of -1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gb_split(
    d: *const gb_data,
    options: *const c_char,
    folds: *mut i32,
    folds_len: usize,
    err: *mut gb_error,
) -> gb_status {
    // SAFETY: the contract of every export.
    unsafe {
        guard(err, || {
            let data = &args::reference(d, "d")?.dataset;
            let options = SplitOptions::parse(args::text_or_empty(options, "options")?)?;
            let out = args::output(folds, folds_len, data.rows(), "folds")?;
            out.copy_from_slice(Folds::new(data, &options)?.as_slice());
            Ok(())
        })
    }
}

/// Makes the two sides of one split: `test` has the rows whose entry in `folds` is `fold`, and
/// `train` the rest or, if any entry is -2, only the rows before those. Both borrow the same feature
/// arrays as `d`, and may outlive `d` itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gb_data_fold(
    d: *const gb_data,
    folds: *const i32,
    folds_len: usize,
    fold: i32,
    train: *mut *mut gb_data,
    test: *mut *mut gb_data,
    err: *mut gb_error,
) -> gb_status {
    // SAFETY: the contract of every export.
    unsafe {
        guard(err, || {
            let places = [cleared(train, "train"), cleared(test, "test")];
            let [train, test] = places;
            let places = [train?, test?];
            let data = &args::reference(d, "d")?.dataset;
            let sides =
                Folds::given(data, &args::slice(folds, folds_len, "folds")?)?.split(data, fold)?;
            for (place, dataset) in places.into_iter().zip(sides) {
                *place = Box::into_raw(Box::new(gb_data { dataset }));
            }
            Ok(())
        })
    }
}

/// A place for a handle, set to NULL until there is one.
unsafe fn cleared<'a, T>(place: *mut *mut T, name: &str) -> Result<&'a mut *mut T> {
    // SAFETY: NULL or writable.
    let place = unsafe { args::mutable(place, name) }?;
    *place = ptr::null_mut();
    Ok(place)
}

/// Cross-validates the parameters of `m`, which does not change: gb_search with no grid or refit.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gb_cross_validate(
    m: *const gb_model,
    d: *const gb_data,
    options: *const c_char,
    folds: *const i32,
    folds_len: usize,
    out: *mut *mut gb_results,
    err: *mut gb_error,
) -> gb_status {
    let (grid, user, best) = (ptr::null(), ptr::null_mut(), ptr::null_mut());
    // SAFETY: the contract of every export.
    unsafe {
        gb_search(
            m, d, grid, options, folds, folds_len, None, user, best, out, err,
        )
    }
}

/// Cross-validates the parameters of `m`, which does not change, with each candidate's changes.
///
/// `grid` is "max_depth=[3, 5] n_estimators=range(50, 201, 50)", a Python dict of the same, or a
/// list of dicts. `options` are those of gb_split, with scoring=METRIC and, for a random search,
/// n_iter=DRAWS; the grid may then hold uniform(low, high), loguniform(low, high) and
/// randint(low, high). `folds` is NULL, or your own in the form that gb_split gives.
/// ordered=true, on `m` or as an option, holds for both the folds and the fits.
///
/// `progress` may be NULL. Unless `best` is NULL, it gets a new model: the best candidate, fitted
/// to all rows. The cancel, loss and metric callbacks of `m` serve throughout, and its progress callback in
/// that last fit. A candidate that fails is ranked last; the call fails only if all do.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gb_search(
    m: *const gb_model,
    d: *const gb_data,
    grid: *const c_char,
    options: *const c_char,
    folds: *const i32,
    folds_len: usize,
    progress: gb_search_fn,
    user: *mut c_void,
    best: *mut *mut gb_model,
    out: *mut *mut gb_results,
    err: *mut gb_error,
) -> gb_status {
    let user = User(user);
    // SAFETY: the caller gave us the two together.
    let progress = progress
        .map(|tell| move |done, total| flow(user.call(|user| unsafe { tell(done, total, user) })));
    // SAFETY: the contract of every export.
    unsafe {
        let best = (!best.is_null()).then(|| cleared(best, "best")).transpose();
        construct(out, err, || {
            let (best, m, data) = (
                best?,
                args::reference(m, "m")?,
                &args::reference(d, "d")?.dataset,
            );
            if m.callbacks.collective.is_some() {
                return Err(crate::Error::Parameter("cross-validation and search cannot run across processes: use a gb_clone, which fits alone".into()));
            }
            let grid = args::text_or_empty(grid, "grid")?;
            let options = SearchOptions::parse(args::text_or_empty(options, "options")?)?;
            let own = || Folds::given(data, &args::slice(folds, folds_len, "folds")?);
            let folds = (!folds.is_null() || folds_len > 0).then(own).transpose()?;
            m.callbacks.with_hooks(|hooks| {
                if hooks.collective.is_some() {
                    let cause = "a search runs in one process, and m has collective callbacks: use a gb_clone of it";
                    return Err(Error::Argument(cause.into()));
                }
                let mut search_hooks = SearchHooks {
                    progress: progress.as_ref().map(|progress| progress as _),
                    cancel: hooks.cancel,
                    metric: hooks.metric,
                    loss: hooks.loss.as_mut().map(|loss| &mut **loss as _),
                };
                let params = m.estimator.params();
                let results = select::search(
                    params,
                    data,
                    grid,
                    &options,
                    folds.as_ref(),
                    &mut search_hooks,
                )?;
                if let Some(best) = best {
                    let mut estimator = Estimator::new(results.best_params.clone());
                    estimator.fit(data, None, hooks)?;
                    *best = Box::into_raw(Box::new(estimator.into()));
                }
                Ok(gb_results(results))
            })
        })
    }
}

/// Gives numbers as gb_get does. A fold that failed scores NaN. `name` is one of:
/// - "n_candidates", "n_folds", "best_index", "best_score";
/// - "test_scores", "train_scores": candidates x folds;
/// - "mean_test_score", "std_test_score", "mean_train_score", "std_train_score",
///   "rank_test_score" (1 is best): one for each candidate.
///
/// A cross-validation also has these. After a search among several candidates they have length 0.
/// - "predictions": each row's GB_OUTPUT_VALUE under the fit that left it out, or NaN if none did;
/// - "probabilities", "classes": for a classifier, rows x classes likewise, and those classes;
/// - "mean_test_score_by_stage", and "best_n_estimators", where that is best; not under a preset.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gb_results_get(
    r: *const gb_results,
    name: *const c_char,
    out: *mut f64,
    out_len: usize,
    len: *mut usize,
    err: *mut gb_error,
) -> gb_status {
    // SAFETY: the contract of every export.
    unsafe {
        guard(err, || {
            let values = args::reference(r, "r")?.0.get(args::text(name, "name")?)?;
            args::report(&values, out, out_len, len)
        })
    }
}

/// Gives text. `name` is "params" (a candidate's changes, for gb_set_params) or "error" (why it
/// failed, or ""). For "best_params", "metric" and "table" (a line for each candidate, best first),
/// `candidate` is not used. "param_values" gives a candidate's changes as gb_get_text would.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gb_results_text(
    r: *const gb_results,
    name: *const c_char,
    candidate: usize,
    out: *mut *mut gb_buffer,
    err: *mut gb_error,
) -> gb_status {
    // SAFETY: the contract of every export.
    unsafe {
        construct(out, err, || {
            let (results, name) = (&args::reference(r, "r")?.0, args::text(name, "name")?);
            if !name.trim().eq_ignore_ascii_case("param_values") {
                return gb_buffer::new(results.text(name, candidate)?);
            }
            let changes = parse_pairs(&results.text("params", candidate)?)?;
            gb_buffer::list(&typed_pairs(changes))
        })
    }
}

/// Frees results.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gb_results_free(r: *mut gb_results) {
    // SAFETY: NULL or a live handle.
    unsafe { destroy(r) }
}
