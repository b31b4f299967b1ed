//! Sixteen columns of a row-major matrix, transposed in registers and rounded down to floats.
#![allow(unsafe_code)]

use super::rank::{Floats, round_down};
use crate::predict::mask::BLOCK;
use crate::predict::source::Matrix;
use crate::{Result, memory};
use fearless_simd::Avx512;
use ndarray::ArrayView2;
use std::arch::x86_64::*;
use std::array::from_fn;
use std::ops::Range;

/// The columns in a tile.
pub const TILE: usize = 16;

/// The tile that was read last.
pub struct Tile {
    columns: Vec<Floats>,
    /// Its first row, and its number across the matrix.
    place: Option<(usize, usize)>,
}

impl Tile {
    pub fn new() -> Result<Self> {
        let columns = memory::filled(TILE, Floats([0.0; BLOCK]))?;
        Ok(Tile {
            columns,
            place: None,
        })
    }

    /// The columns from `TILE * tile` on, for at most a block of rows.
    pub fn read(
        &mut self,
        _: Avx512,
        matrix: Matrix<'_>,
        rows: Range<usize>,
        tile: usize,
    ) -> &[Floats] {
        if self.place.replace((rows.start, tile)) != Some((rows.start, tile)) {
            // SAFETY: the token shows that the CPU has these instructions, and `transpose` passes
            // each loader a mask of elements that it may read.
            unsafe {
                match matrix {
                    Matrix::Floats(x) => transpose(x, rows, tile, &mut self.columns, |mask, at| {
                        _mm512_maskz_loadu_ps(mask, at)
                    }),
                    Matrix::Doubles(x) => {
                        transpose(x, rows, tile, &mut self.columns, |mask, at| {
                            load_doubles(mask, at)
                        })
                    }
                }
            }
        }
        &self.columns
    }
}

/// # Safety
/// The elements in the mask can be read.
#[inline]
#[target_feature(enable = "avx512f,avx512dq")]
unsafe fn load_doubles(mask: u16, at: *const f64) -> __m512 {
    // SAFETY: the caller's promise.
    let (low, high) = unsafe {
        (
            _mm512_maskz_loadu_pd(mask as u8, at),
            _mm512_maskz_loadu_pd((mask >> 8) as u8, at.wrapping_add(8)),
        )
    };
    _mm512_insertf32x8::<1>(_mm512_castps256_ps512(round_down(low)), round_down(high))
}

#[target_feature(enable = "avx512f,avx512dq")]
fn transpose<T>(
    x: ArrayView2<'_, T>,
    rows: Range<usize>,
    tile: usize,
    columns: &mut [Floats],
    load: impl Fn(u16, *const T) -> __m512,
) {
    assert!(
        x.strides()[1] == 1
            && TILE * tile < x.ncols()
            && rows.start < rows.end
            && rows.end <= x.nrows()
    );
    let mask = u16::MAX >> (TILE * (tile + 1)).saturating_sub(x.ncols());
    let (start, stride) = (x.as_ptr().wrapping_add(TILE * tile), x.strides()[0]);
    let columns = &mut columns[..TILE];
    for (part, first) in rows.clone().step_by(16).take(BLOCK / 16).enumerate() {
        let mut square = [_mm512_setzero_ps(); 16];
        for (row, vector) in (first..).zip(&mut square) {
            // A short block repeats its last row.
            let at = start.wrapping_offset(row.min(rows.end - 1) as isize * stride);
            *vector = load(mask, at);
            _mm_prefetch::<_MM_HINT_T1>(
                at.wrapping_offset(stride.wrapping_mul(BLOCK as isize))
                    .cast(),
            );
        }
        for (column, vector) in columns.iter_mut().zip(transpose_square(square)) {
            // SAFETY: the slice holds sixteen floats.
            unsafe { _mm512_storeu_ps(column.0[16 * part..][..16].as_mut_ptr(), vector) };
        }
    }
}

/// Transposes 16 x 16 floats: each 4 x 4 square, and then the squares.
#[inline]
#[target_feature(enable = "avx512f")]
fn transpose_square(rows: [__m512; 16]) -> [__m512; 16] {
    let pairs: [__m512; 16] = from_fn(|at| match at % 2 {
        0 => _mm512_unpacklo_ps(rows[at], rows[at + 1]),
        _ => _mm512_unpackhi_ps(rows[at - 1], rows[at]),
    });
    let fours: [__m512; 16] = from_fn(|at| {
        let first = at / 4 * 4 + at % 4 / 2;
        match at % 2 {
            0 => _mm512_shuffle_ps::<0x44>(pairs[first], pairs[first + 2]),
            _ => _mm512_shuffle_ps::<0xee>(pairs[first], pairs[first + 2]),
        }
    });
    let shuffle = |from: &[__m512; 16], at: usize, distance: usize| match at & distance {
        0 => _mm512_shuffle_f32x4::<0x88>(from[at], from[at + distance]),
        _ => _mm512_shuffle_f32x4::<0xdd>(from[at - distance], from[at]),
    };
    let eights = from_fn(|at| shuffle(&fours, at, 4));
    from_fn(|at| shuffle(&eights, at, 8))
}
