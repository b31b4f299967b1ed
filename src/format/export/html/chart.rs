//! Charts. Their marks are SVG that stretches and their text is HTML, so both suit any width.

use super::axis::Axis;
use super::escape;
use crate::format::export::Text;
use crate::{Result, memory, sort};

/// The colours that tell series apart, as the classes `c0`, `c1` ... of the style sheet.
pub const COLOURS: usize = 8;
/// A path does not darken where its own dots overlap, so dots are dealt among several.
const LAYERS: usize = 6;
/// The stretches of a strip, in each of which the dots spread by their number.
const STRETCHES: usize = 80;

pub type Point = [f64; 2];

#[derive(Clone, Copy, PartialEq)]
pub enum Mark {
    Line,
    /// A line with a dot at each point.
    Beads,
    Dashes,
    /// What chance, or perfection, would give.
    Guide,
    Dots,
    Area,
}

pub struct Series {
    /// Its entry in the legend, or empty.
    pub name: String,
    pub mark: Mark,
    pub colour: usize,
    pub points: Vec<Point>,
}

impl Series {
    pub fn new(name: &str, mark: Mark, colour: usize, points: Vec<Point>) -> Self {
        Series {
            name: name.into(),
            mark,
            colour,
            points,
        }
    }

    pub fn guide(name: &str, from: Point, to: Point) -> Self {
        Series::new(name, Mark::Guide, 0, vec![from, to])
    }

    /// Where x equals y, all along an axis.
    pub fn diagonal(name: &str, axis: &Axis) -> Self {
        Series::guide(name, [axis.low; 2], [axis.high; 2])
    }

    /// Where y has one value, all along an axis.
    pub fn level(name: &str, x: &Axis, y: f64) -> Self {
        Series::guide(name, [x.low, y], [x.high, y])
    }

    fn class(&self) -> String {
        let mark = ["line", "line", "dashes", "guide", "dots", "area"][self.mark as usize];
        format!("{mark} c{}", self.colour)
    }
}

/// One coordinate of every point.
pub fn along(series: &[Series], coordinate: usize) -> impl Iterator<Item = f64> {
    series
        .iter()
        .flat_map(|series| &series.points)
        .map(move |point| point[coordinate])
}

/// Points are shares of the width and height. One that is NaN leaves a gap.
fn path(
    out: &mut Text,
    class: &str,
    is_joined: bool,
    points: &mut dyn Iterator<Item = Point>,
) -> Result<()> {
    write!(out, "<path class=\"{class}\" d=\"")?;
    let mut is_drawing = false;
    for [x, y] in points {
        let is_known = !(x + y).is_nan();
        let (x, y) = (1000.0 * x, 1000.0 * (1.0 - y));
        match (is_known, is_drawing) {
            (true, true) => write!(out, " {x:.1} {y:.1}")?,
            (true, false) if is_joined => write!(out, "M{x:.1} {y:.1}")?,
            (true, false) => write!(out, "M{x:.0} {y:.0}h.1")?,
            (false, _) => {}
        }
        is_drawing = is_joined && is_known;
    }
    write!(out, "\"/>")
}

/// Opens a drawing, and rules it at the ticks.
fn canvas(out: &mut Text, x: &Axis, y: Option<&Axis>) -> Result<()> {
    write!(
        out,
        "<svg viewBox=\"0 0 1000 1000\" preserveAspectRatio=\"none\" aria-hidden=\"true\"><path class=\"rules\" d=\""
    )?;
    for (place, _) in x.ticks() {
        write!(out, "M{:.1} 0v1000", 1000.0 * place)?;
    }
    for (place, _) in y.map(Axis::ticks).unwrap_or_default() {
        write!(out, "M0 {:.1}h1000", 1000.0 * (1.0 - place))?;
    }
    write!(out, "\"/>")
}

fn tick_labels(out: &mut Text, axis: &Axis, class: &str, side: &str) -> Result<()> {
    let ticks = axis.ticks();
    let tall = if ticks.iter().any(|tick| tick.1.contains('\n')) {
        " tall"
    } else {
        ""
    };
    write!(out, "<div class=\"{class}{tall}\">")?;
    for (place, label) in ticks {
        write!(
            out,
            "<span style=\"{side}:{:.1}%\">{label}</span>",
            100.0 * place
        )?;
    }
    write!(out, "</div>")
}

fn close(out: &mut Text, note: &str, has_outliers: bool) -> Result<()> {
    let outliers = if has_outliers {
        " Dots on the edge lie beyond it."
    } else {
        ""
    };
    writeln!(
        out,
        "</div><p class=\"note\">{}{outliers}</p></figure>",
        escape(note)
    )
}

