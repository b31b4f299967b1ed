//! A model's trees as flat lists, from which each kernel's layout is made in straight passes.
//!
//! A node's position is its place in breadth-first order, so the children of a tree's `n`th split
//! are at `2n + 1` and `2n + 2`.

use super::conditions::{Collector, Condition, Conditions};
use super::levels::Set;
use crate::model::Model;
use crate::{Error, Result, memory};

#[derive(Clone, Copy)]
pub struct Leaf {
    pub position: u32,
    /// Its index in the model's tree.
    pub node: u32,
    /// What it adds or, in a shared tree, the bits of its number among all the model's leaves.
    pub value: f64,
}

#[derive(Clone, Copy)]
pub struct FlatSplit {
    pub position: usize,
    /// The position of its left child.
    pub left: usize,
    pub condition: Condition,
    pub missing_left: bool,
}

pub struct FlatModel<'a> {
    pub model: &'a Model,
    stages: usize,
    /// The feature of each column.
    pub features: Vec<usize>,
    pub columns: Vec<Conditions>,
    /// The sets that each column is tested for.
    pub sets: Vec<Vec<Set<'a>>>,
    conditions: Vec<Condition>,
    /// A position, and twice the number of a condition plus 1 if a missing value goes left.
    splits: Vec<[u32; 2]>,
    leaves: Vec<Leaf>,
    /// For each tree, its first split, its number of splits, and its depth.
    trees: Vec<[u32; 3]>,
    pub nodes: usize,
    /// The nodes of the largest tree.
    pub most_nodes: usize,
}

#[derive(Clone, Copy)]
pub struct FlatTree<'a> {
    conditions: &'a [Condition],
    splits: &'a [[u32; 2]],
    pub leaves: &'a [Leaf],
    pub depth: usize,
}

pub fn too_large() -> Error {
    let limits = "it may split on 2^25 features and have 2^31 nodes";
    Error::Format(format!("the model is too large to score: {limits}"))
}

impl<'a> FlatModel<'a> {
    /// Validates the model, on which the kernels' unchecked reads rely.
    pub fn new(model: &'a Model) -> Result<Self> {
        let sizes = || model.trees.iter().map(|tree| tree.nodes.len());
        let (nodes, most_nodes) = (sizes().sum::<usize>(), sizes().max().unwrap_or(0));
        if nodes >= 1 << 31 {
            return Err(too_large());
        }
        let inner = sizes().map(|nodes| nodes / 2).sum();
        let (mut collector, mut queue) = (Collector::new(inner)?, memory::filled(most_nodes, 0)?);
        let mut splits = memory::with_capacity(inner)?;
        let mut leaves = memory::with_capacity(nodes - inner)?;
        let mut trees = memory::with_capacity(model.trees.len())?;
        model.validate_and(|tree| {
            let (first, mut end, mut level_end, mut depth) = (splits.len(), 1, 1, 0);
            let earlier_leaves = leaves.len() as u64;
            for position in 0..tree.nodes.len() as u32 {
                if position as usize == level_end {
                    (depth, level_end) = (depth + 1, end);
                }
                let node = queue[position as usize];
                if let Some(split) = &tree.nodes[node as usize].split {
                    let number = collector.number(split);
                    splits.push([position, 2 * number + u32::from(split.missing_left)]);
                    queue[end..end + 2].copy_from_slice(&split.children);
                    end += 2;
                } else {
                    let row = tree.nodes[node as usize].leaf;
                    let value = match tree.outputs.len() {
                        1 => tree.leaves[row as usize],
                        _ => f64::from_bits(earlier_leaves + u64::from(row)),
                    };
                    leaves.push(Leaf {
                        position,
                        node,
                        value,
                    });
                }
            }
            trees.push([first as u32, (splits.len() - first) as u32, depth]);
        })?;
        let collected = collector.finish(&model.schema)?;
        Ok(FlatModel {
            model,
            stages: model.stages(),
            features: collected.features,
            columns: collected.columns,
            sets: collected.sets,
            conditions: collected.conditions,
            splits,
            leaves,
            trees,
            nodes,
            most_nodes,
        })
    }

    /// A tree, by its index in the model.
    #[inline]
    pub fn tree(&self, index: usize) -> FlatTree<'_> {
        let [first, splits, depth] = self.trees[index].map(|number| number as usize);
        FlatTree {
            conditions: &self.conditions,
            splits: &self.splits[first..][..splits],
            leaves: &self.leaves[first + index..][..=splits],
            depth,
        }
    }

    /// A tree, counting through the stages of the first output, then of the second, and so on.
    #[inline]
    pub fn by_output(&self, index: usize) -> FlatTree<'_> {
        self.tree(index % self.stages * self.model.trees_per_stage() + index / self.stages)
    }

    pub fn trees(&self) -> impl Iterator<Item = FlatTree<'_>> {
        (0..self.trees.len()).map(|index| self.tree(index))
    }
}

impl FlatTree<'_> {
    /// Parents come first.
    #[inline]
    pub fn splits(&self) -> impl Iterator<Item = FlatSplit> {
        (self.splits.iter().enumerate()).map(|(index, &[position, condition])| FlatSplit {
            position: position as usize,
            left: 2 * index + 1,
            condition: self.conditions[condition as usize / 2],
            missing_left: condition % 2 == 1,
        })
    }

    /// Fills a shallow tree out to `paths` leaves, each numbered by its path with
    /// the first decision in the lowest bit. A split's slot is `(1 << depth) + path`.
    /// `slots` has room for every node.
    #[inline]
    pub fn by_path(
        &self,
        paths: usize,
        slots: &mut [usize],
        mut on_split: impl FnMut(usize, FlatSplit),
        mut on_leaf: impl FnMut(usize, &Leaf),
    ) {
        slots[0] = 1;
        for split in self.splits() {
            let slot = slots[split.position];
            let level = 1 << slot.ilog2();
            (slots[split.left], slots[split.left + 1]) = (slot + level, slot + 2 * level);
            on_split(slot, split);
        }
        for leaf in self.leaves {
            let slot = slots[leaf.position as usize];
            let level = 1 << slot.ilog2();
            let mut path = slot - level;
            while path < paths {
                on_leaf(path, leaf);
                path += level;
            }
        }
    }

    /// Numbers the leaves from left to right. A split gets `[low, middle, high]`: its children are
    /// over the leaves `low..middle` and `middle..high`. `scratch` has room for every node.
    #[inline]
    pub fn by_span(
        &self,
        scratch: &mut [usize],
        mut on_split: impl FnMut([usize; 3], FlatSplit),
        mut on_leaf: impl FnMut(usize, &Leaf),
    ) {
        // Each node's entry is its number of leaves, until its parent makes it its first leaf.
        scratch[..2 * self.splits.len() + 1].fill(1);
        for (index, split) in self.splits.iter().enumerate().rev() {
            scratch[split[0] as usize] = scratch[2 * index + 1] + scratch[2 * index + 2];
        }
        scratch[0] = 0;
        for split in self.splits() {
            let low = scratch[split.position];
            let middle = low + scratch[split.left];
            on_split([low, middle, middle + scratch[split.left + 1]], split);
            (scratch[split.left], scratch[split.left + 1]) = (low, middle);
        }
        for leaf in self.leaves {
            on_leaf(scratch[leaf.position as usize], leaf);
        }
    }
}
