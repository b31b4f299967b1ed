//! Normalised discounted cumulative gain, as scikit-learn defines it: the gain is the label.

use super::Truth;
use crate::math::ln;
use crate::reduce::Sum;
use crate::{Result, memory};
use std::f64::consts::LN_2;

/// The mean over groups, each weighing the mean weight of its rows. Without groups, all rows are
/// one. A group with no relevant row scores 0.
pub fn ndcg(truth: &Truth<'_>, scores: &[f64], places: usize) -> Result<f64> {
    truth.total_weight()?;
    truth.check_labels("ndcg", |label| label >= 0.0, "of 0 or more")?;
    let group = |row: usize| truth.groups.map_or(0.0, |groups| groups[row] + 0.0);
    let entry = |row| {
        [
            group(row),
            -scores[row] + 0.0,
            truth.labels[row],
            truth.weight(row),
        ]
    };
    let mut rows = memory::collect(truth.counted().map(entry))?;
    rows.sort_unstable_by(|a, b| a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal));

    let longest = rows.chunk_by(|a, b| a[0] == b[0]).map(<[_]>::len).max();
    let places = places.min(longest.unwrap_or(0));
    let discounts = memory::collect((0..places).map(|place| LN_2 / ln(place as f64 + 2.0)))?;
    let (mut sum, mut total) = (Sum::default(), Sum::default());
    for query in rows.chunk_by_mut(|a, b| a[0] == b[0]) {
        let weight = query.iter().map(|row| row[3]).sum::<f64>() / query.len() as f64;
        let gain = gain_with_ties(query, &discounts);
        query.sort_unstable_by(|a, b| b[2].total_cmp(&a[2]));
        let ideal: f64 = (query.iter().zip(&discounts))
            .map(|(row, discount)| row[2] * discount)
            .sum();
        sum += Sum::of(&[if ideal > 0.0 {
            weight * (gain / ideal)
        } else {
            0.0
        }]);
        total += Sum::of(&[weight]);
    }
    Ok(sum.value() / total.value())
}

/// Rows with one score share their places equally.
fn gain_with_ties(query: &[[f64; 4]], discounts: &[f64]) -> f64 {
    let mut discounts = discounts.iter();
    let gain_of = |tied: &[[f64; 4]]| {
        let mean = tied.iter().map(|row| row[2]).sum::<f64>() / tied.len() as f64;
        mean * discounts.by_ref().take(tied.len()).sum::<f64>()
    };
    query.chunk_by(|a, b| a[1] == b[1]).map(gain_of).sum()
}
