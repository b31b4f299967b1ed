//! A model as one C89 file. The trees are tables under one small loop, since compilers take
//! minutes over the same trees written as nested `if`s.

mod literal;
mod tables;

use super::Text;
use crate::Result;
use crate::model::{CALENDAR_SECONDS, Derived, Link, Model};
use literal::Double;

/// The fixed parts, with `$` for the prefix.
const TYPES: &str = include_str!("types.c.in");
const CALENDAR: &str = include_str!("calendar.c.in");
const SCORING: &str = include_str!("scoring.c.in");

const RAW: &str = "\
    double raw[$_OUTPUTS];
    $_predict_raw(x@offset, raw);
";

const DERIVE: &str = "
    double derived[$_DERIVED];
    $_derive(x, derived);";

const OWN_OR_DERIVED: &str =
    "split->feature < $_FEATURES ? x[split->feature] : derived[split->feature - $_FEATURES]";

const ARG_MAX: &str = "\
    $_index k, best = 0;
    RAW
    for (k = 1; k < $_OUTPUTS; k++)
        if (raw[k] > raw[best])
            best = k;
    return $_labels[best];";

const SIGMOID: &str = "\
    RAW
    proba[0] = 1.0 / (1.0 + exp(SLOPE * raw[0]));
    proba[1] = 1.0 / (1.0 + exp(-SLOPE * raw[0]));";

const SOFTMAX: &str = "\
    $_index k;
    double top, sum = 0.0;
    $_predict_raw(x@offset, proba);
    top = proba[0];
    for (k = 1; k < $_OUTPUTS; k++)
        if (proba[k] > top)
            top = proba[k];
    for (k = 0; k < $_OUTPUTS; k++) {
        proba[k] = exp(proba[k] - top);
        sum += proba[k];
    }
    for (k = 0; k < $_OUTPUTS; k++)
        proba[k] /= sum;";

const EXPS: &str = "\
    $_index k;
    $_predict_raw(x@offset, values);
    for (k = 0; k < $_OUTPUTS; k++)
        values[k] = exp(values[k]);";

const SIGMOIDS: &str = "\
    $_index k;
    $_predict_raw(x@offset, values);
    for (k = 0; k < $_OUTPUTS; k++)
        values[k] = 1.0 / (1.0 + exp(-SLOPE * values[k]));";

/// An insertion sort, as quantiles seldom cross.
const ASCENDING: &str = "\
    $_index k, j;
    $_predict_raw(x@offset, values);
    for (k = 1; k < $_OUTPUTS; k++) {
        double value = values[k];
        for (j = k; j > 0 && values[j - 1] > value; j--)
            values[j] = values[j - 1];
        values[j] = value;
    }";

const MEAN_DEVIATION: &str = "\
    $_predict_raw(x@offset, values);
    values[1] = exp(values[1]);";

const PREDICT_VALUES: &str = "void $_predict_values(const double *x@parameter, double *values)";
const PREDICT: &str = "double $_predict(const double *x@parameter)";
const PREDICT_PROBA: &str = "void $_predict_proba(const double *x@parameter, double *proba)";

/// The signature, purpose and body of each function that turns raw scores into predictions.
fn link_functions(model: &Model) -> Vec<[&'static str; 3]> {
    let value = |body| vec![[PREDICT, "The predicted value.", body]];
    let values = |body| vec![[PREDICT_VALUES, "Writes $_OUTPUTS predicted values.", body]];
    let several = model.outputs() > 1;
    let classifier = |label, proba| {
        vec![
            [PREDICT, "The label of the likeliest class.", label],
            [
                PREDICT_PROBA,
                "Writes $_CLASSES probabilities, by ascending label.",
                proba,
            ],
        ]
    };
    match model.link {
        Link::Identity if several => values("$_predict_raw(x@offset, values);"),
        Link::Exp if several => values(EXPS),
        Link::Logistic { .. } if several => values(SIGMOIDS),
        Link::Ascending if several => values(ASCENDING),
        Link::MeanDeviation => values(MEAN_DEVIATION),
        Link::Identity | Link::Ascending => value("RAW\n    return raw[0];"),
        Link::Exp => value("RAW\n    return exp(raw[0]);"),
        Link::Logistic { .. } if model.classes.is_none() => {
            value("RAW\n    return 1.0 / (1.0 + exp(-SLOPE * raw[0]));")
        }
        Link::Logistic { .. } => classifier("RAW\n    return $_labels[raw[0] > 0.0];", SIGMOID),
        Link::Softmax => classifier(ARG_MAX, SOFTMAX),
    }
}

