//! Squared error that weighs the two sides unequally, which fits an expectile.

use crate::Result;
use crate::objective::block::Pointwise;
use crate::objective::interface::{Made, Objective, Setup};
use crate::objective::leaves::Leaves;
use crate::objective::rows::Rows;
use crate::reduce::Workers;

/// Newton's method ends exactly, once no row changes sides. That takes far fewer steps.
const MOST_STEPS: usize = 100;

/// With this weight on labels above their score, and the rest on the others.
#[derive(Clone, Copy)]
struct Expectile(f64);

pub fn new(setup: Setup<'_>) -> Made<'_> {
    Ok(Box::new(Expectile(setup.settings.alpha)))
}

impl Pointwise for Expectile {
    #[inline(always)]
    fn loss(self, label: f64, raw: f64) -> f64 {
        0.5 * self.grad_hess(label, raw).0 * (label - raw)
    }

    #[inline(always)]
    fn grad_hess(self, label: f64, raw: f64) -> (f64, f64) {
        let hessian = 2.0 * if label > raw { self.0 } else { 1.0 - self.0 };
        (hessian * (label - raw), hessian)
    }
}

impl Objective for Expectile {
    fn start(&mut self, workers: Workers<'_>, rows: &Rows<'_>) -> Result<Vec<f64>> {
        let label = |row| rows.label_less_offset(row);
        let (mut start, mut last) = (rows.mean(workers, label)?, 0.0);
        for _ in 0..MOST_STEPS {
            let hessian = rows.sum(workers, |row| self.grad_hess(label(row), start).1)?;
            if hessian == last {
                break;
            }
            start += rows.sum(workers, |row| self.grad_hess(label(row), start).0)? / hessian;
            last = hessian;
        }
        Ok(vec![start])
    }

    /// A Newton step is a weighted mean of the residuals, so it needs no check.
    fn leaf_values(&self, leaves: &Leaves<'_>) -> Result<Vec<f64>> {
        leaves.newton_steps(self)
    }
}

#[cfg(test)]
mod tests {
    use crate::objective::losses::checks::*;

    #[test]
    fn gradients_are_those_of_the_loss() {
        assert_derivatives("expectile", 1.0, &[-3.0, 1.0, 4.0]);
        let probe = Probe::new("expectile", &[4.0, -2.0], &[0.0, 0.0]);
        assert_eq!(probe.loss(), (0.75 * 16.0 + 0.25 * 4.0) / 2.0);
    }
}
