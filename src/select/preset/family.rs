//! The fits of one recipe. They grow side by side and stop together, because all their held-out
//! rows tell the best stage more surely than one fold's.

use crate::boost::{Booster, Prepared, Stopping};
use crate::hooks::{Flow, LossCallback, Progress};
use crate::model::{History, Model};
use crate::params::{Loss, Params};
use crate::reduce::Workers;
use crate::threads::Team;
use crate::{Error, Result};

/// The stages that a fit adds in one turn, while its rows are in the cache.
const TURN: usize = 4;

pub struct Family<'a> {
    boosters: Vec<Booster<'a>>,
    params: &'a Params,
    stopping: Stopping,
    is_growing: bool,
}

impl<'a> Family<'a> {
    /// One fit for each of `params`, which differ only in their seeds.
    pub fn new(
        workers: Workers<'a>,
        prepared: impl Iterator<Item = &'a Prepared<'a>>,
        params: &'a [Params],
        custom: Option<LossCallback<'a>>,
    ) -> Result<Self> {
        let start = |(params, prepared)| Booster::new(workers, prepared, params, custom);
        let boosters = params
            .iter()
            .zip(prepared)
            .map(start)
            .collect::<Result<Vec<_>>>()?;
        Ok(Family {
            stopping: Stopping::new(&params[0], &Vec::from_iter(&boosters))?,
            boosters,
            params: &params[0],
            is_growing: true,
        })
    }

    /// A custom loss need not report its value, and then nothing says when to stop.
    pub fn has_loss_to_lower(&self) -> bool {
        let has_value = |booster: &Booster<'_>| booster.opening_validation_losses().0 != 0.0;
        self.params.loss != Loss::Custom
            || self.params.scoring.is_some()
            || self.boosters.iter().any(has_value)
    }

    fn stages(&self) -> usize {
        self.boosters[0].stages()
    }

    /// The models, cut back to their best stage.
    pub fn into_models(self) -> Vec<Model> {
        let best = self.stopping.best_stage().unwrap_or(self.stages());
        self.boosters
            .into_iter()
            .map(|booster| booster.into_model(best))
            .collect()
    }
}

/// Grows all families until each has stalled or is full, or the caller says to stop.
pub fn grow(
    team: &Team<'_>,
    families: &mut [Family<'_>],
    progress: &mut Option<&mut dyn FnMut(&Progress) -> Flow>,
) -> Result<()> {
    let is_custom = families[0].params.loss == Loss::Custom;
    while families.iter().any(|family| family.is_growing) {
        let growing = families.iter_mut().filter(|family| family.is_growing);
        let mut boosters = growing.flat_map(|family| &mut family.boosters);
        let turn = |booster: &mut Booster<'_>| (0..TURN).try_for_each(|_| booster.step().map(drop));
        match is_custom {
            true => boosters.try_for_each(turn)?,
            false => team.for_each(boosters, turn)?,
        }
        for family in families.iter_mut().filter(|family| family.is_growing) {
            let has_stalled = family
                .stopping
                .has_stalled(&Vec::from_iter(&family.boosters))?;
            family.is_growing = !has_stalled && family.stages() < family.params.n_estimators;
        }
        match progress
            .as_mut()
            .map(|progress| progress(&report(families)))
        {
            Some(Flow::Cancel) => return Err(Error::Cancelled),
            Some(Flow::Stop) => break,
            _ => {}
        }
    }
    Ok(())
}

/// The stages of all fits together, and the means of their latest losses.
fn report(families: &[Family<'_>]) -> Progress {
    let boosters = || families.iter().flat_map(|family| &family.boosters);
    let mean = |series: fn(&History) -> &Vec<f64>| {
        let total: Option<f64> = boosters()
            .map(|booster| series(booster.history()).last())
            .sum();
        total.map(|total| total / boosters().count() as f64)
    };
    let most_stages = |family: &Family<'_>| {
        let most = family.params.n_estimators.next_multiple_of(TURN);
        family.boosters.len()
            * if family.is_growing {
                most
            } else {
                family.stages()
            }
    };
    Progress {
        stage: boosters().map(Booster::stages).sum(),
        stages: families.iter().map(most_stages).sum(),
        train_loss: mean(|history| &history.train_score).unwrap_or(f64::NAN),
        validation_loss: mean(|history| &history.validation_score),
        oob_improvement: mean(|history| &history.oob_improvement),
    }
}
