//! A serde reader for Universal Binary JSON (draft 12), less its high-precision numbers and no-ops.

use serde::de::value::Error;
use serde::de::{self, Deserialize, DeserializeSeed, Error as _, MapAccess, SeqAccess, Visitor};

/// A model nests 8 deep.
const MAX_DEPTH: usize = 16;

type Result<T> = std::result::Result<T, Error>;

pub fn from_slice<'de, T: Deserialize<'de>>(mut rest: &'de [u8]) -> Result<T> {
    let [marker] = take(&mut rest)?;
    let value = T::deserialize(Value {
        rest: &mut rest,
        marker,
        depth: 0,
    })?;
    match rest {
        [] => Ok(value),
        _ => Err(Error::custom("bytes follow its end")),
    }
}

fn cut_short() -> Error {
    Error::custom("it is cut short, or was copied in text mode")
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
            return Err(Error::custom(format_args!(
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
    /// Reads past it, with less stack for each level than a visitor takes.
    fn ignore(self) -> Result<()> {
        let is_object = match self.marker {
            b'[' => false,
            b'{' => true,
            _ => return de::Deserializer::deserialize_any(self, de::IgnoredAny).map(drop),
        };
        let mut entries = Entries::open(self)?;
        while entries.advance() {
            if is_object {
                entries.value(Some(b'S'))?.ignore()?;
            }
            entries.value(entries.marker)?.ignore()?;
        }
        Ok(())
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
            return Err(Error::custom(format_args!(
                "it nests deeper than {MAX_DEPTH}"
            )));
        }
        let marker = skip(rest, b'$')
            .then(|| take(rest))
            .transpose()?
            .map(|[marker]| marker);
        let left = skip(rest, b'#').then(|| length(rest)).transpose()?;
        // Entries that take no bytes would let a small file count to billions.
        if marker.is_some_and(|marker| left.is_none() || b"ZTF".contains(&marker)) {
            return Err(Error::custom("a typed container has no count or no data"));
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

impl<'de> SeqAccess<'de> for Entries<'_, 'de> {
    type Error = Error;

    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<Option<T::Value>> {
        self.advance()
            .then(|| seed.deserialize(self.value(self.marker)?))
            .transpose()
    }
}

impl<'de> MapAccess<'de> for Entries<'_, 'de> {
    type Error = Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>> {
        self.advance()
            .then(|| seed.deserialize(self.value(Some(b'S'))?))
            .transpose()
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value> {
        seed.deserialize(self.value(self.marker)?)
    }
}

impl<'de> de::Deserializer<'de> for Value<'_, 'de> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.marker {
            b'Z' => visitor.visit_unit(),
            b'T' | b'F' => visitor.visit_bool(self.marker == b'T'),
            b'd' => visitor.visit_f32(f32::from_be_bytes(take(self.rest)?)),
            b'D' => visitor.visit_f64(f64::from_be_bytes(take(self.rest)?)),
            b'S' => {
                let length = length(self.rest)?;
                let text = self.rest.split_off(..length).ok_or_else(cut_short)?;
                visitor.visit_borrowed_str(str::from_utf8(text).map_err(Error::custom)?)
            }
            b'[' => visitor.visit_seq(Entries::open(self)?),
            b'{' => visitor.visit_map(Entries::open(self)?),
            marker => visitor.visit_i64(integer(self.rest, marker)?),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.marker {
            b'Z' => visitor.visit_none(),
            _ => visitor.visit_some(self),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.ignore().and_then(|()| visitor.visit_unit())
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct
        newtype_struct seq tuple tuple_struct map struct enum identifier
    }
}
