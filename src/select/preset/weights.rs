//! How much each recipe and the defaults count, judged on the rows that their fits left out.

use super::splits::Splits;
use crate::data::Dataset;
use crate::math::exp;
use crate::metrics::{Measure, Metric};
use crate::model::{Link, Model};
use crate::params::{ClassWeight, Loss, Params};
use crate::predict::Predictor;
use crate::select::Scored;
use crate::threads::Team;
use crate::{Result, memory};

/// Weights are whole numbers of so many parts. Finer ones would fit the noise.
const PARTS: usize = 5;
/// With more weight than this, the defaults get all of it.
const OUTRIGHT: f64 = 0.7;
/// See [`underfits`].
const MOST_TRAIN_LOSS: f64 = 1.5;

/// Whether scoring a model gives the loss that its fit lowered.
pub fn has_plain_loss(params: &Params) -> bool {
    params.loss != Loss::Custom && params.class_weight == ClassWeight::None
}

/// Whether any model can be judged from its predictions, and not only by the losses that it recorded.
fn can_score(params: &Params) -> bool {
    has_plain_loss(params) || params.scoring.is_some()
}

/// Whether a training loss is far above that of the defaults. Rows that look like copies may be
/// repeats that will come again, as in a price list, and on those the training loss is the true one.
pub fn underfits(train_loss: f64, of_defaults: f64) -> bool {
    train_loss - of_defaults > (MOST_TRAIN_LOSS - 1.0) * of_defaults.abs()
}

/// The mean of the models' last training losses.
pub fn train_loss(models: &[Model]) -> f64 {
    mean_of_last(models, |model| &model.history.train_score)
}

fn validation_loss(models: &[Model]) -> f64 {
    mean_of_last(models, |model| &model.history.validation_score)
}

/// These losses are compared by their ratios, so a normal log-likelihood is given as a variance.
fn mean_of_last(models: &[Model], series: fn(&Model) -> &[f64]) -> f64 {
    let last = |model| series(model).last().unwrap_or(&f64::NAN);
    let mean = models.iter().map(last).sum::<f64>() / models.len() as f64;
    match models[0].link {
        Link::MeanDeviation => exp(2.0 * mean),
        _ => mean,
    }
}

/// A model's loss, or its `scoring` as a loss, on the rows that its fit left out.
pub fn held_out_loss(
    team: &Team<'_>,
    params: &Params,
    model: &[Model],
    held_out: &Dataset<'_>,
) -> Result<f64> {
    if params.scoring.is_none() {
        return Ok(validation_loss(model));
    }
    loss_of_mix(
        &[score(team, params, model[0].try_clone()?, held_out)?],
        &[0],
        params,
    )
}

/// A weight for each recipe, and one for the defaults, given their models for the splits in turn.
/// The defaults win outright if they get nearly all the weight.
pub fn choose(
    team: &Team<'_>,
    params: &Params,
    splits: &Splits<'_>,
    recipes: &[Vec<Model>],
    defaults: Option<&[Model]>,
) -> Result<(Vec<f64>, f64)> {
    let rival = defaults.filter(|_| can_score(params));
    let candidates = Vec::from_iter(recipes.iter().map(Vec::as_slice).chain(rival));
    let mut weights = match params.loss == Loss::Custom && !can_score(params) {
        true => vec![1.0 / recipes.len() as f64; recipes.len()],
        false => select_ensemble(team, params, splits, &candidates)?,
    };
    let mixed = |loss: fn(&[Model]) -> f64| {
        let losses = candidates.iter().zip(&weights);
        losses.map(|(models, weight)| weight * loss(models)).sum()
    };
    let defaults_weight = weights.get(recipes.len()).copied().unwrap_or(0.0);
    let defaults_win = defaults.is_some_and(|defaults| {
        defaults_weight > OUTRIGHT
            || (rival.is_none() && validation_loss(defaults) < mixed(validation_loss))
            || (splits.has_copies && underfits(mixed(train_loss), train_loss(defaults)))
    });
    weights.truncate(recipes.len());
    Ok(match defaults_win {
        true => (vec![0.0; recipes.len()], 1.0),
        false => (weights, defaults_weight),
    })
}

/// Part by part, the weight goes to the candidate that makes the mean so far best: the ensemble
/// selection of Caruana and others (2004).
fn select_ensemble(
    team: &Team<'_>,
    params: &Params,
    splits: &Splits<'_>,
    candidates: &[&[Model]],
) -> Result<Vec<f64>> {
    let scored = team.map(0..candidates[0].len(), |fit| {
        let held_out = &splits.sides[fit % splits.sides.len()][1];
        let predict = |models: &&[Model]| {
            score(
                team,
                params,
                models[fit % models.len()].try_clone()?,
                held_out,
            )
        };
        candidates.iter().map(predict).collect::<Result<Vec<_>>>()
    })?;
    let mut chosen: Vec<usize> = Vec::new();
    while chosen.len() < PARTS {
        let losses = team.map(0..candidates.len(), |next| {
            let mix = [&chosen[..], &[next]].concat();
            scored
                .iter()
                .map(|scored| loss_of_mix(scored, &mix, params))
                .sum::<Result<f64>>()
        })?;
        chosen.push((1..candidates.len()).fold(0, |best, next| {
            if losses[next] < losses[best] {
                next
            } else {
                best
            }
        }));
    }
    let weight = |index| chosen.iter().filter(|&&part| part == index).count() as f64 / PARTS as f64;
    Ok((0..candidates.len()).map(weight).collect())
}

pub fn score(team: &Team<'_>, params: &Params, model: Model, data: &Dataset<'_>) -> Result<Scored> {
    let params = Params {
        n_jobs: 1,
        ..params.clone()
    };
    let (predictor, is_cancelled) = (Predictor::new(model.into())?, || team.check().is_err());
    Scored::from_model(&predictor, &params, data, 0, Some(&is_cancelled))
}

fn loss_of_mix(scored: &[Scored], mix: &[usize], params: &Params) -> Result<f64> {
    let metric: Metric = params.scoring.unwrap_or(Measure::OwnLoss.into());
    let mut evaluation = scored[0].evaluation();
    let mut mean = memory::filled(evaluation.predictions.values.len(), 0.0)?;
    for &candidate in mix {
        let raw = scored[candidate].evaluation().predictions.values;
        (mean.iter_mut().zip(raw)).for_each(|(mean, raw)| *mean += raw / mix.len() as f64);
    }
    evaluation.predictions.values = &mean;
    Ok(metric.as_loss(evaluation.score(metric)?))
}
