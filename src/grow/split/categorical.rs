//! Categorical splits: order a node's levels by their effect, then cut that order like a number.
//!
//! With many levels, some order fits noise well. Their effects are therefore first shrunk to what
//! the spread between levels, beyond that of noise, supports: an empirical Bayes estimate.

use super::evaluator::{BestCut, SplitEvaluator};
use crate::binning::BinMapper;
use crate::grow::histogram::{Bins, Codes};
use crate::grow::inputs::TreeParams;
use crate::grow::partition::Cut;
use crate::grow::stats::{GradStats, SLACK, add, subtract};
use crate::{Result, memory};

/// Many levels are not sorted but put into this many groups by effect.
const GROUPS: usize = 64;
/// The group of levels with no effect.
const NEUTRAL: usize = GROUPS / 2;
/// Effects are shrunk at least as if each level had this many more rows with no effect.
const PRIOR_ROWS: f64 = 20.0;
/// The most that earlier fitting lowers the allowance for noise.
const MOST_RELIEF: f64 = 0.7;

/// The share of the noise to allow for. Fitting a level's effect also fits some of its noise, so
/// later stages see less spread than noise alone would give, and would stop short. `realised_gain` is the
/// loss that splits on the feature have removed, as a multiple of what noise alone would offer.
/// The allowance falls more slowly than the spread, so a feature that is all noise stays shut out.
pub fn noise_share(realised_gain: f64) -> f64 {
    1.0 - (0.9 * realised_gain).min(MOST_RELIEF)
}

/// A level that the node holds.
struct Level<const N: usize> {
    bin: u32,
    cell: GradStats<N>,
    /// Its gradient, less its share of the node's.
    excess: f64,
    denominator: f64,
    /// Its place in the order.
    group: u32,
}

/// The best subset of a feature's levels, if its score `wins`.
pub fn best_subset<const N: usize>(
    evaluator: &SplitEvaluator<N>,
    bins: Bins<'_, N>,
    mapper: &BinMapper,
    noise: f64,
    rules: &TreeParams,
    wins: impl Fn(f64) -> bool,
) -> Result<Option<(BestCut<N>, Cut)>> {
    let (gradient, denominator) = evaluator.scales.sums(evaluator.total);
    let mean = gradient / denominator;
    // Found without branches: in a deep node, which levels are present is close to random.
    let mut present = memory::filled(bins.len, 0u32)?;
    let (mut count, mut last) = (0, 0);
    for (bin, cell) in bins.cumulative[..bins.len].iter().enumerate() {
        present[count] = bin as u32;
        count += usize::from(std::mem::replace(&mut last, cell[1]) != cell[1]);
    }
    let (mut before, mut groups) = ([0; N], [[0; N]; GROUPS + SLACK]);
    let mut levels = memory::collect(present[..count].iter().filter_map(|&bin| {
        let through = bins.cumulative[bin as usize];
        let cell = subtract(through, std::mem::replace(&mut before, through));
        if mapper.level(bins.code(bin as usize)).is_none() {
            groups[NEUTRAL] = add(groups[NEUTRAL], cell);
            return None;
        }
        let (gradient, denominator) = evaluator.scales.sums(cell);
        Some(Level {
            bin,
            cell,
            excess: gradient - mean * denominator,
            denominator,
            group: 0,
        })
    }))?;

    let has_many_levels = mapper.many_levels().is_some();
    let len = if !has_many_levels {
        levels.sort_by(|a, b| (a.excess / a.denominator).total_cmp(&(b.excess / b.denominator)));
        for (group, level) in levels.iter_mut().enumerate() {
            (level.group, groups[group]) = (group as u32, level.cell);
        }
        levels.len()
    } else {
        let least_prior = PRIOR_ROWS * denominator / evaluator.scales.rows(evaluator.total) as f64;
        match rules.max_split_levels {
            Some(most) => {
                let prior = least_prior * rules.category_smoothing;
                group_standouts(&mut levels, most, prior, &mut groups)
            }
            None => group_by_shrunk_effect(&mut levels, noise, least_prior, &mut groups),
        }
        GROUPS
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
        codes: Codes::All,
    };
    let Some(mut found) = evaluator
        .best_cut(order, 0, 0.0)
        .filter(|found| wins(found.score))
    else {
        return Ok(None);
    };

    // The listed levels go left. Those that the node lacks, and rare ones, are not listed, so the
    // right is the side of no effect or, with few levels, the larger side.
    let low_side = match has_many_levels {
        true => found.bin < NEUTRAL,
        false => evaluator.scales.rows(groups[found.bin]) * 2 <= evaluator.scales.rows(before),
    };
    levels.retain(|level| (level.group as usize <= found.bin) == low_side);
    found.missing_left = found.missing_left.map(|left| left == low_side);
    let missing = if found.missing_left == Some(true) {
        bins.missing(evaluator.total)
    } else {
        [0; N]
    };
    found.left = levels.iter().map(|level| level.cell).fold(missing, add);
    let mut codes = memory::collect(levels.iter().map(|level| bins.code(level.bin as usize)))?;
    codes.sort_unstable();
    Ok(Some((found, Cut::Bins(codes))))
}

