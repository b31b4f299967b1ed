//! Settings of the caller's thread and system that must neither change a result nor end the process.

mod float_mode;
mod open;
mod signals;
#[cfg(windows)]
pub mod windows;

pub use float_mode::FloatMode;
pub use open::open_without_waiting;
pub use signals::without_write_signals;
