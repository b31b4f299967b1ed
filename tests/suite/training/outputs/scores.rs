//! Metrics of models with several outputs, and all that is built on them.

use super::*;
use crate::training::mean;
use gboost::explain::Permutation;
use gboost::metrics::{Metric, Truth};
use gboost::select::{Folds, Scored, SearchOptions, search};

/// A metric of plain arrays, which other tests hold to scikit-learn's.
fn plain(problem: &Problem, values: &Array2<f64>, metric: &str) -> f64 {
    let weights = Some(&problem.weight[..]).filter(|weights| !weights.is_empty());
    let truth = Truth {
        events: None,
        labels: &flat(&problem.y),
        targets: problem.y.ncols(),
        weights,
        groups: None,
    };
    Scored::from_arrays(truth, &flat(values), values.ncols(), &[])
        .unwrap()
        .get(metric)
        .unwrap()[0]
}

#[test]
fn a_models_scores_are_those_of_its_values() {
    let classes = [
        "accuracy",
        "hamming_loss",
        "f1_samples",
        "precision_macro",
        "recall_micro",
        "log_loss",
        "roc_auc",
        "cross_entropy",
    ];
    for (loss, problem, metrics) in [
        (
            "gamma",
            Problem::shares(0, 80),
            &[
                "r2",
                "default",
                "rmse",
                "neg_mae",
                "poisson",
                "expectile@0.2",
            ][..],
        ),
        ("cross_entropy", Problem::multi_label(0, 80), &classes),
    ] {
        let problem = problem.with_fields(3);
        let model = problem.fit(format!("loss={loss} n_estimators=5"));
        for metric in metrics {
            assert_close(
                &[problem.score(&model, metric)],
                &[plain(&problem, &problem.values(&model), metric)],
                1e-12,
            );
        }
    }
    let shares = Problem::shares(0, 20);
    let [squared, soft] =
        ["", "loss=cross_entropy"].map(|loss| shares.fit(format!("{loss} n_estimators=1")));
    assert_fails(
        shares.try_score(&squared, "accuracy"),
        "needs a model with loss=cross_entropy",
    );
    assert_fails(shares.try_score(&soft, "f1_macro"), "needs labels 0 or 1");
    assert_fails(
        shares.try_score(&soft, "roc_curve"),
        "needs one label a row",
    );
    assert_fails(shares.try_score(&squared, "ndcg"), "needs one label a row");
    assert_fails(
        shares.try_score(&squared, "normal"),
        "a mean and a standard deviation",
    );
}

#[test]
fn levels_are_scored_one_by_one_or_by_their_mean() {
    let (problem, levels) = (Problem::uneven(0, 80).with_fields(3), [0.45, 0.5, 0.55]);
    let model = problem.fit(format!("loss=quantile alpha={levels:?} n_estimators=10"));
    let values = problem.values(&model);
    let at =
        |output: usize, metric: &str| plain(&problem, &values.select(Axis(1), &[output]), metric);
    let pinball = mean((0..3).map(|output| at(output, &format!("quantile@{}", levels[output]))));
    let found = ["loss", "quantile", "", "quantile@0.55", "mae"]
        .map(|metric| problem.score(&model, metric));
    assert_close(
        &found,
        &[
            pinball,
            pinball,
            -pinball,
            at(2, "quantile@0.55"),
            at(1, "mae"),
        ],
        1e-12,
    );
    assert_fails(
        problem.try_score(&model, "quantile@0.9"),
        "the level 0.9, which the model's alpha does not list",
    );
}

#[test]
fn normal_is_scored_by_its_likelihood_or_its_mean() {
    let problem = Problem::uneven(0, 80);
    let model = problem.fit("loss=normal n_estimators=10");
    let values = problem.values(&model);
    let wanted = mean(values.outer_iter().zip(&problem.y).map(|(row, label)| {
        0.5 * ((label - row[0]) / row[1]).powi(2) + (row[1] * std::f64::consts::TAU.sqrt()).ln()
    }));
    let found = ["loss", "normal", "", "r2"].map(|metric| problem.score(&model, metric));
    assert_close(
        &found,
        &[
            wanted,
            wanted,
            -wanted,
            plain(&problem, &values.select(Axis(1), &[0]), "r2"),
        ],
        1e-12,
    );
    assert_close(&[plain(&problem, &values, "normal")], &[wanted], 1e-12);
}

