//! A whole fit.

use super::booster::Booster;
use super::curves::add_curves_of_fit;
use super::job::Job;
use super::prepare::Prepared;
use super::recorder::Recorder;
use super::stopping::Stopping;
use crate::hooks::{Flow, Hooks, LossCallback, ProgressCallback, on_this_thread};
use crate::model::Model;
use crate::objective::Task;
use crate::params::Params;
use crate::reduce::{Cluster, Workers};
use crate::threads::Team;
use crate::{Error, Result};

/// Fits a model to these rows, and to those of the other processes if the hooks reach any.
pub fn fit(job: Job<'_>, hooks: &mut Hooks<'_>) -> Result<Model> {
    Cluster::together(hooks.collective, |cluster| {
        let team = &Team::new(job.threads(1), hooks.cancel);
        let workers = Workers { team, cluster };
        let prepared = Prepared::new(workers, job, None)?;
        let progress = hooks.progress.as_mut().map(|progress| &mut **progress as _);
        // Each process has only its own validation rows.
        let recorder = match cluster.is_alone() {
            true => Recorder::new(job.params, hooks.metric),
            false => Recorder::default(),
        };
        let model = on_this_thread(&mut hooks.loss, |loss| {
            run_recorded(workers, &prepared, job.params, progress, loss, recorder)
        })?;
        add_curves_of_fit(workers, job, model, prepared.labels.valid)
    })
}

/// Fits every stage to prepared rows.
pub fn run(
    workers: Workers<'_>,
    prepared: &Prepared<'_>,
    params: &Params,
    progress: Option<ProgressCallback<'_>>,
    loss: Option<LossCallback<'_>>,
) -> Result<Model> {
    run_recorded(
        workers,
        prepared,
        params,
        progress,
        loss,
        Recorder::default(),
    )
}

/// The same, with a record of metrics.
pub fn run_recorded(
    workers: Workers<'_>,
    prepared: &Prepared<'_>,
    params: &Params,
    progress: Option<ProgressCallback<'_>>,
    loss: Option<LossCallback<'_>>,
    recorder: Recorder<'_>,
) -> Result<Model> {
    if progress.is_none() && params.loss.task() != Task::Custom && recorder.custom.is_none() {
        // With no callback to return to, the whole fit stays inside the pool.
        return workers.run(|| run_stages(workers, prepared, params, None, loss, recorder));
    }
    run_stages(workers, prepared, params, progress, loss, recorder)
}

/// Not inlined, since each caller would hold a booster on a stack that may be small.
#[inline(never)]
fn run_stages(
    workers: Workers<'_>,
    prepared: &Prepared<'_>,
    params: &Params,
    mut progress: Option<ProgressCallback<'_>>,
    loss: Option<LossCallback<'_>>,
    mut recorder: Recorder<'_>,
) -> Result<Model> {
    let mut booster = Booster::new(workers, prepared, params, loss)?;
    let mut stopping = Stopping::with_custom(params, &[&booster], recorder.custom)?;
    while booster.stages() < params.n_estimators {
        let mut report = booster.step()?;
        recorder.record(&booster, &mut report)?;
        let flow = (progress.as_mut()).map_or(Flow::Continue, |progress| progress(&report));
        if flow == Flow::Cancel {
            return Err(Error::Cancelled);
        }
        let first = report.scores.first().map(|score| score.1);
        let stalled = stopping.has_stalled_at(&[&booster], first)?;
        if stalled || workers.cluster.any(flow == Flow::Stop)? {
            break;
        }
    }
    let stages = stopping.best_stage().unwrap_or(booster.stages());
    let mut model = booster.into_model(stages);
    recorder.add_to(&mut model)?;
    Ok(model)
}
