//! Fallible allocation, for every buffer whose size follows the caller's input.

mod headroom;

pub use headroom::{expect_small_allocations, has_room_for};

use crate::{Error, Result};
use std::collections::HashMap;
use std::hash::{BuildHasher, Hash};
use std::mem::MaybeUninit;

/// The outcome of a `try_reserve` for `len` more items of `size` bytes.
#[inline(never)]
fn reserved(succeeded: bool, len: usize, size: usize) -> Result<()> {
    let bytes = len.saturating_mul(size);
    match succeeded {
        true => headroom::count(bytes),
        false => Err(Error::Memory { bytes }),
    }
}

/// Makes room for `more` items.
#[inline]
pub fn reserve<T>(buffer: &mut Vec<T>, more: usize) -> Result<()> {
    if buffer.capacity() - buffer.len() >= more {
        return Ok(());
    }
    grow(buffer, more)
}

#[cold]
#[inline(never)]
fn grow<T>(buffer: &mut Vec<T>, more: usize) -> Result<()> {
    let succeeded = buffer.try_reserve(more).is_ok();
    reserved(succeeded, more.max(buffer.len()), size_of::<T>())
}

/// Makes room for `more` entries of a map.
#[inline]
pub fn reserve_entries<K: Eq + Hash, V, S: BuildHasher>(
    map: &mut HashMap<K, V, S>,
    more: usize,
) -> Result<()> {
    if map.capacity() - map.len() >= more {
        return Ok(());
    }
    let succeeded = map.try_reserve(more).is_ok();
    reserved(succeeded, more.max(map.len()), size_of::<(K, V)>())
}

/// An empty vector with room for `len` items.
#[inline(never)]
#[allow(unsafe_code)]
pub fn with_capacity<T>(len: usize) -> Result<Vec<T>> {
    // Room that is never dropped as `T`s has the same code for every type of one layout.
    let mut room = Vec::<MaybeUninit<T>>::new();
    reserve(&mut room, len)?;
    #[cfg(target_os = "linux")]
    prefer_huge_pages(room.as_mut_ptr().cast(), len * size_of::<T>());
    let (start, _, capacity) = room.into_raw_parts();
    // SAFETY: a `MaybeUninit<T>` has the layout of a `T`, and there are no items yet.
    Ok(unsafe { Vec::from_raw_parts(start.cast(), 0, capacity) })
}

/// Scattered reads of a large buffer otherwise spend much of their time on address translation.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
#[inline(never)]
fn prefer_huge_pages(start: *mut u8, bytes: usize) {
    const HUGE_PAGE: usize = 2 << 20;
    let skipped = start.addr().wrapping_neg() % HUGE_PAGE;
    let length = bytes.saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
    if length > 0 {
        // SAFETY: this advice never changes the contents of memory.
        unsafe {
            libc::madvise(
                start.wrapping_add(skipped).cast(),
                length,
                libc::MADV_HUGEPAGE,
            )
        };
    }
}

/// `len` copies of `value`.
#[inline(never)]
pub fn filled<T: Clone>(len: usize, value: T) -> Result<Vec<T>> {
    let mut buffer = with_capacity(len)?;
    buffer.resize(len, value);
    Ok(buffer)
}

/// `rows * width` copies of `value`.
pub fn table<T: Clone>(rows: usize, width: usize, value: T) -> Result<Vec<T>> {
    filled(rows.saturating_mul(width), value)
}

/// An array too large for the stack, which `Box::new` would pass through.
pub fn array<T: Clone, const N: usize>(value: T) -> Result<Box<[T; N]>> {
    (filled(N, value)?.try_into()).map_err(|_| Error::Internal("an array's length changed".into()))
}

/// Lengthens a scratch buffer, whose contents do not matter.
pub fn at_least<T: Copy + Default>(buffer: &mut Vec<T>, len: usize) -> Result<&mut [T]> {
    if buffer.len() < len {
        *buffer = filled(len, T::default())?;
    }
    Ok(&mut buffer[..len])
}

/// Some vectors end to end.
pub fn concat<T>(parts: Vec<Vec<T>>) -> Result<Vec<T>> {
    let mut all = with_capacity(parts.iter().map(Vec::len).sum())?;
    parts.into_iter().for_each(|part| all.extend(part));
    Ok(all)
}

/// A copy of a slice.
#[inline(never)]
pub fn to_vec<T: Clone>(items: &[T]) -> Result<Vec<T>> {
    let mut buffer = with_capacity(items.len())?;
    buffer.extend_from_slice(items);
    Ok(buffer)
}

/// [`Vec::push`].
#[inline]
pub fn push<T>(buffer: &mut Vec<T>, item: T) -> Result<()> {
    reserve(buffer, 1)?;
    buffer.push(item);
    Ok(())
}

/// [`Vec::resize`].
pub fn resize<T: Clone>(buffer: &mut Vec<T>, len: usize, value: T) -> Result<()> {
    reserve(buffer, len.saturating_sub(buffer.len()))?;
    buffer.resize(len, value);
    Ok(())
}

/// [`Vec::extend`], reserving the iterator's upper bound at once if it has one.
#[inline]
pub fn extend<T>(buffer: &mut Vec<T>, items: impl IntoIterator<Item = T>) -> Result<()> {
    let mut items = items.into_iter();
    match items.size_hint().1 {
        Some(most) => reserve(buffer, most).map(|()| buffer.extend(items)),
        None => items.try_for_each(|item| push(buffer, item)),
    }
}

/// Collects an iterator, reserving its upper bound at once if it has one.
pub fn collect<T>(items: impl Iterator<Item = T>) -> Result<Vec<T>> {
    let (least, most) = items.size_hint();
    let mut buffer = with_capacity(most.unwrap_or(least))?;
    extend(&mut buffer, items)?;
    Ok(buffer)
}

/// Collects results, up to the first error.
pub fn try_collect<T>(items: impl Iterator<Item = Result<T>>) -> Result<Vec<T>> {
    let mut buffer = with_capacity(items.size_hint().0)?;
    for item in items {
        push(&mut buffer, item?)?;
    }
    Ok(buffer)
}

/// A copy of the caller's text.
pub fn copy_text(text: &str) -> Result<String> {
    expect_small_allocations()?;
    let mut copy = String::new();
    copy.try_reserve_exact(text.len())
        .map_err(|_| Error::Memory { bytes: text.len() })?;
    copy.push_str(text);
    Ok(copy)
}

/// A copy of each text.
pub fn copy_texts<'n>(texts: impl ExactSizeIterator<Item = &'n str>) -> Result<Vec<String>> {
    let mut copies = with_capacity(texts.len())?;
    for text in texts {
        copies.push(copy_text(text)?);
    }
    Ok(copies)
}
