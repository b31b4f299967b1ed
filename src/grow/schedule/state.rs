//! One tree while it grows: its open nodes, and the record of those that are done.

use super::grower::Grower;
use crate::grow::histogram::compact::CompactHistogram;
use crate::grow::histogram::sorted::{List, Sides};
use crate::grow::histogram::{GroupPlan, Histogram, Resolution};
use crate::grow::inputs::TreeInputs;
use crate::grow::split::{Bounds, Candidate, SplitEvaluator, UNBOUNDED, features};
use crate::grow::stats::GradStats;
use crate::grow::tree::GrownNode;
use crate::random::Key;
use crate::reduce::Sum;
use crate::threads::lock;
use crate::{Result, memory};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// The children of a node's key.
pub const CHILD_KEYS: [u64; 2] = [0, 1];
pub const FEATURE_KEY: u64 = 2;
pub const TREE_FEATURE_KEY: u64 = 3;

/// What a node keeps of one group, for its children.
#[derive(Default)]
pub enum NodeCache<'l, const N: usize> {
    #[default]
    Nothing,
    Histogram(Histogram<N>),
    CompactHistogram(CompactHistogram<N>),
    Lists(Vec<List<'l>>),
}

/// A node that may yet be split.
pub struct OpenNode<'r, 'l, const N: usize> {
    pub id: usize,
    pub parent: usize,
    pub key: Key,
    pub depth: usize,
    pub total: GradStats<N>,
    /// The sum of its squared gradients, if a feature has many levels.
    pub squares: Sum,
    pub bounds: Bounds,
    /// The distinct features above it, if interactions are constrained.
    pub path: Vec<u32>,
    pub rows: Vec<&'r mut [u32]>,
    pub cache: Vec<NodeCache<'l, N>>,
    pub best: Option<Candidate<N>>,
    pub gain: f64,
}

impl<const N: usize> OpenNode<'_, '_, N> {
    /// Orders nodes by gain, with ties broken by the seed. The last field is the node's id.
    pub fn priority(&self) -> (u64, u64, usize) {
        (self.gain.to_bits(), self.key.draw(FEATURE_KEY), self.id)
    }
}

/// The root, or two siblings with the smaller first, and what their parent held of each group.
pub struct Siblings<'r, 'l, const N: usize> {
    pub members: Vec<OpenNode<'r, 'l, N>>,
    pub inherited: Vec<NodeCache<'l, N>>,
    /// For each group, the members' histograms that were built and summed across processes.
    pub built: Vec<[Option<Histogram<N>>; 2]>,
}

/// One tree while it grows.
pub struct TreeBuilder<'a, 'r, const N: usize> {
    pub grower: &'a Grower<'a, N>,
    pub inputs: &'a TreeInputs<'a, N>,
    pub sides: &'a Sides,
    pub features: Option<Vec<u32>>,
    /// What its histograms hold of each group.
    pub plans: Vec<GroupPlan<'a>>,
    /// Where each row lies in the binned table, if the tree is grown on a copy of a sample.
    pub origin: Option<&'a [u32]>,
    pub nodes: Mutex<Vec<GrownNode<'r>>>,
    pub searching: AtomicBool,
}

impl<'a, 'r, const N: usize> TreeBuilder<'a, 'r, N> {
    pub fn new(
        grower: &'a Grower<'a, N>,
        inputs: &'a TreeInputs<'a, N>,
        sides: &'a Sides,
    ) -> Result<Self> {
        let key = inputs.key.child(TREE_FEATURE_KEY);
        let features = features::of_tree(&grower.rules, key, grower.binned.features())?;
        let mut builder = TreeBuilder {
            grower,
            inputs,
            sides,
            features,
            plans: Vec::new(),
            origin: None,
            nodes: Mutex::default(),
            searching: AtomicBool::new(true),
        };
        let plan =
            |group| GroupPlan::new(grower.binned, group, &|feature| builder.resolution(feature));
        builder.plans = grower.workers.team.map(grower.binned.groups(), plan)?;
        Ok(builder)
    }

    pub fn resolution(&self, feature: u32) -> Resolution {
        match self
            .features
            .as_ref()
            .is_none_or(|drawn| drawn.binary_search(&feature).is_ok())
        {
            true => self.grower.resolution(self.inputs, feature),
            false => Resolution::Skipped,
        }
    }

    pub fn into_nodes(self) -> Vec<GrownNode<'r>> {
        std::mem::take(&mut lock(&self.nodes))
    }

    /// Makes leaves of all children from now on.
    pub fn stop_searching(&self) {
        self.searching.store(false, Relaxed);
    }

    /// How many threads a node can expect to itself while other subtrees grow.
    pub fn threads_for(&self, node: &OpenNode<'_, '_, N>) -> usize {
        let share = self.rows(node) as f64 / self.inputs.scales.rows(self.inputs.total) as f64;
        (share * self.inputs.threads as f64 + 0.7).max(1.0) as usize
    }

    pub fn rows(&self, node: &OpenNode<'_, '_, N>) -> i64 {
        self.inputs.scales.rows(node.total)
    }

    pub fn evaluator(&self, node: &OpenNode<'_, '_, N>) -> SplitEvaluator<N> {
        SplitEvaluator::new(&self.grower.rules, self.inputs, node.total, node.bounds)
    }

    pub fn is_searched(&self, node: &OpenNode<'_, '_, N>) -> bool {
        let rules = &self.grower.rules;
        node.depth < rules.max_depth
            && self.rows(node) >= rules.min_rows_split
            && self.searching.load(Relaxed)
    }

    pub fn open<'l>(
        &self,
        key: Key,
        total: GradStats<N>,
        rows: Vec<&'r mut [u32]>,
    ) -> Result<OpenNode<'r, 'l, N>> {
        let mut nodes = lock(&self.nodes);
        memory::reserve(&mut nodes, 1)?;
        nodes.push(GrownNode {
            totals: self.inputs.scales.totals(total),
            split: None,
            rows: Vec::new(),
        });
        Ok(OpenNode {
            id: nodes.len() - 1,
            parent: 0,
            key,
            depth: 0,
            total,
            squares: self.inputs.squares,
            bounds: UNBOUNDED,
            path: Vec::new(),
            rows,
            cache: Vec::new(),
            best: None,
            gain: 0.0,
        })
    }

    /// Gives back the histograms of dense groups, which the node's children would then build afresh.
    /// Whatever else it holds takes memory only in proportion to its rows.
    pub fn release(&self, cache: &mut [NodeCache<'_, N>]) {
        let histograms = cache
            .iter_mut()
            .filter(|cache| matches!(cache, NodeCache::Histogram(_)));
        histograms.for_each(|cache| self.discard(cache));
    }

    pub fn discard(&self, cache: &mut NodeCache<'_, N>) {
        if let NodeCache::Histogram(histogram) = std::mem::take(cache) {
            self.grower.builder.recycle_dense(histogram);
        }
    }

    /// Makes a node a leaf.
    pub fn close(&self, mut node: OpenNode<'r, '_, N>) {
        self.release(&mut node.cache);
        lock(&self.nodes)[node.id].rows = node.rows;
    }
}
