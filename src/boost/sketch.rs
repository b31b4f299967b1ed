//! One tree for all outputs. Its splits are chosen on a sketch, a random mix of the outputs'
//! gradients. Its leaves are then fitted to each output.

use super::output_scales::equalizers;
use crate::model::{Link, Model};
use crate::objective::{BLOCK, Objective, Precomputed, Rows, Scores, Target, stretches};
use crate::params::{MultiStrategy, Params};
use crate::random::Key;
use crate::reduce::{Workers, largest_magnitude};
use crate::simd::vectorized;
use crate::{Error, Result, memory};
use std::ops::Range;

/// A stage's sketch.
pub struct Sketch {
    /// Each row's mixed gradient and mean hessian.
    pub rows: Precomputed,
    /// For each output, its largest gradient and hessian on this process.
    pub largest: Vec<[f64; 2]>,
    /// For each output, what brings its gradient and hessian to the common scale.
    factors: Vec<[f64; 2]>,
    /// Whether the mix keeps every output's sign, as monotone constraints need.
    keeps_signs: bool,
}

/// Whether the stages that a fit adds to `model` have one tree for several outputs.
pub fn is_shared(params: &Params, model: &Model) -> Result<bool> {
    let fitted = (model.stages() > 0).then(|| model.is_shared());
    let shared = model.outputs() > 1
        && match params.multi_strategy {
            MultiStrategy::Auto => fitted.unwrap_or(model.classes.is_none()),
            strategy => strategy == MultiStrategy::Shared,
        };
    if fitted == Some(!shared) {
        return Err(Error::Parameter(format!(
            "warm_start: the model was fitted with another multi_strategy, and cannot go on with {}",
            params.multi_strategy.name()
        )));
    }
    Ok(shared)
}

/// A loss, its rows, and all their scores.
pub type Source<'a> = (&'a dyn Objective, &'a Rows<'a>, &'a [f64]);

/// Shows `visit` the negative gradients and hessians of one output, block by block, unweighted.
pub fn for_blocks(
    (objective, rows, raw): Source<'_>,
    (output, task): (usize, Range<usize>),
    mut visit: impl FnMut(Range<usize>, [&mut [f64]; 2]),
) {
    let raw = &raw[output * rows.len()..][..rows.len()];
    let (target, mut buffers) = (Target { rows, output, raw }, [[0.0; BLOCK]; 2]);
    for block in stretches(task, BLOCK) {
        let [gradient, hessian] = buffers.each_mut().map(|buffer| &mut buffer[..block.len()]);
        objective.gradients(target.range(block.clone()), gradient, hessian);
        visit(block, [gradient, hessian]);
    }
}

impl Sketch {
    pub fn new(rows: usize, outputs: usize, keeps_signs: bool) -> Result<Self> {
        Ok(Sketch {
            rows: Precomputed {
                gradient: memory::filled(rows, 0.0)?,
                hessian: memory::filled(rows, 0.0)?,
                loss: Vec::new(),
            },
            largest: Vec::new(),
            factors: memory::filled(outputs, [1.0; 2])?,
            keeps_signs,
        })
    }

    /// Mixes the gradients at these scores.
    pub fn draw(&mut self, workers: Workers<'_>, key: Key, scores: &Scores<'_>) -> Result<()> {
        let (rows, source) = (
            scores.rows,
            (&*scores.objective, scores.rows, &scores.raw[..]),
        );
        if scores.objective.link() == Link::MeanDeviation {
            // The deviation's gradient never fades, and would crowd out the mean's.
            self.balance(workers, scores)?;
        }
        let (team, mix) = (workers.team, self.mix(key, scores.objective.link())?);
        let size = rows.task_rows(team.size());
        let outs = (self.rows.gradient.chunks_mut(size)).zip(self.rows.hessian.chunks_mut(size));
        let tasks = team.map(rows.tasks(team.size()).zip(outs), |(task, mixed)| {
            let mut mixed = <[_; 2]>::from(mixed);
            mixed.iter_mut().for_each(|lane| lane.fill(0.0));
            memory::try_collect(mix.iter().enumerate().map(|(output, &factors)| {
                let mut largest = [0.0; 2];
                for_blocks(source, (output, task.clone()), |block, terms| {
                    for lane in 0..2 {
                        let sums = &mut mixed[lane][block.start - task.start..];
                        largest[lane] =
                            add_scaled(sums, factors[lane], terms[lane]).max(largest[lane]);
                    }
                });
                team.check().map(|()| largest)
            }))
        })?;
        self.largest = memory::filled(mix.len(), [0.0; 2])?;
        for task in tasks {
            (self.largest.iter_mut().zip(task)).for_each(|(all, one)| keep_larger(all, one));
        }
        Ok(())
    }

    /// Makes outputs with units of their own count alike. Done at the start value, so that an output
    /// fades from the mix as it is learnt.
    pub fn balance(&mut self, workers: Workers<'_>, scores: &Scores<'_>) -> Result<()> {
        self.factors = equalizers(workers, (&*scores.objective, scores.rows, &scores.raw))?;
        Ok(())
    }

    /// For each output, the factors of its gradient and hessian in one stage.
    fn mix(&self, key: Key, link: Link) -> Result<Vec<[f64; 2]>> {
        let outputs = self.factors.len();
        let uniform = |index: usize| (key.draw(index as u64) | 1) as i64 as f64 / i64::MAX as f64;
        let draw = |output: usize| {
            let draw = match link {
                // Levels move together or fan out, so their mix is a shift and a random tilt.
                Link::Ascending => {
                    0.5 + uniform(0) * ((2 * output + 1) as f64 / outputs as f64 - 1.0)
                }
                _ => uniform(output),
            };
            if self.keeps_signs { draw.abs() } else { draw }
        };
        let squares: f64 = (0..outputs).map(|output| draw(output) * draw(output)).sum();
        let norm = (squares * outputs as f64).sqrt();
        memory::collect(self.factors.iter().enumerate().map(|(output, factors)| {
            [
                factors[0] * (draw(output) / norm),
                factors[1] / outputs as f64,
            ]
        }))
    }
}

pub fn is_log_odds(objective: &dyn Objective) -> bool {
    matches!(objective.link(), Link::Softmax | Link::Logistic { .. })
}

/// Whether the outputs need [`Sketch::balance`]. Log odds have one scale, and so have the levels of
/// one target.
pub fn has_own_units(objective: &dyn Objective) -> bool {
    !is_log_odds(objective) && objective.link() != Link::Ascending
}

pub fn keep_larger(all: &mut [f64; 2], one: [f64; 2]) {
    *all = [all[0].max(one[0]), all[1].max(one[1])];
}

/// Adds a multiple of `terms` to `sums`, and returns the largest term in size.
fn add_scaled(sums: &mut [f64], factor: f64, terms: &[f64]) -> f64 {
    vectorized!(simd => {
        (sums.iter_mut().zip(terms)).for_each(|(sum, term)| *sum += factor * term);
        largest_magnitude(simd, terms)
    })
}
