//! The rows of a fit, without their features: labels, weights, offsets and groups.

use crate::reduce::{Cluster, Pile, Scale, Sum, Workers, select, term_bits};
use crate::{Result, memory};
use std::borrow::Cow;
use std::ops::Range;

/// The most rows in one task. Their scores and gradients then fit the second-level cache.
const TASK_ROWS: usize = 1 << 15;
/// The fewest, and the rows whose terms are summed at once.
const RUN: usize = 256;

/// Training, validation or test rows, all of positive weight.
#[derive(Default)]
pub struct Rows<'a> {
    /// Each row's label, or the index of its class.
    pub label: Cow<'a, [f64]>,
    /// The labels of each target after the first.
    pub other_labels: Vec<Cow<'a, [f64]>>,
    /// Each row's weight, class weight included, unless all are 1.
    pub weight: Option<Cow<'a, [f64]>>,
    /// Rows by raw outputs.
    pub offset: Option<Cow<'a, [f64]>>,
    pub group: Option<Cow<'a, [f64]>>,
    pub event: Option<Cow<'a, [f64]>>,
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

/// The rows of positive weight, unless that is all of them.
pub fn positive_rows(weight: Option<&[f64]>) -> Result<Option<Vec<u32>>> {
    let positive = |weight: &[f64]| {
        memory::collect((0..weight.len() as u32).filter(|&row| weight[row as usize] > 0.0))
    };
    weight
        .filter(|weight| weight.contains(&0.0))
        .map(positive)
        .transpose()
}

/// One column of a row-major table.
pub fn column(table: &[f64], width: usize, index: usize) -> Result<Vec<f64>> {
    memory::collect(table.iter().skip(index).step_by(width).copied())
}

/// Columns of one length, as a row-major table.
pub fn interleave<'c>(columns: impl Iterator<Item = &'c [f64]>) -> Result<Vec<f64>> {
    let columns = memory::collect(columns)?;
    let rows = columns.first().map_or(0, |first| first.len());
    let mut table = memory::with_capacity(rows * columns.len())?;
    (0..rows).for_each(|row| table.extend(columns.iter().map(|column| column[row])));
    Ok(table)
}

impl<'a> Rows<'a> {
    /// Rows with nothing but labels, which are rows x targets, row-major.
    pub fn labelled(labels: Cow<'a, [f64]>, targets: usize) -> Result<Self> {
        let of = |target| column(&labels, targets, target).map(Cow::from);
        Ok(Rows {
            other_labels: memory::try_collect((1..targets).map(of))?,
            label: if targets > 1 { of(0)? } else { labels },
            ..Rows::default()
        })
    }

    /// The number of labels in a row.
    pub fn targets(&self) -> usize {
        1 + self.other_labels.len()
    }

    /// The labels of each target.
    pub fn labels(&self) -> impl Iterator<Item = &[f64]> {
        std::iter::once(&self.label[..]).chain(self.other_labels.iter().map(|label| &label[..]))
    }

