//! The best split of a node, one feature at a time, from the cumulative sums of its bins.

use super::evaluator::SplitEvaluator;
use super::features::FeatureDraw;
use super::{categorical, random_cuts};
use crate::Result;
use crate::binning::{BinMapper, BinnedRows};
use crate::grow::histogram::Bins;
use crate::grow::inputs::TreeParams;
use crate::grow::partition::Cut;
use crate::grow::stats::GradStats;
use crate::random::Key;

/// A possible split.
pub struct Candidate<const N: usize> {
    pub feature: u32,
    pub score: f64,
    /// What features are compared by: the score, unless `split_noise` blurs it.
    merit: f64,
    rank: u64,
    drawn: bool,
    pub left: GradStats<N>,
    /// `None` if the node has no missing values.
    pub missing_left: Option<bool>,
    pub cut: Cut,
}

/// The better of two candidates. The order is total, so the order of comparison does not matter.
pub fn better<const N: usize>(
    a: Option<Candidate<N>>,
    b: Option<Candidate<N>>,
) -> Option<Candidate<N>> {
    match (a, b) {
        (Some(a), Some(b)) => Some(if a.loses_to(b.merit, b.rank, b.drawn) {
            b
        } else {
            a
        }),
        (a, b) => a.or(b),
    }
}

impl<const N: usize> Candidate<N> {
    fn loses_to(&self, merit: f64, rank: u64, drawn: bool) -> bool {
        if drawn && self.drawn && merit != self.merit {
            return merit > self.merit;
        }
        rank < self.rank
    }
}

/// What the search of one node needs to know.
pub struct SplitSearch<'a, const N: usize> {
    pub evaluator: SplitEvaluator<N>,
    pub choice: FeatureDraw<'a>,
    pub binned: &'a BinnedRows,
    pub rules: &'a TreeParams,
    /// The variance of a sum of the node's gradients, per unit of its denominator.
    pub noise: f64,
    /// The same over the whole tree.
    pub tree_noise: f64,
    /// See `TreeInputs::realised_gain`.
    pub realised_gain: &'a [f64],
    /// The loss that one row's worth of noise makes up, on the scale of `realised_gain`.
    pub noise_loss: f64,
}

impl<const N: usize> SplitSearch<'_, N> {
    /// Whether a feature could beat `best`, and if so its rank and whether it was drawn.
    #[inline]
    pub fn contends(&self, feature: u32, best: &Option<Candidate<N>>) -> Option<(u64, bool)> {
        let in_running = |&(rank, drawn): &(u64, bool)| {
            drawn || best.as_ref().is_none_or(|best| rank < best.rank)
        };
        self.choice.rank(feature).filter(in_running)
    }

    /// The noise that a feature's levels are shrunk against.
    fn level_noise(&self, feature: u32, mapper: &BinMapper) -> f64 {
        let realised_gain = self.realised_gain.get(feature as usize).unwrap_or(&0.0);
        let offered =
            (self.noise_loss * mapper.many_levels().unwrap_or(0) as f64).max(f64::MIN_POSITIVE);
        self.noise
            * self.rules.category_smoothing
            * categorical::noise_share(realised_gain / offered)
    }

    /// The root of a gain is a z-score times the noise's deviation, so it is blurred on that scale.
    fn merit(&self, score: f64, rank: u64) -> f64 {
        if self.rules.split_noise == 0.0 {
            return score;
        }
        // Three uniform numbers add up to a bell of variance 1/4.
        let uniform = |group: u32| f64::from((rank >> (16 * group)) as u16) / 65536.0 - 0.5;
        let normal = 2.0 * (uniform(0) + uniform(1) + uniform(2));
        self.evaluator.gain(score).max(0.0).sqrt()
            + self.rules.split_noise * self.tree_noise.sqrt() * normal
    }

    /// Replaces `best` if a cut of this feature is better.
    #[inline]
    pub fn consider(
        &self,
        feature: u32,
        (rank, drawn): (u64, bool),
        bins: Bins<'_, N>,
        best: &mut Option<Candidate<N>>,
    ) -> Result<()> {
        if bins.len == 0 {
            return Ok(());
        }
        let wins = |score| {
            best.as_ref()
                .is_none_or(|best| best.loses_to(self.merit(score, rank), rank, drawn))
        };
        let mapper = self.binned.mapper(feature);
        let winner = if let BinMapper::Levels { .. } = mapper {
            categorical::best_subset(
                &self.evaluator,
                bins,
                mapper,
                self.level_noise(feature, mapper),
                self.rules,
                wins,
            )?
        } else {
            let rival = best
                .as_ref()
                .filter(|best| best.drawn && self.rules.split_noise == 0.0);
            let to_beat = rival.map_or(0.0, |best| best.score);
            let sign = self
                .rules
                .monotone
                .get(feature as usize)
                .copied()
                .unwrap_or(0);
            let found = match self.rules.random_cuts {
                Some(count) => random_cuts::best_cut(
                    &self.evaluator,
                    bins,
                    mapper,
                    sign,
                    Key::new(rank),
                    count,
                    wins,
                ),
                None => self
                    .evaluator
                    .best_cut(bins, sign, to_beat)
                    .filter(|found| wins(found.score)),
            };
            found.map(|found| {
                let at_cut = bins.cumulative[found.bin][1];
                let next = (found.bin..bins.len).find(|&bin| bins.cumulative[bin][1] != at_cut);
                let cut = Cut::Between(bins.last_code(found.bin), next.map(|bin| bins.code(bin)));
                (found, cut)
            })
        };
        if let Some((found, cut)) = winner {
            *best = Some(Candidate {
                feature,
                score: found.score,
                merit: self.merit(found.score, rank),
                rank,
                drawn,
                left: found.left,
                missing_left: found.missing_left,
                cut,
            });
        }
        Ok(())
    }
}
