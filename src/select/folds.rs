//! Assigning rows to folds.

use super::options::{Parts, SplitOptions};
use crate::data::{Dataset, Field};
use crate::math::order_key;
use crate::objective::{Queries, positive_rows};
use crate::params::Loss;
use crate::random::Key;
use crate::threads::Team;
use crate::{Error, Result, memory, splits};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// The fold of a row that is trained on in every split.
pub const NEVER_TESTED: i32 = -1;
/// The same among rows in time order. One such row puts all folds in that order: a split then trains
/// only on the rows before its test rows.
pub const PAST: i32 = -2;

/// The child of the seed's key that shuffles rows. A fit's stages use the numbers from 0.
const SHUFFLE_KEY: u64 = u64::MAX - 1;
/// A few milliseconds of sorting.
const SORTED_AT_ONCE: usize = 1 << 16;

/// For each row, the number of the split that tests it, or [`NEVER_TESTED`] or [`PAST`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Folds(pub(super) Vec<i32>);

impl Folds {
    /// The caller's own folds for these data.
    pub fn given(data: &Dataset<'_>, folds: &[i32]) -> Result<Self> {
        let (len, rows) = (folds.len(), data.rows());
        if len != rows {
            return Err(Error::Argument(format!(
                "folds has {len} values, but the data has {rows} rows"
            )));
        }
        if let Some(row) = folds.iter().position(|&fold| fold < PAST) {
            return Err(Error::Argument(format!(
                "the fold of row {row} is {}: expected 0 or more, or for a row that is never tested -1, or -2 in time order",
                folds[row]
            )));
        }
        memory::collect(folds.iter().copied()).map(Folds)
    }

    /// Splits the rows of positive weight, or their groups if there are any.
    pub fn new(data: &Dataset<'_>, options: &SplitOptions) -> Result<Self> {
        Self::with_team(data, options, &Team::new(1, None))
    }

    /// [`Folds::new`], in parallel and open to cancelling.
    pub(super) fn with_team(
        data: &Dataset<'_>,
        options: &SplitOptions,
        team: &Team<'_>,
    ) -> Result<Self> {
        let rows = weighted_rows(data)?;
        if options.ordered {
            return Self::in_time(data, &rows, options.parts);
        }
        let pick =
            |values: &[f64]| memory::collect(rows.iter().map(|&row| values[row as usize] + 0.0));
        let key = Key::new(options.random_state).child(SHUFFLE_KEY);
        let mut folds = memory::filled(data.rows(), NEVER_TESTED)?;
        if let Some(ids) = data.group() {
            let groups = Queries::new(&pick(ids)?)?;
            for (group, fold) in assign_groups(&groups, options, key)? {
                group
                    .iter()
                    .for_each(|&unit| folds[rows[unit as usize] as usize] = fold);
            }
            return Ok(Folds(folds));
        }
        let fold_at = fold_of_place(options, rows.len(), "rows")?;
        let labels = data.label().filter(|_| options.stratify);
        let targets = data.targets();
        // Rows with the same set of labels are spread evenly.
        let stratum = |labels: &[f64]| match *labels {
            [only] => order_key(only),
            _ => (labels.iter()).fold(0, |hash, label| Key::new(hash).draw(order_key(label + 0.0))),
        };
        // Censored rows sort apart from events, so that each fold gets its share of both.
        let is_censored = |row: u32| {
            data.event()
                .is_some_and(|events| events[row as usize] == 0.0)
        };
        let row_key = |(unit, &row): (usize, &u32)| RowKey {
            label: labels.map_or(0, |labels| {
                let stratum = stratum(&labels[row as usize * targets..][..targets]);
                if is_censored(row) { !stratum } else { stratum }
            }),
            draw: if options.shuffle {
                key.draw(unit as u64)
            } else {
                unit as u64
            },
            row,
        };
        let mut keys = memory::collect(rows.iter().enumerate().map(row_key))?;
        sort(&mut keys, team)?;
        shuffle_rare_labels(&mut keys, options.parts, key, team)?;
        for (place, entry) in keys.iter().enumerate() {
            folds[entry.row as usize] = fold_at(place);
        }
        Ok(Folds(folds))
    }

    /// Blocks of equal size at the end of `rows` or their groups, as in scikit-learn's `TimeSeriesSplit`.
    fn in_time(data: &Dataset<'_>, rows: &[u32], parts: Parts) -> Result<Self> {
        let units = splits::units_in_time(rows, data.group())?;
        let count = units.last().map_or(0, |&last| last as usize + 1);
        let (blocks, size) = match parts {
            Parts::Folds(folds) => (folds, count / (folds + 1)),
            Parts::HoldOut(share) => (1, splits::held_count(share, count)),
        };
        require_units(blocks + 1, count, data.group().map_or("rows", |_| "groups"))?;
        let mut folds = memory::filled(data.rows(), PAST)?;
        for (&row, unit) in rows.iter().zip(units) {
            if let Some(place) = (unit as usize).checked_sub(count - blocks * size) {
                folds[row as usize] = (place / size) as i32;
            }
        }
        Ok(Folds(folds))
    }

