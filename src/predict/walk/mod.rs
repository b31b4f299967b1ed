//! The branch-free walk, many trees at once: for single rows, few rows and very large trees.
#![allow(unsafe_code)]

mod keys;

use super::flat::{FlatModel, FlatTree};
use crate::model::Model;
use crate::simd::prefetch_address;
use crate::{Result, memory};
use fearless_simd::Level;
use std::ops::Range;

pub use keys::{KeyLayout, Keys, Test};

/// Trees that take each step together, so that a node has arrived by the time it is read.
pub const LANES: usize = 64;
/// Steps between looks for the lanes that have reached their leaves.
const STRIDE: u16 = 2;

/// Goes to `left + 1` if its test says right, and otherwise to `left`.
///
/// A leaf is its own `left`. Its test reads key 0, and has the bits of its value for a threshold.
#[derive(Clone, Copy, Default)]
#[repr(C, align(16))]
pub struct Step {
    pub test: Test,
    pub left: u32,
}

/// Where a tree starts. Its steps follow in order of position.
#[derive(Clone, Copy)]
pub struct Root {
    pub step: u32,
    /// The steps that most rows take.
    usual: u16,
    /// Whether no row takes more.
    is_even: bool,
}

/// All trees, laid out for the walk.
pub struct Walker {
    pub keys: KeyLayout,
    /// Step 0 is a leaf for idle lanes.
    pub steps: Vec<Step>,
    /// The node of each leaf's step, within its tree.
    nodes: Vec<u32>,
    /// In the order of [`FlatModel::by_output`].
    pub roots: Vec<Root>,
    stages: usize,
    /// A rough cost of one step, which rises once they have left the cache.
    step_cycles: usize,
    /// The same of scoring one row.
    pub cycles: usize,
}

impl Walker {
    pub fn new(flat: &FlatModel<'_>, level: Level) -> Result<Self> {
        let keys = KeyLayout::new(&flat.columns, level)?;
        let mut walker = Walker {
            cycles: keys.cycles(),
            keys,
            steps: memory::with_capacity(flat.nodes + 1)?,
            nodes: memory::filled(flat.nodes + 1, 0)?,
            roots: memory::with_capacity(flat.model.trees.len())?,
            stages: flat.model.stages(),
            step_cycles: if flat.nodes < 1 << 16 { 2 } else { 3 },
        };
        walker.steps.push(Step::default());
        for index in 0..flat.model.trees.len() {
            walker.push_tree(flat.by_output(index));
        }
        Ok(walker)
    }

    fn push_tree(&mut self, tree: FlatTree<'_>) {
        let (first, nodes) = (self.steps.len(), 2 * tree.leaves.len() - 1);
        self.steps.resize(first + nodes, Step::default());
        for split in tree.splits() {
            self.steps[first + split.position] = Step {
                test: self.keys.test(split),
                left: (first + split.left) as u32,
            };
        }
        for leaf in tree.leaves {
            let at = first + leaf.position as usize;
            self.steps[at].test.threshold = leaf.value.to_bits();
            (self.steps[at].left, self.nodes[at]) = (at as u32, leaf.node);
        }
        // Few rows go to the bottom of a lopsided tree.
        let usual = tree.depth.min(nodes.ilog2() as usize + 1);
        self.roots.push(Root {
            step: first as u32,
            usual: usual as u16,
            is_even: usual == tree.depth,
        });
        self.cycles += self.tree_cycles(tree);
    }

    /// A rough cost of walking a tree.
    pub fn tree_cycles(&self, tree: FlatTree<'_>) -> usize {
        let bits = (2 * tree.leaves.len()).ilog2() as usize;
        3 + tree.depth.min(bits + 2) * (self.step_cycles + bits.saturating_sub(10))
    }

    #[inline]
    pub fn stages(&self) -> usize {
        self.stages
    }

    /// The step of the leaf that a row reaches in each of up to [`LANES`] trees.
    #[inline(never)]
    fn descend(&self, keys: Keys<'_>, roots: &[Root]) -> [u32; LANES] {
        match keys {
            Keys::Stored(keys) => {
                assert_eq!(keys.len(), self.keys.count());
                // SAFETY: every test reads one of that many keys.
                self.descend_by(|index| unsafe { *keys.get_unchecked(index) }, roots)
            }
            Keys::Lazy(columns, read) => {
                self.descend_by(|index| self.keys.get(columns, read, index), roots)
            }
        }
    }

    #[inline(always)]
    fn descend_by(&self, key: impl Fn(usize) -> u64, roots: &[Root]) -> [u32; LANES] {
        let (mut open, mut count, mut stride, mut is_even) = ([0; LANES], roots.len(), 0, true);
        for (at, root) in open.iter_mut().zip(roots) {
            (*at, stride, is_even) = (root.step, root.usual.max(stride), is_even & root.is_even);
        }
        let steps = &self.steps[..];
        // SAFETY: roots and children are steps, and a leaf's key is never above its threshold.
        let step = |at: u32| unsafe { steps.get_unchecked(at as usize) };
        let (mut lanes, mut leaves): ([u8; LANES], _) =
            (std::array::from_fn(|lane| lane as u8), [0; LANES]);
        while count > 0 {
            for _ in 0..stride {
                for four in &mut open.as_chunks_mut::<4>().0[..count.div_ceil(4)] {
                    for at in four {
                        let Step { test, left } = *step(*at);
                        *at = left + u32::from(test.goes_right(key(test.key())));
                        prefetch_address::<true, _>(step(*at));
                    }
                }
            }
            if is_even {
                return open;
            }
            let mut kept = 0;
            for place in 0..count {
                let (at, lane) = (open[place], lanes[place]);
                leaves[usize::from(lane) % LANES] = at;
                (open[kept % LANES], lanes[kept % LANES]) = (at, lane);
                kept += usize::from(step(at).left != at);
            }
            (count, stride) = (kept, STRIDE);
        }
        leaves
    }

    /// Visits the value of the leaf that a row reaches in each of these trees, in order.
    #[inline(always)]
    pub fn for_each_value<'a>(
        &'a self,
        keys: Keys<'_>,
        roots: &[Root],
        mut visit: impl FnMut(&'a f64),
    ) {
        for roots in roots.chunks(LANES) {
            for &leaf in &self.descend(keys, roots)[..roots.len()] {
                let bits = &raw const self.steps[leaf as usize].test.threshold;
                // SAFETY: it begins an aligned step, and any bits are a double.
                visit(unsafe { &*bits.cast() });
            }
        }
    }

    /// The trees of one output in these stages.
    #[inline]
    pub fn roots_of(&self, output: usize, stages: Range<usize>) -> &[Root] {
        &self.roots[output * self.stages..][stages]
    }

    /// Writes the number of the leaf that a row reaches in each tree of the first stages.
    pub fn leaves(&self, keys: Keys<'_>, model: &Model, stages: usize, out: &mut [f64]) {
        for output in 0..model.trees_per_stage() {
            let mut trees = model.trees_of(output, 0..stages);
            for roots in self.roots_of(output, 0..stages).chunks(LANES) {
                for (&leaf, tree) in self.descend(keys, roots)[..roots.len()]
                    .iter()
                    .zip(&mut trees)
                {
                    out[tree] = f64::from(self.nodes[leaf as usize]);
                }
            }
        }
    }
}
