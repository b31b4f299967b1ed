//! One row through 64 small trees at once, a byte for each tree.
//!
//! The row becomes at most 256 bytes: each number's rank among its feature's thresholds, and each
//! level's answers. One permute then hands every tree the byte that its node asks about.

mod group;

use super::columns::{Catalog, Column, Question, Questions};
use super::walk::Walker;
use crate::model::{Model, Rule, Split};
use crate::{Result, memory};
use fearless_simd::{Simd, f64x8, prelude::*};
use group::{Bytes, Form, Group, LANES};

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
pub struct Abreast {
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

/// A row's bytes, with room for the last word of answers to overhang.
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
fn ask(split: &Split, question: Question, first_bytes: &[usize]) -> [u8; 2] {
    let at = question.index as usize;
    let (byte, test) = match split.rule {
        Rule::AtMost(_) => (
            at / CUTS_PER_PAIR * 2 + usize::from(!split.missing_left),
            at % CUTS_PER_PAIR,
        ),
        Rule::Levels(_) => (at / 8, 1 << (at % 8)),
    };
    [
        (first_bytes[question.column as usize] + byte) as u8,
        test as u8,
    ]
}

impl Abreast {
    /// None if the model does not fit, or would take more than `walk_cycles` a row.
    pub fn new(
        model: &Model,
        catalog: &Catalog,
        walker: &Walker,
        walk_cycles: usize,
    ) -> Result<Option<Self>> {
        let (mut pairs, mut sets) = (Vec::new(), Vec::new());
        if catalog.columns.len() > MOST_COLUMNS {
            return Ok(None);
        }
        let mut first_bytes = vec![0; catalog.columns.len()];
        let mut bytes = 0;
        for (index, cuts) in catalog.columns.iter().map(Column::cuts).enumerate() {
            first_bytes[index] = bytes;
            bytes += 2 * cuts.unwrap_or_default().len().div_ceil(CUTS_PER_PAIR);
        }
        for (index, column) in catalog.columns.iter().enumerate() {
            if let Questions::Sets(levels) = &column.questions {
                first_bytes[index] = bytes;
                sets.push((index, bytes));
                bytes += levels.sets().div_ceil(8);
            }
        }
        let (outputs, stages) = (model.outputs(), model.stages());
        let groups_per_output = stages.div_ceil(LANES);
        let members = |group: usize| {
            let (output, first) = (group / groups_per_output, group % groups_per_output * LANES);
            (first..stages.min(first + LANES)).map(move |stage| stage * outputs + output)
        };
        let mut forms = memory::with_capacity(groups_per_output * outputs)?;
        for group in 0..groups_per_output * outputs {
            let depth = members(group).map(|tree| walker.depth(tree)).max();
            let leaves = members(group)
                .map(|tree| model.trees[tree].nodes.len().div_ceil(2))
                .max();
            match Form::cheapest(depth.unwrap_or(0), leaves.unwrap_or(1)) {
                Some(form) => forms.push(form),
                None => return Ok(None),
            }
        }
        let cycles =
            100 + 3 * (bytes + model.trees.len()) + forms.iter().map(Form::cycles).sum::<usize>();
        if bytes > MOST_BYTES || cycles >= walk_cycles {
            return Ok(None);
        }
        for (index, column) in catalog.columns.iter().enumerate() {
            let cuts = column.cuts().unwrap_or_default().chunks(CUTS_PER_PAIR);
            pairs.extend(cuts.map(|cuts| Pair::new(index, cuts)));
        }
        let mut groups = memory::with_capacity(forms.len())?;
        for (index, form) in forms.into_iter().enumerate() {
            let mut group = Group::new(form, members(index).len())?;
            for (lane, tree) in members(index).enumerate() {
                group.set(lane, &model.trees[tree], |node, split| {
                    ask(split, catalog.questions(tree)[node], &first_bytes)
                });
            }
            groups.push(group);
        }
        Ok(Some(Abreast {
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
    pub fn read<S: Simd>(&self, simd: S, columns: &[Column], values: &[f64]) -> Row {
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
            if let Questions::Sets(sets) = &columns[column].questions {
                // The bits past a column's last set are ones, so an overhang changes nothing.
                for word in sets.words(values[column]) {
                    row.0[first + 8 * word.index..][..8].copy_from_slice(&word.bits.to_le_bytes());
                }
            }
        }
        row
    }

    /// Adds to `sum`, in order, the leaves that a row reaches in one output's trees.
    #[inline(always)]
    pub fn add<S: Simd>(&self, simd: S, row: &Row, output: usize, mut sum: f64) -> f64 {
        let bytes = Bytes {
            pages: row.0.as_chunks().0,
            count: self.bytes,
            first_set: self.sets.first().map(|set| set.1 as u8),
        };
        for group in &self.groups[output * self.groups_per_output..][..self.groups_per_output] {
            sum = group.add(simd, bytes, sum);
        }
        sum
    }
}
