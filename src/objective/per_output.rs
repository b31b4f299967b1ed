//! Several targets, or several levels of one: each output has a loss of its own, which sees only
//! its own labels, offsets and scores. A row's loss is the mean of theirs.

use super::block::{BLOCK, Block, RowLoss, Target};
use super::interface::{Domain, Hessian, Made, Objective};
use super::leaves::Leaves;
use super::rows::{Rows, column};
use crate::model::Link;
use crate::reduce::Workers;
use crate::simd::vectorized;
use crate::{Error, Result, memory};
use std::borrow::Cow;
use std::ops::Range;

struct PerOutput<'a> {
    parts: Vec<Box<dyn Objective + 'a>>,
    link: Link,
}

/// Joins losses of one kind, each with one output. `link` replaces theirs.
pub fn new<'a>(parts: impl Iterator<Item = Made<'a>>, link: Option<Link>) -> Made<'a> {
    let parts = memory::try_collect(parts)?;
    let link = link.unwrap_or(parts[0].link());
    Ok(Box::new(PerOutput { parts, link }))
}

fn alone<'a>(rows: &'a Rows<'a>, raw: &'a [f64]) -> Target<'a> {
    Target {
        rows,
        output: 0,
        raw,
    }
}

impl PerOutput<'_> {
    /// Shows `work` the loss of a target's output, and the target as that loss sees it.
    fn with_part<R>(
        &self,
        target: Target<'_>,
        work: impl FnOnce(&dyn Objective, Target<'_>) -> R,
    ) -> R {
        let rows = target.rows.of_output(target.output);
        work(&*self.parts[target.output], alone(&rows, target.raw))
    }

    /// Shows `work` each output's loss, rows and scores in turn.
    fn for_each_part(
        &mut self,
        rows: &Rows<'_>,
        raw: &[f64],
        work: impl Fn(&mut dyn Objective, &Rows<'_>, &[f64]) -> Result<()>,
    ) -> Result<()> {
        (self.parts.iter_mut().enumerate()).try_for_each(|(output, part)| {
            let raw = &raw[output * rows.len()..][..rows.len()];
            work(&mut **part, &rows.of_output(output), raw)
        })
    }
}

impl RowLoss for PerOutput<'_> {
    fn losses(&self, block: Block<'_>, step: f64, out: &mut [f64]) {
        self.with_part(block.target, |part, target| {
            part.losses(block.of(target), step, out)
        });
    }

    fn gradients(&self, block: Block<'_>, gradient: &mut [f64], hessian: &mut [f64]) {
        self.with_part(block.target, |part, target| {
            part.gradients(block.of(target), gradient, hessian)
        });
    }
}

impl Objective for PerOutput<'_> {
    fn outputs(&self) -> usize {
        self.parts.len()
    }

    fn link(&self) -> Link {
        self.link
    }

    fn domain(&self) -> Option<Domain> {
        self.parts[0].domain()
    }

    fn hessian(&self) -> Hessian {
        self.parts[0].hessian()
    }

    fn start(&mut self, workers: Workers<'_>, rows: &Rows<'_>) -> Result<Vec<f64>> {
        let outputs = self.outputs();
        memory::try_collect(self.parts.iter_mut().enumerate().map(|(output, part)| {
            let offset =
                (rows.offset.as_ref()).map(|all| column(all, outputs, output).map(Cow::from));
            let own = Rows {
                offset: offset.transpose()?,
                ..rows.of_output(output)
            };
            match part.start(workers, &own) {
                Err(Error::Data(cause)) => Err(Error::Data(format!("target {output}: {cause}"))),
                start => Ok(start?[0]),
            }
        }))
    }

    fn begin_stage(
        &mut self,
        workers: Workers<'_>,
        rows: &Rows<'_>,
        raw: &[f64],
        fingerprint: &dyn Fn(usize) -> u64,
    ) -> Result<()> {
        self.for_each_part(rows, raw, |part, rows, raw| {
            part.begin_stage(workers, rows, raw, fingerprint)
        })
    }

    fn refresh(&mut self, workers: Workers<'_>, rows: &Rows<'_>, raw: &[f64]) -> Result<()> {
        self.for_each_part(rows, raw, |part, rows, raw| {
            part.refresh(workers, rows, raw)
        })
    }

    /// Levels are judged by the values that the model gives, which are the sorted scores.
    fn row_losses(
        &self,
        rows: &Rows<'_>,
        raw: &[f64],
        block: Range<usize>,
        out: &mut [f64],
    ) -> Result<()> {
        let (len, losses) = (block.len(), &mut [0.0; BLOCK][..block.len()]);
        let of_block = |output: usize| &raw[output * rows.len()..][block.clone()];
        let mut sorted = Vec::new();
        if self.link == Link::Ascending {
            sorted = memory::with_capacity(len * self.outputs())?;
            (0..self.outputs()).for_each(|output| insert(&mut sorted, of_block(output)));
        }
        out.fill(0.0);
        for (output, part) in self.parts.iter().enumerate() {
            let all = rows.of_output(output);
            let own = Rows {
                label: all.label[block.clone()].into(),
                ..Rows::default()
            };
            let raw = sorted
                .get(output * len..(output + 1) * len)
                .unwrap_or(of_block(output));
            part.losses(alone(&own, raw).range(0..len), 0.0, losses);
            vectorized!(_ => out.iter_mut().zip(&*losses).for_each(|(sum, loss)| *sum += loss));
        }
        let outputs = self.outputs() as f64;
        out.iter_mut().for_each(|sum| *sum /= outputs);
        Ok(())
    }

    fn leaf_values(&self, leaves: &Leaves<'_>) -> Result<Vec<f64>> {
        self.with_part(leaves.target, |part, target| {
            part.leaf_values(&Leaves { target, ..*leaves })
        })
    }
}

/// One step of an insertion sort of many rows at once. `sorted` holds columns as long as `scores`.
fn insert(sorted: &mut Vec<f64>, scores: &[f64]) {
    sorted.extend(scores);
    let mut columns = sorted.rchunks_exact_mut(scores.len());
    let mut upper = columns.next().unwrap_or_default();
    for lower in columns {
        let mut has_crossed = false;
        vectorized!(_ => for (low, high) in lower.iter_mut().zip(upper.iter_mut()) {
            let crosses = *high < *low;
            has_crossed |= crosses;
            (*low, *high) = if crosses { (*high, *low) } else { (*low, *high) };
        });
        if !has_crossed {
            break;
        }
        upper = lower;
    }
}
