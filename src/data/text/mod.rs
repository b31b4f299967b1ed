//! Tables from delimited text, such as CSV.
//!
//! The first block gives a guess at each column's format. One pass then converts every cell and
//! gathers facts, and only if those overturn the guess is the text read again.
//!
//! ```
//! use gboost::data::text::{Source, Table};
//!
//! let source = Source::bytes("houses.csv", "town;area;price\nOslo;80,5;400\nBern;120;900\n");
//! let table = Table::read(&source, &"label=price".parse()?, None, None)?;
//! assert_eq!(table.data.feature_names(), ["town", "area"]);
//! assert_eq!(table.data.label(), Some(&[400.0, 900.0][..]));
//! # Ok::<(), gboost::Error>(())
//! ```

mod blocks;
mod cells;
mod convert;
mod date;
mod decide;
mod facts;
mod head;
mod number;
mod options;
pub(super) mod roles;
mod scan;
mod source;
mod stream;
mod table;
pub(super) mod typed;

pub use blocks::{MAX_FIELD_BYTES, MAX_FIELDS, MAX_ROW_BYTES};
pub use options::Options;
pub use source::{Reader, Source};
pub use table::Texts;

use super::{Column, Dataset, check_rows};
use crate::hooks::Cancel;
use crate::model::Model;
use crate::threads::{self, Team};
use crate::{Error, Result, memory};
use blocks::Lines;
use convert::Markers;
use head::Head;
use roles::{Field, Guide, Role, Roles};
use scan::{File, Scan, Seal};
use table::Store;

/// What a file's columns follow. They are matched to its features, and must be of their kinds.
#[derive(Clone, Copy)]
pub enum Like<'a> {
    /// A model, for a file to score.
    Model(&'a Model),
    /// Training data, for a file to validate on.
    Data(&'a Dataset<'a>),
}

/// What a file holds.
#[derive(Debug)]
pub struct Table {
    /// The features, with the labels and so on that the options name.
    pub data: Dataset<'static>,
    /// The name and the cells of each column that the option `id` lists.
    pub ids: Vec<(String, Texts)>,
}

/// What one pass has gathered.
struct Pass {
    rows: usize,
    last_row: (usize, Option<String>),
    stores: Vec<Store>,
    ids: Vec<(String, Texts)>,
    seals: Vec<Seal>,
}

impl Table {
    /// Reads text. Without `like`, each column's kind is found from its cells.
    pub fn read(
        source: &Source,
        options: &Options,
        like: Option<Like<'_>>,
        cancel: Cancel<'_>,
    ) -> Result<Table> {
        if options.is_stream() && source.is_pipe {
            let cause = "stream=true needs a file that can be read again, which a pipe cannot";
            return Err(source.blame(Error::Io(cause.into())));
        }
        with_guide(like, |guide| read(source, options, guide, cancel))
            .map_err(|error| source.blame(error))
    }
}

