//! The leaves of one row, a window of trees at a time.
//!
//! Small trees descend in groups of 64, a byte for each tree, and the rest are walked. Their leaves
//! are then handed over in the order in which they must be added.
#![allow(unsafe_code)]

mod bytes;
mod group;
mod plan;

use super::walk::{Keys, Root};
use super::{Predictor, ReadColumns};
use crate::simd::vectorized;
use bytes::{ByteLayout, Bytes, MOST_WORDS, Page};
use group::{Group, LANES};
use std::mem::MaybeUninit;
use std::ops::Range;

/// The trees that may be reordered among themselves.
const WINDOW: usize = 512;

struct Window {
    groups: Vec<Group>,
    walked: Vec<Root>,
    /// Where each tree's leaf is among those of the groups and then of the walked trees.
    slots: Vec<u16>,
    /// For each run of [`LANES`] trees, the highest of their slots.
    highest: Vec<u16>,
}

/// A model laid out for single rows. Trees are numbered as the walker's roots are.
#[derive(Default)]
pub struct SingleRow {
    /// A rough cost of scoring one row.
    pub cycles: usize,
    pub has_groups: bool,
    /// Whether any tree is walked.
    pub walks: bool,
    bytes: ByteLayout,
    windows: Vec<Window>,
}

/// Each tree's leaf, which is read only when it is added. The last group may write past its trees.
type Found = [MaybeUninit<*const f64>; WINDOW + LANES];

/// The stack that [`Leaves`] borrows.
pub struct Room {
    words: [MaybeUninit<[u8; 8]>; MOST_WORDS],
    found: Found,
}

impl Room {
    #[inline(always)]
    pub fn new() -> Self {
        Room {
            words: [const { MaybeUninit::uninit() }; MOST_WORDS],
            found: [const { MaybeUninit::uninit() }; WINDOW + LANES],
        }
    }
}

/// Finds one row's leaves as they are asked for.
pub struct Leaves<'a> {
    predictor: &'a Predictor,
    keys: Keys<'a>,
    bytes: Bytes<'a>,
    /// The window whose leaves are in `found`, and how many of its groups and trees are.
    window: usize,
    groups: usize,
    count: usize,
    found: &'a mut Found,
}

impl<'a> Leaves<'a> {
    /// Lends them to `work`.
    #[inline(always)]
    pub fn with(
        predictor: &'a Predictor,
        (read, keys): (ReadColumns<'_>, Keys<'a>),
        room: &'a mut Room,
        work: impl FnOnce(&mut Self),
    ) {
        let mut leaves = Leaves {
            predictor,
            keys,
            bytes: Bytes {
                page: Page([0; _]),
                words: &[],
            },
            window: 0,
            groups: 0,
            count: 0,
            found: &mut room.found,
        };
        let plan = &predictor.single_row;
        if plan.has_groups {
            (plan.bytes).store(predictor.level, read, &mut room.words, &mut leaves.bytes);
        }
        work(&mut leaves);
    }

    /// Finds the leaves of the window's next group or, after the last, of its walked trees.
    #[inline(never)]
    fn advance(&mut self, window: &Window) {
        let (predictor, found) = (self.predictor, &mut self.found[self.count..]);
        if let Some(group) = window.groups.get(self.groups) {
            let row = (&mut self.bytes, predictor.single_row.bytes.ranks());
            self.count += vectorized!(predictor.level, simd => group.find(simd, row, found));
            self.groups += 1;
            return;
        }
        let mut count = 0;
        (predictor.walker).for_each_value(self.keys, &window.walked, |value| {
            found[count].write(value);
            count += 1;
        });
        self.count += count;
    }

    /// Visits the value of the leaf in each of these trees, in order. Groups descend only when
    /// they are needed, so that they overlap the caller's chain of additions.
    #[inline(always)]
    pub fn for_each(&mut self, mut trees: Range<usize>, mut visit: impl FnMut(f64)) {
        while !trees.is_empty() {
            let (index, first) = (trees.start / WINDOW, trees.start % WINDOW);
            let window = &self.predictor.single_row.windows[index];
            if self.window != index {
                (self.window, self.groups, self.count) = (index, 0, 0);
            }
            while self.count <= usize::from(window.highest[first / LANES]) {
                self.advance(window);
            }
            let slots = &window.slots[first..][..trees.len().min(LANES - first % LANES)];
            for &slot in slots {
                // SAFETY: `count` places point to leaves of the predictor, and the slot is lower.
                visit(unsafe { *self.found.get_unchecked(usize::from(slot)).assume_init() });
            }
            trees.start += slots.len();
        }
    }
}
