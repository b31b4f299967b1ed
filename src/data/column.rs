//! One column of a table: numbers, times, codes with level names, or text.

use super::borrowed::{Rows, Strip};
use super::chunks::{Chunk, Chunks};
use super::time::TimeScale;
use super::{Dtype, Element, check_rows, id_text, names};
use crate::model::LevelId;
use crate::suggest::brief;
use crate::{Error, Result, memory};
use foldhash::HashMap;
use ndarray::ArrayView1;
use std::sync::Arc;

/// The rows that a scan reads at a time, into a buffer on the stack.
pub(super) const BLOCK_ROWS: usize = 512;
pub(super) const MISSING_CODE: u32 = u32::MAX;

#[derive(Debug, Clone)]
pub(super) enum Cells<'a> {
    Borrowed(Strip<'a>),
    /// Text is looked up once, when it is added, and kept as codes.
    Codes(Arc<Vec<u32>>),
    Bytes(Arc<Vec<u8>>),
    Doubles(Arc<Vec<f64>>),
    /// The bits of 64-bit integers.
    Integers(Arc<Vec<f64>>, Dtype),
    Chunked(Arc<Chunks>),
}

/// Whether the order of a column's levels means anything.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Order {
    None,
    Rising,
    /// The column is ordered, but its chunks do not settle one order.
    Unsettled,
}

/// Whether a column's names are levels, or amounts that were taken for text.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Verdict {
    /// A fit judges by the names.
    Open,
    Levels,
    /// Why a fit refuses it, unless it is listed as categorical.
    Refused(String),
}

/// The names behind a column's codes. They may repeat or be blank, and are not trimmed.
#[derive(Debug)]
pub(super) struct Dictionary {
    pub names: Vec<String>,
    pub first_code: i64,
    pub order: Order,
    pub verdict: Verdict,
}

/// What a column's cells stand for.
#[derive(Debug, Clone)]
pub(super) enum Meaning {
    Numbers {
        /// Whether they are read as a named column's, even without a name.
        by_name: bool,
    },
    Time(TimeScale),
    Levels(Arc<Dictionary>),
    /// Why no model can use it. A spare column may be of any type.
    Unreadable(String),
}

/// One column of a table.
#[derive(Debug, Clone)]
pub struct Column<'a> {
    cells: Cells<'a>,
    missing: Option<LevelId>,
    pub(super) meaning: Meaning,
}

impl<'a> Column<'a> {
    /// Borrows numbers. NaN is missing, and so is any value equal to `missing`.
    pub fn numbers<T: Element>(values: impl Into<ArrayView1<'a, T>>, missing: Option<T>) -> Self {
        Column::from_strip(Strip::from_view(values.into()), missing.map(T::to_id))
    }

    pub(crate) fn from_strip(values: Strip<'a>, missing: Option<LevelId>) -> Self {
        Column::new(Cells::Borrowed(values), missing)
    }

    pub(super) fn new(cells: Cells<'a>, missing: Option<LevelId>) -> Self {
        Column {
            cells,
            missing,
            meaning: Meaning::Numbers { by_name: false },
        }
    }

    pub(super) fn meaning(self, meaning: Meaning) -> Self {
        Column { meaning, ..self }
    }

    /// Has numbers read as a named column's are, even without a name: never as codes or seconds.
    pub fn by_name(self) -> Self {
        self.meaning(Meaning::Numbers { by_name: true })
    }

    /// Makes a column of numbers one of points in time, or of lengths of time.
    pub fn with_time(self, scale: TimeScale) -> Self {
        self.meaning(Meaning::Time(scale))
    }

    /// Makes a column of numbers a coded one, in which `first_code + i` stands for `levels[i]`.
    /// Every other value must be missing.
    pub fn with_levels(self, levels: &[impl AsRef<str>], first_code: i32) -> Result<Self> {
        self.coded(levels, first_code, Order::None)
    }

    /// [`Column::with_levels`], for levels in rising order.
    pub fn with_ordered_levels(self, levels: &[impl AsRef<str>], first_code: i32) -> Result<Self> {
        self.coded(levels, first_code, Order::Rising)
    }

