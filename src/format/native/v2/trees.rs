//! The trees of format 2, with a column for each field so that like numbers pack together.

use serde::{Deserialize, Serialize};

use super::narrow;
use super::packed::{Reader, Writer, double_bits};
use crate::format::damaged;
use crate::model::{Node, Rule, Schema, Split, Tree};
use crate::{Result, memory};

/// A tree's nodes come last first, so that each is read after its children.
#[derive(Default, Serialize, Deserialize)]
pub struct Columns<C> {
    /// With `thresholds`, the distinct cuts that splits make. A categorical feature has one cut.
    features: C,
    thresholds: C,

    // For each tree.
    first_outputs: C,
    output_counts: C,
    node_counts: C,
    /// 0 if the nodes are in depth-first order, left first, which implies their children.
    lists_children: C,

    // For each node.
    is_split: C,

    // For each leaf.
    leaf_weights: C,
    /// As in [`Tree::leaves`].
    leaf_values: C,

    // For each split.
    /// Twice the index of its cut, plus 1 if a missing value goes left.
    cuts: C,
    gains: C,
    /// The bits in which its weight differs from the sum of its children's.
    weight_residuals: C,
    /// How far each child comes after it, if the tree lists them.
    children: C,

    // For each split on a set of levels.
    code_counts: C,
    /// Each code less the one before.
    code_gaps: C,
}

fn cut(split: &Split) -> (u32, u64) {
    match split.rule {
        Rule::AtMost(threshold) => (split.feature, double_bits(threshold)),
        Rule::Levels(_) => (split.feature, 0),
    }
}

/// Going backwards in depth-first order, a split's children are the last two nodes with no parent.
fn is_depth_first(tree: &Tree) -> Result<bool> {
    let mut orphans = memory::with_capacity(tree.nodes.len())?;
    Ok(tree.nodes.iter().enumerate().rev().all(|(index, node)| {
        let mut children = node.split.iter().flat_map(|split| split.children);
        let follows = children.all(|child| orphans.pop() == Some(child));
        orphans.push(index as u32);
        follows
    }))
}

impl Columns<Writer> {
    pub fn new(trees: &[Tree]) -> Result<Self> {
        let mut cuts = memory::with_capacity(trees.iter().map(|tree| tree.nodes.len() / 2).sum())?;
        cuts.extend(trees.iter().flat_map(Tree::splits).map(cut));
        cuts.sort_unstable();
        cuts.dedup();
        let mut columns = Self::default();
        for &(feature, threshold) in &cuts {
            columns.features.push(feature)?;
            columns.thresholds.push(threshold)?;
        }
        for tree in trees {
            columns.push_tree(tree, &cuts)?;
        }
        Ok(columns)
    }

    fn push_tree(&mut self, tree: &Tree, cuts: &[(u32, u64)]) -> Result<()> {
        let lists_children = !is_depth_first(tree)?;
        self.first_outputs.push_count(tree.outputs.start)?;
        self.output_counts.push_count(tree.outputs.len())?;
        self.node_counts.push_count(tree.nodes.len())?;
        self.lists_children.push(lists_children)?;
        for &value in &tree.leaves {
            self.leaf_values.push_double(value)?;
        }
        for (index, node) in tree.nodes.iter().enumerate().rev() {
            self.is_split.push(node.split.is_some())?;
            let Some(split) = &node.split else {
                self.leaf_weights.push_double(node.weight)?;
                continue;
            };
            let own = cut(split);
            let place = cuts.partition_point(|other| *other < own);
            (self.cuts).push_count(2 * place + usize::from(split.missing_left))?;
            self.gains.push_double(split.gain)?;
            let [left, right] = (split.children).map(|child| tree.nodes[child as usize].weight);
            (self.weight_residuals).push(node.weight.to_bits() ^ (left + right).to_bits())?;
            for child in split.children.into_iter().filter(|_| lists_children) {
                self.children.push(child - index as u32)?;
            }
            if let Rule::Levels(codes) = &split.rule {
                self.code_counts.push_count(codes.len())?;
                for (code, before) in codes.iter().zip([0].iter().chain(codes)) {
                    self.code_gaps.push(code - before)?;
                }
            }
        }
        Ok(())
    }
}

