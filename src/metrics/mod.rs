//! Measures of how good predictions are. None depends on the order of the rows.

mod concordance;
mod confusion;
mod evaluation;
mod losses;
mod multi_label;
mod name;
mod ndcg;
mod predictions;
mod regression;
mod report;
mod roc;
mod several;
mod truth;

pub use evaluation::Evaluation;
pub(crate) use evaluation::OwnLoss;
pub use name::{Average, Measure, Metric};
pub use predictions::Predictions;
pub use truth::Truth;
pub(crate) use truth::distinct;
