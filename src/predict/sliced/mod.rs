//! Bit-sliced trees: evaluated on masks, so that one logical operation serves a whole block of rows.
#![allow(unsafe_code)]

mod bounds;
mod masks;
mod paths;
mod sums;

use super::flat::{FlatModel, Leaf};
use super::mask::{BLOCK, Mask, transpose};
use crate::simd::{prefetch, vectorized};
use crate::{Result, memory};
use fearless_simd::{Level, Simd, u64x8};
use masks::{Masks, Offsets};

/// The most masks, and leaves in a tree, that offsets can address.
pub const MOST_MASKS: usize = u32::MAX as usize / size_of::<Mask>() - 16;

/// The trees whose leaves are found before any is added.
pub const TOGETHER: usize = 8;

/// A number for each row of a block, in the order of [`position_of`].
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Shuffled<T>(pub [T; BLOCK]);

/// Where a row is in a [`Shuffled`]: the order that transposing bits leaves them in.
#[inline(always)]
pub fn position_of(row: usize) -> usize {
    row % 8 * 64 + row / 8 % 64
}

/// Where a tree starts. It has either slots, for [`paths`], or steps, for [`bounds`].
#[derive(Clone, Copy, Default)]
struct Start {
    slot: usize,
    step: usize,
    leaf: usize,
}

/// All trees, in the model's order.
pub struct Trees {
    level: Level,
    slots: Vec<Offsets>,
    steps: Vec<bounds::Step>,
    starts: Vec<Start>,
    /// The value and the node of each leaf number.
    values: Vec<f64>,
    nodes: Vec<u32>,
    most_leaves: usize,
    masks: usize,
}

/// What one thread needs to evaluate trees on a block.
pub struct Workspace {
    /// Mask 0 is empty; the columns' masks follow.
    pub masks: Vec<Mask>,
    /// Whether any number in the block is missing.
    pub has_missing: bool,
    bounds: Vec<Mask>,
    /// The decisions in the last tree that was evaluated by its paths.
    bits: [Mask; 16],
    /// The leaf numbers in some trees that are small, or large.
    bytes: Vec<Shuffled<u8>>,
    numbers: Vec<Shuffled<u32>>,
}

impl Trees {
    /// `first_masks` has each column's first mask, and then the number of masks.
    pub fn new(flat: &FlatModel<'_>, first_masks: &[usize], level: Level) -> Result<Self> {
        let mut starts = memory::with_capacity(flat.model.trees.len() + 1)?;
        let (mut end, mut most_leaves) = (Start::default(), 0);
        for tree in flat.trees() {
            starts.push(end);
            let leaves = tree.leaves.len();
            let paths = paths::count(tree.depth, leaves);
            end.slot += paths.unwrap_or(0);
            end.step += paths.map_or(leaves - 1, |_| 0);
            end.leaf += paths.unwrap_or(leaves);
            most_leaves = most_leaves.max(paths.map_or(leaves, |_| 0));
        }
        starts.push(end);
        let mut slots = memory::filled(end.slot, Offsets::default())?;
        let mut steps = memory::with_capacity(end.step)?;
        let mut nodes = memory::filled(end.leaf, 0)?;
        let mut values = memory::filled(end.leaf, 0.0)?;
        let mut scratch = memory::filled(flat.most_nodes, 0)?;
        let offsets = |split| Offsets::new(split, first_masks);
        for (tree, span) in flat.trees().zip(starts.windows(2)) {
            let (values, nodes) = (&mut values[span[0].leaf..], &mut nodes[span[0].leaf..]);
            let on_leaf =
                |at: usize, leaf: &Leaf| (values[at], nodes[at]) = (leaf.value, leaf.node);
            let slots = &mut slots[span[0].slot..span[1].slot];
            if slots.is_empty() {
                let on_split = |span, split| steps.push(bounds::Step::new(span, offsets(split)));
                tree.by_span(&mut scratch, on_split, on_leaf);
            } else {
                let paths = slots.len();
                let on_split = |slot: usize, split| slots[slot] = offsets(split);
                tree.by_path(paths, &mut scratch, on_split, on_leaf);
            }
        }
        let masks = first_masks[first_masks.len() - 1];
        Ok(Trees {
            level,
            slots,
            steps,
            starts,
            values,
            nodes,
            most_leaves,
            masks,
        })
    }

    pub fn workspace(&self) -> Result<Workspace> {
        Ok(Workspace {
            masks: memory::filled(self.masks, Mask::NONE)?,
            bounds: memory::filled(self.most_leaves + 8, Mask::NONE)?,
            has_missing: false,
            bits: [Mask::NONE; 16],
            bytes: memory::filled(TOGETHER, Shuffled([0; BLOCK]))?,
            numbers: memory::filled(TOGETHER / 2, Shuffled([0; BLOCK]))?,
        })
    }

    /// The value of each of a tree's leaf numbers.
    #[inline(always)]
    pub fn values(&self, tree: usize) -> &[f64] {
        &self.values[self.starts[tree].leaf..self.starts[tree + 1].leaf]
    }

    /// The node of each of a tree's leaf numbers.
    pub fn nodes(&self, tree: usize) -> &[u32] {
        &self.nodes[self.starts[tree].leaf..self.starts[tree + 1].leaf]
    }

