//! Many rows: the choice of kernel, the sharing of blocks among threads, and the outputs' order.

use super::blocks::Block;
use super::mask::BLOCK;
use super::sliced::{Shuffled, position_of};
use super::source::{Reader, Source};
use super::vectors::{Vectors, leaf_of};
use super::walk::{Keys, LANES};
use super::{Output, Predictor, link, room, shap_is_elsewhere};
use crate::hooks::Cancel;
use crate::simd::vectorized;
use crate::threads::{self, Team};
use crate::{Error, Result, memory};
use std::mem::MaybeUninit;
use std::ops::Range;
use std::sync::Mutex;

/// The work that pays for starting a thread.
const CYCLES_PER_THREAD: usize = 1_000_000;
/// Walked rows are cut into blocks of at most this many keys.
const WALK_KEYS: usize = 1 << 17;
/// The shared trees whose leaves are found before any is added.
const SHARED_STAGES: usize = 16;

/// A block of rows, ready for any of the trees.
enum Rows<'a, 'b> {
    Masks(&'b mut Block<'a>),
    Keys(Vec<Keys<'b>>),
}

/// One thread's buffers, for the rows of a block.
#[derive(Default)]
struct Scratch {
    /// The raw scores: output by output or, for shared trees, as [`Vectors::place`] says.
    sums: Vec<f64>,
    /// The results, column by column.
    columns: Vec<f64>,
    spare: Vec<f64>,
    /// The leaves in some shared trees.
    found: Vec<Shuffled<u32>>,
}

/// One checked call.
pub struct Request<'a> {
    predictor: &'a Predictor,
    source: Source<'a>,
    kind: Output,
    stages: usize,
    /// Whether there is an output after every stage.
    staged: bool,
    width: usize,
}

impl<'a> Request<'a> {
    pub fn new(
        predictor: &'a Predictor,
        source: Source<'a>,
        kind: Output,
        stages: usize,
        staged: bool,
    ) -> Result<Self> {
        match kind {
            Output::Leaf | Output::Shap | Output::ShapInteraction if staged => {
                return Err(Error::Argument(
                    "kind must be a value, probability or raw output to score every stage".into(),
                ));
            }
            _ if kind.is_shap() => return Err(shap_is_elsewhere()),
            Output::Leaf => {}
            _ => predictor.check_offset(source.offset, source.rows())?,
        }
        Ok(Request {
            width: predictor.width(kind, stages)?,
            stages: predictor.stages(stages)?,
            predictor,
            source,
            kind,
            staged,
        })
    }

    pub fn run(&self, out: &mut [f64], n_jobs: i32, cancel: Cancel<'_>) -> Result<()> {
        let (rows, walker) = (self.source.rows(), &self.predictor.walker);
        let table = rows.saturating_mul(self.width);
        let out = room(
            out,
            table.saturating_mul(if self.staged { self.stages } else { 1 }),
        )?;
        if out.is_empty() {
            return Ok(());
        }
        let layout = self.predictor.blocks.as_ref();
        let (single_row, keys) = (&self.predictor.single_row, walker.keys.count());
        // Groups of trees give only the sums of all stages.
        let whole = self.stages == walker.stages() && !self.staged && self.kind != Output::Leaf;
        let one_by_one = whole && single_row.has_groups;
        let row_cycles = if one_by_one {
            single_row.cycles
        } else {
            walker.cycles
        };
        let layout = layout.filter(|layout| layout.pays(rows, row_cycles));
        let (block, cycles) = match layout {
            Some(layout) => (BLOCK, layout.cycles.saturating_mul(rows.div_ceil(BLOCK))),
            None => (
                (WALK_KEYS / keys).clamp(1, BLOCK),
                row_cycles.saturating_mul(rows),
            ),
        };
        let vectors = self.predictor.vectors.as_ref();
        let cycles = cycles.saturating_add(vectors.map_or(0, |it| it.cycles.saturating_mul(rows)));
        let useful = rows.div_ceil(block).min(cycles / CYCLES_PER_THREAD);
        let team = Team::new(threads::count(n_jobs, useful), cancel);

        // Each block has a part of every table.
        let tables = out
            .chunks_mut(table)
            .map(|table| table.chunks_mut(block * self.width));
        let queue = Mutex::new(((0..rows).step_by(block), memory::collect(tables)?));
        let next = |parts: &mut Vec<_>| {
            let (firsts, tables) = &mut *threads::lock(&queue);
            parts.clear();
            parts.extend(tables.iter_mut().filter_map(Iterator::next));
            firsts.next().map(|first| first..rows.min(first + block))
        };
        team.for_each(0..team.size(), |_| {
            let (predictor, most) = (self.predictor, block.min(rows));
            let mut reader = Reader::new(self.source, &predictor.features)?;
            let mut masks = layout.map(|it| Block::new(it, &team)).transpose()?;
            let walked = if masks.is_none() { most } else { 0 };
            let mut values = memory::table(walked, predictor.columns.len(), 0.0)?;
            let mut rooms = memory::table(walked, keys, MaybeUninit::uninit())?;
            let mut scratch = self.scratch(most)?;
            let mut parts = memory::with_capacity(if self.staged { self.stages } else { 1 })?;
            while let Some(range) = next(&mut parts) {
                reader.seek(range.clone())?;
                let (columns, count) = (&predictor.columns, range.len());
                let rows = if let Some(masks) = &mut masks {
                    masks.evaluate(columns, &reader)?;
                    Rows::Masks(masks)
                } else {
                    for (column, values) in (0..columns.len()).zip(values.chunks_mut(count)) {
                        reader.read(column, values);
                    }
                    let read = |row: usize, first: usize, out: &mut [f64]| {
                        for (column, out) in (first..).zip(out) {
                            *out = values[column * count + row];
                        }
                    };
                    if one_by_one {
                        for (row, out) in parts[0].chunks_mut(self.width).enumerate() {
                            team.check()?;
                            let offset = self.offset(range.start + row);
                            predictor.score_row(
                                &|at, to| read(row, at, to),
                                offset,
                                self.kind,
                                out,
                            );
                        }
                        continue;
                    }
                    let rooms = rooms.chunks_mut(keys).take(count).enumerate();
                    Rows::Keys(memory::collect(rooms.map(|(row, room)| {
                        Keys::Stored(
                            walker
                                .keys
                                .store(columns, &|at, to| read(row, at, to), room),
                        )
                    }))?)
                };
                self.write(rows, range, &mut scratch, &mut parts, &team)?;
            }
            Ok(())
        })
    }

