//! Arrow streams that can be opened again, and whose columns take their roles from options.

use super::checksum::{self, STRETCH};
use super::gathered::Gathered;
use super::{Reader, Stream};
use crate::data::borrowed::Strip;
use crate::data::stream::{Batches, TakeBatch};
use crate::data::text::roles::{Field, Guide, Role};
use crate::data::text::{Like, Options, Table, typed, with_guide};
use crate::data::{Column, Dataset};
use crate::hooks::Cancel;
use crate::params::FeatureRef;
use crate::threads::{self, Team};
use crate::{Error, Result, memory};
use std::ffi::c_int;

/// Small batches are joined up to about so many values, to be worth sharing among threads.
const BATCH_VALUES: usize = 1 << 21;

/// A source of Arrow streams that all hold the same rows in the same order.
pub struct Source {
    /// What messages call it.
    pub name: String,
    /// Starts a stream at the first row.
    pub open: Box<dyn Fn() -> Result<Stream> + Send + Sync>,
    /// Runs each of a stream's callbacks.
    pub call_host: fn(&mut dyn FnMut() -> c_int) -> c_int,
}

impl Source {
    /// A new stream, and a table with its columns and no rows.
    fn start(&self) -> Result<(Reader<'_>, Dataset<'static>)> {
        // SAFETY: the promise made to `Table::from_arrow`.
        let mut reader = unsafe { Reader::new((self.open)()?, &self.call_host) }?;
        reader.table(0, &|_| false).map(|empty| (reader, empty))
    }
}

fn batch_rows(cols: usize) -> usize {
    (BATCH_VALUES / cols.max(1)).clamp(256, STRETCH)
}

struct Feature {
    field: Field,
    /// Whether the options make levels of it.
    is_declared: bool,
    /// The checksum of each stretch of rows.
    sums: Vec<u64>,
}

