//! What a cross-validation's models say of the rows that they were not fitted to.

use super::folds::Folds;
use crate::data::Dataset;
use crate::hooks::Cancel;
use crate::metrics::{Metric, distinct};
use crate::model::Model;
use crate::predict::{Output, Predictor};
use crate::{Result, memory};

/// One fold's test rows under its model.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Tested {
    /// Their places in the data.
    rows: Vec<usize>,
    /// A row of values, or a class label, for each.
    values: Vec<f64>,
    /// Those that the fold was trained on, and a row of their probabilities for each.
    classes: Vec<f64>,
    probabilities: Vec<f64>,
    /// The score after each stage.
    curve: Vec<f64>,
}

impl Tested {
    /// `side` is the fold's test side, which may keep the other rows with no weight.
    pub fn new(
        model: Model,
        (folds, fold): (&Folds, i32),
        side: &Dataset<'_>,
        curve: Vec<f64>,
        cancel: Cancel<'_>,
    ) -> Result<Self> {
        let all = folds.as_slice();
        let mut rows = memory::with_capacity(all.iter().filter(|&&own| own == fold).count())?;
        rows.extend((0..all.len()).filter(|&row| all[row] == fold));
        let side = match side.rows() == rows.len() {
            true => side.clone(),
            false => side.subset(&memory::collect(rows.iter().map(|&row| row as u32))?)?,
        };
        let classes = memory::to_vec(
            model
                .classes
                .as_ref()
                .map_or(&[], |classes| &classes.labels),
        )?;
        let predictor = Predictor::new(model.into())?;
        let predict = |kind| {
            let mut out = memory::table(rows.len(), predictor.width(kind, 0)?, 0.0)?;
            predictor
                .predict(&side, kind, 0, &mut out, 1, cancel)
                .map(|()| out)
        };
        Ok(Tested {
            values: predict(Output::Value)?,
            probabilities: if classes.is_empty() {
                Vec::new()
            } else {
                predict(Output::Probability)?
            },
            rows,
            classes,
            curve,
        })
    }
}

/// All folds of a lone candidate. A search among several keeps none, and its tables are empty.
#[derive(Debug, Clone, PartialEq)]
pub struct OutOfFold {
    /// The rows of the data.
    pub rows: usize,
    pub folds: Vec<Tested>,
}

impl OutOfFold {
    /// Rows x width, with NaN in the rows that no fold tests.
    fn table(&self, width: usize, fill: &dyn Fn(&Tested, usize, &mut [f64])) -> Result<Vec<f64>> {
        let mut table = memory::table(self.rows, width, f64::NAN)?;
        for fold in &self.folds {
            for (place, &row) in fold.rows.iter().enumerate() {
                fill(fold, place, &mut table[row * width..][..width]);
            }
        }
        Ok(table)
    }

    pub fn predictions(&self) -> Result<Vec<f64>> {
        let width = (self.folds.first()).map_or(0, |fold| fold.values.len() / fold.rows.len());
        self.table(width, &|fold, place, out| {
            out.copy_from_slice(&fold.values[place * width..][..width])
        })
    }

    pub fn classes(&self) -> Result<Vec<f64>> {
        distinct(&memory::collect(
            self.folds.iter().map(|fold| &fold.classes[..]),
        )?)
    }

    /// A class that a fold never saw has probability 0 there.
    pub fn probabilities(&self) -> Result<Vec<f64>> {
        let classes = self.classes()?;
        self.table(classes.len(), &|fold, place, out| {
            let own = &fold.probabilities[place * fold.classes.len()..];
            let mut own = fold.classes.iter().zip(own).peekable();
            for (out, class) in out.iter_mut().zip(&classes) {
                *out = own.next_if(|own| own.0 == class).map_or(0.0, |own| *own.1);
            }
        })
    }

    /// The mean score after each stage. A fold that stopped early keeps its last.
    pub fn curve(&self) -> Result<Vec<f64>> {
        let stages = self.folds.iter().map(|fold| fold.curve.len()).max();
        let mean = |stage: usize| {
            let scores =
                (self.folds.iter()).filter_map(|fold| fold.curve.get(stage).or(fold.curve.last()));
            scores.sum::<f64>() / self.folds.len() as f64
        };
        memory::collect((0..stages.unwrap_or(0)).map(mean))
    }

    /// The fewest stages with the best mean score.
    pub fn best_stages(&self, metric: Metric) -> Result<Option<usize>> {
        let losses = self.curve()?.into_iter().map(|score| metric.as_loss(score));
        let best = (1..).zip(losses).filter(|stage| !stage.1.is_nan());
        Ok(best.min_by(|a, b| a.1.total_cmp(&b.1)).map(|stage| stage.0))
    }
}
