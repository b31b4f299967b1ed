//! The histogram kernel for dense groups, where most of a fit's time goes.

use super::coarse::{COARSE_CELLS, marginals};
use super::kernels::{RowCursor, accumulate, running_sums};
use super::plan::{Counter, DensePlan};
use crate::binning::GROUP_WIDTH;
use crate::grow::stats::{GradStats, add};
use crate::simd::{prefetch, vectorized};
use crate::threads::Team;
use crate::{Result, memory};
use fearless_simd::Simd;

/// Cells for each byte of a row. With 256, the cells of few-valued columns would all compete for
/// the same cache sets.
const STRIDE: usize = 260;
/// Rows gathered at once: with the cells of one pass, they about fill the first-level cache.
const CHUNK: usize = 1024;

/// What one thread needs to build from a dense group. `counts` is all zero between builds.
pub struct Scratch<const N: usize> {
    /// [`STRIDE`] cells for each byte.
    counts: Vec<GradStats<N>>,
    bytes: Vec<[u8; GROUP_WIDTH]>,
    cells: Vec<GradStats<N>>,
    rows: [Vec<u32>; 2],
}

impl<const N: usize> Scratch<N> {
    pub fn new() -> Result<Self> {
        Ok(Scratch {
            counts: Vec::new(),
            bytes: memory::filled(CHUNK, [0; GROUP_WIDTH])?,
            cells: memory::filled(CHUNK, [0; N])?,
            rows: Default::default(),
        })
    }

    /// Adds up the rows' statistics by each counted byte. Each chunk is gathered once, and then read
    /// in passes over a few bytes, whose cells stay in the first-level cache.
    pub fn count(
        &mut self,
        team: &Team<'_>,
        plan: &DensePlan<'_>,
        cells: &[GradStats<N>],
        mut rows: RowCursor<'_>,
    ) -> Result<()> {
        let columns = plan.counters.len();
        if self.counts.len() < columns * STRIDE {
            memory::resize(&mut self.counts, columns * STRIDE, [0; N])?;
        }
        let passes = columns.div_ceil(16 / N);
        rows.next_chunk(CHUNK, &mut self.rows[1]);
        for chunk in 1.. {
            self.rows.swap(0, 1);
            if self.rows[0].is_empty() {
                break;
            }
            if chunk % 64 == 0 {
                team.check()?;
            }
            rows.next_chunk(CHUNK, &mut self.rows[1]);
            vectorized!(simd => {
                self.gather(plan, cells);
                if let Some(recoder) = &plan.recoder {
                    recoder.apply(simd, &mut self.bytes[..self.rows[0].len()]);
                }
            });
            let next = self.rows[1].len();
            for pass in 0..passes {
                let (first, end) = (columns * pass / passes, columns * (pass + 1) / passes);
                let ahead = Ahead {
                    rows: next * pass / passes..next * (pass + 1) / passes,
                    plan,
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
    fn gather(&mut self, plan: &DensePlan<'_>, cells: &[GradStats<N>]) {
        const HALF: usize = GROUP_WIDTH / 2;
        let (source, stride) = (plan.bytes, plan.stride);
        if !plan.apart.is_empty() {
            plan.assemble(&self.rows[0], &mut self.bytes);
            (self.cells.iter_mut().zip(&self.rows[0]))
                .for_each(|(cell, &row)| *cell = cells[row as usize]);
            return;
        }
        let places = self.bytes.iter_mut().zip(&mut self.cells);
        for ((bytes, cell), &row) in places.zip(&self.rows[0]) {
            let start = row as usize * stride;
            if stride <= HALF {
                bytes[..HALF].copy_from_slice(&source[start..start + HALF]);
            } else {
                bytes.copy_from_slice(&source[start..start + GROUP_WIDTH]);
            }
            *cell = cells[row as usize];
        }
    }

    #[inline(never)]
    fn pass<const WIDTH: usize>(&mut self, first: usize, ahead: Ahead<'_, N>) {
        const BATCH: usize = 32;
        let counts = self.counts.as_chunks_mut::<STRIDE>().0;
        let Some(counts) = counts[first..].first_chunk_mut::<WIDTH>() else {
            return;
        };
        let (len, first) = (self.rows[0].len(), first.min(GROUP_WIDTH - WIDTH));
        let per_batch = (ahead.rows.len() * BATCH).div_ceil(CHUNK).max(1);
        let mut coming = self.rows[1][ahead.rows].chunks(per_batch);
        let batches = self.bytes[..len]
            .chunks(BATCH)
            .zip(self.cells.chunks(BATCH));
        let simd = crate::simd::baseline();
        let stride = ahead.plan.stride * usize::from(ahead.plan.apart.is_empty());
        for (bytes, cells) in batches {
            for &row in coming.next().unwrap_or_default() {
                prefetch(ahead.plan.bytes, row as usize * stride);
                prefetch(ahead.cells, row as usize);
            }
            for (bytes, &cell) in bytes.iter().zip(cells) {
                for column in 0..WIDTH {
                    accumulate(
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
    pub fn unload<S: Simd>(
        &mut self,
        simd: S,
        plan: &DensePlan<'_>,
        histogram: &mut [GradStats<N>],
    ) {
        let mut slots = &plan.slots[..];
        // Whole vectors run over into the next slot, which is written after this one.
        for (counter, counts) in plan
            .counters
            .iter()
            .zip(self.counts.as_chunks_mut::<STRIDE>().0)
        {
            match counter {
                Counter::Code => {
                    let cells = &slots[0].cells;
                    running_sums(simd, counts, cells.len(), &mut histogram[cells.start..]);
                    counts[..cells.len()].fill([0; N]);
                    slots = &slots[1..];
                }
                Counter::Bundle(members) => {
                    for (codes, slot) in members.iter().zip(slots) {
                        let (by_code, len) = (&mut self.cells[..], slot.cells.len());
                        by_code[..len].fill([0; N]);
                        for (&code, count) in codes.iter().zip(&*counts) {
                            by_code[usize::from(code)] = add(by_code[usize::from(code)], *count);
                        }
                        running_sums(simd, by_code, len, &mut histogram[slot.cells.start..]);
                    }
                    counts[..members[0].len()].fill([0; N]);
                    slots = &slots[members.len()..];
                }
                &Counter::Coarse(features) => {
                    for (sums, slot) in marginals(counts).iter().zip(&slots[..features]) {
                        running_sums(simd, sums, COARSE_CELLS, &mut histogram[slot.cells.start..]);
                    }
                    slots = &slots[features..];
                }
            }
        }
    }
}

/// The rows of the next chunk that a pass asks the cache for.
struct Ahead<'a, const N: usize> {
    rows: std::ops::Range<usize>,
    plan: &'a DensePlan<'a>,
    cells: &'a [GradStats<N>],
}
