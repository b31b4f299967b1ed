//! The sets of levels that a model tests on one feature, transposed: for each level, the outcome of
//! every set, 64 sets to a word.

use crate::{Result, memory};

/// A word of outcomes that is not all ones. A set bit means "go right".
#[derive(Clone, Copy)]
pub struct Word {
    /// Bit `b` is that of set `64 * index + b`.
    pub index: usize,
    pub bits: u64,
}

/// Only words in which a level goes left are kept, so the size follows the sum of the sets' sizes.
pub struct LevelSets {
    sets: usize,
    /// The codes that have a slot, if they are too scattered to serve as slots themselves.
    scattered: Option<Vec<u32>>,
    /// Slot 0 is the missing value; the last slot is empty, for codes that no set names.
    starts: Vec<usize>,
    words: Vec<Word>,
}

impl LevelSets {
    /// Each set is the ascending codes that go left, and whether a missing value does.
    pub fn new(sets: &[(&[u32], bool)]) -> Result<Self> {
        let named: usize = sets.iter().map(|set| set.0.len()).sum();
        let largest = sets.iter().filter_map(|set| set.0.last()).max();
        let mut levels = largest.map_or(0, |&code| code as usize + 1);
        let mut scattered = None;
        if levels > 8 * named + 256 {
            let mut codes = memory::with_capacity(named)?;
            codes.extend(sets.iter().flat_map(|set| set.0));
            codes.sort_unstable();
            codes.dedup();
            levels = codes.len();
            scattered = Some(codes);
        }
        let mut this = LevelSets {
            sets: sets.len(),
            scattered,
            starts: memory::filled(levels + 3, 0)?,
            words: Vec::new(),
        };

        let (mut left, mut touched) = (memory::filled(levels + 1, 0_u64)?, Vec::new());
        let mut found = Vec::new();
        for (index, sets) in sets.chunks(64).enumerate() {
            for (bit, &(codes, missing_left)) in sets.iter().enumerate() {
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
        self.sets.div_ceil(64)
    }

    pub fn sets(&self) -> usize {
        self.sets
    }

    /// The words of a level code, or of NaN, in ascending order. The others are all ones.
    #[inline(always)]
    pub fn words(&self, value: f64) -> &[Word] {
        let slot = self.slot(value as u32) * usize::from(!value.is_nan());
        &self.words[self.starts[slot]..self.starts[slot + 1]]
    }
}
