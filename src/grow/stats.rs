//! The fixed-point statistics of a row, a bin or a node.

use crate::reduce::{Scale, row_bits};

/// A negative gradient, the denominator of the gain (a weight or a hessian) and a row count.
///
/// With two lanes, the count rides in the low bits of the denominator, so that a histogram update
/// is one 128-bit add. With four it has its own lane, and the last holds whichever of weight and
/// hessian is not the denominator.
pub type GradStats<const N: usize> = [i64; N];

/// How far vector loads may read past the last cell of a feature.
pub const SLACK: usize = 8;

/// The sum of two cells.
#[inline(always)]
pub fn add<const N: usize>(a: GradStats<N>, b: GradStats<N>) -> GradStats<N> {
    std::array::from_fn(|lane| a[lane].wrapping_add(b[lane]))
}

/// The difference of two cells.
#[inline(always)]
pub fn subtract<const N: usize>(a: GradStats<N>, b: GradStats<N>) -> GradStats<N> {
    std::array::from_fn(|lane| a[lane].wrapping_sub(b[lane]))
}

/// The scales of one tree's cells.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct FixedPointScales {
    /// The scale of gradients.
    pub gradient: Scale,
    /// The scale of denominators.
    pub denominator: Scale,
    /// The scale of the fourth lane.
    pub other: Scale,
    /// The low bits of the second lane that hold the count.
    pub count_bits: u32,
    /// The bits of the largest row's gradient and denominator.
    bits: [u32; 2],
}

/// A node's sums, as real numbers.
#[derive(Debug, Clone, Copy, Default)]
pub struct Totals {
    /// The sum of negative gradients.
    pub gradient: f64,
    /// The sum of denominators.
    pub denominator: f64,
    /// The number of rows.
    pub rows: i64,
    /// Whether these rows are so small beside the tree's largest that the sums have few digits.
    pub imprecise: bool,
}

impl FixedPointScales {
    /// The finest scales at which `rows` rows cannot overflow, given the largest gradient,
    /// denominator and fourth statistic.
    pub fn new<const N: usize>(rows: usize, largest: [f64; 3]) -> Self {
        let row_bits = row_bits(rows);
        let count_bits = if N == 2 { row_bits } else { 0 };
        let bits = [62 - row_bits, 63 - row_bits - count_bits].map(|bits| bits.min(50));
        FixedPointScales {
            gradient: Scale::fitting(largest[0], bits[0]),
            denominator: Scale::fitting(largest[1], bits[1]),
            other: Scale::fitting(largest[2], bits[0]),
            count_bits,
            bits,
        }
    }

    /// One row's cell. Its denominator is at least one unit, so no gain divides by zero.
    #[inline(always)]
    pub fn cell<const N: usize>(
        &self,
        gradient: f64,
        denominator: f64,
        other: f64,
    ) -> GradStats<N> {
        let denominator = self.denominator.round(denominator).max(1);
        let lanes = [
            self.gradient.round(gradient),
            (denominator << self.count_bits) | i64::from(N == 2),
            1,
            self.other.round(other),
        ];
        std::array::from_fn(|lane| lanes[lane])
    }

    /// The rows in a cell.
    #[inline(always)]
    pub fn rows<const N: usize>(&self, cell: GradStats<N>) -> i64 {
        let packed = cell[1] & ((1 << self.count_bits) - 1);
        cell.get(2).copied().unwrap_or(packed)
    }

    /// The gradient and denominator of a cell, in integer units.
    #[inline(always)]
    pub fn sums<const N: usize>(&self, cell: GradStats<N>) -> (f64, f64) {
        (cell[0] as f64, (cell[1] >> self.count_bits) as f64)
    }

    /// A gain in integer units as a real number.
    pub fn real_gain(&self, gain: f64) -> f64 {
        gain / self.gradient.units * self.denominator.units / self.gradient.units
    }

    pub fn totals<const N: usize>(&self, cell: GradStats<N>) -> Totals {
        let (gradient, denominator) = self.sums(cell);
        let rows = self.rows(cell);
        let floor = |lane: usize| rows as f64 * f64::from(1 << (self.bits[lane] / 2));
        Totals {
            gradient: gradient / self.gradient.units,
            denominator: denominator / self.denominator.units,
            rows,
            imprecise: gradient.abs() < floor(0) || denominator < floor(1),
        }
    }
}
