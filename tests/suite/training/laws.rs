//! Pairs of fits that must agree, for every loss, method and criterion.

use super::api::{Booster, Data, Element, Sparse, fit};
use super::rows::{RANKING, Rows, every_setting};
use super::{assert_close, spread};
use gboost::ffi::{GB_CSC, GB_CSR};

fn bytes_of(params: &str, rows: &Rows, features: Data<'_>) -> Vec<u8> {
    Booster::new(params)
        .fitted(&features.with_fields(rows))
        .bytes()
}

fn bytes_as<T: Element>(params: &str, rows: &Rows) -> Vec<u8> {
    let x: Vec<T> = rows.x.iter().map(|&value| T::from_f64(value)).collect();
    bytes_of(params, rows, Data::row_major(&x, rows.cols))
}

fn sparse_bytes(params: &str, rows: &Rows) -> Vec<Vec<u8>> {
    let both_widths = |layout| {
        let narrow = Sparse::<i32>::compress(layout, &rows.x, rows.cols);
        let wide = Sparse::<i64>::compress(layout, &rows.x, rows.cols);
        [narrow.data(), wide.data()].map(|data| bytes_of(params, rows, data))
    };
    [GB_CSR, GB_CSC].map(both_widths).concat()
}

#[test]
fn every_type_gives_the_same_model() {
    let types = [
        bytes_as::<f32>,
        bytes_as::<i8>,
        bytes_as::<i16>,
        bytes_as::<i32>,
        bytes_as::<i64>,
        bytes_as::<u8>,
        bytes_as::<u16>,
        bytes_as::<u32>,
        bytes_as::<u64>,
    ];
    for (task, params, mut random) in every_setting() {
        let (rows, params) = (task.rows(&mut random, 150, 100), params + " n_estimators=3");
        let wanted = bytes_as::<f64>(&params, &rows);
        assert_eq!(
            types.map(|bytes| bytes(&params, &rows) == wanted),
            [true; 9]
        );
    }
}

#[test]
fn every_layout_gives_the_same_model() {
    for (task, params, mut random) in every_setting() {
        // More values than bins, on both sides of zero, and some missing.
        let mut rows = task.rows(&mut random, 700, 2000);
        for value in rows.x.iter_mut().filter(|value| **value != 0.0) {
            *value = if random.uniform() < 0.05 {
                f64::NAN
            } else {
                *value - 500.0
            };
        }
        let params = params + " n_estimators=3 max_depth=4 subsample=0.8";
        let columns: Vec<Vec<f64>> = (0..6).map(|column| rows.column(column)).collect();
        let column_major = columns.concat();
        let backwards: Vec<f64> = rows.x.iter().rev().copied().collect();
        let spaced: Vec<f64> = rows.x.iter().flat_map(|&value| [value, -1.0]).collect();
        let layouts = [
            Data::strided(&column_major, 0, (700, 6), (1, 700)),
            Data::strided(&backwards, 700 * 6 - 1, (700, 6), (-6, -1)),
            Data::strided(&spaced, 0, (700, 6), (12, 2)),
            columns.iter().fold(Data::table(700), |table, column| {
                table.with_column(column, None)
            }),
        ];
        let mut found = layouts.map(|data| bytes_of(&params, &rows, data)).to_vec();
        found.extend(sparse_bytes(&params, &rows));
        let wanted = bytes_as::<f64>(&params, &rows);
        assert_eq!(
            found
                .iter()
                .map(|bytes| *bytes == wanted)
                .collect::<Vec<_>>(),
            [true; 8]
        );
    }
}

#[test]
fn nearly_empty_sparse_columns_give_the_dense_model() {
    for (task, params, mut random) in every_setting() {
        let mut rows = task.rows(&mut random, 400, 20);
        let widened = |i| {
            let extra = random.series(34, |r| r.coin(0.03) * (r.below(9) as f64 - 3.0));
            [rows.row(i), &extra].concat()
        };
        (rows.x, rows.cols) = ((0..400).flat_map(widened).collect(), 40);
        let params = params + " n_estimators=3 max_depth=6 categorical_features=[2, 11]";
        let wanted = bytes_as::<f64>(&params, &rows);
        assert!(
            sparse_bytes(&params, &rows)
                .iter()
                .all(|bytes| *bytes == wanted)
        );
    }
}

