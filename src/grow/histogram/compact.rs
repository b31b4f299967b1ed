//! A node's histogram of a sparse group, holding only the bins that the node has rows in.
//!
//! Such groups have far more cells than most nodes have entries, so this keeps a node's time and
//! memory in proportion to its entries.

use super::bins::{Bins, Codes};
use super::kernels::{Histogram, running_sums};
use crate::binning::Slot;
use crate::grow::stats::{GradStats, SLACK, add, subtract};
use crate::memory::at_least;
use crate::simd::vectorized;
use crate::{Result, memory};
use fearless_simd::{prelude::*, u8x64};
use std::ops::Range;

/// One feature's bins.
pub struct Span {
    /// The index of its slot in the group.
    pub slot: usize,
    bins: Range<usize>,
}

/// The sums of the stored entries, not cumulative. A feature's usual code has a bin, left empty.
pub struct CompactHistogram<const N: usize> {
    /// The features that may still be split on, in order of slot.
    pub spans: Vec<Span>,
    cells: Vec<GradStats<N>>,
    codes: Vec<u32>,
}

/// One thread's buffers.
#[derive(Default)]
pub struct Scratch<const N: usize> {
    cumulative: Vec<GradStats<N>>,
    places: Vec<u32>,
}

impl<const N: usize> CompactHistogram<N> {
    /// Moves the cells out of a histogram, leaving it all zero.
    pub fn take(histogram: &mut Histogram<N>, slots: &[Slot]) -> Result<Self> {
        let len = slots.last().map_or(0, |slot| slot.cells().end);
        let (cells, marks) = (&mut histogram.cells[..len], &mut histogram.marks[..]);
        let marked = std::mem::take(&mut histogram.marked);
        let filled = vectorized!(_ => {
            if !marked {
                marks.iter_mut().zip(&*cells).for_each(|(mark, cell)| *mark = u8::from(cell[1] != 0));
            }
            marks[..len].iter().map(|&mark| u32::from(mark)).sum::<u32>() as usize
        });
        let features = slots.len().min(filled);
        let mut compact = CompactHistogram {
            spans: memory::with_capacity(features)?,
            cells: memory::with_capacity(filled + features + SLACK)?,
            codes: memory::with_capacity(filled + features)?,
        };
        vectorized!(simd => {
            let (mut next, mut index) = (0, 0);
            while next < len {
                let bits = marked_from(simd, marks, next, len);
                if bits == 0 {
                    next += 64;
                    continue;
                }
                let is_before = |slot: &Slot| slot.cells().end <= next + bits.trailing_zeros() as usize;
                let near = slots[index..].iter().take(8).position(|slot| !is_before(slot));
                index += near.unwrap_or_else(|| slots[index..].partition_point(is_before));
                compact.take_slot(simd, index, &slots[index], cells, marks);
                next = slots[index].cells().end;
            }
        });
        marks[..len].fill(0);
        compact.cells.extend([[0; N]; SLACK]);
        Ok(compact)
    }

    #[inline(always)]
    fn take_slot<S: Simd>(
        &mut self,
        simd: S,
        index: usize,
        slot: &Slot,
        cells: &mut [GradStats<N>],
        marks: &mut [u8],
    ) {
        let Range { start, end } = slot.cells();
        if let Some(usual) = slot.usual {
            marks[start + usual as usize] = 1;
        }
        let first_bin = self.cells.len();
        for first in (start..end).step_by(64) {
            let mut bits = marked_from(simd, marks, first, end);
            while bits != 0 {
                // A whole run of neighbours moves at once: near the root, most bins are filled.
                let (skip, len) = (
                    bits.trailing_zeros(),
                    (bits >> bits.trailing_zeros()).trailing_ones(),
                );
                let run = first + skip as usize..first + (skip + len) as usize;
                if len >= 8 {
                    self.cells.extend_from_slice(&cells[run.clone()]);
                    self.codes
                        .extend(run.clone().map(|cell| (cell - start) as u32));
                    cells[run].fill([0; N]);
                    bits &= u64::MAX.unbounded_shl(skip + len);
                } else {
                    self.cells
                        .push(std::mem::replace(&mut cells[run.start], [0; N]));
                    self.codes.push((run.start - start) as u32);
                    bits &= bits - 1;
                }
            }
        }
        self.spans.push(Span {
            slot: index,
            bins: first_bin..self.cells.len(),
        });
    }

    /// Takes away the histogram of some of the same rows.
    pub fn subtract(
        &mut self,
        other: &CompactHistogram<N>,
        scratch: &mut Scratch<N>,
    ) -> Result<()> {
        let mut spans = self.spans.iter().peekable();
        for taken in &other.spans {
            while spans.next_if(|span| span.slot < taken.slot).is_some() {}
            let Some(span) = spans.next_if(|span| span.slot == taken.slot) else {
                continue;
            };
            let (cells, codes) = (
                &mut self.cells[span.bins.clone()],
                &self.codes[span.bins.clone()],
            );
            let taken = other.codes[taken.bins.clone()]
                .iter()
                .zip(&other.cells[taken.bins.clone()]);
            let (first, last) = (codes[0] as usize, codes[codes.len() - 1] as usize);
            if last - first + 1 == codes.len() {
                for (&code, &cell) in taken {
                    cells[code as usize - first] = subtract(cells[code as usize - first], cell);
                }
                continue;
            }
            let places = at_least(&mut scratch.places, last + 1)?;
            (0..)
                .zip(codes)
                .for_each(|(place, &code)| places[code as usize] = place);
            for (&code, &cell) in taken {
                let place = places[code as usize] as usize;
                cells[place] = subtract(cells[place], cell);
            }
        }
        Ok(())
    }

    /// The running sums of a feature in a node of this `total`, and the sum of its stored entries.
    pub fn bins<'a>(
        &'a self,
        span: &Span,
        slot: &Slot,
        total: GradStats<N>,
        scratch: &'a mut Scratch<N>,
    ) -> Result<(Bins<'a, N>, GradStats<N>)> {
        let (codes, len) = (&self.codes[span.bins.clone()], span.bins.len());
        if scratch.cumulative.len() < len + SLACK {
            scratch.cumulative = memory::filled(len + SLACK, [0; N])?;
        }
        let cumulative = &mut scratch.cumulative[..];
        let missing = slot.cells().len() as u32 - 1;
        let from_usual = match slot.usual {
            None => len,
            Some(0) => 0,
            Some(usual) => codes.partition_point(|&code| code < usual),
        };
        let stored = vectorized!(simd => {
            running_sums(simd, &self.cells[span.bins.start..], len, cumulative);
            let stored = cumulative[len - 1];
            let unstored = subtract(total, stored);
            cumulative[from_usual..len].iter_mut().for_each(|cell| *cell = add(*cell, unstored));
            stored
        });
        let bins = Bins {
            cumulative,
            len: len - usize::from(codes[len - 1] == missing),
            codes: Codes::Listed(codes),
        };
        Ok((bins, stored))
    }
}

/// A bit for each of the 64 marks from `first`, as far as `end`.
#[inline(always)]
fn marked_from<S: Simd>(simd: S, marks: &[u8], first: usize, end: usize) -> u64 {
    let bits = u8x64::from_slice(simd, &marks[first..first + 64])
        .simd_eq(1)
        .to_bitmask();
    bits & u64::MAX >> 64usize.saturating_sub(end - first)
}