    /// Whether a split trains only on the rows before its test rows.
    pub fn is_ordered(&self) -> bool {
        self.0.contains(&PAST)
    }

    /// The caller's own folds, for rows in time order.
    pub(super) fn into_ordered(mut self) -> Result<Self> {
        if let Some(fold) = self.0.first().filter(|&&fold| fold >= 0) {
            return Err(Error::Argument(format!(
                "fold {fold} cannot be tested under ordered=true: no row comes before it. Leave the earliest rows out of all folds"
            )));
        }
        (self.0.iter_mut().filter(|fold| **fold < 0)).for_each(|fold| *fold = PAST);
        Ok(self)
    }

    /// Whether a split has a row on its test side, or else on its training side.
    pub(super) fn has_row(&self, fold: i32, tested: bool) -> impl Fn(usize) -> bool {
        let first_tested = self.0.iter().position(|&own| own == fold);
        let end = (first_tested.filter(|_| self.is_ordered())).unwrap_or(self.0.len());
        move |row| (self.0[row] == fold) == tested && (tested || row < end)
    }

    /// The rows of one side of a split, ascending.
    fn rows_of(&self, fold: i32, tested: bool) -> Result<Vec<u32>> {
        let has_row = self.has_row(fold, tested);
        memory::collect((0..self.0.len() as u32).filter(|&row| has_row(row as usize)))
    }

    /// The fold of each row.
    pub fn as_slice(&self) -> &[i32] {
        &self.0
    }

    /// The folds that hold rows, ascending.
    pub fn numbers(&self) -> Result<Vec<i32>> {
        let mut numbers = memory::collect(self.0.iter().copied().filter(|&fold| fold >= 0))?;
        numbers.sort_unstable();
        numbers.dedup();
        Ok(numbers)
    }

    /// The training rows and the test rows of one split. They share the features of `data`.
    pub fn split<'a>(&self, data: &Dataset<'a>, fold: i32) -> Result<[Dataset<'a>; 2]> {
        self.check(data, fold)?;
        let side = |tested: bool| data.subset(&self.rows_of(fold, tested)?);
        Ok([side(false)?, side(true)?])
    }

    /// The same, for a fit. A custom loss must be shown rows in the places where its caller knows
    /// them, so there each side keeps the other's rows, with no weight.
    pub(super) fn for_loss<'a>(
        &self,
        loss: Loss,
        data: &Dataset<'a>,
        fold: i32,
    ) -> Result<[Dataset<'a>; 2]> {
        if loss != Loss::Custom {
            return self.split(data, fold);
        }
        self.check(data, fold)?;
        let side = |tested: bool| {
            let has_row = self.has_row(fold, tested);
            let weight = |row: usize| {
                f64::from(has_row(row)) * data.weight().map_or(1.0, |weights| weights[row])
            };
            let mut side = data.clone();
            side.set(
                Field::Weight,
                &memory::collect((0..self.0.len()).map(weight))?,
            )?;
            Ok::<_, Error>(side)
        };
        Ok([side(false)?, side(true)?])
    }

    /// Where each row of a split's training side lies in the whole, unless that side has every row.
    pub(super) fn training_places(
        &self,
        side: &Dataset<'_>,
        fold: i32,
    ) -> Result<Option<Vec<u32>>> {
        (side.rows() < self.0.len())
            .then(|| self.rows_of(fold, false))
            .transpose()
    }

    fn check(&self, data: &Dataset<'_>, fold: i32) -> Result<()> {
        let is_scattered = || {
            let is_seen = |&row: &usize| data.weight().is_none_or(|weight| weight[row] > 0.0);
            let mut is_in = (0..self.0.len())
                .filter(is_seen)
                .map(|row| self.0[row] == fold);
            is_in.any(|is_in| is_in) && is_in.any(|is_in| !is_in) && is_in.any(|is_in| is_in)
        };
        let problem = match self.0.iter().filter(|&&own| own == fold).count() {
            _ if fold < 0 => "folds are numbered from 0",
            0 => "no row is in it",
            tested if tested == self.0.len() => "every row is in it, which leaves none to train on",
            _ if !self.is_ordered() => return Ok(()),
            _ if self.0[0] == fold => "under ordered=true, some rows must come before it",
            _ if is_scattered() => "under ordered=true, its rows must be next to each other",
            _ => return Ok(()),
        };
        Err(Error::Argument(format!(
            "fold {fold} cannot be tested: {problem}"
        )))
    }
}

