use super::*;
use gboost::Output;
use gboost::metrics::{Metric, Truth};
use gboost::select::Scored;
use serde::Deserialize;
use std::collections::BTreeMap;

#[derive(Deserialize)]
struct Case {
    name: String,
    labels: Vec<f64>,
    targets: Option<usize>,
    predicted: Vec<f64>,
    weights: Option<Vec<f64>>,
    groups: Option<Vec<f64>>,
    #[serde(default)]
    classes: Vec<f64>,
    expected: BTreeMap<String, Vec<f64>>,
    report: Option<String>,
}

impl Case {
    fn all() -> Vec<Case> {
        serde_json::from_str(include_str!("../../metrics/expected.json")).unwrap()
    }

    fn width(&self) -> usize {
        self.predicted.len() * self.targets.unwrap_or(1) / self.labels.len()
    }

    fn scored(&self) -> Scored {
        let truth = Truth {
            labels: &self.labels,
            targets: self.targets.unwrap_or(1),
            weights: self.weights.as_deref(),
            groups: self.groups.as_deref(),
            events: None,
        };
        Scored::from_arrays(truth, &self.predicted, self.width(), &self.classes).unwrap()
    }
}

fn plain(labels: &[f64], predicted: &[f64], metric: &str) -> gboost::Result<f64> {
    let truth = Truth {
        labels,
        targets: 1,
        weights: None,
        groups: None,
        events: None,
    };
    Ok(Scored::from_arrays(truth, predicted, predicted.len() / labels.len(), &[])?.get(metric)?[0])
}

#[test]
fn plain_arrays_match_scikit_learn() {
    for case in Case::all() {
        let (scored, name) = (case.scored(), &case.name);
        for (metric, expected) in &case.expected {
            let found = scored
                .get(metric)
                .unwrap_or_else(|error| panic!("{name} {metric}: {error}"));
            let agree = found
                .iter()
                .zip(expected)
                .all(|(&a, &b)| is_near(a.min(1e308), b));
            assert!(
                agree && found.len() == expected.len(),
                "{name} {metric}: {found:?} is not {expected:?}"
            );
        }
        if let Some(report) = &case.report {
            assert_eq!(&scored.report().unwrap(), report);
        }
    }
}

#[test]
fn the_order_of_rows_changes_no_bit() {
    for mut case in Case::all() {
        let before = case.scored();
        case.predicted = case
            .predicted
            .chunks(case.width())
            .rev()
            .flatten()
            .copied()
            .collect();
        let labels = case.labels.chunks(case.targets.unwrap_or(1));
        case.labels = labels.rev().flatten().copied().collect();
        case.weights
            .iter_mut()
            .chain(&mut case.groups)
            .for_each(|field| field.reverse());
        for metric in case.expected.keys() {
            assert_eq!(
                before.get(metric),
                case.scored().get(metric),
                "{} {metric}",
                case.name
            );
        }
    }
}

#[test]
fn losses_that_scikit_learn_does_not_score_match_worked_examples() {
    // The residuals are 1, 2 and 10, so their median, and Huber's delta, is 2.
    assert!(is_near(
        plain(&[1.0, 2.0, 10.0], &[0.0; 3], "huber@0.5").unwrap(),
        (0.5 + 2.0 + 18.0) / 3.0
    ));
    // Odds of 4 give a raw score of ln 2.
    assert!(is_near(
        plain(&[1.0, 0.0], &[0.8, 0.8], "exponential").unwrap(),
        (0.5 + 2.0) / 2.0
    ));
    // The row with gain 1 comes first, where the best has gain 3.
    assert!(is_near(
        plain(&[2.0, 1.0], &[0.0, 1.0], "lambdarank@1").unwrap(),
        2.0 / 3.0
    ));
}

#[test]
fn map_at_a_few_places_matches_worked_examples() {
    let labels = [1.0, 0.0, 2.0, 1.0];
    let map = |scores: [f64; 4], name| plain(&labels, &scores, name).unwrap();
    assert!(is_near(map([4.0, 3.0, 2.0, 1.0], "map@2"), 1.0 / 2.0));
    assert!(is_near(
        map([4.0, 3.0, 2.0, 1.0], "map@3"),
        (1.0 + 2.0 / 3.0) / 3.0
    ));
    // The second place holds half a relevant row.
    assert!(is_near(
        map([4.0, 3.0, 3.0, 1.0], "map@2"),
        (1.0 + 0.5 * 0.75) / 2.0
    ));
}

#[test]
fn a_models_own_loss_is_what_its_fit_recorded() {
    let table = Table::new(200, 1);
    // A fit's Huber loss has the delta of the stage before.
    for loss in LOSSES.into_iter().filter(|&loss| loss != "huber") {
        let mut data = table.for_loss(loss);
        fill(&mut data, Field::Weight, |row| (row / 8 % 3) as f64);
        let model = fit(
            &format!("{} n_estimators=6 alpha=0.3 ndcg_at=3", loss_params(loss)),
            &data,
            None,
        );
        let staged = model
            .score_staged(&data, Metric::parse("loss").unwrap(), None)
            .unwrap();
        let recorded = &model.model().unwrap().history.train_score;
        assert!(
            staged.iter().zip(recorded).all(|(&a, &b)| is_near(a, b)),
            "{loss}: {staged:?} {recorded:?}"
        );
    }
}

