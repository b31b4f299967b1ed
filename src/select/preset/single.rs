//! One fit to all rows, for when the caller has fixed the stages or no rows can be spared.

use super::weights::{held_out_loss, train_loss, underfits};
use super::{PresetRun, balance, calibrate, held_out, with_losses_of, with_stages};
use crate::Result;
use crate::boost;
use crate::hooks::{Flow, Progress};
use crate::model::Model;
use crate::params::Params;

/// Held-out rows that are enough to choose between two fits.
const ENOUGH_ROWS: usize = 2_000;

impl PresetRun<'_> {
    /// That of the rules, or the defaults.
    pub(super) fn single(
        self,
        progress: Option<&mut dyn FnMut(&Progress) -> Flow>,
    ) -> Result<Model> {
        let PresetRun { job, plan, .. } = self;
        let mut on_splits = [Vec::new(), Vec::new()];
        let (params, on_splits) = match self.single_beats_defaults(&mut on_splits)? {
            true => (&plan.single, &on_splits[0]),
            false => (&plan.defaults, &on_splits[1]),
        };
        let mut model = self.fit_all_rows(params, progress)?;
        model.history.preset = vec![plan.describe(params, 1.0, model.stages())?];
        // The model that a warm start adds to has seen the held-out rows, and one that the caller
        // stopped is unlike those that they judged.
        let is_whole = params.n_iter_no_change.is_some() || model.stages() == params.n_estimators;
        if job.previous.is_none() && is_whole {
            let mix = [(on_splits, 1.0)].into_iter();
            let held_out = held_out::scores(self.workers, job.params, self.splits, mix)?;
            calibrate::calibrate(self.workers, job.params, &mut model, &held_out)?;
        }
        let model = balance::balance(self.workers.team, job, model)?;
        boost::add_curves(self.workers, job, model, None)
    }

    /// Whether the one fit that the rules give does better than the defaults on held-out rows: in
    /// total, and on two thirds of the splits. `fitted` gets the models of each, if they calibrate.
    fn single_beats_defaults(self, fitted: &mut [Vec<Model>; 2]) -> Result<bool> {
        let (mut held_rows, mut tried, mut wins, mut gain) = (0, 0, 0, 0.0);
        for split in self.splits.sides.chunks(1) {
            let Some(single) = self.fit_each(&self.plan.single, split)? else {
                return Ok(false);
            };
            let Some(defaults) = self.fit_each(&self.plan.defaults, split)? else {
                return Ok(true);
            };
            let is_underfit =
                self.splits.has_copies && underfits(train_loss(&single), train_loss(&defaults));
            let held_out = &split[0][1];
            let loss = |models| held_out_loss(self.workers.team, self.job.params, models, held_out);
            let lead = loss(&defaults)? - loss(&single)?;
            if calibrate::applies_to(self.job.params.loss) {
                fitted[0].extend(single);
                fitted[1].extend(defaults);
            }
            if is_underfit {
                return Ok(false);
            }
            (tried, wins, gain) = (tried + 1, wins + usize::from(lead > 0.0), gain + lead);
            held_rows += held_out.rows();
            if held_rows >= ENOUGH_ROWS && !self.splits.has_large_group {
                break;
            }
        }
        Ok(gain > 0.0 && 3 * wins >= 2 * tried)
    }

    /// An ordinary fit, made once more if it held out the latest rows to stop early. They tell the
    /// most about what comes next.
    pub(super) fn fit_all_rows(
        self,
        params: &Params,
        progress: Option<&mut dyn FnMut(&Progress) -> Flow>,
    ) -> Result<Model> {
        let stopped = self.fit(params, None, progress)?;
        let has_grown = stopped.stages() > self.job.previous.map_or(0, Model::stages);
        if !(params.ordered
            && self.job.valid.is_none()
            && params.n_iter_no_change.is_some()
            && has_grown)
        {
            return Ok(stopped);
        }
        let model = self.fit(&with_stages(params, stopped.stages()), None, None)?;
        with_losses_of(&[stopped], model)
    }
}
