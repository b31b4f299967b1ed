//! A graph's inputs, and the steps from them to the numbers that the trees compare.

use super::graph::Graph;
use super::proto::{Attribute, DOUBLE, STRING, Tensor};
use crate::data::id_text;
use crate::format::export::refusal;
use crate::format::import::lightgbm::tree::NEAR_ZERO;
use crate::model::{CALENDAR_SECONDS, Derived, Levels, Operation, Schema};
use crate::suggest::brief;
use crate::{Result, memory};

/// The matrix that the trees read.
pub struct Features {
    pub matrix: String,
    /// The column of each feature, derived or not.
    pub columns: Vec<u32>,
}

fn has_names(schema: &Schema, feature: usize) -> bool {
    matches!(
        schema.feature(feature).kind.levels(),
        Some(Levels::Names(_))
    )
}

/// Each value's place among the keys, or NaN.
fn codes(graph: &Graph<'_>, column: &str, keys: Tensor<'_>, count: usize) -> Result<String> {
    let doubles = |values| Attribute::Tensor(Tensor::Doubles(values));
    let (codes, missing) = (memory::collect((0..count).map(|it| it as f64))?, [f64::NAN]);
    // A runtime refuses an empty list.
    let no_name = [String::new()];
    let (keys, codes) = match keys {
        Tensor::Texts([]) => (Tensor::Texts(&no_name), &missing[..]),
        Tensor::Doubles([]) => (Tensor::Doubles(&[0.0]), &missing[..]),
        _ => (keys, &codes[..]),
    };
    let attributes = [
        ("keys_tensor", Attribute::Tensor(keys)),
        ("values_tensor", doubles(codes)),
        ("default_tensor", doubles(&missing)),
    ];
    graph.apply_with("LabelEncoder", &[column], &attributes)
}

/// A column as the model sees it.
fn read(graph: &Graph<'_>, schema: &Schema, index: usize, mut column: String) -> Result<String> {
    let feature = &schema.features[index];
    if feature.zero_is_missing && !has_names(schema, index) {
        let size = graph.apply("Abs", &[&column])?;
        let is_zero = graph.with_number("LessOrEqual", &size, NEAR_ZERO)?;
        column = graph.apply("Where", &[&is_zero, &graph.number(f64::NAN)?, &column])?;
    }
    match feature.kind.levels() {
        None | Some(Levels::Codes(_)) => Ok(column),
        Some(Levels::Names(names)) => codes(graph, &column, Tensor::Texts(names), names.len()),
        Some(Levels::Ids(ids)) => {
            if let Some(&id) = ids.iter().find(|id| id.rest != 0) {
                let (id, name) = (id_text(id), brief(schema.name(index)));
                let what = format!("the id {id} of '{name}', which no double equals");
                return Err(refusal("an ONNX graph", what, "fit on the column as text"));
            }
            let keys = memory::collect(ids.iter().map(|id| id.nearest))?;
            codes(graph, &column, Tensor::Doubles(&keys), ids.len())
        }
    }
}

/// Works out a derived feature, as [`Operation::apply`] does.
fn derive(graph: &Graph<'_>, operation: Operation, [a, b]: [&str; 2]) -> Result<String> {
    match operation {
        Operation::Sum => graph.apply("Add", &[a, b]),
        Operation::Difference => graph.apply("Sub", &[a, b]),
        Operation::Product => graph.apply("Mul", &[a, b]),
        Operation::Ratio => {
            // Adding 0 would drop the sign of a zero too, but optimisers remove that.
            let (zero, is_zero) = (graph.number(0.0)?, graph.with_number("Equal", b, 0.0)?);
            graph.apply("Div", &[a, &graph.apply("Where", &[&is_zero, &zero, b])?])
        }
        part => {
            let is_near =
                graph.with_number("Less", &graph.apply("Abs", &[a])?, CALENDAR_SECONDS)?;
            let value = calendar_part(graph, part, &graph.apply("Floor", &[a])?)?;
            graph.apply("Where", &[&is_near, &value, &graph.number(f64::NAN)?])
        }
    }
}

