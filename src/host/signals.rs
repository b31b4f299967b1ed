//! Writes that fail with an error, where they would by default end the process with a signal.
#![allow(unsafe_code)]

/// Runs `write` without the signals of a broken pipe and of a file past `ulimit -f`. Only this
/// thread's mask changes, and only meanwhile: handlers are the host's.
#[cfg(unix)]
pub fn without_write_signals<R>(write: impl FnOnce() -> R) -> R {
    let _blocked = [libc::SIGPIPE, libc::SIGXFSZ].map(Blocked::new);
    write()
}

/// Runs `write`, which raises no signal here.
#[cfg(not(unix))]
pub fn without_write_signals<R>(write: impl FnOnce() -> R) -> R {
    write()
}

/// Blocks a signal, and discards it if it is raised meanwhile.
#[cfg(unix)]
struct Blocked {
    signal: libc::c_int,
    set: libc::sigset_t,
    old_mask: libc::sigset_t,
    was_pending: bool,
}

#[cfg(unix)]
fn is_pending(signal: libc::c_int) -> bool {
    // SAFETY: a set is plain bits.
    unsafe {
        let mut pending = std::mem::zeroed();
        libc::sigpending(&mut pending) == 0 && libc::sigismember(&pending, signal) == 1
    }
}

#[cfg(unix)]
impl Blocked {
    fn new(signal: libc::c_int) -> Self {
        // SAFETY: sets are plain bits.
        unsafe {
            let [mut set, mut old_mask] = std::mem::zeroed();
            libc::sigemptyset(&mut set);
            libc::sigaddset(&mut set, signal);
            libc::pthread_sigmask(libc::SIG_BLOCK, &set, &mut old_mask);
            Blocked {
                signal,
                set,
                old_mask,
                was_pending: is_pending(signal),
            }
        }
    }
}

#[cfg(unix)]
impl Drop for Blocked {
    fn drop(&mut self) {
        // SAFETY: both sets were filled by `new`.
        unsafe {
            if !self.was_pending && is_pending(self.signal) {
                // Another thread may take a signal that was sent to the whole process.
                #[cfg(target_os = "linux")]
                libc::sigtimedwait(&self.set, std::ptr::null_mut(), &std::mem::zeroed());
                #[cfg(not(target_os = "linux"))]
                libc::sigwait(&self.set, &mut 0);
            }
            if libc::sigismember(&self.old_mask, self.signal) == 0 {
                libc::pthread_sigmask(libc::SIG_UNBLOCK, &self.set, std::ptr::null_mut());
            }
        }
    }
}
