//! The caller's own loss. Nothing is known of its scale, so its steps are tried before they are taken.

use crate::hooks::{LossCallback, LossQuery};
use crate::objective::block::{Block, Precomputed, RowLoss, Target};
use crate::objective::interface::{Made, Objective, Setup};
use crate::objective::leaves::{LONGEST_STEP, Leaves, MOST_HALVINGS};
use crate::objective::rows::Rows;
use crate::reduce::Workers;
use crate::threads::lock;
use crate::{Error, Result, memory};
use std::ops::Range;
use std::sync::Mutex;

/// The largest size of anything that the callback returns.
const LIMIT: f64 = 1e100;
/// With several outputs, each trial asks about all of them. So a step is taken untried if it is no
/// longer than this, nor than the way to its leaf's labels.
const SHORT_STEP: f64 = 1.0;

#[derive(Default)]
struct Custom<'a> {
    callback: Option<LossCallback<'a>>,
    outputs: usize,
    /// The scores at the last refresh.
    raw: Vec<f64>,
    /// The answer for those: gradients and hessians output by output, and a loss for each row.
    current: Precomputed,
    /// The scores that were tried last, and the answer. With one output, they most often become the
    /// next stage's.
    tried: Mutex<(Vec<f64>, Precomputed)>,
}

pub fn new(setup: Setup<'_>) -> Made<'_> {
    Ok(Box::new(Custom {
        callback: setup.callback,
        outputs: setup.width,
        ..Custom::default()
    }))
}

/// The first answer for one score that is out of range: its name, its value, and the least allowed.
fn fault(answer: &Precomputed, score: usize) -> Option<(&'static str, f64, f64)> {
    let values = [
        ("gradient", -answer.gradient[score], -LIMIT),
        ("hessian", answer.hessian[score], 0.0),
        ("loss", answer.loss[score % answer.loss.len()], -LIMIT),
    ];
    (values.into_iter()).find(|(_, value, least)| !(*least..=LIMIT).contains(value))
}

/// Where a target's scores lie among those of all outputs.
fn span(target: Target<'_>) -> Range<usize> {
    target.output * target.rows.len()..(target.output + 1) * target.rows.len()
}

impl Custom<'_> {
    /// Asks the callback about some scores. It is shown the caller's whole data set, row by row.
    fn ask(&self, rows: &Rows<'_>, scores: &[f64]) -> Result<Precomputed> {
        let missing = || Error::Parameter("loss=custom needs a loss callback".into());
        let (outputs, all_rows) = (self.outputs, rows.all_labels.len() / rows.targets());
        let places = |width: usize| {
            (0..width).flat_map(move |output| {
                (0..rows.len()).map(move |row| rows.origin_of(row) * width + output)
            })
        };
        let all = |value| memory::table(all_rows, outputs, value);
        let [mut raw, mut gradient, mut hessian] = [all(0.0)?, all(0.0)?, all(1.0)?];
        let mut loss = memory::filled(all_rows, 0.0)?;
        (places(outputs).zip(scores)).for_each(|(place, &score)| raw[place] = score);
        self.callback.ok_or_else(missing)?(LossQuery {
            targets: rows.targets(),
            outputs,
            labels: rows.all_labels,
            raw: &raw,
            gradient: &mut gradient,
            hessian: &mut hessian,
            loss: &mut loss,
        })?;
        let own = |all: Vec<f64>, width: usize, sign: f64| {
            let mut own = memory::with_capacity(width * rows.len())?;
            places(width).for_each(|place| own.push(sign * all[place]));
            Result::Ok(own)
        };
        Ok(Precomputed {
            gradient: own(gradient, outputs, -1.0)?,
            hessian: own(hessian, outputs, 1.0)?,
            loss: own(loss, 1, 1.0)?,
        })
    }

    /// Each leaf's sums of negative gradients and losses after its step. The loss is infinite if
    /// any answer is out of range.
    fn try_steps(&self, leaves: &Leaves<'_>, steps: &[f64]) -> Result<Vec<[f64; 2]>> {
        let (mut raw, span) = (memory::to_vec(&self.raw)?, span(leaves.target));
        for task in 0..leaves.tasks() {
            leaves.rows.visit(task, &mut |leaf, rows| {
                (rows.iter()).for_each(|&row| raw[span.start + row as usize] += steps[leaf]);
                Ok(())
            })?;
        }
        let mut answer = self.ask(leaves.target.rows, &raw)?;
        for (row, score) in span.enumerate() {
            if fault(&answer, score).is_some() {
                (answer.gradient[score], answer.loss[row], raw[score]) =
                    (0.0, f64::INFINITY, f64::NAN);
            }
        }
        let sums = gradients_and_losses(leaves, &answer);
        *lock(&self.tried) = (raw, answer);
        sums
    }
}

