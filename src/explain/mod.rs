//! What a model has learned: importances, SHAP values and partial dependence.
//!
//! Whatever a derived feature earns goes half to each of its parents.

mod dependence;
mod grid;
mod permutation;
mod shap;
#[cfg(test)]
mod tests;

pub use dependence::Dependence;
pub use grid::dependence_grid;
pub use permutation::Permutation;
pub use shap::shap;
pub(crate) use shap::shap_output;

use crate::data::Dataset;
use crate::model::{Model, Split, Tree};
use crate::predict::{Reader, Source};
use crate::threads::{self, Team};
use crate::{Result, hooks::Cancel, memory};

/// Each feature's part of the gain of all splits. They sum to 1, or are all 0.
pub fn gain_importances(model: &Model) -> Result<Vec<f64>> {
    let mut gains = sum_by_feature(model, |split| split.gain)?;
    let total: f64 = gains.iter().sum();
    for gain in &mut gains {
        *gain = if total > 0.0 && total.is_finite() {
            *gain / total
        } else {
            0.0
        };
    }
    Ok(gains)
}

/// The number of splits on each feature.
pub fn split_counts(model: &Model) -> Result<Vec<f64>> {
    sum_by_feature(model, |_| 1.0)
}

fn sum_by_feature(model: &Model, amount: fn(&Split) -> f64) -> Result<Vec<f64>> {
    model.validate()?;
    let (schema, own) = (&model.schema, model.schema.features.len());
    let mut sums = memory::filled(schema.width(), 0.0)?;
    for split in model.trees.iter().flat_map(Tree::splits) {
        sums[split.feature as usize] += amount(split);
    }
    for derived in own..schema.width() {
        for parent in schema.sources(derived) {
            sums[parent] += 0.5 * sums[derived];
        }
    }
    sums.truncate(own);
    Ok(sums)
}

/// Each child's share of the training weight, or halves if there was none.
#[inline]
fn shares(tree: &Tree, split: &Split) -> [f64; 2] {
    // Halved, so that the sum cannot overflow.
    let [left, right] = (split.children).map(|child| 0.5 * tree.nodes[child as usize].weight);
    match left + right {
        0.0 => [0.5; 2],
        total => [left / total, right / total],
    }
}

/// Adds `times` each value to its sum.
#[inline]
fn add_scaled(sums: &mut [f64], values: &[f64], times: f64) {
    for (sum, value) in sums.iter_mut().zip(values) {
        *sum += times * value;
    }
}

/// One feature of every row, as the model sees it.
fn read_feature(source: Source<'_>, feature: usize) -> Result<Vec<f64>> {
    let (mut values, features) = (memory::filled(source.rows(), 0.0)?, [feature]);
    let mut reader = Reader::new(source, &features)?;
    reader.seek(0..source.rows())?;
    reader.read(0, &mut values);
    Ok(values)
}

/// Threads for scoring all of `data` many times over, one scoring to a thread.
fn team_for<'a>(data: &Dataset<'_>, scorings: usize, n_jobs: i32, cancel: Cancel<'a>) -> Team<'a> {
    const ROWS_PER_THREAD: usize = 5_000;
    let useful = scorings.min(scorings.saturating_mul(data.rows()) / ROWS_PER_THREAD);
    Team::new(threads::count(n_jobs, useful), cancel)
}
