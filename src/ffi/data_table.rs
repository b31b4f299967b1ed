//! Tables, built column by column.

use super::args;
use super::data::{gb_data, texts};
use super::data_types::{GB_ORDERED, column_type, gb_dtype, with_meaning};
use super::guard::{construct, gb_error, gb_status, guard};
use crate::data::borrowed::{Axis, Strip, check_extent};
use crate::data::{Column, Dataset, Dtype};
use crate::suggest::brief;
use crate::{Error, Result};
use libc::{c_char, c_void};
use std::ffi::CStr;

/// Makes a table with no columns, for the gb_data_add_ calls to fill. Each of them adds a column
/// whose value for row i lies i * stride BYTES from the first, so it may be a member of an array of
/// structs. Values need no alignment. `name` is copied; give every column one, or NULL for all.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gb_data_table(
    rows: usize,
    out: *mut *mut gb_data,
    err: *mut gb_error,
) -> gb_status {
    // SAFETY: the contract of every export.
    unsafe {
        construct(out, err, || {
            Dataset::table(rows).map(|dataset| gb_data { dataset })
        })
    }
}

/// Borrows a column of numbers. NaN is missing. `missing` is NULL, or points to one value of type
/// `dtype` that also means missing; it is copied, and compared exactly. With GB_TIME or
/// GB_DURATION in `dtype` the numbers are times. Where a model has named levels, a named column's
/// numbers find the levels that spell them, and an unnamed one's are codes from gb_level_code.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gb_data_add_numbers(
    d: *mut gb_data,
    name: *const c_char,
    values: *const c_void,
    dtype: gb_dtype,
    stride: isize,
    missing: *const c_void,
    err: *mut gb_error,
) -> gb_status {
    // SAFETY: the contract of every export, and the array outlives the handle.
    unsafe {
        add(d, name, err, &|rows| {
            let (dtype, meaning) = column_type(dtype)?;
            with_meaning(numbers(values, dtype, rows, stride, missing)?, meaning)
        })
    }
}

/// Borrows a categorical column of codes, in which first_code + i stands for levels[i]. Any other
/// code must be NaN or `missing`, which is as for gb_data_add_numbers. The levels are copied, and
/// their order affects a fit only with GB_ORDERED in `dtype`. An R factor has first_code 1 and
/// NA_INTEGER missing; a pandas category has 0 and -1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gb_data_add_coded(
    d: *mut gb_data,
    name: *const c_char,
    values: *const c_void,
    dtype: gb_dtype,
    stride: isize,
    missing: *const c_void,
    levels: *const *const c_char,
    levels_len: usize,
    first_code: i32,
    err: *mut gb_error,
) -> gb_status {
    // SAFETY: the contract of every export, and the codes outlive the handle.
    unsafe {
        add(d, name, err, &|rows| {
            let (dtype, meaning) = column_type(dtype)?;
            let codes = numbers(values, dtype, rows, stride, missing)?;
            let levels = texts(levels, levels_len, "levels")?;
            match meaning {
                0 => codes.with_levels(&levels, first_code),
                GB_ORDERED => codes.with_ordered_levels(&levels, first_code),
                _ => Err(Error::Argument(format!(
                    "dtype has the flags {meaning:#x}: codes take only GB_ORDERED"
                ))),
            }
        })
    }
}

/// Adds a categorical column of C strings; `stride` is the distance between the pointers. White
/// space around a string is ignored, and case counts. NULL and blank strings are missing, and so is
/// the text `missing` unless that is NULL. The strings are not needed after the call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gb_data_add_strings(
    d: *mut gb_data,
    name: *const c_char,
    values: *const *const c_char,
    stride: isize,
    missing: *const c_char,
    err: *mut gb_error,
) -> gb_status {
    // SAFETY: the contract of every export.
    unsafe {
        add(d, name, err, &|rows| {
            let strings =
                places(values.cast(), size_of::<*const c_char>(), rows, stride)?.map(|at| {
                    let string = at.cast::<*const c_char>().read_unaligned();
                    (!string.is_null()).then(|| CStr::from_ptr(string).to_bytes())
                });
            Column::text(strings, optional_text(missing, "missing")?)
        })
    }
}

