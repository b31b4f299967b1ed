//! Scores of rows that have several labels, each 0 or 1.

use super::confusion::{Counts, Score, over_classes};
use super::{Average, Predictions, Truth};
use crate::model::Link;
use crate::{Error, Result, memory};

/// Labels against predicted ones. A label is predicted if its probability is above 1/2.
pub struct MultiLabel<'a> {
    truth: Truth<'a>,
    /// Rows x targets: twice the label, plus the prediction.
    cells: Vec<u8>,
}

/// From the weights of a label's or a row's four cells.
fn counts(cells: &[f64]) -> Counts {
    Counts {
        right: cells[3],
        labelled: cells[2] + cells[3],
        predicted: cells[1] + cells[3],
    }
}

pub fn check_labels(truth: &Truth<'_>) -> Result<()> {
    truth.total_weight()?;
    truth.check_labels(
        "a multi-label metric",
        |label| label == 0.0 || label == 1.0,
        "0 or 1",
    )
}

impl<'a> MultiLabel<'a> {
    pub fn new(truth: Truth<'a>, predictions: &Predictions<'_>) -> Result<Self> {
        let threshold = match predictions.link {
            _ if predictions.width != truth.targets => None,
            None => Some(predictions.probabilities().map(|_| 0.5)?),
            Some(link) => matches!(link, Link::Logistic { .. }).then_some(0.0),
        };
        let threshold = threshold.ok_or_else(|| {
            Error::Parameter("this metric is for classes: with several targets it needs a model with loss=cross_entropy".into())
        })?;
        check_labels(&truth)?;
        let cell = |(&label, &value): (&f64, &f64)| {
            2 * u8::from(label == 1.0) + u8::from(value > threshold)
        };
        let cells = memory::collect(truth.labels.iter().zip(predictions.values).map(cell))?;
        Ok(MultiLabel { truth, cells })
    }

    /// For each target, a 2 x 2 matrix with a row for each label and a column for each prediction.
    pub fn matrices(&self) -> Result<Vec<f64>> {
        let targets = self.truth.targets;
        let of = |target: usize| {
            let cells = self.cells[target..].iter().step_by(targets);
            self.truth.tally(4, &mut cells.map(|&cell| cell.into()))
        };
        memory::concat(memory::try_collect((0..targets).map(of))?)
    }

    pub fn counts(&self) -> Result<Vec<Counts>> {
        memory::collect(self.matrices()?.chunks(4).map(counts))
    }

    /// The mean over rows of a score of the number of their labels in each cell.
    fn over_rows(&self, score: impl Fn(&[f64; 4]) -> f64) -> Result<f64> {
        self.truth.mean(|row| {
            let (mut tally, targets) = ([0.0; 4], self.truth.targets);
            (self.cells[row * targets..][..targets].iter())
                .for_each(|&cell| tally[usize::from(cell)] += 1.0);
            score(&tally)
        })
    }

    /// The share of rows with every label right.
    pub fn accuracy(&self) -> Result<f64> {
        self.over_rows(|cells| f64::from(cells[1] + cells[2] == 0.0))
    }

    pub fn hamming_loss(&self) -> Result<f64> {
        self.over_rows(|cells| (cells[1] + cells[2]) / self.truth.targets as f64)
    }

    pub fn average(&self, score: Score, average: Average) -> Result<f64> {
        match average {
            Average::Samples => self.over_rows(|cells| score(&counts(cells))),
            Average::Binary => Err(Error::Data(format!(
                "precision, recall and f1 are for one label a row, and there are {}: add _macro, _micro, _weighted or _samples to the name",
                self.truth.targets
            ))),
            _ => over_classes(&self.counts()?, self.truth.targets, score, average),
        }
    }
}
