//! Log loss. With two classes it is reported as the deviance, which is twice as much.

use super::softmax::Softmax;
use crate::Result;
use crate::math::{exp, ln_1p};
use crate::model::Link;
use crate::objective::block::Pointwise;
use crate::objective::interface::{Made, Objective, Setup};
use crate::objective::rows::Rows;
use crate::objective::start::{allow_for_offsets, log_shares};
use crate::reduce::Workers;

#[derive(Clone, Copy)]
struct Logistic;

pub fn new(setup: Setup<'_>) -> Made<'_> {
    Ok(match setup.width {
        1 => Box::new(Logistic),
        classes => Box::new(Softmax::new(classes)),
    })
}

/// 1 for the larger class and -1 for the smaller.
#[inline(always)]
pub fn sign(label: f64) -> f64 {
    2.0 * label - 1.0
}

impl Pointwise for Logistic {
    #[inline(always)]
    fn loss(self, _: f64, raw: f64) -> f64 {
        exp(-raw.abs())
    }

    #[inline(always)]
    fn finish_loss(self, odds: f64, label: f64, raw: f64) -> f64 {
        2.0 * (ln_1p(odds) - (sign(label) * raw).min(0.0))
    }

    #[inline(always)]
    fn grad_hess(self, label: f64, raw: f64) -> (f64, f64) {
        // Both probabilities are formed directly, so a confident row keeps all its digits.
        let odds_against = exp(-sign(label) * raw);
        let right = 1.0 / (1.0 + odds_against);
        let wrong = odds_against * right;
        (sign(label) * wrong, wrong * right)
    }
}

impl Objective for Logistic {
    fn link(&self) -> Link {
        Link::Logistic { slope: 1.0 }
    }

    fn start(&mut self, workers: Workers<'_>, rows: &Rows<'_>) -> Result<Vec<f64>> {
        let logs = log_shares(workers, rows, 2)?;
        allow_for_offsets(self, workers, rows, vec![logs[1] - logs[0]])
    }
}

#[cfg(test)]
mod tests {
    use crate::objective::losses::checks::*;

    #[test]
    fn gradients_are_those_of_the_loss() {
        assert_derivatives("log_loss", 2.0, &[0.0, 1.0]);
        assert!((Probe::new("log_loss", &[1.0], &[0.0]).loss() - (4f64.ln())).abs() < 1e-12);
    }
}
