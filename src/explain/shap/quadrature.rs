//! Gauss-Legendre rules on [0, 1].

use std::f64::consts::PI;

/// A place to evaluate an integrand, and its weight.
#[derive(Clone, Copy)]
pub struct Point {
    pub at: f64,
    pub weight: f64,
}

impl Point {
    /// Adds nothing.
    pub const IDLE: Point = Point {
        at: 0.5,
        weight: 0.0,
    };
}

/// The points that integrate a product of `features - 1` linear factors, each within 0 and 1.
///
/// Half as many points as features are exact. The error of n points is also below
/// e^(-4n^2 / features), so past about 80 features fewer leave less than rounding does.
pub fn points_needed(features: usize) -> usize {
    features.div_ceil(2).min(4 * features.isqrt() + 8)
}

/// The Legendre polynomial of this degree at `x`, and its slope.
fn legendre(degree: usize, x: f64) -> (f64, f64) {
    let (mut before, mut value) = (1.0, x);
    for n in (2..=degree).map(|n| n as f64) {
        (before, value) = (
            value,
            ((2.0 * n - 1.0) * x * value - (n - 1.0) * before) / n,
        );
    }
    (
        value,
        degree as f64 * (before - x * value) / ((1.0 - x) * (1.0 + x)),
    )
}

/// The rule with `count` points.
pub fn rule(count: usize) -> Vec<Point> {
    let point = |index: usize| {
        let mut root = libm::cos(PI * (index as f64 + 0.75) / (count as f64 + 0.5));
        // The guess has two digits or more, and each of Newton's steps doubles them.
        for _ in 0..5 {
            let (value, slope) = legendre(count, root);
            root -= value / slope;
        }
        let slope = legendre(count, root).1;
        Point {
            at: 0.5 * (1.0 - root),
            weight: 1.0 / ((1.0 - root) * (1.0 + root) * slope * slope),
        }
    };
    (0..count).map(point).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rules_integrate_the_steepest_product() {
        for features in (1..200).chain([1_000, 20_000]) {
            let points = rule(points_needed(features));
            let power = |point: &Point| point.weight * point.at.powi(features as i32 - 1);
            let error = points.iter().map(power).sum::<f64>() * features as f64 - 1.0;
            assert!(
                error.abs() < 1e-15 * (features + 10) as f64,
                "{features}: {error}"
            );
        }
    }
}
