//! What drives the predictions: a summary of SHAP values, and how they depend on the top features.

use super::Trial;
use super::amounts::{MOST_TARGETS, middle};
use super::axis::{Axis, Unit, figure};
use super::chart::{self, Mark, Series, Strip};
use super::classes::output_name;
use super::effects::Effects;
use crate::format::export::Text;
use crate::format::export::sketch::{feature_name, level_name, shorten};
use crate::model::{Kind, Levels, Link, Model};
use crate::params::{Loss, Params};
use crate::{Result, format, memory, sort};
use std::ops::Range;

const MOST_STRIPS: usize = 15;
const MOST_PLOTS: usize = 6;
const MOST_LEVELS: usize = 10;
const NAME_CHARS: usize = 40;
/// A dependence plot joins the means of these stretches of its axis, where they hold enough dots.
const STRETCHES: usize = 20;
const FEWEST_DOTS: f64 = 3.0;
/// The shades from low to high values, and then those of missing values and of levels.
const SHADES: usize = 5;
const MISSING: usize = SHADES;
const LEVEL: usize = SHADES + 1;
const KEYS: &str = "<span>Value of the feature: low <i class=\"dots s0\"></i><i class=\"dots s1\"></i>\
    <i class=\"dots s2\"></i><i class=\"dots s3\"></i><i class=\"dots s4\"></i>high</span>\
    <span><i class=\"dots s6\"></i>a category</span><span><i class=\"dots s5\"></i>missing</span>";

/// What an output's raw score measures.
fn scale(model: &Model, params: &Params, output: Option<usize>) -> String {
    let of = output.map_or("the class named".into(), |output| {
        output_name(model, output)
    });
    match (model.link, params.loss) {
        (_, Loss::Cox) => "log hazard".into(),
        (_, Loss::Aft) => "log time".into(),
        (_, Loss::LambdaRank | Loss::Custom) => "score".into(),
        (Link::Exp, _) => "log of the prediction".into(),
        (_, Loss::CrossEntropy) if model.outputs() == 1 => "log-odds".into(),
        (Link::Logistic { slope: 1.0 }, _) => format!("log-odds of {of}"),
        (Link::Logistic { .. } | Link::Softmax, _) => format!("raw score of {of}"),
        (Link::MeanDeviation, _) => "predicted mean".into(),
        (_, loss) if loss.has_levels() => {
            let level = params.alpha.get(middle(&params.alpha)).unwrap_or(&0.5);
            format!("predicted {level} {}", loss.name())
        }
        _ => "prediction".into(),
    }
}

/// A shade for each value: by its place in the range of most of them, so that far ones do not pale the rest.
fn shades(kind: &Kind, values: &[f64]) -> Result<Vec<usize>> {
    let mut known = memory::collect(values.iter().copied().filter(|value| value.is_finite()))?;
    known.sort_unstable_by(f64::total_cmp);
    let tail = known.len() / 20;
    let (low, high) = match (&known[tail..known.len() - tail], &known[..]) {
        (&[low, .., high], _) if low < high => (low, high),
        (_, &[low, .., high]) => (low, high),
        _ => (0.0, 0.0),
    };
    memory::collect(values.iter().map(|&value| match kind {
        _ if value.is_nan() => MISSING,
        Kind::Categorical(_) => LEVEL,
        _ => (((value - low) / (high - low) * SHADES as f64) as usize).min(SHADES - 1),
    }))
}

/// A strip for each of the commonest levels: in their own order if they have one, or else by effect.
fn by_level(
    out: &mut Text,
    title: &str,
    (kind, levels): (&Kind, &Levels),
    x: &Axis,
    mut dots: Vec<[f64; 2]>,
) -> Result<()> {
    let code = |dot: &[f64; 2]| {
        Some(dot[0] as usize).filter(|&code| dot[0] >= 0.0 && code < levels.count())
    };
    sort::by_key(&mut dots, |dot| (code(dot), dot[1].to_bits()));
    let mut groups = memory::collect(dots.chunk_by(|a, b| code(a) == code(b)))?;
    let by_size = |group: &&[[f64; 2]]| (usize::MAX - group.len(), code(&group[0]));
    sort::by_key(&mut groups, by_size);
    let rest = groups.split_off(groups.len().min(MOST_LEVELS));
    let mean =
        |group: &[[f64; 2]]| group.iter().map(|dot| dot[1]).sum::<f64>() / group.len() as f64;
    match kind {
        Kind::Ordered(_) => {
            sort::by_key(&mut groups, |group| code(&group[0]).unwrap_or(usize::MAX))
        }
        _ => sort::by(&mut groups, &|a, b| {
            mean(b)
                .total_cmp(&mean(a))
                .then(by_size(a).cmp(&by_size(b)))
        }),
    }
    let strip = |name: String, group: &[[f64; 2]], shade| Strip {
        name,
        figure: String::new(),
        dots: group.iter().map(|dot| (dot[1], shade)).collect(),
    };
    let named = |group: &&[[f64; 2]]| match code(&group[0]) {
        Some(code) => strip(
            shorten(&level_name(Some(levels), code), NAME_CHARS),
            group,
            LEVEL,
        ),
        None => strip("(missing)".into(), group, MISSING),
    };
    let mut strips = Vec::from_iter(groups.iter().map(named));
    strips.extend(
        (!rest.is_empty()).then(|| strip(format!("({} more)", rest.len()), &rest.concat(), LEVEL)),
    );
    chart::swarm(out, ("levels", title), "", x, &strips, "")
}

