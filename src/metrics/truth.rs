//! The labelled rows that predictions are held against.

use crate::reduce::Sum;
use crate::{Error, Result, memory};

/// Labels, with optional weights and groups for each row, already checked.
#[derive(Debug, Clone, Copy)]
pub struct Truth<'a> {
    /// Rows x targets, row-major.
    pub labels: &'a [f64],
    /// The number of labels in a row: 1 or more.
    pub targets: usize,
    /// Not negative.
    pub weights: Option<&'a [f64]>,
    /// The query of each row.
    pub groups: Option<&'a [f64]>,
    /// If the labels are survival times: 1 for an event, and 0 for a censored row.
    pub events: Option<&'a [f64]>,
}

/// A row's score, label and weight.
#[derive(Clone, Copy)]
pub(crate) struct Row {
    pub score: f64,
    pub label: f64,
    pub weight: f64,
}

impl Truth<'_> {
    /// The rows of positive weight, highest score first. There must be one target.
    pub(crate) fn sorted_by(&self, score_of: &dyn Fn(usize) -> f64) -> Result<Vec<Row>> {
        let mut rows = memory::collect(self.counted().map(|row| Row {
            score: score_of(row) + 0.0,
            label: self.labels[row],
            weight: self.weight(row),
        }))?;
        // Sorting on everything makes sums independent of the order of the rows.
        rows.sort_unstable_by(|a, b| {
            (b.score.total_cmp(&a.score))
                .then_with(|| a.label.total_cmp(&b.label))
                .then_with(|| a.weight.total_cmp(&b.weight))
        });
        Ok(rows)
    }

    pub(crate) fn rows(&self) -> usize {
        self.labels.len() / self.targets
    }

    pub(crate) fn weight(&self, row: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[row])
    }

    /// The rows of positive weight.
    pub(crate) fn counted(&self) -> impl Iterator<Item = usize> {
        (0..self.rows()).filter(|&row| self.weight(row) > 0.0)
    }

    pub(super) fn check_labels(
        &self,
        metric: &str,
        allows: fn(f64) -> bool,
        allowed: &str,
    ) -> Result<()> {
        let mut all = (self.counted()).flat_map(|row| row * self.targets..(row + 1) * self.targets);
        let Some(index) = all.find(|&index| !allows(self.labels[index])) else {
            return Ok(());
        };
        let (label, row) = (self.labels[index], index / self.targets);
        let target = match self.targets {
            1 => String::new(),
            targets => format!(", target {}", index % targets),
        };
        Err(Error::Data(format!(
            "the label of row {row}{target} is {label}, and {metric} needs labels {allowed}"
        )))
    }

    /// The weight of all rows; an error if it is 0.
    pub fn total_weight(&self) -> Result<f64> {
        let total = (self.weights).map_or(self.rows() as f64, |weights| Sum::of(weights).value());
        if total > 0.0 {
            return Ok(total);
        }
        Err(Error::Data(
            "there is nothing to score: no rows, or every weight is 0".into(),
        ))
    }

    /// The weighted mean of a term for each row.
    pub fn mean(&self, term: impl Fn(usize) -> f64) -> Result<f64> {
        let weighted = |row| match self.weight(row) {
            0.0 => 0.0,
            weight => weight * term(row),
        };
        let terms = memory::collect((0..self.rows()).map(weighted))?;
        Ok(Sum::of(&terms).value() / self.total_weight()?)
    }

    /// The weight in each of `cells` cells, given each row's cell.
    pub(super) fn tally(
        &self,
        cells: usize,
        cell_of_rows: &mut dyn Iterator<Item = usize>,
    ) -> Result<Vec<f64>> {
        let mut totals = memory::filled(cells, 0.0)?;
        let Some(weights) = self.weights else {
            cell_of_rows.for_each(|cell| totals[cell] += 1.0);
            return Ok(totals);
        };
        // A sum in sorted order does not depend on the order of the rows.
        let bits = weights.iter().map(|weight| weight.to_bits());
        let mut entries = memory::collect(bits.zip(cell_of_rows))?;
        entries.sort_unstable();
        for (weight, cell) in entries {
            totals[cell] += f64::from_bits(weight);
        }
        Ok(totals)
    }
}

/// The distinct values of some lists, ascending.
pub fn distinct(lists: &[&[f64]]) -> Result<Vec<f64>> {
    let mut values = memory::with_capacity(lists.iter().map(|list| list.len()).sum())?;
    // Adding 0 makes the two zeros one.
    values.extend(lists.iter().copied().flatten().map(|value| value + 0.0));
    values.sort_unstable_by(f64::total_cmp);
    values.dedup();
    Ok(values)
}

/// The place of a label among ascending classes.
pub(super) fn place(classes: &[f64], label: f64) -> Option<usize> {
    let index = classes.partition_point(|&class| class < label);
    (classes.get(index) == Some(&label)).then_some(index)
}
