//! The start value: the constant that minimises the loss, given the offsets.

use super::labels::class_totals;
use super::prepare::Prepared;
use super::scores::{Scores, at_start};
use super::tree::Target;
use crate::loss::{self, BLOCK, LeafRule, Tuning};
use crate::math::ln;
use crate::model::Link;
use crate::params::{Init, Loss, Params};
use crate::reduce::Workers;
use crate::{Error, Result};

const MAX_NEWTON_STEPS: usize = 300;

/// The start value of each raw output.
pub fn values(workers: Workers<'_>, prepared: &Prepared<'_>, params: &Params) -> Result<Vec<f64>> {
    let (rows, outputs) = (&prepared.train, prepared.outputs);
    if params.init == Init::Zero || matches!(params.loss, Loss::LambdaRank | Loss::Custom) {
        return Ok(vec![0.0; outputs]);
    }
    let offset = |row: usize| rows.offset.as_ref().map_or(0.0, |offset| offset[row]);
    let residual = |row: usize| rows.label[row] - offset(row);
    match loss::leaf_rule(params) {
        LeafRule::Quantile(alpha) => {
            return Ok(vec![rows.quantile(workers, alpha, |_| true, residual)?]);
        }
        LeafRule::Huber => return Ok(vec![rows.quantile(workers, 0.5, |_| true, residual)?]),
        _ => {}
    }
    let weight = rows.total_weight(workers)?;
    let mean = |value: &(dyn Fn(usize) -> f64 + Sync)| {
        let sum = rows.sum(workers, |block, terms| {
            terms
                .iter_mut()
                .zip(block)
                .for_each(|(term, row)| *term = value(row))
        })?;
        Ok::<_, Error>(sum / weight)
    };
    let log_share = |total: f64| ln((total / weight).max(f64::EPSILON));
    let mut start = match loss::link(params.loss, outputs) {
        Link::Identity => return Ok(vec![mean(&residual)?]),
        Link::Exp => match mean(&|row| rows.label[row])? {
            0.0 => {
                return Err(Error::Data(format!(
                    "every label is 0: loss={} needs one above 0",
                    params.loss.name()
                )));
            }
            mean => vec![ln(mean)],
        },
        Link::Logistic { slope } => {
            let totals = class_totals(workers.cluster, 2, &rows.label, rows.weight.as_deref())?;
            vec![(log_share(totals[1]) - log_share(totals[0])) / slope]
        }
        Link::Softmax => {
            let totals = class_totals(
                workers.cluster,
                outputs,
                &rows.label,
                rows.weight.as_deref(),
            )?;
            let logs: Vec<f64> = totals.into_iter().map(log_share).collect();
            let centre = logs.iter().sum::<f64>() / outputs as f64;
            logs.iter().map(|log| log - centre).collect()
        }
    };
    if prepared.needs_offset {
        for (output, start) in start.iter_mut().enumerate() {
            *start -= mean(&|row| offset(row * outputs + output))?;
        }
        refine(workers, prepared, params, &mut start)?;
    }
    Ok(start)
}

/// Newton's method from a first guess. Steps of at most 1 cannot raise any of these losses.
fn refine(
    workers: Workers<'_>,
    prepared: &Prepared<'_>,
    params: &Params,
    start: &mut [f64],
) -> Result<()> {
    let rows = &prepared.train;
    let loss = loss::row_loss(params, Tuning::default());
    let class_loss = loss::ClassShare::new(start.len().max(2));
    let mut scores = Scores::new(rows, params.loss, start)?;
    for _ in 0..MAX_NEWTON_STEPS {
        if start.len() > 1 {
            scores.measure(workers, rows, params, &*loss, None)?;
        }
        let mut longest = 0f64;
        let outputs = start.len();
        for (output, start) in start.iter_mut().enumerate() {
            let column = output * rows.len()..(output + 1) * rows.len();
            let target = match outputs {
                1 => Target::new(rows, &*loss, &rows.label, &scores.raw),
                _ => Target::new(rows, &class_loss, &rows.label, &scores.derived[column]),
            };
            let sum = |hessian: bool| {
                rows.sum(workers, |block, terms| {
                    let unused = &mut [0.0; BLOCK][..];
                    let (first, second) = if hessian {
                        (unused, terms)
                    } else {
                        (terms, unused)
                    };
                    target.loss.slopes(
                        &target.label[block.clone()],
                        &target.raw[block],
                        first,
                        second,
                    );
                })
            };
            let step = (sum(false)? / sum(true)?.max(f64::MIN_POSITIVE)).clamp(-1.0, 1.0);
            *start += step;
            longest = longest.max(step.abs());
        }
        if longest < 1e-11 {
            break;
        }
        scores.raw = at_start(rows, start)?;
    }
    Ok(())
}
