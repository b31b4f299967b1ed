//! LambdaMART: each pair of a query's rows is pushed apart by how much swapping them would move NDCG.

use super::pairs::Pairs;
use crate::math::ln_1p;
use crate::objective::block::{Block, Precomputed, RowLoss};
use crate::objective::interface::{Domain, Made, Objective, Setup};
use crate::objective::leaves::{LONGEST_STEP, Leaves};
use crate::objective::queries::{NdcgGain, Queries, discounted_gain, discounts};
use crate::objective::rows::Rows;
use crate::reduce::Workers;
use crate::threads::Team;
use crate::{Result, memory, sort};
use std::f64::consts::LN_2;

/// Pairs are formed with at least this many top rows, however few the metric looks at.
const MIN_PAIRED: usize = 30;
/// About how many rows make one task.
const TASK_ROWS: usize = 1024;

struct LambdaRank {
    cutoff: usize,
    gain: NdcgGain,
    queries: Option<Queries>,
    /// Row weights under which each query counts once, with the mean weight of its rows.
    shares: Vec<f64>,
    current: Precomputed,
}

pub fn new(setup: Setup<'_>) -> Made<'_> {
    Ok(Box::new(LambdaRank {
        cutoff: setup.settings.ndcg_at,
        gain: setup.settings.ndcg_gain.or(NdcgGain::Exponential),
        queries: None,
        shares: Vec::new(),
        current: Precomputed::default(),
    }))
}

impl LambdaRank {
    /// Without groups, all rows are one query.
    fn find_queries(&mut self, rows: &Rows<'_>) -> Result<Queries> {
        let zeros = || memory::filled(rows.len(), 0.0);
        (self.current.gradient, self.current.hessian) = (zeros()?, zeros()?);
        (self.current.loss, self.shares) = (zeros()?, zeros()?);
        let queries = Queries::new(rows.group.as_deref().unwrap_or(&self.shares))?;
        for query in queries.iter() {
            for row in query.iter().map(|&row| row as usize) {
                let weight = rows.weight.as_ref().map_or(1.0, |weight| weight[row]);
                self.shares[row] = weight / query.len() as f64;
            }
        }
        Ok(queries)
    }
}

impl RowLoss for LambdaRank {
    fn losses(&self, block: Block<'_>, step: f64, out: &mut [f64]) {
        self.current.losses(block, step, out);
    }

    fn gradients(&self, block: Block<'_>, gradient: &mut [f64], hessian: &mut [f64]) {
        self.current.gradients(block, gradient, hessian);
    }
}

impl Objective for LambdaRank {
    fn domain(&self) -> Option<Domain> {
        Some(self.gain.domain())
    }

    fn refresh(&mut self, workers: Workers<'_>, rows: &Rows<'_>, raw: &[f64]) -> Result<()> {
        let queries = self
            .queries
            .take()
            .map_or_else(|| self.find_queries(rows), Ok)?;
        let queries = memory::collect(self.queries.insert(queries).iter())?;
        let discounts = discounts(queries.iter().map(|query| query.len()).max().unwrap_or(0))?;
        let per_task = (TASK_ROWS * queries.len()).div_ceil(rows.len().max(1));
        let tasks = workers
            .team
            .map(queries.chunks(per_task.max(1)), |queries| {
                let mut found =
                    memory::with_capacity(queries.iter().map(|query| query.len()).sum())?;
                for query in queries {
                    let ranked = Ranked::new(query, &rows.label, raw, self.gain)?;
                    ranked.lambdas(workers.team, &discounts, self.cutoff, &mut found)?;
                }
                Ok(found)
            })?;
        let Precomputed {
            gradient,
            hessian,
            loss,
        } = &mut self.current;
        for &(row, found) in tasks.iter().flatten() {
            [gradient[row], hessian[row], loss[row]] = found;
        }
        Ok(())
    }

    fn loss_weights(&self) -> Option<&[f64]> {
        Some(&self.shares)
    }

    /// A leaf has no loss of its own to check a step against, so steps are only capped.
    fn leaf_values(&self, leaves: &Leaves<'_>) -> Result<Vec<f64>> {
        let steps = leaves.newton_steps(self)?.into_iter();
        memory::collect(steps.map(|step| step.clamp(-LONGEST_STEP, LONGEST_STEP)))
    }
}

/// One query's rows, from the highest score down.
struct Ranked {
    rows: Vec<u32>,
    scores: Vec<f64>,
    gains: Vec<f64>,
}

impl Ranked {
    fn new(rows: &[u32], label: &[f64], raw: &[f64], gain: NdcgGain) -> Result<Self> {
        let mut rows = memory::collect(rows.iter().copied())?;
        rows.sort_unstable_by(|&a, &b| raw[b as usize].total_cmp(&raw[a as usize]).then(a.cmp(&b)));
        let gain = |&row: &u32| gain.of(label[row as usize]);
        Ok(Ranked {
            scores: memory::collect(rows.iter().map(|&row| raw[row as usize]))?,
            gains: memory::collect(rows.iter().map(gain))?,
            rows,
        })
    }

    /// Adds each row, with its negative gradient, its hessian, and the query's 1 - NDCG.
    fn lambdas(
        &self,
        team: &Team<'_>,
        discounts: &[f64],
        cutoff: usize,
        out: &mut Vec<(usize, [f64; 3])>,
    ) -> Result<()> {
        let len = self.rows.len();
        let paired = cutoff.max(MIN_PAIRED).min(len);
        let mut ideal = memory::collect(self.gains.iter().copied())?;
        sort::descending(&mut ideal);
        let ideal_at = |top: usize| -> f64 {
            ideal
                .iter()
                .zip(discounts)
                .take(top)
                .map(|(g, d)| g * d)
                .sum()
        };
        let mut pairs = Pairs::new(&self.scores, &self.gains, discounts)?;
        let (mut loss, mut scale) = (0.0, 0.0);
        if ideal[0] > ideal[len - 1] {
            loss = 1.0
                - discounted_gain(&self.scores, &self.gains, &discounts[..cutoff.min(len)])
                    / ideal_at(cutoff);
            let strength = pairs.add_lambdas(team, paired)?;
            // A query's total lambda grows only as its logarithm, so that none drowns the others.
            scale = ln_1p(strength / ideal_at(paired)) / (LN_2 * strength.max(f64::MIN_POSITIVE));
        }
        let of_place = |at: usize| {
            let [gradient, hessian] = pairs.grad_hess(at);
            (
                self.rows[at] as usize,
                [gradient * scale, hessian * scale, loss],
            )
        };
        out.extend((0..len).map(of_place));
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use crate::objective::losses::checks::Probe;

    #[test]
    fn a_misordered_pair_is_pushed_apart() {
        let probe = Probe::new("lambdarank", &[2.0, 0.0], &[0.0, 1.0]);
        let [gradient, hessian] = probe.grad_hess(0);
        assert!(gradient[0] > 0.0 && gradient[1] == -gradient[0] && hessian[0] > 0.0);
        assert!((probe.loss() - (1.0 - 1.0 / 3f64.log2())).abs() < 1e-12);
    }
}
