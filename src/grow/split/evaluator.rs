//! The gain of a cut, and the scan for the best of many. Every kind of split is scored here.

use crate::grow::histogram::Bins;
use crate::grow::inputs::{TreeInputs, TreeParams};
use crate::grow::stats::{FixedPointScales, GradStats, add, subtract};
use crate::simd::vectorized;
use fearless_simd::prelude::*;

/// The range that monotone constraints leave for a node's value, in integer units.
pub type Bounds = (f64, f64);
pub const UNBOUNDED: Bounds = (f64::NEG_INFINITY, f64::INFINITY);

/// The best cut of some bins.
pub struct BestCut<const N: usize> {
    pub score: f64,
    /// The last bin on the left.
    pub bin: usize,
    pub left: GradStats<N>,
    pub missing_left: Option<bool>,
}

/// Scores the cuts of one node. Everything is in the tree's integer units.
pub struct SplitEvaluator<const N: usize> {
    pub scales: FixedPointScales,
    pub total: GradStats<N>,
    /// The least rows, denominator and fourth statistic of a child.
    least: [i64; 3],
    l1: f64,
    l2: f64,
    bounds: Bounds,
    /// Whether leaf values are shrunk by L1 or held to bounds, which takes a longer formula.
    clamped: bool,
}

impl<const N: usize> SplitEvaluator<N> {
    pub fn new(
        rules: &TreeParams,
        inputs: &TreeInputs<'_, N>,
        total: GradStats<N>,
        bounds: Bounds,
    ) -> Self {
        let scales = inputs.scales;
        // Rounding the rows must not tip a sum that is exactly at its limit.
        let least = |limit: f64| (limit * (1.0 - 1e-12)).ceil() as i64;
        // Past this a penalty leaves every value at zero, and squares of it still fit a double.
        let penalty = |penalty: f64| penalty.min(1e60);
        SplitEvaluator {
            scales,
            total,
            least: [
                rules.min_rows_leaf,
                least(inputs.min_denominator * scales.denominator.units),
                least(inputs.min_other * scales.other.units),
            ],
            l1: penalty(rules.l1 * scales.gradient.units),
            l2: penalty(rules.l2 * scales.denominator.units),
            bounds,
            clamped: rules.l1 > 0.0 || !rules.monotone.is_empty(),
        }
    }

    /// Whether a cut that gains nothing also costs nothing, and so may open the way to one that does.
    pub fn is_unpenalised(&self) -> bool {
        !self.clamped && self.l2 == 0.0
    }

    /// The best leaf value for some sums, and how much it lowers the penalised loss.
    #[inline(always)]
    fn fit<S: Simd>(&self, gradient: S::f64s, denominator: S::f64s) -> (S::f64s, S::f64s) {
        let denominator = denominator + self.l2;
        let shrunk = (gradient.abs() - self.l1).max(0.0).copysign(gradient);
        let value = (shrunk / denominator).max(self.bounds.0).min(self.bounds.1);
        let fall = value * (gradient * 2.0 - denominator * value) - value.abs() * (2.0 * self.l1);
        (value, fall)
    }

    /// [`SplitEvaluator::fit`] for one cell.
    pub fn fit_cell(&self, cell: GradStats<N>) -> (f64, f64) {
        #[inline(always)]
        fn fit_one<S: Simd, const N: usize>(
            simd: S,
            evaluator: &SplitEvaluator<N>,
            sums: (f64, f64),
        ) -> (f64, f64) {
            let splat = |value: f64| S::f64s::splat(simd, value);
            let (value, fall) = evaluator.fit::<S>(splat(sums.0), splat(sums.1));
            (value[0], fall[0])
        }
        vectorized!(simd => fit_one(simd, self, self.scales.sums(cell)))
    }

    /// The gain of a cut with this score.
    pub fn gain(&self, score: f64) -> f64 {
        let (gradient, denominator) = self.scales.sums(self.total);
        if self.clamped {
            // Less a margin for rounding, or children held to one bound could seem to gain.
            return score - self.fit_cell(self.total).1 - 1e-13 * score.abs();
        }
        let (one, both) = (denominator + self.l2, denominator + 2.0 * self.l2);
        score * both - gradient * gradient * (self.l2 / (one * both))
    }

