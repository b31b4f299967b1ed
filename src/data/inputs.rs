//! A data set matched to a model's features.

use super::borrowed::Rows;
use super::matching::match_names;
use super::reading::Reading;
use super::{Dataset, Element, Storage, rule};
use crate::model::Schema;
use crate::{Error, Result};
use ndarray::ArrayView2;

/// Values as a model sees them: numbers or level codes, and NaN for whatever is missing.
#[derive(Debug)]
pub struct Inputs<'a> {
    pub(super) data: &'a Dataset<'a>,
    pub(super) schema: &'a Schema,
    /// The column of each feature, unless they are in the same order.
    pub(super) columns: Option<Vec<u32>>,
    /// The features, ascending, whose columns do not hold the numbers of a plain array.
    pub(super) readings: Vec<(u32, Reading)>,
}

impl Dataset<'_> {
    /// Matches columns to features, by name if both have names, and checks that each column
    /// means what its feature did.
    pub fn bind<'b>(&'b self, schema: &'b Schema) -> Result<Inputs<'b>> {
        self.need_rows("this call")?;
        self.bind_to_scan(schema)
    }

    /// [`Dataset::bind`] for code that also takes streams.
    pub(crate) fn bind_to_scan<'b>(&'b self, schema: &'b Schema) -> Result<Inputs<'b>> {
        let (features, cols) = (schema.features.len(), self.cols);
        let columns = match self.names.as_deref() {
            Some(given) if !schema.names.is_empty() && given.as_slice() != schema.names => {
                Some(match_names(schema, given)?)
            }
            _ if cols == features => None,
            _ => {
                return Err(Error::Data(format!(
                    "the data has {cols} columns, but the model has {features} features"
                )));
            }
        };
        let mut inputs = Inputs {
            data: self,
            schema,
            columns,
            readings: Vec::new(),
        };
        inputs.readings = inputs.choose_readings()?;
        Ok(inputs)
    }
}

impl<'a> Inputs<'a> {
    pub(super) fn column_of(&self, feature: usize) -> usize {
        self.columns
            .as_ref()
            .map_or(feature, |columns| columns[feature] as usize)
    }

    #[inline]
    pub(super) fn reading(&self, feature: usize) -> Option<&Reading> {
        let found = (self.readings).binary_search_by_key(&feature, |entry| entry.0 as usize);
        found.ok().map(|at| &self.readings[at].1)
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.data.rows
    }

    /// The number of the model's features, derived ones included.
    pub fn features(&self) -> usize {
        self.schema.width()
    }

    /// The model's features.
    pub fn schema(&self) -> &'a Schema {
        self.schema
    }

    /// Whether the data is CSR or CSC.
    pub fn is_sparse(&self) -> bool {
        matches!(self.data.storage, Storage::Sparse(_))
    }

    /// The caller's own matrix, if it is dense, aligned, of type `T`, whole, in the model's order
    /// and without negative strides. It holds the values of plain features only.
    pub fn raw_view<T: Element>(&self) -> Option<ArrayView2<'a, T>> {
        match &self.data.storage {
            Storage::Dense(grid) if self.data.picked.is_none() && self.columns.is_none() => {
                grid.view()
            }
            _ => None,
        }
    }

    /// [`Inputs::raw_view`], if the model reads every number in it as itself.
    pub fn plain_view<T: Element>(&self) -> Option<ArrayView2<'a, T>> {
        self.raw_view()
            .filter(|_| self.schema.features.iter().all(rule::is_plain))
    }

    /// Reads rows `first..first + out.len()` of one feature of dense or table data.
    pub fn read_column(&self, feature: usize, first: usize, out: &mut [f64]) {
        self.read(feature, self.data.stored_rows(first, out.len()), out);
    }

    /// Reads the given rows of one feature of dense or table data.
    pub fn read_rows(&self, feature: usize, rows: &[u32], out: &mut [f64]) {
        const BLOCK_ROWS: usize = 256;
        let Some(picked) = &self.data.picked else {
            return self.read(feature, Rows::Listed(rows), &mut out[..rows.len()]);
        };
        let mut stored = [0; BLOCK_ROWS];
        for (rows, out) in rows
            .chunks(BLOCK_ROWS)
            .zip(out[..rows.len()].chunks_mut(BLOCK_ROWS))
        {
            for (slot, &row) in stored.iter_mut().zip(rows) {
                *slot = picked[row as usize];
            }
            self.read(feature, Rows::Listed(&stored[..rows.len()]), out);
        }
    }

    fn read(&self, index: usize, rows: Rows<'_>, out: &mut [f64]) {
        if let Some(derived) = self.schema.derivation(index) {
            return derived.fill(out, &|parent, at, out| match rows {
                Rows::From(first) => self.read(parent, Rows::From(first + at), out),
                Rows::Listed(rows) => {
                    self.read(parent, Rows::Listed(&rows[at..][..out.len()]), out)
                }
            });
        }
        let feature = &self.schema.features[index];
        let column = self.data.column(self.column_of(index));
        match self.reading(index) {
            Some(reading) => reading.read(&column, rows, out),
            None if feature.kind.levels().is_some() && !column.dtype().cell_is_value() => {
                column.read_with(rows, out, |id| rule::read_id(feature, id));
            }
            None => {
                column.read_numbers(rows, out);
                rule::read_values(feature, out);
            }
        }
    }
}
