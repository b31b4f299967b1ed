//! Where text comes from. It can always be read again, since a late row may change a column's kind.

use crate::host::open_without_waiting;
use crate::suggest::brief;
use crate::{Error, Result, threads};
use std::io::{self, Cursor, Read};
use std::path::Path;
use std::sync::{Arc, Mutex};

/// Text from its first byte on.
pub type Reader = Box<dyn Read + Send>;

/// Text that can be read from its start any number of times.
#[derive(Clone)]
pub struct Source {
    name: String,
    open: Arc<dyn Fn() -> io::Result<Reader> + Send + Sync>,
    pub(super) is_pipe: bool,
}

impl Source {
    /// `open` starts the text afresh, and `name` is what messages call it.
    pub fn new(name: &str, open: impl Fn() -> io::Result<Reader> + Send + Sync + 'static) -> Self {
        Source {
            name: brief(name),
            open: Arc::new(open),
            is_pipe: false,
        }
    }

    /// Text that can be read only once, such as standard input. What is read of it is kept.
    pub fn once(name: &str, reader: impl Read + Send + 'static) -> Self {
        let tape = Arc::new(Mutex::new((Box::new(reader) as Reader, Vec::new())));
        let open = move || Ok(Box::new(Replay(tape.clone(), 0)) as Reader);
        Source {
            is_pipe: true,
            ..Source::new(name, open)
        }
    }

    /// Text in memory.
    pub fn bytes(name: &str, text: impl AsRef<[u8]> + Clone + Send + Sync + 'static) -> Self {
        Source::new(name, move || Ok(Box::new(Cursor::new(text.clone()))))
    }

    /// A file or a pipe.
    pub fn path(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let failed = |error| Error::Io(format!("cannot read {path:?}: {error}"));
        // A long path would be cut where it says most.
        let short = path.file_name().filter(|_| path.as_os_str().len() > 60);
        let name = short.unwrap_or(path.as_os_str()).to_string_lossy();
        let file = open_without_waiting(path).map_err(failed)?;
        if !file.metadata().map_err(failed)?.is_file() {
            return Ok(Source::once(&name, file));
        }
        // The host may change its directory before a stream is read again.
        let path = std::path::absolute(path).map_err(failed)?;
        Ok(Source::new(&name, move || {
            Ok(Box::new(open_without_waiting(&path)?))
        }))
    }

    pub(super) fn open(&self) -> Result<Reader> {
        (self.open)().map_err(|error| Error::Io(format!("cannot open it: {error}")))
    }

    /// Puts its name before an error in its text.
    pub(super) fn blame(&self, error: Error) -> Error {
        match error {
            Error::Data(cause) => Error::Data(format!("{}: {cause}", self.name)),
            Error::Io(cause) => Error::Io(format!("{}: {cause}", self.name)),
            error => error,
        }
    }
}

/// A reader with all that it has given so far, and a place in that.
struct Replay(Arc<Mutex<(Reader, Vec<u8>)>>, usize);

impl Read for Replay {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let (reader, tape) = &mut *threads::lock(&self.0);
        let mut len = (&tape[self.1..]).read(out)?;
        if len == 0 {
            tape.try_reserve(out.len())?;
            len = reader.read(out)?;
            tape.extend_from_slice(&out[..len]);
        }
        self.1 += len;
        Ok(len)
    }
}
