//! The values of a numeric feature that its bin edges are placed from: a sample, and both tails in full.

use crate::math::order_key;
use crate::{Result, memory};
use serde::{Deserialize, Serialize};

/// A distinct value, and the weight of the rows that it stands for.
pub type Run = (f64, f64);

/// Some values, with their rows' weights.
#[derive(Default, Serialize, Deserialize)]
pub struct Sample {
    pub values: Vec<f64>,
    /// Empty if the rows have none.
    pub weights: Vec<f64>,
}

impl Sample {
    #[inline]
    pub fn push(&mut self, value: f64, weight: Option<f64>) -> Result<()> {
        memory::push(&mut self.values, value)?;
        weight.map_or(Ok(()), |weight| memory::push(&mut self.weights, weight))
    }

    pub fn absorb(&mut self, other: Sample) -> Result<()> {
        memory::extend(&mut self.values, other.values)?;
        memory::extend(&mut self.weights, other.weights)
    }

    /// Each value in ascending order, with what `stands_for` makes of its weight.
    pub fn sorted(self, stands_for: impl Fn(f64) -> f64) -> Result<Vec<Run>> {
        if self.weights.is_empty() {
            let each = stands_for(1.0);
            return memory::collect(sorted(self.values).into_iter().map(|value| (value, each)));
        }
        let weights = self.weights.into_iter().map(stands_for);
        let mut runs = memory::collect(self.values.into_iter().zip(weights))?;
        runs.sort_unstable_by_key(|run| (order_key(run.0), run.1.to_bits()));
        Ok(runs)
    }
}

/// Sorts numbers in place as integers, which is several times faster than comparing them.
pub fn sorted(values: Vec<f64>) -> Vec<f64> {
    let mut keys: Vec<u64> = values.into_iter().map(order_key).collect();
    keys.sort_unstable();
    let value_of = |key: u64| f64::from_bits(if key >> 63 == 1 { key << 1 >> 1 } else { !key });
    keys.into_iter().map(value_of).collect()
}

/// Every value above a bound, which rises to the `size`th greatest of all in whatever order they come.
#[derive(Serialize, Deserialize)]
pub struct Tail {
    size: usize,
    pub bound: f64,
    pub above: Vec<Run>,
}

impl Tail {
    /// A tail of size 0 takes nothing.
    pub fn new(size: usize) -> Self {
        let bound = if size == 0 {
            f64::INFINITY
        } else {
            f64::NEG_INFINITY
        };
        Tail {
            size,
            bound,
            above: Vec::new(),
        }
    }

    #[inline]
    pub fn offer(&mut self, run: Run) -> Result<()> {
        if run.0 > self.bound {
            memory::push(&mut self.above, run)?;
            if self.above.len() >= 2 * self.size {
                self.trim();
            }
        }
        Ok(())
    }

    pub fn absorb(&mut self, other: Tail) -> Result<()> {
        self.bound = self.bound.max(other.bound);
        memory::extend(&mut self.above, other.above)
    }

    /// Raises the bound as far as the values so far allow.
    pub fn trim(&mut self) {
        if let Some(place) = self.above.len().checked_sub(self.size.max(1)) {
            let nth = self
                .above
                .select_nth_unstable_by_key(place, |run| order_key(run.0));
            self.bound = self.bound.max(nth.1.0);
        }
        self.above.retain(|run| run.0 > self.bound);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Key;

    #[test]
    fn a_tail_does_not_depend_on_order_or_grouping() {
        for seed in 0..100 {
            let draw = |index| (Key::new(seed).draw(index) % (5 + 9 * seed)) as f64 - 40.0;
            let values: Vec<f64> = (0..500).map(draw).collect();
            let mut tail = Tail::new(20);
            for chunk in values.chunks(7 + 3 * seed as usize) {
                let mut part = Tail::new(20);
                chunk
                    .iter()
                    .for_each(|&value| part.offer((value, 1.0)).unwrap());
                tail.absorb(part).unwrap();
            }
            tail.trim();
            let mut ascending = values.clone();
            ascending.sort_by(f64::total_cmp);
            assert_eq!(sorted(values), ascending);
            assert_eq!(tail.bound, ascending[480]);
            ascending.retain(|&value| value > tail.bound);
            assert_eq!(
                sorted(tail.above.iter().map(|run| run.0).collect()),
                ascending
            );
        }
    }
}
