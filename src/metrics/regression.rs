//! Errors of predicted values.

use super::Truth;
use crate::{Error, Result};

pub fn mean_squared_error(truth: &Truth<'_>, values: &[f64]) -> Result<f64> {
    truth.mean(|row| square(truth.labels[row] - values[row]))
}

pub fn mean_absolute_error(truth: &Truth<'_>, values: &[f64]) -> Result<f64> {
    truth.mean(|row| (truth.labels[row] - values[row]).abs())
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
