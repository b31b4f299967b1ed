//! What the cells of a column have shown about it, and the first cell that showed each thing.
//! Facts only add up, so a column's kind does not depend on how its rows were shared out.

use crate::suggest::brief;
use crate::{Result, memory};

/// A set of the facts below, each of which is true of some cell. Pairs are in the order of
/// `Decimal` or `DateOrder`.
pub type Facts = u32;

/// It is no number under that decimal mark.
pub const NOT_NUMBER: [Facts; 2] = [1, 1 << 1];
/// It has that mark, which may part either a fraction or thousands.
pub const TWO_WAY_NUMBER: [Facts; 2] = [1 << 2, 1 << 3];
/// It is no date in that order.
pub const NOT_TIME: [Facts; 2] = [1 << 4, 1 << 5];
/// It is another date in each order.
pub const TWO_WAY_TIME: Facts = 1 << 6;
pub const NOT_DURATION: Facts = 1 << 7;
pub const NUMBER: Facts = 1 << 8;
pub const NEGATIVE: Facts = 1 << 9;
pub const INFINITE: Facts = 1 << 10;
/// It is a number other than 0 and 1.
pub const NOT_BINARY: Facts = 1 << 11;
/// It is a number with more to it than digits and a minus sign.
pub const NOT_DIGITS: Facts = 1 << 12;
/// Its digits start with a needless zero.
pub const PADDED: Facts = 1 << 13;
/// It is a whole number that a double may not hold.
pub const LONG: Facts = 1 << 14;
/// It does not fit that type of 64-bit integer.
pub const NOT_SIGNED: Facts = 1 << 15;
pub const NOT_UNSIGNED: Facts = 1 << 16;
/// It is false, or true.
pub const TRUTH: [Facts; 2] = [1 << 17, 1 << 18];
pub const CURRENCY: [Facts; 4] = [1 << 19, 1 << 20, 1 << 21, 1 << 22];
/// It is missing in any kind of column.
pub const MISSING: Facts = 1 << 23;
/// It is missing among numbers or dates, and a level among words.
pub const GAP: Facts = 1 << 24;
/// It is not among the levels that the options give.
pub const UNLISTED: Facts = 1 << 26;
/// It is a date whose short year could be a day, early or late in a month.
pub const YEAR_LIKE_DAY: [Facts; 2] = [1 << 27, 1 << 28];
/// It is a date that cannot be a short year, a month and a day.
pub const CLEAR_YEAR: Facts = 1 << 29;
/// It is a date that starts with an unlikely short year.
pub const CLEAR_DAY: Facts = 1 << 30;

pub const NOT_NUMBERS: Facts = NOT_NUMBER[0] | NOT_NUMBER[1];
pub const NOT_DATES: Facts = NOT_TIME[0] | NOT_TIME[1];
pub const NOT_TIMES: Facts = NOT_DATES | NOT_DURATION;
/// The facts of a word. Any other value has some of them.
pub const WORD: Facts = NOT_NUMBERS | NOT_TIMES;

/// The first cell to show some facts.
#[derive(Debug, Clone)]
pub struct Witness {
    facts: Facts,
    pub line: usize,
    pub text: String,
}

#[derive(Debug, Clone, Default)]
pub struct Evidence {
    pub facts: Facts,
    witnesses: Vec<Witness>,
}

impl Evidence {
    /// For later rows, in which only new facts need a witness.
    pub fn after(&self) -> Evidence {
        Evidence {
            facts: self.facts,
            witnesses: Vec::new(),
        }
    }

    #[cold]
    pub fn add(&mut self, facts: Facts, line: usize, text: &str) -> Result<()> {
        let facts = facts & !self.facts;
        if facts != 0 {
            memory::expect_small_allocations()?;
            self.facts |= facts;
            let text = brief(&text[..text.floor_char_boundary(100)]);
            self.witnesses.push(Witness { facts, line, text });
        }
        Ok(())
    }

    pub fn absorb(&mut self, later: &Evidence) -> Result<()> {
        (later.witnesses.iter()).try_for_each(|it| self.add(it.facts, it.line, &it.text))
    }

    /// Whether any of these facts holds.
    pub fn has(&self, facts: Facts) -> bool {
        self.facts & facts != 0
    }

    /// The first cell to show any of these facts.
    pub fn first(&self, facts: Facts) -> Option<&Witness> {
        self.witnesses.iter().find(|it| it.facts & facts != 0)
    }

    /// The cell by which all of these facts have been shown.
    pub fn last(&self, facts: Facts) -> Option<&Witness> {
        let found = self.witnesses.iter().rfind(|it| it.facts & facts != 0);
        found.filter(|_| self.facts & facts == facts)
    }
}
