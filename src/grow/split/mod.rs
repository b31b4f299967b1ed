//! Finds the best split of a node from its histograms.

mod categorical;
mod evaluator;
pub mod features;
mod random_cuts;
mod search;

pub use evaluator::{Bounds, SplitEvaluator, UNBOUNDED};
pub use search::{Candidate, SplitSearch, better};
