//! Sends rows to the two sides of a split, in place and keeping their order.

use super::search::Cut;
use crate::binning::{Binner, Column};
use crate::model::Rule;
use crate::simd::vectorized;
use crate::{Result, memory};
use fearless_simd::{prelude::*, u8x64};

/// Rows whose sides are looked up before any is moved, so that the look-ups' cache misses overlap.
const BATCH: usize = 1024;
/// The most lanes that a vector store may write past the rows it moves.
const OVERRUN: usize = 16;

/// A split, in terms of codes.
pub struct Route {
    /// The feature.
    pub feature: u32,
    /// 1 for each code that goes left. Empty for a numeric feature of more than 256 codes.
    table: Vec<u8>,
    /// The last numeric code that goes left.
    last_left: u32,
    missing: u32,
    /// Where missing values go, once that is known.
    pub missing_left: Option<bool>,
}

/// One thread's buffers.
pub struct Scratch {
    spill: Vec<u32>,
    /// The sides of a stretch of a sparse column's rows.
    spread: Vec<u8>,
}

impl Scratch {
    pub fn new() -> Result<Self> {
        Ok(Scratch {
            spill: Vec::new(),
            spread: Vec::new(),
        })
    }
}

/// Lengthens a scratch buffer, whose contents do not matter.
fn at_least<T: Copy + Default>(buffer: &mut Vec<T>, len: usize) -> Result<&mut [T]> {
    if buffer.len() < len {
        *buffer = memory::filled(len, T::default())?;
    }
    Ok(&mut buffer[..len])
}

impl Route {
    /// The route of a cut, and the same rule in terms of the caller's values.
    pub(super) fn new(
        feature: u32,
        binner: &Binner,
        cut: &Cut,
        missing_left: Option<bool>,
    ) -> Result<(Self, Rule)> {
        let tabled = binner.codes() <= 256 || matches!(cut, Cut::Bins(_));
        let mut route = Route {
            feature,
            table: memory::filled(if tabled { binner.codes().max(256) } else { 0 }, 0)?,
            last_left: 0,
            missing: binner.bins() as u32,
            missing_left: None,
        };
        let rule = match cut {
            &Cut::Between(left, right) => {
                let threshold;
                (threshold, route.last_left) = binner.threshold(left, right);
                let left = route.table.iter_mut().take(route.last_left as usize + 1);
                left.for_each(|side| *side = 1);
                Rule::AtMost(threshold)
            }
            Cut::Bins(bins) => {
                bins.iter().for_each(|&bin| route.table[bin as usize] = 1);
                Rule::Levels(memory::collect(bins.iter().map(|&bin| binner.level(bin)))?.into())
            }
        };
        if let Some(left) = missing_left {
            route.send_missing(left);
        }
        Ok((route, rule))
    }

    /// Settles where missing values go.
    pub fn send_missing(&mut self, left: bool) {
        self.missing_left = Some(left);
        if let Some(side) = self.table.get_mut(self.missing as usize) {
            *side = left.into();
        }
    }

    #[inline(always)]
    fn side(&self, code: u32) -> u8 {
        let missing_left = self.missing_left == Some(true);
        let by_order = (code <= self.last_left) | (missing_left & (code == self.missing));
        self.table
            .get(code as usize)
            .copied()
            .unwrap_or(by_order.into())
    }

