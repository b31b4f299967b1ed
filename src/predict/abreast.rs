//! One row through 64 shallow trees at once, a byte for each tree.
//!
//! The row becomes at most 256 bytes: each number's rank among its feature's thresholds, and each
//! level's answers. At every depth each tree picks its node by blends and its byte by a permute.

use super::columns::{Catalog, Column, Questions};
use crate::model::{Model, Rule};
use crate::{Result, memory};
use fearless_simd::{Simd, f64x8, mask8x64, prelude::*, u8x64};

const LANES: usize = 64;
const MOST_DEPTH: usize = 8;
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
    trees: usize,
    depth: usize,
    /// Depth by depth, then by path.
    nodes: Vec<Nodes>,
    /// Tree by tree, then by path.
    values: Vec<f64>,
}

/// A node of a search tree in which node `i` has children `9i + 1` to `9i + 9`.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Pivots([f64; 8]);

/// A pair of the row's bytes: a rank in which a missing value is lowest, and one in which it is
/// highest.
struct Pair {
    column: usize,
    pivots: Vec<Pivots>,
}

/// A model laid out for single rows.
pub struct Abreast {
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

impl Pair {
    fn new(column: usize, cuts: &[f64]) -> Self {
        let levels = cuts.len().ilog(9) + 1;
        let mut pivots = Vec::new();
        for level in 0..levels {
            let stride = 9usize.pow(levels - 1 - level);
            let cut = |rank: usize| {
                cuts.get(rank * stride - 1)
                    .copied()
                    .unwrap_or(f64::INFINITY)
            };
            let node = |index: usize| Pivots(std::array::from_fn(|at| cut(9 * index + at + 1)));
            pivots.extend((0..9usize.pow(level)).map(node));
        }
        Pair { column, pivots }
    }

    #[inline(always)]
    fn bytes<S: Simd>(&self, simd: S, value: f64) -> [u8; 2] {
        let mut node = 0;
        while let Some(pivots) = self.pivots.get(node) {
            let below = f64x8::simd_from(simd, pivots.0).simd_lt(value);
            node = 9 * node + 1 + below.to_bitmask().count_ones() as usize;
        }
        let rank = (node - self.pivots.len()) as u8;
        [rank, rank | u8::from(value.is_nan()).wrapping_neg()]
    }
}

impl Abreast {
    /// None if the model does not fit, or would take more than `walk_cycles` a row.
    pub fn new(
        model: &Model,
        catalog: &Catalog,
        depths: &[usize],
        walk_cycles: usize,
    ) -> Result<Option<Self>> {
        let (mut pairs, mut sets) = (Vec::new(), Vec::new());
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
        let cycles = 2 * bytes + 2 * depths.len() + by_group().map(group_cycles).sum::<usize>();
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
        for (bytes, pair) in row.0.as_chunks_mut().0.iter_mut().zip(&self.pairs) {
            *bytes = pair.bytes(simd, values[pair.column]);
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
            let paths: [u8; LANES] = self.descend(simd, row, group).into();
            let leaves = 1 << group.depth;
            for (&path, values) in paths[..group.trees]
                .iter()
                .zip(group.values.chunks_exact(leaves))
            {
                sum += values[usize::from(path) & (leaves - 1)];
            }
        }
        sum
    }

    #[inline(always)]
    fn descend<S: Simd>(&self, simd: S, row: &Row, group: &Group) -> u8x64<S> {
        let pages = row.0.as_chunks::<64>().0;
        let mut paths = u8x64::splat(simd, 0);
        for depth in 0..group.depth {
            let (byte, test) = choose(simd, &group.nodes[(1 << depth) - 1..][..1 << depth], paths);
            let mut bytes = look_up(simd, &pages[..2], byte);
            if self.pairs.len() > 64 || !self.sets.is_empty() {
                bytes = byte
                    .simd_ge(128)
                    .select(look_up(simd, &pages[2..], byte), bytes);
            }
            let mut right = bytes.simd_gt(test);
            if let Some(&(_, first)) = self.sets.first() {
                let is_set = byte.simd_ge(first as u8);
                right = (is_set & (bytes & test).simd_eq(test)) | (!is_set & right);
            }
            paths = right.select(paths | (1u8 << depth), paths);
        }
        paths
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
            trees: depths.len(),
            depth,
            nodes: memory::filled((1 << depth) - 1, idle)?,
            values: memory::table(depths.len(), 1 << depth, 0.0)?,
        })
    }

    /// A leaf above the bottom gives its value to every path through it.
    fn set(
        &mut self,
        lane: usize,
        (model, catalog, tree): (&Model, &Catalog, usize),
        first_bytes: &[usize],
    ) {
        let values = &mut self.values[lane << self.depth..][..1 << self.depth];
        // The node, depth and path of those still to visit.
        let (mut pending, mut count) = ([(0, 0, 0); MOST_DEPTH + 1], 1);
        while count > 0 {
            count -= 1;
            let (index, depth, path) = pending[count];
            let node = &model.trees[tree].nodes[index];
            let Some(split) = &node.split else {
                values[path..]
                    .iter_mut()
                    .step_by(1 << depth)
                    .for_each(|value| *value = node.value);
                continue;
            };
            let question = catalog.questions(tree)[index];
            let at = question.index as usize;
            let (byte, test) = match split.rule {
                Rule::AtMost(_) => (
                    at / CUTS_PER_PAIR * 2 + usize::from(!split.missing_left),
                    at % CUTS_PER_PAIR,
                ),
                Rule::Levels(_) => (at / 8, 1 << (at % 8)),
            };
            let nodes = &mut self.nodes[(1 << depth) - 1 + path];
            nodes.byte[lane] = (first_bytes[question.column as usize] + byte) as u8;
            nodes.test[lane] = test as u8;
            for (side, child) in split.children.into_iter().enumerate() {
                pending[count] = (child as usize, depth + 1, path | side << depth);
                count += 1;
            }
        }
    }
}
