//! An ONNX graph: the inputs' rules, the trees, and the link.

mod graph;
mod inputs;
mod proto;
mod trees;

use self::graph::{Graph, ML};
use self::proto::{Attribute, DOUBLE, INT64, Message, STRING, Tensor};
use super::Text;
use crate::Result;
use crate::model::{Classes, Link, Model};

/// Those of ONNX 1.15, the first whose `LabelEncoder` takes doubles.
const IR_VERSION: u64 = 9;
const OPERATOR_SETS: [(&str, u64); 2] = [("", 19), (ML, 4)];

fn sigmoid(graph: &Graph<'_>, raw: &str, slope: f64) -> Result<String> {
    graph.apply("Sigmoid", &[&graph.with_number("Mul", raw, slope)?])
}

fn write_classes(graph: &Graph<'_>, link: Link, classes: &Classes, raw: &str) -> Result<()> {
    let (likeliest, probabilities) = match link {
        Link::Logistic { slope } => {
            let (smaller, larger) = (sigmoid(graph, raw, -slope)?, sigmoid(graph, raw, slope)?);
            (
                graph.cast(&graph.with_number("Greater", raw, 0.0)?, INT64)?,
                graph.by_row("Concat", &[&smaller, &larger])?,
            )
        }
        _ => (
            graph.by_row("ArgMax", &[raw])?,
            graph.by_row("Softmax", &[raw])?,
        ),
    };
    let (labels, data_type) = match classes.names.is_empty() {
        true => (Tensor::Doubles(&classes.labels), DOUBLE),
        false => (Tensor::Texts(&classes.names), STRING),
    };
    let label = graph.apply("Gather", &[&graph.constant(labels)?, &likeliest])?;
    graph.output("value", &label, data_type, 1)?;
    graph.output("probability", &probabilities, DOUBLE, classes.labels.len())
}

fn write_values(graph: &Graph<'_>, model: &Model, raw: &str) -> Result<()> {
    let values = match model.link {
        Link::Exp => graph.apply("Exp", &[raw])?,
        Link::Logistic { slope } => sigmoid(graph, raw, slope)?,
        Link::Ascending => {
            let all = graph.constant(Tensor::Ints(&[model.outputs() as u32]))?;
            graph.apply_with("TopK", &[raw, &all], &[("largest", Attribute::Int(0))])?
        }
        Link::MeanDeviation => {
            let deviation = graph.apply("Exp", &[&graph.column(raw, 1)?])?;
            graph.by_row("Concat", &[&graph.column(raw, 0)?, &deviation])?
        }
        Link::Identity | Link::Softmax => raw.to_owned(),
    };
    graph.output("value", &values, DOUBLE, model.outputs())
}

fn graph(model: &Model) -> Result<Message> {
    let (schema, outputs) = (&model.schema, model.outputs());
    let graph = Graph::new(match inputs::are_columns(schema) {
        true => &schema.names,
        false => &[],
    })?;
    let mut raw = trees::write(&graph, model, &inputs::write(&graph, schema)?)?;
    if model.needs_offset {
        let offset = graph.input(graph.unique("offset"), DOUBLE, outputs)?;
        raw = graph.apply("Add", &[&raw, &offset])?;
    }
    match &model.classes {
        Some(classes) => write_classes(&graph, model.link, classes, &raw)?,
        None => write_values(&graph, model, &raw)?,
    }
    graph.output("raw", &raw, DOUBLE, outputs)?;
    Ok(graph.finish())
}

pub fn write(model: &Model) -> Result<Text> {
    let mut out = Message::default();
    out.int(1, IR_VERSION)?;
    out.text(2, "gboost")?;
    out.text(3, env!("CARGO_PKG_VERSION"))?;
    out.bytes(7, &graph(model)?.0.bytes)?;
    for (domain, version) in OPERATOR_SETS {
        out.nest(8, &|set| {
            set.text(1, domain).and_then(|()| set.int(2, version))
        })?;
    }
    let class_names = model.classes.as_ref().map_or(&[][..], |it| &it.names);
    for (key, names) in [
        ("feature_names", &model.schema.names[..]),
        ("class_names", class_names),
    ] {
        let json = |value: &mut Message| {
            serde_json::to_writer(&mut value.0, names).map_err(|why| value.0.explain(why))
        };
        out.nest(14, &|entry| {
            entry.text(1, key).and_then(|()| entry.nest(2, &json))
        })?;
    }
    Ok(out.0)
}
