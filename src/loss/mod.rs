//! The losses, one family a file: each row's value and slopes, and how a leaf is set.

mod classes;
mod counts;
mod pairs;
mod ranking;
mod regression;

pub use classes::{ClassShare, softmax_block};
pub use ranking::{Queries, discounted_gain, discounts};

use crate::model::Link;
use crate::params::{Loss, Params};
use crate::simd::vectorized;

/// Rows handled at once, in buffers on the stack.
pub const BLOCK: usize = 256;

/// A loss of one row, given two numbers: for most losses, its label and its raw score.
trait Curve: Copy + Send + Sync {
    /// The loss, as it is reported, once `step` is added to the raw score.
    fn value(self, label: f64, raw: f64, step: f64) -> f64;
    /// The negative gradient and the hessian. Losses with a line search give 1 for the second.
    fn slopes(self, label: f64, raw: f64) -> (f64, f64);
}

/// A [`Curve`] over blocks of rows, vectorised.
pub trait RowLoss: Send + Sync {
    /// Each row's loss once `step` is added to its raw score.
    fn values(&self, label: &[f64], raw: &[f64], step: f64, out: &mut [f64]);
    /// Each row's negative gradient and hessian.
    fn slopes(&self, label: &[f64], raw: &[f64], gradient: &mut [f64], hessian: &mut [f64]);
}

impl<C: Curve> RowLoss for C {
    fn values(&self, label: &[f64], raw: &[f64], step: f64, out: &mut [f64]) {
        let curve = *self;
        vectorized!(_ => for ((out, &label), &raw) in out.iter_mut().zip(label).zip(raw) {
            *out = curve.value(label, raw, step);
        });
    }

    fn slopes(&self, label: &[f64], raw: &[f64], gradient: &mut [f64], hessian: &mut [f64]) {
        let curve = *self;
        vectorized!(_ => {
            let outputs = gradient.iter_mut().zip(hessian);
            for ((gradient, hessian), (&label, &raw)) in outputs.zip(label.iter().zip(raw)) {
                (*gradient, *hessian) = curve.slopes(label, raw);
            }
        });
    }
}

/// Slopes worked out beforehand: the "label" is the hessian and the "raw score" the negative
/// gradient. Its value is flat, so no step is ever shortened.
#[derive(Clone, Copy)]
struct Given;

impl Curve for Given {
    #[inline(always)]
    fn value(self, _: f64, _: f64, _: f64) -> f64 {
        0.0
    }

    #[inline(always)]
    fn slopes(self, hessian: f64, gradient: f64) -> (f64, f64) {
        (gradient, hessian)
    }
}

/// How the value of a leaf, or the start value, is found.
#[derive(Clone, Copy, PartialEq)]
pub enum LeafRule {
    /// One Newton step, on a scale of the labels' or the caller's own.
    Newton,
    /// One Newton step on a log scale, where a long one can overshoot.
    GuardedNewton,
    /// This quantile of the residuals.
    Quantile(f64),
    /// Friedman's step from the median of the residuals.
    Huber,
}

/// What a stage learns from the current residuals before its loss is fixed.
#[derive(Clone, Copy, Default)]
pub struct Tuning {
    /// Where the Huber loss turns from squared to absolute.
    pub delta: f64,
    /// Whether rows whose score equals their label have no gradient.
    pub level_ties: bool,
}

