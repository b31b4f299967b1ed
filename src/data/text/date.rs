//! Dates, times and durations as people write them.

use crate::data::Element;
use crate::data::time::{TimeScale, Unit, parse_duration};
use chrono::{Month, NaiveDate, NaiveTime, Weekday};

const DAY: i64 = 86_400;

/// The text that is left to read.
struct Cursor<'a>(&'a str);

impl<'a> Cursor<'a> {
    fn run(&mut self, test: fn(&u8) -> bool) -> &'a str {
        let (run, rest) = self.0.split_at(self.0.bytes().take_while(test).count());
        self.0 = rest;
        run
    }

    fn digits(&mut self) -> &'a str {
        self.run(u8::is_ascii_digit)
    }

    fn letters(&mut self) -> &'a str {
        self.run(u8::is_ascii_alphabetic)
    }

    fn blanks(&mut self) {
        self.0 = self.0.trim_start();
    }

    fn skip(&mut self, text: &str) -> bool {
        let found = (self.0.get(..text.len())).is_some_and(|it| it.eq_ignore_ascii_case(text));
        self.0 = &self.0[if found { text.len() } else { 0 }..];
        found
    }

    /// A number of exactly two digits, below a limit.
    fn pair(&mut self, limit: i64) -> Option<i64> {
        let digits = self
            .0
            .get(..2)
            .filter(|it| it.bytes().all(|b| b.is_ascii_digit()))?;
        self.0 = &self.0[2..];
        digits.parse().ok().filter(|&number| number < limit)
    }

    /// `H:MM`, perhaps with seconds, their fraction and AM or PM, as seconds and nanoseconds.
    fn clock(&mut self) -> Option<(i64, i64)> {
        let mut hours = i64::from(self.digits().parse::<u16>().ok()?);
        let minutes = self.skip(":").then(|| self.pair(60))??;
        let (mut seconds, mut nanos) = (0, 0);
        if self.skip(":") {
            seconds = self.pair(61)?;
            if self.skip(".") || self.skip(",") {
                let digits = self.digits().bytes().chain(std::iter::repeat(b'0'));
                nanos = (digits.take(9)).fold(0, |sum, digit| 10 * sum + i64::from(digit - b'0'));
            }
        }
        self.blanks();
        let is_late = self.skip("pm");
        if is_late || self.skip("am") {
            hours = (1..=12)
                .contains(&hours)
                .then_some(hours % 12 + 12 * i64::from(is_late))?;
            self.blanks();
        }
        Some((3600 * hours + 60 * minutes + seconds, nanos))
    }

    /// The seconds by which a zone is ahead of UTC.
    fn zone(&mut self) -> Option<i64> {
        let _ = self.skip("Z") || self.skip("UTC") || self.skip("GMT");
        let is_behind = self.skip("-");
        if !is_behind && !self.skip("+") {
            return Some(0);
        }
        let hours = self.pair(24)?;
        self.skip(":");
        let minutes = if self.0.is_empty() { 0 } else { self.pair(60)? };
        Some((3600 * hours + 60 * minutes) * if is_behind { -1 } else { 1 })
    }

    /// A day, a month or a year, without the `th` of `4th`.
    fn part(&mut self) -> Option<&'a str> {
        let digits = self.digits();
        if digits.is_empty() {
            return Some(self.letters()).filter(|word| !word.is_empty());
        }
        let _ = self.skip("st") || self.skip("nd") || self.skip("rd") || self.skip("th");
        Some(digits)
    }

    fn marks(&mut self) -> &'a str {
        self.run(|byte| b"-/., ".contains(byte))
    }

    /// The date if the day comes before the month, and if it comes after.
    fn date(&mut self) -> Option<[Option<NaiveDate>; 2]> {
        let mut a = self.part()?;
        if a.parse::<Weekday>().is_ok() {
            self.marks();
            a = self.part()?;
        }
        let (mark, b, next_mark, c) = (self.marks(), self.part()?, self.marks(), self.part()?);
        let is_word = |part: &str| part.starts_with(char::is_alphabetic);
        let short = |part: &str| part.parse::<u32>().ok().filter(|_| part.len() <= 2);
        let date = |year: &str, month: &str, day: &str| {
            let year = match (year.len(), year.parse().ok()?) {
                (4, year) => year,
                // As POSIX has it.
                (2, year) => year + if year < 69 { 2000 } else { 1900 },
                _ => return None,
            };
            let month = match month {
                "Sept" => 9,
                _ if is_word(month) => month.parse::<Month>().ok()?.number_from_month(),
                _ => short(month)?,
            };
            NaiveDate::from_ymd_opt(year, month, short(day)?)
        };
        // With a short year, 1.2.10 is likelier a version, and 24-01-31 may start with the year.
        let is_padded = a.len() == 2 && b.len() == 2;
        let is_usual = mark == next_mark
            && matches!(mark, "-" | "/" | "." | ". ")
            && (a.len() == 4 || c.len() == 4 || mark == "/" || (mark == "." && is_padded));
        Some(match () {
            _ if is_word(a) => [date(c, a, b); 2],
            _ if !is_word(b) && !is_usual => return None,
            _ if a.len() == 4 => [date(a, b, c); 2],
            _ if is_word(b) => [date(c, b, a); 2],
            _ => [date(c, b, a), date(c, a, b)],
        })
    }
}

