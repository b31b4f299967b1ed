//! The best split of a node, one feature at a time, from the cumulative sums of its bins.

use super::cell::{Cell, add, subtract};
use super::features::Choice;
use super::gain::Judge;
use super::{drawn, levels};
use crate::Result;
use crate::binning::{Binner, Entry, code_of};
use crate::random::Key;

/// Which present values go left.
pub enum Cut {
    /// Those up to the first code. The second is the next that the node holds, if any.
    Between(u32, Option<u32>),
    /// These codes of a categorical feature, ascending.
    Bins(Vec<u32>),
}

/// A possible split.
pub struct Candidate<const N: usize> {
    pub feature: u32,
    pub score: f64,
    /// What features are compared by: the score, unless `split_noise` blurs it.
    merit: f64,
    rank: u64,
    drawn: bool,
    pub left: Cell<N>,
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

/// A node's bins of one feature, without the missing values.
#[derive(Clone, Copy)]
pub struct Bins<'a, const N: usize> {
    /// The running sum, with [`super::cell::SLACK`] more cells after it.
    pub cumulative: &'a [Cell<N>],
    pub len: usize,
    pub codes: Codes<'a>,
}

/// Where each bin's code is found.
#[derive(Clone, Copy)]
pub enum Codes<'a> {
    /// It is the bin's index.
    All,
    Listed(&'a [u32]),
    InEntries(&'a [Entry]),
}

/// The best cut of some bins.
pub struct Found<const N: usize> {
    pub score: f64,
    /// The last bin on the left.
    pub bin: usize,
    pub left: Cell<N>,
    pub missing_left: Option<bool>,
}

impl<const N: usize> Bins<'_, N> {
    pub fn code(&self, bin: usize) -> u32 {
        match self.codes {
            Codes::All => bin as u32,
            Codes::Listed(codes) => codes[bin],
            Codes::InEntries(entries) => code_of(entries[bin]),
        }
    }

    /// The last bin whose code is at most `code`. The first one's must be.
    pub fn last_up_to(&self, code: u32) -> usize {
        match self.codes {
            Codes::All => code as usize,
            Codes::Listed(codes) => codes[..self.len].partition_point(|&own| own <= code) - 1,
            Codes::InEntries(entries) => {
                entries[..self.len].partition_point(|&entry| code_of(entry) <= code) - 1
            }
        }
    }

    /// The sum of the rows that miss this feature.
    pub fn missing(&self, total: Cell<N>) -> Cell<N> {
        subtract(total, self.cumulative[self.len - 1])
    }

    /// Tries missing values on the right, and then on the left. Cuts below `to_beat` may be passed over.
    #[inline]
    pub fn best_cut(&self, judge: &Judge<N>, sign: i8, to_beat: f64) -> Option<Found<N>> {
        let missing = self.missing(judge.total);
        let has_missing = judge.units.rows(missing) > 0;
        let try_side = |first: usize, base: Cell<N>, missing_left: bool| {
            let (score, bin) = judge.best(
                &self.cumulative[first..],
                self.len - first,
                base,
                sign,
                to_beat,
            )?;
            Some(Found {
                score,
                bin: first + bin,
                left: add(base, self.cumulative[first + bin]),
                missing_left: has_missing.then_some(missing_left),
            })
        };
        let right = try_side(0, [0; N], false);
        if !has_missing {
            return right;
        }
        // Missing values alone on the left would only mirror a cut already tried.
        let first = self.cumulative[..self.len].partition_point(|cell| cell[1] == 0);
        match (right, try_side(first, missing, true)) {
            (Some(right), Some(left)) => Some(if left.score > right.score {
                left
            } else {
                right
            }),
            (right, left) => right.or(left),
        }
    }
}

/// What the search of one node needs to know.
pub struct Search<'a, const N: usize> {
    pub judge: Judge<N>,
    pub choice: Choice,
    pub binners: &'a [Binner],
    pub rules: &'a super::Rules,
    /// The variance of a sum of the node's gradients, per unit of its denominator.
    pub noise: f64,
    /// The same over the whole tree.
    pub tree_noise: f64,
    /// See [`super::Seed::fitted`].
    pub fitted: &'a [f64],
    /// The loss that one row's worth of noise makes up, on the scale of `fitted`.
    pub noise_loss: f64,
}

impl<const N: usize> Search<'_, N> {
    /// Whether a feature could beat `best`, and if so its rank and whether it was drawn.
    #[inline]
    pub fn contends(&self, feature: u32, best: &Option<Candidate<N>>) -> Option<(u64, bool)> {
        let in_running = |&(rank, drawn): &(u64, bool)| {
            drawn || best.as_ref().is_none_or(|best| rank < best.rank)
        };
        self.choice.rank(feature).filter(in_running)
    }

    /// The noise that a feature's levels are shrunk against.
    fn level_noise(&self, feature: u32, binner: &Binner) -> f64 {
        let fitted = self.fitted.get(feature as usize).unwrap_or(&0.0);
        let offered = (self.noise_loss * binner.bins() as f64).max(f64::MIN_POSITIVE);
        self.noise * self.rules.category_smoothing * levels::noise_share(fitted / offered)
    }

    /// The root of a gain is a z-score times the noise's deviation, so it is blurred on that scale.
    fn merit(&self, score: f64, rank: u64) -> f64 {
        if self.rules.split_noise == 0.0 {
            return score;
        }
        // Three uniform numbers add up to a bell of variance 1/4.
        let uniform = |part: u32| f64::from((rank >> (16 * part)) as u16) / 65536.0 - 0.5;
        let normal = 2.0 * (uniform(0) + uniform(1) + uniform(2));
        self.judge.gain(score).max(0.0).sqrt()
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
        let binner = &self.binners[feature as usize];
        let winner = if let Binner::Levels { .. } = binner {
            levels::best_subset(
                &self.judge,
                bins,
                binner,
                self.level_noise(feature, binner),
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
                Some(count) => {
                    drawn::best_cut(&self.judge, bins, binner, sign, Key::new(rank), count, wins)
                }
                None => bins
                    .best_cut(&self.judge, sign, to_beat)
                    .filter(|found| wins(found.score)),
            };
            found.map(|found| {
                let at_cut = bins.cumulative[found.bin][1];
                let next = (found.bin..bins.len).find(|&bin| bins.cumulative[bin][1] != at_cut);
                let cut = Cut::Between(bins.code(found.bin), next.map(|bin| bins.code(bin)));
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
