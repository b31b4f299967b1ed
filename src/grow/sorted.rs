//! A node's share of the sorted lists: partitioning it, and summing it into bins for the scan.

use super::cell::{Cell, SLACK, add, subtract};
use super::search::Bins;
use super::sift::split;
use crate::binning::{Entry, SortedLists, code_of, row_of};
use crate::simd::vectorized;
use crate::{Result, memory};
use std::cmp::Ordering;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

/// A feature, and the node's stored rows in order of its code.
pub type List<'l> = (u32, &'l mut [Entry]);

/// For each row, 1 if it went to its node's first child. Nodes on different threads own different rows.
pub struct Sides(Vec<AtomicU8>);

impl Sides {
    pub fn new(rows: usize) -> Result<Self> {
        memory::collect((0..rows).map(|_| AtomicU8::new(0))).map(Sides)
    }

    /// Notes the child of some rows, if there are lists that need to know.
    pub fn mark(&self, rows: &[u32], child: u8) {
        if !self.0.is_empty() {
            let sides = &self.0[..];
            rows.iter()
                .for_each(|&row| sides[row as usize].store(child, Relaxed));
        }
    }
}

/// Copies the entries of the rows in the bag, as the root's lists.
pub fn of_root<'l>(
    lists: &SortedLists,
    bag: Option<&[bool]>,
    mut copy: &'l mut [Entry],
) -> Vec<List<'l>> {
    let mut source = &lists.entries[..];
    let list = |&(feature, len): &(u32, usize)| {
        let (source, copy) = (source.split_off(..len)?, copy.split_off_mut(..len)?);
        let Some(bag) = bag else {
            copy.copy_from_slice(source);
            return Some((feature, copy));
        };
        let mut kept = 0;
        for &entry in source {
            copy[kept] = entry;
            kept += usize::from(bag[row_of(entry)]);
        }
        Some((feature, &mut copy[..kept]))
    };
    lists.features.iter().filter_map(list).collect()
}

/// The code of each bin of a list: a bin for each entry, and one for the rows that it lacks.
#[derive(Clone, Copy)]
pub struct Codes<'a> {
    list: &'a [Entry],
    /// That last bin's place and code.
    usual: (usize, u32),
}

impl Codes<'_> {
    pub fn of(&self, bin: usize) -> u32 {
        match bin.cmp(&self.usual.0) {
            Ordering::Less => code_of(self.list[bin]),
            Ordering::Equal => self.usual.1,
            Ordering::Greater => code_of(self.list[bin - 1]),
        }
    }
}

/// One thread's buffers, as long as the longest list yet.
#[derive(Default)]
pub struct Scratch<const N: usize> {
    spill: Vec<Entry>,
    cumulative: Vec<Cell<N>>,
}

impl<const N: usize> Scratch<N> {
    /// Splits a list between the children, keeping its order.
    pub fn partition<'l>(
        &mut self,
        list: &'l mut [Entry],
        sides: &Sides,
    ) -> Result<[&'l mut [Entry]; 2]> {
        let sides = &sides.0[..];
        split(list, &mut self.spill, move |entry| {
            sides[row_of(entry)].load(Relaxed)
        })
    }

    /// The running sums of a list. The node's rows that it lacks have the `usual` code.
    pub fn bins<'a>(
        &'a mut self,
        list: &'a [Entry],
        cells: &[Cell<N>],
        total: Cell<N>,
        usual: Option<u32>,
        missing: u32,
    ) -> Result<Bins<'a, N>> {
        if self.cumulative.len() <= list.len() + SLACK {
            self.cumulative = memory::filled(list.len() + 1 + SLACK, [0; N])?;
        }
        let below = |code: u32| match list {
            [first, ..] if code_of(*first) >= code => 0,
            [.., last] if code_of(*last) < code => list.len(),
            _ => list.partition_point(|&entry| code_of(entry) < code),
        };
        let place = usual.map_or(list.len(), below);
        let (low, high) = self.cumulative.split_at_mut(place);
        let sum = running_sums([0; N], &list[..place], cells, low);
        if usual.is_some() {
            high[0] = sum;
            let unstored = subtract(
                total,
                running_sums(sum, &list[place..], cells, &mut high[1..]),
            );
            let from_usual = &mut high[..=list.len() - place];
            vectorized!(_ => from_usual.iter_mut().for_each(|cell| *cell = add(*cell, unstored)));
        }
        Ok(Bins {
            cumulative: &self.cumulative,
            len: below(missing) + usize::from(usual.is_some_and(|usual| usual != missing)),
            codes: Some(Codes {
                list,
                usual: (place, usual.unwrap_or(missing)),
            }),
        })
    }
}

/// Writes the running sum at each entry, and returns the last. No cut can part equal codes, so a
/// run of them shows as empty bins and then a full one.
fn running_sums<const N: usize>(
    start: Cell<N>,
    entries: &[Entry],
    cells: &[Cell<N>],
    out: &mut [Cell<N>],
) -> Cell<N> {
    const STRETCH: usize = 64;
    let mut sum = start;
    for (out, &entry) in out.iter_mut().zip(entries) {
        sum = add(sum, cells[row_of(entry)]);
        *out = sum;
    }
    let successors = entries.get(1..).unwrap_or_default();
    let is_tie = |(&entry, &next): (&Entry, &Entry)| code_of(entry ^ next) == 0;
    vectorized!(_ => for (stretch, pair) in entries.chunks(STRETCH).zip(successors.chunks(STRETCH)).enumerate() {
        let pairs = pair.0.iter().zip(pair.1);
        if pairs.clone().map(|(entry, next)| (entry ^ next) >> 32).min() == Some(0) {
            let first = stretch * STRETCH;
            let mut shown = first.checked_sub(1).map_or(start, |before| out[before]);
            for (out, pair) in out[first..].iter_mut().zip(pairs) {
                let hidden = -i64::from(is_tie(pair));
                shown = std::array::from_fn(|lane| shown[lane] & hidden | out[lane] & !hidden);
                *out = shown;
            }
        }
    });
    sum
}
