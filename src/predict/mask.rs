//! One bit for each row of a block, and transposes of such bits.

use fearless_simd::{Simd, prelude::*, u64x8};

/// The rows scored together.
pub const BLOCK: usize = 512;

/// Bit `r % 64` of word `r / 64` belongs to row `r`.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Mask(pub [u64; 8]);

impl Mask {
    pub const NONE: Mask = Mask([0; 8]);
    pub const ALL: Mask = Mask([!0; 8]);

    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> u64x8<S> {
        u64x8::simd_from(simd, self.0)
    }

    #[inline(always)]
    pub fn of<S: Simd>(bits: u64x8<S>) -> Mask {
        Mask(bits.into())
    }

    #[inline(always)]
    pub fn set(&mut self, row: usize) {
        self.0[row / 64 % 8] |= 1 << (row % 64);
    }
}

/// Transposes 8 x 8 squares of cells, each `WIDTH` bits wide: cell `c` of a square's row in vector
/// `v` changes places with cell `v` in vector `c`.
#[inline(always)]
pub fn transpose<S: Simd, const WIDTH: u32>(vectors: &mut [u64x8<S>; 8]) {
    #[inline(always)]
    fn exchange<S: Simd>(vectors: &mut [u64x8<S>; 8], low: usize, distance: usize, width: u32) {
        let shift = distance as u32 * width;
        let lower_halves = u64::MAX / ((1 << shift) + 1);
        let (a, b) = (vectors[low], vectors[low + distance]);
        let differing = ((a >> shift) ^ b) & lower_halves;
        vectors[low] = a ^ (differing << shift);
        vectors[low + distance] = b ^ differing;
    }
    for pair in 0..4 {
        exchange(vectors, pair, 4, WIDTH);
    }
    for pair in 0..4 {
        exchange(vectors, pair + (pair & 2), 2, WIDTH);
    }
    for pair in 0..4 {
        exchange(vectors, 2 * pair, 1, WIDTH);
    }
}

/// Turns one word of 64 outcomes for each row (row `r` in word `r / 64` of mask `r % 64`) into one
/// mask for each condition.
#[inline(always)]
pub fn words_to_masks<S: Simd>(simd: S, masks: &mut [Mask; 64]) {
    let mut vectors = [Mask::NONE.load(simd); 8];
    for first in 0..8 {
        for index in 0..8 {
            vectors[index] = masks[first + 8 * index].load(simd);
        }
        transpose::<S, 8>(&mut vectors);
        for index in 0..8 {
            masks[first + 8 * index] = Mask::of(vectors[index]);
        }
    }
    for masks in masks.as_chunks_mut::<8>().0 {
        for index in 0..8 {
            vectors[index] = masks[index].load(simd);
        }
        transpose::<S, 1>(&mut vectors);
        for index in 0..8 {
            masks[index] = Mask::of(vectors[index]);
        }
    }
}
