//! Very large, very small and very lopsided numbers, and losses near saturation.

use super::api::fit;
use super::rows::{REGRESSION, Rows};
use super::twister::Twister;
use super::{METHODS, STUMP, assert_close};
use gboost::ffi::GB_OUTPUT_PROBABILITY;

const CRITERIA: [&str; 2] = ["criterion=squared_error", "criterion=newton"];

fn methods_and_criteria() -> Vec<String> {
    METHODS
        .map(|method| CRITERIA.map(|criterion| format!("{method} {criterion}")))
        .concat()
}

#[test]
fn predictions_scale_with_the_labels() {
    let step = |height: f64| Rows::from_fn(200, |i| ([(i / 10) as f64], height * (i / 100) as f64));
    for method in METHODS {
        for loss in ["squared_error", "absolute_error", "huber", "quantile"] {
            for stopping in ["none", "5"] {
                let params = format!("{method} loss={loss} n_iter_no_change={stopping}");
                let unit = fit(&params, &step(1.0)).values(&[0.0, 19.0]);
                assert_close(&unit, &[0.0, 1.0], 0.02);
                for height in [1e-12, 1e12, 1e-90, 1e90] {
                    let found = fit(&params, &step(height)).values(&[0.0, 19.0]);
                    assert_close(&[found[0] / height, found[1] / height], &unit, 1e-6);
                }
            }
        }
    }
}

#[test]
fn the_scale_of_weights_and_a_shift_of_labels_change_nothing() {
    let mut random = Twister::new(1);
    let rows = REGRESSION
        .rows(&mut random, 300, 50)
        .weighted(random.series(300, |r| 1.0 + r.uniform()));
    for method in METHODS {
        let params = format!("{method} n_estimators=20");
        let wanted = fit(&params, &rows).raw(&rows);
        for factor in [1e-30, 1e30] {
            let weight: Vec<f64> = rows.weight.iter().map(|w| w * factor).collect();
            assert_close(
                &fit(&params, &rows.clone().weighted(weight)).raw(&rows),
                &wanted,
                1e-6,
            );
        }
        let mut shifted = rows.clone();
        shifted.label.iter_mut().for_each(|label| *label += 1e9);
        let found: Vec<f64> = fit(&params, &shifted)
            .raw(&rows)
            .iter()
            .map(|v| v - 1e9)
            .collect();
        assert_close(&found, &wanted, 1e-5);
    }
}

/// Row 0 is alone in column 0. The others' labels are a unit step in column 2, at 30.
fn step_beside_an_outlier(rows: usize) -> Rows {
    let mut random = Twister::new(2);
    Rows::from_fn(rows, |i| {
        let x = [
            f64::from(i == 0),
            random.below(100) as f64,
            random.below(100) as f64,
        ];
        (x, f64::from(x[2] >= 30.0))
    })
}

#[test]
fn one_huge_label_does_not_blur_the_others() {
    for count in [300, 30_000] {
        let mut rows = step_beside_an_outlier(count);
        rows.label[0] = 1e9;
        for way in methods_and_criteria() {
            for init in ["none", "zero"] {
                let params =
                    format!("{way} n_estimators=1 learning_rate=1 max_depth=2 init={init}");
                assert_close(&fit(params, &rows).raw(&rows)[1..], &rows.label[1..], 1e-3);
            }
        }
    }
}

#[test]
fn one_huge_weight_does_not_blur_the_others() {
    for count in [300, 30_000] {
        let mut rows = step_beside_an_outlier(count).weighted(vec![1.0; count]);
        rows.weight[0] = 1e9;
        for way in methods_and_criteria() {
            let found = fit(format!("{way} {STUMP} init=zero"), &rows).raw(&rows);
            assert_close(&found, &rows.label, 1e-3);
            for loss in ["log_loss", "absolute_error"] {
                let params =
                    format!("{way} loss={loss} n_estimators=25 learning_rate=1 max_depth=2");
                assert_close(&fit(params, &rows).values(&rows.x), &rows.label, 1e-3);
            }
        }
    }
}

fn assert_does_not_diverge(params: &str, rows: &Rows) {
    let booster = fit(format!("loss=log_loss {params}"), rows);
    let probabilities = booster.predict(&rows.data(), GB_OUTPUT_PROBABILITY);
    let by_row = probabilities.chunks(probabilities.len() / rows.len());
    let totals: Vec<f64> = by_row.map(|row| row.iter().sum()).collect();
    assert_close(&totals, &vec![1.0; rows.len()], 1e-12);
    let losses = booster.get("train_score");
    assert!(
        losses.is_sorted_by(|before, after| after <= before),
        "{losses:?}"
    );
    assert!(losses[losses.len() - 1] < 0.99 * losses[0], "{losses:?}");
}