    pub(super) fn coded(
        self,
        levels: &[impl AsRef<str>],
        first_code: i32,
        order: Order,
    ) -> Result<Self> {
        check_rows(self.rows())?;
        let dictionary = Dictionary {
            names: memory::copy_texts(levels.iter().map(AsRef::as_ref))?,
            first_code: first_code.into(),
            order,
            verdict: Verdict::Open,
        };
        if let Some((row, id)) = self.find(|id| dictionary.index(id.nearest).is_none()) {
            let (code, count) = (id_text(id), levels.len());
            return Err(Error::Data(format!(
                "row {row} has code {code}, which is neither the missing value nor one of the {count} codes from {first_code} up"
            )));
        }
        Ok(self.meaning(Meaning::Levels(Arc::new(dictionary))))
    }

    /// Reads UTF-8 text, which it does not borrow. White space around a value is ignored. `None`,
    /// blank text and text equal to `missing` are missing.
    pub fn text<'t, T: AsRef<[u8]> + ?Sized + 't>(
        values: impl IntoIterator<Item = Option<&'t T>>,
        missing: Option<&str>,
    ) -> Result<Self> {
        let mut values = values.into_iter().map(|value| Ok(value.map(T::as_ref)));
        let rows = values.size_hint().0;
        Column::encode(&mut values, rows, missing.map(names::trim))
    }

    /// For about `rows` values.
    pub(super) fn encode(
        values: &mut dyn Iterator<Item = Result<Option<&[u8]>>>,
        rows: usize,
        missing: Option<&str>,
    ) -> Result<Self> {
        check_rows(rows)?;
        let mut codes = memory::with_capacity(rows)?;
        let mut names = Vec::new();
        let mut seen: HashMap<&[u8], u32> = HashMap::default();
        for (row, value) in values.enumerate() {
            memory::reserve(&mut codes, 1)?;
            let Some(bytes) = value? else {
                codes.push(MISSING_CODE);
                continue;
            };
            if let Some(&code) = seen.get(bytes) {
                codes.push(code);
                continue;
            }
            let text = cell_text(bytes, row)?;
            let mut code = MISSING_CODE;
            if Some(names::trim(text)) != missing {
                code = names.len() as u32;
                memory::reserve(&mut names, 1)?;
                names.push(memory::copy_text(text)?);
            }
            memory::reserve_entries(&mut seen, 1)?;
            seen.insert(bytes, code);
            codes.push(code);
        }
        Ok(Column::from_codes(codes, names, Order::None))
    }

    /// Each code is a place in `names`, or [`MISSING_CODE`].
    pub(super) fn from_codes(codes: Vec<u32>, names: Vec<String>, order: Order) -> Self {
        Column::judged(codes, names, order, Verdict::Open)
    }

    pub(super) fn judged(
        codes: Vec<u32>,
        names: Vec<String>,
        order: Order,
        verdict: Verdict,
    ) -> Self {
        let dictionary = Dictionary {
            names,
            first_code: 0,
            order,
            verdict,
        };
        Column::new(Cells::Codes(Arc::new(codes)), Some(MISSING_CODE.to_id()))
            .meaning(Meaning::Levels(Arc::new(dictionary)))
    }

    /// The number of values.
    pub fn rows(&self) -> usize {
        self.whole().map_or_else(Chunks::rows, |strip| strip.len())
    }

    /// Whether it came from Arrow's booleans.
    pub(super) fn is_boolean(&self) -> bool {
        matches!(self.cells, Cells::Bytes(_))
    }

    pub(super) fn dtype(&self) -> Dtype {
        self.whole()
            .map_or_else(Chunks::dtype, |strip| strip.dtype())
    }

