//! The few operations on floats in which AVX2 and AVX-512 differ.
#![allow(unsafe_code)]

use fearless_simd::{Avx2, Avx512, Simd};
use std::arch::x86_64::*;
use std::mem::transmute;

/// Sixteen pivots of a search.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Sixteen(pub [f32; 16]);

/// A vector of floats. The token shows that the CPU has the instructions, which is what makes the
/// intrinsics safe to call.
pub trait Lanes: Simd {
    const COUNT: usize;
    type Floats: Copy;
    /// Each lane's decisions so far in a binary search.
    type Path: Copy;
    /// Where a value has equalled its pivot.
    type Ties: Copy;

    fn root(self) -> Self::Path;
    fn no_ties(self) -> Self::Ties;
    fn any(self, ties: Self::Ties) -> bool;

    /// Reads `count` floats, or a whole vector if that is fewer.
    ///
    /// # Safety
    /// They can be read.
    unsafe fn floats(self, at: *const f32, count: usize) -> Self::Floats;

    /// The same for doubles, rounded to the nearest float.
    ///
    /// # Safety
    /// They can be read.
    unsafe fn doubles(self, at: *const f64, count: usize) -> Self::Floats;

    fn store(self, values: Self::Floats, to: &mut [f32]);

    /// Transposes the square of the first [`Lanes::COUNT`] vectors.
    fn transpose(self, rows: &mut [Self::Floats; 16]);

    /// A bit for each lane that is NaN.
    fn missing(self, values: Self::Floats) -> u16;

    /// Takes one step of the search, and gives a bit for each lane that is above its pivot. The
    /// level's pivots are indexed by the path, with the first decision lowest.
    fn step<const LEVEL: usize>(
        self,
        pivots: &[Sixteen],
        values: Self::Floats,
        path: &mut Self::Path,
        ties: Option<&mut Self::Ties>,
    ) -> u16;
}

/// Transposes the 4 x 4 squares that lie side by side in four vectors.
macro_rules! transpose_fours {
    ($rows:expr, $low:ident, $high:ident, $shuffle:ident) => {{
        let [a, b, c, d] = $rows;
        let (lows, highs) = (($low(a, b), $low(c, d)), ($high(a, b), $high(c, d)));
        [
            $shuffle::<0x44>(lows.0, lows.1),
            $shuffle::<0xee>(lows.0, lows.1),
            $shuffle::<0x44>(highs.0, highs.1),
            $shuffle::<0xee>(highs.0, highs.1),
        ]
    }};
}

// SAFETY, in every block below: the token, and for the loads the caller's promise. Any bits are
// valid for the types that are transmuted.
impl Lanes for Avx512 {
    const COUNT: usize = 16;
    type Floats = __m512;
    type Path = __m512i;
    /// A bit is clear for a tie.
    type Ties = __mmask16;

    #[inline(always)]
    fn root(self) -> __m512i {
        unsafe { _mm512_setzero_si512() }
    }

    #[inline(always)]
    fn no_ties(self) -> u16 {
        !0
    }

    #[inline(always)]
    fn any(self, ties: u16) -> bool {
        ties != !0
    }

    #[inline(always)]
    unsafe fn floats(self, at: *const f32, count: usize) -> __m512 {
        unsafe { _mm512_maskz_loadu_ps(((1_u32 << count.min(16)) - 1) as u16, at) }
    }

    #[inline(always)]
    unsafe fn doubles(self, at: *const f64, count: usize) -> __m512 {
        let mask = (1_u32 << count.min(16)) - 1;
        unsafe {
            let low = _mm512_cvtpd_ps(_mm512_maskz_loadu_pd(mask as u8, at));
            let high = _mm512_maskz_loadu_pd((mask >> 8) as u8, at.wrapping_add(8));
            _mm512_insertf32x8::<1>(_mm512_castps256_ps512(low), _mm512_cvtpd_ps(high))
        }
    }

    #[inline(always)]
    fn store(self, values: __m512, to: &mut [f32]) {
        unsafe { _mm512_storeu_ps(to[..16].as_mut_ptr(), values) }
    }

    /// Each 4 x 4 square, and then the squares.
    #[inline(always)]
    fn transpose(self, rows: &mut [__m512; 16]) {
        unsafe {
            for four in rows.as_chunks_mut().0 {
                *four = transpose_fours!(
                    *four,
                    _mm512_unpacklo_ps,
                    _mm512_unpackhi_ps,
                    _mm512_shuffle_ps
                );
            }
            for distance in [4, 8] {
                for pair in 0..8 {
                    let at = pair + pair / distance * distance;
                    let (a, b) = (rows[at], rows[at + distance]);
                    rows[at] = _mm512_shuffle_f32x4::<0x88>(a, b);
                    rows[at + distance] = _mm512_shuffle_f32x4::<0xdd>(a, b);
                }
            }
        }
    }

    #[inline(always)]
    fn missing(self, values: __m512) -> u16 {
        unsafe { _mm512_cmp_ps_mask::<_CMP_UNORD_Q>(values, values) }
    }

