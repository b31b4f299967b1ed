//! Folds several models into one that gives the weighted mean of their raw scores.

use crate::model::{History, Levels, Model, Rule, Schema, Tree};
use crate::{Error, Result, memory};

/// The weights add up to 1, and `schema` has every level that any model has, in the same order.
pub fn average(schema: Schema, mut members: Vec<(Model, f64)>) -> Result<Model> {
    let Some((first, _)) = members.first() else {
        return Err(Error::Internal("there is no model to average".into()));
    };
    let mean_start = |output: usize| {
        members
            .iter()
            .map(|(model, weight)| weight * model.start[output])
            .sum()
    };
    let (order, per_stage) = (interleave(&members)?, first.trees_per_stage());
    let mut merged = Model {
        loss: first.loss.clone(),
        classes: first.classes.clone(),
        start: (0..first.outputs()).map(mean_start).collect(),
        trees: memory::with_capacity(order.len() * per_stage)?,
        history: History {
            train_score: mean_series(&members, &order, |history| &history.train_score)?,
            validation_score: mean_series(&members, &order, |history| &history.validation_score)?,
            ..History::default()
        },
        survival: None,
        schema,
        ..*first
    };
    let mut queues = Vec::new();
    for (model, weight) in &mut members {
        let features = model.schema.features.iter().zip(&merged.schema.features);
        let recodings = features.map(|(own, all)| Recoding::new(own.levels(), all.levels()));
        let recodings = recodings.collect::<Result<Vec<_>>>()?;
        // Each member chose its derived features on its own rows, and the result has them all.
        let all = &mut merged.schema.derived;
        let places = model.schema.derived.iter().map(|own| {
            let place = all.iter().take_while(|&known| known != own).count();
            all.extend((place == all.len()).then_some(own));
            (recodings.len() + place) as u32
        });
        let places: Vec<u32> = places.collect();
        model
            .trees
            .iter_mut()
            .try_for_each(|tree| adopt(tree, *weight, &recodings, &places))?;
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
    order.sort_unstable_by(|a, b| (a.1 * length(b.0), a).cmp(&(b.1 * length(a.0), b)));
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

/// How a member's codes for one feature become those of the result.
#[derive(Default)]
struct Recoding {
    codes: Vec<u32>,
    /// The levels that the member never saw, which it treats as missing.
    unseen: Vec<u32>,
}

impl Recoding {
    fn new(own: Option<&Levels>, all: Option<&Levels>) -> Result<Self> {
        match (own, all) {
            (Some(Levels::Names(own)), Some(Levels::Names(all))) => Self::between(own, all),
            (Some(Levels::Ids(own)), Some(Levels::Ids(all))) => Self::between(own, all),
            _ => Ok(Recoding::default()),
        }
    }

    fn between<T: PartialEq>(own: &[T], all: &[T]) -> Result<Self> {
        let mut codes = memory::with_capacity(own.len())?;
        let mut unseen = memory::with_capacity(all.len().saturating_sub(own.len()))?;
        for (level, code) in all.iter().zip(0..) {
            if own.get(codes.len()) == Some(level) {
                &mut codes
            } else {
                &mut unseen
            }
            .push(code);
        }
        Ok(Recoding { codes, unseen })
    }
}

/// Scales a tree by its member's weight, recodes its levels, and moves its derived features to `places`.
fn adopt(tree: &mut Tree, weight: f64, recodings: &[Recoding], places: &[u32]) -> Result<()> {
    tree.leaves.iter_mut().for_each(|value| *value *= weight);
    for node in &mut tree.nodes {
        let Some(split) = &mut node.split else {
            continue;
        };
        split.gain *= weight;
        if let Some(derived) = (split.feature as usize).checked_sub(recodings.len()) {
            split.feature = places[derived];
        }
        if let Rule::Levels(left) = &mut split.rule {
            let Recoding { codes, unseen } = &recodings[split.feature as usize];
            let with_missing = if split.missing_left { &unseen[..] } else { &[] };
            let recoded = left.iter().map(|&code| codes[code as usize]);
            *left = memory::collect(recoded.chain(with_missing.iter().copied()))?.into();
            left.sort_unstable();
        }
    }
    Ok(())
}
