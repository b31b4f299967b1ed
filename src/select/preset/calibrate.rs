//! Moves quantiles and deviations until they cover their share of the held-out rows.

use super::balance::add_to_last_stage;
use crate::boost::ScoredRows;
use crate::math::{exp, ln};
use crate::model::{Link, Model};
use crate::objective::Rows;
use crate::params::{Loss, Params};
use crate::reduce::Workers;
use crate::{Result, memory};

/// A normal's mean, plus or minus so many deviations, covers this share.
const NORMAL_INTERVAL: (f64, f64) = (1.644_853_626_951_472_2, 0.9);
/// Where levels cross, moving one raw score moves another level's value too, so it takes a few tries.
const ROUNDS: usize = 4;

/// Whether models of this loss are calibrated.
pub fn applies_to(loss: Loss) -> bool {
    matches!(loss, Loss::Quantile | Loss::Normal)
}

/// Adds a constant to each quantile, or to the logarithm of the deviation: the median of those that
/// the sets of held-out rows ask for. A jump in time misleads one fold, and the model has since learnt it.
pub fn calibrate(
    workers: Workers<'_>,
    params: &Params,
    model: &mut Model,
    held_out: &[ScoredRows<'_>],
) -> Result<()> {
    if held_out.is_empty() || !applies_to(params.loss) {
        return Ok(());
    }
    let asked = memory::try_collect(
        held_out
            .iter()
            .map(|rows| shifts(workers, params, model, rows)),
    )?;
    let medians = (0..model.outputs()).map(|output| {
        let mut own = Vec::from_iter(asked.iter().map(|shifts| shifts[output]));
        own.sort_unstable_by(f64::total_cmp);
        let [low, high] = [own[(own.len() - 1) / 2], own[own.len() / 2]];
        if low.abs() < high.abs() { low } else { high }
    });
    let medians = memory::collect(medians)?;
    add_to_last_stage(model, &medians);
    let rows: usize = held_out.iter().map(|set| set.0.len()).sum();
    (model.history.preset).push(format!("calibrated on {rows} held-out rows"));
    Ok(())
}

/// What each raw score needs added to cover these rows.
fn shifts(
    workers: Workers<'_>,
    params: &Params,
    model: &Model,
    (rows, raw): &ScoredRows<'_>,
) -> Result<Vec<f64>> {
    let outputs = model.outputs();
    let mut shifts = memory::filled(outputs, 0.0)?;
    if params.loss == Loss::Normal {
        let (deviations, share) = NORMAL_INTERVAL;
        let distance = |row: usize| (rows.label[row] - raw[2 * row]).abs() * exp(-raw[2 * row + 1]);
        let farthest = covering(workers, rows, share, |row| distance(row).min(f64::MAX))?;
        // Where nearly all labels are met exactly, no deviation covers just that share.
        shifts[1] = if farthest > 0.0 {
            ln(farthest / deviations).max(0.0)
        } else {
            0.0
        };
    } else {
        let is_sorted = model.link == Link::Ascending;
        for _ in 0..if is_sorted { ROUNDS } else { 1 } {
            let shifted = raw.iter().zip(shifts.iter().cycle());
            let mut values = memory::collect(shifted.map(|(raw, shift)| raw + shift))?;
            if is_sorted {
                (values.chunks_mut(outputs)).for_each(|row| row.sort_unstable_by(f64::total_cmp));
            }
            for (output, shift) in shifts.iter_mut().enumerate() {
                let (rows, level) = (
                    rows.of_output(output),
                    params.alpha[output % params.alpha.len()],
                );
                let residual = |row: usize| rows.label[row] - values[row * outputs + output];
                *shift += covering(workers, &rows, level, residual)?;
                // Too few rows to reach a level can show that it lies further out, but not further in.
                if level.min(1.0 - level) * (rows.len() as f64 + 1.0) < 1.0 {
                    *shift = if level > 0.5 {
                        shift.max(0.0)
                    } else {
                        shift.min(0.0)
                    };
                }
            }
        }
    }
    Ok(shifts)
}

/// The bound that a new row's value keeps under with this chance. The k-th of n values does so k times
/// in n + 1, which matters if they are few.
fn covering(
    workers: Workers<'_>,
    rows: &Rows<'_>,
    chance: f64,
    value: impl Fn(usize) -> f64 + Sync,
) -> Result<f64> {
    let count = rows.len() as f64;
    let place = (chance * (count + 1.0)).clamp(1.0, count);
    rows.quantile(workers, (place - 0.5) / count, |_| true, value)
}
