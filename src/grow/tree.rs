//! A tree that has its splits, but not yet its leaf values.

use super::partition::Route;
use super::stats::Totals;
use crate::model::Rule;
use crate::{Result, memory};

/// A split.
pub struct BinSplit {
    /// In terms of codes.
    pub route: Route,
    /// In terms of the caller's values.
    pub rule: Rule,
    /// The fall in impurity, per unit of the tree's weight.
    pub gain: f64,
    /// The left and right child.
    pub children: [usize; 2],
}

/// A node.
#[derive(Default)]
pub struct GrownNode<'r> {
    /// The sums of its rows.
    pub totals: Totals,
    /// Its split, unless it is a leaf.
    pub split: Option<BinSplit>,
    /// A leaf's rows on this process, in ascending runs.
    pub rows: Vec<&'r mut [u32]>,
}

/// The nodes in depth-first order, left first.
pub struct GrownTree<'r> {
    /// The nodes.
    pub nodes: Vec<GrownNode<'r>>,
}

impl<'r> GrownTree<'r> {
    /// Puts nodes, each made after its parent, in order. The splits of `rejected` nodes are undone,
    /// and so is each subtree that gains no more than `ccp_alpha` a split.
    pub(super) fn new(
        mut made: Vec<GrownNode<'r>>,
        rejected: &[usize],
        ccp_alpha: f64,
    ) -> Result<Self> {
        let mut kept = memory::filled(made.len(), true)?;
        rejected.iter().for_each(|&node| kept[node] = false);
        if ccp_alpha > 0.0 {
            let mut profit = memory::filled(made.len(), 0.0)?;
            for (node, grown) in made.iter().enumerate().rev() {
                if let Some(split) = grown.split.as_ref().filter(|_| kept[node]) {
                    let [left, right] = split.children;
                    profit[node] = (split.gain - ccp_alpha + profit[left] + profit[right]).max(0.0);
                    kept[node] = profit[node] > 0.0;
                }
            }
        }
        let mut nodes: Vec<GrownNode<'r>> = memory::with_capacity(made.len())?;
        // Each node to place, with its parent's index and its side.
        let mut pending = vec![(0, None::<(usize, usize)>)];
        while let Some((id, place)) = pending.pop() {
            let (mut node, index) = (std::mem::take(&mut made[id]), nodes.len());
            if let Some((parent, side)) = place
                && let Some(split) = &mut nodes[parent].split
            {
                split.children[side] = index;
            }
            let mut undone = Vec::from_iter(node.split.take_if(|_| !kept[id]));
            while let Some(split) = undone.pop() {
                for child in split.children.map(|child| std::mem::take(&mut made[child])) {
                    memory::extend(&mut node.rows, child.rows)?;
                    memory::extend(&mut undone, child.split)?;
                }
            }
            if let Some(split) = &node.split {
                memory::extend(
                    &mut pending,
                    [1, 0].map(|side| (split.children[side], Some((index, side)))),
                )?;
            }
            nodes.push(node);
        }
        Ok(GrownTree { nodes })
    }

    /// The same tree, no longer holding on to any rows.
    pub fn without_rows<'n>(self) -> Result<GrownTree<'n>> {
        let bare = |GrownNode { totals, split, .. }| GrownNode {
            totals,
            split,
            rows: Vec::new(),
        };
        Ok(GrownTree {
            nodes: memory::collect(self.nodes.into_iter().map(bare))?,
        })
    }

    /// At splits on `chosen` features that saw no missing value, sends those to the child with the
    /// larger denominator.
    pub fn send_missing_to_larger(&mut self, chosen: impl Fn(u32) -> bool) {
        for index in 0..self.nodes.len() {
            let Some((node, later)) = self.nodes[index..].split_first_mut() else {
                continue;
            };
            if let Some(BinSplit {
                route, children, ..
            }) = &mut node.split
                && route.missing_left.is_none()
                && chosen(route.feature)
            {
                let [left, right] =
                    children.map(|child| later[child - index - 1].totals.denominator);
                route.send_missing(left > right);
            }
        }
    }
}
