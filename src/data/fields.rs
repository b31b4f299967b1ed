//! What a data set holds for each row besides its features.

use crate::suggest::{brief, did_you_mean};
use crate::{Error, Result};

/// Sums of squares of values this large, under weights this large, stay finite.
const MAX_LABEL: f64 = 1e100;
const MAX_WEIGHT: f64 = 1e50;
/// The most targets in a row.
pub const MAX_TARGETS: usize = 10_000;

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
    /// For survival: 1 if the label is the time of an event, and 0 if the row was censored then.
    Event,
    /// Several targets: rows x targets, row-major. It and `Label` replace each other.
    Labels,
}

impl Field {
    pub(super) const ALL: [Field; 6] = [
        Field::Label,
        Field::Weight,
        Field::Offset,
        Field::Group,
        Field::Event,
        Field::Labels,
    ];

    /// Its name in the C interface.
    pub fn name(self) -> &'static str {
        ["label", "weight", "offset", "group", "event", "labels"][self as usize]
    }

    /// Where a data set keeps it.
    pub(super) fn slot(self) -> usize {
        (if self == Field::Labels {
            Field::Label
        } else {
            self
        }) as usize
    }

    /// The field with this name, in any case.
    pub fn from_name(name: &str) -> Result<Field> {
        let found = Field::ALL
            .into_iter()
            .find(|field| field.name().eq_ignore_ascii_case(name.trim()));
        found.ok_or_else(|| {
            let (advice, name) = (did_you_mean(name, Field::ALL.map(Field::name)), brief(name));
            Error::Argument(format!(
                "unknown field '{name}': expected label, labels, weight, offset, group or event{advice}"
            ))
        })
    }

    /// Checks how many values there are, before any is read.
    pub fn check_len(self, len: usize, rows: usize) -> Result<()> {
        let is_wide = len > 0 && len.is_multiple_of(rows);
        let each = match self {
            _ if len == rows => return Ok(()),
            Field::Labels if is_wide && len / rows > MAX_TARGETS => {
                &format!("row and target, with at most {MAX_TARGETS} targets")
            }
            Field::Offset | Field::Labels if is_wide => return Ok(()),
            Field::Offset => "row and raw output",
            Field::Labels => "row and target",
            Field::Label if is_wide => "row; several targets go in \"labels\"",
            _ => "row",
        };
        let name = self.name();
        Err(Error::Data(format!(
            "{name} has {len} values, but the data has {rows} rows: expected one for each {each}"
        )))
    }

    pub(crate) fn check(self, values: &[f64], rows: usize) -> Result<()> {
        self.check_len(values.len(), rows)?;
        let (least, most, allowed) = match self {
            Field::Label | Field::Labels | Field::Offset => (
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
            Field::Event => (0.0, 1.0, "1 for an event, or 0 if censored"),
        };
        let Some(index) = values.iter().position(|value| {
            !(least..=most).contains(value) || (self == Field::Event && value.fract() != 0.0)
        }) else {
            return Ok(());
        };
        let (name, value, width) = (self.name(), values[index], values.len() / rows);
        let name = match self {
            Field::Labels => &format!("labels: target {}", index % width),
            _ => name,
        };
        let row = index / width;
        Err(Error::Data(format!(
            "{name} of row {row} is {value:?}: expected {allowed}"
        )))
    }
}
