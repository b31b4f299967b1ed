//! Chooses each column's format from its evidence, or says which cell leaves that open.

use super::convert::Format;
use super::facts::{self, Facts, NOT_NUMBER, NOT_TIME, TWO_WAY_NUMBER};
use super::options::{DateOrder, Decimal, Options};
use super::roles::{Field, Role, Want};
use crate::data::Field::{Event, Group, Label, Weight};
use crate::suggest::brief;
use crate::{Error, Result};

/// Whether a column is numbers under the given decimal mark, or else under either. The same for dates.
fn is_all(field: &Field, not: [Facts; 2], given: Option<usize>) -> bool {
    (0..2).any(|way| given.is_none_or(|given| given == way) && !field.evidence.has(not[way]))
}

/// What a column holds, if the caller has not said.
fn sort_of(field: &Field, options: &Options) -> Want {
    let has = |facts| field.evidence.has(facts);
    // Zeros in front, or more digits than any integer has, are an id's.
    let is_huge = has(facts::NOT_SIGNED) && (has(facts::NOT_UNSIGNED) || has(facts::NEGATIVE));
    let is_id = !has(facts::NOT_DIGITS) && (has(facts::PADDED) || is_huge);
    match field.want {
        Want::Any if is_id || (has(facts::GAP) && !has(facts::WORD)) => Want::Text,
        Want::Any if is_all(field, NOT_NUMBER, options.decimal.map(|it| it as usize)) => {
            Want::Number
        }
        Want::Any if is_all(field, NOT_TIME, options.dates.map(|it| it as usize)) => Want::Time,
        Want::Any if !has(facts::NOT_DURATION) => Want::Duration,
        Want::Any => Want::Text,
        want => want,
    }
}

/// One of two conventions that a file keeps to throughout.
struct Convention {
    /// The facts that rule out each way.
    not: [Facts; 2],
    /// Those of a cell that means something else in each.
    two_way: Facts,
    ways: [&'static str; 2],
    option: &'static str,
}

const MARKS: Convention = Convention {
    not: NOT_NUMBER,
    two_way: TWO_WAY_NUMBER[0] | TWO_WAY_NUMBER[1],
    ways: ["a decimal point", "a decimal comma"],
    option: "decimal=point or decimal=comma",
};

const ORDERS: Convention = Convention {
    not: NOT_TIME,
    two_way: facts::TWO_WAY_TIME,
    ways: ["the day first", "the month first"],
    option: "dates=dmy or dates=mdy",
};

impl Convention {
    /// The way that these columns show. Where none does, cells with the facts `usual` are read in
    /// the first way.
    fn find<'f>(
        &self,
        fields: impl Iterator<Item = &'f Field> + Clone,
        usual: Facts,
    ) -> Result<usize> {
        let Convention {
            not, ways, option, ..
        } = self;
        let shown = |way: usize| {
            let mut fields = fields.clone().filter(|field| !field.evidence.has(not[way]));
            fields.find_map(|field| Some((field, field.evidence.first(not[1 - way])?)))
        };
        let open = |facts| (fields.clone()).find_map(|it| Some((it, it.evidence.first(facts)?)));
        let open = match [shown(0), shown(1)] {
            [Some((other, its)), Some((field, cell))] => {
                let cause = format!(
                    "has {}, but '{}' on line {} of column '{}' has {}: set {option}",
                    ways[1],
                    its.text,
                    its.line,
                    brief(&other.name),
                    ways[0]
                );
                return Err(field.error(cell, &cause));
            }
            [Some(_), None] => return Ok(0),
            [None, Some(_)] => return Ok(1),
            [None, None] => open(self.two_way & !usual),
        };
        open.map_or(Ok(0), |(field, cell)| {
            let cause = format!("may or may not have {}: set {option}", ways[1]);
            Err(field.error(cell, &cause))
        })
    }
}

/// Short years that run from 01 to 31, and no further, are likelier the days of a month. Either end
/// of that range is enough, if every day could be a recent year.
fn check_year_is_last(field: &Field) -> Result<()> {
    let ([early, late], evidence) = (facts::YEAR_LIKE_DAY, &field.evidence);
    let one_end = (evidence.first(early | late)).filter(|_| !evidence.has(facts::CLEAR_DAY));
    match evidence.last(early | late).or(one_end) {
        Some(cell) if !evidence.has(facts::CLEAR_YEAR) => Err(field.error(
            cell,
            "may start with its year: write years in four digits, or if it ends with it, set dates=dmy or dates=mdy",
        )),
        _ => Ok(()),
    }
}

