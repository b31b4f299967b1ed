//! One tree as a Graphviz graph.

use super::sketch::{self, Shape, rounded};
use super::{Options, Text};
use crate::Result;
use crate::model::Model;

/// Inside a quoted label Graphviz reads backslash escapes and HTML entities.
fn escape(text: &str) -> String {
    text.replace('\\', "\\\\")
        .replace('"', "\\\"")
        .replace('&', "&amp;")
}

pub fn write(out: &mut Text, model: &Model, options: &Options) -> Result<()> {
    let shapes = sketch::shapes(model, options.tree, options.max_depth.unwrap_or(usize::MAX))?;
    writeln!(out, "digraph tree {{")?;
    let caption = escape(&sketch::caption(model, options.tree));
    writeln!(
        out,
        "  graph [label=\"{caption}\", labelloc=t, ordering=out, fontname=Helvetica];"
    )?;
    writeln!(
        out,
        "  node [shape=box, style=\"rounded,filled\", fillcolor=\"#e8f0fa\", fontname=Helvetica];"
    )?;
    writeln!(out, "  edge [fontname=Helvetica, fontsize=11];")?;
    for &Shape {
        index,
        node,
        values,
        left,
        ..
    } in &shapes
    {
        let weight = rounded(node.weight);
        let Some(split) = &node.split else {
            let values = sketch::leaf_text(values);
            writeln!(
                out,
                "  {index} [label=\"{values}\\nweight {weight}\", fillcolor=\"#fdf3dd\"];"
            )?;
            continue;
        };
        if left.is_none() {
            writeln!(
                out,
                "  {index} [label=\"more splits\\nweight {weight}\", style=\"rounded,dashed\"];"
            )?;
            continue;
        }
        let question = escape(&sketch::question(&model.schema, split).join(" "));
        let gain = rounded(split.gain);
        writeln!(
            out,
            "  {index} [label=\"{question}\\ngain {gain}\\nweight {weight}\"];"
        )?;
        for (child, answer) in split
            .children
            .iter()
            .zip(sketch::answers(&model.schema, split))
        {
            writeln!(out, "  {index} -> {child} [label=\" {answer} \"];")?;
        }
    }
    writeln!(out, "}}")
}
