//! A row as integer keys, so that every kind of split is the same comparison.
//!
//! Key 0 is always 0. Each column then has two, in which a missing value is lowest and highest.
//! Last come the categorical columns' words of outcomes.
#![allow(unsafe_code)]

use crate::math::order_key;
use crate::predict::ReadColumns;
use crate::predict::conditions::{Condition, Conditions};
use crate::predict::flat::{FlatSplit, too_large};
use crate::simd::vectorized;
use crate::{Result, memory};
use fearless_simd::Level;
use std::hint::select_unpredictable;
use std::mem::MaybeUninit;

const SHIFT_BITS: u32 = 6;
/// The columns that are read at once.
const CHUNK: usize = 64;

/// A split's question. The default one reads key 0, which no threshold is below.
#[derive(Clone, Copy, Default)]
#[repr(C, packed(4))]
pub struct Test {
    pub(super) threshold: u64,
    pub(super) key_and_shift: u32,
}

impl Test {
    /// The index of the key that it reads.
    #[inline(always)]
    pub fn key(self) -> usize {
        (self.key_and_shift >> SHIFT_BITS) as usize
    }

    #[inline(always)]
    pub fn goes_right(self, key: u64) -> bool {
        key.wrapping_shl(self.key_and_shift) > self.threshold
    }
}

/// Where each column's keys are.
pub struct KeyLayout {
    level: Level,
    /// Each column's first word of outcomes, and then the number of keys.
    first_words: Vec<u32>,
    /// The column of each such word.
    owners: Vec<u32>,
}

/// The keys of one row.
#[derive(Clone, Copy)]
pub enum Keys<'a> {
    Stored(&'a [u64]),
    /// Worked out when asked for, if there are more than a walk is likely to read.
    Lazy(&'a [Conditions], ReadColumns<'a>),
}

/// The keys of a number for splits that send a missing value left, and right.
#[inline(always)]
fn numeric_keys(value: f64) -> [u64; 2] {
    let missing = u64::from(value.is_nan()).wrapping_neg();
    let key = order_key(value);
    [key & !missing, key | missing]
}

impl KeyLayout {
    pub fn new(columns: &[Conditions], level: Level) -> Result<Self> {
        let (mut first_words, mut owners) = (memory::with_capacity(columns.len() + 1)?, Vec::new());
        let mut keys = 1 + 2 * columns.len();
        for (index, column) in columns.iter().enumerate() {
            first_words.push(keys as u32);
            let words = column.sets().map_or(0, |sets| sets.words_per_level());
            memory::extend(&mut owners, std::iter::repeat_n(index as u32, words))?;
            keys += words;
        }
        first_words.push(keys as u32);
        if keys >> (32 - SHIFT_BITS) != 0 {
            return Err(too_large());
        }
        Ok(KeyLayout {
            level,
            first_words,
            owners,
        })
    }

    /// The number of keys in a row.
    #[inline]
    pub fn count(&self) -> usize {
        self.first_words[self.first_words.len() - 1] as usize
    }

    /// A rough cost of storing them.
    pub fn cycles(&self) -> usize {
        100 + 2 * self.count()
    }

    #[inline]
    pub fn test(&self, split: FlatSplit) -> Test {
        let Condition { column, index, key } = split.condition;
        let (threshold, key, shift) = if split.condition.is_set() {
            let word = self.first_words[column as usize] + index / 64;
            (u64::MAX >> 1, word, 63 - index % 64)
        } else {
            (key, 1 + 2 * column + u32::from(!split.missing_left), 0)
        };
        Test {
            threshold,
            key_and_shift: key << SHIFT_BITS | shift,
        }
    }

    /// Works out all keys of a row. `room` has [`KeyLayout::count`] places or more.
    #[inline(never)]
    pub fn store<'a>(
        &self,
        columns: &[Conditions],
        read: ReadColumns<'_>,
        room: &'a mut [MaybeUninit<u64>],
    ) -> &'a [u64] {
        let keys = &mut room[..self.count()];
        let (numbers, words) = keys.split_at_mut(1 + 2 * columns.len());
        let (first_word, mut values) = (numbers.len(), [0.0; CHUNK]);
        numbers[0].write(0);
        words.fill(MaybeUninit::new(!0));
        let chunks = numbers[1..].as_chunks_mut().0.chunks_mut(CHUNK);
        for (first, pairs) in (0..).step_by(CHUNK).zip(chunks) {
            let values = &mut values[..pairs.len()];
            read(first, values);
            vectorized!(self.level, _ => for (pair, &value) in pairs.iter_mut().zip(&*values) {
                let [low, high] = numeric_keys(value);
                *pair = [MaybeUninit::new(low), MaybeUninit::new(high)];
            });
            if words.is_empty() {
                continue;
            }
            for (column, &value) in (first..).zip(&*values) {
                let words = &mut words[self.first_words[column] as usize - first_word..];
                for word in columns[column].words(value) {
                    words[word.index].write(word.bits);
                }
            }
        }
        // SAFETY: key 0, every pair and every word were written above.
        unsafe { keys.assume_init_ref() }
    }

    /// Works out one key.
    #[inline(always)]
    pub(super) fn get(&self, columns: &[Conditions], read: ReadColumns<'_>, index: usize) -> u64 {
        let mut value = [0.0];
        let Some(word) = index.checked_sub(1 + 2 * columns.len()) else {
            read(index.saturating_sub(1) / 2, &mut value);
            let [low, high] = numeric_keys(value[0]);
            let key = select_unpredictable(index % 2 == 1, low, high);
            return select_unpredictable(index == 0, 0, key);
        };
        let column = self.owners[word] as usize;
        read(column, &mut value);
        let within = index - self.first_words[column] as usize;
        let words = columns[column].words(value[0]);
        // A common level has every word, and needs no search.
        let guess = words.get(within).filter(|word| word.index == within);
        let search = || Some(&words[words.binary_search_by_key(&within, |it| it.index).ok()?]);
        guess.or_else(search).map_or(!0, |word| word.bits)
    }
}
