//! The order in which nodes are split.
//!
//! A node's split depends only on its rows and its place in the tree, so the schedules here
//! (subtree tasks, whole levels, best first) differ in speed alone.

use super::grower::{Grower, Lists};
use super::state::{NodeCache, OpenNode, Siblings, TreeBuilder};
use crate::binning::{BinColumn, Entry, FeatureGroup};
use crate::grow::histogram::sorted;
use crate::grow::inputs::TreeInputs;
use crate::grow::tree::GrownTree;
use crate::{Result, memory};
use std::collections::{BinaryHeap, HashMap};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

impl<const N: usize> Grower<'_, N> {
    /// Grows a tree on `rows`: ascending runs, which end up partitioned by leaf.
    pub fn grow<'r>(
        &self,
        inputs: &TreeInputs<'_, N>,
        rows: Vec<&'r mut [u32]>,
    ) -> Result<GrownTree<'r>> {
        let mut lists = self
            .lists
            .take()
            .map_or_else(|| self.new_lists(inputs), Ok)?;
        let builder = TreeBuilder::new(self, inputs, &lists.sides)?;
        let open = builder.root(rows, &mut lists.entries)?;
        let mut rejected = Vec::new();
        match self.rules.max_leaves {
            Some(leaves) => rejected = self.best_first(&builder, open, leaves)?,
            None if self.workers.cluster.is_alone() => self.by_subtrees(&builder, open)?,
            None => self.by_levels(&builder, open)?,
        }
        let grown = GrownTree::new(builder.into_nodes(), &rejected, self.rules.ccp_alpha)?;
        self.lists.put(lists);
        Ok(grown)
    }

    fn new_lists(&self, inputs: &TreeInputs<'_, N>) -> Result<Lists> {
        let length = |group: &FeatureGroup| match group {
            FeatureGroup::Sorted(lists) => lists.entries.len(),
            _ => 0,
        };
        let groups = self.binned.groups();
        let copies = groups
            .iter()
            .map(|group| memory::filled(length(group), Entry::default()));
        let any = groups.iter().any(|group| length(group) > 0);
        Ok(Lists {
            entries: copies.collect::<Result<_>>()?,
            sides: sorted::Sides::new(if any { inputs.stats.len() } else { 0 })?,
        })
    }

    /// Gives each thread whole subtrees. A node still gets more threads if it holds a large share
    /// of the rows, or if too few nodes are left to keep all busy.
    fn by_subtrees<'r>(
        &self,
        builder: &TreeBuilder<'_, 'r, N>,
        open: Vec<OpenNode<'r, '_, N>>,
    ) -> Result<()> {
        let unfinished = AtomicUsize::new(open.len());
        self.workers.team.drain(open, |node| {
            let spare = builder.inputs.threads / unfinished.load(Relaxed).max(1);
            let threads = builder.threads_for(&node).max(spare);
            let children = builder.expand(vec![node], threads)?;
            unfinished.fetch_add(children.len().wrapping_sub(1), Relaxed);
            Ok(children)
        })
    }

    /// Expands as many nodes at once as memory allows, so that processes seldom wait on each other.
    fn by_levels<'r, 'l>(
        &self,
        builder: &TreeBuilder<'_, 'r, N>,
        mut open: Vec<OpenNode<'r, 'l, N>>,
    ) -> Result<()> {
        while !open.is_empty() {
            let batch = open.split_off(open.len().saturating_sub(self.nodes_in_budget / 2));
            let threads = self.workers.team.size().div_ceil(batch.len());
            open.extend(builder.expand(batch, threads)?);
        }
        Ok(())
    }

    /// Splits the leaf that gains most until there are `leaves`. To give threads work, the next
    /// best are expanded ahead of their turn; those whose turn never came are returned.
    fn best_first<'r, 'l>(
        &self,
        builder: &TreeBuilder<'_, 'r, N>,
        root: Vec<OpenNode<'r, 'l, N>>,
        leaves: usize,
    ) -> Result<Vec<usize>> {
        let mut queue: BinaryHeap<_> = root.iter().map(OpenNode::priority).collect();
        let mut waiting: HashMap<_, _> = root.into_iter().map(|node| (node.id, node)).collect();
        let mut ahead: HashMap<usize, Vec<_>> = HashMap::new();
        let lookahead = match self.workers.cluster.is_alone() {
            true => 1 + 8 * (builder.inputs.threads - 1),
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
                builder.stop_searching();
            }
            let threads = builder.inputs.threads.div_ceil(batch.len().div_ceil(2));
            for mut child in builder.expand(batch, threads)? {
                ahead
                    .entry(child.parent)
                    .or_default()
                    .push(child.priority());
                if waiting.len() >= self.nodes_in_budget {
                    builder.release(&mut child.cache);
                }
                waiting.insert(child.id, child);
            }
        }
        waiting.into_values().for_each(|node| builder.close(node));
        Ok(ahead.into_keys().collect())
    }

    /// Sends rows down a tree, showing `visit` each leaf's index and rows.
    pub fn route<'c>(
        &self,
        grown: &GrownTree<'_>,
        column_of: impl Fn(u32) -> &'c BinColumn,
        rows: &mut [u32],
        mut visit: impl FnMut(usize, &mut [u32]),
    ) -> Result<()> {
        self.partition_scratch.lend(
            || Ok(Default::default()),
            |scratch| {
                let mut pending = vec![(0, rows)];
                while let Some((index, rows)) = pending.pop() {
                    match &grown.nodes[index].split {
                        Some(split) if !rows.is_empty() => {
                            let column = column_of(split.route.feature);
                            let sides = split.route.split(column, rows, scratch)?;
                            pending.extend(split.children.into_iter().zip(sides));
                        }
                        _ => visit(index, rows),
                    }
                }
                Ok(())
            },
        )
    }
}

impl<'r, const N: usize> TreeBuilder<'_, 'r, N> {
    /// The root, if it can be split. `lists` has room for a copy of each group's sorted lists.
    fn root<'l>(
        &self,
        rows: Vec<&'r mut [u32]>,
        lists: &'l mut [Vec<Entry>],
    ) -> Result<Vec<OpenNode<'r, 'l, N>>> {
        // Sorted lists hold every row of the table, and the root may have fewer.
        let in_bag: usize = rows.iter().map(|run| run.len()).sum();
        let bag = (in_bag < self.inputs.stats.len()).then(|| self.sides.mark_only(&rows));
        let copy = |(group, copy): (&FeatureGroup, &'l mut Vec<Entry>)| match group {
            FeatureGroup::Sorted(lists) => sorted::of_root(lists, bag, copy).map(NodeCache::Lists),
            _ => Ok(NodeCache::Nothing),
        };
        let groups = self.grower.binned.groups().iter().zip(lists);
        let siblings = Siblings {
            members: vec![self.open(self.inputs.key, self.inputs.total, rows)?],
            inherited: self.grower.workers.team.map(groups, copy)?,
            built: Vec::new(),
        };
        self.search(vec![siblings], self.inputs.threads)
    }

    /// Splits nodes, with about `threads` threads for each, and returns the children that can be
    /// split in turn, the smaller of each pair last.
    fn expand<'l>(
        &self,
        nodes: Vec<OpenNode<'r, 'l, N>>,
        threads: usize,
    ) -> Result<Vec<OpenNode<'r, 'l, N>>> {
        let team = self.grower.workers.team;
        self.search(
            team.map(nodes, |node| self.apply_split(node, threads))?,
            threads,
        )
    }
}
