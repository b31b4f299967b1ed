//! Numbers as people write them, with either decimal mark.

use super::facts::{self, Facts};
use super::options::Decimal;

const CURRENCIES: [char; 4] = ['$', '€', '£', '¥'];
/// What parts the thousands, whichever the decimal mark.
const SPACERS: [char; 6] = [' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'];
/// Any number of so many digits is a double, and so is that power of ten.
const EXACT_DIGITS: usize = 15;
const POWERS: [f64; EXACT_DIGITS + 1] = [
    1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
];

/// Text that is a number under one decimal mark, or under both.
pub struct Number {
    /// By [`Decimal`].
    pub values: [Option<f64>; 2],
    pub facts: Facts,
}

#[inline(always)]
fn when(holds: bool, facts: Facts) -> Facts {
    Facts::from(holds) * facts
}

#[inline(always)]
fn facts_of_value(value: f64) -> Facts {
    facts::NUMBER
        | when(value < 0.0, facts::NEGATIVE)
        | when((value != 0.0) & (value != 1.0), facts::NOT_BINARY)
}

/// [`read`] for the usual cell: digits, and perhaps a minus sign and the expected mark.
#[inline(always)]
pub fn read_plain(cell: &[u8], decimal: Decimal) -> Option<(f64, Facts)> {
    let is_negative = *cell.first()? == b'-';
    let digits = &cell[usize::from(is_negative)..];
    let (mut mantissa, mut at) = (0_u64, 0);
    let mut run = || {
        let start = at;
        while let Some(digit) = digits.get(at).map(|byte| byte.wrapping_sub(b'0'))
            && digit < 10
        {
            mantissa = mantissa.wrapping_mul(10).wrapping_add(digit.into());
            at += 1;
        }
        at += 1;
        at - 1 - start
    };
    let whole = run();
    let (fraction, facts) = match digits.get(whole) {
        _ if whole == 0 => return None,
        None => (0, when((whole > 1) & (digits[0] == b'0'), facts::PADDED)),
        Some(&mark) if mark == b".,"[decimal as usize] => {
            let fraction = run();
            if fraction == 0 || whole + 1 + fraction != digits.len() {
                return None;
            }
            let facts = match (fraction == 3) & (whole <= 3) & (digits[0] != b'0') {
                true => facts::TWO_WAY_NUMBER[decimal as usize],
                false => facts::NOT_NUMBER[1 - decimal as usize],
            };
            (fraction, facts | facts::NOT_DIGITS)
        }
        Some(_) => return None,
    };
    let value = if whole + fraction <= EXACT_DIGITS {
        // One rounding of exact operands gives the nearest double.
        let size = mantissa as i64 as f64 / POWERS[fraction];
        f64::from_bits(size.to_bits() | u64::from(is_negative) << 63)
    } else if fraction > 0 && whole < 100 && decimal == Decimal::Point {
        fast_float2::parse(cell).ok()?
    } else {
        return None;
    };
    let facts = facts & !when(is_negative, facts::PADDED);
    Some((value, facts | facts::NOT_TIMES | facts_of_value(value)))
}

/// The size of a number with no sign, whose thousands may be parted.
fn size(text: &str, decimal: Decimal, is_percent: bool) -> Option<f64> {
    let [mark, other] = [decimal as usize, 1 - decimal as usize].map(|at| ['.', ','][at]);
    let (whole, rest) = text.split_at(text.find([mark, 'e', 'E']).unwrap_or(text.len()));
    let mut groups = whole.split(|c| c == other || SPACERS.contains(&c));
    let first = groups.next()?;
    let is_grouped = first.len() < whole.len();
    let is_mixed = whole.contains(other) && whole.contains(SPACERS);
    let is_sound = (1..=3).contains(&first.len()) && !first.starts_with('0') && !is_mixed;
    if is_grouped && !(is_sound && groups.all(|group| group.len() == 3)) {
        return None;
    }
    let digits = whole
        .chars()
        .filter(|c| *c != other && !SPACERS.contains(c));
    if !digits.clone().all(|c| c.is_ascii_digit()) || rest.contains(other) {
        return None;
    }
    let exponent = if is_percent { "e-2" } else { "" };
    if decimal == Decimal::Point && !is_grouped && !is_percent {
        return fast_float2::parse(text).ok();
    }
    let rest = rest.chars().map(|c| if c == mark { '.' } else { c });
    fast_float2::parse(String::from_iter(
        digits.chain(rest).chain(exponent.chars()),
    ))
    .ok()
}

