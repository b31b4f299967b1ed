//! The caller's values as small integer codes.
//!
//! The exact method is binning that loses nothing: each distinct value gets a code of its own.

mod bundle;
mod column;
mod edges;
mod groups;
mod lists;
mod mapper;
mod sample;
mod source;
mod survey;
mod table;
mod view;

pub use bundle::MOST_BUNDLED_CODES;
pub use column::BinColumn;
pub use groups::{DenseGroup, GROUP_WIDTH, SPARSE_GROUP, Slot, SparseGroup};
pub use lists::{Entry, SortedLists, code_of, row_of};
pub use mapper::{BinMapper, MANY_LEVELS, include};
pub use survey::BinningParams;
pub use table::{BinnedTable, FeatureGroup};
pub use view::{BinnedRows, Subset};
