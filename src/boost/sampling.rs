//! Draws the rows that a tree of the fast method is grown on.
//!
//! A row's chance follows the size of its gradient, and a drawn row counts for those left out, so
//! every sum keeps its expected value. This is close to minimal variance sampling.

use super::quantize::Sums;
use crate::grow::{Drawn, FixedPointScales, GradStats, TreeParams, add, keep_marked};
use crate::math::ROUNDER;
use crate::objective::{BLOCK, Rows, stretches};
use crate::params::Params;
use crate::random::Key;
use crate::reduce::{Scale, Sum, Workers};
use crate::simd::vectorized;
use crate::{Result, memory};
use std::ops::Range;

/// A sample has this many rows for each leaf, and at least so many in all.
const ROWS_A_LEAF: f64 = 1000.0;
const LEAST_ROWS: f64 = 20_000.0;
/// Below the first share, passes over all rows take most of the time. Above the second, little is saved.
const RATES: (f64, f64) = (0.1, 0.5);
/// From this length of a fit on, the sample grows in step with it, since later trees fit finer detail.
const SHORT_FIT: f64 = 10.0;

/// The rows to draw for a fit's first trees, unless they need all.
pub fn size(params: &Params, limits: &TreeParams, rows: usize) -> Option<f64> {
    // Such limits could not be held on the real rows by looking at a sample.
    let needs_all_rows = [
        params.min_hessian_leaf,
        params.min_weight_fraction_leaf,
        limits.min_gain,
        limits.min_impurity,
        limits.ccp_alpha,
    ];
    let leaves = 1usize
        .checked_shl(limits.max_depth.min(64) as u32)
        .unwrap_or(usize::MAX);
    let leaves = leaves.min(limits.max_leaves.unwrap_or(usize::MAX)) as f64;
    // A leaf's least rows are counted in the sample, so it must be large beside them.
    let wanted = (leaves * ROWS_A_LEAF.max(12.0 * limits.min_rows_split as f64)).max(LEAST_ROWS);
    let may_draw = params.subsample == 1.0 && needs_all_rows == [0.0; 5];
    (may_draw && rows as f64 >= LEAST_ROWS).then_some(wanted)
}

/// The share of the rows to draw for a tree after a fit of some length, if drawing pays.
pub fn rate(size: f64, length: f64, rows: usize) -> Option<f64> {
    let share = size * (length / SHORT_FIT).max(1.0) / rows as f64;
    (share <= 2.0).then(|| share.clamp(RATES.0, RATES.1))
}

/// Draws one tree's rows.
pub struct Sampler<'a, const N: usize> {
    pub rows: &'a Rows<'a>,
    pub table_rows: Option<&'a [u32]>,
    pub stats: &'a [GradStats<N>],
    pub scales: FixedPointScales,
    pub key: Key,
    /// Whether to sum the squared gradients too.
    pub squares: bool,
}

/// A row's importance is the size of its gradient plus `per_denominator` times its denominator, and
/// from `certain` on it is always drawn.
#[derive(Clone, Copy)]
struct Rule {
    per_denominator: f64,
    certain: f64,
}

/// An integer below 2^51 in size as a double, in a way that every instruction set does in vectors.
#[inline(always)]
fn to_double(integer: i64) -> f64 {
    f64::from_bits(ROUNDER.to_bits().wrapping_add(integer as u64)) - ROUNDER
}

