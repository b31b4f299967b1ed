//! The distinct conditions that a model's splits test, gathered by feature.
//!
//! The features that a model splits on are its columns, numbered in ascending order.

use super::levels::{LevelSets, Set, Word};
use crate::math::order_key;
use crate::model::{Rule, Schema, Split};
use crate::{Result, memory};
use foldhash::fast::FixedState;
use std::hash::BuildHasher;
use std::hint::select_unpredictable;

/// The most entries in the cache of recent conditions.
const MOST_CACHED: usize = 1 << 16;

/// The conditions on one column.
pub enum Conditions {
    /// Ascending.
    Thresholds(Vec<f64>),
    Sets(LevelSets),
}

impl Conditions {
    /// Empty for a categorical column.
    pub fn thresholds(&self) -> &[f64] {
        match self {
            Conditions::Thresholds(thresholds) => thresholds,
            Conditions::Sets(_) => &[],
        }
    }

    /// None for a numeric column.
    #[inline]
    pub fn sets(&self) -> Option<&LevelSets> {
        match self {
            Conditions::Thresholds(_) => None,
            Conditions::Sets(sets) => Some(sets),
        }
    }

    /// [`LevelSets::words`], of which a numeric column has none.
    #[inline]
    pub fn words(&self, value: f64) -> &[Word] {
        self.sets().map_or(&[], |sets| sets.words(value))
    }
}

/// One distinct condition.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Condition {
    pub column: u32,
    /// Its place among the column's thresholds or sets.
    pub index: u32,
    /// The order key of its threshold, or 0 for a set.
    pub key: u64,
}

impl Condition {
    #[inline]
    pub fn is_set(&self) -> bool {
        self.key == 0
    }
}

/// All distinct conditions.
pub struct Collected<'a> {
    /// By column: its feature, its conditions, and the sets among them.
    pub features: Vec<usize>,
    pub columns: Vec<Conditions>,
    pub sets: Vec<Vec<Set<'a>>>,
    /// The condition of each number.
    pub conditions: Vec<Condition>,
}

/// Numbers the conditions of splits as they come. A cache spares the sort most repeats.
pub struct Collector<'a> {
    /// From the high bits down: the feature, a key of the condition, and its number.
    entries: Vec<u128>,
    splits: Vec<&'a Split>,
    cache: Vec<u32>,
}

fn level_set(split: &Split) -> Option<Set<'_>> {
    match &split.rule {
        Rule::Levels(codes) => Some((codes, split.missing_left)),
        Rule::AtMost(_) => None,
    }
}

impl<'a> Collector<'a> {
    pub fn new(splits: usize) -> Result<Self> {
        Ok(Collector {
            entries: memory::with_capacity(splits)?,
            splits: memory::with_capacity(splits)?,
            cache: memory::filled(splits.next_power_of_two().min(MOST_CACHED), 0)?,
        })
    }

    #[inline(always)]
    pub fn number(&mut self, split: &'a Split) -> u32 {
        let (hasher, set) = (FixedState::default(), level_set(split));
        let key = match &split.rule {
            Rule::AtMost(threshold) => order_key(*threshold),
            // Sets that begin alike sort together, which leaves each level fewer words.
            Rule::Levels(codes) => {
                u64::from(codes.first().map_or(0, |&code| code)) << 32 | hasher.hash_one(set) >> 32
            }
        };
        let entry = u128::from(split.feature) << 64 | u128::from(key);
        let slot = hasher.hash_one((split.feature, key)) as usize & (self.cache.len() - 1);
        let (cached, next) = (self.cache[slot] as usize, self.entries.len());
        // Added and then taken back, since a branch on the cache would often be mispredicted.
        self.entries.push(entry << 32 | next as u128);
        self.splits.push(split);
        let is_hit = (cached < next)
            & (self.entries[cached] >> 32 == entry)
            & (set.is_none() || set == level_set(self.splits[cached]));
        self.entries.truncate(next + usize::from(!is_hit));
        self.splits.truncate(next + usize::from(!is_hit));
        self.cache[slot] = select_unpredictable(is_hit, cached, next) as u32;
        self.cache[slot]
    }

    pub fn finish(mut self, schema: &Schema) -> Result<Collected<'a>> {
        self.entries.sort_unstable();
        let split = |entry: &u128| self.splits[*entry as u32 as usize];
        let (mut features, mut columns, mut all_sets) = (Vec::new(), Vec::new(), Vec::new());
        let mut conditions = memory::filled(self.entries.len(), Condition::default())?;
        for entries in self.entries.chunk_by(|a, b| a >> 96 == b >> 96) {
            let (feature, column) = ((entries[0] >> 96) as usize, columns.len() as u32);
            let is_numeric = schema.feature(feature).levels().is_none();
            let (mut thresholds, mut sets) = (Vec::new(), Vec::new());
            let same = |a: &u128, b: &u128| {
                a >> 32 == b >> 32 && (is_numeric || level_set(split(a)) == level_set(split(b)))
            };
            for (entries, index) in entries.chunk_by(same).zip(0..) {
                let key = u64::from(is_numeric) * (entries[0] >> 32) as u64;
                for &entry in entries {
                    conditions[entry as u32 as usize] = Condition { column, index, key };
                }
                match is_numeric {
                    true => memory::push(&mut thresholds, from_order_key(key))?,
                    false => memory::extend(&mut sets, level_set(split(&entries[0])))?,
                }
            }
            let own = match is_numeric {
                true => Conditions::Thresholds(thresholds),
                false => {
                    let numbered = memory::collect(sets.iter().copied().enumerate())?;
                    Conditions::Sets(LevelSets::new(&numbered)?)
                }
            };
            memory::push(&mut features, feature)?;
            memory::push(&mut columns, own)?;
            memory::push(&mut all_sets, sets)?;
        }
        Ok(Collected {
            features,
            columns,
            sets: all_sets,
            conditions,
        })
    }
}

fn from_order_key(key: u64) -> f64 {
    f64::from_bits(if key >> 63 == 1 { key ^ 1 << 63 } else { !key })
}
