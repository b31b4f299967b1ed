//! Tables from Arrow's C stream interface.
//!
//! The interface is three frozen structs, made to be read without a library. The `arrow` crates
//! would bring every type and kernel with them, and would copy unaligned buffers infallibly.
#![allow(unsafe_code)]

mod abi;
mod array;
mod checksum;
mod columns;
mod gathered;
mod reread;
mod types;

pub use abi::{ArrowArray, ArrowSchema, DICTIONARY_ORDERED, Stream};
pub use reread::Source;

use super::borrowed::Strip;
use super::chunks::Owner;
use super::column::{Column, Meaning, Order};
use super::{Dataset, check_rows, names};
use crate::suggest::brief;
use crate::{Error, Result, memory};
use array::{Slice, child, malformed, size};
use std::ffi::{CStr, c_char, c_int};
use std::sync::Arc;
use types::Type;

/// Runs one of a stream's callbacks, which is the host's code and may want the host's settings.
pub type CallHost<'a> = &'a dyn Fn(&mut dyn FnMut() -> c_int) -> c_int;

/// # Safety
/// `string` must be NULL, which reads as "", or a C string that is valid for `'a`.
unsafe fn text<'a>(string: *const c_char) -> Result<&'a str> {
    if string.is_null() {
        return Ok("");
    }
    // SAFETY: the caller's promise.
    let string = unsafe { CStr::from_ptr(string) };
    (string.to_str()).map_err(|_| malformed("a name or format is not UTF-8"))
}

impl Stream {
    /// Has a callback fill `out`. After a failure its contents are not to be trusted.
    unsafe fn fetch<T>(
        &mut self,
        callback: Option<unsafe extern "C" fn(*mut Stream, *mut T) -> c_int>,
        mut out: T,
        call_host: CallHost<'_>,
    ) -> Result<T> {
        let callback = callback.ok_or_else(|| malformed("the stream lacks a callback"))?;
        // SAFETY: the stream follows the interface.
        unsafe {
            let code = call_host(&mut || callback(self, &mut out));
            if code == 0 {
                return Ok(out);
            }
            std::mem::forget(out);
            let message = self.get_last_error.map(|last_error| last_error(self));
            let cause = match message.filter(|message| !message.is_null()) {
                Some(message) => CStr::from_ptr(message).to_string_lossy().into_owned(),
                None => std::io::Error::from_raw_os_error(code).to_string(),
            };
            Err(Error::Data(format!("the Arrow stream failed: {cause}")))
        }
    }
}

impl Dataset<'static> {
    /// Reads a stream of record batches to its end. The table keeps the batches that it borrows
    /// from. A column of a type that no model can use is an error only when one needs it.
    ///
    /// # Safety
    /// The stream, and all that it yields, must follow Arrow's C stream and data interfaces.
    pub unsafe fn from_arrow(stream: Stream, call_host: CallHost<'_>) -> Result<Self> {
        // SAFETY: the caller's promise.
        unsafe { Reader::new(stream, call_host) }?.table(usize::MAX, &|_| true)
    }
}

/// A stream of record batches, which is read as one table after another.
struct Reader<'a> {
    schema: ArrowSchema,
    stream: Stream,
    call_host: CallHost<'a>,
    /// The rows so far.
    rows: usize,
    is_at_end: bool,
}

impl<'a> Reader<'a> {
    /// # Safety
    /// That of [`Dataset::from_arrow`].
    unsafe fn new(mut stream: Stream, call_host: CallHost<'a>) -> Result<Self> {
        if stream.release.is_none() {
            return Err(Error::Argument(
                "the stream has already been released".into(),
            ));
        }
        // SAFETY: the caller's promise.
        let schema =
            unsafe { stream.fetch(stream.get_schema, ArrowSchema::released(), call_host) }?;
        // SAFETY: as above.
        let format = unsafe { text(schema.format) }?;
        if format != "+s" {
            return Err(Error::Data(format!(
                "the Arrow stream holds arrays of type '{}': expected a table's record batches",
                brief(format)
            )));
        }
        Ok(Reader {
            schema,
            stream,
            call_host,
            rows: 0,
            is_at_end: false,
        })
    }

