//! One row through 64 shallow trees at once, a byte for each tree.
//!
//! The row becomes at most 256 bytes: each number's rank among its feature's thresholds, and each
//! level's answers. At every depth each tree picks its node by blends and its byte by a permute.
#![allow(unsafe_code)]

use super::columns::{Catalog, Column, Questions};
use super::shallow::{self, MOST_DEPTH, Place};
use super::walk::Walker;
use crate::model::{Model, Rule};
use crate::{Result, memory};
use fearless_simd::{Simd, f64x8, mask8x64, prelude::*, u8x64};

const LANES: usize = 64;
const MOST_BYTES: usize = 256;
/// The most features that such a model may use.
pub const MOST_COLUMNS: usize = MOST_BYTES / 2;
/// The thresholds that one pair of bytes ranks among.
const CUTS_PER_PAIR: usize = 255;

/// One place in each of 64 trees.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Nodes {
    /// Which of the row's bytes to read.
    byte: [u8; LANES],
    /// The rank to exceed, or the bit to test, to go right.
    test: [u8; LANES],
}

/// Up to 64 trees of one output, each filled out to the same depth. A path has the first decision
/// in its lowest bit.
struct Group {
    depth: usize,
    /// By [`Place::slot`].
    nodes: Vec<Nodes>,
    /// Tree by tree, then by path. Trees that add nothing pad them to a multiple of four.
    values: Vec<f64>,
}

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

