//! `preset=auto`: the average of several unlike fits, each stopped early on rows that it left out.

mod average;
mod family;
mod plan;
mod recipes;
mod weights;

use super::folds::{Folds, NEVER_TESTED};
use super::options::{Parts, SplitOptions};
use super::score_stages;
use crate::boost::{self, Job, Prepared};
use crate::data::Dataset;
use crate::hooks::{Flow, Hooks, LossCallback, Progress};
use crate::metrics::{Measure, distinct};
use crate::model::Model;
use crate::params::{ClassWeight, Loss};
use crate::reduce::Workers;
use crate::threads::Team;
use crate::{Error, Result, memory};
use family::Family;
use plan::Plan;

/// Fits a model, choosing from the data every parameter that the caller has not set.
pub fn fit(job: Job<'_>, hooks: &mut Hooks<'_>) -> Result<Model> {
    let team = Team::new(job.threads(recipes::MOST_FITS), hooks.cancel);
    let progress = hooks.progress.as_mut().map(|progress| &mut **progress as _);
    crate::hooks::on_this_thread(&mut hooks.loss, |custom| {
        run(Workers::local(&team), job, progress, custom)
    })
}

pub(super) fn run(
    workers: Workers<'_>,
    job: Job<'_>,
    mut progress: Option<&mut dyn FnMut(&Progress) -> Flow>,
    custom: Option<LossCallback<'_>>,
) -> Result<Model> {
    job.params.validate()?;
    let plan = Plan::new(job, workers.team)?;
    if plan.averages
        && let Some(model) = average_of_fits(workers, job, &plan, &mut progress, custom)?
    {
        return Ok(model);
    }
    let params = &plan.single;
    boost::run(
        workers,
        &Prepared::new(workers, Job { params, ..job }, None)?,
        params,
        progress,
        custom,
    )
}

/// None if the rows cannot be split into parts that fit. One fit to all of them then either works,
/// or names the fault by the caller's own row numbers.
fn average_of_fits(
    workers: Workers<'_>,
    job: Job<'_>,
    plan: &Plan,
    progress: &mut Option<&mut dyn FnMut(&Progress) -> Flow>,
    custom: Option<LossCallback<'_>>,
) -> Result<Option<Model>> {
    let own_splits = if job.valid.is_none() {
        splits(job, plan, workers.team)?
    } else {
        Vec::new()
    };
    let sides: Vec<_> = match job.valid {
        Some(valid) => vec![[job.train, valid]],
        None => own_splits.iter().map(<[_; 2]>::each_ref).collect(),
    };
    let prepare = |&[train, valid]: &[_; 2]| {
        Prepared::new(
            workers,
            Job {
                params: &plan.recipes[0],
                train,
                valid: Some(valid),
                previous: None,
            },
            None,
        )
    };
    let prepared = match workers.team.map(&sides, prepare) {
        Ok(prepared) if !prepared.is_empty() => prepared,
        Ok(_) | Err(Error::Data(_)) => return Ok(None),
        Err(error) => return Err(error),
    };
    // With the caller's validation rows there is one split, and its fits differ only by seed.
    let copies = if job.valid.is_some() {
        plan.fits
    } else {
        prepared.len()
    };
    let seeded = plan.seeded(copies);
    let start = |params| Family::new(workers, prepared.iter().cycle(), params, custom);
    let mut families = match seeded.chunks(copies).map(start).collect::<Result<Vec<_>>>() {
        Ok(families) if families.iter().all(Family::has_loss_to_lower) => families,
        Ok(_) | Err(Error::Data(_)) => return Ok(None),
        Err(error) => return Err(error),
    };
    family::grow(workers.team, &mut families, progress)?;

    let models: Vec<Vec<Model>> = families.into_iter().map(Family::into_models).collect();
    let held_out: Vec<_> = sides
        .iter()
        .cycle()
        .take(copies)
        .map(|side| side[1])
        .collect();
    let weights = weights::choose(workers.team, job.params, &models, &held_out)?;
    let share = |(models, weight): (Vec<Model>, f64)| {
        models
            .into_iter()
            .map(move |model| (model, weight / copies as f64))
    };
    let kept = models
        .into_iter()
        .zip(weights)
        .filter(|family| family.1 > 0.0);
    let mut model = average::average(plan.schema.clone(), kept.flat_map(share).collect())?;

    let has_plain_loss =
        job.params.loss != Loss::Custom && job.params.class_weight == ClassWeight::None;
    if let Some(valid) = job.valid.filter(|_| has_plain_loss) {
        let (stops, is_cancelled) = (Vec::from_iter(1..=model.stages()), || {
            workers.team.check().is_err()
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
    Ok(Some(model))
}

/// The training and held-out rows of each fit of a recipe. Very few rows give fewer, or none.
fn splits<'a>(job: Job<'a>, plan: &Plan, team: &Team<'_>) -> Result<Vec<[Dataset<'a>; 2]>> {
    let (data, params) = (job.train, job.params);
    let deal = |parts, seed: usize| {
        let random_state = params.random_state.wrapping_add(seed as u64);
        let options = SplitOptions {
            parts,
            shuffle: true,
            stratify: true,
            random_state,
        };
        Folds::deal_with(data, &options, team).ok()
    };
    let dealt: Vec<Folds> = match params.is_set("validation_fraction") {
        true => (0..plan.fits)
            .filter_map(|fit| deal(Parts::HoldOut(params.validation_fraction), fit))
            .collect(),
        false => (2..=plan.folds)
            .rev()
            .filter_map(|folds| deal(Parts::Folds(folds), 0))
            .take(1)
            .collect(),
    };
    team.check()?;
    let mut splits = Vec::new();
    for mut folds in dealt {
        if let Some(labels) = data.label().filter(|_| params.loss.is_classifier()) {
            train_on_every_class(&mut folds, labels, data.weight())?;
        }
        for fold in folds.numbers()?.into_iter().take(plan.fits) {
            team.check()?;
            splits.push(folds.for_loss(params.loss, data, fold)?);
        }
    }
    Ok(splits)
}

/// A class that lies wholly in one fold is never held out, so that every fit knows every class.
fn train_on_every_class(folds: &mut Folds, labels: &[f64], weights: Option<&[f64]>) -> Result<()> {
    let classes = distinct(&[labels])?;
    let class = |row: usize| classes.partition_point(|&class| class < labels[row]);
    let is_counted = |&row: &usize| weights.is_none_or(|weights| weights[row] > 0.0);
    let mut spans = memory::filled(classes.len(), (i32::MAX, i32::MIN))?;
    for row in (0..labels.len()).filter(is_counted) {
        let (least, most) = &mut spans[class(row)];
        (*least, *most) = (folds.0[row].min(*least), folds.0[row].max(*most));
    }
    for (row, fold) in folds.0.iter_mut().enumerate() {
        if spans[class(row)] == (*fold, *fold) {
            *fold = NEVER_TESTED;
        }
    }
    Ok(())
}
