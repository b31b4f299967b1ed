//! XGBoost's models, in JSON, UBJSON or its old binary format.

mod binary;
mod document;
mod package;
mod tree;
mod ubjson;

use self::document::{Booster, Column, Document, Forest, ObjectiveRecord, TreeRecord, Version};
use super::json::Text;
use super::levels::{self, Budget, Labels};
use super::objective::{LINEAR_GAINS, OTHER_ERRORS, UNSORTED_LEVELS};
use super::{Draft, Objective, check_outputs, damaged, features_of, owned, parse, unsupported};
use crate::data::Element;
use crate::format::list::List;
use crate::model::{Link, Model, Schema, Tree};
use crate::params::Params;
use crate::{Result, math, memory};

/// A parameter that is a number or a list of them, or nothing if it is absent.
fn numbers(text: &Option<Text>) -> Result<Vec<f64>> {
    // These are float32, and the shortest decimal for one is what its user wrote.
    let number = |word: &str| word.trim().parse::<f32>().ok()?.to_string().parse().ok();
    let words = text
        .as_deref()
        .unwrap_or_default()
        .trim_matches(['[', ']', '(', ')', ',']);
    Ok(List::of(words.split(',').map_while(number))?.0)
}

fn objective(record: &ObjectiveRecord, outputs: usize, version: Version) -> Result<Objective> {
    let number = |text| numbers(text).ok()?.first().copied();
    let given = &record.parameters;
    let mut objective = Objective::named(&record.name, outputs)?;
    objective.alpha = Some(numbers(&given.quantile_alpha)?)
        .filter(|levels| levels.len() == outputs)
        .unwrap_or_default();
    objective.tweedie_power = number(&given.tweedie_variance_power);
    objective.positive_weight = number(&given.scale_pos_weight);
    match &*record.name {
        "rank:ndcg" if number(&given.ndcg_exp_gain) == Some(0.0) => {
            objective.name = LINEAR_GAINS.into()
        }
        "survival:aft" if given.aft_loss_distribution.as_deref() != Some("normal") => {
            objective.name = OTHER_ERRORS.into()
        }
        "reg:quantileerror" if outputs > 1 => {
            if version >= Version(3, 4, 0) {
                objective.link = Link::Ascending;
            }
            if !objective.alpha.is_sorted_by(|a, b| a < b) {
                objective.name = UNSORTED_LEVELS.into();
            }
        }
        "reg:expectileerror" if outputs > 1 => {
            return Err(unsupported(
                "several levels in expectile_alpha, whose raw scores are the gaps between them",
            ));
        }
        _ => {}
    }
    Ok(objective)
}

/// The raw score for a `base_score`, which is on the scale of predictions except for softmax.
fn raw_score(score: f32, objective: &Objective, version: Version) -> f64 {
    // In float32 like XGBoost, whose rounding shows when the score is near 1.
    let logit = |score: f32| -math::ln((1.0 / score - 1.0).into());
    match objective.link {
        _ if objective.name == "binary:logitraw" && version < Version(1, 3, 1) => logit(score),
        Link::Logistic { .. } if version < Version(3, 2, 0) => logit(score),
        Link::Logistic { .. } => logit(score.clamp(1e-6, 1.0 - 1e-6)),
        Link::Exp => math::ln(score.into()),
        _ => score.into(),
    }
}

