//! One tree for all outputs. Its splits are chosen on a sketch, a random mix of the outputs'
//! gradients, whose expected gain is the mean of theirs. Its leaves are then fitted to each output.

use super::finish::Finisher;
use crate::grow::{Totals, add};
use crate::model::{Link, Model};
use crate::objective::{
    BLOCK, Hessian, LeafRows, Objective, Precomputed, Rows, Scores, Target, stretches, weigh,
};
use crate::params::{MultiStrategy, Params};
use crate::random::Key;
use crate::reduce::{Scale, Sum, Workers, largest_magnitude, row_bits};
use crate::simd::vectorized;
use crate::{Error, Result, memory};
use std::ops::Range;

/// A leaf's sum is imprecise if its rows have fewer units than this on average.
const PRECISE_UNITS: i64 = 1 << 16;

/// A stage's sketch.
pub struct Sketch {
    /// Each row's mixed gradient and mean hessian.
    pub rows: Precomputed,
    /// For each output, its largest gradient and hessian on this process.
    largest: Vec<[f64; 2]>,
    /// Whether the mix keeps every output's sign, as monotone constraints need.
    keeps_signs: bool,
}

/// Whether the stages that a fit adds to `model` have one tree for several outputs.
pub fn is_shared(params: &Params, model: &Model) -> Result<bool> {
    let fitted = (model.trees.first()).map(|tree| tree.outputs.len() > 1);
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

/// Shows `visit` the negative gradients and hessians of one output, block by block, unweighted.
#[inline(always)]
fn for_blocks(
    (objective, rows, raw): (&dyn Objective, &Rows<'_>, &[f64]),
    (output, task): (usize, Range<usize>),
    mut visit: impl FnMut(Range<usize>, &mut [f64], &mut [f64]),
) {
    let raw = &raw[output * rows.len()..][..rows.len()];
    let (target, mut buffers) = (Target { rows, output, raw }, [[0.0; BLOCK]; 2]);
    for block in stretches(task, BLOCK) {
        let [gradient, hessian] = buffers.each_mut().map(|buffer| &mut buffer[..block.len()]);
        objective.gradients(target.range(block.clone()), gradient, hessian);
        visit(block, gradient, hessian);
    }
}

impl Sketch {
    pub fn new(rows: usize, keeps_signs: bool) -> Result<Self> {
        Ok(Sketch {
            rows: Precomputed {
                gradient: memory::filled(rows, 0.0)?,
                hessian: memory::filled(rows, 0.0)?,
                loss: Vec::new(),
            },
            largest: Vec::new(),
            keeps_signs,
        })
    }

    /// Mixes the gradients at these scores.
    pub fn draw(&mut self, workers: Workers<'_>, key: Key, scores: &Scores<'_>) -> Result<()> {
        let Scores {
            rows,
            objective,
            raw,
        } = scores;
        let (team, mix) = (workers.team, self.mix(workers, key, scores)?);
        let size = rows.task_rows(team.size());
        let outs = (self.rows.gradient.chunks_mut(size)).zip(self.rows.hessian.chunks_mut(size));
        let tasks = team.map(rows.tasks(team.size()).zip(outs), |(task, (gradients, hessians))| {
            gradients.fill(0.0);
            hessians.fill(0.0);
            memory::try_collect(mix.iter().enumerate().map(|(output, factors)| {
                let mut largest = [0.0f64; 2];
                for_blocks((&**objective, rows, raw), (output, task.clone()), |block, gradient, hessian| {
                    let place = block.start - task.start;
                    let lanes = [(&mut gradients[place..], gradient), (&mut hessians[place..], hessian)];
                    vectorized!(simd => for (lane, (sums, terms)) in lanes.into_iter().enumerate() {
                        largest[lane] = largest[lane].max(largest_magnitude(simd, terms));
                        (sums.iter_mut().zip(terms)).for_each(|(sum, term)| *sum += factors[lane] * *term);
                    });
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

    /// For each output, the factors of its gradient and hessian.
    fn mix(&self, workers: Workers<'_>, key: Key, scores: &Scores<'_>) -> Result<Vec<[f64; 2]>> {
        let outputs = scores.objective.outputs();
        let mut mix = memory::collect((0..outputs as u64).map(|output| {
            let draw = (key.draw(output) | 1) as i64 as f64;
            [
                if self.keeps_signs { draw.abs() } else { draw },
                1.0 / outputs as f64,
            ]
        }))?;
        let norm = (mix.iter().map(|mix| mix[0] * mix[0]).sum::<f64>() * outputs as f64).sqrt();
        mix.iter_mut().for_each(|mix| mix[0] /= norm);
        // Log odds have one scale. Other outputs each have their own, and must count alike.
        if !matches!(
            scores.objective.link(),
            Link::Softmax | Link::Logistic { .. }
        ) {
            let sizes = sizes(workers, scores)?;
            let mean = |lane: usize| {
                sizes
                    .iter()
                    .map(|sizes| sizes[lane] / outputs as f64)
                    .sum::<f64>()
            };
            let means = [mean(0), mean(1)];
            for (mix, sizes) in mix.iter_mut().zip(&sizes) {
                for lane in 0..2 {
                    let factor = means[lane] / sizes[lane];
                    mix[lane] *= if factor.is_finite() { factor } else { 0.0 };
                }
            }
        }
        Ok(mix)
    }

    /// Output by output, each leaf's sums of negative gradients and hessians, where fixed point is
    /// precise enough.
    pub fn leaf_sums(
        &self,
        finisher: &Finisher<'_>,
        raw: &[f64],
        totals: &[Totals],
    ) -> Result<Vec<Option<[f64; 2]>>> {
        let Finisher {
            workers,
            rows,
            assignment,
            stage,
            ..
        } = *finisher;
        let (team, leaves, size) = (workers.team, totals.len(), assignment.task_rows());
        let largest =
            (workers.cluster).combine_each(memory::to_vec(&self.largest)?, keep_larger)?;
        let bits = (62 - row_bits(rows.total)).min(50);
        let scale = |largest: f64| Scale::fitting(largest * rows.heaviest, bits);
        let scales = memory::collect(largest.iter().map(|largest| largest.map(scale)))?;
        let tasks = rows.len().div_ceil(size);
        let shares = team.map(stretches(0..tasks, tasks.div_ceil(team.size()).max(1)), |tasks| {
            let mut sums = memory::table(scales.len(), leaves, [0; 2])?;
            let mut cells = memory::filled(size, [0; 2])?;
            for task in tasks {
                let stretch = task * size..rows.len().min((task + 1) * size);
                for (output, (sums, scales)) in sums.chunks_mut(leaves).zip(&scales).enumerate() {
                    team.check()?;
                    for_blocks((stage.objective, rows, raw), (output, stretch.clone()), |block, gradient, hessian| {
                        let weights = rows.weight.as_ref().map(|weight| &weight[block.clone()]);
                        weigh(gradient, weights);
                        weigh(hessian, weights);
                        let cells = cells[block.start - stretch.start..].iter_mut();
                        vectorized!(_ => for (cell, (gradient, hessian)) in cells.zip(gradient.iter().zip(hessian)) {
                            *cell = [scales[0].round(*gradient), scales[1].round(*hessian).max(1)];
                        });
                    });
                    assignment.visit(task, &mut |leaf, run| {
                        let cells = run.iter().map(|&row| cells[row as usize - stretch.start]);
                        sums[leaf] = cells.fold(sums[leaf], add);
                        Ok(())
                    })?;
                }
            }
            Ok(sums)
        })?;
        let mut sums = memory::table(scales.len(), leaves, [0; 2])?;
        for share in shares {
            (sums.iter_mut().zip(share)).for_each(|(sum, more)| *sum = add(*sum, more));
        }
        workers.cluster.sum(sums.as_flattened_mut())?;
        // Where such a hessian is lost to rounding, the score is past saturation and may stay.
        let saturates = stage.objective.hessian() == Hessian::Varying && !finisher.layout.wide;
        memory::collect(sums.iter().enumerate().map(|(index, sum)| {
            let (scales, floor) = (
                scales[index / leaves],
                totals[index % leaves].rows * PRECISE_UNITS,
            );
            let is_precise = saturates || sum[0].abs().min(sum[1]) >= floor;
            is_precise.then(|| [0, 1].map(|lane| sum[lane] as f64 / scales[lane].units))
        }))
    }
}

fn keep_larger(all: &mut [f64; 2], one: [f64; 2]) {
    *all = [all[0].max(one[0]), all[1].max(one[1])];
}

/// For each output, the root of its summed squared gradients, and its summed hessians.
fn sizes(
    workers: Workers<'_>,
    Scores {
        rows,
        objective,
        raw,
    }: &Scores<'_>,
) -> Result<Vec<[f64; 2]>> {
    let (team, lanes) = (workers.team, 2 * objective.outputs());
    let tasks = team.map(rows.tasks(team.size()), |task| {
        let mut sums = memory::filled(lanes, Sum::default())?;
        for (output, sums) in sums.chunks_mut(2).enumerate() {
            team.check()?;
            for_blocks((&**objective, rows, raw), (output, task.clone()), |block, gradient, hessian| {
                vectorized!(_ => gradient.iter_mut().for_each(|gradient| *gradient *= *gradient));
                for (sum, terms) in sums.iter_mut().zip([gradient, hessian]) {
                    weigh(terms, rows.weight.as_ref().map(|weight| &weight[block.clone()]));
                    *sum += Sum::of(terms);
                }
            });
        }
        Ok(sums)
    })?;
    let mut sums = memory::filled(lanes, Sum::default())?;
    for task in tasks {
        (sums.iter_mut().zip(task)).for_each(|(sum, more)| *sum += more);
    }
    let sums = workers.cluster.totals(sums)?;
    memory::collect(
        sums.chunks(2)
            .map(|sums| [sums[0].value().sqrt(), sums[1].value()]),
    )
}
