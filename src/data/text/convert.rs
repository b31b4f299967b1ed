//! One column of a block as numbers or as levels, with what its cells show.

use super::cells::Cells;
use super::facts::{self, Evidence, Facts};
use super::options::{DateOrder, Decimal, Options};
use super::roles::Field;
use super::{date, number};
use crate::data::column::MISSING_CODE;
use crate::data::names::trim;
use crate::data::numeric_text::is_gap_word;
use crate::{Result, memory, sort};
use foldhash::HashMap;

/// What is missing even among words, unless the options say otherwise.
const MISSING: [&str; 10] = [
    "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "\\N",
];

/// How a column's cells are read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Number(Decimal),
    /// 64-bit integers, held as their bits.
    Signed,
    Unsigned,
    Time(DateOrder),
    Duration,
    Text,
}

/// The texts that stand for a missing value, and the numbers that they spell.
pub struct Markers {
    texts: Vec<String>,
    numbers: Vec<f64>,
}

impl Markers {
    pub fn new(options: &Options) -> Self {
        let mut texts = (options.missing.clone()).unwrap_or(MISSING.map(String::from).into());
        sort::by(&mut texts, &Ord::cmp);
        let numbers = (texts.iter()).filter_map(|text| number::read(text)?.values[0]);
        let mut numbers = Vec::from_iter(numbers.map(|number| number + 0.0));
        numbers.sort_unstable_by(f64::total_cmp);
        Markers { texts, numbers }
    }

    pub fn has_text(&self, text: &str) -> bool {
        (self
            .texts
            .binary_search_by(|known| known.as_str().cmp(text)))
        .is_ok()
    }

    #[inline(always)]
    fn has_number(&self, value: f64) -> bool {
        let order = |known: &f64| known.total_cmp(&(value + 0.0));
        !self.numbers.is_empty() && self.numbers.binary_search_by(order).is_ok()
    }
}

/// Whether a word means "no value" among numbers: `none`, `?`, `-` or a spreadsheet's error.
fn is_gap(word: &str) -> bool {
    is_gap_word(word)
        || word.eq_ignore_ascii_case("nat")
        || (word.starts_with('#') && (word.ends_with(['!', '?']) || word == "#N/A"))
        || word.chars().all(|c| "?-–—.#".contains(c))
}

/// Reads a trimmed cell. The value is `None` if it has none in this format.
fn read(text: &str, format: Format, markers: &Markers) -> (Option<f64>, Facts) {
    if text.is_empty() || markers.has_text(text) {
        return (None, facts::MISSING);
    }
    if let Some(number) = number::read(text) {
        let value = match format {
            Format::Number(decimal) => number.values[decimal as usize],
            Format::Signed => (text.parse().ok()).map(|id: i64| f64::from_bits(id as u64)),
            Format::Unsigned => text.parse().ok().map(f64::from_bits),
            _ => None,
        };
        // A number such as 1.234 is a marker only as it is spelled.
        let is_clear = number.facts & (facts::TWO_WAY_NUMBER[0] | facts::TWO_WAY_NUMBER[1]) == 0;
        let mut values = number.values.into_iter().flatten();
        return match is_clear && values.any(|value| markers.has_number(value)) {
            true => (None, facts::GAP),
            false => (value, number.facts),
        };
    }
    if let Some(times) = date::read_time(text) {
        let facts = match times {
            [Some(one), Some(other)] if one == other => 0,
            [Some(_), Some(_)] => facts::TWO_WAY_TIME,
            [day_first, _] => facts::NOT_TIME[usize::from(day_first.is_some())],
        };
        let facts = facts | short_year_facts(text);
        let value = match format {
            Format::Time(order) => times[order as usize],
            _ => None,
        };
        return (value, facts | facts::NOT_NUMBERS | facts::NOT_DURATION);
    }
    if let Some(seconds) = date::read_duration(text) {
        let value = Some(seconds).filter(|_| format == Format::Duration);
        return (value, facts::NOT_NUMBERS | facts::NOT_DATES);
    }
    (
        None,
        if is_gap(text) {
            facts::GAP
        } else {
            facts::WORD
        },
    )
}

/// What a date shows of the end at which a short year stands.
fn short_year_facts(text: &str) -> Facts {
    let Some((year, day)) = date::if_year_first(text) else {
        return facts::CLEAR_YEAR;
    };
    let first = match year {
        13..=29 => 0,
        _ => facts::CLEAR_DAY,
    };
    match day {
        ..=9 => first | facts::YEAR_LIKE_DAY[0],
        28.. => first | facts::YEAR_LIKE_DAY[1],
        _ => first,
    }
}

/// One column of a block.
#[derive(Default)]
pub struct Piece {
    pub numbers: Vec<f64>,
    /// For text, each row's place in `names`.
    pub codes: Vec<u32>,
    pub names: Vec<String>,
    pub evidence: Evidence,
}

/// Reads a field's cells in rows of `width`.
pub fn convert(cells: &Cells, width: usize, field: &Field, markers: &Markers) -> Result<Piece> {
    let mut piece = Piece {
        evidence: field.evidence.after(),
        ..Piece::default()
    };
    let (format, evidence) = (field.format, &mut piece.evidence);
    let rows = (field.col..).step_by(width).zip(&cells.lines);
    if format == Format::Text {
        let mut seen: HashMap<&[u8], u32> = HashMap::default();
        piece.codes = memory::with_capacity(cells.lines.len())?;
        for (index, &line) in rows {
            if let Some(&code) = seen.get(cells.field(index)) {
                piece.codes.push(code);
                continue;
            }
            let (text, mut code) = (trim(cells.text(index)), MISSING_CODE);
            let mut facts = read(text, format, markers).1;
            let is_known = field.known.position(text).is_some();
            if facts != facts::MISSING || is_known {
                code = piece.names.len() as u32;
                memory::push(&mut piece.names, memory::copy_text(text)?)?;
                facts = facts & !facts::MISSING | if is_known { 0 } else { facts::UNLISTED };
            }
            if facts & !evidence.facts != 0 {
                evidence.add(facts, line, text)?;
            }
            memory::reserve_entries(&mut seen, 1)?;
            seen.insert(cells.field(index), code);
            piece.codes.push(code);
        }
        return Ok(piece);
    }
    let gap = match format {
        Format::Signed => f64::from_bits(i64::MIN as u64),
        Format::Unsigned => f64::from_bits(u64::MAX),
        _ => f64::NAN,
    };
    piece.numbers = memory::with_capacity(cells.lines.len())?;
    for (index, &line) in rows {
        let plain = match format {
            Format::Number(decimal) => number::read_plain(cells.field(index), decimal),
            _ => None,
        };
        let (value, facts) = match plain.filter(|plain| !markers.has_number(plain.0)) {
            Some(plain) => plain,
            None => {
                let (value, facts) = read(trim(cells.text(index)), format, markers);
                (value.unwrap_or(gap), facts)
            }
        };
        if facts & !evidence.facts != 0 {
            evidence.add(facts, line, trim(cells.text(index)))?;
        }
        piece.numbers.push(value);
    }
    Ok(piece)
}
