//! A block's rows as cells. `csv_core` makes something of any bytes, so the checks are here.

use super::blocks::{Block, End, MAX_FIELD_BYTES, MAX_FIELDS, MAX_ROW_BYTES, count, too_long};
use crate::data::names::trim;
use crate::{Error, Result, memory};
use csv_core::{ReadRecordResult, ReaderBuilder, Terminator};
use memchr::memchr;

/// How a row is cut into fields.
#[derive(Debug, Clone, Copy)]
pub struct Dialect {
    pub sep: u8,
    pub is_quoted: bool,
}

/// Rows of fields, without their quotes.
pub struct Cells {
    text: Vec<u8>,
    /// Where each field starts, and then where the last one ends. The rest is room for more.
    bounds: Vec<usize>,
    fields: usize,
    /// The line that each row starts on.
    pub lines: Vec<usize>,
}

/// A row that has just been added to some [`Cells`].
pub struct Row {
    pub line: usize,
    /// The line after it.
    pub next_line: usize,
    /// Where it ends in the text.
    pub end: usize,
    pub fields: std::ops::Range<usize>,
}

impl Cells {
    /// Reads every row that is not blank. `take` checks each, and says whether to go on.
    pub fn split(
        (text, first_line): (&[u8], usize),
        dialect: Dialect,
        take: &mut dyn FnMut(&Cells, &Row) -> Result<bool>,
    ) -> Result<Cells> {
        let mut reader = ReaderBuilder::new()
            .delimiter(dialect.sep)
            .terminator(Terminator::Any(b'\n'))
            .quoting(dialect.is_quoted)
            .build();
        let mut cells = Cells {
            text: memory::filled(text.len() + 1, 0)?,
            bounds: memory::filled(text.len().min(1 << 18) / 8 + 2, 0)?,
            fields: 0,
            lines: Vec::new(),
        };
        let (mut at, mut line) = (0, first_line);
        while at < text.len() {
            if text[at] == b'\n' {
                (at, line) = (at + 1, line + 1);
                continue;
            }
            let first = cells.fields;
            reader.set_line(1);
            let len = cells.add_row(&mut reader, &text[at..]);
            let len = len?.ok_or_else(|| {
                Error::Data(format!(
                    "line {line} has too many fields: the limit is {MAX_FIELDS}"
                ))
            })?;
            let row = Row {
                line,
                next_line: line + reader.line() as usize - 1,
                end: at + len,
                fields: first..cells.fields,
            };
            (at, line) = (row.end, row.next_line);
            if row.fields.clone().all(|field| cells.is_blank(field)) {
                cells.fields = first;
                continue;
            }
            memory::push(&mut cells.lines, row.line)?;
            if !take(&cells, &row)? {
                break;
            }
        }
        Ok(cells)
    }

    /// Adds the first row of some text, and gives its length unless it has too many fields.
    fn add_row(&mut self, reader: &mut csv_core::Reader, text: &[u8]) -> Result<Option<usize>> {
        let (first, start) = (self.fields, self.bounds[self.fields]);
        let (mut read, mut written) = (0, start);
        loop {
            let ends = &mut self.bounds[self.fields + 1..];
            let (state, more, bytes, fields) =
                reader.read_record(&text[read..], &mut self.text[written..], ends);
            ends[..fields].iter_mut().for_each(|end| *end += start);
            (read, written, self.fields) = (read + more, written + bytes, self.fields + fields);
            match state {
                _ if self.fields - first > MAX_FIELDS => return Ok(None),
                ReadRecordResult::OutputEndsFull => {
                    let room = self.bounds.len();
                    memory::resize(&mut self.bounds, room + room.min(1 << 16), 0)?;
                }
                ReadRecordResult::InputEmpty => {}
                _ => return Ok(Some(read)),
            }
        }
    }

    /// Reads a block strictly. Each row must have `width` fields, if that is known.
    pub fn of_block(block: &mut Block, dialect: Dialect, width: Option<usize>) -> Result<Cells> {
        if block.end != End::Limit {
            check_text(&block.text, block.line)?;
        }
        if dialect.is_quoted {
            check_quotes(block, dialect.sep)?;
        }
        if block.end == End::Limit {
            return Err(too_long(block.line));
        }
        let (text, mut start) = (&block.text, 0);
        Cells::split((text, block.line), dialect, &mut |cells, row| {
            let (line, fields) = (row.line, row.fields.len());
            let bytes = row.end - std::mem::replace(&mut start, row.end);
            if bytes > MAX_ROW_BYTES + 1 {
                return Err(too_long(line));
            }
            let is_long = |field| cells.field(field).len() > MAX_FIELD_BYTES;
            if bytes > MAX_FIELD_BYTES
                && let Some(col) = row.fields.clone().position(is_long)
            {
                return Err(Error::Data(format!(
                    "line {line}, field {}, is too long: the limit is {MAX_FIELD_BYTES} bytes",
                    col + 1
                )));
            }
            let is_stray = |field| spans_rows(cells.field(field), dialect.sep, fields);
            if row.next_line > line + 1 && row.fields.clone().any(is_stray) {
                return Err(Error::Data(format!(
                    "lines {line} to {}: two lone quotes make one field of these rows: set quote=none if quotes are plain text",
                    row.next_line - 1
                )));
            }
            let Some(width) = width.filter(|&width| width != fields) else {
                return Ok(true);
            };
            let advice = match fields < width {
                true if block.end == End::Cut && row.end == text.len() => {
                    "the file ends inside it, and may have been cut short".into()
                }
                true => format!("if the table ends above it, set last_line={}", line - 1),
                false => "put quotes around a value that holds the separator, or set sep".into(),
            };
            let plural = if fields == 1 { "" } else { "s" };
            Err(Error::Data(format!(
                "line {line} has {fields} field{plural}, but the table has {width} columns: {advice}"
            )))
        })
    }

