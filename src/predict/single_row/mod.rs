//! One row through 64 small trees at once, a byte for each tree.
//!
//! The row becomes at most 256 bytes: each number's rank among its feature's thresholds, and each
//! level's outcome for every set. One permute then hands every tree the byte that its node tests.

mod group;

use super::conditions::Conditions;
use super::flat::{FlatModel, FlatSplit};
use super::vectors::leaf_of;
use crate::{Result, memory};
use fearless_simd::{Simd, f64x8, prelude::*};
use group::{Bytes, Form, Group};

pub use group::LANES;

const MOST_BYTES: usize = 256;
/// The most features that such a model may use.
pub const MOST_COLUMNS: usize = MOST_BYTES / 2;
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

/// A model laid out for single rows.
pub struct SingleRow {
    /// A rough cost of scoring one row.
    pub cycles: usize,
    bytes: usize,
    pairs: Vec<Pair>,
    /// Each categorical column and its first byte. They follow the pairs.
    sets: Vec<(usize, usize)>,
    /// Output by output.
    groups: Vec<Group>,
    groups_per_output: usize,
}

/// A row's bytes, with room for the last word of outcomes to overhang.
#[repr(align(64))]
pub struct Row([u8; MOST_BYTES + 64]);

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

/// The byte of the row that a split reads, and the rank to exceed or the bit to test there.
fn byte_test(split: FlatSplit, first_bytes: &[usize]) -> [u8; 2] {
    let (at, side) = (
        split.condition.index as usize,
        usize::from(!split.missing_left),
    );
    let (byte, test) = match split.condition.key {
        0 => (at / 8, 1 << (at % 8)),
        _ => (at / CUTS_PER_PAIR * 2 + side, at % CUTS_PER_PAIR),
    };
    [first_bytes[split.condition.column as usize] + byte, test].map(|number| number as u8)
}

impl SingleRow {
    /// None if the model does not fit, or would take more than `walk_cycles` a row.
    pub fn new(flat: &FlatModel<'_>, walk_cycles: usize) -> Result<Option<Self>> {
        if flat.columns.len() > MOST_COLUMNS {
            return Ok(None);
        }
        let (mut pairs, mut sets) = (Vec::new(), Vec::new());
        let (mut first_bytes, mut bytes) = ([0; MOST_COLUMNS], 0);
        for (index, column) in flat.columns.iter().enumerate() {
            first_bytes[index] = bytes;
            bytes += 2 * column.thresholds().len().div_ceil(CUTS_PER_PAIR);
        }
        for (index, column) in flat.columns.iter().enumerate() {
            if let Conditions::Sets(levels) = column {
                first_bytes[index] = bytes;
                sets.push((index, bytes));
                bytes += levels.sets().div_ceil(8);
            }
        }
        let (model, stages) = (flat.model, flat.model.stages());
        let groups_per_output = stages.div_ceil(LANES);
        let members = |group: usize| {
            let (output, first) = (group / groups_per_output, group % groups_per_output * LANES);
            let trees = model.trees_of(output, first..stages.min(first + LANES));
            trees.map(|tree| flat.tree(tree))
        };
        let mut forms = memory::with_capacity(groups_per_output * model.trees_per_stage())?;
        for group in 0..groups_per_output * model.trees_per_stage() {
            let (depth, leaves) = members(group).fold((0, 1), |(depth, leaves), tree| {
                (tree.depth.max(depth), tree.leaves.len().max(leaves))
            });
            match Form::cheapest(depth, leaves) {
                Some(form) => forms.push(form),
                None => return Ok(None),
            }
        }
        let cycles =
            100 + 3 * (bytes + model.trees.len()) + forms.iter().map(Form::cycles).sum::<usize>();
        if bytes > MOST_BYTES || cycles >= walk_cycles {
            return Ok(None);
        }
        for (index, column) in flat.columns.iter().enumerate() {
            let cuts = column.thresholds().chunks(CUTS_PER_PAIR);
            pairs.extend(cuts.map(|cuts| Pair::new(index, cuts)));
        }
        let mut scratch = memory::filled(flat.most_nodes, 0)?;
        let groups = memory::try_collect(forms.into_iter().enumerate().map(|(index, form)| {
            let test = |split| byte_test(split, &first_bytes);
            Group::new(form, members(index), test, &mut scratch)
        }))?;
        Ok(Some(SingleRow {
            cycles,
            bytes,
            pairs,
            sets,
            groups,
            groups_per_output,
        }))
    }

    /// Turns the value of each column into bytes.
    #[inline(always)]
    pub fn read<S: Simd>(&self, simd: S, columns: &[Conditions], values: &[f64]) -> Row {
        let mut row = Row([!0; MOST_BYTES + 64]);
        // Two passes, so that no comparison waits for the one before.
        let pairs = row.0.as_chunks_mut::<2>().0;
        for (bytes, pair) in pairs.iter_mut().zip(&self.pairs) {
            bytes[0] = pair.coarse.below(simd, values[pair.column]) as u8;
        }
        for (bytes, pair) in pairs.iter_mut().zip(&self.pairs) {
            let value = values[pair.column];
            let rank = 16 * bytes[0] + pair.fine[usize::from(bytes[0])].below(simd, value) as u8;
            *bytes = [rank, rank | u8::from(value.is_nan()).wrapping_neg()];
        }
        for &(column, first) in &self.sets {
            if let Conditions::Sets(sets) = &columns[column] {
                // The bits past a column's last set are ones, so an overhang changes nothing.
                for word in sets.words(values[column]) {
                    row.0[first + 8 * word.index..][..8].copy_from_slice(&word.bits.to_le_bytes());
                }
            }
        }
        row
    }

    #[inline(always)]
    fn bytes<'a>(&self, row: &'a Row) -> Bytes<'a> {
        Bytes {
            pages: row.0.as_chunks().0,
            count: self.bytes,
            first_set: self.sets.first().map(|set| set.1 as u8),
        }
    }

    /// Adds to `sum`, in order, the leaves that a row reaches in one output's trees.
    #[inline(always)]
    pub fn add<S: Simd>(&self, simd: S, row: &Row, output: usize, mut sum: f64) -> f64 {
        let bytes = self.bytes(row);
        for group in &self.groups[output * self.groups_per_output..][..self.groups_per_output] {
            group.for_each_leaf(simd, bytes, |value| sum += value);
        }
        sum
    }

    /// Writes the leaves that a row reaches in the group of shared trees that starts at a stage.
    #[inline(always)]
    pub fn find<S: Simd>(&self, simd: S, row: &Row, stage: usize, found: &mut [u32; LANES]) {
        let mut lane = 0;
        self.groups[stage / LANES].for_each_leaf(simd, self.bytes(row), |value| {
            found[lane % LANES] = leaf_of(value);
            lane += 1;
        });
    }
}
