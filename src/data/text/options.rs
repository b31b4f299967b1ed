//! The options of a read.

use crate::data::names::trim;
use crate::params::{Value, parse_pairs};
use crate::suggest::{brief, did_you_mean};
use crate::{Error, Result, memory};

/// The separators that have names, the usual ones first.
pub(super) const SEPARATORS: [(u8, &str); 5] = [
    (b',', "comma"),
    (b';', "semicolon"),
    (b'\t', "tab"),
    (b'|', "pipe"),
    (b' ', "space"),
];

/// The mark before a number's fraction.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Decimal {
    Point,
    Comma,
}

/// What comes first in a date such as 01/02/2024.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DateOrder {
    Day,
    Month,
}

/// How to read a file, and what its columns are for. Columns are given by name, or by position from 0.
#[derive(Debug, Clone, Default)]
pub struct Options {
    pub(super) label: Vec<String>,
    pub(super) weight: Vec<String>,
    pub(super) offset: Vec<String>,
    pub(super) group: Vec<String>,
    pub(super) event: Vec<String>,
    pub(super) id: Vec<String>,
    pub(super) ignore: Vec<String>,
    pub(super) columns: Vec<String>,
    pub(super) categorical: Vec<String>,
    pub(super) numeric: Vec<String>,
    /// Ordered columns, each with its levels.
    pub(super) levels: Vec<(String, Vec<String>)>,
    pub(super) missing: Option<Vec<String>>,
    pub(super) sep: Option<u8>,
    pub(super) is_unquoted: bool,
    pub(super) decimal: Option<Decimal>,
    pub(super) dates: Option<DateOrder>,
    pub(super) header: Option<bool>,
    pub(super) skip: Option<usize>,
    pub(super) first_line: Option<usize>,
    pub(super) last_line: Option<usize>,
    stream: Option<bool>,
    n_jobs: Option<i32>,
}

/// A word as it was typed, or nothing if it is a list or a dict.
fn word(value: &Value) -> Option<String> {
    match value {
        Value::Text(text) => Some(trim(text).into()),
        Value::List(_) | Value::Dict(_) => None,
        value => Some(format!("{value:#}")),
    }
}

fn words(value: &Value) -> Option<Vec<String>> {
    let items = value.items().iter().filter(|_| *value != Value::None);
    items.map(word).collect()
}

fn separator(value: &Value) -> Option<u8> {
    let named = SEPARATORS.iter().find(|known| value.is_keyword(known.1));
    match (named, value.as_text()?.as_bytes()) {
        (Some(known), _) => Some(known.0),
        (_, b"\\t") => Some(b'\t'),
        (_, &[byte]) if !byte.is_ascii_alphanumeric() && !b"\"\r\n\0".contains(&byte) => Some(byte),
        _ => None,
    }
}

fn choice<T: Copy>(value: &Value, choices: &[(&str, T)]) -> Option<T> {
    let found = choices.iter().find(|choice| value.is_keyword(choice.0));
    found.map(|choice| choice.1)
}

impl Options {
    /// Every option. Only `n_jobs` is also a model's parameter.
    pub const NAMES: [&str; 22] = [
        "label",
        "weight",
        "offset",
        "group",
        "event",
        "id",
        "ignore",
        "columns",
        "categorical",
        "numeric",
        "levels",
        "missing",
        "sep",
        "quote",
        "decimal",
        "dates",
        "header",
        "skip",
        "first_line",
        "last_line",
        "stream",
        "n_jobs",
    ];

    /// Reads a string such as `label=price sep=';'`.
    pub fn parse(text: &str) -> Result<Self> {
        // The grammar would take these marks for the end of a pair.
        let mut text = memory::copy_text(text)?;
        for bare in ["sep=;", "sep=,", "decimal=,"] {
            if let Some(end) = text.find(bare).map(|at| at + bare.len()) {
                text.insert(end, '\'');
                text.insert(end - 1, '\'');
            }
        }
        let mut options = Options::default();
        for (name, value) in parse_pairs(&text)? {
            options.set(&name, &value)?;
        }
        Ok(options)
    }

