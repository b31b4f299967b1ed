//! The tree parameters, resolved against the data.

use super::prepare::Prepared;
use crate::grow::TreeParams;
use crate::model::Link;
use crate::params::{Amount, FeatureRef, MaxFeatures, Params};
use crate::{Error, Result, memory};

/// The limits for a fit to prepared rows.
pub fn resolve(params: &Params, prepared: &Prepared<'_>, link: Link) -> Result<TreeParams> {
    let (schema, rows) = (&prepared.schema, prepared.labels.train.total);
    let count = |amount: Amount| amount.of(rows) as i64;
    let mut monotone = params.monotone_signs(schema)?;
    let is_coupled = matches!(link, Link::Softmax | Link::MeanDeviation);
    if is_coupled && !monotone.is_empty() {
        return Err(Error::Parameter(
            "monotonic_cst needs a single output, or outputs of one kind: it cannot serve more than two classes, or loss=normal".into(),
        ));
    }
    let features = schema.width();
    if !monotone.is_empty() {
        // Only a warm start can bring such a parent.
        let mut parents = schema.derived.iter().flat_map(|derived| derived.parents);
        if let Some(parent) = parents.find(|&parent| monotone[parent as usize] != 0) {
            let parent = FeatureRef::at(parent as usize, &schema.names);
            return Err(Error::Parameter(format!(
                "monotonic_cst constrains feature {parent}, from which the model has derived_features: fit afresh"
            )));
        }
        memory::resize(&mut monotone, features, 0)?;
    }
    let screened = screened(params, prepared)?;
    let open = screened.as_ref().map_or(features, Vec::len);
    let features_per_tree = features_drawn(params.max_features_per_tree, open);
    let min_rows_leaf = count(params.min_samples_leaf).max(1);
    Ok(TreeParams {
        max_depth: params.max_depth.unwrap_or(usize::MAX),
        max_leaves: params.max_leaf_nodes,
        min_rows_split: count(params.min_samples_split).max(2 * min_rows_leaf),
        min_rows_leaf,
        min_gain: params.min_impurity_decrease,
        min_impurity: params.min_impurity_split,
        ccp_alpha: params.ccp_alpha,
        l1: params.l1_regularization,
        l2: params.l2_regularization,
        category_smoothing: params.category_smoothing,
        max_split_levels: params.max_split_levels,
        split_noise: params.split_noise,
        random_cuts: params.random_cuts,
        screened,
        features_per_tree,
        features_per_node: features_drawn(params.max_features, features_per_tree),
        monotone,
        interactions: params.interaction_groups(schema)?,
        parents: memory::collect(schema.derived.iter().map(|derived| derived.parents))?,
    })
}

/// The best columns and all derived features, ascending, if others are screened out.
fn screened(params: &Params, prepared: &Prepared<'_>) -> Result<Option<Vec<u32>>> {
    let (schema, ranking) = (&prepared.schema, &prepared.ranking);
    let screens = |&count: &usize| count < schema.features.len() && !ranking.is_empty();
    let Some(count) = params.screened_features.filter(screens) else {
        return Ok(None);
    };
    let kept = (ranking.iter().take(count).copied()).chain(schema.features.len()..schema.width());
    let mut kept = memory::collect(kept.map(|feature| feature as u32))?;
    kept.sort_unstable();
    Ok(Some(kept))
}

/// As in scikit-learn, a count above the number of features means all of them.
fn features_drawn(rule: MaxFeatures, features: usize) -> usize {
    let drawn = match rule {
        MaxFeatures::All => features,
        MaxFeatures::Sqrt => features.isqrt(),
        MaxFeatures::Log2 => features.ilog2() as usize,
        MaxFeatures::Count(count) => count,
        MaxFeatures::Fraction(fraction) => (fraction * features as f64) as usize,
    };
    drawn.clamp(1, features)
}