/// `base_score` is one number or a bracketed list.
fn start(base_score: &str, outputs: usize, raw_score: impl Fn(f32) -> f64) -> Result<Vec<f64>> {
    let mut start = List::default();
    for word in base_score.trim_matches(['[', ']']).split(',') {
        start.push(raw_score(parse("base_score", word.trim())?))?;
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

fn forest(booster: Booster) -> Result<Box<Forest>> {
    let forest = match &*booster.name {
        "gbtree" => booster.model,
        "dart" => booster.gbtree.map(|nested| nested.model),
        other => return Err(unsupported(format_args!("the booster \"{other:.40}\""))),
    };
    let mut forest = forest.ok_or_else(|| damaged("its booster has no model"))?;
    forest.weight_drop = booster.weight_drop.unwrap_or(forest.weight_drop);
    Ok(forest)
}

/// The trees stage by stage. A round of `num_parallel_tree` trees an output makes as many stages.
fn trees(forest: &Forest, outputs: usize, version: Version) -> Result<Vec<Tree>> {
    let count = forest.trees.len();
    let width = forest.trees.first().map_or(Ok(1), TreeRecord::width)?;
    (forest.trees.iter()).try_for_each(|tree| tree.check(width))?;
    if width != 1 && width != outputs {
        return Err(damaged(format_args!(
            "its leaves have {width} values for {outputs} outputs"
        )));
    }
    let per_stage = outputs / width;
    check_outputs(per_stage, count)?;
    let uneven = || damaged("tree_info does not share the trees evenly among the outputs");
    if forest.tree_info.len() != count {
        return Err(uneven());
    }
    let mut trees = memory::filled(count, Tree::default())?;
    let mut next_place = memory::collect(0..per_stage)?;
    let mut budget = Budget::default();
    for (index, (record, &output)) in forest.trees.iter().zip(forest.tree_info.iter()).enumerate() {
        let place = next_place
            .get_mut(output)
            .filter(|place| **place < count)
            .ok_or_else(uneven)?;
        let scale = forest
            .weight_drop
            .get(index)
            .map_or(1.0, |&weight| weight as f32);
        trees[*place] = record.to_tree(scale, version, &mut budget)?;
        *place += per_stage;
    }
    Ok(trees)
}

fn labels(column: &Column, feature: &str, version: Version) -> Result<Labels> {
    let Some(offsets) = &column.offsets else {
        // Unsigned levels may be written as signed.
        let id = |&value: &i64| match column.kind {
            Some(12) => (value as u16).to_id(),
            Some(14) => (value as u32).to_id(),
            _ => value.to_id(),
        };
        return Ok(Labels::Ids(memory::collect(column.values.iter().map(id))?));
    };
    let bytes = memory::collect(column.values.iter().map(|&byte| byte as u8))?;
    // These releases count characters for bytes, so the last names are cut short or lost.
    if version < Version(3, 4, 0) && !bytes.is_ascii() {
        return Err(unsupported(format_args!(
            "category names beyond ASCII in feature {feature:.60}, which {version} saves cut \
             short; train it with XGBoost 3.4 or later, or on category codes"
        )));
    }
    let broken = || damaged("its category names are not whole UTF-8 strings");
    if offsets.last() != Some(&bytes.len()) {
        return Err(broken());
    }
    let mut names = List::default();
    for run in offsets.windows(2) {
        let name = bytes
            .get(run[0]..run[1])
            .and_then(|name| str::from_utf8(name).ok());
        names.push(owned(name.ok_or_else(broken)?)?)?;
    }
    Ok(Labels::Names(names.0))
}

pub fn read(bytes: &[u8]) -> Result<(Model, Params)> {
    let Document { learner, version } = document::read(bytes)?;
    let shape = &learner.learner_model_param;
    let targets: usize = parse("num_target", shape.num_target.as_deref().unwrap_or("1"))?;
    let classes: usize = parse("num_class", &shape.num_class)?;
    if targets > 1 && classes > 1 {
        return Err(unsupported("several classes for each of several targets"));
    }
    let outputs = targets.max(classes).max(1);
    let objective = objective(&learner.objective, outputs, version)?;
    let forest = forest(*learner.gradient_booster)?;
    let mut trees = trees(&forest, outputs, version)?;
    let rules = package::Rules::new(&learner.attributes, &forest, version)?;
    trees.truncate(
        rules
            .stages
            .saturating_mul(outputs / trees[0].outputs.len()),
    );

    let names = memory::collect(learner.feature_names.0.into_iter().map(|name| name.0))?;
    let is_coded =
        |index: usize| matches!(learner.feature_types.get(index), Some(kind) if &**kind == "c");
    let count = parse("num_feature", &shape.num_feature)?;
    let mut features = features_of(count, &trees, is_coded)?;
    for feature in &mut features {
        feature.zero_is_missing = rules.zero_is_missing;
    }
    let mut columns = List::default();
    for (index, column) in forest.cats.enc.iter().enumerate().take(count) {
        if !column.values.is_empty() {
            let number = index.to_string();
            let name = names.get(index).unwrap_or(&number);
            columns.push((index, labels(column, name, version)?))?;
        }
    }
    levels::attach(columns.0, &mut features, &mut trees)?;
    let raw_score = |score| raw_score(score, &objective, version);
    Draft {
        start: start(&shape.base_score, outputs, raw_score)?,
        objective,
        schema: Schema {
            derived: Vec::new(),
            features,
            names,
            absent_is_missing: true,
        },
        classes: rules.classes,
        trees,
    }
    .finish()
}