    /// Whether a tree's leaf numbers fit in a byte.
    #[inline(always)]
    pub fn is_small(&self, tree: usize) -> bool {
        self.starts[tree + 1].leaf - self.starts[tree].leaf <= 256
    }

    #[inline(always)]
    fn low_bits<S: Simd, const MISSING: bool>(
        &self,
        simd: S,
        tree: usize,
        space: &mut Workspace,
    ) -> [u64x8<S>; 8] {
        let (start, end) = (self.starts[tree], self.starts[tree + 1]);
        let masks = Masks::<S, MISSING> {
            simd,
            masks: &space.masks[..self.masks],
        };
        // SAFETY: `new` laid out this tree, with offsets below the number of masks.
        unsafe {
            if start.slot == end.slot {
                let steps = &self.steps[start.step..end.step];
                return bounds::low_bits(simd, bounds::find(masks, steps, &mut space.bounds));
            }
            paths::find(masks, &self.slots[start.slot..end.slot], &mut space.bits);
        }
        load(simd, &space.bits[..8])
    }

    /// The low byte of each row's leaf number in up to [`TOGETHER`] trees.
    #[inline(never)]
    pub fn low_bytes<'a>(&self, trees: &[usize], space: &'a mut Workspace) -> &'a [Shuffled<u8>] {
        vectorized!(self.level, simd => for (at, &tree) in trees.iter().enumerate() {
            let bits = match space.has_missing {
                true => self.low_bits::<_, true>(simd, tree, space),
                false => self.low_bits::<_, false>(simd, tree, space),
            };
            space.bytes[at] = to_bytes(bits);
        });
        &space.bytes[..trees.len()]
    }

    /// Each row's whole leaf number in up to half as many trees.
    #[inline(never)]
    pub fn numbers<'a>(&self, trees: &[usize], space: &'a mut Workspace) -> &'a [Shuffled<u32>] {
        for (at, &tree) in trees.iter().enumerate() {
            let values = self.values(tree);
            for value in (0..values.len().min(1 << paths::MOST_DEPTH)).step_by(8) {
                prefetch(values, value);
            }
            self.low_bytes(&[tree], space);
            vectorized!(self.level, simd => self.widen(simd, (tree, at), space));
        }
        &space.numbers[..trees.len()]
    }

    /// Adds the higher bytes of a tree's leaf numbers to the low one, which was just found.
    #[inline(always)]
    fn widen<S: Simd>(&self, simd: S, (tree, at): (usize, usize), space: &mut Workspace) {
        let (numbers, count) = (&mut space.numbers[at].0, self.values(tree).len());
        for (number, &byte) in numbers.iter_mut().zip(&space.bytes[0].0) {
            *number = byte.into();
        }
        let by_path = self.starts[tree].slot < self.starts[tree + 1].slot;
        let mut bounds = &mut space.bounds[..if by_path {
            0
        } else {
            count.next_multiple_of(8)
        }];
        for shift in (8..count.next_power_of_two().ilog2()).step_by(8) {
            let bits = if by_path {
                space.bits[count.ilog2() as usize..].fill(Mask::NONE);
                load(simd, &space.bits[8..])
            } else {
                bounds = bounds::coarsen(bounds);
                bounds::low_bits(simd, bounds)
            };
            for (number, &byte) in numbers.iter_mut().zip(&to_bytes(bits).0) {
                *number |= u32::from(byte) << shift;
            }
        }
    }

    /// Adds the leaves of up to [`TOGETHER`] trees to each row's sum.
    pub fn add(&self, trees: &[usize], space: &mut Workspace, sums: &mut Shuffled<f64>) {
        // SAFETY: whatever the masks hold, each row reaches one of a tree's leaf numbers.
        unsafe {
            if trees.iter().all(|&tree| self.is_small(tree)) {
                let found = self.low_bytes(trees, space);
                return sums::add::<_, TOGETHER>(found, |at| self.values(trees[at]), sums);
            }
            for trees in trees.chunks(TOGETHER / 2) {
                let found = self.numbers(trees, space);
                sums::add::<_, { TOGETHER / 2 }>(found, |at| self.values(trees[at]), sums);
            }
        }
    }
}

#[inline(always)]
fn load<S: Simd>(simd: S, masks: &[Mask]) -> [u64x8<S>; 8] {
    let mut vectors = [Mask::NONE.load(simd); 8];
    for (vector, mask) in vectors.iter_mut().zip(&masks[..8]) {
        *vector = mask.load(simd);
    }
    vectors
}

/// From eight bits of every row's number to a byte for each row.
#[inline(always)]
fn to_bytes<S: Simd>(mut vectors: [u64x8<S>; 8]) -> Shuffled<u8> {
    transpose::<S, 1>(&mut vectors);
    let mut bytes = Shuffled([0; BLOCK]);
    for (bytes, vector) in bytes.0.as_chunks_mut::<64>().0.iter_mut().zip(vectors) {
        for (bytes, word) in bytes.as_chunks_mut().0.iter_mut().zip(Mask::of(vector).0) {
            *bytes = word.to_le_bytes();
        }
    }
    bytes
}
