//! The report's drawing of a tree: a column for each end node, and each parent between its children.

use super::escape;
use crate::format::export::sketch::{self, Shape, rounded, shorten};
use crate::format::export::{Options, Text};
use crate::model::Model;
use crate::{Result, memory};

const DEFAULT_DEPTH: usize = 3;
// In pixels.
const COLUMN: usize = 144;
const ROW: usize = 104;
const BOX: (usize, usize) = (136, 54);
/// How many Latin letters fit across a box.
const LINE_CHARS: usize = 19;

/// The middle of each shape across the drawing, and the drawing's width.
fn layout(shapes: &[Shape<'_>]) -> Result<(Vec<usize>, usize)> {
    let mut widths = memory::filled(shapes.len(), COLUMN)?;
    for (place, shape) in shapes.iter().enumerate().rev() {
        if let Some(left) = shape.left {
            widths[place] = widths[left] + widths[left + 1];
        }
    }
    // Each entry is first where its subtree starts, and then its middle.
    let mut across = memory::filled(shapes.len(), 0)?;
    for (place, shape) in shapes.iter().enumerate() {
        if let Some(left) = shape.left {
            (across[left], across[left + 1]) = (across[place], across[place] + widths[left]);
        }
    }
    for (place, shape) in shapes.iter().enumerate().rev() {
        across[place] = match shape.left {
            Some(left) => across[left].midpoint(across[left + 1]),
            None => across[place] + COLUMN / 2,
        };
    }
    Ok((across, widths[0]))
}

/// A line of a box. Digits are never cut, but squeezed; the tooltip has names in full.
fn line(out: &mut Text, class: &str, (x, y): (usize, usize), text: &str) -> Result<()> {
    let text = if text.starts_with("<= ") {
        text.to_owned()
    } else if let Some((first, _)) = text
        .split_once(", ")
        .filter(|_| text.starts_with("values "))
    {
        format!("{first}, …")
    } else {
        shorten(text, LINE_CHARS)
    };
    let room: usize = text
        .chars()
        .map(|c| if c.len_utf8() > 2 && c != '…' { 2 } else { 1 })
        .sum();
    write!(out, "<text class=\"{class}\" x=\"{x}\" y=\"{y}\"")?;
    if room > LINE_CHARS {
        write!(
            out,
            " textLength=\"{}\" lengthAdjust=\"spacingAndGlyphs\"",
            BOX.0 - 8
        )?;
    }
    write!(out, ">{}</text>", escape(&text))
}

fn draw_box(out: &mut Text, model: &Model, shape: &Shape<'_>, x: usize) -> Result<()> {
    let (node, y) = (shape.node, shape.depth * ROW + 1);
    let (class, [first, second]) = match (&node.split, shape.left) {
        (None, _) => (
            "leaf",
            [
                format!("leaf {}", shape.index),
                sketch::leaf_text(shape.values),
            ],
        ),
        (Some(_), None) => ("more", ["more splits".into(), String::new()]),
        (Some(split), Some(_)) => ("split", sketch::question(&model.schema, split)),
    };
    write!(
        out,
        "<g class=\"{class}\"><title>{} {}</title>",
        escape(&first),
        escape(&second)
    )?;
    let (width, height) = BOX;
    write!(
        out,
        "<rect x=\"{}\" y=\"{y}\" width=\"{width}\" height=\"{height}\" rx=\"6\"/>",
        x - width / 2
    )?;
    line(out, "first", (x, y + 16), &first)?;
    line(out, "second", (x, y + 31), &second)?;
    line(
        out,
        "weight",
        (x, y + 46),
        &format!("weight {}", rounded(node.weight)),
    )?;
    writeln!(out, "</g>")
}

pub fn write(out: &mut Text, model: &Model, options: &Options) -> Result<()> {
    let shapes = sketch::shapes(
        model,
        options.tree,
        options.max_depth.unwrap_or(DEFAULT_DEPTH),
    )?;
    let (across, width) = layout(&shapes)?;
    let height = shapes.last().map_or(0, |shape| shape.depth) * ROW + BOX.1 + 2;
    writeln!(
        out,
        "<h2>One tree</h2>\n<p>This is {}. A leaf's value adds to the raw score.</p>\n\
         <div class=\"tree\"><svg width=\"{width}\" height=\"{height}\">",
        escape(&sketch::caption(model, options.tree))
    )?;
    for (shape, &x) in shapes.iter().zip(&across) {
        draw_box(out, model, shape, x)?;
        let (Some(split), Some(left)) = (&shape.node.split, shape.left) else {
            continue;
        };
        let (top, bottom) = (shape.depth * ROW + BOX.1 + 1, (shape.depth + 1) * ROW + 1);
        for (&to, answer) in across[left..]
            .iter()
            .zip(sketch::answers(&model.schema, split))
        {
            write!(
                out,
                "<line x1=\"{x}\" y1=\"{top}\" x2=\"{to}\" y2=\"{bottom}\"/>"
            )?;
            line(out, "answer", ((x + 2 * to) / 3, bottom - 14), answer)?;
        }
    }
    writeln!(out, "</svg></div>")
}
