//! The pinball loss, which fits a quantile, and absolute error, which fits the median.

use crate::Result;
use crate::objective::block::Pointwise;
use crate::objective::interface::{Hessian, Made, Objective, Setup};
use crate::objective::leaves::Leaves;
use crate::objective::rows::Rows;
use crate::reduce::Workers;
use crate::simd::vectorized;

/// Tied rows get no gradient once they weigh this share of the rows on their lighter side.
const TIE_SHARE: f64 = 0.1;

/// A quantile, and the negative gradient of a label above, below and at its score.
#[derive(Clone, Copy)]
struct Pinball {
    alpha: f64,
    above: f64,
    below: f64,
    tied: f64,
}

fn pinball<'a>(alpha: f64, scale: f64) -> Made<'a> {
    let (above, below) = (scale * alpha, scale * (alpha - 1.0));
    Ok(Box::new(Pinball {
        alpha,
        above,
        below,
        tied: above,
    }))
}

pub fn new(setup: Setup<'_>) -> Made<'_> {
    pinball(setup.settings.alpha, 1.0)
}

pub fn median(_: Setup<'_>) -> Made<'_> {
    pinball(0.5, 2.0)
}

impl Pointwise for Pinball {
    #[inline(always)]
    fn loss(self, label: f64, raw: f64) -> f64 {
        (label - raw) * if label > raw { self.above } else { self.below }
    }

    #[inline(always)]
    fn grad_hess(self, label: f64, raw: f64) -> (f64, f64) {
        let apart = if label > raw { self.above } else { self.below };
        // With two gradients, equal gains are the norm. Short ones stay exact under whole weights,
        // so such ties go to the seed and not to rounding.
        let gradient = if label == raw { self.tied } else { apart } as f32;
        (gradient.into(), 1.0)
    }
}

impl Objective for Pinball {
    fn hessian(&self) -> Hessian {
        Hessian::Unit
    }

    fn start(&mut self, workers: Workers<'_>, rows: &Rows<'_>) -> Result<Vec<f64>> {
        let residual = |row| rows.label_less_offset(row);
        Ok(vec![rows.quantile(
            workers,
            self.alpha,
            |_| true,
            residual,
        )?])
    }

    fn begin_stage(
        &mut self,
        workers: Workers<'_>,
        rows: &Rows<'_>,
        raw: &[f64],
        fingerprint: &dyn Fn(usize) -> u64,
    ) -> Result<()> {
        let stalls = ties_would_stall(workers, rows, raw, fingerprint)?;
        self.tied = if stalls { 0.0 } else { self.above };
        Ok(())
    }

    fn leaf_values(&self, leaves: &Leaves<'_>) -> Result<Vec<f64>> {
        Ok(leaves.shrink(leaves.residual_quantiles(self.alpha)?))
    }
}

/// Whether many rows share one label that is also their score. Given the gradient of the rows
/// above them, as in scikit-learn, they would hide those rows from the tree. Copies of one row do
/// not count as many, so that they act as a weight does.
fn ties_would_stall(
    workers: Workers<'_>,
    rows: &Rows<'_>,
    raw: &[f64],
    fingerprint: &dyn Fn(usize) -> u64,
) -> Result<bool> {
    let label = &rows.label[..];
    let ties = workers.team.map(rows.tasks(workers.team.size()), |task| {
        let pairs = label[task.clone()].iter().zip(&raw[task]);
        Ok(vectorized!(_ => pairs.filter(|(label, raw)| label == raw).count() as i64))
    })?;
    let mut ties = [ties.iter().sum()];
    workers.cluster.sum(&mut ties)?;
    if ties[0] < 2 {
        return Ok(false);
    }
    let shared = rows.quantile(workers, 0.5, |row| label[row] == raw[row], |row| label[row])?;
    let is_tied = |row: usize| (label[row] == shared) & (raw[row] == shared);
    let above = rows.sum(workers, |row| (label[row] > raw[row]).into())?;
    let below = rows.sum(workers, |row| (label[row] < raw[row]).into())?;
    if rows.sum(workers, |row| is_tied(row).into())? <= TIE_SHARE * above.min(below) {
        return Ok(false);
    }
    let mut prints = (0..rows.len()).filter(|&row| is_tied(row)).map(fingerprint);
    let first = prints.next();
    let own = [first, prints.find(|&print| Some(print) != first)];
    let mut prints = workers.cluster.gather(own)?.into_iter().flatten().flatten();
    let first = prints.next();
    Ok(prints.any(|print| Some(print) != first))
}

#[cfg(test)]
mod tests {
    use crate::objective::losses::checks::*;

    #[test]
    fn each_side_has_its_own_slope() {
        let probe = Probe::new("quantile", &[4.0, -2.0], &[0.0, 0.0]);
        assert_eq!(probe.grad_hess(0), [[0.75, -0.25], [1.0, 1.0]]);
        assert_eq!(probe.loss(), (3.0 + 0.5) / 2.0);
        assert_eq!(
            Probe::new("absolute_error", &[4.0, -2.0], &[0.0, 0.0]).loss(),
            3.0
        );
    }
}
