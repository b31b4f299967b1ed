//! A tree that has its splits, but not yet its leaf values.

use super::{Route, Totals};
use crate::model::Rule;
use crate::{Result, memory};

/// A split.
pub struct Fork {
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
pub struct Sprout<'r> {
    /// The sums of its rows.
    pub totals: Totals,
    /// Its split, unless it is a leaf.
    pub fork: Option<Fork>,
    /// A leaf's rows on this process, in ascending runs.
    pub rows: Vec<&'r [u32]>,
}

/// The nodes in depth-first order, left first.
pub struct Sapling<'r> {
    /// The nodes.
    pub nodes: Vec<Sprout<'r>>,
}

impl<'r> Sapling<'r> {
    /// Puts nodes, each made after its parent, in order. The splits of `rejected` nodes are undone,
    /// and so is each subtree that gains no more than `ccp_alpha` a split.
    pub(super) fn new(
        sprouts: Vec<Sprout<'r>>,
        rejected: &[usize],
        ccp_alpha: f64,
    ) -> Result<Self> {
        let mut kept = memory::filled(sprouts.len(), true)?;
        rejected.iter().for_each(|&node| kept[node] = false);
        if ccp_alpha > 0.0 {
            let mut profit = memory::filled(sprouts.len(), 0.0)?;
            for (node, sprout) in sprouts.iter().enumerate().rev() {
                if let Some(fork) = sprout.fork.as_ref().filter(|_| kept[node]) {
                    let [left, right] = fork.children;
                    profit[node] = (fork.gain - ccp_alpha + profit[left] + profit[right]).max(0.0);
                    kept[node] = profit[node] > 0.0;
                }
            }
        }

        let mut sprouts = memory::collect(sprouts.into_iter().map(Some))?;
        let mut nodes: Vec<Sprout<'r>> = memory::with_capacity(sprouts.len())?;
        let mut pending = vec![(0, None)];
        while let Some((id, place)) = pending.pop() {
            let Some(mut sprout) = sprouts[id].take() else {
                continue;
            };
            let index = nodes.len();
            if let Some((parent, side)) = place
                && let Sprout {
                    fork: Some(fork), ..
                } = &mut nodes[parent as usize]
            {
                fork.children[side as usize] = index;
            }
            let mut undone = Vec::from_iter(sprout.fork.take_if(|_| !kept[id]));
            while let Some(fork) = undone.pop() {
                for child in fork
                    .children
                    .into_iter()
                    .filter_map(|child| sprouts[child].take())
                {
                    sprout.rows.extend(child.rows);
                    undone.extend(child.fork);
                }
            }
            if let Some(fork) = &sprout.fork {
                pending.extend(
                    [1u8, 0].map(|side| (fork.children[side as usize], Some((index as u32, side)))),
                );
            }
            nodes.push(sprout);
        }
        Ok(Sapling { nodes })
    }

    /// The indices of the leaves.
    pub fn leaves(&self) -> Vec<usize> {
        let is_leaf = |&node: &usize| self.nodes[node].fork.is_none();
        (0..self.nodes.len()).filter(is_leaf).collect()
    }
}
