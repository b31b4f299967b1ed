//! Predictions, in whichever form a metric needs them.

use super::truth::distinct;
use crate::math::{exp, sigmoid};
use crate::model::Link;
use crate::{Error, Result, memory};
use std::borrow::Cow;

/// Rows of predictions.
#[derive(Debug, Clone, Copy)]
pub struct Predictions<'a> {
    /// Row by row; never NaN.
    pub values: &'a [f64],
    /// The number of values in a row.
    pub width: usize,
    /// If they are a model's raw scores, its link. Otherwise a single column holds whatever the
    /// metric reads (values, class labels, scores or the larger class's probability), and several
    /// columns hold the probability of each class.
    pub link: Option<Link>,
    /// The class labels, ascending, or empty.
    pub classes: &'a [f64],
}

impl<'a> Predictions<'a> {
    fn rows(&self) -> std::slice::ChunksExact<'a, f64> {
        self.values.chunks_exact(self.width)
    }

    fn map(&self, value_of: impl Fn(&[f64]) -> f64) -> Result<Cow<'a, [f64]>> {
        memory::collect(self.rows().map(value_of)).map(Cow::Owned)
    }

    /// Whether they can only be about classes.
    pub(super) fn are_of_classes(&self) -> bool {
        !self.classes.is_empty() || (self.link.is_none() && self.width > 1)
    }

    /// The class of each column of probabilities, read off the labels unless it was declared.
    pub(super) fn columns(&self, labels: &[f64]) -> Result<Cow<'a, [f64]>> {
        let wanted = self.width.max(2);
        if self.classes.len() == wanted {
            return Ok(Cow::Borrowed(self.classes));
        }
        let found = distinct(&[self.classes, labels])?;
        let is_index = |&label: &f64| label.fract() == 0.0 && (0.0..wanted as f64).contains(&label);
        if found.len() == wanted {
            return Ok(Cow::Owned(found));
        }
        if found.iter().all(is_index) {
            return memory::collect((0..wanted).map(|class| class as f64)).map(Cow::Owned);
        }
        Err(Error::Data(format!(
            "the predictions are for {wanted} classes, and the labels hold {}: give a column of probabilities for each class, and list the classes if some have no rows",
            found.len()
        )))
    }

    /// Each row's value or class label.
    pub(super) fn outcomes(&self, labels: &[f64]) -> Result<Cow<'a, [f64]>> {
        match (self.link, self.width) {
            (None, 1) => Ok(Cow::Borrowed(self.values)),
            (_, 2..) if self.are_of_classes() => {
                let classes = self.columns(labels)?;
                let first_best = |row: &[f64]| {
                    (1..row.len()).fold(0, |best, k| if row[k] > row[best] { k } else { best })
                };
                self.map(|row| classes[first_best(row)])
            }
            (_, 2..) => Err(self.too_wide()),
            _ if self.are_of_classes() => self.map(|row| self.classes[usize::from(row[0] > 0.0)]),
            (Some(Link::Exp), _) => self.map(|row| exp(row[0])),
            (Some(Link::Logistic { slope }), _) => self.map(|row| sigmoid(slope * row[0])),
            _ => Ok(Cow::Borrowed(self.values)),
        }
    }

    /// A number for each row that rises with its relevance, or its chance of the larger class.
    pub(super) fn scores(&self) -> Result<Cow<'a, [f64]>> {
        match self.width {
            1 => Ok(Cow::Borrowed(self.values)),
            2 if self.link.is_none() => self.map(|row| row[1]),
            2 if self.are_of_classes() => self.map(|row| row[1] - row[0]),
            _ => Err(self.too_wide()),
        }
    }

    /// Rows x classes, for two classes too.
    pub(super) fn probabilities(&self) -> Result<Cow<'a, [f64]>> {
        let pairs = |pair_of: &dyn Fn(f64) -> [f64; 2]| {
            let pairs = memory::collect(self.values.iter().map(|&value| pair_of(value)))?;
            Ok(Cow::Owned(pairs.into_flattened()))
        };
        match self.link {
            None => {
                self.check_range(0.0, 1.0, "a probability, from 0 to 1")?;
                match self.width {
                    1 => pairs(&|larger| [1.0 - larger, larger]),
                    _ => Ok(Cow::Borrowed(self.values)),
                }
            }
            Some(Link::Logistic { slope }) => {
                pairs(&|raw| [sigmoid(-slope * raw), sigmoid(slope * raw)])
            }
            Some(Link::Softmax) => {
                let mut table = memory::collect(self.values.iter().copied())?;
                table.chunks_exact_mut(self.width).for_each(softmax);
                Ok(Cow::Owned(table))
            }
            Some(_) => Err(not_a_classifier()),
        }
    }

    /// Each raw score through the link: a value, or the probability of its class.
    pub(crate) fn linked(&self) -> Result<Vec<f64>> {
        let mut table = memory::to_vec(self.values)?;
        for row in table.chunks_exact_mut(self.width) {
            match self.link {
                None | Some(Link::Identity) => break,
                Some(Link::Exp) => row.iter_mut().for_each(|raw| *raw = exp(*raw)),
                Some(Link::Logistic { slope }) => {
                    row.iter_mut().for_each(|raw| *raw = sigmoid(slope * *raw))
                }
                Some(Link::Softmax) => softmax(row),
                Some(Link::Ascending) => row.sort_unstable_by(f64::total_cmp),
                Some(Link::MeanDeviation) => row[1] = exp(row[1]),
            }
        }
        Ok(table)
    }

    /// Refuses NaN and infinity.
    pub fn check_finite(&self) -> Result<()> {
        self.check_range(f64::MIN, f64::MAX, "a finite number")
    }

    fn check_range(&self, low: f64, high: f64, wanted: &str) -> Result<()> {
        match self
            .values
            .iter()
            .position(|value| !(low..=high).contains(value))
        {
            Some(index) => Err(Error::Data(format!(
                "the prediction in row {} is {:?}: expected {wanted}",
                index / self.width,
                self.values[index]
            ))),
            None => Ok(()),
        }
    }

    fn too_wide(&self) -> Error {
        let width = self.width;
        Error::Data(format!(
            "this metric needs one score for each row, or two classes; there are {width}"
        ))
    }
}

fn softmax(row: &mut [f64]) {
    let largest = row.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    row.iter_mut()
        .for_each(|value| *value = exp(*value - largest));
    let total: f64 = row.iter().sum();
    row.iter_mut().for_each(|value| *value /= total);
}

pub(super) fn not_a_classifier() -> Error {
    Error::Parameter(
        "this metric is for classes, and the model is not a classifier (loss=log_loss makes one)"
            .into(),
    )
}
