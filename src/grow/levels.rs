//! Categorical splits: order a node's levels by their effect, then cut that order like a number.
//!
//! With many levels, some order fits noise well. Their effects are therefore first shrunk to what
//! the spread between levels, beyond that of noise, supports: an empirical Bayes estimate.

use super::cell::{Cell, SLACK, add, subtract};
use super::gain::Judge;
use super::search::{Bins, Cut, Found};
use crate::binning::MANY_LEVELS;
use crate::{Result, memory};

/// Many levels are not sorted but dealt into this many groups by effect.
const GROUPS: usize = 64;

/// A level that the node holds.
struct Level<const N: usize> {
    code: u32,
    cell: Cell<N>,
    /// Its gradient, less its share of the node's.
    excess: f64,
    denominator: f64,
    /// Its place in the order.
    group: usize,
}

/// The best subset of a feature's levels, if its score `wins`.
pub fn best_subset<const N: usize>(
    judge: &Judge<N>,
    bins: Bins<'_, N>,
    feature_levels: usize,
    noise: f64,
    wins: impl Fn(f64) -> bool,
) -> Result<Option<(Found<N>, Cut)>> {
    let (gradient, denominator) = judge.units.sums(judge.total);
    let mean = gradient / denominator;
    let mut levels = memory::with_capacity(bins.len)?;
    let mut before = [0; N];
    for (bin, &through) in bins.cumulative[..bins.len].iter().enumerate() {
        if through[1] != before[1] {
            let cell = subtract(through, std::mem::replace(&mut before, through));
            let (gradient, denominator) = judge.units.sums(cell);
            levels.push(Level {
                code: bins.code(bin),
                cell,
                excess: gradient - mean * denominator,
                denominator,
                group: 0,
            });
        }
    }

    let mut groups = [[0; N]; GROUPS + SLACK];
    let len = if feature_levels <= MANY_LEVELS {
        levels.sort_by(|a, b| (a.excess / a.denominator).total_cmp(&(b.excess / b.denominator)));
        for (group, level) in levels.iter_mut().enumerate() {
            (level.group, groups[group]) = (group, level.cell);
        }
        levels.len()
    } else {
        deal_shrunk(&mut levels, noise, &mut groups)
    };
    if len == 0 {
        return Ok(None);
    }
    for group in 1..len {
        groups[group] = add(groups[group], groups[group - 1]);
    }
    let order = Bins {
        cumulative: &groups,
        len,
        codes: None,
    };
    let Some(mut found) = order
        .best_cut(judge, 0, 0.0)
        .filter(|found| wins(found.score))
    else {
        return Ok(None);
    };

    // The smaller side is listed and goes left, so levels that the node lacks join the larger.
    let low_side = judge.units.rows(groups[found.bin]) * 2 <= judge.units.rows(before);
    levels.retain(|level| (level.group <= found.bin) == low_side);
    found.missing_left = found.missing_left.map(|left| left == low_side);
    let missing = if found.missing_left == Some(true) {
        bins.missing(judge.total)
    } else {
        [0; N]
    };
    found.left = levels.iter().map(|level| level.cell).fold(missing, add);
    let mut codes = memory::collect(levels.iter().map(|level| level.code))?;
    codes.sort_unstable();
    Ok(Some((found, Cut::Bins(codes))))
}

/// Sums the levels into groups by shrunk effect, and returns how many groups there are: none if
/// the levels differ no more than noise would make them.
fn deal_shrunk<const N: usize>(
    levels: &mut [Level<N>],
    noise: f64,
    groups: &mut [Cell<N>],
) -> usize {
    let spread: f64 = levels
        .iter()
        .map(|l| l.excess * l.excess / l.denominator)
        .sum();
    let denominator: f64 = levels.iter().map(|level| level.denominator).sum();
    let signal = (spread - noise * levels.len().saturating_sub(1) as f64) / denominator;
    if levels.is_empty() || signal <= 0.0 {
        return 0;
    }
    let prior = noise / signal;
    let effect = |level: &Level<N>| level.excess / (level.denominator + prior);
    let widest = levels
        .iter()
        .map(|level| effect(level).abs())
        .fold(f64::MIN_POSITIVE, f64::max);
    let middle = GROUPS as f64 / 2.0;
    let mut removed = 0i64;
    for level in levels {
        let effect = effect(level);
        // The square root keeps a few extreme levels from crowding the rest into one group.
        let place = (effect.abs() / widest).sqrt().copysign(effect);
        level.group = ((middle + middle * place) as usize).min(GROUPS - 1);
        let mut cell = level.cell;
        let shrinkage = (effect * prior) as i64;
        cell[0] = cell[0].wrapping_sub(shrinkage);
        removed = removed.wrapping_add(shrinkage);
        groups[level.group] = add(groups[level.group], cell);
    }
    // The node's total must stay: what was removed goes back, in proportion to the denominators.
    let lanes: f64 = groups.iter().map(|cell| cell[1] as f64).sum();
    for cell in groups {
        cell[0] = cell[0].wrapping_add((removed as f64 * (cell[1] as f64 / lanes)) as i64);
    }
    GROUPS
}
