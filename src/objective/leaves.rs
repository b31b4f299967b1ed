//! The ways to set a tree's leaves, for losses to choose from.

use super::block::{BLOCK, Block, RowLoss, Target};
use super::rows::{quantiles, stretches};
use crate::reduce::{Pile, Sum, Workers};
use crate::simd::vectorized;
use crate::{Result, memory};

/// On a log scale, a Newton step no longer than this cannot raise its leaf's loss.
const SAFE_STEP: f64 = 1.0;
/// A step longer than this is far past saturation: e^-40 is lost beside 1 in a double.
pub const LONGEST_STEP: f64 = 40.0;
/// How often a step may be halved.
pub const MOST_HALVINGS: usize = 64;

/// Takes a leaf's number and some of its rows.
pub type Visitor<'a> = dyn FnMut(usize, &[u32]) -> Result<()> + 'a;

/// Which rows a tree's leaves were fitted to.
pub trait LeafRows: Sync {
    /// The length of the stretches that the rows are cut into.
    fn task_rows(&self) -> usize;
    /// Shows `visit` each leaf's rows within one stretch.
    fn visit(&self, task: usize, visit: &mut Visitor<'_>) -> Result<()>;
}

/// What holds a leaf's value back.
#[derive(Clone, Copy)]
pub struct Shrinkage {
    pub learning_rate: f64,
    pub l1: f64,
    pub l2: f64,
}

impl Shrinkage {
    /// The penalised Newton step, before the learning rate.
    pub fn full_step(self, [gradient, hessian]: [f64; 2]) -> f64 {
        match (gradient.abs() - self.l1).max(0.0).copysign(gradient) {
            0.0 => 0.0,
            shrunk => (shrunk / (hessian + self.l2)).clamp(f64::MIN, f64::MAX),
        }
    }
}

/// The leaves of one tree, numbered from 0.
pub struct Leaves<'a> {
    pub workers: Workers<'a>,
    pub target: Target<'a>,
    pub rows: &'a dyn LeafRows,
    pub count: usize,
    pub quick_sums: &'a QuickSums<'a>,
    pub shrinkage: Shrinkage,
}

/// Gives each leaf's sums of negative gradients and hessians, where fixed point is precise enough.
pub type QuickSums<'a> = dyn Fn() -> Result<Vec<Option<[f64; 2]>>> + Sync + 'a;
/// Given a leaf and some of its rows, writes two terms for each row.
type Terms<'a> = dyn Fn(usize, Block<'_>, &mut [f64], &mut [f64]) + Sync + 'a;
/// Given some rows and a step, writes each one's loss after that step.
type LossAfter<'a> = dyn Fn(Block<'_>, f64, &mut [f64]) + Sync + 'a;

