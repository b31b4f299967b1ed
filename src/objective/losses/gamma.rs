//! The gamma deviance, for positive amounts. The raw score is the logarithm of the mean.

use crate::Result;
use crate::math::ln;
use crate::model::Link;
use crate::objective::block::{Pointwise, bounded_exp};
use crate::objective::interface::{Domain, Hessian, Made, Objective, Setup};
use crate::objective::rows::Rows;
use crate::objective::start::from_log_mean;
use crate::reduce::Workers;

#[derive(Clone, Copy)]
struct Gamma;

pub fn new(_: Setup<'_>) -> Made<'_> {
    Ok(Box::new(Gamma))
}

impl Pointwise for Gamma {
    #[inline(always)]
    fn loss(self, label: f64, raw: f64) -> f64 {
        2.0 * (raw - ln(label) + self.grad_hess(label, raw).0)
    }

    #[inline(always)]
    fn grad_hess(self, label: f64, raw: f64) -> (f64, f64) {
        let ratio = label * bounded_exp(-raw);
        (ratio - 1.0, ratio)
    }
}

impl Objective for Gamma {
    fn link(&self) -> Link {
        Link::Exp
    }

    fn domain(&self) -> Option<Domain> {
        Some((|label| label > 0.0, "above 0"))
    }

    fn hessian(&self) -> Hessian {
        Hessian::LikeLabels
    }

    fn start(&mut self, workers: Workers<'_>, rows: &Rows<'_>) -> Result<Vec<f64>> {
        from_log_mean(self, workers, rows)
    }
}

#[cfg(test)]
mod tests {
    use crate::objective::losses::checks::*;

    #[test]
    fn gradients_are_those_of_the_loss() {
        assert_derivatives("gamma", 2.0, &[0.25, 3.0]);
        assert!(
            (Probe::new("gamma", &[2.0], &[0.0]).loss() - (2.0 - 2.0 * 2f64.ln())).abs() < 1e-12
        );
    }
}
