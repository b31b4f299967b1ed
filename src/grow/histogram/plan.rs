//! What one tree's histograms hold of a group of features, and where.

use super::coarse::{COARSE_CELLS, Recoder, can_coarsen, first_code};
use crate::binning::{
    BinColumn, BinnedRows, DenseGroup, FeatureGroup, GROUP_WIDTH, Slot, SparseGroup,
};
use crate::{Result, memory};
use std::ops::Range;

/// How finely a tree searches a feature.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Resolution {
    /// Not at all.
    Skipped,
    /// At every 16th edge, from this one below 16. It must be a feature that [`can_coarsen`].
    Coarse(u8),
    /// At every edge.
    Full,
}

/// A searched feature of a dense group.
pub struct DenseSlot {
    pub feature: u32,
    /// Its cells in the histogram, the last of them for missing values.
    pub cells: Range<usize>,
    /// The shift of its coarse bins, if it has those.
    pub shift: Option<u8>,
}

/// A byte that is counted in each row. Its features have the next slots.
pub enum Counter<'a> {
    /// One feature's code.
    Code,
    /// Stands for some features' codes, which these list for each of its values.
    Bundle(Vec<&'a [u8]>),
    /// The coarse codes of this many features, one or two, in its low and high half.
    Coarse(usize),
}

pub struct DensePlan<'a> {
    /// Row by row, and then [`GROUP_WIDTH`] bytes so that any row can be read whole.
    pub bytes: &'a [u8],
    pub stride: usize,
    /// In place of `bytes`, for a group that is not stored by row: each searched byte, with its place.
    pub apart: Vec<(usize, &'a [u8])>,
    pub slots: Vec<DenseSlot>,
    pub counters: Vec<Counter<'a>>,
    /// Turns a stored row into the counted bytes, unless it is those already.
    pub recoder: Option<Recoder>,
}

pub struct SparsePlan<'a> {
    /// As in a [`SparseGroup`].
    pub offsets: &'a [usize],
    pub cells: &'a [u32],
    pub slots: &'a [Slot],
    /// For each cell, 1 if its feature is searched. Empty if all are.
    pub searched: Vec<u8>,
    /// Whether `cells` holds only those.
    pub is_filtered: bool,
}

