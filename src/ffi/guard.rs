//! The guard around every export: errors and panics become a status and a message.

use super::args;
use crate::host::FloatMode;
use crate::{Error, Result, threads};
use libc::c_char;
use std::any::Any;
use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::ptr;
use std::sync::Once;

/// GB_OK, or one of the GB_ERROR_ constants.
pub type gb_status = i32;
/// Success.
pub const GB_OK: gb_status = 0;
/// A NULL pointer, an impossible size, or an unknown constant or name.
pub const GB_ERROR_ARGUMENT: gb_status = 1;
/// A parameter that is unknown, out of range or at odds with another.
pub const GB_ERROR_PARAMETER: gb_status = 2;
/// Bad labels, weights or features, or the wrong number of columns.
pub const GB_ERROR_DATA: gb_status = 3;
/// The call needs a fitted model.
pub const GB_ERROR_NOT_FITTED: gb_status = 4;
/// An output array is too short.
pub const GB_ERROR_BUFFER: gb_status = 5;
/// A file could not be read or written.
pub const GB_ERROR_IO: gb_status = 6;
/// Not a model, damaged, or from a newer release.
pub const GB_ERROR_FORMAT: gb_status = 7;
/// A buffer could not be allocated.
pub const GB_ERROR_MEMORY: gb_status = 8;
/// A callback cancelled the call.
pub const GB_ERROR_CANCELLED: gb_status = 9;
/// A bug in this library. The handle is still usable.
pub const GB_ERROR_INTERNAL: gb_status = 10;

/// Why a call failed. A call that succeeds does not touch it.
#[repr(C)]
pub struct gb_error {
    /// UTF-8, ending in NUL.
    pub message: [c_char; 512],
}

thread_local! {
    /// The caller's floating-point mode, while our code runs on its thread.
    static HOST_MODE: Cell<Option<FloatMode>> = const { Cell::new(None) };
}

/// Runs the body of an export. `err` must be NULL or writable.
#[inline]
pub(super) unsafe fn guard(err: *mut gb_error, body: impl FnOnce() -> Result<()>) -> gb_status {
    #[inline(never)]
    unsafe fn shared(err: *mut gb_error, body: &mut dyn Body) -> gb_status {
        // SAFETY: the caller's promise.
        unsafe { inline_guard(err, || body.run()) }
    }
    // SAFETY: the caller's promise.
    unsafe { shared(err, &mut Some(body)) }
}

/// An export's body, as a trait object.
trait Body {
    fn run(&mut self) -> Result<()>;
}

impl<F: FnOnce() -> Result<()>> Body for Option<F> {
    fn run(&mut self) -> Result<()> {
        self.take().map_or(Ok(()), |body| body())
    }
}

/// [`guard`] with code of its own, for the calls that score one row.
#[inline]
pub(super) unsafe fn inline_guard(
    err: *mut gb_error,
    body: impl FnOnce() -> Result<()>,
) -> gb_status {
    silence_our_panics();
    HOST_MODE.with(|host_mode| {
        // One export may call another.
        let outer = host_mode.replace(Some(FloatMode::reset()));
        let status = threads::times::report(|| {
            // SAFETY: the caller's promise.
            let failed = |error| unsafe { fail(&error, err) };
            panic::catch_unwind(AssertUnwindSafe(|| body().map_or_else(failed, |()| GB_OK)))
                .unwrap_or_else(|payload| failed(panic_error(&*payload)))
        });
        if let Some(mode) = host_mode.replace(outer) {
            mode.restore();
        }
        status
    })
}

/// Runs the caller's code from inside [`guard`], in the caller's floating-point mode. What it does
/// to that mode lasts, as after any C call. `callback` must do nothing but make the call.
#[inline(never)]
pub(crate) fn call_host<R>(callback: impl FnOnce() -> R) -> R {
    let Some(mode) = HOST_MODE.take() else {
        return callback();
    };
    mode.restore();
    let result = callback();
    HOST_MODE.set(Some(FloatMode::reset()));
    result
}

