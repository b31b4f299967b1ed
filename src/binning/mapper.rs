//! One feature's mapping from values to codes, and from a cut between codes back to a threshold.

use super::sample::sorted;
use crate::{Result, memory};

/// A categorical feature with more levels than this is regularised.
pub const MANY_LEVELS: usize = 32;
/// The rows that one of many levels needs before a split may name it.
const MIN_LEVEL_ROWS: u64 = 3;
/// In place of a level: the bin holds levels that no split may name.
const RARE: u32 = u32::MAX;

/// Present values get the codes below [`BinMapper::bins`], and missing ones that number itself.
pub enum BinMapper {
    /// Ascending edges. A value's code is the number of edges below it.
    Edges(Vec<f64>),
    /// Every distinct value, ascending. A value's code is its index.
    Values(Vec<f64>),
    /// Categories. Those too rare to be named in a split share one last bin.
    Levels {
        /// The level of each bin, ascending, or [`RARE`].
        levels: Vec<u32>,
        /// The code of each level.
        codes: Vec<u32>,
        /// With many levels, the bins that a split can tell apart.
        many: Option<usize>,
    },
}

/// A threshold that parts two ascending values: halfway, where that is representable.
pub fn between(low: f64, high: f64) -> f64 {
    let middle = low / 2.0 + high / 2.0;
    if low <= middle && middle < high {
        middle
    } else {
        low
    }
}

/// Adds a number to ascending distinct ones. Says whether there are still at most `limit`, and adds
/// no more once there are not.
pub fn include(known: &mut Vec<f64>, value: f64, limit: usize) -> bool {
    let place = known.partition_point(|&known| known < value);
    if known.get(place) != Some(&value) && known.len() <= limit {
        known.insert(place, value + 0.0);
    }
    known.len() <= limit
}

impl BinMapper {
    /// A bin for zero and for each of the given non-zero values.
    pub fn of_every_value(mut values: Vec<f64>) -> Result<Self> {
        memory::reserve(&mut values, 1)?;
        values.push(0.0);
        let mut values = sorted(values);
        values.dedup();
        memory::to_vec(&values).map(BinMapper::Values)
    }

    /// A bin for each level with enough rows.
    pub fn of_levels(level_rows: &[u64]) -> Result<Self> {
        let is_many = level_rows.len() > MANY_LEVELS;
        let is_named = |&level: &u32| !is_many || level_rows[level as usize] >= MIN_LEVEL_ROWS;
        let mut levels = memory::collect((0..level_rows.len() as u32).filter(is_named))?;
        let mut codes = memory::filled(level_rows.len(), levels.len() as u32)?;
        (0..)
            .zip(&levels)
            .for_each(|(code, &level)| codes[level as usize] = code);
        if levels.len() < codes.len() {
            levels.push(RARE);
        }
        let many = is_many.then_some(levels.len());
        Ok(BinMapper::Levels {
            levels,
            codes,
            many,
        })
    }

    /// The same bins, for rows that hold only some levels. `codes` has the bin of each of those,
    /// and `bin_rows` counts the rows in each bin.
    pub fn for_some_rows(&self, codes: Vec<u32>, bin_rows: &[u64]) -> Result<Self> {
        let is_pooled = |&code: &u32| self.level(code).is_none();
        let is_many = codes.len() > MANY_LEVELS || codes.iter().any(is_pooled);
        let mut levels = memory::filled(self.bins(), RARE)?;
        for (level, code) in (0..).zip(&codes) {
            if !is_many || (bin_rows[*code as usize] >= MIN_LEVEL_ROWS && !is_pooled(code)) {
                levels[*code as usize] = level;
            }
        }
        let named = levels.iter().filter(|&&level| level != RARE).count();
        let many = is_many.then_some(named + usize::from(named < codes.len()));
        Ok(BinMapper::Levels {
            levels,
            codes,
            many,
        })
    }

    /// The number of bins for present values, which is also the code of a missing one.
    pub fn bins(&self) -> usize {
        match self {
            BinMapper::Edges(edges) => edges.len() + 1,
            BinMapper::Values(values) => values.len(),
            BinMapper::Levels { levels, .. } => levels.len(),
        }
    }

    /// The number of codes, that of missing values included.
    pub fn codes(&self) -> usize {
        self.bins() + 1
    }

    /// The level in a bin of a categorical feature, unless it is too rare to be named.
    #[inline]
    pub fn level(&self, bin: u32) -> Option<u32> {
        match self {
            BinMapper::Levels { levels, .. } => {
                Some(levels[bin as usize]).filter(|&level| level != RARE)
            }
            _ => None,
        }
    }

