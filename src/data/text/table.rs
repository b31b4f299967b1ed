//! Gathers a file's blocks into columns, and those into a data set.

use super::convert::{Format, Piece};
use super::date::SECONDS;
use super::roles::{Field, Role, Want};
use super::{decide, facts};
use crate::data::borrowed::Rows;
use crate::data::column::{Cells, Column, MISSING_CODE, Order, Verdict};
use crate::data::names::NameList;
use crate::data::time::TimeScale;
use crate::data::{Dataset, Element, Field as RowField, rule};
use crate::model::{Feature, Kind, Levels};
use crate::{Result, memory, sort};
use std::sync::Arc;

/// The cells of one column, as they were written.
#[derive(Debug, Default)]
pub struct Texts {
    text: String,
    ends: Vec<usize>,
}

impl Texts {
    pub(super) fn push(&mut self, cell: &str) -> Result<()> {
        let bytes = self.text.len() + cell.len();
        (self.text.try_reserve(cell.len())).map_err(|_| crate::Error::Memory { bytes })?;
        self.text.push_str(cell);
        memory::push(&mut self.ends, bytes)
    }

    /// The cell of a row.
    pub fn get(&self, row: usize) -> &str {
        let start = row.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.text[start..self.ends[row]]
    }

    /// Each cell in turn.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> {
        (0..self.ends.len()).map(|row| self.get(row))
    }
}

/// The rows of one field so far.
pub struct Store {
    numbers: Vec<f64>,
    codes: Vec<u32>,
    names: NameList,
}

impl Store {
    /// With room for so many rows.
    pub fn new(field: &Field, rows: usize) -> Result<Self> {
        let is_text = field.format == Format::Text;
        let declared = field.known.as_slice();
        let declared = if field.want == Want::Ordered {
            declared
        } else {
            &[]
        };
        Ok(Store {
            names: NameList::new("level", declared)?,
            numbers: memory::with_capacity(if is_text { 0 } else { rows })?,
            codes: memory::with_capacity(if is_text { rows } else { 0 })?,
        })
    }

    /// Adds a piece's names, and its rows if they are kept.
    pub fn add(&mut self, piece: &Piece, keeps_rows: bool) -> Result<()> {
        let places = piece.names.iter().map(|name| self.names.insert(name));
        let places = memory::try_collect(places)?;
        if !keeps_rows {
            return Ok(());
        }
        let place = |&code: &u32| places.get(code as usize).copied().unwrap_or(MISSING_CODE);
        memory::extend(&mut self.codes, piece.codes.iter().map(place))?;
        memory::extend(&mut self.numbers, piece.numbers.iter().copied())
    }

    /// Only a whole feature `is_judged` by its names.
    pub fn into_column(self, field: &Field, is_judged: bool) -> Column<'static> {
        let Store {
            numbers,
            codes,
            names,
        } = self;
        let times = |numbers, is_duration| {
            let scale = TimeScale {
                is_duration,
                ..SECONDS
            };
            Column::new(Cells::Doubles(Arc::new(numbers)), None).with_time(scale)
        };
        let integers = |numbers, dtype, missing| {
            Column::new(Cells::Integers(Arc::new(numbers), dtype), Some(missing)).by_name()
        };
        match field.format {
            Format::Number(_) => Column::new(Cells::Doubles(Arc::new(numbers)), None).by_name(),
            Format::Signed => integers(numbers, i64::DTYPE, i64::MIN.to_id()),
            Format::Unsigned => integers(numbers, u64::DTYPE, u64::MAX.to_id()),
            Format::Time(_) => times(numbers, false),
            Format::Duration => times(numbers, true),
            Format::Text => {
                let names = names.into_names();
                let doubt = is_judged.then(|| decide::doubt(field, &names)).flatten();
                let verdict = doubt.map_or(Verdict::Levels, Verdict::Refused);
                let order = match field.want {
                    Want::Ordered => Order::Rising,
                    _ => Order::None,
                };
                Column::judged(codes, names, order, verdict)
            }
        }
    }
}

/// The classes' names: the known ones, and then the others sorted. Also each row's place among them.
fn classes(column: &Column<'_>, known: &[String]) -> Result<(Vec<String>, Vec<f64>)> {
    let names = column.dictionary().map_or(&[][..], |it| &it.names);
    let mut all = memory::copy_texts(known.iter().map(String::as_str))?;
    let feature = Feature {
        kind: Kind::Categorical(Levels::Names(all)),
        zero_is_missing: false,
    };
    let mut places = rule::read_names(&feature, names)?;
    all = memory::copy_texts(known.iter().map(String::as_str))?;
    let mut new = memory::collect((0..names.len()).filter(|&code| places[code].is_nan()))?;
    sort::by_key(&mut new, |&code| &names[code]);
    for code in new {
        places[code] = all.len() as f64;
        memory::push(&mut all, memory::copy_text(&names[code])?)?;
    }
    let mut values = memory::filled(column.rows(), 0.0)?;
    column.read_with(Rows::From(0), &mut values, |code| {
        places[code.nearest as usize]
    });
    Ok((all, values))
}

/// Sets the labels, the weights and so on. `known` has a model's names for its classes.
pub fn set_fields(
    data: &mut Dataset<'_>,
    mut columns: Vec<(&Field, Column<'_>)>,
    known: &[String],
) -> Result<()> {
    while let Some(&(field, _)) = columns.last() {
        let same = columns
            .iter()
            .rev()
            .take_while(|it| it.0.role == field.role)
            .count();
        let columns = columns.split_off(columns.len() - same);
        let (Role::Rows(role), column) = (field.role, &columns[0].1) else {
            continue;
        };
        let is_label = role == RowField::Label;
        if field.format == Format::Text {
            let declared = if field.want == Want::Ordered {
                field.known.as_slice()
            } else {
                known
            };
            let (names, values) = classes(column, if is_label { declared } else { &[] })?;
            data.set_owned(role, values)?;
            if is_label {
                data.set_class_names(&names)?;
            }
            continue;
        }
        if role == RowField::Group {
            data.set_groups(column)?;
            continue;
        }
        let truths = facts::TRUTH.map(|truth| field.evidence.first(truth));
        if let [Some(no), Some(yes)] = truths
            && is_label
            && field.want == Want::Any
            && !field.evidence.has(facts::NOT_BINARY)
        {
            data.set_class_names(&[&no.text, &yes.text])?;
        }
        let mut values = memory::table(data.rows(), same, 0.0)?;
        for (at, (_, column)) in columns.iter().enumerate() {
            let mut slots = values.iter_mut().skip(at).step_by(same);
            let mut block = [0.0; 256];
            for first in (0..data.rows()).step_by(block.len()) {
                let block = &mut block[..(data.rows() - first).min(256)];
                column.read_numbers(Rows::From(first), block);
                (block.iter().zip(&mut slots)).for_each(|(value, slot)| *slot = *value);
            }
        }
        data.set_owned(
            if is_label && same > 1 {
                RowField::Labels
            } else {
                role
            },
            values,
        )?;
    }
    Ok(())
}
