//! Data sets: dense and sparse matrices, and what goes with their rows.

use super::args;
use super::data_types::{element_type, gb_dtype, gb_layout, sparse_layout};
use super::guard::{construct, destroy, gb_error, gb_status, guard};
use crate::data::borrowed::{Axis, Grid, Strip};
use crate::data::{Column, Dataset, Dtype, Field, check_shape};
use crate::suggest::brief;
use crate::{Error, Result, memory};
use libc::{c_char, c_void};

/// Features, with labels, weights and names. It borrows the arrays of features, which must stay
/// alive and unchanged until gb_data_free, and never writes to them. It copies everything else.
/// Once built, it may serve any number of fits and predictions at once, on any threads.
pub struct gb_data {
    pub(super) dataset: Dataset<'static>,
}

/// Borrows a dense matrix, whose element (i, j) lies i * row_stride + j * col_stride BYTES from
/// `values`. Strides may be negative or 0, and elements need no alignment. NaN is missing.
///
///   C, double x[rows][cols]       row_stride = 8 * cols, col_stride = 8
///   Fortran, real(8) x(lda, cols) row_stride = 8, col_stride = 8 * lda
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gb_data_dense(
    values: *const c_void,
    dtype: gb_dtype,
    rows: usize,
    cols: usize,
    row_stride: isize,
    col_stride: isize,
    out: *mut *mut gb_data,
    err: *mut gb_error,
) -> gb_status {
    // SAFETY: the contract of every export, and the array outlives the handle.
    unsafe {
        construct(out, err, || {
            let dtype = element_type(dtype, "dtype")?;
            check_shape(rows, cols)?;
            let down = Axis {
                name: "row_stride",
                len: rows,
                stride: row_stride,
            };
            let across = Axis {
                name: "col_stride",
                len: cols,
                stride: col_stride,
            };
            let grid = Grid::from_raw(values.cast(), dtype, down, across)?;
            Dataset::from_grid(grid, rows, cols).map(|dataset| gb_data { dataset })
        })
    }
}

/// Borrows a sparse matrix of `nnz` entries, in which absent entries are 0 and NaN is missing.
/// `offsets` has rows + 1 items for GB_CSR and cols + 1 for GB_CSC, rising from 0 to `nnz`. It and
/// `indices` are of `index_dtype`: GB_I32, GB_U32, GB_I64 or GB_U64. Indices may be in any order,
/// zeros may be stored, and repeated entries add up.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gb_data_sparse(
    layout: gb_layout,
    offsets: *const c_void,
    indices: *const c_void,
    index_dtype: gb_dtype,
    values: *const c_void,
    dtype: gb_dtype,
    rows: usize,
    cols: usize,
    nnz: usize,
    out: *mut *mut gb_data,
    err: *mut gb_error,
) -> gb_status {
    // SAFETY: the contract of every export, and the arrays outlive the handle.
    unsafe {
        construct(out, err, || {
            let layout = sparse_layout(layout)?;
            check_shape(rows, cols)?;
            let array = |name, start: *const c_void, dtype: Dtype, len| {
                Strip::from_raw(name, start.cast(), dtype, len, dtype.size() as isize)
            };
            let index_dtype = element_type(index_dtype, "index_dtype")?;
            let offsets = array(
                "offsets",
                offsets,
                index_dtype,
                layout.orient(rows, cols).0 + 1,
            )?;
            let indices = array("indices", indices, index_dtype, nnz)?;
            let values = array("values", values, element_type(dtype, "dtype")?, nnz)?;
            Dataset::from_strips(layout, (rows, cols), offsets, indices, values)
                .map(|dataset| gb_data { dataset })
        })
    }
}

