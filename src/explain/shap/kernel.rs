//! One tree's SHAP values at one point of the integral, in several lanes at once.
//!
//! For a leaf and a feature on its path, let `cover` be the product of the shares of the edges that
//! ask about the feature, and `on` be 1 if the row takes them all and 0 if not. With
//! `factor(t) = cover * (1 - t) + on * t`, the leaf gives the feature
//! `value * (on - cover) * integral over [0, 1] of the product of the other features' factors`.
//!
//! A pass down the tree multiplies the factors, and a pass up sums them over the leaves under each
//! edge. An edge credits its feature for all those leaves as if it were the last to ask about it,
//! and takes back what the edge before it credited for them.

use super::layout::InnerNode;
use super::quadrature::Point;
use crate::model::Rule;

/// A number in each lane.
#[derive(Clone, Copy)]
#[repr(align(32))]
pub struct Lanes<const N: usize>(pub [f64; N]);

impl<const N: usize> Lanes<N> {
    /// Adds a multiple of other lanes.
    #[inline(always)]
    pub fn add(&mut self, other: &Self, times: f64) {
        for lane in 0..N {
            self.0[lane] += other.0[lane] * times;
        }
    }

    /// Multiplies the lanes of a mask by one number, and the others by another.
    #[inline(always)]
    pub fn scale(&mut self, mask: u64, inside: f64, outside: f64) {
        for lane in 0..N {
            self.0[lane] *= if mask & (1 << lane) != 0 {
                inside
            } else {
                outside
            };
        }
    }
}

/// The lanes whose value goes left.
#[inline(always)]
fn going_left<const N: usize>(inner: &InnerNode<'_>, values: &Lanes<N>) -> u64 {
    let mut left = 0;
    match inner.split.rule {
        Rule::AtMost(threshold) => {
            let missing_left = inner.split.missing_left;
            for (lane, value) in values.0.iter().enumerate() {
                left |= u64::from((*value <= threshold) | (missing_left & value.is_nan())) << lane;
            }
        }
        Rule::Levels(_) => {
            for (lane, value) in values.0.iter().enumerate() {
                left |= u64::from(inner.split.goes_left(*value)) << lane;
            }
        }
    }
    left
}

/// Fills in, for each edge, the lanes that take it and every earlier edge of its feature.
#[inline(always)]
pub fn follow<const N: usize>(nodes: &[InnerNode<'_>], values: &[Lanes<N>], on: &mut [u64]) {
    on[0] = !0;
    for (index, inner) in nodes.iter().enumerate() {
        let left = going_left(inner, &values[inner.column as usize]);
        let before = on[inner.earlier as usize];
        on[2 * index + 2] = before & left;
        on[2 * index + 3] = before & !left;
    }
}

/// Picks by whether a lane is still on its feature's edges, has just left them, or left before.
#[inline(always)]
fn pick(lane: usize, (on, before): (u64, u64), [stays, leaves, left]: [f64; 3]) -> f64 {
    let off = if before & (1 << lane) != 0 {
        leaves
    } else {
        left
    };
    if on & (1 << lane) != 0 { stays } else { off }
}

/// Adds one point's part of a tree's values to `sums`, which has an entry for each column.
/// `credited` sees what each inner node adds.
///
/// When `point` ignores the lane, everything but the picks and the products is worked out once.
#[inline(always)]
pub fn integrate<const N: usize>(
    nodes: &[InnerNode<'_>],
    on: &[u64],
    point: impl Fn(usize) -> Point,
    products: &mut [Lanes<N>],
    sums: &mut [Lanes<N>],
    mut credited: impl FnMut(usize, Lanes<N>),
) {
    products[0] = Lanes([1.0; N]);
    for (index, inner) in nodes.iter().enumerate() {
        let (above, before) = (products[inner.parent as usize], on[inner.earlier as usize]);
        for side in 0..2 {
            let edge = 2 * index + 2 + side;
            let (share, scale, on) = (inner.shares[side], inner.scales[side], on[edge]);
            let mut below = above;
            for lane in 0..N {
                let t = point(lane).at;
                let covered = inner.cover * (1.0 - t);
                let (narrowed, undo) = (covered * share, scale * (1.0 / (covered + t)));
                let ratios = [(narrowed + t) * undo, narrowed * undo, share * scale];
                below.0[lane] *= pick(lane, (on, before), ratios);
            }
            products[edge] = below;
        }
    }
    for (index, inner) in nodes.iter().enumerate().rev() {
        let before = on[inner.earlier as usize];
        let (left, right) = (products[2 * index + 2], products[2 * index + 3]);
        let on = [on[2 * index + 2], on[2 * index + 3]];
        let (mut total, mut sum, mut added) = (left, sums[inner.column as usize], left);
        for lane in 0..N {
            let Point { at: t, weight } = point(lane);
            let credit = |cover: f64| weight * (1.0 - cover) / (cover * (1.0 - t) + t);
            let (earlier, missed) = (credit(inner.cover), -weight / (1.0 - t));
            let change = |side: usize| {
                let credits = [
                    credit(inner.cover * inner.shares[side]) - earlier,
                    missed - earlier,
                    0.0,
                ];
                pick(lane, (on[side], before), credits)
            };
            added.0[lane] = left.0[lane] * change(0) + right.0[lane] * change(1);
            sum.0[lane] += added.0[lane];
            total.0[lane] += right.0[lane];
        }
        credited(index, added);
        (products[inner.parent as usize], sums[inner.column as usize]) = (total, sum);
    }
}
