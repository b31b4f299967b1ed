//! The Poisson deviance, for counts. The raw score is the logarithm of the mean.

use crate::Result;
use crate::math::ln;
use crate::model::Link;
use crate::objective::block::{Pointwise, bounded_exp};
use crate::objective::interface::{Domain, Hessian, Made, Objective, Setup};
use crate::objective::rows::Rows;
use crate::objective::start::from_log_mean;
use crate::reduce::Workers;

#[derive(Clone, Copy)]
struct Poisson;

pub fn new(_: Setup<'_>) -> Made<'_> {
    Ok(Box::new(Poisson))
}

impl Pointwise for Poisson {
    #[inline(always)]
    fn loss(self, label: f64, raw: f64) -> f64 {
        2.0 * (label * (ln(label) - raw) - label + bounded_exp(raw))
    }

    #[inline(always)]
    fn grad_hess(self, label: f64, raw: f64) -> (f64, f64) {
        let mean = bounded_exp(raw);
        (label - mean, mean)
    }
}

impl Objective for Poisson {
    fn link(&self) -> Link {
        Link::Exp
    }

    fn domain(&self) -> Option<Domain> {
        Some((|label| label >= 0.0, "0 or more"))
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
        assert_derivatives("poisson", 2.0, &[0.0, 3.0]);
        assert!(
            (Probe::new("poisson", &[2.0], &[0.0]).loss() - (4.0 * 2f64.ln() - 2.0)).abs() < 1e-12
        );
    }
}
