//! How much each recipe counts and whether the defaults beat them, judged on the rows that their fits left out.

use super::budget::{Budget, Trial};
use super::is_clearly_worse;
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

/// A weight for each recipe, or None if the defaults do better, given their models for the splits.
pub fn choose(
    team: &Team<'_>,
    params: &Params,
    splits: &Splits<'_>,
    (trials, budget): (&[Trial], &Budget),
    defaults: Option<&[Model]>,
) -> Result<Option<Vec<f64>>> {
    let candidates = Vec::from_iter(trials.iter().map(|it| &it.models[..]).chain(defaults));
    let sides = splits
        .sides
        .iter()
        .enumerate()
        .filter(|_| can_score(params));
    let scored = team.map(Vec::from_iter(sides), |(split, [_, held_out])| {
        let predict = |models: &&[Model]| score(team, params, models[split].try_clone()?, held_out);
        candidates.iter().map(predict).collect::<Result<Vec<_>>>()
    })?;
    let mean = |mix: &[usize], loss: fn(&[Model]) -> f64| {
        mix.iter().map(|&at| loss(candidates[at])).sum::<f64>() / mix.len() as f64
    };
    let loss = |mix: &[usize]| match can_score(params) {
        true => scored.iter().map(|it| loss_of_mix(it, mix, params)).sum(),
        false => Ok(mean(mix, validation_loss)),
    };
    let costs = Vec::from_iter(trials.iter().map(|trial| budget.cost(trial)));
    let mix = select_ensemble(team, &costs, budget.parts, &loss)?;
    // The mix gains more from its fit to all rows than the defaults do, so it wins a near tie.
    if let Some(defaults) = defaults
        && (is_clearly_worse(loss(&mix)?, loss(&[trials.len()])?)
            || (splits.has_copies && underfits(mean(&mix, train_loss), train_loss(defaults))))
    {
        return Ok(None);
    }
    let weight = |at| mix.iter().filter(|&&part| part == at).count() as f64 / mix.len() as f64;
    Ok(Some((0..trials.len()).map(weight).collect()))
}

/// Part by part, the weight goes to the recipe that makes the mean so far best: the ensemble
/// selection of Caruana and others (2004). A recipe joins others only if their `costs` stay within 1.
fn select_ensemble(
    team: &Team<'_>,
    costs: &[f64],
    parts: usize,
    loss: &(dyn Fn(&[usize]) -> Result<f64> + Sync),
) -> Result<Vec<usize>> {
    let (mut mix, mut spent) = (Vec::new(), 0.0);
    while mix.len() < parts {
        let more = |next: usize| {
            if mix.contains(&next) {
                0.0
            } else {
                costs[next]
            }
        };
        let fits = |&next: &usize| mix.is_empty() || more(next) == 0.0 || spent + more(next) <= 1.0;
        let open = Vec::from_iter((0..costs.len()).filter(fits));
        let losses = team.map(&open, |&next| loss(&[&mix[..], &[next]].concat()))?;
        let lower = |best: usize, next: usize| {
            if losses[next] < losses[best] {
                next
            } else {
                best
            }
        };
        let best = open[(1..open.len()).fold(0, lower)];
        spent += more(best);
        mix.push(best);
    }
    Ok(mix)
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
