//! Model bytes do not depend on the number of threads or on the instruction set. Teams larger than
//! the machine are tested in `src/boost/tests.rs`.

use super::METHODS;
use super::api::{Booster, Sparse};
use super::rows::{BINARY, MULTICLASS, REGRESSION, Rows, TASKS, Task};
use super::twister::Twister;
use gboost::ffi::GB_CSR;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::process::Command;

/// Enough that binning, growing and the losses all share their work out.
const ROWS: usize = 70_000;
const CHILD: &str = "GBOOST_TEST_PRINT_DIGESTS";

/// Weighted rows with gaps, and few values in columns 2 and 4.
pub fn large(task: Task, rows: usize) -> Rows {
    let mut random = Twister::new(1);
    let mut table = task.rows(&mut random, rows, 5000);
    for row in table.x.chunks_mut(6) {
        row[1] = if random.uniform() < 0.1 {
            f64::NAN
        } else {
            row[1]
        };
        (row[2], row[4]) = ((row[2] / 100.0).floor(), (row[4] / 2500.0).floor());
    }
    table.weighted(random.series(rows, |r| 0.5 + r.uniform()))
}

/// One line for each of many fits: its parameters and a hash of the model's bytes.
fn digests(n_jobs: usize) -> Vec<String> {
    let mut lines = Vec::new();
    let mut record = |params: &str, data: &super::api::Data<'_>| {
        for method in METHODS.into_iter().chain(["tree_method=fast"]) {
            let params = format!("{method} n_estimators=2 {params}");
            let mut hasher = DefaultHasher::new();
            Booster::new(format!("{params} n_jobs={n_jobs}"))
                .fitted(data)
                .bytes()
                .hash(&mut hasher);
            lines.push(format!("digest {:x} {params}", hasher.finish()));
        }
    };
    for task in TASKS {
        record(
            &format!("loss={} criterion=newton", task.loss),
            &large(task, ROWS).data(),
        );
    }
    let options = [
        (
            BINARY,
            "max_depth=9 subsample=0.6 max_features=3 categorical_features=[2]",
        ),
        (
            REGRESSION,
            "max_depth=none max_leaf_nodes=40 monotonic_cst=[1,-1,0,0,0,0]",
        ),
        (MULTICLASS, "multi_strategy=shared"),
        (
            MULTICLASS,
            "n_iter_no_change=1 class_weight=balanced max_features_per_tree=4",
        ),
    ];
    for (task, params) in options {
        record(
            &format!("loss={} {params}", task.loss),
            &large(task, ROWS).weighted([]).data(),
        );
    }
    let rows = large(BINARY, ROWS);
    let sparse = Sparse::<i32>::compress(GB_CSR, &rows.x, rows.cols);
    record(
        "loss=log_loss max_depth=6",
        &sparse.data().with_fields(&rows),
    );
    record("derived_features=5", &large(REGRESSION, 3000).data());
    // Wide enough for work to be shared by feature, and tall enough for bins to come from a sample.
    let mut random = Twister::new(2);
    for (rows, cols) in [(1500, 300), (260_000, 1)] {
        let x = random.series(rows * cols, Twister::normal);
        record(
            "max_depth=4",
            &Rows::new(x, random.series(rows, Twister::normal)).data(),
        );
    }
    lines
}

/// The level is read once in a process, so each is tried in a child that runs this test alone.
fn digests_in_child(level: &str, n_jobs: usize) -> Vec<String> {
    let name = "training::determinism::bytes_are_the_same_at_any_thread_count_and_simd_level";
    let output = Command::new(std::env::current_exe().unwrap())
        .args(["--exact", name, "--nocapture"])
        .env("GBOOST_SIMD", level)
        .env(CHILD, n_jobs.to_string())
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    let text = String::from_utf8(output.stdout).unwrap();
    text.lines()
        .filter(|line| line.starts_with("digest "))
        .map(String::from)
        .collect()
}

#[test]
fn bytes_are_the_same_at_any_thread_count_and_simd_level() {
    if let Ok(n_jobs) = std::env::var(CHILD) {
        return println!("{}", digests(n_jobs.parse().unwrap()).join("\n"));
    }
    let wanted = digests(1);
    for (level, n_jobs) in [("avx512", 2), ("avx2", 2), ("baseline", 1)] {
        let found = digests_in_child(level, n_jobs);
        assert_eq!(found.len(), wanted.len());
        let differing: Vec<_> = found.iter().zip(&wanted).filter(|(a, b)| a != b).collect();
        assert!(
            differing.is_empty(),
            "{level} on {n_jobs} threads: {differing:#?}"
        );
    }
}
