//! Histograms of a node's rows. They are linear, so pieces can be added and a sibling had by
//! subtraction.

use super::dense::Scratch;
use super::kernels::{Histogram, RowCursor, combine};
use super::plan::GroupPlan;
use super::sparse;
use crate::grow::stats::{GradStats, SLACK, add};
use crate::memory::at_least;
use crate::simd::vectorized;
use crate::threads::{BufferPool, Team};
use crate::{Result, memory};

/// The fewest updates worth a task of their own, and the most that one task should have.
const PIECE_UPDATES: std::ops::Range<usize> = 1 << 16..1 << 22;

/// The fewest cells worth a task of their own when pieces are added up.
const MERGED_AT_ONCE: usize = 1 << 13;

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

    fn spares(&self, plan: &GroupPlan<'_>) -> &BufferPool<Histogram<N>> {
        &self.spare[usize::from(matches!(plan, GroupPlan::Sparse(_)))]
    }

    /// Takes back a sparse group's histogram, which must be all zero.
    pub fn recycle_sparse(&self, histogram: Histogram<N>) {
        self.spare[1].put(histogram);
    }

    /// Takes back a dense group's histogram.
    pub fn recycle_dense(&self, histogram: Histogram<N>) {
        self.spare[0].put(histogram);
    }

    /// The histogram of some runs of rows, in about `threads` pieces if there are enough rows.
    pub fn build(
        &self,
        team: &Team<'_>,
        plan: &GroupPlan<'_>,
        stats: &[GradStats<N>],
        runs: &[&mut [u32]],
        threads: usize,
    ) -> Result<Histogram<N>> {
        let (rows, cells) = (
            runs.iter().map(|run| run.len()).sum::<usize>(),
            plan.cells(),
        );
        let updates = match plan {
            GroupPlan::Dense(plan) => rows * (plan.counters.len() + 4),
            GroupPlan::Sparse(plan) => rows * (2 + 2 * plan.cells.len() / stats.len().max(1)),
            GroupPlan::None => 0,
        };
        let worthwhile = updates / PIECE_UPDATES.start.max(8 * cells);
        let even = updates
            .div_ceil(PIECE_UPDATES.end)
            .next_multiple_of(threads);
        let pieces = even.min(worthwhile).min(4 * team.size());
        if pieces <= 1 || team.size() == 1 {
            let (rows, mark) = (RowCursor::new(runs, 0, rows), self.marks && updates < cells);
            return self.build_piece(team, plan, stats, rows, mark);
        }
        let mut pieces = team.map(0..pieces, |piece| {
            let rows = RowCursor::new(runs, rows * piece / pieces, rows * (piece + 1) / pieces);
            self.build_piece(team, plan, stats, rows, false)
        })?;
        merge(
            team,
            &mut pieces,
            cells,
            matches!(plan, GroupPlan::Sparse(_)),
        )?;
        let sum = pieces.swap_remove(0);
        pieces
            .into_iter()
            .for_each(|piece| self.spares(plan).put(piece));
        Ok(sum)
    }

    fn build_piece(
        &self,
        team: &Team<'_>,
        plan: &GroupPlan<'_>,
        stats: &[GradStats<N>],
        rows: RowCursor<'_>,
        mark: bool,
    ) -> Result<Histogram<N>> {
        let (mut histogram, cells) = (self.spares(plan).take().unwrap_or_default(), plan.cells());
        if histogram.cells.len() < cells + SLACK {
            histogram.cells = memory::filled(cells + SLACK, [0; N])?;
        }
        match plan {
            GroupPlan::Dense(plan) => self.scratch.lend(Scratch::new, |scratch| {
                scratch.count(team, plan, stats, rows)?;
                vectorized!(simd => scratch.unload(simd, plan, &mut histogram.cells));
                Ok(())
            })?,
            GroupPlan::Sparse(plan) => {
                at_least(&mut histogram.marks, cells + 64)?;
                histogram.marked = mark;
                sparse::count(team, plan, stats, rows, &mut histogram)?;
            }
            GroupPlan::None => {}
        }
        Ok(histogram)
    }
}

/// Adds the first `cells` cells of all pieces to the first piece, and zeroes the others if asked.
/// Each thread takes a range of cells from all of them.
fn merge<const N: usize>(
    team: &Team<'_>,
    pieces: &mut [Histogram<N>],
    cells: usize,
    clear: bool,
) -> Result<()> {
    let ranges = (cells * (pieces.len() - 1) / MERGED_AT_ONCE).clamp(1, team.size());
    let chunks = pieces
        .iter_mut()
        .map(|piece| piece.cells[..cells].chunks_mut(cells.div_ceil(ranges)));
    let mut chunks = Vec::from_iter(chunks);
    let tasks = (0..ranges).map(|_| Vec::from_iter(chunks.iter_mut().filter_map(Iterator::next)));
    team.for_each(tasks, |mut range| {
        if let Some((sum, others)) = range.split_first_mut() {
            for other in others {
                combine(sum, other, add);
                if clear {
                    other.fill([0; N]);
                }
            }
        }
        Ok(())
    })
}
