//! Grows one tree from the rows' gradients.
//!
//! A node's split depends only on its rows and its place in the tree, so the schedules here
//! (subtree tasks, whole levels, best first) differ in speed alone.

mod bytes;
mod cell;
mod compact;
mod divide;
mod drawn;
mod exchange;
mod family;
mod features;
mod gain;
mod growth;
mod histogram;
mod levels;
mod noise;
mod partition;
mod sapling;
mod search;
mod settle;
mod sift;
mod sorted;

pub use cell::{Cell, Totals, Units, add};
pub use partition::{Route, split_by_mask};
pub use sapling::Sapling;

use crate::binning::{Binned, Entry, Part};
use crate::params::Interactions;
use crate::random::Key;
use crate::reduce::{Sum, Workers};
use crate::threads::Shelf;
use crate::{Result, memory};
use growth::{Growth, Open};
use std::collections::{BinaryHeap, HashMap};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// The most memory kept in the histograms of nodes that wait for their turn.
const HISTOGRAM_BUDGET: usize = 256 << 20;

/// The limits and penalties that every tree of a fit obeys.
pub struct Rules {
    /// The most splits above a leaf.
    pub max_depth: usize,
    /// A limit on leaves, which makes growth best-first.
    pub max_leaves: Option<usize>,
    /// The fewest rows in a node that is split.
    pub min_rows_split: i64,
    /// The fewest rows in a leaf.
    pub min_rows_leaf: i64,
    /// The least gain of a split, per unit of the tree's weight.
    pub min_gain: f64,
    /// A node with no more impurity than this stays a leaf.
    pub min_impurity: f64,
    /// What a split must gain to survive pruning.
    pub ccp_alpha: f64,
    /// The penalty on a leaf's absolute value.
    pub l1: f64,
    /// The penalty on its square.
    pub l2: f64,
    /// How much of the gradients' noise the effects of many levels are shrunk against.
    pub category_smoothing: f64,
    /// The most of many levels that one split parts from the rest.
    pub max_split_levels: Option<usize>,
    /// The deviation of the noise added to each feature's best split, as a z-score.
    pub split_noise: f64,
    /// How many cuts of each feature a node draws, if it does not try all.
    pub random_cuts: Option<usize>,
    /// How many features each tree draws.
    pub features_per_tree: usize,
    /// How many of those each node draws.
    pub features_per_node: usize,
    /// Each feature's monotone direction, or empty.
    pub monotone: Vec<i8>,
    /// Which features may share a path.
    pub interactions: Option<Interactions>,
}

/// What one tree is grown from.
pub struct Seed<'a, const N: usize> {
    /// The key of its random draws.
    pub key: Key,
    /// Each row's gradient.
    pub cells: &'a [Cell<N>],
    /// The scales of the cells.
    pub units: Units,
    /// The sum of the cells in the bag, on all processes.
    pub total: Cell<N>,
    /// Which rows are in the bag, or `None` for all.
    pub bag: Option<&'a [bool]>,
    /// The weight of those rows.
    pub weight: f64,
    /// The sum of their squared gradients in integer units, if any rule needs the noise.
    pub squares: Sum,
    /// How far earlier trees' splits on each feature lowered the mean loss; empty unless a feature
    /// has many levels.
    pub fitted: &'a [f64],
    /// The least denominator of a leaf.
    pub min_denominator: f64,
    /// The least sum of the fourth statistic.
    pub min_other: f64,
    /// How many threads this tree can expect to itself.
    pub threads: usize,
}

/// Grows the trees of a fit, reusing its buffers.
pub struct Grower<'a, const N: usize> {
    workers: Workers<'a>,
    binned: &'a Binned,
    /// What its trees obey.
    pub rules: Rules,
    builder: histogram::Builder<N>,
    compact_scratch: Shelf<compact::Scratch<N>>,
    list_scratch: Shelf<sorted::Scratch<N>>,
    partition_scratch: Shelf<partition::Scratch>,
    lists: Shelf<Lists>,
    /// Histograms on their way to and from other processes.
    message: Shelf<Vec<Cell<N>>>,
    /// How many nodes' histograms fit the budget.
    nodes_in_budget: usize,
}

/// A tree's own copy of the sorted lists, which it partitions, and the side that each row takes.
struct Lists {
    entries: Vec<Vec<Entry>>,
    sides: sorted::Sides,
}

impl<'a, const N: usize> Grower<'a, N> {
    /// A grower for some binned rows.
    pub fn new(workers: Workers<'a>, binned: &'a Binned, rules: Rules) -> Self {
        let alone = workers.cluster.is_alone();
        // Sparse panels' histograms are held whole only while processes exchange them.
        let held_whole = |part: &&Part| !alone || matches!(part, Part::Bytes(_));
        let cells: usize = binned
            .parts
            .iter()
            .filter(held_whole)
            .map(Part::cells)
            .sum();
        Grower {
            workers,
            binned,
            rules,
            builder: histogram::Builder::new(workers.team, alone),
            compact_scratch: Shelf::new(workers.team),
            list_scratch: Shelf::new(workers.team),
            partition_scratch: Shelf::new(workers.team),
            lists: Shelf::new(workers.team),
            message: Shelf::new(workers.team),
            nodes_in_budget: (HISTOGRAM_BUDGET / size_of::<Cell<N>>() / cells.max(1)).max(2),
        }
    }

