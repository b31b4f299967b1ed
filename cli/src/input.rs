//! Opens a table. Its first bytes tell text, gzip and Parquet apart.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;

use crate::console::Activity;
use crate::parquet::Parquet;
use flate2::read::MultiGzDecoder;
use gboost::data::text::{Like, Options, Source, Table};
use gboost::model::Model;
use gboost::{Error, Result};

const GZIP: &[u8] = b"\x1f\x8b";
const PARQUET: &[u8] = b"PAR1";

pub enum Input {
    Text(Source),
    Parquet(Parquet),
}

/// The first bytes, and all of them again.
fn peek(mut reader: impl Read) -> io::Result<(Vec<u8>, impl Read)> {
    let mut first = Vec::new();
    reader.by_ref().take(4).read_to_end(&mut first)?;
    Ok((first.clone(), Cursor::new(first).chain(reader)))
}

fn pipe(name: &str, reader: impl Read + Send + 'static) -> io::Result<Input> {
    Ok(Input::Text(match peek(reader)? {
        (first, _) if first == PARQUET => {
            return Err(io::Error::other("Parquet must be a file, not a pipe"));
        }
        (first, reader) if first.starts_with(GZIP) => {
            Source::once(name, MultiGzDecoder::new(reader))
        }
        (_, reader) => Source::once(name, reader),
    }))
}

impl Input {
    pub fn open(path: &Path) -> Result<Self> {
        let failed = |error| Error::Io(format!("cannot read {path:?}: {error}"));
        if path == "-" {
            return pipe("standard input", io::stdin()).map_err(failed);
        }
        let file = File::open(path).map_err(failed)?;
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if !file.metadata().map_err(failed)?.is_file() {
            return pipe(&name, file).map_err(failed);
        }
        let (first, owned) = (peek(&file).map_err(failed)?.0, path.to_owned());
        Ok(match first {
            _ if first == PARQUET => Input::Parquet(Parquet::open(&name, file)?),
            _ if first.starts_with(GZIP) => Input::Text(Source::new(&name, move || {
                Ok(Box::new(MultiGzDecoder::new(File::open(&owned)?)))
            })),
            _ => Input::Text(Source::path(path)?),
        })
    }

    pub fn read(&self, options: &Options, like: Option<Like<'_>>) -> Result<Table> {
        let _activity = Activity::new("reading");
        match self {
            Input::Text(source) => Table::read(source, options, like, None),
            Input::Parquet(file) => file.read(options, like),
        }
    }

    /// The rows in parts, of which there is at least one. Text is one part, since a late line may
    /// tell how to read the first.
    pub fn parts<'a>(
        &'a self,
        options: &'a Options,
        model: &'a Model,
    ) -> Result<Box<dyn Iterator<Item = Result<Table>> + 'a>> {
        let like = Some(Like::Model(model));
        Ok(match self {
            Input::Text(_) => Box::new([self.read(options, like)].into_iter()),
            Input::Parquet(file) => Box::new(file.parts(options, like)?),
        })
    }

    /// The columns that neither the options nor the model have a use for.
    pub fn spare_columns(&self, options: &Options, model: &Model) -> Result<Vec<String>> {
        match self {
            Input::Text(source) => Table::spare_in_text(source, options, model),
            Input::Parquet(file) => file.spare_columns(options, model),
        }
    }
}
