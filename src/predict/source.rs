//! The values that a batch reads: the used features of a few rows at a time, in any layout.

use crate::data::{Dataset, Inputs, RowBuffer, SparseRows};
use crate::hooks::Cancel;
use crate::model::Schema;
use crate::threads::Team;
use crate::{Result, memory};
use std::ops::Range;

/// What to read in place of a feature, as the model sees it.
#[derive(Clone, Copy)]
pub enum Replacement<'a> {
    Constant(f64),
    /// A value for each row.
    Column(&'a [f64]),
}

/// The rows of one call.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    inputs: &'a Inputs<'a>,
    sparse: Option<&'a SparseRows<'a>>,
    pub offset: Option<&'a [f64]>,
    replaced: &'a [(usize, Replacement<'a>)],
}

impl<'a> Source<'a> {
    /// Matches data to a model's features for the length of `work`.
    pub fn open<R>(
        data: &Dataset<'_>,
        schema: &Schema,
        cancel: Cancel<'_>,
        work: impl FnOnce(Source<'_>) -> Result<R>,
    ) -> Result<R> {
        let inputs = &data.bind(schema)?;
        let sparse = inputs
            .is_sparse()
            .then(|| inputs.sparse_rows(&Team::new(1, cancel)))
            .transpose()?;
        work(Source {
            inputs,
            sparse: sparse.as_ref(),
            offset: data.offset(),
            replaced: &[],
        })
    }

    /// The same rows with some features replaced.
    pub fn with(self, replaced: &'a [(usize, Replacement<'a>)]) -> Self {
        Source { replaced, ..self }
    }

    pub fn rows(&self) -> usize {
        self.inputs.rows()
    }

    fn replacement(&self, feature: usize) -> Option<Replacement<'a>> {
        let found = self
            .replaced
            .iter()
            .find(|(replaced, _)| *replaced == feature);
        found.map(|found| found.1)
    }
}

/// A matrix in which each row's values lie side by side.
#[cfg(target_arch = "x86_64")]
#[derive(Clone, Copy)]
pub enum Matrix<'a> {
    Floats(ndarray::ArrayView2<'a, f32>),
    Doubles(ndarray::ArrayView2<'a, f64>),
}

#[cfg(target_arch = "x86_64")]
impl Matrix<'_> {
    /// Where it starts, and the bytes from row to row and from value to value.
    pub fn addresses(self) -> (*const u8, isize, usize) {
        match self {
            Matrix::Floats(x) => (x.as_ptr().cast(), x.strides()[0].wrapping_mul(4), 4),
            Matrix::Doubles(x) => (x.as_ptr().cast(), x.strides()[0].wrapping_mul(8), 8),
        }
    }
}

/// A row within the reader's rows, and its value.
pub type Entry = (usize, f64);

const UNUSED: u32 = u32::MAX;

/// Reads some features, called its columns, of a range of rows.
pub struct Reader<'a> {
    source: Source<'a>,
    features: &'a [usize],
    rows: Range<usize>,
    /// For sparse data: the column of each feature, the entries as they came, and those by column.
    columns: Vec<u32>,
    buffer: RowBuffer,
    unsorted: Vec<(u32, Entry)>,
    starts: Vec<usize>,
    entries: Vec<Entry>,
}

impl<'a> Reader<'a> {
    pub fn new(source: Source<'a>, features: &'a [usize]) -> Result<Self> {
        let (mut columns, mut starts) = (Vec::new(), Vec::new());
        if source.inputs.is_sparse() {
            columns = memory::filled(source.inputs.features(), UNUSED)?;
            // Parents that are not read for themselves come after the columns.
            let (schema, mut count) = (source.inputs.schema(), 0);
            let parents = features.iter().flat_map(|&feature| schema.sources(feature));
            for feature in features.iter().copied().chain(parents) {
                if columns[feature] == UNUSED {
                    (columns[feature], count) = (count, count + 1);
                }
            }
            starts = memory::filled(count as usize + 2, 0)?;
        }
        let (buffer, unsorted, entries) = Default::default();
        Ok(Reader {
            source,
            features,
            rows: 0..0,
            columns,
            buffer,
            unsorted,
            starts,
            entries,
        })
    }