/// The rows of positive weight, ascending.
pub(super) fn weighted_rows(data: &Dataset<'_>) -> Result<Vec<u32>> {
    let all = || memory::collect(0..data.rows() as u32);
    positive_rows(data.weight())?.map_or_else(all, Ok)
}

fn require_units(needed: usize, units: usize, noun: &str) -> Result<()> {
    if units < needed {
        return Err(Error::Data(format!(
            "cannot split the data into {needed} parts: the number of {noun} of positive weight is {units}"
        )));
    }
    Ok(())
}

/// The fold of each place among `units`. Shuffled units go round-robin, so that any stretch of
/// them is shared out evenly; others are cut into blocks.
fn fold_of_place(
    options: &SplitOptions,
    units: usize,
    noun: &str,
) -> Result<impl Fn(usize) -> i32> {
    let SplitOptions { parts, shuffle, .. } = *options;
    let needed = if let Parts::Folds(folds) = parts {
        folds
    } else {
        2
    };
    require_units(needed, units, noun)?;
    Ok(move |place: usize| match parts {
        Parts::Folds(folds) if shuffle => (place % folds) as i32,
        Parts::Folds(folds) => {
            // The first blocks take the units that are left over, as in scikit-learn.
            let (size, longer) = (units / folds, units % folds);
            (place / (size + 1)).max(place.saturating_sub(longer) / size) as i32
        }
        Parts::HoldOut(share) => {
            let tested = splits::held_count(share, units);
            let tested_before = |place: usize| (place * tested + units / 2) / units;
            let is_tested = if shuffle {
                tested_before(place + 1) > tested_before(place)
            } else {
                place >= units - tested
            };
            if is_tested { 0 } else { NEVER_TESTED }
        }
    })
}

/// A row to assign. Rows sort by label, and at random among equal labels.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct RowKey {
    label: u64,
    draw: u64,
    row: u32,
}

/// Sorts half by half, so that a cancel is seen in between.
pub(super) fn sort<T: Ord + Send>(keys: &mut [T], team: &Team<'_>) -> Result<()> {
    if keys.len() <= SORTED_AT_ONCE {
        keys.sort_unstable();
        return Ok(());
    }
    let (low, _, high) = keys.select_nth_unstable(keys.len() / 2);
    team.for_each([low, high], |half| sort(half, team))
}

/// Labels too rare to reach every fold, such as amounts, change places with their neighbours.
fn shuffle_rare_labels(
    mut keys: &mut [RowKey],
    parts: Parts,
    key: Key,
    team: &Team<'_>,
) -> Result<()> {
    let least = match parts {
        Parts::Folds(folds) => folds,
        Parts::HoldOut(share) => (1.0 / share.min(1.0 - share)).ceil() as usize,
    };
    let (key, mut strata) = (key.child(u64::MAX), 0usize);
    while !keys.is_empty() {
        let last = keys[least.min(keys.len()) - 1].label;
        let len = keys.iter().take_while(|entry| entry.label <= last).count();
        let stratum;
        (stratum, keys) = keys.split_at_mut(len);
        stratum.sort_unstable_by_key(|entry| (key.draw(entry.label), entry.draw, entry.row));
        strata += 1;
        if strata.is_multiple_of(SORTED_AT_ONCE) {
            team.check()?;
        }
    }
    Ok(())
}

fn assign_groups<'a>(
    groups: &'a Queries,
    options: &SplitOptions,
    key: Key,
) -> Result<Vec<(&'a [u32], i32)>> {
    let mut groups = memory::collect(groups.iter().filter(|group| !group.is_empty()))?;
    let fold_at = fold_of_place(options, groups.len(), "groups")?;
    let first = |group: &&[u32]| u64::from(group[0]);
    groups.sort_unstable_by_key(|group| {
        if options.shuffle {
            key.draw(first(group))
        } else {
            first(group)
        }
    });
    let (Parts::Folds(folds), true) = (options.parts, options.shuffle) else {
        return memory::collect(
            groups
                .into_iter()
                .enumerate()
                .map(|(place, group)| (group, fold_at(place))),
        );
    };
    // Groups differ in size, so each goes to the fold with the fewest rows so far.
    let mut sizes: BinaryHeap<_> = (0..folds as i32).map(|fold| Reverse((0, fold))).collect();
    memory::collect(groups.into_iter().filter_map(|group| {
        let Reverse((size, fold)) = &mut *sizes.peek_mut()?;
        *size += group.len();
        Some((group, *fold))
    }))
}
