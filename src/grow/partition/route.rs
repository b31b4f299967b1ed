//! Sends rows to the two sides of a split, in place and keeping their order.

use super::stable::stable_partition;
use crate::binning::{BinColumn, BinMapper};
use crate::memory::at_least;
use crate::model::Rule;
use crate::{Result, memory};

/// Which present values go left.
pub enum Cut {
    /// Those up to the first code. The second is the next that the node holds, if any.
    Between(u32, Option<u32>),
    /// These codes of a categorical feature, ascending.
    Bins(Vec<u32>),
}

/// A split, in terms of codes.
pub struct Route {
    /// The feature.
    pub feature: u32,
    /// For a categorical feature, 1 for each code that goes left.
    table: Vec<u8>,
    /// The last numeric code that goes left.
    last_left: u32,
    missing: u32,
    /// Where missing values go, once that is known.
    pub missing_left: Option<bool>,
}

/// One thread's buffers.
#[derive(Default)]
pub struct Scratch {
    spill: Vec<u32>,
    /// The sides of a stretch of a sparse column's rows.
    spread: Vec<u8>,
}

impl Route {
    /// The route of a cut, and the same rule in terms of the caller's values.
    pub fn new(
        feature: u32,
        mapper: &BinMapper,
        cut: &Cut,
        missing_left: Option<bool>,
    ) -> Result<(Self, Rule)> {
        let codes = if let Cut::Bins(_) = cut {
            mapper.codes()
        } else {
            0
        };
        let mut route = Route {
            feature,
            table: memory::filled(codes, 0)?,
            last_left: 0,
            missing: mapper.bins() as u32,
            missing_left: None,
        };
        let rule = match cut {
            &Cut::Between(left, right) => {
                let threshold;
                (threshold, route.last_left) = mapper.threshold(left, right);
                Rule::AtMost(threshold)
            }
            Cut::Bins(bins) => {
                bins.iter().for_each(|&bin| route.table[bin as usize] = 1);
                Rule::Levels(
                    memory::collect(bins.iter().filter_map(|&bin| mapper.level(bin)))?.into(),
                )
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
    pub fn split<'r>(
        &self,
        column: &BinColumn,
        rows: &'r mut [u32],
        scratch: &mut Scratch,
    ) -> Result<[&'r mut [u32]; 2]> {
        let spill = &mut scratch.spill;
        match column {
            BinColumn::Bytes(codes) => {
                let mut table = [0; 256];
                match self.table.len() {
                    0 => table[..=self.last_left as usize].fill(1),
                    codes => table[..codes].copy_from_slice(&self.table),
                }
                table[self.missing as usize] = self.side(self.missing);
                let table = &table;
                let codes = &codes[..];
                stable_partition(rows, spill, move |row| {
                    table[usize::from(codes[row as usize])]
                })
            }
            BinColumn::Sparse {
                rows: stored,
                codes,
                usual,
            } if is_packed(rows) => {
                let (first, last) = (rows[0], rows[rows.len() - 1]);
                let spread = at_least(&mut scratch.spread, (last - first) as usize + 1)?;
                spread.fill(self.side(*usual));
                let from = stored.partition_point(|&row| row < first);
                let within = stored[from..].iter().take_while(|&&row| row <= last);
                for (&row, &code) in within.zip(&codes[from..]) {
                    spread[(row - first) as usize] = self.side(code);
                }
                stable_partition(rows, spill, |row| spread[(row - first) as usize])
            }
            _ => stable_partition(rows, spill, |row| self.side(column.code(row))),
        }
    }
}

/// Whether rows lie close enough that laying out their whole stretch beats searching for each.
fn is_packed(rows: &[u32]) -> bool {
    matches!(rows, [first, .., last] if ((last - first) as usize) < 128 * rows.len())
}

/// Splits rows into those that `mask` holds and the others.
pub fn split_by_mask<'r>(rows: &'r mut [u32], mask: &[bool]) -> Result<[&'r mut [u32]; 2]> {
    stable_partition(rows, &mut Vec::new(), |row| mask[row as usize].into())
}
