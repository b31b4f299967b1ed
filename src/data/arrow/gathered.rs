//! What the first pass over a stream keeps of one column.

use super::columns::MISSING_BOOLEAN;
use crate::data::borrowed::{Rows, Strip};
use crate::data::column::{BLOCK_ROWS, Cells, Column, MISSING_CODE, Meaning, Order, Verdict};
use crate::data::names::{NameList, trim};
use crate::data::numeric_text::refuse_amounts_at;
use crate::data::{Dtype, Element, order};
use crate::{Error, Result, memory};
use std::sync::Arc;

const UNSEEN: u32 = MISSING_CODE - 1;

/// The levels of a column in all batches so far, and its rows if they are kept.
pub struct Gathered {
    meaning: Meaning,
    has_values: bool,
    /// The names that rows have, each with the first such row.
    names: NameList,
    first_rows: Vec<usize>,
    /// An ordered column's dictionaries.
    lists: Vec<Vec<String>>,
    order: Order,
    codes: Vec<u32>,
    cells: Vec<f64>,
    /// 64-bit integers are kept as their bits, and other numbers as doubles.
    dtype: Dtype,
    is_boolean: bool,
}

impl Gathered {
    pub fn new(column: &Column<'_>) -> Self {
        Gathered {
            meaning: column.meaning.clone(),
            has_values: false,
            names: NameList::default(),
            first_rows: Vec::new(),
            lists: Vec::new(),
            order: column.dictionary().map_or(Order::None, |it| it.order),
            codes: Vec::new(),
            cells: Vec::new(),
            dtype: column.dtype(),
            is_boolean: column.is_boolean(),
        }
    }

    /// The 64-bit integer that stands for a null.
    fn gap(&self) -> u64 {
        if self.dtype == Dtype::I64 {
            i64::MIN as u64
        } else {
            u64::MAX
        }
    }

    /// Adds the batch that starts at row `first`.
    pub fn add(&mut self, column: &Column<'_>, first: usize, keeps_rows: bool) -> Result<()> {
        self.has_values = self.has_values || column.has_values();
        match (&self.meaning, &column.meaning) {
            (Meaning::Unreadable(_), _) => Ok(()),
            (_, Meaning::Unreadable(cause)) => {
                self.meaning =
                    Meaning::Unreadable(format!("in the batch from row {first}, {cause}"));
                Ok(())
            }
            (_, Meaning::Levels(_)) => self.add_levels(column, first, keeps_rows),
            _ if keeps_rows => self.add_numbers(column, first),
            _ => Ok(()),
        }
    }

    fn add_numbers(&mut self, column: &Column<'_>, first: usize) -> Result<()> {
        memory::resize(&mut self.cells, first + column.rows(), 0.0)?;
        let (gap, cells) = (f64::from_bits(self.gap()), &mut self.cells[first..]);
        if self.dtype.cell_is_value() {
            column.read_numbers(Rows::From(0), cells);
            return Ok(());
        }
        let mut values = memory::with_capacity(cells.len())?;
        column.read_with(Rows::From(0), cells, |id| {
            values.push(f64::from_bits(
                (id.nearest as i128 + i128::from(id.rest)) as u64,
            ));
            0.0
        });
        let mut values = values.into_iter();
        for cell in cells {
            *cell = if cell.is_nan() {
                gap
            } else {
                values.next().unwrap_or(gap)
            };
        }
        Ok(())
    }

    fn add_levels(&mut self, column: &Column<'_>, first: usize, keeps_rows: bool) -> Result<()> {
        let Some(dictionary) = column.dictionary() else {
            return Ok(());
        };
        if dictionary.order == Order::Unsettled {
            self.order = Order::Unsettled;
        }
        if self.order == Order::Rising && self.lists.last() != Some(&dictionary.names) {
            let names = memory::copy_texts(dictionary.names.iter().map(String::as_str))?;
            memory::push(&mut self.lists, names)?;
        }
        let mut places = memory::filled(dictionary.names.len(), UNSEEN)?;
        let mut block = [0.0; BLOCK_ROWS];
        for start in (0..column.rows()).step_by(BLOCK_ROWS) {
            let block = &mut block[..BLOCK_ROWS.min(column.rows() - start)];
            column.read_numbers(Rows::From(start), block);
            for (row, &code) in (first + start..).zip(&*block) {
                let index = dictionary.index(code);
                if let Some(index) = index.filter(|&index| places[index] == UNSEEN) {
                    places[index] = match trim(&dictionary.names[index]) {
                        "" => MISSING_CODE,
                        name => self.names.insert(name)?,
                    };
                    memory::resize(&mut self.first_rows, self.names.as_slice().len(), row)?;
                }
                if keeps_rows {
                    memory::push(&mut self.codes, index.map_or(MISSING_CODE, |it| places[it]))?;
                }
            }
        }
        Ok(())
    }

    /// The rows that were kept.
    pub fn into_column(self, rows: usize) -> Result<Column<'static>> {
        let gap = self.dtype.cell_id(f64::from_bits(self.gap()));
        let column = match self.meaning {
            Meaning::Unreadable(_) => Column::from_strip(Strip::missing(rows), None),
            Meaning::Levels(_) => {
                return Ok(Column::from_codes(
                    self.codes,
                    self.names.into_names(),
                    Order::None,
                ));
            }
            _ if self.is_boolean => {
                let byte = |cell: &f64| {
                    if cell.is_nan() {
                        MISSING_BOOLEAN
                    } else {
                        *cell as u8
                    }
                };
                let bytes = memory::collect(self.cells.iter().map(byte))?;
                Column::new(Cells::Bytes(Arc::new(bytes)), Some(MISSING_BOOLEAN.to_id()))
            }
            _ if self.dtype.cell_is_value() => {
                Column::new(Cells::Doubles(Arc::new(self.cells)), None)
            }
            _ => Column::new(Cells::Integers(Arc::new(self.cells), self.dtype), Some(gap)),
        };
        Ok(column.meaning(self.meaning))
    }

    /// See [`Column::digest`].
    pub fn into_digest(self) -> Result<Column<'static>> {
        let Meaning::Levels(first) = &self.meaning else {
            return Column::digest(self.meaning, self.has_values);
        };
        let is_open = first.verdict == Verdict::Open && self.order == Order::None;
        let lists = memory::collect(self.lists.iter().map(Vec::as_slice))?;
        let (names, order) = match (self.order, order::merge(&lists)?) {
            (Order::None, _) => (self.names.into_names(), Order::None),
            (Order::Rising, Some(names)) => (names, Order::Rising),
            _ => (self.names.into_names(), Order::Unsettled),
        };
        let mut digest =
            Column::digest(Column::from_codes(Vec::new(), names, order).meaning, true)?;
        let verdict = match digest.dictionary().filter(|_| is_open) {
            Some(names) => refuse_amounts_at(&digest, names, &|at| self.first_rows[at]),
            None => Ok(()),
        };
        if let Meaning::Levels(dictionary) = &mut digest.meaning
            && let Some(dictionary) = Arc::get_mut(dictionary)
        {
            dictionary.verdict = match verdict {
                Err(Error::Data(cause)) => Verdict::Refused(cause),
                other => other.map(|()| Verdict::Levels)?,
            };
        }
        Ok(digest)
    }
}
