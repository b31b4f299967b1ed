//! `derived_features`, against plain fits to tables that have those columns appended by hand.

use super::api::{Booster, Sparse, fit};
use super::combinations::awkward_rows;
use super::rows::{MULTICLASS, REGRESSION, Rows, TASKS};
use super::twister::Twister;
use super::{METHODS, assert_close, squared_error};
use gboost::explain::{Dependence, Permutation};
use gboost::ffi::*;
use gboost::model::{Derived, Model, Operation, Tree};
use gboost::ndarray::ArrayView2;
use gboost::select::{self, Folds, SearchOptions};
use gboost::{Dataset, Estimator, Field, Output};
use std::collections::BTreeSet;

/// The label follows x0 / x1 and x2 - x3. The last column is noise.
fn table(rows: usize, seed: u32) -> Rows {
    let mut random = Twister::new(seed);
    let x = random.series(rows * 5, |r| 1.0 + 2.0 * r.uniform());
    let label = |x: &[f64]| (4.0 * x[0] / x[1]).sin() + (3.0 * (x[2] - x[3])).cos() + x[0] - x[1];
    let labels: Vec<f64> = x.chunks(5).map(label).collect();
    Rows::new(x, labels)
}

fn widened(rows: &Rows, derived: &[Derived]) -> Rows {
    let mut wide = Rows {
        cols: rows.cols + derived.len(),
        x: Vec::new(),
        ..rows.clone()
    };
    for row in rows.x.chunks(rows.cols) {
        wide.x.extend(row);
        wide.x.extend(derived.iter().map(|derived| {
            let [a, b] = derived.parents.map(|parent| row[parent as usize]);
            match derived.operation {
                Operation::Sum => a + b,
                Operation::Difference => a - b,
                Operation::Product => a * b,
                Operation::Ratio => a / if b == 0.0 { 0.0 } else { b },
                _ => unreachable!("these tables have no times"),
            }
        }));
    }
    wide
}

fn dataset(rows: &Rows) -> Dataset<'_> {
    let x = ArrayView2::from_shape((rows.len(), rows.cols), &rows.x).unwrap();
    let mut data = Dataset::from_view(x).unwrap();
    data.set(Field::Label, &rows.label).unwrap();
    data
}

fn estimator(model: Model) -> Estimator {
    Estimator::from_model(model, Default::default()).unwrap()
}

fn parents(model: &Model) -> BTreeSet<u32> {
    (model.schema.derived.iter().flat_map(|it| it.parents)).collect()
}

#[test]
fn it_finds_the_formulas_behind_the_label() {
    let (train, test) = table(1500, 1).split(1000);
    let [plain, derived] = [0, 2].map(|count| fit(format!("derived_features={count}"), &train));
    let mut names = estimator(derived.model())
        .texts("derived_features")
        .unwrap()
        .to_vec();
    names.sort();
    assert_eq!(names, ["x[0] / x[1]", "x[2] - x[3]"]);
    let loss = |model: &Booster| squared_error(&model.raw(&test), &test.label);
    assert!(loss(&derived) < 0.2 * loss(&plain));
    for format in ["json", "dot", "html"] {
        let text = String::from_utf8(derived.export(format)).unwrap();
        assert!(names.iter().any(|name| text.contains(name)), "{format}");
    }
}

#[test]
fn every_layout_gives_the_fit_to_columns_appended_by_hand() {
    let (mut random, mut chosen) = (Twister::new(5), 0);
    for (at, task) in TASKS.into_iter().enumerate() {
        let mut rows = awkward_rows(task, &mut random);
        let zeros = rows.x.iter_mut().step_by(5).filter(|value| **value == 0.0);
        zeros.for_each(|zero| *zero = -0.0);
        let params = format!(
            "{} loss={} categorical_features=[2] max_depth=5",
            METHODS[at % 2],
            task.loss
        );
        let own = |stages| format!("{params} derived_features=9 n_estimators={stages}");
        let whole = fit(own(4), &rows);
        let model = whole.model();
        let wide = widened(&rows, &model.schema.derived);
        let by_hand = fit(format!("{params} n_estimators=4"), &wide);
        assert!(model.trees == by_hand.model().trees, "{params}");
        assert!(!parents(&model).contains(&2) && model.schema.derived.len() <= 9);
        chosen += model.schema.derived.len();

        let raw = by_hand.raw(&wide);
        assert!(whole.raw(&rows) == raw && whole.raw_at(&rows, 2) == by_hand.raw_at(&wide, 2));
        let sparse = Sparse::<i32>::compress([GB_CSR, GB_CSC][at / 2 % 2], &rows.x, rows.cols);
        let sparse = sparse.data().with_fields(&rows);
        assert!(whole.predict(&sparse, GB_OUTPUT_RAW) == raw, "{params}");
        let mut resumed = Booster::new(own(2)).fitted(&sparse).reloaded();
        resumed.set_params("n_estimators=4 warm_start=true");
        assert!(resumed.fitted(&sparse).bytes() == whole.bytes(), "{params}");

        let (outputs, scorer) = (model.outputs(), estimator(model));
        for (row, wanted) in raw.chunks(outputs).enumerate() {
            let (offset, mut out) = (rows.offset.chunks(outputs).nth(row), vec![0.0; outputs]);
            (scorer.predict_row(rows.row(row), offset, Output::Raw, &mut out)).unwrap();
            assert_eq!(out, wanted);
        }
    }
    assert!(chosen > 50);
}

