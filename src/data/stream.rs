//! Rows that are never held, but read again batch by batch whenever they are needed.

use super::borrowed::Strip;
use super::column::{Cells, Column, MISSING_CODE, Meaning};
use super::{Dataset, Element, Field, Inputs, Storage};
use crate::hooks::Cancel;
use crate::model::{Kind, LevelId, Levels, Schema};
use crate::params::FeatureRef;
use crate::threads::{self, Team};
use crate::{Error, Result, memory};
use std::sync::Arc;

/// Takes the number of rows in a batch, and the columns that were asked for.
pub(super) type TakeBatch<'a> = dyn FnMut(usize, Vec<Column<'static>>) -> Result<()> + 'a;

/// A source that can be read again.
pub(super) trait Batches: Send + Sync {
    /// Reads some columns of every row, in order. It fails if they have changed since the first
    /// pass, and never gives more rows than that did.
    fn scan(&self, team: &Team<'_>, cols: &[u32], take: &mut TakeBatch<'_>) -> Result<()>;
}

pub(super) struct Stream {
    batches: Box<dyn Batches>,
    /// For each column, a short one of the same kind: see [`Column::digest`].
    pub digests: Arc<Vec<Column<'static>>>,
}

impl std::fmt::Debug for Stream {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Stream").field(&self.digests).finish()
    }
}

impl Column<'static> {
    /// Stands for a column that is not held. It has each level once, or else one value if there was any.
    pub(super) fn digest(meaning: Meaning, has_values: bool) -> Result<Self> {
        let column = match &meaning {
            Meaning::Levels(dictionary) => {
                let codes = memory::collect(0..dictionary.names.len() as u32)?;
                Column::new(Cells::Codes(Arc::new(codes)), Some(MISSING_CODE.to_id()))
            }
            _ => Column::from_strip(Strip::from_slice(&[0.0][..has_values.into()]), None),
        };
        Ok(column.meaning(meaning))
    }
}

impl Dataset<'static> {
    /// The same rows, names and fields, with features that are read from `batches`.
    pub(super) fn streamed(self, digests: Vec<Column<'static>>, batches: Box<dyn Batches>) -> Self {
        let digests = Arc::new(digests);
        let storage = Storage::Stream(Arc::new(Stream { batches, digests }));
        Dataset { storage, ..self }
    }
}

/// Adds more levels to some. They are sorted once they have doubled since the last time, or at the end.
fn unite(all: &mut Levels, more: Option<Levels>, sorted: &mut usize) -> Result<()> {
    let is_last = more.is_none();
    match (&mut *all, more) {
        (Levels::Names(all), Some(Levels::Names(more))) => memory::extend(all, more)?,
        (Levels::Ids(all), Some(Levels::Ids(more))) => memory::extend(all, more)?,
        _ => {}
    }
    if is_last || all.count() > 2 * *sorted {
        match all {
            Levels::Names(names) => (names.sort_unstable(), names.dedup()).0,
            Levels::Ids(ids) => (ids.sort_unstable_by(LevelId::total_cmp), ids.dedup()).0,
            Levels::Codes(_) => {}
        }
        *sorted = all.count();
    }
    Ok(())
}

