//! Power-of-two scales for fixed-point numbers, whose sums are exact in any order.

use crate::math::power_of_two;
use fearless_simd::prelude::*;

/// Maps real numbers to integers.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Scale {
    /// How many integer units make 1.
    pub units: f64,
}

impl Scale {
    /// The finest scale that keeps magnitudes up to `largest` below 2^`bits`.
    pub fn fitting(largest: f64, bits: u32) -> Self {
        let exponent = (largest.to_bits() >> 52) as i32 - 1022;
        let exponent = if largest == 0.0 { 0 } else { exponent };
        Scale {
            units: power_of_two((bits as i32 - exponent).clamp(-1000, 1000)),
        }
    }

    /// The nearest integer to a scaled value, which must stay below 2^51.
    #[inline(always)]
    pub fn round(self, value: f64) -> i64 {
        use crate::math::ROUNDER;
        ((value * self.units + ROUNDER).to_bits()).wrapping_sub(ROUNDER.to_bits()) as i64
    }
}

/// The bits that a count of rows takes, and that a sum over them must leave free.
pub fn row_bits(rows: usize) -> u32 {
    usize::BITS - rows.leading_zeros()
}

/// The bits that each of so many terms may have, for [`Scale::round`] and for their sum to fit.
pub fn term_bits(rows: usize) -> u32 {
    (62 - row_bits(rows)).min(50)
}

/// The largest absolute value, ignoring NaN; 0 if there is none.
#[inline(always)]
pub fn largest_magnitude<S: Simd>(simd: S, values: &[f64]) -> f64 {
    // Four at a time, since each comparison would otherwise wait for the last.
    let groups = values.chunks_exact(4 * S::f64s::LEN);
    let tail = groups.remainder().iter();
    let mut tops = [S::f64s::splat(simd, 0.0); 4];
    for group in groups {
        for (top, vector) in tops.iter_mut().zip(group.chunks_exact(S::f64s::LEN)) {
            let size = S::f64s::from_slice(simd, vector).abs();
            *top = size.simd_gt(*top).select(size, *top);
        }
    }
    let top = tops[0].max(tops[1]).max(tops[2].max(tops[3])).reduce_max();
    tail.fold(
        top,
        |top, value| if value.abs() > top { value.abs() } else { top },
    )
}
