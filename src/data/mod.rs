//! The caller's data, borrowed in the layout it already has, and read as a model sees it.

pub mod arrow;
pub(crate) mod borrowed;
pub(crate) mod cell;
mod chunks;
mod column;
mod element;
mod fields;
mod inputs;
mod label_kind;
mod levels;
mod matching;
pub(crate) mod names;
mod new_levels;
mod numeric_text;
pub(crate) mod order;
mod reading;
mod regroup;
mod rule;
mod sparse;
mod sparse_inputs;
pub(crate) mod spelling;
mod stream;
pub mod text;
pub mod time;
mod value_finder;

#[cfg(test)]
mod sparse_tests;

pub use column::Column;
pub use element::{Dtype, Element, id_text, parse_id};
pub use fields::{Field, MAX_TARGETS};
pub use inputs::Inputs;
pub use label_kind::LabelKind;
pub use new_levels::NewLevels;
pub use rule::{is_plain, level_number, number_of_code, read_element, read_value, read_values};
pub use sparse::Layout;
pub(crate) use sparse_inputs::is_stored;
pub use sparse_inputs::{RowBuffer, SparseColumns, SparseRows};

use crate::params::FeatureRef;
use crate::threads::Team;
use crate::{Error, Result, memory};
use borrowed::{Grid, Rows, Strip};
use names::NameList;
use ndarray::ArrayView2;
use sparse::Compressed;
use std::borrow::Cow;
use std::sync::Arc;

/// The most rows in a data set.
pub const MAX_ROWS: usize = u32::MAX as usize;
/// The most columns in a data set.
pub const MAX_COLUMNS: usize = 1 << 26;

pub(crate) fn check_rows(rows: usize) -> Result<()> {
    if rows > MAX_ROWS {
        return Err(Error::Argument(format!(
            "rows is {rows}, which is too large: the limit is {MAX_ROWS}"
        )));
    }
    Ok(())
}

pub(crate) fn check_shape(rows: usize, cols: usize) -> Result<()> {
    check_rows(rows)?;
    if !(1..=MAX_COLUMNS).contains(&cols) {
        return Err(Error::Argument(format!(
            "cols is {cols}: expected from 1 to {MAX_COLUMNS} columns"
        )));
    }
    Ok(())
}

