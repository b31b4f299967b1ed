//! The constants that describe a caller's arrays.

use crate::data::time::{TimeScale, Unit};
use crate::data::{Column, Dtype, Layout};
use crate::{Error, Result};

/// The type of an array's elements: one of the ten constants below. For a table's column, `|` adds
/// what the numbers mean, as in GB_I64 | GB_TIME | GB_MILLISECONDS.
pub type gb_dtype = i32;
/// double
pub const GB_F64: gb_dtype = 0;
/// float
pub const GB_F32: gb_dtype = 1;
/// int32_t
pub const GB_I32: gb_dtype = 2;
/// int64_t
pub const GB_I64: gb_dtype = 3;
/// uint8_t
pub const GB_U8: gb_dtype = 4;
/// int8_t
pub const GB_I8: gb_dtype = 5;
/// int16_t
pub const GB_I16: gb_dtype = 6;
/// uint16_t
pub const GB_U16: gb_dtype = 7;
/// uint32_t
pub const GB_U32: gb_dtype = 8;
/// uint64_t
pub const GB_U64: gb_dtype = 9;

/// gb_data_add_numbers: points in time, counted from 1970-01-01 00:00 UTC. Add a unit.
pub const GB_TIME: gb_dtype = 0x100;
/// gb_data_add_numbers: lengths of time. Add a unit.
pub const GB_DURATION: gb_dtype = 0x200;
/// gb_data_add_coded: the levels are in rising order, so trees split them as they do numbers.
pub const GB_ORDERED: gb_dtype = 0x400;
/// gb_data_add_numbers: read the column as a named one, even without a name.
pub const GB_BY_NAME: gb_dtype = 0x800;
/// With GB_TIME or GB_DURATION: a feature of numbers whose kind the model does not record, as in an
/// imported model, takes the counts as they are stored. Without it, that is an error.
pub const GB_AS_STORED: gb_dtype = 0x1000;

/// The units of GB_TIME and GB_DURATION. The same time in any of them gives the same result.
pub const GB_NANOSECONDS: gb_dtype = 0x10000;
/// 1,000 nanoseconds
pub const GB_MICROSECONDS: gb_dtype = 0x20000;
/// 1,000 microseconds
pub const GB_MILLISECONDS: gb_dtype = 0x30000;
/// 1,000 milliseconds
pub const GB_SECONDS: gb_dtype = 0x40000;
/// 60 seconds
pub const GB_MINUTES: gb_dtype = 0x50000;
/// 60 minutes
pub const GB_HOURS: gb_dtype = 0x60000;
/// 24 hours
pub const GB_DAYS: gb_dtype = 0x70000;
/// 7 days
pub const GB_WEEKS: gb_dtype = 0x80000;

/// How a sparse matrix is compressed: GB_CSR or GB_CSC.
pub type gb_layout = i32;
/// Row by row.
pub const GB_CSR: gb_layout = 0;
/// Column by column.
pub const GB_CSC: gb_layout = 1;

#[inline]
pub(super) fn element_type(dtype: gb_dtype, name: &str) -> Result<Dtype> {
    Ok(match dtype {
        GB_F64 => Dtype::F64,
        GB_F32 => Dtype::F32,
        GB_I32 => Dtype::I32,
        GB_I64 => Dtype::I64,
        GB_U8 => Dtype::U8,
        GB_I8 => Dtype::I8,
        GB_I16 => Dtype::I16,
        GB_U16 => Dtype::U16,
        GB_U32 => Dtype::U32,
        GB_U64 => Dtype::U64,
        _ => {
            return Err(Error::Argument(format!(
                "{name} is {dtype}: expected a constant from GB_F64 (0) to GB_U64 (9)"
            )));
        }
    })
}

/// A column's element type, and the rest of its `dtype`, which says what it means.
pub(super) fn column_type(dtype: gb_dtype) -> Result<(Dtype, gb_dtype)> {
    let meaning = if dtype < 0 { 0 } else { dtype & !0xff };
    Ok((element_type(dtype - meaning, "dtype")?, meaning))
}

pub(super) fn with_meaning(column: Column<'_>, meaning: gb_dtype) -> Result<Column<'_>> {
    let unit = match meaning & !0xffff {
        GB_NANOSECONDS => Some(Unit::Nanoseconds),
        GB_MICROSECONDS => Some(Unit::Microseconds),
        GB_MILLISECONDS => Some(Unit::Milliseconds),
        GB_SECONDS => Some(Unit::Seconds),
        GB_MINUTES => Some(Unit::Minutes),
        GB_HOURS => Some(Unit::Hours),
        GB_DAYS => Some(Unit::Days),
        GB_WEEKS => Some(Unit::Weeks),
        _ => None,
    };
    match (meaning & 0xffff & !(GB_AS_STORED | GB_BY_NAME), unit) {
        _ if meaning == 0 => Ok(column),
        _ if meaning == GB_BY_NAME => Ok(column.by_name()),
        (sort @ (GB_TIME | GB_DURATION), Some(unit)) => Ok(column.with_time(TimeScale {
            is_duration: sort == GB_DURATION,
            unit,
            as_stored: meaning & GB_AS_STORED != 0,
        })),
        _ => Err(Error::Argument(format!(
            "dtype has the flags {meaning:#x}: expected GB_BY_NAME, or GB_TIME or GB_DURATION with one unit, such as GB_SECONDS"
        ))),
    }
}

pub(super) fn sparse_layout(layout: gb_layout) -> Result<Layout> {
    match layout {
        GB_CSR => Ok(Layout::Csr),
        GB_CSC => Ok(Layout::Csc),
        _ => Err(Error::Argument(format!(
            "layout is {layout}: expected GB_CSR (0) or GB_CSC (1)"
        ))),
    }
}
