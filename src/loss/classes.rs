//! Losses of classes. A label here is the index of its class.

use super::{BLOCK, Curve, bounded_exp};
use crate::math::{exp, ln, ln_1p};
use crate::simd::vectorized;

/// 1 for the larger class and -1 for the smaller.
#[inline(always)]
fn sign(label: f64) -> f64 {
    2.0 * label - 1.0
}

/// Binary log loss, reported as the deviance.
#[derive(Clone, Copy)]
pub struct Logistic;

impl Curve for Logistic {
    #[inline(always)]
    fn value(self, label: f64, raw: f64, step: f64) -> f64 {
        let margin = sign(label) * (raw + step);
        2.0 * (ln_1p(exp(-margin.abs())) - margin.min(0.0))
    }

    #[inline(always)]
    fn slopes(self, label: f64, raw: f64) -> (f64, f64) {
        // Both probabilities are formed directly, so a confident row keeps all its digits.
        let odds_against = exp(-sign(label) * raw);
        let right = 1.0 / (1.0 + odds_against);
        let wrong = odds_against * right;
        (sign(label) * wrong, wrong * right)
    }
}

/// AdaBoost's loss.
#[derive(Clone, Copy)]
pub struct Exponential;

impl Curve for Exponential {
    #[inline(always)]
    fn value(self, label: f64, raw: f64, step: f64) -> f64 {
        bounded_exp(-sign(label) * (raw + step))
    }

    #[inline(always)]
    fn slopes(self, label: f64, raw: f64) -> (f64, f64) {
        let loss = self.value(label, raw, 0.0);
        (sign(label) * loss, loss)
    }
}

/// Multiclass log loss as one class's tree sees it. In place of a raw score it takes the residual
/// from [`softmax_block`]: positive for the class's own rows, and minus the probability for others.
#[derive(Clone, Copy)]
pub struct ClassShare {
    /// Friedman's K / (K - 1), which allows for the other classes' trees moving too.
    inflation: f64,
}

impl ClassShare {
    /// For a model of so many classes.
    pub fn new(classes: usize) -> Self {
        ClassShare {
            inflation: classes as f64 / (classes - 1) as f64,
        }
    }
}

impl Curve for ClassShare {
    /// The change in the loss, with the other classes' scores held still.
    #[inline(always)]
    fn value(self, _: f64, residual: f64, step: f64) -> f64 {
        let miss = residual.abs();
        ln((1.0 - miss) + miss * exp(if residual > 0.0 { -step } else { step }))
    }

    #[inline(always)]
    fn slopes(self, _: f64, residual: f64) -> (f64, f64) {
        (
            residual,
            self.inflation * residual.abs() * (1.0 - residual.abs()),
        )
    }
}

/// Multiclass log loss of up to [`BLOCK`] rows. `raw` and `residuals` hold a slice for each class,
/// and the rows start at `first` in each.
pub fn softmax_block(
    label: &[f64],
    raw: &[&[f64]],
    residuals: &mut [&mut [f64]],
    first: usize,
    loss: &mut [f64],
) {
    let len = label.len().min(BLOCK);
    let (label, loss) = (&label[..len], &mut loss[..len]);
    let mut buffers = [
        [f64::NEG_INFINITY; BLOCK],
        [0.0; BLOCK],
        [0.0; BLOCK],
        [0.0; BLOCK],
    ];
    let [top, others, own, own_raw] = buffers.each_mut().map(|buffer| &mut buffer[..len]);
    vectorized!(_ => {
        for raw in raw {
            for (top, &raw) in top.iter_mut().zip(&raw[first..]) {
                *top = if raw > *top { raw } else { *top };
            }
        }
        // The other classes are summed apart from the row's own, so that a tiny sum survives.
        for (class, (raw, shares)) in raw.iter().zip(residuals.iter_mut()).enumerate() {
            let (raw, shares) = (&raw[first..][..len], &mut shares[first..][..len]);
            for row in 0..len {
                let is_own = f64::from(u8::from(label[row] == class as f64));
                let gap = raw[row] - top[row];
                shares[row] = exp(gap);
                others[row] += (1.0 - is_own) * shares[row];
                own[row] += is_own * shares[row];
                own_raw[row] += is_own * gap;
            }
        }
        let reciprocal = top;
        for row in 0..len {
            reciprocal[row] = 1.0 / (own[row] + others[row]);
            loss[row] = ln_1p((own[row] - 1.0 + others[row]).max(0.0)) - own_raw[row];
        }
        for (class, shares) in residuals.iter_mut().enumerate() {
            let shares = &mut shares[first..][..len];
            for row in 0..len {
                let (own, other) = (others[row], -shares[row]);
                shares[row] = reciprocal[row] * if label[row] == class as f64 { own } else { other };
            }
        }
    });
}
