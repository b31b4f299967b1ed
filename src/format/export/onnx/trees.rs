//! A model's trees as one `TreeEnsembleRegressor`. Its successor, `TreeEnsemble`, has no leaf that
//! adds to several outputs, and fewer runtimes have it.

use super::graph::Graph;
use super::inputs::Features;
use super::proto::{Attribute, DOUBLE, Tensor};
use crate::model::{Model, Rule, Split, Tree};
use crate::{Result, memory};

/// Rising bounds, each with whether the values above the one before and up to it go left. Values
/// above the last go right. A code stands for the numbers that are cut down to it.
fn bounds(split: &Split) -> Result<Vec<(f64, bool)>> {
    let mut bounds = Vec::new();
    match &split.rule {
        Rule::AtMost(threshold) => bounds.push((*threshold, true)),
        Rule::Levels(codes) => {
            let below = |code: f64| if code > 0.0 { code.next_down() } else { -1.0 };
            for run in codes.chunk_by(|&a, &b| a + 1 == b) {
                let (first, count) = (f64::from(run[0]), run.len() as f64);
                let run = [(below(first), false), (below(first + count), true)];
                memory::extend(&mut bounds, run)?;
            }
            if codes.is_empty() {
                // Only a missing value may go left.
                bounds.extend([(f64::INFINITY, false), (f64::INFINITY, true)]);
            }
        }
    }
    Ok(bounds)
}

/// The operator's lists, with an entry for each node or for each value of a leaf.
#[derive(Default)]
struct Lists {
    /// In the order of [`NODE_LISTS`].
    nodes: [Vec<u32>; 6],
    modes: Vec<&'static str>,
    thresholds: Vec<f64>,
    /// In the order of [`LEAF_LISTS`].
    leaves: [Vec<u32>; 3],
    values: Vec<f64>,
}

const NODE_LISTS: [&str; 6] = [
    "nodes_treeids",
    "nodes_nodeids",
    "nodes_featureids",
    "nodes_truenodeids",
    "nodes_falsenodeids",
    "nodes_missing_value_tracks_true",
];
const LEAF_LISTS: [&str; 3] = ["target_treeids", "target_nodeids", "target_ids"];

fn push_each(lists: &mut [Vec<u32>], entries: &[u32]) -> Result<()> {
    (lists.iter_mut().zip(entries)).try_for_each(|(list, &entry)| memory::push(list, entry))
}

impl Lists {
    fn node(&mut self, entries: [u32; 6], mode: &'static str, threshold: f64) -> Result<()> {
        push_each(&mut self.nodes, &entries)?;
        memory::push(&mut self.modes, mode)?;
        memory::push(&mut self.thresholds, threshold)
    }

    /// A split on levels becomes a chain of comparisons, which share its two children.
    fn tree(&mut self, number: u32, tree: &Tree, columns: &[u32]) -> Result<()> {
        let (mut ids, mut chains, mut next) = (Vec::new(), Vec::new(), 0);
        for node in &tree.nodes {
            let chain = node.split.as_ref().map_or(Ok(Vec::new()), bounds)?;
            memory::push(&mut ids, next)?;
            next += chain.len().max(1) as u32;
            memory::push(&mut chains, chain)?;
        }
        for (index, (node, chain)) in tree.nodes.iter().zip(&chains).enumerate() {
            let Some(split) = &node.split else {
                self.node([number, ids[index], 0, 0, 0, 0], "LEAF", 0.0)?;
                for output in tree.outputs.clone() {
                    push_each(&mut self.leaves, &[number, ids[index], output as u32])?;
                }
                memory::extend(&mut self.values, tree.values(index).iter().copied())?;
                continue;
            };
            let [left, right] = split.children.map(|child| ids[child as usize]);
            let (column, end) = (columns[split.feature as usize], chain.len() as u32);
            for (step, &(bound, goes_left)) in (0..).zip(chain) {
                let id = ids[index] + step;
                let within = if goes_left { left } else { right };
                let beyond = if step + 1 < end { id + 1 } else { right };
                let missing = u32::from(goes_left == split.missing_left);
                let entries = [number, id, column, within, beyond, missing];
                self.node(entries, "BRANCH_LEQ", bound)?;
            }
        }
        Ok(())
    }
}

/// The raw scores, but for offsets. The operator rounds its sums to float32, so it is given leaves
/// around zero and near 1 in size, and the rest is put back in doubles.
pub fn write(graph: &Graph<'_>, model: &Model, features: &Features) -> Result<String> {
    let (mut lists, outputs) = (Lists::default(), model.outputs());
    let mut start = memory::to_vec(&model.start)?;
    let mut scales = memory::filled(outputs, f64::MIN_POSITIVE)?;
    for (number, tree) in (0..).zip(&model.trees) {
        let first = lists.values.len();
        lists.tree(number, tree, &features.columns)?;
        let leaves = (tree.nodes.iter().enumerate()).filter(|(_, node)| node.split.is_none());
        let heaviest = leaves.max_by(|a, b| a.1.weight.total_cmp(&b.1.weight));
        let centres = tree.values(heaviest.map_or(0, |leaf| leaf.0));
        for (place, output) in tree.outputs.clone().enumerate() {
            start[output] += centres[place];
            for value in lists.values[first + place..]
                .iter_mut()
                .step_by(centres.len())
            {
                *value -= centres[place];
                scales[output] = scales[output].max(value.abs());
            }
        }
    }
    for (value, &output) in lists.values.iter_mut().zip(&lists.leaves[2]) {
        *value /= scales[output as usize];
    }
    if model.trees.is_empty() {
        lists.node([0; 6], "LEAF", 0.0)?;
        push_each(&mut lists.leaves, &[0; 3])?;
        lists.values.push(0.0);
    }

    let doubles = |values| Attribute::Tensor(Tensor::Doubles(values));
    let mut attributes = vec![
        ("n_targets", Attribute::Int(outputs as u64)),
        ("nodes_modes", Attribute::Words(&lists.modes)),
        ("nodes_values_as_tensor", doubles(&lists.thresholds)),
        ("target_weights_as_tensor", doubles(&lists.values)),
    ];
    let names = NODE_LISTS.into_iter().chain(LEAF_LISTS);
    let entries = lists.nodes.iter().chain(&lists.leaves);
    attributes.extend(names.zip(entries.map(|list| Attribute::Ints(list))));
    let sums = graph.apply_with("TreeEnsembleRegressor", &[&features.matrix], &attributes)?;
    let [scales, start] = [scales, start].map(|values| graph.constant(Tensor::Doubles(&values)));
    let sums = graph.apply("Mul", &[&graph.cast(&sums, DOUBLE)?, &scales?])?;
    graph.apply("Add", &[&sums, &start?])
}
