//! Checked reads of one Arrow array's buffers.

use super::abi::ArrowArray;
use crate::data::Dtype;
use crate::data::borrowed::{Axis, Strip, check_extent};
use crate::data::chunks::{Bits, Validity};
use crate::{Error, Result};

/// A string view holds up to this many bytes itself.
const INLINE_BYTES: usize = 12;
const VIEW_BYTES: usize = 16;

pub fn malformed(cause: &str) -> Error {
    Error::Argument(format!("the Arrow data is malformed: {cause}"))
}

/// A count or an offset.
pub fn size(value: i64) -> Result<usize> {
    usize::try_from(value).map_err(|_| malformed("a length or offset is negative"))
}

/// One of `count` pointers, none of which may be NULL.
///
/// # Safety
/// `list` must be NULL or hold `count` pointers, each NULL or valid for `'a`.
pub unsafe fn child<'a, T>(list: *mut *mut T, count: i64, index: usize) -> Result<&'a T> {
    let is_listed = !list.is_null() && index < size(count)?;
    // SAFETY: the caller's promise.
    let child = is_listed.then(|| unsafe { list.add(index).read().as_ref() });
    child
        .flatten()
        .ok_or_else(|| malformed("a column is absent"))
}

/// Some consecutive rows of an array. What it hands out is valid for as long as the array is.
#[derive(Debug, Clone, Copy)]
pub struct Slice<'a> {
    array: &'a ArrowArray,
    /// The place of row 0 in the buffers.
    first: usize,
    pub len: usize,
    pub validity: Validity<'static>,
}

impl<'a> Slice<'a> {
    /// # Safety
    /// The array must follow Arrow's C data interface, and outlive all that is read from it.
    pub unsafe fn whole(array: &'a ArrowArray) -> Result<Self> {
        Slice::new(array, 0, size(array.length)?, None)
    }

    fn new(
        array: &'a ArrowArray,
        skip: usize,
        len: usize,
        outer: Option<Bits<'static>>,
    ) -> Result<Self> {
        if skip.saturating_add(len) > size(array.length)? {
            return Err(malformed("a column is shorter than its batch"));
        }
        let mut slice = Slice {
            array,
            first: size(array.offset)?.saturating_add(skip),
            len,
            validity: Validity([None, outer]),
        };
        if slice.first.saturating_add(len) > isize::MAX as usize / 32 {
            return Err(malformed("a length or offset overflows memory"));
        }
        // A null count of -1 is not yet known, and an array of the null type has no bitmap.
        if array.null_count != 0 && array.n_buffers > 0 && !slice.pointer(0)?.is_null() {
            slice.validity.0[0] = Some(slice.bits(0)?);
        }
        Ok(slice)
    }

