//! A model to and from files and bytes.

use super::guard::{construct, gb_error, gb_status, guard};
use super::{args, gb_buffer, gb_data, gb_model};
use crate::Estimator;
use libc::{c_char, c_void};

/// Saves a fitted model, with the parameters of its fit. A failed save leaves the old file whole.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gb_save(
    m: *const gb_model,
    path: *const c_char,
    err: *mut gb_error,
) -> gb_status {
    // SAFETY: the contract of every export.
    unsafe {
        guard(err, || {
            (args::reference(m, "m")?.estimator).save(args::path(path, "path")?)
        })
    }
}

/// Loads what gb_save wrote. A damaged file is refused with GB_ERROR_FORMAT.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gb_load(
    path: *const c_char,
    out: *mut *mut gb_model,
    err: *mut gb_error,
) -> gb_status {
    // SAFETY: the contract of every export.
    unsafe {
        construct(out, err, || {
            Ok(Estimator::load(args::path(path, "path")?)?.into())
        })
    }
}

/// Writes a fitted model to a new buffer. `format` is "gboost" (the bytes that gb_save writes),
/// "json", "dot", "c", "html", "lightgbm" or "onnx". `options` is a parameter string such as
/// "tree=3", or NULL. A model that the format cannot hold is refused with GB_ERROR_FORMAT.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gb_export(
    m: *const gb_model,
    format: *const c_char,
    options: *const c_char,
    out: *mut *mut gb_buffer,
    err: *mut gb_error,
) -> gb_status {
    // SAFETY: the contract of every export.
    unsafe {
        construct(out, err, || {
            let estimator = &args::reference(m, "m")?.estimator;
            let format = args::text(format, "format")?;
            gb_buffer::new(estimator.export(format, args::text_or_empty(options, "options")?)?)
        })
    }
}

/// Writes the "html" export of gb_export, with its `options`, and adds how the model does on `d`:
/// metrics, charts of its errors, and SHAP values. Without labels `d` adds only the SHAP values, and
/// it may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gb_report(
    m: *const gb_model,
    d: *const gb_data,
    options: *const c_char,
    out: *mut *mut gb_buffer,
    err: *mut gb_error,
) -> gb_status {
    // SAFETY: the contract of every export.
    unsafe {
        construct(out, err, || {
            let (m, options) = (
                args::reference(m, "m")?,
                args::text_or_empty(options, "options")?,
            );
            let d = (!d.is_null())
                .then(|| args::reference(d, "d"))
                .transpose()?;
            gb_buffer::new(
                m.estimator
                    .report(d.map(|d| &d.dataset), options, m.cancel())?,
            )
        })
    }
}

/// Reads a model from `len` bytes, which are not kept. `format` is "gboost", "lightgbm" (text) or
/// "xgboost" (JSON or UBJSON). An imported model keeps its own library's input rules, feature
/// names and levels.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gb_import(
    format: *const c_char,
    bytes: *const c_void,
    len: usize,
    out: *mut *mut gb_model,
    err: *mut gb_error,
) -> gb_status {
    // SAFETY: the contract of every export.
    unsafe {
        construct(out, err, || {
            let format = args::text(format, "format")?;
            Ok(Estimator::import(format, &args::slice(bytes.cast(), len, "bytes")?)?.into())
        })
    }
}
