//! Sixteen columns of a row-major matrix, transposed in registers and rounded to floats.
#![allow(unsafe_code)]

use super::lanes::Lanes;
use super::rank::Floats;
use crate::predict::mask::BLOCK;
use crate::predict::source::Matrix;
use crate::{Result, memory};
use ndarray::ArrayView2;
use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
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
    pub fn read<L: Lanes>(
        &mut self,
        simd: L,
        matrix: Matrix<'_>,
        rows: Range<usize>,
        tile: usize,
    ) -> &[Floats] {
        if self.place.replace((rows.start, tile)) != Some((rows.start, tile)) {
            let (first, columns) = (TILE * tile, &mut self.columns);
            simd.vectorize(
                #[inline(always)]
                || match matrix {
                    Matrix::Floats(x) => transpose(simd, x, rows, first, columns, L::floats),
                    Matrix::Doubles(x) => transpose(simd, x, rows, first, columns, L::doubles),
                },
            );
        }
        &self.columns
    }
}

#[inline(always)]
fn transpose<L: Lanes, T>(
    simd: L,
    x: ArrayView2<'_, T>,
    rows: Range<usize>,
    first: usize,
    columns: &mut [Floats],
    load: unsafe fn(L, *const T, usize) -> L::Floats,
) {
    assert!(
        x.strides()[1] == 1 && first < x.ncols() && rows.start < rows.end && rows.end <= x.nrows()
    );
    let (stride, width) = (x.strides()[0], x.ncols() - first);
    // The tile after next is fetched meanwhile. The next shares cache lines with this one.
    let end = x.ncols().next_multiple_of(TILE);
    let later = first + end.min(2 * TILE);
    let ahead = stride
        .wrapping_mul((later / end * BLOCK) as isize)
        .wrapping_add((later % end) as isize - first as isize);
    for top in (0..rows.len().min(BLOCK)).step_by(L::COUNT) {
        let corner = x
            .as_ptr()
            .wrapping_offset((rows.start + top) as isize * stride + first as isize);
        for left in (0..width.min(TILE)).step_by(L::COUNT) {
            // SAFETY: nothing is read.
            let mut square = [unsafe { load(simd, corner, 0) }; 16];
            let mut at = corner.wrapping_add(left);
            for (row, vector) in square[..L::COUNT].iter_mut().enumerate() {
                if top + row < rows.len() {
                    // SAFETY: that is an element of the matrix, and the rest of its row follows.
                    *vector = unsafe { load(simd, at, width - left) };
                }
                for line in (0..L::COUNT).step_by(64 / size_of::<T>()) {
                    let later = at.wrapping_offset(ahead).wrapping_add(line);
                    // SAFETY: a prefetch never faults.
                    unsafe { _mm_prefetch::<_MM_HINT_T1>(later.cast()) };
                }
                at = at.wrapping_offset(stride);
            }
            simd.transpose(&mut square);
            for (column, vector) in columns[left..][..L::COUNT].iter_mut().zip(&square) {
                simd.store(*vector, &mut column.0[top..]);
            }
        }
    }
}