    #[inline(always)]
    fn step<const LEVEL: usize>(
        self,
        pivots: &[Sixteen],
        values: __m512,
        path: &mut __m512i,
        ties: Option<&mut u16>,
    ) -> u16 {
        unsafe {
            let table = transmute::<&[Sixteen], &[__m512]>(pivots);
            let mut found = [_mm512_permutexvar_ps(*path, table[0]); 4];
            for (found, pair) in found.iter_mut().zip(table.as_chunks::<2>().0) {
                *found = _mm512_permutex2var_ps(pair[0], *path, pair[1]);
            }
            for level in (5..LEVEL).rev() {
                let went_right = _mm512_test_epi32_mask(*path, _mm512_set1_epi32(1 << level));
                let half = 1 << (level - 5);
                for at in 0..half {
                    found[at] = _mm512_mask_mov_ps(found[at], went_right, found[at + half]);
                }
            }
            let above = _mm512_cmp_ps_mask::<_CMP_GT_OQ>(values, found[0]);
            *path = _mm512_mask_or_epi32(*path, above, *path, _mm512_set1_epi32(1 << LEVEL));
            if let Some(ties) = ties {
                *ties = _mm512_mask_cmp_ps_mask::<_CMP_NEQ_UQ>(*ties, values, found[0]);
            }
            above
        }
    }
}

/// A mask of the first lanes, for a load.
#[inline(always)]
unsafe fn first_lanes(count: usize) -> __m256i {
    unsafe {
        let lanes = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
        _mm256_cmpgt_epi32(_mm256_set1_epi32(count as i32), lanes)
    }
}

/// Each lane's pivot: a permute serves the first three decisions, and blends those that are listed.
macro_rules! pick {
    ($table:ident, $path:ident, $first:expr;) => {
        _mm256_permutevar8x32_ps($table[$first], *$path)
    };
    ($table:ident, $path:ident, $first:expr; $level:literal $($lower:literal)*) => {
        _mm256_blendv_ps(
            pick!($table, $path, $first; $($lower)*),
            pick!($table, $path, $first + (1 << ($level - 3)); $($lower)*),
            _mm256_castsi256_ps(_mm256_slli_epi32::<{ 31 - $level }>(*$path)),
        )
    };
}

impl Lanes for Avx2 {
    const COUNT: usize = 8;
    type Floats = __m256;
    type Path = __m256i;
    type Ties = __m256;

    #[inline(always)]
    fn root(self) -> __m256i {
        unsafe { _mm256_setzero_si256() }
    }

    #[inline(always)]
    fn no_ties(self) -> __m256 {
        unsafe { _mm256_setzero_ps() }
    }

    #[inline(always)]
    fn any(self, ties: __m256) -> bool {
        unsafe { _mm256_movemask_ps(ties) != 0 }
    }

    #[inline(always)]
    unsafe fn floats(self, at: *const f32, count: usize) -> __m256 {
        unsafe {
            match count {
                8.. => _mm256_loadu_ps(at),
                _ => _mm256_maskload_ps(at, first_lanes(count)),
            }
        }
    }

    #[inline(always)]
    unsafe fn doubles(self, at: *const f64, count: usize) -> __m256 {
        unsafe {
            let (low, high) = match count {
                8.. => (_mm256_loadu_pd(at), _mm256_loadu_pd(at.add(4))),
                _ => (
                    _mm256_maskload_pd(at, first_lanes(2 * count)),
                    _mm256_maskload_pd(
                        at.wrapping_add(4),
                        first_lanes(2 * count.saturating_sub(4)),
                    ),
                ),
            };
            _mm256_set_m128(_mm256_cvtpd_ps(high), _mm256_cvtpd_ps(low))
        }
    }

    #[inline(always)]
    fn store(self, values: __m256, to: &mut [f32]) {
        unsafe { _mm256_storeu_ps(to[..8].as_mut_ptr(), values) }
    }

    #[inline(always)]
    fn transpose(self, rows: &mut [__m256; 16]) {
        unsafe {
            for four in rows[..8].as_chunks_mut().0 {
                *four = transpose_fours!(
                    *four,
                    _mm256_unpacklo_ps,
                    _mm256_unpackhi_ps,
                    _mm256_shuffle_ps
                );
            }
            for at in 0..4 {
                let (a, b) = (rows[at], rows[at + 4]);
                rows[at] = _mm256_permute2f128_ps::<0x20>(a, b);
                rows[at + 4] = _mm256_permute2f128_ps::<0x31>(a, b);
            }
        }
    }

    #[inline(always)]
    fn missing(self, values: __m256) -> u16 {
        unsafe { _mm256_movemask_ps(_mm256_cmp_ps::<_CMP_UNORD_Q>(values, values)) as u16 }
    }

    #[inline(always)]
    fn step<const LEVEL: usize>(
        self,
        pivots: &[Sixteen],
        values: __m256,
        path: &mut __m256i,
        ties: Option<&mut __m256>,
    ) -> u16 {
        unsafe {
            let table = transmute::<&[Sixteen], &[[__m256; 2]]>(pivots).as_flattened();
            let found = match LEVEL {
                ..=3 => pick!(table, path, 0;),
                4 => pick!(table, path, 0; 3),
                5 => pick!(table, path, 0; 4 3),
                6 => pick!(table, path, 0; 5 4 3),
                _ => pick!(table, path, 0; 6 5 4 3),
            };
            let above = _mm256_cmp_ps::<_CMP_GT_OQ>(values, found);
            let bit = _mm256_and_si256(_mm256_castps_si256(above), _mm256_set1_epi32(1 << LEVEL));
            *path = _mm256_or_si256(*path, bit);
            if let Some(ties) = ties {
                *ties = _mm256_or_ps(*ties, _mm256_cmp_ps::<_CMP_EQ_OQ>(values, found));
            }
            _mm256_movemask_ps(above) as u16
        }
    }
}
