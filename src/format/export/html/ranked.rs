//! Rows in the order of their predictions, boiled down to the few points that a chart needs.

use super::axis::{Axis, Unit};
use super::chart::{self, Mark, Point, Series, along};
use crate::format::export::Text;
use crate::metrics::{Row, Truth};
use crate::{Result, memory};

/// The groups of a calibration chart.
const GROUPS: f64 = 10.0;
/// The least step that a curve shows, as a share of an axis.
const GRAIN: f64 = 0.003;

/// Highest score first. The weights add up to 1.
pub struct Ranked {
    pub rows: Vec<Row>,
    pub mean_label: f64,
}

impl Ranked {
    /// `truth` gives the weights.
    pub fn new(
        truth: &Truth<'_>,
        label_of: &dyn Fn(usize) -> f64,
        score_of: &dyn Fn(usize) -> f64,
    ) -> Result<Self> {
        let labels = &memory::collect((0..truth.rows()).map(label_of))?;
        let (truth, total) = (
            Truth {
                labels,
                targets: 1,
                ..*truth
            },
            truth.total_weight()?,
        );
        let mut rows = truth.sorted_by(score_of)?;
        rows.iter_mut().for_each(|row| row.weight /= total);
        let mean_label = rows.iter().map(|row| row.weight * row.label).sum();
        Ok(Ranked { rows, mean_label })
    }

    /// After each distinct score, the weight so far and its sum of labels.
    fn totals(&self) -> impl Iterator<Item = Point> {
        let ties = self.rows.chunk_by(|a, b| a.score == b.score);
        ties.scan([0.0; 2], |sums, tied| {
            for row in tied {
                *sums = [sums[0] + row.weight, sums[1] + row.weight * row.label];
            }
            Some(*sums)
        })
    }

    /// The points that lie far enough apart to be seen, and the last.
    fn curve(
        &self,
        mut points: Vec<Point>,
        point_of: &dyn Fn(Point) -> Point,
    ) -> Result<Vec<Point>> {
        let mut latest = None;
        for point in self.totals().map(point_of) {
            // Wild weights could make a curve zigzag without end.
            let rise = f64::from(points.len() < 1000);
            let is_near = |last: &Point| {
                (point[0] - last[0]).abs() + rise * (point[1] - last[1]).abs() < GRAIN
            };
            match points.last().is_some_and(is_near) {
                true => latest = Some(point),
                false => {
                    // A long step starts where it should.
                    memory::extend(&mut points, latest.take().into_iter().chain([point]))?;
                }
            }
        }
        memory::extend(&mut points, latest).map(|()| points)
    }

    /// For labels of 0 and 1, false and true positive rates.
    pub fn roc(&self) -> Result<Vec<Point>> {
        let share = self.mean_label;
        self.curve(vec![[0.0; 2]], &|[all, hits]| {
            [(all - hits) / (1.0 - share), hits / share]
        })
    }

    /// Recall and precision, in the steps whose area is the average precision.
    pub fn precision_recall(&self) -> Result<Vec<Point>> {
        let points = self.curve(Vec::new(), &|[all, hits]| {
            [hits / self.mean_label, hits / all]
        })?;
        let starts = [0.0].into_iter().chain(points.iter().map(|point| point[0]));
        let steps = starts
            .zip(&points)
            .map(|(start, &point)| [[start, point[1]], point]);
        Ok(memory::collect(steps)?.into_flattened())
    }

    /// For each hundredth of the weight, the mean label up to there over that of all rows.
    pub fn lift(&self) -> Vec<Point> {
        let (mut points, mut before) = (Vec::new(), [0.0; 2]);
        for after in self.totals() {
            while let share = (points.len() + 1) as f64 / 100.0
                && share <= after[0] + 1e-9
            {
                let within = (share - before[0]) / (after[0] - before[0]);
                let sum = before[1] + within * (after[1] - before[1]);
                points.push([share, sum / share / self.mean_label]);
            }
            before = after;
        }
        points
    }

    /// The mean score and label in about ten groups, which hold equal sums of `size` (1 in all).
    /// Equal scores stay together.
    pub fn groups(&self, size: &dyn Fn(&Row) -> f64) -> Vec<Point> {
        let (mut points, mut sums, mut filled, mut closed) = (Vec::new(), [0.0; 3], 0.0, 0.0);
        let mut ties = self.rows.chunk_by(|a, b| a.score == b.score).peekable();
        while let Some(tied) = ties.next() {
            for row in tied {
                let terms = [row.score, row.label, 1.0];
                (sums.iter_mut().zip(terms)).for_each(|(sum, term)| *sum += row.weight * term);
                filled += size(row);
            }
            let due = (filled * GROUPS + 1e-9).floor().min(GROUPS - 1.0);
            // Equal scores that fill a group have it to themselves.
            let is_full = |tied: &&[Row]| tied.iter().map(size).sum::<f64>() * GROUPS >= 1.0;
            if due > closed || ties.peek().is_none_or(is_full) {
                points.push([sums[0] / sums[2], sums[1] / sums[2]]);
                (sums, closed) = ([0.0; 3], due);
            }
        }
        points
    }

    /// Groups of equal weight.
    pub fn tenths(&self) -> Vec<Point> {
        self.groups(&|row| row.weight)
    }
}

pub fn plot_lift(out: &mut Text, mut series: Vec<Series>, note: &str) -> Result<()> {
    let x = Axis::share("Share of rows, highest prediction first");
    let y = Axis::over(
        "Lift (times the average)",
        Unit::Plain,
        &mut along(&series, 1).chain([0.0, 1.0]),
    );
    series.insert(0, Series::level("Chance", &x, 1.0));
    chart::plot(out, "Lift", [&x, &y], &series, note)
}

/// `names` are those of the axes, which share their range.
pub fn plot_calibration(
    out: &mut Text,
    names: [&str; 2],
    unit: Unit,
    mut series: Vec<Series>,
    note: &str,
) -> Result<()> {
    let x = Axis::over(
        names[0],
        unit,
        &mut along(&series, 0).chain(along(&series, 1)),
    );
    series.insert(0, Series::diagonal("Perfect", &x));
    chart::plot(out, "Calibration", [&x, &x.named(names[1])], &series, note)
}

/// For scores that are not on the scale of the labels.
pub fn plot_labels_by_score(out: &mut Text, ranked: &Ranked) -> Result<()> {
    let series = [Series::new("", Mark::Beads, 0, ranked.tenths())];
    let x = Axis::over("Mean prediction", Unit::Plain, &mut along(&series, 0));
    let y = Axis::over("Mean label", Unit::Plain, &mut along(&series, 1));
    let note = "Each dot is a tenth of the rows, grouped by prediction. The line should rise.";
    chart::plot(out, "Label by prediction", [&x, &y], &series, note)
}