/// Some series on two axes, with a note on how to read them.
pub fn plot(
    out: &mut Text,
    title: &str,
    [x, y]: [&Axis; 2],
    series: &[Series],
    note: &str,
) -> Result<()> {
    write!(
        out,
        "<figure><figcaption>{}</figcaption><p class=\"keys\">",
        escape(title)
    )?;
    for one in series.iter().filter(|one| !one.name.is_empty()) {
        write!(
            out,
            "<span><i class=\"{}\"></i>{}</span>",
            one.class(),
            escape(&one.name)
        )?;
    }
    let room = y
        .ticks()
        .iter()
        .map(|tick| tick.1.chars().count())
        .fold(3, usize::max);
    write!(
        out,
        "</p><div class=\"plot\" style=\"--room:{}ch\"><div class=\"y-name\">{}</div>",
        room + 1,
        escape(&y.name)
    )?;
    tick_labels(out, y, "y-ticks", "bottom")?;
    canvas(out, x, Some(y))?;
    let mut has_outliers = false;
    for one in series {
        let points = || {
            one.points
                .iter()
                .map(|point| [x.place(point[0]), y.place(point[1])])
        };
        if one.mark == Mark::Dots {
            let layers = LAYERS.min(one.points.len());
            for layer in 0..layers {
                path(
                    out,
                    &one.class(),
                    false,
                    &mut points().skip(layer).step_by(layers),
                )?;
            }
            has_outliers |= one
                .points
                .iter()
                .any(|point| !x.holds(point[0]) || !y.holds(point[1]));
            continue;
        }
        path(out, &one.class(), true, &mut points())?;
        if one.mark == Mark::Beads {
            path(out, &format!("beads c{}", one.colour), false, &mut points())?;
        }
    }
    write!(out, "</svg>")?;
    tick_labels(out, x, "x-ticks", "left")?;
    write!(out, "<div class=\"x-name\">{}</div>", escape(&x.name))?;
    close(out, note, has_outliers)
}

/// A named row of dots along one axis.
pub struct Strip {
    pub name: String,
    /// What is written after it.
    pub figure: String,
    /// Each dot's value, and its shade: one of the classes `s0`, `s1` ... of the style sheet.
    pub dots: Vec<(f64, usize)>,
}

/// Strips on a shared axis. `keys` is our own HTML.
pub fn swarm(
    out: &mut Text,
    (class, title): (&str, &str),
    keys: &str,
    x: &Axis,
    strips: &[Strip],
    note: &str,
) -> Result<()> {
    write!(
        out,
        "<figure class=\"{class}\"><figcaption>{}</figcaption><p class=\"keys\">{keys}</p><div class=\"swarm\">",
        escape(title)
    )?;
    for strip in strips {
        write!(out, "<div class=\"name\">{}</div>", escape(&strip.name))?;
        canvas(out, x, None)?;
        path(
            out,
            "guide",
            true,
            &mut [0.0, 1.0].map(|y| [x.place(0.0), y]).into_iter(),
        )?;
        let stretch = |value: f64| (x.place(value) * (STRETCHES - 1) as f64) as usize;
        let mut counts = [0_u32; STRETCHES];
        strip
            .dots
            .iter()
            .for_each(|dot| counts[stretch(dot.0)] += 1);
        let most = f64::from(counts.into_iter().fold(4, u32::max));
        let mut dots =
            memory::collect(strip.dots.iter().enumerate().map(|(at, &(value, shade))| {
                // Multiples of the golden ratio fall evenly.
                let offset = (at as f64 * 0.618_033_988_75 + 0.5).fract() - 0.5;
                let spread = 0.8 * (f64::from(counts[stretch(value)]) / most).sqrt();
                (
                    (at % LAYERS, shade),
                    [x.place(value), 0.5 + offset * spread],
                )
            }))?;
        sort::by_key(&mut dots, |dot| (dot.0, dot.1.map(f64::to_bits)));
        for layer in dots.chunk_by(|a, b| a.0 == b.0) {
            path(
                out,
                &format!("dots s{}", layer[0].0.1),
                false,
                &mut layer.iter().map(|dot| dot.1),
            )?;
        }
        writeln!(out, "</svg><div class=\"after\">{}</div>", strip.figure)?;
    }
    tick_labels(out, x, "x-ticks", "left")?;
    write!(out, "<div class=\"x-name\">{}</div>", escape(&x.name))?;
    let mut dots = strips.iter().flat_map(|strip| &strip.dots);
    close(out, note, dots.any(|dot| !x.holds(dot.0)))
}

/// A heading, and the charts that `draw` sets side by side under it.
pub fn section(
    out: &mut Text,
    heading: &str,
    lead: &str,
    draw: &mut dyn FnMut(&mut Text) -> Result<()>,
) -> Result<()> {
    writeln!(
        out,
        "<h2>{}</h2><p>{}</p><div class=\"charts\">",
        escape(heading),
        escape(lead)
    )?;
    draw(out)?;
    writeln!(out, "</div>")
}
