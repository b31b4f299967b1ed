//! XGBoost's JSON and UBJSON models.

mod document;
mod tree;
mod ubjson;

use self::document::{Attributes, Booster, Column, Forest, TreeRecord};
use super::levels::{self, Labels};
use super::{Draft, Objective, check_outputs, damaged, features_of, parse, unsupported};
use crate::data::Element;
use crate::format::list::List;
use crate::model::{Link, Model, Schema, Tree};
use crate::params::{Loss, Params};
use crate::{Result, math, memory};

fn objective(name: &str) -> Result<Objective<'_>> {
    let logistic = Link::Logistic { slope: 1.0 };
    let (link, loss) = match name {
        "reg:squarederror"
        | "reg:linear"
        | "reg:squaredlogerror"
        | "reg:expectileerror"
        | "binary:logitraw" => (Link::Identity, Loss::SquaredError),
        "reg:absoluteerror" => (Link::Identity, Loss::AbsoluteError),
        "reg:pseudohubererror" => (Link::Identity, Loss::Huber),
        "reg:quantileerror" => (Link::Identity, Loss::Quantile),
        "rank:ndcg" | "rank:pairwise" | "rank:map" => (Link::Identity, Loss::LambdaRank),
        "count:poisson" => (Link::Exp, Loss::Poisson),
        "reg:gamma" => (Link::Exp, Loss::Gamma),
        "reg:tweedie" => (Link::Exp, Loss::Tweedie),
        "survival:cox" | "survival:aft" => (Link::Exp, Loss::SquaredError),
        "reg:logistic" => (logistic, Loss::SquaredError),
        "binary:logistic" => (logistic, Loss::LogLoss),
        "multi:softprob" | "multi:softmax" => (Link::Softmax, Loss::LogLoss),
        _ => return Err(unsupported(format_args!("the objective {name:?}"))),
    };
    Ok(Objective { name, link, loss })
}

/// `base_score` is one number or a bracketed list, on the scale of predictions except for softmax.
fn start(base_score: &str, link: Link, outputs: usize) -> Result<Vec<f64>> {
    let mut start = List::default();
    for word in base_score.trim_matches(['[', ']']).split(',') {
        let score: f32 = parse("base_score", word.trim())?;
        start.push(match link {
            Link::Identity | Link::Softmax => score.into(),
            Link::Exp => math::ln(score.into()),
            // In float32 like XGBoost, whose rounding shows when the score is near 1.
            Link::Logistic { .. } => -math::ln((1.0 / score.clamp(1e-6, 1.0 - 1e-6) - 1.0).into()),
        })?;
    }
    match start[..] {
        [shared] => memory::filled(outputs, shared),
        _ if start.len() == outputs => Ok(start.0),
        _ => Err(damaged(format_args!(
            "base_score has {} entries for {outputs} outputs",
            start.len()
        ))),
    }
}

fn forest(booster: Booster) -> Result<Forest> {
    let forest = match booster.name.as_str() {
        "gbtree" => booster.model,
        "dart" => booster.gbtree.map(|nested| nested.model),
        other => return Err(unsupported(format_args!("the booster {other:?}"))),
    };
    let mut forest = forest.ok_or_else(|| damaged("its booster has no model"))?;
    forest.weight_drop = booster.weight_drop.unwrap_or(forest.weight_drop);
    Ok(forest)
}

/// The trees stage by stage. A round of `num_parallel_tree` trees an output makes as many stages.
fn trees(forest: &Forest, outputs: usize) -> Result<Vec<Tree>> {
    let count = forest.trees.len();
    forest.trees.iter().try_for_each(TreeRecord::check)?;
    check_outputs(outputs, count)?;
    let uneven = || damaged("tree_info does not share the trees evenly among the outputs");
    if forest.tree_info.len() != count {
        return Err(uneven());
    }
    let mut trees = memory::filled(count, Tree::default())?;
    let mut next_place = memory::collect(0..outputs)?;
    for (index, (record, &output)) in forest.trees.iter().zip(forest.tree_info.iter()).enumerate() {
        let place = next_place
            .get_mut(output)
            .filter(|place| **place < count)
            .ok_or_else(uneven)?;
        let scale = forest
            .weight_drop
            .get(index)
            .map_or(1.0, |&weight| weight as f32);
        trees[*place] = record.to_tree(scale)?;
        *place += outputs;
    }
    Ok(trees)
}

/// The scikit-learn estimators predict with the rounds up to `best_iteration`; a Booster, with all.
fn stages_in_use(attributes: &Attributes, forest: &Forest) -> Result<usize> {
    let (Some(best), Some(_)) = (&attributes.best_iteration, attributes.scikit_learn) else {
        return Ok(usize::MAX);
    };
    let parallel = forest.gbtree_model_param.num_parallel_tree.as_deref();
    let parallel: usize = parse("num_parallel_tree", parallel.unwrap_or("1"))?;
    Ok(parse::<usize>("best_iteration", best)?
        .saturating_add(1)
        .saturating_mul(parallel.max(1)))
}

fn labels(column: &Column) -> Result<Labels> {
    let Some(offsets) = &column.offsets else {
        // Unsigned 16- and 32-bit levels may be written as signed.
        let mask = match column.kind {
            Some(12) => u16::MAX.into(),
            Some(14) => u32::MAX.into(),
            _ => -1_i64,
        };
        let ids = column.values.iter().map(|&value| (value & mask).to_id());
        return Ok(Labels::Ids(memory::collect(ids)?));
    };
    let bytes = memory::collect(column.values.iter().map(|&byte| byte as u8))?;
    let broken = || damaged("its category names are not whole UTF-8 strings");
    if offsets.last() != Some(&bytes.len()) {
        return Err(broken());
    }
    let mut names = List::default();
    for run in offsets.windows(2) {
        let name = bytes
            .get(run[0]..run[1])
            .and_then(|name| str::from_utf8(name).ok());
        names.push(name.ok_or_else(broken)?.to_owned())?;
    }
    Ok(Labels::Names(names.0))
}

pub fn read(bytes: &[u8]) -> Result<(Model, Params)> {
    let learner = document::read(bytes)?;
    let shape = &learner.learner_model_param;
    let objective = objective(&learner.objective.name)?;
    if let Some(targets) = shape.num_target.as_ref().filter(|&targets| targets != "1") {
        return Err(unsupported(format_args!(
            "several targets (num_target={targets:.20})"
        )));
    }
    let outputs = parse::<usize>("num_class", &shape.num_class)?.max(1);
    let forest = forest(learner.gradient_booster)?;
    let mut trees = trees(&forest, outputs)?;
    trees.truncate(stages_in_use(&learner.attributes, &forest)?.saturating_mul(outputs));

    let mut features = features_of(parse("num_feature", &shape.num_feature)?, &trees)?;
    let mut columns = List::default();
    for (index, column) in forest.cats.enc.iter().enumerate().take(features.len()) {
        if !column.values.is_empty() {
            columns.push((index, labels(column)?))?;
        }
    }
    levels::attach(columns.0, &mut features, &mut trees)?;
    let schema = Schema {
        features,
        names: learner.feature_names.0,
        absent_is_missing: true,
    };
    let start = start(&shape.base_score, objective.link, outputs)?;
    Draft {
        objective,
        schema,
        start,
        trees,
    }
    .finish()
}
