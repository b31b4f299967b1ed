//! One tree while it grows: its open nodes, and the record of those that are done.

use super::cell::Cell;
use super::compact::Compact;
use super::features;
use super::gain::{Bounds, Judge};
use super::histogram::Histogram;
use super::sapling::Sprout;
use super::search::Candidate;
use super::sorted::{self, List, Sides};
use super::{Grower, Seed};
use crate::binning::{ByteSet, Entry, Part};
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

/// What a node keeps of one part, for its children.
#[derive(Default)]
pub enum Held<'l, const N: usize> {
    #[default]
    Nothing,
    Histogram(Histogram<N>),
    Compact(Compact<N>),
    Lists(Vec<List<'l>>),
}

/// A node that may yet be split.
pub struct Open<'r, 'l, const N: usize> {
    pub id: usize,
    pub parent: usize,
    pub key: Key,
    pub depth: usize,
    pub total: Cell<N>,
    /// The sum of its squared gradients, if a feature has many levels.
    pub squares: Sum,
    pub bounds: Bounds,
    /// The distinct features above it, if interactions are constrained.
    pub path: Vec<u32>,
    pub rows: Vec<&'r mut [u32]>,
    pub held: Vec<Held<'l, N>>,
    pub best: Option<Candidate<N>>,
    pub gain: f64,
}

impl<const N: usize> Open<'_, '_, N> {
    /// Orders nodes by gain, with ties broken by the seed. The last field is the node's id.
    pub fn priority(&self) -> (u64, u64, usize) {
        (self.gain.to_bits(), self.key.draw(FEATURE_KEY), self.id)
    }
}

/// The root, or two siblings with the smaller first, and what their parent held of each part.
pub struct Family<'r, 'l, const N: usize> {
    pub members: Vec<Open<'r, 'l, N>>,
    pub inherited: Vec<Held<'l, N>>,
    /// For each part, the members' histograms that were built and summed across processes.
    pub built: Vec<[Option<Histogram<N>>; 2]>,
}

/// One tree while it grows.
pub struct Growth<'a, 'r, const N: usize> {
    pub grower: &'a Grower<'a, N>,
    pub seed: &'a Seed<'a, N>,
    pub sides: &'a Sides,
    pub features: Option<Vec<u32>>,
    /// For each part that is a byte panel, the bytes that hold those features.
    pub wanted: Vec<ByteSet>,
    pub sprouts: Mutex<Vec<Sprout<'r>>>,
    pub searching: AtomicBool,
}

impl<'a, 'r, const N: usize> Growth<'a, 'r, N> {
    pub fn new(grower: &'a Grower<'a, N>, seed: &'a Seed<'a, N>, sides: &'a Sides) -> Self {
        let key = seed.key.child(TREE_FEATURE_KEY);
        let features = features::of_tree(&grower.rules, key, grower.binned.binners.len());
        let wanted = |part: &Part| match (part, &features) {
            (Part::Bytes(panel), Some(features)) => panel.bytes_of(features),
            _ => ByteSet::ALL,
        };
        Growth {
            grower,
            seed,
            sides,
            wanted: grower.binned.parts.iter().map(wanted).collect(),
            features,
            sprouts: Mutex::default(),
            searching: AtomicBool::new(true),
        }
    }

    /// Each part, and its wanted bytes.
    pub fn parts(&self) -> impl Iterator<Item = (&'a Part, ByteSet)> {
        self.grower
            .binned
            .parts
            .iter()
            .zip(self.wanted.iter().copied())
    }

    pub fn into_sprouts(self) -> Vec<Sprout<'r>> {
        std::mem::take(&mut lock(&self.sprouts))
    }

    /// Makes leaves of all children from now on.
    pub fn stop_searching(&self) {
        self.searching.store(false, Relaxed);
    }

    /// How many threads a node can expect to itself while other subtrees grow.
    pub fn threads_for(&self, node: &Open<'_, '_, N>) -> usize {
        let share = self.rows(node) as f64 / self.seed.units.rows(self.seed.total) as f64;
        (share * self.seed.threads as f64 + 0.7).max(1.0) as usize
    }

    pub fn rows(&self, node: &Open<'_, '_, N>) -> i64 {
        self.seed.units.rows(node.total)
    }

    pub fn judge(&self, node: &Open<'_, '_, N>) -> Judge<N> {
        Judge::new(&self.grower.rules, self.seed, node.total, node.bounds)
    }

    pub fn is_searched(&self, node: &Open<'_, '_, N>) -> bool {
        let rules = &self.grower.rules;
        node.depth < rules.max_depth
            && self.rows(node) >= rules.min_rows_split
            && self.searching.load(Relaxed)
    }

    pub fn open<'l>(
        &self,
        key: Key,
        total: Cell<N>,
        rows: Vec<&'r mut [u32]>,
    ) -> Result<Open<'r, 'l, N>> {
        let mut sprouts = lock(&self.sprouts);
        memory::reserve(&mut sprouts, 1)?;
        sprouts.push(Sprout {
            totals: self.seed.units.totals(total),
            fork: None,
            rows: Vec::new(),
        });
        Ok(Open {
            id: sprouts.len() - 1,
            parent: 0,
            key,
            depth: 0,
            total,
            squares: self.seed.squares,
            bounds: (f64::NEG_INFINITY, f64::INFINITY),
            path: Vec::new(),
            rows,
            held: Vec::new(),
            best: None,
            gain: 0.0,
        })
    }

    /// Gives back the histograms of byte panels, which the node's children would then build afresh.
    /// Whatever else it holds takes memory only in proportion to its rows.
    pub fn release(&self, held: &mut [Held<'_, N>]) {
        let histograms = held
            .iter_mut()
            .filter(|held| matches!(held, Held::Histogram(_)));
        histograms.for_each(|held| self.discard(held));
    }

    pub fn discard(&self, held: &mut Held<'_, N>) {
        if let Held::Histogram(histogram) = std::mem::take(held) {
            self.grower.builder.recycle_bytes(histogram);
        }
    }

    /// Makes a node a leaf.
    pub fn close(&self, mut node: Open<'r, '_, N>) {
        self.release(&mut node.held);
        let rows = node.rows.into_iter().map(|run| &*run).collect();
        lock(&self.sprouts)[node.id].rows = rows;
    }

    /// The root, if it can be split. `lists` has room for a copy of each part's sorted lists.
    pub fn root<'l>(
        &self,
        rows: Vec<&'r mut [u32]>,
        lists: &'l mut [Vec<Entry>],
    ) -> Result<Vec<Open<'r, 'l, N>>> {
        let copy = |(part, copy): (&Part, &'l mut Vec<Entry>)| match part {
            Part::Sorted(lists) => Ok(Held::Lists(sorted::of_root(lists, self.seed.bag, copy))),
            _ => Ok(Held::Nothing),
        };
        let parts = self.grower.binned.parts.iter().zip(lists);
        let family = Family {
            members: vec![self.open(self.seed.key, self.seed.total, rows)?],
            inherited: self.grower.workers.team.map(parts, copy)?,
            built: Vec::new(),
        };
        self.search(vec![family], self.seed.threads)
    }

    /// Splits nodes, with about `threads` threads for each, and returns the children that can be
    /// split in turn, the smaller of each pair last.
    pub fn expand<'l>(
        &self,
        nodes: Vec<Open<'r, 'l, N>>,
        threads: usize,
    ) -> Result<Vec<Open<'r, 'l, N>>> {
        let team = self.grower.workers.team;
        self.search(team.map(nodes, |node| self.divide(node, threads))?, threads)
    }
}
