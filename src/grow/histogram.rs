//! Histograms of a node's rows.
//!
//! They are kept cumulative within each feature. That is what the scan reads, and it is linear,
//! so pieces can be added and a sibling had by subtraction.

use super::cell::{Cell, SLACK, add, subtract};
use crate::binning::{BytePanel, PANEL_WIDTH, Part, SparsePanel};
use crate::simd::{prefetch, vectorized};
use crate::threads::{Shelf, Team};
use crate::{Result, memory};
use fearless_simd::{i64x2, i64x8, prelude::*};

/// Cells for each byte of a row. With 256, the cells of few-valued columns would all compete for
/// the same cache sets.
const STRIDE: usize = 260;
/// Rows gathered at once: with the cells of one pass, they about fill the first-level cache.
const CHUNK: usize = 1024;
/// The fewest updates worth a task of their own, and the most that one task should have.
const PIECE_UPDATES: std::ops::Range<usize> = 1 << 16..1 << 22;

/// The cells of every feature of a part, and then at least [`SLACK`] more.
pub type Histogram<const N: usize> = Vec<Cell<N>>;

/// What one thread needs to build from a byte panel. `counts` is all zero between builds.
struct Scratch<const N: usize> {
    counts: Vec<[Cell<N>; STRIDE]>,
    bytes: Vec<[u8; PANEL_WIDTH]>,
    cells: Vec<Cell<N>>,
    rows: [Vec<u32>; 2],
}

/// Builds histograms, and keeps their buffers for reuse.
pub struct Builder<const N: usize> {
    scratch: Shelf<Scratch<N>>,
    /// For byte panels and for sparse ones, whose sizes differ widely.
    spare: [Shelf<Histogram<N>>; 2],
}

