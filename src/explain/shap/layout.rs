//! What SHAP needs to know of each split, whatever the row.

use super::quadrature::{self, Point};
use crate::explain::{add_scaled, shares};
use crate::model::{Model, Split, Tree};
use crate::{Result, memory};
use std::collections::BTreeMap;
use std::ops::Range;

/// A split. The edges to the children of a tree's `n`th inner node are numbered `2n + 2` and `2n + 3`,
/// and edge 0 leads to the root.
pub struct InnerNode<'a> {
    pub split: &'a Split,
    /// The feature's place among the used ones.
    pub column: u32,
    /// The edge that leads here.
    pub parent: u32,
    /// The last edge on the way here that asked about the same feature, or 0.
    pub earlier: u32,
    /// The product of the shares of all such edges.
    pub cover: f64,
    /// Each child's share of the training weight.
    pub shares: [f64; 2],
    /// Each child's first value if it is a leaf, or else 1.
    pub scales: [f64; 2],
}

/// The inner nodes of the first stages.
pub struct Layout<'a> {
    model: &'a Model,
    stages: usize,
    nodes: Vec<InnerNode<'a>>,
    /// Each tree's inner nodes, and the number of points it needs.
    trees: Vec<(Range<usize>, usize)>,
    rules: BTreeMap<usize, Vec<Point>>,
    /// The number of outputs that each tree adds to.
    pub leaf_width: usize,
    /// The mean of each raw output.
    pub expected: Vec<f64>,
}

enum Visit {
    Enter { node: u32, edge: u32, reach: f64 },
    Leave { inner: u32 },
}

/// The state of a walk down a tree.
struct Path {
    /// For each feature, its column and the last edge that asked about it.
    features: Vec<(u32, u32)>,
    pending: Vec<Visit>,
    /// The mean of each of the tree's outputs, over the leaves so far.
    means: Vec<f64>,
}

impl<'a> Layout<'a> {
    /// `used` lists the features that the model splits on.
    pub fn new(model: &'a Model, stages: usize, used: &[usize]) -> Result<Self> {
        let trees = model.trees_in(0..stages);
        let mut layout = Layout {
            model,
            stages,
            nodes: memory::with_capacity(trees.iter().map(|tree| tree.nodes.len() / 2).sum())?,
            trees: memory::with_capacity(trees.len())?,
            rules: BTreeMap::new(),
            leaf_width: model.leaf_width(),
            expected: memory::collect(model.start.iter().copied())?,
        };
        let mut path = Path {
            features: memory::filled(model.schema.width(), (0, 0))?,
            pending: Vec::new(),
            means: memory::filled(layout.leaf_width, 0.0)?,
        };
        for (column, &feature) in used.iter().enumerate() {
            path.features[feature].0 = column as u32;
        }
        for tree in trees {
            // Counting also reads the tree into the cache, faster than the walk's jumps would.
            memory::reserve(&mut path.pending, 2 * tree.splits().count() + 2)?;
            layout.push(tree, &mut path);
            add_scaled(&mut layout.expected[tree.outputs.clone()], &path.means, 1.0);
        }
        Ok(layout)
    }

    /// Adds a tree's inner nodes, parents first, and leaves its means in `path`.
    fn push(&mut self, tree: &'a Tree, path: &mut Path) {
        let first = self.nodes.len();
        let (mut distinct, mut most_distinct) = (0, 0);
        match tree.nodes[0].split {
            None => path.means.copy_from_slice(tree.values(0)),
            Some(_) => path.means.fill(0.0),
        }
        let (node, edge, reach) = (0, 0, 1.0);
        path.pending.push(Visit::Enter { node, edge, reach });
        while let Some(visit) = path.pending.pop() {
            let nodes = &self.nodes[first..];
            let (node, edge, reach) = match visit {
                Visit::Enter { node, edge, reach } => (node, edge, reach),
                Visit::Leave { inner } => {
                    let inner = &nodes[inner as usize];
                    path.features[inner.split.feature as usize].1 = inner.earlier;
                    distinct -= usize::from(inner.earlier == 0);
                    continue;
                }
            };
            let Some(split) = &tree.nodes[node as usize].split else {
                continue;
            };
            let above = |edge: u32| {
                (edge / 2)
                    .checked_sub(1)
                    .map(|inner| &nodes[inner as usize])
            };
            if let Some(parent) = above(edge) {
                path.features[parent.split.feature as usize].1 = edge;
            }
            let (column, earlier) = path.features[split.feature as usize];
            distinct += usize::from(earlier == 0);
            most_distinct = most_distinct.max(distinct);
            let cover = |inner: &InnerNode<'_>| inner.cover * inner.shares[earlier as usize % 2];
            let mut inner = InnerNode {
                split,
                column,
                parent: edge,
                earlier,
                cover: above(earlier).map_or(1.0, cover),
                shares: shares(tree, split),
                scales: [1.0; 2],
            };
            let index = nodes.len() as u32;
            path.pending.push(Visit::Leave { inner: index });
            for side in [1, 0] {
                let (node, reach) = (split.children[side], reach * inner.shares[side]);
                if tree.nodes[node as usize].split.is_some() {
                    let edge = 2 * index + 2 + side as u32;
                    path.pending.push(Visit::Enter { node, edge, reach });
                } else {
                    let values = tree.values(node as usize);
                    inner.scales[side] = values[0];
                    add_scaled(&mut path.means, values, reach);
                }
            }
            self.nodes.push(inner);
        }
        let points = quadrature::points_needed(most_distinct);
        (self.rules.entry(points)).or_insert_with(|| quadrature::rule(points));
        self.trees.push((first..self.nodes.len(), points));
    }

    /// Each tree of a raw output, with its inner nodes and points.
    pub fn trees(
        &self,
        output: usize,
    ) -> impl Iterator<Item = (&Tree, &[InnerNode<'a>], &[Point])> {
        self.model.trees_of(output, 0..self.stages).map(|index| {
            let (tree, (nodes, points)) = (&self.model.trees[index], &self.trees[index]);
            (tree, &self.nodes[nodes.clone()], &*self.rules[points])
        })
    }

    /// The most points for one tree.
    pub fn most_points(&self) -> usize {
        self.rules.keys().next_back().copied().unwrap_or(0)
    }

    /// The most edges in one tree.
    pub fn most_edges(&self) -> usize {
        let nodes = self.trees.iter().map(|tree| tree.0.len());
        2 * nodes.max().unwrap_or(0) + 2
    }

    /// The number of inner nodes in all trees.
    pub fn nodes(&self) -> usize {
        self.nodes.len()
    }
}