/// The steps are those of the C export, on whole numbers that doubles hold exactly.
fn calendar_part(graph: &Graph<'_>, part: Operation, seconds: &str) -> Result<String> {
    let by = |operator, x: &str, number| graph.with_number(operator, x, number);
    let line = |x: &str, slope, shift| by("Add", &by("Mul", x, slope)?, shift);
    let quotient = |x: &str, divisor| graph.apply("Floor", &[&by("Div", x, divisor)?]);
    let rest =
        |x: &str, divisor| graph.apply("Sub", &[x, &by("Mul", &quotient(x, divisor)?, divisor)?]);
    if part == Operation::Hour {
        return by("Div", &rest(seconds, 86_400.0)?, 3600.0);
    }
    let mut day = by("Add", &quotient(seconds, 86_400.0)?, 719_468.0)?;
    if part == Operation::Weekday {
        return by("Add", &rest(&by("Add", &day, 2.0)?, 7.0)?, 1.0);
    }
    for cycle in [146_097.0, 1461.0] {
        day = quotient(&rest(&line(&day, 4.0, 3.0)?, cycle)?, 4.0)?;
    }
    let month = quotient(&line(&day, 5.0, 2.0)?, 153.0)?;
    let day = graph.apply("Sub", &[&day, &quotient(&line(&month, 153.0, 2.0)?, 5.0)?])?;
    if part == Operation::Day {
        return by("Add", &day, 1.0);
    }
    let month = rest(&by("Add", &month, 2.0)?, 12.0)?;
    graph.apply("Add", &[&month, &line(&day, 1.0 / 32.0, 1.0)?])
}

/// Whether each feature is an input of its own, as it must be once one of them is text.
pub fn are_columns(schema: &Schema) -> bool {
    (0..schema.features.len()).any(|feature| has_names(schema, feature))
}

pub fn write(graph: &Graph<'_>, schema: &Schema) -> Result<Features> {
    let count = schema.features.len();
    let matrix = (!are_columns(schema)).then(|| graph.input("input".into(), DOUBLE, count));
    let matrix = matrix.transpose()?;
    let name = |index: usize| match schema.names.get(index) {
        Some(name) if !name.is_empty() => name.clone(),
        _ => graph.unique(&format!("x[{index}]")),
    };
    let given = |index| match &matrix {
        Some(matrix) => graph.column(matrix, index),
        None => Ok(name(index)),
    };

    // A matrix stays whole, and what is worked out from it goes after it.
    let (mut parts, mut columns) = (Vec::from_iter(matrix.clone()), Vec::new());
    let mut width = parts.len() * count;
    for index in 0..schema.width() {
        let feature = schema.feature(index);
        let is_plain = feature.kind.levels().is_none() && !feature.zero_is_missing;
        let part = match schema.derivation(index) {
            Some(&Derived { operation, parents }) => {
                let [a, b] = parents.map(|parent| given(parent as usize));
                derive(graph, operation, [&a?, &b?])?
            }
            None if matrix.is_some() && is_plain => {
                memory::push(&mut columns, index as u32)?;
                continue;
            }
            None => {
                if matrix.is_none() {
                    let is_text = has_names(schema, index);
                    graph.input(name(index), if is_text { STRING } else { DOUBLE }, 1)?;
                }
                read(graph, schema, index, given(index)?)?
            }
        };
        memory::push(&mut parts, part)?;
        memory::push(&mut columns, width as u32)?;
        width += 1;
    }
    let matrix = match &parts[..] {
        [whole] => whole.clone(),
        _ => graph.by_row("Concat", &memory::collect(parts.iter().map(|it| &**it))?)?,
    };
    Ok(Features { matrix, columns })
}
