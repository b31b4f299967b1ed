//! Parquet files, handed to the library as Arrow streams.

use std::fmt::Display;
use std::fs::File;
use std::sync::Arc;

use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_array::{RecordBatch, RecordBatchIterator, RecordBatchReader};
use gboost::data::arrow::{Source, Stream};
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

#[derive(Clone)]
pub struct Parquet {
    name: String,
    file: Arc<File>,
    metadata: ArrowReaderMetadata,
}

fn damaged(name: &str, why: impl Display) -> Error {
    Error::Data(format!("{name}: cannot read it as Parquet: {why}"))
}

fn stream(batches: Box<dyn RecordBatchReader + Send>) -> Stream {
    // SAFETY: both types are Arrow's `struct ArrowArrayStream`.
    unsafe { std::mem::transmute(FFI_ArrowArrayStream::new(batches)) }
}

impl Parquet {
    pub fn open(name: &str, file: File) -> Result<Self> {
        let metadata = ArrowReaderMetadata::load(&file, Default::default());
        Ok(Parquet {
            metadata: metadata.map_err(|why| damaged(name, why))?,
            name: name.into(),
            file: file.into(),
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

    /// One batch, or with none the columns' names and types.
    fn columns(&self, batch: Option<RecordBatch>) -> Result<Dataset<'static>> {
        let schema = match &batch {
            Some(batch) => batch.schema(),
            None => self.batches()?.schema(),
        };
        let batches = RecordBatchIterator::new(batch.into_iter().map(Ok), schema);
        // SAFETY: arrow-rs follows Arrow's C interfaces.
        unsafe { Dataset::from_arrow(stream(Box::new(batches)), &|call| call()) }
    }

    pub fn read(&self, options: &Options, like: Option<Like<'_>>) -> Result<Table> {
        let file = self.clone();
        let source = Source {
            name: self.name.clone(),
            open: Box::new(move || Ok(stream(Box::new(file.batches()?)))),
            call_host: |call| call(),
        };
        // SAFETY: as above.
        unsafe { Table::from_arrow(source, options, like, None) }
    }

    /// A table for each batch, or one with no rows.
    pub fn parts(
        &self,
        options: &Options,
        like: Option<Like<'_>>,
    ) -> Result<impl Iterator<Item = Result<Table>>> {
        let mut batches = (self.batches()?).map(|it| it.map_err(|why| damaged(&self.name, why)));
        let first = batches.next();
        let table = move |batch: Option<Result<_>>| {
            Table::from_columns(
                &self.name,
                &self.columns(batch.transpose()?)?,
                options,
                like,
            )
        };
        Ok([first].into_iter().chain(batches.map(Some)).map(table))
    }

    pub fn spare_columns(&self, options: &Options, model: &Model) -> Result<Vec<String>> {
        Table::spare_in_columns(&self.name, &self.columns(None)?, options, model)
    }
}
