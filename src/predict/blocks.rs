//! Scoring 512 rows at once: first a mask for every distinct condition, then the trees on those.

use super::conditions::Conditions;
use super::evaluate::{self, Search};
use super::flat::FlatModel;
use super::mask::{BLOCK, Mask};
use super::sliced::{MOST_MASKS, Shuffled, TOGETHER, Trees, Workspace, position_of};
use super::source::Reader;
use super::vectors::leaf_of;
use crate::simd::vectorized;
use crate::threads::Team;
use crate::{Result, memory};
use fearless_simd::{Level, Simd};
use std::iter::StepBy;
use std::ops::Range;

#[cfg(target_arch = "x86_64")]
use super::x86;

/// The trees between looks for a cancel.
const TREES_PER_CHECK: usize = 128;

/// A model laid out for blocks.
pub struct Layout {
    level: Level,
    /// Each column's first mask, and then the number of masks.
    first_masks: Vec<usize>,
    /// For each column.
    searches: Vec<Search>,
    trees: Trees,
    /// The outputs of each tree.
    width: usize,
    #[cfg(target_arch = "x86_64")]
    wide: Option<x86::Layout>,
    /// A rough cost of scoring one block.
    pub cycles: usize,
}

impl Layout {
    /// None if a block would cost more than walking its rows, at `row_cycles` each.
    pub fn new(flat: &FlatModel<'_>, row_cycles: usize, level: Level) -> Result<Option<Self>> {
        let mut first_masks = memory::with_capacity(flat.columns.len() + 1)?;
        let mut masks = 1;
        for column in &flat.columns {
            first_masks.push(masks);
            masks += match column {
                Conditions::Thresholds(cuts) => 1 + cuts.len(),
                Conditions::Sets(sets) => 64 * sets.words_per_level(),
            };
        }
        first_masks.push(masks);
        // Rough costs, which rise once the masks have left the cache.
        let per_mask = if masks < 1 << 16 { 1 } else { 6 };
        let cycles = per_mask * (flat.nodes + 3 * masks)
            + 300 * flat.model.trees.len()
            + 800 * flat.columns.len();
        if cycles / BLOCK > row_cycles || masks.max(flat.nodes) > MOST_MASKS {
            return Ok(None);
        }
        let searches =
            memory::try_collect(flat.columns.iter().map(|it| Search::new(it.thresholds())))?;
        let trees = Trees::new(flat, &first_masks, level)?;
        Ok(Some(Layout {
            #[cfg(target_arch = "x86_64")]
            wide: x86::Layout::new(level, flat, &trees)?,
            level,
            first_masks,
            searches,
            trees,
            width: flat.model.leaf_width(),
            cycles,
        }))
    }

    #[cfg(target_arch = "x86_64")]
    fn leaf_tables(&self) -> Option<&x86::LeafTables> {
        self.wide.as_ref()?.leaves.as_ref()
    }

    /// Whether [`Block::add`] takes shared trees, which is then the faster way.
    pub fn adds_shared(&self) -> bool {
        #[cfg(target_arch = "x86_64")]
        return self.leaf_tables().is_some();
        #[cfg(not(target_arch = "x86_64"))]
        false
    }

    /// Whether blocks beat scoring `rows` rows one by one, at `row_cycles` each.
    pub fn pays(&self, rows: usize, row_cycles: usize) -> bool {
        rows >= BLOCK || self.cycles < rows.saturating_mul(row_cycles)
    }
}

/// One thread's buffers.
pub struct Block<'a> {
    pub layout: &'a Layout,
    team: &'a Team<'a>,
    space: Workspace,
    /// For each output that a tree adds to.
    sums: Vec<Shuffled<f64>>,
    #[cfg(target_arch = "x86_64")]
    wide: Option<x86::Ranker<'a>>,
    unchecked: usize,
}

impl<'a> Block<'a> {
    pub fn new(layout: &'a Layout, team: &'a Team<'a>) -> Result<Self> {
        Ok(Block {
            layout,
            team,
            space: layout.trees.workspace()?,
            sums: memory::filled(
                if layout.adds_shared() {
                    layout.width
                } else {
                    1
                },
                Shuffled([0.0; BLOCK]),
            )?,
            #[cfg(target_arch = "x86_64")]
            wide: layout.wide.as_ref().map(x86::Ranker::new),
            unchecked: 0,
        })
    }