/// Gives a group of its own to each of the `most` levels that stand out furthest on either side, the
/// furthest outermost. The rest are neutral, so a split peels off a few levels and fits little noise.
fn group_standouts<const N: usize>(
    levels: &mut [Level<N>],
    most: usize,
    prior: f64,
    groups: &mut [GradStats<N>],
) {
    let mut sides = [[(0.0, usize::MAX); NEUTRAL]; 2];
    for (index, level) in levels.iter_mut().enumerate() {
        level.group = NEUTRAL as u32;
        let strength = level.excess * level.excess / (level.denominator + prior);
        let side = &mut sides[usize::from(level.excess > 0.0)][..most];
        if strength > side[most - 1].0 {
            let place = side.partition_point(|rival| rival.0 >= strength);
            side.copy_within(place..most - 1, place + 1);
            side[place] = (strength, index);
        }
    }
    for (place, (low, high)) in sides[0].iter().zip(&sides[1]).enumerate() {
        for (index, group) in [(low.1, place), (high.1, GROUPS - 1 - place)] {
            if let Some(level) = levels.get_mut(index) {
                level.group = group as u32;
            }
        }
    }
    for level in levels {
        groups[level.group as usize] = add(groups[level.group as usize], level.cell);
    }
}

/// Sums the levels into groups by shrunk effect. If they differ no more than noise would make
/// them, all are neutral, and only missing values can be split off.
fn group_by_shrunk_effect<const N: usize>(
    levels: &mut [Level<N>],
    noise: f64,
    least_prior: f64,
    groups: &mut [GradStats<N>],
) {
    let spread: f64 = levels
        .iter()
        .map(|l| l.excess * l.excess / l.denominator)
        .sum();
    let denominator: f64 = levels.iter().map(|level| level.denominator).sum();
    let signal = (spread - noise * levels.len().saturating_sub(1) as f64) / denominator;
    let prior = if signal > 0.0 {
        (noise / signal).max(least_prior)
    } else {
        f64::INFINITY
    };
    if prior == f64::INFINITY {
        for level in levels {
            (level.group, groups[NEUTRAL]) = (NEUTRAL as u32, add(groups[NEUTRAL], level.cell));
        }
        return;
    }
    // From here on `excess` is the level's shrunk effect.
    let mut widest = f64::MIN_POSITIVE;
    for level in levels.iter_mut() {
        level.excess /= level.denominator + prior;
        widest = if level.excess.abs() > widest {
            level.excess.abs()
        } else {
            widest
        };
    }
    let (middle, narrowing) = (NEUTRAL as f32 + 0.5, 1.0 / widest);
    let mut removed = 0i64;
    for level in levels {
        // The square root keeps a few extreme levels from crowding the rest into one group.
        let effect = (level.excess * narrowing) as f32;
        let group =
            ((middle + middle * effect.abs().sqrt().copysign(effect)) as usize).min(GROUPS - 1);
        let mut cell = level.cell;
        let shrinkage = (level.excess * prior) as i64;
        cell[0] = cell[0].wrapping_sub(shrinkage);
        removed = removed.wrapping_add(shrinkage);
        (level.group, groups[group]) = (group as u32, add(groups[group], cell));
    }
    // The node's total must stay: what was removed goes back, in proportion to the denominators.
    let lanes: f64 = groups.iter().map(|cell| cell[1] as f64).sum();
    for cell in groups {
        cell[0] = cell[0].wrapping_add((removed as f64 * (cell[1] as f64 / lanes)) as i64);
    }
}
