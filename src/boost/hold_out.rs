//! Sets validation rows aside for early stopping.

use super::labels::Labelled;
use crate::objective::{Queries, Task};
use crate::params::Params;
use crate::random::Key;
use crate::reduce::{Cluster, Workers};
use crate::{Error, Result, memory, splits};

/// The child of the seed's key that draws validation rows. Stages use the numbers from 0.
const HOLD_OUT_KEY: u64 = u64::MAX;

/// The training rows and the validation rows: a share of each class, of the events and of the
/// censored rows, or of the groups if there are any; in time order, the latest. Each class keeps a
/// training row.
pub fn hold_out(
    workers: Workers<'_>,
    params: &Params,
    data: &Labelled<'_>,
    classes: usize,
) -> Result<[Vec<u32>; 2]> {
    let rows = memory::collect(data.active().map(|row| row as u32))?;
    let (first, _) = workers.cluster.offset_and_total(rows.len())?;
    let key = Key::new(params.random_state).child(HOLD_OUT_KEY);
    let share = |size: usize| size as f64 * params.validation_fraction;
    let held = if params.ordered {
        latest(workers.cluster, params, data, &rows, classes)?
    } else if workers.cluster.any(data.data.group().is_some())? {
        let ids = data.data.group().unwrap_or_default();
        let groups = Queries::new(&memory::collect(
            rows.iter()
                .filter_map(|&row| ids.get(row as usize).copied()),
        )?)?;
        let units = memory::collect(groups.iter().map(|group| (first + group[0] as usize, 0)))?;
        let chosen = splits::stratified(workers, key, &units, 1, |size| {
            splits::held_count(params.validation_fraction, size)
        })?;
        let mut held = memory::filled(rows.len(), false)?;
        for (group, chosen) in groups.iter().zip(chosen) {
            group.iter().for_each(|&row| held[row as usize] = chosen);
        }
        held
    } else {
        let (strata, count) = match params.loss.task() {
            Task::Survival => (data.data.event(), 2),
            _ => ((classes > 1).then_some(&data.label[..]), classes),
        };
        let stratum = |row: u32| strata.map_or(0, |strata| strata[row as usize] as usize);
        let units = memory::collect(
            rows.iter()
                .enumerate()
                .map(|(index, &row)| (first + index, stratum(row))),
        )?;
        splits::stratified(workers, key, &units, count, |size| {
            (share(size).round().max(1.0) as usize).min(size.saturating_sub(1))
        })?
    };
    if !workers.cluster.any(held.contains(&true))? {
        return Err(Error::Data("too few rows or groups to set any aside for n_iter_no_change: give validation data, or more rows".into()));
    }
    let side = |side: bool| {
        memory::collect(
            rows.iter()
                .zip(&held)
                .filter(|(_, held)| **held == side)
                .map(|(&row, _)| row),
        )
    };
    Ok([side(false)?, side(true)?])
}

/// Marks the latest of `rows`, or of their groups. Each process's rows follow the last one's.
fn latest(
    cluster: &Cluster<'_>,
    params: &Params,
    data: &Labelled<'_>,
    rows: &[u32],
    classes: usize,
) -> Result<Vec<bool>> {
    let units = splits::units_in_time(rows, data.data.group())?;
    let (first, total) =
        cluster.offset_and_total(units.last().map_or(0, |&last| last as usize + 1))?;
    let cut = total - splits::held_count(params.validation_fraction, total);
    let mut held = memory::collect(units.iter().map(|&unit| first + unit as usize >= cut))?;
    if classes > 1 {
        // A class that is new among the latest rows would never be learnt, so its rows stay.
        let class = |row: u32| data.label[row as usize] as usize;
        let mut earlier = memory::filled(classes, 0)?;
        (rows.iter().zip(&held)).for_each(|(&row, &held)| earlier[class(row)] += i64::from(!held));
        cluster.sum(&mut earlier)?;
        (rows.iter().zip(&mut held)).for_each(|(&row, held)| *held &= earlier[class(row)] > 0);
    }
    if params.loss.task() == Task::Survival && cut < total {
        let events = data.data.event().unwrap_or_default();
        for (side, name) in [(true, "latest"), (false, "earlier")] {
            let is_event =
                |(&row, &held): (&u32, &bool)| held == side && events[row as usize] == 1.0;
            if !cluster.any(rows.iter().zip(&held).any(is_event))? {
                return Err(Error::Data(format!(
                    "ordered=true holds out the latest rows for n_iter_no_change, and the {name} rows have no events: change validation_fraction, or give validation data"
                )));
            }
        }
    }
    Ok(held)
}
