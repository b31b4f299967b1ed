//! Another Rust static library, with a runtime of its own.

/// Panics and catches it, which needs that runtime to work.
#[unsafe(no_mangle)]
pub extern "C" fn other_catches_a_panic() -> bool {
    std::panic::catch_unwind(|| std::panic::resume_unwind(Box::new(()))).is_err()
}
