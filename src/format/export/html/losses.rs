//! The report's charts of the loss and the metrics by stage.

use super::axis::{Axis, Unit, figure};
use super::chart::{self, Mark, Series, along};
use crate::format::export::Text;
use crate::format::export::sketch::shorten;
use crate::metrics::{Measure, Metric};
use crate::model::Model;
use crate::params::{Loss, Params};
use crate::{Result, memory};

/// More points than a chart has pixels only make the file larger.
const MOST_POINTS: usize = 600;
const MOST_BEADS: usize = 30;
const MOST_METRICS: usize = 11;

/// What `train_score` measures.
fn loss_title(model: &Model, params: &Params) -> String {
    let setting = match (params.loss.setting(), &params.alpha[..]) {
        (Some("alpha"), &[alpha]) => Some(alpha),
        (Some("tweedie_power"), _) => Some(params.tweedie_power),
        (Some("ndcg_at"), _) => Some(params.ndcg_at as f64),
        _ => None,
    };
    match params.loss {
        loss if loss.name() != model.loss => format!("Loss ({})", shorten(&model.loss, 40)),
        Loss::LogLoss if model.outputs() == 1 => "Deviance (twice the log loss)".into(),
        loss => Metric {
            setting,
            ..Measure::Loss(loss).into()
        }
        .title(),
    }
}

/// Plots those of the training, validation and out-of-bag scores that were measured.
fn by_stage(out: &mut Text, title: &str, all: [&[f64]; 3], note: &str) -> Result<()> {
    let mut series = Vec::new();
    for (colour, (name, scores)) in ["Training", "Validation", "Out of bag"]
        .into_iter()
        .zip(all)
        .enumerate()
    {
        let (Some(&last), stages) = (scores.last(), scores.len()) else {
            continue;
        };
        let shown = (0..stages - 1)
            .step_by(stages.div_ceil(MOST_POINTS))
            .chain([stages - 1]);
        let points = memory::collect(shown.map(|stage| [(stage + 1) as f64, scores[stage]]))?;
        let mark = if stages <= MOST_BEADS {
            Mark::Beads
        } else {
            Mark::Line
        };
        let end = if last.is_nan() {
            String::new()
        } else {
            format!(", ending at {}", figure(last))
        };
        series.push(Series::new(&format!("{name}{end}"), mark, colour, points));
    }
    let x = Axis::over("Stage", Unit::Whole, &mut along(&series, 0));
    let y = Axis::over(title, Unit::Plain, &mut along(&series, 1));
    chart::plot(out, &format!("{title}, by stage"), [&x, &y], &series, note)
}

pub fn write(out: &mut Text, model: &Model, params: &Params) -> Result<()> {
    let history = &model.history;
    if history.train_score.is_empty() {
        return writeln!(
            out,
            "<h2>Training</h2><p>The model holds no record of its training.</p>"
        );
    }
    chart::section(
        out,
        "Training",
        "What the fit measured as it added each stage of trees.",
        &mut |out| {
            let losses = [
                &history.train_score[..],
                &history.validation_score,
                &history.oob_scores,
            ];
            by_stage(
                out,
                &loss_title(model, params),
                losses,
                "This is what the fit lowered.",
            )?;
            for (name, scores) in history.metrics.iter().take(MOST_METRICS) {
                let (title, note) = match Metric::parse(name) {
                    Ok(metric) if metric.measure == Measure::OwnLoss => continue,
                    Ok(metric) if metric.higher_is_better() => {
                        (metric.title(), "Higher is better.")
                    }
                    Ok(metric) => (metric.title(), "Lower is better."),
                    Err(_) => (shorten(name, 40), ""),
                };
                by_stage(out, &title, [&[], scores, &[]], note)?;
            }
            Ok(())
        },
    )
}
