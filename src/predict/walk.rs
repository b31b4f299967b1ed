//! The branch-free walk, several trees at once: for single rows, few rows and very large trees.
//!
//! A row is first turned into integer keys. A numeric feature has two, in which a missing value is
//! lowest and highest; a categorical one has its words of outcomes. Every kind of split is then
//! the same comparison.
#![allow(unsafe_code)]

use super::conditions::{Condition, Conditions};
use super::flat::{FlatModel, FlatTree, too_large};
use super::vectors::leaf_of;
use crate::math::order_key;
use crate::model::Model;
use crate::simd::vectorized;
use crate::{Result, memory};
use fearless_simd::Level;
use std::hint::select_unpredictable;
use std::mem::MaybeUninit;
use std::ops::Range;

/// Trees walked at once, so that their loads overlap.
const LANES: usize = 16;
/// Steps between looks at whether every lane has reached its leaf.
const STRIDE: u32 = 4;
/// Steps taken before the first such look.
const FIRST_STRIDE: u32 = 8;
const SHIFT_BITS: u32 = 6;

/// Goes to `left + 1` if its key, shifted, is above `threshold`, and otherwise to `left`.
///
/// A leaf reads key 0, which is always 0, and so stays where it is.
#[derive(Clone, Copy, Default)]
struct Step {
    /// In a leaf, the bits of its value.
    threshold: u64,
    left: u32,
    key_and_shift: u32,
}

#[derive(Clone, Copy, Default)]
struct Root {
    step: u32,
    depth: u32,
}

/// All trees, laid out for the walk.
pub struct Walker {
    /// Step 0 is a leaf for idle lanes.
    steps: Vec<Step>,
    /// The node of each leaf's step, within its tree.
    nodes: Vec<u32>,
    /// By place in a stage, then stage by stage.
    roots: Vec<Root>,
    stages: usize,
    cycles: usize,
    /// Each column's first key, and then the number of keys.
    first_keys: Vec<u32>,
}

/// The keys of one row.
pub trait Keys {
    /// # Safety
    /// `index` is below [`Walker::keys`].
    unsafe fn get(&self, index: usize) -> u64;
}

/// Keys that were all worked out beforehand.
pub struct StoredKeys<'a>(&'a [u64]);

impl Keys for StoredKeys<'_> {
    #[inline(always)]
    unsafe fn get(&self, index: usize) -> u64 {
        // SAFETY: `Walker` makes these only from slices that hold every key.
        unsafe { *self.0.get_unchecked(index) }
    }
}

/// Keys worked out when asked for, for models with more of them than a row's walk reads.
pub struct LazyKeys<'a> {
    walker: &'a Walker,
    columns: &'a [Conditions],
    /// The column of each key.
    owners: &'a [u32],
    value_of: &'a dyn Fn(usize) -> f64,
}

impl Keys for LazyKeys<'_> {
    #[inline(always)]
    unsafe fn get(&self, index: usize) -> u64 {
        if index == 0 {
            return 0;
        }
        let owner = self.owners[index] as usize;
        let within = index - self.walker.first_keys[owner] as usize;
        let value = (self.value_of)(owner);
        match &self.columns[owner] {
            Conditions::Thresholds(_) => numeric_keys(value)[within & 1],
            Conditions::Sets(sets) => {
                let words = sets.words(value);
                let found = words.binary_search_by_key(&within, |word| word.index);
                found.map_or(!0, |at| words[at].bits)
            }
        }
    }
}

/// [`LazyKeys`] with no branch on the node, for models whose columns are all numeric.
pub struct NumericKeys<'a> {
    /// The feature of each column.
    pub features: &'a [usize],
    pub value_of: &'a dyn Fn(usize) -> f64,
}

impl Keys for NumericKeys<'_> {
    #[inline(always)]
    unsafe fn get(&self, index: usize) -> u64 {
        let place = index.saturating_sub(1);
        let [low, high] = numeric_keys((self.value_of)(self.features[place / 2]));
        let key = select_unpredictable(place.is_multiple_of(2), low, high);
        select_unpredictable(index == 0, 0, key)
    }
}

/// The keys of a number for splits that send a missing value left, and right.
#[inline(always)]
fn numeric_keys(value: f64) -> [u64; 2] {
    let missing = u64::from(value.is_nan()).wrapping_neg();
    let key = order_key(value);
    [key & !missing, key | missing]
}

/// Turns the bits of numbers into their keys. Apart from the reading of a row, it is vectorised.
fn to_numeric_keys(level: Level, pairs: &mut [[u64; 2]]) {
    vectorized!(level, _ => for pair in pairs {
        *pair = [numeric_keys(f64::from_bits(pair[0]))[0], numeric_keys(f64::from_bits(pair[1]))[1]];
    });
}

