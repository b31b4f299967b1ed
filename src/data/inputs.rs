//! A data set matched to a model's features.

use super::borrowed::Rows;
use super::names::NameList;
use super::{Dataset, Element, Storage, rule};
use crate::model::{Levels, Schema};
use crate::params::{FeatureRef, brief, did_you_mean};
use crate::{Error, Result, memory};
use ndarray::ArrayView2;

/// Values as a model sees them: numbers or level codes, and NaN for whatever is missing.
#[derive(Debug)]
pub struct Inputs<'a> {
    pub(super) data: &'a Dataset<'a>,
    pub(super) schema: &'a Schema,
    /// The column of each feature, unless they are in the same order.
    pub(super) columns: Option<Vec<u32>>,
    /// For each feature of a table, the model's code for each name in its column's dictionary.
    recodes: Vec<Vec<f64>>,
}

fn match_names(wanted: &[String], given: &NameList) -> Result<Vec<u32>> {
    let mut columns = memory::with_capacity(wanted.len())?;
    for name in wanted {
        columns.push(given.position(name).ok_or_else(|| {
            let mut spare = vec![true; given.as_slice().len()];
            wanted
                .iter()
                .filter_map(|name| given.position(name))
                .for_each(|col| spare[col as usize] = false);
            let others = given
                .as_slice()
                .iter()
                .zip(spare)
                .filter(|&(_, spare)| spare);
            let advice = did_you_mean(name, others.map(|(other, _)| other.as_str()));
            Error::Data(format!(
                "the model needs a column named '{}', which the data lacks{advice}",
                brief(name)
            ))
        })?);
    }
    Ok(columns)
}

impl Dataset<'_> {
    /// Matches columns to features, by name if both have names, and levels to codes.
    pub fn bind<'b>(&'b self, schema: &'b Schema) -> Result<Inputs<'b>> {
        let (features, cols) = (schema.features.len(), self.cols);
        let columns = match self.names.as_deref() {
            Some(given) if !schema.names.is_empty() && given.as_slice() != schema.names => {
                Some(match_names(&schema.names, given)?)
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
            recodes: Vec::new(),
        };
        if let Storage::Table(_) = self.storage {
            inputs.recodes = memory::with_capacity(features)?;
            for feature in 0..features {
                let codes = inputs.recode(feature)?;
                inputs.recodes.push(codes);
            }
        }
        Ok(inputs)
    }
}

impl<'a> Inputs<'a> {
    fn column_of(&self, feature: usize) -> usize {
        self.columns
            .as_ref()
            .map_or(feature, |columns| columns[feature] as usize)
    }

    fn recode(&self, feature: usize) -> Result<Vec<f64>> {
        let col = self.column_of(feature);
        let column = self.data.column(col);
        let Some(dictionary) = column.dictionary() else {
            return Ok(Vec::new());
        };
        rule::read_names(&self.schema.features[feature], &dictionary.names).map_err(|error| {
            let Error::Data(cause) = error else {
                return error;
            };
            let name = self
                .data
                .feature_names()
                .get(col)
                .or(self.schema.names.get(feature));
            let column = name
                .cloned()
                .map_or(FeatureRef::Index(col), FeatureRef::Name);
            Error::Data(format!("column {column}: {cause}"))
        })
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.data.rows
    }

    /// The number of the model's features.
    pub fn features(&self) -> usize {
        self.schema.features.len()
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
    /// and without negative strides. Features that are not plain still need [`rule::read_element`].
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
        let feature = &self.schema.features[index];
        let column = self.data.column(self.column_of(index));
        if matches!(feature.levels(), Some(Levels::Ids(_))) && column.has_wide_numbers() {
            return column.read_with(rows, out, |id| rule::read_id(feature, id));
        }
        column.read_numbers(rows, out);
        let Some(dictionary) = column.dictionary() else {
            return rule::read_values(feature, out);
        };
        let codes = &self.recodes[index];
        for slot in out {
            *slot = dictionary
                .index(*slot)
                .map_or(f64::NAN, |index| codes[index]);
        }
    }
}
