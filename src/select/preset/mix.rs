//! Fits what the trials chose to all rows, and makes one model of it.

use super::budget::Trial;
use super::progress::Reporter;
use super::trials::Verdict;
use super::{PresetRun, average, balance, calibrate, held_out, weights, with_losses_of};
use crate::boost;
use crate::metrics::Measure;
use crate::model::Model;
use crate::params::Params;
use crate::select::score_stages;
use crate::{Result, memory};

/// A model, its weight in the mix, and its parameters.
type Part = (Model, f64, Params);

impl PresetRun<'_> {
    /// The weighted mean of some recipes' fits, or the defaults' model, if the splits can judge.
    pub(super) fn mix(self, reporter: &mut Reporter<'_, '_>) -> Result<Option<Model>> {
        let Some((verdict, suspect)) = self.judge(reporter)? else {
            return Ok(None);
        };
        let stricter = suspect.map(|recipe| self.stricter_splits(&recipe));
        let Some(splits) = &stricter.transpose()?.flatten() else {
            return self.fit_verdict(verdict, reporter).map(Some);
        };
        let again = PresetRun { splits, ..self };
        let verdict = again.judge(reporter)?;
        (verdict.map(|(verdict, _)| again.fit_verdict(verdict, reporter))).transpose()
    }

    fn fit_verdict(self, verdict: Verdict, reporter: &mut Reporter<'_, '_>) -> Result<Model> {
        let (
            PresetRun {
                workers,
                job,
                plan,
                splits,
                ..
            },
            team,
        ) = (self, self.workers.team);
        let (parts, mut held_out) = match verdict {
            Verdict::Mix(trials, weights) => {
                let mix = trials.iter().map(|trial| &trial.models);
                let held_out = held_out::scores(
                    workers,
                    job.params,
                    splits,
                    mix.zip(weights.iter().copied()),
                )?;
                (self.fit_parts(trials, &weights, reporter)?, held_out)
            }
            Verdict::Defaults(mut on_splits) => {
                let held_out =
                    held_out::scores(workers, job.params, splits, [(&on_splits, 1.0)].into_iter())?;
                let model = match job.valid {
                    Some(_) => on_splits.remove(0),
                    None => with_losses_of(&on_splits, self.fit_all_rows(&plan.defaults, None)?)?,
                };
                (vec![(model, 1.0, plan.defaults.clone())], held_out)
            }
        };
        let describe =
            |(model, weight, params): &Part| plan.describe(params, *weight, model.stages());
        let lines = parts.iter().map(describe).collect::<Result<_>>()?;
        let mut model = average::average(parts.into_iter().map(|it| (it.0, it.1)).collect())?;
        model.history.preset = lines;
        let mut model = balance::balance(team, job, model)?;
        calibrate::calibrate(workers, job.params, &mut model, &held_out)?;
        if let Some(valid) = job.valid.filter(|_| weights::has_plain_loss(job.params)) {
            let (stops, is_cancelled) = (memory::collect(1..=model.stages())?, || {
                team.check().is_err()
            });
            model.history.validation_score = score_stages(
                &model,
                (job.params, None),
                valid,
                Measure::OwnLoss.into(),
                &stops,
                Some(&is_cancelled),
            )?;
        }
        boost::add_curves(workers, job, model, held_out.pop())
    }

    /// Fits the recipes that have a weight to all rows. If the caller says to stop, their first
    /// trials stand in, unless those lack a class that comes only in the latest rows.
    fn fit_parts(
        self,
        trials: Vec<Trial>,
        weights: &[f64],
        reporter: &mut Reporter<'_, '_>,
    ) -> Result<Vec<Part>> {
        let PresetRun { job, plan, .. } = self;
        let classes = trials[0].models[0].classes.as_ref();
        let can_stand_in = classes.is_none_or(|classes| classes.labels.len() == plan.classes);
        let all = trials.into_iter().zip(weights).zip(&plan.recipes);
        let chosen = Vec::from_iter(all.filter(|((_, weight), _)| **weight > 0.0));
        let cost = chosen
            .iter()
            .map(|((trial, _), _)| plan.budget.cost(trial))
            .sum();
        let recipes = Vec::from_iter(chosen.iter().map(|((trial, weight), recipe)| {
            plan.budget
                .steps([job.params, recipe], trial, **weight, cost)
        }));
        reporter.begin(0, can_stand_in);
        let fits = match reporter.has_stopped() {
            false => self.grow(&recipes, &[(job, None)], reporter)?,
            true => None,
        };
        let mut fits = fits
            .filter(|_| !reporter.has_stopped())
            .into_iter()
            .flatten();
        let parts = chosen.into_iter().zip(recipes);
        let parts = parts.map(
            |(((mut trial, &weight), recipe), params)| match fits.next() {
                Some(mut fit) if job.valid.is_some() => Ok((fit.models.remove(0), weight, params)),
                Some(mut fit) => Ok((
                    with_losses_of(&trial.models, fit.models.remove(0))?,
                    weight,
                    params,
                )),
                None => Ok((trial.models.remove(0), weight, recipe.clone())),
            },
        );
        parts.collect()
    }
}