    /// The same rows of one of a struct's columns.
    pub fn column(&self, index: usize) -> Result<Slice<'a>> {
        // SAFETY: the array follows the interface.
        let column = unsafe { child(self.array.children, self.array.n_children, index) }?;
        Slice::new(column, self.first, self.len, self.validity.0[0])
    }

    /// All the entries of its dictionary.
    pub fn dictionary(&self) -> Result<Slice<'a>> {
        // SAFETY: the array follows the interface, and so does its dictionary.
        unsafe {
            let entries = self.array.dictionary.as_ref();
            Slice::whole(entries.ok_or_else(|| malformed("a dictionary is absent"))?)
        }
    }

    /// Whether both are the same rows of the same memory.
    pub fn is_same(&self, other: &Slice<'_>) -> bool {
        let shape = |slice: &Slice<'_>| (slice.first, slice.len, slice.array.n_buffers);
        shape(self) == shape(other)
            && (0..self.array.n_buffers.max(0) as usize)
                .all(|index| self.pointer(index) == other.pointer(index))
    }

    fn pointer(&self, buffer: usize) -> Result<*const u8> {
        if self.array.buffers.is_null() || buffer >= size(self.array.n_buffers)? {
            return Err(malformed("an array has too few buffers for its type"));
        }
        // SAFETY: there are `n_buffers` pointers.
        Ok(unsafe { self.array.buffers.add(buffer).read() }.cast())
    }

    /// `len` bytes of a buffer, from `start`. The array's type must promise that it has them.
    fn bytes(&self, buffer: usize, start: usize, len: usize) -> Result<&'static [u8]> {
        if len == 0 {
            return Ok(&[]);
        }
        let pointer = self.pointer(buffer)?;
        let axis = Axis {
            name: "stride",
            len: start.saturating_add(len),
            stride: 1,
        };
        check_extent("an Arrow buffer", pointer, 1, &[axis])?;
        // SAFETY: the array follows the interface, and outlives the result.
        Ok(unsafe { std::slice::from_raw_parts(pointer.add(start), len) })
    }

    pub fn bits(&self, buffer: usize) -> Result<Bits<'static>> {
        let first = self.first % 8;
        let len = if self.len == 0 {
            0
        } else {
            (first + self.len).div_ceil(8)
        };
        let bytes = self.bytes(buffer, self.first / 8, len)?;
        Ok(Bits { bytes, first })
    }

    /// The bytes of its values, each `width` long.
    pub fn fixed(&self, width: usize) -> Result<&'static [u8]> {
        self.bytes(1, self.first * width, self.len * width)
    }

    pub fn numbers(&self, dtype: Dtype) -> Result<Strip<'static>> {
        strip(self.fixed(dtype.size())?, dtype)
    }

    /// Each row's text, found through offsets of this type or, with `None`, through views.
    pub fn texts(
        self,
        offsets: Option<Dtype>,
    ) -> Result<impl Iterator<Item = Result<Option<&'static [u8]>>>> {
        let layout = match offsets {
            Some(dtype) if self.len > 0 => {
                let width = dtype.size();
                let offsets = strip(
                    self.bytes(1, self.first * width, (self.len + 1) * width)?,
                    dtype,
                )?;
                TextLayout::Offsets(offsets, self.bytes(2, 0, size(offsets.integer(self.len))?)?)
            }
            _ => TextLayout::Views(self.fixed(VIEW_BYTES)?),
        };
        Ok((0..self.len).map(move |row| match layout {
            _ if self.validity.is_null(row) => Ok(None),
            TextLayout::Offsets(offsets, all) => {
                let text = all.get(size(offsets.integer(row))?..size(offsets.integer(row + 1))?);
                Ok(Some(text.ok_or_else(|| {
                    malformed("the offsets of its text fall")
                })?))
            }
            TextLayout::Views(views) => self
                .view(&views[row * VIEW_BYTES..][..VIEW_BYTES])
                .map(Some),
        }))
    }

    /// A view is a length, and then either the text or its first four bytes, buffer and offset.
    fn view(&self, view: &'static [u8]) -> Result<&'static [u8]> {
        let words = view.as_chunks().0;
        let word = |index: usize| size(i32::from_ne_bytes(words[index]).into());
        let len = word(0)?;
        if len <= INLINE_BYTES {
            return Ok(&view[4..][..len]);
        }
        // The buffers of text follow the bitmap and the views. The last buffer lists their sizes.
        let (index, start) = (word(2)?, word(3)?);
        let count = size(self.array.n_buffers)?.saturating_sub(3);
        let sizes = strip(
            self.bytes(count + 2, 0, count.saturating_mul(8))?,
            Dtype::I64,
        )?;
        if index >= count || start + len > size(sizes.integer(index))? {
            return Err(malformed("a string view points outside its buffers"));
        }
        self.bytes(2 + index, start, len)
    }
}

#[derive(Clone, Copy)]
enum TextLayout {
    Offsets(Strip<'static>, &'static [u8]),
    Views(&'static [u8]),
}

fn strip(bytes: &'static [u8], dtype: Dtype) -> Result<Strip<'static>> {
    let width = dtype.size();
    // SAFETY: the values are these bytes.
    unsafe {
        Strip::from_raw(
            "values",
            bytes.as_ptr(),
            dtype,
            bytes.len() / width,
            width as isize,
        )
    }
}
