//! Finds the separator and the header from a file's first lines.

use super::blocks::{End, Lines, MAX_ROW_BYTES};
use super::cells::{Cells, Dialect, check_text};
use super::number;
use super::options::{Options, SEPARATORS};
use crate::data::names::trim;
use crate::{Error, Result, memory, sort};
use foldhash::HashSet;
use std::cmp::Reverse;

/// The most rows that are looked at.
const SAMPLE_ROWS: usize = 200;
const SAMPLE_BYTES: usize = 1 << 16;

/// How a file is laid out.
pub struct Head {
    pub dialect: Dialect,
    /// The name of each column, which may be blank; empty if there is no header.
    pub names: Vec<String>,
    pub width: usize,
    /// The line of the header, or else of the first row.
    pub line: usize,
    /// The line from which rows are read.
    pub first_line: usize,
    /// Whether rows end in a separator that the header lacks.
    pub has_spare_field: bool,
}

/// What one separator makes of a row.
struct Shape {
    line: usize,
    next_line: usize,
    /// Where its cells start among the sample's.
    first: usize,
    fields: usize,
    filled: usize,
    ends_blank: bool,
    has_number: bool,
    /// Whether it has the name of a column that the caller asked for.
    has_name: bool,
}

/// What one separator makes of the sample.
struct Guess {
    dialect: Dialect,
    rows: Vec<Shape>,
    /// The usual number of fields.
    width: usize,
    /// The row where the table starts.
    top: usize,
    /// Whether most of that row's cells come again in their columns, as names do not.
    top_recurs: bool,
}

impl Guess {
    fn new(
        sample: (&[u8], usize),
        dialect: Dialect,
        options: &Options,
        wanted: &HashSet<&str>,
    ) -> Result<Option<Guess>> {
        let mut rows = Vec::new();
        let cells = Cells::split(sample, dialect, &mut |cells, row| {
            let texts = row.fields.clone().map(|field| trim(cells.text(field)));
            rows.push(Shape {
                line: row.line,
                next_line: row.next_line,
                first: row.fields.start,
                fields: row.fields.len(),
                filled: texts.clone().filter(|text| !text.is_empty()).count(),
                ends_blank: cells.is_blank(row.fields.end - 1),
                has_number: texts.clone().any(|text| number::read(text).is_some()),
                has_name: (texts.clone()).any(|text| wanted.contains(text.trim_matches('"'))),
            });
            Ok(rows.len() < SAMPLE_ROWS && row.line < options.last_line.unwrap_or(usize::MAX))
        })?;
        let rows_of = |fields| rows.iter().filter(|row| row.fields == fields).count();
        let widths = rows.iter().map(|row| row.fields);
        let Some(width) = widths.max_by_key(|&fields| (rows_of(fields), fields)) else {
            return Ok(None);
        };
        // A spreadsheet pads a title to the table's width. A header may lack the row names' name.
        let is_title = |row: &Shape| {
            2 * row.filled <= width && (row.fields != width || row.filled + 1 < width)
        };
        let is_data = |row: &Shape| row.has_number && row.fields == width && !is_title(row);
        let above = &rows[..rows
            .iter()
            .position(is_data)
            .map_or(rows.len(), |at| at + 1)];
        let top = match options.skip.is_some() || options.header == Some(false) {
            true => None,
            false => (above.iter().position(|row| row.has_name && !is_title(row)))
                .or_else(|| above.iter().position(|row| row.has_name))
                .or_else(|| above.iter().position(|row| !is_title(row))),
        };
        let (top, cell) = (top.unwrap_or(0), |row: &Shape, col| {
            trim(cells.text(row.first + col))
        });
        let recurs = |&col: &usize| {
            let (name, mut below) = (cell(&rows[top], col), rows[top + 1..].iter());
            !name.is_empty() && below.any(|row| col < row.fields && cell(row, col) == name)
        };
        let top_recurs = 2 * (0..rows[top].fields).filter(recurs).count() > rows[top].fields;
        Ok(Some(Guess {
            top_recurs,
            dialect,
            rows,
            width,
            top,
        }))
    }

    /// The greater, the more like a table.
    fn merit(&self) -> impl Ord + use<> {
        let (top, rest) = (&self.rows[self.top], &self.rows[self.top..]);
        let even = rest.iter().filter(|row| row.fields == self.width).count();
        let is_split = self.width > 1 && top.fields > 1;
        let fits = top.fields == self.width;
        let is_header = !top.has_number;
        (
            top.has_name,
            is_split && is_header,
            is_split,
            fits,
            Reverse(top.line),
            even,
            self.width,
        )
    }
}

