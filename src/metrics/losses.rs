//! Each loss's own value, on the scale of `train_score`.

use super::predictions::Predictions;
use super::truth::{Truth, place};
use crate::math::ln;
use crate::model::Link;
use crate::objective::{Loss, Rows, Scores, Setup, Task, positive_rows};
use crate::reduce::Workers;
use crate::threads::Team;
use crate::{Error, Result, memory};
use std::borrow::Cow;

/// The weighted mean of a loss at some levels, as a stage of a fit would report it.
pub fn mean(
    truth: &Truth<'_>,
    predictions: &Predictions<'_>,
    (loss, levels): (Loss, &[f64]),
    setup: Setup<'_>,
) -> Result<f64> {
    truth.total_weight()?;
    if loss.task() == Task::Custom && setup.callback.is_none() {
        let cause = "a custom loss has no value outside a fit: name another metric";
        return Err(Error::Parameter(cause.into()));
    }
    let mut objective = loss.objective_at(levels, setup)?;
    if let Some((allows, allowed)) = objective.domain() {
        truth.check_labels(loss.name(), allows, allowed)?;
    }
    let raw = match loss.task() {
        _ if setup.width > 1 => predictions.values.into(),
        Task::Ranking => predictions.scores()?,
        _ => raw_scores(truth, predictions, objective.link())?,
    };
    let mut label = Cow::Borrowed(truth.labels);
    if loss.is_classifier() {
        let classes = predictions.columns(truth.labels)?;
        let is_larger = |&label: &f64| f64::from(place(&classes, label) == Some(1));
        label = memory::collect(label.iter().map(is_larger))?.into();
    }
    let team = Team::new(1, None);
    let workers = Workers::local(&team);
    let rows = Rows {
        weight: truth.weights.map(Cow::from),
        group: truth.groups.map(Cow::from),
        event: truth.events.map(Cow::from),
        all_labels: truth.labels,
        origin: positive_rows(truth.weights)?,
        ..Rows::labelled(label, truth.targets)?
    };
    let rows = &rows.select(workers.cluster)?;
    let (table, width) = (&raw[..], setup.width);
    let mut raw = memory::with_capacity(rows.len() * width)?;
    for output in 0..width {
        raw.extend((0..rows.len()).map(|row| table[rows.origin_of(row) * width + output]));
    }
    objective.begin_stage(workers, rows, &raw, &|row| row as u64)?;
    let mut scores = Scores {
        rows,
        objective,
        raw,
    };
    scores.refresh(workers)?;
    Ok(scores.mean_losses(workers, None)?[0])
}

/// The raw scores that give these predictions under `link`.
fn raw_scores<'a>(
    truth: &Truth<'_>,
    predictions: &Predictions<'a>,
    link: Link,
) -> Result<Cow<'a, [f64]>> {
    let scores = predictions.scores()?;
    if predictions.link == Some(link) {
        return Ok(scores);
    }
    if let Link::Logistic { slope } = link {
        let log = |probability: f64| ln(probability.max(f64::EPSILON));
        let odds = |pair: &[f64]| (log(pair[1]) - log(pair[0])) / slope;
        return Ok(memory::collect(predictions.probabilities()?.chunks(2).map(odds))?.into());
    }
    let values = predictions.outcomes(truth.labels)?;
    if link == Link::Identity {
        return Ok(values);
    }
    if let Some(row) = values.iter().position(|&value| value <= 0.0) {
        let value = values[row];
        return Err(Error::Data(format!(
            "the prediction in row {row} is {value}, and this deviance needs it above 0"
        )));
    }
    Ok(memory::collect(values.iter().map(|&value| ln(value)))?.into())
}
