//! Cross-validates candidates: the data is binned once, and so is every fit that can be.

use super::folds::Folds;
use super::grid::{self, Changes};
use super::options::SearchOptions;
use super::out_of_fold::{OutOfFold, Tested};
use super::plan::{Fit, common_metric, is_prefix_of_longer, plan};
use super::preset;
use super::results::{Candidate, Results};
use super::scored::map_stages;
use crate::boost::{self, Job, Prepared, Recorder, SharedBins};
use crate::data::Dataset;
use crate::hooks::{Cancel, CustomLoss, CustomMetric, Flow, LossCallback, on_this_thread};
use crate::metrics::{Evaluation, Metric, OwnLoss};
use crate::params::{Params, Preset, Task};
use crate::random::Key;
use crate::reduce::Workers;
use crate::threads::{self, Team, lock};
use crate::{Error, Result, memory};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// The child of the seed's key that draws candidates.
const DRAW_KEY: u64 = u64::MAX - 2;

/// What a caller can plug into a search. Every hook runs on the caller's thread.
#[derive(Default)]
pub struct SearchHooks<'a> {
    /// Told how many (candidate, fold) scores are done, and of how many, as that number grows.
    /// After [`Flow::Stop`] no fit starts, and candidates without all their scores count as failed.
    pub progress: Option<&'a (dyn Fn(usize, usize) -> Flow + Sync)>,
    /// Polled throughout.
    pub cancel: Cancel<'a>,
    /// Needed by `loss=custom`.
    pub loss: Option<CustomLoss<'a>>,
    /// Needed by a custom metric.
    pub metric: CustomMetric<'a>,
}

/// A fold's training and test rows, and the former prepared for some fits.
struct Split<'a> {
    /// Its place among the folds.
    index: usize,
    /// Its number in the folds.
    fold: i32,
    sides: &'a [Dataset<'a>; 2],
    prepared: Option<Result<Prepared<'a>>>,
}

struct Search<'a> {
    team: &'a Team<'a>,
    metric: Metric,
    /// Each candidate, and the first fold in which it failed.
    candidates: &'a [Mutex<(Candidate, usize)>],
    watch: &'a Watch<'a>,
    data: &'a Dataset<'a>,
    folds: &'a Folds,
    loss: Option<LossCallback<'a>>,
    custom_metric: CustomMetric<'a>,
    /// A place for each fold if there is one candidate, and otherwise none.
    tested: &'a Mutex<Vec<Tested>>,
}

/// Cross-validates `base` with each candidate's changes; an empty `grid` has one, with none.
/// `folds` replace those that the options describe.
pub fn search(
    base: &Params,
    data: &Dataset<'_>,
    grid: &str,
    options: &SearchOptions,
    folds: Option<&Folds>,
    hooks: &mut SearchHooks<'_>,
) -> Result<Results> {
    data.need_rows("a search or cross-validation")?;
    let key = Key::new(options.split.random_state).child(DRAW_KEY);
    let changes = grid::candidates(grid, options.n_iter, key)?;
    if data.label().is_none() {
        return Err(Error::Data("the data has no \"label\" to fit".into()));
    }
    let alone = Team::new(1, hooks.cancel);
    if (changes.iter().flatten()).any(|(name, _)| name.eq_ignore_ascii_case("ordered")) {
        return Err(Error::Parameter(
            "ordered cannot be in a grid, since all candidates share the folds: set it on the model".into(),
        ));
    }
    let folds = folds_of(base, data, options, folds, &alone)?;
    // Fits that hold out rows of their own must keep to the order too.
    let base = &Params {
        ordered: folds.is_ordered(),
        ..base.clone()
    };
    let numbers = folds.numbers()?;
    if numbers.is_empty() {
        return Err(Error::Argument(
            "folds tests no row: every value is -1".into(),
        ));
    }
    let unscored = |changes: &Changes| {
        let pairs: Vec<_> = changes
            .iter()
            .map(|(name, value)| format!("{name}={value}"))
            .collect();
        let scores = || memory::filled(numbers.len(), f64::NAN);
        Ok(Candidate {
            params: pairs.join(" "),
            test_scores: scores()?,
            train_scores: scores()?,
            error: None,
        })
    };
    let mut candidates = memory::try_collect(changes.iter().map(unscored))?;
    let batches = plan(base, &mut candidates, &alone)?;

    let metric = on_this_thread(&mut hooks.loss, |loss| {
        common_metric(base, options, &batches, data, loss)
    })?;
    let runnable: usize = batches
        .iter()
        .flatten()
        .map(|fit| fit.candidates.len())
        .sum();
    let watch = Watch {
        progress: hooks.progress,
        cancel: hooks.cancel,
        total: runnable * numbers.len(),
        done: AtomicUsize::new(0),
        told: Mutex::new((0, Flow::Continue)),
    };
    let slots = memory::collect(
        candidates
            .into_iter()
            .map(|one| Mutex::new((one, usize::MAX))),
    )?;
    let kept = if slots.len() == 1 { numbers.len() } else { 0 };
    let tested = Mutex::new(memory::filled(kept, Tested::default())?);
    let poll = || watch.is_cancelled();
    let team = Team::new(threads::count(base.n_jobs, usize::MAX), Some(&poll));
    on_this_thread(&mut hooks.loss, |loss| {
        let (team, candidates, watch, folds) = (&team, &slots[..], &watch, &folds);
        Search {
            team,
            metric,
            candidates,
            watch,
            data,
            folds,
            loss,
            custom_metric: hooks.metric,
            tested: &tested,
        }
        .run(&batches, &numbers)
    })?;
    if poll() {
        return Err(Error::Cancelled);
    }
    let candidates = slots.iter().map(|slot| lock(slot).0.clone());
    let out_of_fold = OutOfFold {
        rows: data.rows(),
        folds: std::mem::take(&mut *lock(&tested)),
    };
    Results::new(metric, memory::collect(candidates)?, base, out_of_fold)
}

