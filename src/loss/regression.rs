//! Losses of the residual: squared, absolute, quantile and Huber.

use super::Curve;

#[derive(Clone, Copy)]
pub struct Squared;

impl Curve for Squared {
    #[inline(always)]
    fn value(self, label: f64, raw: f64, step: f64) -> f64 {
        let residual = label - (raw + step);
        residual * residual
    }

    #[inline(always)]
    fn slopes(self, label: f64, raw: f64) -> (f64, f64) {
        (label - raw, 1.0)
    }
}

/// The quantile and absolute losses, as the negative gradient of a label on each side of its score.
#[derive(Clone, Copy)]
pub struct Pinball {
    pub above: f64,
    pub below: f64,
    pub tied: f64,
}

impl Curve for Pinball {
    #[inline(always)]
    fn value(self, label: f64, raw: f64, step: f64) -> f64 {
        let residual = label - (raw + step);
        residual
            * if residual > 0.0 {
                self.above
            } else {
                self.below
            }
    }

    #[inline(always)]
    fn slopes(self, label: f64, raw: f64) -> (f64, f64) {
        let apart = if label > raw { self.above } else { self.below };
        // With two gradients, equal gains are the norm. Short ones stay exact under whole weights,
        // so such ties go to the seed and not to rounding.
        (
            f64::from(if label == raw { self.tied } else { apart } as f32),
            1.0,
        )
    }
}

/// Squared up to this distance, and absolute beyond.
#[derive(Clone, Copy)]
pub struct Huber(pub f64);

impl Curve for Huber {
    #[inline(always)]
    fn value(self, label: f64, raw: f64, step: f64) -> f64 {
        let clipped = self.slopes(label, raw + step).0;
        clipped * (label - (raw + step) - 0.5 * clipped)
    }

    #[inline(always)]
    fn slopes(self, label: f64, raw: f64) -> (f64, f64) {
        ((label - raw).min(self.0).max(-self.0), 1.0)
    }
}
