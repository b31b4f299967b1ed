//! The leaves of shared trees, which add to every output.
//!
//! A kernel finds a row's leaves in several trees, and then their vectors are added a panel of
//! outputs at a time. The panel's sums stay in registers, and its part of the leaves in the cache.

use crate::model::Model;
use crate::simd::prefetch;
use crate::{Result, memory};
use std::ops::Range;

/// The outputs in each panel but the last.
const PANEL: usize = 32;
/// The doubles in a cache line.
const LINE: usize = 8;
/// The most values that are likely to stay in the last-level cache between blocks.
const CACHED: usize = 1 << 21;

/// Panel by panel, the values of every leaf of a model. Leaves are numbered in the model's order.
pub struct Vectors {
    values: Vec<f64>,
    /// The first value that begins a cache line.
    first: usize,
    leaves: usize,
    /// Each stage's first leaf, and then the number of leaves.
    first_leaves: Vec<usize>,
    /// The outputs, and the zeros that pad the last panel.
    pub width: usize,
    /// A rough cost of adding one row's leaves.
    pub cycles: usize,
}

/// The leaf that a kernel's value stands for. See [`super::flat::Leaf::value`].
#[inline(always)]
pub fn leaf_of(value: f64) -> u32 {
    value.to_bits() as u32
}

impl Vectors {
    /// None unless the model's trees are shared.
    pub fn new(model: &Model) -> Result<Option<Self>> {
        if !model.is_shared() {
            return Ok(None);
        }
        let outputs = model.outputs();
        let width = outputs.next_multiple_of(if outputs <= 4 { 4 } else { LINE });
        let mut first_leaves = memory::filled(model.trees.len() + 1, 0)?;
        for (stage, tree) in model.trees.iter().enumerate() {
            first_leaves[stage + 1] = first_leaves[stage] + tree.leaf_count();
        }
        let leaves = first_leaves[model.trees.len()];
        let values = memory::table(leaves + LINE, width, 0.0)?;
        let mut vectors = Vectors {
            first: values.as_ptr().align_offset(8 * LINE) % LINE,
            cycles: model.trees.len() * (1 + width / LINE),
            values,
            leaves,
            first_leaves,
            width,
        };
        let rows = (model.trees.iter()).flat_map(|tree| tree.leaves.chunks(outputs));
        for (leaf, row) in rows.enumerate() {
            for (panel, values) in row.chunks(PANEL).enumerate() {
                let (start, stride) = vectors.place(PANEL * panel, leaves);
                vectors.values[vectors.first + start + leaf * stride..][..values.len()]
                    .copy_from_slice(values);
            }
        }
        Ok(Some(vectors))
    }

    /// In a table of `rows` rows that is laid out by panel: where an output's first number is, and
    /// the step to the next row's.
    #[inline(always)]
    pub fn place(&self, output: usize, rows: usize) -> (usize, usize) {
        let first = output / PANEL * PANEL;
        (first * rows + output - first, PANEL.min(self.width - first))
    }

    /// Adds each row's leaves in some stages, in order, to its sums of these outputs, which are
    /// whole panels and laid out as such.
    #[inline(always)]
    pub fn add<I: Iterator<Item = u32>>(
        &self,
        (stages, outputs): (Range<usize>, Range<usize>),
        rows: usize,
        leaves_of: impl Fn(usize) -> I,
        sums: &mut [f64],
    ) {
        let leaves = self.first_leaves[stages.start]..self.first_leaves[stages.end];
        for first in outputs.clone().step_by(PANEL) {
            let (start, stride) = self.place(first, self.leaves);
            let values = &self.values[self.first + start..];
            let sums = &mut sums[(first - outputs.start) * rows..][..stride * rows];
            // The next panel's values are fetched meanwhile, unless few of them will be read.
            let next = values
                .get(self.leaves * PANEL + leaves.start * PANEL..)
                .unwrap_or_default();
            let pays = self.values.len() > CACHED && leaves.len() <= 4 * rows;
            let per_row = match pays && first + PANEL < self.width {
                true => leaves.len().div_ceil(rows) * PANEL,
                false => 0,
            };
            let leaves_of = |row: usize| {
                for value in (row * per_row..(row + 1) * per_row).step_by(LINE) {
                    prefetch(next, value);
                }
                leaves_of(row)
            };
            match stride {
                4 => add_panel::<4, I>(values, &leaves_of, sums),
                8 => add_panel::<8, I>(values, &leaves_of, sums),
                16 => add_panel::<16, I>(values, &leaves_of, sums),
                24 => add_panel::<24, I>(values, &leaves_of, sums),
                _ => add_panel::<PANEL, I>(values, &leaves_of, sums),
            }
        }
    }
}

#[inline(always)]
fn add_panel<const N: usize, I: Iterator<Item = u32>>(
    values: &[f64],
    leaves_of: &impl Fn(usize) -> I,
    sums: &mut [f64],
) {
    let values = values.as_chunks::<N>().0;
    for (row, sums) in sums.as_chunks_mut::<N>().0.iter_mut().enumerate() {
        let mut held = *sums;
        for leaf in leaves_of(row) {
            let values = &values[leaf as usize];
            for output in 0..N {
                held[output] += values[output];
            }
        }
        *sums = held;
    }
}
