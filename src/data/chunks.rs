//! A column that lies in several pieces, each with a bitmap of its nulls.

use super::Dtype;
use super::borrowed::{Rows, Strip};
use crate::{Result, memory};
use std::fmt::Debug;
use std::sync::Arc;

/// Bits, the least significant of each byte first.
#[derive(Debug, Clone, Copy)]
pub struct Bits<'a> {
    pub bytes: &'a [u8],
    /// The bit of row 0.
    pub first: usize,
}

impl Bits<'_> {
    #[inline]
    pub fn get(&self, row: usize) -> bool {
        let bit = self.first + row;
        self.bytes[bit / 8] >> (bit % 8) & 1 == 1
    }
}

/// A row is null if its bit is clear in either bitmap: the column's own, or its table's.
#[derive(Debug, Clone, Copy, Default)]
pub struct Validity<'a>(pub [Option<Bits<'a>>; 2]);

impl Validity<'_> {
    #[inline]
    pub fn has_nulls(&self) -> bool {
        self.0.iter().any(Option::is_some)
    }

    #[inline]
    pub fn is_null(&self, row: usize) -> bool {
        self.0.iter().flatten().any(|bits| !bits.get(row))
    }

    /// Puts NaN in the slots of null rows.
    #[inline]
    pub fn blank_nulls(&self, rows: Rows<'_>, out: &mut [f64]) {
        for bits in self.0.iter().flatten() {
            for (at, slot) in out.iter_mut().enumerate() {
                *slot = if bits.get(rows.at(at)) {
                    *slot
                } else {
                    f64::NAN
                };
            }
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Chunk<'a> {
    pub values: Strip<'a>,
    pub validity: Validity<'a>,
}

impl<'a> Chunk<'a> {
    #[inline]
    pub fn without_nulls(values: Strip<'a>) -> Self {
        let validity = Validity::default();
        Chunk { values, validity }
    }
}

/// Whatever must live for as long as some chunks are read.
pub type Owner = Arc<dyn Debug + Send + Sync>;

/// Reads the given rows of a chunk into as many slots.
pub type ReadChunk<'r> = dyn FnMut(&Chunk<'_>, Rows<'_>, &mut [f64]) + 'r;

#[derive(Debug)]
pub struct Chunks {
    dtype: Dtype,
    chunks: Vec<Chunk<'static>>,
    /// Each chunk's first row, and then the number of rows.
    starts: Vec<usize>,
    _owner: Owner,
}

impl Chunks {
    /// The chunks are all of `dtype`, and lie in memory that `owner` keeps alive.
    pub fn new(dtype: Dtype, chunks: Vec<Chunk<'static>>, owner: Owner) -> Result<Self> {
        let mut starts = memory::filled(chunks.len() + 1, 0)?;
        for (index, chunk) in chunks.iter().enumerate() {
            starts[index + 1] = starts[index] + chunk.values.len();
        }
        Ok(Chunks {
            dtype,
            chunks,
            starts,
            _owner: owner,
        })
    }

    pub fn rows(&self) -> usize {
        self.starts[self.chunks.len()]
    }

    pub fn dtype(&self) -> Dtype {
        self.dtype
    }

    /// Cuts one read into reads of single chunks.
    pub fn split(&self, rows: Rows<'_>, out: &mut [f64], read: &mut ReadChunk<'_>) {
        let (mut done, mut within) = (0, [0; 128]);
        while done < out.len() {
            let row = rows.at(done);
            let index = self.starts.partition_point(|&start| start <= row) - 1;
            let span = self.starts[index]..self.starts[index + 1];
            let (run, len) = match rows {
                Rows::From(_) => (Rows::From(row - span.start), span.end - row),
                Rows::Listed(rows) => {
                    let inside = (rows[done..].iter().take(within.len()))
                        .take_while(|&&row| span.contains(&(row as usize)));
                    let len = (within.iter_mut().zip(inside))
                        .map(|(slot, row)| *slot = row - span.start as u32)
                        .count();
                    (Rows::Listed(&within[..len]), len)
                }
            };
            let end = out.len().min(done + len);
            read(&self.chunks[index], run, &mut out[done..end]);
            done = end;
        }
    }
}
