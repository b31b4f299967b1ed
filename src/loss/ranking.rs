//! LambdaMART: each pair of a query's rows pulls apart by how much swapping them would move NDCG.

use super::pairs::Pairs;
use crate::math::{exp, ln, ln_1p};
use crate::threads::Team;
use crate::{Result, memory};
use std::f64::consts::LN_2;

/// Pairs are formed with at least this many top rows, however few the metric looks at.
const MIN_PAIRED: usize = 30;
/// About how many rows make one task.
const TASK_ROWS: usize = 1024;

/// Rows grouped by query.
pub struct Queries {
    /// The rows of each query in turn, ascending within it.
    rows: Vec<u32>,
    /// Where each query starts, and then where the last ends.
    starts: Vec<usize>,
}

/// A row's negative gradient and hessian, and its query's 1 - NDCG.
type Pull = [f64; 3];

impl Queries {
    /// Groups rows by id. A query's rows need not be next to each other.
    pub fn new(ids: &[f64]) -> Result<Self> {
        let id = |row: u32| ids[row as usize] + 0.0;
        let mut rows = memory::collect(0..ids.len() as u32)?;
        rows.sort_unstable_by(|&a, &b| id(a).total_cmp(&id(b)).then(a.cmp(&b)));
        let is_start =
            |&at: &usize| at == 0 || at == rows.len() || id(rows[at]) != id(rows[at - 1]);
        let starts = memory::collect((0..rows.len() + 1).filter(is_start))?;
        Ok(Queries { rows, starts })
    }

    /// The rows of each query.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u32]> {
        self.starts
            .windows(2)
            .map(|ends| &self.rows[ends[0]..ends[1]])
    }

    /// Fills each row's negative gradient, its hessian, and its query's 1 - NDCG at `cutoff`.
    pub fn pulls(
        &self,
        team: &Team<'_>,
        label: &[f64],
        raw: &[f64],
        cutoff: usize,
        out: [&mut [f64]; 3],
    ) -> Result<()> {
        let queries = memory::collect(self.iter())?;
        let longest = queries.iter().map(|rows| rows.len()).max().unwrap_or(0);
        let discounts = discounts(longest)?;
        let per_task = (TASK_ROWS * queries.len())
            .div_ceil(self.rows.len().max(1))
            .max(1);
        let tasks = team.map(queries.chunks(per_task), |queries| {
            let mut pulls = memory::with_capacity(queries.iter().map(|rows| rows.len()).sum())?;
            for rows in queries {
                Ranked::new(rows, label, raw)?.pull(team, &discounts, cutoff, &mut pulls)?;
            }
            Ok(pulls)
        })?;
        let [gradient, hessian, loss] = out;
        for &(row, pull) in tasks.iter().flatten() {
            [gradient[row], hessian[row], loss[row]] = pull;
        }
        Ok(())
    }
}

/// What a gain counts for in each of the first places.
pub fn discounts(places: usize) -> Result<Vec<f64>> {
    memory::collect((0..places).map(|place| LN_2 / ln(place as f64 + 2.0)))
}

/// The discounted gain of rows in ranked order. Rows with one score share their places.
pub fn discounted_gain(scores: &[f64], gains: &[f64], discounts: &[f64]) -> f64 {
    let (mut place, mut sum) = (0, 0.0);
    for tied in scores.chunk_by(|a, b| a == b) {
        let gain: f64 = gains[place..][..tied.len()].iter().sum();
        let discount: f64 = discounts.iter().skip(place).take(tied.len()).sum();
        sum += gain * discount / tied.len() as f64;
        place += tied.len();
    }
    sum
}

/// One query's rows, from the highest score down.
struct Ranked {
    rows: Vec<u32>,
    scores: Vec<f64>,
    gains: Vec<f64>,
}

impl Ranked {
    fn new(rows: &[u32], label: &[f64], raw: &[f64]) -> Result<Self> {
        let mut rows = memory::collect(rows.iter().copied())?;
        rows.sort_unstable_by(|&a, &b| raw[b as usize].total_cmp(&raw[a as usize]).then(a.cmp(&b)));
        let gain = |&row: &u32| exp(label[row as usize] * LN_2) - 1.0;
        Ok(Ranked {
            scores: memory::collect(rows.iter().map(|&row| raw[row as usize]))?,
            gains: memory::collect(rows.iter().map(gain))?,
            rows,
        })
    }

    fn pull(
        &self,
        team: &Team<'_>,
        discounts: &[f64],
        cutoff: usize,
        out: &mut Vec<(usize, Pull)>,
    ) -> Result<()> {
        let len = self.rows.len();
        let paired = cutoff.max(MIN_PAIRED).min(len);
        let mut ideal = memory::collect(self.gains.iter().copied())?;
        ideal.sort_unstable_by(|a, b| b.total_cmp(a));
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
            let strength = pairs.pull(team, paired)?;
            // A query's total pull grows only as its logarithm, so that none drowns the others.
            scale = ln_1p(strength / ideal_at(paired)) / (LN_2 * strength.max(f64::MIN_POSITIVE));
        }
        let pull = |at: usize| {
            let [gradient, hessian] = pairs.slopes(at);
            (
                self.rows[at] as usize,
                [gradient * scale, hessian * scale, loss],
            )
        };
        out.extend((0..len).map(pull));
        Ok(())
    }
}
