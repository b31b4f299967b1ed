//! Squared error, which fits the mean.

use crate::Result;
use crate::objective::block::Pointwise;
use crate::objective::interface::{Hessian, Made, Objective, Setup};
use crate::objective::leaves::Leaves;
use crate::objective::rows::Rows;
use crate::reduce::Workers;

#[derive(Clone, Copy)]
struct SquaredError;

pub fn new(_: Setup<'_>) -> Made<'_> {
    Ok(Box::new(SquaredError))
}

impl Pointwise for SquaredError {
    #[inline(always)]
    fn loss(self, label: f64, raw: f64) -> f64 {
        (label - raw) * (label - raw)
    }

    #[inline(always)]
    fn grad_hess(self, label: f64, raw: f64) -> (f64, f64) {
        (label - raw, 1.0)
    }
}

impl Objective for SquaredError {
    fn hessian(&self) -> Hessian {
        Hessian::Unit
    }

    fn start(&mut self, workers: Workers<'_>, rows: &Rows<'_>) -> Result<Vec<f64>> {
        Ok(vec![rows.mean(workers, |row| rows.label_less_offset(row))?])
    }

    fn leaf_values(&self, leaves: &Leaves<'_>) -> Result<Vec<f64>> {
        leaves.newton_steps(self)
    }
}

#[cfg(test)]
mod tests {
    use crate::objective::losses::checks::*;

    #[test]
    fn gradients_are_those_of_the_loss() {
        assert_derivatives("squared_error", 2.0, &[-3.0, 1.0]);
        assert!((Probe::new("squared_error", &[5.0], &[2.0]).loss() - (9.0)).abs() < 1e-12);
    }
}
