//! Scoring 512 rows at once: first the answer to every distinct question, then the trees on those.

use super::Predictor;
use super::answers::{self, Search};
use super::batch::Scorer;
use super::columns::{Catalog, Questions};
use super::mask::{BLOCK, Mask};
use super::sliced::{MOST_MASKS, Shuffled, Trees, Workspace, position_of};
use super::source::Reader;
use super::walk::Walker;
use crate::model::Model;
use crate::simd::vectorized;
use crate::threads::Team;
use crate::{Result, memory};
use fearless_simd::{Level, Simd};
use std::ops::Range;

#[cfg(target_arch = "x86_64")]
use super::avx512;

/// The trees between looks for a cancel.
const TREES_PER_CHECK: usize = 128;

/// A model laid out for blocks.
pub struct Layout {
    /// Each column's first answer, and then the number of answers.
    first_masks: Vec<usize>,
    /// For each numeric column.
    searches: Vec<Option<Search>>,
    trees: Trees,
    #[cfg(target_arch = "x86_64")]
    wide: Option<avx512::Layout>,
    /// A rough cost of scoring one block.
    pub cycles: usize,
}

impl Layout {
    /// None if a block would cost more than walking its rows, at `row_cycles` each.
    pub fn new(
        model: &Model,
        catalog: &Catalog,
        walker: &Walker,
        row_cycles: usize,
        level: Level,
    ) -> Result<Option<Self>> {
        let mut first_masks = memory::with_capacity(catalog.columns.len() + 1)?;
        let mut masks = 1;
        for column in &catalog.columns {
            first_masks.push(masks);
            masks += match &column.questions {
                Questions::Cuts(cuts) => 1 + cuts.len(),
                Questions::Sets(sets) => 64 * sets.words_per_level(),
            };
        }
        first_masks.push(masks);
        // Rough costs, which rise once the masks have left the cache.
        let per_mask = if masks < 1 << 16 { 1 } else { 6 };
        let cycles = per_mask * (catalog.nodes() + 3 * masks)
            + 300 * model.trees.len()
            + 800 * catalog.columns.len();
        if cycles / BLOCK > row_cycles || masks.max(catalog.nodes()) > MOST_MASKS {
            return Ok(None);
        }
        let mut searches = memory::with_capacity(catalog.columns.len())?;
        for column in &catalog.columns {
            searches.push(column.cuts().map(Search::new).transpose()?);
        }
        let trees = Trees::new(&model.trees, catalog, walker, &first_masks)?;
        #[cfg(not(target_arch = "x86_64"))]
        let _ = level;
        Ok(Some(Layout {
            #[cfg(target_arch = "x86_64")]
            wide: avx512::Layout::new(level, model, &catalog.columns, &trees)?,
            first_masks,
            searches,
            trees,
            cycles,
        }))
    }

    /// Whether blocks beat scoring `rows` rows one by one, at `row_cycles` each.
    pub fn pays(&self, rows: usize, row_cycles: usize) -> bool {
        rows >= BLOCK || self.cycles < rows.saturating_mul(row_cycles)
    }
}

/// One thread's buffers.
pub struct Block<'a> {
    predictor: &'a Predictor,
    layout: &'a Layout,
    team: &'a Team<'a>,
    space: Workspace,
    #[cfg(target_arch = "x86_64")]
    wide: Option<avx512::Ranker<'a>>,
    unchecked: usize,
}

impl<'a> Block<'a> {
    pub fn new(predictor: &'a Predictor, layout: &'a Layout, team: &'a Team<'a>) -> Result<Self> {
        Ok(Block {
            predictor,
            layout,
            team,
            space: layout.trees.workspace()?,
            #[cfg(target_arch = "x86_64")]
            wide: layout.wide.as_ref().map(avx512::Ranker::new).transpose()?,
            unchecked: 0,
        })
    }

    /// Answers every question for the reader's rows.
    pub fn answer(&mut self, reader: &Reader<'_>) -> Result<()> {
        self.team.check()?;
        vectorized!(self.predictor.level, simd => self.answer_with(simd, reader));
        Ok(())
    }

    #[inline(always)]
    fn answer_with<S: Simd>(&mut self, simd: S, reader: &Reader<'_>) {
        let (layout, rows) = (self.layout, reader.rows().len());
        let (mut values, mut missing) = ([0.0; BLOCK], Mask::NONE.load(simd));
        for (index, column) in self.predictor.columns.iter().enumerate() {
            let masks =
                &mut self.space.answers[layout.first_masks[index]..layout.first_masks[index + 1]];
            match (&column.questions, &layout.searches[index]) {
                (Questions::Sets(sets), _) => {
                    reader.read(index, &mut values[..rows]);
                    answers::categorical(simd, sets, &values[..rows], masks);
                }
                (Questions::Cuts(cuts), Some(search)) => {
                    if let Some((entries, absent)) = reader.entries(index) {
                        answers::sparse(simd, search, entries, absent, masks);
                    } else {
                        #[cfg(target_arch = "x86_64")]
                        let done = (self.wide.as_mut())
                            .is_some_and(|wide| wide.answer(reader, index, &mut values, masks));
                        #[cfg(not(target_arch = "x86_64"))]
                        let done = false;
                        if !done {
                            reader.read(index, &mut values[..rows]);
                            answers::dense(simd, (cuts, search), &values, rows, masks);
                        }
                    }
                    missing |= masks[0].load(simd);
                }
                (Questions::Cuts(_), None) => unreachable!("every numeric column has a search"),
            }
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
        output: usize,
        stages: Range<usize>,
        sums: &mut [f64],
    ) -> Result<()> {
        let (layout, outputs) = (self.layout, self.predictor.model.outputs());
        let mut shuffled = Shuffled([0.0; BLOCK]);
        for (row, sum) in sums.iter().enumerate() {
            shuffled.0[position_of(row)] = *sum;
        }
        for tree in stages.map(|stage| stage * outputs + output) {
            self.check()?;
            let low = layout.trees.low_bytes(simd, tree, &mut self.space);
            #[cfg(target_arch = "x86_64")]
            if let (Level::Avx512(simd), Some(wide)) = (simd.level(), &layout.wide)
                && wide.leaves.add(simd, low, tree, &mut shuffled)
            {
                continue;
            }
            layout.trees.add(low, tree, &mut self.space, &mut shuffled);
        }
        for (row, sum) in sums.iter_mut().enumerate() {
            *sum = shuffled.0[position_of(row)];
        }
        Ok(())
    }
}

impl Scorer for Block<'_> {
    fn add(&mut self, output: usize, stages: Range<usize>, sums: &mut [f64]) -> Result<()> {
        vectorized!(self.predictor.level, simd => self.add_with(simd, output, stages, sums))
    }

    fn leaves(&mut self, count: usize, out: &mut [f64]) -> Result<()> {
        let trees = &self.layout.trees;
        for tree in 0..count {
            self.check()?;
            let leaves = vectorized!(self.predictor.level, simd => trees.leaves(trees.low_bytes(simd, tree, &mut self.space), tree, &mut self.space));
            let nodes = trees.nodes(tree);
            for (row, out) in out.chunks_exact_mut(count).enumerate() {
                out[tree] = f64::from(nodes[leaves.0[position_of(row)] as usize]);
            }
        }
        Ok(())
    }
}
