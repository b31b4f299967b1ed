//! Which fits a search makes, and the metric that ranks them.

use super::options::SearchOptions;
use super::results::Candidate;
use crate::boost::Prepared;
use crate::data::Dataset;
use crate::hooks::{LossCallback, LossQuery};
use crate::metrics::{Measure, Metric};
use crate::params::{Loss, Params, Preset, Task};
use crate::threads::Team;
use crate::{Error, Result, memory};
use std::collections::HashMap;

/// One fit, and the candidates that are its first stages.
pub struct Fit {
    pub params: Params,
    /// Each one's number of stages and index, ascending.
    pub candidates: Vec<(usize, usize)>,
}

/// The fits that score the candidates, in batches that bin alike. Bad candidates get their error.
pub fn plan(base: &Params, candidates: &mut [Candidate], team: &Team<'_>) -> Result<Vec<Vec<Fit>>> {
    let mut batches: Vec<Vec<Fit>> = Vec::new();
    let mut places: HashMap<String, (usize, usize)> = HashMap::new();
    for (index, candidate) in candidates.iter_mut().enumerate() {
        team.check()?;
        let mut params = base.clone();
        if let Err(error) = params.update(&candidate.params) {
            candidate.error = Some(error);
            continue;
        }
        // A fit that is cut back, or chosen for its length, does not begin as a shorter one.
        let stages = params.n_estimators;
        let identity = match is_prefix_of_longer(&params) {
            true => Params {
                n_estimators: 1,
                ..params.clone()
            }
            .to_string(),
            false => params.to_string(),
        };
        memory::reserve_entries(&mut places, 1)?;
        let (batch, fit) = match places.get(&identity) {
            Some(&place) => place,
            None => {
                let shares = |other: &Params| {
                    params.preset == other.preset && Prepared::serves_both(&params, other)
                };
                let batch = batches.iter().position(|batch| shares(&batch[0].params));
                let batch = batch.unwrap_or(batches.len());
                if batch == batches.len() {
                    memory::push(&mut batches, Vec::new())?;
                }
                memory::push(
                    &mut batches[batch],
                    Fit {
                        params,
                        candidates: Vec::new(),
                    },
                )?;
                *places
                    .entry(identity)
                    .or_insert((batch, batches[batch].len() - 1))
            }
        };
        memory::push(&mut batches[batch][fit].candidates, (stages, index))?;
    }
    batches
        .iter_mut()
        .flatten()
        .for_each(|fit| fit.candidates.sort_unstable());
    Ok(batches)
}

/// The metric, unless it would put the candidates on different scales.
pub fn common_metric(
    base: &Params,
    options: &SearchOptions,
    batches: &[Vec<Fit>],
    data: &Dataset<'_>,
    loss: Option<LossCallback<'_>>,
) -> Result<Metric> {
    let first = batches.first().map_or(base, |batch| &batch[0].params);
    let varying = |metric: Metric| {
        let varies = |name: &&str| {
            (batches.iter().flatten()).any(|fit| fit.params.get(name) != first.get(name))
        };
        metric.depends_on(first.loss).into_iter().find(varies)
    };
    let mut metric = (options.scoring.or(*base.scoring)).unwrap_or(Measure::Default.into());
    // R2 would reward a fit of the mean, whatever the loss is meant to fit.
    let is_ranked_by_loss = match first.loss.task() {
        _ if options.scoring.or(*base.scoring).is_some()
            || varying(Measure::OwnLoss.into()).is_some() =>
        {
            false
        }
        Task::Regression => first.loss != Loss::SquaredError,
        Task::Custom => loss.map_or(Ok(false), |loss| gives_its_loss(loss, first, data))?,
        Task::Classification | Task::Ranking | Task::Survival => false,
    };
    if is_ranked_by_loss {
        metric.measure = Measure::OwnLoss;
    }
    let places = (first.loss.task() == Task::Ranking).then_some(first.ndcg_at);
    let metric = metric.resolve(first.loss.is_classifier(), places, data.event().is_some());
    varying(metric).map_or(Ok(metric), |name| {
        Err(Error::Parameter(format!(
            "scoring={metric} cannot rank candidates that differ in {name}, which changes its scale: name a fixed metric, such as mae, quantile@0.9 or ndcg_linear@10"
        )))
    })
}

/// A custom loss need not report its value.
fn gives_its_loss(callback: LossCallback<'_>, params: &Params, data: &Dataset<'_>) -> Result<bool> {
    let (targets, labels) = (data.targets(), data.label().unwrap_or_default());
    let (outputs, mut loss) = (params.outputs(targets)?, memory::filled(data.rows(), 0.0)?);
    let all = |value| memory::table(data.rows(), outputs, value);
    let (raw, gradient, hessian) = (&all(0.0)?, &mut all(0.0)?, &mut all(1.0)?);
    callback(LossQuery {
        targets,
        outputs,
        labels,
        raw,
        gradient,
        hessian,
        loss: &mut loss,
    })?;
    Ok(loss.iter().any(|&loss| loss != 0.0))
}

pub fn is_prefix_of_longer(params: &Params) -> bool {
    params.n_iter_no_change.is_none() && params.preset == Preset::None
}
