//! Trees evaluated on masks: one logical operation a split, for a whole block of rows.
//!
//! Number a tree's leaves from left to right, and let bound `j` be the rows whose leaf is `j` or
//! later. The rows that reach a node over leaves `low..high` are in bound `low` and not in bound
//! `high`, so the bound between its children is `bounds[high] | (bounds[low] & goes_right)`. Bit
//! `b` of each row's leaf number is then the exclusive or of every `2^b`th bound.
#![allow(unsafe_code)]

use super::columns::{Catalog, Question};
use super::mask::{BLOCK, Mask, transpose};
use crate::model::{Rule, Tree};
use crate::{Result, memory};
use fearless_simd::{Simd, u64x8};

/// A number for each row of a block, in the order of [`position_of`].
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Shuffled<T>(pub [T; BLOCK]);

/// Where a row is in a [`Shuffled`]: the order that transposing bits leaves them in.
#[inline(always)]
pub fn position_of(row: usize) -> usize {
    row % 8 * 64 + row / 8 % 64
}

/// One split. Every field is an offset in bytes, which spares the kernel a shift.
#[derive(Clone, Copy)]
struct Step {
    /// Among the answers: the rows that go right, and the missing rows that go with them.
    right: u32,
    missing: u32,
    /// Among the bounds.
    low: u32,
    middle: u32,
    high: u32,
}

/// Where a tree's steps and leaves start.
#[derive(Clone, Copy, Default)]
struct Start {
    step: usize,
    leaf: usize,
}

/// All trees, in the model's order.
pub struct Trees {
    steps: Vec<Step>,
    starts: Vec<Start>,
    /// The value and the node of each leaf, from left to right.
    values: Vec<f64>,
    nodes: Vec<u32>,
    most_leaves: usize,
    answers: usize,
}

/// What one thread needs to evaluate trees on a block.
pub struct Workspace {
    /// Mask 0 is empty; the columns' masks follow.
    answers: Vec<Mask>,
    bounds: Vec<Mask>,
    /// Whether any numeric value of the block is missing.
    pub has_missing: bool,
}

impl Workspace {
    pub fn answers(&mut self) -> &mut [Mask] {
        &mut self.answers
    }
}

/// The most answers, and leaves in a tree, that offsets can address.
pub const MOST_MASKS: usize = u32::MAX as usize / size_of::<Mask>() - 16;

fn offset(index: usize) -> u32 {
    (index * size_of::<Mask>()) as u32
}

impl Trees {
    /// `first_masks` has each column's first answer, and then the number of answers.
    pub fn new(trees: &[Tree], catalog: &Catalog, first_masks: &[usize]) -> Result<Self> {
        let leaves = catalog.nodes() / 2 + trees.len();
        let mut this = Trees {
            steps: memory::with_capacity(catalog.nodes() / 2)?,
            starts: memory::with_capacity(trees.len() + 1)?,
            values: memory::with_capacity(leaves)?,
            nodes: memory::with_capacity(leaves)?,
            most_leaves: 0,
            answers: first_masks[first_masks.len() - 1],
        };
        this.starts.push(Start::default());
        let largest = trees.iter().map(|tree| tree.nodes.len()).max().unwrap_or(0);
        let mut sizes = memory::filled(largest, 0)?;
        let mut queue = memory::with_capacity(largest)?;
        for (index, tree) in trees.iter().enumerate() {
            count_leaves(tree, &mut sizes);
            this.push(
                tree,
                catalog.questions(index),
                first_masks,
                &sizes,
                &mut queue,
            );
        }
        Ok(this)
    }

    /// Level by level, so that neighbouring steps do not wait for each other.
    fn push(
        &mut self,
        tree: &Tree,
        questions: &[Question],
        first_masks: &[usize],
        sizes: &[usize],
        queue: &mut Vec<(usize, usize)>,
    ) {
        let first_leaf = self.values.len();
        self.values.resize(first_leaf + sizes[0], 0.0);
        self.nodes.resize(first_leaf + sizes[0], 0);
        queue.clear();
        queue.push((0, 0));
        let mut next = 0;
        while let Some(&(node, low)) = queue.get(next) {
            next += 1;
            let Some(split) = &tree.nodes[node].split else {
                self.values[first_leaf + low] = tree.nodes[node].value;
                self.nodes[first_leaf + low] = node as u32;
                continue;
            };
            let first = first_masks[questions[node].column as usize];
            let numeric = matches!(split.rule, Rule::AtMost(_));
            let [left, right] = split.children.map(|child| child as usize);
            let middle = low + sizes[left];
            self.steps.push(Step {
                right: offset(first + usize::from(numeric) + questions[node].index as usize),
                missing: offset(first * usize::from(numeric && !split.missing_left)),
                low: offset(low),
                middle: offset(middle),
                high: offset(low + sizes[node]),
            });
            queue.extend([(left, low), (right, middle)]);
        }
        self.most_leaves = self.most_leaves.max(sizes[0]);
        self.starts.push(Start {
            step: self.steps.len(),
            leaf: self.values.len(),
        });
    }

    pub fn workspace(&self) -> Result<Workspace> {
        Ok(Workspace {
            answers: memory::filled(self.answers, Mask::NONE)?,
            bounds: memory::filled(self.most_leaves + 8, Mask::ALL)?,
            has_missing: false,
        })
    }

    /// The values of a tree's leaves, from left to right.
    #[inline(always)]
    pub fn values(&self, tree: usize) -> &[f64] {
        &self.values[self.starts[tree].leaf..self.starts[tree + 1].leaf]
    }

