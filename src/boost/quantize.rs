//! Turns a stage's gradients into the fixed-point statistics that a tree is grown from.

use crate::grow::{FixedPointScales, GradStats, add};
use crate::math::power_of_two;
use crate::objective::{BLOCK, Hessian, RowLoss, Rows, Target, mask, stretches, weigh};
use crate::params::{Criterion, Params};
use crate::reduce::{Sum, Workers, largest_magnitude, row_bits, term_bits};
use crate::simd::{prefetch_for_writing, vectorized};
use crate::{Error, Result};
use std::ops::Range;

/// The fewest bits that a typical row's denominator may have in a two-lane cell.
const MIN_DENOMINATOR_BITS: f64 = 14.0;
/// Without weights every denominator is exact, and only a sample's reweighting is rounded.
const MIN_UNIT_BITS: f64 = 9.0;

/// What the lanes of a row's statistics hold.
#[derive(Clone, Copy)]
pub struct StatsLayout {
    /// Whether the denominator is the hessian. The fourth lane holds the other statistic.
    pub hessian_first: bool,
    /// Whether the denominator is the weight. Under some losses it is both.
    pub weight_first: bool,
    /// Whether cells need four lanes.
    pub wide: bool,
}

impl StatsLayout {
    pub fn choose(
        workers: Workers<'_>,
        rows: &Rows<'_>,
        params: &Params,
        hessian: Hessian,
    ) -> Result<Self> {
        let (unit, newton) = (
            hessian == Hessian::Unit,
            params.criterion == Criterion::Newton,
        );
        let (hessian_first, weight_first) = (unit || newton, unit || !newton);
        let limits_other = (params.min_hessian_leaf > 0.0 && !hessian_first)
            || (params.min_weight_fraction_leaf > 0.0 && !weight_first);
        let mut spread =
            octaves_above_typical(workers, rows.weight.as_deref().unwrap_or_default())?;
        if !weight_first && hessian == Hessian::LikeLabels {
            let mut each = rows
                .labels()
                .map(|label| octaves_above_typical(workers, label));
            spread += each.try_fold(0.0, |most, one| one.map(|one| one.max(most)))?;
        }
        let bits = 63.0 - 2.0 * f64::from(row_bits(rows.total));
        let is_unit = weight_first && rows.weight.is_none();
        let least = if is_unit {
            MIN_UNIT_BITS
        } else {
            MIN_DENOMINATOR_BITS
        };
        Ok(StatsLayout {
            hessian_first,
            weight_first,
            wide: limits_other || bits - spread < least,
        })
    }

    /// The least denominator and fourth statistic of a leaf, from its least weight and hessian.
    pub fn limits(self, weight: f64, hessian: f64) -> [f64; 2] {
        [true, false].map(|first| {
            let limit = |limit: f64, is_first: bool| if is_first == first { limit } else { 0.0 };
            limit(weight, self.weight_first).max(limit(hessian, self.hessian_first))
        })
    }
}

/// How many powers of two the largest value lies above the geometric mean of the positive ones.
fn octaves_above_typical(workers: Workers<'_>, values: &[f64]) -> Result<f64> {
    let merge = |all: &mut [u64; 3], one: [u64; 3]| {
        *all = [all[0] + one[0], all[1] + one[1], all[2].max(one[2])]
    };
    let mut own = [0; 3];
    for exponent in values
        .iter()
        .filter(|&&value| value > 0.0)
        .map(|value| value.to_bits() >> 52)
    {
        merge(&mut own, [1, exponent, exponent]);
    }
    let [count, sum, top] = workers.cluster.combine(own, merge)?;
    Ok(top as f64 - sum as f64 / count.max(1) as f64)
}

/// What one pass over the rows finds.
#[derive(Default, serde::Serialize, serde::Deserialize)]
struct Findings {
    largest: [f64; 3],
    total: [i64; 4],
    squares: Sum,
    /// The sums of the gradients' sizes, and of the squares of their upper halves.
    spread: [i64; 2],
}

