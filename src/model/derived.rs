//! Features that a model works out from one or two of the caller's columns.

use chrono::{DateTime, Datelike, Timelike};

/// How a feature follows from its parents a and b.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Operation {
    /// a + b.
    Sum,
    /// a - b.
    Difference,
    /// a * b.
    Product,
    /// a / b, where a b of -0 counts as 0.
    Ratio,
    /// The hours since midnight of the time a, with their fraction. All calendar parts are in UTC.
    Hour,
    /// Its day of the week, from 1 for Monday.
    Weekday,
    /// Its day of the month, from 1.
    Day,
    /// Its month from 1, plus 1/32 for each day after the first.
    Month,
}

/// A time has no calendar parts from this many seconds either side of 1970, which is 31,000 years.
pub const CALENDAR_SECONDS: f64 = 1e12;

impl Operation {
    /// Those of two numbers.
    pub const ARITHMETIC: [Self; 4] = [Self::Sum, Self::Difference, Self::Product, Self::Ratio];
    /// Those of one point in time, which is both parents.
    pub const CALENDAR: [Self; 4] = [Self::Hour, Self::Weekday, Self::Day, Self::Month];

    /// Its name in files.
    pub fn name(self) -> &'static str {
        [
            "sum",
            "difference",
            "product",
            "ratio",
            "hour",
            "weekday",
            "day",
            "month",
        ][self as usize]
    }

    /// Its operator, unless it is a calendar part.
    pub fn symbol(self) -> Option<char> {
        ['+', '-', '*', '/'].get(self as usize).copied()
    }

    #[inline(never)]
    fn calendar_part(self, seconds: f64) -> Option<f64> {
        let seconds = (seconds.abs() < CALENDAR_SECONDS).then_some(seconds.floor() as i64)?;
        let time = DateTime::from_timestamp(seconds, 0)?;
        Some(match self {
            Operation::Hour => f64::from(time.num_seconds_from_midnight()) / 3600.0,
            Operation::Weekday => time.weekday().number_from_monday().into(),
            Operation::Day => time.day().into(),
            _ => f64::from(time.month()) + f64::from(time.day0()) / 32.0,
        })
    }

    /// The result, which is missing if it is NaN.
    #[inline(always)]
    pub fn apply(self, a: f64, b: f64) -> f64 {
        match self {
            Operation::Sum => a + b,
            Operation::Difference => a - b,
            Operation::Product => a * b,
            // A sparse matrix drops the sign of a zero, so it must not pick the infinity.
            Operation::Ratio => a / (b + 0.0),
            _ => self.calendar_part(a).unwrap_or(f64::NAN),
        }
    }
}

/// A number worked out from two columns, or from one of times.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Derived {
    /// What is done with them.
    pub operation: Operation,
    /// The features a and b, which are the caller's own and read every number as itself.
    pub parents: [u32; 2],
}

impl Derived {
    /// Its value in one row, from that of any feature.
    #[inline]
    pub fn value(&self, value_of: impl Fn(usize) -> f64) -> f64 {
        let [a, b] = self.parents.map(|parent| value_of(parent as usize));
        self.operation.apply(a, b)
    }

    /// Its value in many rows. `read` is given a parent, a place in `out`, and room for the
    /// parent's values from that place on.
    #[inline(never)]
    pub(crate) fn fill(&self, out: &mut [f64], read: &dyn Fn(usize, usize, &mut [f64])) {
        const BLOCK: usize = 256;
        let ([a, b], mut second) = (self.parents, [0.0; BLOCK]);
        read(a as usize, 0, out);
        for (first, out) in (0..).step_by(BLOCK).zip(out.chunks_mut(BLOCK)) {
            read(b as usize, first, &mut second[..out.len()]);
            for (value, &other) in out.iter_mut().zip(&second) {
                *value = self.operation.apply(*value, other);
            }
        }
    }

    /// Its formula, from the name of any feature.
    pub fn name(&self, name_of: impl Fn(usize) -> String) -> String {
        let [a, b] = self.parents.map(|parent| name_of(parent as usize));
        match self.operation.symbol() {
            Some(symbol) => format!("{a} {symbol} {b}"),
            None => format!("{}({a})", self.operation.name()),
        }
    }
}
