//! Where the members of a caller's struct lie, and how each becomes a cell.

use super::data::texts;
use super::data_table::{fixed_text, optional_text};
use super::data_types::{column_type, with_meaning};
use super::record::{GB_FIXED_TEXT, GB_OPTIONAL, GB_STRING, GB_STRING_VIEW, gb_field};
use crate::data::borrowed::{Strip, read_id};
use crate::data::cell::Cell;
use crate::data::{Column, Dtype, id_text};
use crate::model::LevelId;
use crate::record::Cells;
use crate::{Error, Result, memory};
use libc::c_char;
use std::ffi::CStr;

enum Form {
    Number {
        dtype: Dtype,
        missing: Option<LevelId>,
        levels: Option<Vec<String>>,
    },
    String,
    /// With the offset of the length.
    View(usize),
    /// With the width.
    Fixed(usize),
}

/// A field whose parts are known to lie inside the struct.
pub(super) struct Place {
    offset: usize,
    flag_offset: Option<usize>,
    form: Form,
}

/// Gives back an offset at which `len` bytes lie inside a struct of `size`.
fn inside(name: &str, offset: usize, len: usize, size: usize) -> Result<usize> {
    match offset.checked_add(len) {
        Some(end) if end <= size && size <= isize::MAX as usize => Ok(offset),
        _ => Err(Error::Argument(format!(
            "{name} is {offset}, so its {len} bytes do not lie inside a struct whose size is {size}"
        ))),
    }
}

fn text_form(field: &gb_field, size: usize) -> Result<Option<(Form, usize)>> {
    const POINTER: usize = size_of::<*const c_char>();
    let refuse = |cause: &str| Err(Error::Argument(cause.into()));
    let form = match field.dtype & !GB_OPTIONAL {
        GB_STRING => (Form::String, POINTER),
        GB_STRING_VIEW if field.length_offset.abs_diff(field.offset) < POINTER => {
            return refuse("length_offset overlaps offset: expected the place of a size_t");
        }
        GB_STRING_VIEW => {
            let at = inside("length_offset", field.length_offset, POINTER, size)?;
            (Form::View(at), POINTER)
        }
        GB_FIXED_TEXT if field.width == 0 => {
            return refuse("width is 0: expected the bytes in the array");
        }
        GB_FIXED_TEXT => (Form::Fixed(field.width), field.width),
        _ => return Ok(None),
    };
    match field.levels.is_null() {
        true => Ok(Some(form)),
        false => refuse("text takes no levels: they name the values of a number"),
    }
}

/// With the column that such numbers make, unless they stand for text.
unsafe fn number_form(field: &gb_field) -> Result<(Form, usize, Option<Column<'static>>)> {
    let (dtype, meaning) = column_type(field.dtype & !GB_OPTIONAL)?;
    let is_coded = !field.levels.is_null() || field.levels_len > 0;
    if is_coded && meaning != 0 {
        return Err(Error::Argument(format!(
            "dtype has the flags {meaning:#x}: a field with levels takes only GB_OPTIONAL"
        )));
    }
    // SAFETY: the caller's promise, and a strip of no values reads nothing.
    unsafe {
        let levels = texts(field.levels, field.levels_len, "levels")?;
        let form = Form::Number {
            dtype,
            missing: (!field.missing.is_null()).then(|| read_id(field.missing.cast(), dtype)),
            levels: Some(memory::copy_texts(levels.into_iter())?).filter(|_| is_coded),
        };
        let none = Strip::from_raw("values", std::ptr::null(), dtype, 0, 0)?;
        let column = with_meaning(Column::from_strip(none, None), meaning)?;
        Ok((form, dtype.size(), Some(column).filter(|_| !is_coded)))
    }
}

impl Place {
    /// Checks a field of a struct of `size` bytes. It comes with an empty column of the same
    /// meaning, and the text that means missing. Its pointers must be NULL or valid.
    pub unsafe fn new<'a>(
        field: &gb_field,
        size: usize,
    ) -> Result<(Place, Column<'static>, Option<&'a str>)> {
        // SAFETY: the caller's promise.
        let ((form, len, column), mark) = unsafe {
            match text_form(field, size)? {
                Some((form, len)) => {
                    let mark = optional_text(field.missing.cast(), "missing")?;
                    ((form, len, None), mark)
                }
                None => (number_form(field)?, None),
            }
        };
        let flag_offset = (field.dtype & GB_OPTIONAL != 0)
            .then(|| inside("flag_offset", field.flag_offset, 1, size));
        let place = Place {
            offset: inside("offset", field.offset, len, size)?,
            flag_offset: flag_offset.transpose()?,
            form,
        };
        let column = column.map_or_else(|| Column::text::<str>([], None), Ok)?;
        Ok((place, column, mark))
    }
}

/// One of the caller's structs.
pub(super) struct Row<'a> {
    places: &'a [Place],
    start: *const u8,
    index: usize,
}

impl<'a> Row<'a> {
    /// `start` must point to a struct that `places` describe, with valid text, for `'a`.
    #[inline]
    pub unsafe fn new(places: &'a [Place], start: *const u8, index: usize) -> Self {
        Row {
            places,
            start,
            index,
        }
    }

    fn level<'l>(&self, levels: &'l [String], code: LevelId) -> Result<Cell<'l>> {
        let index = code.nearest as usize;
        match levels.get(index).filter(|_| index as f64 == code.nearest) {
            Some(name) => Ok(Cell::Text(name.as_bytes())),
            None => Err(Error::Data(format!(
                "row {} has code {}, which is neither the missing value nor one of the {} codes from 0 up",
                self.index,
                id_text(code),
                levels.len()
            ))),
        }
    }

    #[cold]
    fn too_long(&self, len: usize) -> Error {
        let row = self.index;
        Error::Data(format!(
            "row {row} has text of {len} bytes, which overflows"
        ))
    }
}

impl Cells for Row<'_> {
    #[inline(always)]
    fn cell(&self, column: usize) -> Result<Cell<'_>> {
        let place = &self.places[column];
        // SAFETY: the promise of `Row::new`, and `Place::new` checked each offset.
        unsafe {
            if (place.flag_offset).is_some_and(|flag| self.start.add(flag).read() == 0) {
                return Ok(Cell::Missing);
            }
            let at = self.start.add(place.offset);
            let pointer = || at.cast::<*const u8>().read_unaligned();
            Ok(match &place.form {
                Form::Number {
                    dtype,
                    missing,
                    levels,
                } => match (read_id(at, *dtype), levels) {
                    (id, _) if id.nearest.is_nan() || Some(id) == *missing => Cell::Missing,
                    (code, Some(levels)) => return self.level(levels, code),
                    (id, None) => Cell::Number(id),
                },
                Form::Fixed(width) => Cell::Text(fixed_text(at, *width)),
                _ if pointer().is_null() => Cell::Missing,
                Form::String => Cell::Text(CStr::from_ptr(pointer().cast()).to_bytes()),
                Form::View(length) => {
                    let len = self.start.add(*length).cast::<usize>().read_unaligned();
                    if len > isize::MAX as usize {
                        return Err(self.too_long(len));
                    }
                    Cell::Text(std::slice::from_raw_parts(pointer(), len))
                }
            })
        }
    }
}