/// The double that a column of such times would give in any unit.
fn seconds(whole: i64, nanos: i64) -> f64 {
    let (unit, count) = match whole.checked_mul(1_000_000_000) {
        Some(count) if nanos % 1000 != 0 => (Unit::Nanoseconds, count.saturating_add(nanos)),
        _ if nanos == 0 => return whole as f64,
        _ => (Unit::Microseconds, whole * 1_000_000 + nanos / 1000),
    };
    TimeScale { unit, ..SECONDS }.seconds(count.to_id())
}

/// The scale of a column of points in time.
pub const SECONDS: TimeScale = TimeScale {
    is_duration: false,
    unit: Unit::Seconds,
    as_stored: false,
};

/// The seconds since 1970 of a date or a time, by [`DateOrder`](super::options::DateOrder).
pub fn read_time(text: &str) -> Option<[Option<f64>; 2]> {
    let mut text = Cursor(text);
    let dates = text.date().filter(|dates| *dates != [None; 2])?;
    let (mut clock, mut nanos) = (0, 0);
    if !text.0.is_empty() {
        let _ = text.skip("T") || text.skip(",");
        text.blanks();
        (clock, nanos) = text.clock().filter(|clock| clock.0 <= DAY)?;
        clock -= text.zone()?;
    }
    let midnight = |date: NaiveDate| date.and_time(NaiveTime::MIN).and_utc().timestamp();
    let time = |date| seconds(midnight(date) + clock, nanos);
    text.0.is_empty().then(|| dates.map(|date| date.map(time)))
}

/// The year and day of a date such as `24/01/31`, if it were to start with its year.
pub fn if_year_first(text: &str) -> Option<(u8, u8)> {
    let mut text = Cursor(text);
    let mut pair = || {
        text.marks();
        let digits = Some(text.digits()).filter(|digits| digits.len() == 2)?;
        digits.parse().ok()
    };
    let [year, month, day] = [pair()?, pair()?, pair()?];
    (month <= 12 && (1..=31).contains(&day)).then_some((year, day))
}

/// Whether a text would be a time with a day, without its zone's name, or with slashes for dashes.
pub fn is_nearly_time(text: &str) -> bool {
    const LONGEST: usize = 64;
    let is_time = |text: &str| read_time(text).is_some();
    text.len() <= LONGEST
        && (is_time(text.trim_end_matches(char::is_alphabetic).trim_end())
            || is_time(&text.replace('-', "/"))
            || is_time(&format!("{text}-01"))
            || is_time(&format!("01-{text}")))
}

/// The seconds of a time of day, or of a length such as `36 h`, `-1:30:00` or `2 days 03:00:00`.
pub fn read_duration(text: &str) -> Option<f64> {
    if let Some(seconds) = parse_duration(text) {
        return Some(seconds);
    }
    let (days, clock) = match text.split_once(" day") {
        Some((days, rest)) => {
            let clock = rest.trim_start_matches(['s', ',', ' ', '+']);
            (i64::from(days.parse::<i32>().ok()?), clock)
        }
        None => (0, text),
    };
    if clock.is_empty() {
        return Some((days * DAY) as f64);
    }
    let mut clock = Cursor(clock);
    let sign = if clock.skip("-") { -1 } else { 1 };
    let (whole, nanos) = clock.clock().filter(|_| clock.0.is_empty())?;
    let whole = Some(days * DAY + sign * whole).filter(|whole| whole.abs() < 1 << 40)?;
    Some(seconds(whole, sign * nanos))
}
