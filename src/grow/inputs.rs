//! What the trees of a fit obey, and what each is grown from.

use super::histogram::Resolution;
use super::stats::{FixedPointScales, GradStats};
use crate::params::Interactions;
use crate::random::Key;
use crate::reduce::Sum;

/// The limits and penalties that every tree of a fit obeys.
pub struct TreeParams {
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
    /// The features that trees draw from, ascending, unless they are all.
    pub screened: Option<Vec<u32>>,
    /// How many features each tree draws.
    pub features_per_tree: usize,
    /// How many of those each node draws.
    pub features_per_node: usize,
    /// Each feature's monotone direction, or empty.
    pub monotone: Vec<i8>,
    /// Which features may share a path.
    pub interactions: Option<Interactions>,
    /// The parents of each derived feature. Those are the last features.
    pub parents: Vec<[u32; 2]>,
}

/// What one tree is grown from.
pub struct TreeInputs<'a, const N: usize> {
    /// The key of its random draws.
    pub key: Key,
    /// Each row's gradient.
    pub stats: &'a [GradStats<N>],
    /// The scales of those.
    pub scales: FixedPointScales,
    /// The sum of those in the bag, on all processes.
    pub total: GradStats<N>,
    /// The weight of those rows.
    pub weight: f64,
    /// The sum of their squared gradients in integer units, if any rule needs the noise.
    pub squares: Sum,
    /// How far earlier trees' splits on each feature lowered the mean loss; empty unless a feature
    /// has many levels.
    pub realised_gain: &'a [f64],
    /// How finely to search each feature, if not in full.
    pub resolution: Option<&'a (dyn Fn(u32) -> Resolution + Sync)>,
    /// The least denominator of a leaf.
    pub min_denominator: f64,
    /// The least sum of the fourth statistic.
    pub min_other: f64,
    /// How many threads this tree can expect to itself.
    pub threads: usize,
}

impl<const N: usize> TreeInputs<'_, N> {
    /// A gain in integer units as a real one per unit of weight, capped so that sums stay finite.
    pub fn gain_by_weight(&self, gain: f64) -> f64 {
        (self.scales.real_gain(gain) / self.weight).min(1e280)
    }
}