    /// The number of fields in all rows.
    pub fn fields(&self) -> usize {
        self.fields
    }

    /// A field, counting through all rows.
    #[inline(always)]
    pub fn field(&self, index: usize) -> &[u8] {
        &self.text[self.bounds[index]..self.bounds[index + 1]]
    }

    /// The same as text. [`Cells::of_block`] has checked that it is.
    pub fn text(&self, index: usize) -> &str {
        str::from_utf8(self.field(index)).unwrap_or("\u{fffd}")
    }

    #[inline]
    pub fn is_blank(&self, index: usize) -> bool {
        !self.field(index).first().is_some_and(u8::is_ascii_graphic)
            && trim(self.text(index)).is_empty()
    }
}

/// Whether a quoted field is the rows between two cells that each hold only a quote, as ditto marks do.
fn spans_rows(field: &[u8], sep: u8, width: usize) -> bool {
    let is_edge = |byte: Option<&u8>| byte.is_some_and(|&byte| byte == sep || byte == b'\n');
    let breaks = count(b'\n', field);
    is_edge(field.first())
        && is_edge(field.last())
        && breaks > 0
        && width > 1
        && count(sep, field) == breaks * (width - 1)
}

pub fn check_text(text: &[u8], first_line: usize) -> Result<()> {
    let (at, cause) = match (str::from_utf8(text), memchr(0, text)) {
        (Err(error), _) => (error.valid_up_to(), "is not UTF-8"),
        (_, Some(at)) => (at, "has a NUL byte"),
        _ => return Ok(()),
    };
    let line = first_line + count(b'\n', &text[..at]);
    Err(Error::Data(format!(
        "line {line} {cause}: the file must be plain text, saved as UTF-8"
    )))
}

/// Checks that quotes come only around whole fields, or doubled inside them. One that has blanks
/// before it is moved to the start of its field, where `csv_core` looks for it.
fn check_quotes(block: &mut Block, sep: u8) -> Result<()> {
    let (text, first_line) = (&mut block.text, block.line);
    let is_padding = |byte: &u8| matches!(byte, b' ' | b'\t') && *byte != sep;
    let is_edge = |byte: u8| byte == sep || byte == b'\n';
    let find = |text: &[u8], from: usize| memchr(b'"', &text[from..]).map(|at| from + at);
    let mut from = 0;
    while let Some(open) = find(text, from) {
        let fail = |text: &[u8], cause: &str| {
            let line = first_line + count(b'\n', &text[..open]);
            let start = memchr::memrchr(b'\n', &text[..open]).map_or(0, |at| at + 1);
            let place = String::from_utf8_lossy(&text[start..open]).chars().count() + 1;
            Err(Error::Data(format!(
                "line {line}, character {place}: {cause}, or set quote=none if quotes are plain text"
            )))
        };
        let stray = "a stray quote: put its field in quotes and double it";
        let start = open
            - text[..open]
                .iter()
                .rev()
                .take_while(|b| is_padding(b))
                .count();
        if start > 0 && !is_edge(text[start - 1]) {
            return fail(text, stray);
        }
        from = open + 1;
        loop {
            from = match (find(text, from), block.end) {
                (Some(close), _) => close + 1,
                (None, End::Limit) => {
                    let cause = format!(
                        "a quote is not closed within the limit of {MAX_FIELD_BYTES} bytes for a field: close it"
                    );
                    return fail(text, &cause);
                }
                (None, _) => {
                    let cause =
                        "a quote is never closed, so the file may have been cut short: close it";
                    return fail(text, cause);
                }
            };
            if text[from] != b'"' {
                break;
            }
            from += 1;
        }
        let next = text[from..].iter().find(|byte| !is_padding(byte));
        if !next.is_some_and(|&byte| is_edge(byte)) {
            return fail(text, stray);
        }
        text.swap(start, open);
    }
    Ok(())
}