    /// Tries missing values on the right, and then on the left. Cuts below `to_beat` may be passed over.
    #[inline]
    pub fn best_cut(&self, bins: Bins<'_, N>, sign: i8, to_beat: f64) -> Option<BestCut<N>> {
        let missing = bins.missing(self.total);
        let has_missing = self.scales.rows(missing) > 0;
        let try_side = |first: usize, base: GradStats<N>, missing_left: bool| {
            let (score, bin) = self.best(
                &bins.cumulative[first..],
                bins.len - first,
                base,
                sign,
                to_beat,
            )?;
            Some(BestCut {
                score,
                bin: first + bin,
                left: add(base, bins.cumulative[first + bin]),
                missing_left: has_missing.then_some(missing_left),
            })
        };
        let right = try_side(0, [0; N], false);
        if !has_missing {
            return right;
        }
        // Missing values alone on the left would only mirror a cut already tried.
        let first = bins.cumulative[..bins.len].partition_point(|cell| cell[1] == 0);
        match (right, try_side(first, missing, true)) {
            (Some(right), Some(left)) => Some(if left.score > right.score {
                left
            } else {
                right
            }),
            (right, left) => right.or(left),
        }
    }

    /// The first best of the cuts whose left sides are `base` plus each of `cumulative[..cuts]`,
    /// as its score and index. `sign` is the monotone direction, and cuts below `to_beat` may be
    /// passed over. Reads past `cuts`, by less than
    /// [`crate::grow::stats::SLACK`].
    fn best(
        &self,
        cumulative: &[GradStats<N>],
        cuts: usize,
        base: GradStats<N>,
        sign: i8,
        to_beat: f64,
    ) -> Option<(f64, usize)> {
        if self.clamped || self.least[1] > 0 || self.least[2] > 0 {
            return vectorized!(simd => Cuts::<_, N, false>::new(simd, self, base).scan(cumulative, cuts, sign));
        }
        vectorized!(simd => {
            let plain = Cuts::<_, N, true>::new(simd, self, base);
            if to_beat > 0.0 && !plain.may_reach(cumulative, cuts, to_beat) {
                return None;
            }
            plain.scan(cumulative, cuts, sign)
        })
    }
}

/// A vector's worth of cuts at a time. `PLAIN` means that only row counts limit them.
struct Cuts<'a, S, const N: usize, const PLAIN: bool> {
    simd: S,
    evaluator: &'a SplitEvaluator<N>,
    base: GradStats<N>,
    /// The most rows, denominator and fourth statistic of a left side.
    most: [i64; 3],
    gradient: f64,
    denominator: f64,
    mean: f64,
}

impl<'a, S: Simd, const N: usize, const PLAIN: bool> Cuts<'a, S, N, PLAIN> {
    #[inline(always)]
    fn new(simd: S, evaluator: &'a SplitEvaluator<N>, base: GradStats<N>) -> Self {
        let (scales, total) = (evaluator.scales, evaluator.total);
        let (gradient, denominator) = scales.sums(total);
        Cuts {
            simd,
            evaluator,
            base,
            most: subtract(
                [
                    scales.rows(total),
                    total[1] >> scales.count_bits,
                    total[N - 1],
                ],
                evaluator.least,
            ),
            gradient,
            denominator,
            mean: gradient / (denominator + 2.0 * evaluator.l2),
        }
    }

    /// The gradient and denominator of each left side, and which cuts the limits allow.
    #[inline(always)]
    fn load(&self, cells: &[i64]) -> (S::f64s, S::f64s, S::mask64s) {
        let (least, most, count_bits) = (
            self.evaluator.least,
            self.most,
            self.evaluator.scales.count_bits,
        );
        let mut left = lanes::<S, N>(self.simd, cells);
        for (left, base) in left.iter_mut().zip(self.base) {
            *left += base;
        }
        let rows = if N == 2 {
            left[1] & ((1 << count_bits) - 1)
        } else {
            left[2]
        };
        let denominators = (left[1].cast_unsigned() >> count_bits).cast_signed();
        let mut allowed = rows.simd_ge(least[0]) & rows.simd_le(most[0]);
        if !PLAIN {
            allowed &= denominators.simd_ge(least[1]) & denominators.simd_le(most[1]);
        }
        if !PLAIN && N == 4 {
            allowed &= left[3].simd_ge(least[2]) & left[3].simd_le(most[2]);
        }
        (
            S::f64s::float_from(left[0]),
            S::f64s::float_from(denominators),
            allowed,
        )
    }