struct Cut {
    feature: u32,
    is_categorical: bool,
    threshold: f64,
}

impl Columns<Reader<'_>> {
    pub fn read(&mut self, schema: &Schema) -> Result<Vec<Tree>> {
        let cuts = self.features.take(self.features.len() as u64, |features| {
            let feature: u32 = narrow(features.next()?)?;
            let known = schema.features.get(feature as usize);
            Ok(Cut {
                feature,
                is_categorical: known.is_some_and(|feature| feature.levels().is_some()),
                threshold: self.thresholds.double()?,
            })
        })?;
        let count = self.node_counts.len();
        let (mut trees, mut orphans) = (memory::with_capacity(count)?, Vec::new());
        for _ in 0..count {
            trees.push(self.tree(&cuts, &mut orphans)?);
        }
        let columns = [
            &self.thresholds,
            &self.first_outputs,
            &self.output_counts,
            &self.lists_children,
            &self.is_split,
            &self.leaf_weights,
            &self.leaf_values,
            &self.cuts,
            &self.gains,
            &self.weight_residuals,
            &self.children,
            &self.code_counts,
            &self.code_gaps,
        ];
        if columns.iter().any(|column| column.len() > 0) {
            return Err(damaged("it has numbers that belong to no tree"));
        }
        Ok(trees)
    }

    fn tree(&mut self, cuts: &[Cut], orphans: &mut Vec<u32>) -> Result<Tree> {
        let first = narrow::<u32>(self.first_outputs.next()?)? as usize;
        let width: u32 = narrow(self.output_counts.next()?)?;
        let count: u32 = narrow(self.node_counts.next()?)?;
        let lists_children = self.lists_children.next()? != 0;
        let mut leaf = count.div_ceil(2);
        self.leaf_weights.has(leaf.into())?;
        let leaves = (self.leaf_values).take(u64::from(leaf) * u64::from(width), Reader::double)?;
        let mut nodes = memory::with_capacity(self.is_split.has(count.into())?)?;
        nodes.resize_with(count as usize, Node::default);
        orphans.clear();
        memory::reserve(orphans, count as usize)?;
        for index in (0..count).rev() {
            let (node, later) = nodes[index as usize..].split_at_mut(1);
            let node = &mut node[0];
            if self.is_split.next()? == 0 {
                leaf = leaf.wrapping_sub(1);
                (node.weight, node.leaf) = (self.leaf_weights.double()?, leaf);
            } else {
                let [left, right] = if lists_children {
                    [
                        narrow(self.children.next()?)?,
                        narrow(self.children.next()?)?,
                    ]
                } else {
                    let mut next = || orphans.pop().map_or(0, |child| child - index);
                    [next(), next()]
                };
                let child = |distance: u32| later.get((distance as usize).wrapping_sub(1));
                let Some(sum) = (child(left).zip(child(right))).map(|(a, b)| a.weight + b.weight)
                else {
                    return Err(damaged("a split has a child out of range"));
                };
                let residual = self.weight_residuals.next()?;
                node.weight = f64::from_bits(sum.to_bits() ^ residual);
                node.split = Some(self.split(cuts, [index + left, index + right])?);
            }
            orphans.push(index);
        }
        Ok(Tree {
            outputs: first..first.saturating_add(width as usize),
            nodes,
            leaves,
        })
    }

    #[inline(always)]
    fn split(&mut self, cuts: &[Cut], children: [u32; 2]) -> Result<Split> {
        let place: usize = narrow(self.cuts.next()?)?;
        let cut = (cuts.get(place / 2)).ok_or_else(|| damaged("a split has a cut out of range"))?;
        let rule = if cut.is_categorical {
            let mut code = 0_u64;
            let codes = self.code_gaps.take(self.code_counts.next()?, |gaps| {
                code = code.saturating_add(gaps.next()?);
                narrow(code)
            })?;
            Rule::Levels(codes.into())
        } else {
            Rule::AtMost(cut.threshold)
        };
        Ok(Split {
            feature: cut.feature,
            rule,
            missing_left: place % 2 == 1,
            children,
            gain: self.gains.double()?,
        })
    }
}
