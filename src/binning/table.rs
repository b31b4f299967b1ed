//! A table of codes, stored once for every fit that uses any of its rows.

use super::column::{self, BinColumn, Columns};
use super::groups::{DenseGroup, Slot, SparseGroup};
use super::lists::SortedLists;
use super::source::Source;
use super::survey::{self, BinningParams};
use crate::data::Inputs;
use crate::random::Key;
use crate::reduce::Workers;
use crate::{Result, memory};

/// Some features, stored in the way that finds their splits fastest. Every way finds the same.
pub enum FeatureGroup {
    /// Histograms of dense features.
    Dense(DenseGroup),
    /// Histograms of sparse or many-valued features.
    Sparse(SparseGroup),
    /// Dense features with so few rows in a bin that a histogram would not pay.
    Sorted(SortedLists),
}

impl FeatureGroup {
    /// Where each feature lies in this group's histograms; empty if it has none.
    pub fn slots(&self) -> &[Slot] {
        match self {
            FeatureGroup::Dense(group) => &group.slots,
            FeatureGroup::Sparse(group) => &group.slots,
            FeatureGroup::Sorted(_) => &[],
        }
    }

    /// The cells in one of its histograms.
    pub fn cells(&self) -> usize {
        self.slots().last().map_or(0, |slot| slot.cells().end)
    }
}

/// Binned features.
pub struct BinnedTable {
    pub(super) is_exact: bool,
    /// Those that have any entries, ascending.
    pub(super) features: Vec<u32>,
    /// Whether each of those is missing in any row.
    pub(super) has_missing: Vec<bool>,
    /// By feature, for sending rows down a tree.
    pub(super) columns: Columns,
    /// The same again, for finding splits. Constant features are left out.
    pub(super) groups: Vec<FeatureGroup>,
}

impl BinnedTable {
    /// Chooses bins for some rows, and encodes them. The exact method also needs to see any `others`
    /// that will be encoded.
    pub fn new(
        workers: Workers<'_>,
        params: &BinningParams<'_>,
        inputs: &Inputs<'_>,
        others: Option<&Inputs<'_>>,
    ) -> Result<Self> {
        let (team, rows) = (workers.team, inputs.rows());
        let source = Source::of_entries(workers, inputs)?;
        let others = others.filter(|_| params.max_bins.is_none());
        let others = others.map(|others| Source::new(team, others, &source.features));
        let (surveys, total_rows) = survey::survey(workers, params, &source, others.transpose()?)?;

        // A few sparse features are better off bundled with the dense ones.
        let is_sparse = |index: usize| surveys[index].stored < total_rows / 8;
        let many_sparse = (0..surveys.len()).filter(|&index| is_sparse(index)).count() > 64;
        let columns = column::encode(team, &source, |index| {
            (&surveys[index].mapper, many_sparse && is_sparse(index))
        })?;
        let (by_row, features) = (!source.is_stream(), source.into_features());

        let mut places = memory::filled(inputs.features(), u32::MAX)?;
        let [mut dense, mut sparse, mut sorted] = [const { Vec::new() }; 3];
        for (place, (&feature, (survey, column))) in
            (0..).zip(features.iter().zip(surveys.iter().zip(&columns)))
        {
            places[feature as usize] = place;
            let quarter_rows = if let BinColumn::Bytes(_) = column {
                5
            } else {
                8
            };
            // With a row or so in each bin a histogram saves nothing, but other processes need one.
            let sort = workers.cluster.is_alone()
                && column.usual().is_none()
                && 4 * rows < quarter_rows * survey.mapper.codes();
            match column {
                _ if !survey.varies => {}
                _ if sort => memory::push(&mut sorted, feature)?,
                BinColumn::Bytes(_) => memory::push(&mut dense, feature)?,
                _ => memory::push(&mut sparse, feature)?,
            }
        }
        let has_missing = memory::collect(surveys.iter().map(|survey| survey.has_missing))?;
        let mappers = memory::collect(surveys.into_iter().map(|survey| survey.mapper))?;
        let columns = Columns {
            rows,
            places,
            mappers,
            columns,
        };
        let dense = DenseGroup::pack(team, &columns, &dense, by_row)?.into_iter();
        let sparse = SparseGroup::pack(team, &columns, &sparse)?.into_iter();
        let sorted = SortedLists::pack(team, &columns, &sorted)?.into_iter();
        let groups = (dense.map(FeatureGroup::Dense))
            .chain(sparse.map(FeatureGroup::Sparse))
            .chain(sorted.map(FeatureGroup::Sorted));
        Ok(BinnedTable {
            features,
            has_missing,
            is_exact: params.max_bins.is_none(),
            groups: memory::collect(groups)?,
            columns,
        })
    }

    /// A hash of a row's codes.
    pub(super) fn fingerprint(&self, row: u32) -> u64 {
        let codes = self
            .columns
            .columns
            .iter()
            .map(|column| column.code(row).into());
        codes.fold(Key::new(0), Key::child).draw(0)
    }
}
