//! Makes the predicted total of counts or amounts equal the actual one. A mean of logarithms lies
//! below the logarithm of the mean, and a fit that stops early has not yet reached the largest labels.

use crate::boost::Job;
use crate::math::{exp, ln};
use crate::metrics::{Evaluation, Measure};
use crate::model::{Link, Model};
use crate::objective::column;
use crate::predict::Predictor;
use crate::select::Scored;
use crate::threads::Team;
use crate::{Result, memory};
use std::sync::Arc;

/// The share by which the training loss may rise, which is more where few rows leave it uncertain. A
/// total that would cost more is the work of a few huge labels, and must not move every other row.
fn most_rise(rows: usize) -> f64 {
    (0.5 / (rows as f64).sqrt()).max(0.01)
}

/// Adds a constant to each raw score of a model with a log link.
pub fn balance(team: &Team<'_>, job: Job<'_>, model: Model) -> Result<Model> {
    if model.link != Link::Exp || job.train.event().is_some() {
        return Ok(model);
    }
    let (model, is_cancelled) = (Arc::new(model), || team.check().is_err());
    let predictor = Predictor::new(model.clone())?;
    let scored = Scored::from_model(&predictor, job.params, job.train, 0, Some(&is_cancelled))?;
    drop(predictor);
    let (all, mut model) = (scored.evaluation(), Arc::unwrap_or_clone(model));
    let outputs = model.outputs();
    let held_out_loss = model
        .history
        .validation_score
        .last()
        .filter(|_| outputs == 1);
    let shifts = memory::try_collect((0..outputs).map(|output| {
        team.check()?;
        let (labels, raw) = (
            column(all.truth.labels, outputs, output)?,
            column(all.predictions.values, outputs, output)?,
        );
        let mut one = all;
        (one.truth.labels, one.truth.targets) = (&labels, 1);
        (one.predictions.values, one.predictions.width) = (&raw, 1);
        shift(one, held_out_loss)
    }))?;
    add_to_last_stage(&mut model, &shifts);
    Ok(model)
}

/// Adds a constant to each raw score. In the last stage, it leaves the start value and a warm start's
/// earlier stages as they are.
pub fn add_to_last_stage(model: &mut Model, shifts: &[f64]) {
    let last_stage = model.trees.len().saturating_sub(model.trees_per_stage());
    for tree in &mut model.trees[last_stage..] {
        let shifts = shifts[tree.outputs.clone()].iter().cycle();
        (tree.leaves.iter_mut().zip(shifts)).for_each(|(value, shift)| *value += shift);
    }
}

/// The constant for one target.
fn shift(evaluation: Evaluation<'_>, held_out_loss: Option<&f64>) -> Result<f64> {
    let (truth, raw) = (evaluation.truth, evaluation.predictions.values);
    let loss_after = |shift: f64| {
        let shifted = memory::collect(raw.iter().map(|raw| raw + shift))?;
        let mut evaluation = evaluation;
        evaluation.predictions.values = &shifted;
        evaluation.score(Measure::OwnLoss.into())
    };
    let whole = ln(truth.mean(|row| truth.labels[row])? / truth.mean(|row| exp(raw[row]))?);
    // A close fit has a small training loss, beside which any rise would look large.
    let before = loss_after(0.0)?;
    let limit =
        before + most_rise(raw.len()) * held_out_loss.map_or(before, |loss| loss.max(before));
    for shift in [whole, whole / 2.0, whole / 4.0] {
        if shift.is_finite() && loss_after(shift)? <= limit {
            return Ok(shift);
        }
    }
    Ok(0.0)
}
