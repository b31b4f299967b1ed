//! Opening whatever a path names, which may be no regular file.

use std::fs::{File, OpenOptions};
use std::io;
use std::path::Path;

/// Opens a file to read, without waiting for a FIFO to get a writer. Reads do wait.
#[allow(unsafe_code)]
pub fn open_without_waiting(path: &Path) -> io::Result<File> {
    // Windows would only say that access is denied.
    if path.is_dir() {
        return Err(io::Error::other("it is a directory"));
    }
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(
        &mut options,
        libc::O_NONBLOCK | libc::O_NOCTTY,
    );
    let file = options.read(true).open(path)?;
    #[cfg(unix)]
    // SAFETY: the descriptor is open, and is ours alone.
    if unsafe { libc::fcntl(std::os::fd::AsRawFd::as_raw_fd(&file), libc::F_SETFL, 0) } != 0 {
        return Err(io::Error::last_os_error());
    }
    Ok(file)
}
