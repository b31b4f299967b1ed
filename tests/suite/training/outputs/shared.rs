//! One tree for all outputs.

use super::{Problem, assert_close, assert_fails, every_kind, flat};
use crate::training::api::{Booster, Sparse, fit};
use crate::training::determinism::large;
use crate::training::rows::{MULTICLASS, Rows, log_loss};
use crate::training::twister::Twister;
use gboost::ffi::GB_CSR;
use gboost::hooks::Hooks;
use gboost::ndarray::{Axis, s};

const CLASSES: &str = "loss=log_loss multi_strategy=shared";

#[test]
fn it_is_the_default_but_for_classes() {
    for (loss, problem, outputs) in every_kind(100) {
        let model = problem.fit(format!("{loss} n_estimators=2"));
        let trees = &model.model().unwrap().trees;
        assert!(trees.len() == 2 && trees[1].outputs == (0..outputs));
    }
    let rows = large(MULTICLASS, 100);
    let trees = |params| {
        fit(format!("{params} n_estimators=2"), &rows)
            .model()
            .trees
            .len()
    };
    assert_eq!([trees("loss=log_loss"), trees(CLASSES)], [6, 2]);
}

#[test]
fn each_leaf_takes_every_class_s_newton_step_on_all_its_rows() {
    let rows = large(MULTICLASS, 45_000);
    for method in ["exact", "hist", "fast criterion=newton"] {
        let params = "n_estimators=2 l2_regularization=3 categorical_features=[2]";
        let fitted = fit(format!("{CLASSES} {params} tree_method={method}"), &rows);
        let (tree, before) = (&fitted.model().trees[1], fitted.raw_at(&rows, 1));
        let leaves = fitted.predict(&rows.data(), gboost::ffi::GB_OUTPUT_LEAF);
        let mut sums = vec![[[0.0; 2]; 3]; tree.nodes.len()];
        for (row, raw) in before.chunks(3).enumerate() {
            let total: f64 = raw.iter().map(|raw| raw.exp()).sum();
            for (class, sums) in sums[leaves[2 * row + 1] as usize].iter_mut().enumerate() {
                let (p, weight) = (raw[class].exp() / total, rows.weight_of(row));
                sums[0] += weight * (f64::from(rows.label[row] == class as f64) - p);
                sums[1] += weight * 1.5 * p * (1.0 - p);
            }
        }
        assert!(tree.leaf_count() > 4);
        for node in (0..sums.len()).filter(|&node| tree.nodes[node].split.is_none()) {
            let steps = sums[node].map(|[gradient, hessian]| 0.1 * gradient / (hessian + 3.0));
            assert_close(tree.values(node), &steps, 1e-9);
        }
    }
}

#[test]
fn scores_are_those_of_the_model_in_the_bag_and_out_of_it() {
    let (train, valid) = large(MULTICLASS, 3000).split(2000);
    let params = |stages| format!("{CLASSES} subsample=0.5 n_estimators={stages}");
    let fitted = Booster::new(params(6)).validated(&train, &valid);
    let loss = valid.mean_loss(&fitted.raw(&valid), log_loss);
    assert_close(&fitted.get("validation_score")[5..], &[loss], 1e-12);
    // A warm start scores every row afresh.
    let mut first = fit(params(3), &train).reloaded();
    first.set_params("warm_start=true n_estimators=6");
    assert!(first.fitted(&train.data()).raw(&valid) == fitted.raw(&valid));
}

#[test]
fn sparse_rows_give_the_dense_model() {
    let (rows, params) = (large(MULTICLASS, 3000), format!("{CLASSES} n_estimators=4"));
    let sparse = Sparse::<i32>::compress(GB_CSR, &rows.x, rows.cols);
    let from_sparse = Booster::new(&params).fitted(&sparse.data().with_fields(&rows));
    assert!(from_sparse.raw(&rows) == fit(&params, &rows).raw(&rows));
}

