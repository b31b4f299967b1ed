//! A list that believes no declared length when decoded, and survives a failed allocation.

use std::fmt;
use std::ops::Deref;

use serde::Serialize;
use serde::de::{Deserialize, Deserializer, Error, SeqAccess, Visitor};

use crate::memory;

/// The text of the serde error for a failed allocation.
const OUT_OF_MEMORY: &str = "out of memory";

/// Our error for a decoder's message, if that is about a failed allocation.
pub fn memory_error(message: &str, bytes: usize) -> Option<crate::Error> {
    message
        .starts_with(OUT_OF_MEMORY)
        .then_some(crate::Error::Memory { bytes })
}

#[derive(Debug, Serialize)]
#[serde(transparent)]
pub struct List<T>(pub Vec<T>);

impl<T> List<T> {
    pub fn of(items: impl IntoIterator<Item = T>) -> crate::Result<Self> {
        memory::collect(items.into_iter()).map(List)
    }

    pub fn push(&mut self, item: T) -> crate::Result<()> {
        memory::push(&mut self.0, item)
    }
}

impl<T> Default for List<T> {
    fn default() -> Self {
        List(Vec::new())
    }
}

impl<T> Deref for List<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<'de, T: Deserialize<'de>> Visitor<'de> for List<T> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut source: A) -> Result<Self, A::Error> {
        while let Some(item) = source.next_element()? {
            self.push(item)
                .map_err(|_| A::Error::custom(OUT_OF_MEMORY))?;
        }
        Ok(self)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for List<T> {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        source.deserialize_seq(Self::default())
    }
}