/// The sums over the rows in the bag, on all processes, in integer units.
#[derive(Clone, Copy)]
pub struct Sums<const N: usize> {
    pub total: GradStats<N>,
    /// Of the squared gradients, if they were asked for.
    pub squares: Sum,
    /// Of the gradients' sizes, and roughly of their squares, if the fit adapts to them.
    pub sizes: f64,
    pub rough_squares: f64,
}

impl Findings {
    fn absorb(&mut self, other: Findings) {
        self.largest = std::array::from_fn(|lane| self.largest[lane].max(other.largest[lane]));
        self.total = add(self.total, other.total);
        self.squares += other.squares;
        self.spread = add(self.spread, other.spread);
    }
}

/// Fills the cells of one tree.
pub struct Quantizer<'a> {
    pub target: Target<'a>,
    pub loss: &'a dyn RowLoss,
    /// Each row's place among the statistics, unless they are in the same places.
    pub table_rows: Option<&'a [u32]>,
    pub layout: StatsLayout,
    pub bag: Option<&'a [bool]>,
    /// Whether to sum the squared gradients too.
    pub squares: bool,
    /// Whether the fit adapts to the gradients, and may reweight them.
    pub adapts: bool,
}

impl Quantizer<'_> {
    /// Fills `cells`, and returns their sums.
    ///
    /// The scale depends on the largest gradient, but seldom changes. So the last tree's `scales`
    /// are tried first, and the pass is repeated only if they prove wrong.
    pub fn fill<const N: usize>(
        &self,
        workers: Workers<'_>,
        scales: &mut FixedPointScales,
        cells: &mut [GradStats<N>],
    ) -> Result<Sums<N>> {
        let (rows, threads) = (self.target.rows, workers.team.size());
        loop {
            let guess = *scales;
            let tasks = with_stretches(rows.tasks(threads), self.table_rows, cells);
            let mut own = Findings::default();
            for findings in workers.team.map(tasks, |(task, first, cells)| {
                Ok(self.fill_task(guess, task, first, cells))
            })? {
                own.absorb(findings);
            }
            let all = workers.cluster.combine(own, Findings::absorb)?;
            if all.largest.contains(&f64::INFINITY) {
                return Err(Error::Data(
                    "a gradient overflowed: rescale the labels, weights or offsets".into(),
                ));
            }
            // A reweighted sample may add up to more than all rows do.
            let room = if self.adapts { 2.0 } else { 1.0 };
            *scales =
                FixedPointScales::new::<N>(rows.total, all.largest.map(|largest| room * largest));
            if *scales == guess {
                return Ok(Sums {
                    total: std::array::from_fn(|lane| all.total[lane]),
                    squares: all.squares,
                    sizes: all.spread[0] as f64,
                    rough_squares: all.spread[1] as f64 * power_of_two(2 * half_bits(rows) as i32),
                });
            }
        }
    }

    fn fill_task<const N: usize>(
        &self,
        scales: FixedPointScales,
        task: Range<usize>,
        first: usize,
        out: &mut [GradStats<N>],
    ) -> Findings {
        let (rows, mut findings) = (self.target.rows, Findings::default());
        let mut buffers = [[0.0; BLOCK]; 3];
        let mut scattered = vec![[0; N]; self.table_rows.map_or(0, |_| BLOCK)];
        for block in stretches(task, BLOCK) {
            let cells = match self.table_rows {
                Some(_) => &mut scattered[..block.len()],
                None => {
                    let (cells, rest) = out[block.start - first..].split_at_mut(block.len());
                    prefetch_for_writing(&rest[..BLOCK.min(rest.len())]);
                    cells
                }
            };
            let [gradient, hessian, weight] =
                buffers.each_mut().map(|buffer| &mut buffer[..block.len()]);
            self.loss
                .gradients(self.target.range(block.clone()), gradient, hessian);
            let weights = rows.weight.as_ref().map(|weight| &weight[block.clone()]);
            weigh(gradient, weights);
            weigh(hessian, weights);
            let (denominator, other) = match (self.layout.hessian_first && N == 2, weights) {
                (true, _) => (&*hessian, &*hessian),
                (false, weights) => {
                    weight.fill(1.0);
                    weigh(weight, weights);
                    if self.layout.hessian_first {
                        (&*hessian, &*weight)
                    } else {
                        (&*weight, &*hessian)
                    }
                }
            };
            let bag = self.bag.map(|bag| &bag[block.clone()]);
            vectorized!(simd => {
                let largest = &mut findings.largest;
                largest[0] = largest[0].max(largest_magnitude(simd, gradient));
                largest[1] = largest[1].max(largest_magnitude(simd, denominator));
                if N == 4 {
                    largest[2] = largest[2].max(largest_magnitude(simd, other));
                }
                let total = convert(scales, [gradient, denominator, other], bag, cells);
                findings.total = add(findings.total, std::array::from_fn(|lane| total[lane % N]));
                if self.adapts {
                    findings.spread = add(findings.spread, spread(cells, bag, half_bits(rows)));
                }
            });
            if self.squares {
                gradient
                    .iter_mut()
                    .zip(&*cells)
                    .for_each(|(square, cell)| *square = cell[0] as f64 * cell[0] as f64);
                bag.iter().for_each(|bag| mask(gradient, bag, true));
                findings.squares += Sum::of(gradient);
            }
            for (&row, &cell) in self
                .table_rows
                .iter()
                .flat_map(|rows| &rows[block.clone()])
                .zip(&scattered)
            {
                out[row as usize - first] = cell;
            }
        }
        findings
    }
}

