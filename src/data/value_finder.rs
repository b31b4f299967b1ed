//! Finds the level of one number or time, or says why that is in doubt. Only errors allocate.

use super::column::{Column, Meaning};
use super::spelling::{SpelledLevels, Spelling};
use super::time::TimeScale;
use super::{Dtype, id_text, parse_id};
use crate::model::{Feature, LevelId, Levels};
use crate::suggest::brief;
use crate::{Error, Result};
use std::fmt;
use std::io::{Cursor, Write};

/// Finds the named level that spells a value.
pub(super) struct ValueFinder {
    levels: SpelledLevels,
    spelling: Spelling,
    dtype: Dtype,
    scale: Option<TimeScale>,
}

impl ValueFinder {
    /// For numbers of `dtype`, which are times if they have a `scale`.
    pub fn new(known: &[String], dtype: Dtype, scale: Option<TimeScale>) -> Result<Self> {
        let spelling = match scale {
            None => Spelling::Number,
            Some(scale) if scale.is_duration => Spelling::Duration,
            Some(_) => Spelling::Time,
        };
        Ok(ValueFinder {
            levels: SpelledLevels::new(known, spelling)?,
            spelling,
            dtype,
            scale,
        })
    }

    fn value_in_names(&self, value: LevelId) -> Option<LevelId> {
        if let Some(scale) = self.scale {
            let text = format_args!("{}", scale.shown(value));
            return reread(text, &|text| self.spelling.read(text));
        }
        if value.nearest.fract() == 0.0 || !self.levels.find(value).is_empty() {
            return Some(value);
        }
        // A name has the digits of the float it came from, or R's 15 digits of a double.
        match self.dtype {
            Dtype::F32 => reread(format_args!("{:e}", value.nearest as f32), &parse_id),
            _ => reread(format_args!("{:.14e}", value.nearest), &parse_id),
        }
    }

    /// A value that no level spells is a new level if all levels are such values. Beside words it
    /// is more likely a code, or another column.
    pub fn code(&self, known: &[String], value: LevelId) -> Result<f64> {
        let found = (self.value_in_names(value)).map_or(&[][..], |value| self.levels.find(value));
        let cause = match (found, self.levels.word) {
            ([], None) => return Ok(f64::NAN),
            ([(_, code)], _) => return Ok(f64::from(*code)),
            ([], Some(word)) => format!(
                "but the model was fitted on text or levels such as '{}': pass their names. Only an array without column names takes codes",
                brief(&known[word])
            ),
            ([one, other, ..], _) => {
                let [one, other] = [one, other].map(|level| brief(&known[level.1 as usize]));
                format!("which may be the level '{one}' or '{other}': pass the column as text")
            }
        };
        let text = match self.scale {
            Some(scale) => scale.text(value),
            None => format!("the number {}", id_text(value)),
        };
        Err(Error::Data(format!("the data has {text}, {cause}")))
    }
}

/// Writes a value, and reads it back. No number or time takes more than 32 bytes.
fn reread(text: fmt::Arguments<'_>, read: &dyn Fn(&str) -> Option<LevelId>) -> Option<LevelId> {
    let mut room = Cursor::new([0; 64]);
    room.write_fmt(text).ok()?;
    read(str::from_utf8(&room.get_ref()[..room.position() as usize]).ok()?)
}

/// Floats for a feature of ids that are too long for them. One gap turns a column of integers into
/// floats, in which a long id becomes its neighbour.
#[derive(Clone, Copy)]
pub(super) struct CoarseFloats {
    least: f64,
    round: fn(f64) -> f64,
}

fn ids(feature: &Feature) -> &[LevelId] {
    match feature.kind.levels() {
        Some(Levels::Ids(ids)) => ids,
        _ => &[],
    }
}

impl CoarseFloats {
    /// `None` if the column can confuse no ids.
    pub fn new(feature: &Feature, column: &Column<'_>) -> Option<Self> {
        let (digits, round): (_, fn(f64) -> f64) = match (&column.meaning, column.dtype()) {
            (Meaning::Numbers { .. }, Dtype::F32) => {
                (f32::MANTISSA_DIGITS, |id| f64::from(id as f32))
            }
            (Meaning::Numbers { .. }, Dtype::F64) => (f64::MANTISSA_DIGITS, |id| id),
            _ => return None,
        };
        let (ids, least) = (ids(feature), (1_u64 << digits) as f64);
        let mut ends = ids.first().into_iter().chain(ids.last());
        (ends.any(|id| id.nearest.abs() >= least)).then_some(CoarseFloats { least, round })
    }

    /// Whether an id other than the value itself rounds to it.
    pub fn confuses(self, feature: &Feature, value: LevelId) -> bool {
        let (ids, round) = (ids(feature), self.round);
        let from = &ids[ids.partition_point(|id| round(id.nearest) < value.nearest)..];
        let mut near = (from.iter()).take_while(|id| round(id.nearest) == value.nearest);
        value.nearest.abs() >= self.least && near.any(|id| *id != value)
    }
}

#[cold]
pub(super) fn too_coarse(row: usize, value: LevelId) -> Error {
    Error::Data(format!(
        "row {row} has the float {}, which is too coarse to tell the model's ids apart: pass them as integers",
        id_text(value)
    ))
}
