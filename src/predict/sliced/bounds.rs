//! Trees of any shape, at one logical operation a split.
//!
//! Number the leaves from left to right, and let bound `j` be the rows whose leaf is `j` or later.
//! The rows that reach a node over leaves `low..high` are in bound `low` and not in bound `high`,
//! so the bound between its children is `bounds[high] | (bounds[low] & goes_right)`. Bit `b` of
//! each row's leaf number is then the exclusive or of every `2^b`th bound.
#![allow(unsafe_code)]

use super::masks::{Masks, Offsets, offset};
use crate::predict::mask::Mask;
use fearless_simd::{Simd, u64x8};

/// One split, with the offsets of three bounds. A tree lists them level by level, so that
/// neighbours do not wait for each other.
#[derive(Clone, Copy)]
pub struct Step {
    split: Offsets,
    low: u32,
    middle: u32,
    high: u32,
}

impl Step {
    #[inline]
    pub fn new(span: [usize; 3], split: Offsets) -> Self {
        let [low, middle, high] = span.map(offset);
        Step {
            split,
            low,
            middle,
            high,
        }
    }
}

/// Works out one tree's bounds, and returns them with empty ones up to a multiple of eight.
///
/// # Safety
/// The steps are those of one whole tree, laid out for these masks.
#[inline(always)]
pub unsafe fn find<'a, S: Simd, const MISSING: bool>(
    masks: Masks<'_, S, MISSING>,
    steps: &[Step],
    bounds: &'a mut [Mask],
) -> &'a mut [Mask] {
    let leaves = steps.len() + 1;
    bounds[0] = Mask::ALL;
    bounds[leaves..leaves + 8].fill(Mask::NONE);
    let start = bounds.as_mut_ptr();
    for step in steps {
        // SAFETY: the steps hold offsets of whole masks up to `leaves`, which was indexed above.
        unsafe {
            let low = (*start.byte_add(step.low as usize)).load(masks.simd);
            let high = (*start.byte_add(step.high as usize)).load(masks.simd);
            *start.byte_add(step.middle as usize) = Mask::of(high | (low & masks.get(step.split)));
        }
    }
    &mut bounds[..leaves.next_multiple_of(8)]
}

/// The low eight bits of each row's leaf number, from bounds in whole groups of eight.
#[inline(always)]
pub fn low_bits<S: Simd>(simd: S, bounds: &[Mask]) -> [u64x8<S>; 8] {
    // First the Gray code, in which each bound flips one bit: the lowest that is set in its index.
    let mut bits = [Mask::NONE.load(simd); 8];
    let groups = bounds.as_chunks::<8>().0;
    for group in groups {
        bits[0] ^= group[1].load(simd) ^ group[3].load(simd);
        bits[0] ^= group[5].load(simd) ^ group[7].load(simd);
        bits[1] ^= group[2].load(simd) ^ group[6].load(simd);
        bits[2] ^= group[4].load(simd);
    }
    for (level, bit) in bits[3..].iter_mut().enumerate() {
        // The top bit also takes the bounds that would flip a higher one.
        let stride = 2 << level.min(3);
        let mut group = 1 << level;
        while group < groups.len() {
            *bit ^= groups[group][0].load(simd);
            group += stride;
        }
    }
    for bit in (0..7).rev() {
        bits[bit] ^= bits[bit + 1];
    }
    bits
}

/// Keeps every 256th bound, which give the next eight bits.
pub fn coarsen(bounds: &mut [Mask]) -> &mut [Mask] {
    let count = bounds.len().div_ceil(256);
    for bound in 0..count {
        bounds[bound] = bounds[256 * bound];
    }
    bounds[count..count + 8].fill(Mask::NONE);
    &mut bounds[..count.next_multiple_of(8)]
}
