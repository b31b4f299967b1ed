//! `preset=auto`: the average of several unlike fits, each stopped early on rows that it left out.
//! The plain defaults compete with them on the same rows.

mod average;
mod balance;
mod calibrate;
mod copies;
mod embedding;
mod fold_fits;
mod held_out;
mod plan;
mod recipes;
mod refit;
mod sparse;
mod splits;
mod weights;

use super::score_stages;
use crate::boost::{self, Job, Prepared, ScoredRows, SharedBins};
use crate::data::Dataset;
use crate::hooks::{Flow, Hooks, LossCallback, Progress, on_this_thread};
use crate::metrics::Measure;
use crate::model::Model;
use crate::params::{Params, Task};
use crate::reduce::Workers;
use crate::threads::Team;
use crate::{Error, Result, memory};
use copies::Closeness;
use fold_fits::FoldFits;
use plan::Plan;
use splits::Splits;
use weights::{held_out_loss, train_loss, underfits};

/// Held-out rows that are enough to choose between two fits.
const ENOUGH_ROWS: usize = 2_000;
/// A recipe whose training loss is below this share of the defaults' may have learnt rows by heart.
const CLOSE_FIT: f64 = 0.9;
/// A held-out loss that is above the defaults' by this share is clearly worse. It is half of the 5%
/// that a user would notice, since a few folds measure it roughly.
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
        let plan = &Plan::new(job, workers.team)?;
        let splits = &Splits::new(job, plan, Closeness::Copies, workers.team)?;
        let preset = PresetRun {
            workers,
            job,
            plan,
            splits,
            callback,
        };
        let averages = plan.averages && !splits.has_large_group;
        if averages && let Some(model) = preset.average(&mut progress)? {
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

    /// One fit to all rows: that of the rules, or the defaults.
    fn single(self, progress: Option<&mut dyn FnMut(&Progress) -> Flow>) -> Result<Model> {
        let PresetRun { job, plan, .. } = self;
        let mut on_splits = [Vec::new(), Vec::new()];
        let (params, on_splits) = match self.single_beats_defaults(&mut on_splits)? {
            true => (&plan.single, &on_splits[0]),
            false => (&plan.defaults, &on_splits[1]),
        };
        let mut model = self.fit_all_rows(params, progress)?;
        model.history.preset = vec![plan.describe(params, 1.0, 1, model.stages())?];
        // The model that a warm start adds to has seen the held-out rows.
        if calibrate::applies_to(job.params.loss) && job.previous.is_none() {
            self.calibrate(
                &mut model,
                self.held_out([(on_splits, 1.0)].into_iter())?.as_ref(),
            )?;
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

    /// The held-out rows as a mix of candidates scores them, if the loss has a use for that.
    fn held_out<'m>(
        self,
        mix: impl Iterator<Item = (&'m Vec<Model>, f64)> + Clone,
    ) -> Result<Option<ScoredRows<'static>>> {
        let params = self.job.params;
        if params.loss.task() != Task::Survival && !calibrate::applies_to(params.loss) {
            return Ok(None);
        }
        held_out::scores(self.workers, params, self.splits, mix)
    }

    fn calibrate(self, model: &mut Model, held_out: Option<&ScoredRows<'_>>) -> Result<()> {
        let params = self.job.params;
        let held_out = held_out.filter(|_| calibrate::applies_to(params.loss));
        held_out.map_or(Ok(()), |rows| {
            calibrate::calibrate(self.workers, params, model, rows)
        })
    }

    /// Whether so many stages of a recipe are clearly worse than the defaults once each row is held
    /// out together with its neighbours. Its lead then came from copies too blurred to be found.
    fn leans_on_neighbours(self, recipe: &Params, stages: usize) -> Result<bool> {
        let (PresetRun { job, plan, .. }, team) = (self, self.workers.team);
        // A large table has too few fits to afford one more.
        let tries = (plan.fits - 1) / 2;
        if tries == 0 || job.valid.is_some() || job.params.ordered {
            return Ok(false);
        }
        let splits = Splits::new(job, plan, Closeness::Neighbours, team)?;
        let recipe = Params {
            n_estimators: stages,
            n_iter_no_change: None,
            ..recipe.clone()
        };
        let mut totals = [0.0; 2];
        for split in splits.sides.chunks(1).take(tries) {
            for (total, params) in totals.iter_mut().zip([&recipe, &plan.defaults]) {
                let Some(model) = self.fit_each(params, split)? else {
                    return Ok(false);
                };
                *total += held_out_loss(team, job.params, &model, &split[0][1])?;
            }
            if totals[0] <= totals[1] {
                return Ok(false);
            }
        }
        Ok(splits.has_copies && totals[0] - totals[1] > CLEARLY_WORSE * totals[1].abs())
    }

    /// Each recipe's models, one for each of `fits` splits in turn, and whether the caller said to
    /// stop. None if the splits cannot be fitted, or nothing says when to stop.
    fn fit_recipes(
        self,
        fits: usize,
        progress: &mut Option<&mut dyn FnMut(&Progress) -> Flow>,
    ) -> Result<Option<(Vec<Vec<Model>>, Flow)>> {
        let PresetRun { workers, plan, .. } = self;
        let (params, Splits { sides, places, .. }) = (&plan.recipes[0], self.splits);
        // The caller's validation rows come with one split, which has nothing to share.
        let to_share = sides.first().filter(|_| self.job.valid.is_none());
        let bin = |[train, _]: &[Dataset<'_>; 2]| {
            SharedBins::new(workers.team, params, self.job.train, train.rows())
        };
        let Some(bins) = unless_data_error(to_share.map(bin).transpose())? else {
            return Ok(None);
        };
        let prepared = workers
            .team
            .map(sides.iter().zip(places), |([train, valid], places)| {
                let job = Job {
                    params,
                    train,
                    valid: Some(valid),
                    previous: None,
                };
                Prepared::new(
                    workers,
                    job,
                    bins.as_ref().map(|bins| (bins, places.as_deref())),
                )
            });
        let Some(prepared) = unless_data_error(prepared)?.filter(|all| !all.is_empty()) else {
            return Ok(None);
        };
        let seeded = plan.seeded(fits);
        let start = |params| FoldFits::new(workers, prepared.iter().cycle(), params, self.callback);
        let started: Option<Vec<_>> = unless_data_error(seeded.chunks(fits).map(start).collect())?;
        let Some(mut recipes) = started.filter(|all| all.iter().all(FoldFits::has_loss_to_lower))
        else {
            return Ok(None);
        };
        let flow = fold_fits::grow(workers.team, &mut recipes, progress)?;
        let models = recipes.into_iter().map(FoldFits::into_models).collect();
        Ok(Some((models, flow)))
    }

    /// The weighted mean of the recipes' fits and of the defaults.
    fn average(
        self,
        progress: &mut Option<&mut dyn FnMut(&Progress) -> Flow>,
    ) -> Result<Option<Model>> {
        let (PresetRun { job, plan, .. }, team) = (self, self.workers.team);
        let sides = &self.splits.sides;
        // With the caller's validation rows there is one split, and its fits differ only by seed.
        let fits = job.valid.map_or(sides.len(), |_| plan.fits);
        let Some((recipes, flow)) = self.fit_recipes(fits, progress)? else {
            return Ok(None);
        };
        let defaults = match flow {
            Flow::Continue => self.fit_each(&plan.defaults, sides)?,
            _ => None,
        };
        let (mut weights, mut defaults_weight) =
            weights::choose(team, job.params, self.splits, &recipes, defaults.as_deref())?;

        let heaviest = (0..weights.len()).max_by(|&a, &b| weights[a].total_cmp(&weights[b]));
        if let Some((recipe, defaults)) = heaviest.zip(defaults.as_deref())
            && defaults_weight < 1.0
            && train_loss(&recipes[recipe]) < CLOSE_FIT * train_loss(defaults)
            && self.leans_on_neighbours(&plan.recipes[recipe], recipes[recipe][0].stages())?
        {
            weights.fill(0.0);
            defaults_weight = 1.0;
        }

        let mix = recipes.iter().zip(weights.iter().copied());
        let mix = mix.chain(defaults.iter().zip([defaults_weight]));
        let held_out = self.held_out(mix)?;
        let recipes = match self.refits() {
            true => self.refit(recipes, &weights)?,
            false => recipes,
        };
        let mut parts = Vec::from_iter(recipes.into_iter().zip(weights).zip(&plan.recipes));
        if let Some(on_splits) = defaults.filter(|_| defaults_weight > 0.0) {
            let model = self.defaults_on_all_rows(on_splits)?;
            parts.push(((vec![model], defaults_weight), &plan.defaults));
        }
        let (mut members, mut lines) = (Vec::new(), Vec::new());
        for ((models, weight), params) in parts.into_iter().filter(|part| part.0.1 > 0.0) {
            lines.push(plan.describe(params, weight, models.len(), models[0].stages())?);
            let share = weight / models.len() as f64;
            members.extend(models.into_iter().map(|model| (model, share)));
        }
        let mut model = average::average(plan.schema.try_clone()?, members)?;
        model.history.preset = lines;
        let mut model = balance::balance(team, job, model)?;
        self.calibrate(&mut model, held_out.as_ref())?;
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
        boost::add_curves(self.workers, job, model, held_out).map(Some)
    }
}
