//! The callbacks through which a fit reaches other processes.

use super::callbacks::User;
use super::guard::{gb_error, gb_status, guard};
use super::{args, gb_model};
use crate::hooks::Collective;
use crate::{Error, Result};
use libc::c_void;

/// Replaces each of `len` values with its sum over all ranks. Returns 0 on success.
pub type gb_sum_fn =
    Option<unsafe extern "C" fn(values: *mut i64, len: usize, user: *mut c_void) -> i32>;

/// Fills `all` with the `len` bytes at `own` of every rank, in order of rank. Returns 0 on success.
pub type gb_gather_fn = Option<
    unsafe extern "C" fn(own: *const u8, len: usize, all: *mut u8, user: *mut c_void) -> i32,
>;

/// What a collective callback returns if its communicator has been freed or shut down.
pub const GB_COLLECTIVE_CLOSED: i32 = -32768;

/// The most ranks.
const MAX_RANKS: usize = 1 << 20;

struct Link {
    rank: usize,
    size: usize,
    sum: unsafe extern "C" fn(*mut i64, usize, *mut c_void) -> i32,
    gather: unsafe extern "C" fn(*const u8, usize, *mut u8, *mut c_void) -> i32,
    user: User,
}

fn outcome(callback: &str, status: i32) -> Result<()> {
    match status {
        0 => Ok(()),
        GB_COLLECTIVE_CLOSED => Err(Error::Io(
            "the communicator was freed or shut down: it must stay alive until the last fit".into(),
        )),
        _ => Err(Error::Io(format!(
            "the collective {callback} callback returned {status}"
        ))),
    }
}

impl Collective for Link {
    fn rank(&self) -> usize {
        self.rank
    }

    fn size(&self) -> usize {
        self.size
    }

    fn sum(&self, values: &mut [i64]) -> Result<()> {
        // SAFETY: the caller gave us the callback and its pointer together.
        let sum = |user| unsafe { (self.sum)(values.as_mut_ptr(), values.len(), user) };
        outcome("sum", self.user.call(sum))
    }

    fn gather(&self, own: &[u8], all: &mut [u8]) -> Result<()> {
        // SAFETY: as above, and `all` has room for every rank's bytes.
        let gather =
            |user| unsafe { (self.gather)(own.as_ptr(), own.len(), all.as_mut_ptr(), user) };
        outcome("gather", self.user.call(gather))
    }
}

/// Makes each later gb_fit and gb_fit_data on `m` one part of a fit across `size` processes, of
/// which this is number `rank`. Each passes its own rows, and all get the model that one process
/// would fit to all the rows in order of rank. All must make the call, even with no rows or bad
/// ones; an error on one is then returned on all. A callback that fails gives GB_ERROR_IO.
///
/// NULL for both callbacks goes back to fitting alone. gboost_mpi.h makes this call for MPI.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gb_set_collective(
    m: *mut gb_model,
    rank: usize,
    size: usize,
    sum: gb_sum_fn,
    gather: gb_gather_fn,
    user: *mut c_void,
    err: *mut gb_error,
) -> gb_status {
    let user = User(user);
    let link = || match (sum, gather) {
        (None, None) => Ok(None),
        (Some(sum), Some(gather)) if rank < size && size <= MAX_RANKS => Ok(Some(Box::new(Link {
            rank,
            size,
            sum,
            gather,
            user,
        }) as _)),
        (Some(_), Some(_)) => Err(Error::Argument(format!(
            "rank is {rank} and size is {size}: rank must be below size, and size at most {MAX_RANKS}"
        ))),
        _ => Err(Error::Argument(
            "one of sum and gather is NULL: give both, or neither".into(),
        )),
    };
    // SAFETY: the contract of every export.
    unsafe {
        guard(err, || {
            args::mutable(m, "m")?.callbacks.collective = link()?;
            Ok(())
        })
    }
}