    /// The cells in one piece, or else their chunks.
    #[inline]
    fn whole(&self) -> std::result::Result<Strip<'_>, &Chunks> {
        Ok(match &self.cells {
            Cells::Borrowed(strip) => *strip,
            Cells::Codes(codes) => Strip::from_slice(codes),
            Cells::Bytes(bytes) => Strip::from_slice(bytes),
            Cells::Doubles(doubles) => Strip::from_slice(doubles),
            Cells::Integers(bits, dtype) => Strip::from_slice(bits).holding(*dtype),
            Cells::Chunked(chunks) => return Err(chunks),
        })
    }

    pub(super) fn dictionary(&self) -> Option<&Dictionary> {
        match &self.meaning {
            Meaning::Levels(dictionary) => Some(dictionary),
            _ => None,
        }
    }

    /// The name that a value has as a level.
    pub(super) fn name_of(&self, id: LevelId) -> Result<String> {
        match &self.meaning {
            Meaning::Levels(dictionary) => memory::copy_text(dictionary.name(id)),
            Meaning::Time(scale) => Ok(scale.text(id)),
            _ => Ok(id_text(id)),
        }
    }

    #[inline]
    fn for_chunks(
        &self,
        rows: Rows<'_>,
        out: &mut [f64],
        mut read: impl FnMut(&Chunk<'_>, Rows<'_>, &mut [f64]),
    ) {
        match self.whole() {
            Ok(strip) => read(&Chunk::without_nulls(strip), rows, out),
            Err(chunks) => chunks.split(rows, out, &mut read),
        }
    }

    /// Fills `out` with `read` of each exact value, or with NaN where it is missing.
    #[inline]
    pub(super) fn read_with(
        &self,
        rows: Rows<'_>,
        out: &mut [f64],
        mut read: impl FnMut(LevelId) -> f64,
    ) {
        self.for_chunks(rows, out, |chunk, rows, out| {
            chunk.values.read_cells(rows, out);
            let (dtype, has_nulls) = (chunk.values.dtype(), chunk.validity.has_nulls());
            for (at, slot) in out.iter_mut().enumerate() {
                let id = dtype.cell_id(*slot);
                let is_missing = id.nearest.is_nan()
                    || Some(id) == self.missing
                    || (has_nulls && chunk.validity.is_null(rows.at(at)));
                *slot = if is_missing { f64::NAN } else { read(id) };
            }
        });
    }

    /// The first row whose value is not missing and passes `test`, with that value.
    pub(super) fn find(&self, mut test: impl FnMut(LevelId) -> bool) -> Option<(usize, LevelId)> {
        let (rows, mut block) = (self.rows(), [0.0; BLOCK_ROWS]);
        // The first row often settles it, and is read alone.
        let mut starts = (0..rows.min(1)).chain((1..rows).step_by(BLOCK_ROWS));
        starts.find_map(|first| {
            let len = if first == 0 {
                1
            } else {
                BLOCK_ROWS.min(rows - first)
            };
            let block = &mut block[..len];
            let mut found = None;
            self.read_with(Rows::From(first), block, |id| {
                match found.is_none() && test(id) {
                    true => found.insert(id).nearest,
                    false => f64::NAN,
                }
            });
            let id = found?;
            Some((first + block.iter().position(|mark| !mark.is_nan())?, id))
        })
    }

    /// Whether any row has a value. A blank name is none.
    pub(super) fn has_values(&self) -> bool {
        let dictionary = self.dictionary();
        let is_value = |id| dictionary.is_none_or(|all| !names::trim(all.name(id)).is_empty());
        self.find(is_value).is_some()
    }

    /// Fills `out` with the nearest doubles, or with NaN where a value is missing.
    pub(super) fn read_numbers(&self, rows: Rows<'_>, out: &mut [f64]) {
        let dtype = self.dtype();
        if self.missing.is_some() && !dtype.cell_is_value() {
            return self.read_with(rows, out, |id| id.nearest);
        }
        self.for_chunks(rows, out, |chunk, rows, out| {
            chunk.values.read_cells(rows, out);
            if !dtype.cell_is_value() {
                out.iter_mut()
                    .for_each(|slot| *slot = dtype.cell_value(*slot));
            } else if let Some(missing) = self.missing {
                for slot in &mut *out {
                    *slot = if *slot == missing.nearest {
                        f64::NAN
                    } else {
                        *slot
                    };
                }
            }
            chunk.validity.blank_nulls(rows, out);
        });
    }
}

/// The bytes of a text cell, if they are text.
pub(super) fn cell_text(bytes: &[u8], row: usize) -> Result<&str> {
    let text = str::from_utf8(bytes).map_err(|_| {
        let text = brief(bytes[..bytes.len().min(100)].escape_ascii());
        Error::Data(format!("row {row} is not UTF-8: '{text}'"))
    })?;
    if text.contains('\0') {
        return Err(Error::Data(format!("row {row} has a NUL in its text")));
    }
    Ok(text)
}

impl Dictionary {
    /// Where the name of a code is, if it has one.
    #[inline]
    pub fn index(&self, code: f64) -> Option<usize> {
        super::rule::index_below(code - self.first_code as f64, self.names.len())
    }

    /// The name of a code, or "".
    pub fn name(&self, code: LevelId) -> &str {
        self.index(code.nearest)
            .map_or("", |index| &self.names[index])
    }
}
