//! Exact TreeSHAP, with absent features averaged over the training weight in each tree.

mod kernel;
mod layout;
mod quadrature;

use crate::data::Dataset;
use crate::hooks::Cancel;
use crate::predict::{Output, Predictor, Reader, Source, room};
use crate::simd::vectorized;
use crate::threads::{self, Team};
use crate::{Result, memory};
use kernel::Lanes;
use layout::{InnerNode, Layout};
use quadrature::Point;
use std::ops::Range;
use std::sync::Mutex;

/// The rows that share one pass over a tree.
const ROWS: usize = 32;
/// With fewer rows than this, each goes alone, with several points to a pass.
const FEW_ROWS: usize = 8;
/// Point `p` adds to the sums of bank `p % BANKS` either way, so both ways give the same bits.
const BANKS: usize = 4;
/// The visits of an inner node by a row that pay for starting a thread.
const NODES_PER_THREAD: usize = 200_000;
/// The inner nodes between looks for a cancel.
const NODES_PER_CHECK: usize = 20_000;

/// Writes, for each row and raw output, a SHAP value for each feature and then the expected value,
/// which includes the row's offset. They add up to the raw score of the first `stages` (0 is all).
pub fn shap(
    predictor: &Predictor,
    data: &Dataset<'_>,
    stages: usize,
    out: &mut [f64],
    n_jobs: i32,
    cancel: Cancel<'_>,
) -> Result<()> {
    Source::open(data, &predictor.model().schema, cancel, |source| {
        let (model, rows) = (&**predictor.model(), source.rows());
        predictor.check_offset(source.offset, rows)?;
        let width = predictor.width(Output::Shap, stages)?;
        let out = room(out, rows.saturating_mul(width))?;
        let layout = Layout::new(model, predictor.stages(stages)?, predictor.used_features())?;
        let useful = (rows / ROWS).min(rows.saturating_mul(layout.nodes()) / NODES_PER_THREAD);
        let team = Team::new(threads::count(n_jobs, useful), cancel);
        let call = Call {
            predictor,
            source,
            layout: &layout,
            team: &team,
            width,
        };
        if rows < FEW_ROWS {
            let mut worker = Worker::<BANKS>::new(&call, 1)?;
            let mut outs = out.chunks_mut(width).enumerate();
            return outs.try_for_each(|(row, out)| worker.explain(row..row + 1, out));
        }
        let queue = Mutex::new((0..rows).step_by(ROWS).zip(out.chunks_mut(ROWS * width)));
        let next = || threads::lock(&queue).next();
        team.for_each(0..team.size(), |_| {
            let mut worker = Worker::<ROWS>::new(&call, BANKS)?;
            while let Some((first, out)) = next() {
                worker.explain(first..rows.min(first + ROWS), out)?;
            }
            Ok(())
        })
    })
}

struct Call<'a> {
    predictor: &'a Predictor,
    source: Source<'a>,
    layout: &'a Layout<'a>,
    team: &'a Team<'a>,
    width: usize,
}

/// One thread's buffers. The lanes are `ROWS` rows, or one row's `BANKS` points.
struct Worker<'a, const N: usize> {
    call: &'a Call<'a>,
    reader: Reader<'a>,
    /// By column.
    values: Vec<Lanes<N>>,
    /// By edge.
    on: Vec<u64>,
    products: Vec<Lanes<N>>,
    /// By bank, then column.
    sums: Vec<Lanes<N>>,
    unchecked: usize,
}

impl<'a, const N: usize> Worker<'a, N> {
    fn new(call: &'a Call<'a>, banks: usize) -> Result<Self> {
        let (features, edges) = (call.predictor.used_features(), call.layout.most_edges());
        Ok(Worker {
            call,
            reader: Reader::new(call.source, features)?,
            values: memory::filled(features.len(), Lanes([0.0; N]))?,
            on: memory::filled(edges, 0)?,
            products: memory::filled(edges, Lanes([0.0; N]))?,
            sums: memory::table(banks, features.len(), Lanes([0.0; N]))?,
            unchecked: 0,
        })
    }

    fn explain(&mut self, rows: Range<usize>, out: &mut [f64]) -> Result<()> {
        let Call {
            predictor,
            source,
            layout,
            team,
            width,
        } = *self.call;
        team.check()?;
        self.reader.seek(rows.clone())?;
        for (column, values) in self.values.iter_mut().enumerate() {
            self.reader.read(column, &mut values.0[..rows.len()]);
            if N == BANKS {
                values.0 = [values.0[0]; N];
            }
        }
        let (outputs, columns) = (layout.expected.len(), self.values.len());
        out.fill(0.0);
        for (output, expected) in layout.expected.iter().enumerate() {
            self.sums.fill(Lanes([0.0; N]));
            for (nodes, points) in layout.trees(output) {
                vectorized!(predictor.level(), _ => self.add_tree(nodes, points))?;
            }
            for (lane, (row, out)) in rows.clone().zip(out.chunks_mut(width)).enumerate() {
                let out = &mut out[output * (width / outputs)..][..width / outputs];
                for (column, &feature) in predictor.used_features().iter().enumerate() {
                    let bank = |bank: usize| match N {
                        BANKS => self.sums[column].0[bank],
                        _ => self.sums[bank * columns + column].0[lane],
                    };
                    out[feature] = (0..BANKS).map(bank).sum();
                }
                let offset = source
                    .offset
                    .map_or(0.0, |offset| offset[row * outputs + output]);
                out[out.len() - 1] = expected + offset;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn add_tree(&mut self, nodes: &[InnerNode<'_>], points: &[Point]) -> Result<()> {
        kernel::follow(nodes, &self.values, &mut self.on);
        let (on, products) = (&self.on[..], &mut self.products[..]);
        for points in points.chunks(BANKS) {
            if N == BANKS {
                let mut padded = [Point {
                    at: 0.5,
                    weight: 0.0,
                }; BANKS];
                padded[..points.len()].copy_from_slice(points);
                kernel::integrate(nodes, on, |lane| padded[lane], products, &mut self.sums);
            } else {
                for (&point, sums) in points.iter().zip(self.sums.chunks_mut(self.values.len())) {
                    kernel::integrate(nodes, on, |_| point, products, sums);
                }
            }
            self.unchecked += nodes.len();
            if self.unchecked >= NODES_PER_CHECK {
                self.unchecked = 0;
                self.call.team.check()?;
            }
        }
        Ok(())
    }
}
