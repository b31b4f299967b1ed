//! How far a model's predicted amounts lie from the labels.

use super::axis::{Axis, Unit, figure, percent};
use super::chart::{self, Mark, Point, Series, along};
use super::ranked::{Ranked, plot_calibration, plot_labels_by_score, plot_lift};
use super::{Trial, sample};
use crate::format::export::Text;
use crate::math::normal_tail;
use crate::metrics::{Evaluation, Kind, Truth};
use crate::objective::column;
use crate::params::Loss;
use crate::{Result, memory};

/// The most targets that get charts of their own.
pub const MOST_TARGETS: usize = 3;
const MOST_DOTS: usize = 1500;
const BARS: usize = 40;
const MOST_LEVELS: usize = 25;

/// The weight in each of some equal stretches of an axis, as an outline. It leaves out the rest.
fn histogram(truth: &Truth<'_>, x: &Axis, value_of: &dyn Fn(usize) -> f64) -> Result<Vec<Point>> {
    let (mut bars, total) = ([0.0; BARS], truth.total_weight()?);
    for row in truth.counted().filter(|&row| x.holds(value_of(row))) {
        let bar = (x.place(value_of(row)) * BARS as f64) as usize;
        bars[bar.min(BARS - 1)] += truth.weight(row) / total;
    }
    let edge = |bar: usize| x.low + (x.high - x.low) * (bar as f64 / BARS as f64);
    let outline = |bar| {
        [
            [edge(bar), 0.0],
            [edge(bar), bars[bar]],
            [edge(bar + 1), bars[bar]],
            [edge(bar + 1), 0.0],
        ]
    };
    Ok((0..BARS).flat_map(outline).collect())
}

fn residuals(out: &mut Text, truth: &Truth<'_>, (name, values): (&str, &[f64])) -> Result<()> {
    let rows = sample(truth.weights, truth.rows(), MOST_DOTS)?;
    let dots = |y_of: &dyn Fn(usize) -> f64| {
        let points = rows
            .iter()
            .map(|&row| [values[row as usize], y_of(row as usize)]);
        memory::collect(points).map(|points| [Series::new("", Mark::Dots, 0, points)])
    };
    let shown = match rows.len() < truth.counted().count() {
        true => format!(
            "Each dot is one of {} sampled rows.",
            figure(rows.len() as f64)
        ),
        false => "Each dot is a row.".into(),
    };
    let series = dots(&|row| truth.labels[row])?;
    let x = Axis::over_most(name, Unit::Plain, memory::collect(along(&series, 0))?);
    let y = Axis::over_most("Actual", Unit::Plain, memory::collect(along(&series, 1))?);
    let ends = [x.low.max(y.low), x.high.min(y.high)];
    let diagonal =
        (ends[0] < ends[1]).then(|| Series::guide("Perfect", [ends[0]; 2], [ends[1]; 2]));
    let series = Vec::from_iter(series.into_iter().chain(diagonal));
    chart::plot(out, "Actual against predicted", [&x, &y], &series, &shown)?;

    let residual = |row: usize| truth.labels[row] - values[row];
    let series = dots(&residual)?;
    let errors = memory::collect(along(&series, 1).chain([0.0]))?;
    let y = Axis::over_most("Residual (actual − predicted)", Unit::Plain, errors);
    let series = Vec::from_iter(
        series
            .into_iter()
            .chain([Series::level("Perfect", &x, 0.0)]),
    );
    let note = "A bend shows a bias, and a fan shows errors that grow with the prediction.";
    chart::plot(out, "Residuals", [&x, &y], &series, note)?;

    let series = [Series::new(
        "",
        Mark::Area,
        0,
        histogram(truth, &y, &residual)?,
    )];
    let heights = Axis::over("Share of rows", Unit::Percent, &mut along(&series, 1));
    let outside = match truth.mean(|row| f64::from(!y.holds(residual(row))))? {
        0.0 => String::new(),
        share => format!(" {} of the rows lie beyond the axis.", percent(share)),
    };
    let note = format!(
        "The mean residual is {}.{outside}",
        figure(truth.mean(residual)?)
    );
    chart::plot(out, "Spread of residuals", [&y, &heights], &series, &note)
}

/// The share of the labels that lie under each of some predicted quantiles.
fn coverage(out: &mut Text, points: Vec<Point>) -> Result<()> {
    let axes = [
        &Axis::share("Level of the predicted quantile"),
        &Axis::share("Share of labels at or below it"),
    ];
    let series = [
        Series::guide("Perfect", [0.0; 2], [1.0; 2]),
        Series::new("Model", Mark::Beads, 0, points),
    ];
    let note = "A line flatter than the diagonal means that intervals are too narrow.";
    chart::plot(out, "Calibration", axes, &series, note)
}