    fn field(&self, index: usize) -> Result<(&ArrowSchema, &str)> {
        // SAFETY: the schema follows the interface.
        unsafe {
            let field = child(self.schema.children, self.schema.n_children, index)?;
            Ok((field, text(field.name)?))
        }
    }

    /// The next batches, which have at least `least` rows unless they are the last.
    fn batches(&mut self, least: usize) -> Result<Vec<ArrowArray>> {
        let (mut batches, first, stream) = (Vec::new(), self.rows, &mut self.stream);
        while !self.is_at_end && self.rows - first < least {
            // SAFETY: the stream follows the interface.
            let batch =
                unsafe { stream.fetch(stream.get_next, ArrowArray::released(), self.call_host) };
            let batch = batch.map_err(|error| match error {
                Error::Data(cause) => Error::Data(format!("after {} rows, {cause}", self.rows)),
                error => error,
            })?;
            self.is_at_end = batch.release.is_none();
            if !self.is_at_end && size(batch.length)? > 0 {
                self.rows = self.rows.saturating_add(size(batch.length)?);
                check_rows(self.rows)?;
                memory::push(&mut batches, batch)?;
            }
        }
        Ok(batches)
    }

    /// Those as a table, in which columns that are not wanted are missing.
    fn table(
        &mut self,
        least: usize,
        is_wanted: &dyn Fn(usize) -> bool,
    ) -> Result<Dataset<'static>> {
        let (first, batches) = (self.rows, Arc::new(self.batches(least)?));
        let (owner, rows): (Owner, _) = (batches.clone(), self.rows - first);
        let missing = || Column::from_strip(Strip::missing(rows), None);
        let mut table = Dataset::table(rows)?;
        let mut slices = memory::with_capacity(batches.len())?;
        let name = |index| Ok(names::trim(self.field(index)?.1));
        let names = memory::try_collect((0..size(self.schema.n_children)?).map(name))?;
        let is_named = names.iter().any(|name| !name.is_empty());
        for (index, name) in names.into_iter().enumerate() {
            // SAFETY: the schema and the batches follow the interface. Columns that borrow from the
            // batches own them too.
            let mut read = || unsafe {
                slices.clear();
                for batch in batches.iter() {
                    slices.push(Slice::whole(batch)?.column(index)?);
                }
                column(self.field(index)?.0, &slices, &owner)
            };
            let column = match is_wanted(index).then(&mut read) {
                None => missing(),
                Some(Err(Error::Data(cause))) => missing().meaning(Meaning::Unreadable(cause)),
                Some(Err(Error::Argument(cause))) => {
                    return Err(Error::Argument(format!(
                        "column '{}': {cause}",
                        brief(name)
                    )));
                }
                Some(column) => column?,
            };
            // Matching by position would be a poor exchange for one blank name.
            let stand_in = name.is_empty().then(|| format!("(column {index})"));
            let name = stand_in.as_deref().unwrap_or(name);
            table.add_column(is_named.then_some(name), column)?;
        }
        Ok(table)
    }
}

unsafe fn column(
    field: &ArrowSchema,
    slices: &[Slice<'_>],
    owner: &Owner,
) -> Result<Column<'static>> {
    // SAFETY: the field follows the interface.
    unsafe {
        let kind = Type::parse(text(field.format)?)?;
        let Some(entries) = field.dictionary.as_ref() else {
            return columns::plain(kind, slices, owner);
        };
        if !entries.dictionary.is_null() {
            return Err(Error::Data("it is a dictionary of dictionaries".into()));
        }
        let order = match field.flags & DICTIONARY_ORDERED {
            0 => Order::None,
            _ => Order::Rising,
        };
        columns::coded(
            kind,
            Type::parse(text(entries.format)?)?,
            order,
            slices,
            owner,
        )
    }
}
