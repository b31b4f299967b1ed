//! Fallible allocation, for every buffer whose size follows the caller's input.

use crate::{Error, Result};

/// Makes room for `more` items.
pub fn reserve<T>(buffer: &mut Vec<T>, more: usize) -> Result<()> {
    buffer.try_reserve(more).map_err(|_| Error::Memory {
        bytes: more.saturating_mul(size_of::<T>()),
    })
}

/// An empty vector with room for `len` items.
pub fn with_capacity<T>(len: usize) -> Result<Vec<T>> {
    let mut buffer = Vec::new();
    reserve(&mut buffer, len)?;
    #[cfg(target_os = "linux")]
    prefer_huge_pages(buffer.spare_capacity_mut());
    Ok(buffer)
}

/// Scattered reads of a large buffer otherwise spend much of their time on address translation.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn prefer_huge_pages<T>(buffer: &mut [T]) {
    const HUGE_PAGE: usize = 2 << 20;
    let start = buffer.as_mut_ptr().cast::<u8>();
    let skipped = start.addr().wrapping_neg() % HUGE_PAGE;
    let length = size_of_val(buffer).saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
    if length > 0 {
        // SAFETY: the range lies inside the buffer, and this advice never changes its contents.
        unsafe { libc::madvise(start.add(skipped).cast(), length, libc::MADV_HUGEPAGE) };
    }
}

/// `len` copies of `value`.
pub fn filled<T: Clone>(len: usize, value: T) -> Result<Vec<T>> {
    let mut buffer = with_capacity(len)?;
    buffer.resize(len, value);
    Ok(buffer)
}

/// `rows * width` copies of `value`.
pub fn table<T: Clone>(rows: usize, width: usize, value: T) -> Result<Vec<T>> {
    filled(rows.saturating_mul(width), value)
}

/// Collects an iterator, reserving its upper bound at once.
pub fn collect<T>(items: impl Iterator<Item = T>) -> Result<Vec<T>> {
    let (least, most) = items.size_hint();
    let mut buffer = with_capacity(most.unwrap_or(least))?;
    buffer.extend(items);
    Ok(buffer)
}
