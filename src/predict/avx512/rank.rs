//! The masks of a numeric column by a binary search in registers, sixteen floats at a time.
//!
//! Values and thresholds are both rounded down to floats, which keeps their order unless they
//! become equal. If a rounded value meets a threshold, the caller falls back on doubles.
#![allow(unsafe_code)]

use crate::predict::mask::{BLOCK, Mask};
use crate::{Result, memory};
use fearless_simd::Avx512;
use std::arch::x86_64::*;
use std::mem::transmute;

const MOST_DEPTH: u32 = 8;
/// The first vector of each level's pivots, and then their number.
const LEVEL_STARTS: [usize; 9] = [0, 1, 2, 3, 4, 5, 7, 11, 19];
/// Vectors searched at once, so that their steps overlap.
const INTERLEAVED: usize = 4;

/// A column of a block, rounded down.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Floats(pub [f32; BLOCK]);

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Sixteen([f32; 16]);

/// The thresholds of each level of the search, indexed by the decisions so far, the first lowest.
pub struct Pivots {
    levels: Vec<Sixteen>,
    depth: usize,
}

/// Rounds eight doubles down to floats.
#[inline]
#[target_feature(enable = "avx512f")]
pub(super) fn round_down(values: __m512d) -> __m256 {
    _mm512_cvt_roundpd_ps::<{ _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC }>(values)
}

impl Floats {
    #[inline(always)]
    pub fn set(&mut self, _: Avx512, values: &[f64; BLOCK]) {
        for (floats, values) in self
            .0
            .as_chunks_mut::<8>()
            .0
            .iter_mut()
            .zip(values.as_chunks::<8>().0)
        {
            // SAFETY: the token shows that the CPU has these instructions; both arrays hold eight.
            unsafe {
                _mm256_storeu_ps(
                    floats.as_mut_ptr(),
                    round_down(_mm512_loadu_pd(values.as_ptr())),
                )
            };
        }
    }
}

impl Pivots {
    /// None if there are no thresholds, or too many for registers.
    pub fn new(cuts: &[f64]) -> Result<Option<Self>> {
        let depth = usize::BITS - cuts.len().leading_zeros();
        if !(1..=MOST_DEPTH).contains(&depth) {
            return Ok(None);
        }
        // No value is above NaN, or equal to it.
        let mut levels = memory::filled(LEVEL_STARTS[depth as usize], Sixteen([f32::NAN; 16]))?;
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
                levels[LEVEL_STARTS[level as usize] + index / 16].0[index % 16] = floor;
            }
        }
        let depth = depth as usize;
        Ok(Some(Pivots { levels, depth }))
    }

    /// Fills a numeric column's masks, unless values were `rounded` and one meets a threshold.
    #[inline(always)]
    pub fn evaluate(&self, _: Avx512, values: &Floats, rounded: bool, masks: &mut [Mask]) -> bool {
        // SAFETY: the token shows that the CPU has these instructions. The types that are
        // transmuted have the same size and alignment, and any bits are valid for them.
        unsafe {
            let levels = transmute::<&[Sixteen], &[__m512]>(&self.levels);
            let values = transmute::<&Floats, &[[__m512; INTERLEAVED]; 8]>(values);
            let masks = transmute::<&mut [Mask], &mut [__m512i]>(masks);
            if rounded {
                evaluate::<true>(levels, self.depth, values, masks)
            } else {
                evaluate::<false>(levels, self.depth, values, masks)
            }
        }
    }
}

/// Sixteen rows' outcomes at a time, which read as a [`Mask`].
type Parts = [[__mmask16; INTERLEAVED]; 8];

struct Searches {
    values: [__m512; INTERLEAVED],
    paths: [__m512i; INTERLEAVED],
    untied: [__mmask16; INTERLEAVED],
}

