//! The few random cuts that a node tries in place of all, under `random_cuts`.

use super::evaluator::{BestCut, SplitEvaluator};
use crate::binning::BinMapper;
use crate::grow::histogram::{Bins, Codes};
use crate::grow::stats::SLACK;
use crate::params::MOST_RANDOM_CUTS;
use crate::random::Key;

/// The best of `count` random cuts, and of the one that parts missing values from the rest, if its
/// score `wins`.
///
/// Cuts are drawn in turn evenly over the node's rows and over its range of values. The first copes with
/// skewed features, and the second finds gaps and tails. Neither depends on how bins are stored.
pub fn best_cut<const N: usize>(
    evaluator: &SplitEvaluator<N>,
    bins: Bins<'_, N>,
    mapper: &BinMapper,
    sign: i8,
    key: Key,
    count: usize,
    wins: impl Fn(f64) -> bool,
) -> Option<BestCut<N>> {
    let cumulative = &bins.cumulative[..bins.len];
    let rows_through = |bin: usize| evaluator.scales.rows(cumulative[bin]);
    let bin_of_row =
        |row: i64| cumulative.partition_point(|&cell| evaluator.scales.rows(cell) < row);
    let present = rows_through(bins.len - 1);
    let (first, last) = (bin_of_row(1), bin_of_row(present));
    if first >= last && present == evaluator.scales.rows(evaluator.total) {
        return None;
    }
    let count = if first < last { count } else { 0 };
    let mut cuts = [last; MOST_RANDOM_CUTS + 1];
    for (cut, index) in cuts[..count].iter_mut().zip(1 + key.draw(0) % 2..) {
        let share = f64::from(key.draw(index) as u32) / (1u64 << 32) as f64;
        *cut = match index % 2 {
            0 => bin_of_row(1 + (share * rows_through(last - 1) as f64) as i64),
            _ => bins.last_up_to(mapper.cut_by_value(bins.code(first), bins.code(last), share)),
        };
    }
    cuts[..count].sort_unstable();
    let mut sums = [[0; N]; MOST_RANDOM_CUTS + 1 + SLACK];
    for (sum, &bin) in sums.iter_mut().zip(&cuts[..=count]) {
        *sum = cumulative[bin];
    }
    let drawn = Bins {
        cumulative: &sums,
        len: count + 1,
        codes: Codes::All,
    };
    let mut found = evaluator
        .best_cut(drawn, sign, 0.0)
        .filter(|found| wins(found.score))?;
    // As with all cuts, the left side ends at a bin that holds rows.
    found.bin = bin_of_row(rows_through(cuts[found.bin]));
    Some(found)
}
