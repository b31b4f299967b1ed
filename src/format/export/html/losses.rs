//! The report's chart of loss by stage.

use plotters::prelude::*;

use crate::Result;
use crate::format::export::Text;
use crate::format::export::sketch::rounded;
use crate::model::History;

const SIZE: (u32, u32) = (860, 330);
/// More points than the chart has pixels only make the file larger.
const MAX_POINTS: usize = 2000;

type Series<'a> = (&'static str, RGBColor, &'a [f64]);

/// The power of ten that the axis counts in, and its range in that unit. plotters cannot mark a
/// range that is tiny, huge or empty.
fn axis(series: &[Series<'_>]) -> (i32, std::ops::Range<f64>) {
    let losses = || {
        series
            .iter()
            .flat_map(|series| series.2)
            .copied()
            .filter(|loss| loss.is_finite())
    };
    let low = losses().reduce(f64::min).unwrap_or(0.0);
    let high = losses().reduce(f64::max).unwrap_or(0.0);
    let largest = low.abs().max(high.abs());
    let exponent = match largest {
        0.0 | 1e-3..1e6 => 0,
        _ => libm::log10(largest).floor().max(-300.0) as i32,
    };
    let [low, high] = [low, high].map(|loss| loss / libm::exp10(exponent.into()));
    let margin = (0.04 * (high - low)).max(1e-4 * high.abs()).max(1e-7);
    (exponent, low - margin..high + margin)
}

fn chart(
    series: &[Series<'_>],
    stages: usize,
) -> std::result::Result<String, Box<dyn std::error::Error>> {
    let (exponent, range) = axis(series);
    let unit = libm::exp10(exponent.into());
    let mut svg = String::new();
    {
        let area = SVGBackend::with_string(&mut svg, SIZE).into_drawing_area();
        let mut chart = ChartBuilder::on(&area)
            .margin(12)
            .margin_right(28)
            .x_label_area_size(42)
            .y_label_area_size(76)
            .build_cartesian_2d(0..stages, range)?;
        chart
            .configure_mesh()
            .max_light_lines(1)
            .light_line_style(TRANSPARENT)
            .bold_line_style(RGBColor(0xe4, 0xe8, 0xee))
            .label_style(("sans-serif", 16))
            .x_labels(12)
            .y_labels(8)
            .y_label_formatter(&|&loss| rounded(if loss.abs() < 1e-12 { 0.0 } else { loss }))
            .x_desc("stage")
            .y_desc(if exponent == 0 {
                "loss".into()
            } else {
                format!("loss, in units of 1e{exponent}")
            })
            .draw()?;
        for &(_, colour, losses) in series {
            let step = stages.div_ceil(MAX_POINTS);
            let points = (1..).zip(losses).map(|(stage, loss)| (stage, loss / unit));
            let points = points.filter(|&(stage, loss)| {
                loss.is_finite() && ((stage - 1) % step == 0 || stage == stages)
            });
            let dots = if stages <= 30 { 3 } else { 0 };
            chart.draw_series(
                LineSeries::new(points, colour.filled().stroke_width(2)).point_size(dots),
            )?;
        }
        area.present()?;
    }
    Ok(svg)
}

pub fn write(out: &mut Text, history: &History) -> Result<()> {
    writeln!(out, "<h2>Loss by stage</h2>")?;
    let mut series: Vec<Series<'_>> = vec![
        ("Training", RGBColor(0x2b, 0x6c, 0xb0), &history.train_score),
        (
            "Validation",
            RGBColor(0xdd, 0x6b, 0x20),
            &history.validation_score,
        ),
        (
            "Out of bag",
            RGBColor(0x8a, 0x94, 0xa3),
            &history.oob_scores,
        ),
    ];
    series.retain(|series| !series.2.is_empty());
    let Some(stages) = series.first().map(|series| series.2.len()) else {
        return writeln!(out, "<p>The model holds no record of its training.</p>");
    };
    write!(out, "<p>")?;
    for (name, RGBColor(red, green, blue), losses) in &series {
        write!(
            out,
            "<span class=\"key\"><i style=\"background: rgb({red}, {green}, {blue})\"></i>\
             {name}, ending at {}</span> ",
            rounded(losses[stages - 1])
        )?;
    }
    let svg = chart(&series, stages).map_err(|error| out.explain(error))?;
    writeln!(out, "</p>\n<div class=\"chart\">{svg}</div>")
}
