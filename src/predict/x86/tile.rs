//! Columns of a strip of a row-major matrix, transposed in registers and rounded to floats.
#![allow(unsafe_code)]

use super::lanes::Lanes;
use super::rank::{Floats, STRIP};
use crate::predict::source::Matrix;
use ndarray::ArrayView2;
use std::ops::Range;

/// The columns in a tile.
pub const TILE: usize = 16;
/// The tiles that are read at once, which stay in the second-level cache.
pub const PANEL: usize = 32;

pub type Tile = [Floats; TILE];

/// Reads a tile from each of the columns `firsts`, for at most a strip of rows.
pub fn read<L: Lanes>(
    simd: L,
    matrix: Matrix<'_>,
    (rows, firsts): (Range<usize>, &[usize]),
    tiles: &mut [Tile],
) {
    simd.vectorize(
        #[inline(always)]
        || {
            // A few whole rows at a time, since memory is fastest when it is read in order.
            for top in (0..rows.len().min(STRIP)).step_by(L::COUNT) {
                for (&first, tile) in firsts.iter().zip(&mut *tiles) {
                    let (rows, to) = (rows.start + top..rows.end, (&mut *tile, top));
                    match matrix {
                        Matrix::Floats(x) => transpose(simd, x, (rows, first), to, L::floats),
                        Matrix::Doubles(x) => transpose(simd, x, (rows, first), to, L::doubles),
                    }
                }
            }
        },
    );
}

/// Reads the first vector's worth of `rows` into a tile, from its row `top` on.
#[inline(always)]
fn transpose<L: Lanes, T>(
    simd: L,
    x: ArrayView2<'_, T>,
    (rows, first): (Range<usize>, usize),
    (tile, top): (&mut Tile, usize),
    load: unsafe fn(L, *const T, usize) -> L::Floats,
) {
    assert!(
        x.strides()[1] == 1 && first < x.ncols() && rows.start < rows.end && rows.end <= x.nrows()
    );
    let (stride, height, width) = (x.strides()[0], rows.len(), x.ncols() - first);
    let corner = (x.as_ptr()).wrapping_offset(rows.start as isize * stride + first as isize);
    for left in (0..width.min(TILE)).step_by(L::COUNT) {
        // SAFETY: nothing is read.
        let mut square = [unsafe { load(simd, corner, 0) }; 16];
        let width = width - left;
        let is_whole = height >= L::COUNT && width >= L::COUNT;
        let row = |row: usize| corner.wrapping_offset(row as isize * stride + left as isize);
        // SAFETY: each is an element of the matrix, and the rest of its row follows.
        if is_whole {
            for (at, vector) in square[..L::COUNT].iter_mut().enumerate() {
                *vector = unsafe { load(simd, row(at), L::COUNT) };
            }
        } else {
            for (at, vector) in square[..L::COUNT].iter_mut().enumerate() {
                *vector = unsafe { load(simd, row(at.min(height - 1)), width) };
            }
        }
        simd.transpose(&mut square);
        for (column, vector) in tile[left..][..L::COUNT].iter_mut().zip(&square) {
            simd.store(*vector, &mut column.0[top..]);
        }
    }
}