#[derive(Debug, Clone)]
enum Storage<'a> {
    Dense(Grid<'a>),
    Table(Arc<Vec<Column<'a>>>),
    Sparse(Compressed<'a>),
    Stream(Arc<stream::Stream>),
}

/// Features, which it borrows, with the labels, weights and names that go with them. A
/// clone shares all of it.
#[derive(Debug, Clone)]
pub struct Dataset<'a> {
    storage: Storage<'a>,
    rows: usize,
    cols: usize,
    /// For a subset, the stored row behind each of its own.
    picked: Option<Arc<Vec<u32>>>,
    fields: [Option<Arc<Vec<f64>>>; Field::ALL.len()],
    names: Option<Arc<NameList>>,
    class_names: Option<Arc<NameList>>,
}

impl<'a> Dataset<'a> {
    fn new(storage: Storage<'a>, rows: usize, cols: usize) -> Self {
        Dataset {
            storage,
            rows,
            cols,
            picked: None,
            fields: Default::default(),
            names: None,
            class_names: None,
        }
    }

    /// Borrows a dense matrix with any strides.
    pub fn from_view<T: Element>(x: ArrayView2<'a, T>) -> Result<Self> {
        Dataset::from_grid(Grid::from_view(x), x.nrows(), x.ncols())
    }

    pub(crate) fn from_grid(grid: Grid<'a>, rows: usize, cols: usize) -> Result<Self> {
        check_shape(rows, cols)?;
        Ok(Dataset::new(Storage::Dense(grid), rows, cols))
    }

    /// Borrows a compressed sparse matrix of `(rows, cols)` with 32- or 64-bit indices. Absent
    /// entries are 0, indices may be in any order, and repeated entries add up.
    pub fn from_sparse<I: Element, T: Element>(
        layout: Layout,
        shape: (usize, usize),
        offsets: &'a [I],
        indices: &'a [I],
        values: &'a [T],
    ) -> Result<Self> {
        let [offsets, indices] = [offsets, indices].map(Strip::from_slice);
        Dataset::from_strips(layout, shape, offsets, indices, Strip::from_slice(values))
    }

    pub(crate) fn from_strips(
        layout: Layout,
        (rows, cols): (usize, usize),
        offsets: Strip<'a>,
        indices: Strip<'a>,
        values: Strip<'a>,
    ) -> Result<Self> {
        check_shape(rows, cols)?;
        let matrix = Compressed {
            layout,
            rows,
            cols,
            offsets,
            indices,
            values,
        };
        matrix.validate()?;
        Ok(Dataset::new(Storage::Sparse(matrix), rows, cols))
    }

    /// A table with no columns yet.
    pub fn table(rows: usize) -> Result<Self> {
        check_rows(rows)?;
        Ok(Dataset::new(Storage::Table(Arc::default()), rows, 0))
    }

    /// Adds a column to a table. Either every column has a name or none has.
    pub fn add_column(&mut self, name: Option<&str>, column: Column<'a>) -> Result<()> {
        let (Storage::Table(columns), None) = (&mut self.storage, &self.picked) else {
            return Err(Error::Argument(
                "only a table takes more columns, not a matrix, a stream or a subset".into(),
            ));
        };
        let (rows, index) = (self.rows, self.cols);
        check_shape(rows, index + 1)?;
        if column.rows() != rows {
            let len = column.rows();
            return Err(Error::Data(format!(
                "column {index} has {len} values, but the table has {rows} rows"
            )));
        }
        if index > 0 && name.is_some() != self.names.is_some() {
            return Err(Error::Data(format!(
                "only one of columns 0 and {index} has a name: name every column or none"
            )));
        }
        // A subset may share the columns and their names.
        if Arc::get_mut(columns).is_none() {
            *columns = Arc::new(memory::collect(columns.iter().cloned())?);
        }
        let columns = Arc::make_mut(columns);
        memory::reserve(columns, 1)?;
        if let Some(name) = name {
            match self.names.as_mut().and_then(Arc::get_mut) {
                Some(names) => names.push("column", name)?,
                None => {
                    let earlier = self.names.as_deref().map_or(&[][..], NameList::as_slice);
                    let mut names = NameList::new("column", earlier)?;
                    names.push("column", name)?;
                    self.names = Some(Arc::new(names));
                }
            }
        }
        columns.push(column);
        self.cols += 1;
        Ok(())
    }

    /// Copies in the labels, weights, offsets or groups.
    pub fn set(&mut self, field: Field, values: &[f64]) -> Result<()> {
        field.check(values, self.rows)?;
        self.fields[field.slot()] = Some(Arc::new(memory::to_vec(values)?));
        Ok(())
    }

    /// [`Dataset::set`] without a copy.
    fn set_owned(&mut self, field: Field, values: Vec<f64>) -> Result<()> {
        field.check(&values, self.rows)?;
        self.fields[field.slot()] = Some(Arc::new(values));
        Ok(())
    }

    /// Copies in the groups. Ids that a double cannot hold are replaced by their ranks.
    pub fn set_groups(&mut self, ids: &Column<'_>) -> Result<()> {
        Field::Group.check_len(ids.rows(), self.rows)?;
        let mut groups = memory::filled(self.rows, 0.0)?;
        if ids.find(|id| id.rest != 0).is_none() {
            ids.read_numbers(Rows::From(0), &mut groups);
        } else {
            let distinct = levels::distinct_values(ids, None, &Team::new(1, None))?;
            let rank = |id| rule::find_id(&distinct, id).map_or(f64::NAN, |rank| rank as f64);
            ids.read_with(Rows::From(0), &mut groups, rank);
        }
        self.set_owned(Field::Group, groups)
    }

    /// Removes the labels, weights, offsets or groups.
    pub fn clear(&mut self, field: Field) {
        self.fields[field.slot()] = None;
    }

    /// Names the columns. Names must differ.
    pub fn set_feature_names(&mut self, names: &[impl AsRef<str>]) -> Result<()> {
        if names.len() != self.cols {
            let (given, cols) = (names.len(), self.cols);
            return Err(Error::Data(format!(
                "{given} feature names were given, but the data has {cols} columns"
            )));
        }
        self.names = shared_names("column", names)?;
        Ok(())
    }

    /// Names the classes whose labels are 0, 1 and so on. Names must differ.
    pub fn set_class_names(&mut self, names: &[impl AsRef<str>]) -> Result<()> {
        self.class_names = shared_names("class", names)?;
        Ok(())
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns.
    pub fn cols(&self) -> usize {
        self.cols
    }

    /// The values of a field, if it is set.
    pub fn field(&self, field: Field) -> Option<&[f64]> {
        self.fields[field.slot()].as_ref().map(|values| &values[..])
    }

    /// The labels: rows x [`Dataset::targets`], row-major.
    pub fn label(&self) -> Option<&[f64]> {
        self.field(Field::Label)
    }

    /// The number of labels in a row; 1 if there are no labels or no rows.
    pub fn targets(&self) -> usize {
        (self.label().map_or(0, <[f64]>::len) / self.rows.max(1)).max(1)
    }

    /// Shares every field and the class names of a data set with the same rows.
    pub(crate) fn share_fields(&mut self, other: &Dataset<'_>) {
        (self.fields, self.class_names) = (other.fields.clone(), other.class_names.clone());
    }

    /// The weight of each row.
    pub fn weight(&self) -> Option<&[f64]> {
        self.field(Field::Weight)
    }

    /// Start scores: rows x raw outputs, row-major.
    pub fn offset(&self) -> Option<&[f64]> {
        self.field(Field::Offset)
    }

    /// The group of each row.
    pub fn group(&self) -> Option<&[f64]> {
        self.field(Field::Group)
    }

    /// For each row, 1 if its label is the time of an event, and 0 if it was censored then.
    pub fn event(&self) -> Option<&[f64]> {
        self.field(Field::Event)
    }

    /// The name of each column, or empty.
    pub fn feature_names(&self) -> &[String] {
        self.names.as_deref().map_or(&[], NameList::as_slice)
    }

    /// The names of the labels 0, 1 and so on, or empty.
    pub fn class_names(&self) -> &[String] {
        self.class_names.as_deref().map_or(&[], NameList::as_slice)
    }

    /// Some rows, in the given order. It shares the features and copies only the fields.
    pub fn subset(&self, rows: &[u32]) -> Result<Dataset<'a>> {
        check_rows(rows.len())?;
        if let Some(row) = rows.iter().find(|&&row| row as usize >= self.rows) {
            return Err(Error::Argument(format!(
                "row {row} was asked for, but the data has {} rows",
                self.rows
            )));
        }
        if self.is_stream() && !rows.is_sorted() {
            self.need_rows("taking rows out of order")?;
        }
        let stored = |&row: &u32| {
            self.picked
                .as_ref()
                .map_or(row, |picked| picked[row as usize])
        };
        let mut subset = Dataset {
            picked: Some(Arc::new(memory::collect(rows.iter().map(stored))?)),
            names: self.names.clone(),
            class_names: self.class_names.clone(),
            ..Dataset::new(self.storage.clone(), rows.len(), self.cols)
        };
        for (values, field) in self.fields.iter().zip(&mut subset.fields) {
            let Some(values) = values else { continue };
            let width = values.len() / self.rows.max(1);
            let mut kept = memory::with_capacity(rows.len().saturating_mul(width))?;
            if width == 1 {
                kept.extend(rows.iter().map(|&row| values[row as usize]));
            } else {
                kept.extend(
                    rows.iter()
                        .flat_map(|&row| &values[row as usize * width..][..width]),
                );
            }
            *field = Some(Arc::new(kept));
        }
        Ok(subset)
    }

    /// One column of dense or table data, or the digest of a stream's.
    fn column(&self, col: usize) -> Cow<'_, Column<'a>> {
        match &self.storage {
            Storage::Dense(grid) => Cow::Owned(Column::from_strip(grid.column(col), None)),
            Storage::Table(columns) => Cow::Borrowed(&columns[col]),
            Storage::Stream(stream) => Cow::Borrowed(&stream.digests[col]),
            Storage::Sparse(_) => unreachable!("sparse data is not read column by column"),
        }
    }

    /// Puts a column's name, or else its position, before an error in its data.
    fn blame(&self, col: usize, error: Error) -> Error {
        match error {
            Error::Data(cause) => {
                let column = FeatureRef::at(col, self.feature_names());
                Error::Data(format!("column {column}: {cause}"))
            }
            error => error,
        }
    }

    /// For a subset, the stored row behind each of its own.
    fn picked(&self) -> Option<&[u32]> {
        self.picked.as_ref().map(|rows| &rows[..])
    }

    /// The stored rows behind `len` of ours, starting at `first`.
    fn stored_rows(&self, first: usize, len: usize) -> Rows<'_> {
        self.picked.as_ref().map_or(Rows::From(first), |picked| {
            Rows::Listed(&picked[first..][..len])
        })
    }
}

fn shared_names(kind: &str, names: &[impl AsRef<str>]) -> Result<Option<Arc<NameList>>> {
    Ok(Some(Arc::new(NameList::new(kind, names)?)).filter(|_| !names.is_empty()))
}
