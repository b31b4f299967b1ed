//! Scoring 512 rows at once: first a mask for every distinct condition, then the trees on those.

use super::conditions::Conditions;
use super::evaluate::{self, Search};
use super::flat::FlatModel;
use super::mask::{BLOCK, Mask};
use super::sliced::{MOST_MASKS, Pending, Shuffled, Trees, Workspace, position_of};
use super::source::Reader;
use super::vectors::leaf_of;
use crate::simd::vectorized;
use crate::threads::Team;
use crate::{Result, memory};
use fearless_simd::{Level, Simd};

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
        let trees = Trees::new(flat, &first_masks)?;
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

    /// Whether [`Block::add`] takes shared trees, which is then the faster way.
    pub fn adds_shared(&self) -> bool {
        #[cfg(target_arch = "x86_64")]
        return (self.wide.as_ref()).is_some_and(|wide| wide.leaves.is_some());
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
    pending: Box<Pending<'a>>,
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
            wide: layout.wide.as_ref().map(x86::Ranker::new).transpose()?,
            pending: Box::new(Pending::new()),
            unchecked: 0,
        })
    }

    /// Evaluates every condition for the reader's rows.
    pub fn evaluate(&mut self, columns: &[Conditions], reader: &Reader<'_>) -> Result<()> {
        self.team.check()?;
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
                    .is_some_and(|wide| wide.evaluate(reader, index, &mut values, masks));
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

    #[inline(always)]
    fn check(&mut self) -> Result<()> {
        self.unchecked = (self.unchecked + 1) % TREES_PER_CHECK;
        if self.unchecked == 0 {
            self.team.check()
        } else {
            Ok(())
        }
    }

    #[inline(always)]
    fn add_with<S: Simd>(
        &mut self,
        simd: S,
        trees: impl Iterator<Item = usize>,
        sums: &mut [f64],
    ) -> Result<()> {
        let layout = self.layout;
        let rows = sums.len() / self.sums.len();
        for (shuffled, sums) in self.sums.iter_mut().zip(sums.chunks(rows)) {
            for (row, sum) in sums.iter().enumerate() {
                shuffled.0[position_of(row)] = *sum;
            }
        }
        for tree in trees {
            self.check()?;
            let low = layout.trees.low_bytes(simd, tree, &mut self.space);
            #[cfg(target_arch = "x86_64")]
            if let (
                Level::Avx512(simd),
                Some(x86::Layout {
                    leaves: Some(leaves),
                    ..
                }),
            ) = (simd.level(), &layout.wide)
            {
                let mut is_done = true;
                for (output, sums) in self.sums.iter_mut().enumerate() {
                    is_done &= leaves.add(simd, low, (tree, output), sums);
                }
                if is_done {
                    continue;
                }
            }
            let sums = &mut self.sums[0];
            if let Some(values) = layout.trees.values_by_byte(tree) {
                self.pending.push(low, values, sums);
            } else {
                self.pending.flush(sums);
                (layout.trees).update(low, tree, &mut self.space, sums, |sum, value| *sum += value);
            }
        }
        self.pending.flush(&mut self.sums[0]);
        for (shuffled, sums) in self.sums.iter().zip(sums.chunks_mut(rows)) {
            for (row, sum) in sums.iter_mut().enumerate() {
                *sum = shuffled.0[position_of(row)];
            }
        }
        Ok(())
    }

    /// Adds these trees' leaves to each row's sum, for each of their outputs in turn.
    pub fn add(&mut self, trees: impl Iterator<Item = usize>, sums: &mut [f64]) -> Result<()> {
        vectorized!(self.layout.level, simd => self.add_with(simd, trees, sums))
    }

    /// Writes the leaf that each row reaches in a shared tree.
    pub fn find(&mut self, tree: usize, found: &mut Shuffled<u32>) {
        let (trees, space) = (&self.layout.trees, &mut self.space);
        vectorized!(self.layout.level, simd => {
            let low = trees.low_bytes(simd, tree, space);
            trees.update(low, tree, space, found, |found, value| *found = leaf_of(value));
        });
    }

    /// Writes the leaves that each row reaches in the first `count` trees.
    pub fn leaves(&mut self, count: usize, out: &mut [f64]) -> Result<()> {
        let trees = &self.layout.trees;
        for tree in 0..count {
            self.check()?;
            let leaves = vectorized!(self.layout.level, simd => trees.leaves(trees.low_bytes(simd, tree, &mut self.space), tree, &mut self.space));
            let nodes = trees.nodes(tree);
            for (row, out) in out.chunks_exact_mut(count).enumerate() {
                out[tree] = f64::from(nodes[leaves.0[position_of(row)] as usize]);
            }
        }
        Ok(())
    }
}
