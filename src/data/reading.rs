//! How a column of one sort is read for a feature of another, or why it cannot be.

use super::borrowed::Rows;
use super::column::{Column, Dictionary, Meaning};
use super::names::LevelFinder;
use super::spelling::{SpelledLevels, Spelling, are_plain_integers};
use super::time::TimeScale;
use super::{Dtype, Element, Inputs, Storage, id_text, levels, names, parse_id, rule};
use crate::model::{Feature, Kind, LevelId, Levels};
use crate::params::FeatureRef;
use crate::suggest::brief;
use crate::threads::Team;
use crate::{Error, Result, memory};

/// Turns a column's cells into a feature's values, where the rule for plain arrays does not.
#[derive(Debug)]
pub(super) enum Reading {
    Missing,
    Seconds(TimeScale),
    /// The model's code for each name in the column's dictionary.
    Recode(Vec<f64>),
    /// The column's distinct values, ascending, and the model's code for each.
    Lookup(Vec<LevelId>, Vec<f64>),
}

impl Reading {
    /// One cell of a column that has no dictionary.
    #[inline]
    pub fn value(&self, cell: LevelId) -> f64 {
        match self {
            Reading::Missing | Reading::Recode(_) => f64::NAN,
            Reading::Seconds(scale) => scale.seconds(cell),
            Reading::Lookup(values, codes) => {
                rule::find_id(values, cell).map_or(f64::NAN, |index| codes[index])
            }
        }
    }

    pub fn read(&self, column: &Column<'_>, rows: Rows<'_>, out: &mut [f64]) {
        match (self, column.dictionary()) {
            (Reading::Missing, _) => out.fill(f64::NAN),
            (Reading::Recode(codes), Some(dictionary)) => {
                column.read_numbers(rows, out);
                for slot in out {
                    *slot = (dictionary.index(*slot)).map_or(f64::NAN, |index| codes[index]);
                }
            }
            _ => column.read_with(rows, out, |cell| self.value(cell)),
        }
    }
}

impl Inputs<'_> {
    pub(super) fn choose_readings(&self) -> Result<Vec<(u32, Reading)>> {
        let (data, team) = (self.data, &Team::new(1, None));
        let (is_named, mut readings) = (data.names.is_some(), Vec::new());
        let features = (0..).zip(&self.schema.features);
        let mut keep = |index: u32, reading: Result<Option<Reading>>| {
            if let Some(reading) = reading.map_err(|error| self.blame(index as usize, error))? {
                memory::reserve(&mut readings, 1)?;
                readings.push((index, reading));
            }
            Ok::<_, Error>(())
        };
        match &data.storage {
            Storage::Dense(_) | Storage::Sparse(_) if !is_named => {}
            Storage::Dense(_) | Storage::Table(_) => {
                for (index, feature) in features {
                    let column = data.column(self.column_of(index as usize));
                    let values = || levels::distinct_values(&column, data.picked(), team);
                    keep(index, choose(feature, &column, is_named, &values))?;
                }
            }
            Storage::Sparse(matrix) => {
                let features = features.filter(|(_, feature)| !takes_named_numbers(feature));
                let cols =
                    (features.clone()).map(|(index, _)| self.column_of(index as usize) as u32);
                let absent = (!self.schema.absent_is_missing).then(|| 0.to_id());
                let found = data.sparse_values(matrix, &memory::collect(cols)?, absent, team)?;
                for ((index, feature), values) in features.zip(found) {
                    let reading = match feature.kind.levels() {
                        Some(Levels::Names(known)) => {
                            look_up_numbers(known, values, matrix.values.dtype())
                        }
                        _ if values.is_empty() => Ok(Reading::Missing),
                        _ => Err(mismatch("plain numbers", feature)),
                    };
                    keep(index, reading.map(Some))?;
                }
            }
        }
        Ok(readings)
    }

    /// Names the column by the model's name, if it has none of its own.
    fn blame(&self, feature: usize, error: Error) -> Error {
        match error {
            Error::Data(cause) if self.data.names.is_none() => {
                let column = FeatureRef::at(feature, &self.schema.names);
                Error::Data(format!("column {column}: {cause}"))
            }
            error => self.data.blame(self.column_of(feature), error),
        }
    }
}

