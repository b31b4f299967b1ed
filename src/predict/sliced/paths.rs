//! Shallow, well-filled trees, evaluated in registers as if they were complete.
//!
//! A leaf's number is its path, with the first decision in the lowest bit. The decisions so far
//! choose, row by row, which node of a level gives the next.
#![allow(unsafe_code)]

use super::masks::{Masks, Offsets};
use crate::predict::mask::Mask;
use fearless_simd::{Simd, u64x8};

pub const MOST_DEPTH: usize = 11;

/// The paths of a tree that is worth filling out, or none.
pub fn count(depth: usize, leaves: usize) -> Option<usize> {
    // Past one byte, a leaf's number costs more to look up.
    let most = leaves * if depth <= 8 { 5 } else { 3 };
    (depth <= MOST_DEPTH && 1 << depth <= most).then(|| 1 << depth.max(3))
}

#[inline(always)]
fn either<S: Simd>(right: u64x8<S>, a: u64x8<S>, b: u64x8<S>) -> u64x8<S> {
    a ^ ((a ^ b) & right)
}

/// # Safety
/// As for [`find`].
#[inline(always)]
unsafe fn of_four<S: Simd, const MISSING: bool>(
    masks: Masks<'_, S, MISSING>,
    slots: &[Offsets],
    first: u64x8<S>,
    second: u64x8<S>,
) -> u64x8<S> {
    // SAFETY: the caller's promise.
    unsafe {
        let low = either(first, masks.get(slots[0]), masks.get(slots[1]));
        let high = either(first, masks.get(slots[2]), masks.get(slots[3]));
        either(second, low, high)
    }
}

/// Writes each row's decisions. The node at the end of `path` at `depth` is
/// `slots[(1 << depth) + path]`.
///
/// # Safety
/// The slots were laid out for these masks.
#[inline(always)]
pub unsafe fn find<S: Simd, const MISSING: bool>(
    masks: Masks<'_, S, MISSING>,
    slots: &[Offsets],
    bits: &mut [Mask; 16],
) {
    let (top, mut levels) = slots.split_at(8);
    let none = Mask::NONE.load(masks.simd);
    // SAFETY, here and below: the caller's promise.
    let first = unsafe { masks.get(top[1]) };
    let second = unsafe { either(first, masks.get(top[2]), masks.get(top[3])) };
    let third = unsafe { of_four(masks, &top[4..], first, second) };
    for (bit, rows) in bits
        .iter_mut()
        .zip([first, second, third, none, none, none, none, none])
    {
        *bit = Mask::of(rows);
    }

    // The rows on each path from the fourth decision on.
    let mut reaching = [std::mem::MaybeUninit::uninit(); 1 << (MOST_DEPTH - 4)];
    reaching[0].write(Mask::ALL);
    let mut depth = 0;
    while let Some(level) = levels.split_off(..8 << depth) {
        let mut bit = none;
        let (known, next) = reaching.split_at_mut(1 << depth);
        // SAFETY: each level writes as many paths as it read, and the first was written above.
        let known = unsafe { known.assume_init_mut() };
        for (slots, rows) in level.as_chunks::<8>().0.iter().zip(&*known) {
            let low = unsafe { of_four(masks, &slots[..4], first, second) };
            let high = unsafe { of_four(masks, &slots[4..], first, second) };
            bit |= either(third, low, high) & rows.load(masks.simd);
        }
        bits[3 + depth] = Mask::of(bit);
        depth += 1;
        if levels.is_empty() {
            break;
        }
        for (left, right) in known.iter_mut().zip(next) {
            let rows = left.load(masks.simd);
            right.write(Mask::of(rows & bit));
            *left = Mask::of(rows & !bit);
        }
    }
}
