//! Multiclass log loss, with a raw score for each class.

use crate::math::{exp, ln, ln_1p};
use crate::model::Link;
use crate::objective::block::{BLOCK, Block, RowLoss};
use crate::objective::interface::Objective;
use crate::objective::leaves::Leaves;
use crate::objective::rows::{Rows, stretches};
use crate::objective::scores::by_stretch;
use crate::objective::start::{allow_for_offsets, log_shares};
use crate::reduce::Workers;
use crate::simd::{prefetch, vectorized};
use crate::{Result, memory};

#[derive(Default)]
pub struct Softmax {
    classes: usize,
    /// For each class, 1 less its probability in its own rows, and minus that probability in others.
    residuals: Vec<f64>,
    losses: Vec<f64>,
}

impl Softmax {
    pub fn new(classes: usize) -> Self {
        Softmax {
            classes,
            ..Softmax::default()
        }
    }

    fn residuals_of(&self, block: Block<'_>) -> &[f64] {
        &self.residuals[block.target.output * self.losses.len()..]
    }
}

impl RowLoss for Softmax {
    fn losses(&self, block: Block<'_>, _: f64, out: &mut [f64]) {
        block.copy(&self.losses, out);
    }

    fn gradients(&self, block: Block<'_>, gradient: &mut [f64], hessian: &mut [f64]) {
        // Friedman's K / (K - 1) allows for the other classes' trees moving too.
        let inflation = self.classes as f64 / (self.classes - 1) as f64;
        block.read([self.residuals_of(block)], |[residuals]| {
            vectorized!(_ => for ((gradient, hessian), &residual) in gradient.iter_mut().zip(hessian).zip(residuals) {
                (*gradient, *hessian) = (residual, inflation * residual.abs() * (1.0 - residual.abs()));
            })
        });
    }
}

impl Objective for Softmax {
    fn outputs(&self) -> usize {
        self.classes
    }

    fn link(&self) -> Link {
        Link::Softmax
    }

    fn start(&mut self, workers: Workers<'_>, rows: &Rows<'_>) -> Result<Vec<f64>> {
        let mut logs = log_shares(workers, rows, self.classes)?;
        let centre = logs.iter().sum::<f64>() / self.classes as f64;
        logs.iter_mut().for_each(|log| *log -= centre);
        allow_for_offsets(self, workers, rows, logs)
    }

    fn refresh(&mut self, workers: Workers<'_>, rows: &Rows<'_>, raw: &[f64]) -> Result<()> {
        let (team, size) = (workers.team, rows.task_rows(workers.team.size()));
        if self.residuals.is_empty() {
            self.residuals = memory::filled(raw.len(), 0.0)?;
            self.losses = memory::filled(rows.len(), 0.0)?;
        }
        let tasks = rows.tasks(team.size()).zip(self.losses.chunks_mut(size));
        let tasks = tasks.zip(by_stretch(&mut self.residuals, self.classes, size)?);
        team.for_each(tasks, |((task, losses), mut residuals)| {
            let raw = memory::collect(raw.chunks(rows.len()).map(|raw| &raw[task.clone()]))?;
            let label = &rows.label[task];
            for block in stretches(0..label.len(), BLOCK) {
                let (label, losses) = (&label[block.clone()], &mut losses[block.clone()]);
                softmax_block(label, &raw, &mut residuals, block.start, losses);
                if self.classes > 100 {
                    team.check()?;
                }
            }
            Ok(())
        })
    }

    /// A step is checked by the change in the loss, with the other classes' scores held still.
    fn leaf_values(&self, leaves: &Leaves<'_>) -> Result<Vec<f64>> {
        leaves.shorten(leaves.newton_steps(self)?, &|block, step, out| {
            block.copy(self.residuals_of(block), out);
            let (up, down) = (exp(step), exp(-step));
            vectorized!(_ => for out in out {
                let miss = out.abs();
                *out = ln((1.0 - miss) + miss * if *out > 0.0 { down } else { up });
            });
        })
    }
}

/// Multiclass log loss of up to [`BLOCK`] rows. `raw` and `residuals` hold a slice for each class,
/// and the rows start at `first` in each.
fn softmax_block(
    label: &[f64],
    raw: &[&[f64]],
    residuals: &mut [&mut [f64]],
    first: usize,
    loss: &mut [f64],
) {
    let len = label.len().min(BLOCK);
    let (label, loss) = (&label[..len], &mut loss[..len]);
    let mut buffers = [
        [f64::NEG_INFINITY; BLOCK],
        [0.0; BLOCK],
        [0.0; BLOCK],
        [0.0; BLOCK],
    ];
    let [top, others, own, own_gap] = buffers.each_mut().map(|buffer| &mut buffer[..len]);
    vectorized!(_ => {
        for raw in raw {
            for (top, &raw) in top.iter_mut().zip(&raw[first..]) {
                *top = top.max(raw);
            }
        }
        // The other classes are summed apart from the row's own, so that a tiny sum survives.
        for (class, (raw, shares)) in raw.iter().zip(residuals.iter_mut()).enumerate() {
            // A block of a class is too short for the CPU to see where the reads are going.
            for next in (first + BLOCK..first + 2 * BLOCK).step_by(8) {
                prefetch(raw, next);
                prefetch(shares, next);
            }
            let (raw, shares) = (&raw[first..][..len], &mut shares[first..][..len]);
            for row in 0..len {
                shares[row] = exp(raw[row] - top[row]);
                others[row] += if label[row] == class as f64 { 0.0 } else { shares[row] };
            }
        }
        for row in 0..len {
            let class = (label[row] as u32 as usize).min(raw.len() - 1);
            (own[row], own_gap[row]) = (residuals[class][first + row], raw[class][first + row] - top[row]);
        }
        let reciprocal = top;
        for row in 0..len {
            reciprocal[row] = 1.0 / (own[row] + others[row]);
            loss[row] = ln_1p((own[row] - 1.0 + others[row]).max(0.0)) - own_gap[row];
        }
        for (class, shares) in residuals.iter_mut().enumerate() {
            let shares = &mut shares[first..][..len];
            for row in 0..len {
                let (own, other) = (others[row], -shares[row]);
                shares[row] = reciprocal[row] * if label[row] == class as f64 { own } else { other };
            }
        }
    });
}

#[cfg(test)]
mod tests {
    use crate::objective::losses::checks::Probe;

    #[test]
    fn gradients_are_the_labels_less_the_probabilities() {
        let probe = Probe::new("log_loss", &[1.0], &[0.0, 2f64.ln(), 5f64.ln()]);
        for (class, expected) in [-0.125, 0.75, -0.625].into_iter().enumerate() {
            assert!((probe.grad_hess(class)[0][0] - expected).abs() < 1e-15);
        }
        assert!((probe.loss() - 4f64.ln()).abs() < 1e-15);
    }
}
