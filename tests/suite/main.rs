//! The Rust integration tests: one binary, so that the library is linked once, and a module a topic.

mod format;
mod header;
mod select;
mod training;

mod data;

mod params;
