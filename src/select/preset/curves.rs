//! The preset's fits come close to their training rows, and curves fitted to those would be far
//! too sure. So curves are fitted to each row's score in the fits that left it out.

use super::splits::Splits;
use super::weights::score;
use crate::boost::ScoredRows;
use crate::model::Model;
use crate::objective::Rows;
use crate::params::{Params, Task};
use crate::reduce::Workers;
use crate::{Result, memory};

/// Under a survival loss, the held-out rows of all splits, scored by a mix of candidates. Each
/// comes with its models for the splits in turn, and its weight.
pub fn held_out_scores<'m>(
    workers: Workers<'_>,
    params: &Params,
    splits: &Splits<'_>,
    mix: impl Iterator<Item = (&'m Vec<Model>, f64)> + Clone,
) -> Result<Option<ScoredRows<'static>>> {
    if params.loss.task() != Task::Survival {
        return Ok(None);
    }
    let mut pooled = Vec::new();
    for (split, [_, data]) in splits.sides.iter().enumerate() {
        let mut raw = memory::filled(data.rows(), 0.0)?;
        for (models, weight) in mix.clone().filter(|candidate| candidate.1 > 0.0) {
            let scored = score(workers.team, params, models[split].try_clone()?, data)?;
            let own = scored.evaluation().predictions.values;
            (raw.iter_mut().zip(own)).for_each(|(mean, own)| *mean += weight * own);
        }
        let fields = [data.label(), data.event(), data.weight()];
        let rows = raw.into_iter().enumerate().map(|(row, raw)| {
            let [time, event, weight] = fields.map(|field| field.map_or(1.0, |all| all[row]));
            [time, event, weight, raw]
        });
        memory::extend(&mut pooled, rows.filter(|row| row[2] > 0.0))?;
    }
    let column = |index: usize| memory::collect(pooled.iter().map(|row| row[index]));
    let rows = Rows {
        label: column(0)?.into(),
        event: Some(column(1)?.into()),
        weight: Some(column(2)?.into()),
        ..Rows::default()
    };
    Ok(Some((rows.select(workers.cluster)?, column(3)?)))
}
