//! How a split finds its rows among the masks of a block.
#![allow(unsafe_code)]

use crate::predict::flat::FlatSplit;
use crate::predict::mask::Mask;
use fearless_simd::{Simd, u64x8};

/// Masks are addressed in bytes, which spares the kernels a shift.
pub fn offset(index: usize) -> u32 {
    (index * size_of::<Mask>()) as u32
}

/// A split's two masks: the rows that go right, and missing rows that join them.
#[derive(Clone, Copy, Default)]
pub struct Offsets {
    right: u32,
    missing: u32,
}

impl Offsets {
    /// `first_masks` has each column's first mask. Mask 0 is empty.
    #[inline]
    pub fn new(split: FlatSplit, first_masks: &[usize]) -> Self {
        let first = first_masks[split.condition.column as usize];
        let is_numeric = !split.condition.is_set();
        Offsets {
            right: offset(first + usize::from(is_numeric) + split.condition.index as usize),
            missing: offset(first * usize::from(is_numeric & !split.missing_left)),
        }
    }
}

/// A block's masks, and whether any of its numbers is missing.
#[derive(Clone, Copy)]
pub struct Masks<'a, S, const MISSING: bool> {
    pub simd: S,
    pub masks: &'a [Mask],
}

impl<S: Simd, const MISSING: bool> Masks<'_, S, MISSING> {
    /// # Safety
    /// The offsets are those of two of the masks.
    #[inline(always)]
    pub unsafe fn get(self, split: Offsets) -> u64x8<S> {
        // SAFETY: the caller's promise.
        unsafe {
            let right = (*self.masks.as_ptr().byte_add(split.right as usize)).load(self.simd);
            match MISSING {
                true => {
                    right | (*self.masks.as_ptr().byte_add(split.missing as usize)).load(self.simd)
                }
                false => right,
            }
        }
    }
}