impl Dataset<'_> {
    /// Whether its rows are read batch by batch, and not held.
    pub fn is_stream(&self) -> bool {
        matches!(self.storage, Storage::Stream(_))
    }

    /// A table of other rows, whose columns have the same names.
    pub(super) fn with_columns(
        &self,
        rows: usize,
        columns: Vec<Column<'static>>,
    ) -> Dataset<'static> {
        Dataset {
            names: self.names.clone(),
            ..Dataset::new(Storage::Table(Arc::new(columns)), rows, self.cols)
        }
    }

    /// Refuses a stream for work that reads rows out of order, or from several threads.
    pub(crate) fn need_rows(&self, work: &str) -> Result<()> {
        if !self.is_stream() {
            return Ok(());
        }
        Err(Error::Parameter(format!(
            "{work} needs the rows in memory, but the data is a stream: read it with stream=false"
        )))
    }

    /// Shows `visit` each batch of a stream as a table with its rows' offsets, and the number of its
    /// first row. Other data is one batch.
    pub fn for_each_batch(
        &self,
        n_jobs: i32,
        cancel: Cancel<'_>,
        visit: &mut dyn FnMut(usize, &Dataset<'_>) -> Result<()>,
    ) -> Result<()> {
        if !self.is_stream() {
            return visit(0, self);
        }
        let useful = self.rows.saturating_mul(self.cols) >> 16;
        let team = Team::new(threads::count(n_jobs, useful), cancel);
        self.scan(&team, &memory::collect(0..self.cols as u32)?, visit)
    }

    /// Has `score` fill each batch's part of `out`, which is tables x rows x width.
    pub(crate) fn score_batches(
        &self,
        (out, tables, width): (&mut [f64], usize, usize),
        (n_jobs, cancel): (i32, Cancel<'_>),
        score: &dyn Fn(&Dataset<'_>, &mut [f64]) -> Result<()>,
    ) -> Result<()> {
        let (len, needed) = (
            out.len(),
            self.rows.saturating_mul(width).saturating_mul(tables),
        );
        if len < needed {
            return Err(Error::Buffer(format!(
                "out is too short: it has {len} values, and {needed} are needed"
            )));
        }
        self.for_each_batch(n_jobs, cancel, &mut |first, batch| {
            let (start, len) = (first * width, batch.rows * width);
            if tables == 1 {
                return score(batch, &mut out[start..][..len]);
            }
            let mut scores = memory::table(tables, len, 0.0)?;
            score(batch, &mut scores)?;
            for (table, scores) in scores.chunks(len).enumerate() {
                out[table * self.rows * width + start..][..len].copy_from_slice(scores);
            }
            Ok(())
        })
    }

    /// One pass over a stream's batches, in which columns other than `cols` are missing.
    fn scan(
        &self,
        team: &Team<'_>,
        cols: &[u32],
        visit: &mut dyn FnMut(usize, &Dataset<'_>) -> Result<()>,
    ) -> Result<()> {
        let Storage::Stream(stream) = &self.storage else {
            return visit(0, self);
        };
        // The rows that the source has given, and those of ours among them.
        let (mut read, mut done) = (0, 0);
        stream.batches.scan(team, cols, &mut |rows, wanted| {
            let mut columns =
                memory::filled(self.cols, Column::from_strip(Strip::missing(rows), None))?;
            (cols.iter().zip(wanted)).for_each(|(&col, column)| columns[col as usize] = column);
            let mut batch = self.with_columns(rows, columns);
            if let Some(picked) = self.picked() {
                let own =
                    &picked[done..picked.partition_point(|&row| (row as usize) < read + rows)];
                let own = memory::collect(own.iter().map(|&row| row - read as u32))?;
                (batch.rows, batch.picked) = (own.len(), Some(Arc::new(own)));
            }
            let first = done;
            (read, done) = (read + rows, done + batch.rows);
            if batch.rows == 0 {
                return Ok(());
            }
            if let Some(offset) = self.offset() {
                let width = offset.len() / self.rows;
                batch.set(Field::Offset, &offset[first * width..done * width])?;
            }
            visit(first, &batch)
        })
    }

    /// A stream's features. Only levels that its digests do not give cost a pass.
    pub(super) fn schema_of_stream(
        &self,
        stream: &Stream,
        (categorical, listed): (&[FeatureRef], &[u32]),
        team: &Team<'_>,
    ) -> Result<Schema> {
        let mut digests = Dataset::new(Storage::Table(stream.digests.clone()), 0, self.cols);
        digests.names = self.names.clone();
        let mut schema = digests.schema_with(categorical, team)?;
        let (mut cols, mut found) = (Vec::new(), Vec::new());
        for (col, feature) in (0..).zip(&mut schema.features) {
            if let Kind::Categorical(levels) = &mut feature.kind
                && (self.picked.is_some() || listed.binary_search(&col).is_ok())
            {
                match levels {
                    Levels::Names(names) => names.clear(),
                    Levels::Ids(ids) => ids.clear(),
                    Levels::Codes(_) => {}
                }
                memory::push(&mut cols, col)?;
                memory::push(&mut found, (col as usize, levels, 0))?;
            }
        }
        if cols.is_empty() {
            return Ok(schema);
        }
        self.scan(team, &cols, &mut |_, batch| {
            team.for_each(&mut found, |(col, all, sorted)| {
                match batch.kind(&batch.column(*col), true, team) {
                    Ok(Kind::Categorical(more)) => unite(all, Some(more), sorted),
                    other => other.map(drop).map_err(|error| self.blame(*col, error)),
                }
            })
        })?;
        team.for_each(&mut found, |(_, all, sorted)| unite(all, None, sorted))?;
        Ok(schema)
    }
}

impl Inputs<'_> {
    /// Whether values can be read only through [`Inputs::scan`].
    pub(crate) fn is_stream(&self) -> bool {
        self.data.is_stream()
    }

    /// One pass, in which `visit` can read some features of each batch, and is told its first row.
    pub(crate) fn scan(
        &self,
        team: &Team<'_>,
        features: &[u32],
        visit: &mut dyn FnMut(usize, &Inputs<'_>) -> Result<()>,
    ) -> Result<()> {
        let sources = (features.iter()).flat_map(|&feature| self.schema.sources(feature as usize));
        let mut cols = memory::collect(sources.map(|source| self.column_of(source) as u32))?;
        cols.sort_unstable();
        cols.dedup();
        (self.data).scan(team, &cols, &mut |first, batch| {
            visit(first, &batch.bind(self.schema)?)
        })
    }
}