/// The same for one quantile, in groups of like predictions.
fn coverage_by_tenth(
    out: &mut Text,
    truth: &Truth<'_>,
    (name, values): (&str, &[f64]),
    level: f64,
) -> Result<()> {
    let ranked = Ranked::new(
        truth,
        &|row| f64::from(truth.labels[row] <= values[row]),
        &|row| values[row],
    )?;
    let points = ranked.tenths();
    let x = Axis::over(name, Unit::Plain, &mut points.iter().map(|point| point[0]));
    let series = [
        Series::level("Perfect", &x, level),
        Series::new("Model", Mark::Beads, 0, points),
    ];
    let note = format!(
        "Each dot is a tenth of the rows, grouped by prediction. In all, {} lie at or below it.",
        percent(ranked.mean_label)
    );
    chart::plot(
        out,
        "Calibration",
        [&x, &Axis::share("Share of labels at or below it")],
        &series,
        &note,
    )
}

/// `table` holds the model's values, and `truth` one target, which `output` predicts.
fn one_target(
    out: &mut Text,
    all: &Evaluation<'_>,
    truth: &Truth<'_>,
    table: &[f64],
    output: usize,
) -> Result<()> {
    let (loss, levels, width) = (all.loss(), &all.own_loss.levels, all.predictions.width);
    let level = levels
        .get(if all.kind() == Kind::Levels {
            output
        } else {
            0
        })
        .map_or(0.5, |&level| level);
    let name = match loss {
        Some(Loss::Quantile) => format!("Predicted {level} quantile"),
        Some(Loss::Expectile) => format!("Predicted {level} expectile"),
        Some(Loss::AbsoluteError) => "Predicted median".into(),
        Some(Loss::Normal) => "Predicted mean".into(),
        _ => "Predicted".into(),
    };
    let values = &column(table, width, output)?[..];
    let ranked = Ranked::new(truth, &|row| truth.labels[row], &|row| values[row])?;
    if loss != Some(Loss::Custom) {
        residuals(out, truth, (&name, values))?;
    }
    match (loss, all.kind()) {
        (Some(Loss::Quantile), Kind::Levels) => {
            let below = |output: usize| {
                let share =
                    truth.mean(|row| f64::from(truth.labels[row] <= table[row * width + output]));
                Ok([levels[output], share?])
            };
            let shown = (0..width.min(levels.len())).step_by(width.div_ceil(MOST_LEVELS));
            coverage(out, memory::try_collect(shown.map(below))?)?;
        }
        (_, Kind::Normal) => {
            let level_of = |row: usize| {
                1.0 - normal_tail((truth.labels[row] - values[row]) / table[2 * row + 1])
                    .probability
            };
            let found = memory::collect((0..truth.rows()).map(level_of))?;
            let below = |level: f64| Ok([level, truth.mean(|row| f64::from(found[row] <= level))?]);
            coverage(
                out,
                memory::try_collect((1..20).map(|step| below(f64::from(step) / 20.0)))?,
            )?;
        }
        (Some(Loss::Quantile), _) => coverage_by_tenth(out, truth, (&name, values), level)?,
        (Some(Loss::AbsoluteError), _) => coverage_by_tenth(out, truth, (&name, values), 0.5)?,
        (Some(Loss::Expectile | Loss::Custom), _) => plot_labels_by_score(out, &ranked)?,
        _ => {
            let series = vec![Series::new("Model", Mark::Beads, 0, ranked.tenths())];
            let note = "Each dot is a tenth of the rows, grouped by prediction. Above the diagonal, the model predicts too little.";
            plot_calibration(
                out,
                ["Mean predicted", "Mean actual"],
                Unit::Plain,
                series,
                note,
            )?;
        }
    }
    if ranked.mean_label > 0.0 && ranked.rows.iter().all(|row| row.label >= 0.0) {
        let note =
            "How much higher the labels are, on average, among the rows that the model puts first.";
        plot_lift(
            out,
            vec![Series::new("Model", Mark::Line, 0, ranked.lift())],
            note,
        )?;
    }
    Ok(())
}

/// Of several levels, the one nearest the median.
pub fn middle(levels: &[f64]) -> usize {
    let distance = |at: &usize| (levels[*at] - 0.5).abs();
    (0..levels.len())
        .min_by(|a, b| distance(a).total_cmp(&distance(b)))
        .unwrap_or(0)
}

pub fn write(out: &mut Text, trial: &Trial<'_>, all: &Evaluation<'_>) -> Result<()> {
    let (targets, width) = (all.truth.targets, all.predictions.width);
    // An import may have outputs whose meaning is not known.
    if all.kind() == Kind::Amounts && width != targets {
        return Ok(());
    }
    let table = all.predictions.linked()?;
    for target in 0..targets.min(MOST_TARGETS) {
        trial.check()?;
        let truth = Truth {
            labels: &column(all.truth.labels, targets, target)?,
            targets: 1,
            ..all.truth
        };
        let output = match all.kind() {
            Kind::Levels => middle(&all.own_loss.levels).min(width - 1),
            _ => target,
        };
        let heading = match targets {
            1 => "Errors".into(),
            _ => format!("Errors of target {target}, of 0 to {}", targets - 1),
        };
        let lead = format!(
            "The mean label is {}.",
            figure(truth.mean(|row| truth.labels[row])?)
        );
        chart::section(out, &heading, &lead, &mut |out| {
            one_target(out, all, &truth, &table, output)
        })?;
    }
    Ok(())
}
