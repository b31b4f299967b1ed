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
        // Written out, because a loop over the sizes is not always unrolled.
        fold_onto::<8, N>(&mut sums);
        fold_onto::<4, N>(&mut sums);
        fold_onto::<2, N>(&mut sums);
        fold_onto::<1, N>(&mut sums);
        *high = sums[0];
    }
    [low, high]
}

/// Adds the second `HALF` cells to the first.
#[inline(always)]
fn fold_onto<const HALF: usize, const N: usize>(sums: &mut [GradStats<N>; COARSE_CELLS]) {
    for cell in 0..HALF {
        sums[cell] = add(sums[cell], sums[cell + HALF]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::vectorized;

    #[test]
    fn a_code_falls_in_the_last_coarse_bin_that_starts_at_or_below_it() {
        for shift in 0..COARSE_CELLS as u8 {
            let mut recoder = Recoder::default();
            recoder.coarsen(3, shift, 255);
            recoder.coarsen(20, 0, 200);
            recoder.pack(0, &[3, 20]);
            recoder.pack(17, &[5]);
            let mut rows: Vec<_> = (0..=255).map(|code| [code; GROUP_WIDTH]).collect();
            vectorized!(simd => recoder.apply(simd, &mut rows));
            for (code, row) in (0..).zip(rows) {
                let bin = |shift, missing| {
                    let last = (0..15).rfind(|&bin| first_code(bin, shift) <= code);
                    if code == missing {
                        15
                    } else {
                        last.unwrap() as u8
                    }
                };
                assert_eq!(row[0], bin(shift, 255) | bin(0, 200) << 4);
                assert_eq!(u32::from(row[17]), code);
            }
        }
    }

    #[test]
    fn marginals_are_the_sums_by_each_half_of_a_byte() {
        let cell = |byte: i64| [byte * byte - 9000, byte % 7];
        let mut by_byte: Vec<_> = (0..256).map(cell).collect();
        let [low, high] = marginals(&mut by_byte);
        for half in 0..16 {
            let sum =
                |keep: &dyn Fn(&i64) -> bool| (0..256).filter(keep).map(cell).fold([0; 2], add);
            assert_eq!(low[half as usize], sum(&|byte| byte % 16 == half));
            assert_eq!(high[half as usize], sum(&|byte| byte / 16 == half));
        }
        assert_eq!(by_byte, [[0; 2]; 256]);
    }
}
