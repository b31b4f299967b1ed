//! Gives a finished survival model what its curves need.

use super::job::Job;
use super::labels::Labelled;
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
/// The validation events that tell the scale to about a tenth. Training rows tell it too low.
const ENOUGH_EVENTS: usize = 50;

/// Fits the baseline to the model as it is, so that it is right however the stages came about.
/// `valid` is the fit's validation rows.
pub fn add_curves(
    workers: Workers<'_>,
    job: Job<'_>,
    valid: Option<&Rows<'_>>,
    model: Model,
) -> Result<Model> {
    let (params, cluster) = (job.params, workers.cluster);
    if params.loss.task() != Task::Survival {
        return Ok(model);
    }
    let mut objective = params.objective(1, None)?;
    let train = Labelled::new(job.train, params, 1, "training")?;
    let train = train.rows(cluster, None, params, &*objective)?;
    let (data, rows) = match valid.filter(|_| params.loss == Loss::Aft) {
        Some(valid) if valid.count_events(cluster)?.1 >= ENOUGH_EVENTS => {
            (job.valid.unwrap_or(job.train), valid)
        }
        _ => (job.train, &train),
    };
    let model = Arc::new(model);
    objective.refresh(workers, rows, &raw_scores(workers, &model, data, rows)?)?;
    let times = default_times(cluster, &train)?;
    let survival = objective.baseline(rows)?;
    Ok(Model {
        survival: survival.map(|baseline| Survival { times, baseline }),
        ..Arc::unwrap_or_clone(model)
    })
}

fn raw_scores(
    workers: Workers<'_>,
    model: &Arc<Model>,
    data: &Dataset<'_>,
    rows: &Rows<'_>,
) -> Result<Vec<f64>> {
    let (team, mut raw) = (workers.team, memory::filled(rows.len(), 0.0)?);
    if !raw.is_empty() {
        let subset = rows
            .origin
            .as_ref()
            .map(|rows| data.subset(rows))
            .transpose()?;
        Predictor::new(model.clone())?.predict(
            subset.as_ref().unwrap_or(data),
            Output::Raw,
            0,
            &mut raw,
            team.size() as i32,
            Some(&|| team.check().is_err()),
        )?;
    }
    Ok(raw)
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