impl Walker {
    pub fn new(flat: &FlatModel<'_>) -> Result<Self> {
        let mut first_keys = memory::with_capacity(flat.columns.len() + 1)?;
        let mut keys = 1;
        for column in &flat.columns {
            first_keys.push(keys as u32);
            keys += match column {
                Conditions::Thresholds(_) => 2,
                Conditions::Sets(sets) => sets.words_per_level(),
            };
        }
        first_keys.push(keys as u32);
        if keys >> (32 - SHIFT_BITS) != 0 {
            return Err(too_large());
        }
        let (model, stages) = (flat.model, flat.model.stages());
        let mut walker = Walker {
            steps: memory::with_capacity(flat.nodes + 1)?,
            nodes: memory::filled(flat.nodes + 1, 0)?,
            roots: memory::with_capacity(model.trees.len())?,
            stages,
            cycles: 0,
            first_keys,
        };
        walker.steps.push(Step::default());
        for tree in (0..model.trees_per_stage()).flat_map(|place| model.trees_of(place, 0..stages))
        {
            walker.push_tree(flat.tree(tree));
        }
        Ok(walker)
    }

    fn push_tree(&mut self, tree: FlatTree<'_>) {
        let (first, nodes) = (self.steps.len(), 2 * tree.leaves.len() - 1);
        self.steps.resize(first + nodes, Step::default());
        for split in tree.splits() {
            let Condition { column, index, key } = split.condition;
            let (threshold, key, shift) = match key {
                0 => (u64::MAX >> 1, index / 64, 63 - index % 64),
                _ => (key, u32::from(!split.missing_left), 0),
            };
            self.steps[first + split.position] = Step {
                threshold,
                left: (first + split.left) as u32,
                key_and_shift: (self.first_keys[column as usize] + key) << SHIFT_BITS | shift,
            };
        }
        for leaf in tree.leaves {
            let at = first + leaf.position as usize;
            (self.steps[at].threshold, self.steps[at].left) = (leaf.value.to_bits(), at as u32);
            self.nodes[at] = leaf.node;
        }
        // Few rows go to the bottom of a lopsided tree, and steps in a large one miss the cache.
        let (step, depth, bits) = (first as u32, tree.depth as u32, nodes.ilog2());
        self.cycles += (1 + depth.min(2 * bits) * (2 + bits.saturating_sub(9))) as usize;
        self.roots.push(Root { step, depth });
    }

    /// The number of keys in a row.
    pub fn keys(&self) -> usize {
        self.first_keys[self.first_keys.len() - 1] as usize
    }

    #[inline]
    pub fn stages(&self) -> usize {
        self.stages
    }

    /// A rough cost of scoring one row.
    pub fn cycles(&self) -> usize {
        100 + self.cycles + 4 * self.keys()
    }

    /// The column of each key, for [`Walker::lazy_keys`].
    pub fn owners(&self) -> Result<Vec<u32>> {
        let mut owners = memory::filled(self.keys(), 0)?;
        for (column, keys) in self.first_keys.windows(2).enumerate() {
            owners[keys[0] as usize..keys[1] as usize].fill(column as u32);
        }
        Ok(owners)
    }

