//! What SHAP needs to know of each split, whatever the row. It is kept with the model.

use super::BANKS;
use super::quadrature::{self, Point};
use crate::explain::{add_scaled, shares};
use crate::model::Tree;
use crate::predict::{Predictor, Test, Walker};
use crate::{Result, memory};
use std::ops::Range;

/// Small trees are joined into one of up to this many nodes, so that their steps overlap.
const JOINED_NODES: usize = 128;
/// The `earlier` edge of a node that joins trees. No row takes it, so the node halves the chance
/// of reaching each tree and credits no feature.
pub const NEVER: u32 = 1;

/// A split. A tree's come level by level, so that neighbours do not wait for each other. Edge 1
/// leads to the root, and edges `2n + 2` and `2n + 3` to the children of the `n`th.
#[derive(Clone, Copy, Default)]
pub struct InnerNode {
    pub test: Test,
    /// The feature's place among the used ones.
    pub column: u32,
    /// The edge that leads here.
    pub parent: u32,
    /// The last edge on the way here that asked about the same feature, or 0.
    pub earlier: u32,
    /// The product of the shares of all such edges.
    pub cover: f64,
    /// The left child's share of the training weight.
    pub share: f64,
}

impl InnerNode {
    /// The cover just below one of its edges.
    #[inline(always)]
    pub fn cover_below(&self, edge: u32) -> f64 {
        self.cover * [self.share, 1.0 - self.share][edge as usize % 2]
    }
}

/// The node that an edge leaves, unless it leads to the root.
#[inline(always)]
pub fn above(edge: u32) -> Option<usize> {
    (edge as usize / 2).checked_sub(1)
}

/// One tree, or several that were joined.
#[derive(Clone, Copy)]
pub struct TreeLayout<'a> {
    pub nodes: &'a [InnerNode],
    /// The edge to each leaf, and the leaves' rows of values.
    pub leaves: &'a [u32],
    pub values: &'a [f64],
    /// Points of no weight pad them to whole banks.
    pub banks: &'a [[Point; BANKS]],
    pub points: usize,
    /// The trees that it was made of: a power of two.
    pub joined: usize,
    /// The numbers of keys and columns in a row.
    pub keys: usize,
    pub columns: usize,
}

/// Where such a tree is.
struct Place {
    nodes: Range<usize>,
    points: usize,
    joined: usize,
}

/// The trees of the first stages, output by output.
pub struct Layout {
    nodes: Vec<InnerNode>,
    leaves: Vec<u32>,
    values: Vec<f64>,
    trees: Vec<Place>,
    /// The first tree of each place in a stage, and then the number of trees.
    firsts: Vec<usize>,
    /// The outputs of a tree, and the keys and columns of a row.
    width: usize,
    keys: usize,
    columns: usize,
    /// The mean of each raw output.
    pub expected: Vec<f64>,
    /// By number of points; empty if no tree needs it.
    rules: Vec<Vec<Point>>,
    /// The most inner nodes in one tree.
    pub most_nodes: usize,
}

enum Visit {
    Enter { node: u32, edge: u32, reach: f64 },
    Leave { column: u32, earlier: u32 },
}

/// The state of a walk down a tree.
struct Path {
    /// The column of each feature.
    columns: Vec<u32>,
    /// The last edge that asked about each column.
    edges: Vec<u32>,
    pending: Vec<Visit>,
    /// The mean of each of the tree's outputs, over the leaves so far.
    means: Vec<f64>,
}

impl Layout {
    pub fn new(predictor: &Predictor, stages: usize) -> Result<Self> {
        let (model, walker) = (&**predictor.model(), predictor.walker().0);
        let (trees, width) = (model.trees_in(0..stages), model.leaf_width());
        let leaves = trees.iter().map(Tree::leaf_count).sum();
        let most = trees.iter().map(Tree::leaf_count).max().unwrap_or(0);
        let mut layout = Layout {
            nodes: memory::with_capacity(leaves)?,
            leaves: memory::with_capacity(leaves)?,
            values: memory::with_capacity(leaves * width)?,
            trees: memory::with_capacity(trees.len())?,
            firsts: memory::filled(model.trees_per_stage() + 1, 0)?,
            width,
            keys: walker.keys.count(),
            columns: predictor.used_features().len(),
            expected: memory::to_vec(&model.start)?,
            rules: Vec::new(),
            most_nodes: 0,
        };
        let mut path = Path {
            columns: memory::filled(model.schema.width(), 0)?,
            edges: memory::filled(layout.columns, 0)?,
            pending: memory::with_capacity(2 * most + 2)?,
            means: memory::filled(width, 0.0)?,
        };
        for (column, &feature) in predictor.used_features().iter().enumerate() {
            path.columns[feature] = column as u32;
        }
        for place in 0..model.trees_per_stage() {
            let roots = walker.roots_of(place, 0..stages);
            for (index, root) in model.trees_of(place, 0..stages).zip(roots) {
                let tree = &trees[index];
                layout.push(tree, (walker, root.step), &mut path)?;
                add_scaled(&mut layout.expected[tree.outputs.clone()], &path.means, 1.0);
                while width == 1 && layout.trees.len() >= layout.firsts[place] + 2 && layout.join()
                {
                }
            }
            layout.firsts[place + 1] = layout.trees.len();
        }
        layout.most_nodes = (layout.trees.iter().map(|tree| tree.nodes.len()).max()).unwrap_or(0);
        Ok(layout)
    }

