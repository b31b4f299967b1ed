//! Level names that spell a value. Languages write one value in many ways, such as `100000`,
//! `1e+05` and `100000.0`, or `TRUE` and `True`, and all must find the same level.

use super::{Element, names, parse_id, time};
use crate::model::LevelId;
use crate::{Result, memory};

/// More digits than this are an id, which a double would confuse with its neighbours.
const MOST_DIGITS: usize = 17;

/// The sorts of value that a name may spell.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Spelling {
    /// True and false are 1 and 0.
    Number,
    Time,
    Duration,
}

impl Spelling {
    pub const ALL: [Spelling; 3] = [Spelling::Number, Spelling::Time, Spelling::Duration];

    /// The value that a name spells, with its sort.
    pub fn of(name: &str) -> Option<(Spelling, LevelId)> {
        (Spelling::ALL.into_iter()).find_map(|spelling| Some((spelling, spelling.read(name)?)))
    }

    /// The value of this sort that a name spells.
    pub fn read(self, name: &str) -> Option<LevelId> {
        let name = names::trim(name);
        match self {
            Spelling::Number if name.eq_ignore_ascii_case("false") => Some(0.to_id()),
            Spelling::Number if name.eq_ignore_ascii_case("true") => Some(1.to_id()),
            Spelling::Number => parse_id(name).filter(|id| {
                let digits = name.trim_matches(['+', '-', '0']);
                id.nearest.abs() <= u64::MAX as f64
                    || digits.len() <= MOST_DIGITS
                    || !digits.bytes().all(|byte| byte.is_ascii_digit())
            }),
            Spelling::Time => time::parse_time(name).map(i64::to_id),
            Spelling::Duration => time::parse_duration(name).map(f64::to_id),
        }
    }
}

/// Whether every name is a whole number as [`id_text`](super::id_text) writes it. A number then
/// finds its level by that text, which is much faster than reading each level as a number.
pub fn are_plain_integers(names: &[String]) -> bool {
    names.iter().all(|name| match name.as_bytes() {
        [b'0'] => true,
        [b'1'..=b'9', rest @ ..] => rest.len() < 19 && rest.iter().all(u8::is_ascii_digit),
        _ => false,
    })
}

/// Those of a model's level names that spell one sort of value.
pub struct SpelledLevels {
    /// Values with their codes, ascending.
    values: Vec<(LevelId, u32)>,
    /// Whether the model tells two spellings of one value apart, such as `1.1` and `1.10`.
    has_twins: bool,
    /// The code of a level that spells no such value.
    pub word: Option<usize>,
}

impl SpelledLevels {
    pub fn new(levels: &[String], spelling: Spelling) -> Result<Self> {
        let (mut values, mut word) = (Vec::new(), None);
        for (code, level) in levels.iter().enumerate() {
            match spelling.read(level) {
                Some(value) => {
                    memory::reserve(&mut values, 1)?;
                    values.push((value, code as u32));
                }
                None => word = word.or(Some(code)),
            }
        }
        values.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        let has_twins = values.windows(2).any(|pair| pair[0].0 == pair[1].0);
        Ok(SpelledLevels {
            values,
            has_twins,
            word,
        })
    }

    /// The levels that spell a value.
    pub fn find(&self, value: LevelId) -> &[(LevelId, u32)] {
        let rest = &self.values[self.values.partition_point(|level| level.0 < value)..];
        &rest[..rest.partition_point(|level| level.0 == value)]
    }

    /// The level for text that spells a value in a way of its own. Where spelling tells levels
    /// apart, that is a new level.
    pub fn respelled(&self, value: LevelId) -> Option<u32> {
        let found = self.find(value).first().filter(|_| !self.has_twins);
        found.map(|level| level.1)
    }

    /// Every value that [`SpelledLevels::respelled`] finds, ascending, with its code.
    pub fn respellable(&self) -> &[(LevelId, u32)] {
        if self.has_twins { &[] } else { &self.values }
    }
}