#[test]
fn eighty_small_classes_do_not_diverge() {
    let mut random = Twister::new(3);
    let rows = Rows::from_fn(960, |i| {
        let centre = [i % 80 / 10, i % 10, 0];
        (
            centre.map(|at| at as f64 + 0.5 * random.normal()),
            (i % 80) as f64,
        )
    });
    for way in methods_and_criteria() {
        assert_does_not_diverge(&format!("{way} n_estimators=10"), &rows);
    }
}

#[test]
fn a_class_of_eight_rows_in_fifty_thousand_does_not_diverge() {
    for common_classes in [1.0, 2.0] {
        let mut random = Twister::new(4);
        let rows = Rows::from_fn(50_000, |i| {
            let shift = if i < 8 { 2.0 } else { 0.0 };
            let x = [
                random.normal(),
                random.normal() + shift,
                random.normal() + shift,
            ];
            let common = f64::from(x[0] + random.normal() > 0.0) % common_classes;
            (x, if i < 8 { common_classes } else { common })
        });
        for way in methods_and_criteria() {
            assert_does_not_diverge(&format!("{way} n_estimators=8"), &rows);
        }
    }
}

#[test]
fn confident_rows_keep_learning() {
    for way in methods_and_criteria() {
        for (loss, classes) in [("log_loss", 2), ("log_loss", 3), ("exponential", 2)] {
            let rows = Rows::from_fn(120, |i| ([i as f64], (i * classes / 120) as f64));
            let booster = fit(format!("{way} loss={loss} n_estimators=500"), &rows);
            assert!(booster.raw(&rows).iter().all(|score| score.is_finite()));
            assert_eq!(booster.values(&rows.x), rows.label);
            let losses = booster.get("train_score");
            let stall = losses.windows(2).position(|pair| pair[1] >= pair[0]);
            assert_eq!(stall.map(|stage| (stage, losses[stage])), None);
        }
    }
}

#[test]
fn log_link_losses_survive_lopsided_labels() {
    let mut random = Twister::new(5);
    let rows = Rows::from_fn(400, |i| {
        (
            [i as f64, random.uniform()],
            if i == 9 { 1e9 } else { 1.0 + random.uniform() },
        )
    });
    for way in methods_and_criteria() {
        for loss in ["poisson", "gamma", "tweedie"] {
            let booster = fit(
                format!("{way} loss={loss} learning_rate=1 n_estimators=40"),
                &rows,
            );
            assert!(
                booster
                    .values(&rows.x)
                    .iter()
                    .all(|value| value.is_finite() && *value > 0.0)
            );
            let losses = booster.get("train_score");
            assert!(losses[39] < losses[0], "{losses:?}");
        }
    }
}

#[test]
fn a_value_too_rare_to_be_sampled_still_gets_a_bin() {
    let rare = |row: usize| row % 30_000 == 17;
    let rows = Rows::from_fn(120_000, |row| {
        let value = if rare(row) {
            3 + row / 30_000
        } else {
            1 + row % 2
        };
        ([value as f64], value as f64)
    });
    let model = fit(
        "tree_method=hist n_estimators=1 learning_rate=1 max_depth=5",
        &rows,
    );
    let values = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0];
    assert_close(&model.values(&values), &values, 1e-6);
}

#[test]
fn an_outlier_does_not_hide_the_effects_of_many_levels() {
    let rows = Rows::from_fn(4000, |row| {
        let level = (row * 37 % 100) as f64;
        (
            [level, row as f64],
            if row == 3999 { 1e6 } else { level % 3.0 },
        )
    });
    let model = fit(
        "categorical_features=[0] learning_rate=0.5 n_estimators=40",
        &rows,
    );
    assert_close(&model.values(&rows.x[..2000]), &rows.label[..1000], 0.1);
}

#[test]
fn huber_learns_when_nearly_all_labels_are_equal() {
    let rows = Rows::from_fn(1000, |row| {
        ([row as f64], if row < 950 { 0.0 } else { 500.0 })
    });
    for method in METHODS {
        let model = fit(format!("{method} loss=huber"), &rows);
        assert_close(&model.values(&[10.0, 990.0]), &[0.0, 500.0], 1.0);
    }
}

#[test]
fn huber_stops_early_on_noise() {
    let mut random = Twister::new(3);
    let rows = Rows::from_fn(500, |_| {
        ([random.uniform(), random.uniform()], random.normal())
    });
    let model = fit(
        "loss=huber max_depth=6 n_estimators=300 n_iter_no_change=10",
        &rows,
    );
    assert!(model.stages() < 30, "{}", model.stages());
}

#[test]
fn sparse_missing_values_are_told_from_a_lone_level() {
    let rows = Rows::new([1.0, f64::NAN, f64::NAN, 1.0], [0.0, 1.0, 1.0, 0.0]);
    let sparse = super::api::Sparse::<i32>::compress(gboost::ffi::GB_CSR, &rows.x, 1);
    let model = super::api::Booster::new(format!("{STUMP} categorical_features=[0]"));
    assert_close(
        &model
            .fitted(&sparse.data().with_fields(&rows))
            .values(&rows.x),
        &rows.label,
        1e-9,
    );
}