#[test]
fn the_losses_that_a_fit_records_are_the_staged_scores() {
    for (loss, problem, outputs) in every_kind(200).into_iter().skip(1) {
        let problem = problem.with_fields(outputs);
        let (train, valid) = (problem.rows(0..120), problem.rows(120..200));
        let model = train
            .try_fit(
                &format!("{loss} n_estimators=8 learning_rate=0.5"),
                Some(&valid),
                Hooks::default(),
            )
            .unwrap();
        for (rows, series) in [(&train, "train_score"), (&valid, "validation_score")] {
            let staged = model
                .score_staged(&rows.data(), Metric::parse("loss").unwrap(), None)
                .unwrap();
            assert_close(&model.numbers(series).unwrap(), &staged, 1e-10);
        }
    }
}

#[test]
fn early_stopping_keeps_the_best_stage_of_its_metric() {
    let metrics = ["mae", "r2", "f1_micro", "quantile@0.9", "mse", "rmse"];
    for ((loss, problem, _), name) in every_kind(200).into_iter().zip(metrics) {
        let (train, valid, metric) = (
            problem.rows(0..100),
            problem.rows(100..200),
            Metric::parse(name).unwrap(),
        );
        let params = format!("{loss} n_estimators=12 learning_rate=0.6");
        let staged = train
            .fit(&params)
            .score_staged(&valid.data(), metric, None)
            .unwrap();
        let best = (0..12).min_by(|&a, &b| {
            metric
                .as_loss(staged[a])
                .total_cmp(&metric.as_loss(staged[b]))
        });
        let stopped = train.try_fit(
            &format!("{params} n_iter_no_change=12 scoring={name}"),
            Some(&valid),
            Hooks::default(),
        );
        assert_eq!(
            stopped.unwrap().model().unwrap().stages(),
            best.unwrap() + 1
        );
    }
}

#[test]
fn a_search_scores_each_fold_as_a_fit_to_the_others_does() {
    for (loss, problem, outputs) in every_kind(90) {
        let problem = problem.with_fields(outputs);
        let (data, options) = (
            problem.data(),
            SearchOptions::parse("cv=3 scoring=loss").unwrap(),
        );
        let params: gboost::Params = format!("{loss} n_estimators=4").parse().unwrap();
        let results = search(&params, &data, "", &options, None, &mut Default::default()).unwrap();
        let folds = Folds::new(&data, &options.split).unwrap();
        let by_hand = [0, 1, 2].map(|fold| {
            let ([train, test], mut model) = (
                folds.split(&data, fold).unwrap(),
                Estimator::new(params.clone()),
            );
            model.fit(&train, None, &mut Hooks::default()).unwrap();
            model.evaluate(&test, 0, None).unwrap().get("loss").unwrap()[0]
        });
        assert_close(&results.get("test_scores").unwrap(), &by_hand, 1e-12);
    }
}

#[test]
fn folds_share_out_each_set_of_labels() {
    let problem = Problem::multi_label(0, 400);
    let folds = Folds::new(
        &problem.data(),
        &SearchOptions::parse("cv=2").unwrap().split,
    )
    .unwrap();
    let mut leads = [0; 8];
    for (labels, fold) in problem.y.outer_iter().zip(folds.as_slice()) {
        leads[labels.fold(0, |set, &label| 2 * set + label as usize)] += 2 * fold - 1;
    }
    assert!(leads.iter().all(|lead| lead.abs() <= 1), "{leads:?}");
}

#[test]
fn permutation_importance_finds_the_features_of_the_mean_and_of_the_spread() {
    let (train, test) = (Problem::uneven(0, 600), Problem::uneven(1, 600));
    for loss in ["normal", "quantile alpha=[0.05,0.95]"] {
        let (model, mut rises) = (
            train.fit(format!("loss={loss} n_estimators=40 min_samples_leaf=30")),
            [0.0; 3],
        );
        let question = Permutation {
            repeats: 1,
            seed: 0,
        };
        model
            .permutation_importance(&test.data(), "", &question, &mut rises, None)
            .unwrap();
        assert!(rises[0].min(rises[1]) > 5.0 * rises[2].abs(), "{rises:?}");
    }
}

#[test]
fn the_preset_beats_the_defaults() {
    for (loss, problem, _) in every_kind(1100) {
        let (train, test) = (problem.rows(0..100), problem.rows(100..1100));
        let preset = train.fit(format!("{loss} preset=auto learning_rate=0.3"));
        let loss_of = |model: &Estimator| {
            test.score(
                model,
                if loss.contains("huber") {
                    "mse"
                } else {
                    "loss"
                },
            )
        };
        assert!(loss_of(&preset) < loss_of(&train.fit(loss)));
        if loss.contains("poisson") {
            let totals = |table: &Array2<f64>| table.sum_axis(Axis(0)).to_vec();
            assert_close(&totals(&train.values(&preset)), &totals(&train.y), 1e-9);
        }
    }
}
