//! Errors of predicted values.

use super::{Row, Truth};
use crate::{Error, Result};

pub fn mean_squared_error(truth: &Truth<'_>, values: &[f64]) -> Result<f64> {
    truth.mean(|row| square(truth.labels[row] - values[row]))
}

pub fn mean_absolute_error(truth: &Truth<'_>, values: &[f64]) -> Result<f64> {
    truth.mean(|row| (truth.labels[row] - values[row]).abs())
}

/// A label of 0 counts as epsilon, as in scikit-learn.
pub fn mean_absolute_percentage_error(truth: &Truth<'_>, values: &[f64]) -> Result<f64> {
    let labels = truth.labels;
    truth.mean(|row| (labels[row] - values[row]).abs() / labels[row].abs().max(f64::EPSILON))
}

/// Where the weight divides evenly between two errors, it is their mean.
pub fn median_absolute_error(truth: &Truth<'_>, values: &[f64]) -> Result<f64> {
    let total = truth.total_weight()?;
    let rows = truth.sorted_by(&|row| (truth.labels[row] - values[row]).abs())?;
    // Weights such as 0.1 divide evenly only up to their rounding.
    let slack = 4.0 * f64::EPSILON * total;
    let first_past = |weight: f64| {
        let (mut sum, mut lost) = (0.0, 0.0);
        let past = rows.iter().find(|row| {
            let (before, term) = (sum, row.weight + lost);
            sum += term;
            lost = term - (sum - before);
            sum > weight
        });
        past.unwrap_or(&rows[rows.len() - 1]).score
    };
    Ok(first_past(0.5 * total - slack).midpoint(first_past(0.5 * total + slack)))
}

/// The covariance of the labels with the ranks of the scores, over that with their own ranks. That
/// is the ratio of the two Lorenz curves' areas and, for two classes, 2 AUC - 1.
pub fn normalized_gini(truth: &Truth<'_>, scores: &[f64]) -> Result<f64> {
    let total = truth.total_weight()?;
    let mean = truth.mean(|row| truth.labels[row])?;
    let covariance = |rows: &[Row]| {
        let (mut before, mut sum) = (0.0, 0.0);
        for tied in rows.chunk_by(|a, b| a.score == b.score) {
            let share: f64 = tied.iter().map(|row| row.weight / total).sum();
            let excess = tied
                .iter()
                .map(|row| row.weight / total * (row.label - mean));
            sum += (0.5 - before - 0.5 * share) * excess.sum::<f64>();
            before += share;
        }
        sum
    };
    let best = truth.sorted_by(&|row| truth.labels[row])?;
    if best[0].label == best[best.len() - 1].label {
        return Err(Error::Data(
            "gini needs labels that differ, and all are the same".into(),
        ));
    }
    Ok(covariance(&truth.sorted_by(&|row| scores[row])?) / covariance(&best) + 0.0)
}

/// With constant labels it is 1 for a perfect prediction and otherwise 0, as in scikit-learn.
pub fn r2(truth: &Truth<'_>, values: &[f64]) -> Result<f64> {
    let error = mean_squared_error(truth, values)?;
    if truth.rows() < 2 {
        return Err(Error::Data(
            "r2 needs at least 2 rows: use mse or mae for one".into(),
        ));
    }
    // Measured from a label, constant labels have no variance at all, whatever the rounding.
    let least = truth
        .counted()
        .fold(f64::INFINITY, |least, row| least.min(truth.labels[row]));
    let mean = truth.mean(|row| truth.labels[row] - least)?;
    Ok(
        match truth.mean(|row| square(truth.labels[row] - least - mean))? {
            0.0 => f64::from(error == 0.0),
            variance => 1.0 - error / variance,
        },
    )
}

fn square(value: f64) -> f64 {
    value * value
}
