//! One decision tree, with real-valued thresholds.

use crate::{Result, memory};
use std::ops::Range;

/// Which present values go left.
#[derive(Debug, Clone, PartialEq)]
pub enum Rule {
    /// Those at or below the threshold, which is never NaN but may be infinite.
    AtMost(f64),
    /// These level codes, ascending.
    Levels(Box<[u32]>),
}

/// The question that an inner node asks.
#[derive(Debug, Clone, PartialEq)]
pub struct Split {
    /// The index of the feature.
    pub feature: u32,
    /// Which present values go left.
    pub rule: Rule,
    /// Whether a missing value goes left.
    pub missing_left: bool,
    /// The indices of the left and right child, both above this node's.
    pub children: [u32; 2],
    /// The fall in impurity, on a scale that all trees of a model share.
    pub gain: f64,
}

impl Split {
    /// Whether a value, or a level code, goes left. NaN is missing.
    pub fn goes_left(&self, value: f64) -> bool {
        match &self.rule {
            _ if value.is_nan() => self.missing_left,
            Rule::AtMost(threshold) => value <= *threshold,
            Rule::Levels(codes) => codes.binary_search(&(value as u32)).is_ok(),
        }
    }
}

/// A leaf, or an inner node if it has a split.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Node {
    /// The training weight that reached it.
    pub weight: f64,
    /// A leaf's row in [`Tree::leaves`]; 0 in an inner node.
    pub leaf: u32,
    /// The split of an inner node.
    pub split: Option<Split>,
}

/// A node that holds its own value, for building a tree of one output.
#[derive(Debug, Clone, PartialEq)]
pub struct ScalarNode {
    /// The training weight that reached it.
    pub weight: f64,
    /// What a leaf adds to the raw score.
    pub value: f64,
    /// The split of an inner node.
    pub split: Option<Split>,
}

/// A tree whose root is node 0. A leaf's number is its index among all nodes.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Tree {
    /// The raw outputs that it adds to.
    pub outputs: Range<usize>,
    /// The nodes, each before its children.
    pub nodes: Vec<Node>,
    /// What each leaf adds to each of those outputs: a row for each leaf, in order of node.
    pub leaves: Vec<f64>,
}

impl Tree {
    /// A tree that adds to one output.
    pub fn scalar(output: usize, scalar_nodes: Vec<ScalarNode>) -> Result<Self> {
        let mut nodes = memory::with_capacity(scalar_nodes.len())?;
        let mut leaves = memory::with_capacity(scalar_nodes.len().div_ceil(2))?;
        for node in scalar_nodes {
            let is_leaf = node.split.is_none();
            nodes.push(Node {
                weight: node.weight,
                leaf: if is_leaf { leaves.len() as u32 } else { 0 },
                split: node.split,
            });
            leaves.extend(is_leaf.then_some(node.value));
        }
        Ok(Tree {
            outputs: output..output + 1,
            nodes,
            leaves,
        })
    }

    /// What the leaf with this node index adds to each of the tree's outputs.
    #[inline]
    pub fn values(&self, node: usize) -> &[f64] {
        let width = self.outputs.len();
        &self.leaves[self.nodes[node].leaf as usize * width..][..width]
    }

    /// What it adds to the first of them.
    #[inline]
    pub fn value(&self, node: usize) -> f64 {
        self.values(node)[0]
    }

    /// A copy, or an error if there is no memory for one.
    pub fn try_clone(&self) -> Result<Self> {
        let nodes = self.nodes.iter().map(|node| {
            let Some(
                split @ Split {
                    rule: Rule::Levels(codes),
                    ..
                },
            ) = &node.split
            else {
                return Ok(node.clone());
            };
            let rule = Rule::Levels(memory::to_vec(codes)?.into());
            let split = Some(Split { rule, ..*split });
            Ok(Node { split, ..*node })
        });
        Ok(Tree {
            outputs: self.outputs.clone(),
            nodes: memory::try_collect(nodes)?,
            leaves: memory::to_vec(&self.leaves)?,
        })
    }

    /// The splits, in order of node.
    pub fn splits(&self) -> impl Iterator<Item = &Split> {
        self.nodes.iter().filter_map(|node| node.split.as_ref())
    }

    /// The number of leaves.
    pub fn leaf_count(&self) -> usize {
        self.nodes.len().div_ceil(2)
    }

    /// The index of the leaf that a row reaches: the plain walk that every kernel must equal.
    pub fn leaf(&self, value_of: impl Fn(usize) -> f64) -> usize {
        let mut index = 0;
        while let Some(split) = &self.nodes[index].split {
            let left = split.goes_left(value_of(split.feature as usize));
            index = split.children[usize::from(!left)] as usize;
        }
        index
    }
}
