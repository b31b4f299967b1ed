//! The sets of levels that a model asks about one feature, turned inside out: for each level, the
//! answer to every set, 64 sets to a word.

use crate::{Result, memory};

/// A word of answers that is not all ones. A set bit means "go right".
#[derive(Clone, Copy)]
pub struct Word {
    /// Bit `b` answers set `64 * index + b`.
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

        // One pass counts each slot's words and the next fills them.
        let mut last_word = memory::filled(levels + 2, usize::MAX)?;
        let mut ends = memory::filled(levels + 3, 0)?;
        this.for_each_member(sets, |slot, set| {
            ends[slot + 1] += usize::from(last_word[slot] != set / 64);
            last_word[slot] = set / 64;
        });
        for slot in 1..ends.len() {
            ends[slot] += ends[slot - 1];
        }
        this.starts.copy_from_slice(&ends);
        let mut words = memory::filled(ends[levels + 2], Word { index: 0, bits: !0 })?;
        last_word.fill(usize::MAX);
        this.for_each_member(sets, |slot, set| {
            ends[slot] += usize::from(last_word[slot] != set / 64);
            last_word[slot] = set / 64;
            let word = &mut words[ends[slot] - 1];
            word.index = set / 64;
            word.bits &= !(1 << (set % 64));
        });
        this.words = words;
        Ok(this)
    }

    fn for_each_member(&self, sets: &[(&[u32], bool)], mut visit: impl FnMut(usize, usize)) {
        for (set, &(codes, missing_left)) in sets.iter().enumerate() {
            if missing_left {
                visit(0, set);
            }
            for &code in codes {
                visit(self.slot(code), set);
            }
        }
    }

    #[inline(always)]
    fn slot(&self, code: u32) -> usize {
        let unnamed = self.starts.len() - 3;
        1 + match &self.scattered {
            None => unnamed.min(code as usize),
            Some(codes) => codes.binary_search(&code).unwrap_or(unnamed),
        }
    }

    /// The number of words that hold an answer to every set.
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