impl Abreast {
    /// None if the model does not fit, or would take more than `walk_cycles` a row.
    pub fn new(
        model: &Model,
        catalog: &Catalog,
        walker: &Walker,
        walk_cycles: usize,
    ) -> Result<Option<Self>> {
        let (mut pairs, mut sets) = (Vec::new(), Vec::new());
        let (outputs, stages) = (model.outputs(), model.stages());
        let depths = memory::collect(
            (0..model.trees.len()).map(|at| walker.depth(at % stages * outputs + at / stages)),
        )?;
        if catalog.columns.len() > MOST_COLUMNS || depths.iter().any(|&depth| depth > MOST_DEPTH) {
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
        let by_group = || {
            depths
                .chunks(model.stages().max(1))
                .flat_map(|depths| depths.chunks(LANES))
        };
        let group_cycles = |depths: &[usize]| {
            depths
                .iter()
                .max()
                .map_or(0, |depth| (2 << depth) + 16 * depth)
        };
        let cycles =
            100 + 3 * bytes + 3 * depths.len() + by_group().map(group_cycles).sum::<usize>();
        if bytes > MOST_BYTES || cycles >= walk_cycles {
            return Ok(None);
        }
        for (index, column) in catalog.columns.iter().enumerate() {
            let cuts = column.cuts().unwrap_or_default().chunks(CUTS_PER_PAIR);
            pairs.extend(cuts.map(|cuts| Pair::new(index, cuts)));
        }
        let groups_per_output = model.stages().div_ceil(LANES);
        let mut groups = memory::with_capacity(groups_per_output * model.outputs())?;
        for (index, depths) in by_group().enumerate() {
            let (output, first_stage) =
                (index / groups_per_output, index % groups_per_output * LANES);
            let mut group = Group::new(depths)?;
            for lane in 0..depths.len() {
                let tree = (first_stage + lane) * model.outputs() + output;
                group.set(lane, (model, catalog, tree), &first_bytes);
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
        for group in &self.groups[output * self.groups_per_output..][..self.groups_per_output] {
            let mut paths = u8x64::splat(simd, 0);
            macro_rules! descend {
                ($($depth:literal)*) => {$(
                    if $depth < group.depth {
                        let right = self.decide(simd, row, &group.nodes[1 << $depth..2 << $depth], paths);
                        paths = right.select(paths | (1u8 << $depth), paths);
                    }
                )*};
            }
            descend!(0 1 2 3 4 5 6 7);
            let paths: [u8; LANES] = paths.into();
            let mut values = group.values.as_ptr();
            for paths in &paths.as_chunks::<4>().0[..group.values.len() >> (group.depth + 2)] {
                for &path in paths {
                    // SAFETY: a path has `depth` bits, and each tree has a value for every one.
                    unsafe {
                        sum += *values.add(usize::from(path));
                        values = values.add(1 << group.depth);
                    }
                }
            }
        }
        sum
    }

    /// The lanes that go right at one depth.
    #[inline(always)]
    fn decide<S: Simd>(&self, simd: S, row: &Row, nodes: &[Nodes], paths: u8x64<S>) -> mask8x64<S> {
        let pages = row.0.as_chunks::<64>().0;
        let (byte, test) = choose(simd, nodes, paths);
        let mut bytes = look_up(simd, &pages[..2], byte);
        if self.bytes > 128 {
            bytes = byte
                .simd_ge(128)
                .select(look_up(simd, &pages[2..], byte), bytes);
        }
        let Some(&(_, first)) = self.sets.first() else {
            return bytes.simd_gt(test);
        };
        let is_set = byte.simd_ge(first as u8);
        is_set
            .select(bytes & test, bytes)
            .simd_gt(is_set.select(u8x64::splat(simd, 0), test))
    }
}

/// Each lane's byte of two pages, by the low seven bits of its index.
#[inline(always)]
fn look_up<S: Simd>(simd: S, pages: &[[u8; 64]], indices: u8x64<S>) -> u8x64<S> {
    let (low, high) = (
        u8x64::simd_from(simd, pages[0]),
        u8x64::simd_from(simd, pages[1]),
    );
    simd.concat_swizzle_dyn_u8x64(low, high, indices & 127)
}

type Chosen<S> = (u8x64<S>, u8x64<S>);

#[inline(always)]
fn either<S: Simd>(second: mask8x64<S>, a: Chosen<S>, b: Chosen<S>) -> Chosen<S> {
    (second.select(b.0, a.0), second.select(b.1, a.1))
}

#[inline(always)]
fn load<S: Simd>(simd: S, nodes: &Nodes) -> Chosen<S> {
    (
        u8x64::simd_from(simd, nodes.byte),
        u8x64::simd_from(simd, nodes.test),
    )
}

/// Each lane's node among those of one depth.
#[inline(always)]
fn choose<S: Simd>(simd: S, nodes: &[Nodes], paths: u8x64<S>) -> Chosen<S> {
    let (first, second) = ((paths & 1).simd_eq(1), (paths & 2).simd_eq(2));
    let mut chosen = load(simd, &nodes[0]);
    if let [_, right] = nodes {
        return either(first, chosen, load(simd, right));
    }
    let mut rest = paths & !3;
    for [a, b, c, d] in nodes.as_chunks().0 {
        let low = either(first, load(simd, a), load(simd, b));
        let high = either(first, load(simd, c), load(simd, d));
        chosen = either(rest.simd_eq(0), chosen, either(second, low, high));
        rest -= 4;
    }
    chosen
}

impl Group {
    fn new(depths: &[usize]) -> Result<Self> {
        let depth = depths.iter().copied().max().unwrap_or(0);
        let idle = Nodes {
            byte: [0; LANES],
            test: [0; LANES],
        };
        Ok(Group {
            depth,
            nodes: memory::filled(1 << depth, idle)?,
            values: memory::table(depths.len().next_multiple_of(4), 1 << depth, -0.0)?,
        })
    }

    fn set(
        &mut self,
        lane: usize,
        (model, catalog, index): (&Model, &Catalog, usize),
        first_bytes: &[usize],
    ) {
        let (tree, values) = (
            &model.trees[index],
            &mut self.values[lane << self.depth..][..1 << self.depth],
        );
        shallow::visit(tree, |place: Place| {
            let Some(split) = &tree.nodes[place.node].split else {
                return place.fill(values, tree.nodes[place.node].value);
            };
            let question = catalog.questions(index)[place.node];
            let at = question.index as usize;
            let (byte, test) = match split.rule {
                Rule::AtMost(_) => (
                    at / CUTS_PER_PAIR * 2 + usize::from(!split.missing_left),
                    at % CUTS_PER_PAIR,
                ),
                Rule::Levels(_) => (at / 8, 1 << (at % 8)),
            };
            let nodes = &mut self.nodes[place.slot()];
            nodes.byte[lane] = (first_bytes[question.column as usize] + byte) as u8;
            nodes.test[lane] = test as u8;
        });
    }
}
