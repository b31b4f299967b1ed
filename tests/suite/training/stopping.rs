//! Validation, early stopping, out-of-bag scores and the rules of a warm start.

use super::api::{Booster, fit};
use super::distributed::on_ranks;
use super::rows::{BINARY, MULTICLASS, REGRESSION, Rows, every_setting};
use super::twister::Twister;
use super::{METHODS, assert_close, mean};
use gboost::ffi::{GB_ERROR_DATA, GB_ERROR_PARAMETER};

#[test]
fn scores_are_the_losses_of_the_staged_predictions() {
    for (task, params, mut random) in every_setting() {
        let Some(loss) = task.row_loss() else {
            continue;
        };
        let mut rows = task.rows(&mut random, 600, 1000);
        rows.weight = random.series(600, |r| r.coin(0.9) * r.uniform());
        rows.x
            .iter_mut()
            .step_by(19)
            .for_each(|value| *value = f64::NAN);
        let (train, valid) = rows.split(400);
        let booster = Booster::new(params + " n_estimators=6").validated(&train, &valid);
        for (series, rows) in [("train_score", &train), ("validation_score", &valid)] {
            let at_stage = |stage| rows.mean_loss(&booster.raw_at(rows, stage), loss);
            assert_close(
                &booster.get(series),
                &(1..=6).map(at_stage).collect::<Vec<_>>(),
                1e-7,
            );
        }
    }
}

#[test]
fn early_stopping_cuts_the_model_back_to_its_best_stage() {
    for (task, params, mut random) in every_setting() {
        let (train, valid) = task.rows(&mut random, 400, 100).split(200);
        let params = params + " n_estimators=50 learning_rate=0.5 max_depth=4";
        let full = Booster::new(&params).validated(&train, &valid);
        let losses = full.get("validation_score");
        assert_eq!(losses.len(), 50);
        let mut best = 0;
        for stage in 1..50 {
            if stage - best <= 4 && losses[stage] < losses[best] {
                best = stage;
            }
        }
        let stopped = Booster::new(params + " n_iter_no_change=4 tol=0").validated(&train, &valid);
        for booster in [stopped.reloaded(), stopped] {
            assert_eq!(booster.stages(), best + 1, "{losses:?}");
            assert_eq!(booster.get("validation_score"), losses[..=best]);
            assert_eq!(booster.get("train_score").len(), best + 1);
            assert_eq!(booster.raw(&valid), full.raw_at(&valid, best + 1));
        }
    }
}

#[test]
fn tol_is_a_share_of_the_starting_loss() {
    // The loss is 4^-stage of its start, so stage 4 is the last to gain 1% of that.
    for height in [1e-6, 1.0, 1e6] {
        let rows = Rows::new([0.0, 1.0], [0.0, height]);
        let booster = Booster::new("learning_rate=0.5 n_iter_no_change=1 tol=0.01");
        let stages = booster.validated(&rows, &rows).stages();
        assert!((4..=5).contains(&stages), "{stages}");
    }
}

#[test]
fn a_fraction_is_held_out_when_there_is_no_validation_set() {
    for (task, params, mut random) in every_setting() {
        let rows = task.rows(&mut random, 400, 100);
        let stopping =
            "n_estimators=3000 learning_rate=0.3 n_iter_no_change=3 validation_fraction=0.25";
        let booster = fit(format!("{params} {stopping}"), &rows);
        assert!(booster.stages() < 100);
        assert_eq!(booster.get("validation_score").len(), booster.stages());
        assert_close(&[booster.model().trees[0].nodes[0].weight], &[300.0], 10.0);
    }
}

#[test]
fn the_held_out_rows_keep_the_shares_of_classes() {
    let rows = Rows::from_fn(200, |i| ([i as f64], f64::from(i >= 190)));
    for seed in 0..10 {
        let params =
            format!("loss=log_loss n_iter_no_change=2 validation_fraction=0.5 random_state={seed}");
        assert_close(
            &fit(params, &rows).model().start,
            &[(5.0f64 / 95.0).ln()],
            1e-9,
        );
    }
}

