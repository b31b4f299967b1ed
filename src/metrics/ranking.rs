//! Scores of the order within each query.

use super::Truth;
use crate::math::order_key;
use crate::objective::{NdcgGain, Queries, discounted_gain, discounts};
use crate::reduce::Sum;
use crate::{Result, memory, sort};

/// Scores one query from its scores, which descend, and its labels.
type OfQuery<'a> = &'a mut dyn FnMut(&[f64], Vec<f64>) -> Result<f64>;

/// The mean over groups, each weighing the mean weight of its rows. Without groups, all rows are one.
fn over_queries(truth: &Truth<'_>, scores: &[f64], score_of: OfQuery<'_>) -> Result<f64> {
    truth.total_weight()?;
    let rows = memory::collect(truth.counted())?;
    let group = |&row: &usize| truth.groups.map_or(0.0, |groups| groups[row]);
    let queries = Queries::new(&memory::collect(rows.iter().map(group))?)?;
    let (mut sum, mut total) = (Sum::default(), Sum::default());
    for query in queries.iter() {
        let mut query = memory::collect(query.iter().map(|&index| rows[index as usize]))?;
        let order = |&row: &usize| (order_key(-scores[row]), order_key(truth.labels[row]));
        query.sort_unstable_by_key(order);
        let column =
            |value: &dyn Fn(usize) -> f64| memory::collect(query.iter().map(|&row| value(row)));
        let weight = Sum::of(&column(&|row| truth.weight(row))?).value() / query.len() as f64;
        let labels = column(&|row| truth.labels[row])?;
        sum += Sum::of(&[weight * score_of(&column(&|row| scores[row])?, labels)?]);
        total += Sum::of(&[weight]);
    }
    Ok(sum.value() / total.value())
}

/// Normalised discounted cumulative gain. With linear gains, it is scikit-learn's. A query with no
/// relevant row scores 0.
pub fn ndcg(truth: &Truth<'_>, scores: &[f64], places: usize, gain: NdcgGain) -> Result<f64> {
    let (allows, allowed) = gain.domain();
    truth.check_labels("ndcg", allows, allowed)?;
    let mut by_place = Vec::new();
    over_queries(truth, scores, &mut |scores, mut gains| {
        if by_place.len() < places.min(scores.len()) {
            by_place = discounts(places.min(scores.len()))?;
        }
        gains.iter_mut().for_each(|label| *label = gain.of(*label));
        let found = discounted_gain(scores, &gains, &by_place);
        sort::descending(&mut gains);
        let ideal = discounted_gain(&gains, &gains, &by_place);
        Ok(if ideal > 0.0 { found / ideal } else { 0.0 })
    })
}

/// A row is relevant if its label is above 0. Tied rows share the precision at the last of them, as
/// in scikit-learn, and where `places` cuts through them each counts in part.
pub fn mean_average_precision(truth: &Truth<'_>, scores: &[f64], places: usize) -> Result<f64> {
    over_queries(truth, scores, &mut |scores, labels| {
        let relevant = |labels: &[f64]| labels.iter().filter(|&&label| label > 0.0).count();
        let (mut place, mut found, mut sum) = (0, 0.0, 0.0);
        for tied in scores.chunk_by(|a, b| a == b) {
            let shown = tied.len().min(places - place);
            if shown == 0 {
                break;
            }
            let hits = relevant(&labels[place..][..tied.len()]) as f64;
            let hits = hits * shown as f64 / tied.len() as f64;
            (place, found) = (place + shown, found + hits);
            sum += hits * found / place as f64;
        }
        Ok(sum / relevant(&labels).clamp(1, places) as f64)
    })
}
