//! Sixteen columns of a strip of a row-major matrix, transposed in registers and rounded to floats.
#![allow(unsafe_code)]

use super::lanes::Lanes;
use super::rank::{Floats, STRIP};
use crate::predict::source::Matrix;
use ndarray::ArrayView2;
use std::ops::Range;

/// The columns in a tile.
pub const TILE: usize = 16;

/// Reads the columns from `first` on, for at most a strip of rows.
pub fn read<L: Lanes>(
    simd: L,
    matrix: Matrix<'_>,
    (rows, first): (Range<usize>, usize),
    columns: &mut [Floats; TILE],
) {
    simd.vectorize(
        #[inline(always)]
        || match matrix {
            Matrix::Floats(x) => transpose(simd, x, rows, first, columns, L::floats),
            Matrix::Doubles(x) => transpose(simd, x, rows, first, columns, L::doubles),
        },
    );
}

#[inline(always)]
fn transpose<L: Lanes, T>(
    simd: L,
    x: ArrayView2<'_, T>,
    rows: Range<usize>,
    first: usize,
    columns: &mut [Floats; TILE],
    load: unsafe fn(L, *const T, usize) -> L::Floats,
) {
    assert!(
        x.strides()[1] == 1 && first < x.ncols() && rows.start < rows.end && rows.end <= x.nrows()
    );
    let (stride, width) = (x.strides()[0], x.ncols() - first);
    for top in (0..rows.len().min(STRIP)).step_by(L::COUNT) {
        let corner = x
            .as_ptr()
            .wrapping_offset((rows.start + top) as isize * stride + first as isize);
        for left in (0..width.min(TILE)).step_by(L::COUNT) {
            // SAFETY: nothing is read.
            let mut square = [unsafe { load(simd, corner, 0) }; 16];
            let (height, width) = (rows.len() - top, width - left);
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
            for (column, vector) in columns[left..][..L::COUNT].iter_mut().zip(&square) {
                simd.store(*vector, &mut column.0[top..]);
            }
        }
    }
}