#[track_caller]
fn assert_same_scores(one: &Booster, other: &Booster, rows: &Rows) {
    let wanted = other.raw(rows);
    assert!(spread(&wanted) > 0.1);
    assert_close(&one.raw(rows), &wanted, 1e-6 * spread(&wanted));
    assert_close(&one.get("train_score"), &other.get("train_score"), 1e-6);
}

#[test]
fn integer_weights_equal_repeated_rows() {
    for (task, params, mut random) in every_setting().filter(|(task, ..)| *task != RANKING) {
        for extra in ["", "l2_regularization=2 min_weight_fraction_leaf=0.031"] {
            let rows = task.rows(&mut random, 200, 100);
            let copies = random.series(200, |r| r.below(5) as f64);
            let repeated = rows.take((0..200).flat_map(|i| vec![i; copies[i] as usize]));
            let params = format!("{params} n_estimators=10 {extra}");
            let weighted = fit(&params, &rows.weighted(copies));
            assert_same_scores(&weighted, &fit(&params, &repeated), &repeated);
        }
    }
}

#[test]
fn the_order_of_rows_does_not_matter() {
    for (task, params, mut random) in every_setting().filter(|(task, ..)| *task != RANKING) {
        let rows = task.rows(&mut random, 601, 1000);
        let shuffled = rows.take((0..601).map(|i| i * 137 % 601));
        let params = params + " n_estimators=6";
        assert_same_scores(&fit(&params, &shuffled), &fit(&params, &rows), &rows);
    }
}

#[test]
fn histograms_equal_the_exact_method_when_every_value_has_a_bin() {
    for (task, params, mut random) in every_setting().filter(|(_, p, _)| p.contains("exact")) {
        let mut rows = task.rows(&mut random, 500, 200);
        rows.weight = random.series(500, |r| 0.5 + r.uniform());
        rows.x
            .iter_mut()
            .step_by(17)
            .for_each(|value| *value = f64::NAN);
        for shape in [
            "max_depth=4",
            "max_depth=none max_leaf_nodes=9 min_samples_leaf=7",
        ] {
            let exact = format!("{params} n_estimators=6 {shape}");
            let binned = fit(exact.replace("exact", "hist"), &rows);
            assert_same_scores(&binned, &fit(exact, &rows), &rows);
        }
    }
}

#[test]
fn a_warm_start_equals_one_fit() {
    for (task, params, mut random) in every_setting() {
        for extra in ["", "subsample=0.6 max_features=3 categorical_features=[2]"] {
            let rows = task.rows(&mut random, 300, if extra.is_empty() { 1000 } else { 12 });
            let whole = fit(format!("{params} {extra} n_estimators=7"), &rows);
            let begun = fit(format!("{params} {extra} n_estimators=3"), &rows);
            for mut resumed in [begun.reloaded(), begun] {
                resumed.set_params("warm_start=true n_estimators=7");
                let resumed = resumed.fitted(&rows.data());
                assert_eq!(resumed.raw(&rows), whole.raw(&rows));
                assert_eq!(resumed.model().history, whole.model().history);
            }
        }
    }
}

#[test]
fn a_constant_offset_is_absorbed_by_the_start_value() {
    for (task, params, mut random) in every_setting().filter(|(task, ..)| *task != RANKING) {
        let mut rows = task.rows(&mut random, 200, 100);
        // Whole multiples of 2^-20, so that a row tied with its score stays tied.
        rows.label
            .iter_mut()
            .for_each(|y| *y = (*y * 1_048_576.0).ceil() / 1_048_576.0);
        rows.weight = random.series(200, |r| 0.5 + r.uniform());
        let params = params + " n_estimators=5";
        let wanted = fit(&params, &rows).values(&rows.x);
        rows.offset = vec![2.0; wanted.len() * if task.classes > 2 { task.classes } else { 1 }];
        let found = fit(&params, &rows).predict(&rows.data(), gboost::ffi::GB_OUTPUT_VALUE);
        assert_close(&found, &wanted, 1e-6);
    }
}
