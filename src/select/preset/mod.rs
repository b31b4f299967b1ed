//! The presets. A portfolio of recipes is tried on folds, the rows left out choose a mix of them, and
//! that mix is fitted to all rows in smaller steps. The plain defaults compete on the same folds.

mod average;
mod balance;
mod budget;
mod calibrate;
mod copies;
mod embedding;
mod fold_fits;
mod held_out;
mod mix;
mod plan;
mod portfolio;
mod progress;
mod recipes;
mod single;
mod sparse;
mod splits;
mod trials;
mod weights;

use crate::boost::{self, Job, Prepared};
use crate::data::Dataset;
use crate::hooks::{Flow, Hooks, LossCallback, Progress, on_this_thread};
use crate::model::Model;
use crate::params::Params;
use crate::reduce::Workers;
use crate::threads::Team;
use crate::{Error, Result, memory};
use copies::Closeness;
use plan::Plan;
use progress::Reporter;
use splits::Splits;

/// A held-out loss that is above another by this share is clearly worse. It is half of the 5% that a
/// user would notice, since a few folds measure it roughly.
const CLEARLY_WORSE: f64 = 0.025;

/// Fits a model, choosing from the data every parameter that the caller has not set.
pub fn fit(job: Job<'_>, hooks: &mut Hooks<'_>) -> Result<Model> {
    let team = Team::new(job.threads(recipes::MOST_FITS), hooks.cancel);
    let progress = hooks.progress.as_mut().map(|progress| &mut **progress as _);
    on_this_thread(&mut hooks.loss, |callback| {
        run(Workers::local(&team), job, progress, callback)
    })
}

pub(super) fn run(
    workers: Workers<'_>,
    job: Job<'_>,
    mut progress: Option<&mut dyn FnMut(&Progress) -> Flow>,
    callback: Option<LossCallback<'_>>,
) -> Result<Model> {
    job.params.validate()?;
    sparse::without_empty_columns(workers.team, job, |job| {
        let plan = &Plan::new(job, workers)?;
        let splits = &Splits::new(job, plan, Closeness::Copies, workers.team)?;
        let preset = PresetRun {
            workers,
            job,
            plan,
            splits,
            callback,
        };
        let averages = plan.averages && !splits.has_large_group;
        if averages && let Some(model) = preset.mix(&mut Reporter::new(&mut progress))? {
            return Ok(model);
        }
        preset.single(progress)
    })
}

/// None if some of the rows cannot be fitted. A fit to all of them then either works, or names the
/// fault by the caller's own row numbers.
fn unless_data_error<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(Error::Data(_)) => Ok(None),
        outcome => outcome.map(Some),
    }
}

fn is_clearly_worse(loss: f64, than: f64) -> bool {
    loss - than > CLEARLY_WORSE * than.abs()
}

/// One run of the preset.
#[derive(Clone, Copy)]
struct PresetRun<'a> {
    workers: Workers<'a>,
    job: Job<'a>,
    plan: &'a Plan,
    splits: &'a Splits<'a>,
    callback: Option<LossCallback<'a>>,
}

impl PresetRun<'_> {
    /// An ordinary fit to one split, or to all rows.
    fn fit(
        self,
        params: &Params,
        split: Option<&[Dataset<'_>; 2]>,
        progress: Option<&mut dyn FnMut(&Progress) -> Flow>,
    ) -> Result<Model> {
        let job = Job {
            params,
            train: split.map_or(self.job.train, |sides| &sides[0]),
            valid: split.map(|sides| &sides[1]).or(self.job.valid),
            previous: self.job.previous,
        };
        let prepared = Prepared::new(self.workers, job, None)?;

        boost::run(self.workers, &prepared, params, progress, self.callback)
    }

    /// An ordinary fit to each split, or None if one is refused or runs away.
    fn fit_each(self, params: &Params, splits: &[[Dataset<'_>; 2]]) -> Result<Option<Vec<Model>>> {
        let fit = |split| self.fit(params, Some(split), None);
        match memory::try_collect(splits.iter().map(fit)) {
            Err(Error::Parameter(_)) => Ok(None),
            models => unless_data_error(models),
        }
    }
}

/// The parameters of a fit that holds nothing out.
fn with_stages(params: &Params, n_estimators: usize) -> Params {
    Params {
        n_estimators,
        n_iter_no_change: None,
        ..params.clone()
    }
}

/// Gives a fit to all rows the mean held-out losses of like fits, at the same share of their stages.
fn with_losses_of(fits: &[Model], mut model: Model) -> Result<Model> {
    let stages = model.stages();
    let mean = |stage: usize| {
        let loss = |fit: &Model| fit.history.validation_score[stage * fit.stages() / stages];
        fits.iter().map(loss).sum::<f64>() / fits.len() as f64
    };
    model.history.validation_score = memory::collect((0..stages).map(mean))?;
    Ok(model)
}
