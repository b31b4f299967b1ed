//! Rows grouped by query, and the gain of a ranking.

use super::interface::Domain;
use crate::math::order_key;
use crate::math::{exp, ln};
use crate::{Result, memory};
use std::f64::consts::LN_2;

/// Rows grouped by query.
pub struct Queries {
    /// The rows of each query in turn, ascending within it.
    rows: Vec<u32>,
    /// Where each query starts, and then where the last ends.
    starts: Vec<usize>,
}

impl Queries {
    /// Groups rows by id. A query's rows need not be next to each other.
    pub fn new(ids: &[f64]) -> Result<Self> {
        let id = |row: u32| ids[row as usize] + 0.0;
        let mut keys = memory::collect(ids.iter().map(|&id| order_key(id)).zip(0_u32..))?;
        keys.sort_unstable();
        let rows = memory::collect(keys.into_iter().map(|key| key.1))?;
        let is_start =
            |&at: &usize| at == 0 || at == rows.len() || id(rows[at]) != id(rows[at - 1]);
        let starts = memory::collect((0..rows.len() + 1).filter(is_start))?;
        Ok(Queries { rows, starts })
    }

    /// The rows of each query.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u32]> {
        self.starts
            .windows(2)
            .map(|ends| &self.rows[ends[0]..ends[1]])
    }
}

/// What a label is worth in a ranking.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum NdcgGain {
    /// Exponential in the loss, as in LightGBM, and linear in the metric, as in scikit-learn.
    Auto,
    /// 2^label - 1.
    Exponential,
    /// The label.
    Linear,
}

impl NdcgGain {
    /// This gain, or `usual` in place of `Auto`.
    pub(crate) fn or(self, usual: Self) -> Self {
        if self == NdcgGain::Auto { usual } else { self }
    }

    pub(crate) fn of(self, label: f64) -> f64 {
        match self {
            NdcgGain::Linear => label,
            _ => exp(label * LN_2) - 1.0,
        }
    }

    pub(crate) fn domain(self) -> Domain {
        match self {
            NdcgGain::Linear => (|label| label >= 0.0, "of 0 or more"),
            _ => (
                |label| (0.0..=100.0).contains(&label),
                "from 0 to 100, or ndcg_gain=linear for larger ones",
            ),
        }
    }
}

/// What a gain counts for in each of the first places.
pub fn discounts(places: usize) -> Result<Vec<f64>> {
    memory::collect((0..places).map(|place| LN_2 / ln(place as f64 + 2.0)))
}

/// The discounted gain of rows in ranked order. Rows with one score share their places.
pub fn discounted_gain(scores: &[f64], gains: &[f64], discounts: &[f64]) -> f64 {
    let (mut place, mut sum) = (0, 0.0);
    for tied in scores.chunk_by(|a, b| a == b) {
        let gain: f64 = gains[place..][..tied.len()].iter().sum();
        let discount: f64 = discounts.iter().skip(place).take(tied.len()).sum();
        sum += gain * discount / tied.len() as f64;
        place += tied.len();
    }
    sum
}
