//! The `key=value` lines of LightGBM's header or of one tree.

use std::str::FromStr;

use crate::format::import::{damaged, parse};
use crate::{Result, memory};

/// LightGBM writes some twenty.
const MAX_LINES: usize = 64;

pub struct Section<'a>(Vec<(&'a str, &'a str)>);

impl<'a> Section<'a> {
    /// Reads up to the next tree, and says whether there is one.
    pub fn read(lines: &mut impl Iterator<Item = &'a str>) -> Result<(Self, bool)> {
        let mut section = Section(Vec::new());
        for line in lines.take(MAX_LINES) {
            let (key, value) = line.split_once('=').unwrap_or((line, ""));
            match key.trim_ascii() {
                "Tree" => return Ok((section, true)),
                "end of trees" => return Ok((section, false)),
                key if section.get(key).is_some() => {
                    return Err(damaged(format_args!("\"{key:.40}\" is repeated")));
                }
                key => section.0.push((key, value.trim_ascii())),
            }
        }
        Err(damaged("it stops before \"end of trees\""))
    }

    pub fn get(&self, key: &str) -> Option<&'a str> {
        self.0.iter().find(|line| line.0 == key).map(|line| line.1)
    }

    pub fn text(&self, key: &str) -> Result<&'a str> {
        self.get(key)
            .ok_or_else(|| damaged(format_args!("a line \"{key}=\" is missing")))
    }

    /// Only a space separates words: a feature's name may hold a tab.
    pub fn words(&self, key: &str) -> Result<impl Iterator<Item = &'a str> + use<'a>> {
        Ok(self.text(key)?.split(' ').filter(|word| !word.is_empty()))
    }

    pub fn number<T: FromStr>(&self, key: &str) -> Result<T> {
        parse(key, self.text(key)?)
    }

    /// A list of exactly `len` numbers.
    pub fn numbers<T: FromStr>(&self, key: &str, len: usize) -> Result<Vec<T>> {
        let found = self.words(key)?.count();
        if found != len {
            return Err(damaged(format_args!(
                "{key} has {found} entries where {len} are needed"
            )));
        }
        let mut numbers = memory::with_capacity(len)?;
        for word in self.words(key)? {
            numbers.push(parse(key, word)?);
        }
        Ok(numbers)
    }
}
