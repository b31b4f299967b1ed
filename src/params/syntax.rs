//! The grammar of parameter strings, shared by parameters, options and search grids.

use super::Value;
use super::tokens::{Token, Tokens};
use super::value::without_numpy_prefix;
use crate::suggest::brief;
use crate::{Error, Result, memory};
use std::borrow::Cow;
use std::collections::HashSet;

/// The longest text, in bytes.
pub const MAX_TEXT_BYTES: usize = 16 << 20;
/// The most values in one text, counting the items of lists.
pub const MAX_VALUES: usize = 2_000_000;
/// The deepest nesting of brackets in a value.
pub const MAX_NESTING: usize = 16;

/// Python calls that only wrap their argument, as in `np.float64(0.1)` or `array([1, 0])`.
const WRAPPERS: [&str; 15] = [
    "array",
    "asarray",
    "list",
    "tuple",
    "set",
    "frozenset",
    "float",
    "float32",
    "float64",
    "int",
    "int8",
    "int32",
    "int64",
    "bool_",
    "str_",
];

/// What a random search draws from. `uniform(a, b)` is short for `{uniform: [a, b]}`.
const DISTRIBUTIONS: [&str; 3] = ["uniform", "loguniform", "randint"];

/// Parses `name=value` pairs, or a Python dict of them. Names come back distinct and in lower case.
pub fn parse_pairs(text: &str) -> Result<Vec<(String, Value)>> {
    let mut parser = Parser::new(text)?;
    let pairs = if parser.tokens.skip('{')? {
        parser.pairs(':', &Token::Mark('}'))?
    } else {
        parser.pairs('=', &Token::End)?
    };
    parser.finish()?;
    Ok(pairs)
}

/// Parses a text that holds one value.
pub fn parse_value(text: &str) -> Result<Value> {
    let mut parser = Parser::new(text)?;
    let value = parser.value(0)?;
    parser.finish()?;
    Ok(value)
}

impl Value {
    /// What quoted text spells, so that `'3'` and `"[1, 2]"` serve as a number and a list.
    pub fn unquoted(&self) -> Cow<'_, Value> {
        match self.as_text().map(parse_value) {
            Some(Ok(value)) if value.as_text().is_none() => Cow::Owned(value),
            _ => Cow::Borrowed(self),
        }
    }
}

/// The name, type and value of each pair in turn, for callers that have no parser.
pub fn typed_pairs(pairs: Vec<(String, Value)>) -> Vec<String> {
    (pairs.into_iter())
        .flat_map(|(name, value)| std::iter::once(name).chain(value.typed()))
        .collect()
}

fn fail<T>(message: String) -> Result<T> {
    Err(Error::Parameter(message))
}

struct Parser<'a> {
    tokens: Tokens<'a>,
    values: usize,
}

impl<'a> Parser<'a> {
    fn new(text: &'a str) -> Result<Self> {
        if text.len() > MAX_TEXT_BYTES {
            let bytes = text.len();
            return fail(format!(
                "the parameter text has {bytes} bytes; the limit is {MAX_TEXT_BYTES}"
            ));
        }
        Ok(Parser {
            tokens: Tokens::new(text)?,
            values: 0,
        })
    }

    fn skip_separators(&mut self) -> Result<()> {
        while self.tokens.skip(',')? || self.tokens.skip(';')? {}
        Ok(())
    }

    fn expect(&mut self, mark: char) -> Result<()> {
        if self.tokens.skip(mark)? {
            return Ok(());
        }
        fail(format!(
            "expected '{mark}' but found {}",
            self.tokens.peek()
        ))
    }

    fn finish(&mut self) -> Result<()> {
        self.skip_separators()?;
        match self.tokens.peek() {
            Token::End => Ok(()),
            token => fail(format!("stray {token} at the end")),
        }
    }

    fn count(&mut self, values: usize) -> Result<()> {
        self.values = self.values.saturating_add(values);
        if self.values > MAX_VALUES {
            return fail(format!("too many values; the limit is {MAX_VALUES}"));
        }
        Ok(())
    }

