//! The option strings of splits and searches.

use super::grid::MAX_CANDIDATES;
use crate::metrics::Metric;
use crate::params::{self, Value};
use crate::suggest::{brief, did_you_mean};
use crate::{Error, Result};

const SPLIT_NAMES: [&str; 6] = [
    "cv",
    "test_size",
    "shuffle",
    "stratify",
    "ordered",
    "random_state",
];
const SEARCH_NAMES: [&str; 2] = ["scoring", "n_iter"];

/// How many rows a split tests.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Parts {
    /// All of them, in this many folds.
    Folds(usize),
    /// This share, once.
    HoldOut(f64),
}

/// How rows are dealt into folds.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct SplitOptions {
    /// `cv` or `test_size`.
    pub parts: Parts,
    /// Whether rows are drawn at random, or taken in their order.
    pub shuffle: bool,
    /// Whether each fold gets its share of every label.
    pub stratify: bool,
    /// Whether the rows are in time order, which overrules `shuffle` and `stratify`.
    pub ordered: bool,
    /// The seed of the split, and of a random search.
    pub random_state: u64,
}

/// How a search or a cross-validation runs.
#[derive(Debug, Clone, PartialEq)]
pub struct SearchOptions {
    /// The folds, unless the caller gives them.
    pub split: SplitOptions,
    /// The metric; by default the model's `scoring`, or else its default score.
    pub scoring: Option<Metric>,
    /// The number of candidates to draw; by default all are tried.
    pub n_iter: Option<usize>,
    /// An option that was given, and that rows in time order do not allow.
    against_order: Option<&'static str>,
}

impl SplitOptions {
    /// Reads a string such as `"cv=10 random_state=1"`.
    pub fn parse(text: &str) -> Result<Self> {
        Ok(read(text, &SPLIT_NAMES)?.split)
    }
}

impl SearchOptions {
    /// Reads a string such as `"cv=10 scoring=f1_macro n_iter=50"`.
    pub fn parse(text: &str) -> Result<Self> {
        read(text, &[&SPLIT_NAMES[..], &SEARCH_NAMES].concat())
    }

    /// The same options for rows in time order, unless one of them contradicts that.
    pub(super) fn in_time_order(mut self) -> Result<Self> {
        if let Some(option) = self.against_order {
            return Err(Error::Parameter(format!(
                "the option {option} contradicts ordered=true, under which each fold is a block of rows that follows its training rows"
            )));
        }
        (self.split.ordered, self.split.shuffle, self.split.stratify) = (true, false, false);
        Ok(self)
    }
}

fn read(text: &str, names: &[&str]) -> Result<SearchOptions> {
    let pairs = params::parse_pairs(text)?;
    if let Some((name, _)) = pairs.iter().find(|pair| !names.contains(&pair.0.as_str())) {
        let (advice, names) = (did_you_mean(name, names.iter().copied()), names.join(", "));
        let name = brief(name);
        return Err(Error::Parameter(format!(
            "unknown option '{name}' (the options are {names}){advice}"
        )));
    }
    let given = Given(pairs);
    let whole = |least, most| {
        move |value: &Value| {
            value
                .as_whole()
                .filter(|count| (least..=most).contains(count))
        }
    };
    let share = |value: &Value| value.as_f64().filter(|&share| share > 0.0 && share < 1.0);
    let folds = given.get(
        "cv",
        "a number of folds, 2 or more",
        whole(2, i32::MAX as usize),
    )?;
    let parts = match (
        folds,
        given.get("test_size", "a share of the rows, in (0, 1)", share)?,
    ) {
        (Some(_), Some(_)) => {
            return Err(Error::Parameter("give cv or test_size, not both".into()));
        }
        (_, Some(share)) => Parts::HoldOut(share),
        (folds, None) => Parts::Folds(folds.unwrap_or(5)),
    };
    let flag = |name| given.get(name, "true or false", Value::as_bool);
    let (shuffle, stratify, ordered) = (flag("shuffle")?, flag("stratify")?, flag("ordered")?);
    let against_order = match (shuffle, stratify, ordered) {
        (Some(true), ..) => Some("shuffle=true"),
        (_, Some(true), _) => Some("stratify=true"),
        (.., Some(false)) => Some("ordered=false"),
        _ => None,
    };
    let shuffle = shuffle.unwrap_or(true);
    if stratify == Some(true) && !shuffle {
        return Err(Error::Parameter("stratify=true needs shuffle=true".into()));
    }
    let seed = given.get(
        "random_state",
        "a whole number from 0 to 2^64 - 1",
        Value::as_whole,
    )?;
    let name = given.get("scoring", "the name of one metric", |value| {
        value.as_text().map(Metric::parse)
    })?;
    let draws = format!("a whole number from 1 to {MAX_CANDIDATES}");
    let options = SearchOptions {
        split: SplitOptions {
            parts,
            shuffle,
            stratify: stratify.unwrap_or(shuffle),
            ordered: false,
            random_state: seed.unwrap_or(0),
        },
        scoring: name
            .transpose()
            .map_err(|cause| Error::Parameter(format!("scoring: {cause}")))?,
        n_iter: given.get("n_iter", &draws, whole(1, MAX_CANDIDATES))?,
        against_order,
    };
    match ordered {
        Some(true) => options.in_time_order(),
        _ => Ok(options),
    }
}

struct Given(Vec<(String, Value)>);

impl Given {
    /// The option's value, unless it is left out or `none`.
    fn get<T>(
        &self,
        name: &str,
        allowed: &str,
        read: impl Fn(&Value) -> Option<T>,
    ) -> Result<Option<T>> {
        let Some((_, value)) = self
            .0
            .iter()
            .find(|pair| pair.0 == name && pair.1 != Value::None)
        else {
            return Ok(None);
        };
        let refusal = || {
            Error::Parameter(format!(
                "{name}={} is not allowed: expected {allowed}",
                brief(value)
            ))
        };
        read(&value.unquoted()).map(Some).ok_or_else(refusal)
    }
}
