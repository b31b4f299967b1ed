//! LightGBM's text format: a header, a section for each tree, and what Python adds at the end.

mod pandas;
mod section;
mod tree;

use self::section::Section;
use super::{
    Draft, Objective, check_outputs, damaged, features_of, levels, parse, unsupported, without_bom,
};
use crate::format::list::List;
use crate::model::{Link, Model, Schema, Tree};
use crate::params::{Loss, Params};
use crate::{Error, Result, memory};

fn not_lightgbm(why: impl std::fmt::Display) -> Error {
    Error::Format(format!(
        "not a LightGBM text model, as save_model writes it: {why}"
    ))
}

/// Reads a line such as `binary sigmoid:1`. A custom objective writes none.
fn objective(line: Option<&str>) -> Result<Objective<'_>> {
    let mut words = line.unwrap_or_default().split_ascii_whitespace();
    let name = words.next().unwrap_or("custom");
    let mut slope = 1.0;
    for word in words {
        match word.split_once(':') {
            Some(("sigmoid", value)) => slope = parse("sigmoid", value)?,
            Some(("num_class", _)) => {}
            _ if word == "sqrt" => return Err(unsupported("reg_sqrt")),
            _ => return Err(unsupported(format_args!("the objective option {word:?}"))),
        }
    }
    let (link, loss) = match name {
        "regression" | "fair" => (Link::Identity, Loss::SquaredError),
        "regression_l1" | "mape" => (Link::Identity, Loss::AbsoluteError),
        "huber" => (Link::Identity, Loss::Huber),
        "quantile" => (Link::Identity, Loss::Quantile),
        "lambdarank" | "rank_xendcg" => (Link::Identity, Loss::LambdaRank),
        "custom" => (Link::Identity, Loss::Custom),
        "poisson" => (Link::Exp, Loss::Poisson),
        "gamma" => (Link::Exp, Loss::Gamma),
        "tweedie" => (Link::Exp, Loss::Tweedie),
        "binary" => (Link::Logistic { slope }, Loss::LogLoss),
        "cross_entropy" => (Link::Logistic { slope: 1.0 }, Loss::SquaredError),
        "multiclass" => (Link::Softmax, Loss::LogLoss),
        _ => return Err(unsupported(format_args!("the objective {name:?}"))),
    };
    Ok(Objective { name, link, loss })
}

/// The names, unless they are those that LightGBM makes up for an array.
fn given_names(names: &[&str]) -> Result<Vec<String>> {
    let made_up = |(index, name): (usize, &&str)| *name == format!("Column_{index}");
    if names.iter().enumerate().all(made_up) {
        return Ok(Vec::new());
    }
    memory::collect(names.iter().map(|&name| name.to_owned()))
}

/// A random forest predicts the mean of its rounds.
fn average(trees: &mut [Tree], outputs: usize) {
    let rounds = (trees.len() / outputs) as f64;
    for value in trees.iter_mut().flat_map(|tree| &mut tree.leaves) {
        *value /= rounds;
    }
}

pub fn read(bytes: &[u8]) -> Result<(Model, Params)> {
    let text = str::from_utf8(without_bom(bytes))
        .map_err(|error| not_lightgbm(format_args!("it is not UTF-8 ({error})")))?;
    let lines = text.split(['\n', '\r']).map(str::trim_ascii);
    let mut lines = lines.filter(|line| !line.is_empty());
    if lines.next() != Some("tree") {
        return Err(not_lightgbm("its first line is not \"tree\""));
    }

    let (header, mut more) = Section::read(&mut lines)?;
    let version = header.text("version")?;
    if !matches!(version, "v2" | "v3" | "v4") {
        return Err(unsupported(format_args!(
            "LightGBM's format version {version:?}"
        )));
    }
    let objective = objective(header.get("objective"))?;
    let names = List::of(header.words("feature_names")?)?;
    if header.number::<usize>("max_feature_idx")?.checked_add(1) != Some(names.len()) {
        return Err(damaged("feature_names and max_feature_idx disagree"));
    }

    let mut zeros = tree::Zeros::new(names.len())?;
    let mut trees = List::default();
    while more {
        let section;
        (section, more) = Section::read(&mut lines)?;
        trees.push(tree::read(&section, &mut zeros)?)?;
    }
    let mut trees = trees.0;
    if header
        .words("tree_sizes")
        .is_ok_and(|sizes| sizes.count() != trees.len())
    {
        return Err(damaged("tree_sizes does not count the trees that follow"));
    }
    let outputs = header.number("num_tree_per_iteration")?;
    check_outputs(outputs, trees.len())?;
    if header.get("average_output").is_some() {
        average(&mut trees, outputs);
    }

    let mut features = features_of(names.len(), &trees)?;
    zeros.mark(&mut features)?;
    let columns = pandas::columns(lines, &header, &features)?;
    levels::attach(columns, &mut features, &mut trees)?;
    let schema = Schema {
        features,
        names: given_names(&names)?,
        absent_is_missing: false,
    };
    // LightGBM folds its start score into the first trees.
    let start = memory::filled(outputs, 0.0)?;
    Draft {
        objective,
        schema,
        start,
        trees,
    }
    .finish()
}
