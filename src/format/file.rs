//! Models on disk: a save that is all or nothing, and a load that never waits or runs on.

use std::fs::{self, File, Metadata, OpenOptions};
use std::io::{self, ErrorKind, Read, Write};
#[cfg(unix)]
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, fchown};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::native::HEADER_BYTES;
use crate::host::{open_without_waiting, without_write_signals};
use crate::{Error, Result, memory};

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

fn regular(metadata: Metadata) -> io::Result<Metadata> {
    match metadata.file_type() {
        kind if kind.is_file() => Ok(metadata),
        kind if kind.is_dir() => Err(io::Error::other("it is a directory")),
        _ => Err(io::Error::other("it is not a regular file")),
    }
}

/// Reads a file, past its header only if `check` accepts that and its length. So a large file of
/// another kind is never read.
pub fn read(path: &Path, check: &mut dyn FnMut(&[u8], u64) -> Result<bool>) -> Result<Vec<u8>> {
    let failed = |error| Error::Io(format!("cannot load {path:?}: {error}"));
    let file = open_without_waiting(path).map_err(failed)?;
    let len = file.metadata().and_then(regular).map_err(failed)?.len();

    let mut bytes = Vec::new();
    let mut file = file.take(HEADER_BYTES as u64);
    file.read_to_end(&mut bytes).map_err(failed)?;
    if !check(&bytes, len)? {
        return Ok(bytes);
    }
    memory::reserve(&mut bytes, len as usize)?;
    file.set_limit(len);
    file.read_to_end(&mut bytes).map_err(failed)?;
    Ok(bytes)
}

/// The file that `path` leads to, which need not exist. A rename onto a link would replace the link.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        if !path.is_symlink() {
            break;
        }
        let next = fs::read_link(&path)?;
        path.pop();
        path.push(next);
    }
    std::path::absolute(path)
}

/// Gives a new file the owner and permissions of the one it replaces, as far as is allowed.
fn inherit(file: &File, old: &Metadata) {
    // Only root may give a file away, and only a member may keep its group.
    #[cfg(unix)]
    let _ = fchown(file, Some(old.uid()), Some(old.gid()))
        .or_else(|_| fchown(file, None, Some(old.gid())));
    // FAT and CIFS take permissions from the mount, and may refuse any change.
    let _ = file.set_permissions(old.permissions());
}

/// Waits for a file to reach the disk, on a file system that can tell.
fn sync(file: &File) -> io::Result<()> {
    file.sync_all().or_else(|error| match error.kind() {
        ErrorKind::InvalidInput | ErrorKind::Unsupported => Ok(()),
        _ => Err(error),
    })
}

/// A file's new content, which is thrown away unless it is committed. Readers, other writers and a
/// crash see the old file or the new one whole.
pub struct Replacement {
    temporary: NamedTempFile,
    target: PathBuf,
    old: Option<Metadata>,
}

impl Replacement {
    /// Starts to replace the file at `path`, which need not exist.
    pub fn new(path: &Path) -> io::Result<Self> {
        let old = match fs::metadata(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            found => Some(regular(found?)?),
        };
        if old.as_ref().is_some_and(|old| old.permissions().readonly()) {
            return Err(io::Error::other("the file is read-only"));
        }
        let target = follow_links(path)?;
        let mut options = OpenOptions::new();
        options.write(true).create_new(true);
        #[cfg(unix)]
        options.mode(if old.is_some() { 0o600 } else { 0o666 });
        let temporary = tempfile::Builder::new()
            .prefix(".gboost-")
            .make_in(target.parent().unwrap_or(&target), |name| {
                options.open(name)
            })?;
        // As with permissions, some file systems keep no such list.
        #[cfg(windows)]
        let _ = crate::host::windows::copy_access_list(&target, temporary.path());
        Ok(Replacement {
            temporary,
            target,
            old,
        })
    }

    /// Puts what was written in the old file's place.
    pub fn commit(mut self) -> io::Result<()> {
        if let Some(old) = &self.old {
            inherit(self.temporary.as_file(), old);
        }
        sync(self.temporary.as_file())?;
        // On Windows, `persist` would refuse a long path, and a file that a load has open.
        fs::rename(self.temporary.path(), &self.target)?;
        self.temporary.disable_cleanup(true);
        // The save has happened by now, and some file systems cannot sync a folder.
        let folder = self.target.parent().unwrap_or(&self.target);
        let _ = File::open(folder).and_then(|folder| folder.sync_all());
        Ok(())
    }
}

impl Write for Replacement {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        without_write_signals(|| self.temporary.as_file_mut().write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Puts `bytes` at `path`, all or nothing.
pub fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = Replacement::new(path)?;
    file.write_all(bytes)?;
    file.commit()
}