impl Feature {
    /// Its column in the batch that starts at row `first`.
    fn column(&self, batch: &Dataset<'static>, first: usize) -> Result<Column<'static>> {
        let column = batch.column(self.field.col);
        if !self.is_declared {
            return Ok(column.into_owned());
        }
        typed::as_levels(&column, &self.field).map_err(|error| {
            match batch.blame(self.field.col, error) {
                Error::Data(cause) => {
                    Error::Data(format!("in the batch from row {first}, {cause}"))
                }
                error => error,
            }
        })
    }
}

/// A source, with what its first pass found.
struct Reread {
    source: Source,
    rows: usize,
    /// Its columns, with no rows.
    empty: Dataset<'static>,
    features: Vec<Feature>,
}

impl Batches for Reread {
    fn scan(&self, team: &Team<'_>, cols: &[u32], take: &mut TakeBatch<'_>) -> Result<()> {
        if threads::is_worker() {
            let cause = "a stream's callbacks can run only on the caller's thread: read it with stream=false";
            return Err(Error::Parameter(cause.into()));
        }
        let blame = |error| typed::blame(&self.source.name, error);
        let changed =
            |how: String| Error::Data(format!("it has changed since it was first read: {how}"));
        let ((mut reader, empty), all) = (self.source.start().map_err(blame)?, self.rows);
        if (empty.cols(), empty.feature_names()) != (self.empty.cols(), self.empty.feature_names())
        {
            return Err(blame(changed("its columns are not the same".into())));
        }
        let features = memory::collect(cols.iter().map(|&col| &self.features[col as usize]))?;
        let mut is_wanted = memory::filled(empty.cols(), false)?;
        (features.iter()).for_each(|feature| is_wanted[feature.field.col] = true);
        let mut sums = memory::filled(cols.len(), Vec::new())?;
        while !reader.is_at_end {
            let first = reader.rows;
            let batch = reader.table(batch_rows(empty.cols()), &|col| is_wanted[col]);
            let (batch, end) = (batch.map_err(blame)?, reader.rows);
            if end > all {
                return Err(blame(changed(format!("it goes on past its {all} rows"))));
            }
            if reader.is_at_end && end < all {
                return Err(blame(changed(format!(
                    "it ends after {end} of its {all} rows"
                ))));
            }
            let columns = team.map(features.iter().zip(&mut sums), |(feature, sums)| {
                let column = feature.column(&batch, first)?;
                checksum::add(sums, &column, first)?;
                let whole = if end == all { sums.len() } else { end / STRETCH };
                let differs = (first / STRETCH..whole).find(|&at| sums[at] != feature.sums[at]);
                differs.map(|at| at * STRETCH).map_or(Ok(column), |from| {
                    let name = FeatureRef::at(feature.field.col, batch.feature_names());
                    let last = all.min(from + STRETCH) - 1;
                    Err(changed(format!(
                        "column {name} differs between rows {from} and {last}, and each pass must give the same rows in the same order"
                    )))
                })
            });
            take(end - first, columns.map_err(blame)?)?;
        }
        Ok(())
    }
}

/// Reads every batch once. It keeps the features' digests and checksums, and other columns whole.
fn first_pass(
    source: Source,
    options: &Options,
    guide: Option<&Guide<'_>>,
    cancel: Cancel<'_>,
) -> Result<Table> {
    let (mut reader, empty) = source.start()?;
    let roles = typed::roles(&empty, options, guide)?;
    let (mut is_wanted, mut features) = (memory::filled(empty.cols(), false)?, Vec::new());
    let mut kept = memory::collect(roles.ids.iter().map(|id| (id.0, None)))?;
    for field in roles.fields {
        is_wanted[field.col] = true;
        if field.role == Role::Feature {
            let (is_declared, sums) = (typed::is_declared(&field, guide), Vec::new());
            memory::push(
                &mut features,
                (
                    Feature {
                        field,
                        is_declared,
                        sums,
                    },
                    None,
                ),
            )?;
        } else {
            memory::push(&mut kept, (field.col, None))?;
        }
    }
    kept.iter().for_each(|kept| is_wanted[kept.0] = true);
    let add = |gathered: &mut Option<Gathered>, column: &Column<'_>, first, keeps_rows| {
        (gathered.get_or_insert_with(|| Gathered::new(column))).add(column, first, keeps_rows)
    };
    let mut team = None;
    while !reader.is_at_end {
        let first = reader.rows;
        let batch = reader.table(batch_rows(empty.cols()), &|col| is_wanted[col])?;
        let useful = if reader.is_at_end { 1 } else { features.len() };
        let start = || Team::new(threads::count(options.n_jobs(), useful), cancel);
        team.get_or_insert_with(start)
            .for_each(&mut features, |(feature, gathered)| {
                let column = feature.column(&batch, first)?;
                checksum::add(&mut feature.sums, &column, first)?;
                add(gathered, &column, first, false)
            })?;
        for (col, gathered) in &mut kept {
            add(gathered, &batch.column(*col), first, true)?;
        }
    }
    let rows = reader.rows;
    drop(reader);

    // The labels and so on come from a table whose features are all missing.
    let mut columns = memory::filled(empty.cols(), Column::from_strip(Strip::missing(rows), None))?;
    for (col, gathered) in kept.into_iter().filter_map(|kept| Some((kept.0, kept.1?))) {
        columns[col] = gathered.into_column(rows)?;
    }
    let table = typed::arrange(&empty.with_columns(rows, columns), options, guide)?;
    let digests = features.iter_mut().filter_map(|feature| feature.1.take());
    let digests = memory::try_collect(digests.map(Gathered::into_digest))?;
    let features = memory::collect(features.into_iter().map(|feature| feature.0))?;
    let batches = Box::new(Reread {
        source,
        rows,
        empty,
        features,
    });
    Ok(Table {
        data: table.data.streamed(digests, batches),
        ..table
    })
}

impl Table {
    /// [`Table::from_columns`] for record batches. Under `stream=true` the data keeps `source`, and
    /// opens it again for each pass, on the thread that makes the call.
    ///
    /// # Safety
    /// Each stream, and all that it yields, must follow Arrow's C stream and data interfaces.
    pub unsafe fn from_arrow(
        source: Source,
        options: &Options,
        like: Option<Like<'_>>,
        cancel: Cancel<'_>,
    ) -> Result<Table> {
        let name = source.name.clone();
        let table = with_guide(like, |guide| match options.is_stream() {
            true => first_pass(source, options, guide, cancel),
            false => typed::arrange(
                &source.start()?.0.table(usize::MAX, &|_| true)?,
                options,
                guide,
            ),
        });
        table.map_err(|error| typed::blame(&name, error))
    }
}
