//! The negative log-likelihood of a normal distribution. The raw scores are its mean and the
//! logarithm of its standard deviation.
//!
//! The trees fit its natural gradient: each derivative divided by its expected hessian. For the mean
//! that is the plain residual. The derivative itself would favour the rows that are fitted best
//! already, neglect the others, and let the variance of the former collapse.

use crate::math::{LN_ROOT_TAU, exp, ln, ln_1p};
use crate::model::Link;
use crate::objective::block::{Block, RowLoss};
use crate::objective::interface::{Hessian, Made, Objective, Setup};
use crate::objective::leaves::Leaves;
use crate::objective::rows::Rows;
use crate::reduce::Workers;
use crate::simd::vectorized;
use crate::{Result, memory};

/// No residual counts as less than this share of the labels' spread, so no deviation tends to 0.
const LEAST_SHARE: f64 = 1e-3;
/// The most deviations that a residual counts for. Sums of their squares stay finite.
const FARTHEST: f64 = 1e50;

#[derive(Default)]
struct Normal {
    /// The scores at the last refresh: all means, and then all logarithms.
    raw: Vec<f64>,
    /// See [`LEAST_SHARE`]. It is 0 until the training rows have been seen.
    least: f64,
}

pub fn new(_: Setup<'_>) -> Made<'_> {
    Ok(Box::new(Normal::default()))
}

/// A distance in standard deviations.
#[inline(always)]
fn standard(distance: f64, log_deviation: f64) -> f64 {
    (distance * exp(-log_deviation)).clamp(-FARTHEST, FARTHEST)
}

/// A row's offset for one output.
fn offset(rows: &Rows<'_>, row: usize, output: usize) -> f64 {
    (rows.offset.as_ref()).map_or(0.0, |offset| offset[2 * row + output])
}

/// The median distance of the labels from their median, among those that differ from it. Constant
/// labels have only their size to go by.
fn spread(workers: Workers<'_>, rows: &Rows<'_>) -> Result<f64> {
    let label = |row: usize| rows.label[row] - offset(rows, row, 0);
    let median = rows.quantile(workers, 0.5, |_| true, label)?;
    let distance = |row| (label(row) - median).abs();
    let spread = rows.quantile(workers, 0.5, |row| distance(row) > 0.0, distance)?;
    Ok([spread, median.abs()]
        .into_iter()
        .find(|&size| size > 1e-290)
        .unwrap_or(1.0))
}

impl Normal {
    /// Shows `work` some rows' labels, means and logarithms of deviations.
    fn read(&self, block: Block<'_>, work: impl FnOnce([&[f64]; 3])) {
        let (mean, log) = self.raw.split_at(self.raw.len() / 2);
        block.read([&block.target.rows.label, mean, log], work);
    }

    /// A squared residual in deviations, no less than the least.
    #[inline(always)]
    fn square(&self, residual: f64, log_deviation: f64) -> f64 {
        let distance = standard(residual.abs().max(self.least), log_deviation);
        distance * distance
    }
}

impl RowLoss for Normal {
    fn losses(&self, block: Block<'_>, step: f64, out: &mut [f64]) {
        let (shift, stretch) = if block.target.output == 0 {
            (step, 0.0)
        } else {
            (0.0, step)
        };
        self.read(block, |[label, mean, log]| {
            vectorized!(_ => for ((out, label), (mean, log)) in out.iter_mut().zip(label).zip(mean.iter().zip(log)) {
                let distance = standard(label - mean - shift, log + stretch);
                *out = LN_ROOT_TAU + (log + stretch) + 0.5 * distance * distance;
            })
        });
    }

    fn gradients(&self, block: Block<'_>, gradient: &mut [f64], hessian: &mut [f64]) {
        hessian.fill(1.0);
        self.read(block, |[label, mean, log]| {
            gradient
                .iter_mut()
                .zip(label.iter().zip(mean))
                .for_each(|(out, (label, mean))| *out = label - mean);
            if block.target.output == 1 {
                vectorized!(_ => for (out, &log) in gradient.iter_mut().zip(log) {
                    *out = 0.5 * (self.square(*out, log) - 1.0);
                });
            }
        });
    }
}

impl Objective for Normal {
    fn outputs(&self) -> usize {
        2
    }

    fn link(&self) -> Link {
        Link::MeanDeviation
    }

    fn hessian(&self) -> Hessian {
        Hessian::Unit
    }

    fn start(&mut self, workers: Workers<'_>, rows: &Rows<'_>) -> Result<Vec<f64>> {
        let spread = spread(workers, rows)?;
        self.least = LEAST_SHARE * spread;
        let label = |row: usize| rows.label[row] - offset(rows, row, 0);
        let mean = rows.mean(workers, label)?;
        // In units of the spread, so that no square underflows.
        let unit = ln(spread) - rows.mean(workers, |row| offset(rows, row, 1))?;
        let square = |row| self.square(label(row) - mean, offset(rows, row, 1) + unit);
        Ok(vec![mean, 0.5 * ln(rows.mean(workers, square)?) + unit])
    }

    fn begin_stage(
        &mut self,
        workers: Workers<'_>,
        rows: &Rows<'_>,
        _: &[f64],
        _: &dyn Fn(usize) -> u64,
    ) -> Result<()> {
        if self.least == 0.0 {
            self.least = LEAST_SHARE * spread(workers, rows)?;
        }
        Ok(())
    }

    fn refresh(&mut self, _: Workers<'_>, _: &Rows<'_>, raw: &[f64]) -> Result<()> {
        self.raw.clear();
        memory::extend(&mut self.raw, raw.iter().copied())
    }

    /// A deviation rises to the leaf's best, which Newton's step would overshoot. It falls by
    /// Newton's step, which is at most 1/2 however small the residuals are.
    fn leaf_values(&self, leaves: &Leaves<'_>) -> Result<Vec<f64>> {
        let (mut steps, rate) = (leaves.newton_steps(self)?, leaves.shrinkage.learning_rate);
        if leaves.target.output == 1 {
            for step in steps.iter_mut().filter(|step| **step > 0.0) {
                *step = 0.5 * rate * ln_1p(2.0 * *step / rate);
            }
        }
        Ok(steps)
    }
}

#[cfg(test)]
mod tests {
    use crate::objective::losses::checks::Probe;

    #[test]
    fn gradients_are_multiples_of_those_of_the_likelihood() {
        for (label, mean, log) in [(3.0, 1.0, 0.5), (-2.0, 0.25, -1.0f64)] {
            let at = |mean: f64, log: f64| Probe::new("normal", &[label], &[mean, log]);
            let (probe, deviation) = (at(mean, log), log.exp());
            let density = (-0.5 * ((label - mean) / deviation).powi(2)).exp()
                / (deviation * std::f64::consts::TAU.sqrt());
            assert!((probe.loss() + density.ln()).abs() < 1e-12);
            let slope = |by: [f64; 2]| {
                (at(mean + by[0], log + by[1]).loss() - at(mean - by[0], log - by[1]).loss()) / 2e-5
            };
            assert!(
                (probe.grad_hess(0)[0][0] + deviation.powi(2) * slope([1e-5, 0.0])).abs() < 1e-6
            );
            assert!((probe.grad_hess(1)[0][0] + 0.5 * slope([0.0, 1e-5])).abs() < 1e-6);
        }
    }
}
