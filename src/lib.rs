//! Gradient-boosted decision trees: a safe Rust API, and a C interface on top of it.

pub mod data;

pub mod error;

pub mod explain;

pub mod ffi;

pub mod format;

pub mod hooks;

mod math;

mod memory;

pub mod model;

pub mod params;

pub mod predict;

mod random;

mod simd;

mod threads;

pub use error::{Error, Result};
