//! AdaBoost's loss, for two classes.

use super::log_loss::sign;
use crate::model::Link;
use crate::objective::block::{Pointwise, bounded_exp};
use crate::objective::interface::{Made, Objective, Setup};
use crate::objective::rows::Rows;
use crate::objective::start::{allow_for_offsets, log_shares};
use crate::reduce::Workers;
use crate::{Error, Result};

#[derive(Clone, Copy)]
struct Exponential;

pub fn new(setup: Setup<'_>) -> Made<'_> {
    match setup.width {
        1 => Ok(Box::new(Exponential)),
        classes => Err(Error::Data(format!(
            "the labels have {classes} classes: loss=exponential takes two; use loss=log_loss"
        ))),
    }
}

impl Pointwise for Exponential {
    #[inline(always)]
    fn loss(self, label: f64, raw: f64) -> f64 {
        bounded_exp(-sign(label) * raw)
    }

    #[inline(always)]
    fn grad_hess(self, label: f64, raw: f64) -> (f64, f64) {
        let loss = self.loss(label, raw);
        (sign(label) * loss, loss)
    }
}

impl Objective for Exponential {
    fn link(&self) -> Link {
        Link::Logistic { slope: 2.0 }
    }

    fn start(&mut self, workers: Workers<'_>, rows: &Rows<'_>) -> Result<Vec<f64>> {
        let logs = log_shares(workers, rows, 2)?;
        allow_for_offsets(self, workers, rows, vec![(logs[1] - logs[0]) / 2.0])
    }
}

#[cfg(test)]
mod tests {
    use crate::objective::losses::checks::*;

    #[test]
    fn gradients_are_those_of_the_loss() {
        assert_derivatives("exponential", 1.0, &[0.0, 1.0]);
        assert!((Probe::new("exponential", &[0.0], &[1.0]).loss() - (1f64.exp())).abs() < 1e-12);
    }
}
