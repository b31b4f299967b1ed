//! Histograms of a node's rows. They are linear, so pieces can be added and a sibling had by
//! subtraction.

use super::bytes::Scratch;
use super::cell::{Cell, SLACK, add};
use super::sift::at_least;
use crate::binning::{ByteSet, Part, SPARSE_GROUP, SparsePanel};
use crate::simd::{prefetch, vectorized};
use crate::threads::{Shelf, Team};
use crate::{Result, memory};
use fearless_simd::{i64x2, i64x8, prelude::*};

/// The fewest updates worth a task of their own, and the most that one task should have.
const PIECE_UPDATES: std::ops::Range<usize> = 1 << 16..1 << 22;

/// A histogram of one part.
#[derive(Default)]
pub struct Histogram<const N: usize> {
    /// The cells of every feature, and then at least [`SLACK`] more. Those of a byte panel are
    /// cumulative within each feature, as the scan reads them.
    pub cells: Vec<Cell<N>>,
    /// For a sparse panel, a byte for each cell and then 64 more.
    pub marks: Vec<u8>,
    /// Whether the cells that hold rows are marked with a 1.
    pub marked: bool,
}

/// Builds histograms, and keeps their buffers for reuse.
pub struct Builder<const N: usize> {
    scratch: Shelf<Scratch<N>>,
    /// For byte panels, and for sparse ones. Those for sparse ones are all zero.
    spare: [Shelf<Histogram<N>>; 2],
    /// Whether marks are of use: other processes' rows would fill other cells.
    marks: bool,
}

impl<const N: usize> Builder<N> {
    pub fn new(team: &Team<'_>, alone: bool) -> Self {
        Builder {
            marks: alone,
            scratch: Shelf::new(team),
            spare: [Shelf::new(team), Shelf::new(team)],
        }
    }

    fn shelf(&self, part: &Part) -> &Shelf<Histogram<N>> {
        &self.spare[usize::from(matches!(part, Part::Sparse(_)))]
    }

    /// Takes back a histogram that is no longer needed.
    pub fn recycle(&self, part: &Part, histogram: Histogram<N>) {
        self.shelf(part).put(histogram);
    }

    /// [`Builder::recycle`] for a byte panel.
    pub fn recycle_bytes(&self, histogram: Histogram<N>) {
        self.spare[0].put(histogram);
    }

    /// The histogram of some runs of rows, in about `threads` pieces if there are enough rows.
    /// That of a byte panel holds only the `wanted` bytes.
    pub fn build(
        &self,
        team: &Team<'_>,
        part: &Part,
        wanted: ByteSet,
        cells: &[Cell<N>],
        runs: &[&mut [u32]],
        threads: usize,
    ) -> Result<Histogram<N>> {
        let rows: usize = runs.iter().map(|run| run.len()).sum();
        let updates = match part {
            Part::Bytes(panel) => rows * panel.columns.len(),
            Part::Sparse(panel) => rows * (2 + 2 * panel.cells.len() / cells.len().max(1)),
            Part::Sorted(_) => 0,
        };
        let worthwhile = updates / PIECE_UPDATES.start.max(8 * part.cells());
        let pieces = (updates
            .div_ceil(PIECE_UPDATES.end)
            .next_multiple_of(threads))
        .min(worthwhile)
        .min(4 * team.size());
        if pieces <= 1 || team.size() == 1 {
            return self.build_piece(
                team,
                part,
                wanted,
                cells,
                Rows::new(runs, 0, rows),
                self.marks && updates < part.cells(),
            );
        }
        let mut histograms = team.map(0..pieces, |piece| {
            let rows = Rows::new(runs, rows * piece / pieces, rows * (piece + 1) / pieces);
            self.build_piece(team, part, wanted, cells, rows, false)
        })?;
        let mut sum = histograms.swap_remove(0);
        for mut piece in histograms {
            combine(&mut sum.cells, &piece.cells[..part.cells()], add);
            if let Part::Sparse(_) = part {
                piece.cells[..part.cells()].fill([0; N]);
            }
            self.recycle(part, piece);
        }
        Ok(sum)
    }

