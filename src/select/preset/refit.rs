//! Fits to all rows. In time order the rows that judge are the latest, which tell the most about
//! what comes next, so whatever they chose is fitted again with them.

use super::PresetRun;
use crate::boost::{self, Job, Prepared};
use crate::hooks::{Flow, Progress};
use crate::model::Model;
use crate::params::{Loss, Params};
use crate::{Result, memory};

impl PresetRun<'_> {
    /// Whether the fits that stop early all leave out the latest rows.
    pub(super) fn refits(self) -> bool {
        self.job.params.ordered && self.job.valid.is_none()
    }

    /// An ordinary fit, made once more if it held out the latest rows to stop early.
    pub(super) fn fit_all_rows(
        self,
        params: &Params,
        progress: Option<&mut dyn FnMut(&Progress) -> Flow>,
    ) -> Result<Model> {
        let stopped = self.fit(params, None, progress)?;
        let has_grown = stopped.stages() > self.job.previous.map_or(0, Model::stages);
        if !(self.refits() && params.n_iter_no_change.is_some() && has_grown) {
            return Ok(stopped);
        }
        let model = self.fit(&as_long_as(&stopped, params), None, None)?;
        with_losses_of(&[stopped], model)
    }

    /// The model that the defaults give, with the mean held-out losses of their fits to the splits.
    pub(super) fn defaults_on_all_rows(self, mut on_splits: Vec<Model>) -> Result<Model> {
        if self.job.valid.is_some() {
            return Ok(on_splits.remove(0));
        }
        with_losses_of(&on_splits, self.fit_all_rows(&self.plan.defaults, None)?)
    }

    /// Replaces each recipe's fits to the splits with fits to all rows, or with none if it has no weight.
    pub(super) fn refit(
        self,
        recipes: Vec<Vec<Model>>,
        weights: &[f64],
    ) -> Result<Vec<Vec<Model>>> {
        let (PresetRun { workers, plan, .. }, fits) = (self, self.plan.fits);
        let job = Job {
            params: &as_long_as(&recipes[0][0], &plan.recipes[0]),
            ..self.job
        };
        let (prepared, seeded) = (Prepared::new(workers, job, None)?, plan.seeded(fits));
        let fit = |index: usize| {
            let on_splits = &recipes[index / fits];
            let params = as_long_as(&on_splits[0], &seeded[index]);
            with_losses_of(
                on_splits,
                boost::run(workers, &prepared, &params, None, self.callback)?,
            )
        };
        let wanted = Vec::from_iter((0..seeded.len()).filter(|index| weights[index / fits] > 0.0));
        let models = match job.params.loss {
            Loss::Custom => memory::try_collect(wanted.iter().copied().map(fit))?,
            _ => workers.team.map(wanted.iter().copied(), fit)?,
        };
        let mut refitted = Vec::from_iter(weights.iter().map(|_| Vec::new()));
        (wanted.iter().zip(models)).for_each(|(index, model)| refitted[index / fits].push(model));
        Ok(refitted)
    }
}

/// The parameters of a fit that holds nothing out, and has as many stages as `model`.
fn as_long_as(model: &Model, params: &Params) -> Params {
    Params {
        n_estimators: model.stages(),
        n_iter_no_change: None,
        ..params.clone()
    }
}

/// Gives a fit to all rows the mean held-out losses of like fits.
fn with_losses_of(fits: &[Model], mut model: Model) -> Result<Model> {
    let mean = |stage: usize| {
        let loss = |fit: &Model| fit.history.validation_score[stage.min(fit.stages() - 1)];
        fits.iter().map(loss).sum::<f64>() / fits.len() as f64
    };
    model.history.validation_score = memory::collect((0..model.stages()).map(mean))?;
    Ok(model)
}
