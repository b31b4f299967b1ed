//! Reads the JSON of Python and XGBoost, with no recursion or allocation that a file can overdo.

use std::borrow::Cow;
use std::fmt;
use std::ops::Deref;

use serde::de::{Deserialize, DeserializeOwned, Deserializer, Error, Visitor};

use super::owned;
use crate::data::Element;
use crate::format::list;
use crate::memory;
use crate::model::LevelId;

/// A value that holds no others.
pub enum Scalar {
    /// `null` or `NaN`.
    Missing,
    Flag(bool),
    Number(LevelId),
    Text(String),
}

impl Scalar {
    /// A number, or a boolean as 0 or 1.
    pub fn id(&self) -> Option<LevelId> {
        match self {
            Scalar::Flag(flag) => Some(u8::from(*flag).to_id()),
            Scalar::Number(id) => Some(*id),
            Scalar::Missing | Scalar::Text(_) => None,
        }
    }
}

struct ScalarVisitor;

impl Visitor<'_> for ScalarVisitor {
    type Value = Scalar;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a single value")
    }

    fn visit_unit<E>(self) -> Result<Scalar, E> {
        Ok(Scalar::Missing)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Scalar, E> {
        Ok(Scalar::Flag(flag))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Scalar, E> {
        Ok(Scalar::Number(number.to_id()))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Scalar, E> {
        Ok(Scalar::Number(number.to_id()))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Scalar, E> {
        Ok(Scalar::Number(number.to_id()))
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Scalar, E> {
        owned(text).map(Scalar::Text).map_err(E::custom)
    }
}

impl<'de> Deserialize<'de> for Scalar {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        source.deserialize_any(ScalarVisitor)
    }
}

/// A string that survives a failed allocation.
#[derive(Default)]
pub struct Text(pub String);

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        match Scalar::deserialize(source)? {
            Scalar::Text(text) => Ok(Text(text)),
            _ => Err(D::Error::custom("expected a string")),
        }
    }
}

/// Both write `NaN` and `Infinity`, which JSON lacks. 1e39 is infinite as a float32.
fn strict(text: &[u8]) -> crate::Result<Cow<'_, [u8]>> {
    let mut strict = Vec::new();
    let (mut at, mut copied, mut in_string) = (0, 0, false);
    while let Some(rest) = text.get(at..).filter(|rest| !rest.is_empty()) {
        let (len, stand_in) = match rest {
            [b'\\', ..] => (2, None),
            [b'N', b'a', b'N', ..] if !in_string => (3, Some(b"null")),
            [b'I', ..] if !in_string && rest.starts_with(b"Infinity") => (8, Some(b"1e39")),
            _ => (1, None),
        };
        in_string ^= rest[0] == b'"';
        if let Some(stand_in) = stand_in {
            memory::reserve(&mut strict, text.len() - copied + 1)?;
            strict.extend_from_slice(&text[copied..at]);
            strict.extend_from_slice(stand_in);
            copied = at + len;
        }
        at += len;
    }
    if copied == 0 {
        return Ok(Cow::Borrowed(text));
    }
    strict.extend_from_slice(&text[copied..]);
    Ok(Cow::Owned(strict))
}

/// Our error for a decoder's: that memory ran out, or else `fault` of its message.
fn error(
    why: impl fmt::Display,
    bytes: usize,
    fault: impl FnOnce(&str) -> crate::Error,
) -> crate::Error {
    let why = why.to_string();
    list::memory_error(&why, bytes).unwrap_or_else(|| fault(&format!("{why:.300}")))
}

pub fn read<T: DeserializeOwned>(
    text: &[u8],
    fault: impl FnOnce(&str) -> crate::Error,
) -> crate::Result<T> {
    serde_json::from_slice(&strict(text)?).map_err(|why| error(why, text.len(), fault))
}
