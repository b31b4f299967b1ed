//! What a data set holds for each row besides its features.

use crate::suggest::{brief, did_you_mean};
use crate::{Error, Result};

/// Sums of squares of values this large, under weights this large, stay finite.
const MAX_LABEL: f64 = 1e100;
const MAX_WEIGHT: f64 = 1e50;

/// Numbers that go with the rows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Field {
    /// The target, or the class.
    Label,
    /// How much each row counts.
    Weight,
    /// Start scores on the raw scale: rows x raw outputs, row-major.
    Offset,
    /// The id of each row's group or query.
    Group,
}

impl Field {
    pub(super) const ALL: [Field; 4] = [Field::Label, Field::Weight, Field::Offset, Field::Group];

    /// Its name in the C interface.
    pub fn name(self) -> &'static str {
        ["label", "weight", "offset", "group"][self as usize]
    }

    /// The field with this name, in any case.
    pub fn from_name(name: &str) -> Result<Field> {
        let found = Field::ALL
            .into_iter()
            .find(|field| field.name().eq_ignore_ascii_case(name.trim()));
        found.ok_or_else(|| {
            let (advice, name) = (did_you_mean(name, Field::ALL.map(Field::name)), brief(name));
            Error::Argument(format!(
                "unknown field '{name}': expected label, weight, offset or group{advice}"
            ))
        })
    }

    /// Checks how many values there are, before any is read.
    pub fn check_len(self, len: usize, rows: usize) -> Result<()> {
        let is_offset = self == Field::Offset;
        if len == rows || (is_offset && len > 0 && len.is_multiple_of(rows)) {
            return Ok(());
        }
        let (name, each) = (
            self.name(),
            if is_offset {
                "row and raw output"
            } else {
                "row"
            },
        );
        Err(Error::Data(format!(
            "{name} has {len} values, but the data has {rows} rows: expected one for each {each}"
        )))
    }

    pub(crate) fn check(self, values: &[f64], rows: usize) -> Result<()> {
        self.check_len(values.len(), rows)?;
        let (least, most, allowed) = match self {
            Field::Label | Field::Offset => (
                -MAX_LABEL,
                MAX_LABEL,
                "a finite number within 1e100 of zero",
            ),
            Field::Weight => (
                0.0,
                MAX_WEIGHT,
                "a finite number that is not negative, up to 1e50",
            ),
            Field::Group => (f64::MIN, f64::MAX, "a finite number"),
        };
        let Some(index) = values
            .iter()
            .position(|value| !(least..=most).contains(value))
        else {
            return Ok(());
        };
        let (name, value, row) = (self.name(), values[index], index / (values.len() / rows));
        Err(Error::Data(format!(
            "{name} of row {row} is {value:?}: expected {allowed}"
        )))
    }
}