/// Gives each field its format. The error is a convention that the cells leave open, for which the
/// formats have the usual one.
pub fn choose_formats(fields: &mut [Field], options: &Options, sep: u8) -> Result<()> {
    let of = |want| (fields.iter()).filter(move |field| sort_of(field, options) == want);
    // These separators go with a decimal comma too, and then 1.234 may be over a thousand.
    let usual = if b";\t|".contains(&sep) {
        0
    } else {
        TWO_WAY_NUMBER[0]
    };
    let find_mark = || {
        let mark = MARKS.find(of(Want::Number), usual)?;
        // Between commas, "1,2" may be a list, and must not make 8.5 of another column's "8,500".
        for field in of(Want::Number).filter(|_| mark == 1 && sep == b',') {
            MARKS.find([field].into_iter(), 0)?;
        }
        Ok(mark)
    };
    let mark = (options.decimal).map_or_else(find_mark, |it| Ok(it as _));
    let find_order = || {
        of(Want::Time).try_for_each(check_year_is_last)?;
        ORDERS.find(of(Want::Time), 0)
    };
    let order = (options.dates).map_or_else(find_order, |it| Ok(it as _));
    let decimal = [Decimal::Point, Decimal::Comma][usize::from(mark == Ok(1))];
    let dates = [DateOrder::Day, DateOrder::Month][usize::from(order == Ok(1))];
    for field in fields {
        let has = |facts| field.evidence.has(facts);
        let is_long = has(facts::LONG)
            && !has(facts::NOT_DIGITS)
            && matches!(field.role, Role::Feature | Role::Rows(Group));
        field.format = match sort_of(field, options) {
            Want::Number if is_long && !has(facts::NOT_SIGNED) => Format::Signed,
            Want::Number if is_long && !has(facts::NOT_UNSIGNED | facts::NEGATIVE) => {
                Format::Unsigned
            }
            // A label may be a length of time.
            Want::Number if field.role == Role::Rows(Label) && is_duration(field) => {
                Format::Duration
            }
            Want::Number => Format::Number(decimal),
            Want::Time => Format::Time(dates),
            Want::Duration => Format::Duration,
            _ => Format::Text,
        };
    }
    mark.and(order).map(drop)
}

fn is_duration(field: &Field) -> bool {
    field.evidence.has(facts::WORD) && !field.evidence.has(facts::NOT_DURATION)
}

/// Refuses a cell that its column's format or role does not allow.
pub fn check(field: &Field, is_fit: bool) -> Result<()> {
    let evidence = &field.evidence;
    let refuse = |facts, cause: &str| {
        (evidence.first(facts)).map_or(Ok(()), |cell| Err(field.error(cell, cause)))
    };
    let misfit = |not: [Facts; 2], way: usize, what: &str| {
        let why = match (field.role, is_fit) {
            (Role::Feature, false) => ", as it was in the fit",
            _ => "",
        };
        let cell = evidence.last(not[0] | not[1]).or(evidence.first(not[way]));
        let cause = format!("is not {what}{why}: correct it, or list it in missing");
        cell.map_or(Ok(()), |cell| Err(field.error(cell, &cause)))
    };
    match field.format {
        _ if field.role == Role::Spare => {
            return refuse(
                facts::WORD | facts::GAP,
                "lies past the header's last column",
            );
        }
        Format::Number(decimal) => misfit(NOT_NUMBER, decimal as usize, "a number")?,
        Format::Signed | Format::Unsigned => misfit(NOT_NUMBER, 0, "a number")?,
        Format::Time(order) => misfit(NOT_TIME, order as usize, "a date or time")?,
        Format::Duration => misfit([facts::NOT_DURATION; 2], 0, "a duration")?,
        Format::Text if field.want == Want::Ordered => {
            refuse(facts::UNLISTED, "is not among those in levels")?;
        }
        Format::Text => {}
    }
    let currencies = (facts::CURRENCY.iter()).fold(0, |all, one| all | (one & evidence.facts));
    if let Some(cell) = evidence.last(currencies)
        && currencies.count_ones() > 1
        && field.format != Format::Text
    {
        let cause = "is in another currency than earlier rows: convert them, or list the column in categorical or ignore";
        return Err(field.error(cell, cause));
    }
    let Role::Rows(role) = field.role else {
        return Ok(());
    };
    let name = role.name();
    let gaps = facts::MISSING
        | if field.format == Format::Text {
            0
        } else {
            facts::GAP
        };
    if let Some(cell) = evidence.first(gaps) {
        let (line, column) = (cell.line, brief(&field.name));
        return Err(Error::Data(match cell.text.as_str() {
            "" => format!(
                "line {line}, column '{column}': the {name} is blank, and every row needs one"
            ),
            _ => field.message(
                cell,
                &format!("is a missing {name}, and every row needs one"),
            ),
        }));
    }
    match (role, field.format) {
        (Label, Format::Time(_)) => refuse(
            facts::WORD,
            "is a date: a label is a number or a class; list the column in categorical for classes",
        ),
        // One stray word must not turn amounts, or 0 and 1, into classes.
        (Label, Format::Text) if field.want == Want::Any && evidence.has(facts::NUMBER) => {
            let cause = "is not a number, as other labels are: correct it, set first_line or last_line to leave it out, or list the column in categorical for classes";
            (evidence.last(facts::NOT_NUMBERS)).map_or(Ok(()), |cell| Err(field.error(cell, cause)))
        }
        (_, Format::Text) => Ok(()),
        (Weight, _) => refuse(
            facts::NEGATIVE | facts::INFINITE,
            "is no weight: expected a finite number from 0 up",
        ),
        (Event, _) => refuse(
            facts::NOT_BINARY,
            "is no event: expected 1, or 0 if censored",
        ),
        _ => refuse(
            facts::INFINITE,
            &format!("is no {name}: expected a finite number"),
        ),
    }
}