    /// If it is a categorical feature with more than 32 levels, the bins that a split can tell apart.
    pub fn many_levels(&self) -> Option<usize> {
        match self {
            BinMapper::Levels { many, .. } => *many,
            _ => None,
        }
    }

    /// Writes the code of each value.
    pub fn encode(&self, values: &[f64], out: &mut [u32]) {
        let missing = self.bins() as u32;
        match self {
            BinMapper::Edges(cuts) | BinMapper::Values(cuts) => count_below(cuts, values, out),
            BinMapper::Levels { codes, .. } => {
                for (code, &level) in out.iter_mut().zip(values) {
                    *code = codes.get(level as usize).copied().unwrap_or(missing);
                }
            }
        }
        for (code, value) in out.iter_mut().zip(values) {
            *code = if value.is_nan() { missing } else { *code };
        }
    }

    /// The code of one value.
    pub fn code(&self, value: f64) -> u32 {
        let mut code = [0];
        self.encode(&[value], &mut code);
        code[0]
    }

    /// The last code on the left of a cut that lies `share` of the way, by value, from code `low` to
    /// the greater code `high`. Infinite values may move it to either end.
    pub fn cut_by_value(&self, low: u32, high: u32, share: f64) -> u32 {
        let (first, last) = (low as usize, high as usize);
        let along = |from: f64, to: f64| from * (1.0 - share) + to * share;
        let passed = match self {
            BinMapper::Values(values) => {
                let target = along(values[first], values[last]);
                values[first + 1..last].partition_point(|&value| value <= target)
            }
            BinMapper::Edges(edges) => {
                let edges = &edges[first..last];
                let target = along(edges[0], edges[edges.len() - 1]);
                let below = edges[1..].partition_point(|&edge| edge <= target);
                let is_nearer = |&above: &f64| above - target < target - edges[below];
                below + usize::from(edges.get(below + 1).is_some_and(is_nearer))
            }
            BinMapper::Levels { .. } => 0,
        };
        low + passed as u32
    }

    /// The threshold in the gap between a node's bins `left` and `right` (`None` if no present
    /// value goes right), and the last code at or below it.
    pub fn threshold(&self, left: u32, right: Option<u32>) -> (f64, u32) {
        match (self, right) {
            (BinMapper::Edges(edges), Some(right)) => {
                let middle = left.midpoint(right - 1);
                (edges[middle as usize], middle)
            }
            (BinMapper::Values(values), Some(right)) => {
                let threshold = between(values[left as usize], values[right as usize]);
                let at_or_below = values.partition_point(|&value| value <= threshold);
                (threshold, at_or_below as u32 - 1)
            }
            _ => (f64::INFINITY, self.bins() as u32 - 1),
        }
    }
}

/// How many of the ascending `cuts` lie below each value. Eight binary searches run in step, so
/// that their loads overlap.
#[allow(unsafe_code)]
pub fn count_below(cuts: &[f64], values: &[f64], out: &mut [u32]) {
    const WAYS: usize = 8;
    let (batches, tail) = values.as_chunks::<WAYS>();
    let (out_batches, out_tail) = out[..values.len()].as_chunks_mut::<WAYS>();
    for (values, out) in batches.iter().zip(out_batches) {
        let mut below = [0; WAYS];
        let mut unknown = cuts.len() + 1;
        while unknown > 1 {
            let half = unknown / 2;
            for (below, &value) in below.iter_mut().zip(values) {
                // SAFETY: `below + unknown` never exceeds `cuts.len() + 1`, and 1 <= half < unknown.
                let passed = unsafe { *cuts.get_unchecked(*below + half - 1) } < value;
                *below = std::hint::select_unpredictable(passed, *below + half, *below);
            }
            unknown -= half;
        }
        *out = below.map(|count| count as u32);
    }
    for (&value, out) in tail.iter().zip(out_tail) {
        *out = cuts.partition_point(|&cut| cut < value) as u32;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn batched_search_equals_counting() {
        let values: Vec<f64> = (-3..90)
            .map(|half| f64::from(half) / 2.0)
            .chain([f64::NAN; 8])
            .collect();
        for len in 0..40 {
            let cuts: Vec<f64> = (0..len).map(f64::from).collect();
            let mut codes = vec![0; values.len()];
            count_below(&cuts, &values, &mut codes);
            for (value, code) in values.iter().zip(codes) {
                assert_eq!(
                    code as usize,
                    cuts.iter().filter(|cut| *cut < value).count()
                );
            }
        }
    }
}