/// The loss of one row. Under multiclass log loss, see [`ClassShare`] instead.
pub fn row_loss(params: &Params, tuning: Tuning) -> Box<dyn RowLoss> {
    let pinball = |above: f64, below: f64| regression::Pinball {
        above,
        below,
        tied: if tuning.level_ties { 0.0 } else { above },
    };
    match params.loss {
        Loss::SquaredError => Box::new(regression::Squared),
        Loss::AbsoluteError => Box::new(pinball(1.0, -1.0)),
        Loss::Quantile => Box::new(pinball(params.alpha, params.alpha - 1.0)),
        Loss::Huber => Box::new(regression::Huber(tuning.delta)),
        Loss::LogLoss => Box::new(classes::Logistic),
        Loss::Exponential => Box::new(classes::Exponential),
        Loss::Poisson => Box::new(counts::Poisson),
        Loss::Gamma => Box::new(counts::Gamma),
        Loss::Tweedie => Box::new(counts::Tweedie(params.tweedie_power)),
        Loss::LambdaRank | Loss::Custom => Box::new(Given),
    }
}

/// How a loss sets its leaves.
pub fn leaf_rule(params: &Params) -> LeafRule {
    match params.loss {
        Loss::SquaredError | Loss::Custom => LeafRule::Newton,
        Loss::AbsoluteError => LeafRule::Quantile(0.5),
        Loss::Quantile => LeafRule::Quantile(params.alpha),
        Loss::Huber => LeafRule::Huber,
        _ => LeafRule::GuardedNewton,
    }
}

/// Whether every row's hessian is 1, so that both criteria are the same.
pub fn has_unit_hessian(loss: Loss) -> bool {
    matches!(
        loss,
        Loss::SquaredError | Loss::AbsoluteError | Loss::Quantile | Loss::Huber
    )
}

/// How a loss's raw scores become values.
pub fn link(loss: Loss, outputs: usize) -> Link {
    match loss {
        Loss::LogLoss if outputs > 1 => Link::Softmax,
        Loss::LogLoss => Link::Logistic { slope: 1.0 },
        Loss::Exponential => Link::Logistic { slope: 2.0 },
        Loss::Poisson | Loss::Gamma | Loss::Tweedie => Link::Exp,
        _ => Link::Identity,
    }
}

/// Some labels, as a test and in words.
pub type Domain = (fn(f64) -> bool, &'static str);

/// The labels that a loss takes, if it does not take all.
pub fn label_domain(loss: Loss) -> Option<Domain> {
    match loss {
        Loss::Poisson | Loss::Tweedie => Some((|label| label >= 0.0, "0 or more")),
        Loss::Gamma => Some((|label| label > 0.0, "above 0")),
        Loss::LambdaRank => Some((|label| (0.0..=100.0).contains(&label), "from 0 to 100")),
        _ => None,
    }
}

/// e^x, held low enough that a product with any label and weight stays finite.
#[inline(always)]
fn bounded_exp(x: f64) -> f64 {
    crate::math::exp(x.min(300.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slopes_are_the_derivatives_of_values() {
        // Deviances and the squared error are reported at twice the loss that is minimised.
        let losses = [
            ("squared_error", 2.0),
            ("log_loss", 2.0),
            ("exponential", 1.0),
            ("poisson", 2.0),
            ("gamma", 2.0),
            ("tweedie", 2.0),
        ];
        for (name, factor) in losses {
            let params = Params::parse(&format!("loss={name}")).unwrap();
            let loss = row_loss(&params, Tuning::default());
            let low = if name == "gamma" { 0.25 } else { 0.0 };
            for (label, raw) in [(low, -1.5), (low, 2.0), (1.0, -0.7), (1.0, 3.0)] {
                let at = |step| {
                    let mut value = [0.0];
                    loss.values(&[label], &[raw], step, &mut value);
                    value[0] / factor
                };
                let (mut gradient, mut hessian) = ([0.0], [0.0]);
                loss.slopes(&[label], &[raw], &mut gradient, &mut hessian);
                let first = (at(1e-4) - at(-1e-4)) / 2e-4;
                let second = (at(1e-4) - 2.0 * at(0.0) + at(-1e-4)) / 1e-8;
                assert!((first + gradient[0]).abs() < 1e-6, "{name} gradient");
                assert!((second - hessian[0]).abs() < 1e-5, "{name} hessian");
            }
        }
    }
}
