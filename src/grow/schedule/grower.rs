//! What lasts from one tree of a fit to the next.

use crate::binning::{BinnedRows, Entry, FeatureGroup};
use crate::grow::histogram::sample::Packed;
use crate::grow::histogram::{HistogramBuilder, Resolution, compact, sorted};
use crate::grow::inputs::{TreeInputs, TreeParams};
use crate::grow::partition;
use crate::grow::stats::GradStats;
use crate::reduce::Workers;
use crate::threads::BufferPool;

/// The most memory kept in the histograms of nodes that wait for their turn.
const HISTOGRAM_BUDGET: usize = 256 << 20;

/// Grows the trees of a fit, reusing its buffers.
pub struct Grower<'a, const N: usize> {
    pub(super) workers: Workers<'a>,
    pub(super) binned: &'a BinnedRows,
    /// What its trees obey.
    pub rules: TreeParams,
    pub(super) builder: HistogramBuilder<N>,
    pub(super) compact_scratch: BufferPool<compact::Scratch<N>>,
    pub(super) list_scratch: BufferPool<sorted::Scratch<N>>,
    pub(super) partition_scratch: BufferPool<partition::Scratch>,
    pub(super) lists: BufferPool<Lists>,
    pub(super) samples: BufferPool<Sample<N>>,
    /// Histograms on their way to and from other processes.
    pub(super) message: BufferPool<Vec<GradStats<N>>>,
    /// How many nodes' histograms fit the budget.
    pub(super) nodes_in_budget: usize,
}

/// A tree's own copy of the sorted lists, which it partitions, and the side that each row takes.
pub(super) struct Lists {
    pub(super) entries: Vec<Vec<Entry>>,
    pub(super) sides: sorted::Sides,
}

/// A tree's own copy of a sample, whose rows count from 0.
#[derive(Default)]
pub(super) struct Sample<const N: usize> {
    pub(super) origin: Vec<u32>,
    pub(super) stats: Vec<GradStats<N>>,
    pub(super) rows: Vec<u32>,
    pub(super) groups: Vec<Packed>,
}

impl<'a, const N: usize> Grower<'a, N> {
    /// A grower for some binned rows.
    pub fn new(workers: Workers<'a>, binned: &'a BinnedRows, rules: TreeParams) -> Self {
        let alone = workers.cluster.is_alone();
        // Sparse groups' histograms are held whole only while processes exchange them.
        let is_kept_whole =
            |group: &&FeatureGroup| !alone || matches!(group, FeatureGroup::Dense(_));
        let cells: usize = binned
            .groups()
            .iter()
            .filter(is_kept_whole)
            .map(FeatureGroup::cells)
            .sum();
        Grower {
            workers,
            binned,
            rules,
            builder: HistogramBuilder::new(workers.team, alone),
            compact_scratch: BufferPool::new(workers.team),
            list_scratch: BufferPool::new(workers.team),
            partition_scratch: BufferPool::new(workers.team),
            lists: BufferPool::new(workers.team),
            samples: BufferPool::new(workers.team),
            message: BufferPool::new(workers.team),
            nodes_in_budget: (HISTOGRAM_BUDGET / size_of::<GradStats<N>>() / cells.max(1)).max(2),
        }
    }

    /// How finely a tree searches a feature that it has drawn. The caller's own draws of features
    /// and cuts keep their meaning.
    pub fn resolution(&self, inputs: &TreeInputs<'_, N>, feature: u32) -> Resolution {
        match (inputs.resolution).map_or(Resolution::Full, |of| of(feature)) {
            Resolution::Skipped if self.rules.features_per_node < self.binned.features() => {
                Resolution::Full
            }
            Resolution::Coarse(_) if self.rules.random_cuts.is_some() => Resolution::Full,
            resolution => resolution,
        }
    }
}
