//! A whole fit.

use super::booster::Booster;
use super::curves::add_curves_of_fit;
use super::job::Job;
use super::prepare::Prepared;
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
        let model = on_this_thread(&mut hooks.loss, |loss| {
            run(workers, &prepared, job.params, progress, loss)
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
    if progress.is_none() && params.loss.task() != Task::Custom {
        // With no callback to return to, the whole fit stays inside the pool.
        return workers.run(|| run_stages(workers, prepared, params, None, loss));
    }
    run_stages(workers, prepared, params, progress, loss)
}

/// Not inlined, since each caller would hold a booster on a stack that may be small.
#[inline(never)]
fn run_stages(
    workers: Workers<'_>,
    prepared: &Prepared<'_>,
    params: &Params,
    mut progress: Option<ProgressCallback<'_>>,
    loss: Option<LossCallback<'_>>,
) -> Result<Model> {
    let mut booster = Booster::new(workers, prepared, params, loss)?;
    let mut stopping = Stopping::new(params, &[&booster])?;
    while booster.stages() < params.n_estimators {
        let report = booster.step()?;
        let flow = (progress.as_mut()).map_or(Flow::Continue, |progress| progress(&report));
        if flow == Flow::Cancel {
            return Err(Error::Cancelled);
        }
        let stalled = stopping.has_stalled(&[&booster])?;
        if stalled || workers.cluster.any(flow == Flow::Stop)? {
            break;
        }
    }
    let stages = stopping.best_stage().unwrap_or(booster.stages());
    Ok(booster.into_model(stages))
}