    /// Adds these stages' leaves for one raw output to each row's sum.
    fn add(
        &self,
        rows: &mut Rows<'_, '_>,
        (output, stages): (usize, Range<usize>),
        sums: &mut [f64],
        team: &Team<'_>,
    ) -> Result<()> {
        let Predictor { walker, model, .. } = self.predictor;
        let rows = match rows {
            Rows::Masks(block) => return block.add(model.trees_of(output, stages), sums),
            Rows::Keys(rows) => &rows[..],
        };
        // Row by row through a few trees, so that those stay in the cache.
        for roots in walker.roots_of(output, stages).chunks(LANES) {
            team.check()?;
            for (&keys, sum) in rows.iter().zip(&mut *sums) {
                walker.for_each_value(keys, roots, |value| *sum += value);
            }
        }
        Ok(())
    }

    /// Adds these stages' shared leaves to the sums of `count` rows.
    #[inline(never)]
    fn add_shared(
        &self,
        rows: &mut Rows<'_, '_>,
        (vectors, stages): (&Vectors, Range<usize>),
        found: &mut [Shuffled<u32>],
        (sums, count): (&mut [f64], usize),
        team: &Team<'_>,
    ) -> Result<()> {
        for first in stages.clone().step_by(SHARED_STAGES) {
            team.check()?;
            let some = first..stages.end.min(first + SHARED_STAGES);
            let found = &mut found[..some.len()];
            match rows {
                Rows::Masks(block) => (some.clone().zip(&mut *found))
                    .for_each(|(tree, found)| block.find(tree, found)),
                Rows::Keys(rows) => {
                    let walker = &self.predictor.walker;
                    for (row, &keys) in rows.iter().enumerate() {
                        let mut tree = 0;
                        walker.for_each_value(keys, walker.roots_of(0, some.clone()), |value| {
                            found[tree].0[position_of(row)] = leaf_of(*value);
                            tree += 1;
                        });
                    }
                }
            }
            let leaves_of = |row| found.iter().map(move |found| found.0[position_of(row)]);
            vectorized!(self.predictor.level, _ => vectors.add((some, 0..vectors.width), count, leaves_of, sums));
        }
        Ok(())
    }

