//! Coarse bins: 15 runs of a feature's codes and a bin for missing values. Two such features fit one
//! byte, and so share one histogram update.

use crate::binning::{GROUP_WIDTH, MOST_BUNDLED_CODES};
use crate::grow::stats::{GradStats, add};
use fearless_simd::{prelude::*, u8x32};

/// A coarse feature's cells. Also the codes in each of its bins but the first and the last.
pub const COARSE_CELLS: usize = 16;
const LAST_BIN: u8 = COARSE_CELLS as u8 - 2;

/// Whether a feature stored as bytes has codes enough. One that does is never bundled.
pub fn can_coarsen(codes: usize) -> bool {
    codes > MOST_BUNDLED_CODES
}

/// The first code in a coarse bin.
pub fn first_code(bin: usize, shift: u8) -> u32 {
    if bin == 0 {
        0
    } else {
        (bin * COARSE_CELLS) as u32 + u32::from(shift)
    }
}

/// Makes the bytes that a tree counts from those of a stored row.
#[derive(Clone)]
pub struct Recoder {
    /// By stored byte: all ones if it is coarsened, and then its shift and its code for missing.
    is_coarse: [u8; GROUP_WIDTH],
    shift: [u8; GROUP_WIDTH],
    missing: [u8; GROUP_WIDTH],
    /// By counted byte: the stored bytes of its low and high half, and a mask for the high half.
    sources: [[u8; GROUP_WIDTH]; 2],
    high_half: [u8; GROUP_WIDTH],
}

impl Default for Recoder {
    fn default() -> Self {
        let zeros = [0; GROUP_WIDTH];
        Recoder {
            is_coarse: zeros,
            shift: zeros,
            missing: zeros,
            sources: [zeros; 2],
            high_half: zeros,
        }
    }
}

impl Recoder {
    pub fn coarsen(&mut self, place: usize, shift: u8, missing: u32) {
        (
            self.is_coarse[place],
            self.shift[place],
            self.missing[place],
        ) = (u8::MAX, shift, missing as u8);
    }

    /// Makes a counted byte from one stored byte, or from two coarsened ones.
    pub fn pack(&mut self, counted: usize, places: &[usize]) {
        for (sources, &place) in self.sources.iter_mut().zip(places) {
            sources[counted] = place as u8;
        }
        self.high_half[counted] = if places.len() == 2 { 0xf0 } else { 0 };
    }

    #[inline(always)]
    pub fn apply<S: Simd>(&self, simd: S, rows: &mut [[u8; GROUP_WIDTH]]) {
        let is_coarse = u8x32::load_array_ref(simd, &self.is_coarse).simd_eq(u8::MAX);
        let shift = u8x32::load_array_ref(simd, &self.shift);
        let missing = u8x32::load_array_ref(simd, &self.missing);
        let low = u8x32::load_array_ref(simd, &self.sources[0]);
        let high = u8x32::load_array_ref(simd, &self.sources[1]);
        let high_half = u8x32::load_array_ref(simd, &self.high_half);
        let missing_bin = u8x32::splat(simd, LAST_BIN + 1);
        for row in rows {
            let codes = u8x32::load_array_ref(simd, row);
            let bins = (codes.saturating_sub(shift) >> 4).min(LAST_BIN);
            let codes = is_coarse.select(codes.simd_eq(missing).select(missing_bin, bins), codes);
            (codes.swizzle_dyn(low) | (codes.swizzle_dyn(high) << 4 & high_half)).store_array(row);
        }
    }
}

/// The sums by low half and by high half, from those by byte, which it leaves all zero.
#[inline(always)]
pub fn marginals<const N: usize>(
    by_byte: &mut [GradStats<N>],
) -> [[GradStats<N>; COARSE_CELLS]; 2] {
    let [mut low, mut high] = [[[0i64; N]; COARSE_CELLS]; 2];
    for (cells, high) in by_byte
        .as_chunks_mut::<COARSE_CELLS>()
        .0
        .iter_mut()
        .zip(&mut high)
    {
        let mut sums = std::mem::replace(cells, [[0; N]; COARSE_CELLS]);
        for (low, sum) in low.as_flattened_mut().iter_mut().zip(sums.as_flattened()) {
            *low = low.wrapping_add(*sum);
        }
        for half in [8, 4, 2, 1] {
            for cell in 0..half {
                sums[cell] = add(sums[cell], sums[cell + half]);
            }
        }
        *high = sums[0];
    }
    [low, high]
}
