//! Rewrites Universal Binary JSON (draft 12), less its high-precision numbers and no-ops, as
//! JSON. A second reader of XGBoost's documents would add 130 kB of code.

use super::document::not_xgboost;
use crate::{Error, Result, memory};
use serde::Serialize;

/// A model nests 8 deep.
const MAX_DEPTH: usize = 16;

pub fn to_json(mut rest: &[u8]) -> Result<Vec<u8>> {
    let ([marker], mut json) = (take(&mut rest)?, Vec::new());
    let value = Value {
        rest: &mut rest,
        marker,
        depth: 0,
    };
    value.write(&mut json)?;
    match rest {
        [] => Ok(json),
        _ => Err(not_xgboost("bytes follow its end")),
    }
}

fn cut_short() -> Error {
    not_xgboost("it is cut short, or was copied in text mode")
}

/// Writes a value whose JSON has at most `most` bytes.
fn put(json: &mut Vec<u8>, value: impl Serialize, most: usize) -> Result<()> {
    memory::reserve(json, most)?;
    serde_json::to_writer(json, &value).map_err(|why| Error::Internal(why.to_string()))
}

fn put_word(json: &mut Vec<u8>, word: &str) -> Result<()> {
    memory::extend(json, word.bytes())
}

fn put_float(json: &mut Vec<u8>, value: f64) -> Result<()> {
    match value {
        f64::INFINITY => put_word(json, "Infinity"),
        f64::NEG_INFINITY => put_word(json, "-Infinity"),
        // NaN is written as null.
        _ => put(json, value, 32),
    }
}

fn take<const N: usize>(rest: &mut &[u8]) -> Result<[u8; N]> {
    let (first, after) = rest.split_first_chunk().ok_or_else(cut_short)?;
    *rest = after;
    Ok(*first)
}

/// Takes the next byte if it is `marker`.
fn skip(rest: &mut &[u8], marker: u8) -> bool {
    rest.first() == Some(&marker) && rest.split_off_first().is_some()
}

fn integer(rest: &mut &[u8], marker: u8) -> Result<i64> {
    Ok(match marker {
        b'i' => i8::from_be_bytes(take(rest)?).into(),
        b'U' | b'C' => u8::from_be_bytes(take(rest)?).into(),
        b'I' => i16::from_be_bytes(take(rest)?).into(),
        b'l' => i32::from_be_bytes(take(rest)?).into(),
        b'L' => i64::from_be_bytes(take(rest)?),
        _ => {
            return Err(not_xgboost(&format!(
                "unexpected UBJSON marker {marker:#04x}"
            )));
        }
    })
}

/// A length or a count, which is never more than the bytes left.
fn length(rest: &mut &[u8]) -> Result<usize> {
    let [marker] = take(rest)?;
    let length = usize::try_from(integer(rest, marker)?).ok();
    length
        .filter(|&length| length <= rest.len())
        .ok_or_else(cut_short)
}

/// A value whose marker has been read.
struct Value<'a, 'de> {
    rest: &'a mut &'de [u8],
    marker: u8,
    depth: usize,
}

impl Value<'_, '_> {
    fn write(self, json: &mut Vec<u8>) -> Result<()> {
        match self.marker {
            b'Z' => put_word(json, "null"),
            b'T' => put_word(json, "true"),
            b'F' => put_word(json, "false"),
            b'd' => put_float(json, f32::from_be_bytes(take(self.rest)?).into()),
            b'D' => put_float(json, f64::from_be_bytes(take(self.rest)?)),
            b'S' => {
                let length = length(self.rest)?;
                let text = self.rest.split_off(..length).ok_or_else(cut_short)?;
                let text = str::from_utf8(text).map_err(|why| not_xgboost(&why.to_string()))?;
                put(json, text, length.saturating_mul(6).saturating_add(2))
            }
            b'[' | b'{' => self.write_entries(json),
            marker => put(json, integer(self.rest, marker)?, 32),
        }
    }

    fn write_entries(self, json: &mut Vec<u8>) -> Result<()> {
        memory::push(json, self.marker)?;
        let (mut entries, mut separator) = (Entries::open(self)?, "");
        while entries.advance() {
            put_word(json, std::mem::replace(&mut separator, ","))?;
            if entries.closer == b'}' {
                entries.value(Some(b'S'))?.write(json)?;
                put_word(json, ":")?;
            }
            entries.value(entries.marker)?.write(json)?;
        }
        memory::push(json, entries.closer)
    }
}

/// The entries of an array or object.
struct Entries<'a, 'de> {
    rest: &'a mut &'de [u8],
    /// The marker of every value, if they share one.
    marker: Option<u8>,
    /// How many are left, if they were counted or have ended.
    left: Option<usize>,
    closer: u8,
    depth: usize,
}

impl<'a, 'de> Entries<'a, 'de> {
    fn open(
        Value {
            rest,
            marker,
            depth,
        }: Value<'a, 'de>,
    ) -> Result<Self> {
        let closer = if marker == b'[' { b']' } else { b'}' };
        if depth == MAX_DEPTH {
            return Err(not_xgboost(&format!("it nests deeper than {MAX_DEPTH}")));
        }
        let marker = skip(rest, b'$')
            .then(|| take(rest))
            .transpose()?
            .map(|[marker]| marker);
        let left = skip(rest, b'#').then(|| length(rest)).transpose()?;
        // Entries that take no bytes would let a small file count to billions.
        if marker.is_some_and(|marker| left.is_none() || b"ZTF".contains(&marker)) {
            return Err(not_xgboost("a typed container has no count or no data"));
        }
        Ok(Entries {
            rest,
            marker,
            left,
            closer,
            depth: depth + 1,
        })
    }

    fn advance(&mut self) -> bool {
        match self.left {
            Some(0) => return false,
            Some(left) => self.left = Some(left - 1),
            None if skip(self.rest, self.closer) => {
                self.left = Some(0);
                return false;
            }
            None => {}
        }
        true
    }

    fn value(&mut self, marker: Option<u8>) -> Result<Value<'_, 'de>> {
        let [marker] = marker.map_or_else(|| take(self.rest), |marker| Ok([marker]))?;
        Ok(Value {
            rest: self.rest,
            marker,
            depth: self.depth,
        })
    }
}
