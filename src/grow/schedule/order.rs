//! The order in which nodes are split.
//!
//! A node's split depends only on its rows and its place in the tree, so the schedules here
//! (subtree tasks, whole levels, best first) differ in speed alone.

use super::grower::{Grower, Lists};
use super::state::{NodeCache, OpenNode, Siblings, TreeBuilder};
use crate::binning::{Entry, FeatureGroup};
use crate::grow::histogram::sample::{Drawn, stretches_of};
use crate::grow::histogram::{Resolution, sorted};
use crate::grow::inputs::TreeInputs;
use crate::grow::split::{SplitEvaluator, UNBOUNDED};
use crate::grow::stats::{GradStats, add};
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
        let grown = self.grow_with(builder, rows, &mut lists.entries)?;
        self.lists.put(lists);
        Ok(grown)
    }

    /// Grows a tree on a sample, whose statistics replace those of `inputs`. It keeps no rows.
    pub fn grow_on_sample(
        &self,
        inputs: &TreeInputs<'_, N>,
        drawn: &[Drawn<N>],
    ) -> Result<GrownTree<'static>> {
        let team = self.workers.team;
        self.samples.lend(
            || Ok(Default::default()),
            |sample| {
                let origins = stretches_of(&mut sample.origin, 0, drawn, 1)?;
                let stats = stretches_of(&mut sample.stats, [0; N], drawn, 1)?;
                let (runs, mut len) = (stretches_of(&mut sample.rows, 0, drawn, 1)?, 0);
                let numbers = drawn.iter().map(|drawn| {
                    len += drawn.rows.len();
                    (drawn, len - drawn.rows.len())
                });
                let tasks = numbers.zip(runs).zip(origins.into_iter().zip(stats));
                let runs = team.map(tasks, |(((drawn, first), run), (origin, stats))| {
                    origin.copy_from_slice(&drawn.rows);
                    stats.copy_from_slice(&drawn.stats);
                    (run.iter_mut().enumerate())
                        .for_each(|(index, row)| *row = (first + index) as u32);
                    Ok(run)
                })?;
                let inputs = TreeInputs {
                    stats: &sample.stats[..len],
                    ..*inputs
                };
                // With rows enough for a sample, no feature is kept in sorted lists.
                let (sides, groups) = (sorted::Sides::new(0)?, self.binned.groups().len());
                sample.groups.resize_with(groups, Default::default);
                let mut builder = TreeBuilder::new(self, &inputs, &sides)?;
                builder.origin = Some(&sample.origin);
                let groups_and_plans = sample.groups.iter_mut().zip(&mut builder.plans);
                team.for_each(groups_and_plans, |(packed, plan)| {
                    packed.fill(team, plan, drawn)
                })?;
                self.grow_with(builder, runs, &mut vec![Vec::new(); groups])?
                    .without_rows()
            },
        )
    }

    fn grow_with<'r>(
        &self,
        builder: TreeBuilder<'_, 'r, N>,
        rows: Vec<&'r mut [u32]>,
        lists: &mut [Vec<Entry>],
    ) -> Result<GrownTree<'r>> {
        let open = builder.root(rows, lists)?;
        let mut rejected = Vec::new();
        match self.rules.max_leaves {
            Some(leaves) => rejected = self.best_first(&builder, open, leaves)?,
            None if self.workers.cluster.is_alone() => self.by_subtrees(&builder, open)?,
            None => self.by_levels(&builder, open)?,
        }
        GrownTree::new(builder.into_nodes(), &rejected, self.rules.ccp_alpha)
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
        let most = leaves.min(builder.inputs.scales.rows(builder.inputs.total) as usize);
        let mut queue = BinaryHeap::from(memory::with_capacity(most)?);
        queue.extend(root.iter().map(OpenNode::priority));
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
            memory::reserve_entries(&mut ahead, batch.len())?;
            memory::reserve_entries(&mut waiting, 2 * batch.len())?;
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
        memory::collect(ahead.into_keys())
    }

    /// Replaces the sums of a tree that was grown on a sample with those of all rows, given for each
    /// leaf, and its gains with theirs.
    pub fn recount(
        &self,
        inputs: &TreeInputs<'_, N>,
        grown: &mut GrownTree<'_>,
        mut leaves: Vec<GradStats<N>>,
    ) -> Result<()> {
        let evaluator = SplitEvaluator::new(&self.rules, inputs, inputs.total, UNBOUNDED);
        let mut sums = memory::filled(grown.nodes.len(), ([0; N], 0.0))?;
        for (index, node) in grown.nodes.iter_mut().enumerate().rev() {
            let children = node
                .split
                .as_ref()
                .map(|split| split.children.map(|child| sums[child]));
            let sum = children.map_or_else(
                || leaves.pop().unwrap_or([0; N]),
                |[left, right]| add(left.0, right.0),
            );
            sums[index] = (sum, evaluator.fit_cell(sum).1);
            node.totals = inputs.scales.totals(sum);
            if let Some((split, [left, right])) = node.split.as_mut().zip(children) {
                split.gain = inputs.gain_by_weight((left.1 + right.1 - sums[index].1).max(0.0));
            }
        }
        Ok(())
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
            FeatureGroup::Sorted(lists) => sorted::of_root(
                lists,
                |feature| self.resolution(feature) != Resolution::Skipped,
                bag,
                copy,
            )
            .map(NodeCache::Lists),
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
