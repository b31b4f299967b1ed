//! A node's share of the sorted lists: partitioning it, and summing it into bins for the scan.

use super::cell::{Cell, SLACK, add, subtract};
use super::search::Bins;
use crate::binning::{Entry, SortedLists};
use crate::{Result, memory};
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

/// A feature, and the node's stored rows in order of its code.
pub type List<'l> = (u32, &'l mut [Entry]);

/// For each row, which child of its node it went to. Nodes on different threads own different rows.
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
            kept += usize::from(bag[entry.row as usize]);
        }
        Some((feature, &mut copy[..kept]))
    };
    lists.features.iter().filter_map(list).collect()
}

/// One thread's buffers, as long as the longest list yet.
#[derive(Default)]
pub struct Scratch<const N: usize> {
    spill: Vec<Entry>,
    cumulative: Vec<Cell<N>>,
    codes: Vec<u32>,
}

impl<const N: usize> Scratch<N> {
    /// Makes room for a list.
    pub fn fit(&mut self, len: usize) -> Result<()> {
        let len = len + 1 + SLACK;
        if self.codes.len() < len {
            self.spill = memory::filled(len, Entry::default())?;
            self.cumulative = memory::filled(len, [0; N])?;
            self.codes = memory::filled(len, 0)?;
        }
        Ok(())
    }

    /// Splits a list between the children, keeping its order.
    pub fn partition<'l>(&mut self, list: &'l mut [Entry], sides: &Sides) -> [&'l mut [Entry]; 2] {
        let (sides, spill) = (&sides.0[..], &mut self.spill[..list.len()]);
        let mut spilled = 0;
        for index in 0..list.len() {
            let entry = list[index];
            list[index - spilled] = entry;
            spill[spilled] = entry;
            spilled += usize::from(sides[entry.row as usize].load(Relaxed));
        }
        let (first, second) = list.split_at_mut(list.len() - spilled);
        second.copy_from_slice(&spill[..spilled]);
        [first, second]
    }

    /// The running sums of a list by code. The node's rows that it lacks have the `usual` code.
    pub fn bins(
        &mut self,
        list: &[Entry],
        cells: &[Cell<N>],
        total: Cell<N>,
        usual: Option<u32>,
        missing: u32,
    ) -> Bins<'_, N> {
        let below_usual = usual.map_or(0, |usual| list.partition_point(|entry| entry.code < usual));
        let (below, above) = list.split_at(below_usual);
        let (mut len, sum) = self.append(0, [0; N], below, cells);
        let place = len;
        if let Some(usual) = usual {
            (self.cumulative[len], self.codes[len]) = (sum, usual);
            len += 1;
        }
        let (mut len, stored) = self.append(len, sum, above, cells);
        if usual.is_some() {
            let unstored = subtract(total, stored);
            crate::simd::vectorized!(_ => for cell in &mut self.cumulative[place..len] {
                *cell = add(*cell, unstored);
            });
        }
        len -= usize::from(self.codes[..len].last() == Some(&missing));
        Bins {
            cumulative: &self.cumulative,
            len,
            codes: Some(&self.codes),
        }
    }

    /// Adds a bin for each code in `entries` after the first `len`. Returns the new length and sum.
    fn append(
        &mut self,
        len: usize,
        mut sum: Cell<N>,
        entries: &[Entry],
        cells: &[Cell<N>],
    ) -> (usize, Cell<N>) {
        let Some(first) = entries.first() else {
            return (len, sum);
        };
        let cumulative = &mut self.cumulative[len..][..entries.len()];
        let codes = &mut self.codes[len..][..entries.len()];
        let (mut bin, mut code) = (0, first.code);
        for entry in entries {
            bin += usize::from(entry.code != code);
            code = entry.code;
            sum = add(sum, cells[entry.row as usize]);
            (cumulative[bin], codes[bin]) = (sum, code);
        }
        (len + bin + 1, sum)
    }
}
