//! Views of the caller's memory: any type, any stride in bytes, any alignment.
#![allow(unsafe_code)]

use super::{Dtype, Element};
use crate::model::LevelId;
use crate::{Error, Result};
use ndarray::{ArrayView1, ArrayView2, ShapeBuilder};
use std::marker::PhantomData;

/// Evaluates `$body` with `$cell` bound to a function from a valid address to its cell.
macro_rules! with_reader {
    ($dtype:expr, $cell:ident => $body:expr) => {
        // A 64-bit integer's cell is its bits, so it is read as a double.
        with_reader!($dtype, $cell, $body, F64 | I64 | U64 f64, F32 f32, I32 i32, U32 u32, I16 i16, U16 u16, I8 i8, U8 u8)
    };
    ($dtype:expr, $cell:ident, $body:expr, $($($variant:ident)|+ $type:ident),*) => {
        match $dtype {
            $($(Dtype::$variant)|+ => {
                let $cell = read_cell::<$type>;
                $body
            })*
        }
    };
}

/// # Safety
/// `at` must point to a readable `T`.
#[inline(always)]
unsafe fn read_cell<T: Element>(at: *const u8) -> f64 {
    // SAFETY: the caller's promise; every bit pattern is a valid `T`.
    unsafe { at.cast::<T>().read_unaligned() }.to_f64()
}

/// One value, exactly.
///
/// # Safety
/// `at` must point to a readable value of `dtype`.
#[inline(always)]
pub unsafe fn read_id(at: *const u8, dtype: Dtype) -> LevelId {
    // SAFETY: the caller's promise.
    dtype.cell_id(with_reader!(dtype, cell => unsafe { cell(at) }))
}

/// One axis of a caller's array.
#[derive(Debug, Clone, Copy)]
pub struct Axis {
    /// What messages call its stride.
    pub name: &'static str,
    pub len: usize,
    pub stride: isize,
}

/// Refuses an array of `size`-byte elements that cannot exist, or whose strides count elements.
pub fn check_extent(name: &str, start: *const u8, size: usize, axes: &[Axis]) -> Result<()> {
    if axes.iter().any(|axis| axis.len == 0) {
        return Ok(());
    }
    if start.is_null() {
        return Err(Error::Argument(format!("{name} is NULL")));
    }
    let mut low = start.addr() as i128;
    let mut high = low.saturating_add(size as i128);
    for &Axis {
        name: stride_name,
        len,
        stride,
    } in axes
    {
        if len > 1 && stride != 0 && stride.unsigned_abs() < size {
            return Err(Error::Argument(format!(
                "{stride_name} is {stride}, less than one element of {size} bytes: strides count bytes, not elements"
            )));
        }
        let reach = ((len - 1) as i128).saturating_mul(stride as i128);
        low = low.saturating_add(reach.min(0));
        high = high.saturating_add(reach.max(0));
        if low <= 0 || high > usize::MAX as i128 || high - low > isize::MAX as i128 {
            return Err(Error::Argument(format!(
                "{name} is impossibly large: {len} elements at a {stride_name} of {stride} bytes overflow the address space"
            )));
        }
    }
    Ok(())
}

/// Which values to read.
#[derive(Debug, Clone, Copy)]
pub enum Rows<'r> {
    /// Consecutive ones, starting here.
    From(usize),
    /// These, one for each slot of the output.
    Listed(&'r [u32]),
}

impl Rows<'_> {
    /// The row behind one slot of the output.
    #[inline(always)]
    pub fn at(self, slot: usize) -> usize {
        match self {
            Rows::From(first) => first + slot,
            Rows::Listed(rows) => rows[slot] as usize,
        }
    }
}

/// Evenly spaced numbers.
#[derive(Debug, Clone, Copy)]
pub struct Strip<'a> {
    start: *const u8,
    len: usize,
    stride: isize,
    dtype: Dtype,
    memory: PhantomData<&'a [u8]>,
}

// SAFETY: a strip only reads plain numbers, which nobody changes while it lives.
unsafe impl Send for Strip<'_> {}
// SAFETY: as above.
unsafe impl Sync for Strip<'_> {}

impl<'a> Strip<'a> {
    /// # Safety
    /// If the checks pass, the `len` values must be readable and unchanged for `'a`.
    pub unsafe fn from_raw(
        name: &str,
        start: *const u8,
        dtype: Dtype,
        len: usize,
        stride: isize,
    ) -> Result<Self> {
        check_extent(
            name,
            start,
            dtype.size(),
            &[Axis {
                name: "stride",
                len,
                stride,
            }],
        )?;
        Ok(Strip {
            start,
            len,
            stride,
            dtype,
            memory: PhantomData,
        })
    }

    pub fn from_view<T: Element>(view: ArrayView1<'a, T>) -> Self {
        Strip {
            start: view.as_ptr().cast(),
            len: view.len(),
            stride: view.strides()[0].wrapping_mul(size_of::<T>() as isize),
            dtype: T::DTYPE,
            memory: PhantomData,
        }
    }

    pub fn from_slice<T: Element>(values: &'a [T]) -> Self {
        Strip::from_view(values.into())
    }

    /// The same bytes, as another type of the same size.
    pub fn holding(self, dtype: Dtype) -> Self {
        assert_eq!(dtype.size(), self.dtype.size());
        Strip { dtype, ..self }
    }

