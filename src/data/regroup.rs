//! Copies a sparse selection into clean rows or columns: a parallel counting sort, in the result's
//! own memory.
#![allow(unsafe_code)]

use super::Dtype;
use super::sparse::{Layout, Selection};
use crate::threads::Team;
use crate::{Result, memory};
use std::ops::Range;

/// Entries handled between checks for a cancel, and the fewest worth a task.
const TASK_ENTRIES: usize = 1 << 18;

/// Compressed lanes, each with distinct, ascending indices.
#[derive(Debug)]
pub struct Lanes {
    pub offsets: Vec<usize>,
    pub indices: Vec<u32>,
    pub values: Vec<f64>,
}

/// Room for entries, which several threads fill at distinct slots.
struct Slots {
    indices: *mut u32,
    values: *mut f64,
    len: usize,
}

// SAFETY: `write` is the only access, and its callers use distinct slots.
unsafe impl Sync for Slots {}

impl Slots {
    /// # Safety
    /// No other thread may use this slot.
    #[inline(always)]
    unsafe fn write(&self, slot: usize, index: u32, value: f64) {
        assert!(
            slot < self.len,
            "the sparse matrix changed while it was borrowed"
        );
        // SAFETY: both arrays have room for `len` items.
        unsafe {
            self.indices.add(slot).write(index);
            self.values.add(slot).write(value);
        }
    }
}

/// Cuts `0..len` into runs whose sizes add up to `target` or just over.
fn runs(len: usize, target: usize, size: impl Fn(usize) -> usize) -> Vec<Range<usize>> {
    let (mut runs, mut start, mut total) = (Vec::new(), 0, 0);
    for item in 0..len {
        total += size(item);
        if total >= target || item + 1 == len {
            runs.push(start..item + 1);
            (start, total) = (item + 1, 0);
        }
    }
    runs
}

/// Calls `visit(lane, index, entry)`, in the terms of `layout`, for a run of the selection's lanes.
#[inline(always)]
fn walk(
    selection: &Selection<'_>,
    run: Range<usize>,
    layout: Layout,
    team: &Team<'_>,
    mut visit: impl FnMut(usize, u32, usize),
) -> Result<()> {
    let transposes = layout != selection.matrix.layout;
    let mut unchecked = 0;
    for lane in run {
        let entries = selection.entries(lane);
        unchecked += entries.len() + 1;
        if unchecked >= TASK_ENTRIES {
            team.check()?;
            unchecked = 0;
        }
        selection.visit(entries, |place, entry| {
            let (lane, index) = if transposes {
                (place, lane as u32)
            } else {
                (lane as u32, place)
            };
            visit(lane as usize, index, entry);
        });
    }
    Ok(())
}

/// The selection's cells in lanes of `layout`, in stored order.
fn scatter(selection: &Selection<'_>, layout: Layout, team: &Team<'_>) -> Result<Lanes> {
    let (lanes, _) = layout.orient(selection.rows, selection.cols);
    let size = |lane| selection.entries(lane).len();
    let stored: usize = (0..selection.lanes()).map(size).sum();
    // Each task has a cursor for every lane, so it must have several entries for each as well.
    let target = (stored / team.size() + 1).max(TASK_ENTRIES).max(4 * lanes);
    let mut tasks = team.map(runs(selection.lanes(), target, size), |run| {
        let mut counts = memory::filled(lanes, 0_usize)?;
        walk(selection, run.clone(), layout, team, |lane, _, _| {
            counts[lane] += 1
        })?;
        Ok((run, counts))
    })?;
    let mut offsets = memory::with_capacity(lanes + 1)?;
    let mut len = 0;
    for lane in 0..lanes {
        offsets.push(len);
        for (_, cursors) in &mut tasks {
            len += std::mem::replace(&mut cursors[lane], len);
        }
    }
    offsets.push(len);

    let (mut indices, mut values) = (memory::with_capacity(len)?, memory::with_capacity(len)?);
    let slots = &Slots {
        indices: indices.as_mut_ptr(),
        values: values.as_mut_ptr(),
        len,
    };
    let cells = selection.matrix.values;
    team.for_each(tasks, |(run, mut cursors)| {
        walk(selection, run, layout, team, |lane, index, entry| {
            // SAFETY: this task's cursors pass over just the slots that were counted for it.
            unsafe { slots.write(cursors[lane], index, cells.cell(entry)) };
            cursors[lane] += 1;
        })
    })?;
    // SAFETY: the second walk met the entries that the first counted, so every slot is written.
    unsafe {
        indices.set_len(len);
        values.set_len(len);
    }
    Ok(Lanes {
        offsets,
        indices,
        values,
    })
}

