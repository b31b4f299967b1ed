//! A row as bytes: each number's rank among its feature's thresholds, and each level's outcome for
//! the sets that a group of trees tests.
#![allow(unsafe_code)]

use crate::predict::ReadColumns;
use crate::predict::conditions::Condition;
use crate::predict::flat::{FlatModel, FlatSplit};
use crate::predict::levels::{LevelSets, Set};
use crate::simd::vectorized;
use crate::{Result, memory};
use fearless_simd::{Level, Simd, f64x8, prelude::*};
use std::mem::MaybeUninit;
use std::ops::Range;

/// The bytes that a group can tell apart: all ranks, and then its own words of outcomes.
const PAGE: usize = 256;
const MOST_COLUMNS: usize = PAGE / 2;
/// The most words of outcomes, over all groups.
pub const MOST_WORDS: usize = 768;
/// The thresholds that one pair of bytes ranks among.
const CUTS_PER_PAIR: usize = 255;

/// A pair of the row's bytes: a rank in which a missing value is lowest, and one in which it is
/// highest.
struct Pair {
    column: usize,
    /// Every sixteenth threshold, and then the thresholds in sixteens.
    coarse: Pivots,
    fine: Vec<Pivots>,
}

/// Ascending thresholds, padded with infinity.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Pivots([[f64; 8]; 2]);

impl Pivots {
    fn new<'a>(cuts: impl Iterator<Item = &'a f64>) -> Self {
        let mut pivots = [[f64::INFINITY; 8]; 2];
        for (pivot, cut) in pivots.as_flattened_mut().iter_mut().zip(cuts) {
            *pivot = *cut;
        }
        Pivots(pivots)
    }

    #[inline(always)]
    fn below<S: Simd>(&self, simd: S, value: f64) -> usize {
        let low = f64x8::simd_from(simd, self.0[0])
            .simd_lt(value)
            .to_bitmask();
        let high = f64x8::simd_from(simd, self.0[1])
            .simd_lt(value)
            .to_bitmask();
        (low as u16 | (high as u16) << 8).count_ones() as usize
    }
}

impl Pair {
    fn new(column: usize, cuts: &[f64]) -> Self {
        let fine = (0..=cuts.len())
            .step_by(16)
            .map(|first| Pivots::new(cuts[first..].iter()));
        Pair {
            column,
            coarse: Pivots::new(cuts.iter().skip(15).step_by(16)),
            fine: fine.collect(),
        }
    }
}

/// What one group reads.
#[repr(align(64))]
pub struct Page(pub [u8; PAGE]);

/// A row's ranks, and every group's outcomes.
pub struct Bytes<'a> {
    pub page: Page,
    pub words: &'a [[u8; 8]],
}

/// Hands out the bytes while groups are made.
pub struct Numbering<'a> {
    flat: &'a FlatModel<'a>,
    first_bytes: [usize; MOST_COLUMNS],
    /// The bytes of ranks.
    pub ranks: usize,
    /// For each column, the sets that groups test, and their bits among all words.
    sets: Vec<Vec<(usize, Set<'a>)>>,
    words: usize,
}

impl<'a> Numbering<'a> {
    /// None if the ranks do not fit.
    pub fn new(flat: &'a FlatModel<'a>) -> Option<Self> {
        let (mut first_bytes, mut ranks) = ([0; MOST_COLUMNS], 0);
        for (index, column) in flat.columns.iter().enumerate() {
            *first_bytes.get_mut(index)? = ranks;
            ranks += 2 * column.thresholds().len().div_ceil(CUTS_PER_PAIR);
        }
        (ranks <= PAGE).then(|| Numbering {
            flat,
            first_bytes,
            ranks,
            sets: vec![Vec::new(); flat.columns.len()],
            words: 0,
        })
    }

    /// The most sets that the next group may test.
    pub fn room(&self) -> usize {
        64 * ((PAGE - self.ranks) / 8).min(MOST_WORDS - self.words)
    }