    /// `len` missing values.
    pub fn missing(len: usize) -> Self {
        Strip {
            len,
            stride: 0,
            ..Strip::from_slice(&[f64::NAN])
        }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn dtype(&self) -> Dtype {
        self.dtype
    }

    #[inline(always)]
    fn address(&self, index: usize) -> *const u8 {
        assert!(index < self.len, "read past the end of a column");
        self.start.wrapping_offset(index as isize * self.stride)
    }

    /// One cell.
    #[inline(always)]
    pub fn cell(&self, index: usize) -> f64 {
        let at = self.address(index);
        // SAFETY: `address` checked the index.
        with_reader!(self.dtype, cell => unsafe { cell(at) })
    }

    /// One value, exactly.
    #[inline(always)]
    pub fn id(&self, index: usize) -> LevelId {
        self.dtype.cell_id(self.cell(index))
    }

    /// One value of a strip of integers. One above `i64::MAX` comes back negative.
    #[inline(always)]
    pub fn integer(&self, index: usize) -> i64 {
        let at = self.address(index);
        // SAFETY: `address` checked the index, and each arm reads the strip's own width.
        match self.dtype {
            Dtype::I32 => unsafe { at.cast::<i32>().read_unaligned() }.into(),
            Dtype::I64 | Dtype::U64 => unsafe { at.cast::<i64>().read_unaligned() },
            _ => self.cell(index) as i64,
        }
    }

    /// Fills `out` with cells.
    pub fn read_cells(&self, rows: Rows<'_>, out: &mut [f64]) {
        match rows {
            Rows::From(first) => {
                assert!(
                    first <= self.len && out.len() <= self.len - first,
                    "read past the end of a column"
                );
                let start = self.start.wrapping_offset(first as isize * self.stride);
                // SAFETY: the whole run is inside the strip.
                with_reader!(self.dtype, cell => read_run(start, self.stride, self.dtype.size(), out, |at| unsafe { cell(at) }))
            }
            Rows::Listed(rows) => {
                assert_eq!(rows.len(), out.len());
                with_reader!(self.dtype, cell => for (slot, &row) in out.iter_mut().zip(rows) {
                    // SAFETY: `address` checks the index.
                    *slot = unsafe { cell(self.address(row as usize)) };
                })
            }
        }
    }
}

#[inline(always)]
fn read_run(
    start: *const u8,
    stride: isize,
    size: usize,
    out: &mut [f64],
    cell: impl Fn(*const u8) -> f64,
) {
    let mut read = |stride: isize| {
        for (index, slot) in out.iter_mut().enumerate() {
            *slot = cell(start.wrapping_offset(index as isize * stride));
        }
    };
    // With the stride a constant, the first loop is vectorised.
    if stride == size as isize {
        read(size as isize)
    } else {
        read(stride)
    }
}

/// A dense matrix: evenly spaced strips.
#[derive(Debug, Clone, Copy)]
pub struct Grid<'a> {
    first: Strip<'a>,
    cols: usize,
    col_stride: isize,
}

impl<'a> Grid<'a> {
    /// # Safety
    /// If the checks pass, every element must be readable and unchanged for `'a`.
    pub unsafe fn from_raw(start: *const u8, dtype: Dtype, rows: Axis, cols: Axis) -> Result<Self> {
        check_extent("values", start, dtype.size(), &[rows, cols])?;
        let first = Strip {
            start,
            len: rows.len,
            stride: rows.stride,
            dtype,
            memory: PhantomData,
        };
        Ok(Grid {
            first,
            cols: cols.len,
            col_stride: cols.stride,
        })
    }

    pub fn from_view<T: Element>(view: ArrayView2<'a, T>) -> Self {
        let bytes = |axis: usize| view.strides()[axis].wrapping_mul(size_of::<T>() as isize);
        let start = view.as_ptr().cast();
        let first = Strip {
            start,
            len: view.nrows(),
            stride: bytes(0),
            dtype: T::DTYPE,
            memory: PhantomData,
        };
        Grid {
            first,
            cols: view.ncols(),
            col_stride: bytes(1),
        }
    }

    pub fn column(&self, col: usize) -> Strip<'a> {
        assert!(col < self.cols, "read past the last column");
        let start = self
            .first
            .start
            .wrapping_offset((col as isize).wrapping_mul(self.col_stride));
        Strip {
            start,
            ..self.first
        }
    }

    /// The matrix as `T`s, if it has that type, is aligned and has no negative stride.
    pub fn view<T: Element>(&self) -> Option<ArrayView2<'a, T>> {
        let Strip {
            start,
            len,
            stride,
            dtype,
            ..
        } = self.first;
        let elements = |len: usize, stride: isize| match usize::try_from(stride) {
            _ if len == 1 => Some(1),
            Ok(bytes) if bytes.is_multiple_of(size_of::<T>()) => Some(bytes / size_of::<T>()),
            _ => None,
        };
        let start = start.cast::<T>();
        if dtype != T::DTYPE || len == 0 || !start.is_aligned() {
            return None;
        }
        let strides = (
            elements(len, stride)?,
            elements(self.cols, self.col_stride)?,
        );
        // SAFETY: these are the grid's own elements, which are aligned `T`s within a checked extent.
        Some(unsafe { ArrayView2::from_shape_ptr((len, self.cols).strides(strides), start) })
    }
}
