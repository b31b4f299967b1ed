//! Trees of any shape, at one logical operation a split.
//!
//! Number the leaves from left to right, and let bound `j` be the rows whose leaf is `j` or later.
//! The rows that reach a node over leaves `low..high` are in bound `low` and not in bound `high`,
//! so the bound between its children is `bounds[high] | (bounds[low] & goes_right)`. Bit `b` of
//! each row's leaf number is then the exclusive or of every `2^b`th bound.
#![allow(unsafe_code)]

use super::{Answers, Ask, offset};
use crate::model::Tree;
use crate::predict::mask::Mask;
use fearless_simd::{Simd, u64x8};

/// One split, with the offsets of three bounds.
#[derive(Clone, Copy)]
pub struct Step {
    ask: Ask,
    low: u32,
    middle: u32,
    high: u32,
}

/// Appends a tree's steps level by level, so that neighbours do not wait for each other, and fills
/// in the node of each leaf. `sizes` and `queue` have room for every node.
pub fn lay_out(
    tree: &Tree,
    ask: impl Fn(usize) -> Ask,
    (sizes, queue): (&mut [usize], &mut Vec<(usize, usize)>),
    steps: &mut Vec<Step>,
    leaves: &mut [u32],
) {
    for (index, node) in tree.nodes.iter().enumerate().rev() {
        let children = node.split.as_ref().map(|split| split.children);
        sizes[index] = children.map_or(1, |[left, right]| {
            sizes[left as usize] + sizes[right as usize]
        });
    }
    queue.clear();
    queue.push((0, 0));
    let mut next = 0;
    while let Some(&(node, low)) = queue.get(next) {
        next += 1;
        let Some(split) = &tree.nodes[node].split else {
            leaves[low] = node as u32;
            continue;
        };
        let [left, right] = split.children.map(|child| child as usize);
        let middle = low + sizes[left];
        steps.push(Step {
            ask: ask(node),
            low: offset(low),
            middle: offset(middle),
            high: offset(low + sizes[node]),
        });
        queue.extend([(left, low), (right, middle)]);
    }
}

/// Works out one tree's bounds, and returns them with empty ones up to a multiple of eight.
///
/// # Safety
/// The steps are those of one whole tree, laid out for these answers.
#[inline(always)]
pub unsafe fn find<'a, S: Simd, const MISSING: bool>(
    answers: Answers<'_, S, MISSING>,
    steps: &[Step],
    bounds: &'a mut [Mask],
) -> &'a mut [Mask] {
    let leaves = steps.len() + 1;
    bounds[0] = Mask::ALL;
    bounds[leaves..leaves + 8].fill(Mask::NONE);
    let start = bounds.as_mut_ptr();
    for step in steps {
        // SAFETY: `lay_out` made offsets of whole masks up to `leaves`, which was indexed above.
        unsafe {
            let low = (*start.byte_add(step.low as usize)).load(answers.simd);
            let high = (*start.byte_add(step.high as usize)).load(answers.simd);
            *start.byte_add(step.middle as usize) = Mask::of(high | (low & answers.get(step.ask)));
        }
    }
    &mut bounds[..leaves.next_multiple_of(8)]
}

/// The low eight bits of each row's leaf number, from bounds in whole groups of eight.
#[inline(always)]
pub fn low_bits<S: Simd>(simd: S, bounds: &[Mask]) -> [u64x8<S>; 8] {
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
    bits
}

/// Keeps every 256th bound, which give the next eight bits, or none if there are no more.
pub fn coarsen(bounds: &mut [Mask]) -> Option<&mut [Mask]> {
    let count = Some(bounds.len().div_ceil(256)).filter(|&count| count > 1)?;
    for bound in 0..count {
        bounds[bound] = bounds[256 * bound];
    }
    bounds[count..count + 8].fill(Mask::NONE);
    Some(&mut bounds[..count.next_multiple_of(8)])
}
