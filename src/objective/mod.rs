//! What a fit minimises. Each loss is one file in `losses`, and one line in the table there.

mod block;
mod interface;
mod leaves;
mod losses;
mod per_output;
mod queries;
mod rows;
mod scores;
mod start;

pub use block::{BLOCK, Precomputed, RowLoss, Target, weigh};
pub use interface::{Hessian, LossSettings, Objective, Setup};
pub use leaves::{LeafRows, Leaves, QuickSums, Shrinkage, Visitor};
pub use losses::{Loss, Task};
pub use queries::{NdcgGain, Queries, discounted_gain, discounts};
pub use rows::{Rows, class_totals, column, interleave, mask, positive_rows, stretches};
pub use scores::{Scores, by_stretch};
pub use start::start_scores;
