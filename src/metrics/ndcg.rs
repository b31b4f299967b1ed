//! Normalised discounted cumulative gain. With linear gains, it is scikit-learn's.

use super::Truth;
use crate::math::order_key;
use crate::objective::{NdcgGain, Queries, discounted_gain, discounts};
use crate::reduce::Sum;
use crate::{Result, memory};

/// The mean over groups, each weighing the mean weight of its rows. Without groups, all rows are
/// one. A group with no relevant row scores 0.
pub fn ndcg(truth: &Truth<'_>, scores: &[f64], places: usize, gain: NdcgGain) -> Result<f64> {
    truth.total_weight()?;
    let (allows, allowed) = gain.domain();
    truth.check_labels("ndcg", allows, allowed)?;
    let rows = memory::collect(truth.counted())?;
    let group = |&row: &usize| truth.groups.map_or(0.0, |groups| groups[row]);
    let queries = Queries::new(&memory::collect(rows.iter().map(group))?)?;
    let discounts = discounts(places.min(queries.iter().map(<[_]>::len).max().unwrap_or(0)))?;
    let (mut sum, mut total) = (Sum::default(), Sum::default());
    for query in queries.iter() {
        let mut query = memory::collect(query.iter().map(|&index| rows[index as usize]))?;
        let order = |&row: &usize| (order_key(-scores[row]), order_key(truth.labels[row]));
        query.sort_unstable_by_key(order);
        let column =
            |value: &dyn Fn(usize) -> f64| memory::collect(query.iter().map(|&row| value(row)));
        let weight = Sum::of(&column(&|row| truth.weight(row))?).value() / query.len() as f64;
        let mut gains = column(&|row| gain.of(truth.labels[row]))?;
        let gain = discounted_gain(&column(&|row| scores[row])?, &gains, &discounts);
        gains.sort_unstable_by(|a, b| b.total_cmp(a));
        let ideal = discounted_gain(&gains, &gains, &discounts);
        sum += Sum::of(&[if ideal > 0.0 {
            weight * gain / ideal
        } else {
            0.0
        }]);
        total += Sum::of(&[weight]);
    }
    Ok(sum.value() / total.value())
}
