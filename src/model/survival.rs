//! What turns a survival model's raw score into the chance of outliving a time.

use crate::math::{exp, ln, normal_tail};
use crate::{Result, memory};

/// How the time of the event is distributed, given a raw score.
#[derive(Debug, Clone, PartialEq)]
pub enum Baseline {
    /// The cumulative hazard is e^raw times a step function, which is 0 before its first time.
    Hazard {
        /// Where it steps up, ascending.
        times: Vec<f64>,
        /// Its logarithm from each of those times on.
        log_hazard: Vec<f64>,
    },
    /// The logarithm of the time is normal, with the raw score as its mean.
    LogNormal {
        /// Its standard deviation.
        scale: f64,
    },
}

/// The survival curves of a model with all its stages.
#[derive(Debug, Clone, PartialEq)]
pub struct Survival {
    /// Where curves are read unless the caller chooses, ascending.
    pub times: Vec<f64>,
    /// Their shape.
    pub baseline: Baseline,
}

impl Baseline {
    /// A time on the scale of the raw scores. It is the same for every row.
    pub fn position(&self, time: f64) -> f64 {
        match self {
            Baseline::Hazard { times, log_hazard } => {
                let steps = times.partition_point(|&step| step <= time);
                *log_hazard[..steps].last().unwrap_or(&f64::NEG_INFINITY)
            }
            Baseline::LogNormal { .. } if time == 0.0 => f64::NEG_INFINITY,
            Baseline::LogNormal { .. } => ln(time),
        }
    }

    /// Replaces each [`Baseline::position`] with a row's probability of outliving it.
    #[inline(always)]
    pub fn curve(&self, raw: f64, positions: &mut [f64]) {
        match *self {
            Baseline::Hazard { .. } => {
                for value in positions {
                    *value = exp(-exp(*value + raw));
                }
            }
            Baseline::LogNormal { scale } => {
                for value in positions {
                    *value = normal_tail((*value - raw) / scale).probability;
                }
            }
        }
    }
}

impl Survival {
    pub(super) fn try_clone(&self) -> Result<Self> {
        let baseline = match &self.baseline {
            Baseline::Hazard { times, log_hazard } => Baseline::Hazard {
                times: memory::to_vec(times)?,
                log_hazard: memory::to_vec(log_hazard)?,
            },
            other => other.clone(),
        };
        let times = memory::to_vec(&self.times)?;
        Ok(Survival { times, baseline })
    }

    /// Whether every curve falls from 1 towards 0.
    pub(super) fn is_valid(&self) -> bool {
        let are_times = |times: &[f64]| {
            times.is_sorted_by(|a, b| a < b)
                && times.iter().all(|time| (0.0..=f64::MAX).contains(time))
        };
        are_times(&self.times)
            && match &self.baseline {
                Baseline::Hazard { times, log_hazard } => {
                    are_times(times)
                        && times.len() == log_hazard.len()
                        && log_hazard.is_sorted()
                        && log_hazard.iter().all(|value| value.is_finite())
                }
                Baseline::LogNormal { scale } => scale.is_normal() && *scale > 0.0,
            }
    }
}
