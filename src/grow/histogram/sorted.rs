//! A node's share of the sorted lists: partitioning it, and summing it into bins for the scan.

use super::bins::{Bins, Codes};
use crate::binning::{Entry, SortedLists, code_of, row_of};
use crate::grow::partition::stable_partition;
use crate::grow::stats::{GradStats, SLACK, add};
use crate::simd::vectorized;
use crate::{Result, memory};
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

/// A feature, and the node's rows in order of its code.
pub type List<'l> = (u32, &'l mut [Entry]);

/// For each row, 1 if it went to its node's first child. Nodes on different threads own different rows.
pub struct Sides(Vec<AtomicU8>);

impl Sides {
    pub fn new(rows: usize) -> Result<Self> {
        memory::collect((0..rows).map(|_| AtomicU8::new(0))).map(Sides)
    }

    /// Marks some rows with 1, and all others with 0.
    pub fn mark_only(&self, runs: &[&mut [u32]]) -> &Self {
        self.0.iter().for_each(|side| side.store(0, Relaxed));
        runs.iter().for_each(|run| self.mark(run, 1));
        self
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
    is_searched: impl Fn(u32) -> bool,
    bag: Option<&Sides>,
    mut copy: &'l mut [Entry],
) -> Result<Vec<List<'l>>> {
    let mut source = &lists.entries[..];
    let list = |&(feature, len): &(u32, usize)| {
        let (source, copy) = (source.split_off(..len)?, copy.split_off_mut(..len)?);
        is_searched(feature).then_some(())?;
        let Some(bag) = bag else {
            copy.copy_from_slice(source);
            return Some((feature, copy));
        };
        let mut kept = 0;
        for &entry in source {
            copy[kept] = entry;
            kept += usize::from(bag.0[row_of(entry)].load(Relaxed));
        }
        Some((feature, &mut copy[..kept]))
    };
    memory::collect(lists.features.iter().filter_map(list))
}

/// One thread's buffers, as long as the longest list yet.
#[derive(Default)]
pub struct Scratch<const N: usize> {
    spill: Vec<Entry>,
    cumulative: Vec<GradStats<N>>,
}

impl<const N: usize> Scratch<N> {
    /// Splits a list between the children, keeping its order.
    pub fn partition<'l>(
        &mut self,
        list: &'l mut [Entry],
        sides: &Sides,
    ) -> Result<[&'l mut [Entry]; 2]> {
        let sides = &sides.0[..];
        stable_partition(list, &mut self.spill, move |entry| {
            sides[row_of(entry)].load(Relaxed)
        })
    }

    /// The running sums of a list, with a bin for each entry.
    pub fn bins<'a>(
        &'a mut self,
        list: &'a [Entry],
        cells: &[GradStats<N>],
        missing: u32,
    ) -> Result<Bins<'a, N>> {
        if self.cumulative.len() < list.len() + SLACK {
            self.cumulative = memory::filled(list.len() + SLACK, [0; N])?;
        }
        running_sums(list, cells, &mut self.cumulative);
        let len = match list {
            [.., last] if code_of(*last) == missing => {
                list.partition_point(|&entry| code_of(entry) < missing)
            }
            _ => list.len(),
        };
        Ok(Bins {
            cumulative: &self.cumulative,
            len,
            codes: Codes::InEntries(list),
        })
    }
}

/// Writes the running sum at each entry. No cut can part equal codes, so a run of them shows as
/// empty bins and then a full one.
fn running_sums<const N: usize>(
    entries: &[Entry],
    cells: &[GradStats<N>],
    out: &mut [GradStats<N>],
) {
    const STRETCH: usize = 64;
    let mut sum = [0; N];
    let (octets, tail) = entries.as_chunks::<8>();
    let (out_octets, _) = out.as_chunks_mut::<8>();
    let mut add_up = |entries: &[Entry], out: &mut [GradStats<N>; 8]| {
        for (out, &entry) in out.iter_mut().zip(entries) {
            sum = add(sum, cells[row_of(entry)]);
            *out = sum;
        }
    };
    octets
        .iter()
        .zip(&mut *out_octets)
        .for_each(|(entries, out)| add_up(entries, out));
    add_up(tail, &mut out_octets[octets.len()]);

    let successors = entries.get(1..).unwrap_or_default();
    let stretches = entries.chunks(STRETCH).zip(successors.chunks(STRETCH));
    vectorized!(_ => for (stretch, (entries, successors)) in stretches.enumerate() {
        let gaps = entries.iter().zip(successors).map(|(entry, next)| (entry ^ next) >> 32);
        if gaps.clone().min() == Some(0) {
            for (at, _) in (stretch * STRETCH..).zip(gaps).filter(|(_, gap)| *gap == 0) {
                out[at] = at.checked_sub(1).map_or([0; N], |before| out[before]);
            }
        }
    });
}
