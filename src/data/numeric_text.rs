//! Notices amounts that are held as text. A reader makes a whole column text for one cell that
//! says `n/a`, and as levels its numbers would teach a model nothing.

use super::column::{Column, Dictionary, Verdict};
use super::{names, parse_id};
use crate::suggest::brief;
use crate::{Error, Result, memory};

/// What people and programs write for a missing number.
const GAPS: [&str; 12] = [
    "n/a",
    "na",
    "n.a.",
    "<na>",
    "nan",
    "null",
    "none",
    "nil",
    "missing",
    "unknown",
    "undefined",
    "\\N",
];

/// Counts of a column's distinct names.
#[derive(Default)]
struct Census {
    numbers: usize,
    words: usize,
    /// The words that stand for a missing number.
    gaps: usize,
    /// The numbers with a fraction, and the words that are such a number in a format, as `$1,200`.
    decimals: usize,
}

pub(super) fn is_gap_word(word: &str) -> bool {
    GAPS.iter().any(|gap| gap.eq_ignore_ascii_case(word))
}

fn is_gap(word: &str) -> bool {
    // Spreadsheets start their errors with `#`.
    word.starts_with('#') || !word.contains(char::is_alphanumeric) || is_gap_word(word)
}

fn is_formatted_decimal(word: &str) -> bool {
    let digits = word.trim_matches(['$', '€', '£', '¥', '%', '-', '+', ' ']);
    let is_mark = |c| c == '.' || c == ',';
    // Dates, versions and addresses have several points.
    digits.contains(is_mark)
        && digits.matches('.').count() <= 1
        && digits.starts_with(|c: char| c.is_ascii_digit())
        && digits.chars().all(|c| c.is_ascii_digit() || is_mark(c))
}

impl Census {
    fn new<'n>(names: impl Iterator<Item = &'n String>) -> Self {
        let mut census = Census::default();
        for name in names.map(|name| names::trim(name)) {
            if let Some(number) = parse_id(name) {
                census.numbers += 1;
                census.decimals += usize::from(number.nearest.fract() != 0.0);
            } else if !name.is_empty() {
                census.words += 1;
                census.gaps += usize::from(is_gap(name));
                census.decimals += usize::from(is_formatted_decimal(name));
            }
        }
        census
    }

    /// Whole numbers alone are ids, and a few beside a word are levels, as `2, 3, 4, 5more` are.
    fn is_amounts(&self) -> bool {
        let &Census {
            numbers,
            words,
            gaps,
            decimals,
        } = self;
        let mostly_decimals = 2 * decimals > numbers + words;
        match words {
            0 => mostly_decimals && decimals >= 100,
            _ if gaps == words && (numbers >= 16 || decimals >= 3) => true,
            _ => (mostly_decimals && decimals >= 16) || numbers >= (16 * words).max(32),
        }
    }
}

/// Whether the distinct names of a column are amounts.
pub(super) fn are_amounts(names: &[String]) -> bool {
    Census::new(names.iter()).is_amounts()
}

/// Refuses a text or coded column whose names are amounts. It reads every stored row, so that all
/// the folds of a table get one answer.
pub(super) fn refuse_amounts(column: &Column<'_>, dictionary: &Dictionary) -> Result<()> {
    refuse_amounts_at(column, dictionary, &|row| row)
}

/// [`refuse_amounts`], for a column whose rows stand for others.
pub(super) fn refuse_amounts_at(
    column: &Column<'_>,
    dictionary: &Dictionary,
    row_of: &dyn Fn(usize) -> usize,
) -> Result<()> {
    match &dictionary.verdict {
        Verdict::Open => {}
        Verdict::Levels => return Ok(()),
        Verdict::Refused(cause) => return Err(Error::Data(cause.clone())),
    }
    let all = Census::new(dictionary.names.iter());
    if all.numbers < 16 && all.decimals < 3 {
        return Ok(());
    }
    let mut used = memory::filled(dictionary.names.len(), false)?;
    column.find(|code| {
        if let Some(index) = dictionary.index(code.nearest) {
            used[index] = true;
        }
        false
    });
    let names = dictionary.names.iter().zip(used);
    let census = Census::new(names.filter_map(|(name, used)| used.then_some(name)));
    if !census.is_amounts() {
        return Ok(());
    }
    let name = |code| names::trim(dictionary.name(code));
    let stray = column.find(|code| !name(code).is_empty() && parse_id(name(code)).is_none());
    let cause = match stray {
        Some((row, code)) => format!(
            "it is mostly numbers, but is text because row {} (counting from 0) has '{}'",
            row_of(row),
            brief(name(code))
        ),
        None => format!(
            "it is text, but spells {} different numbers",
            census.numbers
        ),
    };
    Err(Error::Data(format!(
        "{cause}: read it as numbers, or list it in categorical_features if they are levels"
    )))
}
