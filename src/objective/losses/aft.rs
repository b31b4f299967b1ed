//! Accelerated failure time with log-normal errors. The raw score is the logarithm of the median time.
//!
//! The errors' scale is always the likeliest one for the current scores. So the loss depends on the
//! scores alone, and a warm start has nothing to remember. Gradients are multiplied by the scale's
//! square, so that a row with an event has the gradient and hessian that squared error gives it.

use super::prior::Prior;
use crate::math::{LN_ROOT_TAU, ln, normal_tail};
use crate::model::{Baseline, Link};
use crate::objective::block::{BLOCK, Block, RowLoss, weigh};
use crate::objective::interface::{Domain, Made, Objective, Setup};
use crate::objective::leaves::Leaves;
use crate::objective::rows::{Rows, stretches, total};
use crate::objective::start::start_scores;
use crate::reduce::{Sum, Workers};
use crate::simd::vectorized;
use crate::{Result, memory};
use std::hint::select_unpredictable;

/// Where scores fit every event exactly, the likeliest scale would be 0.
const LEAST_SCALE: f64 = 1e-4;
/// After a Newton step of this relative length, the error is about its square.
const SHORT_STEP: f64 = 1e-3;
const MOST_STEPS: usize = 100;

#[derive(Default)]
struct Aft {
    log_time: Vec<f64>,
    /// The weight of all processes' events.
    event_weight: f64,
    prior: Prior,
    scale: f64,
}

pub fn new(_: Setup<'_>) -> Made<'_> {
    Ok(Box::new(Aft::default()))
}

/// Replaces each z with the hazard there, and writes the hazard's slope. Loops that do more than
/// this are not vectorised.
fn find_hazards(z: &mut [f64], slopes: &mut [f64]) {
    vectorized!(_ => for (z, slope) in z.iter_mut().zip(slopes) {
        let tail = normal_tail(*z);
        (*z, *slope) = (tail.hazard, tail.hazard_slope);
    });
}

/// Some rows' logarithms of times, raw scores and events.
type Columns<'a> = [&'a [f64]; 3];

/// Calls `term` with each row's residual, whether it has an event, and its entry in both `terms`.
fn for_rows(
    [time, raw, event]: Columns<'_>,
    [first, second]: [&mut [f64]; 2],
    term: impl Fn(f64, bool, [f64; 2]) -> [f64; 2],
) {
    let (inputs, outputs) = (
        time.iter().zip(raw).zip(event),
        first.iter_mut().zip(second),
    );
    for ((first, second), ((time, raw), &event)) in outputs.zip(inputs) {
        [*first, *second] = term(time - raw, event != 0.0, [*first, *second]);
    }
}

/// The negative gradients and hessians, in units of the scale's inverse square.
fn grad_hess(columns: Columns<'_>, scale: f64, [first, second]: [&mut [f64]; 2]) {
    let inverse = 1.0 / scale;
    for_rows(columns, [first, second], move |residual, _, _| {
        [residual * inverse, 0.0]
    });
    find_hazards(first, second);
    for_rows(
        columns,
        [first, second],
        move |residual, has_event, [hazard, slope]| {
            [
                select_unpredictable(has_event, residual, hazard * scale),
                select_unpredictable(has_event, 1.0, slope),
            ]
        },
    );
}

impl Aft {
    fn prepare(&mut self, workers: Workers<'_>, rows: &Rows<'_>) -> Result<()> {
        if self.event_weight == 0.0 {
            self.log_time = memory::collect(rows.label.iter().map(|&time| ln(time)))?;
            self.event_weight = rows.sum(workers, |row| rows.events()[row])?;
            self.prior = Prior::new(workers, rows)?;
        }
        Ok(())
    }

