//! The masks of a numeric column by a binary search in registers, a vector of floats at a time.
//!
//! Floats are compared with thresholds that are rounded down, which is exact. Doubles and their
//! thresholds are both rounded to the nearest float, which keeps their order unless they become
//! equal. The caller then falls back on doubles.
#![allow(unsafe_code)]

use super::lanes::{Lanes, Sixteen};
use crate::predict::mask::{BLOCK, Mask};
use crate::{Result, memory};
use fearless_simd::{Simd, u64x8};

const MOST_DEPTH: u32 = 8;
/// The first vector of each level's pivots, and then their number.
const LEVEL_STARTS: [usize; 9] = [0, 1, 2, 3, 4, 5, 7, 11, 19];
/// Vectors searched at once, so that their steps overlap.
const INTERLEAVED: usize = 4;

/// The rows that are searched at once.
pub const STRIP: usize = 128;

/// A column of a strip, and a spare cache line, so that columns do not all share a few cache sets.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Floats(pub [f32; STRIP + 16]);

impl Floats {
    pub const ZERO: Floats = Floats([0.0; STRIP + 16]);
}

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

    /// Writes one strip of a column's first masks: the missing rows, and then the bits of each
    /// value's rank, the highest first. False if values were `rounded` and one meets a threshold.
    #[inline(never)]
    pub fn search<L: Lanes>(
        &self,
        simd: L,
        (values, rounded): (&Floats, bool),
        strip: usize,
        masks: &mut [Mask],
    ) -> bool {
        let (floors, nearest) = self.levels.split_at(self.levels.len() / 2);
        let masks = &mut masks[..=self.depth];
        simd.vectorize(
            #[inline(always)]
            || match rounded {
                true => search::<L, true>(simd, nearest, values, strip, masks),
                false => search::<L, false>(simd, floors, values, strip, masks),
            },
        )
    }

    /// Turns what the searches wrote into the column's masks.
    #[inline(always)]
    pub fn expand<S: Simd>(&self, simd: S, masks: &mut [Mask]) {
        // Unused high bits come first.
        let mut bits = [Mask::NONE.load(simd); MOST_DEPTH as usize];
        for (bit, mask) in bits
            .iter_mut()
            .rev()
            .zip(masks[1..=self.depth].iter().rev())
        {
            *bit = mask.load(simd);
        }
        let missing = masks[0];
        let (high, low) = (at_least(simd, &bits[..4]), at_least(simd, &bits[4..]));
        for (masks, high) in masks.chunks_mut(16).zip(high.windows(2)) {
            for (mask, &low) in masks.iter_mut().zip(&low) {
                *mask = Mask::of(high[1] | (high[0] & low));
            }
        }
        masks[0] = missing;
    }
}

/// Writes the bits of one vector of rows.
#[inline(always)]
fn set<L: Lanes>(mask: &mut Mask, vector: usize, bits: u16) {
    // SAFETY: a mask is any 64 bytes.
    let mask = unsafe { &mut *std::ptr::from_mut(mask).cast::<[u8; 64]>() };
    let bytes = L::COUNT / 8;
    mask[vector * bytes..][..bytes].copy_from_slice(&bits.to_le_bytes()[..bytes]);
}

#[inline(always)]
fn search<L: Lanes, const ROUNDED: bool>(
    simd: L,
    levels: &[Sixteen],
    column: &Floats,
    strip: usize,
    masks: &mut [Mask],
) -> bool {
    let mut ties = simd.no_ties();
    for group in 0..STRIP / L::COUNT / INTERLEAVED {
        let first = (strip * STRIP / L::COUNT + INTERLEAVED * group) % (BLOCK / L::COUNT);
        let floats = &column.0[L::COUNT * INTERLEAVED * group..][..L::COUNT * INTERLEAVED];
        // SAFETY: nothing is read.
        let mut values = [unsafe { simd.floats(floats.as_ptr(), 0) }; INTERLEAVED];
        for (values, floats) in values.iter_mut().zip(floats.chunks_exact(L::COUNT)) {
            // SAFETY: the slice has that many.
            *values = unsafe { simd.floats(floats.as_ptr(), L::COUNT) };
        }
        let mut paths = [simd.root(); INTERLEAVED];
        macro_rules! steps {
            ($($level:literal)*) => {$(
                if let Some(mask) = masks.get_mut($level + 1) {
                    let pivots = &levels[LEVEL_STARTS[$level]..LEVEL_STARTS[$level + 1]];
                    steps!($level: 0 1 2 3, pivots, mask);
                }
            )*};
            // Written out, since a loop this large is not unrolled and would leave the registers.
            ($level:literal: $($at:literal)*, $pivots:ident, $mask:ident) => {$(
                let tied = ROUNDED.then_some(&mut ties);
                let above = simd.step::<$level>($pivots, values[$at], &mut paths[$at], tied);
                set::<L>($mask, first + $at, above);
            )*};
        }
        steps!(0 1 2 3 4 5 6 7);
        for (at, values) in values.into_iter().enumerate() {
            set::<L>(&mut masks[0], first + at, simd.missing(values));
        }
    }
    !simd.any(ties)
}

/// From four bits of a number, the highest first, the rows where it is at least 0, 1, .., 16.
#[inline(always)]
fn at_least<S: Simd>(simd: S, bits: &[u64x8<S>]) -> [u64x8<S>; 17] {
    let mut bounds = [Mask::NONE.load(simd); 17];
    bounds[0] = Mask::ALL.load(simd);
    for (level, bit) in bits[..4].iter().enumerate() {
        let (bit, half) = (*bit, 8 >> level);
        for node in 0..1 << level {
            let middle = (2 * node + 1) * half;
            bounds[middle] = bounds[middle + half] | (bounds[middle - half] & bit);
        }
    }
    bounds
}
