//! The Tweedie deviance, for amounts that are often zero. The raw score is the logarithm of the mean.

use super::{gamma, poisson};
use crate::Result;
use crate::math::{exp, ln};
use crate::model::Link;
use crate::objective::block::{Pointwise, bounded_exp};
use crate::objective::interface::{Domain, Hessian, Made, Objective, Setup};
use crate::objective::rows::Rows;
use crate::objective::start::from_log_mean;
use crate::reduce::Workers;

/// With this power of the mean as its variance, between 1 and 2.
#[derive(Clone, Copy)]
struct Tweedie(f64);

pub fn new(setup: Setup<'_>) -> Made<'_> {
    match setup.settings.tweedie_power {
        1.0 => poisson::new(setup),
        2.0 => gamma::new(setup),
        power => Ok(Box::new(Tweedie(power))),
    }
}

impl Tweedie {
    /// The two terms whose difference is the negative gradient.
    #[inline(always)]
    fn terms(self, label: f64, raw: f64) -> (f64, f64) {
        (
            label * bounded_exp((1.0 - self.0) * raw),
            bounded_exp((2.0 - self.0) * raw),
        )
    }
}

impl Pointwise for Tweedie {
    #[inline(always)]
    fn loss(self, label: f64, raw: f64) -> f64 {
        let (low, high) = (1.0 - self.0, 2.0 - self.0);
        let (observed, expected) = self.terms(label, raw);
        let saturated = label * exp(low * ln(label)) / (low * high);
        2.0 * (saturated - observed / low + expected / high)
    }

    #[inline(always)]
    fn grad_hess(self, label: f64, raw: f64) -> (f64, f64) {
        let (observed, expected) = self.terms(label, raw);
        let hessian = (self.0 - 1.0) * observed + (2.0 - self.0) * expected;
        (observed - expected, hessian)
    }
}

impl Objective for Tweedie {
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
        assert_derivatives("tweedie", 2.0, &[0.0, 3.0]);
        assert!((Probe::new("tweedie", &[4.0], &[0.0]).loss() - (4.0)).abs() < 1e-12);
    }
}
