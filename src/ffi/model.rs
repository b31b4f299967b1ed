//! Making, fitting and freeing a model.

use super::args;
use super::callbacks::Callbacks;
use super::gb_data;
use super::guard::{construct, destroy, gb_error, gb_status, guard};
use crate::data::{Dataset, Field};
use crate::hooks::Cancel;
use crate::reduce::Cluster;
use crate::{Error, Estimator, Result};
use libc::c_char;
use ndarray::ArrayView2;
use std::borrow::Cow;

/// Parameters and, once fitted, trees. Free it with gb_free.
pub struct gb_model {
    pub(super) estimator: Estimator,
    pub(super) callbacks: Callbacks,
}

impl From<Estimator> for gb_model {
    fn from(estimator: Estimator) -> Self {
        gb_model {
            estimator,
            callbacks: Callbacks::default(),
        }
    }
}

impl gb_model {
    /// The hook that gb_set_cancel set.
    pub(super) fn cancel(&self) -> Cancel<'_> {
        self.callbacks.cancel.as_deref().map(|cancel| cancel as _)
    }
}

/// The row-major doubles of the short way.
pub(super) struct Matrix<'a> {
    values: Cow<'a, [f64]>,
    shape: (usize, usize),
}

impl Matrix<'_> {
    /// `x` must be NULL or hold `rows * cols` doubles.
    pub(super) unsafe fn new(x: *const f64, rows: usize, cols: usize) -> Result<Self> {
        let len = rows
            .checked_mul(cols)
            .ok_or_else(|| overflow((rows, cols)))?;
        Ok(Matrix {
            // SAFETY: the caller's promise.
            values: unsafe { args::slice(x, len, "x") }?,
            shape: (rows, cols),
        })
    }

    pub(super) fn dataset(&self) -> Result<Dataset<'_>> {
        let view = ArrayView2::from_shape(self.shape, &self.values);
        Dataset::from_view(view.map_err(|_| overflow(self.shape))?)
    }
}

fn overflow((rows, cols): (usize, usize)) -> Error {
    Error::Argument(format!(
        "x cannot have {rows} rows and {cols} columns: that size overflows"
    ))
}

/// Checks a fit's arguments. The other ranks of a distributed fit must hear of a failure, or they
/// would wait for this one.
unsafe fn checked<T>(m: *mut gb_model, outcome: Result<T>) -> Result<T> {
    // SAFETY: NULL or a live handle.
    let callbacks = &unsafe { args::reference(m, "m") }?.callbacks;
    outcome.or_else(|error| {
        callbacks.with_hooks(|hooks| Cluster::together(hooks.collective, |_| Err(error)))
    })
}

/// Fits a clone, so that no `&mut` is alive while a callback reads the model.
unsafe fn fit(m: *mut gb_model, train: &Dataset<'_>, valid: Option<&Dataset<'_>>) -> Result<()> {
    // SAFETY: NULL or a live handle, which no other thread is using.
    let model = unsafe { args::reference(m, "m") }?;
    let mut estimator = model.estimator.clone();
    (model.callbacks).with_hooks(|hooks| estimator.fit(train, valid, hooks))?;
    // SAFETY: as above, and the callbacks have returned.
    unsafe { args::mutable(m, "m") }?.estimator = estimator;
    Ok(())
}

/// Makes a model that is not fitted yet. `params` is a string such as "loss=log_loss max_depth=4",
/// with scikit-learn's names; NULL or "" gives the defaults, which make a regressor.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gb_create(
    params: *const c_char,
    out: *mut *mut gb_model,
    err: *mut gb_error,
) -> gb_status {
    // SAFETY: the contract of every export.
    unsafe {
        construct(out, err, || {
            Ok(Estimator::new(args::text_or_empty(params, "params")?.parse()?).into())
        })
    }
}

/// Changes only the parameters that `params` names. Predictions do not change before the next fit;
/// `n_jobs` and `survival_times` apply to scoring at once.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gb_set_params(
    m: *mut gb_model,
    params: *const c_char,
    err: *mut gb_error,
) -> gb_status {
    // SAFETY: the contract of every export.
    unsafe {
        guard(err, || {
            (args::mutable(m, "m")?.estimator).set_params(args::text_or_empty(params, "params")?)
        })
    }
}

/// Fits to `x`, which is rows x cols and row-major, and `y`, which has a label for each row. NaN in
/// `x` is missing. Neither array is kept. A fit starts afresh unless `warm_start` is set; then
/// `n_estimators` is the total, and adding no stage is an error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gb_fit(
    m: *mut gb_model,
    x: *const f64,
    rows: usize,
    cols: usize,
    y: *const f64,
    err: *mut gb_error,
) -> gb_status {
    // SAFETY: the contract of every export.
    unsafe {
        guard(err, || {
            let x = checked(m, Matrix::new(x, rows, cols))?;
            let mut train = checked(m, x.dataset())?;
            let y = checked(m, args::slice(y, rows, "y"))?;
            checked(m, train.set(Field::Label, &y))?;
            fit(m, &train, None)
        })
    }
}

/// gb_fit for any data. `valid` may be NULL. It fills "validation_score" and takes the place of
/// `validation_fraction`; it stops a fit only with `n_iter_no_change`. Neither is kept.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gb_fit_data(
    m: *mut gb_model,
    train: *const gb_data,
    valid: *const gb_data,
    err: *mut gb_error,
) -> gb_status {
    // SAFETY: the contract of every export.
    unsafe {
        guard(err, || {
            let train = &checked(m, args::reference(train, "train"))?.dataset;
            fit(m, train, valid.as_ref().map(|valid| &valid.dataset))
        })
    }
}

/// Makes an independent model with the same parameters and fit, and no callbacks. The trees are
/// shared, not copied, so the cost does not grow with the model. Free the two in any order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gb_clone(
    m: *const gb_model,
    out: *mut *mut gb_model,
    err: *mut gb_error,
) -> gb_status {
    // SAFETY: the contract of every export.
    unsafe {
        construct(out, err, || {
            Ok(args::reference(m, "m")?.estimator.clone().into())
        })
    }
}

/// Frees a model.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gb_free(m: *mut gb_model) {
    // SAFETY: NULL or a live handle.
    unsafe { destroy(m) }
}
