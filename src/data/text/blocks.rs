//! Cuts text into blocks of whole rows, which threads can then read apart.

use super::source::Reader;
use crate::{Error, Result, memory};
use memchr::{memchr, memchr_iter, memrchr_iter};
use std::io::{ErrorKind, Read};

/// The most bytes in a row, or in the header.
pub const MAX_ROW_BYTES: usize = 16 << 20;
/// The most bytes in a field.
pub const MAX_FIELD_BYTES: usize = 1 << 20;
/// The most fields in a row.
pub const MAX_FIELDS: usize = 1_000_000;
/// A block's text and cells fit the second-level cache.
pub const BLOCK_BYTES: usize = 1 << 18;

/// Why a block ends where it does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum End {
    Row,
    /// The text ends here, without a line break.
    Cut,
    /// Its one row goes on past the limit.
    Limit,
}

/// Some lines, each of which ends in `\n`.
pub struct Block {
    pub text: Vec<u8>,
    /// The number of its first line, from 1.
    pub line: usize,
    pub end: End,
}

pub fn count(byte: u8, text: &[u8]) -> usize {
    memchr_iter(byte, text).count()
}

/// Text with every line break made `\n`.
pub struct Lines {
    reader: Reader,
    /// What has been read, and not yet taken.
    pub ahead: Vec<u8>,
    /// The number of the line that it starts on.
    pub line: usize,
    pub is_at_end: bool,
    follows_return: bool,
}

impl Lines {
    pub fn new(reader: Reader) -> Result<Self> {
        let mut lines = Lines {
            reader,
            ahead: Vec::new(),
            line: 1,
            is_at_end: false,
            follows_return: false,
        };
        lines.read(1 << 12)?;
        if lines.ahead.starts_with("\u{feff}".as_bytes()) {
            lines.ahead.drain(..3);
        }
        Ok(lines)
    }

    /// Reads so many more bytes, so that blocks do not depend on how the reader deals them out.
    pub fn read(&mut self, bytes: usize) -> Result<()> {
        if self.is_at_end {
            return Ok(());
        }
        let start = self.ahead.len();
        memory::reserve(&mut self.ahead, bytes + 1)?;
        match (self.reader.by_ref().take(bytes as u64)).read_to_end(&mut self.ahead) {
            Ok(len) => self.is_at_end = len < bytes,
            Err(error) if error.kind() == ErrorKind::OutOfMemory => {
                return Err(Error::Memory { bytes });
            }
            Err(error) => {
                let line = self.line + count(b'\n', &self.ahead);
                return Err(Error::Io(format!("cannot read line {line}: {error}")));
            }
        }
        self.mend_breaks(start);
        Ok(())
    }

    fn mend_breaks(&mut self, start: usize) {
        let (text, mut from, mut to) = (&mut self.ahead, start, start);
        while from < text.len() {
            from += usize::from(self.follows_return && text[from] == b'\n');
            let found = memchr(b'\r', &text[from..]);
            let len = found.map_or(text.len() - from, |at| at + 1);
            if from != to {
                text.copy_within(from..from + len, to);
            }
            (from, to, self.follows_return) = (from + len, to + len, found.is_some());
            if self.follows_return {
                text[to - 1] = b'\n';
            }
        }
        text.truncate(to);
    }

    /// Passes over all that comes before a line.
    pub fn skip_to(&mut self, line: usize) -> Result<()> {
        while self.line < line && !(self.is_at_end && self.ahead.is_empty()) {
            if self.ahead.len() > MAX_ROW_BYTES && !self.ahead.contains(&b'\n') {
                return Err(too_long(self.line));
            }
            let last = memchr_iter(b'\n', &self.ahead)
                .take(line - self.line)
                .last();
            match last.map(|at| at + 1) {
                None if !self.is_at_end => self.read(BLOCK_BYTES.max(self.ahead.len() / 2))?,
                len => drop(self.take(len.unwrap_or(self.ahead.len()))?),
            }
        }
        Ok(())
    }

    /// Takes the first bytes of those ahead.
    pub fn take(&mut self, len: usize) -> Result<Block> {
        let rest = memory::to_vec(&self.ahead[len..])?;
        let mut text = std::mem::replace(&mut self.ahead, rest);
        text.truncate(len);
        let mut end = End::Row;
        if text.last() != Some(&b'\n') {
            end = if self.is_at_end { End::Cut } else { End::Limit };
            memory::push(&mut text, b'\n')?;
        }
        let line = self.line;
        self.line += count(b'\n', &text);
        Ok(Block { text, line, end })
    }

    /// The end of the last row that is all here. Breaks inside quotes follow an odd number of them.
    fn last_row_end(&self, is_quoted: bool) -> Option<usize> {
        let quotes = |text: &[u8]| if is_quoted { count(b'"', text) } else { 0 };
        let (mut before, mut end) = (quotes(&self.ahead), self.ahead.len());
        memrchr_iter(b'\n', &self.ahead).find_map(|at| {
            before -= quotes(&self.ahead[at..end]);
            end = at;
            before.is_multiple_of(2).then_some(at + 1)
        })
    }

    /// The next rows, of about so many bytes, up to a line.
    pub fn block(&mut self, bytes: usize, is_quoted: bool, last: usize) -> Result<Option<Block>> {
        let Some(lines) = last.checked_sub(self.line) else {
            return Ok(None);
        };
        loop {
            self.read(bytes.max(self.ahead.len() / 2))?;
            let all = self.ahead.len();
            let stop = (lines < all).then(|| memchr_iter(b'\n', &self.ahead).nth(lines));
            let len = match stop.flatten() {
                Some(at) => Some(at + 1),
                None if self.is_at_end => Some(all),
                None => self.last_row_end(is_quoted),
            };
            if let Some(len) = len {
                return (len > 0).then(|| self.take(len)).transpose();
            }
            if all > MAX_ROW_BYTES {
                // A stray quote is the likelier cause, and the block's reader will say where.
                let block = self.take(all)?;
                self.is_at_end = true;
                return Ok(Some(Block {
                    end: End::Limit,
                    ..block
                }));
            }
        }
    }
}

pub fn too_long(line: usize) -> Error {
    Error::Data(format!(
        "line {line} is too long: the limit for a row or the header is {MAX_ROW_BYTES} bytes"
    ))
}
