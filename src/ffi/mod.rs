//! The C interface: C types to Rust types and back, through one guard.
//!
//! The doc comments here become `include/gboost.h`, so they speak to a C programmer. The header
//! lists calls in the order of the modules below.
//!
//! # Safety
//! Every export has the same contract: a pointer is NULL, or is valid for the stated length until
//! the call returns, and a handle is live and used by other threads only if it is `const`.
#![allow(unsafe_code, non_camel_case_types, clippy::missing_safety_doc)]

mod args;
mod guard;

mod model;

mod predict;

mod file;

mod data_types;

mod data;

mod data_table;

mod data_arrow;

mod data_read;

mod data_stream;

mod record;
mod record_layout;

mod facts;

mod callbacks;

mod collective;

mod explain;

mod metrics;

mod search;

mod buffer;

pub use buffer::*;
pub use callbacks::*;
pub use collective::*;
pub use data::*;
pub use data_arrow::*;
pub use data_read::*;
pub use data_stream::*;
pub use data_table::*;
pub use data_types::*;
pub use explain::*;
pub use facts::*;
pub use file::*;
pub use guard::*;
pub use metrics::*;
pub use model::*;
pub use predict::*;
pub use record::*;
pub use search::*;

use libc::c_char;

/// The library's version, such as "0.1.0". The string is static.
#[unsafe(no_mangle)]
pub extern "C" fn gb_version() -> *const c_char {
    let version = concat!(env!("CARGO_PKG_VERSION"), "\0");
    version.as_ptr().cast()
}
