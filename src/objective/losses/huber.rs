//! The Huber loss: squared error for small residuals, and absolute error for large ones.

use crate::objective::block::Pointwise;
use crate::objective::interface::{Hessian, Made, Objective, Setup};
use crate::objective::leaves::Leaves;
use crate::objective::rows::Rows;
use crate::reduce::Workers;
use crate::{Result, memory};

#[derive(Clone, Copy)]
struct Huber {
    /// The share of the residuals that are squared.
    alpha: f64,
    /// The residual at which the loss turns from squared to absolute.
    delta: f64,
}

pub fn new(setup: Setup<'_>) -> Made<'_> {
    let alpha = setup.settings.alpha;
    Ok(Box::new(Huber { alpha, delta: 0.0 }))
}

impl Pointwise for Huber {
    #[inline(always)]
    fn loss(self, label: f64, raw: f64) -> f64 {
        let clipped = self.grad_hess(label, raw).0;
        clipped * (label - raw - 0.5 * clipped)
    }

    #[inline(always)]
    fn grad_hess(self, label: f64, raw: f64) -> (f64, f64) {
        ((label - raw).min(self.delta).max(-self.delta), 1.0)
    }
}

impl Objective for Huber {
    fn hessian(&self) -> Hessian {
        Hessian::Unit
    }

    fn start(&mut self, workers: Workers<'_>, rows: &Rows<'_>) -> Result<Vec<f64>> {
        let residual = |row| rows.label_less_offset(row);
        Ok(vec![rows.quantile(workers, 0.5, |_| true, residual)?])
    }

    fn begin_stage(
        &mut self,
        workers: Workers<'_>,
        rows: &Rows<'_>,
        raw: &[f64],
        _: &dyn Fn(usize) -> u64,
    ) -> Result<()> {
        let distance = |row: usize| (rows.label[row] - raw[row]).abs();
        self.delta = rows.quantile(workers, self.alpha, |_| true, distance)?;
        // Where nearly all labels equal their score, a delta of 0 would clip every gradient away.
        if self.delta == 0.0 {
            self.delta = rows.quantile(workers, self.alpha, |row| distance(row) > 0.0, distance)?;
        }
        Ok(())
    }

    /// Friedman's step: the median residual, plus the mean of the clipped distances from it.
    fn leaf_values(&self, leaves: &Leaves<'_>) -> Result<Vec<f64>> {
        let medians = leaves.residual_quantiles(0.5)?;
        let sums = leaves.sums(&|_| true, &|leaf, block, clipped, ones| {
            block.copy(&block.target.rows.label, clipped);
            block.copy(block.target.raw, ones);
            for (label, raw) in clipped.iter_mut().zip(ones) {
                (*label, *raw) = self.grad_hess(*label - *raw, medians[leaf]);
            }
        })?;
        let step = |(median, [clipped, weight]): (&f64, [f64; 2])| {
            median + clipped / weight.max(f64::MIN_POSITIVE)
        };
        Ok(leaves.shrink(memory::collect(medians.iter().zip(sums).map(step))?))
    }
}

#[cfg(test)]
mod tests {
    use crate::objective::losses::checks::*;

    #[test]
    fn the_largest_residuals_are_clipped() {
        let probe = Probe::new("huber", &[1.0, -1.0, 2.0, -10.0], &[0.0; 4]);
        assert_eq!(probe.grad_hess(0)[0], [1.0, -1.0, 2.0, -2.0]);
        assert_eq!(probe.loss(), (0.5 + 0.5 + 2.0 + 18.0) / 4.0);
    }
}