/// Fills in a template. The prefix goes in last, so that it is never taken for a placeholder.
fn expand(template: &str, model: &Model, prefix: &str) -> String {
    let slope = if let Link::Logistic { slope } = model.link {
        slope
    } else {
        1.0
    };
    let offset = |text| if model.needs_offset { text } else { "" };
    let (derive, value) = match model.schema.derived.is_empty() {
        true => ("", "x[split->feature]"),
        false => (DERIVE, OWN_OR_DERIVED),
    };
    template
        .replace("@derive", derive)
        .replace("@value", value)
        .replace("RAW", RAW.trim())
        .replace("SLOPE", &Double(slope).to_string())
        .replace("@parameter", offset(", const double *offset"))
        .replace("@offset", offset(", offset"))
        .replace("@add", offset(" + offset[k]"))
        .replace(
            "@note",
            offset("\n * offset holds the row's $_OUTPUTS offsets, on the raw scale."),
        )
        .replace('$', prefix)
}

/// The function that works out the derived features, as [`Derived::value`] does.
fn write_derived(out: &mut Text, derived: &[Derived], prefix: &str) -> Result<()> {
    writeln!(out, "\n#define {prefix}_DERIVED {}\n", derived.len())?;
    if derived.iter().any(|it| it.operation.symbol().is_none()) {
        let code = CALENDAR.replace("@limit", &Double(CALENDAR_SECONDS).to_string());
        writeln!(out, "{}", code.replace('$', prefix))?;
    }
    writeln!(
        out,
        "static void {prefix}_derive(const double *x, double *derived)\n{{"
    )?;
    for (index, &Derived { operation, parents }) in derived.iter().enumerate() {
        let ([a, b], part) = (parents, operation.name());
        let value = match operation.symbol() {
            Some('/') => format!("x[{a}] / (x[{b}] + 0.0)"),
            Some(symbol) => format!("x[{a}] {symbol} x[{b}]"),
            None => format!("{prefix}_calendar(x[{a}]).{part}"),
        };
        writeln!(out, "    derived[{index}] = {value};")?;
    }
    writeln!(out, "}}")
}

pub fn write(out: &mut Text, model: &Model, prefix: &str) -> Result<()> {
    let code =
        |out: &mut Text, template: &str| writeln!(out, "{}", expand(template, model, prefix));
    let functions = link_functions(model);
    code(out, include_str!("interface.c.in"))?;
    for [signature, purpose, _] in &functions {
        code(out, &format!("/* {purpose} */\n{signature};\n"))?;
    }
    let classes = model
        .classes
        .as_ref()
        .map_or(0, |classes| classes.labels.len());
    writeln!(
        out,
        "#define {prefix}_FEATURES {}",
        model.schema.features.len()
    )?;
    writeln!(out, "#define {prefix}_OUTPUTS {}", model.outputs())?;
    writeln!(out, "#define {prefix}_CLASSES {classes}")?;
    let width = model.leaf_width();
    writeln!(out, "#define {prefix}_LEAF_WIDTH {width}")?;
    writeln!(out, "#define {prefix}_STAGES {}\n", model.stages())?;
    code(out, TYPES)?;
    tables::write(out, model, prefix)?;
    if !model.schema.derived.is_empty() {
        write_derived(out, &model.schema.derived, prefix)?;
    }
    code(out, SCORING)?;
    for [signature, _, body] in &functions {
        code(out, &format!("{signature}\n{{\n    {body}\n}}\n"))?;
    }
    code(out, "#endif /* $_DECLARATIONS_ONLY */")
}
