//! Numbers and names as C89 writes them.

use std::fmt::{self, Display, Formatter, Write};

use crate::Result;
use crate::format::export::Text;

/// C89 promises no longer string literal.
const MAX_LITERAL_BYTES: usize = 509;

/// The shortest constant that reads back as this double.
pub struct Double(pub f64);

impl Display for Double {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.0 {
            f64::INFINITY => f.write_str("HUGE_VAL"),
            f64::NEG_INFINITY => f.write_str("-HUGE_VAL"),
            value => write!(f, "{value:?}"),
        }
    }
}

/// An expression for a name's bytes.
pub enum Name<'a> {
    Literal(&'a str),
    /// The array that `Name::new` has declared for a long name.
    Array(&'a str, usize),
}

impl<'a> Name<'a> {
    /// Call this between declarations, as it may write one.
    pub fn new(out: &mut Text, prefix: &'a str, name: &'a str) -> Result<Self> {
        if name.len() <= MAX_LITERAL_BYTES {
            return Ok(Name::Literal(name));
        }
        let array = Name::Array(prefix, out.bytes.len());
        write!(out, "static const char {array}[] = {{")?;
        for (count, byte) in name.bytes().enumerate() {
            write!(
                out,
                "{}'\\{byte:o}',",
                if count % 12 == 0 { "\n" } else { "" }
            )?;
        }
        writeln!(out, "0}};")?;
        Ok(array)
    }
}

impl Display for Name<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let name = match self {
            Name::Array(prefix, number) => return write!(f, "{prefix}_name_{number}"),
            Name::Literal(name) => name,
        };
        f.write_char('"')?;
        for byte in name.bytes() {
            match byte {
                // Two question marks would start a trigraph.
                b'"' | b'\\' | b'?' => write!(f, "\\{}", char::from(byte))?,
                b' '..=b'~' => f.write_char(byte.into())?,
                _ => write!(f, "\\{byte:03o}")?,
            }
        }
        f.write_char('"')
    }
}
