//! Settings of the caller's thread that must neither change a result nor end the process.

mod float_mode;
mod signals;

pub use float_mode::FloatMode;
pub use signals::without_write_signals;