impl<const N: usize> Builder<N> {
    pub fn new(team: &Team<'_>) -> Self {
        Builder {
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

    /// The histogram of some runs of rows, in about `threads` pieces if there are enough rows.
    pub fn build(
        &self,
        team: &Team<'_>,
        part: &Part,
        cells: &[Cell<N>],
        runs: &[&mut [u32]],
        threads: usize,
    ) -> Result<Histogram<N>> {
        let rows: usize = runs.iter().map(|run| run.len()).sum();
        let updates = match part {
            Part::Bytes(panel) => rows * panel.columns.len(),
            Part::Sparse(panel) => rows * (4 + 2 * panel.cells.len() / panel.offsets.len()),
            Part::Sorted(_) => 0,
        };
        let worthwhile = updates / PIECE_UPDATES.start.max(8 * part.cells());
        let pieces = (updates
            .div_ceil(PIECE_UPDATES.end)
            .next_multiple_of(threads))
        .min(worthwhile)
        .min(4 * team.size());
        if pieces <= 1 || team.size() == 1 {
            return self.build_piece(team, part, cells, Rows::new(runs, 0, rows));
        }
        let mut histograms = team.map(0..pieces, |piece| {
            let rows = Rows::new(runs, rows * piece / pieces, rows * (piece + 1) / pieces);
            self.build_piece(team, part, cells, rows)
        })?;
        let mut sum = histograms.swap_remove(0);
        for piece in histograms {
            combine(&mut sum, &piece[..part.cells()], add);
            self.recycle(part, piece);
        }
        Ok(sum)
    }

    fn build_piece(
        &self,
        team: &Team<'_>,
        part: &Part,
        cells: &[Cell<N>],
        rows: Rows<'_>,
    ) -> Result<Histogram<N>> {
        let mut histogram = self.shelf(part).take().unwrap_or_default();
        if histogram.len() < part.cells() + SLACK {
            histogram = memory::filled(part.cells() + SLACK, [0; N])?;
        }
        match part {
            Part::Bytes(panel) => self.scratch.lend(Scratch::new, |scratch| {
                scratch.count(team, panel, cells, rows)?;
                vectorized!(simd => scratch.unload(simd, panel, &mut histogram));
                Ok(())
            })?,
            Part::Sparse(panel) => {
                histogram[..part.cells()].fill([0; N]);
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
struct Rows<'a> {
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

    fn next_chunk(&mut self, chunk: &mut Vec<u32>) {
        chunk.clear();
        while let Some(rows) = self.take(CHUNK - chunk.len()) {
            chunk.extend_from_slice(rows);
        }
    }
}

/// Adds a cell to another, as whole vectors.
#[inline(always)]
fn bump<S: Simd, const N: usize>(simd: S, target: &mut Cell<N>, cell: &Cell<N>) {
    for (target, addend) in target.as_chunks_mut().0.iter_mut().zip(cell.as_chunks().0) {
        (i64x2::load_array_ref(simd, target) + i64x2::load_array_ref(simd, addend))
            .store_array(target);
    }
}

impl<const N: usize> Scratch<N> {
    fn new() -> Result<Self> {
        Ok(Scratch {
            counts: Vec::new(),
            bytes: memory::filled(CHUNK, [0; PANEL_WIDTH])?,
            cells: memory::filled(CHUNK, [0; N])?,
            rows: Default::default(),
        })
    }

    /// Adds up the rows' cells by byte. Each chunk is gathered once, and then read in passes over
    /// a few columns, whose cells stay in the first-level cache.
    fn count(
        &mut self,
        team: &Team<'_>,
        panel: &BytePanel,
        cells: &[Cell<N>],
        mut rows: Rows<'_>,
    ) -> Result<()> {
        let columns = panel.columns.len();
        self.counts
            .resize(columns.max(self.counts.len()), [[0; N]; STRIDE]);
        let passes = columns.div_ceil(16 / N);
        rows.next_chunk(&mut self.rows[1]);
        for chunk in 1.. {
            self.rows.swap(0, 1);
            if self.rows[0].is_empty() {
                break;
            }
            if chunk % 64 == 0 {
                team.check()?;
            }
            rows.next_chunk(&mut self.rows[1]);
            vectorized!(_ => self.gather(panel, cells));
            let next = self.rows[1].len();
            for pass in 0..passes {
                let (first, end) = (columns * pass / passes, columns * (pass + 1) / passes);
                let ahead = Ahead {
                    rows: next * pass / passes..next * (pass + 1) / passes,
                    panel,
                    cells,
                };
                match end - first {
                    1 => self.pass::<1>(first, ahead),
                    2 => self.pass::<2>(first, ahead),
                    3 => self.pass::<3>(first, ahead),
                    4 => self.pass::<4>(first, ahead),
                    5 => self.pass::<5>(first, ahead),
                    6 => self.pass::<6>(first, ahead),
                    7 => self.pass::<7>(first, ahead),
                    _ => self.pass::<8>(first, ahead),
                }
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn gather(&mut self, panel: &BytePanel, cells: &[Cell<N>]) {
        const HALF: usize = PANEL_WIDTH / 2;
        let (source, stride) = (&panel.bytes[..], panel.stride);
        let places = self.bytes.iter_mut().zip(&mut self.cells);
        for ((bytes, cell), &row) in places.zip(&self.rows[0]) {
            let start = row as usize * stride;
            if stride <= HALF {
                bytes[..HALF].copy_from_slice(&source[start..start + HALF]);
            } else {
                bytes.copy_from_slice(&source[start..start + PANEL_WIDTH]);
            }
            *cell = cells[row as usize];
        }
    }

    #[inline(never)]
    fn pass<const WIDTH: usize>(&mut self, first: usize, ahead: Ahead<'_, N>) {
        const BATCH: usize = 32;
        let Some(counts) = self.counts[first..].first_chunk_mut::<WIDTH>() else {
            return;
        };
        let (len, first) = (self.rows[0].len(), first.min(PANEL_WIDTH - WIDTH));
        let per_batch = (ahead.rows.len() * BATCH).div_ceil(CHUNK).max(1);
        let mut coming = self.rows[1][ahead.rows].chunks(per_batch);
        let batches = self.bytes[..len]
            .chunks(BATCH)
            .zip(self.cells.chunks(BATCH));
        let simd = crate::simd::baseline();
        for (bytes, cells) in batches {
            for &row in coming.next().unwrap_or_default() {
                prefetch(&ahead.panel.bytes, row as usize * ahead.panel.stride);
                prefetch(ahead.cells, row as usize);
            }
            for (bytes, &cell) in bytes.iter().zip(cells) {
                for column in 0..WIDTH {
                    bump(
                        simd,
                        &mut counts[column][usize::from(bytes[first + column])],
                        &cell,
                    );
                }
            }
        }
    }

    /// Moves the counts by byte into a histogram by feature.
    #[inline(always)]
    fn unload<S: Simd>(&mut self, simd: S, panel: &BytePanel, histogram: &mut [Cell<N>]) {
        let mut slots = panel.slots.iter();
        for (members, counts) in panel.columns.iter().zip(&mut self.counts) {
            let values = members[0].len();
            for (codes, slot) in members.iter().zip(&mut slots) {
                if members.len() == 1 {
                    // Whole vectors run over into the next slot, which is written after this one.
                    let len = values.next_multiple_of(4);
                    let target = histogram[slot.cells().start..][..len].as_flattened_mut();
                    let mut carry = i64x8::splat(simd, 0);
                    for (target, source) in target
                        .as_chunks_mut()
                        .0
                        .iter_mut()
                        .zip(counts.as_flattened().as_chunks().0)
                    {
                        running_sum::<S, N>(i64x8::load_array_ref(simd, source), &mut carry)
                            .store_array(target);
                    }
                } else {
                    let target = &mut histogram[slot.cells()];
                    target.fill([0; N]);
                    for (&code, count) in codes.iter().zip(&*counts) {
                        target[usize::from(code)] = add(target[usize::from(code)], *count);
                    }
                    cumulate(simd, target);
                }
            }
            counts[..values].fill([0; N]);
        }
    }
}

/// The rows of the next chunk that a pass asks the cache for.
struct Ahead<'a, const N: usize> {
    rows: std::ops::Range<usize>,
    panel: &'a BytePanel,
    cells: &'a [Cell<N>],
}

/// The running sums of the cells in a vector. `carry` repeats the sum of all cells before them.
#[inline(always)]
fn running_sum<S: Simd, const N: usize>(mut cells: i64x8<S>, carry: &mut i64x8<S>) -> i64x8<S> {
    if N == 2 {
        cells += cells.shift_elements_right::<2>(0);
    }
    cells += cells.shift_elements_right::<4>(0);
    let high = cells.split().1;
    let last = if N == 2 {
        i64x8::block_splat(high.split().1)
    } else {
        high.combine(high)
    };
    let sums = cells + *carry;
    *carry += last;
    sums
}

/// Turns cells into their running sums, and returns the last.
#[inline(always)]
pub fn cumulate<S: Simd, const N: usize>(simd: S, cells: &mut [Cell<N>]) -> Cell<N> {
    let (whole, tail) = cells.split_at_mut(cells.len() / 4 * 4);
    let mut carry = i64x8::splat(simd, 0);
    for vector in whole.as_flattened_mut().as_chunks_mut().0 {
        running_sum::<S, N>(i64x8::load_array_ref(simd, vector), &mut carry).store_array(vector);
    }
    let mut sum = std::array::from_fn(|lane| carry[lane]);
    for cell in tail {
        sum = add(sum, *cell);
        *cell = sum;
    }
    sum
}

#[inline(always)]
fn count_sparse<S: Simd, const N: usize>(
    simd: S,
    team: &Team<'_>,
    panel: &SparsePanel,
    cells: &[Cell<N>],
    mut rows: Rows<'_>,
    histogram: &mut [Cell<N>],
) -> Result<()> {
    const LEAD: usize = 8;
    let (offsets, targets) = (&panel.offsets[..], &panel.cells[..]);
    let mut total = [0; N];
    while let Some(run) = rows.take(16 * CHUNK) {
        team.check()?;
        for (index, &row) in run.iter().enumerate() {
            if let Some(&far) = run.get(index + 2 * LEAD) {
                prefetch(offsets, far as usize);
                prefetch(cells, far as usize);
                prefetch(targets, offsets[run[index + LEAD] as usize]);
            }
            let cell = cells[row as usize];
            total = add(total, cell);
            for &target in &targets[offsets[row as usize]..offsets[row as usize + 1]] {
                bump(simd, &mut histogram[target as usize], &cell);
            }
        }
    }
    for slot in &panel.slots {
        let cells = &mut histogram[slot.cells()];
        let unstored = subtract(total, cumulate(simd, cells));
        let from_usual = slot.usual.map_or(cells.len(), |usual| usual as usize);
        for cell in &mut cells[from_usual..] {
            *cell = add(*cell, unstored);
        }
    }
    Ok(())
}