    fn build_piece(
        &self,
        team: &Team<'_>,
        part: &Part,
        wanted: ByteSet,
        cells: &[Cell<N>],
        rows: Rows<'_>,
        mark: bool,
    ) -> Result<Histogram<N>> {
        let mut histogram = self.shelf(part).take().unwrap_or_default();
        if histogram.cells.len() < part.cells() + SLACK {
            histogram.cells = memory::filled(part.cells() + SLACK, [0; N])?;
        }
        match part {
            Part::Bytes(panel) => self.scratch.lend(Scratch::new, |scratch| {
                scratch.count(team, panel, wanted, cells, rows)?;
                vectorized!(simd => scratch.unload(simd, panel, wanted, &mut histogram.cells));
                Ok(())
            })?,
            Part::Sparse(panel) => {
                at_least(&mut histogram.marks, part.cells() + 64)?;
                histogram.marked = mark;
                vectorized!(simd => count_sparse(simd, team, panel, cells, rows, &mut histogram))?;
            }
            Part::Sorted(_) => {}
        }
        Ok(histogram)
    }
}

/// Replaces each cell of `target` by `operation` of it and the same cell of `other`.
pub fn combine<const N: usize>(
    target: &mut [Cell<N>],
    other: &[Cell<N>],
    operation: impl Fn(Cell<1>, Cell<1>) -> Cell<1>,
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
pub struct Rows<'a> {
    runs: std::slice::Iter<'a, &'a mut [u32]>,
    current: &'a [u32],
    left: usize,
}

impl<'a> Rows<'a> {
    fn new(runs: &'a [&'a mut [u32]], first: usize, end: usize) -> Self {
        let mut rows = Rows {
            runs: runs.iter(),
            current: &[],
            left: first,
        };
        while rows.take(usize::MAX).is_some() {}
        rows.left = end - first;
        rows
    }

    /// The next rows, at most `most` of them and from one run.
    fn take(&mut self, most: usize) -> Option<&'a [u32]> {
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
pub fn bump<S: Simd, const N: usize>(simd: S, target: &mut Cell<N>, cell: &Cell<N>) {
    for (target, addend) in target.as_chunks_mut().0.iter_mut().zip(cell.as_chunks().0) {
        (i64x2::load_array_ref(simd, target) + i64x2::load_array_ref(simd, addend))
            .store_array(target);
    }
}

/// Writes the running sums of `cells[..len]`. Reads and writes up to three cells more.
#[inline(always)]
pub fn running_sums<S: Simd, const N: usize>(
    simd: S,
    cells: &[Cell<N>],
    len: usize,
    out: &mut [Cell<N>],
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

#[inline(always)]
fn count_sparse<S: Simd, const N: usize>(
    simd: S,
    team: &Team<'_>,
    panel: &SparsePanel,
    cells: &[Cell<N>],
    mut rows: Rows<'_>,
    histogram: &mut Histogram<N>,
) -> Result<()> {
    const LEAD: usize = 12;
    let (offsets, targets) = (&panel.offsets[..], &panel.cells[..]);
    let (sums, marks, mark) = (
        &mut histogram.cells[..],
        &mut histogram.marks[..],
        histogram.marked,
    );
    let mut add_one = |target: u32, row: u32| {
        bump(simd, &mut sums[target as usize], &cells[row as usize]);
        if mark {
            marks[target as usize] = 1;
        }
    };
    if offsets.is_empty() {
        let width = panel.slots.len();
        while let Some(run) = rows.take(4096usize.div_ceil(width)) {
            team.check()?;
            for column in 0..width {
                run.iter()
                    .for_each(|&row| add_one(targets[row as usize * width + column], row));
            }
        }
        return Ok(());
    }
    // Listed first and added after, so that rows of uneven length cost no wrong guesses while
    // the additions' cache misses are in flight.
    let mut updates = [(0u32, 0u32); 512];
    let mut add_up = |updates: &[(u32, u32)]| {
        updates
            .iter()
            .for_each(|&(target, row)| add_one(target, row))
    };
    let mut listed = 0;
    while let Some(run) = rows.take(1 << 14) {
        team.check()?;
        for (index, &row) in run.iter().enumerate() {
            if let Some(&far) = run.get(index + 2 * LEAD) {
                prefetch(offsets, far as usize);
                prefetch(cells, far as usize);
                prefetch(targets, offsets[run[index + LEAD] as usize]);
            }
            let (mut next, end) = (offsets[row as usize], offsets[row as usize + 1]);
            loop {
                let group = &targets[next..next + SPARSE_GROUP];
                for (update, &target) in
                    updates[listed..listed + SPARSE_GROUP].iter_mut().zip(group)
                {
                    *update = (target, row);
                }
                listed += (end - next).min(SPARSE_GROUP);
                if listed + SPARSE_GROUP > updates.len() {
                    add_up(&updates[..std::mem::take(&mut listed)]);
                }
                next += SPARSE_GROUP;
                if next >= end {
                    break;
                }
            }
        }
    }
    add_up(&updates[..listed]);
    Ok(())
}
