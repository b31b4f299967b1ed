//! Reads dense and sparse inputs alike, a block of one feature at a time.

use crate::Result;
use crate::data::{Inputs, SparseColumns};
use crate::threads::Team;
use std::ops::Range;

/// Rows read at once: few enough that a row-major block stays in cache for the next feature.
const BLOCK: usize = 256;

/// The rows that a block of values belongs to.
#[derive(Clone, Copy)]
pub enum BlockRows<'a> {
    /// Consecutive rows from this one.
    From(usize),
    /// These rows. All others hold the feature's absent value.
    Listed(&'a [u32]),
}

impl BlockRows<'_> {
    /// The row of the block's `index`th value.
    #[inline(always)]
    pub fn row(self, index: usize) -> usize {
        match self {
            BlockRows::From(first) => first + index,
            BlockRows::Listed(rows) => rows[index] as usize,
        }
    }
}

/// Takes a feature's index, and a block of its values.
pub type Visitor<'a> = dyn FnMut(usize, BlockRows<'_>, &[f64]) -> Result<()> + 'a;

/// Inputs, by column.
pub struct Source<'a> {
    inputs: &'a Inputs<'a>,
    sparse: Option<SparseColumns>,
}

impl<'a> Source<'a> {
    pub fn new(inputs: &'a Inputs<'a>, team: &Team<'_>) -> Result<Self> {
        let sparse = inputs.is_sparse().then(|| inputs.sparse_columns(team));
        let sparse = sparse.transpose()?;
        Ok(Source { inputs, sparse })
    }

    pub fn rows(&self) -> usize {
        self.inputs.rows()
    }

    /// What a zero, or an entry left out of a sparse matrix, reads as.
    pub fn absent(&self, feature: usize) -> f64 {
        self.inputs.absent_value(feature)
    }

    /// Cuts some features into groups to be read together, enough of them to share among threads.
    pub fn groups(&self, team: &Team<'_>, features: Range<usize>) -> Vec<Range<usize>> {
        let widest = if self.sparse.is_some() { 256 } else { 16 };
        let groups = features
            .len()
            .div_ceil(widest)
            .next_multiple_of(team.size());
        let width = features.len().div_ceil(groups.max(1)).max(1);
        let starts = features.clone().step_by(width);
        starts
            .map(|start| start..features.end.min(start + width))
            .collect()
    }

    /// Shows `visit` every stored value of some features, each feature's rows in ascending order.
    /// It is given the feature's index within `features`.
    pub fn visit(
        &self,
        team: &Team<'_>,
        features: Range<usize>,
        visit: &mut Visitor<'_>,
    ) -> Result<()> {
        self.visit_some(team, features, &|_| true, visit)
    }

    /// [`Source::visit`] for the features whose index is `wanted`.
    pub fn visit_some(
        &self,
        team: &Team<'_>,
        features: Range<usize>,
        wanted: &dyn Fn(usize) -> bool,
        visit: &mut Visitor<'_>,
    ) -> Result<()> {
        let features: Vec<_> = features
            .enumerate()
            .filter(|&(index, _)| wanted(index))
            .collect();
        if let Some(sparse) = &self.sparse {
            for (index, feature) in features {
                let entries = sparse.offsets[feature]..sparse.offsets[feature + 1];
                let rows = sparse.rows[entries.clone()].chunks(BLOCK);
                for (rows, values) in rows.zip(sparse.values[entries].chunks(BLOCK)) {
                    visit(index, BlockRows::Listed(rows), values)?;
                }
                team.check()?;
            }
            return Ok(());
        }
        let mut block = [0.0; BLOCK];
        for first in (0..self.rows()).step_by(BLOCK) {
            let block = &mut block[..BLOCK.min(self.rows() - first)];
            for &(index, feature) in &features {
                self.inputs.read_column(feature, first, block);
                visit(index, BlockRows::From(first), block)?;
            }
            team.check()?;
        }
        Ok(())
    }
}

/// Whether a value differs from the absent one, which may be NaN.
#[inline(always)]
pub fn is_stored(value: f64, absent: f64) -> bool {
    value != absent && !(value.is_nan() && absent.is_nan())
}