/// Why a fit should refuse a column that was not declared as text, and whose names look like
/// amounts or dates.
pub fn doubt(field: &Field, names: &[String]) -> Option<String> {
    const MANY: usize = 16;
    let count = |test: &dyn Fn(&str) -> bool| names.iter().filter(|name| test(name)).count();
    let is_mostly = |count: usize| count >= MANY && count >= MANY * (names.len() - count);
    let unit = |name: &'_ str| {
        let digits = name.trim_end_matches(|c: char| !c.is_ascii_digit());
        super::number::read(digits).map(|_| name.len() - digits.len())
    };
    // The unit of the second name, in case that the first is a stray.
    let usual = (names.get(1)).and_then(|name| Some(&name[name.len() - unit(name)?..]));
    let has_unit =
        |name: &str| usual.is_some_and(|it| name.ends_with(it) && unit(name) == Some(it.len()));
    // A whole number after a word, as in "store 12", is a name.
    let amount = |name: &'_ str| {
        let start = name
            .find(|c: char| c.is_ascii_digit())
            .filter(|&at| at > 0)?;
        (name[start..].contains(['.', ',']) && super::number::read(&name[start..]).is_some())
            .then_some(start)
    };
    let prefix = (names.get(1)).and_then(|name| Some(&name[..amount(name)?]));
    let has_prefix =
        |name: &str| prefix.is_some_and(|it| name.starts_with(it) && amount(name).is_some());
    let (not, cause) = match field.want {
        Want::Any if is_mostly(count(&has_prefix)) => {
            (facts::NOT_NUMBERS, "is not a plain number: remove the unit")
        }
        Want::Any if usual != Some("") && is_mostly(count(&has_unit)) => {
            (facts::NOT_NUMBERS, "is not a plain number: remove the unit")
        }
        Want::Any
            if crate::data::numeric_text::are_amounts(names)
                || is_mostly(count(&|name| super::number::read(name).is_some())) =>
        {
            (
                facts::NOT_NUMBERS,
                "is not a number like the others: list it in missing",
            )
        }
        Want::Any if is_mostly(count(&|name| super::date::read_time(name).is_some())) => (
            facts::NOT_DATES,
            "is not a date like the others: list it in missing",
        ),
        Want::Any if is_mostly(count(&super::date::is_nearly_time)) => (
            facts::NOT_DATES,
            "looks like a date, but not a whole and plain one: write it as 2024-01-31",
        ),
        _ => return None,
    };
    let evidence = &field.evidence;
    let cell = evidence.last(not).or(evidence.first(not))?;
    let (line, text) = (cell.line, &cell.text);
    Some(format!(
        "on line {line}, '{text}' {cause}, set first_line or last_line to leave the row out, or list the column in categorical or ignore"
    ))
}
