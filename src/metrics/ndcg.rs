//! Normalised discounted cumulative gain, as scikit-learn defines it: the gain is the label.

use super::Truth;
use crate::loss::{discounted_gain, discounts};
use crate::reduce::Sum;
use crate::{Result, memory};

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
    let discounts = discounts(places.min(longest.unwrap_or(0)))?;
    let (mut sum, mut total) = (Sum::default(), Sum::default());
    for query in rows.chunk_by(|a, b| a[0] == b[0]) {
        let column = |field: usize| memory::collect(query.iter().map(|row| row[field]));
        let weight = query.iter().map(|row| row[3]).sum::<f64>() / query.len() as f64;
        let mut gains = column(2)?;
        let gain = discounted_gain(&column(1)?, &gains, &discounts);
        gains.sort_unstable_by(|a, b| b.total_cmp(a));
        let ideal = discounted_gain(&gains, &gains, &discounts);
        let share = if ideal > 0.0 { gain / ideal } else { 0.0 };
        sum += Sum::of(&[weight * share]);
        total += Sum::of(&[weight]);
    }
    Ok(sum.value() / total.value())
}
