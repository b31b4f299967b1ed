//! Weighted order statistics by repeated bucket counting, which needs only sums of integers.

use super::Workers;
use crate::Result;
use crate::simd::vectorized;
use fearless_simd::{prelude::*, u8x64};

const BUCKETS: usize = 256;

/// Some of the values of one set. A set may be spread over many piles and processes.
#[derive(Default)]
pub struct Pile {
    /// The index of the set.
    pub set: usize,
    /// Finite values.
    pub values: Vec<f64>,
    /// A weight for each value, or empty if each weighs 1.
    pub weights: Vec<i64>,
}

/// The span of a set's remaining values.
#[derive(Clone, Copy)]
struct Span {
    low: f64,
    high: f64,
}

impl Span {
    /// Maps values to buckets, keeping their order and parting the two ends.
    #[inline(always)]
    fn bucket_of(self) -> impl Fn(f64) -> u8 {
        // Two factors, since the reciprocal of a subnormal width would overflow.
        let width = self.high - self.low;
        let lift = if width < 1e-200 { 1e200 } else { 1.0 };
        let density = (BUCKETS - 1) as f64 / (width * lift);
        move |value| ((value - self.low) * lift * density + crate::math::ROUNDER).to_bits() as u8
    }
}

#[inline(always)]
fn span_of<S: Simd>(simd: S, values: &[f64]) -> (f64, f64) {
    let vectors = values.chunks_exact(S::f64s::LEN);
    let tail = vectors.remainder().iter();
    let mut low = S::f64s::splat(simd, f64::INFINITY);
    let mut high = S::f64s::splat(simd, f64::NEG_INFINITY);
    for vector in vectors {
        let vector = S::f64s::from_slice(simd, vector);
        (low, high) = (low.min(vector), high.max(vector));
    }
    let ends = (low.reduce_min(), high.reduce_max());
    tail.fold(ends, |(low, high), &value| {
        (low.min(value), high.max(value))
    })
}

impl Pile {
    /// Each value's bucket, padded to whole vectors, and each bucket's weight.
    fn count(&self, span: Span) -> Result<(Vec<u8>, [i64; BUCKETS])> {
        let mut buckets = crate::memory::filled(self.values.len().next_multiple_of(64), 0)?;
        vectorized!(_ => {
            let bucket_of = span.bucket_of();
            for (bucket, &value) in buckets.iter_mut().zip(&self.values) {
                *bucket = bucket_of(value);
            }
        });
        let mut totals = [0; BUCKETS];
        if self.weights.is_empty() {
            for &bucket in &buckets[..self.values.len()] {
                totals[usize::from(bucket)] += 1;
            }
        }
        for (&bucket, weight) in buckets.iter().zip(&self.weights) {
            totals[usize::from(bucket)] += weight;
        }
        Ok((buckets, totals))
    }

    /// Keeps the values in one bucket, and returns their span.
    fn narrow(&mut self, buckets: &[u8], chosen: u8) -> (f64, f64) {
        let mut kept = 0;
        vectorized!(simd => for (index, chunk) in buckets.as_chunks().0.iter().enumerate() {
            let mut bits = u8x64::simd_from(simd, *chunk).simd_eq(chosen).to_bitmask();
            bits &= u64::MAX >> (64 * (index + 1)).saturating_sub(self.values.len());
            while bits != 0 {
                let place = 64 * index + bits.trailing_zeros() as usize;
                self.values[kept] = self.values[place];
                if let Some(&weight) = self.weights.get(place) {
                    self.weights[kept] = weight;
                }
                (kept, bits) = (kept + 1, bits & (bits - 1));
            }
        });
        self.values.truncate(kept);
        self.weights.truncate(kept);
        self.span()
    }

    fn span(&self) -> (f64, f64) {
        vectorized!(simd => span_of(simd, &self.values))
    }
}