    /// Splits ascending rows into those that go left and those that go right.
    pub(super) fn split<'r>(
        &self,
        column: &Column,
        rows: &'r mut [u32],
        scratch: &mut Scratch,
    ) -> Result<[&'r mut [u32]; 2]> {
        let spill = &mut scratch.spill;
        match (column, self.table.first_chunk::<256>()) {
            (Column::Bytes(codes), Some(table)) => {
                let codes = &codes[..];
                split(rows, spill, move |row| {
                    table[usize::from(codes[row as usize])]
                })
            }
            (
                Column::Sparse {
                    rows: stored,
                    codes,
                    usual,
                },
                _,
            ) if is_packed(rows) => {
                let (first, last) = (rows[0], rows[rows.len() - 1]);
                let spread = at_least(&mut scratch.spread, (last - first) as usize + 1)?;
                spread.fill(self.side(*usual));
                let from = stored.partition_point(|&row| row < first);
                let within = stored[from..].iter().take_while(|&&row| row <= last);
                for (&row, &code) in within.zip(&codes[from..]) {
                    spread[(row - first) as usize] = self.side(code);
                }
                split(rows, spill, |row| spread[(row - first) as usize])
            }
            _ => split(rows, spill, |row| self.side(column.code(row))),
        }
    }
}

/// Whether rows lie close enough that laying out their whole stretch beats searching for each.
fn is_packed(rows: &[u32]) -> bool {
    matches!(rows, [first, .., last] if ((last - first) as usize) < 128 * rows.len())
}

/// Splits rows into those that `mask` holds and the others.
pub fn split_by_mask<'r>(rows: &'r mut [u32], mask: &[bool]) -> Result<[&'r mut [u32]; 2]> {
    split(rows, &mut Vec::new(), |row| mask[row as usize].into())
}

fn split<'r>(
    rows: &'r mut [u32],
    spill: &mut Vec<u32>,
    goes_left: impl Fn(u32) -> u8,
) -> Result<[&'r mut [u32]; 2]> {
    let spill = at_least(spill, rows.len() + OVERRUN)?;
    let mut sides = [0; BATCH];
    let mut kept = 0;
    for first in (0..rows.len()).step_by(BATCH) {
        let sides = &mut sides[..BATCH.min(rows.len() - first)];
        let (side_octets, side_tail) = sides.as_chunks_mut::<8>();
        let (octets, tail) = rows[first..].split_at(8 * side_octets.len());
        for (sides, rows) in side_octets.iter_mut().zip(octets.as_chunks::<8>().0) {
            for lane in 0..8 {
                sides[lane] = goes_left(rows[lane]);
            }
        }
        side_tail
            .iter_mut()
            .zip(tail)
            .for_each(|(side, &row)| *side = goes_left(row));
        kept = move_batch(rows, spill, sides, first, kept);
    }
    let (left, right) = rows.split_at_mut(kept);
    right.copy_from_slice(&spill[..right.len()]);
    Ok([left, right])
}

/// Moves the rows from `first` on: the left ones to `rows[kept..]` and the right ones to the spill.
/// Returns the new `kept`.
fn move_batch(
    rows: &mut [u32],
    spill: &mut [u32],
    sides: &[u8],
    first: usize,
    kept: usize,
) -> usize {
    vectorized!(simd => move_rows(simd, rows, spill, sides, first, kept))
}

#[inline(always)]
fn move_rows<S: Simd>(
    simd: S,
    rows: &mut [u32],
    spill: &mut [u32],
    mut sides: &[u8],
    mut next: usize,
    mut kept: usize,
) -> usize {
    let width = S::u32s::LEN;
    // Compressing four lanes is no faster than moving them one by one.
    while let Some((group, rest)) = sides.split_first_chunk().filter(|_| width > 4) {
        let mut lefts = u8x64::load_array_ref(simd, group).simd_eq(1).to_bitmask();
        for _ in 0..64 / width {
            let vector = S::u32s::from_slice(simd, &rows[next..next + width]);
            let mask = S::mask32s::from_bitmask(simd, lefts);
            vector
                .compress(mask)
                .store_slice(&mut rows[kept..kept + width]);
            vector
                .compress(!mask)
                .store_slice(&mut spill[next - kept..][..width]);
            kept += (lefts & ((1 << width) - 1)).count_ones() as usize;
            next += width;
            lefts >>= width;
        }
        sides = rest;
    }
    for &side in sides {
        let row = rows[next];
        rows[kept] = row;
        spill[next - kept] = row;
        kept += usize::from(side);
        next += 1;
    }
    kept
}