#[test]
fn explanations_give_half_to_each_parent() {
    for (task, params) in [(REGRESSION, ""), (MULTICLASS, "multi_strategy=shared")] {
        let rows = task.rows(&mut Twister::new(2), 300, 40);
        let params = format!("{params} loss={} n_estimators=5 max_depth=4", task.loss);
        let own = fit(format!("{params} derived_features=4"), &rows);
        let derived = own.model().schema.derived;
        let by_hand = fit(&params, &widened(&rows, &derived));
        // Where each of 6 columns, 4 derived features and the expected value goes.
        let halves: Vec<[usize; 2]> = ((0..6).map(|at| [at; 2]))
            .chain(derived.iter().map(|it| it.parents.map(|at| at as usize)))
            .chain([[6; 2]])
            .collect();
        assert_eq!(halves.len(), 11);
        let fold = |line: &[f64]| {
            let mut folded = vec![0.0; 7];
            for (value, places) in line.iter().zip(&halves) {
                places.iter().for_each(|&at| folded[at] += value / 2.0);
            }
            folded
        };
        for name in ["feature_importances", "split_counts"] {
            assert_close(&own.get(name), &fold(&by_hand.get(name))[..6], 1e-12);
        }
        for count in [1, 40] {
            let some = rows.take(0..count);
            let wide = widened(&some, &derived);
            let lines =
                |kind| Vec::from_iter(by_hand.predict(&wide.data(), kind).chunks(11).map(fold));
            let found = own.predict(&some.data(), GB_OUTPUT_SHAP);
            assert_close(&found, &lines(GB_OUTPUT_SHAP).concat(), 1e-10);
            let sums: Vec<f64> = found.chunks(7).map(|line| line.iter().sum()).collect();
            assert_close(&sums, &own.raw(&some), 1e-10);
            let mut squares = Vec::new();
            for square in lines(GB_OUTPUT_SHAP_INTERACTION).chunks(11) {
                let column = |at: usize| Vec::from_iter(square.iter().map(|line| line[at]));
                squares.extend((0..7).flat_map(|at| fold(&column(at))));
            }
            assert_close(
                &own.predict(&some.data(), GB_OUTPUT_SHAP_INTERACTION),
                &squares,
                1e-10,
            );
        }
    }
}

#[test]
fn dependence_and_shuffles_reach_a_parent_that_no_split_names() {
    let mut rows = table(400, 3);
    rows.label = rows.x.chunks(5).map(|x| f64::from(x[0] > x[1])).collect();
    let booster = fit("derived_features=1 n_estimators=5 max_depth=1", &rows);
    let (model, data) = (booster.model(), dataset(&rows));
    assert!((model.trees.iter().flat_map(Tree::splits)).all(|split| split.feature == 5));
    let (model, mut out) = (estimator(model), [0.0; 5]);
    let (repeats, seed) = (1, 0);
    (model.permutation_importance(&data, "mse", &Permutation { repeats, seed }, &mut out, None))
        .unwrap();
    assert_eq!(
        out.map(|rise| rise > 0.0),
        [true, true, false, false, false]
    );

    let question = Dependence {
        features: &[1],
        points: &[1.5],
        kind: Output::Raw,
    };
    (model.partial_dependence(Some(&data), &question, &mut out, None)).unwrap();
    let mut held = rows.clone();
    held.x.chunks_mut(5).for_each(|x| x[1] = 1.5);
    assert_close(&out[..1], &[super::mean(booster.raw(&held))], 1e-12);
    let refusal = model.partial_dependence(None, &question, &mut out, None);
    assert!(
        refusal
            .unwrap_err()
            .to_string()
            .contains("derived_features")
    );
}

