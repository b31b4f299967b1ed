//! Scoring.

use super::data_types::{element_type, gb_dtype};
use super::guard::{gb_error, gb_status, guard, inline_guard};
use super::model::Matrix;
use super::{args, gb_data, gb_model};
use crate::data::{Dataset, Dtype, Element};
use crate::predict::Output;
use crate::{Error, Estimator, Result};
use libc::c_void;
use std::borrow::Cow;

/// What to compute for each row: one of the GB_OUTPUT_ constants.
pub type gb_output = i32;
/// The class label, or else the predicted value: one for each target or quantile, or a mean and a
/// deviation.
pub const GB_OUTPUT_VALUE: gb_output = 0;
/// A probability for each class, in ascending order of label.
pub const GB_OUTPUT_PROBABILITY: gb_output = 1;
/// Scores before the link: one for each predicted value, one for two classes (the log-odds of the
/// larger label), else one for each class.
pub const GB_OUTPUT_RAW: gb_output = 2;
/// The index of the leaf reached in each tree, stage by stage.
pub const GB_OUTPUT_LEAF: gb_output = 3;
/// For each raw score, a SHAP value for each feature and then the expected value.
pub const GB_OUTPUT_SHAP: gb_output = 4;
/// For each raw score, a symmetric matrix of (features + 1) x (features + 1) SHAP interaction values.
/// Its rows add up to the values of GB_OUTPUT_SHAP, so its last entry is the expected value.
pub const GB_OUTPUT_SHAP_INTERACTION: gb_output = 5;
/// Under loss=cox or aft, the probability of outliving each time of the parameter survival_times,
/// which gb_set_params can change on a fitted model. gb_get "survival_times" gives the times in
/// use. It needs all stages.
pub const GB_OUTPUT_SURVIVAL: gb_output = 6;

#[inline]
pub(super) fn output_kind(kind: gb_output) -> Result<Output> {
    match kind {
        GB_OUTPUT_VALUE => Ok(Output::Value),
        GB_OUTPUT_PROBABILITY => Ok(Output::Probability),
        GB_OUTPUT_RAW => Ok(Output::Raw),
        GB_OUTPUT_LEAF => Ok(Output::Leaf),
        GB_OUTPUT_SHAP => Ok(Output::Shap),
        GB_OUTPUT_SHAP_INTERACTION => Ok(Output::ShapInteraction),
        GB_OUTPUT_SURVIVAL => Ok(Output::Survival),
        _ => Err(Error::Argument(format!(
            "kind is {kind}: expected a GB_OUTPUT_ constant, from 0 to 6"
        ))),
    }
}

/// The caller's output array, before its length is checked.
pub(super) struct Out(pub *mut f64, pub usize);

impl Out {
    #[inline]
    pub unsafe fn take<'a>(self, rows: usize, width: usize) -> Result<&'a mut [f64]> {
        // SAFETY: the contract of every export.
        let out = unsafe { args::output(self.0, self.1, rows.saturating_mul(width), "out") };
        out.map_err(|error| match error {
            Error::Buffer(why) if width > 1 => {
                Error::Buffer(format!("{why} ({width} for each row)"))
            }
            other => other,
        })
    }
}

/// What scoring one row takes, whatever the row's type.
struct RowCall<'a> {
    estimator: &'a Estimator,
    offset: Option<Cow<'a, [f64]>>,
    kind: Output,
    out: &'a mut [f64],
}

impl<'a> RowCall<'a> {
    #[inline(always)]
    unsafe fn new(model: &'a gb_model, offset: *const f64, kind: Output, out: Out) -> Result<Self> {
        let estimator = &model.estimator;
        // SAFETY: the contract of every export; offsets come one for each raw output.
        unsafe {
            Ok(RowCall {
                estimator,
                offset: match offset.is_null() {
                    true => None,
                    false => Some(args::slice(offset, estimator.model()?.outputs(), "offset")?),
                },
                kind,
                out: out.take(1, estimator.width(kind, 0)?)?,
            })
        }
    }

    #[inline]
    unsafe fn score<T: Element>(&mut self, x: *const c_void, cols: usize) -> Result<()> {
        // SAFETY: the contract of every export.
        let x = unsafe { args::slice(x.cast::<T>(), cols, "x") }?;
        (self.estimator).predict_row(&x, self.offset.as_deref(), self.kind, self.out)
    }
}

#[inline]
unsafe fn short_way(
    m: *const gb_model,
    x: *const f64,
    (rows, cols): (usize, usize),
    kind: Output,
    out: Out,
) -> Result<()> {
    // SAFETY: the contract of every export.
    unsafe {
        let model = args::reference(m, "m")?;
        if rows == 1 {
            return RowCall::new(model, std::ptr::null(), kind, out)?.score::<f64>(x.cast(), cols);
        }
        let x = Matrix::new(x, rows, cols)?;
        batch(model, &x.dataset()?, kind, 0, out)
    }
}