/// Whether a named column of numbers means to a feature what an unnamed one does.
fn takes_named_numbers(feature: &Feature) -> bool {
    !matches!(feature.kind, Kind::Time | Kind::Duration)
        && !matches!(feature.kind.levels(), Some(Levels::Names(_)))
}

/// `None` is the rule for plain arrays. `values` finds the column's distinct values.
fn choose(
    feature: &Feature,
    column: &Column<'_>,
    is_named: bool,
    values: &dyn Fn() -> Result<Vec<LevelId>>,
) -> Result<Option<Reading>> {
    let (kind, levels) = (&feature.kind, feature.kind.levels());
    let refuse = |held: &str| match column.has_values() {
        true => Err(mismatch(held, feature)),
        false => Ok(Reading::Missing),
    };
    if let (Meaning::Numbers { .. }, Some(Levels::Ids(ids))) = (&column.meaning, levels) {
        refuse_rounded_ids(column, ids)?;
    }
    let reading = match (&column.meaning, levels) {
        (Meaning::Numbers { by_name }, _)
            if !(is_named || *by_name) || takes_named_numbers(feature) =>
        {
            return Ok(None);
        }
        (Meaning::Unreadable(cause), _) => Err(Error::Data(cause.clone())),
        (_, Some(levels)) if levels.count() == 0 => Ok(Reading::Missing),

        (Meaning::Numbers { .. }, Some(Levels::Names(known))) => {
            look_up_numbers(known, values()?, column.dtype())
        }
        (Meaning::Numbers { .. }, _) => refuse("plain numbers"),

        (Meaning::Time(scale), _) if scale.kind() == *kind => Ok(Reading::Seconds(*scale)),
        (Meaning::Time(scale), Some(Levels::Names(known))) => {
            look_up_times(known, values()?, *scale)
        }
        (Meaning::Time(scale), _)
            if scale.as_stored && (*kind == Kind::Untyped || levels.is_some()) =>
        {
            return Ok(None);
        }
        (Meaning::Time(scale), _) => refuse(describe(&scale.kind())),

        (Meaning::Levels(_), None | Some(Levels::Codes(_))) => refuse("text or levels"),
        (Meaning::Levels(dictionary), Some(Levels::Ids(_))) if is_words(column, dictionary) => {
            refuse("only words")
        }
        (Meaning::Levels(dictionary), Some(_)) => {
            rule::read_names(feature, &dictionary.names).map(Reading::Recode)
        }
    };
    reading.map(Some)
}

fn describe(kind: &Kind) -> &'static str {
    match (kind, kind.levels()) {
        (Kind::Time, _) => "dates or times",
        (Kind::Duration, _) => "durations",
        (_, Some(Levels::Ids(_))) => "numeric ids",
        _ => "numbers",
    }
}

fn mismatch(held: &str, feature: &Feature) -> Error {
    Error::Data(match feature.kind.levels() {
        Some(Levels::Codes(_)) => format!(
            "the data has {held}, but the imported model's file holds no levels for it, and knows them only by code: pass the codes that it was trained on, as numbers"
        ),
        _ => format!(
            "the data has {held}, but the model was fitted on {}",
            describe(&feature.kind)
        ),
    })
}

/// One gap turns a column of integers into floats, in which a long id becomes its neighbour.
fn refuse_rounded_ids(column: &Column<'_>, ids: &[LevelId]) -> Result<()> {
    let (digits, round): (_, fn(f64) -> f64) = match column.dtype() {
        Dtype::F32 => (f32::MANTISSA_DIGITS, |id| f64::from(id as f32)),
        Dtype::F64 => (f64::MANTISSA_DIGITS, |id| id),
        _ => return Ok(()),
    };
    let is_long = |id: &LevelId| id.nearest.abs() >= (1_u64 << digits) as f64;
    if !ids.first().into_iter().chain(ids.last()).any(is_long) {
        return Ok(());
    }
    let rounded = column.find(|value| {
        let from = &ids[ids.partition_point(|id| round(id.nearest) < value.nearest)..];
        let mut near = from
            .iter()
            .take_while(|id| round(id.nearest) == value.nearest);
        is_long(&value) && near.any(|id| *id != value)
    });
    rounded.map_or(Ok(()), |(row, value)| {
        Err(Error::Data(format!(
            "row {row} has the float {}, which is too coarse to tell the model's ids apart: pass them as integers",
            id_text(value)
        )))
    })
}

