//! Parquet files, handed to the library as Arrow streams.

use std::fmt::Display;
use std::fs::File;

use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_array::{RecordBatch, RecordBatchIterator, RecordBatchReader};
use gboost::data::arrow::Stream;
use gboost::data::text::{Like, Options, Table};
use gboost::model::Model;
use gboost::{Dataset, Error, Result};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder,
};

/// About the cells of one batch.
const BATCH_CELLS: usize = 1 << 22;
/// How pandas names the labels of a frame's rows, which are no feature.
const PANDAS_INDEX: &str = "__index_level_";

pub struct Parquet {
    name: String,
    file: File,
    metadata: ArrowReaderMetadata,
}

fn damaged(name: &str, why: impl Display) -> Error {
    Error::Data(format!("{name}: cannot read it as Parquet: {why}"))
}

impl Parquet {
    pub fn open(name: &str, file: File) -> Result<Self> {
        let metadata = ArrowReaderMetadata::load(&file, Default::default());
        Ok(Parquet {
            metadata: metadata.map_err(|why| damaged(name, why))?,
            name: name.into(),
            file,
        })
    }

    fn batches(&self) -> Result<ParquetRecordBatchReader> {
        let (name, fields) = (&self.name, self.metadata.schema().fields());
        let kept = (0..fields.len()).filter(|&at| !fields[at].name().starts_with(PANDAS_INDEX));
        let file = self.file.try_clone().map_err(|why| damaged(name, why))?;
        ParquetRecordBatchReaderBuilder::new_with_metadata(file, self.metadata.clone())
            .with_projection(ProjectionMask::roots(self.metadata.parquet_schema(), kept))
            .with_batch_size((BATCH_CELLS / fields.len().max(1)).max(256))
            .build()
            .map_err(|why| damaged(name, why))
    }

    /// Batches are decoded before they get here: a panic could not cross the C interface.
    fn columns(&self, batches: Vec<RecordBatch>) -> Result<Dataset<'static>> {
        let schema = match batches.first() {
            Some(batch) => batch.schema(),
            None => self.batches()?.schema(),
        };
        let batches = RecordBatchIterator::new(batches.into_iter().map(Ok), schema);
        let stream = FFI_ArrowArrayStream::new(Box::new(batches));
        // SAFETY: both types are Arrow's `struct ArrowArrayStream`, whose rules arrow-rs follows.
        unsafe {
            let stream = std::mem::transmute::<FFI_ArrowArrayStream, Stream>(stream);
            Dataset::from_arrow(stream, &|call| call())
        }
    }

    fn decoded(&self) -> Result<impl Iterator<Item = Result<RecordBatch>>> {
        Ok((self.batches()?).map(|batch| batch.map_err(|why| damaged(&self.name, why))))
    }

    pub fn read(&self, options: &Options, like: Option<Like<'_>>) -> Result<Table> {
        let columns = self.columns(self.decoded()?.collect::<Result<_>>()?)?;
        Table::from_columns(&self.name, &columns, options, like)
    }

    /// A table for each batch, or one with no rows.
    pub fn parts(
        &self,
        options: &Options,
        like: Option<Like<'_>>,
    ) -> Result<impl Iterator<Item = Result<Table>>> {
        let mut batches = self.decoded()?.map(|batch| Ok(vec![batch?]));
        let first = batches.next().unwrap_or(Ok(Vec::new()));
        let table = move |batches: Result<_>| {
            Table::from_columns(&self.name, &self.columns(batches?)?, options, like)
        };
        Ok([first].into_iter().chain(batches).map(table))
    }

    pub fn spare_columns(&self, options: &Options, model: &Model) -> Result<Vec<String>> {
        Table::spare_in_columns(&self.name, &self.columns(Vec::new())?, options, model)
    }
}
