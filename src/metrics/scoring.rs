//! The metrics that a fit watches.

use super::Metric;
use std::ops::Deref;

/// A list of distinct metrics. It reads as its first, which is the one that decides.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Scoring {
    first: Option<Metric>,
    rest: Vec<Metric>,
}

impl Scoring {
    /// The most metrics in a list.
    pub const MOST: usize = 64;

    /// All of them, in order.
    pub fn all(&self) -> impl Iterator<Item = Metric> {
        self.first.into_iter().chain(self.rest.iter().copied())
    }

    /// Whether there are several.
    pub fn is_list(&self) -> bool {
        !self.rest.is_empty()
    }
}

impl Deref for Scoring {
    type Target = Option<Metric>;

    fn deref(&self) -> &Option<Metric> {
        &self.first
    }
}

/// A metric that comes twice counts once.
impl FromIterator<Metric> for Scoring {
    fn from_iter<I: IntoIterator<Item = Metric>>(metrics: I) -> Self {
        let mut metrics = metrics.into_iter();
        let (first, mut rest) = (metrics.next(), Vec::new());
        for metric in metrics {
            if first != Some(metric) && !rest.contains(&metric) {
                rest.push(metric);
            }
        }
        Scoring { first, rest }
    }
}
