//! The masks of a numeric column by a binary search in registers, a vector of floats at a time.
//!
//! Floats are compared with thresholds that are rounded down, which is exact. Doubles and their
//! thresholds are both rounded to the nearest float, which keeps their order unless they become
//! equal. The caller then falls back on doubles.
#![allow(unsafe_code)]

use super::lanes::{Lanes, Sixteen};
use crate::predict::mask::{BLOCK, Mask};
use crate::{Result, memory};
use fearless_simd::{Simd, prelude::*, u8x64, u64x8};

const MOST_DEPTH: u32 = 8;
/// The first vector of each level's pivots, and then their number.
const LEVEL_STARTS: [usize; 9] = [0, 1, 2, 3, 4, 5, 7, 11, 19];
/// Vectors searched at once, so that their steps overlap.
const INTERLEAVED: usize = 4;

/// A column of a block.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Floats(pub [f32; BLOCK]);

/// The thresholds of each level of the search, indexed by the decisions so far, the first lowest.
pub struct Pivots {
    /// Those for floats, and then those for doubles.
    levels: Vec<Sixteen>,
    depth: usize,
}

impl Pivots {
    /// None if there are no thresholds, or too many for registers.
    pub fn new(cuts: &[f64]) -> Result<Option<Self>> {
        let depth = usize::BITS - cuts.len().leading_zeros();
        if !(1..=MOST_DEPTH).contains(&depth) {
            return Ok(None);
        }
        // No value is above NaN, or equal to it.
        let count = LEVEL_STARTS[depth as usize];
        let mut levels = memory::filled(2 * count, Sixteen([f32::NAN; 16]))?;
        for level in 0..depth {
            for path in 0..1usize << level {
                let Some(&cut) = cuts.get(((2 * path + 1) << (depth - 1 - level)) - 1) else {
                    break;
                };
                let nearest = cut as f32;
                let floor = if f64::from(nearest) > cut {
                    nearest.next_down()
                } else {
                    nearest
                };
                let index = path.reverse_bits().unbounded_shr(usize::BITS - level);
                let vector = LEVEL_STARTS[level as usize] + index / 16;
                levels[vector].0[index % 16] = floor;
                levels[count + vector].0[index % 16] = nearest;
            }
        }
        let depth = depth as usize;
        Ok(Some(Pivots { levels, depth }))
    }

    /// Fills a numeric column's masks, unless values were `rounded` and one meets a threshold.
    pub fn evaluate<L: Lanes>(
        &self,
        simd: L,
        values: &Floats,
        rounded: bool,
        masks: &mut [Mask],
    ) -> bool {
        let (floors, nearest) = self.levels.split_at(self.levels.len() / 2);
        simd.vectorize(
            #[inline(always)]
            || match rounded {
                true => evaluate::<L, true>(simd, nearest, self.depth, values, masks),
                false => evaluate::<L, false>(simd, floors, self.depth, values, masks),
            },
        )
    }
}

/// The bytes of a [`Mask`].
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Bits([u8; 64]);

impl Bits {
    #[inline(always)]
    fn set<L: Lanes>(&mut self, vector: usize, bits: u16) {
        let bytes = L::COUNT / 8;
        self.0[vector * bytes..][..bytes].copy_from_slice(&bits.to_le_bytes()[..bytes]);
    }

    #[inline(always)]
    fn load<S: Simd>(&self, simd: S) -> u64x8<S> {
        u8x64::simd_from(simd, self.0).bitcast()
    }
}

#[inline(always)]
fn evaluate<L: Lanes, const ROUNDED: bool>(
    simd: L,
    levels: &[Sixteen],
    depth: usize,
    column: &Floats,
    masks: &mut [Mask],
) -> bool {
    // The decisions are the bits of each value's rank. Unused high bits come first, and stay 0.
    let mut bits = [Bits([0; 64]); 2 * MOST_DEPTH as usize];
    let (mut missing, mut ties) = (Bits([0; 64]), [simd.no_ties(); INTERLEAVED]);
    for group in 0..BLOCK / L::COUNT / INTERLEAVED {
        let first = INTERLEAVED * group;
        let floats = &column.0[L::COUNT * first..][..L::COUNT * INTERLEAVED];
        // SAFETY: nothing is read.
        let mut values = [unsafe { simd.floats(floats.as_ptr(), 0) }; INTERLEAVED];
        for (values, floats) in values.iter_mut().zip(floats.chunks_exact(L::COUNT)) {
            // SAFETY: the slice has that many.
            *values = unsafe { simd.floats(floats.as_ptr(), L::COUNT) };
        }
        let mut paths = [simd.root(); INTERLEAVED];
        macro_rules! steps {
            ($($level:literal)*) => {$(
                if $level < depth {
                    let pivots = &levels[LEVEL_STARTS[$level]..LEVEL_STARTS[$level + 1]];
                    steps!($level: 0 1 2 3, pivots);
                }
            )*};
            // Written out, since a loop this large is not unrolled and would leave the registers.
            ($level:literal: $($at:literal)*, $pivots:ident) => {$(
                let ties_at = ROUNDED.then_some(&mut ties[$at]);
                let above = simd.step::<$level>($pivots, values[$at], &mut paths[$at], ties_at);
                bits[8 + $level].set::<L>(first + $at, above);
            )*};
        }
        steps!(0 1 2 3 4 5 6 7);
        for (at, values) in values.into_iter().enumerate() {
            missing.set::<L>(first + at, simd.missing(values));
        }
    }
    for ties in ties {
        if simd.any(ties) {
            return false;
        }
    }
    let high = at_least(simd, &bits[depth..depth + 4]);
    let low = at_least(simd, &bits[depth + 4..depth + 8]);
    for (masks, high) in masks.chunks_mut(16).zip(high.windows(2)) {
        for (mask, &low) in masks.iter_mut().zip(&low) {
            *mask = Mask::of(high[1] | (high[0] & low));
        }
    }
    masks[0] = Mask::of(missing.load(simd));
    true
}

/// From four bits of a number, the highest first, the rows where it is at least 0, 1, .., 16.
#[inline(always)]
fn at_least<S: Simd>(simd: S, bits: &[Bits]) -> [u64x8<S>; 17] {
    let mut bounds = [Mask::NONE.load(simd); 17];
    bounds[0] = Mask::ALL.load(simd);
    for (level, bit) in bits[..4].iter().enumerate() {
        let (bit, half) = (bit.load(simd), 8 >> level);
        for node in 0..1 << level {
            let middle = (2 * node + 1) * half;
            bounds[middle] = bounds[middle + half] | (bounds[middle - half] & bit);
        }
    }
    bounds
}
