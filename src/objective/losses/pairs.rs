//! The lambdas of the pairs of one ranked query.

use crate::math::exp;
use crate::simd::vectorized;
use crate::threads::Team;
use crate::{Result, memory};
use fearless_simd::{f64x8, prelude::*};

/// Pairs handled at once. The same on every instruction set, so that sums keep their order.
const LANES: usize = 8;

/// One query's rows from the highest score down, as columns padded by [`LANES`].
pub struct Pairs {
    len: usize,
    /// Scores, their exponentials, gains, discounts, and the two results.
    columns: Vec<f64>,
}

impl Pairs {
    pub fn new(scores: &[f64], gains: &[f64], discounts: &[f64]) -> Result<Self> {
        let (len, stride) = (scores.len(), scores.len() + LANES);
        let mut columns = memory::table(6, stride, 0.0)?;
        for (column, values) in [(0, scores), (2, gains), (3, &discounts[..len])] {
            columns[column * stride..][..len].copy_from_slice(values);
        }
        let odds = columns[stride..].iter_mut().zip(scores);
        vectorized!(_ => odds.for_each(|(odds, score)| *odds = exp(score - scores[0])));
        Ok(Pairs { len, columns })
    }

    /// A row's negative gradient and hessian.
    pub fn grad_hess(&self, place: usize) -> [f64; 2] {
        [4, 5].map(|column| self.columns[column * (self.len + LANES) + place])
    }

    /// Pairs each of the `top` rows with every row below it, and returns the total lambda.
    pub fn add_lambdas(&mut self, team: &Team<'_>, top: usize) -> Result<f64> {
        let mut strength = 0.0;
        for high in 0..top {
            if high % 64 == 63 {
                team.check()?;
            }
            strength += vectorized!(simd => self.pair_below(simd, high));
        }
        Ok(strength)
    }

    #[inline(always)]
    fn pair_below<S: Simd>(&mut self, simd: S, high: usize) -> f64 {
        let (len, stride) = (self.len, self.len + LANES);
        let (inputs, results) = self.columns.split_at_mut(4 * stride);
        let (gradient, hessian) = results.split_at_mut(stride);
        // Pairs already far apart count for less, unless nothing is ranked yet.
        let floor = if inputs[0] == inputs[len - 1] {
            1.0
        } else {
            0.01
        };
        let zero = f64x8::splat(simd, 0.0);
        let lane = f64x8::from_fn(simd, |lane| lane as f64);
        let mut sums = [zero; 3];
        for low in (high + 1..len).step_by(LANES) {
            let (mut ours, mut theirs) = ([zero; 4], [zero; 4]);
            for column in 0..4 {
                ours[column] = f64x8::splat(simd, inputs[column * stride + high]);
                theirs[column] = f64x8::from_slice(simd, &inputs[column * stride + low..][..LANES]);
            }
            let (lead, better_by) = (ours[0] - theirs[0], ours[2] - theirs[2]);
            let (odds, both) = (
                better_by.simd_gt(0.0).select(theirs[1], ours[1]),
                ours[1] + theirs[1],
            );
            let misordered = odds / both;
            let lambda = better_by * (ours[3] - theirs[3]) / (lead + floor) * misordered;
            let lambda = lane.simd_lt((len - low) as f64).select(lambda, zero);
            let curve = lambda.abs() * (-misordered + 1.0);
            for (results, change) in [(&mut *gradient, -lambda), (&mut *hessian, curve)] {
                let results = &mut results[low..low + LANES];
                (f64x8::from_slice(simd, results) + change).store_slice(results);
            }
            sums = [sums[0] + lambda, sums[1] + curve, sums[2] + lambda.abs()];
        }
        let [lambda, curve, strength] = sums.map(|sum| sum.as_slice().iter().sum::<f64>());
        gradient[high] += lambda;
        hessian[high] += curve;
        2.0 * strength
    }
}
