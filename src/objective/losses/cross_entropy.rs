//! Log loss for labels anywhere from 0 to 1, such as shares and soft labels.

use crate::Result;
use crate::math::{exp, ln, ln_1p};
use crate::model::Link;
use crate::objective::block::Pointwise;
use crate::objective::interface::{Domain, Made, Objective, Setup};
use crate::objective::rows::Rows;
use crate::objective::start::allow_for_offsets;
use crate::reduce::Workers;

#[derive(Clone, Copy)]
struct CrossEntropy;

pub fn new(_: Setup<'_>) -> Made<'_> {
    Ok(Box::new(CrossEntropy))
}

impl Pointwise for CrossEntropy {
    #[inline(always)]
    fn loss(self, label: f64, raw: f64) -> f64 {
        ln_1p(exp(-raw.abs())) + (1.0 - label) * raw.max(0.0) - label * raw.min(0.0)
    }

    #[inline(always)]
    fn grad_hess(self, label: f64, raw: f64) -> (f64, f64) {
        let odds_against = exp(-raw);
        let share = 1.0 / (1.0 + odds_against);
        let rest = odds_against * share;
        (label * rest - (1.0 - label) * share, share * rest)
    }
}

impl Objective for CrossEntropy {
    fn link(&self) -> Link {
        Link::Logistic { slope: 1.0 }
    }

    fn domain(&self) -> Option<Domain> {
        Some((|label| (0.0..=1.0).contains(&label), "from 0 to 1"))
    }

    fn start(&mut self, workers: Workers<'_>, rows: &Rows<'_>) -> Result<Vec<f64>> {
        let (mean, log) = (rows.mean(workers, |row| rows.label[row])?, |x: f64| {
            ln(x.max(f64::EPSILON))
        });
        allow_for_offsets(self, workers, rows, vec![log(mean) - log(1.0 - mean)])
    }
}

#[cfg(test)]
mod tests {
    use crate::objective::losses::checks::*;

    #[test]
    fn gradients_are_those_of_the_loss() {
        assert_derivatives("cross_entropy", 1.0, &[0.0, 0.3, 1.0]);
        assert!(
            (Probe::new("cross_entropy", &[0.25], &[3f64.ln()]).loss()
                - (-0.25 * 0.75f64.ln() - 0.75 * 0.25f64.ln()))
            .abs()
                < 1e-12
        );
    }
}