/// The facts of a whole number in plain digits, which may be an id.
fn facts_of_digits(text: &str) -> Facts {
    let digits = text.strip_prefix('-').unwrap_or(text);
    if !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return facts::NOT_DIGITS;
    }
    let whole = text.parse().unwrap_or(i128::MAX);
    // Each type keeps one value for gaps.
    when(text.len() > 1 && text.starts_with('0'), facts::PADDED)
        | when(whole.unsigned_abs() > 1 << 53, facts::LONG)
        | when(whole.unsigned_abs() > i64::MAX as u128, facts::NOT_SIGNED)
        | when(!(0..u64::MAX.into()).contains(&whole), facts::NOT_UNSIGNED)
}

/// Reads trimmed text such as `-1.5e3`, `1 234,5`, `($1,200)`, `12%` or `TRUE`.
pub fn read(text: &str) -> Option<Number> {
    let (mut rest, mut facts, mut minuses) = (text, facts::NOT_TIMES, 0);
    // Its copy must be a small allocation.
    if text.len() > 1000 {
        return None;
    }
    if let Some(inner) = rest.strip_prefix('(').and_then(|it| it.strip_suffix(')')) {
        (rest, minuses) = (inner, 1);
    }
    rest = rest.strip_prefix('+').unwrap_or(rest);
    let mut strip_minus = |rest: &mut &str| {
        let after = rest.strip_prefix(['-', '−']);
        if let Some(size) = after.or_else(|| rest.strip_suffix('-')) {
            (*rest, minuses) = (size, minuses + 1);
        }
    };
    strip_minus(&mut rest);
    for (symbol, fact) in CURRENCIES.into_iter().zip(facts::CURRENCY) {
        if let Some(amount) = (rest.strip_prefix(symbol)).or_else(|| rest.strip_suffix(symbol)) {
            (rest, facts) = (amount.trim(), facts | fact);
            strip_minus(&mut rest);
        }
    }
    let share = rest.strip_suffix('%').map(str::trim_end);
    let is = |word: &str| rest.eq_ignore_ascii_case(word);
    let sizes = if rest.len() == text.len() && (is("true") || is("false")) {
        facts |= facts::TRUTH[usize::from(is("true"))];
        [Some(f64::from(is("true"))); 2]
    } else if is("inf") || is("infinity") {
        [Some(f64::INFINITY); 2]
    } else if rest.starts_with(|c: char| c.is_ascii_digit() || c == '.' || c == ',') {
        [Decimal::Point, Decimal::Comma].map(|it| size(share.unwrap_or(rest), it, share.is_some()))
    } else {
        return None;
    };
    let values = sizes.map(|size| size.map(|size| if minuses == 1 { -size } else { size }));
    let value = values[0].or(values[1]).filter(|_| minuses <= 1)?;
    facts |= match values {
        [Some(one), Some(other)] if one == other => 0,
        [Some(_), Some(_)] => facts::TWO_WAY_NUMBER[usize::from(rest.contains(','))],
        [point, _] => facts::NOT_NUMBER[usize::from(point.is_some())],
    };
    facts |= facts_of_value(value) | when(value.is_infinite(), facts::INFINITE);
    facts |= facts_of_digits(text);
    Some(Number { values, facts })
}
