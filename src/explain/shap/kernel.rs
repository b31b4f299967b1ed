//! One tree's SHAP values at one point of an integral, in several lanes at once.
//!
//! Let each feature be known with chance `t`. A feature's SHAP value is the integral over [0, 1] of
//! the slope of the tree's mean in that feature's own chance.
//!
//! At a node, let `cover` be the product of the shares of the edges above that asked about its
//! feature. If the row took them all, the feature is known with chance `t / (cover * (1 - t) + t)`,
//! and otherwise it is not. The chance of going left is the left share, plus that chance times the
//! row's lean. A pass up the tree gives the mean under each edge, and a pass down the chance of
//! reaching it.
#![allow(unsafe_code)]

use super::layout::{NEVER, TreeLayout};
use super::quadrature::Point;

/// A number in each lane.
#[derive(Clone, Copy)]
#[repr(align(32))]
pub struct Lanes<const N: usize, T = f64>(pub [T; N]);

impl<const N: usize> Lanes<N> {
    /// Adds a multiple of other lanes.
    #[inline(always)]
    pub fn add(&mut self, other: &Self, times: f64) {
        for lane in 0..N {
            self.0[lane] += other.0[lane] * times;
        }
    }

    /// Multiplies the lanes that are `on` by one number, and the others by another.
    #[inline(always)]
    pub fn scale(&mut self, on: &Self, inside: f64, outside: f64) {
        for lane in 0..N {
            self.0[lane] *= if on.0[lane] > 0.0 { inside } else { outside };
        }
    }
}

/// An item, with no check. A layout's edges, keys and columns are below the counts that it gives,
/// and each kernel first cuts its slices to those.
macro_rules! at {
    ($items:ident[$index:expr]) => {
        // SAFETY: see above.
        *unsafe { $items.get_unchecked($index as usize) }
    };
    (mut $items:ident[$index:expr]) => {
        // SAFETY: see above.
        *unsafe { $items.get_unchecked_mut($index as usize) }
    };
}

/// For each edge, `on` is 1 if the row takes it and every earlier edge of its feature, and else 0.
/// For each node, the lean is what knowing its feature adds to the chance of going left.
#[inline(always)]
pub fn follow<const N: usize>(
    tree: TreeLayout<'_>,
    keys: &[Lanes<N, u64>],
    on: &mut [Lanes<N>],
    leans: &mut [Lanes<N>],
) {
    let (nodes, keys) = (tree.nodes, &keys[..tree.keys]);
    let on = &mut on[..2 * nodes.len() + 2];
    (on[0], on[NEVER as usize]) = (Lanes([1.0; N]), Lanes([0.0; N]));
    for ((index, inner), lean) in nodes.iter().enumerate().zip(leans) {
        let (keys, before) = (at!(keys[inner.test.key()]), at!(on[inner.earlier]));
        let (test, share) = (inner.test, inner.share);
        let (mut left, mut right, mut own) = (before, before, before);
        for lane in 0..N {
            let taken = u64::from(test.goes_right(keys.0[lane])).wrapping_neg();
            right.0[lane] = f64::from_bits(before.0[lane].to_bits() & taken);
            left.0[lane] -= right.0[lane];
            own.0[lane] = left.0[lane] - before.0[lane] * share;
        }
        at!(mut on[2 * index + 2]) = left;
        at!(mut on[2 * index + 3]) = right;
        *lean = own;
    }
}

/// Adds one point's part of a tree's values to `sums`, which has an entry for each column.
/// The tree has `width` outputs, and `credited` sees what each inner node adds to this one.
///
/// When `point` ignores the lane, a node's division is done once for them all.
#[inline(always)]
pub fn integrate<const N: usize>(
    (tree, leans): (TreeLayout<'_>, &[Lanes<N>]),
    (output, width): (usize, usize),
    point: impl Fn(usize) -> Point,
    edges: &mut [Lanes<N>],
    sums: &mut [Lanes<N>],
    mut credited: impl FnMut(usize, Lanes<N>),
) {
    let (nodes, sums) = (tree.nodes, &mut sums[..tree.columns]);
    let (edges, leans) = (&mut edges[..2 * nodes.len() + 2], &leans[..nodes.len()]);
    let values = &tree.values[output..=output + (tree.leaves.len() - 1) * width];
    for (leaf, &edge) in tree.leaves.iter().enumerate() {
        at!(mut edges[edge]) = Lanes([at!(values[leaf * width]); N]);
    }
    // A node leaves its chance of going left, and the slope of its mean, in place of its children's.
    for index in (0..nodes.len()).rev() {
        let inner = &nodes[index];
        let (left, right, lean) = (
            at!(edges[2 * index + 2]),
            at!(edges[2 * index + 3]),
            leans[index],
        );
        let (mut chance, mut slope, mut mean) = (left, left, left);
        for lane in 0..N {
            let t = point(lane).at;
            let inverse = 1.0 / (inner.cover * (1.0 - t) + t);
            let gap = left.0[lane] - right.0[lane];
            chance.0[lane] = inner.share + lean.0[lane] * (t * inverse);
            slope.0[lane] = gap * (lean.0[lane] * (inner.cover * inverse * inverse));
            mean.0[lane] = right.0[lane] + chance.0[lane] * gap;
        }
        at!(mut edges[2 * index + 2]) = chance;
        at!(mut edges[2 * index + 3]) = slope;
        at!(mut edges[inner.parent]) = mean;
    }
    for lane in 0..N {
        edges[1].0[lane] = point(lane).weight * tree.joined as f64;
    }
    for (index, inner) in nodes.iter().enumerate() {
        let (reach, mut sum) = (at!(edges[inner.parent]), at!(sums[inner.column]));
        let (mut left, mut credit, mut right) =
            (at!(edges[2 * index + 2]), at!(edges[2 * index + 3]), reach);
        for lane in 0..N {
            left.0[lane] *= reach.0[lane];
            right.0[lane] -= left.0[lane];
            credit.0[lane] *= reach.0[lane];
            sum.0[lane] += credit.0[lane];
        }
        at!(mut edges[2 * index + 2]) = left;
        at!(mut edges[2 * index + 3]) = right;
        at!(mut sums[inner.column]) = sum;
        credited(index, credit);
    }
}