    /// Writes the outputs of some rows.
    fn write(
        &self,
        mut rows: Rows<'_, '_>,
        range: Range<usize>,
        scratch: &mut Scratch,
        parts: &mut [&mut [f64]],
        team: &Team<'_>,
    ) -> Result<()> {
        let model = &*self.predictor.model;
        match (self.kind, &mut rows) {
            (Output::Leaf, Rows::Masks(block)) => return block.leaves(self.width, parts[0]),
            (Output::Leaf, Rows::Keys(rows)) => {
                let mut rows = rows.iter().zip(parts[0].chunks_mut(self.width));
                return rows.try_for_each(|(&keys, out)| {
                    self.predictor.walker.leaves(keys, model, self.stages, out);
                    team.check()
                });
            }
            _ => {}
        }
        let vectors = self.predictor.vectors.as_ref();
        match vectors.filter(|_| !matches!(&rows, Rows::Masks(block) if block.layout.adds_shared()))
        {
            Some(vectors) => self.write_by_row(vectors, rows, range, scratch, parts, team),
            None => self.write_by_column(rows, range, scratch, parts, team),
        }
    }

    /// The stages that are added before this part of the output is written.
    fn stages_for(&self, part: usize) -> Range<usize> {
        if self.staged {
            part..part + 1
        } else {
            0..self.stages
        }
    }

    /// The offsets of a row.
    fn offset(&self, row: usize) -> Option<&[f64]> {
        (self.source.offset).map(|all| &all[row * self.predictor.model.outputs()..])
    }

    /// Keeps the sums output by output, which suits trees with one output or a few.
    fn write_by_column(
        &self,
        mut rows: Rows<'_, '_>,
        range: Range<usize>,
        scratch: &mut Scratch,
        parts: &mut [&mut [f64]],
        team: &Team<'_>,
    ) -> Result<()> {
        let (model, count) = (&*self.predictor.model, range.len());
        let sums = &mut scratch.sums[..model.outputs() * count];
        memory::resize(&mut scratch.columns, self.width * count, 0.0)?;
        let (columns, spare) = (&mut scratch.columns[..], &mut scratch.spare[..]);
        for (output, sums) in sums.chunks_mut(count).enumerate() {
            for (sum, row) in sums.iter_mut().zip(range.clone()) {
                *sum = self.predictor.start(self.offset(row), output);
            }
        }
        for (stage, part) in parts.iter_mut().enumerate() {
            let per_tree = sums.len() / model.trees_per_stage();
            for (output, sums) in sums.chunks_mut(per_tree).enumerate() {
                self.add(&mut rows, (output, self.stages_for(stage)), sums, team)?;
            }
            let raw = |output: usize, scores: &mut [f64]| {
                scores.copy_from_slice(&sums[output * count..][..count]);
            };
            let linked = if self.width == 1 {
                &mut **part
            } else {
                &mut *columns
            };
            vectorized!(self.predictor.level, _ => link::apply(model, self.kind, count, raw, (linked, spare)));
            for (at, column) in columns.chunks(count).enumerate().filter(|_| self.width > 1) {
                for (out, value) in part.chunks_exact_mut(self.width).zip(column) {
                    out[at] = *value;
                }
            }
        }
        Ok(())
    }

    /// Keeps each row's sums together, as shared leaves keep their values.
    fn write_by_row(
        &self,
        vectors: &Vectors,
        mut rows: Rows<'_, '_>,
        range: Range<usize>,
        Scratch { sums, found, .. }: &mut Scratch,
        parts: &mut [&mut [f64]],
        team: &Team<'_>,
    ) -> Result<()> {
        let (model, count) = (&*self.predictor.model, range.len());
        let place = |row: usize, output: usize| {
            let (first, step) = vectors.place(output, count);
            first + row * step
        };
        for row in 0..count {
            let offset = self.offset(range.start + row);
            for output in 0..model.outputs() {
                sums[place(row, output)] = self.predictor.start(offset, output);
            }
        }
        for (stage, part) in parts.iter_mut().enumerate() {
            let stages = self.stages_for(stage);
            self.add_shared(&mut rows, (vectors, stages), found, (sums, count), team)?;
            vectorized!(self.predictor.level, _ => for (row, out) in part.chunks_mut(self.width).enumerate() {
                let raw = |output, score: &mut [f64]| score[0] = sums[place(row, output)];
                link::apply(model, self.kind, 1, raw, (out, &mut [0.0; 2]));
            });
        }
        Ok(())
    }

    fn scratch(&self, rows: usize) -> Result<Scratch> {
        if self.kind == Output::Leaf {
            return Ok(Scratch::default());
        }
        let (outputs, vectors) = (
            self.predictor.model.outputs(),
            self.predictor.vectors.as_ref(),
        );
        Ok(Scratch {
            sums: memory::table(rows, vectors.map_or(outputs, |it| it.width), 0.0)?,
            columns: Vec::new(),
            spare: memory::filled(outputs.max(2 * rows), 0.0)?,
            found: memory::filled(vectors.map_or(0, |_| SHARED_STAGES), Shuffled([0; BLOCK]))?,
        })
    }
}
