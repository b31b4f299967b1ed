//! A report on one page, with no scripts and nothing to fetch.

mod amounts;
mod axis;
mod chart;
mod classes;
mod effects;
mod losses;
mod order;
mod ranked;
mod shap;
mod tree;
mod trial;

use super::sketch::{self, shorten};
use super::{Options, Text};
use crate::model::{Model, Tree};
use crate::params::{PARAMETERS, Params};
use crate::{Result, explain, memory, sort};
pub use trial::Trial;
use trial::sample;

const BARS: usize = 30;
const CLASSES_SHOWN: usize = 12;
const VALUE_CHARS: usize = 300;

fn escape(text: &str) -> String {
    let text = text.replace('&', "&amp;").replace('"', "&quot;");
    text.replace('<', "&lt;").replace('>', "&gt;")
}

fn entry(out: &mut Text, class: &str, term: &str, value: &str) -> Result<()> {
    let value = escape(&shorten(value, VALUE_CHARS));
    writeln!(
        out,
        "<div class=\"{class}\"><dt>{term}</dt><dd>{value}</dd></div>"
    )
}

fn facts(out: &mut Text, model: &Model) -> Result<()> {
    let leaves = model.trees.iter().map(Tree::leaf_count).sum();
    writeln!(out, "<dl class=\"facts\">")?;
    entry(out, "", "Loss", &model.loss)?;
    for (term, count) in [
        ("Features", model.schema.features.len()),
        ("Stages", model.stages()),
        ("Trees", model.trees.len()),
        ("Leaves", leaves),
    ] {
        entry(out, "", term, &axis::figure(count as f64))?;
    }
    if let Some(count) = model.classes.as_ref().map(|classes| classes.labels.len()) {
        let names = (0..count).filter_map(|class| sketch::class_name(model, class));
        let text = match count {
            ..=CLASSES_SHOWN => names.collect::<Vec<_>>().join(", "),
            _ => count.to_string(),
        };
        entry(out, "", "Classes", &text)?;
    } else if model.outputs() > 1 {
        entry(out, "", "Outputs", &model.outputs().to_string())?;
    }
    let derived = model.schema.features.len()..model.schema.width();
    if !derived.is_empty() {
        let names = derived.map(|feature| sketch::feature_name(&model.schema, feature));
        entry(out, "", "Derived features", &sketch::list(names, BARS))?;
    }
    writeln!(out, "</dl>")
}

fn importances(out: &mut Text, model: &Model) -> Result<()> {
    writeln!(out, "<h2>Feature importance</h2>")?;
    let shares = explain::gain_importances(model)?.into_iter().enumerate();
    let mut shares = memory::collect(shares.filter(|&(_, share)| share > 0.0))?;
    sort::by(&mut shares, &|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
    let Some(&(_, top)) = shares.first() else {
        return writeln!(out, "<p>No split gains anything.</p>");
    };
    let (shown, features) = (shares.len().min(BARS), model.schema.features.len());
    writeln!(
        out,
        "<p>Share of the gain of all splits: the top {shown} of {features} features.</p><table class=\"bars\">"
    )?;
    for &(feature, share) in &shares[..shown] {
        writeln!(
            out,
            "<tr><th>{}</th><td class=\"bar\"><div style=\"width: {:.2}%\"></div></td>\
             <td class=\"share\">{:.1}%</td></tr>",
            escape(&sketch::feature_name(&model.schema, feature)),
            100.0 * share / top,
            100.0 * share,
        )?;
    }
    writeln!(out, "</table>")
}

fn parameters(out: &mut Text, model: &Model, params: &Params) -> Result<()> {
    writeln!(out, "<h2>Parameters</h2>")?;
    if model.history.train_score.is_empty() {
        return writeln!(
            out,
            "<p>An imported model does not keep its parameters.</p>"
        );
    }
    let has_defaults = params.get("preset")?.is_keyword("none");
    let rest = match has_defaults {
        true => "Those not in bold are defaults.",
        false => "Those not listed were chosen from the data.",
    };
    writeln!(out, "<p>{rest}</p><dl class=\"parameters\">")?;
    for name in PARAMETERS.iter().map(|parameter| parameter.name) {
        let class = if params.is_set(name) { "set" } else { "" };
        if params.is_set(name) || has_defaults {
            entry(out, class, name, &params.get(name)?.to_string())?;
        }
    }
    writeln!(out, "</dl>")
}

fn preset(out: &mut Text, lines: &[String]) -> Result<()> {
    if lines.is_empty() {
        return Ok(());
    }
    writeln!(out, "<h2>What the preset chose</h2><ul>")?;
    for line in lines {
        writeln!(out, "<li>{}</li>", escape(line))?;
    }
    writeln!(out, "</ul>")
}

/// Read first, so that a mistake in them costs no scoring.
pub fn report_options(model: &Model, text: &str) -> Result<Options> {
    Options::parse(text, "html", &["tree", "max_depth", "title"], model)
}

pub fn report(trial: &Trial<'_>, params: &Params, options: &Options) -> Result<Vec<u8>> {
    let mut out = Text::default();
    page(
        &mut out,
        trial.predictor.model(),
        params,
        options,
        Some(trial),
    )?;
    Ok(out.bytes)
}

pub fn write(out: &mut Text, model: &Model, params: &Params, options: &Options) -> Result<()> {
    page(out, model, params, options, None)
}

fn page(
    out: &mut Text,
    model: &Model,
    params: &Params,
    options: &Options,
    trial: Option<&Trial<'_>>,
) -> Result<()> {
    let title = escape(&shorten(&options.title, VALUE_CHARS));
    writeln!(
        out,
        "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <title>{title}</title>\n<style>\n{}</style>\n</head>\n<body>\n<h1>{title}</h1>",
        include_str!("report.css")
    )?;
    facts(out, model)?;
    if let Some(trial) = trial {
        trial::write(out, trial, params)?;
    }
    losses::write(out, model, params)?;
    importances(out, model)?;
    if !model.trees.is_empty() {
        tree::write(out, model, options)?;
    }
    parameters(out, model, params)?;
    preset(out, &model.history.preset)?;
    writeln!(out, "</body>\n</html>")
}