    /// The unclamped score as a fraction. It squares the left side's excess over the mean, which
    /// unlike a difference of two squared sums cannot cancel.
    #[inline(always)]
    fn fraction(&self, gradient: S::f64s, denominator: S::f64s) -> (S::f64s, S::f64s) {
        let left = denominator + self.evaluator.l2;
        let right = S::f64s::splat(self.simd, self.denominator + self.evaluator.l2) - denominator;
        let excess = gradient - left * self.mean;
        (excess * excess, left * right)
    }

    /// Whether any cut may score `target`. Most features cannot, and this needs no division.
    #[inline(always)]
    fn may_reach(&self, cumulative: &[GradStats<N>], cuts: usize, target: f64) -> bool {
        let width = S::i64s::LEN;
        let target = target * (1.0 - 1e-14);
        let mut reached = S::mask64s::splat(self.simd, false);
        // Cells past the cuts can only raise a false alarm.
        for cells in cumulative[..cuts.next_multiple_of(width)]
            .as_flattened()
            .chunks_exact(N * width)
        {
            let (gradient, denominator, allowed) = self.load(cells);
            let (above, below) = self.fraction(gradient, denominator);
            reached |= allowed & above.simd_ge(below * target);
        }
        reached.any_true()
    }

    #[inline(always)]
    fn scan(&self, cumulative: &[GradStats<N>], cuts: usize, sign: i8) -> Option<(f64, usize)> {
        let (evaluator, width) = (self.evaluator, S::i64s::LEN);
        let mut index = S::i64s::from_fn(self.simd, |lane| lane as i64);
        let (mut top, mut top_index) = (S::f64s::splat(self.simd, f64::NEG_INFINITY), index);
        for cells in cumulative[..cuts.next_multiple_of(width)]
            .as_flattened()
            .chunks_exact(N * width)
        {
            let (g, h, mut allowed) = self.load(cells);
            let score = if !PLAIN && evaluator.clamped {
                let (left_value, left_fall) = evaluator.fit::<S>(g, h);
                let (right_value, right_fall) =
                    evaluator.fit::<S>(-g + self.gradient, -h + self.denominator);
                allowed &= ((right_value - left_value) * f64::from(sign)).simd_ge(0.0);
                left_fall + right_fall
            } else {
                let (above, below) = self.fraction(g, h);
                above / below
            };
            allowed &= index.simd_lt(cuts as i64) & score.simd_lt(f64::INFINITY);
            let better = allowed & score.simd_gt(top);
            top = better.select(score, top);
            top_index = better.select(index, top_index);
            index += width as i64;
        }
        let score = top.reduce_max();
        let first = top.simd_eq(score).select(top_index, index).reduce_min();
        (score > f64::NEG_INFINITY).then_some((score, first as usize))
    }
}

/// Loads a vector's worth of cells, one vector for each lane.
#[inline(always)]
fn lanes<S: Simd, const N: usize>(simd: S, cells: &[i64]) -> [S::i64s; 4] {
    let width = S::i64s::LEN;
    let first = S::i64s::from_slice(simd, &cells[..width]);
    let (even, odd) = first.deinterleave(S::i64s::from_slice(simd, &cells[width..2 * width]));
    if N == 2 {
        return [even, odd, even, odd];
    }
    let third = S::i64s::from_slice(simd, &cells[2 * width..3 * width]);
    let (more_even, more_odd) = third.deinterleave(S::i64s::from_slice(simd, &cells[3 * width..]));
    let (gradient, rows) = even.deinterleave(more_even);
    let (denominator, other) = odd.deinterleave(more_odd);
    [gradient, denominator, rows, other]
}
