//! The one error type. Each variant is one status of the C interface.

/// Why a call failed. The text names the cause, the value given and what is allowed.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error, serde::Serialize, serde::Deserialize)]
pub enum Error {
    /// A null pointer, an impossible size, or an unknown constant or name.
    #[error("{0}")]
    Argument(String),
    /// A parameter that is unknown, out of range or at odds with another.
    #[error("{0}")]
    Parameter(String),
    /// Bad labels, weights or features.
    #[error("{0}")]
    Data(String),
    /// The call needs a fitted model.
    #[error("the model is not fitted: fit or load one first")]
    NotFitted,
    /// An output array is too short.
    #[error("{0}")]
    Buffer(String),
    /// A file could not be read or written.
    #[error("{0}")]
    Io(String),
    /// Bytes that are not a model, are damaged, or come from a newer release.
    #[error("{0}")]
    Format(String),
    /// A buffer could not be allocated.
    #[error("out of memory: could not allocate {bytes} bytes")]
    Memory {
        /// The size asked for, or `usize::MAX` if it overflowed.
        bytes: usize,
    },
    /// A callback cancelled the call.
    #[error("cancelled by the caller's callback")]
    Cancelled,
    /// A bug in this library.
    #[error("internal error: {0}")]
    Internal(String),
}

/// The result of every fallible call.
pub type Result<T> = std::result::Result<T, Error>;
