//! Checked conversions of C arguments. Each takes the argument's name, for its message.
//!
//! All are unsafe for one reason: a pointer that is not NULL must be valid for the stated length,
//! for as long as the result is used.

use crate::{Error, Result, memory};
use libc::c_char;
use std::borrow::Cow;
use std::ffi::CStr;
use std::path::Path;

#[cold]
fn bad_pointer(is_null: bool, name: &str, alignment: usize) -> Error {
    Error::Argument(match is_null {
        true => format!("{name} is NULL"),
        false => format!("{name} is not aligned to {alignment} bytes"),
    })
}

#[cold]
fn too_long(name: &str, len: usize) -> Error {
    Error::Argument(format!(
        "{name} cannot hold {len} elements: that size overflows memory"
    ))
}

#[cold]
fn too_short(name: &str, len: usize, needed: usize) -> Error {
    Error::Buffer(format!(
        "{name} is too short: {name}_len is {len}, and {needed} are needed"
    ))
}

#[inline]
fn check_pointer<T>(pointer: *const T, name: &str) -> Result<()> {
    if pointer.is_null() || !pointer.is_aligned() {
        return Err(bad_pointer(pointer.is_null(), name, align_of::<T>()));
    }
    Ok(())
}

#[inline]
fn check_len<T>(len: usize, name: &str) -> Result<()> {
    if len > isize::MAX as usize / size_of::<T>() {
        return Err(too_long(name, len));
    }
    Ok(())
}

/// A const handle or struct.
#[inline]
pub unsafe fn reference<'a, T>(pointer: *const T, name: &str) -> Result<&'a T> {
    // SAFETY: checked here, and valid by the caller's promise.
    check_pointer(pointer, name).map(|()| unsafe { &*pointer })
}

/// A handle to change, or a place for one result.
#[inline]
pub unsafe fn mutable<'a, T>(pointer: *mut T, name: &str) -> Result<&'a mut T> {
    // SAFETY: as in `reference`.
    check_pointer(pointer, name).map(|()| unsafe { &mut *pointer })
}

/// An input array, which is copied only if it is unaligned. An empty one may be NULL.
#[inline]
pub unsafe fn slice<'a, T: Copy>(start: *const T, len: usize, name: &str) -> Result<Cow<'a, [T]>> {
    if len == 0 {
        return Ok(Cow::Borrowed(&[]));
    }
    check_len::<T>(len, name)?;
    check_pointer(start.cast::<u8>(), name)?;
    // SAFETY: as in `reference`.
    unsafe {
        if start.is_aligned() {
            return Ok(Cow::Borrowed(std::slice::from_raw_parts(start, len)));
        }
        memory::collect((0..len).map(|index| start.add(index).read_unaligned())).map(Cow::Owned)
    }
}

/// The first `needed` elements of an output array of `len`. Work out `needed` with saturation.
#[inline]
pub unsafe fn output<'a, T>(
    start: *mut T,
    len: usize,
    needed: usize,
    name: &str,
) -> Result<&'a mut [T]> {
    if needed == 0 {
        return Ok(&mut []);
    }
    // An empty array may be NULL, and is then only too short.
    if len > 0 {
        check_pointer(start, name)?;
    }
    check_len::<T>(needed, name)?;
    if len < needed {
        return Err(too_short(name, len, needed));
    }
    // SAFETY: as in `reference`.
    Ok(unsafe { std::slice::from_raw_parts_mut(start, needed) })
}

/// Hands over an array as `gb_get` does: with `out` NULL only `*len` is set, and otherwise `len`
/// may be NULL.
pub unsafe fn report<T: Copy>(
    values: &[T],
    out: *mut T,
    out_len: usize,
    len: *mut usize,
) -> Result<()> {
    // SAFETY: the caller's promise.
    unsafe {
        if !out.is_null() {
            output(out, out_len, values.len(), "out")?.copy_from_slice(values);
        }
        if out.is_null() || !len.is_null() {
            *mutable(len, "len")? = values.len();
        }
    }
    Ok(())
}

/// A C string as bytes.
pub unsafe fn bytes<'a>(string: *const c_char, name: &str) -> Result<&'a [u8]> {
    // SAFETY: as in `reference`; a C string ends in NUL.
    check_pointer(string, name).map(|()| unsafe { CStr::from_ptr(string) }.to_bytes())
}

/// A file's name. On Unix that is any bytes, such as those of an old Latin-1 folder.
pub unsafe fn path<'a>(string: *const c_char, name: &str) -> Result<&'a Path> {
    #[cfg(unix)]
    // SAFETY: the caller's promise.
    let path = <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(unsafe {
        bytes(string, name)
    }?);
    #[cfg(not(unix))]
    // SAFETY: the caller's promise.
    let path = unsafe { text(string, name) }?;
    Ok(Path::new(path))
}

/// A C string.
pub unsafe fn text<'a>(string: *const c_char, name: &str) -> Result<&'a str> {
    // SAFETY: the caller's promise.
    str::from_utf8(unsafe { bytes(string, name) }?)
        .map_err(|error| Error::Argument(format!("{name} is not UTF-8: {error}")))
}

/// A C string, where NULL means "".
pub unsafe fn text_or_empty<'a>(string: *const c_char, name: &str) -> Result<&'a str> {
    match string.is_null() {
        true => Ok(""),
        // SAFETY: the caller's promise.
        false => unsafe { text(string, name) },
    }
}