/// Excel's first line, such as `sep=;`.
fn declared_separator(text: &[u8]) -> Option<u8> {
    match text.strip_prefix(b"\"").unwrap_or(text) {
        [b's', b'e', b'p', b'=', sep, b'\n' | b'"', ..] if sep.is_ascii() => Some(*sep),
        _ => None,
    }
    .filter(|sep| !b"\"\n".contains(sep))
}

fn best_guess(lines: &mut Lines, options: &Options, wanted: &HashSet<&str>) -> Result<Guess> {
    let declared = declared_separator(&lines.ahead).filter(|_| lines.line == 1);
    lines.skip_to((options.skip.unwrap_or(0).max(declared.is_some().into())).saturating_add(1))?;
    lines.read(SAMPLE_BYTES)?;
    let breaks = |lines: &Lines| memchr::memchr_iter(b'\n', &lines.ahead).take(8).count();
    while !lines.is_at_end && breaks(lines) < 8 && lines.ahead.len() <= MAX_ROW_BYTES {
        lines.read(SAMPLE_BYTES.max(lines.ahead.len() / 4))?;
    }
    let whole = match lines.is_at_end {
        true => Some(lines.ahead.len()),
        false => memchr::memrchr(b'\n', &lines.ahead).map(|at| at + 1),
    };
    let sample = &lines.ahead[..whole.ok_or_else(|| super::blocks::too_long(lines.line))?];

    let given = options.sep.or(declared);
    let usual = SEPARATORS[..4].iter().map(|sep| sep.0);
    let mut guesses = Vec::new();
    for sep in given.into_iter().chain(usual.filter(|_| given.is_none())) {
        let is_quoted = !options.is_unquoted;
        if guesses.is_empty() || sample.contains(&sep) {
            let dialect = Dialect { sep, is_quoted };
            guesses.extend(Guess::new((sample, lines.line), dialect, options, wanted)?);
        }
    }
    let place = |guess: &Guess| SEPARATORS.iter().position(|sep| sep.0 == guess.dialect.sep);
    sort::by_key(&mut guesses, |guess| (Reverse(guess.merit()), place(guess)));
    if let [one, other, ..] = &guesses[..]
        && one.width > 1
        && one.merit() == other.merit()
    {
        let line = one.rows[one.top].line;
        let [one, other] = [one, other].map(|guess| guess.dialect.sep as char);
        return Err(Error::Data(format!(
            "line {line} may be separated by {one:?} or by {other:?}: set sep"
        )));
    }
    let best = guesses.into_iter().next();
    best.ok_or_else(|| Error::Data("it has no header and no rows".into()))
}

impl Head {
    /// `wanted` has names that the header is expected to hold.
    pub fn find(mut lines: Lines, options: &Options, wanted: &HashSet<&str>) -> Result<Head> {
        let guess = best_guess(&mut lines, options, wanted)?;
        let (top, below) = (&guess.rows[guess.top], &guess.rows[guess.top + 1..]);
        let start_of = |lines: &Lines, line: usize| {
            let mut breaks = memchr::memchr_iter(b'\n', &lines.ahead).map(|at| at + 1);
            let before = (line - lines.line).checked_sub(1);
            before.map_or(0, |before| breaks.nth(before).unwrap_or(lines.ahead.len()))
        };
        // A file that is not text at all should not be blamed for its header.
        check_text(&lines.ahead[..start_of(&lines, top.line)], lines.line)?;
        lines.skip_to(top.line)?;
        let mut block = match start_of(&lines, top.next_line) {
            0 => lines.take(lines.ahead.len())?,
            len => lines.take(len)?,
        };
        if block.end == End::Cut && top.next_line > top.line {
            block.end = End::Row;
        }
        let cells = Cells::of_block(&mut block, guess.dialect, None)?;
        let mut head = Head {
            dialect: guess.dialect,
            names: Vec::new(),
            width: cells.fields(),
            line: top.line,
            first_line: options.first_line.unwrap_or(0).max(top.line),
            has_spare_field: false,
        };
        if options.header == Some(false) {
            return Ok(head);
        }
        if options.header.is_none() && (top.has_number || guess.top_recurs) && !top.has_name {
            let what = if top.has_number { "numbers" } else { "values" };
            return Err(Error::Data(format!(
                "line {} has {what} where the columns' names should be: set header=false if the file has no header, header=true if these are names, or skip to the number of lines above the header",
                top.line
            )));
        }
        head.first_line = head.first_line.max(lines.line);
        head.names = memory::copy_texts((0..head.width).map(|field| trim(cells.text(field))))?;
        while head.names.len() > guess.width && head.names.last().is_some_and(String::is_empty) {
            head.names.pop();
        }
        head.has_spare_field = guess.width == head.names.len() + 1
            && (below.iter()).all(|row| row.ends_blank && row.fields == guess.width);
        if head.has_spare_field {
            memory::push(&mut head.names, String::new())?;
        }
        head.width = head.names.len();
        Ok(head)
    }
}
