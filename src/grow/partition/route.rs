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
    pub table: Vec<u8>,
    /// The last numeric code that goes left.
    pub last_left: u32,
    /// The code of missing values.
    pub missing: u32,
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

    /// 1 if a code goes left.
    #[inline(always)]
    pub fn side(&self, code: u32) -> u8 {
        let missing_left = self.missing_left == Some(true);
        let by_order = (code <= self.last_left) | (missing_left & (code == self.missing));
        self.table
            .get(code as usize)
            .copied()
            .unwrap_or(by_order.into())
    }

    /// [`Route::side`] for each code of a feature that is stored as bytes.
    pub fn sides_of_bytes(&self) -> [u8; 256] {
        let mut sides = [0; 256];
        match self.table.len() {
            0 => sides[..=self.last_left as usize].fill(1),
            codes => sides[..codes].copy_from_slice(&self.table),
        }
        sides[self.missing as usize] = self.side(self.missing);
        sides
    }

    /// Splits ascending rows into those that go left and those that go right. `in_column` gives a
    /// row's place in the column, and keeps their order.
    pub fn split<'r>(
        &self,
        column: &BinColumn,
        rows: &'r mut [u32],
        scratch: &mut Scratch,
        in_column: impl Fn(u32) -> u32,
    ) -> Result<[&'r mut [u32]; 2]> {
        let [first, last] =
            [rows.first(), rows.last()].map(|row| row.map_or(0, |&row| in_column(row)));
        let spill = &mut scratch.spill;
        match column {
            BinColumn::Bytes(codes) => {
                let (sides, codes) = (&self.sides_of_bytes(), &codes[..]);
                stable_partition(rows, spill, move |row| {
                    sides[usize::from(codes[in_column(row) as usize])]
                })
            }
            // Where rows lie close, laying out their whole stretch beats searching for each.
            BinColumn::Sparse {
                rows: stored,
                codes,
                usual,
            } if ((last - first) as usize) < 128 * rows.len() => {
                let spread = at_least(&mut scratch.spread, (last - first) as usize + 1)?;
                spread.fill(self.side(*usual));
                let from = stored.partition_point(|&row| row < first);
                let within = stored[from..].iter().take_while(|&&row| row <= last);
                for (&row, &code) in within.zip(&codes[from..]) {
                    spread[(row - first) as usize] = self.side(code);
                }
                stable_partition(rows, spill, |row| spread[(in_column(row) - first) as usize])
            }
            _ => stable_partition(rows, spill, |row| self.side(column.code(in_column(row)))),
        }
    }
}

impl Scratch {
    /// Splits rows by the side of the first of each one's `stride` bytes.
    pub fn split_by_byte<'r>(
        &mut self,
        rows: &'r mut [u32],
        bytes: &[u8],
        stride: usize,
        sides: &[u8; 256],
    ) -> Result<[&'r mut [u32]; 2]> {
        stable_partition(rows, &mut self.spill, move |row| {
            sides[usize::from(bytes[row as usize * stride])]
        })
    }
}

/// Splits rows into those that `mask` holds and the others.
pub fn split_by_mask<'r>(rows: &'r mut [u32], mask: &[bool]) -> Result<[&'r mut [u32]; 2]> {
    stable_partition(rows, &mut Vec::new(), |row| mask[row as usize].into())
}
