//! One parsed value of a parameter string.

use std::borrow::Cow;
use std::fmt::{self, Write};

/// A value as it was written. `Display` gives text that parses back to it.
#[derive(Debug, Clone, PartialEq)]
pub enum Value {
    /// `none` or `null`.
    None,
    /// `true` or `false`.
    Bool(bool),
    /// A whole number written without a decimal point, such as `3` or `1e+05`.
    Int(i128),
    /// Any other number; never NaN.
    Real(f64),
    /// A keyword or a name, quoted or not.
    Text(String),
    /// A list, tuple or set.
    List(Vec<Value>),
    /// A dict, in the order written.
    Dict(Vec<(Value, Value)>),
}

impl Value {
    /// Reads a word that stood outside quotes.
    pub(super) fn from_word(word: &str) -> Value {
        let plain = without_numpy_prefix(word);
        let is_any = |words: &[&str]| words.iter().any(|known| plain.eq_ignore_ascii_case(known));
        if is_any(&["none", "null"]) {
            Value::None
        } else if is_any(&["true", "true_"]) {
            Value::Bool(true)
        } else if is_any(&["false", "false_"]) {
            Value::Bool(false)
        } else {
            number(plain).unwrap_or_else(|| Value::Text(word.to_owned()))
        }
    }

    /// The number, if it is one.
    pub fn as_f64(&self) -> Option<f64> {
        match *self {
            Value::Int(number) => Some(number as f64),
            Value::Real(number) => Some(number),
            _ => None,
        }
    }

    /// The number, if it is whole (`3.0` is) and fits in `T`.
    pub fn as_whole<T: TryFrom<i128>>(&self) -> Option<T> {
        let number = match *self {
            Value::Int(number) => number,
            Value::Real(number) => whole(number)?,
            _ => return None,
        };
        T::try_from(number).ok()
    }

    /// The truth value of `true`, `false`, 1 or 0.
    pub fn as_bool(&self) -> Option<bool> {
        match *self {
            Value::Bool(flag) => Some(flag),
            Value::Int(number @ (0 | 1)) => Some(number == 1),
            _ => None,
        }
    }

    /// The text, if it is text.
    pub fn as_text(&self) -> Option<&str> {
        match self {
            Value::Text(text) => Some(text),
            _ => None,
        }
    }

    /// The items of a list, or else this value alone.
    pub fn items(&self) -> &[Value] {
        match self {
            Value::List(items) => items,
            _ => std::slice::from_ref(self),
        }
    }

    /// The name of its type, and its text: bare if it is text, and otherwise a Python literal.
    pub(super) fn typed(self) -> [String; 2] {
        let kind = match self {
            Value::Text(text) => return ["text".into(), text],
            Value::None => "none",
            Value::Bool(_) => "bool",
            Value::Int(_) => "int",
            Value::Real(_) => "real",
            Value::List(_) => "list",
            Value::Dict(_) => "dict",
        };
        [kind.into(), format!("{self:#}")]
    }

    /// Whether this is the given keyword, in any case.
    pub fn is_keyword(&self, keyword: &str) -> bool {
        match self {
            Value::None => keyword == "none",
            Value::Text(text) => text.trim().eq_ignore_ascii_case(keyword),
            _ => false,
        }
    }
}

/// `np.inf` and `numpy.inf` are `inf`.
pub(super) fn without_numpy_prefix(word: &str) -> &str {
    match word.split_once('.') {
        Some((module, rest)) if matches!(&*module.to_ascii_lowercase(), "np" | "numpy") => rest,
        _ => word,
    }
}

fn whole(number: f64) -> Option<i128> {
    (number.fract() == 0.0 && number.abs() < 1e38).then_some(number as i128)
}

fn number(word: &str) -> Option<Value> {
    // Python groups digits with underscores.
    let grouped = word.starts_with(|c: char| c.is_ascii_digit()) && word.contains('_');
    let digits = if grouped {
        Cow::Owned(word.replace('_', ""))
    } else {
        Cow::Borrowed(word)
    };
    if let Ok(number) = digits.parse() {
        return Some(Value::Int(number));
    }
    let number = digits
        .parse()
        .ok()
        .filter(|number: &f64| !number.is_nan())?;
    let count = whole(number).filter(|_| !word.contains('.'));
    Some(count.map_or(Value::Real(number), Value::Int))
}

fn is_word(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && matches!(Value::from_word(text), Value::Text(_))
}

fn write_quoted(f: &mut fmt::Formatter<'_>, text: &str) -> fmt::Result {
    f.write_char('"')?;
    for c in text.chars() {
        match c {
            '"' | '\\' => write!(f, "\\{c}")?,
            _ if c.is_control() => write!(f, "\\u{:04x}", u32::from(c))?,
            _ => f.write_char(c)?,
        }
    }
    f.write_char('"')
}

/// `{:#}` writes a Python literal, which also parses back.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let comma = |index| if index == 0 { "" } else { ", " };
        match self {
            Value::None if f.alternate() => f.write_str("None"),
            Value::Bool(flag) if f.alternate() => f.write_str(if *flag { "True" } else { "False" }),
            Value::None => f.write_str("none"),
            Value::Bool(flag) => write!(f, "{flag}"),
            Value::Int(number) => write!(f, "{number}"),
            Value::Real(number) => write!(f, "{number:?}"),
            Value::Text(text) if is_word(text) && !f.alternate() => f.write_str(text),
            Value::Text(text) => write_quoted(f, text),
            Value::List(items) => {
                f.write_char('[')?;
                for (index, item) in items.iter().enumerate() {
                    f.write_str(comma(index))?;
                    item.fmt(f)?;
                }
                f.write_char(']')
            }
            Value::Dict(entries) => {
                f.write_char('{')?;
                for (index, (key, value)) in entries.iter().enumerate() {
                    f.write_str(comma(index))?;
                    key.fmt(f)?;
                    f.write_str(": ")?;
                    value.fmt(f)?;
                }
                f.write_char('}')
            }
        }
    }
}