/// [`guard`] for an export that makes a handle: `*out` gets it, or NULL.
pub(super) unsafe fn construct<T>(
    out: *mut *mut T,
    err: *mut gb_error,
    make: impl FnOnce() -> Result<T>,
) -> gb_status {
    // SAFETY: both pointers are NULL or writable.
    unsafe {
        guard(err, || {
            let out = args::mutable(out, "out")?;
            *out = ptr::null_mut();
            *out = Box::into_raw(Box::new(make()?));
            Ok(())
        })
    }
}

/// Frees a handle that [`construct`] made, unless it is NULL.
pub(super) unsafe fn destroy<T>(handle: *mut T) {
    if !handle.is_null() {
        // SAFETY: it came from `Box::into_raw`, and the caller gives it up.
        drop(unsafe { Box::from_raw(handle) });
    }
}

/// A caught panic would still print. A Rust host's own panics go on to its own hook.
#[inline]
fn silence_our_panics() {
    static HOOK: Once = Once::new();
    // Setting a hook while panicking aborts.
    if !HOOK.is_completed() && !std::thread::panicking() {
        HOOK.call_once(|| {
            let previous = panic::take_hook();
            panic::set_hook(Box::new(move |info| {
                if HOST_MODE.get().is_none() && !threads::is_worker() {
                    previous(info);
                }
            }));
        });
    }
}

#[cold]
fn panic_error(payload: &(dyn Any + Send)) -> Error {
    let formatted = payload.downcast_ref::<String>().map(String::as_str);
    let text = formatted.or(payload.downcast_ref::<&str>().copied());
    Error::Internal(text.unwrap_or("a panic without a message").into())
}

#[cold]
unsafe fn fail(error: &Error, err: *mut gb_error) -> gb_status {
    // SAFETY: `err` is NULL or writable.
    if let Some(err) = unsafe { err.as_mut() } {
        // A message may quote a file's text, and a NUL there would hide the rest.
        let text = error.to_string().replace('\0', "\\0");
        let end = text.floor_char_boundary(err.message.len() - 1);
        for (slot, byte) in err.message.iter_mut().zip(text[..end].bytes().chain([0])) {
            *slot = byte as c_char;
        }
    }
    match error {
        Error::Argument(_) => GB_ERROR_ARGUMENT,
        Error::Parameter(_) => GB_ERROR_PARAMETER,
        Error::Data(_) => GB_ERROR_DATA,
        Error::NotFitted => GB_ERROR_NOT_FITTED,
        Error::Buffer(_) => GB_ERROR_BUFFER,
        Error::Io(_) => GB_ERROR_IO,
        Error::Format(_) => GB_ERROR_FORMAT,
        Error::Memory { .. } => GB_ERROR_MEMORY,
        Error::Cancelled => GB_ERROR_CANCELLED,
        Error::Internal(_) => GB_ERROR_INTERNAL,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(body: impl FnOnce() -> Result<()>) -> (gb_status, String) {
        let mut err = gb_error { message: [1; 512] };
        // SAFETY: `err` is writable, and a failure leaves a NUL in it.
        unsafe {
            let status = guard(&mut err, body);
            let message = args::text(err.message.as_ptr(), "message");
            (status, message.unwrap().into())
        }
    }

    #[test]
    fn a_panic_on_a_worker_becomes_an_internal_error() {
        // Neither item can end before both have begun, so the leader cannot take both.
        for failing in 0..2 {
            let (team, both) = (threads::Team::new(2, None), std::sync::Barrier::new(2));
            let outcome = run(|| {
                team.for_each(0..2, |item| {
                    both.wait();
                    assert!(item != failing, "worker: {}", threads::is_worker());
                    Ok(())
                })
            });
            let expected = (GB_ERROR_INTERNAL, "internal error: worker: true".into());
            assert_eq!(outcome, expected);
            assert_eq!(team.map(0..3, Ok), Ok(vec![0, 1, 2]));
        }
    }

    #[test]
    fn a_long_message_is_cut_between_characters() {
        let outcome = run(|| Err(Error::Data("数".repeat(300))));
        assert_eq!(outcome, (GB_ERROR_DATA, "数".repeat(170)));
    }
}
