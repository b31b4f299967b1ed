//! Categorical splits: order a node's levels by their effect, then cut that order like a number.
//!
//! With many levels, some order fits noise well. Their effects are therefore first shrunk to what
//! the spread between levels, beyond that of noise, supports: an empirical Bayes estimate.

use super::evaluator::{BestCut, SplitEvaluator};
use crate::binning::BinMapper;
use crate::grow::histogram::{Bins, Codes};
use crate::grow::inputs::TreeParams;
use crate::grow::partition::Cut;
use crate::grow::stats::{GradStats, SLACK, add};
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
struct Level {
    bin: u32,
    /// Its gradient, less its share of the node's.
    excess: f64,
    denominator: f64,
    /// Its place in the order.
    group: u32,
}

impl Level {
    #[inline]
    fn by_value(&self, other: &Level) -> std::cmp::Ordering {
        (self.excess / self.denominator).total_cmp(&(other.excess / other.denominator))
    }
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
    let (mut levels, mut groups) = (memory::with_capacity(count)?, [[0; N]; GROUPS + SLACK]);
    for &bin in &present[..count] {
        let cell = bins.cell(bin as usize);
        if mapper.level(bins.code(bin as usize)).is_none() {
            groups[NEUTRAL] = add(groups[NEUTRAL], cell);
            continue;
        }
        let (gradient, denominator) = evaluator.scales.sums(cell);
        levels.push(Level {
            bin,
            excess: gradient - mean * denominator,
            denominator,
            group: NEUTRAL as u32,
        });
    }
    let (all, cell_of) = (bins.cumulative[bins.len - 1], |level: &Level| {
        bins.cell(level.bin as usize)
    });

    let has_many_levels = mapper.many_levels().is_some();
    let len = if !has_many_levels {
        levels.sort_by(Level::by_value);
        for (group, level) in levels.iter_mut().enumerate() {
            (level.group, groups[group]) = (group as u32, cell_of(level));
        }
        levels.len()
    } else {
        let least_prior = PRIOR_ROWS * denominator / evaluator.scales.rows(evaluator.total) as f64;
        match rules.max_split_levels {
            Some(most) => {
                let prior = least_prior * rules.category_smoothing;
                group_standouts(&mut levels, most, prior);
                for level in &levels {
                    groups[level.group as usize] =
                        add(groups[level.group as usize], cell_of(level));
                }
            }
            None => match prior_of(&levels, noise, least_prior) {
                Some(prior) => group_by_shrunk_effect(&mut levels, bins, prior, &mut groups),
                None => groups[NEUTRAL] = all,
            },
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
        false => evaluator.scales.rows(groups[found.bin]) * 2 <= evaluator.scales.rows(all),
    };
    levels.retain(|level| (level.group as usize <= found.bin) == low_side);
    found.missing_left = found.missing_left.map(|left| left == low_side);
    let missing = if found.missing_left == Some(true) {
        bins.missing(evaluator.total)
    } else {
        [0; N]
    };
    found.left = levels.iter().map(cell_of).fold(missing, add);
    let mut codes = memory::collect(levels.iter().map(|level| bins.code(level.bin as usize)))?;
    codes.sort_unstable();
    Ok(Some((found, Cut::Bins(codes))))
}

/// Gives a group of its own to each of the `most` levels that stand out furthest on either side, the
/// furthest outermost. The rest are neutral, so a split peels off a few levels and fits little noise.
fn group_standouts(levels: &mut [Level], most: usize, prior: f64) {
    let mut sides = [[(0.0, usize::MAX); NEUTRAL]; 2];
    for (index, level) in levels.iter().enumerate() {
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
}

/// The denominator that each level's effect is shrunk by, unless the levels differ no more than noise
/// would make them. Then all are neutral, and only missing values can be split off.
fn prior_of(levels: &[Level], noise: f64, least: f64) -> Option<f64> {
    let (spread, denominator) = levels.iter().fold((0.0, 0.0), |sums, level| {
        (
            sums.0 + level.excess * level.excess / level.denominator,
            sums.1 + level.denominator,
        )
    });
    let signal = (spread - noise * levels.len().saturating_sub(1) as f64) / denominator;
    Some((noise / signal).max(least)).filter(|&prior| signal > 0.0 && prior < f64::INFINITY)
}

/// Sums the levels into groups by shrunk effect.
fn group_by_shrunk_effect<const N: usize>(
    levels: &mut [Level],
    bins: Bins<'_, N>,
    prior: f64,
    groups: &mut [GradStats<N>],
) {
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
    // Loops of their own, so that the long calculations of many levels overlap.
    for level in levels.iter_mut() {
        // The square root keeps a few extreme levels from crowding the rest into one group.
        let effect = (level.excess * narrowing) as f32;
        level.group = (middle + middle * effect.abs().sqrt().copysign(effect))
            .min((GROUPS - 1) as f32) as u8 as u32;
    }
    let mut removed = 0i64;
    for level in levels {
        let (mut cell, shrinkage) = (bins.cell(level.bin as usize), (level.excess * prior) as i64);
        cell[0] = cell[0].wrapping_sub(shrinkage);
        removed = removed.wrapping_add(shrinkage);
        groups[level.group as usize] = add(groups[level.group as usize], cell);
    }
    // The node's total must stay: what was removed goes back, in proportion to the denominators.
    let lanes: f64 = groups.iter().map(|cell| cell[1] as f64).sum();
    for cell in groups {
        cell[0] = cell[0].wrapping_add((removed as f64 * (cell[1] as f64 / lanes)) as i64);
    }
}