    /// Works out all keys of a row, from each column's value. `room` has [`Walker::keys`] or more.
    #[inline(always)]
    pub fn store<'a>(
        &self,
        columns: &[Conditions],
        room: &'a mut [MaybeUninit<u64>],
        value_of: impl Fn(usize) -> f64,
    ) -> StoredKeys<'a> {
        let keys = &mut room[..self.keys()];
        keys[0].write(0);
        let mut next = 1;
        for (index, column) in columns.iter().enumerate() {
            let value = value_of(index);
            match column {
                Conditions::Thresholds(_) => {
                    keys[next..next + 2]
                        .copy_from_slice(&numeric_keys(value).map(MaybeUninit::new));
                    next += 2;
                }
                Conditions::Sets(sets) => {
                    let keys = &mut keys[next..next + sets.words_per_level()];
                    keys.fill(MaybeUninit::new(!0));
                    for word in sets.words(value) {
                        keys[word.index].write(word.bits);
                    }
                    next += keys.len();
                }
            }
        }
        assert_eq!(next, keys.len());
        // SAFETY: the loop wrote every key in turn.
        StoredKeys(unsafe { keys.assume_init_ref() })
    }

    /// The same, with no branch, from the values of columns that are all numeric.
    #[inline(always)]
    pub fn store_numbers<'a>(
        &self,
        level: Level,
        room: &'a mut [MaybeUninit<u64>],
        values: impl Iterator<Item = f64>,
    ) -> StoredKeys<'a> {
        let (keys, mut written) = (&mut room[..self.keys()], 1);
        keys[0].write(0);
        for (pair, value) in keys[1..].as_chunks_mut().0.iter_mut().zip(values) {
            *pair = [MaybeUninit::new(value.to_bits()); 2];
            written += 2;
        }
        assert_eq!(written, keys.len());
        // SAFETY: the loop wrote every key in turn.
        let keys = unsafe { keys.assume_init_mut() };
        to_numeric_keys(level, keys[1..].as_chunks_mut().0);
        StoredKeys(keys)
    }

    /// Keys that call `value_of` with a column each time one is read.
    pub fn lazy_keys<'a>(
        &'a self,
        columns: &'a [Conditions],
        owners: &'a [u32],
        value_of: &'a dyn Fn(usize) -> f64,
    ) -> LazyKeys<'a> {
        LazyKeys {
            walker: self,
            columns,
            owners,
            value_of,
        }
    }

    /// Calls `visit` with the leaf's step in each of these stages' trees for one output, in order.
    #[inline(always)]
    fn for_each_leaf(
        &self,
        keys: &impl Keys,
        output: usize,
        stages: Range<usize>,
        mut visit: impl FnMut(usize),
    ) {
        let (groups, rest) = self.roots[output * self.stages..][stages].as_chunks::<LANES>();
        for roots in groups {
            self.descend(keys, roots).into_iter().for_each(&mut visit);
        }
        // An idle lane costs as much as a busy one.
        for rest in rest.chunks(LANES / 2) {
            let roots = std::array::from_fn(|lane| rest.get(lane).copied().unwrap_or_default());
            let leaves: [_; LANES / 2] = self.descend(keys, &roots);
            leaves[..rest.len()].iter().copied().for_each(&mut visit);
        }
    }

    #[inline(always)]
    fn descend<const N: usize>(&self, keys: &impl Keys, roots: &[Root; N]) -> [usize; N] {
        let mut at = roots.map(|root| root.step as usize);
        let mut depth = roots.iter().fold(0, |most, root| root.depth.max(most));
        let mut stride = FIRST_STRIDE;
        // SAFETY: roots and children are steps, and a leaf's key is never above its threshold.
        let step = |at: usize| unsafe { self.steps.get_unchecked(at) };
        loop {
            for _ in 0..depth.min(stride) {
                for at in &mut at {
                    let step = step(*at);
                    // SAFETY: `push_tree` gave the step one of its column's keys.
                    let key = unsafe { keys.get((step.key_and_shift >> SHIFT_BITS) as usize) };
                    let right = key.wrapping_shl(step.key_and_shift) > step.threshold;
                    *at = step.left as usize + usize::from(right);
                }
            }
            if depth <= stride || at.iter().fold(0, |any, &at| any | step(at).key_and_shift) == 0 {
                return at;
            }
            (depth, stride) = (depth - stride, STRIDE);
        }
    }

    /// Adds to `sum`, in order, the leaves that a row reaches in these stages.
    #[inline(always)]
    pub fn add(&self, keys: &impl Keys, output: usize, stages: Range<usize>, mut sum: f64) -> f64 {
        self.for_each_leaf(keys, output, stages, |leaf| {
            // SAFETY: the walk ends on a step.
            sum += f64::from_bits(unsafe { self.steps.get_unchecked(leaf) }.threshold);
        });
        sum
    }

    /// Writes the leaves that a row reaches in these stages of shared trees.
    #[inline(always)]
    pub fn find<'a>(
        &self,
        keys: &impl Keys,
        stages: Range<usize>,
        mut found: impl Iterator<Item = &'a mut u32>,
    ) {
        self.for_each_leaf(keys, 0, stages, |leaf| {
            if let Some(found) = found.next() {
                *found = leaf_of(f64::from_bits(self.steps[leaf].threshold));
            }
        });
    }

    /// Writes the number of the leaf that a row reaches in each tree of the first stages.
    pub fn leaves(&self, keys: &impl Keys, model: &Model, stages: usize, out: &mut [f64]) {
        for output in 0..model.trees_per_stage() {
            let mut trees = model.trees_of(output, 0..stages);
            self.for_each_leaf(keys, output, 0..stages, |leaf| {
                out[trees.next().unwrap_or_default()] = f64::from(self.nodes[leaf]);
            });
        }
    }
}
