//! Losses and gradients of a few hundred rows at a time.

use super::rows::Rows;
use crate::simd::vectorized;
use std::ops::Range;

/// The most rows in a [`Block`]. Buffers of this length live on the stack.
pub const BLOCK: usize = 256;

/// One raw output of some rows: what a tree is fitted to.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    pub rows: &'a Rows<'a>,
    pub output: usize,
    /// Each row's current score for that output.
    pub raw: &'a [f64],
}

#[derive(Clone, Copy)]
enum Members<'a> {
    Consecutive(usize, usize),
    Listed(&'a [u32]),
}

/// Up to [`BLOCK`] rows of a target.
#[derive(Clone, Copy)]
pub struct Block<'a> {
    pub target: Target<'a>,
    members: Members<'a>,
}

impl<'a> Target<'a> {
    pub fn range(self, rows: Range<usize>) -> Block<'a> {
        let members = Members::Consecutive(rows.start, rows.end);
        Block {
            target: self,
            members,
        }
    }

    pub fn listed(self, rows: &'a [u32]) -> Block<'a> {
        let members = Members::Listed(rows);
        Block {
            target: self,
            members,
        }
    }
}

impl<'a> Block<'a> {
    /// The same rows of another target.
    pub fn of(self, target: Target<'a>) -> Self {
        Block { target, ..self }
    }

    /// Copies these rows' entries of `values`.
    pub fn copy(self, values: &[f64], out: &mut [f64]) {
        match self.members {
            Members::Consecutive(first, end) => out.copy_from_slice(&values[first..end]),
            Members::Listed(rows) => {
                (out.iter_mut().zip(rows)).for_each(|(out, &row)| *out = values[row as usize])
            }
        }
    }

    /// Shows `work` these rows' entries of each of `columns`, in place if they are consecutive.
    #[inline]
    pub fn read<const K: usize>(self, columns: [&[f64]; K], work: impl FnOnce([&[f64]; K])) {
        let mut buffers;
        work(match self.members {
            Members::Consecutive(first, end) => columns.map(|column| &column[first..end]),
            Members::Listed(rows) => {
                buffers = [[0.0; BLOCK]; K];
                for (buffer, column) in buffers.iter_mut().zip(columns) {
                    self.copy(column, buffer);
                }
                buffers.each_ref().map(|buffer| &buffer[..rows.len()])
            }
        })
    }

    /// Multiplies some terms for each row by the rows' weights.
    pub fn weigh<const K: usize>(self, terms: [&mut [f64]; K]) {
        if let Some(weights) = self.target.rows.weight.as_deref() {
            self.read([weights], |[weights]| {
                terms
                    .into_iter()
                    .for_each(|terms| weigh(terms, Some(weights)))
            });
        }
    }
}

/// Multiplies terms by their weights, if there are any.
#[inline]
pub fn weigh(terms: &mut [f64], weights: Option<&[f64]>) {
    if let Some(weights) = weights {
        vectorized!(_ => terms.iter_mut().zip(weights).for_each(|(term, w)| *term *= w));
    }
}

/// The unweighted loss of each row. Outputs have one entry for each row of the block.
pub trait RowLoss: Send + Sync {
    /// The loss, as it is reported, once `step` is added to the raw score. Only a loss that keeps
    /// the default leaf rule is asked about any step but 0.
    fn losses(&self, block: Block<'_>, step: f64, out: &mut [f64]);
    /// The negative gradient and the hessian.
    fn gradients(&self, block: Block<'_>, gradient: &mut [f64], hessian: &mut [f64]);
}

/// A loss that follows from a row's label and raw score alone. Both methods must be
/// `#[inline(always)]` and free of branches, so that loops over them vectorise.
pub trait Pointwise: Copy + Send + Sync {
    fn loss(self, label: f64, raw: f64) -> f64;
    /// What is left to do to the result of `loss`. A long calculation runs faster as two loops.
    #[inline(always)]
    fn finish_loss(self, partial: f64, _label: f64, _raw: f64) -> f64 {
        partial
    }
    /// The negative gradient and the hessian. Losses with a line search give 1 for the second.
    fn grad_hess(self, label: f64, raw: f64) -> (f64, f64);
}

impl<P: Pointwise> RowLoss for P {
    fn losses(&self, block: Block<'_>, step: f64, out: &mut [f64]) {
        let (loss, Target { rows, raw, .. }) = (*self, block.target);
        block.read([&rows.label, raw], |[label, raw]| {
            vectorized!(_ => {
                for ((out, &label), &raw) in out.iter_mut().zip(label).zip(raw) {
                    *out = loss.loss(label, raw + step);
                }
                for ((out, &label), &raw) in out.iter_mut().zip(label).zip(raw) {
                    *out = loss.finish_loss(*out, label, raw + step);
                }
            })
        });
    }

    fn gradients(&self, block: Block<'_>, gradient: &mut [f64], hessian: &mut [f64]) {
        let (loss, Target { rows, raw, .. }) = (*self, block.target);
        block.read([&rows.label, raw], |[label, raw]| {
            vectorized!(_ => {
                let outputs = gradient.iter_mut().zip(hessian);
                for ((gradient, hessian), (&label, &raw)) in outputs.zip(label.iter().zip(raw)) {
                    (*gradient, *hessian) = loss.grad_hess(label, raw);
                }
            })
        });
    }
}

/// Each row's negative gradient, hessian and loss, worked out for all rows at once.
#[derive(Default)]
pub struct Precomputed {
    pub gradient: Vec<f64>,
    pub hessian: Vec<f64>,
    pub loss: Vec<f64>,
}

impl RowLoss for Precomputed {
    fn losses(&self, block: Block<'_>, _: f64, out: &mut [f64]) {
        block.copy(&self.loss, out);
    }

    fn gradients(&self, block: Block<'_>, gradient: &mut [f64], hessian: &mut [f64]) {
        block.copy(&self.gradient, gradient);
        block.copy(&self.hessian, hessian);
    }
}

/// e^x, held low enough that a product with any label and weight stays finite.
#[inline(always)]
pub fn bounded_exp(x: f64) -> f64 {
    crate::math::exp(x.min(300.0))
}
