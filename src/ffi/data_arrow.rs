//! Tables from Arrow.

use super::args;
use super::data::gb_data;
use super::guard::{call_host, construct, gb_error, gb_status};
use crate::data::Dataset;
use crate::data::arrow::Stream;

/// The stream of Arrow's C stream interface. Arrow's own header, or nanoarrow's, defines it.
pub struct ArrowArrayStream;

/// Makes a table from a stream of record batches. It reads the stream to its end, and releases it
/// even if it fails. Numbers, times and dictionaries are read in place, so the batches may be kept
/// until gb_data_free. Nulls are missing, and columns take their fields' names.
///
/// It reads booleans, integers, floats, decimals, text and binary of variable length, dates, times,
/// timestamps, durations and dictionaries of those, ordered or not. A column of any other type is
/// an error when a fit or a model needs it, and is otherwise ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gb_data_arrow(
    stream: *mut ArrowArrayStream,
    out: *mut *mut gb_data,
    err: *mut gb_error,
) -> gb_status {
    // SAFETY: the contract of every export. A stream may be moved, if the original is marked.
    unsafe {
        let stream = args::mutable(stream.cast::<Stream>(), "stream")
            .map(|stream| std::mem::replace(stream, Stream::released()));
        construct(out, err, || {
            Dataset::from_arrow(stream?, &|callback| call_host(callback))
                .map(|dataset| gb_data { dataset })
        })
    }
}
