//! `random_cuts`: where the cuts fall, and what the mean of many such trees gives.

use super::api::fit;
use super::rows::Rows;
use super::twister::Twister;
use super::{METHODS, assert_close, squared_error};
use gboost::model::Rule;

/// The threshold of each of 2,000 stumps. Their steps are too short to change the gradients.
fn thresholds(params: &str, rows: &Rows) -> Vec<f64> {
    let stumps = "n_estimators=2000 max_depth=1 learning_rate=1e-9";
    let model = fit(format!("{params} {stumps}"), rows).model();
    let roots = model.trees.iter().map(|tree| &tree.nodes[0]);
    let threshold = |rule: &Rule| match rule {
        Rule::AtMost(threshold) => *threshold,
        _ => panic!("the feature is numeric"),
    };
    roots
        .map(|root| threshold(&root.split.as_ref().unwrap().rule))
        .collect()
}

fn share_below(thresholds: &[f64], limit: f64) -> f64 {
    thresholds.iter().filter(|&&cut| cut < limit).count() as f64 / thresholds.len() as f64
}

#[test]
fn half_the_cuts_follow_the_rows_and_half_the_values() {
    let rows = Rows::from_fn(101, |i| ([(i as f64 / 100.0).powi(4)], i as f64));
    for method in METHODS {
        let cuts = thresholds(&format!("{method} random_cuts=1"), &rows);
        for rank in [0.2, 0.5, 0.8f64] {
            let value = rank.powi(4);
            assert_close(&[share_below(&cuts, value)], &[(rank + value) / 2.0], 0.035);
        }
    }
}

#[test]
fn the_best_of_the_drawn_cuts_is_made() {
    // The gain rises towards the step at 50, so a cut is far from it only if all 8 draws are.
    let rows = Rows::from_fn(100, |i| ([i as f64], f64::from(i >= 50)));
    for method in METHODS {
        let cuts = thresholds(&format!("{method} random_cuts=8"), &rows);
        let near = share_below(&cuts, 55.0) - share_below(&cuts, 45.0);
        assert_close(&[near], &[1.0 - 0.9f64.powi(8)], 0.035);
    }
}

#[test]
fn missing_values_can_always_be_parted_from_the_rest() {
    for values in [1, 30] {
        let rows = Rows::from_fn(60, |i| match i % 3 {
            0 => ([f64::NAN], 1.0),
            _ => ([(i % values) as f64], 0.0),
        });
        for method in METHODS {
            let params =
                format!("{method} random_cuts=1 max_depth=1 n_estimators=1 learning_rate=1");
            assert_close(&fit(params, &rows).raw(&rows), &rows.label, 1e-9);
        }
    }
}

#[test]
fn a_smooth_function_of_few_rows_is_learned_better() {
    let mut random = Twister::new(1);
    let [train, test] = [100, 2000].map(|count| {
        Rows::from_fn(count, |_| {
            let x: [f64; 4] = std::array::from_fn(|_| random.uniform());
            (x, x[0] * x[1] + x[2] - x[3])
        })
    });
    let error = |params| squared_error(&fit(params, &train).raw(&test), &test.label);
    assert!(error("n_estimators=200 random_cuts=1") < 0.7 * error("n_estimators=200"));
}
