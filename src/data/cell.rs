//! Reads a column one cell at a time, each as a table of one row would. Whatever a table works out
//! when it meets a value is made ready beforehand, so only errors allocate.

use super::column::cell_text;
use super::names::trim;
use super::reading::{Approach, approach, mismatch};
use super::spelling::{SpelledLevels, Spelling};
use super::time::TimeScale;
use super::value_finder::{CoarseFloats, ValueFinder, too_coarse};
use super::{Inputs, rule};
use crate::model::{Feature, LevelId, Levels};
use crate::{Result, memory};
use foldhash::HashMap;

/// One value of a column.
#[derive(Clone, Copy)]
pub enum Cell<'a> {
    Missing,
    /// Not NaN.
    Number(LevelId),
    Text(&'a [u8]),
}

enum Step {
    /// The rule for plain arrays, which scoring applies.
    Itself,
    /// That rule for a feature with levels, applied here.
    Level(Option<CoarseFloats>),
    Missing,
    Refuse(&'static str),
    Seconds(TimeScale),
    Spelled(ValueFinder),
    SpelledId,
    Names {
        /// Levels as they are and trimmed, but for the mark of a missing value.
        codes: HashMap<Box<[u8]>, u32>,
        /// One for each of [`Spelling::ALL`].
        spelled: Vec<SpelledLevels>,
    },
}

/// Turns the cells of one column into the values of one feature.
pub struct CellReader {
    /// Which column of the data it reads.
    pub column: usize,
    step: Step,
    /// Trimmed text that means missing.
    missing: Option<String>,
}

fn level_names(feature: &Feature) -> &[String] {
    match feature.kind.levels() {
        Some(Levels::Names(names)) => names,
        _ => &[],
    }
}

/// Whether a [`CellReader`] gives the feature's codes. Otherwise it gives what a plain array holds.
pub fn gives_codes(feature: &Feature) -> bool {
    matches!(
        feature.kind.levels(),
        Some(Levels::Names(_) | Levels::Ids(_))
    )
}

fn name_codes(feature: &Feature, missing: Option<&str>) -> Result<HashMap<Box<[u8]>, u32>> {
    let known = level_names(feature);
    let mut finder = super::names::LevelFinder::new(known, known.len())?;
    let mut codes = HashMap::default();
    for name in known.iter().flat_map(|name| [name, trim(name)]) {
        let is_new = !codes.contains_key(name.as_bytes()) && Some(trim(name)) != missing;
        if let (true, Some(code)) = (is_new, finder.code(name)?) {
            memory::reserve_entries(&mut codes, 1)?;
            codes.insert(memory::copy_text(name)?.into_bytes().into(), code);
        }
    }
    Ok(codes)
}

impl Inputs<'_> {
    /// A reader for more cells like those of a feature's column. `missing` has, for each column,
    /// the text that means missing.
    pub(crate) fn cell_reader(&self, index: usize, missing: &[Option<&str>]) -> Result<CellReader> {
        let (feature, at) = (&self.schema.features[index], self.column_of(index));
        let (column, missing) = (self.data.column(at), missing[at].map(trim));
        let known = level_names(feature);
        let step = match approach(feature, &column.meaning, self.data.names.is_some())? {
            Approach::Plain if gives_codes(feature) => {
                Step::Level(CoarseFloats::new(feature, &column))
            }
            Approach::Plain => Step::Itself,
            Approach::Missing => Step::Missing,
            Approach::Refuse(held) => Step::Refuse(held),
            Approach::Seconds(scale) => Step::Seconds(scale),
            Approach::Spelled(_, scale) => {
                Step::Spelled(ValueFinder::new(known, column.dtype(), scale)?)
            }
            Approach::Names if known.is_empty() => Step::SpelledId,
            Approach::Names => Step::Names {
                codes: name_codes(feature, missing)?,
                spelled: (Spelling::ALL.into_iter())
                    .map(|spelling| SpelledLevels::new(known, spelling))
                    .collect::<Result<_>>()?,
            },
        };
        Ok(CellReader {
            column: at,
            step,
            missing: missing.map(memory::copy_text).transpose()?,
        })
    }
}

impl CellReader {
    /// The value of a cell that needs no more thought: a plain number, or a level's own name.
    #[inline(always)]
    pub fn read_usual(&self, cell: Cell<'_>) -> Option<f64> {
        match (&self.step, cell) {
            (Step::Itself, Cell::Number(value)) => Some(value.nearest),
            (Step::Names { codes, .. }, Cell::Text(text)) => {
                codes.get(text).map(|&code| f64::from(code))
            }
            (_, Cell::Missing) => Some(f64::NAN),
            _ => None,
        }
    }

    /// The value of any cell: see [`gives_codes`]. Messages name the `row`.
    pub fn read(&self, feature: &Feature, cell: Cell<'_>, row: usize) -> Result<f64> {
        match cell {
            Cell::Missing => Ok(f64::NAN),
            Cell::Number(value) => self.read_number(feature, value, row),
            Cell::Text(bytes) => self.read_text(feature, cell_text(bytes, row)?),
        }
    }

    fn read_number(&self, feature: &Feature, value: LevelId, row: usize) -> Result<f64> {
        match &self.step {
            Step::Itself => Ok(value.nearest),
            Step::Level(Some(coarse)) if coarse.confuses(feature, value) => {
                Err(too_coarse(row, value))
            }
            Step::Level(_) => Ok(rule::read_id(feature, value)),
            Step::Refuse(held) => Err(mismatch(held, feature)),
            Step::Seconds(scale) => Ok(scale.seconds(value)),
            Step::Spelled(finder) => finder.code(level_names(feature), value),
            Step::Missing | Step::SpelledId | Step::Names { .. } => Ok(f64::NAN),
        }
    }

    fn read_text(&self, feature: &Feature, text: &str) -> Result<f64> {
        let trimmed = trim(text);
        match &self.step {
            _ if Some(trimmed) == self.missing.as_deref() => Ok(f64::NAN),
            Step::Refuse(held) if !trimmed.is_empty() => Err(mismatch(held, feature)),
            Step::SpelledId => Ok(rule::read_spelled_id(feature, text)),
            Step::Names { codes, spelled } => {
                let own = (codes.get(text.as_bytes())).or_else(|| codes.get(trimmed.as_bytes()));
                rule::own_or_respelled(text, own.copied(), |spelling, value| {
                    Ok(spelled[spelling as usize].respelled(value))
                })
            }
            _ => Ok(f64::NAN),
        }
    }
}
