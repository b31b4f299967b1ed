//! Each loss's own value, on the scale of `train_score`.

use super::Evaluation;
use super::truth::place;
use crate::loss::{self, Queries, Tuning};
use crate::math::ln;
use crate::model::Link;
use crate::params::{Loss, Params};
use crate::reduce::Sum;
use crate::threads::Team;
use crate::{Error, Result, memory};
use std::borrow::Cow;

/// The weighted mean of a loss, with the settings in `params`.
pub fn mean(evaluation: &Evaluation<'_>, kind: Loss, params: &Params) -> Result<f64> {
    let truth = &evaluation.truth;
    truth.total_weight()?;
    if let Some((allows, allowed)) = loss::label_domain(kind) {
        truth.check_labels(kind.name(), allows, allowed)?;
    }
    match kind {
        Loss::Custom => {
            let cause = "a custom loss has no value outside a fit: name another metric";
            return Err(Error::Parameter(cause.into()));
        }
        Loss::LambdaRank => return ranking(evaluation, params.ndcg_at),
        Loss::LogLoss => {
            let factor = if evaluation.predictions.width == 1 {
                2.0
            } else {
                1.0
            };
            return Ok(factor * evaluation.log_loss(f64::MIN_POSITIVE)?);
        }
        _ => {}
    }
    let (raw, mut labels) = (
        raw_scores(evaluation, loss::link(kind, 1))?,
        Cow::Borrowed(truth.labels),
    );
    if kind.is_classifier() {
        let classes = evaluation.predictions.columns(truth.labels)?;
        let is_larger = |&label: &f64| f64::from(place(&classes, label) == Some(1));
        labels = memory::collect(labels.iter().map(is_larger))?.into();
    }
    let mut tuning = Tuning::default();
    if kind == Loss::Huber {
        tuning.delta = truth.quantile(params.alpha, |row| (labels[row] - raw[row]).abs())?;
    }
    let mut terms = memory::filled(truth.rows(), 0.0)?;
    let params = Params {
        loss: kind,
        ..params.clone()
    };
    loss::row_loss(&params, tuning).values(&labels, &raw, 0.0, &mut terms);
    truth.mean(|row| terms[row])
}

/// The raw scores that give these predictions under `link`.
fn raw_scores<'a>(evaluation: &Evaluation<'a>, link: Link) -> Result<Cow<'a, [f64]>> {
    let predictions = &evaluation.predictions;
    let scores = predictions.scores()?;
    if predictions.link == Some(link) {
        return Ok(scores);
    }
    if let Link::Logistic { slope } = link {
        let log = |probability: f64| ln(probability.max(f64::EPSILON));
        let odds = |pair: &[f64]| (log(pair[1]) - log(pair[0])) / slope;
        return Ok(memory::collect(predictions.probabilities()?.chunks(2).map(odds))?.into());
    }
    let values = predictions.outcomes(evaluation.truth.labels)?;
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

/// LambdaMART's 1 - NDCG, in which each query weighs the mean weight of its rows.
fn ranking(evaluation: &Evaluation<'_>, places: usize) -> Result<f64> {
    let (truth, scores) = (&evaluation.truth, evaluation.predictions.scores()?);
    let rows = memory::collect(truth.counted())?;
    let pick = |values: &[f64]| memory::collect(rows.iter().map(|&row| values[row]));
    let ids = truth
        .groups
        .map_or_else(|| memory::filled(rows.len(), 0.0), pick)?;
    let queries = Queries::new(&ids)?;
    let mut buffer = memory::table(rows.len(), 3, 0.0)?;
    let (slopes, losses) = buffer.split_at_mut(2 * rows.len());
    let (gradient, hessian) = slopes.split_at_mut(rows.len());
    let (team, labels) = (Team::new(1, None), pick(truth.labels)?);
    queries.pulls(
        &team,
        &labels,
        &pick(&scores)?,
        places,
        [gradient, hessian, losses],
    )?;
    let shares = slopes.split_at_mut(rows.len()).0;
    for query in queries.iter() {
        for index in query.iter().map(|&index| index as usize) {
            shares[index] = truth.weight(rows[index]) / query.len() as f64;
            losses[index] *= shares[index];
        }
    }
    Ok(Sum::of(losses).value() / Sum::of(shares).value())
}
