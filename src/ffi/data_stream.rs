//! Data that is read again for each pass, and never held.

use super::args;
use super::callbacks::User;
use super::data::gb_data;
use super::data_arrow::ArrowArrayStream;
use super::guard::{call_host, construct, gb_error, gb_status};
use super::model::gb_model;
use crate::Error;
use crate::data::arrow::{Source, Stream};
use crate::data::text::{Like, Options, Table};
use libc::{c_char, c_void};

/// Fills `stream` with a new stream that starts at the first row. Returns 0 on success.
pub type gb_open_fn =
    Option<unsafe extern "C" fn(stream: *mut ArrowArrayStream, user: *mut c_void) -> i32>;

/// Makes data from record batches that need not fit in memory, such as a Parquet file's or a
/// query's. It reads them once now, and keeps only the labels, weights and levels. A fit reads them
/// a few times more and keeps a byte or so for each value; scoring reads them once. The model is
/// the one that gb_data_arrow would give.
///
/// Every stream must give the same rows in the same order, in batches of any size; a change is an
/// error. `open` and `user` must last until gb_data_free. Calls that share the data each open
/// their own stream, on their own thread. Searches, presets, explanations other than SHAP values,
/// and metrics by stage need the rows in memory, and refuse a stream.
///
/// `options` and `m` are those of gb_data_read: label, weight, offset, group, event, columns,
/// ignore, categorical, levels and n_jobs apply. With stream=false it opens one stream, and keeps its batches.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gb_data_stream(
    open: gb_open_fn,
    user: *mut c_void,
    options: *const c_char,
    m: *const gb_model,
    out: *mut *mut gb_data,
    err: *mut gb_error,
) -> gb_status {
    // SAFETY: the contract of every export, and the callback outlives the handle.
    unsafe {
        construct(out, err, || {
            let (open, user) = (
                open.ok_or(Error::Argument("open is NULL".into()))?,
                User(user),
            );
            let options = Options::parse(args::text_or_empty(options, "options")?)?;
            let open = move || {
                let mut stream = Stream::released();
                match user.call(|user| open((&raw mut stream).cast(), user)) {
                    0 => Ok(stream),
                    status => {
                        // After a failure its contents are not to be trusted.
                        std::mem::forget(stream);
                        Err(Error::Io(format!(
                            "the stream's open callback returned {status}"
                        )))
                    }
                }
            };
            let source = Source {
                name: "the stream".into(),
                open: Box::new(open),
                call_host: |callback| call_host(callback),
            };
            let m = (!m.is_null())
                .then(|| args::reference(m, "m"))
                .transpose()?;
            let like = m.and_then(|m| m.estimator.model().ok()).map(Like::Model);
            let cancel = m.and_then(gb_model::cancel);
            let table = Table::from_arrow(source, &options.streaming(), like, cancel)?;
            Ok(gb_data {
                dataset: table.data,
            })
        })
    }
}