    /// Gives words to a group's sets, which are distinct and ascending.
    pub fn place(&mut self, sets: &[Condition]) -> Result<Range<usize>> {
        let first = self.words;
        for (bit, set) in (64 * first..).zip(sets) {
            let (column, index) = (set.column as usize, set.index as usize);
            memory::push(&mut self.sets[column], (bit, self.flat.sets[column][index]))?;
        }
        self.words += sets.len().div_ceil(64);
        Ok(first..self.words)
    }

    /// The byte that a split reads in a group with these sets, and the rank to exceed or the bit
    /// to test there.
    #[inline]
    pub fn test(&self, split: FlatSplit, sets: &[Condition]) -> [u8; 2] {
        let Condition { column, index, .. } = split.condition;
        let (byte, test) = if split.condition.is_set() {
            let bit = sets.partition_point(|set| *set < split.condition);
            (self.ranks + bit / 8, 1 << (bit % 8))
        } else {
            let (index, side) = (index as usize, usize::from(!split.missing_left));
            let pair = self.first_bytes[column as usize] + index / CUTS_PER_PAIR * 2;
            (pair + side, index % CUTS_PER_PAIR)
        };
        [byte as u8, test as u8]
    }

    pub fn finish(self) -> Result<ByteLayout> {
        let (mut pairs, mut sets) = (Vec::new(), Vec::new());
        for (index, (column, own)) in self.flat.columns.iter().zip(&self.sets).enumerate() {
            let cuts = column.thresholds().chunks(CUTS_PER_PAIR);
            pairs.extend(cuts.map(|cuts| Pair::new(index, cuts)));
            if !own.is_empty() {
                sets.push((index, LevelSets::new(own)?));
            }
        }
        Ok(ByteLayout {
            columns: self.sets.len(),
            words: self.words,
            pairs,
            sets,
        })
    }
}

/// How a row becomes bytes.
#[derive(Default)]
pub struct ByteLayout {
    columns: usize,
    words: usize,
    pairs: Vec<Pair>,
    /// Categorical columns and their sets.
    sets: Vec<(usize, LevelSets)>,
}

impl ByteLayout {
    /// The bytes of ranks.
    #[inline(always)]
    pub fn ranks(&self) -> usize {
        2 * self.pairs.len()
    }

    #[inline(never)]
    pub fn store<'a>(
        &self,
        level: Level,
        read: ReadColumns<'_>,
        room: &'a mut [MaybeUninit<[u8; 8]>; MOST_WORDS],
        bytes: &mut Bytes<'a>,
    ) {
        let mut values = [0.0; MOST_COLUMNS];
        read(0, &mut values[..self.columns]);
        let words = &mut room[..self.words];
        words.fill(MaybeUninit::new([!0; 8]));
        // SAFETY: they were just filled.
        let words = unsafe { words.assume_init_mut() };
        for (column, sets) in &self.sets {
            for word in sets.words(values[*column]) {
                let bits = u64::from_le_bytes(words[word.index]) & word.bits;
                words[word.index] = bits.to_le_bytes();
            }
        }
        bytes.words = words;
        let pairs = bytes.page.0.as_chunks_mut::<2>().0;
        vectorized!(level, simd => {
            // Two passes, so that no comparison waits for the one before.
            for (bytes, pair) in pairs.iter_mut().zip(&self.pairs) {
                bytes[0] = pair.coarse.below(simd, values[pair.column]) as u8;
            }
            for (bytes, pair) in pairs.iter_mut().zip(&self.pairs) {
                let (value, fine) = (values[pair.column], &pair.fine[usize::from(bytes[0])]);
                let rank = 16 * bytes[0] + fine.below(simd, value) as u8;
                *bytes = [rank, rank | u8::from(value.is_nan()).wrapping_neg()];
            }
        });
    }
}
