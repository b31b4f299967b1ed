//! Seeded choices of rows. Each row's draw depends on its number alone, so processes that hold
//! different rows choose as one would.

use crate::random::Key;
use crate::reduce::{Pile, Workers, select};
use crate::{Error, Result, memory};
use std::collections::HashMap;

/// A uniform number below 2^52, exact as a double.
#[inline(always)]
fn draw(key: Key, unit: usize) -> u64 {
    key.draw(unit as u64) >> 12
}

/// Chooses `wanted(size)` units from each stratum. A unit is its number and its stratum.
pub fn stratified(
    workers: Workers<'_>,
    key: Key,
    units: &[(usize, usize)],
    strata: usize,
    wanted: impl Fn(usize) -> usize,
) -> Result<Vec<bool>> {
    let pile = |set| Pile {
        set,
        values: Vec::new(),
        weights: Vec::new(),
    };
    let mut piles = memory::collect((0..strata).map(pile))?;
    for &(unit, stratum) in units {
        memory::reserve(&mut piles[stratum].values, 1)?;
        piles[stratum].values.push(draw(key, unit) as f64);
    }
    let mut counts = memory::collect(piles.iter().map(|pile| pile.values.len() as i64))?;
    workers.cluster.sum(&mut counts)?;
    counts
        .iter_mut()
        .for_each(|count| *count = wanted(*count as usize) as i64);
    let last = select(workers, strata, piles, &|stratum, _| counts[stratum])?;
    let is_chosen = |&(unit, stratum): &(usize, usize)| {
        counts[stratum] > 0 && draw(key, unit) as f64 <= last[stratum]
    };
    memory::collect(units.iter().map(is_chosen))
}

/// The number of units that one split holds out. It leaves at least one, if there is one.
pub fn held_count(share: f64, units: usize) -> usize {
    ((share * units as f64).ceil() as usize).min(units.saturating_sub(1))
}

/// Numbers the groups of `rows` from 0 in time order, and gives each row's number. With no groups,
/// each row is one. Groups that overlap in time cannot be both kept whole and tested in order.
pub fn units_in_time(rows: &[u32], groups: Option<&[f64]>) -> Result<Vec<u32>> {
    let Some(ids) = groups else {
        return memory::collect(0..rows.len() as u32);
    };
    let id = |row: u32| (ids[row as usize] + 0.0).to_bits();
    let (mut units, mut seen) = (memory::with_capacity(rows.len())?, HashMap::new());
    for (group, unit) in rows.chunk_by(|&a, &b| id(a) == id(b)).zip(0..) {
        memory::reserve_entries(&mut seen, 1)?;
        if seen.insert(id(group[0]), ()).is_some() {
            return Err(Error::Data(format!(
                "ordered=true needs the rows of each \"group\" next to each other, but row {} goes back to an earlier group",
                group[0]
            )));
        }
        units.extend(group.iter().map(|_| unit));
    }
    Ok(units)
}

/// Marks `wanted` of all `total` rows, of which `chosen` covers those from `first_row` on.
pub fn subsample(
    workers: Workers<'_>,
    key: Key,
    (first_row, total): (usize, usize),
    wanted: usize,
    chosen: &mut [bool],
) -> Result<()> {
    const TASK: usize = 1 << 13;
    // The last draw taken lies within ten standard deviations of where it is expected, so only
    // the few in that band need ranking.
    let (share, margin) = (wanted as f64 / total as f64, 5.0 / (total as f64).sqrt());
    let [low, high] =
        [share - margin, share + margin].map(|end| (end * (1u64 << 52) as f64) as u64);
    let bands = workers.team.map(chosen.chunks_mut(TASK).enumerate(), |(task, chosen)| {
        let first = first_row + task * TASK;
        let mut near = [false; TASK];
        crate::simd::vectorized!(_ => for (row, (chosen, near)) in chosen.iter_mut().zip(&mut near).enumerate() {
            let draw = draw(key, first + row);
            (*chosen, *near) = (draw < low, draw.wrapping_sub(low) < high - low);
        });
        let band: Vec<usize> = (0..chosen.len()).filter(|&row| near[row]).map(|row| first + row).collect();
        Ok((chosen.iter().filter(|&&chosen| chosen).count() as i64, band))
    })?;
    let mut certain = [bands.iter().map(|band| band.0).sum()];
    workers.cluster.sum(&mut certain)?;
    let band = memory::collect(bands.iter().flat_map(|band| &band.1).map(|&row| (row, 0)))?;
    let drawn = stratified(workers, key, &band, 1, |_| {
        wanted.saturating_sub(certain[0] as usize)
    })?;
    for ((row, _), drawn) in band.into_iter().zip(drawn) {
        chosen[row - first_row] = drawn;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::threads::Team;

    #[test]
    fn a_subsample_is_the_rows_with_the_lowest_draws() {
        let team = Team::new(1, None);
        for (seed, (total, wanted)) in [(1, 1), (10, 3), (500, 499), (40_000, 1), (40_000, 17_000)]
            .into_iter()
            .enumerate()
        {
            let key = Key::new(seed as u64);
            let mut chosen = vec![true; total];
            subsample(Workers::local(&team), key, (0, total), wanted, &mut chosen).unwrap();
            let mut rows: Vec<usize> = (0..total).collect();
            rows.sort_by_key(|&row| draw(key, row));
            assert!(
                rows.iter()
                    .enumerate()
                    .all(|(place, &row)| chosen[row] == (place < wanted))
            );
        }
    }
}
