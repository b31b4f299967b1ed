//! The options of an export.

use crate::model::Model;
use crate::params::{Value, parse_pairs};
use crate::suggest::brief;
use crate::{Error, Result};

const MAX_PREFIX_BYTES: usize = 64;

pub struct Options {
    /// The tree to draw.
    pub tree: usize,
    /// How many levels of splits to draw, if the caller chose; `usize::MAX` for all.
    pub max_depth: Option<usize>,
    /// The start of every name in a C file.
    pub prefix: String,
    /// The heading of a report.
    pub title: String,
}

fn is_prefix(text: &str) -> bool {
    text.len() <= MAX_PREFIX_BYTES
        && text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

impl Options {
    pub fn parse(text: &str, format: &str, allowed: &[&str], model: &Model) -> Result<Self> {
        let mut options = Options {
            tree: 0,
            max_depth: None,
            prefix: "model".into(),
            title: "Model report".into(),
        };
        for (name, value) in parse_pairs(text)? {
            if !allowed.contains(&name.as_str()) {
                let known = if allowed.is_empty() {
                    "none".into()
                } else {
                    allowed.join(", ")
                };
                return Err(Error::Parameter(format!(
                    "unknown option '{}': the format {format} takes {known}",
                    brief(name)
                )));
            }
            options
                .set(&name, &value, model.trees.len())
                .map_err(|expected| {
                    Error::Parameter(format!(
                        "{name}={} is not allowed: expected {expected}",
                        brief(value)
                    ))
                })?;
        }
        Ok(options)
    }

    /// On failure, says what was expected.
    fn set(&mut self, name: &str, value: &Value, trees: usize) -> std::result::Result<(), String> {
        let count = value.unquoted().as_whole::<usize>();
        match name {
            "tree" => {
                let tree = count.filter(|&tree| tree < trees);
                self.tree = tree.ok_or(format!("an index below {trees}, the number of trees"))?;
            }
            "max_depth" if value.unquoted().is_keyword("none") => self.max_depth = Some(usize::MAX),
            "max_depth" => self.max_depth = Some(count.ok_or("a whole number from 0 up, or none")?),
            "prefix" => {
                let prefix = value.as_text().filter(|text| is_prefix(text)).ok_or(format!(
                    "up to {MAX_PREFIX_BYTES} ASCII letters, digits and underscores, a letter first"
                ))?;
                self.prefix = prefix.to_owned();
            }
            _ => {
                self.title = value
                    .as_text()
                    .map_or_else(|| value.to_string(), str::to_owned)
            }
        }
        Ok(())
    }
}
