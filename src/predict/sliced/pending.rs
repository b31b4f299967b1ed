//! Trees whose leaves are found but not yet added. Adding several in one pass spares each row's sum
//! a load and a store for every tree.

use super::{Shuffled, to_bytes};
use crate::predict::mask::BLOCK;
use fearless_simd::{Simd, u64x8};

const TREES: usize = 8;

pub struct Pending<'a> {
    leaves: [Shuffled<u8>; TREES],
    values: [&'a [f64; 256]; TREES],
    count: usize,
}

impl<'a> Pending<'a> {
    pub fn new() -> Self {
        Pending {
            leaves: [Shuffled([0; BLOCK]); TREES],
            values: [&[0.0; 256]; TREES],
            count: 0,
        }
    }

    /// Takes the next tree: each row's leaf number, and the value of each number.
    #[inline(always)]
    pub fn push<S: Simd>(
        &mut self,
        leaves: [u64x8<S>; 8],
        values: &'a [f64; 256],
        sums: &mut Shuffled<f64>,
    ) {
        (self.leaves[self.count], self.values[self.count]) = (to_bytes(leaves), values);
        self.count = (self.count + 1) % TREES;
        if self.count == 0 {
            add(&self.leaves, self.values, sums);
        }
    }

    /// Adds the trees that are left.
    #[inline(always)]
    pub fn flush(&mut self, sums: &mut Shuffled<f64>) {
        for tree in 0..std::mem::take(&mut self.count) {
            add(
                std::array::from_ref(&self.leaves[tree]),
                [self.values[tree]],
                sums,
            );
        }
    }
}

/// The lookups set the pace, so wider vectors gain nothing.
#[inline(never)]
fn add<const N: usize>(
    leaves: &[Shuffled<u8>; N],
    values: [&[f64; 256]; N],
    sums: &mut Shuffled<f64>,
) {
    for (row, sum) in sums.0.iter_mut().enumerate() {
        let trees = leaves.iter().zip(values);
        *sum = trees.fold(*sum, |sum, (leaves, values)| {
            sum + values[usize::from(leaves.0[row])]
        });
    }
}
