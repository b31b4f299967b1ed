//! What all kinds of histogram share.

use crate::grow::stats::GradStats;
use crate::simd::vectorized;
use fearless_simd::{i64x2, i64x8, prelude::*};

/// A histogram of one group.
#[derive(Default)]
pub struct Histogram<const N: usize> {
    /// The cells of every feature, and then at least `SLACK` more. Those of a dense group are
    /// cumulative within each feature, as the scan reads them.
    pub cells: Vec<GradStats<N>>,
    /// For a sparse group, a byte for each cell and then 64 more.
    pub marks: Vec<u8>,
    /// Whether the cells that hold rows are marked with a 1.
    pub marked: bool,
}

/// Replaces each cell of `target` by `operation` of it and the same cell of `other`.
pub fn combine<const N: usize>(
    target: &mut [GradStats<N>],
    other: &[GradStats<N>],
    operation: impl Fn(GradStats<1>, GradStats<1>) -> GradStats<1>,
) {
    let lanes = target
        .as_flattened_mut()
        .iter_mut()
        .zip(other.as_flattened());
    vectorized!(_ => for (target, &other) in lanes {
        *target = operation([*target], [other])[0];
    });
}

/// A stretch of the rows in some runs.
pub struct RowCursor<'a> {
    runs: std::slice::Iter<'a, &'a mut [u32]>,
    current: &'a [u32],
    left: usize,
}

impl<'a> RowCursor<'a> {
    pub fn new(runs: &'a [&'a mut [u32]], first: usize, end: usize) -> Self {
        let mut rows = RowCursor {
            runs: runs.iter(),
            current: &[],
            left: first,
        };
        while rows.take(usize::MAX).is_some() {}
        rows.left = end - first;
        rows
    }

    /// The next rows, at most `most` of them and from one run.
    pub fn take(&mut self, most: usize) -> Option<&'a [u32]> {
        if most.min(self.left) == 0 {
            return None;
        }
        while self.current.is_empty() {
            self.current = self.runs.next()?;
        }
        let taken = self
            .current
            .split_off(..most.min(self.left).min(self.current.len()))?;
        self.left -= taken.len();
        Some(taken)
    }

    /// Replaces `chunk` with the next `size` rows, or as many as are left.
    pub fn next_chunk(&mut self, size: usize, chunk: &mut Vec<u32>) {
        chunk.clear();
        while let Some(rows) = self.take(size - chunk.len()) {
            chunk.extend_from_slice(rows);
        }
    }
}

/// Adds a cell to another, as whole vectors.
#[inline(always)]
pub fn accumulate<S: Simd, const N: usize>(
    simd: S,
    target: &mut GradStats<N>,
    cell: &GradStats<N>,
) {
    for (target, addend) in target.as_chunks_mut().0.iter_mut().zip(cell.as_chunks().0) {
        (i64x2::load_array_ref(simd, target) + i64x2::load_array_ref(simd, addend))
            .store_array(target);
    }
}

/// Writes the running sums of `cells[..len]`. Reads and writes up to three cells more.
#[inline(always)]
pub fn running_sums<S: Simd, const N: usize>(
    simd: S,
    cells: &[GradStats<N>],
    len: usize,
    out: &mut [GradStats<N>],
) {
    let len = len.next_multiple_of(4);
    let vectors = cells[..len].as_flattened().as_chunks().0;
    let mut carry = i64x8::splat(simd, 0);
    for (out, vector) in out[..len]
        .as_flattened_mut()
        .as_chunks_mut()
        .0
        .iter_mut()
        .zip(vectors)
    {
        let mut sums = i64x8::load_array_ref(simd, vector);
        if N == 2 {
            sums += sums.shift_elements_right::<2>(0);
        }
        sums += sums.shift_elements_right::<4>(0);
        (sums + carry).store_array(out);
        let high = sums.split().1;
        carry += if N == 2 {
            i64x8::block_splat(high.split().1)
        } else {
            high.combine(high)
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::grow::stats::{add, subtract};
    use crate::random::Key;

    fn cells<const N: usize>(seed: u64) -> Vec<GradStats<N>> {
        let draw = |index: usize| Key::new(seed).draw(index as u64) as i64 >> 12;
        (0..40)
            .map(|cell| std::array::from_fn(|lane| draw(cell * N + lane)))
            .collect()
    }

    fn assert_running_sums<const N: usize>() {
        let cells = cells::<N>(1);
        for len in 1..=36 {
            let mut sums = vec![[0; N]; 40];
            vectorized!(simd => running_sums(simd, &cells, len, &mut sums));
            for end in 0..len {
                assert_eq!(sums[end], cells[..=end].iter().copied().fold([0; N], add));
            }
        }
    }

    #[test]
    fn running_sums_equal_plain_ones() {
        assert_running_sums::<2>();
        assert_running_sums::<4>();
    }

    #[test]
    fn a_parent_less_one_child_is_the_other() {
        let (left, right) = (cells::<2>(1), cells::<2>(2));
        let mut parent = left.clone();
        combine(&mut parent, &right, add);
        assert_eq!(parent[39], add(left[39], right[39]));
        combine(&mut parent, &left, subtract);
        assert_eq!(parent, right);
    }
}
