//! Grows one tree from the rows' gradients: `histogram` sums them by bin, `split` finds a node's best
//! cut, `partition` sends its rows to the children, and `schedule` puts those steps in order.

mod histogram;
mod inputs;
mod leaf_finder;
mod partition;
mod schedule;
mod split;
mod stats;
mod tree;

pub use histogram::sample::Drawn;
pub use histogram::{Resolution, accumulate, can_coarsen};
pub use inputs::{TreeInputs, TreeParams};
pub use leaf_finder::LeafFinder;
pub use partition::{keep_marked, split_by_mask};
pub use schedule::Grower;
pub use stats::{FixedPointScales, GradStats, Totals, add};
pub use tree::GrownTree;