/// Gives each task of rows the stretch of some statistics that holds its own, and that stretch's start.
fn with_stretches<'a, T>(
    tasks: impl Iterator<Item = Range<usize>>,
    table_rows: Option<&[u32]>,
    mut stats: &'a mut [T],
) -> impl Iterator<Item = (Range<usize>, usize, &'a mut [T])> {
    let mut first = 0;
    tasks.map(move |task| {
        let end = table_rows.map_or(task.end, |rows| rows[task.end - 1] as usize + 1);
        let own = stats.split_off_mut(..end - first).unwrap_or_default();
        (task, std::mem::replace(&mut first, end), own)
    })
}

/// The low bits to drop from a gradient, so that all rows' squares add up within an integer.
fn half_bits(rows: &Rows<'_>) -> u32 {
    term_bits(rows.total).div_ceil(2)
}

/// See [`Findings::spread`].
#[inline(always)]
fn spread<const N: usize>(
    cells: &[GradStats<N>],
    bag: Option<&[bool]>,
    half_bits: u32,
) -> [i64; 2] {
    let mut sums = [0i64; 2];
    for (cell, &in_bag) in cells.iter().zip(bag.unwrap_or(&[true; BLOCK])) {
        let size = cell[0].wrapping_abs() & -i64::from(in_bag);
        let upper = u64::from((size as u64 >> half_bits) as u32);
        sums = add(sums, [size, (upper * upper) as i64]);
    }
    sums
}

/// Writes each row's cell, and returns the sum of those in the bag.
#[inline(always)]
fn convert<const N: usize>(
    scales: FixedPointScales,
    lanes: [&[f64]; 3],
    bag: Option<&[bool]>,
    cells: &mut [GradStats<N>],
) -> GradStats<N> {
    let len = cells.len();
    let (gradient, denominator, other) = (&lanes[0][..len], &lanes[1][..len], &lanes[2][..len]);
    let bag = &bag.unwrap_or(&[true; BLOCK])[..len];
    let mut total = [0i64; N];
    for row in 0..len {
        let cell = scales.cell(gradient[row], denominator[row], other[row]);
        cells[row] = cell;
        for lane in 0..N {
            total[lane] = total[lane].wrapping_add(cell[lane] & -i64::from(bag[row]));
        }
    }
    total
}
