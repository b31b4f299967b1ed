//! Sends a node's rows to its two children.

mod route;
mod stable;

pub use route::{Cut, Route, Scratch, split_by_mask};
pub use stable::{keep_marked, stable_partition};