unsafe fn batch(
    model: &gb_model,
    data: &Dataset<'_>,
    kind: Output,
    stages: usize,
    out: Out,
) -> Result<()> {
    // SAFETY: the contract of every export.
    let out = unsafe { out.take(data.rows(), model.estimator.width(kind, stages)?) }?;
    (model.estimator).predict_into(data, kind, stages, out, model.cancel())
}

/// Writes a value, or a class label, for each row of `x`, which is rows x cols and row-major. One
/// row takes the low-latency path, with no allocation, lock or thread. Zero rows succeed. A named
/// level is given as its gb_level_code, a date as seconds since 1970 UTC, and a duration in seconds.
/// A model of several targets or quantiles writes rows x "n_outputs" values, row-major.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gb_predict(
    m: *const gb_model,
    x: *const f64,
    rows: usize,
    cols: usize,
    out: *mut f64,
    out_len: usize,
    err: *mut gb_error,
) -> gb_status {
    let out = Out(out, out_len);
    // SAFETY: the contract of every export.
    unsafe { inline_guard(err, || short_way(m, x, (rows, cols), Output::Value, out)) }
}

/// gb_predict for a classifier's probabilities: rows x classes, in ascending order of label. With
/// two classes there are two columns, and the larger label's probability is `out[1]`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gb_predict_proba(
    m: *const gb_model,
    x: *const f64,
    rows: usize,
    cols: usize,
    out: *mut f64,
    out_len: usize,
    err: *mut gb_error,
) -> gb_status {
    let out = Out(out, out_len);
    // SAFETY: the contract of every export.
    unsafe {
        inline_guard(err, || {
            short_way(m, x, (rows, cols), Output::Probability, out)
        })
    }
}

/// The number of outputs for each row, from the first `stages` stages; 0 is all.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gb_output_width(
    m: *const gb_model,
    kind: gb_output,
    stages: usize,
    width: *mut usize,
    err: *mut gb_error,
) -> gb_status {
    // SAFETY: the contract of every export.
    unsafe {
        guard(err, || {
            let estimator = &args::reference(m, "m")?.estimator;
            *args::mutable(width, "width")? = estimator.width(output_kind(kind)?, stages)?;
            Ok(())
        })
    }
}

/// Scores any data with the first `stages` stages, where 0 is all and more than the model has is an
/// error. Writes rows x width, row-major. Offsets enter every output but the leaves, and a model
/// fitted with offsets refuses data without them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gb_predict_data(
    m: *const gb_model,
    d: *const gb_data,
    kind: gb_output,
    stages: usize,
    out: *mut f64,
    out_len: usize,
    err: *mut gb_error,
) -> gb_status {
    // SAFETY: the contract of every export.
    unsafe {
        guard(err, || {
            let (model, data) = (args::reference(m, "m")?, args::reference(d, "d")?);
            batch(
                model,
                &data.dataset,
                output_kind(kind)?,
                stages,
                Out(out, out_len),
            )
        })
    }
}

/// Scores data after every stage, in time linear in the stages. `kind` is a value, probability or
/// raw output. Writes stages x rows x width: block s is what gb_predict_data gives for s + 1 stages.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gb_predict_staged(
    m: *const gb_model,
    d: *const gb_data,
    kind: gb_output,
    out: *mut f64,
    out_len: usize,
    err: *mut gb_error,
) -> gb_status {
    // SAFETY: the contract of every export.
    unsafe {
        guard(err, || {
            let (model, data) = (args::reference(m, "m")?, &args::reference(d, "d")?.dataset);
            let (estimator, kind) = (&model.estimator, output_kind(kind)?);
            let width = estimator.staged_width(kind)?;
            let out = Out(out, out_len).take(data.rows(), width)?;
            estimator.predict_staged(data, kind, out, model.cancel())
        })
    }
}

/// Scores one row of `cols` consecutive values of type `dtype`, with no gb_data. `offset` is NULL,
/// or has one number for each raw score. Except for SHAP values, an aligned row takes no
/// allocation, lock or thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gb_predict_row(
    m: *const gb_model,
    x: *const c_void,
    dtype: gb_dtype,
    cols: usize,
    offset: *const f64,
    kind: gb_output,
    out: *mut f64,
    out_len: usize,
    err: *mut gb_error,
) -> gb_status {
    // SAFETY: the contract of every export.
    unsafe {
        inline_guard(err, || {
            let (model, kind) = (args::reference(m, "m")?, output_kind(kind)?);
            let score = match element_type(dtype, "dtype")? {
                Dtype::F64 => RowCall::score::<f64>,
                Dtype::F32 => RowCall::score::<f32>,
                Dtype::I32 => RowCall::score::<i32>,
                Dtype::I64 => RowCall::score::<i64>,
                Dtype::U8 => RowCall::score::<u8>,
                Dtype::I8 => RowCall::score::<i8>,
                Dtype::I16 => RowCall::score::<i16>,
                Dtype::U16 => RowCall::score::<u16>,
                Dtype::U32 => RowCall::score::<u32>,
                Dtype::U64 => RowCall::score::<u64>,
            };
            score(
                &mut RowCall::new(model, offset, kind, Out(out, out_len))?,
                x,
                cols,
            )
        })
    }
}
