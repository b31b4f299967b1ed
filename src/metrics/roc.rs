//! The ROC curve and the area under it.

use super::{Average, Truth};
use crate::{Error, Result, memory};

/// The weight of the negative and positive rows that score `threshold` or more.
struct Point {
    threshold: f64,
    negative: f64,
    positive: f64,
}

/// A curve with a point for each distinct score, after one at infinity.
pub struct Curve(Vec<Point>);

impl Curve {
    /// `score_of` a row should be higher where its label is `class`.
    pub fn new(truth: &Truth<'_>, class: f64, score_of: &dyn Fn(usize) -> f64) -> Result<Self> {
        let signed_weight = |row: usize| {
            truth.weight(row)
                * if truth.labels[row] == class {
                    1.0
                } else {
                    -1.0
                }
        };
        let mut rows = memory::collect(
            truth
                .counted()
                .map(|row| (score_of(row) + 0.0, signed_weight(row))),
        )?;
        // Sorting by weight too makes the sums independent of the order of the rows.
        rows.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then_with(|| a.1.total_cmp(&b.1)));
        let mut points = memory::with_capacity(rows.len() + 1)?;
        let (mut negative, mut positive) = (0.0, 0.0);
        points.push(Point {
            threshold: f64::INFINITY,
            negative,
            positive,
        });
        for tied in rows.chunk_by(|a, b| a.0 == b.0) {
            for &(_, weight) in tied {
                negative -= weight.min(0.0);
                positive += weight.max(0.0);
            }
            points.push(Point {
                threshold: tied[0].0,
                negative,
                positive,
            });
        }
        Ok(Curve(points))
    }

    /// The total negative and positive weight, unless one of them is 0.
    fn totals(&self) -> Option<(f64, f64)> {
        let last = self
            .0
            .last()
            .filter(|last| last.negative > 0.0 && last.positive > 0.0)?;
        Some((last.negative, last.positive))
    }

    /// Each point's false positive rate, true positive rate and threshold.
    pub fn points(&self) -> Result<Vec<f64>> {
        let (negative, positive) = self.totals().ok_or_else(one_class)?;
        let rates = |point: &Point| {
            [
                point.negative / negative,
                point.positive / positive,
                point.threshold,
            ]
        };
        Ok(memory::collect(self.0.iter().map(rates))?.into_flattened())
    }

    fn area_and_support(&self) -> Option<(f64, f64)> {
        let (negative, positive) = self.totals()?;
        let strip = |ends: &[Point]| {
            let width = (ends[1].negative - ends[0].negative) / negative;
            width * (ends[0].positive + ends[1].positive) / (2.0 * positive)
        };
        Some((self.0.windows(2).map(strip).sum(), positive))
    }

    pub fn area(&self) -> Result<f64> {
        Ok(self.area_and_support().ok_or_else(one_class)?.0)
    }
}

/// The mean area of each class against the rest, over the classes that have rows.
pub fn one_against_rest(
    truth: &Truth<'_>,
    classes: &[f64],
    probabilities: &[f64],
    average: Average,
) -> Result<f64> {
    let curve = |(column, &class): (usize, &f64)| {
        let score_of = |row: usize| probabilities[row * classes.len() + column];
        Curve::new(truth, class, &score_of)
    };
    mean_area(classes.iter().enumerate().map(curve), average)
}

/// The mean area of the curves that have rows on both sides.
pub fn mean_area(curves: impl Iterator<Item = Result<Curve>>, average: Average) -> Result<f64> {
    let (mut sum, mut total) = (0.0, 0.0);
    for curve in curves {
        if let Some((area, support)) = curve?.area_and_support() {
            let weight = if average == Average::Weighted {
                support
            } else {
                1.0
            };
            sum += weight * area;
            total += weight;
        }
    }
    (total > 0.0).then(|| sum / total).ok_or_else(one_class)
}

fn one_class() -> Error {
    Error::Data(
        "roc_auc and roc_curve need rows of two classes, and the labels hold only one".into(),
    )
}