/// Sorts one lane, adds up repeated entries, and puts `finish(index, cell)` in each one's place,
/// dropping it on `None`. Returns how many are left, at the front.
#[inline]
pub fn clean_lane(
    dtype: Dtype,
    indices: &mut [u32],
    cells: &mut [f64],
    finish: impl Fn(u32, f64) -> Option<f64>,
) -> Result<usize> {
    let len = if indices.is_sorted_by(|a, b| a < b) {
        indices.len()
    } else {
        sort_and_add(dtype, indices, cells)?
    };
    let mut kept = 0;
    for entry in 0..len {
        if let Some(value) = finish(indices[entry], cells[entry]) {
            (indices[kept], cells[kept]) = (indices[entry], value);
            kept += 1;
        }
    }
    Ok(kept)
}

fn sort_and_add(dtype: Dtype, indices: &mut [u32], cells: &mut [f64]) -> Result<usize> {
    let mut entries = memory::collect(indices.iter().copied().zip(cells.iter().copied()))?;
    // Ordering repeats by value makes their sum the same however they were stored.
    entries.sort_unstable_by_key(|&(index, cell)| (index, cell.to_bits()));
    entries.dedup_by(|next, sum| {
        let repeats = next.0 == sum.0;
        if repeats {
            sum.1 = dtype.add_cells(sum.1, next.1);
        }
        repeats
    });
    for (slot, &entry) in entries.iter().enumerate() {
        (indices[slot], cells[slot]) = entry;
    }
    Ok(entries.len())
}

/// The selection in clean lanes of `layout`. `finish(column, cell)` gives each entry's value, or
/// drops it.
pub fn regroup(
    selection: &Selection<'_>,
    layout: Layout,
    team: &Team<'_>,
    finish: impl Fn(usize, f64) -> Option<f64> + Sync,
) -> Result<Lanes> {
    let mut lanes = scatter(selection, layout, team)?;
    let (offsets, dtype) = (&lanes.offsets, selection.matrix.values.dtype());
    let (mut indices, mut values) = (&mut lanes.indices[..], &mut lanes.values[..]);
    let size = |lane: usize| offsets[lane + 1] - offsets[lane];
    let tasks = runs(offsets.len() - 1, TASK_ENTRIES, size)
        .into_iter()
        .filter_map(|run| {
            let len = offsets[run.end] - offsets[run.start];
            Some((
                run,
                indices.split_off_mut(..len)?,
                values.split_off_mut(..len)?,
            ))
        });
    let kept = team.map(tasks, |(run, indices, values)| {
        let base = offsets[run.start];
        let mut kept = memory::with_capacity(run.len())?;
        for lane in run {
            let span = offsets[lane] - base..offsets[lane + 1] - base;
            let finish = |index: u32, cell| finish(layout.orient(lane, index as usize).1, cell);
            kept.push(clean_lane(
                dtype,
                &mut indices[span.clone()],
                &mut values[span],
                finish,
            )?);
        }
        Ok(kept)
    })?;
    lanes.close_gaps(kept.into_iter().flatten());
    Ok(lanes)
}

impl Lanes {
    fn close_gaps(&mut self, kept: impl Iterator<Item = usize>) {
        let mut len = 0;
        for (offset, kept) in self.offsets.iter_mut().zip(kept.chain([0])) {
            let start = std::mem::replace(offset, len);
            if start != len {
                self.indices.copy_within(start..start + kept, len);
                self.values.copy_within(start..start + kept, len);
            }
            len += kept;
        }
        self.indices.truncate(len);
        self.values.truncate(len);
    }
}
