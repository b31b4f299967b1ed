//! Where the edges of a numeric feature's bins go.

use super::mapper::between;
use super::sample::Run;
use crate::math::{exp, ln};
use std::collections::BinaryHeap;

/// Each tail may take one bin in this many.
const TAIL_PART: usize = 8;
/// A bin in a tail weighs at least this share of all that lies further out.
const TAIL_GROWTH: f64 = 1.0 / 3.0;

/// The edges of at most `max_bins` bins for some ascending values. Bins hold about equal weights,
/// except that they shrink towards both ends, and that `tail_share` of them come from halving the widest.
pub fn place(runs: &[Run], max_bins: usize, tail_share: f64) -> Vec<f64> {
    let by_weight = max_bins - (tail_share * (max_bins - 1) as f64) as usize;
    let mut starts = Vec::from_iter(1..runs.len().min(max_bins));
    if runs.len() > max_bins {
        let weights = full_and_light(runs, by_weight);
        starts = tail(runs[..runs.len() - 1].iter(), weights, by_weight);
        let first = starts.last().map_or(0, |&first| first);
        let high = tail(runs[first + 1..].iter().rev(), weights, by_weight);
        let end = runs.len() - high.last().unwrap_or(&0);
        let middle = equal_weights(&runs[first..end], by_weight - starts.len() - high.len());
        starts.extend(middle.iter().map(|start| first + start));
        starts.extend(high.iter().rev().map(|taken| runs.len() - taken));
        halve_widest(
            runs,
            &mut starts,
            if by_weight < max_bins { max_bins } else { 0 },
        );
    }
    let edge_before = |start: usize| between(runs[start - 1].0, runs[start].0);
    starts.into_iter().map(edge_before).collect()
}

/// The weight that fills one of so many bins, and the total of the values that weigh less.
fn full_and_light(runs: &[Run], bins: usize) -> (f64, f64) {
    // Several partial sums, since one would wait for each addition.
    let total = |limit: f64| {
        let mut sums = [0.0; 8];
        for runs in runs.chunks(8) {
            (sums.iter_mut().zip(runs))
                .for_each(|(sum, run)| *sum += if run.1 < limit { run.1 } else { 0.0 });
        }
        sums.iter().sum::<f64>()
    };
    let full = total(f64::INFINITY) / bins as f64;
    (full, total(full))
}

/// Going in from one end, the number of runs up to the end of each bin of the tail. The bins grow
/// geometrically up to the usual weight, so the rarer an extreme event, the finer the bins around it.
fn tail<'a>(
    inwards: impl Iterator<Item = &'a Run> + Clone,
    (full, light): (f64, f64),
    bins: usize,
) -> Vec<usize> {
    let (most, usual) = (bins / TAIL_PART, light / bins as f64);
    let first = inwards
        .clone()
        .map(|run| run.1)
        .find(|&weight| weight < full);
    let span = usual / TAIL_GROWTH / first.unwrap_or(usual);
    let growth = TAIL_GROWTH.max(exp(ln(span) / most as f64) - 1.0);
    let (mut ends, mut beyond, mut filled) = (Vec::new(), 0.0, 0.0);
    for (taken, &(_, weight)) in (1..).zip(inwards) {
        if ends.len() == most || growth * beyond >= usual {
            break;
        }
        // A value that fills a bin, such as a code for "unknown", is no part of the tail.
        filled += if weight < full { weight } else { 0.0 };
        if filled >= growth * beyond || weight >= full {
            ends.push(taken);
            beyond += std::mem::take(&mut filled);
        }
    }
    ends
}

/// The first run of each bin but the first. A value frequent enough to fill a bin gets one to itself.
fn equal_weights(runs: &[Run], max_bins: usize) -> Vec<usize> {
    let (full, mut light) = full_and_light(runs, max_bins);
    let is_heavy = |run: &Run| run.1 >= full;
    let mut heavy_left = runs.iter().filter(|run| is_heavy(run)).count();
    let (mut starts, mut filled) = (Vec::new(), 0.0);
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
            || (2.0 * filled + pair[1].1) * light_bins as f64 > 2.0 * light;
        if closes {
            starts.push(index + 1);
            light -= std::mem::take(&mut filled);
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
        let mut values = [sample, &vec![0.0; zeros]].concat();
        values.sort_by(f64::total_cmp);
        let runs = values
            .chunk_by(|a, b| a == b)
            .map(|run| (run[0], run.len() as f64));
        place(&Vec::from_iter(runs), max_bins, tail_share)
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
    fn every_share_of_a_tail_has_an_edge_nearby() {
        let mut sample: Vec<f64> = (1..=100_000).map(f64::from).collect();
        sample.extend([-9999.0; 5000]);
        let edges = edges(&sample, 0, 255, 0.0);
        assert_eq!(edges.len(), 254);
        for rows in (1..2000).map(f64::from) {
            for wanted in [rows + 0.5, 100_000.5 - rows] {
                assert!(
                    edges.iter().any(|edge| (edge - wanted).abs() <= rows / 5.0),
                    "{wanted}"
                );
            }
        }
    }

    #[test]
    fn far_values_are_cut_off_one_by_one() {
        let mut sample: Vec<f64> = (1..=97).map(f64::from).collect();
        sample.extend([-9999.0, 503.0, f64::INFINITY]);
        assert_eq!(edges(&sample, 0, 5, 0.75), [-4999.0, 49.5, 300.0, 503.0]);
    }
}
