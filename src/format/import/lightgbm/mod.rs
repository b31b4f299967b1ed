//! LightGBM's text format: a header, a section for each tree, and what Python adds at the end.

mod origin;
mod pandas;
mod section;
mod seen;
mod tail;
pub mod tree;

use self::origin::Origin;
use self::section::Section;
use self::tail::Tail;
use super::objective::OWN_GAINS;
use super::{
    Draft, Objective, check_outputs, damaged, features_of, levels, owned, parse, unsupported,
    without_bom,
};
use crate::format::list::List;
use crate::model::{Link, Model, Schema, Tree};
use crate::params::Params;
use crate::{Error, Result, memory};

fn not_lightgbm(why: impl std::fmt::Display) -> Error {
    Error::Format(format!(
        "not a LightGBM text model, as save_model writes it: {why}"
    ))
}

/// Reads a line such as `binary sigmoid:1`. A custom objective may write none.
fn objective(line: Option<&str>, outputs: usize) -> Result<Objective> {
    let mut words = line.unwrap_or_default().split_ascii_whitespace();
    let mut objective = Objective::named(words.next().unwrap_or("custom"), outputs)?;
    for word in words {
        match (word.split_once(':'), &mut objective.link) {
            (Some(("sigmoid", value)), Link::Logistic { slope }) => {
                *slope = parse("sigmoid", value)?
            }
            (Some(("num_class", _)), _) => {}
            _ if word == "sqrt" => return Err(unsupported("reg_sqrt")),
            _ => {
                return Err(unsupported(format_args!(
                    "the objective option \"{word:.40}\""
                )));
            }
        }
    }
    Ok(objective)
}

/// Adds what the training parameters say of the loss.
fn add_parameters(objective: &mut Objective, tail: &Tail<'_>) {
    let number = |name| tail.parameter(name)?.parse().ok();
    objective.alpha = number("alpha").into_iter().collect();
    objective.tweedie_power = number("tweedie_variance_power");
    objective.positive_weight = number("scale_pos_weight");
    objective.is_balanced = number("is_unbalance") == Some(1.0);
    let gains = tail.parameter("label_gain").unwrap_or_default();
    let mut gains = gains.split_terminator(',').zip(0..1000);
    // The file has six digits of each.
    let is_usual = |(gain, label): (&str, i32)| {
        let usual = libm::scalbn(1.0, label) - 1.0;
        gain.parse()
            .is_ok_and(|gain: f64| (gain - usual).abs() <= 1e-5 * usual)
    };
    if objective.name == "lambdarank" && !gains.all(is_usual) {
        objective.name = OWN_GAINS.into();
    }
}

/// The names, unless they are those that LightGBM makes up for an array.
fn given_names(names: &[&str]) -> Result<Vec<String>> {
    let made_up = |(index, name): (usize, &&str)| *name == format!("Column_{index}");
    if names.iter().enumerate().all(made_up) {
        return Ok(Vec::new());
    }
    memory::try_collect(names.iter().copied().map(owned))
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
            "LightGBM's format version \"{version:.20}\""
        )));
    }
    let outputs = header.number("num_tree_per_iteration")?;
    let mut objective = objective(header.get("objective"), outputs)?;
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
    check_outputs(outputs, trees.len())?;
    if header.get("average_output").is_some() {
        average(&mut trees, outputs);
    }

    let tail = Tail::read(lines)?;
    add_parameters(&mut objective, &tail);
    let mut seen = seen::read(names.len(), &header, &tail, &trees)?;
    let origin = (header.get("gboost")).map(|line| Origin::read(line, names.len()));
    let origin = origin.transpose()?.inspect(|origin| origin.mark(&mut seen));
    let mut features = features_of(names.len(), &trees, |index| seen[index].is_categorical)?;
    zeros.mark(&mut features)?;
    let columns = pandas::columns(tail.pandas_categorical, &seen, &names)?;
    levels::attach(columns, &mut features, &mut trees)?;
    let mut schema = Schema {
        derived: Vec::new(),
        features,
        names: given_names(&names)?,
        absent_is_missing: false,
    };
    let classes = origin
        .map(|origin| origin.restore(&mut schema))
        .transpose()?;
    // LightGBM folds its start score into the first trees.
    let start = memory::filled(outputs, 0.0)?;
    Draft {
        objective,
        schema,
        classes,
        start,
        trees,
    }
    .finish()
}
