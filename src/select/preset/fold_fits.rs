//! The fits of one recipe. They grow side by side and stop together, because all their held-out
//! rows tell the best stage more surely than one fold's.

use super::budget::Trial;
use crate::boost::{Booster, Prepared, Stopping};
use crate::hooks::{Flow, LossCallback, Progress};
use crate::model::History;
use crate::params::{Loss, Params};
use crate::reduce::Workers;
use crate::threads::Team;
use crate::{Error, Result};

/// The stages that a fit adds in one go, while its rows are in the cache.
const STAGES_AT_ONCE: usize = 4;

pub struct FoldFits<'a> {
    boosters: Vec<Booster<'a>>,
    params: &'a Params,
    stopping: Stopping,
    is_growing: bool,
    has_stalled: bool,
}

impl<'a> FoldFits<'a> {
    /// One fit for each of `params`, which differ only in their seeds.
    pub fn new(
        workers: Workers<'a>,
        prepared: &'a [Prepared<'a>],
        params: &'a [Params],
        custom: Option<LossCallback<'a>>,
    ) -> Result<Self> {
        let start = |(params, prepared)| Booster::new(workers, prepared, params, custom);
        let boosters = params
            .iter()
            .zip(prepared)
            .map(start)
            .collect::<Result<Vec<_>>>()?;
        Ok(FoldFits {
            stopping: Stopping::new(&params[0], &Vec::from_iter(&boosters))?,
            boosters,
            params: &params[0],
            is_growing: true,
            has_stalled: false,
        })
    }

    /// A custom loss need not report its value, and then nothing says when to stop.
    pub fn cannot_stop(&self) -> bool {
        let has_value = |booster: &Booster<'_>| booster.opening_validation_losses().0 != 0.0;
        self.params.loss == Loss::Custom
            && self.params.n_iter_no_change.is_some()
            && self.params.scoring.is_none()
            && !self.boosters.iter().any(has_value)
    }

    fn stages(&self) -> usize {
        self.boosters[0].stages()
    }

    /// The models, cut back to their best stage.
    pub fn into_trial(self) -> Trial {
        let most = self.params.n_estimators;
        let best = self
            .stopping
            .best_stage()
            .unwrap_or(self.stages().min(most));
        let models = self.boosters.into_iter().map(|it| it.into_model(best));
        Trial {
            models: models.collect(),
            ran_out: !self.is_growing && !self.has_stalled,
        }
    }
}

/// Grows the fits of all recipes until each has stalled or is full, or the caller says to stop.
pub fn grow(
    team: &Team<'_>,
    recipes: &mut [FoldFits<'_>],
    progress: &mut dyn FnMut(Progress) -> Flow,
) -> Result<()> {
    let is_custom = recipes[0].params.loss == Loss::Custom;
    while recipes.iter().any(|fits| fits.is_growing) {
        let growing = recipes.iter_mut().filter(|fits| fits.is_growing);
        let mut boosters = growing.flat_map(|fits| &mut fits.boosters);
        let advance = |booster: &mut Booster<'_>| {
            (0..STAGES_AT_ONCE).try_for_each(|_| booster.step().map(drop))
        };
        match is_custom {
            true => boosters.try_for_each(advance)?,
            false => team.for_each(boosters, advance)?,
        }
        for fits in recipes.iter_mut().filter(|fits| fits.is_growing) {
            fits.has_stalled = fits.stopping.has_stalled(&Vec::from_iter(&fits.boosters))?;
            fits.is_growing = !fits.has_stalled && fits.stages() < fits.params.n_estimators;
        }
        match progress(report(recipes)) {
            Flow::Cancel => return Err(Error::Cancelled),
            Flow::Stop => break,
            Flow::Continue => {}
        }
    }
    Ok(())
}

/// The stages of all fits together, and the means of their latest losses.
fn report(recipes: &[FoldFits<'_>]) -> Progress {
    let boosters = || recipes.iter().flat_map(|fits| &fits.boosters);
    let mean = |series: fn(&History) -> &Vec<f64>| {
        let total: Option<f64> = boosters()
            .map(|booster| series(booster.history()).last())
            .sum();
        total.map(|total| total / boosters().count() as f64)
    };
    let most_stages = |fits: &FoldFits<'_>| {
        let most = fits.params.n_estimators.next_multiple_of(STAGES_AT_ONCE);
        fits.boosters.len() * if fits.is_growing { most } else { fits.stages() }
    };
    Progress {
        stage: boosters().map(Booster::stages).sum(),
        stages: recipes.iter().map(most_stages).sum(),
        train_loss: mean(|history| &history.train_score).unwrap_or(f64::NAN),
        validation_loss: mean(|history| &history.validation_score),
        oob_improvement: mean(|history| &history.oob_improvement),
        scores: Vec::new(),
    }
}
