//! The caller's own loss. Nothing is known of its scale, so its steps are tried before they are taken.

use crate::hooks::{LossCallback, LossQuery};
use crate::objective::block::{Block, Precomputed, RowLoss};
use crate::objective::interface::{Made, Objective, Setup};
use crate::objective::leaves::{LONGEST_STEP, Leaves, MOST_HALVINGS};
use crate::objective::rows::Rows;
use crate::reduce::Workers;
use crate::threads::lock;
use crate::{Error, Result, memory};
use std::sync::Mutex;

/// The largest size of anything that the callback returns.
const LIMIT: f64 = 1e100;

#[derive(Default)]
struct Custom<'a> {
    callback: Option<LossCallback<'a>>,
    current: Precomputed,
    /// The scores that were tried last, and the answer. Most often they become the next stage's.
    tried: Mutex<(Vec<f64>, Precomputed)>,
}

pub fn new(Setup { callback, .. }: Setup<'_>) -> Made<'_> {
    Ok(Box::new(Custom {
        callback,
        ..Custom::default()
    }))
}

/// The first of a row's answers that is out of range: its name, its value, and the least allowed.
fn fault(answer: &Precomputed, row: usize) -> Option<(&'static str, f64, f64)> {
    let values = [
        ("gradient", -answer.gradient[row], -LIMIT),
        ("hessian", answer.hessian[row], 0.0),
        ("loss", answer.loss[row], -LIMIT),
    ];
    (values.into_iter()).find(|(_, value, least)| !(*least..=LIMIT).contains(value))
}

impl Custom<'_> {
    /// Asks the callback about some scores. It is shown the caller's whole data set.
    fn ask(&self, rows: &Rows<'_>, scores: &[f64]) -> Result<Precomputed> {
        let missing = || Error::Parameter("loss=custom needs a loss callback".into());
        let all = |value| memory::filled(rows.all_labels.len(), value);
        let [mut raw, mut gradient, mut hessian, mut loss] =
            [all(0.0)?, all(0.0)?, all(1.0)?, all(0.0)?];
        (scores.iter().enumerate()).for_each(|(row, &score)| raw[rows.origin_of(row)] = score);
        self.callback.ok_or_else(missing)?(LossQuery {
            labels: rows.all_labels,
            raw: &raw,
            gradient: &mut gradient,
            hessian: &mut hessian,
            loss: &mut loss,
        })?;
        for (values, sign) in [(&mut gradient, -1.0), (&mut hessian, 1.0), (&mut loss, 1.0)] {
            (0..rows.len()).for_each(|row| values[row] = sign * values[rows.origin_of(row)]);
        }
        Ok(Precomputed {
            gradient,
            hessian,
            loss,
        })
    }

    /// Each leaf's sums of negative gradients and losses after its step. The loss is infinite if
    /// any answer is out of range.
    fn try_steps(&self, leaves: &Leaves<'_>, steps: &[f64]) -> Result<Vec<[f64; 2]>> {
        let mut raw = memory::collect(leaves.target.raw.iter().copied())?;
        for task in 0..leaves.tasks() {
            leaves.rows.visit(task, &mut |leaf, rows| {
                rows.iter()
                    .for_each(|&row| raw[row as usize] += steps[leaf]);
                Ok(())
            })?;
        }
        let mut answer = self.ask(leaves.target.rows, &raw)?;
        for (row, raw) in raw.iter_mut().enumerate() {
            if fault(&answer, row).is_some() {
                (answer.gradient[row], answer.loss[row], *raw) = (0.0, f64::INFINITY, f64::NAN);
            }
        }
        let sums = gradients_and_losses(leaves, &answer);
        *lock(&self.tried) = (raw, answer);
        sums
    }
}

fn gradients_and_losses(leaves: &Leaves<'_>, answer: &Precomputed) -> Result<Vec<[f64; 2]>> {
    leaves.sums(&|_| true, &|_, block, gradient, loss| {
        block.copy(&answer.gradient, gradient);
        block.copy(&answer.loss, loss);
    })
}

impl RowLoss for Custom<'_> {
    fn losses(&self, block: Block<'_>, step: f64, out: &mut [f64]) {
        self.current.losses(block, step, out);
    }

    fn gradients(&self, block: Block<'_>, gradient: &mut [f64], hessian: &mut [f64]) {
        self.current.gradients(block, gradient, hessian);
    }
}

impl Objective for Custom<'_> {
    fn refresh(&mut self, _: Workers<'_>, rows: &Rows<'_>, raw: &[f64]) -> Result<()> {
        let (tried, answer) = std::mem::take(&mut *lock(&self.tried));
        self.current = if tried == raw && !raw.is_empty() {
            answer
        } else {
            self.ask(rows, raw)?
        };
        let mut faults = (0..rows.len()).filter_map(|row| Some((row, fault(&self.current, row)?)));
        faults.next().map_or(Ok(()), |(row, (name, value, least))| {
            Err(Error::Data(format!(
                "the custom loss gave {name} {value} at row {}: it must lie between {least:e} and {LIMIT:e}",
                rows.origin_of(row)
            )))
        })
    }

    /// A Newton step, bounded where the hessian is nearly 0, and halved while it overshoots.
    fn leaf_values(&self, leaves: &Leaves<'_>) -> Result<Vec<f64>> {
        let mut steps = leaves.newton_steps(self)?;
        let before = gradients_and_losses(leaves, &self.current)?;
        let longest = LONGEST_STEP * leaves.shrinkage.learning_rate;
        let is_long = |leaf: usize| steps[leaf].abs() > longest;
        let distances = leaves.sums(&is_long, &|_, block, distance, ones| {
            block.copy(&block.target.rows.label, distance);
            block.copy(block.target.raw, ones);
            for (label, raw) in distance.iter_mut().zip(ones) {
                (*label, *raw) = ((*label - *raw).abs(), 1.0);
            }
        })?;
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
