//! The caller's values as small integer codes, made once for a fit.
//!
//! The exact method is binning that loses nothing: each distinct value gets a code of its own.

mod binner;
mod bundle;
mod column;
mod edges;
mod lists;
mod panel;
mod source;
mod survey;

pub use binner::{Binner, MANY_LEVELS, include};
pub use column::Column;
pub use lists::{Entry, SortedLists, code_of, row_of};
pub use panel::{BytePanel, ByteSet, PANEL_WIDTH, SPARSE_GROUP, Slot, SparsePanel};

use crate::Result;
use crate::data::Inputs;
use crate::model::Schema;
use crate::reduce::Workers;
use source::Source;

/// How to bin.
pub struct Plan {
    /// The most bins of a numeric feature, or `None` for the exact method.
    pub max_bins: Option<usize>,
    /// The share of those bins that come from halving the widest.
    pub tail_share: f64,
    /// The number of this process's first row among those of all processes.
    pub first_row: usize,
    /// The rows of all processes.
    pub total_rows: usize,
}

/// Some features, stored in the way that finds their splits fastest. Every way finds the same.
pub enum Part {
    /// Histograms of dense features.
    Bytes(BytePanel),
    /// Histograms of sparse or many-valued features.
    Sparse(SparsePanel),
    /// Dense features with so few rows in a bin that a histogram would not pay.
    Sorted(SortedLists),
}

impl Part {
    /// Where each feature lies in this part's histograms; empty if it has none.
    pub fn slots(&self) -> &[Slot] {
        match self {
            Part::Bytes(panel) => &panel.slots,
            Part::Sparse(panel) => &panel.slots,
            Part::Sorted(_) => &[],
        }
    }

    /// The cells in one of its histograms.
    pub fn cells(&self) -> usize {
        self.slots().last().map_or(0, |slot| slot.cells().end)
    }
}

/// Binned training and validation features.
pub struct Binned {
    /// Each feature's mapping from values to codes.
    pub binners: Vec<Binner>,
    /// The training rows by feature, for sending rows down a tree.
    pub train: Vec<Column>,
    /// The validation rows likewise; empty if there are none.
    pub valid: Vec<Column>,
    /// The training rows again, for finding splits. Constant features are left out.
    pub parts: Vec<Part>,
}

impl Binned {
    /// Bins the training rows, and the validation rows in the same way.
    pub fn new(
        workers: Workers<'_>,
        plan: &Plan,
        schema: &Schema,
        train: &Inputs<'_>,
        valid: Option<&Inputs<'_>>,
    ) -> Result<Self> {
        let team = workers.team;
        let rows = train.rows();
        let source = Source::new(train, team)?;
        let valid = valid.map(|valid| Source::new(valid, team)).transpose()?;
        let surveys = survey::survey(workers, plan, schema, &source, valid.as_ref())?;

        // A few sparse features are better off bundled with the dense ones.
        let is_sparse = |survey: &survey::Survey| survey.stored < plan.total_rows / 8;
        let many_sparse = surveys.iter().filter(|survey| is_sparse(survey)).count() > 64;
        let sparse: Vec<bool> = surveys
            .iter()
            .map(|s| many_sparse && is_sparse(s))
            .collect();
        let varies: Vec<bool> = surveys.iter().map(|survey| survey.varies).collect();
        let binners: Vec<Binner> = surveys.into_iter().map(|survey| survey.binner).collect();
        let train = column::encode(team, &source, &binners, &sparse)?;
        drop(source);
        let valid = valid.map(|valid| column::encode(team, &valid, &binners, &sparse));
        let valid = valid.transpose()?.unwrap_or_default();

        let (mut bytes, mut scattered, mut sorted) = (Vec::new(), Vec::new(), Vec::new());
        for feature in (0..binners.len()).filter(|&feature| varies[feature]) {
            let (column, binner) = (&train[feature], &binners[feature]);
            let quarter_rows = if let Column::Bytes(_) = column { 5 } else { 8 };
            // With a row or so in each bin a histogram saves nothing, but other processes need one.
            let sort = workers.cluster.is_alone()
                && column.usual().is_none()
                && 4 * rows < quarter_rows * binner.codes();
            match column {
                _ if sort => sorted.push(feature as u32),
                Column::Bytes(_) => bytes.push(feature as u32),
                _ => scattered.push(feature as u32),
            }
        }
        let table = Table {
            rows,
            binners: &binners,
            columns: &train,
        };
        let mut parts = Vec::new();
        parts.extend(
            BytePanel::pack(team, table, &bytes)?
                .into_iter()
                .map(Part::Bytes),
        );
        parts.extend(
            SparsePanel::pack(team, table, &scattered)?
                .into_iter()
                .map(Part::Sparse),
        );
        parts.extend(
            SortedLists::pack(team, table, &sorted)?
                .into_iter()
                .map(Part::Sorted),
        );
        Ok(Binned {
            binners,
            train,
            valid,
            parts,
        })
    }

    /// A hash of a training row's codes.
    pub fn fingerprint(&self, row: u32) -> u64 {
        let codes = self.train.iter().map(|column| column.code(row).into());
        codes
            .fold(crate::random::Key::new(0), |key, code| key.child(code))
            .draw(0)
    }
}

/// What the parts are packed from.
#[derive(Clone, Copy)]
struct Table<'a> {
    rows: usize,
    binners: &'a [Binner],
    columns: &'a [Column],
}

impl Table<'_> {
    fn codes(&self, feature: u32) -> usize {
        self.binners[feature as usize].codes()
    }

    fn column(&self, feature: u32) -> &Column {
        &self.columns[feature as usize]
    }
}

/// Cuts `items` into about `runs` consecutive runs of equal total size.
fn even_runs<T>(items: &[T], runs: usize, size: impl Fn(&T) -> usize) -> Vec<&[T]> {
    let share = items.iter().map(&size).sum::<usize>().div_ceil(runs.max(1));
    let mut filled = 0;
    let ends_run = |item: &T| {
        filled += size(item);
        filled >= share && (filled = 0, true).1
    };
    items.split_inclusive(ends_run).collect()
}