    /// Grows a tree on `rows`: ascending runs, which end up partitioned by leaf.
    pub fn grow<'r>(&self, seed: &Seed<'_, N>, rows: Vec<&'r mut [u32]>) -> Result<Sapling<'r>> {
        let mut lists = self.lists.take().map_or_else(|| self.new_lists(seed), Ok)?;
        let growth = Growth::new(self, seed, &lists.sides);
        let open = growth.root(rows, &mut lists.entries)?;
        let mut rejected = Vec::new();
        match self.rules.max_leaves {
            Some(leaves) => rejected = self.best_first(&growth, open, leaves)?,
            None if self.workers.cluster.is_alone() => self.by_subtrees(&growth, open)?,
            None => self.by_levels(&growth, open)?,
        }
        let sapling = Sapling::new(growth.into_sprouts(), &rejected, self.rules.ccp_alpha)?;
        self.lists.put(lists);
        Ok(sapling)
    }

    fn new_lists(&self, seed: &Seed<'_, N>) -> Result<Lists> {
        let length = |part: &Part| match part {
            Part::Sorted(lists) => lists.entries.len(),
            _ => 0,
        };
        let parts = &self.binned.parts;
        let copies = parts
            .iter()
            .map(|part| memory::filled(length(part), Entry::default()));
        let any = parts.iter().any(|part| length(part) > 0);
        Ok(Lists {
            entries: copies.collect::<Result<_>>()?,
            sides: sorted::Sides::new(if any { seed.cells.len() } else { 0 })?,
        })
    }

    /// Gives each thread whole subtrees. A node still gets more threads if it holds a large share
    /// of the rows, or if too few nodes are left to keep all busy.
    fn by_subtrees<'r>(
        &self,
        growth: &Growth<'_, 'r, N>,
        open: Vec<Open<'r, '_, N>>,
    ) -> Result<()> {
        let unfinished = AtomicUsize::new(open.len());
        self.workers.team.drain(open, |node| {
            let spare = growth.seed.threads / unfinished.load(Relaxed).max(1);
            let threads = growth.threads_for(&node).max(spare);
            let children = growth.expand(vec![node], threads)?;
            unfinished.fetch_add(children.len().wrapping_sub(1), Relaxed);
            Ok(children)
        })
    }

    /// Expands as many nodes at once as memory allows, so that processes seldom wait on each other.
    fn by_levels<'r, 'l>(
        &self,
        growth: &Growth<'_, 'r, N>,
        mut open: Vec<Open<'r, 'l, N>>,
    ) -> Result<()> {
        while !open.is_empty() {
            let batch = open.split_off(open.len().saturating_sub(self.nodes_in_budget / 2));
            let threads = self.workers.team.size().div_ceil(batch.len());
            open.extend(growth.expand(batch, threads)?);
        }
        Ok(())
    }

    /// Splits the leaf that gains most until there are `leaves`. To give threads work, the next
    /// best are expanded ahead of their turn; those whose turn never came are returned.
    fn best_first<'r, 'l>(
        &self,
        growth: &Growth<'_, 'r, N>,
        root: Vec<Open<'r, 'l, N>>,
        leaves: usize,
    ) -> Result<Vec<usize>> {
        let mut queue: BinaryHeap<_> = root.iter().map(Open::priority).collect();
        let mut waiting: HashMap<_, _> = root.into_iter().map(|node| (node.id, node)).collect();
        let mut ahead: HashMap<usize, Vec<_>> = HashMap::new();
        let lookahead = match self.workers.cluster.is_alone() {
            true => 1 + 8 * (growth.seed.threads - 1),
            false => 32,
        };
        let mut splits_left = leaves - 1;
        while let Some(&(_, _, best)) = queue.peek().filter(|_| splits_left > 0) {
            if let Some(children) = ahead.remove(&best) {
                queue.pop();
                queue.extend(children);
                splits_left -= 1;
                continue;
            }
            let size = lookahead
                .min(splits_left / 4)
                .min(self.nodes_in_budget / 2)
                .max(1);
            let next: Vec<_> = std::iter::from_fn(|| queue.pop()).take(size).collect();
            let batch: Vec<_> = next
                .iter()
                .filter_map(|next| waiting.remove(&next.2))
                .collect();
            queue.extend(next);
            ahead.extend(batch.iter().map(|node| (node.id, Vec::new())));
            if splits_left == 1 {
                growth.stop_searching();
            }
            let threads = growth.seed.threads.div_ceil(batch.len().div_ceil(2));
            for mut child in growth.expand(batch, threads)? {
                ahead
                    .entry(child.parent)
                    .or_default()
                    .push(child.priority());
                if waiting.len() >= self.nodes_in_budget {
                    growth.release(&mut child.held);
                }
                waiting.insert(child.id, child);
            }
        }
        waiting.into_values().for_each(|node| growth.close(node));
        Ok(ahead.into_keys().collect())
    }

    /// Sends rows down a tree, showing `visit` each leaf's index and rows.
    pub fn route(
        &self,
        sapling: &Sapling<'_>,
        columns: &[crate::binning::Column],
        rows: &mut [u32],
        mut visit: impl FnMut(usize, &[u32]),
    ) -> Result<()> {
        self.partition_scratch
            .lend(partition::Scratch::new, |scratch| {
                let mut pending = vec![(0, rows)];
                while let Some((index, rows)) = pending.pop() {
                    match &sapling.nodes[index].fork {
                        Some(fork) if !rows.is_empty() => {
                            let column = &columns[fork.route.feature as usize];
                            let sides = fork.route.split(column, rows, scratch)?;
                            pending.extend(fork.children.into_iter().zip(sides));
                        }
                        _ => visit(index, rows),
                    }
                }
                Ok(())
            })
    }
}