impl Searches {
    #[inline]
    #[target_feature(enable = "avx512f")]
    fn step<const LEVEL: usize, const ROUNDED: bool>(
        &mut self,
        levels: &[__m512],
        above: &mut [__mmask16; INTERLEAVED],
    ) {
        let table = &levels[LEVEL_STARTS[LEVEL]..LEVEL_STARTS[LEVEL + 1]];
        for (lane, above) in above.iter_mut().enumerate() {
            let path = self.paths[lane];
            let went_right =
                |level: usize| _mm512_test_epi32_mask(path, _mm512_set1_epi32(1 << level));
            let of_32 = |at: usize| _mm512_permutex2var_ps(table[at], path, table[at + 1]);
            let of_64 = |at: usize| _mm512_mask_mov_ps(of_32(at), went_right(5), of_32(at + 2));
            let pivots = match LEVEL {
                ..=4 => _mm512_permutexvar_ps(path, table[0]),
                5 => of_32(0),
                6 => of_64(0),
                _ => _mm512_mask_mov_ps(of_64(0), went_right(6), of_64(4)),
            };
            let values = self.values[lane];
            *above = _mm512_cmp_ps_mask::<_CMP_GT_OQ>(values, pivots);
            self.paths[lane] =
                _mm512_mask_or_epi32(path, *above, path, _mm512_set1_epi32(1 << LEVEL));
            if ROUNDED {
                self.untied[lane] =
                    _mm512_mask_cmp_ps_mask::<_CMP_NEQ_UQ>(self.untied[lane], values, pivots);
            }
        }
    }
}

#[target_feature(enable = "avx512f,avx512bw,avx512dq")]
fn evaluate<const ROUNDED: bool>(
    levels: &[__m512],
    depth: usize,
    values: &[[__m512; INTERLEAVED]; 8],
    masks: &mut [__m512i],
) -> bool {
    // The decisions are the bits of each value's rank. Unused high bits come first, and stay 0.
    let mut bits = [Parts::default(); 2 * MOST_DEPTH as usize];
    let mut missing = Parts::default();
    let mut untied = [!0; INTERLEAVED];
    for (word, &values) in values.iter().enumerate() {
        let paths = [_mm512_setzero_si512(); INTERLEAVED];
        let mut lanes = Searches {
            values,
            paths,
            untied,
        };
        macro_rules! steps {
            ($($level:literal)*) => {$(
                if $level < depth {
                    lanes.step::<$level, ROUNDED>(levels, &mut bits[8 + $level][word]);
                }
            )*};
        }
        steps!(0 1 2 3 4 5 6 7);
        untied = lanes.untied;
        for (missing, values) in missing[word].iter_mut().zip(values) {
            *missing = _mm512_cmp_ps_mask::<_CMP_UNORD_Q>(values, values);
        }
    }
    if untied != [!0; INTERLEAVED] {
        return false;
    }
    let high = at_least(&bits[depth..depth + 4]);
    let low = at_least(&bits[depth + 4..depth + 8]);
    for (masks, high) in masks.chunks_mut(16).zip(high.windows(2)) {
        for (mask, &low) in masks.iter_mut().zip(&low) {
            *mask = _mm512_or_si512(high[1], _mm512_and_si512(high[0], low));
        }
    }
    masks[0] = vector(missing);
    true
}

#[inline]
fn vector(parts: Parts) -> __m512i {
    // SAFETY: any 64 bytes are a vector.
    unsafe { transmute(parts) }
}

/// From four bits of a number, the highest first, the rows where it is at least 0, 1, .., 16.
#[inline]
#[target_feature(enable = "avx512f")]
fn at_least(bits: &[Parts]) -> [__m512i; 17] {
    let mut bounds = [_mm512_setzero_si512(); 17];
    bounds[0] = _mm512_set1_epi8(-1);
    for (level, &bit) in bits[..4].iter().enumerate() {
        let (bit, half) = (vector(bit), 8 >> level);
        for node in 0..1 << level {
            let middle = (2 * node + 1) * half;
            let within = _mm512_and_si512(bounds[middle - half], bit);
            bounds[middle] = _mm512_or_si512(bounds[middle + half], within);
        }
    }
    bounds
}
