//! Bit-sliced trees: evaluated on masks, so that one logical operation serves a whole block of rows.
#![allow(unsafe_code)]

mod bounds;
mod masks;
mod paths;
mod pending;

use super::flat::{FlatModel, Leaf};
use super::mask::{BLOCK, Mask, transpose};
use crate::simd::prefetch;
use crate::{Result, memory};
use fearless_simd::{Simd, u64x8};
use masks::{Masks, Offsets};

pub use pending::Pending;

/// The most masks, and leaves in a tree, that offsets can address.
pub const MOST_MASKS: usize = u32::MAX as usize / size_of::<Mask>() - 16;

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
    /// The decisions after the eighth, in the last tree that was evaluated by its paths.
    deep: [Mask; 8],
}

impl Trees {
    /// `first_masks` has each column's first mask, and then the number of masks.
    pub fn new(flat: &FlatModel<'_>, first_masks: &[usize]) -> Result<Self> {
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
        let mut values = memory::filled(end.leaf + 256, 0.0)?;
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
            deep: [Mask::NONE; 8],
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
        let slots = &self.slots[start.slot..end.slot];
        // SAFETY: `new` laid out this tree, with offsets below the number of masks.
        unsafe {
            if slots.len() > 256 {
                for value in (start.leaf..end.leaf).step_by(8) {
                    prefetch(&self.values, value);
                }
                let [a, b, c, d, e, f, g, h, deep @ ..] =
                    paths::find::<S, MISSING, { paths::MOST_DEPTH }>(masks, slots);
                for (mask, bits) in space.deep.iter_mut().zip(deep) {
                    *mask = Mask::of(bits);
                }
                return [a, b, c, d, e, f, g, h];
            }
            if !slots.is_empty() {
                return paths::find(masks, slots);
            }
            bounds::low_bits(
                simd,
                bounds::find(masks, &self.steps[start.step..end.step], &mut space.bounds),
            )
        }
    }

    /// The low byte of each row's leaf number, in the order of [`position_of`].
    #[inline(always)]
    pub fn low_bytes<S: Simd>(&self, simd: S, tree: usize, space: &mut Workspace) -> [u64x8<S>; 8] {
        let mut bits = match space.has_missing {
            true => self.low_bits::<S, true>(simd, tree, space),
            false => self.low_bits::<S, false>(simd, tree, space),
        };
        transpose::<S, 1>(&mut bits);
        bits
    }

    /// Each row's whole leaf number, right after [`Trees::low_bytes`] gave `low` for this tree.
    #[inline(always)]
    pub fn leaves<S: Simd>(
        &self,
        low: [u64x8<S>; 8],
        tree: usize,
        space: &mut Workspace,
    ) -> Shuffled<u32> {
        let (simd, mut bytes, mut leaves) = (low[0].simd, low, Shuffled([0; BLOCK]));
        let count = self.values(tree).len().next_multiple_of(8);
        let by_path = self.starts[tree].slot < self.starts[tree + 1].slot;
        let mut bounds = &mut space.bounds[..if by_path { 0 } else { count }];
        for shift in (0..u32::BITS).step_by(8) {
            for (leaf, byte) in leaves.0.iter_mut().zip(&to_bytes(bytes).0) {
                *leaf |= u32::from(*byte) << shift;
            }
            if by_path && count >> shift > 256 {
                for (bits, mask) in bytes.iter_mut().zip(&space.deep) {
                    *bits = mask.load(simd);
                }
            } else if let Some(coarser) = bounds::coarsen(bounds) {
                bounds = coarser;
                bytes = bounds::low_bits(simd, bounds);
            } else {
                break;
            }
            transpose::<S, 1>(&mut bytes);
        }
        leaves
    }

    /// A tree's values if its leaf numbers fit in a byte, padded so that any byte is an index.
    #[inline(always)]
    pub fn values_by_byte(&self, tree: usize) -> Option<&[f64; 256]> {
        (self.values[self.starts[tree].leaf..].first_chunk())
            .filter(|_| self.values(tree).len() <= 256)
    }

    /// Updates each row's number by its leaf's value, right after [`Trees::low_bytes`] gave `low`.
    #[inline(always)]
    pub fn update<S: Simd, T>(
        &self,
        low: [u64x8<S>; 8],
        tree: usize,
        space: &mut Workspace,
        numbers: &mut Shuffled<T>,
        update: impl Fn(&mut T, f64),
    ) {
        if let Some(values) = self.values_by_byte(tree) {
            for (number, &leaf) in numbers.0.iter_mut().zip(&to_bytes(low).0) {
                update(number, values[usize::from(leaf)]);
            }
        } else {
            let values = self.values(tree);
            for (number, &leaf) in numbers.0.iter_mut().zip(&self.leaves(low, tree, space).0) {
                update(number, values[leaf as usize]);
            }
        }
    }
}

#[inline(always)]
fn to_bytes<S: Simd>(vectors: [u64x8<S>; 8]) -> Shuffled<u8> {
    let mut bytes = Shuffled([0; BLOCK]);
    for (bytes, vector) in bytes.0.as_chunks_mut::<64>().0.iter_mut().zip(vectors) {
        for (bytes, word) in bytes.as_chunks_mut().0.iter_mut().zip(Mask::of(vector).0) {
            *bytes = word.to_le_bytes();
        }
    }
    bytes
}