#[test]
fn a_model_scores_as_its_predictions_do() {
    let table = Table::new(150, 2);
    let cases = [
        (
            "poisson",
            Output::Value,
            "default mae poisson gamma quantile@0.2",
        ),
        (
            "exponential",
            Output::Probability,
            "default log_loss roc_auc f1 exponential",
        ),
        (
            "multiclass",
            Output::Probability,
            "default log_loss roc_auc_ovr_weighted precision_macro",
        ),
    ];
    for (loss, kind, metrics) in cases {
        let data = table.for_loss(loss);
        let model = fit(
            &format!("{} n_estimators=5", loss_params(loss)),
            &data,
            None,
        );
        let predicted = model.predict(&data, kind).unwrap();
        for metric in metrics.split(' ') {
            let expected =
                plain(data.label().unwrap(), predicted.as_slice().unwrap(), metric).unwrap();
            assert!(
                is_near(score(&model, &data, metric), expected),
                "{loss} {metric}"
            );
        }
    }
}

#[test]
fn staged_scores_too_many_to_hold_at_once_equal_separate_ones() {
    let (small, large) = (Table::new(100, 3), Table::new(50_000, 4));
    let (mut train, mut test) = (small.for_loss("poisson"), large.for_loss("poisson"));
    for data in [&mut train, &mut test] {
        fill(data, Field::Offset, |row| (row % 3) as f64 / 9.0);
    }
    let model = fit("loss=poisson n_estimators=90 max_depth=1", &train, None);
    let staged = model
        .score_staged(&test, Metric::parse("mse").unwrap(), None)
        .unwrap();
    for stages in [1, 84, 85, 90] {
        assert_eq!(
            model
                .evaluate(&test, stages, None)
                .unwrap()
                .get("mse")
                .unwrap(),
            [staged[stages - 1]]
        );
    }
}

#[test]
fn classes_are_matched_by_name() {
    let table = Table::new(90, 5);
    let (mut data, mut renumbered) = (table.for_loss("multiclass"), table.for_loss("multiclass"));
    data.set_class_names(&["low", "mid", "high"]).unwrap();
    fill(&mut renumbered, Field::Label, |row| {
        2.0 - data.label().unwrap()[row]
    });
    renumbered.set_class_names(&["high", "mid", "low"]).unwrap();
    let model = fit("loss=log_loss n_estimators=5", &data, None);
    let report = |data| model.evaluate(data, 0, None).unwrap().report().unwrap();
    assert!(report(&data).contains("high"));
    assert_eq!(report(&data), report(&renumbered));
}

#[test]
fn early_stopping_keeps_the_best_stage_of_its_metric() {
    let (first, second) = (Table::new(160, 6), Table::new(160, 7));
    let cases = [
        ("squared_error", "neg_mean_absolute_error"),
        ("log_loss", "roc_auc"),
        ("multiclass", "f1_macro"),
        ("lambdarank", "ndcg@3"),
    ];
    for (loss, name) in cases {
        let (train, valid) = (first.for_loss(loss), second.for_loss(loss));
        let params = format!("{} n_estimators=40 learning_rate=0.3", loss_params(loss));
        let scores = fit(&params, &train, None)
            .score_staged(&valid, Metric::parse(name).unwrap(), None)
            .unwrap();
        let best = (0..40).fold(0, |best, stage| {
            if scores[stage] > scores[best] {
                stage
            } else {
                best
            }
        });
        let stopped = fit(
            &format!("{params} scoring={name} n_iter_no_change=40 tol=0"),
            &train,
            Some(&valid),
        );
        assert_eq!(stopped.model().unwrap().stages(), best + 1, "{name}");
    }
}

#[test]
fn mistakes_are_named() {
    let refusals: [(&[f64], &[f64], &str, &str); 11] = [
        (&[0.0, 1.0], &[0.2, 0.7], "accuracy", "needs class labels"),
        (&[0.0, 1.0], &[0.2, 1.7], "log_loss", "row 1 is 1.7"),
        (&[0.0, 1.0], &[0.2, f64::NAN], "mse", "row 1 is NaN"),
        (&[1.0, 1.0], &[0.2, 0.7], "roc_auc", "two classes"),
        (&[0.0, 1.0, 2.0], &[0.0, 1.0, 2.0], "f1", "_macro"),
        (
            &[4.0, 5.0],
            &[0.2, 0.3, 0.5, 0.2, 0.3, 0.5],
            "log_loss",
            "list the classes",
        ),
        (&[0.0, 1.0], &[0.0, 1.0], "poisson", "above 0"),
        (
            &[0.0, 1.0],
            &[0.0, 1.0],
            "acuracy",
            "did you mean 'accuracy'",
        ),
        (&[0.0, 1.0], &[0.0, 1.0], "ndcg@0", "whole number from 1"),
        (&[0.0, 1.0], &[0.0, 1.0], "mse@2", "no number"),
        (&[0.0, 1.0], &[0.0, 1.0], "loss", "needs a model"),
    ];
    for (labels, predicted, metric, words) in refusals {
        let message = plain(labels, predicted, metric).unwrap_err().to_string();
        assert!(message.contains(words), "{metric}: {message}");
    }
    assert_eq!(
        Metric::parse("\u{feff} 'NDCG @ 5'\r\n"),
        Metric::parse("ndcg@5")
    );
}
