//! Binning a data set: for one fit, or once for all of its folds.

use crate::binning::{BinnedRows, BinnedTable, BinningParams};
use crate::data::{Dataset, Inputs};
use crate::model::Schema;
use crate::objective::positive_rows;
use crate::params::{Params, TreeMethod};
use crate::reduce::Workers;
use crate::threads::Team;
use crate::{Result, memory};
use std::sync::Arc;

/// `tree_method=auto` is exact up to this many rows and this many feature values.
const EXACT_ROWS: usize = 10_000;
const EXACT_VALUES: usize = 200_000;

/// The features of some rows, with the levels that they hold.
pub fn schema_of(team: &Team<'_>, params: &Params, data: &Dataset<'_>) -> Result<Schema> {
    data.schema_with(params.categorical_features.among(data.cols())?, team)
}

/// Bins rows of positive weight, for fits that train on `training_rows` over all processes,
/// and have at least `least_rows` in a leaf.
pub fn bin(
    workers: Workers<'_>,
    params: &Params,
    (data, schema): (&Dataset<'_>, &Schema),
    valid: Option<&Inputs<'_>>,
    (training_rows, least_rows): (usize, usize),
) -> Result<Arc<BinnedTable>> {
    let values = training_rows.saturating_mul(schema.width());
    let is_small = training_rows <= EXACT_ROWS && values <= EXACT_VALUES;
    let is_exact = match params.tree_method {
        TreeMethod::Auto => is_small && workers.cluster.is_alone(),
        method => method == TreeMethod::Exact,
    };
    let binning = BinningParams {
        max_bins: (!is_exact).then_some(params.max_bins),
        tail_share: params.tail_bins,
        weights: data.weight(),
        least_rows,
    };
    BinnedTable::new(workers, &binning, &data.bind_to_scan(schema)?, valid).map(Arc::new)
}

/// A data set's features, binned for fits to any of its rows. Labels play no part in it.
pub struct SharedBins {
    schema: Schema,
    /// The data set's rows that the table holds, unless it holds all.
    kept: Option<Vec<u32>>,
    table: Arc<BinnedTable>,
}

impl SharedBins {
    /// For fits that each train on about `training_rows`, and validate on rows of `data` alone.
    pub fn new(
        team: &Team<'_>,
        params: &Params,
        data: &Dataset<'_>,
        training_rows: usize,
    ) -> Result<Self> {
        let kept = positive_rows(data.weight())?;
        let subset = kept.as_ref().map(|rows| data.subset(rows)).transpose()?;
        let data = subset.as_ref().unwrap_or(data);
        team.run(|| {
            let schema = schema_of(team, params, data)?;
            let table = bin(
                Workers::local(team),
                params,
                (data, &schema),
                None,
                (training_rows, 1),
            )?;
            Ok(SharedBins {
                schema,
                kept,
                table,
            })
        })
    }

    /// Whether two sets of parameters bin alike.
    pub fn serves_both(a: &Params, b: &Params) -> bool {
        let bins = |p: &Params| (p.tree_method.for_binning(), p.max_bins, p.tail_bins);
        bins(a) == bins(b) && a.categorical_features == b.categorical_features
    }

    /// Some ascending rows of the data set, all of positive weight, which hold the levels in `schema`.
    pub(super) fn view(
        &self,
        team: &Team<'_>,
        rows: impl Iterator<Item = u32>,
        schema: &Schema,
    ) -> Result<BinnedRows> {
        let in_table = |row: u32| {
            (self.kept.as_ref()).map_or(row, |kept| kept.partition_point(|&kept| kept < row) as u32)
        };
        let rows = memory::collect(rows.map(in_table))?;
        BinnedRows::part(team, self.table.clone(), rows, [schema, &self.schema])
    }
}
