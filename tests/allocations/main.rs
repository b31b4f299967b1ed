//! Each large allocation of a call fails in turn. Each time, the call must give `GB_ERROR_MEMORY`
//! and free what it took. This is a program of its own because it replaces the allocator.
#![cfg(target_os = "linux")]
#![allow(unsafe_code)]

mod allocator;
mod calls;

use allocator::{alone, fail_each, fail_each_on_threads};
use calls::*;
use gboost::ffi::{GB_OUTPUT_SHAP, GB_OUTPUT_SHAP_INTERACTION, GB_OUTPUT_SURVIVAL};

/// Enough that a byte for each makes a large allocation.
const MANY: usize = 36_000;
const DEEP: &str = "max_depth=none n_estimators=1";

fn tall() -> Table {
    Table::dense(MANY, 3)
}

fn wide() -> Table {
    Table::dense(12, 9000)
}

fn sparse() -> Table {
    Table::sparse(600, MANY, 16)
}

fn cohort() -> Table {
    tall().with(c"event", |row, _| f64::from(row % 3 > 0))
}

fn text() -> Table {
    Table::text(MANY, 9000)
}

/// Makes a test of each line.
macro_rules! cases {
    ($($name:ident: $check:expr;)*) => {$(
        #[test]
        fn $name() {
            let _alone = alone();
            $check
        }
    )*};
}

fn fits(table: Table, params: &str) {
    fail_each(|| fit(&table, params));
}

/// Reads a file whose second column is text, and fits a stream.
fn reads(rows: usize, cols: usize, options: &str) {
    let cell = |row: usize, col| match (row, col) {
        (0, _) => format!("c{col}"),
        (_, 1) => format!("level {}", row % 5000),
        _ => (row * (col + 7) % 1001).to_string(),
    };
    let line = |row| Vec::from_iter((0..cols).map(|col| cell(row, col))).join(",") + "\n";
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, String::from_iter((0..=rows).map(line))).unwrap();
    let path = file.path().to_str().unwrap();
    fail_each(|| read(path, &format!("{options} n_jobs=1")));
}

/// Fits to one table, and makes a call on another of the same columns.
fn scores(
    train: Table,
    params: &str,
    table: Table,
    call: fn(&Owned<gboost::ffi::gb_model>, &Table, &mut [f64]) -> i32,
) {
    let (model, mut out) = (fitted(&train, params), vec![0.0; 1 << 20]);
    fail_each(|| call(&model, &table, &mut out));
}

