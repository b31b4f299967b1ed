//! Metrics of several targets, or of several outputs that describe one target's distribution.

use super::confusion::Counts;
use super::multi_label::{self, MultiLabel};
use super::roc::{Curve, mean_area};
use super::{Evaluation, Measure, Metric, Predictions, Truth, losses};
use crate::math::ln;
use crate::model::Link;
use crate::objective::{Loss, Setup, Task, column};
use crate::{Error, Result, memory};

/// The value of a metric, before any change of sign.
pub fn score(all: &Evaluation<'_>, metric: Metric) -> Result<f64> {
    let (truth, Predictions { link, width, .. }) = (all.truth, all.predictions);
    let metric = Metric {
        negated: false,
        ..metric
    };
    let loss = match metric.measure {
        Measure::OwnLoss if link.is_some() => Some(all.own_loss.loss.clone()?),
        Measure::Loss(loss) => Some(loss),
        _ => None,
    };
    all.check_events(metric)?;
    let level_loss = loss.filter(|loss| loss.has_levels());
    // An import may have levels that it does not sort.
    let is_sorted = link == Some(Link::Ascending);
    let has_levels = is_sorted || all.own_loss.levels.len() > 1;
    match (loss, link) {
        (Some(Loss::Normal), _) => normal(all),
        (Some(Loss::Custom), _) => joint(all, Loss::Custom),
        _ if metric.measure == Measure::Default
            && (has_levels || link == Some(Link::MeanDeviation)) =>
        {
            Ok(-score(all, Measure::OwnLoss.into())?)
        }
        _ if has_levels => match (level_loss, metric.setting) {
            (Some(loss), None) if is_sorted => joint(all, loss),
            (Some(loss), None) => {
                let of = |&level: &f64| {
                    let metric = Metric {
                        setting: Some(level),
                        ..Measure::Loss(loss).into()
                    };
                    at_level(all, metric, level)
                };
                Ok(levels(all)?.iter().map(of).sum::<Result<f64>>()? / width as f64)
            }
            (loss, level) => at_level(all, metric, loss.and(level).unwrap_or(0.5)),
        },
        (_, Some(Link::MeanDeviation)) => {
            with_column(all, 0, Some(Link::Identity), &[], |mean| mean.score(metric))
        }
        _ if truth.targets != width => Err(Error::Data(format!(
            "{metric} needs one output for each target, and there are {width} for {}",
            truth.targets
        ))),
        (Some(loss), _) if loss.task() != Task::Regression => Err(one_target_only(metric)),
        _ => of_targets(all, metric),
    }
}

pub fn one_target_only(what: impl std::fmt::Display) -> Error {
    Error::Data(format!(
        "{what} needs one label a row, and the data has several targets"
    ))
}

/// Shows `work` one column of the predictions, with its target's labels.
fn with_column<R>(
    all: &Evaluation<'_>,
    output: usize,
    link: Option<Link>,
    classes: &[f64],
    work: impl FnOnce(Evaluation<'_>) -> Result<R>,
) -> Result<R> {
    let (
        Truth {
            labels, targets, ..
        },
        Predictions { values, width, .. },
    ) = (all.truth, all.predictions);
    let outcome = work(Evaluation {
        truth: Truth {
            labels: &column(labels, targets, output % targets)?,
            targets: 1,
            ..all.truth
        },
        predictions: Predictions {
            values: &column(values, width, output)?,
            width: 1,
            link,
            classes,
        },
        own_loss: all.own_loss,
    });
    match outcome {
        Err(Error::Data(cause)) if targets > 1 => {
            Err(Error::Data(format!("target {output}: {cause}")))
        }
        outcome => outcome,
    }
}

/// A multi-label metric, or else the plain mean of each target's score.
fn of_targets(all: &Evaluation<'_>, metric: Metric) -> Result<f64> {
    let (targets, link) = (all.truth.targets, all.predictions.link);
    let labels = || MultiLabel::new(all.truth, &all.predictions);
    let mean = |classes: &[f64]| {
        let of = |target| with_column(all, target, link, classes, |one| one.score(metric));
        Ok((0..targets).map(of).sum::<Result<f64>>()? / targets as f64)
    };
    match metric.measure {
        Measure::Accuracy => labels()?.accuracy(),
        Measure::Hamming => labels()?.hamming_loss(),
        Measure::Precision(average) => labels()?.average(Counts::precision, average),
        Measure::Recall(average) => labels()?.average(Counts::recall, average),
        Measure::F1(average) => labels()?.average(Counts::f1, average),
        Measure::LogLoss | Measure::Brier => labels().and_then(|_| mean(&[0.0, 1.0])),
        Measure::RocAuc(_) | Measure::AveragePrecision(_) => {
            multi_label::check_labels(&all.truth)?;
            let curve = |one: Evaluation<'_>| {
                Curve::new(&one.truth, 1.0, &|row| one.predictions.values[row])
            };
            mean_area(
                (0..targets).map(|target| with_column(all, target, link, &[], curve)),
                metric.measure,
            )
        }
        Measure::Default => of_targets(all, Measure::R2.into()),
        Measure::OwnLoss
        | Measure::Loss(_)
        | Measure::Mse
        | Measure::Rmse
        | Measure::Mae
        | Measure::MedianError
        | Measure::Mape
        | Measure::Gini
        | Measure::R2 => mean(&[]),
        _ => Err(one_target_only(metric)),
    }
}

