//! The ROC and precision-recall curves, and the areas under them.

use super::{Average, Measure, Truth};
use crate::{Error, Result, memory};

/// The weight of the negative and positive rows that score `threshold` or more.
struct Point {
    threshold: f64,
    negative: f64,
    positive: f64,
}

impl Point {
    /// With no rows yet it is 1, as in scikit-learn.
    fn precision(&self) -> f64 {
        match self.positive + self.negative {
            0.0 => 1.0,
            all => self.positive / all,
        }
    }
}

/// A curve with a point for each distinct score, after one at infinity.
pub struct Curve(Vec<Point>);

impl Curve {
    /// `score_of` a row should be higher where its label is `class`.
    pub fn new(truth: &Truth<'_>, class: f64, score_of: &dyn Fn(usize) -> f64) -> Result<Self> {
        let rows = truth.sorted_by(score_of)?;
        let mut points = memory::with_capacity(rows.len() + 1)?;
        let (mut negative, mut positive) = (0.0, 0.0);
        points.push(Point {
            threshold: f64::INFINITY,
            negative,
            positive,
        });
        for tied in rows.chunk_by(|a, b| a.score == b.score) {
            for row in tied {
                match row.label == class {
                    true => positive += row.weight,
                    false => negative += row.weight,
                }
            }
            points.push(Point {
                threshold: tied[0].score,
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

    /// Each point's precision, recall and threshold.
    pub fn precision_recall(&self) -> Result<Vec<f64>> {
        let (_, positive) = self.totals().ok_or_else(one_class)?;
        let rates = |point: &Point| {
            [
                point.precision(),
                point.positive / positive,
                point.threshold,
            ]
        };
        Ok(memory::collect(self.0.iter().map(rates))?.into_flattened())
    }

    /// The average precision if that is the measure, or else the area under the ROC curve.
    fn area_and_support(&self, measure: Measure) -> Option<(f64, f64)> {
        let (negative, positive) = self.totals()?;
        let strip = |ends: &[Point]| {
            if let Measure::AveragePrecision(_) = measure {
                return (ends[1].positive - ends[0].positive) / positive * ends[1].precision();
            }
            let width = (ends[1].negative - ends[0].negative) / negative;
            width * (ends[0].positive + ends[1].positive) / (2.0 * positive)
        };
        Some((self.0.windows(2).map(strip).sum(), positive))
    }

    pub fn area(&self, measure: Measure) -> Result<f64> {
        Ok(self.area_and_support(measure).ok_or_else(one_class)?.0)
    }
}

/// The mean area of each class against the rest, over the classes that have rows.
pub fn one_against_rest(
    truth: &Truth<'_>,
    classes: &[f64],
    probabilities: &[f64],
    measure: Measure,
) -> Result<f64> {
    let curve = |(column, &class): (usize, &f64)| {
        let score_of = |row: usize| probabilities[row * classes.len() + column];
        Curve::new(truth, class, &score_of)
    };
    mean_area(classes.iter().enumerate().map(curve), measure)
}

/// The mean area of the curves that have rows on both sides.
pub fn mean_area(curves: impl Iterator<Item = Result<Curve>>, measure: Measure) -> Result<f64> {
    let is_weighted = matches!(
        measure,
        Measure::RocAuc(Average::Weighted) | Measure::AveragePrecision(Average::Weighted)
    );
    let (mut sum, mut total) = (0.0, 0.0);
    for curve in curves {
        if let Some((area, support)) = curve?.area_and_support(measure) {
            let weight = if is_weighted { support } else { 1.0 };
            sum += weight * area;
            total += weight;
        }
    }
    (total > 0.0).then(|| sum / total).ok_or_else(one_class)
}

fn one_class() -> Error {
    Error::Data(
        "roc_auc, average_precision and their curves need rows of two classes, and the labels hold only one".into(),
    )
}