fn gradients_and_losses(leaves: &Leaves<'_>, answer: &Precomputed) -> Result<Vec<[f64; 2]>> {
    leaves.sums(&|_| true, &|_, block, gradient, loss| {
        block.copy(&answer.gradient[span(block.target)], gradient);
        block.copy(&answer.loss, loss);
    })
}

impl RowLoss for Custom<'_> {
    fn losses(&self, block: Block<'_>, step: f64, out: &mut [f64]) {
        self.current.losses(block, step, out);
    }

    fn gradients(&self, block: Block<'_>, gradient: &mut [f64], hessian: &mut [f64]) {
        block.copy(&self.current.gradient[span(block.target)], gradient);
        block.copy(&self.current.hessian[span(block.target)], hessian);
    }
}

impl Objective for Custom<'_> {
    fn outputs(&self) -> usize {
        self.outputs
    }

    fn refresh(&mut self, _: Workers<'_>, rows: &Rows<'_>, raw: &[f64]) -> Result<()> {
        let (tried, answer) = std::mem::take(&mut *lock(&self.tried));
        (self.raw, self.current) = if tried == raw && !raw.is_empty() {
            (tried, answer)
        } else {
            (memory::to_vec(raw)?, self.ask(rows, raw)?)
        };
        let mut faults =
            (0..raw.len()).filter_map(|score| Some((score, fault(&self.current, score)?)));
        faults.next().map_or(Ok(()), |(score, (name, value, least))| {
            let mut place = format!("row {}", rows.origin_of(score % rows.len()));
            if self.outputs > 1 && name != "loss" {
                place += &format!(", output {}", score / rows.len());
            }
            Err(Error::Data(format!(
                "the custom loss gave {name} {value:?} at {place}: it must lie between {least:e} and {LIMIT:e}"
            )))
        })
    }

    /// A Newton step, bounded where the hessian is nearly 0, and halved while it overshoots.
    fn leaf_values(&self, leaves: &Leaves<'_>) -> Result<Vec<f64>> {
        let mut steps = leaves.newton_steps(self)?;
        let longest = LONGEST_STEP * leaves.shrinkage.learning_rate;
        let own = leaves.target.rows.of_output(leaves.target.output);
        let is_measured = |leaf: usize| self.outputs > 1 || steps[leaf].abs() > longest;
        let distances = leaves.sums(&is_measured, &|_, block, distance, ones| {
            block.copy(&own.label, distance);
            block.copy(block.target.raw, ones);
            for (label, raw) in distance.iter_mut().zip(ones) {
                (*label, *raw) = ((*label - *raw).abs(), 1.0);
            }
        })?;
        let is_short = |(step, [distance, weight]): (&f64, &[f64; 2])| {
            step.abs() <= SHORT_STEP.min(longest).min(distance / weight)
        };
        if self.outputs > 1 && steps.iter().zip(&distances).all(is_short) {
            return Ok(steps);
        }
        let before = gradients_and_losses(leaves, &self.current)?;
        for (leaf, [distance, weight]) in distances.into_iter().enumerate() {
            // The scale may be a logarithm's, the labels' or the gradient's own: allow the widest.
            let reach = distance.max(before[leaf][0].abs()) / weight;
            let bound = longest.max(reach * leaves.shrinkage.learning_rate);
            steps[leaf] = steps[leaf].clamp(-bound, bound);
        }
        for _ in 0..MOST_HALVINGS {
            let mut settled = true;
            let tried = self.try_steps(leaves, &steps)?;
            for (step, (before, after)) in steps.iter_mut().zip(before.iter().zip(tried)) {
                let has_turned = after[0] * step.signum() < 0.0 && *step != 0.0;
                let is_worse = after[1] > before[1] || 2.0 * after[0].abs() > before[0].abs();
                if after[1] == f64::INFINITY || (has_turned && is_worse) {
                    (*step, settled) = (*step / 2.0, false);
                }
            }
            if settled {
                break;
            }
        }
        Ok(steps)
    }
}