    /// Moves to these rows.
    pub fn seek(&mut self, rows: Range<usize>) -> Result<()> {
        self.rows = rows.clone();
        let Some(sparse) = self.source.sparse else {
            return Ok(());
        };
        self.unsorted.clear();
        self.starts.fill(0);
        for (within, row) in rows.enumerate() {
            let (features, values) = sparse.row(row, &mut self.buffer)?;
            memory::reserve(&mut self.unsorted, features.len())?;
            for (&feature, &value) in features.iter().zip(values) {
                let column = self.columns[feature as usize];
                if column != UNUSED {
                    self.unsorted.push((column, (within, value)));
                    self.starts[column as usize + 2] += 1;
                }
            }
        }
        for column in 2..self.starts.len() {
            self.starts[column] += self.starts[column - 1];
        }
        self.entries.clear();
        memory::reserve(&mut self.entries, self.unsorted.len())?;
        self.entries.resize(self.unsorted.len(), (0, 0.0));
        for &(column, entry) in &self.unsorted {
            let next = &mut self.starts[column as usize + 1];
            self.entries[*next] = entry;
            *next += 1;
        }
        Ok(())
    }

    pub fn rows(&self) -> Range<usize> {
        self.rows.clone()
    }

    /// A sparse column's stored entries, and what its other rows read as.
    #[inline]
    pub fn entries(&self, column: usize) -> Option<(&[Entry], f64)> {
        let (inputs, feature) = (self.source.inputs, self.features[column]);
        let is_stored = inputs.is_sparse()
            && self.source.replacement(feature).is_none()
            && inputs.schema().derivation(feature).is_none();
        is_stored.then(|| (self.entries_of(column), inputs.absent_value(feature)))
    }

    #[inline]
    fn entries_of(&self, column: usize) -> &[Entry] {
        &self.entries[self.starts[column]..self.starts[column + 1]]
    }

    /// The caller's matrix, if it is row-major.
    #[cfg(target_arch = "x86_64")]
    pub fn matrix(&self) -> Option<Matrix<'a>> {
        let inputs = self.source.inputs;
        let floats = inputs.raw_view().filter(|x| x.strides()[1] == 1);
        let doubles = || inputs.raw_view().filter(|x| x.strides()[1] == 1);
        (floats.map(Matrix::Floats)).or_else(|| doubles().map(Matrix::Doubles))
    }

    /// A column's place in the rows of that matrix, if they hold it as it is.
    #[cfg(target_arch = "x86_64")]
    pub fn place_in_matrix(&self, column: usize) -> Option<usize> {
        let (schema, feature) = (self.source.inputs.schema(), self.features[column]);
        let plain = (schema.features.get(feature)).is_some_and(crate::data::is_plain);
        (plain && self.source.replacement(feature).is_none()).then_some(feature)
    }

    /// Reads a column into `out`, which has a place for each row.
    pub fn read(&self, column: usize, out: &mut [f64]) {
        let feature = self.features[column];
        match self.source.inputs.schema().derivation(feature) {
            // From its parents as they are read here, which may be replaced.
            Some(derived) => derived.fill(out, &|parent, at, out| self.read_own(parent, at, out)),
            None => self.read_own(feature, 0, out),
        }
    }

    /// Reads one of the caller's features, from the row at a place among the reader's.
    #[inline]
    fn read_own(&self, feature: usize, at: usize, out: &mut [f64]) {
        let (inputs, first) = (self.source.inputs, self.rows.start + at);
        match self.source.replacement(feature) {
            Some(Replacement::Constant(value)) => out.fill(value),
            Some(Replacement::Column(values)) => out.copy_from_slice(&values[first..][..out.len()]),
            None if inputs.is_sparse() => {
                let mut entries = self.entries_of(self.columns[feature] as usize);
                if out.len() < self.rows.len() {
                    let place = |row| entries.partition_point(|entry| entry.0 < row);
                    entries = &entries[place(at)..place(at + out.len())];
                }
                out.fill(inputs.absent_value(feature));
                (entries.iter()).for_each(|&(row, value)| out[row - at] = value);
            }
            None => inputs.read_column(feature, first, out),
        }
    }
}
