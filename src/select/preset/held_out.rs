//! The preset's fits come close to their training rows, so curves, quantiles and deviations that
//! suit those rows are too sure. They are fitted to each row's score in the fits that left it out.

use super::calibrate;
use super::splits::Splits;
use super::weights::score;
use crate::boost::ScoredRows;
use crate::data::Dataset;
use crate::model::Model;
use crate::objective::Rows;
use crate::params::{Loss, Params, Task};
use crate::reduce::Workers;
use crate::select::folds::weighted_rows;
use crate::{Result, memory};

/// Whether a model of this loss has anything that is fitted to them.
pub fn is_needed(loss: Loss) -> bool {
    loss.task() == Task::Survival || calibrate::applies_to(loss)
}

/// The held-out rows of the splits, scored by a mix of candidates. Each comes with its models for the
/// first splits in turn, and its weight. The rows are in one set, or none, unless they calibrate in
/// time order. Each fold is then a set.
pub fn scores<'m>(
    workers: Workers<'_>,
    params: &Params,
    splits: &Splits<'_>,
    mix: impl Iterator<Item = (&'m Vec<Model>, f64)>,
) -> Result<Vec<ScoredRows<'static>>> {
    let mix = Vec::from_iter(mix.filter(|candidate| is_needed(params.loss) && candidate.1 > 0.0));
    let fitted = mix.iter().map(|(models, _)| models.len()).min();
    let sides = Vec::from_iter(splits.sides.iter().take(fitted.unwrap_or(0)).enumerate());
    let is_by_fold = params.ordered && calibrate::applies_to(params.loss);
    let sets = sides.chunks(if is_by_fold { 1 } else { usize::MAX });
    let sets = sets.filter_map(|sides| score_together(workers, params, sides, &mix).transpose());
    sets.collect()
}

fn score_together(
    workers: Workers<'_>,
    params: &Params,
    sides: &[(usize, &[Dataset<'_>; 2])],
    mix: &[(&Vec<Model>, f64)],
) -> Result<Option<ScoredRows<'static>>> {
    let [mut labels, mut events, mut weights, mut raw] = [const { Vec::new() }; 4];
    for &(split, [_, data]) in sides {
        let data = &data.subset(&weighted_rows(data)?)?;
        let mut mean = Vec::new();
        for (models, weight) in mix {
            let scored = score(workers.team, params, models[split].try_clone()?, data)?;
            let own = scored.evaluation().predictions.values;
            if mean.is_empty() {
                mean = memory::filled(own.len(), 0.0)?;
            }
            (mean.iter_mut().zip(own)).for_each(|(mean, own)| *mean += weight * own);
        }
        memory::extend(&mut raw, mean)?;
        memory::extend(&mut labels, data.label().into_iter().flatten().copied())?;
        for (all, own) in [(&mut events, data.event()), (&mut weights, data.weight())] {
            memory::extend(
                all,
                (0..data.rows()).map(|row| own.map_or(1.0, |own| own[row])),
            )?;
        }
    }
    if raw.is_empty() {
        return Ok(None);
    }
    let targets = labels.len() / weights.len();
    let rows = Rows {
        event: Some(events.into()),
        weight: Some(weights.into()),
        ..Rows::labelled(labels.into(), targets)?
    };
    Ok(Some((rows.select(workers.cluster)?, raw)))
}
