//! The value of each leaf: a Newton step or a line search, shrunk by the learning rate.

use super::quantize::Lanes;
use super::rows::{quantiles, weigh};
use super::tree::Target;
use crate::grow::{Sapling, Totals};
use crate::loss::{self, BLOCK, LeafRule};
use crate::params::Params;
use crate::reduce::{Sum, Workers};
use crate::{Result, memory};

/// On a log scale, a Newton step no longer than this cannot raise its leaf's loss.
const SAFE_STEP: f64 = 1.0;
/// A step longer than this is far past saturation: e^-40 is lost beside 1 in a double.
const LONGEST_STEP: f64 = 40.0;
/// About how many rows make one task.
const TASK_ROWS: usize = 1 << 13;

/// Sets the leaves of one tree. Leaves are numbered as in `nodes`.
pub struct Leaves<'a> {
    pub workers: Workers<'a>,
    pub params: &'a Params,
    pub target: Target<'a>,
    pub lanes: Lanes,
    pub sapling: &'a Sapling<'a>,
    /// The node index of each leaf.
    pub nodes: &'a [usize],
}

/// Given a leaf and some of its rows' labels and raw scores, writes two terms for each row.
type Terms<'a> = dyn Fn(usize, &[f64], &[f64], &mut [f64], &mut [f64]) + Sync + 'a;

