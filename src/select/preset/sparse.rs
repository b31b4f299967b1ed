//! Leaves the empty columns of a wide sparse matrix out of the fits. Each fit keeps some state for
//! every column, and draws its features from all of them.

use crate::boost::Job;
use crate::data::{Dataset, Layout, SparseColumns};
use crate::model::{Model, Schema};
use crate::params::{Categorical, FeatureRef, InteractionCst, Interactions, MonotonicCst, Params};
use crate::select::folds::weighted_rows;
use crate::threads::Team;
use crate::{Result, memory};

/// Fewer columns than this cost too little to matter.
const LEAST_COLUMNS: usize = 1 << 12;
/// A double may not hold a category's id from here on.
const INEXACT_IDS: f64 = (1u64 << 53) as f64;

/// Runs `fit` on the columns that have entries, and gives its model the caller's columns again.
pub fn without_empty_columns(
    team: &Team<'_>,
    job: Job<'_>,
    fit: impl FnOnce(Job<'_>) -> Result<Model>,
) -> Result<Model> {
    match Narrow::new(team, job)? {
        Some(narrow) => fit_narrow(narrow, job, fit),
        None => fit(job),
    }
}

/// Not inlined, so that other fits do not carry its frame on a stack that may be small.
#[inline(never)]
fn fit_narrow(
    narrow: Narrow,
    job: Job<'_>,
    fit: impl FnOnce(Job<'_>) -> Result<Model>,
) -> Result<Model> {
    let valid = job.valid.zip(narrow.valid.as_ref());
    let valid = valid
        .map(|(data, matrix)| matrix.dataset(data))
        .transpose()?;
    let mut model = fit(Job {
        params: &narrow.params(job.params)?,
        train: &narrow.train.dataset(job.train)?,
        valid: valid.as_ref(),
        previous: None,
    })?;
    let fitted = std::mem::replace(&mut model.schema, narrow.schema);
    for (&col, feature) in narrow.kept.iter().zip(fitted.features) {
        model.schema.features[col as usize] = feature;
    }
    model.schema.derived = fitted.derived;
    for parent in (model.schema.derived.iter_mut()).flat_map(|derived| &mut derived.parents) {
        *parent = narrow.kept[*parent as usize];
    }
    let dropped = (model.schema.features.len() - narrow.kept.len()) as u32;
    let nodes = model.trees.iter_mut().flat_map(|tree| &mut tree.nodes);
    for split in nodes.filter_map(|node| node.split.as_mut()) {
        let own = narrow.kept.get(split.feature as usize);
        split.feature = own.map_or(split.feature + dropped, |&col| col);
    }
    Ok(model)
}

/// A job's data in fewer columns.
struct Narrow {
    /// That of all columns.
    schema: Schema,
    /// The columns that are categorical or have a training entry, ascending.
    kept: Vec<u32>,
    train: Matrix,
    valid: Option<Matrix>,
}

impl Narrow {
    fn new(team: &Team<'_>, job: Job<'_>) -> Result<Option<Self>> {
        let cols = job.train.cols();
        if cols < LEAST_COLUMNS || job.previous.is_some() {
            return Ok(None);
        }
        let weighted = job.train.subset(&weighted_rows(job.train)?)?;
        let schema = weighted.schema_with(job.params.categorical_features.among(cols)?, team)?;
        for data in [job.train].into_iter().chain(job.valid) {
            if !data.bind(&schema)?.is_sparse() {
                return Ok(None);
            }
        }
        // Under this schema an entry reads as its number, and not as its level's code.
        let plain = weighted.schema_with(&[], team)?;
        let columns = |data: &Dataset<'_>| data.bind(&plain)?.sparse_columns(team);
        let is_categorical = |col: usize| schema.features[col].levels().is_some();
        let offsets = columns(&weighted)?.offsets;
        let is_kept = |&col: &usize| offsets[col] < offsets[col + 1] || is_categorical(col);
        let kept = memory::collect((0..cols).filter(is_kept).map(|col| col as u32))?;
        if kept.is_empty() || kept.len() > cols / 2 {
            return Ok(None);
        }
        let select = |data| Matrix::new(&columns(data)?, &kept);
        let (train, valid) = (select(job.train)?, job.valid.map(select).transpose()?);
        let has_inexact_ids = |matrix: &Matrix| {
            (kept.iter().zip(matrix.offsets.windows(2)))
                .filter(|&(&col, _)| is_categorical(col as usize))
                .flat_map(|(_, span)| &matrix.values[span[0] as usize..span[1] as usize])
                .any(|id| id.abs() >= INEXACT_IDS)
        };
        let is_exact = ![&train].into_iter().chain(&valid).any(has_inexact_ids);
        Ok(is_exact.then_some(Narrow {
            schema,
            kept,
            train,
            valid,
        }))
    }

    /// The parameters, with the features that they name renumbered.
    fn params(&self, given: &Params) -> Result<Params> {
        let mut params = given.clone();
        let place = |col: &u32| self.kept.binary_search(col).ok().map(FeatureRef::Index);
        let is_categorical = |&&col: &&u32| self.schema.features[col as usize].levels().is_some();
        params.categorical_features = Categorical {
            listed: memory::collect(self.kept.iter().filter(is_categorical).filter_map(place))?,
            mask_len: None,
        };
        let signs = given.monotone_signs(&self.schema)?;
        params.monotonic_cst = match signs.is_empty() {
            true => MonotonicCst::None,
            false => MonotonicCst::Each(memory::collect(
                self.kept.iter().map(|&col| signs[col as usize]),
            )?),
        };
        if let Some(Interactions::Groups(groups)) = given.interaction_groups(&self.schema)? {
            let renumber = |group: &Vec<u32>| memory::collect(group.iter().filter_map(place));
            let mut groups = groups.iter().map(renumber).collect::<Result<Vec<_>>>()?;
            groups.retain(|group| !group.is_empty());
            params.interaction_cst = InteractionCst::Groups(groups);
        }
        Ok(params)
    }
}

/// The arrays of a CSC matrix.
struct Matrix {
    offsets: Vec<i64>,
    rows: Vec<i64>,
    values: Vec<f64>,
}

impl Matrix {
    fn new(all: &SparseColumns, kept: &[u32]) -> Result<Self> {
        let mut matrix = Matrix {
            offsets: memory::filled(kept.len() + 1, 0)?,
            rows: memory::with_capacity(all.rows.len())?,
            values: memory::with_capacity(all.rows.len())?,
        };
        for (&col, end) in kept.iter().zip(&mut matrix.offsets[1..]) {
            let span = all.offsets[col as usize]..all.offsets[col as usize + 1];
            (matrix.rows).extend(all.rows[span.clone()].iter().map(|&row| i64::from(row)));
            matrix.values.extend(&all.values[span]);
            *end = matrix.rows.len() as i64;
        }
        Ok(matrix)
    }

    /// With the fields of `whole`.
    fn dataset(&self, whole: &Dataset<'_>) -> Result<Dataset<'_>> {
        let shape = (whole.rows(), self.offsets.len() - 1);
        let mut data =
            Dataset::from_sparse(Layout::Csc, shape, &self.offsets, &self.rows, &self.values)?;
        data.share_fields(whole);
        Ok(data)
    }
}
