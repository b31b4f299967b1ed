//! Early stopping.

use super::booster::Booster;
use crate::hooks::CustomMetric;
use crate::metrics::{Measure, Metric};
use crate::params::{Loss, Params};
use crate::{Error, Result};

/// Watches the validation loss, or the `scoring` metric, of some fits that stop together.
pub struct Stopping {
    patience: Option<usize>,
    /// What is watched instead of the loss.
    metric: Option<Metric>,
    /// The least fall that counts as progress.
    tolerance: f64,
    /// The lowest loss, and its stage.
    best: (f64, usize),
    /// The loss and stage of the last real progress.
    mark: (f64, usize),
}

impl Stopping {
    pub fn new(params: &Params, boosters: &[&Booster<'_>]) -> Result<Self> {
        Stopping::with_custom(params, boosters, None)
    }

    /// With a custom metric, its values must then come through [`Stopping::has_stalled_at`].
    pub fn with_custom(
        params: &Params,
        boosters: &[&Booster<'_>],
        custom: CustomMetric<'_>,
    ) -> Result<Self> {
        if let Some(metric) = params.scoring.all().find(Metric::needs_classes)
            && !params.loss.is_classifier()
            && !boosters[0].is_multi_label()
        {
            return Err(Error::Parameter(format!(
                "scoring={metric} is for classes, and loss={} is not a classifier's",
                params.loss.name()
            )));
        }
        let patience = params.n_iter_no_change;
        let metric = (params.scoring)
            .filter(|metric| patience.is_some() && metric.measure != Measure::OwnLoss);
        let opening = |pick: fn((f64, f64)) -> f64| {
            mean(boosters, |booster| {
                Ok(pick(booster.opening_validation_losses()))
            })
        };
        let (scale, now) = match metric {
            None => (opening(|losses| losses.0)?, opening(|losses| losses.1)?),
            Some(metric) => {
                // Scores such as R2 and F1 may start at 0, but all of them end at 1.
                let now = mean_metric(boosters, metric, custom)?;
                (
                    if metric.higher_is_better() != metric.negated {
                        1.0
                    } else {
                        now
                    },
                    now,
                )
            }
        };
        // The labels' unit only shifts a log-likelihood, so its falls are relative already.
        let watched = metric.map_or(Measure::OwnLoss, |metric| metric.measure);
        let is_likelihood = watched == Measure::Loss(Loss::Normal)
            || (watched == Measure::OwnLoss && params.loss == Loss::Normal);
        let scale = if is_likelihood { 1.0 } else { scale };
        // A model has at least one stage, but a warm start need not keep any that it adds.
        let stages = boosters[0].stages();
        let best = (if stages == 0 { f64::INFINITY } else { now }, stages.max(1));
        Ok(Stopping {
            patience,
            metric,
            tolerance: params.tol * scale.abs(),
            best,
            mark: best,
        })
    }

    /// Takes note of the latest stage, and says whether to stop.
    pub fn has_stalled(&mut self, boosters: &[&Booster<'_>]) -> Result<bool> {
        self.has_stalled_at(boosters, None)
    }

    /// The same, with the metric's value if it is already known.
    pub fn has_stalled_at(
        &mut self,
        boosters: &[&Booster<'_>],
        score: Option<f64>,
    ) -> Result<bool> {
        let Some(patience) = self.patience else {
            return Ok(false);
        };
        let latest = |booster: &Booster<'_>| {
            Ok(*booster
                .history()
                .validation_score
                .last()
                .unwrap_or(&f64::NAN))
        };
        let loss = match (self.metric, score) {
            (Some(metric), Some(score)) => metric.as_loss(score),
            (Some(metric), None) => mean_metric(boosters, metric, None)?,
            (None, _) => mean(boosters, latest)?,
        };
        let stage = boosters[0].stages();
        if loss < self.best.0 {
            self.best = (loss, stage);
        }
        if loss < self.mark.0 - self.tolerance {
            self.mark = (loss, stage);
        }
        Ok(stage - self.mark.1 >= patience)
    }

    /// The stage to cut the model back to, if early stopping is on.
    pub fn best_stage(&self) -> Option<usize> {
        self.patience.map(|_| self.best.1)
    }
}

fn mean(boosters: &[&Booster<'_>], value_of: impl Fn(&Booster<'_>) -> Result<f64>) -> Result<f64> {
    let total: f64 = boosters
        .iter()
        .map(|booster| value_of(booster))
        .sum::<Result<_>>()?;
    Ok(total / boosters.len() as f64)
}

/// With the sign that makes lower better.
fn mean_metric(boosters: &[&Booster<'_>], metric: Metric, custom: CustomMetric<'_>) -> Result<f64> {
    mean(boosters, |booster| {
        Ok(metric.as_loss(
            booster
                .validation_metric(metric, custom)?
                .unwrap_or(f64::NAN),
        ))
    })
}