impl Leaves<'_> {
    fn totals(&self, leaf: usize) -> Totals {
        self.sapling.nodes[self.nodes[leaf]].totals
    }

    fn runs(&self, leaf: usize) -> &[&[u32]] {
        &self.sapling.nodes[self.nodes[leaf]].rows
    }

    fn all(&self) -> std::ops::Range<usize> {
        0..self.nodes.len()
    }

    /// For each of the `chosen` leaves, the weighted sums of two terms over its rows.
    fn sums(&self, chosen: &[usize], terms: &Terms<'_>) -> Result<Vec<[f64; 2]>> {
        // In order of row, so that the runs of one task read the same stretch of the scores.
        let mut runs = Vec::new();
        for (index, &leaf) in chosen.iter().enumerate() {
            memory::reserve(&mut runs, self.runs(leaf).len())?;
            runs.extend(self.runs(leaf).iter().map(|&run| (index, run)));
        }
        runs.sort_unstable_by_key(|(_, run)| run.first());
        let rows: usize = runs.iter().map(|(_, run)| run.len()).sum();
        let tasks = runs.chunks(runs.len().div_ceil(rows / TASK_ROWS + 1).max(1));
        let sums = self.workers.team.map(tasks, |runs| {
            let mut buffers = [[0.0; BLOCK]; 4];
            memory::collect(
                runs.iter()
                    .map(|&(index, run)| self.sum_run(chosen[index], run, terms, &mut buffers)),
            )
        })?;
        let add = |sums: &mut [Sum; 2], more: [Sum; 2]| {
            sums.iter_mut()
                .zip(more)
                .for_each(|(sum, more)| *sum += more)
        };
        let mut totals = memory::filled(chosen.len(), [Sum::default(); 2])?;
        for (&(index, _), sums) in runs.iter().zip(sums.into_iter().flatten()) {
            add(&mut totals[index], sums);
        }
        let totals = self.workers.cluster.combine_each(totals, add)?;
        memory::collect(totals.iter().map(|sums| sums.map(|sum| sum.value())))
    }

    fn sum_run(
        &self,
        leaf: usize,
        run: &[u32],
        terms: &Terms<'_>,
        buffers: &mut [[f64; BLOCK]; 4],
    ) -> [Sum; 2] {
        let mut sums = [Sum::default(); 2];
        for rows in run.chunks(BLOCK) {
            let gather = |out: &mut [f64], values: &[f64]| {
                out.iter_mut()
                    .zip(rows)
                    .for_each(|(out, &row)| *out = values[row as usize])
            };
            let [label, raw, first, second] =
                buffers.each_mut().map(|buffer| &mut buffer[..rows.len()]);
            gather(label, self.target.label);
            gather(raw, self.target.raw);
            terms(leaf, label, raw, first, second);
            let weights = self
                .target
                .rows
                .weight
                .as_deref()
                .map(|weight| (gather(raw, weight), &*raw).1);
            for (sum, terms) in sums.iter_mut().zip([first, second]) {
                weigh(terms, weights);
                *sum += Sum::of(terms);
            }
        }
        sums
    }

    /// Each leaf's weight.
    pub fn weights(&self) -> Result<Vec<f64>> {
        if self.target.rows.weight.is_none() {
            return memory::collect(self.all().map(|leaf| self.totals(leaf).rows as f64));
        }
        let sums = self.precise_sums(self.lanes.weight_first, &|_, _, _, unused, ones| {
            unused.fill(0.0);
            ones.fill(1.0);
        })?;
        memory::collect(sums.iter().map(|sums| sums[1]))
    }

    /// Each leaf's sums of `terms`, taken from the tree's own totals where those are the same
    /// thing (`in_totals`) and have digits enough.
    fn precise_sums(&self, in_totals: bool, terms: &Terms<'_>) -> Result<Vec<[f64; 2]>> {
        let known = self.all().map(|leaf| self.totals(leaf));
        let mut sums = memory::collect(known.map(|totals| [totals.gradient, totals.denominator]))?;
        let unknown = memory::collect(
            self.all()
                .filter(|&leaf| !in_totals || self.totals(leaf).coarse),
        )?;
        for (&leaf, found) in unknown.iter().zip(self.sums(&unknown, terms)?) {
            sums[leaf] = found;
        }
        Ok(sums)
    }

    /// What each leaf adds to the raw score. `delta` is the Huber loss's.
    pub fn steps(&self, delta: f64) -> Result<Vec<f64>> {
        let rule = loss::leaf_rule(self.params);
        let mut steps = match rule {
            LeafRule::Newton | LeafRule::GuardedNewton => self.newton(rule)?,
            LeafRule::Quantile(alpha) => self.quantiles(alpha)?,
            LeafRule::Huber => self.huber(delta)?,
        };
        steps
            .iter_mut()
            .for_each(|step| *step *= self.params.learning_rate);
        if rule == LeafRule::GuardedNewton {
            self.shorten(&mut steps)?;
        }
        Ok(steps)
    }

    fn newton(&self, rule: LeafRule) -> Result<Vec<f64>> {
        let loss = self.target.loss;
        let sums = self.precise_sums(
            self.lanes.hessian_first,
            &|_, label, raw, gradient, hessian| {
                loss.slopes(label, raw, gradient, hessian);
            },
        )?;
        let value = |&[gradient, hessian]: &[f64; 2]| {
            let shrunk = (gradient.abs() - self.params.l1_regularization)
                .max(0.0)
                .copysign(gradient);
            match hessian + self.params.l2_regularization {
                // With no curvature, only a loss that can check the step may take one.
                0.0 if shrunk == 0.0 || rule == LeafRule::Newton => 0.0,
                hessian => (shrunk / hessian).clamp(f64::MIN, f64::MAX),
            }
        };
        memory::collect(sums.iter().map(value))
    }

    fn quantiles(&self, alpha: f64) -> Result<Vec<f64>> {
        let Target {
            rows, label, raw, ..
        } = self.target;
        // Each thread's stretch of the rows makes piles of its own, so no scores change cores.
        let share = rows
            .len()
            .div_ceil(self.workers.team.size())
            .next_multiple_of(rows.task_rows(self.workers.team.size()));
        let owner = |run: &[u32]| run.first().map_or(0, |&row| row as usize / share.max(1));
        let mut tasks = Vec::new();
        for leaf in self.all() {
            memory::reserve(&mut tasks, self.runs(leaf).len())?;
            tasks.extend(
                self.runs(leaf)
                    .chunk_by(|a, b| owner(a) == owner(b))
                    .map(|runs| (leaf, runs)),
            );
        }
        tasks.sort_unstable_by_key(|&(leaf, runs)| (owner(runs[0]), leaf));
        let piles = self.workers.team.map(tasks, |(leaf, runs)| {
            let mut members: Vec<u32> =
                memory::with_capacity(runs.iter().map(|run| run.len()).sum())?;
            runs.iter().for_each(|run| members.extend_from_slice(run));
            rows.pile(leaf, members.iter().map(|&row| row as usize), |row| {
                label[row] - raw[row]
            })
        })?;
        quantiles(self.workers, self.nodes.len(), piles, alpha)
    }

    /// The median residual, plus the mean of the clipped distances from it.
    fn huber(&self, delta: f64) -> Result<Vec<f64>> {
        let medians = self.quantiles(0.5)?;
        let sums = self.sums(
            &memory::collect(self.all())?,
            &|leaf, label, raw, clipped, ones| {
                for (clipped, (label, raw)) in clipped.iter_mut().zip(label.iter().zip(raw)) {
                    *clipped = (label - raw - medians[leaf]).min(delta).max(-delta);
                }
                ones.fill(1.0);
            },
        )?;
        let value = |(median, [clipped, weight]): (&f64, [f64; 2])| {
            median + clipped / weight.max(f64::MIN_POSITIVE)
        };
        memory::collect(medians.iter().zip(sums).map(value))
    }

    /// Caps the long steps, and halves each that would raise its leaf's loss for as long as that helps.
    fn shorten(&self, steps: &mut [f64]) -> Result<()> {
        steps
            .iter_mut()
            .for_each(|step| *step = step.clamp(-LONGEST_STEP, LONGEST_STEP));
        let mut long = memory::collect(self.all().filter(|&leaf| steps[leaf].abs() > SAFE_STEP))?;
        // Each step is compared first with none, and from then on with half of itself.
        let mut rival = 0.0;
        for _ in 0..64 {
            if long.is_empty() {
                break;
            }
            let losses = self.sums(&long, &|leaf, label, raw, at_step, at_rival| {
                self.target.loss.values(label, raw, steps[leaf], at_step);
                self.target
                    .loss
                    .values(label, raw, steps[leaf] * rival, at_rival);
            })?;
            let mut losses = losses.into_iter();
            long.retain(|_| {
                losses
                    .next()
                    .is_some_and(|[at_step, at_rival]| at_rival < at_step)
            });
            long.iter().for_each(|&leaf| steps[leaf] /= 2.0);
            rival = 0.5;
        }
        Ok(())
    }
}
