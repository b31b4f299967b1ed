//! Gradient-boosted decision trees: a safe Rust API, and a C interface on top of it.

mod binning;

pub mod boost;

pub mod data;

pub mod error;

mod estimator;

pub mod explain;

pub mod ffi;

pub mod format;

mod grow;

pub mod hooks;

mod host;

mod math;

mod memory;

pub mod metrics;

pub mod model;

mod objective;

pub mod params;

pub mod predict;

mod random;

mod record;

mod reduce;

pub mod select;

mod simd;

mod sort;

mod splits;

mod suggest;

mod threads;

pub use data::{Dataset, Field};
pub use error::{Error, Result};
pub use estimator::Estimator;
pub use ndarray;
pub use params::Params;
pub use predict::Output;
