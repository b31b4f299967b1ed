//! Friedman's stage loop: gradients, sample, grow, set leaves, update scores, stop.

mod agree;
mod booster;
mod labels;
mod leaves;
mod monotone;
mod prepare;
mod quantize;
mod rows;
mod rules;
mod scores;
mod start;
mod stopping;
mod tree;
mod tuning;

pub use booster::Booster;
pub use prepare::Prepared;
pub(crate) use stopping::Stopping;

use crate::data::Dataset;
use crate::hooks::{CustomLoss, Flow, Hooks, Progress};
use crate::model::Model;
use crate::params::Params;
use crate::reduce::{Cluster, Workers};
use crate::threads::{self, Team};
use crate::{Error, Result};

/// Feature values that make a stage long enough to keep one more thread busy.
const VALUES_PER_THREAD: usize = 12_000;

/// What to fit.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    /// The parameters.
    pub params: &'a Params,
    /// The training rows.
    pub train: &'a Dataset<'a>,
    /// The validation rows, if the caller has any.
    pub valid: Option<&'a Dataset<'a>>,
    /// The model to add stages to, under `warm_start`.
    pub previous: Option<&'a Model>,
}

/// Fits a model to these rows, and to those of the other processes if the hooks reach any.
pub fn fit(job: Job<'_>, hooks: &mut Hooks<'_>) -> Result<Model> {
    Cluster::together(hooks.collective, |cluster| {
        let team = Team::new(threads_for(job, 1), hooks.cancel);
        let workers = Workers {
            team: &team,
            cluster,
        };
        let prepared = Prepared::new(workers, job)?;
        let progress = hooks.progress.as_mut().map(|progress| &mut **progress as _);
        let custom = hooks.loss.as_mut().map(|loss| &mut **loss as _);
        run(workers, &prepared, job.params, progress, custom)
    })
}

/// How many threads so many fits of a job, side by side, keep busy.
pub(crate) fn threads_for(job: Job<'_>, fits: usize) -> usize {
    let values = job.train.rows().saturating_mul(job.train.cols() + 8);
    threads::count(
        job.params.n_jobs,
        values.saturating_mul(fits) / VALUES_PER_THREAD,
    )
}

/// Fits every stage to prepared rows.
pub fn run(
    workers: Workers<'_>,
    prepared: &Prepared<'_>,
    params: &Params,
    progress: Option<&mut dyn FnMut(&Progress) -> Flow>,
    custom: Option<CustomLoss<'_>>,
) -> Result<Model> {
    if progress.is_none() && custom.is_none() {
        // With no callback to return to, the whole fit stays inside the pool.
        return workers.run(|| stages(workers, prepared, params, None, None));
    }
    stages(workers, prepared, params, progress, custom)
}

fn stages(
    workers: Workers<'_>,
    prepared: &Prepared<'_>,
    params: &Params,
    mut progress: Option<&mut dyn FnMut(&Progress) -> Flow>,
    mut custom: Option<CustomLoss<'_>>,
) -> Result<Model> {
    let mut booster = Booster::new(workers, prepared, params, &mut custom)?;
    let mut stopping = Stopping::new(params, &[&booster])?;
    while booster.stages() < params.n_estimators {
        let report = booster.step(&mut custom)?;
        let flow = progress
            .as_mut()
            .map_or(Flow::Continue, |progress| progress(&report));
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::Field;
    use crate::random::Key;

    /// `n_jobs` is capped at the machine's cores, so only a team made here can be larger.
    #[test]
    fn more_threads_than_cores_give_the_same_model() {
        let draw = |row: usize, column: usize| {
            (Key::new(row as u64).draw(column as u64) % [9973, 300, 5][column % 3]) as f64
        };
        let x = ndarray::Array2::from_shape_fn((30_000, 9), |(row, column)| draw(row, column));
        let label = x
            .rows()
            .into_iter()
            .map(|x| (x[0] / 4000.0 + x[1] % 2.0 + x[3] / 9000.0).floor());
        let mut train = Dataset::from_view(x.view()).unwrap();
        train.set(Field::Label, &label.collect::<Vec<_>>()).unwrap();
        for text in [
            "max_depth=6 subsample=0.7 categorical_features=[1]",
            "loss=log_loss criterion=newton",
            "loss=huber max_leaf_nodes=40 max_depth=none",
            "loss=quantile tree_method=exact max_features=4",
        ] {
            let params = &Params::parse(&format!("n_estimators=2 {text}")).unwrap();
            let models = [1, 2, 7].map(|threads| {
                let (team, train) = (Team::new(threads, None), &train);
                let job = Job {
                    params,
                    train,
                    valid: None,
                    previous: None,
                };
                let workers = Workers::local(&team);
                run(
                    workers,
                    &Prepared::new(workers, job).unwrap(),
                    params,
                    None,
                    None,
                )
                .unwrap()
            });
            assert!(models.iter().all(|model| *model == models[0]), "{text}");
        }
    }
}
