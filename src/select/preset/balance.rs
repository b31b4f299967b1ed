//! Makes the predicted total of counts or amounts equal the actual one. A mean of logarithms lies
//! below the logarithm of the mean, and a fit that stops early has not yet reached the largest labels.

use crate::boost::Job;
use crate::math::{exp, ln};
use crate::metrics::Measure;
use crate::model::{Link, Model};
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

/// Adds a constant to the raw score of a model with a log link. It goes into the last tree, which
/// leaves the start value and a warm start's earlier stages as they are.
pub fn balance(team: &Team<'_>, job: Job<'_>, model: Model) -> Result<Model> {
    if model.link != Link::Exp {
        return Ok(model);
    }
    let (model, is_cancelled) = (Arc::new(model), || team.check().is_err());
    let predictor = Predictor::new(model.clone())?;
    let scored = Scored::from_model(&predictor, job.params, job.train, 0, Some(&is_cancelled))?;
    drop(predictor);
    let evaluation = scored.evaluation();
    let (truth, raw) = (evaluation.truth, evaluation.predictions.values);
    let loss_after = |shift: f64| {
        let shifted = memory::collect(raw.iter().map(|raw| raw + shift))?;
        let mut evaluation = evaluation;
        evaluation.predictions.values = &shifted;
        evaluation.score(Measure::OwnLoss.into())
    };
    let whole = ln(truth.mean(|row| truth.labels[row])? / truth.mean(|row| exp(raw[row]))?);
    let (limit, mut model) = (
        loss_after(0.0)? * (1.0 + most_rise(raw.len())),
        Arc::unwrap_or_clone(model),
    );
    for shift in [whole, whole / 2.0, whole / 4.0] {
        if shift.is_finite() && loss_after(shift)? <= limit {
            let leaves = model
                .trees
                .last_mut()
                .into_iter()
                .flat_map(|tree| &mut tree.leaves);
            leaves.for_each(|value| *value += shift);
            break;
        }
    }
    Ok(model)
}
