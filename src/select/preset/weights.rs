//! How much each recipe counts, judged on the rows that its fits left out.

use crate::data::Dataset;
use crate::metrics::{Measure, Metric};
use crate::model::Model;
use crate::params::{Loss, Params};
use crate::predict::Predictor;
use crate::select::Scored;
use crate::threads::Team;
use crate::{Result, memory};

/// Weights are whole numbers of so many parts. Finer ones would fit the noise.
const PARTS: usize = 5;

/// A weight for each recipe, given its model for each set of held-out rows. Part by part, it goes to
/// the recipe that makes the mean so far best: the ensemble selection of Caruana and others (2004).
pub fn choose(
    team: &Team<'_>,
    params: &Params,
    models: &[Vec<Model>],
    held_out: &[&Dataset<'_>],
) -> Result<Vec<f64>> {
    let recipes = models.len();
    if recipes == 1 || (params.loss == Loss::Custom && params.scoring.is_none()) {
        return Ok(vec![1.0 / recipes as f64; recipes]);
    }
    let (metric, params) = (
        params.scoring.unwrap_or(Measure::OwnLoss.into()),
        Params {
            n_jobs: 1,
            ..params.clone()
        },
    );
    let scored = team.map(held_out.iter().enumerate(), |(fit, data)| {
        let is_cancelled = || team.check().is_err();
        let predict = |models: &Vec<Model>| {
            let predictor = Predictor::new(models[fit].clone().into())?;
            Scored::from_model(&predictor, &params, data, 0, Some(&is_cancelled))
        };
        models.iter().map(predict).collect::<Result<Vec<_>>>()
    })?;
    let mut chosen: Vec<usize> = Vec::new();
    while chosen.len() < PARTS {
        let losses = team.map(0..recipes, |next| {
            let mix = [&chosen[..], &[next]].concat();
            scored
                .iter()
                .map(|scored| loss_of_mix(scored, &mix, metric))
                .sum::<Result<f64>>()
        })?;
        chosen.push((1..recipes).fold(0, |best, next| {
            if losses[next] < losses[best] {
                next
            } else {
                best
            }
        }));
    }
    let weight =
        |recipe| chosen.iter().filter(|&&part| part == recipe).count() as f64 / PARTS as f64;
    Ok((0..recipes).map(weight).collect())
}

fn loss_of_mix(scored: &[Scored], mix: &[usize], metric: Metric) -> Result<f64> {
    let mut evaluation = scored[0].evaluation();
    let mut mean = memory::filled(evaluation.predictions.values.len(), 0.0)?;
    for &recipe in mix {
        let raw = scored[recipe].evaluation().predictions.values;
        (mean.iter_mut().zip(raw)).for_each(|(mean, raw)| *mean += raw / mix.len() as f64);
    }
    evaluation.predictions.values = &mean;
    Ok(metric.as_loss(evaluation.score(metric)?))
}
