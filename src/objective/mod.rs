//! What a fit minimises. Each loss is one file in `losses`, and one line in the table there.

mod block;
mod interface;
mod leaves;
mod losses;
mod queries;
mod rows;
mod scores;
mod start;

pub use block::{BLOCK, Target, weigh};
pub use interface::{Hessian, LossSettings, Objective, Setup};
pub use leaves::{LeafRows, Leaves, Shrinkage, Visitor};
pub use losses::{Loss, Task};
pub use queries::{Queries, discounted_gain, discounts};
pub use rows::{Rows, class_totals, mask, positive_rows, stretches};
pub use scores::Scores;
pub use start::start_scores;
