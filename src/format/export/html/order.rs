//! How well a model orders rows: within queries, or by the time that they survive.

use super::axis::{Axis, Unit};
use super::chart::{self, Mark, Point, Series, along};
use super::ranked::{Ranked, plot_labels_by_score};
use super::{Trial, sample};
use crate::format::export::Text;
use crate::metrics::{Evaluation, Measure, Metric, Truth};
use crate::params::{Loss, NdcgGain};
use crate::{Error, Result, memory, sort};

const PLACES: [f64; 7] = [1.0, 2.0, 3.0, 5.0, 10.0, 15.0, 20.0];
const RISKS: [&str; 4] = ["Lowest risk", "Lower", "Higher", "Highest risk"];
/// The rows that set the risk groups and the model's mean curves, and the times that those are read at.
const SAMPLED_ROWS: usize = 4000;
const TIMES: usize = 150;

pub fn ranking(out: &mut Text, trial: &Trial<'_>, all: &Evaluation<'_>) -> Result<()> {
    let mut series = Vec::new();
    for (colour, measure) in [Measure::Ndcg(NdcgGain::Auto), Measure::Map]
        .into_iter()
        .enumerate()
    {
        let point = |places| {
            trial.check()?;
            Ok([
                places,
                all.score(Metric {
                    setting: Some(places),
                    ..measure.into()
                })?,
            ])
        };
        match memory::try_collect(PLACES.into_iter().map(point)) {
            // NDCG has no value for labels below 0.
            Err(Error::Data(_)) => {}
            points => series.push(Series::new(
                &Metric::from(measure).title(),
                Mark::Beads,
                colour,
                points?,
            )),
        }
    }
    let lead = match all.truth.groups {
        Some(_) => "Each query's rows are sorted by the model's score.",
        None => "The data has no groups, so all rows count as one query.",
    };
    chart::section(out, "Ranking", lead, &mut |out| {
        let x = Axis::over("Places from the top", Unit::Whole, &mut along(&series, 0));
        let y = Axis::over("Mean over queries", Unit::Plain, &mut along(&series, 1));
        let note = "The best order scores 1, but a query with no relevant row always scores 0.";
        chart::plot(out, "Quality of the first places", [&x, &y], &series, note)?;
        let (truth, scores) = (&all.truth, all.predictions.values);
        plot_labels_by_score(
            out,
            &Ranked::new(truth, &|row| truth.labels[row], &|row| scores[row])?,
        )
    })
}

/// The Kaplan-Meier estimate of some rows at ascending times, for as long as any is followed.
fn observed(truth: &Truth<'_>, mut rows: Vec<usize>, times: &[f64]) -> Vec<Point> {
    let labels = truth.labels;
    sort::by(&mut rows, &|&a, &b| {
        labels[a].total_cmp(&labels[b]).then(a.cmp(&b))
    });
    let weight = |rows: &[usize], of: &dyn Fn(usize) -> f64| {
        rows.iter()
            .map(|&row| truth.weight(row) * of(row))
            .sum::<f64>()
    };
    let (mut at_risk, mut alive) = (weight(&rows, &|_| 1.0), 1.0);
    let mut ties = rows.chunk_by(|&a, &b| labels[a] == labels[b]).peekable();
    let mut points = Vec::new();
    for &time in times {
        if ties.peek().is_none() {
            break;
        }
        points.push([time, alive]);
        while let Some(tied) = ties.next_if(|tied| labels[tied[0]] <= time) {
            let ended = weight(tied, &|row| truth.events.map_or(1.0, |events| events[row]));
            alive *= 1.0 - (ended / at_risk.max(f64::MIN_POSITIVE)).min(1.0);
            at_risk -= weight(tied, &|_| 1.0);
        }
        points.push([time, alive]);
    }
    points
}

pub fn survival(out: &mut Text, trial: &Trial<'_>, all: &Evaluation<'_>) -> Result<()> {
    let (truth, raw) = (&all.truth, all.predictions.values);
    let sign = if all.loss() == Some(Loss::Cox) {
        1.0
    } else {
        -1.0
    };
    let rows = sample(truth.weights, truth.rows(), SAMPLED_ROWS)?;
    let rows = || rows.iter().map(|&row| row as usize);
    let mut risks = memory::collect(rows().map(|row| sign * raw[row]))?;
    risks.sort_unstable_by(f64::total_cmp);
    let cuts = [1, 2, 3].map(|quarter| risks[(risks.len() - 1) * quarter / RISKS.len()]);
    let group_of = |row: usize| cuts.partition_point(|&cut| cut < sign * raw[row]);
    let name = "Time, in the unit of the labels";
    let x = Axis::over_most(
        name,
        Unit::Plain,
        memory::collect(rows().map(|row| truth.labels[row]))?,
    );
    let x = Axis::over(name, Unit::Plain, &mut [0.0, x.high].into_iter());
    let times = Vec::from_iter((0..TIMES).map(|step| x.high * (step as f64 / TIMES as f64)));

    let mut series = Vec::new();
    for (group, name) in RISKS.into_iter().enumerate() {
        trial.check()?;
        let own = memory::collect(truth.counted().filter(|&row| group_of(row) == group))?;
        if own.is_empty() {
            continue;
        }
        series.push(Series::new(
            name,
            Mark::Line,
            group,
            observed(truth, own, &times),
        ));
        let Some(curves) = &trial.predictor.model().survival else {
            continue;
        };
        let positions = Vec::from_iter(times.iter().map(|&time| curves.baseline.position(time)));
        let (mut sums, mut total) = (vec![0.0; TIMES], 0.0);
        for row in rows().filter(|&row| group_of(row) == group) {
            let mut curve = positions.clone();
            curves.baseline.curve(raw[row], &mut curve);
            (sums.iter_mut().zip(curve)).for_each(|(sum, alive)| *sum += truth.weight(row) * alive);
            total += truth.weight(row);
        }
        let points = times
            .iter()
            .zip(sums)
            .map(|(&time, sum)| [time, sum / total]);
        series.push(Series::new("", Mark::Dashes, group, points.collect()));
    }
    chart::section(
        out,
        "Survival",
        "The rows are cut into quarters by their predicted risk.",
        &mut |out| {
            let note = "Solid lines are observed (Kaplan–Meier), and should lie apart. Dashed ones are predicted, and should follow them.";
            chart::plot(
                out,
                "Calibration by risk",
                [&x, &Axis::share("Share with no event yet")],
                &series,
                note,
            )
        },
    )
}