/// Like gb_data_add_strings, for fields of `width` bytes that are padded with blanks, as in Fortran,
/// or that end early at a NUL, as a char array does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gb_data_add_fixed_text(
    d: *mut gb_data,
    name: *const c_char,
    values: *const c_char,
    width: usize,
    stride: isize,
    missing: *const c_char,
    err: *mut gb_error,
) -> gb_status {
    // SAFETY: the contract of every export.
    unsafe {
        add(d, name, err, &|rows| {
            if width == 0 {
                return Err(Error::Argument(
                    "width is 0: expected the bytes in one field".into(),
                ));
            }
            let fields = places(values.cast(), width, rows, stride)?;
            let fields = fields.map(|at| Some(fixed_text(at, width)));
            Column::text(fields, optional_text(missing, "missing")?)
        })
    }
}

/// Adds the column that `make` builds for the table's number of rows.
unsafe fn add(
    d: *mut gb_data,
    name: *const c_char,
    err: *mut gb_error,
    make: &dyn Fn(usize) -> Result<Column<'static>>,
) -> gb_status {
    // SAFETY: the contract of every export.
    unsafe {
        guard(err, || {
            let dataset = &mut args::mutable(d, "d")?.dataset;
            let name = optional_text(name, "name")?;
            let column =
                make(dataset.rows()).map_err(|error| blame(name, dataset.cols(), error))?;
            dataset.add_column(name, column)
        })
    }
}

/// Puts a new column's name, or else its position, before an error in it.
pub(super) fn blame(name: Option<&str>, index: usize, error: Error) -> Error {
    let column = name.map_or(index.to_string(), |name| format!("'{}'", brief(name)));
    match error {
        Error::Argument(cause) => Error::Argument(format!("column {column}: {cause}")),
        Error::Data(cause) => Error::Data(format!("column {column}: {cause}")),
        error => error,
    }
}

/// The text in a field of `width` bytes.
pub(super) unsafe fn fixed_text<'a>(at: *const u8, width: usize) -> &'a [u8] {
    // SAFETY: the caller's promise. What follows a NUL may be uninitialised, so it is not read.
    unsafe {
        let len = (0..width).take_while(|&byte| at.add(byte).read() != 0);
        std::slice::from_raw_parts(at, len.count()).trim_ascii_end()
    }
}

unsafe fn numbers(
    values: *const c_void,
    dtype: Dtype,
    rows: usize,
    stride: isize,
    missing: *const c_void,
) -> Result<Column<'static>> {
    // SAFETY: the caller's promise.
    unsafe {
        let values = Strip::from_raw("values", values.cast(), dtype, rows, stride)?;
        let missing =
            (!missing.is_null()).then(|| Strip::from_raw("missing", missing.cast(), dtype, 1, 0));
        Ok(Column::from_strip(
            values,
            missing.transpose()?.map(|missing| missing.id(0)),
        ))
    }
}

/// The address of each row's `size` bytes.
fn places(
    start: *const u8,
    size: usize,
    rows: usize,
    stride: isize,
) -> Result<impl Iterator<Item = *const u8>> {
    check_extent(
        "values",
        start,
        size,
        &[Axis {
            name: "stride",
            len: rows,
            stride,
        }],
    )?;
    Ok((0..rows).map(move |row| start.wrapping_offset(row as isize * stride)))
}

pub(super) unsafe fn optional_text<'a>(
    string: *const c_char,
    name: &str,
) -> Result<Option<&'a str>> {
    // SAFETY: the caller's promise.
    (!string.is_null())
        .then(|| unsafe { args::text(string, name) })
        .transpose()
}
