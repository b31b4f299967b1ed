//! Folds several models into one that gives the weighted mean of their raw scores.

use crate::model::{History, Model};
use crate::{Error, Result, memory, sort};

/// The weights add up to 1. The models were fitted to the same rows, so those that have derived
/// features have the same ones.
pub fn average(mut members: Vec<(Model, f64)>) -> Result<Model> {
    let Some((widest, _)) = members.iter().max_by_key(|member| member.0.schema.width()) else {
        return Err(Error::Internal("there is no model to average".into()));
    };
    let mean_start = |output: usize| {
        members
            .iter()
            .map(|(model, weight)| weight * model.start[output])
            .sum()
    };
    let (order, per_stage) = (interleave(&members)?, widest.trees_per_stage());
    let mut merged = Model {
        loss: widest.loss.clone(),
        classes: widest.classes.clone(),
        start: (0..widest.outputs()).map(mean_start).collect(),
        trees: memory::with_capacity(order.len() * per_stage)?,
        history: History {
            train_score: mean_series(&members, &order, |history| &history.train_score)?,
            validation_score: mean_series(&members, &order, |history| &history.validation_score)?,
            ..History::default()
        },
        survival: None,
        schema: widest.schema.try_clone()?,
        ..*widest
    };
    let mut queues = Vec::new();
    for (model, weight) in &mut members {
        for tree in &mut model.trees {
            tree.leaves.iter_mut().for_each(|value| *value *= *weight);
            let splits = tree.nodes.iter_mut().flat_map(|node| &mut node.split);
            splits.for_each(|split| split.gain *= *weight);
        }
        queues.push(model.trees.drain(..));
    }
    for (member, _) in order {
        merged.trees.extend(queues[member].by_ref().take(per_stage));
    }
    Ok(merged)
}

/// Every (member, stage), so that the first stages of the result hold a like share of each member.
fn interleave(members: &[(Model, f64)]) -> Result<Vec<(usize, usize)>> {
    let length = |member: usize| members[member].0.stages();
    let stages =
        (0..members.len()).flat_map(|member| (0..length(member)).map(move |stage| (member, stage)));
    let mut order = memory::collect(stages)?;
    sort::by(&mut order, &|a, b| {
        (a.1 * length(b.0), a).cmp(&(b.1 * length(a.0), b))
    });
    Ok(order)
}

/// After each stage, the mean of the members' latest losses.
fn mean_series(
    members: &[(Model, f64)],
    order: &[(usize, usize)],
    series: fn(&History) -> &Vec<f64>,
) -> Result<Vec<f64>> {
    let mut reached = vec![0; members.len()];
    memory::collect(order.iter().map(|&(member, stage)| {
        reached[member] = stage;
        let latest = members.iter().zip(&reached);
        latest
            .map(|((model, weight), &stage)| weight * series(&model.history)[stage])
            .sum()
    }))
}
