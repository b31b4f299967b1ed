//! The sets of levels that a model tests on one feature, transposed: for each level, the outcome of
//! every set, 64 sets to a word.

use crate::{Result, memory};

/// The ascending codes that go left, and whether a missing value does.
pub type Set<'a> = (&'a [u32], bool);

/// A word of outcomes that is not all ones. A set bit means "go right".
#[derive(Clone, Copy)]
pub struct Word {
    /// Bit `b` is that of set `64 * index + b`.
    pub index: usize,
    pub bits: u64,
}

/// Only words in which a level goes left are kept, so the size follows the sum of the sets' sizes.
pub struct LevelSets {
    words_per_level: usize,
    /// The codes that have a slot, if they are too scattered to serve as slots themselves.
    scattered: Option<Vec<u32>>,
    /// Slot 0 is the missing value; the last slot is empty, for codes that no set names.
    starts: Vec<usize>,
    words: Vec<Word>,
}

impl LevelSets {
    /// Each set comes with the number of its bit. Those ascend.
    pub fn new(sets: &[(usize, Set<'_>)]) -> Result<Self> {
        let lists = || sets.iter().map(|(_, set)| set.0);
        let named: usize = lists().map(<[u32]>::len).sum();
        let largest = lists().filter_map(<[u32]>::last).max();
        let mut levels = largest.map_or(0, |&code| code as usize + 1);
        let mut scattered = None;
        if levels > 8 * named + 256 {
            let mut codes = memory::with_capacity(named)?;
            codes.extend(lists().flatten());
            codes.sort_unstable();
            codes.dedup();
            levels = codes.len();
            scattered = Some(codes);
        }
        let mut this = LevelSets {
            words_per_level: sets.last().map_or(0, |set| set.0 / 64 + 1),
            scattered,
            starts: memory::filled(levels + 3, 0)?,
            words: Vec::new(),
        };

        let (mut left, mut touched) = (memory::filled(levels + 1, 0_u64)?, Vec::new());
        let mut found = Vec::new();
        for sets in sets.chunk_by(|a, b| a.0 / 64 == b.0 / 64) {
            let index = sets[0].0 / 64;
            for &(bit, (codes, missing_left)) in sets {
                let bit = bit % 64;
                left[0] |= u64::from(missing_left) << bit;
                for slot in codes.iter().map(|&code| this.slot(code)) {
                    if left[slot] == 0 {
                        memory::push(&mut touched, slot)?;
                    }
                    left[slot] |= 1 << bit;
                }
            }
            for slot in touched.drain(..).chain((left[0] != 0).then_some(0)) {
                let bits = !std::mem::take(&mut left[slot]);
                memory::push(&mut found, (slot, Word { index, bits }))?;
                this.starts[slot] += 1;
            }
        }
        // A counting sort by slot.
        for slot in 1..this.starts.len() {
            this.starts[slot] += this.starts[slot - 1];
        }
        this.words = memory::filled(found.len(), Word { index: 0, bits: !0 })?;
        for &(slot, word) in found.iter().rev() {
            this.starts[slot] -= 1;
            this.words[this.starts[slot]] = word;
        }
        Ok(this)
    }

    #[inline(always)]
    fn slot(&self, code: u32) -> usize {
        let unnamed = self.starts.len() - 3;
        1 + match &self.scattered {
            None => unnamed.min(code as usize),
            Some(codes) => codes.binary_search(&code).unwrap_or(unnamed),
        }
    }

    /// The number of words that hold the outcome of every set.
    pub fn words_per_level(&self) -> usize {
        self.words_per_level
    }

    /// The words of a level code, or of NaN, in ascending order. The others are all ones.
    #[inline(always)]
    pub fn words(&self, value: f64) -> &[Word] {
        let slot = self.slot(value as u32) * usize::from(!value.is_nan());
        &self.words[self.starts[slot]..self.starts[slot + 1]]
    }
}