impl<const N: usize> Sampler<'_, N> {
    /// Draws at most about `rate` of the rows, for each stretch of `task_rows`, and returns the sums of
    /// their reweighted statistics.
    pub fn draw(
        &self,
        workers: Workers<'_>,
        (all, rate): (Sums<N>, f64),
        task_rows: usize,
        drawn: &mut Vec<Drawn<N>>,
    ) -> Result<Sums<N>> {
        // Where a few rows hold most of the gradient, those are all drawn, and fewer than `rate` result.
        let (rows, sizes) = (
            self.rows.total as f64,
            all.sizes.max(self.rows.total as f64),
        );
        let unevenness = all.rough_squares * rows / (sizes * sizes);
        let rate = rate * (0.4 * unevenness).sqrt().clamp(1.0, 2.0);
        // Half of all importance goes by denominator, so that rows of no gradient are drawn too.
        let rule = Rule {
            per_denominator: sizes / self.scales.sums(all.total).1,
            certain: 2.0 * sizes / (rate * rows),
        };
        drawn.resize_with(self.rows.len().div_ceil(task_rows), Drawn::default);
        let tasks = stretches(0..self.rows.len(), task_rows).zip(drawn);
        let sums = workers
            .team
            .map(tasks, |(task, drawn)| self.draw_task(rule, task, drawn))?;
        let merge = |all: &mut (Vec<i64>, Sum), one: (Vec<i64>, Sum)| {
            (all.0.iter_mut().zip(one.0)).for_each(|(all, one)| *all += one);
            all.1 += one.1;
        };
        let mut own = (vec![0; N], Sum::default());
        sums.into_iter().for_each(|one| merge(&mut own, one));
        let (total, squares) = workers.cluster.combine(own, merge)?;
        Ok(Sums {
            total: std::array::from_fn(|lane| total[lane]),
            squares,
            ..all
        })
    }

    fn draw_task(
        &self,
        rule: Rule,
        task: Range<usize>,
        drawn: &mut Drawn<N>,
    ) -> Result<(Vec<i64>, Sum)> {
        let (mut total, mut squares) = ([0; N], Sum::default());
        let (mut gathered, mut places) = (Vec::new(), [0; BLOCK]);
        drawn.rows.clear();
        drawn.stats.clear();
        for block in stretches(task, BLOCK) {
            let listed = self.table_rows.map(|rows| &rows[block.clone()]);
            gathered.clear();
            gathered.extend(
                listed
                    .unwrap_or_default()
                    .iter()
                    .map(|&row| self.stats[row as usize]),
            );
            let stats = listed.map_or_else(|| &self.stats[block.clone()], |_| &gathered);
            let kept = self.choose(rule, self.rows.first + block.start, stats, &mut places);
            let (places, before) = (&places[..kept], drawn.rows.len());
            memory::extend(
                &mut drawn.stats,
                places.iter().map(|&place| stats[place as usize]),
            )?;
            match listed {
                Some(rows) => memory::extend(
                    &mut drawn.rows,
                    places.iter().map(|&place| rows[place as usize]),
                )?,
                None => memory::extend(
                    &mut drawn.rows,
                    places.iter().map(|place| block.start as u32 + place),
                )?,
            }
            let kept = &mut drawn.stats[before..];
            total = add(total, vectorized!(_ => self.reweight(rule, kept)));
            if self.squares {
                let terms = &mut [0.0; BLOCK][..kept.len()];
                vectorized!(_ => for (term, cell) in terms.iter_mut().zip(kept) {
                    *term = to_double(cell[0]) * to_double(cell[0]);
                });
                squares += Sum::of(terms);
            }
        }
        Ok((Vec::from(total), squares))
    }

    /// A row's gradient, denominator and importance.
    #[inline(always)]
    fn weigh(&self, rule: Rule, cell: GradStats<N>) -> [f64; 3] {
        let (gradient, denominator) = (
            to_double(cell[0]),
            to_double((cell[1] as u64 >> self.scales.count_bits) as i64),
        );
        [
            gradient,
            denominator,
            gradient.abs() + rule.per_denominator * denominator,
        ]
    }

    /// Lists the places of those drawn among some rows, numbered from `first`, and returns how many they are.
    fn choose(
        &self,
        rule: Rule,
        first: usize,
        stats: &[GradStats<N>],
        places: &mut [u32; BLOCK],
    ) -> usize {
        let (salt, step) = (self.key.draw(0) as u32, rule.certain / (1u64 << 31) as f64);
        let mut is_drawn = [0; BLOCK];
        vectorized!(_ => for (index, ((&cell, is_drawn), place)) in stats.iter().zip(&mut is_drawn).zip(&mut *places).enumerate() {
            let draw = (hash((first as u32).wrapping_add(index as u32) ^ salt) >> 1) as i32;
            (*is_drawn, *place) = (u8::from(f64::from(draw) * step < self.weigh(rule, cell)[2]), index as u32);
        });
        keep_marked(places, &is_drawn[..stats.len()])
    }

    /// Makes each drawn row count for those left out, and returns their sum.
    #[inline(always)]
    fn reweight(&self, rule: Rule, stats: &mut [GradStats<N>]) -> GradStats<N> {
        let (mut total, unit) = ([0; N], Scale { units: 1.0 });
        for cell in stats {
            let [gradient, denominator, importance] = self.weigh(rule, *cell);
            let factor = rule.certain / importance;
            let factor = if factor > 1.0 { factor } else { 1.0 };
            let denominator = unit.round(denominator * factor) << self.scales.count_bits;
            let lanes = [
                unit.round(gradient * factor),
                denominator | i64::from(N == 2),
                1,
                0,
            ];
            *cell = std::array::from_fn(|lane| lanes[lane]);
            total = add(total, *cell);
        }
        total
    }
}

/// Mixes 32 bits well enough for sampling, in a few vector operations.
#[inline(always)]
fn hash(bits: u32) -> u32 {
    let bits = bits.wrapping_mul(0x9e37_79b1);
    (bits ^ bits >> 15).wrapping_mul(0x85eb_ca6b)
}
