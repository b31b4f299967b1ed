//! Bytes that the library hands to the caller.

use super::guard::destroy;
use crate::{Error, Result, memory};

/// Bytes or text made by the library. Free it with gb_buffer_free.
pub struct gb_buffer(Vec<u8>);

impl gb_buffer {
    pub(super) fn new(bytes: impl Into<Vec<u8>>) -> Result<Self> {
        let mut bytes = bytes.into();
        // An exact reservation, as doubling a large export for one byte could fail for nothing.
        (bytes.try_reserve_exact(1)).map_err(|_| Error::Memory { bytes: bytes.len() })?;
        bytes.push(0);
        Ok(gb_buffer(bytes))
    }

    /// Strings, each followed by a NUL.
    pub(super) fn list(strings: &[String]) -> Result<Self> {
        let len: usize = strings.iter().map(|string| string.len() + 1).sum();
        let mut bytes = memory::with_capacity(len + 1)?;
        for string in strings {
            // A NUL within a name, which only a file can bring, would shift all later entries.
            bytes.extend(
                string
                    .bytes()
                    .map(|byte| if byte == 0 { b'?' } else { byte }),
            );
            bytes.push(0);
        }
        gb_buffer::new(bytes)
    }
}

/// The bytes, followed by a NUL that the length leaves out, so text can be used as a C string.
/// They last until gb_buffer_free. NULL if `b` is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gb_buffer_data(b: *const gb_buffer) -> *const u8 {
    // SAFETY: NULL or a live handle.
    unsafe { b.as_ref() }.map_or(std::ptr::null(), |buffer| buffer.0.as_ptr())
}

/// The number of bytes; 0 if `b` is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gb_buffer_len(b: *const gb_buffer) -> usize {
    // SAFETY: NULL or a live handle.
    unsafe { b.as_ref() }.map_or(0, |buffer| buffer.0.len() - 1)
}

/// Frees a buffer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gb_buffer_free(b: *mut gb_buffer) {
    // SAFETY: NULL or a live handle.
    unsafe { destroy(b) }
}
