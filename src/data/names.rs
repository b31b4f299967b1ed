//! Names of columns, levels and classes: how they are cleaned and looked up.

use crate::suggest::brief;
use crate::{Error, Result, memory};
use foldhash::HashMap;

pub use crate::suggest::{is_blank, trim};

/// A binary search costs about as much as hashing this many names.
const SEARCH_COST: usize = 8;

/// Distinct, trimmed names that are not blank, in the order given.
#[derive(Debug, Default)]
pub struct NameList {
    names: Vec<String>,
    positions: HashMap<String, u32>,
}

impl NameList {
    /// `kind` is what messages call the thing named.
    pub fn new(kind: &str, names: &[impl AsRef<str>]) -> Result<Self> {
        let mut list = NameList::default();
        names
            .iter()
            .try_for_each(|name| list.push(kind, name.as_ref()))?;
        Ok(list)
    }

    pub fn push(&mut self, kind: &str, name: &str) -> Result<()> {
        let (name, index) = (trim(name), self.names.len());
        if name.is_empty() {
            return Err(Error::Data(format!("the name of {kind} {index} is blank")));
        }
        if let Some(earlier) = self.position(name) {
            let name = brief(name);
            return Err(Error::Data(format!(
                "{kind} {earlier} and {kind} {index} are both named '{name}'; names must differ"
            )));
        }
        let (key, name) = (memory::copy_text(name)?, memory::copy_text(name)?);
        memory::reserve(&mut self.names, 1)?;
        memory::reserve_entries(&mut self.positions, 1)?;
        self.positions.insert(key, index as u32);
        self.names.push(name);
        Ok(())
    }

    /// The place of a trimmed name, which is added if it is new.
    pub fn insert(&mut self, name: &str) -> Result<u32> {
        match self.positions.get(name) {
            Some(&place) => Ok(place),
            None => (self.push("level", name)).map(|()| self.names.len() as u32 - 1),
        }
    }

    pub fn into_names(self) -> Vec<String> {
        self.names
    }

    pub fn position(&self, name: &str) -> Option<u32> {
        self.positions.get(trim(name)).copied()
    }

    pub fn as_slice(&self) -> &[String] {
        &self.names
    }
}

/// Finds names among a model's levels. Ours are sorted and trimmed, but an imported model's need
/// be neither, so an exact match comes before a trimmed one.
pub struct LevelFinder<'a> {
    levels: &'a [String],
    codes: Option<HashMap<&'a str, u32>>,
    is_canonical: Option<bool>,
}

impl<'a> LevelFinder<'a> {
    /// For about `lookups` names. A few are found without reading every level.
    pub fn new(levels: &'a [String], lookups: usize) -> Result<Self> {
        let mut finder = LevelFinder {
            levels,
            codes: None,
            is_canonical: None,
        };
        if lookups > levels.len() / SEARCH_COST + 1 {
            finder.index()?;
        }
        Ok(finder)
    }

    fn index(&mut self) -> Result<()> {
        let mut codes = HashMap::default();
        memory::reserve_entries(&mut codes, self.levels.len())?;
        for (level, code) in self.levels.iter().zip(0..) {
            memory::reserve_entries(&mut codes, 2)?;
            codes.insert(level.as_str(), code);
            if trim(level).len() < level.len() {
                codes.entry(trim(level)).or_insert(code);
            }
        }
        self.codes = Some(codes);
        Ok(())
    }

    pub fn code(&mut self, name: &str) -> Result<Option<u32>> {
        if let Some(codes) = &self.codes {
            return Ok(codes.get(name).or_else(|| codes.get(trim(name))).copied());
        }
        let levels = self.levels;
        let search = |name| {
            levels
                .binary_search_by(|level| level.as_str().cmp(name))
                .ok()
                .map(|code| code as u32)
        };
        if let Some(code) = search(name) {
            return Ok(Some(code));
        }
        let is_canonical =
            || levels.is_sorted() && levels.iter().all(|level| trim(level).len() == level.len());
        if *self.is_canonical.get_or_insert_with(is_canonical) {
            return Ok(search(trim(name)));
        }
        self.index()?;
        self.code(name)
    }
}
