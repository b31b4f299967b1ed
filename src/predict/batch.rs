//! Many rows: the choice of kernel, the sharing of blocks among threads, and the outputs' order.

use super::abreast::{Abreast, MOST_COLUMNS};
use super::blocks::{Block, Layout};
use super::mask::BLOCK;
use super::source::{Reader, Source};
use super::walk::Stored;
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
/// The stages that a walked block goes through row by row, so that they stay in the cache.
const WALK_STAGES: usize = 8;

/// A block of rows, ready for any of the trees.
pub trait Scorer {
    /// Adds these stages' leaves for one raw output to each row's sum.
    fn add(&mut self, output: usize, stages: Range<usize>, sums: &mut [f64]) -> Result<()>;
    /// Writes the leaves that each row reaches in the first `trees` trees.
    fn leaves(&mut self, trees: usize, out: &mut [f64]) -> Result<()>;
}

struct Walked<'a> {
    predictor: &'a Predictor,
    rows: Vec<Stored<'a>>,
    team: &'a Team<'a>,
}

impl Scorer for Walked<'_> {
    fn add(&mut self, output: usize, stages: Range<usize>, sums: &mut [f64]) -> Result<()> {
        for first in stages.clone().step_by(WALK_STAGES) {
            self.team.check()?;
            let some = first..stages.end.min(first + WALK_STAGES);
            for (keys, sum) in self.rows.iter().zip(&mut *sums) {
                *sum = self.predictor.walker.add(keys, output, some.clone(), *sum);
            }
        }
        Ok(())
    }

    fn leaves(&mut self, trees: usize, out: &mut [f64]) -> Result<()> {
        let Predictor { walker, model, .. } = self.predictor;
        for (keys, out) in self.rows.iter().zip(out.chunks_mut(trees)) {
            self.team.check()?;
            walker.leaves(keys, model.outputs(), out);
        }
        Ok(())
    }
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
            Output::Leaf | Output::Shap if staged => {
                return Err(Error::Argument(
                    "kind must be a value, probability or raw output to score every stage".into(),
                ));
            }
            Output::Shap => return Err(shap_is_elsewhere()),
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
        let row_cycles = self
            .abreast()
            .map_or(walker.cycles(), |abreast| abreast.cycles);
        let layout = layout.filter(|layout| layout.pays(rows, row_cycles));
        let (block, cycles) = match layout {
            Some(layout) => (BLOCK, layout.cycles.saturating_mul(rows.div_ceil(BLOCK))),
            None => (
                (WALK_KEYS / walker.keys()).clamp(1, BLOCK),
                row_cycles.saturating_mul(rows),
            ),
        };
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
            let mut worker = Worker::new(self, layout, block.min(rows), &team)?;
            let mut parts = memory::with_capacity(if self.staged { self.stages } else { 1 })?;
            while let Some(rows) = next(&mut parts) {
                worker.score(rows, &mut parts)?;
            }
            Ok(())
        })
    }

    /// The kernel for single rows, if it can give this output.
    fn abreast(&self) -> Option<&'a Abreast> {
        let whole = self.stages == self.predictor.walker.stages() && !self.staged;
        (self.predictor.row.abreast.as_ref()).filter(|_| whole && self.kind != Output::Leaf)
    }

    /// Writes the outputs of some rows. `scratch` has [`Request::scratch`] numbers for each.
    fn write(
        &self,
        scorer: &mut dyn Scorer,
        rows: Range<usize>,
        scratch: &mut [f64],
        parts: &mut [&mut [f64]],
    ) -> Result<()> {
        if self.kind == Output::Leaf {
            return scorer.leaves(self.width, parts[0]);
        }
        let (model, count) = (&*self.predictor.model, rows.len());
        let (sums, rest) = scratch.split_at_mut(model.outputs() * count);
        let (columns, spare) = rest.split_at_mut(self.width * count);
        for (output, sums) in sums.chunks_mut(count).enumerate() {
            sums.fill(model.start[output]);
            if let Some(offset) = self.source.offset {
                for (sum, row) in sums.iter_mut().zip(rows.clone()) {
                    *sum += offset[row * model.outputs() + output];
                }
            }
        }
        for (stage, part) in parts.iter_mut().enumerate() {
            let stages = if self.staged {
                stage..stage + 1
            } else {
                0..self.stages
            };
            for (output, sums) in sums.chunks_mut(count).enumerate() {
                scorer.add(output, stages.clone(), sums)?;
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

    fn scratch(&self) -> usize {
        match self.kind {
            Output::Leaf => 0,
            _ => self.predictor.model.outputs() + self.width + 2,
        }
    }
}

enum Kernel<'a> {
    Sliced(Block<'a>),
    RowByRow {
        /// Column by column.
        values: Vec<f64>,
        keys: Vec<MaybeUninit<u64>>,
    },
}

/// One thread's buffers.
struct Worker<'a> {
    request: &'a Request<'a>,
    team: &'a Team<'a>,
    reader: Reader<'a>,
    kernel: Kernel<'a>,
    scratch: Vec<f64>,
}

impl<'a> Worker<'a> {
    fn new(
        request: &'a Request<'a>,
        layout: Option<&'a Layout>,
        rows: usize,
        team: &'a Team<'a>,
    ) -> Result<Self> {
        let predictor = request.predictor;
        let kernel = match layout {
            Some(layout) => Kernel::Sliced(Block::new(predictor, layout, team)?),
            None => Kernel::RowByRow {
                values: memory::table(rows, predictor.columns.len(), 0.0)?,
                keys: memory::table(rows, predictor.walker.keys(), MaybeUninit::uninit())?,
            },
        };
        Ok(Worker {
            reader: Reader::new(request.source, &predictor.features)?,
            scratch: memory::table(rows, request.scratch(), 0.0)?,
            request,
            team,
            kernel,
        })
    }

    fn score(&mut self, rows: Range<usize>, parts: &mut [&mut [f64]]) -> Result<()> {
        let (predictor, team, count) = (self.request.predictor, self.team, rows.len());
        self.reader.seek(rows.clone())?;
        let scorer: &mut dyn Scorer = match &mut self.kernel {
            Kernel::Sliced(block) => {
                block.answer(&self.reader)?;
                block
            }
            Kernel::RowByRow { values, keys } => {
                let columns = &predictor.columns;
                for (column, values) in (0..columns.len()).zip(values.chunks_mut(count)) {
                    self.reader.read(column, values);
                }
                if let Some(abreast) = self.request.abreast() {
                    let Request {
                        source,
                        kind,
                        width,
                        ..
                    } = *self.request;
                    let (mut row, outputs) = ([0.0; MOST_COLUMNS], predictor.model.outputs());
                    for (at, out) in parts[0].chunks_mut(width).enumerate() {
                        team.check()?;
                        for (value, column) in
                            row.iter_mut().zip(values.chunks(count)).take(columns.len())
                        {
                            *value = column[at];
                        }
                        let offset = source
                            .offset
                            .map(|offset| &offset[(rows.start + at) * outputs..]);
                        predictor.score_abreast(abreast, &row, offset, kind, out);
                    }
                    return Ok(());
                }
                let rooms = keys
                    .chunks_mut(predictor.walker.keys())
                    .take(count)
                    .enumerate();
                let rows = memory::collect(rooms.map(|(row, room)| {
                    (predictor.walker)
                        .store(columns, room, |column, _| values[column * count + row])
                }))?;
                &mut Walked {
                    predictor,
                    rows,
                    team,
                }
            }
        };
        self.request.write(scorer, rows, &mut self.scratch, parts)
    }
}
