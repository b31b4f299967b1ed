//! Gives a finished survival model what its curves need.

use super::job::Job;
use super::labels::Labelled;
use super::prepare::features_of;
use crate::data::Dataset;
use crate::model::{Model, Survival};
use crate::objective::{Loss, Rows, Task};
use crate::predict::{Output, Predictor};
use crate::reduce::{Cluster, Workers};
use crate::{Result, memory};
use std::sync::Arc;

/// The most times at which curves are read by default, and the events that they are chosen from.
const DEFAULT_TIMES: usize = 100;
const SAMPLED_EVENTS: usize = 10_000;
/// The held-out events that tell a baseline to about a tenth.
const ENOUGH_EVENTS: usize = 50;

/// Some rows, and a raw score for each.
pub type ScoredRows<'a> = (Rows<'a>, Vec<f64>);

/// Fits the baseline to the model as it is, so that it is right however the stages came about.
/// Training rows make curves too sure, so `held_out` rows serve if they have enough of the events.
pub fn add_curves(
    workers: Workers<'_>,
    job: Job<'_>,
    model: Model,
    held_out: Option<ScoredRows<'_>>,
) -> Result<Model> {
    let (params, cluster) = (job.params, workers.cluster);
    if params.loss.task() != Task::Survival {
        return Ok(model);
    }
    let (model, mut objective) = (Arc::new(model), params.objective(1, None)?);
    let train = Labelled::new(job.train, params, 1, "training")?;
    let train = train.rows(cluster, None, params, &*objective)?;
    let times = default_times(cluster, &train)?;
    let enough = ENOUGH_EVENTS.min(train.count_events(cluster)?.1.div_ceil(2));
    let (rows, raw) = match held_out {
        Some(held_out) if held_out.0.count_events(cluster)?.1 >= enough => held_out,
        _ => score(workers, model.clone(), job.train, train)?,
    };
    objective.refresh(workers, &rows, &raw)?;
    Ok(Model {
        survival: (objective.baseline(&rows)?).map(|baseline| Survival { times, baseline }),
        ..Arc::unwrap_or_clone(model)
    })
}

/// [`add_curves`] after one fit. Its validation rows can tell a scale, but are few for a whole hazard.
pub fn add_curves_of_fit(
    workers: Workers<'_>,
    job: Job<'_>,
    model: Model,
    valid: Option<Rows<'_>>,
) -> Result<Model> {
    let data = job.valid.unwrap_or(job.train);
    let held_out = (valid.filter(|_| job.params.loss == Loss::Aft))
        .map(|rows| score(workers, model.try_clone()?.into(), data, rows));
    let held_out = held_out.transpose()?;
    add_curves(workers, job, model, held_out)
}

fn score<'a>(
    workers: Workers<'_>,
    model: Arc<Model>,
    data: &Dataset<'_>,
    rows: Rows<'a>,
) -> Result<ScoredRows<'a>> {
    let (team, mut raw) = (workers.team, memory::filled(rows.len(), 0.0)?);
    if !raw.is_empty() {
        Predictor::new(model)?.predict(
            features_of(data, &rows)?.as_ref(),
            Output::Raw,
            0,
            &mut raw,
            team.size() as i32,
            Some(&|| team.check().is_err()),
        )?;
    }
    Ok((rows, raw))
}

/// The distinct times of the events or, if they are many, their percentiles.
fn default_times(cluster: &Cluster<'_>, rows: &Rows<'_>) -> Result<Vec<f64>> {
    let (first, total) = rows.count_events(cluster)?;
    let stride = total.div_ceil(SAMPLED_EVENTS);
    let events = (0..rows.len()).filter(|&row| rows.has_event(row));
    let sample = (events.zip(first..))
        .filter(|(_, number)| number % stride == 0)
        .map(|(row, _)| rows.label[row] + 0.0);
    let mut times = memory::concat(cluster.gather(memory::collect(sample)?)?)?;
    times.sort_unstable_by(f64::total_cmp);
    if times.chunk_by(f64::eq).count() > DEFAULT_TIMES {
        let percentile = |share: usize| times[(share * times.len()).div_ceil(DEFAULT_TIMES) - 1];
        times = (1..=DEFAULT_TIMES).map(percentile).collect();
    }
    times.dedup();
    Ok(times)
}
