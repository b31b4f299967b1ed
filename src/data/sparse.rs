//! Compressed sparse matrices as the caller stores them, and some rows and columns of one.

use super::Dtype;
use super::borrowed::Strip;
use crate::{Error, Result, memory};
use std::ops::Range;

/// How a sparse matrix is compressed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    /// Row by row.
    Csr,
    /// Column by column.
    Csc,
}

impl Layout {
    /// Turns (row, column) into (lane, place in the lane), and back. A lane is a row of CSR or a
    /// column of CSC.
    #[inline(always)]
    pub(crate) fn orient<T>(self, row: T, col: T) -> (T, T) {
        match self {
            Layout::Csr => (row, col),
            Layout::Csc => (col, row),
        }
    }
}

#[derive(Debug, Clone)]
pub struct Compressed<'a> {
    pub layout: Layout,
    pub rows: usize,
    pub cols: usize,
    pub offsets: Strip<'a>,
    pub indices: Strip<'a>,
    pub values: Strip<'a>,
}

impl Compressed<'_> {
    pub fn validate(&self) -> Result<()> {
        let dtype = self.indices.dtype();
        if !matches!(dtype, Dtype::I32 | Dtype::U32 | Dtype::I64 | Dtype::U64) {
            return Err(Error::Argument(format!(
                "index_dtype is {dtype:?}: expected 32- or 64-bit integers"
            )));
        }
        let (lanes, places) = self.layout.orient(self.rows, self.cols);
        let (lane_kind, place_kind) = self.layout.orient("row", "column");
        let (offsets, indices, nnz) = (self.offsets.len(), self.indices.len(), self.values.len());
        if offsets != lanes + 1 || indices != nnz {
            return Err(Error::Data(format!(
                "{lanes} {lane_kind}s with {nnz} values need {} offsets and {nnz} indices, not {offsets} and {indices}",
                lanes + 1
            )));
        }
        let mut previous = 0;
        for lane in 0..=lanes {
            let offset = self.offsets.integer(lane);
            let least = if lane == lanes { nnz as i64 } else { previous };
            let most = if lane == 0 { 0 } else { nnz as i64 };
            if !(least..=most).contains(&offset) {
                return Err(Error::Data(format!(
                    "offsets[{lane}] is {offset}: offsets must start at 0, never fall, and end at nnz, which is {nnz}"
                )));
            }
            previous = offset;
        }
        let Some(entry) =
            (0..nnz).find(|&entry| self.indices.integer(entry) as u64 >= places as u64)
        else {
            return Ok(());
        };
        let index = self.indices.integer(entry);
        let lane = (0..lanes)
            .take_while(|&lane| self.entries(lane).end <= entry)
            .count();
        Err(Error::Data(format!(
            "indices[{entry}], in {lane_kind} {lane}, is {index}, but there are {places} {place_kind}s, numbered from 0"
        )))
    }

    #[inline]
    fn entries(&self, lane: usize) -> Range<usize> {
        self.offsets.integer(lane) as usize..self.offsets.integer(lane + 1) as usize
    }
}

const END: u32 = u32::MAX;

/// For each stored index, a chain of the positions that pick it.
#[derive(Debug)]
struct Pickers {
    first: Vec<u32>,
    next: Vec<u32>,
}

impl Pickers {
    fn new(picked: &[u32], stored: usize) -> Result<Self> {
        let mut first = memory::filled(stored, END)?;
        let mut next = memory::filled(picked.len(), END)?;
        for (position, &index) in picked.iter().enumerate().rev() {
            next[position] = std::mem::replace(&mut first[index as usize], position as u32);
        }
        Ok(Pickers { first, next })
    }
}

/// Some rows and columns of a matrix, in any order and perhaps repeated, numbered afresh.
#[derive(Debug)]
pub struct Selection<'a> {
    pub matrix: &'a Compressed<'a>,
    picked_lanes: Option<&'a [u32]>,
    pickers: Option<Pickers>,
    pub rows: usize,
    pub cols: usize,
}

impl<'a> Selection<'a> {
    /// `None` selects all.
    pub fn new(
        matrix: &'a Compressed<'a>,
        rows: Option<&'a [u32]>,
        cols: Option<&'a [u32]>,
    ) -> Result<Self> {
        let (picked_lanes, picked_places) = matrix.layout.orient(rows, cols);
        let (_, places) = matrix.layout.orient(matrix.rows, matrix.cols);
        Ok(Selection {
            matrix,
            picked_lanes,
            pickers: picked_places
                .map(|picked| Pickers::new(picked, places))
                .transpose()?,
            rows: rows.map_or(matrix.rows, <[u32]>::len),
            cols: cols.map_or(matrix.cols, <[u32]>::len),
        })
    }

    pub fn lanes(&self) -> usize {
        self.matrix.layout.orient(self.rows, self.cols).0
    }

    /// Where a lane's stored entries are.
    #[inline]
    pub fn entries(&self, lane: usize) -> Range<usize> {
        self.matrix.entries(
            self.picked_lanes
                .map_or(lane, |picked| picked[lane] as usize),
        )
    }

    /// Calls `visit(place, entry)` for those of the stored entries that are selected.
    #[inline(always)]
    pub fn visit(&self, entries: Range<usize>, mut visit: impl FnMut(u32, usize)) {
        let indices = self.matrix.indices;
        let Some(pickers) = &self.pickers else {
            return entries.for_each(|entry| visit(indices.integer(entry) as u32, entry));
        };
        for entry in entries {
            let mut place = pickers.first[indices.integer(entry) as usize];
            while place != END {
                visit(place, entry);
                place = pickers.next[place as usize];
            }
        }
    }
}
