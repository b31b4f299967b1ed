//! Where the edges of a numeric feature's bins go.

use super::mapper::{between, sorted};
use crate::{Result, memory};
use std::collections::BinaryHeap;

/// A distinct value, and how many sampled rows have it.
type Run = (f64, usize);

/// The edges of at most `max_bins` bins, from sampled non-zero values and a count of zeros. Bins
/// hold about equal counts, except for the `tail_share` of them that come from halving the widest.
pub fn place(sample: Vec<f64>, zeros: usize, max_bins: usize, tail_share: f64) -> Result<Vec<f64>> {
    let sample = sorted(sample);
    let mut runs: Vec<Run> = memory::with_capacity(sample.len() + 1)?;
    runs.extend(
        sample
            .chunk_by(|a, b| a == b)
            .map(|run| (run[0], run.len())),
    );
    if zeros > 0 {
        runs.insert(runs.partition_point(|run| run.0 < 0.0), (0.0, zeros));
    }
    let spare = (tail_share * (max_bins - 1) as f64) as usize;
    let mut starts = equal_counts(&runs, max_bins - spare);
    if spare > 0 {
        halve_widest(&runs, &mut starts, max_bins);
    }
    let edge_before = |start: usize| between(runs[start - 1].0, runs[start].0);
    Ok(starts.into_iter().map(edge_before).collect())
}

/// The first run of each bin but the first. A value frequent enough to fill a bin gets one to itself.
fn equal_counts(runs: &[Run], max_bins: usize) -> Vec<usize> {
    let rows: usize = runs.iter().map(|run| run.1).sum();
    let full = rows.div_ceil(max_bins);
    let is_heavy = |run: &Run| run.1 >= full;
    let mut light_rows: usize = runs
        .iter()
        .filter(|run| !is_heavy(run))
        .map(|run| run.1)
        .sum();
    let mut heavy_left = runs.iter().filter(|run| is_heavy(run)).count();
    let (mut starts, mut filled) = (Vec::new(), 0);
    for (index, pair) in runs.windows(2).enumerate() {
        let bins_left = max_bins - starts.len();
        if bins_left == 1 {
            break;
        }
        if is_heavy(&pair[0]) {
            heavy_left -= 1;
        } else {
            filled += pair[0].1;
        }
        let light_bins = bins_left.saturating_sub(heavy_left).max(1);
        let closes = runs.len() - index <= bins_left
            || pair.iter().any(is_heavy)
            || (2 * filled + pair[1].1) * light_bins > 2 * light_rows;
        if closes {
            starts.push(index + 1);
            light_rows -= std::mem::take(&mut filled);
        }
    }
    starts
}

/// Cuts the bin whose values lie furthest apart at their middle, until there are `max_bins`. Unlike
/// a grid of equal widths, this spends just one cut on a stray value such as -9999.
fn halve_widest(runs: &[Run], starts: &mut Vec<usize>, max_bins: usize) {
    let half = |run: &Run| run.0.clamp(f64::MIN, f64::MAX) / 2.0;
    // The bits of a width order as the width does.
    let entry = |first: usize, end: usize| {
        let width = || half(&runs[end - 1]) - half(&runs[first]);
        (end - first > 1).then(|| (width().to_bits(), first, end))
    };
    let bounds = [&[0], &starts[..], &[runs.len()]].concat();
    let mut widest: BinaryHeap<_> = (bounds.windows(2))
        .filter_map(|bin| entry(bin[0], bin[1]))
        .collect();
    while starts.len() + 1 < max_bins
        && let Some((_, first, end)) = widest.pop()
    {
        let middle = half(&runs[first]) + half(&runs[end - 1]);
        let start = first + 1 + runs[first + 1..end - 1].partition_point(|run| run.0 <= middle);
        starts.push(start);
        widest.extend(entry(first, start).into_iter().chain(entry(start, end)));
    }
    starts.sort_unstable();
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edges(sample: &[f64], zeros: usize, max_bins: usize, tail_share: f64) -> Vec<f64> {
        place(sample.to_vec(), zeros, max_bins, tail_share).unwrap()
    }

    #[test]
    fn few_values_get_a_bin_each() {
        let sample = [3.0, -1.0, 3.0, 3.0, 3.0, f64::INFINITY, f64::NEG_INFINITY];
        for share in [0.0, 0.5, 1.0] {
            let expected = [f64::NEG_INFINITY, -0.5, 1.5, 3.0];
            assert_eq!(edges(&sample, 1, 5, share), expected);
            assert!(edges(&[], 0, 5, share).is_empty());
        }
    }

    #[test]
    fn a_frequent_value_leaves_the_other_bins_to_the_rest() {
        let sample: Vec<f64> = (1..=100).map(f64::from).collect();
        assert_eq!(edges(&sample, 10_000, 5, 0.0), [0.5, 25.5, 50.5, 75.5]);
    }

    #[test]
    fn far_values_are_cut_off_one_by_one() {
        let mut sample: Vec<f64> = (1..=97).map(f64::from).collect();
        sample.extend([-9999.0, 503.0, f64::INFINITY]);
        assert_eq!(edges(&sample, 0, 5, 0.75), [-4999.0, 49.5, 300.0, 503.0]);
    }
}
