//! Turns a grown tree into a model's tree.

use super::monotone;
use super::quantize::StatsLayout;
use crate::grow::GrownTree;
use crate::model::{Rule, ScalarNode, Split, Tree};
use crate::objective::{LeafRows, Leaves, Objective, Shrinkage, Target};
use crate::params::Params;
use crate::reduce::Workers;
use crate::{Error, Result, memory};

/// A leaf value beyond this means that the fit is running away. Below it nothing overflows.
const RUNAWAY: f64 = 1e110;

/// Gives a grown tree its weights and values, and sends missing values to the heavier child
/// wherever training saw none.
pub fn finish(
    workers: Workers<'_>,
    (params, layout, signs): (&Params, StatsLayout, &[i8]),
    grown: &mut GrownTree<'_>,
    target: Target<'_>,
    objective: &dyn Objective,
    rows: &dyn LeafRows,
) -> Result<Tree> {
    let leaf_nodes = grown.leaves()?;
    let totals = memory::collect(leaf_nodes.iter().map(|&node| grown.nodes[node].totals))?;
    let known = totals.iter().map(|totals| {
        (layout.hessian_first && !totals.imprecise).then_some([totals.gradient, totals.denominator])
    });
    let leaves = Leaves {
        workers,
        target,
        rows,
        known_sums: &memory::collect(known)?,
        shrinkage: Shrinkage {
            learning_rate: params.learning_rate,
            l1: params.l1_regularization,
            l2: params.l2_regularization,
        },
    };
    let is_weighted = target.rows.weight.is_some();
    let lacks_weight =
        |leaf: usize| is_weighted && (!layout.weight_first || totals[leaf].imprecise);
    let weights = leaves.sums(&lacks_weight, &|_, _, unused, ones| {
        unused.fill(0.0);
        ones.fill(1.0);
    })?;
    let values = objective.leaf_values(&leaves)?;
    if values.iter().any(|value| value.abs() > RUNAWAY) {
        let rate = params.learning_rate;
        return Err(Error::Parameter(format!(
            "the scores ran away: learning_rate={rate} is too high for this loss"
        )));
    }
    let mut nodes = memory::filled(
        grown.nodes.len(),
        ScalarNode {
            weight: 0.0,
            value: 0.0,
            split: None,
        },
    )?;
    for (leaf, &node) in leaf_nodes.iter().enumerate() {
        nodes[node].value = values[leaf] + 0.0;
        nodes[node].weight = match is_weighted {
            false => totals[leaf].rows as f64,
            true if lacks_weight(leaf) => weights[leaf][1],
            true => totals[leaf].denominator,
        };
    }
    for (index, node) in grown.nodes.iter_mut().enumerate().rev() {
        let Some(split) = &mut node.split else {
            continue;
        };
        let [left, right] = split.children.map(|child| nodes[child].weight);
        let missing_left = split.route.missing_left.unwrap_or(left > right);
        split.route.send_missing(missing_left);
        nodes[index].weight = left + right;
        nodes[index].split = Some(Split {
            feature: split.route.feature,
            rule: std::mem::replace(&mut split.rule, Rule::AtMost(0.0)),
            missing_left,
            children: split.children.map(|child| child as u32),
            gain: split.gain,
        });
    }
    if !signs.is_empty() {
        monotone::enforce(&mut nodes, signs)?;
    }
    Tree::scalar(target.output, nodes)
}
