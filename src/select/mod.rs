//! Judging and choosing models: evaluation, folds, searches and `preset=auto`.

mod folds;
mod grid;
mod options;
mod out_of_fold;
mod plan;
pub mod preset;
mod results;
mod scored;
mod search;

pub use folds::{Folds, NEVER_TESTED, PAST};
pub use options::{Parts, SearchOptions, SplitOptions};
pub use results::{Candidate, Results};
pub(crate) use scored::map_stages;
pub use scored::{Scored, score_stages};
pub use search::{SearchHooks, search};
