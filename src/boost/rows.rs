//! The rows of a fit, without their features: labels, weights, offsets and queries.

use crate::loss::{BLOCK, Queries};
use crate::reduce::{Pile, Scale, Sum, Workers, row_bits, select};
use crate::{Result, memory};
use std::borrow::Cow;
use std::ops::Range;

/// The most rows in one task. Their scores and gradients then fit the second-level cache.
const TASK_ROWS: usize = 1 << 15;

/// Training or validation rows, all of positive weight.
pub struct Rows<'a> {
    /// Each row's label, or the index of its class.
    pub label: Cow<'a, [f64]>,
    /// Each row's weight, class weight included, unless all are 1.
    pub weight: Option<Cow<'a, [f64]>>,
    /// Rows by raw outputs.
    pub offset: Option<Cow<'a, [f64]>>,
    /// Each row's group, for metrics.
    pub group: Option<Cow<'a, [f64]>>,
    /// For ranking: the queries, and row weights under which each query counts once.
    pub queries: Option<(Queries, Vec<f64>)>,
    /// The labels of the caller's whole data set, which a custom loss is shown.
    pub all_labels: &'a [f64],
    /// Where each row is in that data set, unless it is all of it.
    pub origin: Option<Vec<u32>>,
    /// The number of the first row, among those of all processes.
    pub first: usize,
    /// The rows of all processes.
    pub total: usize,
    /// The largest weight on any process.
    pub heaviest: f64,
}

/// The weight that the inverted CDF must reach, rounded as scikit-learn rounds it.
fn quantile_weight(alpha: f64, total: i64) -> i64 {
    (100.0 * alpha / 100.0 * total as f64).ceil() as i64
}

impl Rows<'_> {
    pub fn len(&self) -> usize {
        self.label.len()
    }

    /// The rows in each task of a parallel pass.
    pub fn task_rows(&self, threads: usize) -> usize {
        let tasks = self.len().div_ceil(TASK_ROWS).next_multiple_of(threads);
        self.len()
            .div_ceil(tasks.max(1))
            .next_multiple_of(64)
            .max(BLOCK)
    }

    /// The rows of each such task.
    pub fn tasks(&self, threads: usize) -> impl Iterator<Item = Range<usize>> + use<> {
        stretches(0..self.len(), self.task_rows(threads))
    }

    /// The weighted sum over all processes' rows of the terms that `fill` writes, a block at a time.
    pub fn sum(
        &self,
        workers: Workers<'_>,
        fill: impl Fn(Range<usize>, &mut [f64]) + Sync,
    ) -> Result<f64> {
        let sums = workers.team.map(self.tasks(workers.team.size()), |task| {
            let (mut sum, mut terms) = (Sum::default(), [0.0; BLOCK]);
            for block in stretches(task, BLOCK) {
                let terms = &mut terms[..block.len()];
                fill(block.clone(), terms);
                weigh(terms, self.weight.as_ref().map(|weight| &weight[block]));
                sum += Sum::of(terms);
            }
            Ok([sum])
        })?;
        total(workers, sums).map(|[sum]| sum)
    }

    /// The weight of all processes' rows.
    pub fn total_weight(&self, workers: Workers<'_>) -> Result<f64> {
        match self.weight {
            Some(_) => self.sum(workers, |_, terms| terms.fill(1.0)),
            None => Ok(self.total as f64),
        }
    }

    /// A pile of `value(row)` for some rows, with their weights.
    pub fn pile(
        &self,
        set: usize,
        rows: impl Iterator<Item = usize> + Clone,
        value: impl Fn(usize) -> f64,
    ) -> Result<Pile> {
        let scale = Scale::fitting(self.heaviest, (62 - row_bits(self.total)).min(50));
        let weights = match &self.weight {
            Some(weight) => {
                memory::collect(rows.clone().map(|row| scale.round(weight[row]).max(1)))?
            }
            None => Vec::new(),
        };
        let values = memory::collect(rows.map(value))?;
        Ok(Pile {
            set,
            values,
            weights,
        })
    }

    /// The weighted quantile of `value(row)` over all processes' rows that `include` accepts.
    pub fn quantile(
        &self,
        workers: Workers<'_>,
        alpha: f64,
        include: impl Fn(usize) -> bool + Sync,
        value: impl Fn(usize) -> f64 + Sync,
    ) -> Result<f64> {
        let pile = |task: Range<usize>| self.pile(0, task.filter(|&row| include(row)), &value);
        let piles = workers.team.map(self.tasks(workers.team.size()), pile)?;
        Ok(quantiles(workers, 1, piles, alpha)?[0])
    }
}

/// The weighted quantile of each set.
pub fn quantiles(
    workers: Workers<'_>,
    sets: usize,
    piles: Vec<Pile>,
    alpha: f64,
) -> Result<Vec<f64>> {
    select(workers, sets, piles, &|_, total| {
        quantile_weight(alpha, total)
    })
}

/// Adds up the sums of this process's tasks and of all other processes.
pub fn total<const SUMS: usize>(
    workers: Workers<'_>,
    tasks: Vec<[Sum; SUMS]>,
) -> Result<[f64; SUMS]> {
    let mut sums = vec![Sum::default(); SUMS];
    for task in tasks {
        sums.iter_mut()
            .zip(task)
            .for_each(|(sum, more)| *sum += more);
    }
    let sums = workers.cluster.totals(sums)?;
    Ok(std::array::from_fn(|index| sums[index].value()))
}

/// Cuts a range into stretches of at most `size`.
pub fn stretches(range: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> {
    (range.clone().step_by(size)).map(move |first| first..range.end.min(first + size))
}

/// Multiplies terms by their weights, if there are any.
#[inline]
pub fn weigh(terms: &mut [f64], weights: Option<&[f64]>) {
    if let Some(weights) = weights {
        crate::simd::vectorized!(_ => terms.iter_mut().zip(weights).for_each(|(term, w)| *term *= w));
    }
}

/// Zeroes the terms of the rows whose mark is not `keep`.
#[inline]
pub fn mask(terms: &mut [f64], marks: &[bool], keep: bool) {
    crate::simd::vectorized!(_ => for (term, &mark) in terms.iter_mut().zip(marks) {
        *term = if mark == keep { *term } else { 0.0 };
    });
}
