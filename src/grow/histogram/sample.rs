//! A sample's rows, copied next to each other with only what one tree searches. A tree reads its rows
//! several times, and in the whole table they would each be a cache miss.

use super::plan::{DensePlan, GroupPlan, SparsePlan};
use crate::binning::{GROUP_WIDTH, SPARSE_GROUP};
use crate::grow::stats::GradStats;
use crate::simd::{prefetch, vectorized};
use crate::threads::Team;
use crate::{Result, memory};

/// How many rows ahead to ask the cache for.
const LEAD: usize = 32;

/// The sampled rows of one stretch of the table, ascending, and their statistics.
#[derive(Default)]
pub struct Drawn<const N: usize> {
    pub rows: Vec<u32>,
    pub stats: Vec<GradStats<N>>,
}

/// One group of features for the sample's rows: its bytes if it is dense, and otherwise its cells.
#[derive(Default)]
pub struct Packed {
    bytes: Vec<u8>,
    offsets: Vec<usize>,
    cells: Vec<u32>,
}

/// Lengthens a buffer with some room to spare, and cuts it into `width` items for each drawn row.
pub fn stretches_of<'a, T: Copy, const N: usize>(
    buffer: &'a mut Vec<T>,
    blank: T,
    drawn: &[Drawn<N>],
    width: usize,
) -> Result<Vec<&'a mut [T]>> {
    let len = width * drawn.iter().map(|drawn| drawn.rows.len()).sum::<usize>();
    if buffer.len() < len + GROUP_WIDTH {
        *buffer = memory::filled(len + len / 8 + GROUP_WIDTH, blank)?;
    }
    let mut rest = &mut buffer[..];
    memory::collect(
        drawn
            .iter()
            .filter_map(|drawn| rest.split_off_mut(..width * drawn.rows.len())),
    )
}

impl Packed {
    /// Copies what a plan reads of the drawn rows, and makes it read the copy, whose rows count from 0.
    pub fn fill<'a, const N: usize>(
        &'a mut self,
        team: &Team<'_>,
        plan: &mut GroupPlan<'a>,
        drawn: &[Drawn<N>],
    ) -> Result<()> {
        match plan {
            GroupPlan::Dense(plan) => {
                let width = plan.counters.len();
                let stretches = stretches_of(&mut self.bytes, 0, drawn, width)?;
                team.for_each(drawn.iter().zip(stretches), |(drawn, out)| {
                    pack_dense(plan, &drawn.rows, out);
                    Ok(())
                })?;
                (plan.bytes, plan.stride, plan.recoder) = (&self.bytes, width, None);
                plan.apart.clear();
            }
            GroupPlan::Sparse(plan) => {
                self.offsets.clear();
                memory::push(&mut self.offsets, 0)?;
                for drawn in drawn {
                    team.check()?;
                    self.pack_sparse(plan, &drawn.rows)?;
                }
                let len = self.offsets[self.offsets.len() - 1];
                memory::resize(&mut self.cells, len + SPARSE_GROUP, 0)?;
                (plan.offsets, plan.cells, plan.is_filtered) = (&self.offsets, &self.cells, true);
            }
            GroupPlan::None => {}
        }
        Ok(())
    }

    fn pack_sparse(&mut self, plan: &SparsePlan<'_>, rows: &[u32]) -> Result<()> {
        let start = |row: u32| {
            plan.offsets
                .get(row as usize)
                .map_or(row as usize * plan.slots.len(), |&start| start)
        };
        let mut kept = self.offsets[self.offsets.len() - 1];
        memory::reserve(&mut self.offsets, rows.len())?;
        for (index, &row) in rows.iter().enumerate() {
            prefetch(plan.cells, start(rows[(index + LEAD).min(rows.len() - 1)]));
            let cells = &plan.cells[start(row)..start(row + 1)];
            if self.cells.len() < kept + cells.len() {
                memory::resize(&mut self.cells, kept + kept / 8 + cells.len(), 0)?;
            }
            for &cell in cells {
                self.cells[kept] = cell;
                kept += usize::from(*plan.searched.get(cell as usize).unwrap_or(&1));
            }
            self.offsets.push(kept);
        }
        Ok(())
    }
}

fn pack_dense(plan: &DensePlan<'_>, rows: &[u32], out: &mut [u8]) {
    const BATCH: usize = 64;
    let (width, mut batch) = (plan.counters.len(), [[0; GROUP_WIDTH]; BATCH]);
    vectorized!(simd => for first in (0..rows.len()).step_by(BATCH) {
        let batch = &mut batch[..BATCH.min(rows.len() - first)];
        if plan.apart.is_empty() {
            for (index, bytes) in (first..).zip(&mut *batch) {
                prefetch(plan.bytes, rows[(index + 4 * LEAD).min(rows.len() - 1)] as usize * plan.stride);
                bytes.copy_from_slice(&plan.bytes[rows[index] as usize * plan.stride..][..GROUP_WIDTH]);
            }
        } else {
            plan.assemble(&rows[first..], batch);
        }
        if let Some(recoder) = &plan.recoder {
            recoder.apply(simd, batch);
        }
        for (index, bytes) in (first..).zip(&*batch) {
            // A whole vector runs over into the next row, which is written after this one.
            match out[index * width..].first_chunk_mut() {
                Some(out) => *out = *bytes,
                None => out[index * width..][..width].copy_from_slice(&bytes[..width]),
            }
        }
    });
}
