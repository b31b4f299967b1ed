//! One column of a table: numbers, codes with level names, or text.

use super::borrowed::{Rows, Strip};
use super::{Element, check_rows, id_text, names};
use crate::model::LevelId;
use crate::params::brief;
use crate::{Error, Result, memory};
use foldhash::HashMap;
use ndarray::ArrayView1;
use std::sync::Arc;

#[derive(Debug, Clone)]
enum Cells<'a> {
    Borrowed(Strip<'a>),
    /// Text is looked up once, when it is added, and kept as codes.
    Encoded(Arc<Vec<u32>>),
}

/// The names behind a column's codes. They may repeat or be blank, and are not trimmed.
#[derive(Debug)]
pub(super) struct Dictionary {
    pub names: Vec<String>,
    first_code: i64,
}

/// One column of a table.
#[derive(Debug, Clone)]
pub struct Column<'a> {
    cells: Cells<'a>,
    missing: Option<LevelId>,
    dictionary: Option<Arc<Dictionary>>,
}

const MISSING_CODE: u32 = u32::MAX;

impl<'a> Column<'a> {
    /// Borrows numbers. NaN is missing, and so is any value equal to `missing`.
    pub fn numbers<T: Element>(values: impl Into<ArrayView1<'a, T>>, missing: Option<T>) -> Self {
        Column::from_strip(Strip::from_view(values.into()), missing.map(T::to_id))
    }

    pub(crate) fn from_strip(values: Strip<'a>, missing: Option<LevelId>) -> Self {
        Column {
            cells: Cells::Borrowed(values),
            missing,
            dictionary: None,
        }
    }

    /// Makes a column of numbers a coded one, in which `first_code + i` stands for `levels[i]`.
    /// Every other value must be missing.
    pub fn with_levels(mut self, levels: &[impl AsRef<str>], first_code: i32) -> Result<Self> {
        check_rows(self.rows())?;
        let mut names = memory::with_capacity(levels.len())?;
        for level in levels {
            names.push(names::copy(level.as_ref())?);
        }
        let dictionary = Dictionary {
            names,
            first_code: first_code.into(),
        };
        let strip = self.strip();
        for row in 0..strip.len() {
            let id = strip.id(row);
            if dictionary.index(id.nearest).is_none() && !self.is_missing(id) {
                let (code, count) = (id_text(id), levels.len());
                return Err(Error::Data(format!(
                    "row {row} has code {code}, which is neither the missing value nor one of the {count} codes from {first_code} up"
                )));
            }
        }
        self.dictionary = Some(Arc::new(dictionary));
        Ok(self)
    }

    /// Reads UTF-8 text, which it does not borrow. White space around a value is ignored. `None`,
    /// blank text and text equal to `missing` are missing.
    pub fn text<'t, T: AsRef<[u8]> + ?Sized + 't>(
        values: impl IntoIterator<Item = Option<&'t T>>,
        missing: Option<&str>,
    ) -> Result<Self> {
        let mut values = values.into_iter().map(|value| value.map(T::as_ref));
        Column::encode(&mut values, missing.map(names::trim))
    }

    fn encode(
        values: &mut dyn Iterator<Item = Option<&[u8]>>,
        missing: Option<&str>,
    ) -> Result<Self> {
        check_rows(values.size_hint().0)?;
        let mut codes = memory::with_capacity(values.size_hint().0)?;
        let mut names = Vec::new();
        let mut seen: HashMap<&[u8], u32> = HashMap::default();
        for (row, value) in values.enumerate() {
            memory::reserve(&mut codes, 1)?;
            let Some(bytes) = value else {
                codes.push(MISSING_CODE);
                continue;
            };
            if let Some(&code) = seen.get(bytes) {
                codes.push(code);
                continue;
            }
            let text = str::from_utf8(bytes).map_err(|_| {
                let text = brief(bytes[..bytes.len().min(100)].escape_ascii());
                Error::Data(format!("row {row} is not UTF-8: '{text}'"))
            })?;
            let mut code = MISSING_CODE;
            if Some(names::trim(text)) != missing {
                code = names.len() as u32;
                memory::reserve(&mut names, 1)?;
                names.push(names::copy(text)?);
            }
            names::reserve(&mut seen, 1)?;
            seen.insert(bytes, code);
            codes.push(code);
        }
        Ok(Column {
            cells: Cells::Encoded(Arc::new(codes)),
            missing: None,
            dictionary: Some(Arc::new(Dictionary {
                names,
                first_code: 0,
            })),
        })
    }

    /// The number of values.
    pub fn rows(&self) -> usize {
        self.strip().len()
    }

    pub(super) fn strip(&self) -> Strip<'_> {
        match &self.cells {
            Cells::Borrowed(strip) => *strip,
            Cells::Encoded(codes) => Strip::from_slice(codes),
        }
    }

    pub(super) fn dictionary(&self) -> Option<&Dictionary> {
        self.dictionary.as_deref()
    }

    #[inline]
    fn is_missing(&self, id: LevelId) -> bool {
        id.nearest.is_nan() || Some(id) == self.missing
    }

    /// Fills `out` with `read` of each exact value, or with NaN where it is missing.
    #[inline]
    pub(super) fn read_with(
        &self,
        rows: Rows<'_>,
        out: &mut [f64],
        mut read: impl FnMut(LevelId) -> f64,
    ) {
        let strip = self.strip();
        strip.read_cells(rows, out);
        for slot in out {
            let id = strip.dtype().cell_id(*slot);
            *slot = if self.is_missing(id) {
                f64::NAN
            } else {
                read(id)
            };
        }
    }

    /// Whether it holds numbers that a double may not.
    pub(super) fn has_wide_numbers(&self) -> bool {
        self.dictionary.is_none() && !self.strip().dtype().cell_is_value()
    }

    /// Fills `out` with the nearest doubles, or with NaN where a value is missing.
    pub(super) fn read_numbers(&self, rows: Rows<'_>, out: &mut [f64]) {
        let strip = self.strip();
        let dtype = strip.dtype();
        if self.missing.is_some() && !dtype.cell_is_value() {
            return self.read_with(rows, out, |id| id.nearest);
        }
        strip.read_cells(rows, out);
        if !dtype.cell_is_value() {
            out.iter_mut()
                .for_each(|slot| *slot = dtype.cell_value(*slot));
        } else if let Some(missing) = self.missing {
            for slot in out {
                *slot = if *slot == missing.nearest {
                    f64::NAN
                } else {
                    *slot
                };
            }
        }
    }
}

impl Dictionary {
    /// Where the name of a code is, if it has one.
    #[inline]
    pub fn index(&self, code: f64) -> Option<usize> {
        super::rule::index_below(code - self.first_code as f64, self.names.len())
    }
}
