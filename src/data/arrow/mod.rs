//! Tables from Arrow's C stream interface.
//!
//! The interface is three frozen structs, made to be read without a library. The `arrow` crates
//! would bring every type and kernel with them, and would copy unaligned buffers infallibly.
#![allow(unsafe_code)]

mod abi;
mod array;
mod columns;
mod types;

pub use abi::{ArrowArray, ArrowSchema, DICTIONARY_ORDERED, Stream};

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
    pub unsafe fn from_arrow(mut stream: Stream, call_host: CallHost<'_>) -> Result<Self> {
        if stream.release.is_none() {
            return Err(Error::Argument(
                "the stream has already been released".into(),
            ));
        }
        // SAFETY: the caller's promise. Columns that borrow from the batches own them too.
        unsafe {
            let schema = stream.fetch(stream.get_schema, ArrowSchema::released(), call_host)?;
            let format = text(schema.format)?;
            if format != "+s" {
                return Err(Error::Data(format!(
                    "the Arrow stream holds arrays of type '{}': expected a table's record batches",
                    brief(format)
                )));
            }
            let (mut batches, mut rows) = (Vec::new(), 0_usize);
            loop {
                let batch = stream.fetch(stream.get_next, ArrowArray::released(), call_host)?;
                if batch.release.is_none() {
                    break;
                }
                rows = rows.saturating_add(size(batch.length)?);
                check_rows(rows)?;
                if batch.length > 0 {
                    memory::reserve(&mut batches, 1)?;
                    batches.push(batch);
                }
            }
            table(&schema, &Arc::new(batches), rows)
        }
    }
}

unsafe fn table(
    schema: &ArrowSchema,
    batches: &Arc<Vec<ArrowArray>>,
    rows: usize,
) -> Result<Dataset<'static>> {
    let (owner, cols): (Owner, _) = (batches.clone(), size(schema.n_children)?);
    let mut table = Dataset::table(rows)?;
    let mut slices = memory::with_capacity(batches.len())?;
    // SAFETY: the schema and the batches follow the interface.
    unsafe {
        let field = |index| child(schema.children, schema.n_children, index);
        let mut is_named = false;
        for index in 0..cols {
            is_named |= !names::trim(text(field(index)?.name)?).is_empty();
        }
        for index in 0..cols {
            let (field, name) = (field(index)?, text(field(index)?.name)?);
            slices.clear();
            let sliced = batches.iter().try_for_each(|batch| {
                slices.push(Slice::whole(batch)?.column(index)?);
                Ok(())
            });
            let column = match sliced.and_then(|()| column(field, &slices, &owner)) {
                Err(Error::Data(cause)) => Column::from_strip(Strip::missing(rows), None)
                    .meaning(Meaning::Unreadable(cause)),
                Err(Error::Argument(cause)) => {
                    return Err(Error::Argument(format!(
                        "column '{}': {cause}",
                        brief(name)
                    )));
                }
                column => column?,
            };
            // Matching by position would be a poor exchange for one blank name.
            let stand_in = names::trim(name)
                .is_empty()
                .then(|| format!("(column {index})"));
            let name = stand_in.as_deref().unwrap_or(name);
            table.add_column(is_named.then_some(name), column)?;
        }
    }
    Ok(table)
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
