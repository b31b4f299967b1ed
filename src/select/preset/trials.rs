//! Tries the recipes and the defaults on the splits.

use super::budget::Trial;
use super::copies::Closeness;
use super::fold_fits::{self, FoldFits};
use super::progress::Reporter;
use super::splits::Splits;
use super::weights::{self, held_out_loss, train_loss};
use super::{PresetRun, is_clearly_worse, unless_data_error, with_stages};
use crate::Result;
use crate::boost::{Job, Prepared, SharedBins};
use crate::model::Model;
use crate::params::Params;
use crate::random::Key;

/// A recipe whose training loss is below this share of the defaults' may have learnt rows by heart.
const CLOSE_FIT: f64 = 0.9;

/// A fit's rows and, if they share bins with other fits, their places among all rows.
type Side<'a> = (Job<'a>, Option<(&'a SharedBins, Option<&'a [u32]>)>);

/// What the held-out rows choose.
pub enum Verdict {
    /// Each recipe's trial, and its weight.
    Mix(Vec<Trial>, Vec<f64>),
    /// The defaults, with their models for the splits.
    Defaults(Vec<Model>),
}

impl<'a> PresetRun<'a> {
    /// The verdict, and a recipe in it that is close enough to its rows to have learnt them by heart.
    /// None if the splits cannot be fitted, or nothing says when to stop.
    pub(super) fn judge(
        self,
        reporter: &mut Reporter<'_, '_>,
    ) -> Result<Option<(Verdict, Option<Params>)>> {
        let (
            PresetRun {
                job, plan, splits, ..
            },
            team,
        ) = (self, self.workers.team);
        reporter.begin(plan.budget.trees, true);
        let Some(trials) = unless_data_error(self.try_recipes(reporter))?.flatten() else {
            return Ok(None);
        };
        let defaults = match reporter.has_stopped() {
            false => self.fit_each(&plan.defaults, &splits.sides)?,
            true => None,
        };
        let rival = defaults.as_deref();
        let Some(weights) =
            weights::choose(team, job.params, splits, (&trials, &plan.budget), rival)?
        else {
            return Ok(defaults.map(|models| (Verdict::Defaults(models), None)));
        };
        let heaviest = (0..weights.len()).max_by(|&a, &b| weights[a].total_cmp(&weights[b]));
        let suspect = heaviest.zip(rival).and_then(|(at, defaults)| {
            let models = &trials[at].models;
            (train_loss(models) < CLOSE_FIT * train_loss(defaults))
                .then(|| with_stages(&plan.recipes[at], models[0].stages()))
        });
        Ok(Some((Verdict::Mix(trials, weights), suspect)))
    }

    fn try_recipes(self, reporter: &mut Reporter<'_, '_>) -> Result<Option<Vec<Trial>>> {
        let (recipes, Splits { sides, places, .. }) = (&self.plan.recipes, self.splits);
        let Some([first, _]) = sides.first() else {
            return Ok(None);
        };
        let bin = || SharedBins::new(self.workers.team, &recipes[0], self.job.train, first.rows());
        let bins = (sides.len() > 1).then(bin).transpose()?;
        let sides = sides.iter().zip(places).map(|([train, valid], places)| {
            let valid = Some(valid);
            let job = Job {
                train,
                valid,
                ..self.job
            };
            (job, bins.as_ref().map(|bins| (bins, places.as_deref())))
        });
        self.grow(recipes, &Vec::from_iter(sides), reporter)
    }

    /// Fits each recipe to each side, all at once. None if nothing says when to stop.
    pub(super) fn grow(
        self,
        recipes: &[Params],
        sides: &[Side<'_>],
        reporter: &mut Reporter<'_, '_>,
    ) -> Result<Option<Vec<Trial>>> {
        let (workers, team) = (self.workers, self.workers.team);
        let first_alike = |recipe| {
            let is_unlike = |other: &&Params| !Prepared::serves_both(other, recipe);
            recipes.iter().take_while(is_unlike).count()
        };
        let prepared = team.map(recipes.iter().enumerate(), |(index, params)| {
            let sides = if first_alike(params) == index {
                sides
            } else {
                &[]
            };
            team.map(sides, |&(job, bins)| {
                Prepared::new(workers, Job { params, ..job }, bins)
            })
        })?;
        let reseed = |fit: usize| {
            let recipe = &recipes[fit / sides.len()];
            Params {
                random_state: Key::new(recipe.random_state).draw(fit as u64),
                ..recipe.clone()
            }
        };
        let seeded = Vec::from_iter((0..recipes.len() * sides.len()).map(reseed));
        let start = |(recipe, seeded)| {
            FoldFits::new(
                workers,
                &prepared[first_alike(recipe)],
                seeded,
                self.callback,
            )
        };
        let started = recipes.iter().zip(seeded.chunks(sides.len())).map(start);
        let mut fits = started.collect::<Result<Vec<_>>>()?;
        if fits.iter().any(FoldFits::cannot_stop) {
            return Ok(None);
        }
        fold_fits::grow(team, &mut fits, &mut |state| reporter.report(state))?;
        Ok(Some(fits.into_iter().map(FoldFits::into_trial).collect()))
    }

    /// Splits that hold each row out together with its neighbours, if a recipe is clearly worse than
    /// the defaults on those. Its lead then came from copies too blurred to be found.
    pub(super) fn stricter_splits(self, recipe: &Params) -> Result<Option<Splits<'a>>> {
        let (PresetRun { job, plan, .. }, team) = (self, self.workers.team);
        if plan.is_large || job.valid.is_some() || job.params.ordered {
            return Ok(None);
        }
        let splits = Splits::new(job, plan, Closeness::Neighbours, team)?;
        if !splits.has_copies {
            return Ok(None);
        }
        let mut totals = [0.0; 2];
        for split in splits.sides.chunks(1) {
            for (total, params) in totals.iter_mut().zip([recipe, &plan.defaults]) {
                let Some(model) = self.fit_each(params, split)? else {
                    return Ok(None);
                };
                *total += held_out_loss(team, job.params, &model, &split[0][1])?;
            }
            if totals[0] <= totals[1] {
                return Ok(None);
            }
        }
        // Mere neighbours will not come again, as copies may.
        let has_copies = self.splits.has_copies;
        Ok(is_clearly_worse(totals[0], totals[1]).then_some(Splits {
            has_copies,
            ..splits
        }))
    }
}