pub(super) fn with_guide<T>(
    like: Option<Like<'_>>,
    work: impl FnOnce(Option<&Guide<'_>>) -> Result<T>,
) -> Result<T> {
    match like {
        None => work(None),
        Some(Like::Model(model)) => work(Some(&Guide {
            schema: &model.schema,
            classes: model.classes.as_ref().map_or(&[], |classes| &classes.names),
        })),
        Some(Like::Data(data)) => work(Some(&Guide {
            schema: &data.outline()?,
            classes: data.class_names(),
        })),
    }
}

#[inline(never)]
fn open(source: &Source, options: &Options, guide: Option<&Guide<'_>>) -> Result<Box<File>> {
    let features = guide.map_or(&[][..], |guide| &guide.schema.names);
    let names = options.label.iter().chain(&options.id).chain(features);
    let mut wanted = foldhash::HashSet::default();
    let bytes = 32 * names.clone().count();
    (wanted.try_reserve(bytes / 32)).map_err(|_| Error::Memory { bytes })?;
    // A number may be a position, and then says nothing about the header.
    wanted.extend(
        names
            .map(String::as_str)
            .filter(|name| name.parse::<usize>().is_err()),
    );
    Ok(Box::new(File {
        head: Head::find(Lines::new(source.open()?)?, options, &wanted)?,
        source: source.clone(),
        options: options.clone(),
        markers: Markers::new(options),
    }))
}

/// Guesses the formats from the first block. Says whether the text may be long.
fn guess_formats(file: &File, fields: &mut [Field]) -> Result<bool> {
    let scan = Scan::new(file, None)?;
    if let Some(part) = scan.next(&memory::collect(fields.iter())?, &[]).1? {
        for (field, piece) in fields.iter_mut().zip(&part.pieces) {
            field.evidence.absorb(&piece.evidence)?;
        }
    }
    // Later rows may settle what these leave open.
    let _ = decide::choose_formats(fields, &file.options, file.head.dialect.sep);
    // Only text is checked against declared levels, so the witnesses are found afresh.
    fields
        .iter_mut()
        .for_each(|field| field.evidence = Default::default());
    Ok(scan.take().1?.is_some())
}

fn pass(file: &File, roles: &mut Roles, team: &Team<'_>, seals: Option<&[Seal]>) -> Result<Pass> {
    let ids = (roles.ids.iter()).map(|id| Ok((memory::copy_text(&id.1)?, Texts::default())));
    let mut pass = Pass {
        rows: 0,
        last_row: (0, None),
        stores: memory::try_collect(roles.fields.iter().map(|field| Store::new(field, 0)))?,
        ids: memory::try_collect(ids)?,
        seals: Vec::new(),
    };
    let scan = Scan::new(file, seals)?;
    loop {
        let parts = scan.round(team, &memory::collect(roles.fields.iter())?, &roles.ids)?;
        if parts.is_empty() {
            return Ok(pass);
        }
        let share = roles.fields.len().div_ceil(4 * team.size()).max(1);
        let shares = (roles.fields.chunks_mut(share)).zip(pass.stores.chunks_mut(share));
        team.for_each(shares.enumerate(), |(at, (fields, stores))| {
            for (at, (field, store)) in (at * share..).zip(fields.iter_mut().zip(stores)) {
                let keeps_rows = matches!(field.role, Role::Rows(_)) || !file.options.is_stream();
                for part in &parts {
                    field.evidence.absorb(&part.pieces[at].evidence)?;
                    store.add(&part.pieces[at], keeps_rows)?;
                }
            }
            Ok(())
        })?;
        for part in parts {
            pass.rows += part.rows;
            pass.last_row = part.last_row.unwrap_or(pass.last_row);
            check_rows(pass.rows)?;
            memory::push(&mut pass.seals, part.seal)?;
            for ((_, all), more) in pass.ids.iter_mut().zip(&part.ids) {
                more.iter().try_for_each(|cell| all.push(cell))?;
            }
        }
    }
}

/// Refuses a last row that sums up the others.
fn check_total((line, total): &(usize, Option<String>)) -> Result<()> {
    total.as_ref().map_or(Ok(()), |total| {
        Err(Error::Data(format!(
            "line {line} has '{total}', and may sum up the rows above: set last_line={} to leave it out, or last_line={line} to keep it",
            line - 1
        )))
    })
}

fn read(
    source: &Source,
    options: &Options,
    guide: Option<&Guide<'_>>,
    cancel: Cancel<'_>,
) -> Result<Table> {
    let file = open(source, options, guide)?;
    let mut roles = Roles::new(&file.head, options, &file.markers, guide)?;
    let is_long = guess_formats(&file, &mut roles.fields)?;
    let useful = if is_long { 32 } else { 1 };
    let team = &Team::new(threads::count(options.n_jobs(), useful), cancel);
    let guessed = memory::collect(roles.fields.iter().map(|field| field.format))?;
    let mut found = pass(&file, &mut roles, team, None)?;
    let has_labels =
        (roles.fields.iter()).any(|field| field.role == Role::Rows(crate::data::Field::Label));
    if options.last_line.is_none() && (guide.is_none() || has_labels) {
        check_total(&found.last_row)?;
    }
    decide::choose_formats(&mut roles.fields, options, file.head.dialect.sep)?;

    let has_values = |field: &Field| {
        field
            .evidence
            .has(facts::WORD | facts::GAP | facts::UNLISTED)
    };
    let is_unnamed = |col: usize| file.head.names.get(col).is_some_and(String::is_empty);
    // A separator at the end of each line makes a column with no name and no values. A file to
    // score may have a column for the labels, and none in it.
    let is_void = |field: &Field| match (field.role, guide) {
        (Role::Feature, None) => is_unnamed(field.col) && !has_values(field),
        (Role::Rows(_), Some(_)) => found.rows > 0 && field.evidence.facts == facts::MISSING,
        _ => false,
    };
    let is_void = memory::collect(roles.fields.iter().map(is_void))?;
    for (field, _) in roles.fields.iter().zip(&is_void).filter(|it| !it.1) {
        decide::check(field, guide.is_none())?;
    }
    if roles
        .fields
        .iter()
        .zip(guessed)
        .any(|(field, guess)| field.format != guess)
    {
        (found.stores, found.ids) = Default::default();
        found = pass(&file, &mut roles, team, Some(&found.seals))?;
    }

    let (mut fields, mut columns, mut others) = (Vec::new(), Vec::new(), Vec::new());
    for ((field, store), is_void) in roles.fields.into_iter().zip(found.stores).zip(is_void) {
        team.check()?;
        let column = store.into_column(&field, field.role == Role::Feature);
        match field.role {
            Role::Feature if !is_void => {
                memory::push(&mut columns, column)?;
                memory::push(&mut fields, field)?;
            }
            Role::Rows(_) if !is_void => memory::push(&mut others, (field, column))?,
            _ => {}
        }
    }
    let mut data = with_features(file, (fields, columns), found.rows, found.seals)?;
    let others = memory::collect(others.iter().map(|(field, column)| (field, column.clone())))?;
    table::set_fields(&mut data, others, guide.map_or(&[], |guide| guide.classes))?;
    Ok(Table {
        data,
        ids: found.ids,
    })
}

/// A table of these features, or a stream that keeps the file and the seals of its blocks.
fn with_features(
    file: Box<File>,
    (fields, columns): (Vec<Field>, Vec<Column<'static>>),
    rows: usize,
    seals: Vec<Seal>,
) -> Result<Dataset<'static>> {
    if fields.is_empty() {
        let line = file.head.line;
        return Err(Error::Data(format!(
            "line {line} leaves no column for the features: check sep, ignore and columns"
        )));
    }
    let mut data = Dataset::table(if file.options.is_stream() { 0 } else { rows })?;
    for (field, column) in fields.iter().zip(columns) {
        let name = Some(field.name.as_str()).filter(|_| !file.head.names.is_empty());
        data.add_column(name, column)?;
    }
    if !file.options.is_stream() {
        return Ok(data);
    }
    let digest = |(col, field): (usize, &Field)| {
        Column::digest(
            data.column(col).meaning.clone(),
            field.evidence.has(facts::WORD),
        )
    };
    let digests = memory::try_collect(fields.iter().enumerate().map(digest))?;
    data.rows = rows;
    Ok(data.streamed(
        digests,
        Box::new(stream::FileBatches {
            file,
            fields,
            seals,
        }),
    ))
}
