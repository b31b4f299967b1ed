//! Deviances of counts and amounts, whose raw score is the logarithm of the mean.

use super::{Curve, bounded_exp};
use crate::math::{exp, ln};

#[derive(Clone, Copy)]
pub struct Poisson;

impl Curve for Poisson {
    #[inline(always)]
    fn value(self, label: f64, raw: f64, step: f64) -> f64 {
        2.0 * (label * (ln(label) - (raw + step)) - label + bounded_exp(raw + step))
    }

    #[inline(always)]
    fn slopes(self, label: f64, raw: f64) -> (f64, f64) {
        let mean = bounded_exp(raw);
        (label - mean, mean)
    }
}

#[derive(Clone, Copy)]
pub struct Gamma;

impl Curve for Gamma {
    #[inline(always)]
    fn value(self, label: f64, raw: f64, step: f64) -> f64 {
        2.0 * (raw + step - ln(label) + self.slopes(label, raw + step).0)
    }

    #[inline(always)]
    fn slopes(self, label: f64, raw: f64) -> (f64, f64) {
        let ratio = label * bounded_exp(-raw);
        (ratio - 1.0, ratio)
    }
}

/// With this power of the mean as its variance, between 1 and 2.
#[derive(Clone, Copy)]
pub struct Tweedie(pub f64);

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

impl Curve for Tweedie {
    #[inline(always)]
    fn value(self, label: f64, raw: f64, step: f64) -> f64 {
        let (low, high) = (1.0 - self.0, 2.0 - self.0);
        let (observed, expected) = self.terms(label, raw + step);
        let saturated = label * exp(low * ln(label)) / (low * high);
        2.0 * (saturated - observed / low + expected / high)
    }

    #[inline(always)]
    fn slopes(self, label: f64, raw: f64) -> (f64, f64) {
        let (observed, expected) = self.terms(label, raw);
        (
            observed - expected,
            (self.0 - 1.0) * observed + (2.0 - self.0) * expected,
        )
    }
}
