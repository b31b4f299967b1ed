//! Where results go. A file is replaced only once its new content is whole.

use std::fs::{File, OpenOptions};
use std::io::{self, BufWriter, ErrorKind, Read, Write};
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, LazyLock};

use gboost::format::{self, Replacement};
use gboost::{Error, Result};
use same_file::Handle;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::{flag, low_level};

/// The format that a file's name asks for.
pub fn format_of(path: &Path) -> Option<&'static str> {
    Some(match &*path.extension()?.to_str()?.to_lowercase() {
        "gboost" => "gboost",
        "txt" => "lightgbm",
        "onnx" => "onnx",
        "json" => "json",
        "c" => "c",
        "dot" | "gv" => "dot",
        "html" | "htm" => "html",
        _ => return None,
    })
}

/// What an existing file holds, if that is a model or a table and not of this format.
fn other_content(path: &Path, format: &str) -> Option<&'static str> {
    let mut start = Vec::new();
    File::open(path)
        .ok()?
        .take(256)
        .read_to_end(&mut start)
        .ok()?;
    let model = match format::detect(path).ok()? {
        // Any JSON passes for XGBoost's.
        Some("xgboost")
            if start.starts_with(b"{") && !start.windows(7).any(|it| it == b"learner") =>
        {
            None
        }
        found => found.or(format_of(path).filter(|&named| named == "onnx")),
    };
    let ending = path.extension().unwrap_or_default();
    let is_table = ["csv", "tsv", "gz", "parquet"]
        .iter()
        .any(|it| ending.eq_ignore_ascii_case(it));
    match model {
        Some(model) => (model != format).then_some("a model in another format"),
        None => (is_table && format != "csv" && !start.is_empty()).then_some("a table"),
    }
}

/// Ctrl-C ends the process at once, unless a temporary file has to be removed first.
struct Signals {
    end_at_once: Arc<AtomicBool>,
    caught: Arc<AtomicUsize>,
}

static SIGNALS: LazyLock<Signals> = LazyLock::new(|| {
    let (end_at_once, caught) = (Arc::new(AtomicBool::new(true)), Arc::default());
    for signal in [SIGINT, SIGTERM] {
        // Without a handler, the worst is a stray temporary file.
        let _ = flag::register_conditional_default(signal, Arc::clone(&end_at_once))
            .and_then(|_| flag::register_usize(signal, Arc::clone(&caught), signal as usize));
    }
    Signals {
        end_at_once,
        caught,
    }
});

/// Whether whoever is writing should give up.
pub fn is_interrupted() -> bool {
    SIGNALS.caught.load(SeqCst) != 0
}

/// Puts a signal off until `work` has cleaned up.
fn tidily<T>(work: impl FnOnce() -> T) -> T {
    SIGNALS.end_at_once.store(false, SeqCst);
    let outcome = work();
    SIGNALS.end_at_once.store(true, SeqCst);
    if is_interrupted() {
        let _ = low_level::emulate_default_handler(SIGNALS.caught.load(SeqCst) as i32);
    }
    outcome
}

/// A file, or standard output if its path is `-`.
pub struct Destination<'a>(&'a Path);

impl<'a> Destination<'a> {
    pub fn stdout() -> Self {
        Destination(Path::new("-"))
    }

    /// Checks, before any long work, that the file can be written and that nothing would be lost.
    pub fn new(path: &'a Path, inputs: &[&Path], format: &str) -> Result<Self> {
        let destination = Destination(path);
        // Opening a FIFO would wait for its other end.
        let handle = |path: &Path, standard: fn() -> io::Result<Handle>| {
            let handle = match path {
                _ if path == "-" => standard(),
                _ if path.is_file() => Handle::from_path(path),
                _ => return None,
            };
            let is_file = |it: &Handle| it.as_file().metadata().is_ok_and(|it| it.is_file());
            handle.ok().filter(is_file)
        };
        let own = handle(path, Handle::stdout);
        let is_input =
            (inputs.iter()).any(|input| own.is_some() && handle(input, Handle::stdin) == own);
        let other = (!destination.is_stream()).then(|| other_content(path, format));
        if let Some(what) = is_input.then_some("an input").or(other.flatten()) {
            return Err(Error::Argument(format!(
                "{} is {what}, which would be lost: write to another file",
                destination.name()
            )));
        }
        if !destination.is_stream() {
            tidily(|| Replacement::new(path).map(drop)).map_err(|why| destination.failed(why))?;
        }
        Ok(destination)
    }

    fn is_stdout(&self) -> bool {
        self.0 == "-" || self.0 == "/dev/stdout"
    }

    /// Whether it is a pipe or a device, which is written in place.
    fn is_stream(&self) -> bool {
        self.is_stdout() || (self.0.metadata()).is_ok_and(|it| !it.is_file() && !it.is_dir())
    }

    fn name(&self) -> String {
        match self.is_stdout() {
            true => "standard output".into(),
            false => format!("{:?}", self.0),
        }
    }

    pub fn failed(&self, error: io::Error) -> Error {
        match error.kind() {
            ErrorKind::BrokenPipe => Error::Cancelled,
            _ => Error::Io(format!("cannot write {}: {error}", self.name())),
        }
    }

    pub fn write(&self, content: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
        let failed = |error| self.failed(error);
        let fill = |out: &mut dyn Write| {
            let mut out = BufWriter::with_capacity(1 << 16, out);
            let outcome = content(&mut out).and_then(|()| out.flush().map_err(failed));
            // Dropping it would write a header whose rows have failed.
            let _ = out.into_parts();
            outcome
        };
        match self.0 {
            _ if self.is_stdout() => fill(&mut io::stdout().lock()),
            path if self.is_stream() => {
                fill(&mut OpenOptions::new().write(true).open(path).map_err(failed)?)
            }
            path => tidily(|| {
                let mut file = Replacement::new(path).map_err(failed)?;
                fill(&mut file)?;
                match is_interrupted() {
                    true => Err(Error::Cancelled),
                    false => file.commit().map_err(failed),
                }
            }),
        }
    }

    pub fn put(&self, bytes: &[u8]) -> Result<()> {
        self.write(|out| out.write_all(bytes).map_err(|error| self.failed(error)))
    }
}