/// A metric of the values at one of a model's levels.
fn at_level(all: &Evaluation<'_>, metric: Metric, level: f64) -> Result<f64> {
    let (levels, width) = (levels(all)?, all.predictions.width);
    // A level that the caller worked out, such as 0.05 * 3, may be off in its last digit.
    let Some(output) = levels
        .iter()
        .position(|known| (known - level).abs() < 1e-12)
    else {
        return Err(Error::Parameter(format!(
            "{metric} reads the level {level}, which the model's alpha does not list: use the metric 'loss', or one of its levels after @"
        )));
    };
    let (mut sorted, mut values) = (*all, Vec::new());
    if all.predictions.link == Some(Link::Ascending) {
        memory::extend(&mut values, all.predictions.values.iter().copied())?;
        (values.chunks_mut(width)).for_each(|row| row.sort_unstable_by(f64::total_cmp));
        sorted.predictions.values = &values;
    }
    with_column(&sorted, output, Some(Link::Identity), &[], |one| {
        one.score(metric)
    })
}

/// The level of each output.
fn levels<'a>(all: &Evaluation<'a>) -> Result<&'a [f64]> {
    let (own, width) = (all.own_loss, all.predictions.width);
    own.loss.clone()?;
    (Some(&own.levels[..]).filter(|levels| levels.len() == width)).ok_or_else(|| {
        Error::Parameter(format!(
            "the model has {width} outputs, but its alpha does not list their levels"
        ))
    })
}

/// A loss that reads all of a row's raw scores.
fn joint(all: &Evaluation<'_>, loss: Loss) -> Result<f64> {
    let (own, width) = (all.own_loss, all.predictions.width);
    let setup = Setup {
        settings: own.settings,
        width,
        callback: own.callback,
    };
    let levels = if loss.has_levels() { levels(all)? } else { &[] };
    losses::mean(&all.truth, &all.predictions, (loss, levels), setup)
}

fn normal(all: &Evaluation<'_>) -> Result<f64> {
    let Predictions {
        values,
        width,
        link,
        ..
    } = all.predictions;
    if all.truth.targets > 1 || width != 2 || link.is_some_and(|link| link != Link::MeanDeviation) {
        return Err(Error::Data(
            "the metric 'normal' needs one label, a mean and a standard deviation for each row"
                .into(),
        ));
    }
    if link.is_some() {
        return joint(all, Loss::Normal);
    }
    let mut raw = memory::to_vec(values)?;
    for (row, deviation) in raw.iter_mut().skip(1).step_by(2).enumerate() {
        if *deviation <= 0.0 {
            return Err(Error::Data(format!(
                "the standard deviation in row {row} is {deviation}: expected a number above 0"
            )));
        }
        *deviation = ln(*deviation);
    }
    let mut scored = *all;
    (scored.predictions.values, scored.predictions.link) = (&raw, Some(Link::MeanDeviation));
    joint(&scored, Loss::Normal)
}