    fn pairs(&mut self, assign: char, end: &Token<'_>) -> Result<Vec<(String, Value)>> {
        let mut pairs: Vec<(String, Value)> = Vec::new();
        let mut seen = HashSet::new();
        loop {
            self.skip_separators()?;
            let token = self.tokens.take()?;
            let assigned = self.tokens.peek() == &Token::Mark(assign);
            let name = match &token {
                token if token == end => return Ok(pairs),
                Token::Word(name) if assigned => name.to_ascii_lowercase(),
                Token::Quoted(name) if assigned => name.to_ascii_lowercase(),
                Token::End => return fail(format!("expected {end} but found {token}")),
                _ => {
                    let place = (pairs.last()).map_or_else(String::new, |(name, value)| {
                        format!(" after {}{assign}{}", brief(name), brief(value))
                    });
                    return fail(format!("stray {token}{place}: expected name{assign}value"));
                }
            };
            self.tokens.take()?;
            let value = self.value(0).map_err(|error| match error {
                Error::Parameter(cause) => Error::Parameter(format!("{}: {cause}", brief(&name))),
                error => error,
            })?;
            if self.tokens.peek() == &Token::Mark(assign) {
                let (name, value) = (brief(&name), brief(&value));
                return fail(format!(
                    "{name}: expected a value but found '{value}{assign}'"
                ));
            }
            if !seen.insert(name.clone()) {
                return fail(format!("{} is given more than once", brief(&name)));
            }
            memory::reserve(&mut pairs, 1)?;
            pairs.push((name, value));
        }
    }

    fn value(&mut self, depth: usize) -> Result<Value> {
        if depth > MAX_NESTING {
            return fail(format!(
                "brackets are nested too deeply; the limit is {MAX_NESTING}"
            ));
        }
        self.count(1)?;
        match self.tokens.take()? {
            Token::Word(word) if self.tokens.skip('(')? => self.call(word, depth + 1),
            Token::Word(word) => Ok(Value::from_word(word)),
            Token::Quoted(text) => Ok(Value::Text(text)),
            Token::Mark('[') => self.items(']', depth + 1).map(Value::List),
            Token::Mark('(') => self.items(')', depth + 1).map(Value::List),
            Token::Mark('{') => self.set_or_dict(depth + 1),
            token => fail(format!("expected a value but found {token}")),
        }
    }

    /// Commas are optional, because NumPy prints arrays without them.
    fn items(&mut self, close: char, depth: usize) -> Result<Vec<Value>> {
        let mut items = Vec::new();
        while !self.tokens.skip(close)? {
            if matches!(
                self.tokens.peek(),
                Token::End | Token::Mark(']' | ')' | '}' | '=' | ';')
            ) {
                self.expect(close)?;
            }
            memory::reserve(&mut items, 1)?;
            items.push(self.value(depth)?);
            self.tokens.skip(',')?;
        }
        Ok(items)
    }

    fn set_or_dict(&mut self, depth: usize) -> Result<Value> {
        let mut entries = Vec::new();
        while !self.tokens.skip('}')? {
            let key = self.value(depth)?;
            if entries.is_empty() && self.tokens.peek() != &Token::Mark(':') {
                self.tokens.skip(',')?;
                let mut items = self.items('}', depth)?;
                memory::reserve(&mut items, 1)?;
                items.insert(0, key);
                return Ok(Value::List(items));
            }
            self.expect(':')?;
            memory::reserve(&mut entries, 1)?;
            entries.push((key, self.value(depth)?));
            self.tokens.skip(',')?;
        }
        Ok(Value::Dict(entries))
    }

    fn call(&mut self, function: &str, depth: usize) -> Result<Value> {
        let name = without_numpy_prefix(function).to_ascii_lowercase();
        if name == "range" {
            let arguments = self.items(')', depth)?;
            return self.range(&arguments);
        }
        if let Some(&kind) = DISTRIBUTIONS.iter().find(|&&kind| kind == name) {
            let ends = Value::List(self.items(')', depth)?);
            return Ok(Value::Dict(vec![(Value::Text(kind.into()), ends)]));
        }
        if !WRAPPERS.contains(&name.as_str()) {
            return fail(format!(
                "cannot evaluate {}(...): write out its value",
                brief(function)
            ));
        }
        let value = self.value(depth)?;
        if self.tokens.skip(',')? && self.tokens.peek() == &Token::Word("dtype") {
            self.tokens.take()?;
            self.expect('=')?;
            self.value(depth)?;
        }
        self.expect(')')?;
        Ok(match value {
            Value::Int(number) if name.starts_with("float") => Value::Real(number as f64),
            value => value,
        })
    }

    fn range(&mut self, arguments: &[Value]) -> Result<Value> {
        let numbers: Option<Vec<i32>> = arguments.iter().map(Value::as_whole).collect();
        let [start, stop, step] = match numbers.as_deref() {
            Some(&[stop]) => [0, stop, 1],
            Some(&[start, stop]) => [start, stop, 1],
            Some(&[start, stop, step]) if step != 0 => [start, stop, step],
            _ => return fail("range takes one to three whole numbers, and no step of 0".into()),
        }
        .map(i128::from);
        let len = ((stop - start + step - step.signum()) / step).max(0) as usize;
        self.count(len)?;
        memory::collect((0..len).map(|index| Value::Int(start + step * index as i128)))
            .map(Value::List)
    }
}
