//! A sum of doubles with the same bits however its terms are ordered or grouped.
//!
//! Each term is cut into digits at fixed binary places, and each place is summed as an integer.
//! Only the three highest places in use are kept: at least 80 bits below the largest term.

use super::largest_magnitude;
use crate::math::{ROUNDER, power_of_two};
use crate::simd::vectorized;
use serde::{Deserialize, Serialize};
use std::ops::{AddAssign, Neg};

const DIGIT_BITS: i32 = 40;
const PLACES: usize = 3;
const LOWEST_TOP: i32 = -23;
const HIGHEST_TOP: i32 = 24;
/// Short enough to stay in cache between the two passes, and for digits to fit an i64.
const RUN: usize = 1024;

/// An order-free sum. Terms beyond 2^999 make it infinite.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Sum {
    /// `digits[i]` counts units of 2^(40 * (top - i)).
    top: i32,
    digits: [i128; PLACES],
}

impl Default for Sum {
    fn default() -> Self {
        Sum {
            top: LOWEST_TOP,
            digits: [0; PLACES],
        }
    }
}

impl Sum {
    /// The sum of some terms, none of them NaN.
    pub fn of(terms: &[f64]) -> Self {
        let mut sum = Sum::default();
        for run in terms.chunks(RUN) {
            sum += vectorized!(simd => Self::of_run(run, largest_magnitude(simd, run)));
        }
        sum
    }

    #[inline(always)]
    fn of_run(terms: &[f64], largest: f64) -> Self {
        // The lowest top for which every digit above it rounds to zero.
        let exponent = (largest.to_bits() >> 52) as i32 - 1022;
        let top = exponent.div_euclid(DIGIT_BITS).max(LOWEST_TOP);
        let mut digits = [0i64; PLACES];
        if top <= HIGHEST_TOP {
            let rounders: [f64; PLACES] =
                std::array::from_fn(|i| ROUNDER * power_of_two(DIGIT_BITS * (top - i as i32)));
            for &term in terms {
                let mut rest = term;
                for (digit, rounder) in digits.iter_mut().zip(rounders) {
                    let rounded = rest + rounder;
                    *digit = digit
                        .wrapping_add(rounded.to_bits().wrapping_sub(rounder.to_bits()) as i64);
                    rest -= rounded - rounder;
                }
            }
        }
        Sum {
            top,
            digits: digits.map(i128::from),
        }
    }

    /// The sum as a double.
    pub fn value(&self) -> f64 {
        if self.top > HIGHEST_TOP {
            return f64::INFINITY;
        }
        let unit = |i: usize| power_of_two(DIGIT_BITS * (self.top - i as i32));
        // From the top, where cancelling digits cancel exactly.
        let places = 0..PLACES;
        places.fold(0.0, |sum, i| sum + self.digits[i] as f64 * unit(i))
    }
}

/// Adding the negative of some of a sum's terms leaves exactly the others' digits.
impl Neg for Sum {
    type Output = Sum;

    fn neg(self) -> Sum {
        Sum {
            digits: self.digits.map(Neg::neg),
            ..self
        }
    }
}

impl AddAssign for Sum {
    fn add_assign(&mut self, mut other: Sum) {
        if other.top > self.top {
            std::mem::swap(self, &mut other);
        }
        let shared = self.digits.iter_mut().skip((self.top - other.top) as usize);
        for (digit, addend) in shared.zip(other.digits) {
            *digit += addend;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Key;

    #[test]
    fn grouping_and_order_change_nothing() {
        for seed in 0..200 {
            let key = Key::new(seed);
            let term =
                |i| (key.draw(i) as i64 as f64) * 2f64.powi((key.draw(i) % 200) as i32 - 150);
            let terms: Vec<f64> = (0..3000).map(term).collect();
            let mut regrouped = Sum::default();
            for run in terms.chunks(1 + seed as usize).rev() {
                regrouped += Sum::of(run);
            }
            assert_eq!(regrouped.value(), Sum::of(&terms).value());
            let plain: f64 = terms.iter().sum();
            assert!((plain - regrouped.value()).abs() < 1e-10 * plain.abs());
        }
    }

    #[test]
    fn small_terms_survive_large_ones() {
        assert_eq!(Sum::of(&[1e20, 0.25, -1e20]).value(), 0.25);
        assert_eq!(Sum::of(&[1.0, f64::MAX]).value(), f64::INFINITY);
    }
}