#[test]
fn a_thousand_classes_are_learnt() {
    let rows = Rows::from_fn(2000, |row| ([(row / 2) as f64], (row / 2) as f64));
    let fitted = fit(format!("{CLASSES} n_estimators=3 max_depth=none"), &rows);
    assert_eq!(fitted.values(&rows.x), rows.label);
}

#[test]
fn targets_on_very_different_scales_are_all_learnt() {
    let scales = [1e-12, 1.0, 1e12];
    let label = |random: &mut Twister, x: &[f64], target: usize| {
        scales[target] * ((6.0 * x[target]).sin() + 0.1 * random.normal())
    };
    let (train, test) = (
        Problem::new(1, 1500, 3, label),
        Problem::new(2, 500, 3, label),
    );
    let errors = test.values(&train.fit("n_estimators=200")) - &test.y;
    let relative = errors.pow2().mean_axis(Axis(0)).unwrap() / test.y.var_axis(Axis(0), 0.0);
    assert!(relative.iter().all(|&share| share < 0.04), "{relative}");
}

#[test]
fn targets_that_are_learnt_make_way_for_the_rest() {
    let label = |_: &mut Twister, x: &[f64], target: usize| match target {
        0 => (9.0 * x[0]).sin(),
        1 => 1e9,
        _ => f64::from(x[1 + target % 2] > 0.5),
    };
    let problem = Problem::new(1, 1000, 8, label);
    for params in ["init=none", "init=zero l2_regularization=1"] {
        let errors = problem.values(&problem.fit(params)) - &problem.y;
        let share = errors.pow2().column(0).mean().unwrap() / problem.y.column(0).var(0.0);
        assert!(share < 0.02, "{share}");
    }
}

#[test]
fn one_huge_label_leaves_the_other_rows_their_digits() {
    for loss in ["squared_error", "expectile alpha=0.5"] {
        let mut problem = Problem::new(1, 40, 2, |random, _, _| random.uniform());
        problem.y[[0, 1]] = 1e18;
        let params = "n_estimators=1 init=zero learning_rate=1 max_depth=none";
        let values = problem.values(&problem.fit(format!("loss={loss} {params}")));
        let rest =
            |table: &gboost::ndarray::Array2<f64>| flat(&table.slice(s![1.., ..]).to_owned());
        assert_close(&rest(&values), &rest(&problem.y), 1e-9);
    }
}

#[test]
fn monotone_constraints_hold_for_every_output() {
    let problem = Problem::new(1, 600, 3, |random, x, target| {
        [1.0, 0.0, -1.0][target] * x[0] + (9.0 * x[0]).sin() + x[1] + random.normal()
    });
    let mut line = problem.rows(0..200);
    for (row, mut x) in line.x.outer_iter_mut().enumerate() {
        x.assign(&gboost::ndarray::array![row as f64 / 200.0, 0.4, 0.6]);
    }
    for strategy in super::STRATEGIES {
        let model = problem.fit(format!("{strategy} n_estimators=30 monotonic_cst=[1,0,0]"));
        let rises = line.values(&model).diff(1, Axis(0));
        assert!(rises.iter().all(|&rise| rise >= 0.0));
        assert!(rises.column(0).sum() > 0.3);
    }
    let normal =
        Problem::uneven(1, 50).try_fit("loss=normal monotonic_cst=[1,0,0]", None, Hooks::default());
    assert_fails(normal, "monotonic_cst");
}

#[test]
fn a_warm_start_keeps_the_strategy() {
    let rows = large(MULTICLASS, 200);
    let mut model = fit(format!("{CLASSES} n_estimators=2"), &rows);
    model.set_params("warm_start=true n_estimators=3 multi_strategy=separate");
    let failure = model.try_fit(&rows.data(), None).unwrap_err();
    failure.assert_is(gboost::ffi::GB_ERROR_PARAMETER, "multi_strategy");
    model.set_params("multi_strategy=auto");
    assert_eq!(model.fitted(&rows.data()).model().trees.len(), 3);
}
