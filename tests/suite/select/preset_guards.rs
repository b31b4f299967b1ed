//! Tables on which held-out rows or the recipes mislead, where the preset must not fall behind the
//! defaults.

use super::*;
use gboost::Output;
use gboost::data::Layout;
use gboost::ndarray::{Array2, Axis, concatenate};

/// Numbers in [0, 1).
fn uniform(rows: usize, cols: usize, seed: u64) -> Array2<f64> {
    let values = Table::new((rows * cols).div_ceil(4), seed).x.into_iter();
    Array2::from_shape_vec((rows, cols), values.take(rows * cols).collect()).unwrap()
}

fn labelled<'a>(x: &'a Array2<f64>, label_of: impl Fn(usize) -> f64) -> Dataset<'a> {
    let mut data = Dataset::from_view(x.view()).unwrap();
    fill(&mut data, Field::Label, label_of);
    data
}

/// The preset's test loss over that of the defaults.
fn loss_ratio(params: &str, train: &Dataset<'_>, test: &Dataset<'_>) -> f64 {
    let [chosen, usual] = ["auto", "none"].map(|preset| {
        score(
            &fit(&format!("preset={preset} {params}"), train, None),
            test,
            "loss",
        )
    });
    chosen / usual
}

/// The ratio for noisy classes, with `rows` as the training rows. They get `jitter`, and `extra`
/// as one more column.
fn ratio_with_copies(rows: &[usize], jitter: f64, extra: fn(usize) -> f64) -> f64 {
    let all = uniform(1300, 7, 1);
    let class = |row: usize| f64::from(all[(row, 6)] < 0.15 + 0.7 * all[(row, 0)]);
    let features = |rows: &[usize], jitter: f64| {
        let x = all
            .select(Axis(0), rows)
            .select(Axis(1), &[0, 1, 2, 3, 4, 5]);
        let last = Array2::from_shape_fn((rows.len(), 1), |(row, _)| extra(row));
        concatenate![
            Axis(1),
            x + (uniform(rows.len(), 6, 2) - 0.5) * jitter,
            last
        ]
    };
    let (x, new) = (
        features(rows, jitter),
        features(&Vec::from_iter(700..1300), 0.0),
    );
    let train = labelled(&x, |row| class(rows[row]));
    loss_ratio(
        "loss=log_loss max_depth=2",
        &train,
        &labelled(&new, |row| class(700 + row)),
    )
}

fn three_times() -> Vec<usize> {
    (0..600).map(|row| row % 200).collect()
}

#[test]
fn repeated_and_resampled_rows_share_a_fold() {
    let resampled = uniform(600, 1, 3).map(|draw| (200.0 * draw) as usize);
    for rows in [three_times(), resampled.into_iter().collect()] {
        let ratio = ratio_with_copies(&rows, 0.0, |_| 0.0);
        assert!(ratio < 1.05, "{ratio}");
    }
}

#[test]
fn copies_with_a_differing_column_share_a_fold() {
    let id: fn(usize) -> f64 = |row| row as f64;
    let batch: fn(usize) -> f64 = |row| (row / 200) as f64;
    for (jitter, extra) in [(0.02, id), (0.0, batch)] {
        let ratio = ratio_with_copies(&three_times(), jitter, extra);
        assert!(ratio < 1.05, "{jitter}: {ratio}");
    }
}

#[test]
fn blurred_copies_do_not_reward_learning_by_heart() {
    let ratio = ratio_with_copies(&three_times(), 0.2, |_| 0.0);
    assert!(ratio < 1.05, "{ratio}");
}

#[test]
fn repeats_that_come_again_are_still_learnt() {
    // A price list: the price of each of 30 products cannot be told from the others'.
    let products = uniform(30, 5, 4);
    let rows = Vec::from_iter((0..600).map(|row| row % 30));
    let x = products
        .select(Axis(0), &rows)
        .select(Axis(1), &[0, 1, 2, 3]);
    let data = labelled(&x, |row| products[(row % 30, 4)]);
    assert!(score(&fit("preset=auto", &data, None), &data, "r2") > 0.99);
}