    /// These rows as one output sees them: with only its own target's labels, and no offsets.
    /// Where there is one target, all outputs have it.
    pub fn of_output(&self, output: usize) -> Rows<'_> {
        let other = self.other_labels.get(output.wrapping_sub(1));
        Rows {
            label: Cow::Borrowed(other.unwrap_or(&self.label)),
            weight: self.weight.as_deref().map(Cow::from),
            first: self.first,
            total: self.total,
            heaviest: self.heaviest,
            ..Rows::default()
        }
    }

    /// Of a whole data set's fields, keeps the rows in `origin`, and counts those of all processes.
    pub fn select(mut self, cluster: &Cluster<'_>) -> Result<Self> {
        let all = self.label.len().max(1);
        if let Some(origin) = &self.origin {
            let optional = [
                &mut self.weight,
                &mut self.offset,
                &mut self.group,
                &mut self.event,
            ];
            let labels = self.other_labels.iter_mut().chain([&mut self.label]);
            for field in optional.into_iter().flatten().chain(labels) {
                let width = field.len() / all;
                let mut picked = memory::with_capacity(origin.len() * width)?;
                for &row in origin {
                    picked.extend(&field[row as usize * width..][..width]);
                }
                *field = picked.into();
            }
        }
        (self.first, self.total) = cluster.offset_and_total(self.len())?;
        let own = self
            .weight
            .as_deref()
            .unwrap_or(&[1.0][..self.len().min(1)]);
        let own = (
            own.iter().any(|&weight| weight != 1.0),
            own.iter().copied().fold(0.0, f64::max),
        );
        let weighted;
        (weighted, self.heaviest) =
            cluster.combine(own, |all, one| *all = (all.0 | one.0, all.1.max(one.1)))?;
        match self.weight {
            None if weighted => self.weight = Some(memory::filled(self.len(), 1.0)?.into()),
            Some(_) if !weighted => self.weight = None,
            _ => {}
        }
        Ok(self)
    }

    pub fn len(&self) -> usize {
        self.label.len()
    }

    /// Under a survival loss, 1 for each row with an event and 0 for each censored one.
    pub fn events(&self) -> &[f64] {
        self.event.as_deref().unwrap_or_default()
    }

    pub fn has_event(&self, row: usize) -> bool {
        self.events()[row] != 0.0
    }

    /// The events of the processes before this one, and of all.
    pub fn count_events(&self, cluster: &Cluster<'_>) -> Result<(usize, usize)> {
        cluster.offset_and_total(self.events().iter().filter(|&&event| event != 0.0).count())
    }

    /// A row's place in the caller's data set.
    pub fn origin_of(&self, row: usize) -> usize {
        (self.origin.as_ref()).map_or(row, |origin| origin[row] as usize)
    }

    /// A row's label less its offset, where there is one output.
    pub fn label_less_offset(&self, row: usize) -> f64 {
        self.label[row] - self.offset.as_ref().map_or(0.0, |offset| offset[row])
    }

    /// The rows in each task of a parallel pass.
    pub fn task_rows(&self, threads: usize) -> usize {
        let tasks = self.len().div_ceil(TASK_ROWS).next_multiple_of(threads);
        let even = self.len().div_ceil(tasks.max(1));
        even.next_multiple_of(64).max(RUN)
    }

    /// The rows of each such task.
    pub fn tasks(&self, threads: usize) -> impl Iterator<Item = Range<usize>> + use<> {
        stretches(0..self.len(), self.task_rows(threads))
    }

    /// The weighted sum of `term(row)` over all processes' rows.
    pub fn sum(&self, workers: Workers<'_>, term: impl Fn(usize) -> f64 + Sync) -> Result<f64> {
        let sums = workers.team.map(self.tasks(workers.team.size()), |task| {
            let (mut sum, mut terms) = (Sum::default(), [0.0; RUN]);
            for run in stretches(task, RUN) {
                let terms = &mut terms[..run.len()];
                for (out, row) in terms.iter_mut().zip(run) {
                    *out = term(row) * self.weight.as_ref().map_or(1.0, |weight| weight[row]);
                }
                sum += Sum::of(terms);
            }
            Ok([sum])
        })?;
        total(workers, sums).map(|[sum]| sum)
    }

    /// The weight of all processes' rows.
    pub fn total_weight(&self, workers: Workers<'_>) -> Result<f64> {
        match self.weight {
            Some(_) => self.sum(workers, |_| 1.0),
            None => Ok(self.total as f64),
        }
    }

    /// The weighted mean of `term(row)` over all processes' rows.
    pub fn mean(&self, workers: Workers<'_>, term: impl Fn(usize) -> f64 + Sync) -> Result<f64> {
        Ok(self.sum(workers, term)? / self.total_weight(workers)?)
    }

    /// Adds `value(row)` to a pile for some rows, with their weights.
    pub fn pile_up(
        &self,
        pile: &mut Pile,
        rows: impl Iterator<Item = usize> + Clone,
        value: impl Fn(usize) -> f64,
    ) -> Result<()> {
        let most = rows.size_hint().1.unwrap_or(0);
        if let Some(weight) = &self.weight {
            let scale = Scale::fitting(self.heaviest, term_bits(self.total));
            memory::reserve(&mut pile.weights, most)?;
            (pile.weights).extend(rows.clone().map(|row| scale.round(weight[row]).max(1)));
        }
        memory::reserve(&mut pile.values, most)?;
        pile.values.extend(rows.map(value));
        Ok(())
    }

    /// The weighted quantile of `value(row)` over all processes' rows that `include` accepts.
    pub fn quantile(
        &self,
        workers: Workers<'_>,
        alpha: f64,
        include: impl Fn(usize) -> bool + Sync,
        value: impl Fn(usize) -> f64 + Sync,
    ) -> Result<f64> {
        let piles = workers.team.map(self.tasks(workers.team.size()), |task| {
            let mut pile = Pile::default();
            self.pile_up(&mut pile, task.filter(|&row| include(row)), &value)?;
            Ok(pile)
        })?;
        Ok(quantiles(workers, 1, piles, alpha)?[0])
    }
}

/// The weighted quantile of each set: the inverted CDF, rounded as scikit-learn rounds it.
pub fn quantiles(
    workers: Workers<'_>,
    sets: usize,
    piles: Vec<Pile>,
    alpha: f64,
) -> Result<Vec<f64>> {
    let needed = |_, total| (100.0 * alpha / 100.0 * total as f64).ceil() as i64;
    select(workers, sets, piles, &needed)
}

/// Adds up the sums of this process's tasks and of all other processes.
pub fn total<const K: usize>(workers: Workers<'_>, tasks: Vec<[Sum; K]>) -> Result<[f64; K]> {
    let mut sums = vec![Sum::default(); K];
    for task in tasks {
        (sums.iter_mut().zip(task)).for_each(|(sum, more)| *sum += more);
    }
    let sums = workers.cluster.totals(sums)?;
    Ok(std::array::from_fn(|index| sums[index].value()))
}

/// The weight of each class, on all processes. Rows of weight zero may have any label.
pub fn class_totals(
    cluster: &Cluster<'_>,
    classes: usize,
    label: &[f64],
    weight: Option<&[f64]>,
) -> Result<Vec<f64>> {
    const PENDING: usize = 32;
    let mut sums = memory::filled(classes, Sum::default())?;
    let mut pending = memory::filled(classes, ([0.0; PENDING], 0))?;
    for (row, &class) in label.iter().enumerate() {
        let class = (class as usize).min(classes - 1);
        let (weights, count) = &mut pending[class];
        weights[*count] = weight.map_or(1.0, |weight| weight[row]);
        *count = (*count + 1) % PENDING;
        if *count == 0 {
            sums[class] += Sum::of(weights);
        }
    }
    for (sum, (weights, count)) in sums.iter_mut().zip(&pending) {
        *sum += Sum::of(&weights[..*count]);
    }
    memory::collect(cluster.totals(sums)?.iter().map(Sum::value))
}

/// Cuts a range into stretches of at most `size`.
pub fn stretches(range: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> {
    (range.clone().step_by(size)).map(move |first| first..range.end.min(first + size))
}

/// Zeroes the terms of the rows whose mark is not `keep`.
#[inline]
pub fn mask(terms: &mut [f64], marks: &[bool], keep: bool) {
    crate::simd::vectorized!(_ => for (term, &mark) in terms.iter_mut().zip(marks) {
        *term = if mark == keep { *term } else { 0.0 };
    });
}