#[test]
fn constraints_hold_through_the_parents() {
    let (rows, base) = (
        table(400, 4),
        "derived_features=12 max_depth=5 n_estimators=10",
    );
    let monotone = "monotonic_cst=[1, 0, 0, 0, 0]";
    let found = parents(&fit(format!("{base} {monotone}"), &rows).model());
    assert!(!found.is_empty() && !found.contains(&0));
    let mut free = fit(base, &rows);
    free.set_params(&format!("warm_start=true n_estimators=11 {monotone}"));
    (free.try_fit(&rows.data(), None).unwrap_err())
        .assert_is(GB_ERROR_PARAMETER, "derived_features");

    type Allows = fn(&BTreeSet<usize>) -> bool;
    let rules: [(&str, Allows); 3] = [
        ("no_interactions", |path| path.len() <= 1),
        ("pairwise", |path| path.len() <= 2),
        ("[[0, 1, 2], [2, 3, 4]]", |path| {
            path.iter().all(|&at| at <= 2) || path.iter().all(|&at| at >= 2)
        }),
    ];
    for (rule, allows) in rules {
        let model = fit(format!("{base} interaction_cst={rule}"), &rows).model();
        let mut uses_derived = false;
        for tree in &model.trees {
            let mut pending = vec![(0, BTreeSet::new())];
            while let Some((node, mut path)) = pending.pop() {
                assert!(allows(&path), "{rule}: {path:?}");
                if let Some(split) = &tree.nodes[node as usize].split {
                    uses_derived |= split.feature >= 5;
                    path.extend(model.schema.sources(split.feature as usize));
                    pending.extend(split.children.map(|child| (child, path.clone())));
                }
            }
        }
        assert_eq!(uses_derived, rule != "no_interactions");
    }
}

#[test]
fn rows_that_judge_a_fit_play_no_part_in_the_choice() {
    let (train, valid) = table(450, 6).split(300);
    let params = "derived_features=6 n_estimators=4 tree_method=exact";
    let stopped = Booster::new(format!("{params} n_iter_no_change=2")).validated(&train, &valid);
    assert_eq!(stopped.model().schema, fit(params, &train).model().schema);

    let (data, options) = (
        dataset(&train),
        SearchOptions::parse("cv=2 scoring=mse").unwrap(),
    );
    let grid = "derived_features=[0, 1, 6] max_depth=[2, 3]";
    let base = params.parse().unwrap();
    let results = select::search(&base, &data, grid, &options, None, &mut Default::default());
    let folds = Folds::new(&data, &options.split).unwrap();
    for candidate in results.unwrap().candidates {
        for (fold, &score) in (0..).zip(&candidate.test_scores) {
            let is_tested = |row: &usize| folds.as_slice()[*row] == fold;
            let test = train.take((0..300).filter(is_tested));
            let mut model = Booster::new(params);
            model.set_params(&candidate.params);
            let model = model.fitted(&train.take((0..300).filter(|row| !is_tested(row))).data());
            assert_close(
                &[score],
                &[squared_error(&model.raw(&test), &test.label)],
                1e-12,
            );
        }
    }
}

/// Two columns, and a label that says whether the first is the greater.
fn diagonal(rows: usize, seed: u32) -> Rows {
    let x = Twister::new(seed).series(rows * 2, |r| 1.0 + r.uniform());
    let labels: Vec<f64> = x.chunks(2).map(|x| f64::from(x[0] > x[1])).collect();
    Rows::new(x, labels)
}

#[test]
fn a_sample_of_many_rows_keeps_every_class_at_any_thread_count() {
    let mut rows = diagonal(60_000, 7);
    (rows.label[500], rows.label[1500]) = (2.0, 3.0);
    let params = "loss=log_loss derived_features=1 n_estimators=1";
    let [one, two] = [1, 2].map(|threads| fit(format!("{params} n_jobs={threads}"), &rows));
    assert!(one.bytes() == two.bytes());
    assert_eq!(parents(&one.model()), [0, 1].into());
}

#[test]
fn the_preset_finds_them_among_empty_sparse_columns() {
    let mut rows = diagonal(400, 8);
    rows.label = (rows.x.chunks(2).map(|x| (6.0 * (x[0] - x[1])).sin())).collect();
    let (train, test) = rows.split(100);
    // So many empty columns that the preset drops them, and numbers the rest anew.
    let spaced = |rows: &Rows| {
        let x = (rows.x.iter()).flat_map(|&value| [0.0; 2099].into_iter().chain([value]));
        Sparse::<i32>::compress(GB_CSR, &Vec::from_iter(x), 4200)
    };
    let params = "preset=auto derived_features=3 learning_rate=0.5 max_depth=2 n_iter_no_change=2";
    let dense = fit(params, &train);
    let sparse = Booster::new(params).fitted(&spaced(&train).data().with_fields(&train));
    assert_eq!(dense.model().schema.derived.len(), 3);
    assert!(sparse.predict(&spaced(&test).data(), GB_OUTPUT_RAW) == dense.raw(&test));
    let loss = |model: &Booster| squared_error(&model.raw(&test), &test.label);
    assert!(loss(&dense) < 0.5 * loss(&fit("", &train)));
}

#[test]
fn a_custom_loss_and_a_bad_parent_are_refused() {
    let rows = table(100, 9);
    let mut custom = Estimator::new("loss=custom derived_features=1".parse().unwrap());
    let refusal = custom.fit(&dataset(&rows), None, &mut Default::default());
    assert!(
        refusal
            .unwrap_err()
            .to_string()
            .contains("derived_features")
    );
    let mut model = fit("derived_features=1 n_estimators=1", &rows).model();
    model.schema.derived[0].parents[1] = 5;
    assert!(
        model
            .validate()
            .unwrap_err()
            .to_string()
            .contains("parent 5")
    );
}
