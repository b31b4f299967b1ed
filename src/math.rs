//! Elementary functions that give the same bits on every platform and instruction set.
//!
//! They are branch-free and use no fused multiply-add, so loops over them vectorise.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

/// Adding this to a number below 2^51 rounds it to an integer, held in the low bits.
pub const ROUNDER: f64 = 6_755_399_441_055_744.0;
/// ln 2 with its low 32 bits cleared, so that small multiples are exact, and the remainder.
const LN_2_HIGH: f64 = f64::from_bits(LN_2.to_bits() & !0xffff_ffff);
const LN_2_LOW: f64 = 4.749_325_039_031_672_6e-7;

/// 2 to the power `exponent`, which lies in -1022..=1023.
#[inline(always)]
pub fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

/// An integer that orders as the number does, strictly between 0 and `u64::MAX`. Not for NaN.
#[inline(always)]
pub fn order_key(value: f64) -> u64 {
    // Adding zero turns -0 into +0.
    let bits = (value + 0.0).to_bits();
    bits ^ (((bits as i64 >> 63) as u64) | 1 << 63)
}

/// e^x to a few units in the last place, with x held to ±708 so that it is finite and normal.
#[inline(always)]
pub fn exp(x: f64) -> f64 {
    let x = x.clamp(-708.0, 708.0);
    let shifted = x * LOG2_E + ROUNDER;
    let twos = shifted - ROUNDER;
    let r = (x - twos * LN_2_HIGH) - twos * LN_2_LOW;
    // The Taylor series to r^13, in pairs so that the chains are short.
    let (r2, pair) = (r * r, |a: f64, b: f64| 1.0 / a + r * (1.0 / b));
    let r4 = r2 * r2;
    let low = pair(2.0, 6.0) + r2 * pair(24.0, 120.0);
    let middle = pair(720.0, 5040.0) + r2 * pair(40320.0, 362880.0);
    let high = pair(3628800.0, 39916800.0) + r2 * pair(479001600.0, 6227020800.0);
    let series = 1.0 + (r + r2 * (low + r4 * (middle + r4 * high)));
    series * f64::from_bits(shifted.to_bits().wrapping_add(1023) << 52)
}

/// ln((1 + s) / (1 - s)) for |s| up to 0.172.
#[inline(always)]
fn twice_atanh(s: f64) -> f64 {
    let z = s * s;
    let (z2, pair) = (z * z, |a: f64| 2.0 / a + z * (2.0 / (a + 2.0)));
    let z4 = z2 * z2;
    let high = (pair(11.0) + z2 * pair(15.0)) + z4 * (2.0 / 19.0);
    s * (2.0 + z * ((pair(3.0) + z2 * pair(7.0)) + z4 * high))
}

/// Splits a positive normal number into 2^k and a factor between 0.707 and 1.415.
#[inline(always)]
fn split_exponent(x: f64) -> (f64, f64) {
    let bias = 1f64.to_bits() - FRAC_1_SQRT_2.to_bits();
    let biased = x.to_bits().wrapping_add(bias) >> 52;
    let twos = f64::from_bits(ROUNDER.to_bits() + biased) - (ROUNDER + 1023.0);
    let factor = x.to_bits().wrapping_sub(biased.wrapping_sub(1023) << 52);
    (twos, f64::from_bits(factor))
}

/// The natural logarithm of a positive normal number. Zero gives about -709.
#[inline(always)]
pub fn ln(x: f64) -> f64 {
    let (twos, factor) = split_exponent(x);
    twos * LN_2 + twice_atanh((factor - 1.0) / (factor + 1.0))
}

/// ln(1 + x) for x >= 0, accurate when x is tiny.
#[inline(always)]
pub fn ln_1p(x: f64) -> f64 {
    let (twos, factor) = split_exponent(1.0 + x);
    let excess = if twos == 0.0 { x } else { factor - 1.0 };
    twos * LN_2 + twice_atanh(excess / (excess + 2.0))
}

/// 1 / (1 + e^-x).
#[inline(always)]
pub fn sigmoid(x: f64) -> f64 {
    1.0 / (1.0 + exp(-x))
}

/// The logarithm of the square root of 2 pi.
pub const LN_ROOT_TAU: f64 = 0.918_938_533_204_672_8;

/// The standard normal distribution above some point.
pub struct NormalTail {
    pub probability: f64,
    pub log_probability: f64,
    /// The density there, over that probability.
    pub hazard: f64,
    /// Its derivative, from 0 to 1.
    pub hazard_slope: f64,
}

/// The tail above `z`, to 12 digits however far out. What a caller does not read costs nothing.
#[inline(always)]
pub fn normal_tail(z: f64) -> NormalTail {
    // Interpolates (x + 4) times Mills' ratio at Chebyshev points of t = (x - 4) / (x + 4).
    const SERIES: [[f64; 2]; 9] = [
        [1.8932190633079804, -1.5237709108197228],
        [0.9704095549495568, -0.4675409630408799],
        [0.151391760103383, -0.01890044972228694],
        [-0.008722272144521703, 0.004087843918652011],
        [0.00033412183771414696, -0.0005792083187616074],
        [-4.410615630945357e-06, 8.791741255562456e-05],
        [1.1122647518075405e-06, -1.4535078586656409e-05],
        [-8.053945445377999e-07, 2.254795112498364e-06],
        [1.5032269907856568e-07, -2.2377733128248818e-07],
    ];
    // Far enough below, the tail is all there is. Stopping short keeps the numbers normal.
    let (x, is_above) = (z.max(-25.0).abs(), z > 0.0);
    let inverse = 1.0 / (x + 4.0);
    let (t, mut series) = (1.0 - 8.0 * inverse, 0.0);
    for [even, odd] in SERIES.iter().rev() {
        series = series * (t * t) + (even + odd * t);
    }
    let (mills, log_density) = (series * inverse, -0.5 * x * x - LN_ROOT_TAU);
    let density = exp(log_density.max(-600.0));
    let rest = 1.0 - density * mills;
    let (factor, log_rest) = if is_above {
        (mills, log_density)
    } else {
        (rest, 0.0)
    };
    let hazard = if is_above { 1.0 } else { density } / factor;
    NormalTail {
        probability: if is_above { density * mills } else { rest },
        log_probability: ln(factor) + log_rest,
        hazard,
        hazard_slope: if z > 1e3 {
            1.0
        } else {
            hazard * (hazard - z.max(-25.0))
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn functions_agree_with_the_platform() {
        let close = |ours: f64, theirs: f64| (ours - theirs).abs() <= 1e-15 * theirs.abs();
        for step in -70_000..70_000 {
            let x = f64::from(step) * 0.010_003;
            assert!(close(exp(x), x.exp()), "exp({x})");
            assert!(close(ln(x.exp()), x.exp().ln()), "ln(e^{x})");
            assert!(close(ln_1p(x.exp()), x.exp().ln_1p()), "ln_1p(e^{x})");
        }
    }
}
