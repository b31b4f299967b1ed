//! Trees evaluated on masks, so that one logical operation serves a whole block of rows.
#![allow(unsafe_code)]

mod bounds;
mod paths;

use super::columns::Catalog;
use super::mask::{BLOCK, Mask, transpose};
use super::shallow::{self, Place};
use super::walk::Walker;
use crate::model::{Rule, Tree};
use crate::{Result, memory};
use fearless_simd::{Simd, u64x8};

/// The most answers, and leaves in a tree, that offsets can address.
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

/// Masks are addressed in bytes, which spares the kernels a shift.
fn offset(index: usize) -> u32 {
    (index * size_of::<Mask>()) as u32
}

/// A split's offsets among the answers: the rows that go right, and missing rows that join them.
#[derive(Clone, Copy, Default)]
struct Ask {
    right: u32,
    missing: u32,
}

/// A block's answers, and whether any of its numbers is missing.
#[derive(Clone, Copy)]
struct Answers<'a, S, const MISSING: bool> {
    simd: S,
    masks: &'a [Mask],
}

impl<S: Simd, const MISSING: bool> Answers<'_, S, MISSING> {
    /// # Safety
    /// The offsets are those of two of the masks.
    #[inline(always)]
    unsafe fn get(self, ask: Ask) -> u64x8<S> {
        // SAFETY: the caller's promise.
        unsafe {
            let right = (*self.masks.as_ptr().byte_add(ask.right as usize)).load(self.simd);
            match MISSING {
                true => {
                    right | (*self.masks.as_ptr().byte_add(ask.missing as usize)).load(self.simd)
                }
                false => right,
            }
        }
    }
}

/// Where a tree starts. It has either asks, for [`paths`], or steps, for [`bounds`].
#[derive(Clone, Copy, Default)]
struct Start {
    ask: usize,
    step: usize,
    leaf: usize,
}

/// All trees, in the model's order.
pub struct Trees {
    asks: Vec<Ask>,
    steps: Vec<bounds::Step>,
    starts: Vec<Start>,
    /// The value and the node of each leaf number.
    values: Vec<f64>,
    nodes: Vec<u32>,
    most_leaves: usize,
    answers: usize,
}

/// What one thread needs to evaluate trees on a block.
pub struct Workspace {
    /// Mask 0 is empty; the columns' masks follow.
    pub answers: Vec<Mask>,
    /// Whether any number in the block is missing.
    pub has_missing: bool,
    bounds: Vec<Mask>,
}

impl Trees {
    /// `first_masks` has each column's first answer, and then the number of answers.
    pub fn new(
        trees: &[Tree],
        catalog: &Catalog,
        walker: &Walker,
        first_masks: &[usize],
    ) -> Result<Self> {
        let mut starts = memory::with_capacity(trees.len() + 1)?;
        let (mut end, mut most_leaves) = (Start::default(), 0);
        for (index, tree) in trees.iter().enumerate() {
            starts.push(end);
            let leaves = tree.nodes.len().div_ceil(2);
            let paths = paths::count(walker.depth(index), leaves);
            end.ask += paths.unwrap_or(0);
            end.step += paths.map_or(leaves - 1, |_| 0);
            end.leaf += paths.unwrap_or(leaves);
            most_leaves = most_leaves.max(paths.map_or(leaves, |_| 0));
        }
        starts.push(end);
        let (mut asks, mut steps) = (
            memory::filled(end.ask, Ask::default())?,
            memory::with_capacity(end.step)?,
        );
        let (mut nodes, mut values) = (
            memory::filled(end.leaf, 0)?,
            memory::with_capacity(end.leaf + 256)?,
        );
        let (mut sizes, mut queue) = (
            memory::filled(2 * most_leaves, 0)?,
            memory::with_capacity(2 * most_leaves)?,
        );
        for (index, (tree, span)) in trees.iter().zip(starts.windows(2)).enumerate() {
            let questions = catalog.questions(index);
            let ask = |node: usize| {
                let first = first_masks[questions[node].column as usize];
                let numeric = (tree.nodes[node].split.as_ref())
                    .filter(|split| matches!(split.rule, Rule::AtMost(_)));
                Ask {
                    right: offset(
                        first + usize::from(numeric.is_some()) + questions[node].index as usize,
                    ),
                    missing: offset(
                        first * usize::from(numeric.is_some_and(|split| !split.missing_left)),
                    ),
                }
            };
            let (asks, leaves) = (
                &mut asks[span[0].ask..span[1].ask],
                &mut nodes[span[0].leaf..span[1].leaf],
            );
            if asks.is_empty() {
                bounds::lay_out(tree, ask, (&mut sizes, &mut queue), &mut steps, leaves);
            } else {
                shallow::visit(tree, |place: Place| match tree.nodes[place.node].split {
                    Some(_) => asks[place.slot()] = ask(place.node),
                    None => place.fill(leaves, place.node as u32),
                });
            }
            values.extend(leaves.iter().map(|&leaf| tree.value(leaf as usize)));
        }
        values.resize(end.leaf + 256, 0.0);
        let answers = first_masks[first_masks.len() - 1];
        Ok(Trees {
            asks,
            steps,
            starts,
            values,
            nodes,
            most_leaves,
            answers,
        })
    }

