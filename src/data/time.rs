//! Points in time and lengths of time. A model holds both in seconds, the former since 1970 UTC.

use super::element::shown_id;
use crate::model::{Kind, LevelId};
use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime, Utc};
use std::fmt;

/// What a column of times counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Unit {
    Nanoseconds,
    Microseconds,
    Milliseconds,
    Seconds,
    Minutes,
    Hours,
    Days,
    Weeks,
}

/// How the numbers of a column stand for times.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct TimeScale {
    /// Whether they are lengths of time, and not points in time.
    pub is_duration: bool,
    /// What they count.
    pub unit: Unit,
    /// Whether a feature of unknown kind takes the numbers as they are. Otherwise it refuses them.
    pub as_stored: bool,
}

/// The units in which a duration is written, with their seconds.
const SYMBOLS: [(&str, f64); 4] = [("d", 86_400.0), ("h", 3600.0), ("min", 60.0), ("s", 1.0)];
const EXACT_INTEGERS: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

impl Unit {
    /// Its length in seconds, as a numerator and a denominator, one of which is 1.
    #[inline]
    fn ratio(self) -> (f64, f64) {
        match self {
            Unit::Nanoseconds => (1.0, 1e9),
            Unit::Microseconds => (1.0, 1e6),
            Unit::Milliseconds => (1.0, 1e3),
            Unit::Seconds => (1.0, 1.0),
            Unit::Minutes => (60.0, 1.0),
            Unit::Hours => (3600.0, 1.0),
            Unit::Days => (86_400.0, 1.0),
            Unit::Weeks => (604_800.0, 1.0),
        }
    }
}

impl TimeScale {
    pub(super) fn kind(self) -> Kind {
        match self.is_duration {
            true => Kind::Duration,
            false => Kind::Time,
        }
    }

    /// The double nearest to a count's seconds, so that the unit changes no bit.
    #[inline]
    pub(super) fn seconds(self, count: LevelId) -> f64 {
        let (times, per) = self.unit.ratio();
        let size = count.nearest.abs();
        if per > 1.0 && (EXACT_INTEGERS..=i64::MAX as f64).contains(&size) {
            // The count is not a double, but its whole seconds and its remainder are.
            let count = (count.nearest as i128 + i128::from(count.rest)) as i64;
            return (count / per as i64) as f64 + (count % per as i64) as f64 / per;
        }
        let seconds = count.nearest * times / per;
        let is_whole = count.nearest as i64 as f64 == count.nearest;
        if is_whole || (self.unit == Unit::Seconds && !self.is_duration) {
            return seconds;
        }
        // No double is 5 hours in days. What is within rounding of a whole tick is that tick.
        let ticks = if seconds.abs() < 1e6 { 1e6 } else { 1e3 };
        let whole = (seconds * ticks).round() / ticks;
        match (whole - seconds).abs() <= 2.0 * f64::EPSILON * seconds.abs() {
            true => whole,
            false => seconds,
        }
    }

    pub(super) fn text(self, count: LevelId) -> String {
        self.shown(count).to_string()
    }

    /// [`TimeScale::text`], with no allocation.
    pub(super) fn shown(self, count: LevelId) -> impl fmt::Display {
        fmt::from_fn(move |f| match self.is_duration {
            true => write_duration(f, self.seconds(count)),
            false => write_time(f, self.seconds(count)),
        })
    }
}

/// A point in time in ISO 8601, to the microsecond: the date alone at midnight UTC.
pub fn time_text(seconds: f64) -> String {
    fmt::from_fn(|f| write_time(f, seconds)).to_string()
}

fn write_time(f: &mut fmt::Formatter<'_>, seconds: f64) -> fmt::Result {
    let whole = seconds.floor();
    let micros = ((seconds - whole) * 1e6).round() as i64;
    let micros = (whole as i64)
        .saturating_mul(1_000_000)
        .saturating_add(micros);
    match DateTime::from_timestamp_micros(micros) {
        Some(time) if time.time() == NaiveTime::MIN => write!(f, "{}", time.date_naive()),
        Some(time) => write!(f, "{time:?}"),
        None => write!(f, "{seconds:?}"),
    }
}

/// A length of time in the largest unit that counts it whole, such as "36 h".
pub fn duration_text(seconds: f64) -> String {
    fmt::from_fn(|f| write_duration(f, seconds)).to_string()
}

fn write_duration(f: &mut fmt::Formatter<'_>, seconds: f64) -> fmt::Result {
    let whole = SYMBOLS.iter().find(|unit| seconds % unit.1 == 0.0);
    let (symbol, length) = whole.unwrap_or(&SYMBOLS[3]);
    let count = shown_id(super::Element::to_id(seconds / length));
    write!(f, "{count} {symbol}")
}

/// The microseconds since 1970 of an ISO 8601 date or time. Without a zone it is in UTC.
pub(super) fn parse_time(text: &str) -> Option<i64> {
    if text.as_bytes().get(4) != Some(&b'-') {
        return None;
    }
    let naive = || {
        let Some((date, time)) = text.split_once(['T', ' ']) else {
            return Some(text.parse::<NaiveDate>().ok()?.and_time(NaiveTime::MIN));
        };
        Some(NaiveDateTime::new(date.parse().ok()?, time.parse().ok()?))
    };
    let zoned = text.parse::<DateTime<Utc>>().ok();
    Some((zoned.or_else(|| Some(naive()?.and_utc())))?.timestamp_micros())
}

/// The seconds of what [`duration_text`] writes.
pub(super) fn parse_duration(text: &str) -> Option<f64> {
    let (count, symbol) = text.split_once(' ')?;
    let (_, length) = SYMBOLS.iter().find(|unit| unit.0 == symbol)?;
    Some(count.parse::<f64>().ok()? * length).filter(|seconds| !seconds.is_nan())
}
