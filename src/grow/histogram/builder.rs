//! Histograms of a node's rows. They are linear, so pieces can be added and a sibling had by
//! subtraction.

use super::dense::Scratch;
use super::kernels::{Histogram, RowCursor, combine};
use super::sparse;
use crate::binning::{ByteSet, FeatureGroup};
use crate::grow::stats::{GradStats, SLACK, add};
use crate::memory::at_least;
use crate::simd::vectorized;
use crate::threads::{BufferPool, Team};
use crate::{Result, memory};

/// The fewest updates worth a task of their own, and the most that one task should have.
const PIECE_UPDATES: std::ops::Range<usize> = 1 << 16..1 << 22;

/// Builds histograms, and keeps their buffers for reuse.
pub struct HistogramBuilder<const N: usize> {
    scratch: BufferPool<Scratch<N>>,
    /// For dense groups, and for sparse ones. Those for sparse ones are all zero.
    spare: [BufferPool<Histogram<N>>; 2],
    /// Whether marks are of use: other processes' rows would fill other cells.
    marks: bool,
}

impl<const N: usize> HistogramBuilder<N> {
    pub fn new(team: &Team<'_>, alone: bool) -> Self {
        HistogramBuilder {
            marks: alone,
            scratch: BufferPool::new(team),
            spare: [BufferPool::new(team), BufferPool::new(team)],
        }
    }

    fn spares(&self, group: &FeatureGroup) -> &BufferPool<Histogram<N>> {
        &self.spare[usize::from(matches!(group, FeatureGroup::Sparse(_)))]
    }

    /// Takes back a histogram that is no longer needed.
    pub fn recycle(&self, group: &FeatureGroup, histogram: Histogram<N>) {
        self.spares(group).put(histogram);
    }

    /// [`HistogramBuilder::recycle`] for a dense group.
    pub fn recycle_dense(&self, histogram: Histogram<N>) {
        self.spare[0].put(histogram);
    }

    /// The histogram of some runs of rows, in about `threads` pieces if there are enough rows.
    /// That of a dense group holds only the `wanted` bytes.
    pub fn build(
        &self,
        team: &Team<'_>,
        group: &FeatureGroup,
        wanted: ByteSet,
        cells: &[GradStats<N>],
        runs: &[&mut [u32]],
        threads: usize,
    ) -> Result<Histogram<N>> {
        let rows: usize = runs.iter().map(|run| run.len()).sum();
        let updates = match group {
            FeatureGroup::Dense(group) => rows * group.columns.len(),
            FeatureGroup::Sparse(group) => rows * (2 + 2 * group.cells.len() / cells.len().max(1)),
            FeatureGroup::Sorted(_) => 0,
        };
        let worthwhile = updates / PIECE_UPDATES.start.max(8 * group.cells());
        let pieces = (updates
            .div_ceil(PIECE_UPDATES.end)
            .next_multiple_of(threads))
        .min(worthwhile)
        .min(4 * team.size());
        if pieces <= 1 || team.size() == 1 {
            return self.build_piece(
                team,
                group,
                wanted,
                cells,
                RowCursor::new(runs, 0, rows),
                self.marks && updates < group.cells(),
            );
        }
        let mut histograms = team.map(0..pieces, |piece| {
            let rows = RowCursor::new(runs, rows * piece / pieces, rows * (piece + 1) / pieces);
            self.build_piece(team, group, wanted, cells, rows, false)
        })?;
        let mut sum = histograms.swap_remove(0);
        for mut piece in histograms {
            combine(&mut sum.cells, &piece.cells[..group.cells()], add);
            if let FeatureGroup::Sparse(_) = group {
                piece.cells[..group.cells()].fill([0; N]);
            }
            self.recycle(group, piece);
        }
        Ok(sum)
    }

    fn build_piece(
        &self,
        team: &Team<'_>,
        group: &FeatureGroup,
        wanted: ByteSet,
        cells: &[GradStats<N>],
        rows: RowCursor<'_>,
        mark: bool,
    ) -> Result<Histogram<N>> {
        let mut histogram = self.spares(group).take().unwrap_or_default();
        if histogram.cells.len() < group.cells() + SLACK {
            histogram.cells = memory::filled(group.cells() + SLACK, [0; N])?;
        }
        match group {
            FeatureGroup::Dense(group) => self.scratch.lend(Scratch::new, |scratch| {
                scratch.count(team, group, wanted, cells, rows)?;
                vectorized!(simd => scratch.unload(simd, group, wanted, &mut histogram.cells));
                Ok(())
            })?,
            FeatureGroup::Sparse(sparse) => {
                at_least(&mut histogram.marks, group.cells() + 64)?;
                histogram.marked = mark;
                vectorized!(simd => sparse::count(simd, team, sparse, cells, rows, &mut histogram))?;
            }
            FeatureGroup::Sorted(_) => {}
        }
        Ok(histogram)
    }
}