    pub fn workspace(&self) -> Result<Workspace> {
        Ok(Workspace {
            answers: memory::filled(self.answers, Mask::NONE)?,
            bounds: memory::filled(self.most_leaves + 8, Mask::NONE)?,
            has_missing: false,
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
        let answers = Answers::<S, MISSING> {
            simd,
            masks: &space.answers[..self.answers],
        };
        // SAFETY: `new` laid out this tree, with offsets below the number of answers.
        unsafe {
            if start.ask < end.ask {
                return paths::find(answers, &self.asks[start.ask..end.ask]);
            }
            bounds::low_bits(
                simd,
                bounds::find(
                    answers,
                    &self.steps[start.step..end.step],
                    &mut space.bounds,
                ),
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
        let (mut bytes, mut leaves) = (low, Shuffled([0; BLOCK]));
        let count = self.values(tree).len().next_multiple_of(8);
        let mut bounds = space.bounds.get_mut(..count).unwrap_or_default();
        for shift in (0..u32::BITS).step_by(8) {
            for (leaf, byte) in leaves.0.iter_mut().zip(&to_bytes(bytes).0) {
                *leaf |= u32::from(*byte) << shift;
            }
            let Some(coarser) = bounds::coarsen(bounds) else {
                break;
            };
            bounds = coarser;
            bytes = bounds::low_bits(low[0].simd, bounds);
            transpose::<S, 1>(&mut bytes);
        }
        leaves
    }

    /// Adds a tree's leaf values to the rows' sums, right after [`Trees::low_bytes`] gave `low`.
    #[inline(always)]
    pub fn add<S: Simd>(
        &self,
        low: [u64x8<S>; 8],
        tree: usize,
        space: &mut Workspace,
        sums: &mut Shuffled<f64>,
    ) {
        let values = self.values(tree);
        // The values are padded so that any byte is a safe index.
        let Some(values) = self.values[self.starts[tree].leaf..]
            .first_chunk::<256>()
            .filter(|_| values.len() <= 256)
        else {
            for (sum, leaf) in sums.0.iter_mut().zip(&self.leaves(low, tree, space).0) {
                *sum += values[*leaf as usize];
            }
            return;
        };
        let leaves = to_bytes(low);
        for (sums, leaves) in sums
            .0
            .as_chunks_mut::<8>()
            .0
            .iter_mut()
            .zip(leaves.0.as_chunks::<8>().0)
        {
            for lane in 0..8 {
                sums[lane] += values[usize::from(leaves[lane])];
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
