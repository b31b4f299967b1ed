//! Exact TreeSHAP, with absent features averaged over the training weight in each tree.

mod kernel;
mod layout;
mod output;
mod paths;
mod quadrature;
mod worker;

use crate::Result;
use crate::data::Dataset;
use crate::hooks::Cancel;
use crate::predict::{Output, Predictor, Source, room};
use crate::threads::{self, Team};
use layout::Layout;
use std::sync::Mutex;
use worker::Worker;

/// The rows that share one pass over a tree.
const ROWS: usize = 16;
/// With fewer rows than this, each goes alone with several points to a pass, if it can.
const FEW_ROWS: usize = 6;
/// Point `p` adds to the sums of bank `p % BANKS` either way, so both ways give the same bits.
const BANKS: usize = 4;
/// Shared trees of up to this many outputs are explained one output at a time.
const FEW_OUTPUTS: usize = 8;
/// The visits of an inner node by a row that pay for starting a thread.
const NODES_PER_THREAD: usize = 200_000;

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
    shap_output(predictor, data, Output::Shap, stages, out, n_jobs, cancel)
}

/// Writes either kind of SHAP output. In interactions, each value of [`shap`] becomes a line of a
/// symmetric matrix: half of each pair's interaction index off the diagonal, and the rest on it.
pub(crate) fn shap_output(
    predictor: &Predictor,
    data: &Dataset<'_>,
    kind: Output,
    stages: usize,
    out: &mut [f64],
    n_jobs: i32,
    cancel: Cancel<'_>,
) -> Result<()> {
    Source::open(data, &predictor.model().schema, cancel, |source| {
        let (model, rows) = (&**predictor.model(), source.rows());
        predictor.check_offset(source.offset, rows)?;
        let interactions = kind == Output::ShapInteraction;
        let width = predictor.width(kind, stages)?;
        let out = room(out, rows.saturating_mul(width))?;
        let stages = predictor.stages(stages)?;
        if rows == 0 {
            return Ok(());
        }
        let (is_whole, mut made) = (stages == model.stages(), None);
        let layout = match predictor.kept().filter(|_| is_whole) {
            Some(layout) => layout,
            None => &*made.insert(Layout::new(predictor, stages)?),
        };
        let leaf_width = model.leaf_width();
        let work = layout.nodes().saturating_mul(leaf_width.div_ceil(4));
        let by_leaf = leaf_width > if interactions { 1 } else { FEW_OUTPUTS };
        let work = rows.saturating_mul(work.saturating_add(width));
        let useful = (rows / ROWS).min(work / NODES_PER_THREAD);
        let call = Call {
            predictor,
            source,
            layout,
            leaf_width,
            by_leaf,
            alone: rows < FEW_ROWS && !interactions && !by_leaf,
            team: &Team::new(threads::count(n_jobs, useful), cancel),
            interactions,
            width,
        };
        match rows {
            FEW_ROWS.. => call.run::<ROWS>(out),
            _ => call.run::<BANKS>(out),
        }?;
        // Only now, so that a call that fails leaves nothing behind.
        if let Some(layout) = made.filter(|_| is_whole) {
            predictor.keep(layout);
        }
        Ok(())
    })
}

struct Call<'a> {
    predictor: &'a Predictor,
    source: Source<'a>,
    layout: &'a Layout,
    /// The outputs that each tree adds to.
    leaf_width: usize,
    /// Whether each leaf's weights are worked out once for all its outputs.
    by_leaf: bool,
    /// Whether the lanes are one row's points. Otherwise they are rows.
    alone: bool,
    team: &'a Team<'a>,
    interactions: bool,
    width: usize,
}

impl Call<'_> {
    /// Shares the rows among the threads, with `N` lanes.
    fn run<const N: usize>(&self, out: &mut [f64]) -> Result<()> {
        let (rows, block) = (self.source.rows(), if self.alone { 1 } else { N });
        let outs = out.chunks_mut(block.min(rows) * self.width);
        let queue = Mutex::new((0..rows).step_by(block).zip(outs));
        let next = || threads::lock(&queue).next();
        self.team.for_each(0..self.team.size(), |_| {
            let mut worker = Worker::<N>::new(self)?;
            while let Some((first, out)) = next() {
                worker.explain(first..rows.min(first + block), out)?;
            }
            Ok(())
        })
    }
}
