//! Sums of a node's gradients by bin, for each way in which features are stored.

mod bins;
mod builder;
pub mod compact;
mod dense;
mod kernels;
pub mod sorted;
mod sparse;

pub use bins::{Bins, Codes};
pub use builder::HistogramBuilder;
pub use kernels::{Histogram, combine};
