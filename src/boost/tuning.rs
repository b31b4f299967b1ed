//! What the robust losses learn from the residuals at the start of each stage.

use super::prepare::Prepared;
use crate::Result;
use crate::loss::{self, LeafRule, Tuning};
use crate::params::Params;
use crate::reduce::Workers;

/// Tied rows get no gradient once they weigh this share of the rows on their lighter side.
const TIE_SHARE: f64 = 0.1;

/// The tuning for the training rows' current scores.
pub fn for_stage(
    workers: Workers<'_>,
    prepared: &Prepared<'_>,
    params: &Params,
    raw: &[f64],
) -> Result<Tuning> {
    let rows = &prepared.train;
    let mut tuning = Tuning::default();
    match loss::leaf_rule(params) {
        LeafRule::Huber => {
            let distance = |row: usize| (rows.label[row] - raw[row]).abs();
            tuning.delta = rows.quantile(workers, params.alpha, |_| true, distance)?;
            // Where nearly all labels equal their score, a delta of 0 would clip every gradient away.
            if tuning.delta == 0.0 {
                tuning.delta =
                    rows.quantile(workers, params.alpha, |row| distance(row) > 0.0, distance)?;
            }
        }
        LeafRule::Quantile(_) => tuning.level_ties = ties_would_stall(workers, prepared, raw)?,
        _ => {}
    }
    Ok(tuning)
}

/// Whether many rows share one label that is also their score. Given the gradient of the rows
/// above them, as in scikit-learn, they would hide those rows from the tree. Copies of one row do
/// not count as many, so that they act as a weight does.
fn ties_would_stall(workers: Workers<'_>, prepared: &Prepared<'_>, raw: &[f64]) -> Result<bool> {
    let rows = &prepared.train;
    let label = &rows.label[..];
    let ties = workers.team.map(rows.tasks(workers.team.size()), |task| {
        let pairs = label[task.clone()].iter().zip(&raw[task]);
        Ok(crate::simd::vectorized!(_ => pairs.filter(|(label, raw)| label == raw).count() as i64))
    })?;
    let mut ties = [ties.iter().sum()];
    workers.cluster.sum(&mut ties)?;
    if ties[0] < 2 {
        return Ok(false);
    }
    let shared = rows.quantile(workers, 0.5, |row| label[row] == raw[row], |row| label[row])?;
    let weight_where = |test: fn(f64, f64, f64) -> bool| {
        rows.sum(workers, |block, terms| {
            (terms.iter_mut().zip(block)).for_each(|(term, row)| {
                *term = u8::from(test(label[row], raw[row], shared)).into()
            });
        })
    };
    let lighter_side =
        weight_where(|label, raw, _| label > raw)?.min(weight_where(|label, raw, _| label < raw)?);
    if weight_where(|label, raw, shared| (label == raw) & (label == shared))?
        <= TIE_SHARE * lighter_side
    {
        return Ok(false);
    }
    let tied = (0..rows.len()).filter(|&row| label[row] == shared && raw[row] == shared);
    let mut prints = tied.map(|row| prepared.binned.fingerprint(row as u32));
    let first = prints.next();
    let own = [first, prints.find(|&print| Some(print) != first)];
    let prints: Vec<u64> = workers
        .cluster
        .gather(own)?
        .into_iter()
        .flatten()
        .flatten()
        .collect();
    Ok(prints.iter().any(|&print| print != prints[0]))
}
