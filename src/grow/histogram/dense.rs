//! The histogram kernel for dense groups, where most of a fit's time goes.

use super::kernels::{RowCursor, accumulate, running_sums};
use crate::binning::{ByteSet, DenseGroup, GROUP_WIDTH};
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
    counts: Vec<[GradStats<N>; STRIDE]>,
    bytes: Vec<[u8; GROUP_WIDTH]>,
    cells: Vec<GradStats<N>>,
    /// The place in a row of each byte that is counted.
    places: Vec<usize>,
    rows: [Vec<u32>; 2],
}

impl<const N: usize> Scratch<N> {
    pub fn new() -> Result<Self> {
        Ok(Scratch {
            counts: Vec::new(),
            bytes: memory::filled(CHUNK, [0; GROUP_WIDTH])?,
            cells: memory::filled(CHUNK, [0; N])?,
            places: Vec::new(),
            rows: Default::default(),
        })
    }

    /// Adds up the rows' cells by each `wanted` byte. Each chunk is gathered once, and then read in passes over
    /// a few columns, whose cells stay in the first-level cache.
    pub fn count(
        &mut self,
        team: &Team<'_>,
        group: &DenseGroup,
        wanted: ByteSet,
        cells: &[GradStats<N>],
        mut rows: RowCursor<'_>,
    ) -> Result<()> {
        self.places.clear();
        (self.places).extend((0..group.columns.len()).filter(|&place| wanted.contains(place)));
        let columns = self.places.len();
        self.counts
            .resize(columns.max(self.counts.len()), [[0; N]; STRIDE]);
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
            vectorized!(_ => self.gather(group, cells));
            let next = self.rows[1].len();
            for pass in 0..passes {
                let (first, end) = (columns * pass / passes, columns * (pass + 1) / passes);
                let ahead = Ahead {
                    rows: next * pass / passes..next * (pass + 1) / passes,
                    group,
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
    fn gather(&mut self, group: &DenseGroup, cells: &[GradStats<N>]) {
        const HALF: usize = GROUP_WIDTH / 2;
        let (source, stride) = (&group.bytes[..], group.stride);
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
        if self.places.len() < group.columns.len() {
            // The counted bytes move up to the front, where the passes expect them.
            for bytes in &mut self.bytes[..self.rows[0].len()] {
                for (index, &place) in self.places.iter().enumerate() {
                    bytes[index % GROUP_WIDTH] = bytes[place % GROUP_WIDTH];
                }
            }
        }
    }

    #[inline(never)]
    fn pass<const WIDTH: usize>(&mut self, first: usize, ahead: Ahead<'_, N>) {
        const BATCH: usize = 32;
        let Some(counts) = self.counts[first..].first_chunk_mut::<WIDTH>() else {
            return;
        };
        let (len, first) = (self.rows[0].len(), first.min(GROUP_WIDTH - WIDTH));
        let per_batch = (ahead.rows.len() * BATCH).div_ceil(CHUNK).max(1);
        let mut coming = self.rows[1][ahead.rows].chunks(per_batch);
        let batches = self.bytes[..len]
            .chunks(BATCH)
            .zip(self.cells.chunks(BATCH));
        let simd = crate::simd::baseline();
        for (bytes, cells) in batches {
            for &row in coming.next().unwrap_or_default() {
                prefetch(&ahead.group.bytes, row as usize * ahead.group.stride);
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

    /// Moves the counts by byte into a histogram by feature. Other bytes' cells are left undefined.
    #[inline(always)]
    pub fn unload<S: Simd>(
        &mut self,
        simd: S,
        group: &DenseGroup,
        wanted: ByteSet,
        histogram: &mut [GradStats<N>],
    ) {
        for ((members, slots), counts) in group.members(wanted).zip(&mut self.counts) {
            let values = members[0].len();
            for (codes, slot) in members.iter().zip(slots) {
                // Whole vectors run over into the next slot, which is written after this one.
                let (target, len) = (&mut histogram[slot.cells().start..], slot.cells().len());
                if members.len() == 1 {
                    running_sums(simd, counts, len, target);
                    continue;
                }
                let by_code = &mut self.cells[..];
                by_code[..len].fill([0; N]);
                for (&code, count) in codes.iter().zip(&*counts) {
                    by_code[usize::from(code)] = add(by_code[usize::from(code)], *count);
                }
                running_sums(simd, by_code, len, target);
            }
            counts[..values].fill([0; N]);
        }
    }
}

/// The rows of the next chunk that a pass asks the cache for.
struct Ahead<'a, const N: usize> {
    rows: std::ops::Range<usize>,
    group: &'a DenseGroup,
    cells: &'a [GradStats<N>],
}
