//! Tables from delimited text.

use super::args;
use super::data::gb_data;
use super::guard::{construct, gb_error, gb_status};
use super::model::gb_model;
use crate::data::text::{Like, Options, Source, Table};
use libc::c_char;

/// Reads a table from UTF-8 text, such as a CSV file. It finds the separator, the header, the
/// decimal mark and the order of dates, or else says which option to set. `options` may be NULL,
/// and is a string such as "label=price ignore=[id]". docs/files.md has them all.
///
///   label, weight, offset, group, event  the columns of those fields. Text labels are classes
///   columns, ignore                      the columns that are features, or that are not
///   categorical, numeric, missing        what columns hold, and the texts that mean no value
///   sep, decimal, dates, header, skip    how the file is written
///   stream=true                          read the file again for each pass, as gb_data_stream does
///
/// `m` may be NULL. If it is fitted, each of its features is read as the kind that it was fitted
/// on, other columns are passed over, and the label may be absent. Otherwise the cells decide each
/// column's kind. Its cancel callback applies either way. A field may have 1 MiB, and a row or the
/// header 16 MiB and a million fields.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gb_data_read(
    path: *const c_char,
    options: *const c_char,
    m: *const gb_model,
    out: *mut *mut gb_data,
    err: *mut gb_error,
) -> gb_status {
    // SAFETY: the contract of every export.
    unsafe {
        construct(out, err, || {
            let options = Options::parse(args::text_or_empty(options, "options")?)?;
            let source = Source::path(args::path(path, "path")?)?;
            let m = (!m.is_null())
                .then(|| args::reference(m, "m"))
                .transpose()?;
            let like = m.and_then(|m| m.estimator.model().ok()).map(Like::Model);
            let table = Table::read(&source, &options, like, m.and_then(gb_model::cancel))?;
            Ok(gb_data {
                dataset: table.data,
            })
        })
    }
}
