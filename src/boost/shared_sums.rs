//! Every output's sums in the leaves of a shared tree, in fixed point.

use super::finish::Finisher;
use super::leaf_rows::WAYS;
use super::sketch::{Sketch, for_blocks, is_log_odds, keep_larger};
use crate::grow::{GradStats, Totals, accumulate, add};
use crate::objective::{BLOCK, LeafRows, stretches, weigh};
use crate::reduce::{Scale, term_bits};
use crate::simd::vectorized;
use crate::{Result, memory};
use std::ops::Range;

/// A leaf's sum is imprecise if its rows have fewer units than this on average.
const PRECISE_UNITS: i64 = 1 << 16;

/// Output by output, each leaf's sums of negative gradients and hessians, where they are precise enough.
pub fn leaf_sums(
    finisher: &Finisher<'_>,
    sketch: &Sketch,
    raw: &[f64],
    totals: &[Totals],
) -> Result<Vec<Option<[f64; 2]>>> {
    let (workers, rows, leaves) = (finisher.workers, finisher.rows, totals.len());
    let largest = (workers.cluster).combine_each(memory::to_vec(&sketch.largest)?, keep_larger)?;
    let bits = term_bits(rows.total);
    let scale = |largest: f64| Scale::fitting(largest * rows.heaviest, bits);
    let scales = memory::collect(largest.iter().map(|largest| largest.map(scale)))?;

    let tasks = rows.len().div_ceil(finisher.assignment.task_rows());
    let shares = stretches(0..tasks, tasks.div_ceil(workers.team.size()).max(1));
    let sum_share = |tasks| sum_tasks(finisher, raw, (&scales, leaves), tasks);
    let mut sums = memory::table(scales.len(), leaves, [0; 2])?;
    for share in workers.team.map(shares, sum_share)? {
        (sums.iter_mut().zip(share)).for_each(|(sum, more)| *sum = add(*sum, more));
    }
    workers.cluster.sum(sums.as_flattened_mut())?;

    // Where the hessian of log odds is lost to rounding, the score is past saturation and may stay.
    let saturates = is_log_odds(finisher.stage.objective) && !finisher.layout.wide;
    memory::collect(sums.iter().enumerate().map(|(index, sum)| {
        let floor = totals[index % leaves].rows * PRECISE_UNITS;
        let real = |lane: usize| sum[lane] as f64 / scales[index / leaves][lane].units;
        (saturates || sum[0].abs().min(sum[1]) >= floor).then(|| [real(0), real(1)])
    }))
}

/// The sums of some stretches of the rows.
fn sum_tasks(
    finisher: &Finisher<'_>,
    raw: &[f64],
    (scales, leaves): (&[[Scale; 2]], usize),
    tasks: Range<usize>,
) -> Result<Vec<GradStats<2>>> {
    let (rows, size) = (finisher.rows, finisher.assignment.task_rows());
    let own = tasks.start * size..rows.len().min(tasks.end * size);
    // One more leaf takes the rows that are out of the bag, and the padding.
    let mut by_row = memory::filled(own.len() + WAYS, leaves as u32)?;
    for (task, by_row) in tasks.zip(by_row[..own.len()].chunks_mut(size)) {
        finisher.assignment.list_leaves(task, by_row);
    }
    let mut ways = memory::filled(leaves + 1, [[0; 2]; WAYS])?;
    let (mut sums, mut cells) = (
        memory::table(scales.len(), leaves, [0; 2])?,
        [[0; 2]; BLOCK],
    );
    let source = (finisher.stage.objective, rows, raw);
    for (output, (sums, &scales)) in sums.chunks_mut(leaves).zip(scales).enumerate() {
        finisher.workers.team.check()?;
        for_blocks(source, (output, own.clone()), |block, mut terms| {
            let by_row = &by_row[block.start - own.start..][..block.len().next_multiple_of(WAYS)];
            let weights = rows.weight.as_ref().map(|weight| &weight[block]);
            terms.iter_mut().for_each(|terms| weigh(terms, weights));
            let [gradient, hessian] = terms;
            vectorized!(simd => {
                for (cell, (gradient, hessian)) in cells.iter_mut().zip(gradient.iter().zip(&*hessian)) {
                    *cell = [scales[0].round(*gradient), scales[1].round(*hessian).max(1)];
                }
                let (ways, by_row) = (&mut ways[..], by_row.as_chunks::<WAYS>().0);
                for (leaves, cells) in by_row.iter().zip(cells.as_chunks::<WAYS>().0) {
                    for way in 0..WAYS {
                        accumulate(simd, &mut ways[leaves[way] as usize][way], &cells[way]);
                    }
                }
            });
        });
        for (sum, ways) in sums.iter_mut().zip(&mut ways) {
            *sum = std::mem::take(ways).into_iter().fold([0; 2], add);
        }
    }
    Ok(sums)
}