/// They are in time order if the model, the options or the caller's own folds say so.
fn folds_of(
    base: &Params,
    data: &Dataset<'_>,
    options: &SearchOptions,
    own: Option<&Folds>,
    team: &Team<'_>,
) -> Result<Folds> {
    let is_ordered = base.ordered || options.split.ordered || own.is_some_and(Folds::is_ordered);
    let split = match is_ordered {
        true => options.clone().in_time_order()?.split,
        false => options.split,
    };
    match own.map(|own| Folds::given(data, own.as_slice())) {
        Some(own) if is_ordered => own?.into_ordered(),
        Some(own) => own,
        None => Folds::with_team(data, &split, team),
    }
}

fn stops_by_callback(params: &Params) -> bool {
    params.n_iter_no_change.is_some() && params.scoring.is_some_and(|metric| metric.is_custom())
}

fn job<'a>(params: &'a Params, train: &'a Dataset<'a>) -> Job<'a> {
    Job {
        params,
        train,
        valid: None,
        previous: None,
    }
}

impl Search<'_> {
    /// Runs each batch of fits on the folds with these numbers.
    fn run(&self, batches: &[Vec<Fit>], numbers: &[i32]) -> Result<()> {
        let (team, threads) = (self.team, self.team.size());
        // In time order the last split has the most training rows.
        let typical = if self.folds.is_ordered() {
            numbers.len() - 1
        } else {
            0
        };
        let has_row = self.folds.has_row(numbers[typical], false);
        let is_trained_on = |&row: &usize| {
            has_row(row) && self.data.weight().is_none_or(|weight| weight[row] > 0.0)
        };
        let training_rows = (0..self.data.rows()).filter(is_trained_on).count();
        let mut binned: Option<(&Params, Result<SharedBins>)> = None;
        for batch in batches {
            let params = &batch[0].params;
            let is_plain = params.preset == Preset::None;
            binned.take_if(|binned| !is_plain || !SharedBins::serves_both(binned.0, params));
            let bin = || {
                (
                    params,
                    SharedBins::new(team, params, self.data, training_rows),
                )
            };
            let bins = is_plain.then(|| &binned.get_or_insert_with(bin).1);
            // One fit a fold needs many folds at once to keep the threads busy; more would waste memory.
            let at_once = (4 * threads).div_ceil(batch.len()).min(2 * threads + 1);
            let at_once = if threads == 1 { 1 } else { at_once };
            for (round, numbers) in numbers.chunks(at_once).enumerate() {
                self.run_batch(batch, bins, round * at_once, numbers)?;
            }
        }
        Ok(())
    }

    /// Runs a batch of fits on some folds, the first of which has place `first` among all.
    fn run_batch(
        &self,
        batch: &[Fit],
        bins: Option<&Result<SharedBins>>,
        first: usize,
        numbers: &[i32],
    ) -> Result<()> {
        let (team, shared) = (self.team, &batch[0].params);
        let sides = team.map(numbers, |&fold| {
            self.folds.for_loss(shared.loss, self.data, fold)
        })?;
        let splits = team.map(
            sides.iter().zip(numbers).zip(first..),
            |((sides, &fold), index)| {
                let prepare = |bins: &Result<SharedBins>| {
                    let places = self.folds.training_places(&sides[0], fold)?;
                    let shared_bins = (bins.as_ref().map_err(Error::clone)?, places.as_deref());
                    Prepared::new(
                        Workers::local(team),
                        job(shared, &sides[0]),
                        Some(shared_bins),
                    )
                };
                let prepared = bins.filter(|_| !self.watch.is_stopped()).map(prepare);
                Ok(Split {
                    index,
                    fold,
                    sides,
                    prepared,
                })
            },
        )?;
        let mut tasks = batch
            .iter()
            .flat_map(|fit| splits.iter().map(move |split| (fit, split)));
        // Callbacks keep to this thread.
        let asks = |fit: &Fit| self.metric.is_custom() || stops_by_callback(&fit.params);
        if shared.loss.task() == Task::Custom || batch.iter().any(asks) {
            return tasks.try_for_each(|(fit, split)| self.score(team, fit, split));
        }
        // Whole fits side by side waste less than threads within a fit.
        let side_by_side = batch.len() * splits.len() >= team.size();
        team.for_each(tasks, |(fit, split)| {
            let is_cancelled = || team.check().is_err();
            let alone = Team::new(1, Some(&is_cancelled));
            self.score(if side_by_side { &alone } else { team }, fit, split)
        })
    }

    /// Notes the scores of a fit's candidates on one fold, or why they have none.
    fn score(&self, team: &Team<'_>, fit: &Fit, split: &Split<'_>) -> Result<()> {
        let mut left = &fit.candidates[..];
        // If the longest fails, the shorter ones still get the try that they would have had alone.
        while let Some((&(_, longest), shorter)) = left.split_last() {
            let outcome = match self.watch.is_stopped() {
                true => Err(Error::Argument(
                    "the search was stopped before this candidate".into(),
                )),
                false => self.fit_and_score(team, &fit.params, left, split),
            };
            match outcome {
                Ok([train, test]) => {
                    for (&(_, index), scores) in left.iter().zip(train.into_iter().zip(test)) {
                        let candidate = &mut lock(&self.candidates[index]).0;
                        (
                            candidate.train_scores[split.index],
                            candidate.test_scores[split.index],
                        ) = scores;
                    }
                    break;
                }
                Err(error @ (Error::Cancelled | Error::Memory { .. })) => return Err(error),
                Err(error) => {
                    let (candidate, failed_in) = &mut *lock(&self.candidates[longest]);
                    if split.index < *failed_in {
                        (candidate.error, *failed_in) = (Some(error), split.index);
                    }
                    left = shorter;
                }
            }
        }
        self.watch.done.fetch_add(fit.candidates.len(), Relaxed);
        Ok(())
    }

    fn fit_and_score(
        &self,
        team: &Team<'_>,
        params: &Params,
        candidates: &[(usize, usize)],
        split: &Split<'_>,
    ) -> Result<[Vec<f64>; 2]> {
        let mut stops: Vec<usize> =
            memory::collect(candidates.iter().map(|candidate| candidate.0))?;
        let params = Params {
            n_estimators: stops[stops.len() - 1],
            n_jobs: 1,
            scoring: params.scoring.all().take(1).collect(),
            ..params.clone()
        };
        let (workers, custom) = (Workers::local(team), self.loss);
        let model = match &split.prepared {
            Some(Ok(prepared)) if stops_by_callback(&params) => {
                let recorder = Recorder::new(&params, self.custom_metric);
                boost::run_recorded(workers, prepared, &params, None, custom, recorder)?
            }
            Some(Ok(prepared)) => boost::run(workers, prepared, &params, None, custom)?,
            Some(Err(error)) => return Err(error.clone()),
            None => preset::run(workers, job(&params, &split.sides[0]), None, custom)?,
        };
        if !is_prefix_of_longer(&params) {
            stops.fill(model.stages());
        }
        let is_cancelled = || team.check().is_err();
        let (cancel, [train, test]): (Cancel<'_>, _) = (Some(&is_cancelled), split.sides);
        let own_loss = &OwnLoss {
            metric: self.custom_metric,
            ..params.own_loss(custom)
        };
        let staged = |side, stops: &[usize], score: &dyn Fn(Evaluation<'_>) -> Result<f64>| {
            map_stages(&model, (&params, own_loss), side, stops, cancel, score)
        };
        let score = |stage: Evaluation<'_>| stage.score(self.metric);
        let scores = [
            staged(train, &stops, &score)?,
            staged(test, &stops, &score)?,
        ];
        if self.candidates.len() == 1 {
            // A preset's stages are those of several fits, so no `n_estimators` gives their first few.
            let stages = if params.preset == Preset::None {
                model.stages()
            } else {
                0
            };
            let curve = staged(
                test,
                &memory::collect(1..=stages)?,
                &|stage| match score(stage) {
                    // Such as a deviance, while some predictions are still below 0.
                    Err(Error::Data(_)) => Ok(f64::NAN),
                    score => score,
                },
            )?;
            let tested = Tested::new(model, (self.folds, split.fold), test, curve, cancel)?;
            lock(self.tested)[split.index] = tested;
        }
        Ok(scores)
    }
}

/// Carries progress from the workers to the caller's thread, which polls it as a cancel hook.
struct Watch<'a> {
    progress: Option<&'a (dyn Fn(usize, usize) -> Flow + Sync)>,
    cancel: Cancel<'a>,
    total: usize,
    done: AtomicUsize,
    /// The last count reported, and the answer.
    told: Mutex<(usize, Flow)>,
}

impl Watch<'_> {
    fn is_cancelled(&self) -> bool {
        let (done, (told, flow)) = (self.done.load(Relaxed), *lock(&self.told));
        if let Some(progress) = self
            .progress
            .filter(|_| done > told && flow == Flow::Continue)
        {
            let flow = progress(done, self.total);
            *lock(&self.told) = (done, flow);
        }
        lock(&self.told).1 == Flow::Cancel || self.cancel.is_some_and(|cancel| cancel())
    }

    fn is_stopped(&self) -> bool {
        lock(&self.told).1 == Flow::Stop
    }
}