impl Leaves<'_> {
    /// The number of stretches of rows.
    pub fn tasks(&self) -> usize {
        self.target.rows.len().div_ceil(self.rows.task_rows())
    }

    /// For each leaf that is `wanted`, the weighted sums of two terms over its rows; 0 for others.
    pub fn sums(
        &self,
        wanted: &(dyn Fn(usize) -> bool + Sync),
        terms: &Terms<'_>,
    ) -> Result<Vec<[f64; 2]>> {
        if !(0..self.count).any(wanted) {
            return memory::filled(self.count, [0.0; 2]);
        }
        let tasks = self.workers.team.map(0..self.tasks(), |task| {
            let (mut found, mut buffers) = (Vec::new(), [[0.0; BLOCK]; 2]);
            self.rows.visit(task, &mut |leaf, rows| {
                if !wanted(leaf) {
                    return Ok(());
                }
                let mut sums = [Sum::default(); 2];
                for rows in rows.chunks(BLOCK) {
                    let block = self.target.listed(rows);
                    let [first, second] = buffers.each_mut().map(|all| &mut all[..rows.len()]);
                    terms(leaf, block, first, second);
                    block.weigh([first, second]);
                    add(&mut sums, [Sum::of(first), Sum::of(second)]);
                }
                memory::reserve(&mut found, 1).map(|()| found.push((leaf, sums)))
            })?;
            Ok(found)
        })?;
        let mut totals = memory::filled(self.count, [Sum::default(); 2])?;
        for (leaf, sums) in tasks.into_iter().flatten() {
            add(&mut totals[leaf], sums);
        }
        let totals = self.workers.cluster.combine_each(totals, add)?;
        memory::collect(totals.iter().map(|sums| sums.map(|sum| sum.value())))
    }

    /// Each leaf's sums of negative gradients and hessians.
    pub fn grad_hess(&self, loss: &(impl RowLoss + ?Sized)) -> Result<Vec<[f64; 2]>> {
        let gradients: &Terms<'_> = &|_, block, first, second| loss.gradients(block, first, second);
        let known = (self.quick_sums)()?;
        let mut sums = self.sums(&|leaf| known[leaf].is_none(), gradients)?;
        for (sums, known) in sums.iter_mut().zip(known) {
            *sums = known.unwrap_or(*sums);
        }
        Ok(sums)
    }

    /// One leaf's Newton step, penalised and shrunk. With no curvature it is the longest there is.
    pub fn newton_step(&self, sums: [f64; 2]) -> f64 {
        self.shrinkage.full_step(sums) * self.shrinkage.learning_rate
    }

    /// [`Leaves::newton_step`] for each leaf.
    pub fn newton_steps(&self, loss: &(impl RowLoss + ?Sized)) -> Result<Vec<f64>> {
        memory::collect((self.grad_hess(loss)?.iter()).map(|&sums| self.newton_step(sums)))
    }

    /// Caps steps on a log scale, and halves each long one that would raise its leaf's loss, for as
    /// long as that helps.
    pub fn shorten(&self, mut steps: Vec<f64>, loss_after: &LossAfter<'_>) -> Result<Vec<f64>> {
        (steps.iter_mut()).for_each(|step| *step = step.clamp(-LONGEST_STEP, LONGEST_STEP));
        let mut long = memory::collect(steps.iter().map(|step| step.abs() > SAFE_STEP))?;
        // Each step is compared first with none, and from then on with half of itself.
        let mut rival = 0.0;
        for _ in 0..MOST_HALVINGS {
            if !long.contains(&true) {
                break;
            }
            let losses = self.sums(&|leaf| long[leaf], &|leaf, block, at_step, at_rival| {
                loss_after(block, steps[leaf], at_step);
                loss_after(block, steps[leaf] * rival, at_rival);
            })?;
            for (leaf, [at_step, at_rival]) in losses.into_iter().enumerate() {
                long[leaf] = at_rival < at_step;
                steps[leaf] /= if long[leaf] { 2.0 } else { 1.0 };
            }
            rival = 0.5;
        }
        Ok(steps)
    }

    /// Each leaf's weighted quantile of the residuals, not yet shrunk.
    pub fn residual_quantiles(&self, alpha: f64) -> Result<Vec<f64>> {
        let (Target { rows, raw, .. }, team) = (self.target, self.workers.team);
        let (label, tasks) = (&rows.label[..], self.tasks());
        // Each thread's share of the rows makes piles of its own, so no scores change cores.
        let shares = stretches(0..tasks, tasks.div_ceil(team.size()).max(1));
        let piles = team.map(shares, |tasks| {
            let empty = |set| Pile {
                set,
                ..Pile::default()
            };
            let mut piles = memory::collect((0..self.count).map(empty))?;
            let mut residuals = Vec::new();
            for task in tasks.clone() {
                // Worked out in order first, since leaves pick them at random.
                let first = task * self.rows.task_rows();
                let pairs = label[first..].iter().zip(&raw[first..]).take(self.rows.task_rows());
                residuals.clear();
                vectorized!(_ => memory::extend(&mut residuals, pairs.map(|(label, raw)| label - raw)))?;
                self.rows.visit(task, &mut |leaf, run| {
                    if piles[leaf].values.is_empty() {
                        memory::reserve(&mut piles[leaf].values, run.len() * (tasks.end - task).min(8) * 9 / 8)?;
                    }
                    let run = run.iter().map(|&row| row as usize);
                    rows.pile_up(&mut piles[leaf], run, |row| residuals[row - first])
                })?;
            }
            piles.retain(|pile| !pile.values.is_empty());
            Ok(piles)
        })?;
        quantiles(self.workers, self.count, memory::concat(piles)?, alpha)
    }

    /// Multiplies steps by the learning rate.
    pub fn shrink(&self, mut steps: Vec<f64>) -> Vec<f64> {
        (steps.iter_mut()).for_each(|step| *step *= self.shrinkage.learning_rate);
        steps
    }
}

fn add(sums: &mut [Sum; 2], more: [Sum; 2]) {
    (sums.iter_mut().zip(more)).for_each(|(sum, more)| *sum += more);
}
