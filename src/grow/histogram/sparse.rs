//! The histogram kernel for sparse groups.

use super::kernels::{Histogram, RowCursor, accumulate};
use super::plan::SparsePlan;
use crate::Result;
use crate::binning::SPARSE_GROUP;
use crate::grow::stats::GradStats;
use crate::simd::{prefetch, vectorized};
use crate::threads::Team;
use fearless_simd::prelude::*;

/// Adds the rows' statistics to their cells. Not inlined, so that dense groups do not carry its frame.
#[inline(never)]
pub fn count<const N: usize>(
    team: &Team<'_>,
    plan: &SparsePlan<'_>,
    cells: &[GradStats<N>],
    rows: RowCursor<'_>,
    histogram: &mut Histogram<N>,
) -> Result<()> {
    vectorized!(simd => count_with(simd, team, plan, cells, rows, histogram))
}

#[inline(always)]
fn count_with<S: Simd, const N: usize>(
    simd: S,
    team: &Team<'_>,
    plan: &SparsePlan<'_>,
    cells: &[GradStats<N>],
    mut rows: RowCursor<'_>,
    histogram: &mut Histogram<N>,
) -> Result<()> {
    const LEAD: usize = 12;
    let (offsets, targets, searched) = (plan.offsets, plan.cells, &plan.searched[..]);
    let (sums, marks, mark) = (
        &mut histogram.cells[..],
        &mut histogram.marks[..],
        histogram.marked,
    );
    let mut add_one = |target: u32, row: u32| {
        accumulate(simd, &mut sums[target as usize], &cells[row as usize]);
        if mark {
            marks[target as usize] = 1;
        }
    };
    if offsets.is_empty() {
        let width = plan.slots.len();
        while let Some(run) = rows.take(4096usize.div_ceil(width)) {
            team.check()?;
            let is_searched =
                |&column: &usize| searched.get(plan.slots[column].cells().start) != Some(&0);
            for column in (0..width).filter(is_searched) {
                run.iter()
                    .for_each(|&row| add_one(targets[row as usize * width + column], row));
            }
        }
        return Ok(());
    }
    // Listed first and added after, so that rows of uneven length cost no wrong guesses while
    // the additions' cache misses are in flight.
    let mut updates = [(0u32, 0u32); 512];
    let mut add_up = |updates: &mut [(u32, u32)]| {
        let mut kept = updates.len();
        if !searched.is_empty() && !plan.is_filtered {
            kept = 0;
            for index in 0..updates.len() {
                let update = updates[index];
                updates[kept] = update;
                kept += usize::from(searched[update.0 as usize]);
            }
        }
        (updates[..kept].iter()).for_each(|&(target, row)| add_one(target, row))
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
                    add_up(&mut updates[..std::mem::take(&mut listed)]);
                }
                next += SPARSE_GROUP;
                if next >= end {
                    break;
                }
            }
        }
    }
    add_up(&mut updates[..listed]);
    Ok(())
}
