//! The metrics that each kind of model is usually judged by.

use super::{Average::*, Evaluation, Measure, Measure::*, Metric};
use crate::hooks::Cancel;
use crate::model::Link;
use crate::objective::{Loss, NdcgGain, Task};
use crate::{Error, Result};

/// The most levels that each get a score of their own.
const MOST_LEVELS: usize = 9;

/// What some predictions are about.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    TwoClasses,
    ManyClasses,
    /// Each target is 0 or 1, and has its probability.
    Labels,
    Amounts,
    /// Several quantiles or expectiles of one target.
    Levels,
    /// A mean and a standard deviation.
    Normal,
    Ranking,
    Survival,
}

fn at(measure: Measure, setting: f64) -> Metric {
    Metric {
        setting: Some(setting),
        ..measure.into()
    }
}

impl Evaluation<'_> {
    /// The model's loss, unless there is no model or the loss is unknown.
    pub(crate) fn loss(&self) -> Option<Loss> {
        self.predictions.link.and(self.own_loss.loss.clone().ok())
    }

    pub(crate) fn kind(&self) -> Kind {
        let (truth, predictions) = (&self.truth, &self.predictions);
        let is_flag = |&label: &f64| label == 0.0 || label == 1.0;
        match (self.loss().map(Loss::task), predictions.link) {
            (Some(Task::Survival), _) => Kind::Survival,
            (Some(Task::Ranking), _) => Kind::Ranking,
            (_, None) if truth.events.is_some() => Kind::Survival,
            (_, None) if truth.groups.is_some() => Kind::Ranking,
            (_, None) if truth.targets > 1 => Kind::Amounts,
            _ if predictions.are_of_classes() && predictions.width > 2 => Kind::ManyClasses,
            _ if predictions.are_of_classes() => Kind::TwoClasses,
            (_, Some(Link::MeanDeviation)) => Kind::Normal,
            (_, Some(Link::Logistic { .. })) if truth.labels.iter().all(is_flag) => Kind::Labels,
            _ if self.own_loss.levels.len() > 1 => Kind::Levels,
            _ => Kind::Amounts,
        }
    }

    /// The model's own loss under its name, unless a plainer metric says the same.
    fn named_loss(&self) -> Option<Metric> {
        let (loss, settings) = (self.loss()?, self.own_loss.settings);
        Some(match (loss, loss.setting()) {
            (Loss::SquaredError | Loss::AbsoluteError | Loss::LogLoss | Loss::LambdaRank, _) => {
                return None;
            }
            (_, Some("alpha")) if self.kind() != Kind::Levels => {
                at(Measure::Loss(loss), settings.alpha)
            }
            (Loss::Tweedie, _) => at(Measure::Loss(loss), settings.tweedie_power),
            _ => Measure::Loss(loss).into(),
        })
    }

    fn usual_metrics(&self) -> Vec<Metric> {
        let (kind, own) = (self.kind(), self.own_loss);
        let (auc, precision) = (RocAuc(Macro), AveragePrecision(Macro));
        let mut metrics = Vec::from_iter(self.named_loss());
        if let (Kind::Levels, Some(loss), ..=MOST_LEVELS) = (kind, self.loss(), own.levels.len()) {
            metrics.extend(
                own.levels
                    .iter()
                    .map(|&level| at(Measure::Loss(loss), level)),
            );
        }
        if kind == Kind::Ranking {
            let places = [1, 5, 10, own.settings.ndcg_at];
            metrics.extend(places.map(|places| at(Ndcg(NdcgGain::Auto), places as f64)));
        }
        let plain: &[Measure] = match kind {
            Kind::TwoClasses => &[
                Accuracy,
                BalancedAccuracy,
                auc,
                precision,
                LogLoss,
                Brier,
                Precision(Binary),
                Recall(Binary),
                F1(Binary),
                Matthews,
            ],
            Kind::ManyClasses => &[
                Accuracy,
                BalancedAccuracy,
                auc,
                precision,
                LogLoss,
                Brier,
                F1(Macro),
                Matthews,
            ],
            Kind::Labels => &[
                Accuracy,
                Hamming,
                auc,
                precision,
                Brier,
                F1(Micro),
                F1(Macro),
            ],
            Kind::Amounts | Kind::Levels | Kind::Normal => &[Rmse, Mae, MedianError, R2],
            Kind::Ranking => &[Ndcg(NdcgGain::Auto), Map],
            Kind::Survival => &[Concordance],
        };
        metrics.extend(plain.iter().copied().map(Metric::from));
        // Labels at or around 0 make a share of them meaningless.
        if plain.contains(&Mae) && self.truth.labels.iter().all(|&label| label > 0.0) {
            metrics.push(Mape.into());
        }
        if kind == Kind::Amounts && self.predictions.link == Some(Link::Exp) {
            metrics.push(Gini.into());
        }
        metrics
    }

    /// The values of `first` and then of the usual metrics, but for those that have none on these
    /// rows. If none has, the error is that of the first.
    pub fn summary(&self, first: &[Metric], cancel: Cancel<'_>) -> Result<Vec<(Metric, f64)>> {
        let (mut scores, mut refusal) = (Vec::<(Metric, f64)>::new(), None);
        let named = first
            .iter()
            .filter(|it| !matches!(it.measure, Default | OwnLoss));
        let plain = named.map(|&metric| Metric {
            negated: false,
            ..metric
        });
        for metric in plain.chain(self.usual_metrics()) {
            if cancel.is_some_and(|cancel| cancel()) {
                return Err(Error::Cancelled);
            }
            if scores.iter().any(|score| score.0 == metric) {
                continue;
            }
            match self.score(metric) {
                Ok(score) => scores.push((metric, score)),
                Err(error @ (Error::Data(_) | Error::Parameter(_))) => {
                    refusal = refusal.or(Some(error))
                }
                Err(error) => return Err(error),
            }
        }
        refusal
            .filter(|_| scores.is_empty())
            .map_or(Ok(scores), Err)
    }
}
