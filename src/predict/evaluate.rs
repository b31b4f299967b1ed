//! Evaluates every condition on one feature for a block of rows, as masks of the rows that go right.
//!
//! A numeric column has one mask of its missing rows and then one for each threshold, in which
//! missing rows go left. A categorical column has one for each set, rounded up to whole words.
#![allow(unsafe_code)]

use super::levels::LevelSets;
use super::mask::{BLOCK, Mask, words_to_masks};
use crate::math::order_key;
use crate::{Result, memory};
use fearless_simd::{Simd, f64x8, prelude::*};
use std::hint::select_unpredictable;

/// With this many thresholds or fewer, comparing with each beats searching.
const FEW_CUTS: usize = 6;

/// The keys of the thresholds, after one unused, and padded to a power of two.
pub struct Search {
    keys: Vec<u64>,
}

impl Search {
    pub fn new(cuts: &[f64]) -> Result<Self> {
        let mut keys = memory::filled((cuts.len() + 1).next_power_of_two(), u64::MAX)?;
        for (key, &cut) in keys[1..].iter_mut().zip(cuts) {
            *key = order_key(cut);
        }
        Ok(Search { keys })
    }

    /// How many thresholds lie below each key.
    #[inline(always)]
    fn ranks<const N: usize>(&self, keys: [u64; N]) -> [usize; N] {
        let start = self.keys.as_ptr();
        let (mut below, mut ranks, mut step) = ([start; N], [0; N], self.keys.len() / 2);
        // SAFETY: the steps add up to one less than the number of keys.
        unsafe {
            while step > 0 {
                for lane in 0..N {
                    let pivot = below[lane].add(step);
                    below[lane] = select_unpredictable(*pivot < keys[lane], pivot, below[lane]);
                }
                step /= 2;
            }
            for lane in 0..N {
                ranks[lane] = below[lane].offset_from_unsigned(start);
            }
        }
        ranks
    }
}

/// A missing value ranks lowest.
#[inline(always)]
fn search_key(value: f64) -> u64 {
    if value.is_nan() { 0 } else { order_key(value) }
}

/// The rows whose value is above `cut` or, with no cut, missing.
#[inline(always)]
fn compare<S: Simd>(simd: S, values: &[f64; BLOCK], cut: Option<f64>) -> Mask {
    let mut mask = Mask::NONE;
    for (word, values) in mask.0.iter_mut().zip(values.as_chunks::<64>().0) {
        for (part, values) in values.as_chunks::<8>().0.iter().enumerate() {
            let values = f64x8::simd_from(simd, *values);
            let passed = match cut {
                Some(cut) => values.simd_gt(cut),
                None => values.simd_ne(values),
            };
            *word |= passed.to_bitmask() << (8 * part);
        }
    }
    mask
}

/// Turns the masks of the rows of each rank into those of the rows of at least that rank.
#[inline(always)]
fn accumulate<S: Simd>(simd: S, masks: &mut [Mask]) {
    let mut above = Mask::NONE.load(simd);
    for mask in masks[1..].iter_mut().rev() {
        above |= mask.load(simd);
        *mask = Mask::of(above);
    }
}

/// The masks of the first `rows` values of a numeric column.
#[inline(always)]
pub fn dense<S: Simd>(
    simd: S,
    (cuts, search): (&[f64], &Search),
    values: &[f64; BLOCK],
    rows: usize,
    masks: &mut [Mask],
) {
    if cuts.len() <= FEW_CUTS {
        for (mask, &cut) in masks[1..].iter_mut().zip(cuts) {
            *mask = compare(simd, values, Some(cut));
        }
    } else {
        let mut keys = [0; BLOCK];
        for row in 0..BLOCK {
            keys[row] = search_key(values[row]);
        }
        masks.fill(Mask::NONE);
        // Each lane has its own word, so that no store waits for another.
        for bit in 0..rows.min(64) {
            let mut lanes = [0; 8];
            for word in 0..8 {
                lanes[word] = keys[64 * word + bit];
            }
            let ranks = search.ranks(lanes);
            for word in 0..8 {
                masks[ranks[word]].0[word] |= 1 << bit;
            }
        }
        accumulate(simd, masks);
    }
    masks[0] = compare(simd, values, None);
}

/// The masks of a numeric column given as (row, value) entries, in which other rows are `absent`.
#[inline(always)]
pub fn sparse<S: Simd>(
    simd: S,
    search: &Search,
    entries: &[(usize, f64)],
    absent: f64,
    masks: &mut [Mask],
) {
    let (mut stored, mut missing) = (Mask::NONE, Mask::NONE);
    masks.fill(Mask::NONE);
    for &(row, value) in entries {
        let [rank] = search.ranks([search_key(value)]);
        masks[rank].set(row);
        stored.set(row);
        if value.is_nan() {
            missing.set(row);
        }
    }
    let (others, [rank]) = (!stored.load(simd), search.ranks([search_key(absent)]));
    masks[rank] = Mask::of(masks[rank].load(simd) | others);
    accumulate(simd, masks);
    masks[0] = missing;
    if absent.is_nan() {
        masks[0] = Mask::of(missing.load(simd) | others);
    }
}

/// The masks of a column of level codes.
#[inline(always)]
pub fn categorical<S: Simd>(simd: S, sets: &LevelSets, codes: &[f64], masks: &mut [Mask]) {
    masks.fill(Mask::ALL);
    let squares = masks.as_chunks_mut::<64>().0;
    for (row, &code) in codes.iter().enumerate() {
        for word in sets.words(code) {
            squares[word.index][row % 64].0[row / 64 % 8] = word.bits;
        }
    }
    for square in squares {
        words_to_masks(simd, square);
    }
}
