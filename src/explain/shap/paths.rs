//! What needs every feature on a path at once: interactions, and leaves that hold vectors.
//!
//! In the terms of [`kernel`](super::kernel), a feature's factor on a path is
//! `cover * (1 - t) + on * t`, and its slope is `(on - cover) / factor`. A leaf gives a feature
//! `value * integral of (product of all factors) * slope`, and the interaction index of two
//! features is the same with both slopes. Each lane is a row.

use super::kernel::Lanes;
use super::layout::{InnerNode, NEVER, above};
use super::quadrature::Point;
use crate::{Result, memory};

/// The last edge on a path that asked about some feature.
#[derive(Clone, Copy)]
pub struct Step {
    pub column: u32,
    edge: u32,
    /// The product of the shares of all the path's edges that asked about it.
    cover: f64,
}

impl Step {
    #[inline(always)]
    fn slope_on(&self, t: f64) -> f64 {
        (1.0 - self.cover) / (self.cover * (1.0 - t) + t)
    }
}

/// The slope of any feature whose edges the row has left.
#[inline(always)]
fn slope_off(t: f64) -> f64 {
    -1.0 / (1.0 - t)
}

/// For each inner node of one tree, a step for each other feature that is asked about above it.
#[derive(Default)]
pub struct Paths {
    steps: Vec<Step>,
    /// Where each node's steps start, and then where the last one's end.
    bounds: Vec<usize>,
}

impl Paths {
    pub fn trace(&mut self, nodes: &[InnerNode]) -> Result<()> {
        self.steps.clear();
        memory::resize(&mut self.bounds, nodes.len() + 1, 0)?;
        for (index, inner) in nodes.iter().enumerate() {
            if let Some(parent) = above(inner.parent).filter(|&at| nodes[at].earlier != NEVER) {
                let (start, above) = (
                    self.steps.len(),
                    self.bounds[parent]..self.bounds[parent + 1],
                );
                memory::reserve(&mut self.steps, above.len() + 1)?;
                self.steps.extend_from_within(above);
                self.steps.push(step(nodes, inner.parent));
                let is_own = |step: &Step| step.edge == inner.earlier;
                if let Some(own) = self.steps[start..].iter().position(is_own) {
                    self.steps.swap_remove(start + own);
                }
            }
            self.bounds[index + 1] = self.steps.len();
        }
        Ok(())
    }

    #[inline(always)]
    pub fn above(&self, node: usize) -> &[Step] {
        &self.steps[self.bounds[node]..self.bounds[node + 1]]
    }
}

/// The step that this edge is for the paths just below it.
#[inline(always)]
pub fn step(nodes: &[InnerNode], edge: u32) -> Step {
    let inner = &nodes[edge as usize / 2 - 1];
    Step {
        column: inner.column,
        edge,
        cover: inner.cover_below(edge),
    }
}

/// Fills in, for each point, its weight times the product of a path's factors.
#[inline(always)]
pub fn products<const N: usize>(
    path: &[Step],
    on: &[Lanes<N>],
    points: &[Point],
    out: &mut [Lanes<N>],
) {
    for (point, out) in points.iter().zip(out) {
        let mut product = Lanes([point.weight; N]);
        for step in path {
            let covered = step.cover * (1.0 - point.at);
            product.scale(&on[step.edge as usize], covered + point.at, covered);
        }
        *out = product;
    }
}

/// Multiplies each point's term by a step's slope there.
#[inline(always)]
pub fn sloped<const N: usize>(
    terms: &[Lanes<N>],
    (step, on): (&Step, &[Lanes<N>]),
    points: &[Point],
    out: &mut [Lanes<N>],
) {
    for ((term, point), out) in terms.iter().zip(points).zip(out) {
        let mut term = *term;
        let (stays, left) = (step.slope_on(point.at), slope_off(point.at));
        term.scale(&on[step.edge as usize], stays, left);
        *out = term;
    }
}

/// For each step, hands `take` its column and the sum over the points of `terms` times its slope.
#[inline(always)]
pub fn weigh<const N: usize>(
    terms: &[Lanes<N>],
    (steps, on): (&[Step], &[Lanes<N>]),
    points: &[Point],
    mut take: impl FnMut(u32, &Lanes<N>),
) {
    let mut off = Lanes([0.0; N]);
    for (term, point) in terms.iter().zip(points) {
        off.add(term, slope_off(point.at));
    }
    for step in steps {
        let mut sum = Lanes([0.0; N]);
        for (term, point) in terms.iter().zip(points) {
            sum.add(term, step.slope_on(point.at));
        }
        let on = &on[step.edge as usize];
        for lane in 0..N {
            let stays = on.0[lane] > 0.0;
            sum.0[lane] = if stays { sum.0[lane] } else { off.0[lane] };
        }
        take(step.column, &sum);
    }
}
