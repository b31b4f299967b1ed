//! `tree_method=fast`, on tables large enough that it draws rows and coarsens bins.

use super::api::{Booster, Sparse, fit};
use super::determinism::large;
use super::rows::{BINARY, MULTICLASS, REGRESSION, Rows, TASKS, log_loss};
use super::twister::Twister;
use super::{assert_close, squared_error};
use gboost::ffi::GB_CSR;

const ROWS: usize = 60_000;
const FAST: &str = "tree_method=fast criterion=newton max_depth=4";

#[test]
fn it_is_the_default_on_large_tables() {
    for task in [BINARY, MULTICLASS] {
        let rows = large(task, ROWS);
        let [auto, fast, hist] = ["auto", "fast", "hist"].map(|method| {
            fit(
                format!("loss=log_loss n_estimators=3 tree_method={method}"),
                &rows,
            )
            .raw(&rows)
        });
        assert!(auto == fast && fast != hist);
    }
}

#[test]
fn a_warm_start_after_a_load_equals_one_fit() {
    for task in TASKS {
        let rows = large(task, ROWS);
        let params = |stages| format!("{FAST} loss={} n_estimators={stages}", task.loss);
        let mut first = fit(params(3), &rows).reloaded();
        first.set_params("warm_start=true n_estimators=6");
        let continued = first.fitted(&rows.data());
        assert!(
            continued.raw(&rows) == fit(params(6), &rows).raw(&rows),
            "{}",
            task.loss
        );
    }
}

#[test]
fn a_warm_start_follows_the_sample_as_it_grows() {
    let rows = large(REGRESSION, 21_000);
    // Rows are drawn for the first 22 stages.
    let params = |stages| format!("{FAST} learning_rate=1 n_estimators={stages}");
    let mut first = fit(params(15), &rows).reloaded();
    first.set_params("warm_start=true n_estimators=25");
    assert!(first.fitted(&rows.data()).raw(&rows) == fit(params(25), &rows).raw(&rows));
}

#[test]
fn sparse_rows_give_the_dense_model() {
    let rows = large(MULTICLASS, ROWS);
    let params = format!("{FAST} loss=log_loss n_estimators=4");
    let sparse = Sparse::<i32>::compress(GB_CSR, &rows.x, rows.cols);
    let from_sparse = Booster::new(&params).fitted(&sparse.data().with_fields(&rows));
    assert!(from_sparse.raw(&rows) == fit(&params, &rows).raw(&rows));
}

#[test]
fn leaves_limits_and_scores_are_those_of_all_rows() {
    let rows = large(REGRESSION, ROWS);
    let fitted = fit(
        format!("{FAST} n_estimators=1 learning_rate=1 min_samples_leaf=900"),
        &rows,
    );
    let (model, raw) = (fitted.model(), fitted.raw(&rows));
    let tree = &model.trees[0];
    let mut sums = vec![[0.0; 3]; tree.nodes.len()];
    for (row, raw) in raw.iter().enumerate() {
        let (sums, weight) = (
            &mut sums[tree.leaf(|column| rows.row(row)[column])],
            rows.weight_of(row),
        );
        *sums = [
            sums[0] + 1.0,
            sums[1] + weight,
            sums[2] + weight * (rows.label[row] - raw),
        ];
    }
    assert!(tree.leaf_count() > 4);
    for (node, [count, weight, residual]) in tree.nodes.iter().zip(sums) {
        if node.split.is_none() {
            assert!(count >= 900.0);
            assert_close(
                &[node.weight / weight, residual / weight],
                &[1.0, 0.0],
                1e-6,
            );
        }
    }
    let loss = rows.mean_loss(&raw, |label, raw| (label - raw[0]).powi(2));
    assert_close(&fitted.get("train_score"), &[loss], 1e-9 * loss);
}

/// `fast`'s test loss over `hist`'s, on normal features.
fn loss_ratio(loss: &str, label: fn(&[f64], &mut Twister) -> f64) -> f64 {
    let mut random = Twister::new(5);
    let x = random.series(2 * ROWS * 8, Twister::normal);
    let labels: Vec<f64> = x.chunks(8).map(|row| label(row, &mut random)).collect();
    let (train, test) = Rows::new(x, labels).split(ROWS);
    let [fast, hist] = ["fast", "hist"].map(|method| {
        let params = format!(
            "{} loss={loss} min_samples_leaf=20 l2_regularization=1",
            FAST.replace("fast", method)
        );
        let raw = fit(params, &train).raw(&test);
        match loss {
            "log_loss" => test.mean_loss(&raw, log_loss),
            _ => squared_error(&raw, &test.label),
        }
    });
    fast / hist
}

#[test]
fn sharp_steps_are_found() {
    let ratio = loss_ratio("squared_error", |row, random| {
        let steps = row
            .iter()
            .zip(0..)
            .map(|(x, at)| f64::from(*x > 0.13 * f64::from(at) - 0.5));
        steps.sum::<f64>() + 0.3 * random.normal()
    });
    assert!(ratio < 1.02, "{ratio}");
}

#[test]
fn a_rare_event_in_a_tail_is_found() {
    let ratio = loss_ratio("log_loss", |row, random| {
        random.coin(if row[2] > 2.8 { 0.8 } else { 0.005 })
    });
    assert!(ratio < 1.02, "{ratio}");
}
