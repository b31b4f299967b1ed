//! Groups of features stored row by row, for building histograms over a node's rows.

use super::bundle::{Bundle, bundle};
use super::column::{Columns, even_runs};
use crate::threads::Team;
use crate::{Result, memory};
use std::borrow::Cow;
use std::ops::Range;

/// The most bytes in a row of a [`DenseGroup`]: half a cache line.
pub const GROUP_WIDTH: usize = 32;
/// The entries of a [`SparseGroup`] that are read at once.
pub const SPARSE_GROUP: usize = 8;
/// Sparse groups aim at histograms of this many cells, which fit the second-level cache.
const SPARSE_CELLS: usize = 1 << 15;

/// Where one feature lies in a histogram: a cell for each code.
pub struct Slot {
    /// The feature.
    pub feature: u32,
    /// The code of the rows that a sparse group does not store.
    pub usual: Option<u32>,
    first: usize,
    codes: usize,
}

impl Slot {
    /// Its cells, the last of them for missing values.
    pub fn cells(&self) -> Range<usize> {
        self.first..self.first + self.codes
    }

    fn lay_out(table: &Columns, features: impl Iterator<Item = u32>) -> Result<Vec<Slot>> {
        let mut next = 0;
        let slot = |feature| {
            let codes = table.codes(feature);
            next += codes;
            Slot {
                feature,
                usual: table.column(feature).usual(),
                first: next - codes,
                codes,
            }
        };
        memory::collect(features.map(slot))
    }
}

/// Up to [`GROUP_WIDTH`] bytes for each row.
pub struct DenseGroup {
    /// Row by row, and then [`GROUP_WIDTH`] bytes so that any row can be read whole.
    pub bytes: Vec<u8>,
    /// In place of `bytes`, where a second copy of the codes would cost too much: each byte of every
    /// row. It is empty for a byte of one feature, whose column holds it.
    pub apart: Vec<Vec<u8>>,
    /// The distance between rows.
    pub stride: usize,
    /// For each byte of a row, and each feature in it, the code for each value of the byte.
    pub columns: Vec<Vec<Vec<u8>>>,
    /// The features, in that order.
    pub slots: Vec<Slot>,
}

impl DenseGroup {
    pub(super) fn pack(
        team: &Team<'_>,
        table: &Columns,
        features: &[u32],
        by_row: bool,
    ) -> Result<Vec<Self>> {
        let mut bundles = bundle(team, table, features)?;
        let runs = even_runs(&bundles, bundles.len().div_ceil(GROUP_WIDTH), |_| 1);
        let mut groups = team.map(runs, |bundles| {
            let stride = bundles.len().next_power_of_two();
            let members = bundles.iter().map(|bundle| &bundle.members);
            let codes_of =
                |members: &Vec<(u32, Vec<u8>)>| members.iter().map(|m| m.1.clone()).collect();
            let bytes = by_row.then(|| Self::interleave(team, table, bundles, stride));
            Ok(DenseGroup {
                bytes: bytes.transpose()?.unwrap_or_default(),
                apart: Vec::new(),
                stride,
                columns: members.clone().map(codes_of).collect(),
                slots: Slot::lay_out(table, members.flatten().map(|member| member.0))?,
            })
        })?;
        let mut bytes = bundles.drain(..).map(|bundle| match bundle.bytes {
            Cow::Owned(bytes) => bytes,
            Cow::Borrowed(_) => Vec::new(),
        });
        for group in groups.iter_mut().filter(|_| !by_row) {
            group.apart = bytes.by_ref().take(group.columns.len()).collect();
        }
        Ok(groups)
    }

    fn interleave(
        team: &Team<'_>,
        table: &Columns,
        bundles: &[Bundle<'_>],
        stride: usize,
    ) -> Result<Vec<u8>> {
        const BLOCK: usize = 1024;
        let mut bytes = memory::filled(table.rows * stride + GROUP_WIDTH, 0)?;
        let stretches = bytes[..table.rows * stride].chunks_mut(16 * BLOCK * stride);
        team.for_each(stretches.enumerate(), |(stretch, rows)| {
            for (block, rows) in rows.chunks_mut(BLOCK * stride).enumerate() {
                for (column, bundle) in bundles.iter().enumerate() {
                    let codes = &bundle.bytes[(16 * stretch + block) * BLOCK..];
                    for (row, &code) in rows.chunks_exact_mut(stride).zip(codes) {
                        row[column] = code;
                    }
                }
            }
            Ok(())
        })?;
        Ok(bytes)
    }
}

/// For each row, the histogram cells of its stored codes.
pub struct SparseGroup {
    /// Where each row's cells start, and then where the last row's end. Empty if every row has a
    /// cell for each feature.
    pub offsets: Vec<usize>,
    /// The cells of every row, and then [`SPARSE_GROUP`] more.
    pub cells: Vec<u32>,
    /// The features.
    pub slots: Vec<Slot>,
}

impl SparseGroup {
    pub(super) fn pack(team: &Team<'_>, table: &Columns, features: &[u32]) -> Result<Vec<Self>> {
        let cells: usize = features.iter().map(|&feature| table.codes(feature)).sum();
        let entries: usize = features.iter().map(|&f| table.column(f).stored()).sum();
        // Each group costs a visit to every row, so it must have a few entries there.
        let groups = (cells.div_ceil(SPARSE_CELLS))
            .min(entries / (4 * table.rows).max(1))
            .max(cells.div_ceil(1 << 30));
        let runs = even_runs(features, groups, |&feature| table.codes(feature));
        team.map(runs, |features| Self::transpose(team, table, features))
    }

    fn transpose(team: &Team<'_>, table: &Columns, features: &[u32]) -> Result<Self> {
        let slots = Slot::lay_out(table, features.iter().copied())?;
        if slots.iter().all(|slot| slot.usual.is_none()) {
            let mut cells = memory::table(table.rows, slots.len(), 0)?;
            for (index, slot) in slots.iter().enumerate() {
                team.check()?;
                table.column(slot.feature).for_each(|row, code| {
                    cells[row as usize * slots.len() + index] = slot.first as u32 + code
                });
            }
            return Ok(SparseGroup {
                offsets: Vec::new(),
                cells,
                slots,
            });
        }
        // Counted two places on, so that filling moves each row's end to where it belongs.
        let mut offsets = memory::filled(table.rows + 2, 0)?;
        for &feature in features {
            team.check()?;
            (table.column(feature)).for_each(|row, _| offsets[row as usize + 2] += 1);
        }
        for row in 1..offsets.len() {
            offsets[row] += offsets[row - 1];
        }
        let mut cells = memory::filled(offsets.pop().unwrap_or(0) + SPARSE_GROUP, 0)?;
        for slot in &slots {
            team.check()?;
            table.column(slot.feature).for_each(|row, code| {
                let next = &mut offsets[row as usize + 1];
                cells[*next] = slot.first as u32 + code;
                *next += 1;
            });
        }
        Ok(SparseGroup {
            offsets,
            cells,
            slots,
        })
    }
}
