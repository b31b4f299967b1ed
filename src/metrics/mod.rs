//! Measures of how good predictions are. None depends on the order of the rows.

mod concordance;
mod confusion;
mod evaluation;
mod losses;
mod multi_label;
mod name;
mod predictions;
mod ranking;
mod regression;
mod report;
mod roc;
mod scoring;
mod several;
mod titles;
mod truth;
mod usual;

pub use evaluation::Evaluation;
pub(crate) use evaluation::OwnLoss;
pub use name::{Average, Measure, Metric};
pub use predictions::Predictions;
pub use scoring::Scoring;
pub use truth::Truth;
pub(crate) use truth::{Row, distinct};
pub(crate) use usual::Kind;