#[test]
fn out_of_bag_scores_track_a_test_set() {
    for method in METHODS {
        for task in [REGRESSION, BINARY, MULTICLASS] {
            let (train, test) = task.rows(&mut Twister::new(1), 8000, 100).split(4000);
            let params = format!("loss={} {method} subsample=0.5 n_estimators=12", task.loss);
            let model = Booster::new(params).validated(&train, &test).model();
            assert!(
                model
                    .trees
                    .iter()
                    .all(|tree| tree.nodes[0].weight == 2000.0)
            );
            let history = model.history;
            let tested = &history.validation_score;
            assert_close(&history.oob_scores, tested, 0.1 * tested[0]);
            let gained: f64 = history.oob_improvement[1..].iter().sum();
            assert_close(&[gained / (tested[0] - tested[11])], &[1.0], 0.15);
        }
    }
}

#[test]
fn out_of_bag_improvement_is_negative_on_noise() {
    let mut random = Twister::new(2);
    let rows = Rows::new(
        random.series(3000, Twister::uniform),
        random.series(1000, Twister::normal),
    );
    for method in METHODS {
        let booster = fit(
            format!("{method} subsample=0.5 n_estimators=5 max_depth=6 learning_rate=1"),
            &rows,
        );
        assert!(mean(booster.get("oob_improvement")) < -0.02);
    }
}

#[test]
fn a_warm_start_must_add_stages_to_the_same_problem() {
    let rows = BINARY.rows(&mut Twister::new(3), 100, 20);
    let other_classes = MULTICLASS.rows(&mut Twister::new(3), 100, 20);
    let narrower = Rows::new(rows.column(0), &rows.label[..]);
    let cases = [
        ("n_estimators=5", &rows, GB_ERROR_PARAMETER, "n_estimators"),
        (
            "n_estimators=9 loss=huber",
            &rows,
            GB_ERROR_PARAMETER,
            "loss",
        ),
        ("n_estimators=9", &other_classes, GB_ERROR_DATA, "class"),
        ("n_estimators=9", &narrower, GB_ERROR_DATA, "6"),
    ];
    for (change, rows_now, status, cause) in cases {
        let mut booster = fit("loss=log_loss n_estimators=5 warm_start=true", &rows);
        let before = booster.model();
        booster.set_params(change);
        booster
            .try_fit(&rows_now.data(), None)
            .unwrap_err()
            .assert_is(status, cause);
        assert_eq!(booster.model(), before);
    }
}

#[test]
fn the_latest_of_ordered_rows_are_those_of_the_last_ranks() {
    use gboost::hooks::{Collective, Hooks};
    use gboost::{Dataset, Estimator, Field, ndarray::ArrayView2};

    let x = Vec::from_iter((0..120).map(|row| f64::from(row * 37 % 120)));
    let mut data = Dataset::from_view(ArrayView2::from_shape((120, 1), &x).unwrap()).unwrap();
    // Class 2 comes too late to be held out. Class 3 has an early row on the first rank only.
    let class = |row: usize| match row {
        116.. => 2.0,
        0 | 100 => 3.0,
        _ => f64::from(x[row] > 50.0),
    };
    data.set(Field::Label, &Vec::from_iter((0..120).map(class)))
        .unwrap();
    data.set(
        Field::Group,
        &Vec::from_iter((0..120).map(|row| f64::from(row / 8))),
    )
    .unwrap();
    for loss in ["log_loss", "lambdarank"] {
        let fit = |rows: std::ops::Range<u32>, collective: Option<&dyn Collective>| {
            let params = "ordered=true n_estimators=9 n_iter_no_change=3 validation_fraction=0.25";
            let mut model = Estimator::new(
                format!("{params} tree_method=hist loss={loss}")
                    .parse()
                    .unwrap(),
            );
            let own = data.subset(&Vec::from_iter(rows)).unwrap();
            model
                .fit(
                    &own,
                    None,
                    &mut Hooks {
                        collective,
                        ..Hooks::default()
                    },
                )
                .unwrap();
            model.model().unwrap().try_clone().unwrap()
        };
        let ends = [0, 80, 104, 104, 120];
        let (models, _) = on_ranks(4, |rank| fit(ends[rank.0]..ends[rank.0 + 1], Some(rank)));
        let alone = fit(0..120, None);
        assert!(models.iter().all(|model| *model == alone), "{loss}");
    }
}
