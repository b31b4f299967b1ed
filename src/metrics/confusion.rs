//! Scores of predicted classes.

use super::truth::{distinct, place};
use super::{Average, Truth};
use crate::{Error, Result, memory};

/// The most classes in a confusion matrix.
const MAX_MATRIX_CLASSES: usize = 10_000;

/// The weights that the scores of one class come from.
#[derive(Debug, Clone, Copy, Default)]
pub struct Counts {
    pub right: f64,
    pub labelled: f64,
    pub predicted: f64,
}

fn ratio(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { part / whole } else { 0.0 }
}

impl Counts {
    pub fn precision(&self) -> f64 {
        ratio(self.right, self.predicted)
    }

    pub fn recall(&self) -> f64 {
        ratio(self.right, self.labelled)
    }

    pub fn f1(&self) -> f64 {
        ratio(2.0 * self.right, self.labelled + self.predicted)
    }
}

/// Precision, recall or F1.
pub type Score = fn(&Counts) -> f64;

pub fn total<'c>(counts: impl Iterator<Item = &'c Counts>) -> Counts {
    counts.fold(Counts::default(), |total, class| Counts {
        right: total.right + class.right,
        labelled: total.labelled + class.labelled,
        predicted: total.predicted + class.predicted,
    })
}

/// The average score of some of so many classes.
pub fn over_classes(
    counts: &[Counts],
    classes: usize,
    score: Score,
    average: Average,
) -> Result<f64> {
    match average {
        Average::Micro => Ok(score(&total(counts.iter()))),
        Average::Macro => Ok(counts.iter().map(score).sum::<f64>() / counts.len() as f64),
        Average::Weighted => {
            let weighted = counts.iter().map(|class| class.labelled * score(class));
            Ok(ratio(weighted.sum(), total(counts.iter()).labelled))
        }
        Average::Binary => Err(Error::Data(format!(
            "precision, recall and f1 are for 2 classes, and there are {classes}: add _macro, _micro or _weighted to the name"
        ))),
        Average::Samples => Err(Error::Data(
            "a _samples average needs several labels a row: use _macro, _micro or _weighted".into(),
        )),
    }
}

/// Labels against predicted classes.
pub struct Confusion<'a> {
    truth: Truth<'a>,
    /// The declared classes and any others that occur, ascending.
    pub classes: Vec<f64>,
    /// The places of each row's label and prediction.
    pairs: Vec<[u32; 2]>,
    pub counts: Vec<Counts>,
    /// Whether each class is some row's label or prediction.
    occurs: Vec<bool>,
}

impl<'a> Confusion<'a> {
    pub fn new(truth: Truth<'a>, predicted: &[f64], declared: &[f64]) -> Result<Self> {
        truth.total_weight()?;
        let is_declared = |&label: &f64| place(declared, label).is_some();
        let classes = match truth.labels.iter().chain(predicted).all(is_declared) {
            true => distinct(&[declared])?,
            false => distinct(&[declared, truth.labels, predicted])?,
        };
        let code = |&label: &f64| place(&classes, label).unwrap_or_default() as u32;
        let rows = truth.labels.iter().zip(predicted);
        let pairs = memory::collect(rows.map(|(label, guess)| [code(label), code(guess)]))?;
        let mut occurs = memory::filled(classes.len(), false)?;
        for &class in pairs.as_flattened() {
            occurs[class as usize] = true;
        }
        // Two cells a class: the weight of its wrong rows, then of its right ones.
        let by_side = |side: usize| {
            let cell = |pair: &[u32; 2]| 2 * pair[side] as usize + usize::from(pair[0] == pair[1]);
            truth.tally(2 * classes.len(), &mut pairs.iter().map(cell))
        };
        let (labelled, guessed) = (by_side(0)?, by_side(1)?);
        let count = |(labelled, guessed): (&[f64], &[f64])| Counts {
            right: labelled[1],
            labelled: labelled[0] + labelled[1],
            predicted: guessed[0] + guessed[1],
        };
        let counts = memory::collect(labelled.chunks(2).zip(guessed.chunks(2)).map(count))?;
        Ok(Confusion {
            truth,
            classes,
            pairs,
            counts,
            occurs,
        })
    }

    /// The places of the classes that are some row's label or prediction.
    pub fn occurring(&self) -> impl Iterator<Item = usize> {
        (0..self.classes.len()).filter(|&class| self.occurs[class])
    }

    pub fn total(&self) -> Counts {
        total(self.counts.iter())
    }

    pub fn balanced_accuracy(&self) -> f64 {
        let labelled = || self.counts.iter().filter(|class| class.labelled > 0.0);
        labelled().map(Counts::recall).sum::<f64>() / labelled().count() as f64
    }

    /// It is 0 if the labels or the predictions are all of one class.
    pub fn matthews(&self) -> f64 {
        let all = self.total();
        let (mut chance, mut of_labels, mut of_guesses) = (0.0, 0.0, 0.0);
        for class in &self.counts {
            let (labelled, predicted) = (
                class.labelled / all.labelled,
                class.predicted / all.predicted,
            );
            chance += labelled * predicted;
            of_labels += labelled * (1.0 - labelled);
            of_guesses += predicted * (1.0 - predicted);
        }
        ratio(all.recall() - chance, (of_labels * of_guesses).sqrt())
    }

    pub fn average(&self, score: Score, average: Average) -> Result<f64> {
        match (average, self.counts.as_slice()) {
            (Average::Binary, [_, larger]) => Ok(score(larger)),
            // One class alone is the positive one if it is 1, as in scikit-learn.
            (Average::Binary, [only]) if self.classes[0] == 1.0 => Ok(score(only)),
            (Average::Binary, [_]) => Ok(0.0),
            _ => {
                let occurring = memory::collect(self.occurring().map(|class| self.counts[class]))?;
                over_classes(&occurring, self.counts.len(), score, average)
            }
        }
    }

    /// A row for each label and a column for each prediction.
    pub fn matrix(&self) -> Result<Vec<f64>> {
        let classes = self.classes.len();
        if classes > MAX_MATRIX_CLASSES {
            return Err(Error::Data(format!(
                "there are {classes} classes; the limit for a confusion matrix is {MAX_MATRIX_CLASSES}"
            )));
        }
        self.merged(classes, &|class| class)
    }

    /// The same for `size` groups of classes.
    pub fn merged(&self, size: usize, group_of: &dyn Fn(usize) -> usize) -> Result<Vec<f64>> {
        let cell =
            |&[label, guess]: &[u32; 2]| group_of(label as usize) * size + group_of(guess as usize);
        (self.truth).tally(size * size, &mut self.pairs.iter().map(cell))
    }
}