    /// The weighted sums of two terms for each row, over the events' weight.
    fn sums(
        &self,
        (workers, rows, raw): (Workers<'_>, &Rows<'_>, &[f64]),
        terms: &(dyn Fn(Columns<'_>, [&mut [f64]; 2]) + Sync),
    ) -> Result<[f64; 2]> {
        let tasks = workers.team.map(rows.tasks(workers.team.size()), |task| {
            let (mut sums, mut buffers) = ([Sum::default(); 2], [[0.0; BLOCK]; 2]);
            for run in stretches(task, BLOCK) {
                let [first, second] = buffers.each_mut().map(|all| &mut all[..run.len()]);
                let columns = [&self.log_time, raw, rows.events()].map(|all| &all[run.clone()]);
                terms(columns, [first, second]);
                for (sum, terms) in sums.iter_mut().zip([first, second]) {
                    weigh(terms, rows.weight.as_ref().map(|all| &all[run.clone()]));
                    *sum += Sum::of(terms);
                }
            }
            Ok(sums)
        })?;
        Ok(total(workers, tasks)?.map(|sum| (sum / self.event_weight).clamp(-1e280, 1e280)))
    }

    /// The log-likelihood is concave in p = 1 / scale, with slope 1 / p - p * squares - pull(p).
    /// Each step finds its root with `pull`, the censored rows' part, taken to be a line.
    fn likeliest_scale(&self, scores: (Workers<'_>, &Rows<'_>, &[f64])) -> Result<f64> {
        let [squares, outlived] = self.sums(scores, &|columns, terms| {
            for_rows(columns, terms, |residual, has_event, _| {
                let of_event = select_unpredictable(has_event, residual, 0.0);
                [
                    residual * of_event,
                    residual.max(0.0) * (residual - of_event),
                ]
            })
        })?;
        let most = 1.0 / LEAST_SCALE;
        let (mut low, mut high) = (0.0, f64::INFINITY);
        let mut p = (1.0 / (squares + outlived).sqrt()).min(most);
        for _ in 0..MOST_STEPS {
            let [pull, slope] = self.sums(scores, &|columns, [first, second]| {
                grad_hess(columns, 1.0 / p, [first, second]);
                for_rows(
                    columns,
                    [first, second],
                    move |residual, has_event, [gradient, hessian]| {
                        let residual = select_unpredictable(has_event, 0.0, residual);
                        [residual * gradient * p, residual * residual * hessian]
                    },
                )
            })?;
            // The step multiplies p by the x at which a x^2 + b x = 1.
            let (a, b) = ((squares + slope) * p * p, (pull - slope * p) * p);
            let x = 2.0 / (b + (b * b + 4.0 * a).sqrt()).max(0.0);
            let next = (p * x.clamp(0.1, 10.0)).min(most);
            if (next - p).abs() <= SHORT_STEP * p {
                return Ok(1.0 / next);
            }
            *(if next > p { &mut low } else { &mut high }) = p;
            let is_inside = low < next && next < high;
            p = if is_inside { next } else { (low + high) / 2.0 };
        }
        Ok(1.0 / p)
    }
}

impl RowLoss for Aft {
    /// The negative log-likelihood of the logarithm of the time.
    fn losses(&self, block: Block<'_>, step: f64, out: &mut [f64]) {
        let columns = [&self.log_time, block.target.raw, block.target.rows.events()];
        let (inverse, constant) = (1.0 / self.scale, ln(self.scale) + LN_ROOT_TAU);
        let spare = &mut [0.0; BLOCK][..out.len()];
        block.read(columns, |columns| {
            for_rows(columns, [out, spare], move |residual, _, _| {
                [(residual - step) * inverse; 2]
            });
            vectorized!(_ => for z in out.iter_mut() {
                *z = normal_tail(*z).log_probability;
            });
            for_rows(columns, [out, spare], move |_, has_event, [log_tail, z]| {
                [
                    select_unpredictable(has_event, 0.5 * z * z + constant, -log_tail),
                    z,
                ]
            });
        });
    }

    fn gradients(&self, block: Block<'_>, gradient: &mut [f64], hessian: &mut [f64]) {
        let columns = [&self.log_time, block.target.raw, block.target.rows.events()];
        block.read(columns, |columns| {
            grad_hess(columns, self.scale, [gradient, hessian])
        });
    }
}

impl Objective for Aft {
    fn link(&self) -> Link {
        Link::Exp
    }

    fn domain(&self) -> Option<Domain> {
        Some((|time| time > 0.0, "that are times above 0"))
    }

    /// Newton steps with the scale held fixed fall short under heavy censoring, so the secant
    /// method finds where they vanish.
    fn start(&mut self, workers: Workers<'_>, rows: &Rows<'_>) -> Result<Vec<f64>> {
        self.prepare(workers, rows)?;
        let offset = |row| rows.offset.as_ref().map_or(0.0, |offset| offset[row]);
        let mut start = rows.mean(workers, |row| self.log_time[row] - offset(row))?;
        let mut last: Option<(f64, f64)> = None;
        for _ in 0..MOST_STEPS {
            let raw = start_scores(workers.team, rows, &[start])?;
            let scale = self.likeliest_scale((workers, rows, &raw))?;
            let [gradient, hessian] = self.sums((workers, rows, &raw), &|columns, terms| {
                grad_hess(columns, scale, terms)
            })?;
            let newton = gradient / hessian;
            let slope = last.map_or(1.0, |(before, step)| (before - newton) / step);
            let step = (newton / slope.clamp(0.01, 100.0)).clamp(-2.0 * scale, 2.0 * scale);
            start += step;
            if step.abs() <= SHORT_STEP * SHORT_STEP * scale {
                break;
            }
            last = Some((newton, step));
        }
        Ok(vec![start])
    }

    fn refresh(&mut self, workers: Workers<'_>, rows: &Rows<'_>, raw: &[f64]) -> Result<()> {
        self.prepare(workers, rows)?;
        self.scale = self.likeliest_scale((workers, rows, raw))?;
        Ok(())
    }

    fn leaf_values(&self, leaves: &Leaves<'_>) -> Result<Vec<f64>> {
        let steps = leaves.shrink(self.prior.steps(leaves, self)?);
        leaves.shorten(steps, &|block, step, out| self.losses(block, step, out))
    }

    fn baseline(&self, _: &Rows<'_>) -> Result<Option<Baseline>> {
        Ok(Some(Baseline::LogNormal { scale: self.scale }))
    }
}