    /// Evaluates every condition for the reader's rows.
    pub fn evaluate(&mut self, columns: &[Conditions], reader: &Reader<'_>) -> Result<()> {
        self.team.check()?;
        #[cfg(target_arch = "x86_64")]
        if let Some(wide) = &mut self.wide {
            wide.search_matrix(reader, &self.layout.first_masks, &mut self.space.masks)?;
        }
        vectorized!(self.layout.level, simd => self.evaluate_with(simd, columns, reader));
        Ok(())
    }

    #[inline(always)]
    fn evaluate_with<S: Simd>(&mut self, simd: S, columns: &[Conditions], reader: &Reader<'_>) {
        let (layout, rows) = (self.layout, reader.rows().len());
        let (mut values, mut missing) = ([0.0; BLOCK], Mask::NONE.load(simd));
        for (index, (column, search)) in columns.iter().zip(&layout.searches).enumerate() {
            let masks =
                &mut self.space.masks[layout.first_masks[index]..layout.first_masks[index + 1]];
            if let Conditions::Sets(sets) = column {
                reader.read(index, &mut values[..rows]);
                evaluate::categorical(simd, sets, &values[..rows], masks);
                continue;
            }
            if let Some((entries, absent)) = reader.entries(index) {
                evaluate::sparse(simd, search, entries, absent, masks);
            } else {
                #[cfg(target_arch = "x86_64")]
                let done = (self.wide.as_mut())
                    .is_some_and(|wide| wide.evaluate(simd, (reader, index), &mut values, masks));
                #[cfg(not(target_arch = "x86_64"))]
                let done = false;
                if !done {
                    reader.read(index, &mut values[..rows]);
                    evaluate::dense(simd, (column.thresholds(), search), &values, rows, masks);
                }
            }
            missing |= masks[0].load(simd);
        }
        self.space.has_missing = Mask::of(missing).0 != Mask::NONE.0;
    }

    fn check(&mut self, trees: usize) -> Result<()> {
        self.unchecked += trees;
        if self.unchecked < TREES_PER_CHECK {
            return Ok(());
        }
        self.unchecked = 0;
        self.team.check()
    }

    /// Adds these trees' leaves to each row's sum, for each of their outputs in turn.
    pub fn add(&mut self, trees: StepBy<Range<usize>>, sums: &mut [f64]) -> Result<()> {
        let (all, rows) = (&self.layout.trees, sums.len() / self.sums.len());
        for (shuffled, sums) in self.sums.iter_mut().zip(sums.chunks(rows)) {
            for (row, sum) in sums.iter().enumerate() {
                shuffled.0[position_of(row)] = *sum;
            }
        }
        let mut trees = trees.peekable();
        while let Some(first) = trees.next() {
            let (mut some, mut count, is_small) = ([first; TOGETHER], 1, all.is_small(first));
            while count < TOGETHER
                && let Some(next) = trees.next_if(|&next| all.is_small(next) == is_small)
            {
                (some[count], count) = (next, count + 1);
            }
            self.check(count)?;
            #[cfg(target_arch = "x86_64")]
            if let Some(tables) = self.layout.leaf_tables().filter(|_| is_small) {
                let found = all.low_bytes(&some[..count], &mut self.space);
                tables.add(&some[..count], found, &mut self.sums);
                continue;
            }
            all.add(&some[..count], &mut self.space, &mut self.sums[0]);
        }
        for (shuffled, sums) in self.sums.iter().zip(sums.chunks_mut(rows)) {
            for (row, sum) in sums.iter_mut().enumerate() {
                *sum = shuffled.0[position_of(row)];
            }
        }
        Ok(())
    }

    /// Writes the leaf that each row reaches in a shared tree.
    pub fn find(&mut self, tree: usize, found: &mut Shuffled<u32>) {
        let trees = &self.layout.trees;
        let (values, numbers) = (trees.values(tree), trees.numbers(&[tree], &mut self.space));
        for (found, &number) in found.0.iter_mut().zip(&numbers[0].0) {
            *found = leaf_of(values[number as usize]);
        }
    }

    /// Writes the leaves that each row reaches in the first `count` trees.
    pub fn leaves(&mut self, count: usize, out: &mut [f64]) -> Result<()> {
        let trees = &self.layout.trees;
        for tree in 0..count {
            self.check(1)?;
            let (nodes, numbers) = (trees.nodes(tree), trees.numbers(&[tree], &mut self.space));
            for (row, out) in out.chunks_exact_mut(count).enumerate() {
                out[tree] = f64::from(nodes[numbers[0].0[position_of(row)] as usize]);
            }
        }
        Ok(())
    }
}