#[test]
fn one_useful_column_is_found_among_noise() {
    let [(x, noise), (new, more)] = [(80, 5), (300, 6)]
        .map(|(rows, seed)| (uniform(rows, 300, seed), uniform(rows, 1, seed + 9)));
    let train = labelled(&x, |row| 10.0 * x[(row, 7)] + noise[(row, 0)]);
    let test = labelled(&new, |row| 10.0 * new[(row, 7)] + more[(row, 0)]);
    // Stumps keep the test quick.
    for params in ["max_depth=1 learning_rate=0.5", "n_estimators=20"] {
        let ratio = loss_ratio(params, &train, &test);
        assert!(ratio < 1.05, "{params}: {ratio}");
    }
}

#[test]
fn the_defaults_win_outright_on_noise_free_thresholds() {
    let x = uniform(300, 4, 7);
    let step = |row: usize, col: usize, at: f64| f64::from(x[(row, col)] > at);
    let data = labelled(&x, |row| 5.0 * step(row, 0, 0.3) + 3.0 * step(row, 1, 0.6));
    let [chosen, usual] = ["preset=auto", ""].map(|params| fit(params, &data, None));
    assert_eq!(chosen.model().unwrap().trees, usual.model().unwrap().trees);
}

#[test]
fn no_fit_is_left_with_half_the_rows_by_two_groups() {
    let (x, new) = (uniform(200, 3, 8), uniform(500, 3, 9));
    let mut x = x;
    // Each group covers half of the useful column's range.
    (0..200).for_each(|row| x[(row, 0)] = (x[(row, 0)] + (row % 2) as f64) / 2.0);
    let mut train = labelled(&x, |row| 4.0 * x[(row, 0)] + x[(row, 1)]);
    fill(&mut train, Field::Group, |row| (row % 2) as f64);
    let test = labelled(&new, |row| 4.0 * new[(row, 0)] + new[(row, 1)]);
    let ratio = loss_ratio("", &train, &test);
    assert!(ratio < 1.05, "{ratio}");
}

#[test]
fn totals_of_counts_and_amounts_balance() {
    let x = uniform(200, 4, 10);
    let weight = |row: usize| 1.0 + (row % 3) as f64;
    for loss in ["poisson", "gamma", "tweedie"] {
        let amount = |row: usize| -(2.0 * x[(row, 0)]).exp() * (1.0 - x[(row, 3)]).ln();
        let label = |row| {
            if loss == "gamma" {
                amount(row)
            } else {
                amount(row).floor()
            }
        };
        let features = x.select(Axis(1), &[0, 1, 2]);
        let mut data = labelled(&features, label);
        fill(&mut data, Field::Weight, weight);
        fill(&mut data, Field::Offset, |row| x[(row, 1)] / 4.0);
        let model = fit(&format!("preset=auto loss={loss}"), &data, None);
        let predicted = model.predict(&data, Output::Value).unwrap();
        let total = |of: &dyn Fn(usize) -> f64| (0..200).map(|row| weight(row) * of(row)).sum();
        assert!(
            is_near(total(&|row| predicted[(row, 0)]), total(&label)),
            "{loss}"
        );
    }
}

#[test]
fn empty_sparse_columns_take_no_part() {
    let mut table = Table::new(100, 11);
    table
        .x
        .column_mut(2)
        .mapv_inplace(|value| (4.0 * value).floor() - 1.0);
    let values = table.x.as_slice().unwrap();
    let offsets = Vec::from_iter((0..=100).map(|row| 4 * row));
    let predict = |cols: usize, used: [i32; 4]| {
        let indices = used.repeat(100);
        let mut data =
            Dataset::from_sparse(Layout::Csr, (100, cols), &offsets, &indices, values).unwrap();
        fill(&mut data, Field::Label, |row| table.y[row]);
        let [a, b, c, _] = used;
        let model = fit(
            &format!(
                "preset=auto categorical_features=[{c}] monotonic_cst={{{b}: 1}} interaction_cst=[[{a}]]"
            ),
            &data,
            None,
        );
        assert_eq!(model.model().unwrap().schema.features.len(), cols);
        model.predict(&data, Output::Value).unwrap()
    };
    assert_eq!(
        predict(200_000, [5, 70_000, 70_001, 199_999]),
        predict(4, [0, 1, 2, 3])
    );
}