fn by_value(
    out: &mut Text,
    title: &str,
    kind: &Kind,
    y: &Axis,
    mut dots: Vec<[f64; 2]>,
) -> Result<()> {
    let missing = Vec::from_iter(dots.extract_if(.., |dot| dot[0].is_nan()).map(|dot| dot[1]));
    let unit = match kind {
        Kind::Time => Unit::Time,
        Kind::Duration => Unit::Duration,
        _ if dots.iter().all(|dot| dot[0].fract() == 0.0) => Unit::Whole,
        _ => Unit::Plain,
    };
    let x = Axis::over_most(title, unit, dots.iter().map(|dot| dot[0]).collect());
    let mut sums = [[0.0; 3]; STRETCHES + 1];
    for &[value, effect] in dots.iter().filter(|dot| x.holds(dot[0])) {
        let sum = &mut sums[(x.place(value) * STRETCHES as f64) as usize];
        *sum = [sum[0] + value, sum[1] + effect, sum[2] + 1.0];
    }
    let enough = sums.iter().filter(|sum| sum[2] >= FEWEST_DOTS);
    let means = enough.map(|sum| [sum[0] / sum[2], sum[1] / sum[2]]);
    let mut series = vec![
        Series::level("", &x, 0.0),
        Series::new("A row", Mark::Dots, 0, dots),
        Series::new("Local mean", Mark::Line, 1, means.collect()),
    ];
    if !missing.is_empty() {
        let mean = missing.iter().sum::<f64>() / missing.len() as f64;
        let name = format!("Mean of {} missing", missing.len());
        series.push(Series::new(
            &name,
            Mark::Dashes,
            2,
            vec![[x.low, mean], [x.high, mean]],
        ));
    }
    chart::plot(out, title, [&x, y], &series, "")
}

/// One summary, of outputs that are on one scale, and its dependence plots.
fn view(
    out: &mut Text,
    trial: &Trial<'_>,
    params: &Params,
    all: &Effects<'_>,
    outputs: Range<usize>,
    plots: usize,
) -> Result<()> {
    let (model, ranked) = (trial.predictor.model(), all.ranked(outputs.clone())?);
    let shown = &ranked[..ranked.len().min(MOST_STRIPS)];
    if shown.is_empty() {
        return writeln!(out, "<p>No feature moves it.</p>");
    }
    let inputs = all.inputs(trial, shown)?;
    let name = |feature| shorten(&feature_name(&model.schema, feature), NAME_CHARS);
    let axis = |output, values: &mut dyn Iterator<Item = f64>| {
        let name = format!("Effect on the {}", scale(model, params, output));
        Axis::over(&name, Unit::Plain, &mut values.chain([0.0]))
    };
    let strips = memory::try_collect(shown.iter().zip(&inputs).map(|(effect, values)| {
        let shades = shades(&model.schema.features[effect.feature].kind, values)?;
        Ok(Strip {
            name: match outputs.len() {
                1 => name(effect.feature),
                _ => format!(
                    "{} → {}",
                    name(effect.feature),
                    output_name(model, effect.output)
                ),
            },
            figure: figure(effect.size),
            dots: all.of(effect).zip(shades).collect(),
        })
    }))?;
    let only = (outputs.len() == 1).then_some(outputs.start);
    let x = axis(
        only,
        &mut strips.iter().flat_map(|strip| &strip.dots).map(|dot| dot.0),
    );
    let note = format!(
        "The top {} of {} features, by the mean size of their effect, which is on the right.{}",
        shown.len(),
        figure(model.schema.features.len() as f64),
        if only.is_some() {
            ""
        } else {
            " Each is shown for the class that it moves most."
        }
    );
    chart::swarm(out, ("whole", "SHAP summary"), KEYS, &x, &strips, &note)?;
    for (effect, values) in shown.iter().zip(&inputs).take(plots) {
        let (title, kind) = (
            name(effect.feature),
            &model.schema.features[effect.feature].kind,
        );
        let dots = Vec::from_iter(values.iter().zip(all.of(effect)).map(|(&x, y)| [x, y]));
        let effects = axis(Some(effect.output), &mut all.of(effect));
        match kind.levels() {
            Some(levels) => by_level(out, &title, (kind, levels), &effects, dots)?,
            None => by_value(out, &title, kind, &effects, dots)?,
        }
    }
    Ok(())
}

pub fn write(out: &mut Text, trial: &Trial<'_>, params: &Params) -> Result<()> {
    const HEADING: &str = "What drives the predictions";
    let Some(all) = Effects::new(trial)? else {
        return writeln!(
            out,
            "<h2>{HEADING}</h2><p>SHAP values are left out: there are no rows or splits, or too many features and outputs.</p>"
        );
    };
    let (model, rows) = (trial.predictor.model(), all.data.rows());
    let lead = format!(
        "A SHAP value is how far one feature moves one row's score from the average. Each dot is one of {}{} rows.",
        figure(rows as f64),
        if rows < trial.data.rows() {
            " sampled"
        } else {
            ""
        }
    );
    let (outputs, targets) = (model.outputs(), format::targets(model));
    let outputs = match model.link {
        Link::Softmax if outputs == 2 => 1..2,
        Link::Softmax | Link::Logistic { .. } => 0..outputs,
        _ if targets == 1 && params.alpha.len() == outputs => {
            middle(&params.alpha)..middle(&params.alpha) + 1
        }
        _ if targets == 1 => 0..1,
        // Targets may each have a unit of their own.
        _ => {
            return (0..targets.min(MOST_TARGETS)).try_for_each(|target| {
                let heading = format!("What drives target {target}, of 0 to {}", targets - 1);
                chart::section(out, &heading, &lead, &mut |out| {
                    view(out, trial, params, &all, target..target + 1, MOST_PLOTS / 2)
                })
            });
        }
    };
    chart::section(out, HEADING, &lead, &mut |out| {
        view(out, trial, params, &all, outputs.clone(), MOST_PLOTS)
    })
}
