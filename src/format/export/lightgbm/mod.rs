//! LightGBM's text format. What it would score differently is refused.

mod columns;
mod tree;

use std::fmt::Display;

use super::{Text, refusal};
use crate::model::{Link, Model, Schema};
use crate::params::{Loss, Params};
use crate::{Error, Result, memory};

const USE_ONNX: &str = "export it as onnx";

fn refused(what: impl Display, remedy: &str) -> Error {
    refusal("LightGBM's format", what, remedy)
}

/// The objective with the model's link and, if there is one, its loss.
fn objective(model: &Model, params: &Params) -> Result<String> {
    let outputs = model.outputs();
    let several = |what, setting| Err(refused(what, &format!("{setting}, or {USE_ONNX}")));
    let name = match (model.link, params.loss) {
        (Link::Softmax, _) => return Ok(format!("multiclass num_class:{outputs}")),
        (Link::Logistic { slope }, _) if outputs > 1 => {
            return Ok(format!("multiclassova num_class:{outputs} sigmoid:{slope}"));
        }
        (Link::Logistic { slope: 1.0 }, _) if model.classes.is_none() => "cross_entropy",
        (Link::Logistic { slope }, _) => return Ok(format!("binary sigmoid:{slope}")),
        (Link::MeanDeviation, _) => {
            return several(
                "the deviation of loss=normal",
                "fit with loss=squared_error",
            );
        }
        (Link::Ascending, _) if outputs > 1 => {
            return several("levels that never cross", "fit with one alpha at a time");
        }
        (Link::Exp, _) if outputs > 1 => {
            return several("several targets with a log link", "fit one label at a time");
        }
        (Link::Exp, Loss::Gamma) => "gamma",
        (Link::Exp, Loss::Tweedie) => "tweedie",
        (Link::Exp, _) => "poisson",
        // Only without an objective does LightGBM give several raw scores as they are.
        _ if outputs > 1 => "custom",
        (_, Loss::Custom) => "custom",
        (_, Loss::AbsoluteError) => "regression_l1",
        (_, Loss::Huber) => "huber",
        (_, Loss::Quantile) => "quantile",
        (_, Loss::LambdaRank) => "lambdarank",
        _ => "regression",
    };
    Ok(name.into())
}

/// Writes a line of `key=` and words.
fn line(out: &mut Text, key: &str, words: &mut dyn Iterator<Item = &dyn Display>) -> Result<()> {
    write!(out, "{key}=")?;
    for (index, word) in words.enumerate() {
        write!(out, "{}{word}", if index > 0 { " " } else { "" })?;
    }
    writeln!(out)
}

fn list<T: Display>(out: &mut Text, key: &str, words: &[T]) -> Result<()> {
    line(out, key, &mut words.iter().map(|word| word as _))
}

/// The trees' text, and the length of each. A shared tree is repeated for each output, and the
/// first stage takes in the start values.
fn trees(model: &Model, schema: &Schema) -> Result<(Text, Vec<usize>)> {
    let (mut text, mut sizes) = (Text::default(), Vec::new());
    for stage in 0..model.stages().max(1) {
        for (output, &start) in model.start.iter().enumerate() {
            let begun = text.bytes.len();
            writeln!(text, "Tree={}", sizes.len())?;
            let source = (model.trees_of(output, stage..stage + 1).next())
                .and_then(|index| model.trees.get(index));
            let start = if stage == 0 { start } else { 0.0 };
            tree::write(&mut text, schema, source, output, start)?;
            memory::push(&mut sizes, text.bytes.len() - begun)?;
        }
    }
    Ok((text, sizes))
}

pub fn write(out: &mut Text, model: &Model, params: &Params) -> Result<()> {
    if model.needs_offset {
        let remedy = format!("fit without the field offset, or {USE_ONNX}");
        return Err(refused("offsets", &remedy));
    }
    let (objective, outputs) = (objective(model, params)?, model.outputs());
    let schema = &columns::with_spelled_ids(&model.schema)?;
    let (trees, sizes) = trees(model, schema)?;

    writeln!(
        out,
        "tree\nversion=v4\nnum_class={outputs}\nnum_tree_per_iteration={outputs}\nlabel_index=0\n\
         max_feature_idx={}\nobjective={objective}",
        model.schema.features.len() - 1
    )?;
    columns::write_header(out, model, schema)?;
    list(out, "tree_sizes", &sizes)?;
    writeln!(out)?;
    out.push(&trees.bytes)?;

    let name = objective.split(' ').next().unwrap_or_default();
    writeln!(
        out,
        "end of trees\n\nfeature_importances:\n\nparameters:\n[boosting: gbdt]\n\
         [objective: {name}]\n[num_class: {outputs}]"
    )?;
    match (name, &params.alpha[..]) {
        ("quantile", [alpha]) => writeln!(out, "[alpha: {alpha}]")?,
        ("tweedie", _) => writeln!(out, "[tweedie_variance_power: {}]", params.tweedie_power)?,
        _ => {}
    }
    writeln!(out, "\nend of parameters\n")?;
    columns::write_levels(out, schema)
}
