//! How a column of one sort is read for a feature of another, or why it cannot be.

use super::borrowed::Rows;
use super::column::{Column, Dictionary, Meaning};
use super::names::LevelFinder;
use super::spelling::{Spelling, are_plain_integers};
use super::time::TimeScale;
use super::value_finder::{CoarseFloats, ValueFinder, too_coarse};
use super::{Dtype, Element, Inputs, Storage, id_text, levels, names, rule};
use crate::model::{Feature, Kind, LevelId, Levels};
use crate::params::FeatureRef;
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
            // Each batch is bound anew. These serve only to say that no level is the absent value.
            Storage::Stream(_) => {
                for (index, feature) in features {
                    let is_text = matches!(feature.kind.levels(), Some(Levels::Names(_)));
                    keep(index, Ok(is_text.then_some(Reading::Missing)))?;
                }
            }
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

/// What a sort of column is to a feature, whatever its values.
pub(super) enum Approach<'f> {
    /// The rule for plain arrays.
    Plain,
    Missing,
    /// Any value is an error, which calls the column this.
    Refuse(&'static str),
    Seconds(TimeScale),
    /// A value finds the one of these levels that spells it.
    Spelled(&'f [String], Option<TimeScale>),
    Names,
}

pub(super) fn approach<'f>(
    feature: &'f Feature,
    meaning: &Meaning,
    is_named: bool,
) -> Result<Approach<'f>> {
    let (kind, levels) = (&feature.kind, feature.kind.levels());
    Ok(match (meaning, levels) {
        (Meaning::Numbers { by_name }, _)
            if !(is_named || *by_name) || takes_named_numbers(feature) =>
        {
            Approach::Plain
        }
        (Meaning::Unreadable(cause), _) => return Err(Error::Data(cause.clone())),
        (_, Some(levels)) if levels.count() == 0 => Approach::Missing,

        (Meaning::Numbers { .. }, Some(Levels::Names(known))) => Approach::Spelled(known, None),
        (Meaning::Numbers { .. }, _) => Approach::Refuse("plain numbers"),

        (Meaning::Time(scale), _) if scale.kind() == *kind => Approach::Seconds(*scale),
        (Meaning::Time(scale), Some(Levels::Names(known))) => {
            Approach::Spelled(known, Some(*scale))
        }
        (Meaning::Time(scale), _)
            if scale.as_stored && (*kind == Kind::Untyped || levels.is_some()) =>
        {
            Approach::Plain
        }
        (Meaning::Time(scale), _) => Approach::Refuse(describe(&scale.kind())),

        (Meaning::Levels(_), None | Some(Levels::Codes(_))) => Approach::Refuse("text or levels"),
        (Meaning::Levels(_), Some(_)) => Approach::Names,
    })
}

/// `None` is the rule for plain arrays. `values` finds the column's distinct values.
fn choose(
    feature: &Feature,
    column: &Column<'_>,
    is_named: bool,
    values: &dyn Fn() -> Result<Vec<LevelId>>,
) -> Result<Option<Reading>> {
    let refuse = |held: &str| match column.has_values() {
        true => Err(mismatch(held, feature)),
        false => Ok(Reading::Missing),
    };
    if let Some(coarse) = CoarseFloats::new(feature, column)
        && let Some((row, value)) = column.find(|value| coarse.confuses(feature, value))
    {
        return Err(too_coarse(row, value));
    }
    let has_ids = matches!(feature.kind.levels(), Some(Levels::Ids(_)));
    let reading = match approach(feature, &column.meaning, is_named)? {
        Approach::Plain => return Ok(None),
        Approach::Missing => Ok(Reading::Missing),
        Approach::Refuse(held) => refuse(held),
        Approach::Seconds(scale) => Ok(Reading::Seconds(scale)),
        Approach::Spelled(known, None) => look_up_numbers(known, values()?, column.dtype()),
        Approach::Spelled(known, scale) => look_up(known, values()?, column.dtype(), scale),
        Approach::Names => match column.dictionary() {
            Some(dictionary) if !(has_ids && is_words(column, dictionary)) => {
                rule::read_names(feature, &dictionary.names).map(Reading::Recode)
            }
            _ => refuse("only words"),
        },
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

pub(super) fn mismatch(held: &str, feature: &Feature) -> Error {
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
    look_up(known, values, dtype, None)
}

fn look_up(
    known: &[String],
    values: Vec<LevelId>,
    dtype: Dtype,
    scale: Option<TimeScale>,
) -> Result<Reading> {
    let finder = ValueFinder::new(known, dtype, scale)?;
    let codes = memory::try_collect(values.iter().map(|&value| finder.code(known, value)))?;
    Ok(Reading::Lookup(values, codes))
}