/// Whether a column has several words and no number. One word may be how it marks a gap.
fn is_words(column: &Column<'_>, dictionary: &Dictionary) -> bool {
    let name = |code| names::trim(dictionary.name(code));
    let Some((_, first)) = column.find(|code| !name(code).is_empty()) else {
        return false;
    };
    let is_number = |code| Spelling::Number.read(name(code)).is_some();
    let is_another = |code| !name(code).is_empty() && name(code) != name(first);
    column.find(is_number).is_none() && column.find(is_another).is_some()
}

fn look_up_numbers(known: &[String], values: Vec<LevelId>, dtype: Dtype) -> Result<Reading> {
    if values.iter().all(|value| value.nearest.fract() == 0.0) && are_plain_integers(known) {
        let mut finder = LevelFinder::new(known, values.len())?;
        let code = |&value| Ok(finder.code(&id_text(value))?.map_or(f64::NAN, f64::from));
        let codes = memory::try_collect(values.iter().map(code))?;
        return Ok(Reading::Lookup(values, codes));
    }
    let levels = SpelledLevels::new(known, Spelling::Number)?;
    let value_in_names = |value: LevelId| {
        if !levels.find(value).is_empty() || value.nearest.fract() == 0.0 {
            return Some(value);
        }
        // A name has the digits of the float it came from, or R's 15 digits of a double.
        parse_id(&match dtype {
            Dtype::F32 => (value.nearest as f32).to_string(),
            _ => format!("{:.14e}", value.nearest),
        })
    };
    look_up(known, &levels, values, &value_in_names, &|value| {
        format!("the number {}", id_text(value))
    })
}

fn look_up_times(known: &[String], values: Vec<LevelId>, scale: TimeScale) -> Result<Reading> {
    let spelling = match scale.is_duration {
        true => Spelling::Duration,
        false => Spelling::Time,
    };
    let levels = SpelledLevels::new(known, spelling)?;
    let text = |value| scale.text(value);
    look_up(
        known,
        &levels,
        values,
        &|value| spelling.read(&text(value)),
        &text,
    )
}

/// Finds the level that spells each value. A value that none spells is a new level if all levels
/// are such values. Beside words it is more likely a code, or another column.
fn look_up(
    known: &[String],
    levels: &SpelledLevels,
    values: Vec<LevelId>,
    value_in_names: &dyn Fn(LevelId) -> Option<LevelId>,
    text: &dyn Fn(LevelId) -> String,
) -> Result<Reading> {
    let mut codes = memory::with_capacity(values.len())?;
    for &value in &values {
        let found = value_in_names(value).map_or(&[][..], |value| levels.find(value));
        let refuse = |cause| {
            Err(Error::Data(format!(
                "the data has {}, {cause}",
                text(value)
            )))
        };
        codes.push(match (found, levels.word) {
            ([], None) => f64::NAN,
            ([(_, code)], _) => f64::from(*code),
            ([], Some(word)) => {
                let word = brief(&known[word]);
                return refuse(format!(
                    "but the model was fitted on text or levels such as '{word}': pass their names. Only an array without column names takes codes"
                ));
            }
            ([one, other, ..], _) => {
                let [one, other] = [one, other].map(|level| brief(&known[level.1 as usize]));
                return refuse(format!(
                    "which may be the level '{one}' or '{other}': pass the column as text"
                ));
            }
        });
    }
    Ok(Reading::Lookup(values, codes))
}
