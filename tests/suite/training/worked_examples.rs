//! Fits whose answers were worked by hand or published.

use super::api::{Booster, fit};
use super::rows::{Rows, friedman1};
use super::twister::Twister;
use super::{METHODS, assert_close, mean, squared_error};
use gboost::model::{Rule, Tree};

const PLAIN_STUMPS: &str = "max_depth=1 learning_rate=1 init=zero";

fn root_cuts(booster: &Booster) -> Vec<f64> {
    let cut = |tree: &Tree| match tree.nodes[0].split.as_ref().map(|split| &split.rule) {
        Some(Rule::AtMost(threshold)) => *threshold,
        other => panic!("the root's rule is {other:?}"),
    };
    booster.model().trees.iter().map(cut).collect()
}

#[test]
fn two_stumps_on_five_rows() {
    let rows = Rows::new([1.0, 2.0, 3.0, 4.0, 5.0], [0.0, 0.0, 2.0, 2.0, 4.0]);
    for method in METHODS {
        let booster = fit(format!("{method} {PLAIN_STUMPS} n_estimators=2"), &rows);
        assert_eq!(root_cuts(&booster), [2.5, 4.5]);
        assert_close(&booster.get("train_score"), &[8.0 / 15.0, 4.0 / 45.0], 1e-8);
        let thirds = [-1.0, -1.0, 7.0, 7.0, 12.0].map(|count| count / 3.0);
        assert_close(&booster.values(&rows.x), &thirds, 1e-8);
    }
}

/// The boosting tree example of Li Hang, "Statistical Learning Methods".
#[test]
fn six_stumps_on_ten_rows() {
    let labels = [5.56, 5.70, 5.91, 6.40, 6.80, 7.05, 8.90, 8.70, 9.00, 9.05];
    let rows = Rows::from_fn(10, |i| ([i as f64 + 1.0], labels[i]));
    for method in METHODS {
        let booster = fit(format!("{method} {PLAIN_STUMPS} n_estimators=6"), &rows);
        assert_eq!(root_cuts(&booster), [6.5, 3.5, 6.5, 4.5, 6.5, 2.5]);
        let sums = [1.9300, 0.8007, 0.4780, 0.3056, 0.2289, 0.1722];
        assert_close(
            &booster.get("train_score"),
            &sums.map(|sum| sum / 10.0),
            5e-6,
        );
    }
}

#[test]
fn twin_columns_share_the_splits() {
    let rows = Rows::from_fn(5, |i| {
        ([1.0, 2.0].map(|x| x + 2.0 * i as f64), i as f64 + 1.0)
    });
    for method in METHODS {
        let booster = fit(method, &rows);
        let value = booster.values(&[5.0, 5.0])[0];
        assert!((2.2..=2.85).contains(&value), "{value}");
        let first_share = |seed| fit(format!("{method} random_state={seed}"), &rows);
        let shares = (0..20).map(|seed| first_share(seed).get("feature_importances")[0]);
        assert_close(&[mean(shares)], &[0.5], 0.1);
    }
}

/// scikit-learn's `make_hastie_10_2(random_state=0)`.
fn hastie() -> Rows {
    let mut random = Twister::new(0);
    Rows::from_fn(12_000, |_| {
        let x: [f64; 10] = std::array::from_fn(|_| random.normal());
        (x, (x.iter().map(|v| v * v).sum::<f64>() - 9.34).signum())
    })
}

#[test]
fn hastie_accuracy() {
    let (train, test) = hastie().split(2000);
    let published = [
        ("loss=log_loss max_depth=1 learning_rate=1", 0.913),
        ("loss=log_loss", 0.881),
        ("loss=exponential", 0.8803),
    ];
    // 255 bins cannot hold 2,000 values, so the histogram method's cuts differ a little.
    for (method, tolerance) in METHODS.into_iter().zip([1e-3, 1e-2]) {
        for (params, wanted) in published {
            let found = fit(format!("{method} {params}"), &train).values(&test.x);
            let accuracy = mean(
                found
                    .iter()
                    .zip(&test.label)
                    .map(|(a, b)| f64::from(a == b)),
            );
            assert_close(&[accuracy], &[wanted], tolerance);
        }
    }
}

#[test]
fn friedman_test_error() {
    let (train, test) = friedman1().split(200);
    for method in METHODS {
        let found = fit(format!("{method} max_depth=1"), &train).values(&test.x);
        assert_close(&[squared_error(&found, &test.label)], &[5.0092], 5e-5);
    }
}