    /// Joins the last two trees under a new root, if they are small and made of as many. Their
    /// nodes then alternate.
    fn join(&mut self) -> bool {
        let [.., a, b] = &self.trees[..] else {
            return false;
        };
        let (first, sizes) = (a.nodes.start, [a.nodes.len(), b.nodes.len()]);
        if a.joined != b.joined || sizes[0] + sizes[1] >= JOINED_NODES {
            return false;
        }
        let place = |side: usize, node: usize| 1 + node + (node + side).min(sizes[1 - side]);
        let edge = |side: usize, edge: u32| match above(edge) {
            Some(node) => 2 * place(side, node) as u32 + 2 + edge % 2,
            None => 2 + side as u32,
        };
        let mut nodes = vec![InnerNode::default(); sizes[0] + sizes[1] + 1];
        (nodes[0].parent, nodes[0].earlier, nodes[0].share) = (1, NEVER, 0.5);
        let mut leaves = self.leaves[first + self.trees.len() - 2..].iter_mut();
        for (side, tree) in [a, b].into_iter().enumerate() {
            for (node, mut inner) in self.nodes[tree.nodes.clone()].iter().copied().enumerate() {
                inner.parent = edge(side, inner.parent);
                if inner.earlier > NEVER {
                    inner.earlier = edge(side, inner.earlier);
                }
                nodes[place(side, node)] = inner;
            }
            (leaves.by_ref().take(sizes[side] + 1)).for_each(|leaf| *leaf = edge(side, *leaf));
        }
        let joined = Place {
            nodes: first..first + nodes.len(),
            points: a.points.max(b.points),
            joined: 2 * a.joined,
        };
        self.nodes.truncate(first);
        self.nodes.extend(nodes);
        self.trees.truncate(self.trees.len() - 2);
        self.trees.push(joined);
        true
    }

    /// Adds a tree that has splits, and leaves its means in `path`. Its steps in the walk come in
    /// the order of its edges.
    fn push(&mut self, tree: &Tree, (walker, root): (&Walker, u32), path: &mut Path) -> Result<()> {
        if tree.nodes.len() == 1 {
            path.means.copy_from_slice(&tree.leaves);
            return Ok(());
        }
        let (first, first_leaf) = (self.nodes.len(), self.leaves.len());
        (self.nodes).resize(first + tree.nodes.len() / 2, InnerNode::default());
        self.leaves.resize(first_leaf + tree.leaf_count(), 0);
        self.values.extend_from_slice(&tree.leaves);
        let (nodes, leaves) = (&mut self.nodes[first..], &mut self.leaves[first_leaf..]);
        path.means.fill(0.0);
        let (mut distinct, mut most_distinct) = (0, 0);
        let (node, edge, reach) = (0, 1, 1.0);
        path.pending.push(Visit::Enter { node, edge, reach });
        while let Some(visit) = path.pending.pop() {
            let (node, edge, reach) = match visit {
                Visit::Enter { node, edge, reach } => (node as usize, edge, reach),
                Visit::Leave { column, earlier } => {
                    path.edges[column as usize] = earlier;
                    distinct -= usize::from(earlier == 0);
                    continue;
                }
            };
            let Some(split) = &tree.nodes[node].split else {
                leaves[tree.nodes[node].leaf as usize] = edge;
                add_scaled(&mut path.means, tree.values(node), reach);
                continue;
            };
            if let Some(parent) = above(edge) {
                path.edges[nodes[parent].column as usize] = edge;
            }
            let (column, shares) = (path.columns[split.feature as usize], shares(tree, split));
            let (step, earlier) = (
                walker.steps[(root + edge - 1) as usize],
                path.edges[column as usize],
            );
            distinct += usize::from(earlier == 0);
            most_distinct = most_distinct.max(distinct);
            let left = step.left - root + 1;
            nodes[left as usize / 2 - 1] = InnerNode {
                test: step.test,
                column,
                parent: edge,
                earlier,
                cover: above(earlier).map_or(1.0, |at| nodes[at].cover_below(earlier)),
                share: shares[0],
            };
            path.pending.push(Visit::Leave { column, earlier });
            path.pending.extend([1, 0].map(|side| Visit::Enter {
                node: split.children[side],
                edge: left + side as u32,
                reach: reach * shares[side],
            }));
        }
        let points = quadrature::points_needed(most_distinct);
        if self.rules.len() <= points {
            memory::resize(&mut self.rules, points + 1, Vec::new())?;
        }
        if self.rules[points].is_empty() {
            self.rules[points] = quadrature::rule(points);
            (self.rules[points]).resize(points.next_multiple_of(BANKS), Point::IDLE);
        }
        self.trees.push(Place {
            nodes: first..self.nodes.len(),
            points,
            joined: 1,
        });
        Ok(())
    }

    /// The trees of a raw output, which is the first if they are shared.
    pub fn trees_of(&self, output: usize) -> Range<usize> {
        self.firsts[output]..self.firsts[output + 1]
    }

    #[inline(always)]
    pub fn tree(&self, index: usize) -> TreeLayout<'_> {
        let Place {
            nodes,
            points,
            joined,
        } = &self.trees[index];
        // Each tree has one leaf more than it has inner nodes.
        let leaves = nodes.start + index..nodes.end + index + 1;
        TreeLayout {
            nodes: &self.nodes[nodes.clone()],
            values: &self.values[leaves.start * self.width..leaves.end * self.width],
            leaves: &self.leaves[leaves],
            banks: self.rules[*points].as_chunks().0,
            points: *points,
            joined: *joined,
            keys: self.keys,
            columns: self.columns,
        }
    }

    /// No tree needs more points.
    pub fn most_points(&self) -> usize {
        self.rules.len()
    }

    /// The number of inner nodes in all trees.
    pub fn nodes(&self) -> usize {
        self.nodes.len()
    }
}
