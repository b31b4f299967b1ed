//! Staying clear of a limit on the process's memory (`ulimit -v` or `-d`).
//!
//! Rust aborts when a small allocation fails, and those are everywhere. So a call gives up while a
//! few megabytes are still free, and looks at the limit about once for each megabyte that it takes.

use crate::{Error, Result};
use std::cell::Cell;

const HEADROOM: usize = 4 << 20;
const CHECK_EVERY: usize = 1 << 20;
/// Near a limit, malloc gives a thread a whole page for each allocation.
const PAGE: usize = 4096;

thread_local! {
    static UNCHECKED_BYTES: Cell<usize> = const { Cell::new(0) };
}

/// Counts bytes that this thread has taken, and fails if they have left too little.
pub(super) fn count(bytes: usize) -> Result<()> {
    let unchecked = UNCHECKED_BYTES.get().saturating_add(bytes.max(PAGE));
    let is_due = unchecked >= CHECK_EVERY;
    UNCHECKED_BYTES.set(if is_due { 0 } else { unchecked });
    if is_due && !has_room_for(0) {
        return Err(Error::Memory { bytes });
    }
    Ok(())
}

/// For each step of a long loop that makes a few small allocations and keeps them.
pub fn expect_small_allocations() -> Result<()> {
    count(2 * PAGE)
}

/// Whether the process could take `bytes` more and keep its headroom.
pub fn has_room_for(bytes: usize) -> bool {
    free_bytes().is_none_or(|free| free >= bytes.saturating_add(HEADROOM) as u64)
}

/// What the tighter limit leaves, if there is one.
#[cfg(target_os = "linux")]
#[allow(unsafe_code, clippy::useless_conversion)]
#[cold]
fn free_bytes() -> Option<u64> {
    use std::io::Read;

    let free = |(resource, field)| {
        let mut limit = libc::rlimit {
            rlim_cur: libc::RLIM_INFINITY,
            rlim_max: libc::RLIM_INFINITY,
        };
        // SAFETY: `limit` is writable.
        unsafe { libc::getrlimit(resource, &mut limit) };
        if limit.rlim_cur == libc::RLIM_INFINITY {
            return None;
        }
        let mut text = [0; 160];
        let len = std::fs::File::open("/proc/self/statm").and_then(|mut file| file.read(&mut text));
        let mut fields = str::from_utf8(&text[..len.ok()?]).ok()?.split(' ');
        let pages: u64 = fields.nth(field)?.parse().ok()?;
        // SAFETY: it only reads a constant of the system.
        let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as u64;
        Some(u64::from(limit.rlim_cur).saturating_sub(pages * page))
    };
    // Each limit, with the field of statm that counts against it.
    let limits = [(libc::RLIMIT_AS, 0), (libc::RLIMIT_DATA, 5)];
    limits.into_iter().filter_map(free).min()
}

#[cfg(not(target_os = "linux"))]
fn free_bytes() -> Option<u64> {
    None
}
