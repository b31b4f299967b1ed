//! One feature's part of a histogram, in the form that split search reads.

use super::coarse::first_code;
use crate::binning::{Entry, code_of};
use crate::grow::stats::{GradStats, subtract};

/// A node's bins of one feature, without the missing values.
#[derive(Clone, Copy)]
pub struct Bins<'a, const N: usize> {
    /// The running sum, with [`crate::grow::stats::SLACK`] more cells after it.
    pub cumulative: &'a [GradStats<N>],
    pub len: usize,
    pub codes: Codes<'a>,
}

/// Where each bin's code is found.
#[derive(Clone, Copy)]
pub enum Codes<'a> {
    /// It is the bin's index.
    All,
    /// The bins are coarse, with this shift.
    Coarse(u8),
    Listed(&'a [u32]),
    InEntries(&'a [Entry]),
}

impl<const N: usize> Bins<'_, N> {
    /// A bin's last code. The last coarse bin has no end.
    pub fn last_code(&self, bin: usize) -> u32 {
        match self.codes {
            Codes::Coarse(shift) => first_code(bin + 1, shift) - 1,
            _ => self.code(bin),
        }
    }

    /// The sum of one bin's rows.
    #[inline]
    pub fn cell(&self, bin: usize) -> GradStats<N> {
        let before = self.cumulative.get(bin.wrapping_sub(1)).unwrap_or(&[0; N]);
        subtract(self.cumulative[bin], *before)
    }

    /// A bin's first code.
    #[inline]
    pub fn code(&self, bin: usize) -> u32 {
        match self.codes {
            Codes::All => bin as u32,
            Codes::Coarse(shift) => first_code(bin, shift),
            Codes::Listed(codes) => codes[bin],
            Codes::InEntries(entries) => code_of(entries[bin]),
        }
    }

    /// The last bin whose code is at most `code`. The first one's must be.
    pub fn last_up_to(&self, code: u32) -> usize {
        match self.codes {
            Codes::All => code as usize,
            Codes::Coarse(_) => (1..self.len)
                .take_while(|&bin| self.code(bin) <= code)
                .count(),
            Codes::Listed(codes) => codes[..self.len].partition_point(|&own| own <= code) - 1,
            Codes::InEntries(entries) => {
                entries[..self.len].partition_point(|&entry| code_of(entry) <= code) - 1
            }
        }
    }

    /// The sum of the rows that miss this feature.
    pub fn missing(&self, total: GradStats<N>) -> GradStats<N> {
        subtract(total, self.cumulative[self.len - 1])
    }
}
