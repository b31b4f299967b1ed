//! The parts of a report that need data.

use super::axis::{figure, percent};
use super::{amounts, classes, order, shap};
use crate::data::Dataset;
use crate::format::export::Text;
use crate::hooks::Cancel;
use crate::metrics::{Evaluation, Kind, Measure, Metric};
use crate::params::Params;
use crate::predict::Predictor;
use crate::random::Key;
use crate::{Error, Result, memory};

/// A model's trial on some data.
pub struct Trial<'a> {
    pub predictor: &'a Predictor,
    pub data: &'a Dataset<'a>,
    /// None if there are no labels to hold the outputs against.
    pub evaluation: Option<Evaluation<'a>>,
    pub scores: &'a [(Metric, f64)],
    pub n_jobs: i32,
    pub cancel: Cancel<'a>,
}

impl Trial<'_> {
    pub(super) fn check(&self) -> Result<()> {
        match self.cancel.is_some_and(|cancel| cancel()) {
            true => Err(Error::Cancelled),
            false => Ok(()),
        }
    }
}

/// Up to `most` rows of positive weight, ascending: one drawn from each of so many equal stretches.
pub fn sample(weights: Option<&[f64]>, rows: usize, most: usize) -> Result<Vec<u32>> {
    let counted = || (0..rows).filter(|&row| weights.is_none_or(|weights| weights[row] > 0.0));
    let (total, mut left, mut passed) = (counted().count() as u64, counted(), 0);
    let wanted = total.min(most as u64);
    memory::collect((0..wanted).filter_map(|stretch| {
        let [start, end] = [stretch, stretch + 1].map(|edge| edge * total / wanted);
        let place = start + Key::new(0).draw(stretch) % (end - start);
        let row = left.nth((place - passed) as usize)?;
        passed = place + 1;
        Some(row as u32)
    }))
}

fn scores(out: &mut Text, trial: &Trial<'_>) -> Result<()> {
    writeln!(
        out,
        "<h2>Scores</h2><p>On the {} {}rows given. They tell how the model does on new rows only if it was not fitted to these.</p>\n\
         <dl class=\"scores\">",
        figure(trial.data.rows() as f64),
        if trial.data.weight().is_some() {
            "weighted "
        } else {
            ""
        }
    )?;
    for &(metric, score) in trial.scores {
        writeln!(
            out,
            "<div title=\"{metric}\"><dt>{}</dt><dd>{}<small>{} is better</small></dd></div>",
            metric.title(),
            if metric.measure == Measure::Mape {
                percent(score)
            } else {
                figure(score)
            },
            if metric.higher_is_better() {
                "higher"
            } else {
                "lower"
            }
        )?;
    }
    writeln!(out, "</dl>")
}

pub fn write(out: &mut Text, trial: &Trial<'_>, params: &Params) -> Result<()> {
    if let Some(all) = &trial.evaluation {
        scores(out, trial)?;
        match all.kind() {
            Kind::TwoClasses | Kind::ManyClasses | Kind::Labels => classes::write(out, trial, all),
            Kind::Amounts | Kind::Levels | Kind::Normal => amounts::write(out, trial, all),
            Kind::Ranking => order::ranking(out, trial, all),
            Kind::Survival => order::survival(out, trial, all),
        }?;
    }
    shap::write(out, trial, params)
}
