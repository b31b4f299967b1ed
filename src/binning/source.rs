//! Reads dense and sparse inputs alike, a block of one feature at a time.

use crate::data::{Inputs, SparseColumns};
use crate::reduce::Workers;
use crate::threads::Team;
use crate::{Result, memory};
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

/// Some features of some inputs, by column. They are known by their index in `features`.
pub struct Source<'a> {
    inputs: &'a Inputs<'a>,
    sparse: Option<SparseColumns>,
    pub features: Vec<u32>,
}

impl<'a> Source<'a> {
    pub fn new(team: &Team<'_>, inputs: &'a Inputs<'a>, features: &[u32]) -> Result<Self> {
        let sparse = inputs.is_sparse().then(|| inputs.sparse_columns(team));
        Ok(Source {
            inputs,
            sparse: sparse.transpose()?,
            features: memory::to_vec(features)?,
        })
    }

    /// The features that have entries on any process. Of hashed features, that may be very few.
    pub fn of_entries(workers: Workers<'_>, inputs: &'a Inputs<'a>) -> Result<Self> {
        let mut source = Source::new(workers.team, inputs, &[])?;
        let offsets = source.sparse.as_ref().map(|sparse| &sparse.offsets);
        let has_entries = |&feature: &u32| {
            offsets.is_none_or(|offsets| offsets[feature as usize] < offsets[feature as usize + 1])
        };
        let own = memory::collect((0..inputs.features() as u32).filter(has_entries))?;
        source.features = memory::concat(workers.cluster.gather(own)?)?;
        source.features.sort_unstable();
        source.features.dedup();
        Ok(source)
    }

    pub fn into_features(self) -> Vec<u32> {
        self.features
    }

    pub fn rows(&self) -> usize {
        self.inputs.rows()
    }

    /// The number of levels of a categorical feature.
    pub fn levels(&self, index: usize) -> Option<usize> {
        let feature = &self.inputs.schema().features[self.features[index] as usize];
        feature.levels().map(|levels| levels.count())
    }

    /// What a zero, or an entry left out of a sparse matrix, reads as.
    pub fn absent(&self, index: usize) -> f64 {
        self.inputs.absent_value(self.features[index] as usize)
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
        let features: Vec<_> = (self.features[features]
            .iter()
            .map(|&feature| feature as usize))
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