/// For each set, the least value such that the values up to it weigh `needed(set, total weight)`.
/// An empty set gives 0.
pub fn select(
    workers: Workers<'_>,
    sets: usize,
    mut piles: Vec<Pile>,
    needed: &dyn Fn(usize, i64) -> i64,
) -> Result<Vec<f64>> {
    let mut answers = vec![0.0; sets];
    let mut to_go: Vec<Option<i64>> = vec![None; sets];
    let mut open: Vec<usize> = (0..sets).collect();
    let mut pile_spans = workers.team.map(&piles, |pile| Ok(pile.span()))?;
    loop {
        // `Pile::set` is an index into `open` from here on.
        let widen = |a: &mut (f64, f64), b: (f64, f64)| *a = (a.0.min(b.0), a.1.max(b.1));
        let mut ends = vec![(f64::INFINITY, f64::NEG_INFINITY); open.len()];
        for (pile, span) in piles.iter().zip(pile_spans) {
            widen(&mut ends[pile.set], span);
        }
        let ends = workers.cluster.combine_each(ends, widen)?;

        let mut spans = Vec::new();
        let mut renumbered = Vec::new();
        for (set, (low, high)) in std::mem::take(&mut open).into_iter().zip(ends) {
            renumbered.push((low < high).then_some(open.len()));
            if low < high {
                open.push(set);
                spans.push(Span { low, high });
            } else if low == high {
                // Adding 0 makes the two zeros one.
                answers[set] = low + 0.0;
            }
        }
        if open.is_empty() {
            return Ok(answers);
        }
        piles.retain_mut(|pile| renumbered[pile.set].map(|set| pile.set = set).is_some());

        let counted = (workers.team).map(&piles, |pile| pile.count(spans[pile.set]))?;
        let mut totals = crate::memory::filled(open.len(), [0; BUCKETS])?;
        for (pile, (_, counts)) in piles.iter().zip(&counted) {
            for (total, count) in totals[pile.set].iter_mut().zip(counts) {
                *total += count;
            }
        }
        workers.cluster.sum(totals.as_flattened_mut())?;

        let choose = |(&set, totals): (&usize, &[i64; BUCKETS])| {
            let rest = to_go[set].get_or_insert_with(|| {
                let total = totals.iter().sum();
                needed(set, total).min(total).max(1)
            });
            let reaches = |&weight: &i64| weight >= *rest || (*rest -= weight, false).1;
            totals.iter().position(reaches).unwrap_or(0) as u8
        };
        let chosen: Vec<u8> = open.iter().zip(&totals).map(choose).collect();
        let piles_and_buckets = piles.iter_mut().zip(&counted);
        pile_spans = workers
            .team
            .map(piles_and_buckets, |(pile, (buckets, _))| {
                Ok(pile.narrow(buckets, chosen[pile.set]))
            })?;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Key;
    use crate::threads::Team;

    #[test]
    fn agrees_with_sorting() {
        let team = Team::new(1, None);
        for seed in 0..300 {
            let key = Key::new(seed);
            let scale = [1.0, 5e-324, 1e90][seed as usize % 3];
            let value = |i| ((key.draw(i) % 41) as f64 - 20.0).powi(1 + seed as i32 % 9) * scale;
            let values: Vec<f64> = (0..1 + seed).map(value).collect();
            let weights: Vec<i64> = (0..1 + seed).map(|i| 1 + (i % 3) as i64).collect();
            let repeat = |(&value, &weight)| std::iter::repeat_n(value, weight as usize);
            let mut sorted: Vec<f64> = values.iter().zip(&weights).flat_map(repeat).collect();
            sorted.sort_by(f64::total_cmp);
            let rank = key.draw(9999) as usize % sorted.len();
            let pile = |(values, weights): (&[f64], &[i64])| Pile {
                set: 1,
                values: values.to_vec(),
                weights: weights.to_vec(),
            };
            let piles = values
                .chunks(50)
                .zip(weights.chunks(50))
                .map(pile)
                .collect();
            let found = select(Workers::local(&team), 2, piles, &|_, _| rank as i64 + 1);
            assert_eq!(found, Ok(vec![0.0, sorted[rank]]));
        }
    }
}
