//! Cuts a parameter string into words, quoted text and punctuation.

use crate::suggest::brief;
use crate::{Error, Result};
use std::fmt;

const MARKS: &str = "=,;:[](){}";

#[derive(Debug, Clone, PartialEq)]
pub enum Token<'a> {
    Word(&'a str),
    Quoted(String),
    Mark(char),
    End,
}

impl fmt::Display for Token<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Token::Word(text) => write!(f, "'{}'", brief(text)),
            Token::Quoted(text) => write!(f, "'{}'", brief(text)),
            Token::Mark(mark) => write!(f, "'{mark}'"),
            Token::End => f.write_str("the end of the text"),
        }
    }
}

/// The tokens of a text, with one of look-ahead.
pub struct Tokens<'a> {
    rest: &'a str,
    next: Token<'a>,
}

fn is_blank(c: char) -> bool {
    // A byte order mark and a zero-width space come along unseen when text is pasted.
    c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}')
}

fn closing_quote(opening: char) -> Option<char> {
    match opening {
        '"' | '\'' => Some(opening),
        '“' => Some('”'),
        '‘' => Some('’'),
        _ => None,
    }
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Result<Self> {
        let mut tokens = Tokens {
            rest: text,
            next: Token::End,
        };
        tokens.take()?;
        Ok(tokens)
    }

    pub fn peek(&self) -> &Token<'a> {
        &self.next
    }

    pub fn take(&mut self) -> Result<Token<'a>> {
        let after = self.scan()?;
        Ok(std::mem::replace(&mut self.next, after))
    }

    /// Takes the next token if it is this mark.
    pub fn skip(&mut self, mark: char) -> Result<bool> {
        let found = self.next == Token::Mark(mark);
        if found {
            self.take()?;
        }
        Ok(found)
    }

    fn scan(&mut self) -> Result<Token<'a>> {
        self.rest = self.rest.trim_start_matches(is_blank);
        while self.rest.starts_with('#') {
            let line_end = self.rest.trim_start_matches(|c| c != '\n' && c != '\r');
            self.rest = line_end.trim_start_matches(is_blank);
        }
        let text = self.rest;
        let Some(first) = self.take_char() else {
            return Ok(Token::End);
        };
        if MARKS.contains(first) {
            return Ok(Token::Mark(first));
        }
        if let Some(quote) = closing_quote(first) {
            return self.quoted(quote).map(Token::Quoted).ok_or_else(|| {
                Error::Parameter(format!(
                    "no closing quote, or a bad escape, in {}",
                    brief(text)
                ))
            });
        }
        let end = text.find(|c| is_blank(c) || c == '#' || MARKS.contains(c));
        let (word, rest) = text.split_at(end.unwrap_or(text.len()));
        self.rest = rest;
        Ok(Token::Word(word))
    }

    fn take_char(&mut self) -> Option<char> {
        let mut chars = self.rest.chars();
        let first = chars.next();
        self.rest = chars.as_str();
        first
    }

    /// Reads up to the closing quote, with the escapes that Python's `repr` and JSON write.
    fn quoted(&mut self, quote: char) -> Option<String> {
        let mut text = String::new();
        loop {
            match self.take_char()? {
                c if c == quote => return Some(text),
                '\\' => match self.take_char()? {
                    'n' => text.push('\n'),
                    'r' => text.push('\r'),
                    't' => text.push('\t'),
                    'x' => text.push(char::from_u32(self.hex(2)?)?),
                    'u' => text.push(self.utf16()?),
                    'U' => text.push(char::from_u32(self.hex(8)?)?),
                    c @ ('\\' | '\'' | '"' | '/') => text.push(c),
                    c => text.extend(['\\', c]),
                },
                c => text.push(c),
            }
        }
    }

    fn hex(&mut self, digits: usize) -> Option<u32> {
        (0..digits).try_fold(0, |sum, _| Some(sum * 16 + self.take_char()?.to_digit(16)?))
    }

    fn utf16(&mut self) -> Option<char> {
        let first = self.hex(4)?;
        char::from_u32(first).or_else(|| {
            self.rest = self.rest.strip_prefix("\\u")?;
            char::decode_utf16([first as u16, self.hex(4)? as u16])
                .next()?
                .ok()
        })
    }
}
