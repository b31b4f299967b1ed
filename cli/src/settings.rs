//! `NAME=VALUE` arguments and the flags for columns, sorted by whom they are for.

use crate::args::Columns;
use gboost::data::text::Options;
use gboost::params::{Value, parse_pairs};
use gboost::{Error, Estimator, Result};
use std::path::Path;

pub type Pairs = Vec<(String, Value)>;

/// The shell has taken the quotes off `title="My model"`, so what does not parse is plain text.
pub fn pairs(arguments: &[String]) -> Result<Pairs> {
    let mut pairs = Pairs::new();
    for argument in arguments {
        let Some((name, value)) = argument.split_once('=') else {
            return Err(Error::Argument(format!(
                "unexpected argument {argument:?}: expected NAME=VALUE, with no spaces around the ="
            )));
        };
        let as_text = |_| vec![(name.trim().to_lowercase(), Value::Text(value.into()))];
        pairs.extend(parse_pairs(argument).unwrap_or_else(as_text));
    }
    Ok(pairs)
}

/// The library's string for some pairs.
pub fn join(pairs: &[(String, Value)]) -> String {
    let pair = |(name, value): &(String, Value)| format!("{}={value}", Value::Text(name.clone()));
    Vec::from_iter(pairs.iter().map(pair)).join(" ")
}

pub struct Settings {
    /// How tables are read.
    pub read: Options,
    /// The names of the options that `read` was given.
    given: Vec<String>,
    /// All else, and `n_jobs`.
    pub rest: Pairs,
}

impl Settings {
    pub fn new(arguments: &[String], columns: &Columns) -> Result<Self> {
        let flags = [
            ("label", &columns.label[..]),
            ("id", &columns.id),
            ("ignore", &columns.ignore),
            ("categorical", &columns.categorical),
            ("weight", columns.weight.as_slice()),
            ("offset", &columns.offset),
            ("group", columns.group.as_slice()),
            ("event", columns.event.as_slice()),
        ];
        let mut all = pairs(arguments)?;
        for (name, columns) in flags.into_iter().filter(|flag| !flag.1.is_empty()) {
            let columns = columns.iter().cloned().map(Value::Text);
            all.push((name.into(), Value::List(columns.collect())));
        }
        let (mut read, mut given, mut rest) = (Options::default(), Vec::new(), Pairs::new());
        for (name, value) in all {
            if given.contains(&name) {
                return Err(Error::Argument(format!("{name} is given twice")));
            }
            let is_read = Options::NAMES.contains(&name.as_str());
            if is_read {
                read.set(&name, &value)?;
                given.push(name.clone());
            }
            if !is_read || name == "n_jobs" {
                rest.push((name, value));
            }
        }
        Ok(Settings { read, given, rest })
    }

    pub fn has_label(&self) -> bool {
        self.has("label")
    }

    /// Whether the caller gave this option for reading.
    pub fn has(&self, option: &str) -> bool {
        self.given.iter().any(|name| name == option)
    }

    /// Opens a model, and moves the parameters that act on a fitted one out of `rest`.
    pub fn open(&mut self, path: &Path) -> Result<Estimator> {
        let acts = |pair: &mut (String, Value)| matches!(&*pair.0, "n_jobs" | "survival_times");
        let mut model = Estimator::open(path)?;
        model.set_params(&join(&Vec::from_iter(self.rest.extract_if(.., acts))))?;
        Ok(model)
    }

    /// Refuses what is left, as options that a read does not take.
    pub fn finish(&mut self) -> Result<()> {
        (self.rest.iter()).try_for_each(|(name, value)| self.read.set(name, value))
    }
}
