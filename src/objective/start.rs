//! Start values on a log scale, and the scores that start values give.

use super::block::{BLOCK, Target};
use super::interface::Objective;
use super::rows::{Rows, class_totals, stretches, total};
use crate::math::ln;
use crate::reduce::{Sum, Workers};
use crate::threads::Team;
use crate::{Error, Result, memory};

const MAX_NEWTON_STEPS: usize = 300;

/// Output by output, the start value plus each row's offset.
pub fn start_scores(team: &Team<'_>, rows: &Rows<'_>, start: &[f64]) -> Result<Vec<f64>> {
    let mut raw = memory::with_capacity(rows.len().saturating_mul(start.len()))?;
    for (output, &value) in start.iter().enumerate() {
        team.check()?;
        match &rows.offset {
            Some(offset) => {
                let own = offset.iter().skip(output).step_by(start.len());
                raw.extend(own.map(|offset| value + offset));
            }
            None => raw.resize(raw.len() + rows.len(), value),
        }
    }
    Ok(raw)
}

/// The logarithm of each class's share of the weight.
pub fn log_shares(workers: Workers<'_>, rows: &Rows<'_>, classes: usize) -> Result<Vec<f64>> {
    let weight = rows.total_weight(workers)?;
    let totals = class_totals(
        workers.cluster,
        classes,
        &rows.label,
        rows.weight.as_deref(),
    )?;
    memory::collect((totals.iter()).map(|total| ln((total / weight).max(f64::EPSILON))))
}

/// The start value of a loss whose raw score is the logarithm of the mean.
pub fn from_log_mean(
    objective: &mut dyn Objective,
    workers: Workers<'_>,
    rows: &Rows<'_>,
) -> Result<Vec<f64>> {
    match rows.mean(workers, |row| rows.label[row])? {
        0.0 => Err(Error::Data(
            "every label is 0: the poisson and tweedie losses need one above 0".into(),
        )),
        mean => allow_for_offsets(objective, workers, rows, vec![ln(mean)]),
    }
}

/// Corrects the start values that would be best without offsets, by Newton's method. Steps of at
/// most 1 cannot raise a loss on a log scale.
pub fn allow_for_offsets(
    objective: &mut dyn Objective,
    workers: Workers<'_>,
    rows: &Rows<'_>,
    mut start: Vec<f64>,
) -> Result<Vec<f64>> {
    if !workers.cluster.any(rows.offset.is_some())? {
        return Ok(start);
    }
    let (outputs, offset) = (start.len(), rows.offset.as_deref().unwrap_or_default());
    for (output, start) in start.iter_mut().enumerate() {
        *start -= rows.mean(workers, |row| offset[row * outputs + output])?;
    }
    for _ in 0..MAX_NEWTON_STEPS {
        let raw = start_scores(workers.team, rows, &start)?;
        objective.refresh(workers, rows, &raw)?;
        let mut longest = 0f64;
        for (output, start) in start.iter_mut().enumerate() {
            let raw = &raw[output * rows.len()..][..rows.len()];
            let [gradient, hessian] = grad_hess(objective, workers, Target { rows, output, raw })?;
            let step = (gradient / hessian.max(f64::MIN_POSITIVE)).clamp(-1.0, 1.0);
            *start += step;
            longest = longest.max(step.abs());
        }
        if longest < 1e-11 {
            break;
        }
    }
    Ok(start)
}

/// The weighted sums of all rows' negative gradients and hessians.
fn grad_hess(loss: &dyn Objective, workers: Workers<'_>, target: Target<'_>) -> Result<[f64; 2]> {
    let sums = workers
        .team
        .map(target.rows.tasks(workers.team.size()), |task| {
            let (mut sums, mut buffers) = ([Sum::default(); 2], [[0.0; BLOCK]; 2]);
            for rows in stretches(task, BLOCK) {
                let [gradient, hessian] = buffers.each_mut().map(|all| &mut all[..rows.len()]);
                let block = target.range(rows);
                loss.gradients(block, gradient, hessian);
                block.weigh([gradient, hessian]);
                sums[0] += Sum::of(gradient);
                sums[1] += Sum::of(hessian);
            }
            Ok(sums)
        })?;
    total(workers, sums)
}
