//! Sums of a node's gradients by bin, for each way in which features are stored.

mod bins;
mod builder;
mod coarse;
pub mod compact;
mod dense;
mod kernels;
mod plan;
pub mod sample;
pub mod sorted;
mod sparse;

pub use bins::{Bins, Codes};
pub use builder::HistogramBuilder;
pub use coarse::can_coarsen;
pub use kernels::{Histogram, accumulate, combine};
pub use plan::{DensePlan, GroupPlan, Resolution};
