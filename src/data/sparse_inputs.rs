//! Sparse data as a model sees it: by columns for fitting, and by rows for scoring.

use super::regroup::{Lanes, clean_lane, regroup};
use super::sparse::{Layout, Selection};
use super::{Dtype, Element, Inputs, Storage, rule};
use crate::model::{Derived, LevelId};
use crate::threads::Team;
use crate::{Error, Result, memory};

/// Compressed columns, without the entries that equal their feature's absent value.
#[derive(Debug, Clone, PartialEq)]
pub struct SparseColumns {
    /// Where each feature's entries start, and then where the last one's end.
    pub offsets: Vec<usize>,
    /// Each entry's row, ascending within a feature.
    pub rows: Vec<u32>,
    /// Each entry's value.
    pub values: Vec<f64>,
}

/// The rows of sparse data. CSR is read in place; CSC is transposed once.
#[derive(Debug)]
pub struct SparseRows<'a> {
    reader: EntryReader<'a>,
    source: RowSource<'a>,
}

#[derive(Debug)]
enum RowSource<'a> {
    Stored(Selection<'a>),
    Transposed(Lanes),
}

/// Room for one row, to be reused from row to row.
#[derive(Debug, Default)]
pub struct RowBuffer {
    features: Vec<u32>,
    values: Vec<f64>,
}

#[derive(Debug)]
struct EntryReader<'a> {
    inputs: &'a Inputs<'a>,
    dtype: Dtype,
    /// Whether every entry is itself and absent means 0, so that no feature need be looked at.
    is_plain: bool,
}

impl EntryReader<'_> {
    /// An entry's value, unless leaving it out means the same.
    #[inline(always)]
    fn read(&self, feature: usize, cell: f64) -> Option<f64> {
        if self.is_plain {
            return Some(self.dtype.cell_value(cell)).filter(|&value| value != 0.0);
        }
        let value = self.inputs.read_entry(feature, self.dtype.cell_id(cell));
        is_stored(value, self.inputs.absent_value(feature)).then_some(value)
    }
}

/// Whether a value differs from the absent one, which may be NaN.
#[inline(always)]
pub fn is_stored(value: f64, absent: f64) -> bool {
    value != absent && !(value.is_nan() && absent.is_nan())
}

impl Inputs<'_> {
    /// What an absent entry reads as: 0, the code of the id 0, or NaN.
    #[inline]
    pub fn absent_value(&self, feature: usize) -> f64 {
        if self.schema.absent_is_missing {
            f64::NAN
        } else {
            self.read_entry(feature, 0.to_id())
        }
    }

    #[inline]
    fn read_entry(&self, feature: usize, value: LevelId) -> f64 {
        match self.reading(feature) {
            Some(reading) => reading.value(value),
            None => rule::read_id(self.schema.feature(feature), value),
        }
    }

    fn select(&self) -> Result<(Selection<'_>, EntryReader<'_>)> {
        let Storage::Sparse(matrix) = &self.data.storage else {
            return Err(Error::Internal("dense data was read as sparse".into()));
        };
        let selection = Selection::new(matrix, self.data.picked(), self.columns.as_deref())?;
        let is_plain =
            !self.schema.absent_is_missing && self.schema.features.iter().all(rule::is_plain);
        Ok((
            selection,
            EntryReader {
                inputs: self,
                dtype: matrix.values.dtype(),
                is_plain,
            },
        ))
    }

    /// Sparse data of either layout as columns, with repeated entries added up.
    pub fn sparse_columns(&self, team: &Team<'_>) -> Result<SparseColumns> {
        let (selection, reader) = self.select()?;
        let Lanes {
            offsets,
            indices,
            values,
        } = reader.regroup(&selection, Layout::Csc, team)?;
        let mut columns = SparseColumns {
            offsets,
            rows: indices,
            values,
        };
        for derived in &self.schema.derived {
            team.check()?;
            self.append(derived, &mut columns)?;
        }
        Ok(columns)
    }

    /// Adds the column of the next derived feature. A ratio has an entry wherever it is 0 / 0.
    fn append(&self, derived: &Derived, columns: &mut SparseColumns) -> Result<()> {
        let mut values = memory::filled(self.rows(), 0.0)?;
        derived.fill(&mut values, &|parent, first, out| {
            let span = columns.offsets[parent]..columns.offsets[parent + 1];
            let (rows, values) = (&columns.rows[span.clone()], &columns.values[span]);
            let [from, to] = [first, first + out.len()]
                .map(|bound| rows.partition_point(|&row| (row as usize) < bound));
            out.fill(self.absent_value(parent));
            (from..to).for_each(|entry| out[rows[entry] as usize - first] = values[entry]);
        });
        let absent = self.absent_value(columns.offsets.len() - 1);
        let entries = (0..).zip(values);
        for (row, value) in entries.filter(|entry| is_stored(entry.1, absent)) {
            memory::push(&mut columns.rows, row)?;
            memory::push(&mut columns.values, value)?;
        }
        memory::push(&mut columns.offsets, columns.rows.len())
    }

    /// Sparse data of either layout as rows. They leave out derived features.
    pub fn sparse_rows(&self, team: &Team<'_>) -> Result<SparseRows<'_>> {
        let (selection, reader) = self.select()?;
        let source = match selection.matrix.layout {
            Layout::Csr => RowSource::Stored(selection),
            Layout::Csc => RowSource::Transposed(reader.regroup(&selection, Layout::Csr, team)?),
        };
        Ok(SparseRows { reader, source })
    }
}

impl EntryReader<'_> {
    fn regroup(&self, selection: &Selection<'_>, layout: Layout, team: &Team<'_>) -> Result<Lanes> {
        regroup(selection, layout, team, |feature, cell| {
            self.read(feature, cell)
        })
    }
}

impl SparseRows<'_> {
    /// One row's features, distinct and ascending, and their values. Every other feature has its
    /// absent value.
    pub fn row<'r>(
        &'r self,
        row: usize,
        buffer: &'r mut RowBuffer,
    ) -> Result<(&'r [u32], &'r [f64])> {
        let selection = match &self.source {
            RowSource::Stored(selection) => selection,
            RowSource::Transposed(lanes) => {
                let span = lanes.offsets[row]..lanes.offsets[row + 1];
                return Ok((&lanes.indices[span.clone()], &lanes.values[span]));
            }
        };
        let RowBuffer { features, values } = buffer;
        let entries = selection.entries(row);
        features.clear();
        values.clear();
        memory::reserve(features, entries.len())?;
        memory::reserve(values, entries.len())?;
        let cells = selection.matrix.values;
        selection.visit(entries, |feature, entry| {
            features.push(feature);
            values.push(cells.cell(entry));
        });
        let read = |feature: u32, cell| self.reader.read(feature as usize, cell);
        let len = clean_lane(self.reader.dtype, features, values, read)?;
        Ok((&features[..len], &values[..len]))
    }
}
