//! The constants that describe a caller's arrays.

use crate::data::{Dtype, Layout};
use crate::{Error, Result};

/// The type of an array's elements: one of the ten constants below.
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

pub(super) fn sparse_layout(layout: gb_layout) -> Result<Layout> {
    match layout {
        GB_CSR => Ok(Layout::Csr),
        GB_CSC => Ok(Layout::Csc),
        _ => Err(Error::Argument(format!(
            "layout is {layout}: expected GB_CSR (0) or GB_CSC (1)"
        ))),
    }
}
