//! Harrell's concordance index.

use super::Truth;
use crate::math::order_key;
use crate::{Error, Result, memory};

/// Of the pairs in which one row is known to have had its event first, the share in which that row
/// has the higher `risk`. Equal risks count half, and a pair weighs the product of its weights. A
/// row censored at the time of an event outlived it. Without events, no row is censored.
pub fn concordance(truth: &Truth<'_>, risk: impl Fn(usize) -> f64) -> Result<f64> {
    // Products of weights neither overflow nor vanish in this unit, which as a power of two is exact.
    let unit = f64::from_bits(truth.total_weight()?.to_bits() >> 52 << 52).max(f64::MIN_POSITIVE);
    let mut by_risk = memory::collect(truth.counted().map(|row| (order_key(risk(row)), row)))?;
    by_risk.sort_unstable_by_key(|entry| entry.0);
    // Sorting on everything that is read makes the sums the same for any order of the rows.
    let (mut rows, mut ranks) = (memory::with_capacity(by_risk.len())?, 0);
    for tied in by_risk.chunk_by(|a, b| a.0 == b.0) {
        rows.extend(tied.iter().map(|&(_, row)| {
            let has_event = truth.events.is_none_or(|events| events[row] != 0.0);
            let weight = (truth.weight(row) / unit).to_bits();
            (
                !order_key(truth.labels[row]),
                has_event,
                ranks as u32,
                weight,
            )
        }));
        ranks += 1;
    }
    rows.sort_unstable();

    // The weight of the rows that lived longer: in all, at each rank, and in a Fenwick tree.
    let (mut later, mut at_rank) = (0.0, memory::filled(ranks, 0.0)?);
    let mut tree = memory::filled(ranks + 1, 0.0)?;
    let (mut concordant, mut comparable) = (0.0, 0.0);
    for tied in rows.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
        let entries = tied
            .iter()
            .map(|row| (row.2 as usize, f64::from_bits(row.3)));
        for (rank, weight) in entries.clone().filter(|_| tied[0].1) {
            let (mut lower, mut node) = (0.0, rank);
            while node > 0 {
                lower += tree[node];
                node &= node - 1;
            }
            concordant += weight * (lower + 0.5 * at_rank[rank]);
            comparable += weight * later;
        }
        for (rank, weight) in entries {
            later += weight;
            at_rank[rank] += weight;
            let mut node = rank + 1;
            while node <= ranks {
                tree[node] += weight;
                node += node & node.wrapping_neg();
            }
        }
    }
    if comparable == 0.0 {
        return Err(Error::Data(
            "concordance has no pair of rows to compare: it needs an event that another row outlives"
                .into(),
        ));
    }
    Ok((concordant / comparable).min(1.0))
}
