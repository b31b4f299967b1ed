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
    Ok(buffer)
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