    /// Sets one option.
    pub fn set(&mut self, name: &str, value: &Value) -> Result<()> {
        if !Options::NAMES.contains(&name) {
            let (advice, all) = (
                did_you_mean(name, Options::NAMES),
                Options::NAMES.join(", "),
            );
            let name = brief(name);
            return Err(Error::Parameter(format!(
                "unknown option '{name}': a read takes {all}{advice}"
            )));
        }
        self.store(name, value).map_err(|expected| {
            let value = brief(value);
            Error::Parameter(format!(
                "{name}={value} is not allowed: expected {expected}"
            ))
        })
    }

    /// The same options, with `stream=true` unless it is set.
    pub fn streaming(self) -> Self {
        let stream = self.stream.or(Some(true));
        Options { stream, ..self }
    }

    /// Whether rows are read again for each pass, and not held.
    pub fn is_stream(&self) -> bool {
        self.stream == Some(true)
    }

    pub(in crate::data) fn n_jobs(&self) -> i32 {
        self.n_jobs.unwrap_or(-1)
    }

    /// On failure, says what was expected.
    fn store(&mut self, name: &str, value: &Value) -> std::result::Result<(), &'static str> {
        let many = || words(value).ok_or("a column's name or position, or a list of them");
        let one = || {
            let listed = words(value).filter(|words| words.len() <= 1);
            listed.ok_or("one column's name or position")
        };
        let flag = || value.unquoted().as_bool().ok_or("true or false");
        let count = value.unquoted().as_whole::<usize>();
        let line = count.filter(|&line| line > 0).ok_or("a line, from 1 up");
        match name {
            "label" => self.label = many()?,
            "weight" => self.weight = one()?,
            "offset" => self.offset = many()?,
            "group" => self.group = one()?,
            "event" => self.event = one()?,
            "id" => self.id = many()?,
            "ignore" => self.ignore = many()?,
            "columns" => self.columns = many()?,
            "categorical" => self.categorical = many()?,
            "numeric" => self.numeric = many()?,
            "levels" => {
                let expected = "columns with their levels, as in {size: [small, large]}";
                let Value::Dict(entries) = value else {
                    return Err(expected);
                };
                let entries = (entries.iter()).map(|(key, all)| word(key).zip(words(all)));
                self.levels = entries.collect::<Option<_>>().ok_or(expected)?;
            }
            "missing" => self.missing = Some(words(value).ok_or("a text, or a list of them")?),
            "sep" => {
                let expected = "comma, semicolon, tab, pipe, space, or one ASCII mark in quotes";
                self.sep = Some(separator(value).ok_or(expected)?);
            }
            "quote" => {
                let choices = [("none", true), ("\"", false)];
                self.is_unquoted = choice(value, &choices).ok_or("'\"' or none")?;
            }
            "decimal" => {
                use Decimal::{Comma, Point};
                let choices = [
                    ("point", Point),
                    (".", Point),
                    ("comma", Comma),
                    (",", Comma),
                ];
                self.decimal = Some(choice(value, &choices).ok_or("point or comma")?);
            }
            "dates" => {
                let choices = [("dmy", DateOrder::Day), ("mdy", DateOrder::Month)];
                self.dates = Some(choice(value, &choices).ok_or("dmy or mdy")?);
            }
            "header" => self.header = Some(flag()?),
            "skip" => self.skip = Some(count.ok_or("a number of lines")?),
            "first_line" => self.first_line = Some(line?),
            "last_line" => self.last_line = Some(line?),
            "stream" => self.stream = Some(flag()?),
            _ => {
                let threads = value.unquoted().as_whole().filter(|&threads| threads != 0);
                self.n_jobs = Some(threads.ok_or("a number of threads, or -1 for every core")?);
            }
        }
        Ok(())
    }
}

impl std::str::FromStr for Options {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Options::parse(text)
    }
}
