//! One pass over a file's rows, with its blocks shared among threads.

use super::blocks::{BLOCK_BYTES, Block, Lines};
use super::cells::Cells;
use super::convert::{Markers, Piece, convert};
use super::head::Head;
use super::options::Options;
use super::roles::Field;
use super::source::Source;
use super::table::Texts;
use crate::suggest::brief;
use crate::threads::{self, Team};
use crate::{Error, Result, memory, sort};
use std::sync::Mutex;

/// The blocks that each thread reads between two meetings.
const BLOCKS_PER_THREAD: usize = 8;

/// Whether a cell says `Total`, `Sum:`, `Total (100 rows)` or the like.
fn is_total(text: &str) -> bool {
    const WORDS: [&str; 7] = [
        "total",
        "totals",
        "subtotal",
        "grand total",
        "sum",
        "summe",
        "gesamt",
    ];
    let first = text.split([':', '(']).next().unwrap_or_default().trim();
    WORDS.iter().any(|word| word.eq_ignore_ascii_case(first))
}

/// A file, and how to cut it into cells.
pub struct File {
    pub source: Source,
    pub options: Options,
    pub head: Head,
    pub markers: Markers,
}

/// What a block of text held when it was first read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Seal {
    line: usize,
    checksum: u32,
}

/// A block's rows.
pub struct Part {
    pub rows: usize,
    /// The last row's line, and any cell of it that speaks of a total.
    pub last_row: Option<(usize, Option<String>)>,
    /// One for each field that was asked for.
    pub pieces: Vec<Piece>,
    pub ids: Vec<Texts>,
    pub seal: Seal,
}

pub struct Scan<'a> {
    file: &'a File,
    /// The text, and the number of blocks taken from it.
    lines: Mutex<(Lines, usize)>,
    /// The blocks of an earlier pass, which these must equal.
    seals: Option<&'a [Seal]>,
}

impl<'a> Scan<'a> {
    pub fn new(file: &'a File, seals: Option<&'a [Seal]>) -> Result<Self> {
        let mut lines = Lines::new(file.source.open()?)?;
        lines.skip_to(file.head.first_line)?;
        let lines = Mutex::new((lines, 0));
        Ok(Scan { file, lines, seals })
    }

    /// The next block, with its number.
    pub fn take(&self) -> (usize, Result<Option<Block>>) {
        let File { head, options, .. } = self.file;
        let (lines, taken) = &mut *threads::lock(&self.lines);
        // Wide rows come several at a time, since each block has a cost for each column.
        let bytes = (256 * head.width).clamp(BLOCK_BYTES, 32 * BLOCK_BYTES);
        let last = options.last_line.unwrap_or(usize::MAX);
        *taken += 1;
        (*taken - 1, lines.block(bytes, head.dialect.is_quoted, last))
    }

    fn check_seal(&self, number: usize, seal: Option<Seal>) -> Result<()> {
        let Some(seals) = self
            .seals
            .filter(|seals| seals.get(number) != seal.as_ref())
        else {
            return Ok(());
        };
        let line = seal.or(seals.get(number).copied()).map_or(1, |it| it.line);
        let end = (seals.get(number + 1).filter(|_| seal.is_some()))
            .map_or("the end".into(), |next| format!("line {}", next.line));
        Err(Error::Data(format!(
            "it has changed since it was first read, between line {line} and {end}"
        )))
    }

    fn read(
        &self,
        mut block: Block,
        seal: Seal,
        fields: &[&Field],
        ids: &[(usize, String)],
    ) -> Result<Part> {
        let File { head, markers, .. } = self.file;
        let cells = &Cells::of_block(&mut block, head.dialect, Some(head.width))?;
        let pieces = (fields.iter()).map(|field| convert(cells, head.width, field, markers));
        let texts = |&(col, _): &(usize, String)| {
            let mut texts = Texts::default();
            let mut places = (col..cells.fields()).step_by(head.width);
            places.try_for_each(|index| texts.push(cells.text(index)))?;
            Ok(texts)
        };
        let last_cells = cells.fields().saturating_sub(head.width)..cells.fields();
        let total = last_cells
            .map(|at| cells.text(at))
            .find(|text| is_total(text))
            .map(brief);
        Ok(Part {
            rows: cells.lines.len(),
            last_row: cells.lines.last().map(|&line| (line, total)),
            pieces: memory::try_collect(pieces)?,
            ids: memory::try_collect(ids.iter().map(texts))?,
            seal,
        })
    }

    /// The next block alone, if there is one, with its number.
    pub fn next(
        &self,
        fields: &[&Field],
        ids: &[(usize, String)],
    ) -> (usize, Result<Option<Part>>) {
        let (number, block) = self.take();
        let part = block.and_then(|block| {
            let seal = block.as_ref().map(|block| Seal {
                line: block.line,
                checksum: crc32fast::hash(&block.text),
            });
            self.check_seal(number, seal)?;
            let part = (block.zip(seal)).map(|(block, seal)| self.read(block, seal, fields, ids));
            part.transpose()
        });
        (number, part)
    }

    /// The next few blocks, in order; none at the end. The error is the first in the text.
    pub fn round(
        &self,
        team: &Team<'_>,
        fields: &[&Field],
        ids: &[(usize, String)],
    ) -> Result<Vec<Part>> {
        let blocks = 0..BLOCKS_PER_THREAD * team.size();
        let mut parts = team.map(blocks, |_| Ok(self.next(fields, ids)))?;
        sort::by_key(&mut parts, |part| part.0);
        memory::try_collect(parts.into_iter().map_while(|part| part.1.transpose()))
    }
}