    /// The nodes of a tree's leaves, from left to right.
    pub fn nodes(&self, tree: usize) -> &[u32] {
        &self.nodes[self.starts[tree].leaf..self.starts[tree + 1].leaf]
    }

    /// Works out a tree's bounds and returns them, with empty ones up to a multiple of eight.
    #[inline(always)]
    fn bounds<'a, S: Simd>(&self, simd: S, tree: usize, space: &'a mut Workspace) -> &'a [Mask] {
        let steps = &self.steps[self.starts[tree].step..self.starts[tree + 1].step];
        let leaves = steps.len() + 1;
        assert!(space.answers.len() == self.answers);
        for bound in &mut space.bounds[leaves..leaves + 8] {
            *bound = Mask::NONE;
        }
        let (answers, bounds) = (space.answers.as_ptr(), space.bounds.as_mut_ptr());
        for has_missing in [false, true] {
            if has_missing != space.has_missing {
                continue;
            }
            for step in steps {
                // SAFETY: `push` made offsets of whole masks, within the answers (whose number is
                // asserted above) and within this tree's bounds (which were indexed above).
                unsafe {
                    let mut right = (*answers.byte_add(step.right as usize)).load(simd);
                    if has_missing {
                        right |= (*answers.byte_add(step.missing as usize)).load(simd);
                    }
                    let low = (*bounds.byte_add(step.low as usize)).load(simd);
                    let high = (*bounds.byte_add(step.high as usize)).load(simd);
                    *bounds.byte_add(step.middle as usize) = Mask::of(high | (low & right));
                }
            }
        }
        &space.bounds[..leaves.next_multiple_of(8)]
    }

    /// The leaf of each row, for a tree of at most 256 leaves, in the order of [`position_of`].
    #[inline(always)]
    pub fn small_leaves<S: Simd>(
        &self,
        simd: S,
        tree: usize,
        space: &mut Workspace,
    ) -> [u64x8<S>; 8] {
        low_bytes(simd, self.bounds(simd, tree, space))
    }

    /// The leaf of each row, for any tree.
    #[inline(always)]
    pub fn leaves<S: Simd>(&self, simd: S, tree: usize, space: &mut Workspace) -> Shuffled<u32> {
        let mut count = self.bounds(simd, tree, space).len();
        let mut leaves = Shuffled([0; BLOCK]);
        for shift in [0, 8, 16, 24] {
            let bytes = to_bytes(low_bytes(simd, &space.bounds[..count.next_multiple_of(8)]));
            for position in 0..BLOCK {
                leaves.0[position] |= u32::from(bytes.0[position]) << shift;
            }
            // Every 256th bound gives the next byte.
            count = count.div_ceil(256);
            if count == 1 {
                break;
            }
            for bound in 0..count {
                space.bounds[bound] = space.bounds[256 * bound];
            }
            space.bounds[count..count + 8].fill(Mask::NONE);
        }
        leaves
    }

    /// Adds a tree's leaf values to the rows' sums.
    #[inline(always)]
    pub fn add<S: Simd>(
        &self,
        simd: S,
        tree: usize,
        space: &mut Workspace,
        sums: &mut Shuffled<f64>,
    ) {
        let values = self.values(tree);
        if values.len() > 256 {
            let leaves = self.leaves(simd, tree, space);
            for (sum, leaf) in sums.0.iter_mut().zip(&leaves.0) {
                *sum += values[*leaf as usize];
            }
            return;
        }
        let leaves = to_bytes(self.small_leaves(simd, tree, space));
        let (sums, leaves) = (sums.0.as_chunks_mut::<8>().0, leaves.0.as_chunks::<8>().0);
        for (sums, leaves) in sums.iter_mut().zip(leaves) {
            for lane in 0..8 {
                // SAFETY: each bound lies within the one before, whatever the answers are, so a
                // row's number is that of its last bound, and the bound of `values.len()` is empty.
                sums[lane] += unsafe { values.get_unchecked(usize::from(leaves[lane])) };
            }
        }
    }
}

/// Fills in the number of leaves under each node.
fn count_leaves(tree: &Tree, sizes: &mut [usize]) {
    for (index, node) in tree.nodes.iter().enumerate().rev() {
        sizes[index] = node.split.as_ref().map_or(1, |split| {
            let [left, right] = split.children.map(|child| sizes[child as usize]);
            left.saturating_add(right)
        });
    }
}

/// The low byte of each row's leaf number, from bounds in whole groups of eight.
#[inline(always)]
fn low_bytes<S: Simd>(simd: S, bounds: &[Mask]) -> [u64x8<S>; 8] {
    // First the Gray code, in which each bound flips one bit: the lowest that is set in its index.
    let mut bits = [Mask::NONE.load(simd); 8];
    let groups = bounds.as_chunks::<8>().0;
    for group in groups {
        bits[0] ^= group[1].load(simd) ^ group[3].load(simd);
        bits[0] ^= group[5].load(simd) ^ group[7].load(simd);
        bits[1] ^= group[2].load(simd) ^ group[6].load(simd);
        bits[2] ^= group[4].load(simd);
    }
    for (level, bit) in bits[3..].iter_mut().enumerate() {
        // The top bit also takes the bounds that would flip a higher one.
        let stride = 2 << level.min(3);
        let mut group = 1 << level;
        while group < groups.len() {
            *bit ^= groups[group][0].load(simd);
            group += stride;
        }
    }
    for bit in (0..7).rev() {
        bits[bit] ^= bits[bit + 1];
    }
    transpose::<S, 1>(&mut bits);
    bits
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
