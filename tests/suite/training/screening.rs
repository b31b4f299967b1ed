//! `screened_features`.

use super::api::{Booster, fit};
use super::rows::Rows;
use super::squared_error;
use super::twister::Twister;
use gboost::model::Tree;
use std::collections::BTreeSet;

/// The label follows columns 5 and 40 of 60.
fn table() -> (Rows, Rows) {
    let mut random = Twister::new(3);
    let x = random.series(600 * 60, |r| r.uniform());
    let label = |x: &[f64]| 3.0 * x[5] - 3.0 * x[40] + random.uniform();
    let labels: Vec<f64> = x.chunks(60).map(label).collect();
    Rows::new(x, labels).split(100)
}

fn split_on(model: &Booster) -> BTreeSet<u32> {
    let trees = model.model().trees;
    let splits = trees.iter().flat_map(Tree::splits);
    splits.map(|split| split.feature).collect()
}

#[test]
fn only_the_best_columns_and_derived_features_are_split_on() {
    let (train, test) = table();
    let [all, two] = ["", "screened_features=2"].map(|params| fit(params, &train));
    assert_eq!(split_on(&two), [5, 40].into());
    let loss = |model: &Booster| squared_error(&model.raw(&test), &test.label);
    assert!(loss(&two) < loss(&all));

    let drawn = fit(
        "screened_features=2 derived_features=1 max_features_per_tree=1",
        &train,
    );
    assert_eq!(split_on(&drawn), [5, 40, 60].into());
    assert!(fit("screened_features=60", &train).model().trees == all.model().trees);
}

#[test]
fn a_warm_start_keeps_to_the_same_columns() {
    let (train, params) = (table().0, "screened_features=4 derived_features=2");
    let mut resumed = fit(format!("{params} n_estimators=3"), &train).reloaded();
    resumed.set_params("n_estimators=9 warm_start=true");
    let whole = fit(format!("{params} n_estimators=9"), &train);
    assert!(resumed.fitted(&train.data()).bytes() == whole.bytes());
}