/// One group of features, as one tree sees it.
#[allow(clippy::large_enum_variant, reason = "a tree has few, mostly dense")]
pub enum GroupPlan<'a> {
    Dense(DensePlan<'a>),
    Sparse(SparsePlan<'a>),
    /// It has no histogram.
    None,
}

impl<'a> GroupPlan<'a> {
    pub fn new(
        binned: &'a BinnedRows,
        group: &'a FeatureGroup,
        resolution: &dyn Fn(u32) -> Resolution,
    ) -> Result<Self> {
        let is_skipped = |feature| resolution(feature) == Resolution::Skipped;
        Ok(match group {
            _ if group.slots().iter().all(|slot| is_skipped(slot.feature)) => GroupPlan::None,
            FeatureGroup::Dense(group) => {
                GroupPlan::Dense(DensePlan::new(binned, group, resolution))
            }
            FeatureGroup::Sparse(SparseGroup {
                offsets,
                cells,
                slots,
            }) => {
                let mut searched = Vec::new();
                for slot in slots.iter().filter(|slot| is_skipped(slot.feature)) {
                    memory::resize(&mut searched, group.cells(), 1)?;
                    searched[slot.cells()].fill(0);
                }
                GroupPlan::Sparse(SparsePlan {
                    offsets,
                    cells,
                    slots,
                    searched,
                    is_filtered: false,
                })
            }
            FeatureGroup::Sorted(_) => GroupPlan::None,
        })
    }

    /// The cells in one of its histograms.
    pub fn cells(&self) -> usize {
        match self {
            GroupPlan::Dense(plan) => plan.slots.last().map_or(0, |slot| slot.cells.end),
            GroupPlan::Sparse(plan) => plan.slots.last().map_or(0, |slot| slot.cells().end),
            GroupPlan::None => 0,
        }
    }

    /// Each searched feature, with its cells.
    pub fn slots(&self) -> Result<Vec<(u32, Range<usize>)>> {
        match self {
            GroupPlan::Dense(plan) => memory::collect(
                plan.slots
                    .iter()
                    .map(|slot| (slot.feature, slot.cells.clone())),
            ),
            GroupPlan::Sparse(plan) => {
                let all = plan.slots.iter().map(|slot| (slot.feature, slot.cells()));
                memory::collect(all.filter(|slot| plan.searched.get(slot.1.start) != Some(&0)))
            }
            GroupPlan::None => Ok(Vec::new()),
        }
    }
}

impl<'a> DensePlan<'a> {
    fn new(
        binned: &'a BinnedRows,
        group: &'a DenseGroup,
        resolution: &dyn Fn(u32) -> Resolution,
    ) -> Self {
        let mut plan = DensePlan {
            bytes: &group.bytes,
            stride: group.stride,
            apart: Vec::new(),
            slots: Vec::new(),
            counters: Vec::new(),
            recoder: None,
        };
        let (mut recoder, mut coarse) = (Recoder::default(), Vec::with_capacity(GROUP_WIDTH));
        let mut slots = &group.slots[..];
        for (place, members) in group.columns.iter().enumerate() {
            let slots = slots.split_off(..members.len()).unwrap_or_default();
            let (mut codes, were_coarse) = (Vec::new(), coarse.len());
            for (slot, own_codes) in slots.iter().zip(members) {
                match resolution(slot.feature) {
                    Resolution::Skipped => {}
                    Resolution::Coarse(shift) => {
                        debug_assert!(can_coarsen(slot.cells().len()) && members.len() == 1);
                        recoder.coarsen(place, shift, slot.cells().len() as u32 - 1);
                        coarse.push((place, slot.feature, shift));
                    }
                    Resolution::Full => {
                        plan.add_slot(slot.feature, slot.cells().len(), None);
                        codes.push(&own_codes[..]);
                    }
                }
            }
            if let (Some(own), BinColumn::Bytes(column)) =
                (group.apart.get(place), binned.column(slots[0].feature))
                && (!codes.is_empty() || coarse.len() > were_coarse)
            {
                plan.apart
                    .push((place, if own.is_empty() { column } else { own }));
            }
            if !codes.is_empty() {
                recoder.pack(plan.counters.len(), &[place]);
                let is_alone = members.len() == 1;
                plan.counters.push(if is_alone {
                    Counter::Code
                } else {
                    Counter::Bundle(codes)
                });
            }
        }
        for pair in coarse.chunks(2) {
            recoder.pack(
                plan.counters.len(),
                &Vec::from_iter(pair.iter().map(|one| one.0)),
            );
            plan.counters.push(Counter::Coarse(pair.len()));
            for &(_, feature, shift) in pair {
                plan.add_slot(feature, COARSE_CELLS, Some(shift));
            }
        }
        let is_whole = coarse.is_empty() && plan.counters.len() == group.columns.len();
        plan.recoder = (!is_whole).then_some(recoder);
        plan
    }

    /// The counted byte that holds a feature, and a code of the feature for each of its values. All
    /// codes that share a value lie on one side of any cut that the tree can make.
    pub fn locate(&self, feature: u32, missing: u32) -> Option<(usize, [u8; 256])> {
        let mut slot = self.slots.iter().position(|slot| slot.feature == feature)?;
        let shift = self.slots[slot].shift.unwrap_or(0);
        for (place, counter) in self.counters.iter().enumerate() {
            let mut codes = [0; 256];
            match counter {
                Counter::Code if slot == 0 => codes = std::array::from_fn(|byte| byte as u8),
                Counter::Bundle(members) if slot < members.len() => {
                    codes[..members[slot].len()].copy_from_slice(members[slot])
                }
                &Counter::Coarse(features) if slot < features => {
                    let mut by_bin: [u8; COARSE_CELLS] =
                        std::array::from_fn(|bin| first_code(bin, shift).min(missing - 1) as u8);
                    by_bin[COARSE_CELLS - 1] = missing as u8;
                    codes = std::array::from_fn(|byte| by_bin[(byte >> (4 * slot)) % COARSE_CELLS]);
                }
                Counter::Code => {
                    slot -= 1;
                    continue;
                }
                Counter::Bundle(members) => {
                    slot -= members.len();
                    continue;
                }
                Counter::Coarse(features) => {
                    slot -= features;
                    continue;
                }
            }
            return Some((place, codes));
        }
        None
    }

    /// Puts together some rows of a group that is not stored by row.
    #[inline(never)]
    pub fn assemble(&self, rows: &[u32], out: &mut [[u8; GROUP_WIDTH]]) {
        // Four bytes at a time share the work of finding the row.
        let (fours, rest) = self.apart.as_chunks::<4>();
        for four in fours {
            let len = four[0].1.len();
            let four = four.map(|(place, bytes)| (place % GROUP_WIDTH, &bytes[..len]));
            for (out, &row) in out.iter_mut().zip(rows) {
                let bytes = four.map(|column| column.1[row as usize]);
                (four.iter().zip(bytes)).for_each(|(column, byte)| out[column.0] = byte);
            }
        }
        for &(place, bytes) in rest {
            for (out, &row) in out.iter_mut().zip(rows) {
                out[place % GROUP_WIDTH] = bytes[row as usize];
            }
        }
    }

    fn add_slot(&mut self, feature: u32, cells: usize, shift: Option<u8>) {
        let first = self.slots.last().map_or(0, |slot| slot.cells.end);
        self.slots.push(DenseSlot {
            feature,
            cells: first..first + cells,
            shift,
        });
    }
}
