//! Training, checked through the C interface against answers that come from elsewhere.

mod api;
mod calendar;
mod callbacks;
mod categories;
mod combinations;
mod defaults;
mod derived;
mod determinism;
mod distributed;
mod extremes;
mod fast;
mod laws;
mod limits;
mod losses;
mod ordinary_inputs;
mod outputs;
mod random_cuts;
mod ranking;
mod regularization;
mod rows;
mod scikit_learn;
mod screening;
mod split_search;
mod stopping;
mod survival;
mod twister;
mod worked_examples;

/// Both ways to propose cuts. On small tables `fast` is `hist`.
const METHODS: [&str; 2] = ["tree_method=exact", "tree_method=hist"];

/// One tree with one split, taken at full size.
const STUMP: &str = "n_estimators=1 max_depth=1 learning_rate=1";

/// The distance from the least value to the greatest.
fn spread(values: &[f64]) -> f64 {
    let high = values.iter().copied().fold(f64::MIN, f64::max);
    high - values.iter().copied().fold(f64::MAX, f64::min)
}

fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let values: Vec<f64> = values.into_iter().collect();
    values.iter().sum::<f64>() / values.len() as f64
}

fn squared_error(found: &[f64], wanted: &[f64]) -> f64 {
    mean(found.iter().zip(wanted).map(|(a, b)| (a - b).powi(2)))
}

/// Describes the first place where two series differ by more than `tolerance`. NaN always differs.
fn mismatch(found: &[f64], wanted: &[f64], tolerance: f64) -> Option<String> {
    assert_eq!(found.len(), wanted.len(), "lengths");
    let near = |i: usize| (found[i] - wanted[i]).abs() <= tolerance;
    let i = (0..found.len()).find(|&i| !near(i))?;
    Some(format!("at {i}: found {}, wanted {}", found[i], wanted[i]))
}

#[track_caller]
fn assert_close(found: &[f64], wanted: &[f64], tolerance: f64) {
    if let Some(place) = mismatch(found, wanted, tolerance) {
        panic!("{place} (tolerance {tolerance:e})");
    }
}
