//! Makes a column from its slice of each batch. Numbers, times and shared dictionaries stay in place.

use super::array::{Slice, malformed};
use super::types::{self, Type};
use crate::data::borrowed::{Rows, Strip};
use crate::data::chunks::{Chunk, Chunks, Owner};
use crate::data::column::{Cells, Column, MISSING_CODE, Order};
use crate::data::{Dtype, Element, order};
use crate::{Error, Result, memory};
use foldhash::HashMap;
use std::sync::Arc;

pub const MISSING_BOOLEAN: u8 = 2;

fn total_rows(slices: &[Slice<'_>]) -> usize {
    slices.iter().map(|slice| slice.len).sum()
}

pub fn plain(kind: Type, slices: &[Slice<'_>], owner: &Owner) -> Result<Column<'static>> {
    let doubles = |width: usize, read: &dyn Fn(&[u8]) -> Option<f64>| {
        let values = convert(slices, f64::NAN, |slice, row| {
            read(&slice.fixed(width)?[row * width..][..width])
                .ok_or_else(|| Error::Data("it has a decimal of over 38 digits".into()))
        })?;
        Ok(Column::new(Cells::Doubles(Arc::new(values)), None).by_name())
    };
    match kind {
        Type::Null => Ok(Column::from_strip(Strip::missing(total_rows(slices)), None)),
        Type::Number(dtype) => Ok(in_place(dtype, slices, owner)?.by_name()),
        Type::Time(dtype, scale) => Ok(in_place(dtype, slices, owner)?.with_time(scale)),
        Type::Boolean => {
            let read = |slice: &Slice<'_>, row| Ok(slice.bits(1)?.get(row).into());
            let bytes = Arc::new(convert(slices, MISSING_BOOLEAN, read)?);
            Ok(Column::new(Cells::Bytes(bytes), Some(MISSING_BOOLEAN.to_id())).by_name())
        }
        Type::Half => doubles(2, &|bytes| {
            Some(types::half(u16::from_ne_bytes(*bytes.first_chunk()?)))
        }),
        Type::Decimal { bytes, scale } => doubles(bytes, &|bytes| types::decimal(bytes, scale)),
        Type::Text(offsets) => text(Some(offsets), slices),
        Type::TextView => text(None, slices),
    }
}

fn in_place(dtype: Dtype, slices: &[Slice<'_>], owner: &Owner) -> Result<Column<'static>> {
    let mut chunks = memory::with_capacity(slices.len())?;
    for slice in slices {
        let (values, validity) = (slice.numbers(dtype)?, slice.validity);
        chunks.push(Chunk { values, validity });
    }
    let chunks = Chunks::new(dtype, chunks, owner.clone())?;
    Ok(Column::new(Cells::Chunked(Arc::new(chunks)), None))
}

fn convert<T: Copy>(
    slices: &[Slice<'_>],
    null: T,
    read: impl Fn(&Slice<'_>, usize) -> Result<T>,
) -> Result<Vec<T>> {
    let mut values = memory::with_capacity(total_rows(slices))?;
    for slice in slices {
        for row in 0..slice.len {
            values.push(match slice.validity.is_null(row) {
                true => null,
                false => read(slice, row)?,
            });
        }
    }
    Ok(values)
}

fn text(offsets: Option<Dtype>, slices: &[Slice<'_>]) -> Result<Column<'static>> {
    let mut texts = memory::with_capacity(slices.len())?;
    for slice in slices {
        texts.push(slice.texts(offsets)?);
    }
    Column::encode(&mut texts.into_iter().flatten(), total_rows(slices), None)
}

/// The name of each entry of a dictionary, or "" for a null one.
fn entry_names(kind: Type, entries: Slice<'_>, owner: &Owner) -> Result<Vec<String>> {
    let column = plain(kind, &[entries], owner)?;
    let mut names = memory::with_capacity(entries.len)?;
    for row in 0..entries.len {
        let mut name = Ok(String::new());
        column.read_with(Rows::From(row), &mut [0.0], |value| {
            name = match kind {
                Type::Boolean => Ok((value.nearest == 1.0).to_string()),
                _ => column.name_of(value),
            };
            0.0
        });
        names.push(name?);
    }
    Ok(names)
}

/// A column of indices into a dictionary of `kind`, which each batch may replace.
pub fn coded(
    indices: Type,
    kind: Type,
    order: Order,
    slices: &[Slice<'_>],
    owner: &Owner,
) -> Result<Column<'static>> {
    let dtype = match indices {
        Type::Number(dtype) if !matches!(dtype, Dtype::F32 | Dtype::F64) => dtype,
        _ => return Err(malformed("a dictionary's indices are not integers")),
    };
    // Each dictionary, with the number of consecutive slices that have it.
    let mut runs: Vec<(Vec<String>, usize)> = memory::with_capacity(slices.len())?;
    let mut previous: Option<Slice<'_>> = None;
    for slice in slices {
        let entries = slice.dictionary()?;
        let is_same = previous
            .replace(entries)
            .is_some_and(|last| last.is_same(&entries));
        let names = (!is_same)
            .then(|| entry_names(kind, entries, owner))
            .transpose()?;
        match (runs.last_mut(), names) {
            (Some(run), None) => run.1 += 1,
            (Some(run), Some(names)) if run.0 == names => run.1 += 1,
            (_, names) => runs.push((names.unwrap_or_default(), 1)),
        }
    }
    if runs.len() <= 1 {
        let names = runs.first().map_or(&[][..], |run| &run.0);
        return in_place(dtype, slices, owner)?.coded(names, 0, order);
    }
    unify(dtype, &runs, order, slices)
}

/// Recodes slices with several dictionaries into one.
fn unify(
    dtype: Dtype,
    runs: &[(Vec<String>, usize)],
    order: Order,
    mut slices: &[Slice<'_>],
) -> Result<Column<'static>> {
    let lists = memory::collect(runs.iter().map(|run| &run.0[..]))?;
    let (merged, order) = match order {
        Order::None => (Vec::new(), order),
        _ => order::merge(&lists)?.map_or((Vec::new(), Order::Unsettled), |all| (all, order)),
    };
    let mut places: HashMap<&str, u32> = HashMap::default();
    let mut all = Vec::new();
    for name in merged.iter().chain(lists.iter().copied().flatten()) {
        memory::reserve_entries(&mut places, 1)?;
        memory::reserve(&mut all, 1)?;
        places.entry(name).or_insert_with(|| {
            all.push(name.as_str());
            all.len() as u32 - 1
        });
    }
    let mut codes = memory::with_capacity(total_rows(slices))?;
    for (names, count) in runs {
        let recoded = memory::collect(names.iter().map(|name| places[name.as_str()]))?;
        let run = slices.split_off(..*count).unwrap_or_default();
        codes.extend(convert(run, MISSING_CODE, |slice, row| {
            let index = usize::try_from(slice.numbers(dtype)?.integer(row)).ok();
            let code = index.and_then(|index| recoded.get(index).copied());
            code.ok_or_else(|| Error::Data("an index lies outside its dictionary".into()))
        })?);
    }
    Ok(Column::from_codes(
        codes,
        memory::copy_texts(all.into_iter())?,
        order,
    ))
}
