//! Grows one tree from the rows' gradients: `histogram` sums them by bin, `split` finds a node's best
//! cut, `partition` sends its rows to the children, and `schedule` puts those steps in order.

mod histogram;
mod inputs;
mod partition;
mod schedule;
mod split;
mod stats;
mod tree;

pub use inputs::{TreeInputs, TreeParams};
pub use partition::split_by_mask;
pub use schedule::Grower;
pub use stats::{FixedPointScales, GradStats, add};
pub use tree::GrownTree;