/// Copies in one field, replacing any earlier values. All values must be finite.
///
///   "label"   the target or class of each row
///   "labels"  several targets, rows x targets, row-major; it and "label" replace each other
///   "weight"  how much each row counts; not negative
///   "offset"  start scores on the raw scale, rows x raw outputs, row-major
///   "group"   the id of each row's group or query
///   "event"   for loss=cox and aft: 1 if the label is the time of an event, 0 if censored then
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gb_data_set(
    d: *mut gb_data,
    field: *const c_char,
    values: *const f64,
    len: usize,
    err: *mut gb_error,
) -> gb_status {
    // SAFETY: the contract of every export.
    unsafe {
        guard(err, || {
            let dataset = &mut args::mutable(d, "d")?.dataset;
            let field = Field::from_name(args::text(field, "field")?)?;
            dataset.set(field, &args::slice(values, len, "values")?)
        })
    }
}

/// Copies in the field "group" from `len` consecutive ids of any type. Unlike doubles, 64-bit
/// integers stay distinct beyond 2^53.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gb_data_set_groups(
    d: *mut gb_data,
    ids: *const c_void,
    dtype: gb_dtype,
    len: usize,
    err: *mut gb_error,
) -> gb_status {
    // SAFETY: the contract of every export.
    unsafe {
        guard(err, || {
            let dataset = &mut args::mutable(d, "d")?.dataset;
            let dtype = element_type(dtype, "dtype")?;
            let ids = Strip::from_raw("ids", ids.cast(), dtype, len, dtype.size() as isize)?;
            dataset.set_groups(&Column::from_strip(ids, None))
        })
    }
}

/// Copies in `len` distinct names, which a model fitted to this data keeps. White space around a
/// name is ignored.
///
///   "feature_names"  one for each column; if model and data both have them, they match by name.
///                    Numbers in named data are never the codes of levels, nor seconds
///   "class_names"    the names of the labels 0, 1, 2 and so on
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gb_data_set_names(
    d: *mut gb_data,
    field: *const c_char,
    names: *const *const c_char,
    len: usize,
    err: *mut gb_error,
) -> gb_status {
    // SAFETY: the contract of every export.
    unsafe {
        guard(err, || {
            let dataset = &mut args::mutable(d, "d")?.dataset;
            let field = args::text(field, "field")?;
            let names = texts(names, len, "names")?;
            match field.trim().to_ascii_lowercase().as_str() {
                "feature_names" => dataset.set_feature_names(&names),
                "class_names" => dataset.set_class_names(&names),
                _ => Err(Error::Argument(format!(
                    "unknown field '{}': expected feature_names or class_names",
                    brief(field)
                ))),
            }
        })
    }
}

/// Reads the numbers of rows and columns. Either pointer may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gb_data_shape(
    d: *const gb_data,
    rows: *mut usize,
    cols: *mut usize,
    err: *mut gb_error,
) -> gb_status {
    // SAFETY: the contract of every export.
    unsafe {
        guard(err, || {
            let dataset = &args::reference(d, "d")?.dataset;
            for (out, count, name) in [
                (rows, dataset.rows(), "rows"),
                (cols, dataset.cols(), "cols"),
            ] {
                if !out.is_null() {
                    *args::mutable(out, name)? = count;
                }
            }
            Ok(())
        })
    }
}

/// Frees a data set, and ends its borrowing. Models fitted to it do not need it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gb_data_free(d: *mut gb_data) {
    // SAFETY: NULL or a live handle.
    unsafe { destroy(d) }
}

/// An array of C strings, none of them NULL.
pub(super) unsafe fn texts<'a>(
    strings: *const *const c_char,
    len: usize,
    name: &str,
) -> Result<Vec<&'a str>> {
    // SAFETY: the caller's promise.
    let strings = unsafe { args::slice(strings, len, name) }?;
    let mut texts = memory::with_capacity(len)?;
    for (index, &string) in strings.iter().enumerate() {
        // SAFETY: the caller's promise.
        let text = unsafe { args::text(string, "") };
        texts.push(text.map_err(|cause| Error::Argument(format!("{name}[{index}]{cause}")))?);
    }
    Ok(texts)
}