cases! {
    fit_dense: fits(tall(), "tree_method=hist");
    fit_exact: fits(tall(), "tree_method=exact");
    fit_sampled_and_stopped: fits(tall().with(c"weight", |_, draw| draw), "tree_method=hist subsample=0.9 n_iter_no_change=1 validation_fraction=0.3");
    fit_huber: fits(tall().with(c"offset", |_, draw| draw), "tree_method=hist loss=huber");
    fit_classes: fits(tall().classes(3), "tree_method=hist loss=log_loss class_weight=balanced n_estimators=1 n_iter_no_change=1");
    fit_many_classes: fits(Table::dense(300, 2).classes(100), "loss=log_loss n_estimators=1");
    fit_targets: fits(tall().targets(2), "tree_method=hist loss=cross_entropy n_estimators=1 n_iter_no_change=1 scoring=f1_macro validation_fraction=0.3");
    fit_many_targets: fits(Table::dense(12, 1).targets(4200), "n_estimators=1 max_depth=1");
    fit_levels: fits(Table::dense(300, 2), &format!("loss=quantile n_estimators=1 alpha={:?}", Vec::from_iter((1..20).map(|level| f64::from(level) / 20.0))));
    fit_normal: fits(tall(), "tree_method=hist loss=normal n_estimators=1");
    fit_cox: fits(cohort(), "tree_method=hist loss=cox n_estimators=1");
    fit_aft: fits(cohort(), "tree_method=hist loss=aft n_estimators=1 n_iter_no_change=1 scoring=concordance validation_fraction=0.3");
    fit_ranking: fits(tall().classes(3).with(c"group", |row, _| (row / 4) as f64), "tree_method=hist loss=lambdarank");
    fit_wide: fits(wide(), "tree_method=hist max_features=0.5 max_features_per_tree=0.9");
    fit_wide_exact: fits(wide(), "tree_method=exact");
    fit_sparse: fits(sparse(), "tree_method=hist");
    fit_sparse_exact: fits(sparse(), "tree_method=exact");
    fit_deep: fits(Table::dense(9000, 2), &format!("{DEEP} tree_method=exact ccp_alpha=1e-12"));
    fit_deep_best_first: fits(Table::dense(9000, 2), &format!("{DEEP} tree_method=hist max_leaf_nodes=5000 loss=quantile monotonic_cst=[1,0]"));
    fit_many_stages: fits(Table::dense(12, 1), "n_estimators=4200 max_depth=1");
    fit_derived: fits(Table::sparse(9000, 2, 1), "tree_method=hist derived_features=2");
    fit_categories: fits(text(), "tree_method=hist");
    fit_preset: fits(Table::dense(9000, 2), "preset=auto max_depth=2");
    fit_preset_ordered: fits(Table::dense(9000, 2), "preset=auto ordered=true loss=quantile n_estimators=2 n_iter_no_change=1 validation_fraction=0.5");
    fit_preset_sparse: fits(Table::sparse(100, 9000, 8), "preset=auto max_depth=2");
    read_tall: reads(MANY, 4, "label=c1 weight=c0 group=c2 id=c2");
    read_wide: reads(3, 9000, "label=c0");
    read_stream: reads(MANY, 3, "label=c0 stream=true");
    fit_continued: {
        let table = tall();
        let model = fitted(&table, "tree_method=hist");
        fail_each(|| continue_fit(&model, &table));
    };

    search_dense: {
        let table = tall().classes(2);
        fail_each(|| search(&table, "tree_method=hist loss=log_loss", c"max_depth=[1, 2]", c"cv=2 scoring=roc_auc"));
    };
    search_many_candidates: {
        let table = Table::dense(12, 1);
        fail_each(|| search(&table, "max_depth=1", c"n_estimators=range(1, 41) random_state=range(0, 40)", c"cv=2"));
    };

    predict_dense: scores(Table::dense(2000, 3), "max_depth=6 n_estimators=12", tall(), predict);
    predict_wide: scores(wide(), "n_estimators=100 max_features=3", Table::dense(300, 9000), predict);
    predict_sparse: scores(sparse(), "", sparse(), predict);
    predict_categories: scores(text(), "tree_method=hist", text(), predict);
    shap_deep: scores(Table::dense(9000, 2), DEEP, Table::dense(20, 2), shap::<GB_OUTPUT_SHAP>);
    shap_sparse: scores(sparse(), "", Table::sparse(20, MANY, 16), shap::<GB_OUTPUT_SHAP>);
    shap_interactions: scores(Table::dense(2000, 30), DEEP, Table::dense(20, 30), shap::<GB_OUTPUT_SHAP_INTERACTION>);
    predict_cox: scores(cohort(), "tree_method=hist loss=cox survival_times=[0.5, 1]", tall(), shap::<GB_OUTPUT_SURVIVAL>);
    save_and_load_cox: scores(cohort(), "tree_method=hist loss=cox", tall(), |model, _, _| round_trip(model));
    evaluate_dense: scores(tall(), "tree_method=hist", tall(), |model, table, _| evaluate(model, table, c"mae"));
    evaluate_classes: scores(tall().classes(2), "tree_method=hist loss=log_loss", tall().classes(2), |model, table, _| evaluate(model, table, c"roc_auc"));
    save_and_load_deep: scores(Table::dense(9000, 2), DEEP, tall(), |model, _, _| round_trip(model));
    save_and_load_categories: scores(text(), "tree_method=hist", tall(), |model, _, _| round_trip(model));

    threaded_fit: {
        let table = tall();
        fail_each_on_threads(|| fit(&table, "tree_method=hist n_estimators=1 n_jobs=2"));
    };
    threaded_sparse_fit: {
        let table = sparse();
        fail_each_on_threads(|| fit(&table, "tree_method=hist n_estimators=1 n_jobs=2"));
    };
    threaded_search: {
        let table = Table::dense(9000, 2);
        fail_each_on_threads(|| search(&table, "tree_method=hist n_estimators=1 n_jobs=2", c"", c"cv=2"));
    };
}
