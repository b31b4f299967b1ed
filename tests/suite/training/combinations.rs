//! Random mixtures of parameters on awkward columns, where features meet in ways no one planned.

use super::api::{Booster, Sparse};
use super::mismatch;
use super::rows::{MULTICLASS, Rows, Task, every_setting};
use super::twister::Twister;
use gboost::ffi::{GB_CSC, GB_CSR};

/// Each is used in a third of the fits.
const OPTIONS: [&[&str]; 16] = [
    &["max_depth=1", "max_depth=7", "max_depth=none"],
    &["max_leaf_nodes=2", "max_leaf_nodes=20"],
    &["min_samples_leaf=5", "min_samples_leaf=0.3"],
    &["min_weight_fraction_leaf=0.02"],
    &["min_hessian_leaf=0.5"],
    &[
        "min_impurity_decrease=0.001",
        "ccp_alpha=0.001",
        "min_impurity_split=0.01",
    ],
    &["l2_regularization=3"],
    &["l1_regularization=0.5"],
    &["max_features=2", "max_features_per_tree=0.5"],
    &[
        "interaction_cst=pairwise",
        "interaction_cst=[[0, 2], [2, 3]]",
    ],
    &["max_bins=2", "max_bins=17"],
    &["tail_bins=0.3", "tail_bins=1"],
    &["random_cuts=1", "random_cuts=32"],
    &["learning_rate=1"],
    &["init=zero"],
    &["categorical_features=[2]", "categorical_features=[2, 3, 5]"],
];

pub fn mixture(task: Task, random: &mut Twister) -> String {
    let mut chosen = vec!["n_estimators=3"];
    for choices in OPTIONS {
        chosen.extend(choices.get(random.below(3 * choices.len())));
    }
    if task != MULTICLASS && random.uniform() < 0.25 {
        chosen.push("monotonic_cst=[1, -1, 0, 0, 0, 0]");
    }
    chosen.join(" ")
}

pub fn awkward_rows(task: Task, random: &mut Twister) -> Rows {
    let count = [60, 300, 1200][random.below(3)];
    let values = [3, 40, 700][random.below(3)];
    let mut rows = task.rows(random, count, values);
    for column in 0..6 {
        let oddities = [f64::NAN, f64::NAN, -1.0, 0.0, f64::INFINITY, -f64::INFINITY];
        // Infinities only in the columns that are never categorical.
        let odd = oddities[random.below(if column < 2 { 6 } else { 4 })];
        let share = [0.0, 0.05, 0.5, 0.97][random.below(4)];
        for value in rows.x.iter_mut().skip(column).step_by(6) {
            *value = if random.uniform() < share {
                odd
            } else {
                *value
            };
        }
    }
    if random.uniform() < 0.5 {
        rows.weight = random.series(count, |r| r.coin(0.9) * r.normal().exp());
    }
    if random.uniform() < 0.3 {
        let outputs = if task == MULTICLASS { 3 } else { 1 };
        rows.offset = random.series(count * outputs, |r| 0.3 * r.normal());
    }
    rows
}

/// Training sends rows down its trees by their bins, and scoring by their values.
#[test]
fn the_saved_model_scores_rows_as_training_did() {
    let mut failures = Vec::new();
    for (task, params, mut random) in every_setting() {
        let Some(loss) = task.row_loss() else {
            continue;
        };
        for _ in 0..15 {
            let rows = awkward_rows(task, &mut random);
            let (train, valid) = rows.split(rows.len() * 3 / 4);
            let params = format!("{params} {}", mixture(task, &mut random));
            let booster = Booster::new(&params).validated(&train, &valid).reloaded();
            for (series, rows) in [("train_score", &train), ("validation_score", &valid)] {
                let wanted = rows.mean_loss(&booster.raw(rows), loss);
                let place = mismatch(&booster.get(series)[2..], &[wanted], 1e-7 * (1.0 + wanted));
                failures.extend(place.map(|place| format!("{params}: {series} {place}")));
            }
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
}

#[test]
fn sparse_input_and_a_warm_start_change_nothing() {
    let mut failures = Vec::new();
    for (task, params, mut random) in every_setting() {
        for layout in [GB_CSR, GB_CSC].repeat(5) {
            let rows = awkward_rows(task, &mut random);
            let subsample = [1.0, 0.5][random.below(2)];
            let params = format!(
                "{params} subsample={subsample} {}",
                mixture(task, &mut random)
            );
            let sparse = Sparse::<i32>::compress(layout, &rows.x, rows.cols);
            let sparse = sparse.data().with_fields(&rows);
            let mut resumed = Booster::new(&params).fitted(&sparse);
            let mut whole = Booster::new(&params);
            resumed.set_params("n_estimators=5 warm_start=true");
            whole.set_params("n_estimators=5");
            if resumed.fitted(&sparse).bytes() != whole.fitted(&rows.data()).bytes() {
                failures.push(params);
            }
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
}
