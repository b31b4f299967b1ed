//! Names as people type them: the blanks to ignore, and messages about those that are not known.

use std::fmt::Display;

/// Leaves room in a 512-byte message for what is allowed.
const BRIEF_BYTES: usize = 80;
const LEAST_SIMILARITY: f64 = 0.5;

/// A caller's text, cut short enough to quote in a message.
pub fn brief(text: impl Display) -> String {
    let mut text = text.to_string();
    if text.len() > BRIEF_BYTES {
        text.truncate(text.floor_char_boundary(BRIEF_BYTES));
        text.push_str("...");
    }
    text.replace(char::is_control, "\u{fffd}")
}

/// The known name most like `name`, unless none is much like it.
fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = brief(name).to_lowercase();
    let likeness = |other: &str| {
        let other = brief(other).to_lowercase();
        let edits = strsim::normalized_damerau_levenshtein(&name, &other);
        // An abbreviation is many edits away.
        let is_part = name.len() > 2 && other.contains(&name);
        if is_part {
            edits.max(LEAST_SIMILARITY)
        } else {
            edits
        }
    };
    (known.into_iter().map(|other| (likeness(other), other)))
        .filter(|&(score, _)| score >= LEAST_SIMILARITY)
        .min_by(|a, b| b.0.total_cmp(&a.0))
        .map(|(_, other)| other)
}

/// `; did you mean 'x'?`, or nothing, for the end of a message.
pub fn did_you_mean<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    nearest(name, known).map_or_else(String::new, |near| {
        format!("; did you mean '{}'?", brief(near))
    })
}

/// Whether a character is ignored around a name: white space, or the byte order mark.
pub fn is_blank(c: char) -> bool {
    c.is_whitespace() || c == '\u{feff}'
}

/// Text without the blanks around it.
pub fn trim(text: &str) -> &str {
    text.trim_matches(is_blank)
}
