//! Turns a grown tree into a model's tree.

use super::leaf_rows::Assignment;
use super::monotone;
use super::quantize::StatsLayout;
use super::shared_sums::leaf_sums;
use super::tree::Stage;
use crate::grow::GrownTree;
use crate::model::{Node, Rule, Split, Tree};
use crate::objective::{Leaves, QuickSums, Rows, Shrinkage, Target, interleave};
use crate::params::Params;
use crate::reduce::Workers;
use crate::threads::lock;
use crate::{Error, Result, memory};
use std::ops::Range;
use std::sync::Mutex;

/// A leaf value beyond this means that the fit is running away. Below it nothing overflows.
const RUNAWAY: f64 = 1e110;

/// What gives one grown tree its weights and values.
pub struct Finisher<'a> {
    pub workers: Workers<'a>,
    pub params: &'a Params,
    pub stage: &'a Stage<'a>,
    pub layout: StatsLayout,
    /// Each feature's monotone direction, or empty.
    pub monotone: &'a [i8],
    pub rows: &'a Rows<'a>,
    pub assignment: &'a Assignment<'a>,
}

impl Finisher<'_> {
    /// The tree for some outputs, whose scores are `raw`, and each output's value for each leaf.
    pub fn finish(
        &self,
        grown: &mut GrownTree<'_>,
        outputs: Range<usize>,
        raw: &[f64],
    ) -> Result<(Tree, Vec<Vec<f64>>)> {
        let (layout, rows) = (self.layout, self.rows);
        let leaves = grown.nodes.iter().filter(|node| node.split.is_none());
        let totals = memory::collect(leaves.map(|node| node.totals))?;
        let (count, raw_of) = (totals.len(), |index: usize| {
            &raw[index * rows.len()..][..rows.len()]
        });
        // Made for all outputs in one pass, if the loss asks at all.
        let shared_sums = Mutex::new(Vec::new());
        let quick_sums = |index: usize| match self.stage.sketch {
            None => memory::collect(totals.iter().map(|totals| {
                (layout.hessian_first && !totals.imprecise)
                    .then_some([totals.gradient, totals.denominator])
            })),
            Some(sketch) => {
                let mut sums = lock(&shared_sums);
                if sums.is_empty() {
                    *sums = leaf_sums(self, sketch, raw, &totals)?;
                }
                memory::to_vec(&sums[index * count..][..count])
            }
        };

        let is_weighted = rows.weight.is_some();
        let lacks_weight =
            |leaf: usize| is_weighted && (!layout.weight_first || totals[leaf].imprecise);
        let summed = (self.leaves(outputs.start, raw_of(0), count, &|| quick_sums(0))).sums(
            &lacks_weight,
            &|_, _, unused, ones| {
                unused.fill(0.0);
                ones.fill(1.0);
            },
        )?;
        let nodes = nodes_of(grown, |leaf| match is_weighted {
            false => totals[leaf].rows as f64,
            true if lacks_weight(leaf) => summed[leaf][1],
            true => totals[leaf].denominator,
        })?;
        let values = memory::try_collect(outputs.clone().enumerate().map(|(index, output)| {
            self.values(
                &self.leaves(output, raw_of(index), count, &|| quick_sums(index)),
                &nodes,
            )
        }))?;
        let leaves = interleave(values.iter().map(Vec::as_slice))?;
        Ok((
            Tree {
                outputs,
                nodes,
                leaves,
            },
            values,
        ))
    }

    fn leaves<'a>(
        &'a self,
        output: usize,
        raw: &'a [f64],
        count: usize,
        quick_sums: &'a QuickSums<'a>,
    ) -> Leaves<'a> {
        let (rows, params) = (self.rows, self.params);
        Leaves {
            workers: self.workers,
            target: Target { rows, output, raw },
            rows: self.assignment,
            count,
            quick_sums,
            shrinkage: Shrinkage {
                learning_rate: params.learning_rate,
                l1: params.l1_regularization,
                l2: params.l2_regularization,
            },
        }
    }

    /// What each leaf adds to one output.
    fn values(&self, leaves: &Leaves<'_>, nodes: &[Node]) -> Result<Vec<f64>> {
        let mut values = self.stage.objective.leaf_values(leaves)?;
        if values.iter().any(|value| value.abs() > RUNAWAY) {
            let rate = self.params.learning_rate;
            return Err(Error::Parameter(format!(
                "the scores ran away: learning_rate={rate} is too high for this loss"
            )));
        }
        values.iter_mut().for_each(|value| *value += 0.0);
        if !self.monotone.is_empty() {
            monotone::enforce(nodes, &mut values, self.monotone)?;
        }
        Ok(values)
    }
}

/// Takes the splits out of a grown tree, and sends missing values to the heavier child wherever
/// training saw none.
fn nodes_of(grown: &mut GrownTree<'_>, weight_of: impl Fn(usize) -> f64) -> Result<Vec<Node>> {
    let mut nodes = memory::filled(grown.nodes.len(), Node::default())?;
    let mut leaf = nodes.len().div_ceil(2);
    for (index, node) in grown.nodes.iter_mut().enumerate().rev() {
        let Some(split) = &mut node.split else {
            leaf -= 1;
            (nodes[index].leaf, nodes[index].weight) = (leaf as u32, weight_of(leaf));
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
    Ok(nodes)
}
