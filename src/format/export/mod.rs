//! Models for other tools and for people.

mod c;
mod dot;
mod html;
mod json;
mod lightgbm;
mod onnx;
mod options;
mod sketch;

use std::{fmt, io};

pub(crate) use self::html::{Trial, report, report_options};
use self::options::Options;
use super::{check_size, native};
use crate::model::Model;
use crate::params::Params;
use crate::suggest::brief;
use crate::{Error, Result, memory};

/// Output that grows fallibly. `write!` on it gives our own `Result`.
#[derive(Default)]
struct Text {
    bytes: Vec<u8>,
    /// Why a write failed, which `io::Error` would blur.
    failure: Option<Error>,
}

impl Text {
    fn push(&mut self, more: &[u8]) -> Result<()> {
        check_size((self.bytes.len() + more.len()) as u64)?;
        memory::reserve(&mut self.bytes, more.len())?;
        self.bytes.extend_from_slice(more);
        Ok(())
    }

    fn write_fmt(&mut self, arguments: fmt::Arguments<'_>) -> Result<()> {
        io::Write::write_fmt(self, arguments).map_err(|error| self.explain(error))
    }

    fn explain(&mut self, error: impl fmt::Display) -> Error {
        (self.failure.take()).unwrap_or_else(|| Error::Internal(format!("export failed: {error}")))
    }
}

impl io::Write for Text {
    fn write(&mut self, more: &[u8]) -> io::Result<usize> {
        self.failure = self.push(more).err();
        if self.failure.is_some() {
            return Err(io::ErrorKind::OutOfMemory.into());
        }
        Ok(more.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Says what a format has no place for, and how to do without it.
fn refusal(format: &str, what: impl fmt::Display, remedy: &str) -> Error {
    Error::Format(format!("{format} cannot hold {what}: {remedy}"))
}

/// Writes a model as `gboost`, `json`, `dot`, `c`, `html`, `lightgbm` or `onnx`. `options` is a
/// parameter string.
pub fn export(model: &Model, params: &Params, format: &str, options: &str) -> Result<Vec<u8>> {
    let format = format.trim().to_ascii_lowercase();
    let allowed: &[&str] = match format.as_str() {
        "gboost" | "json" | "lightgbm" | "onnx" => &[],
        "dot" => &["tree", "max_depth"],
        "c" => &["prefix"],
        "html" => &["tree", "max_depth", "title"],
        _ => {
            return Err(Error::Argument(format!(
                "unknown export format {:?}: use gboost, json, dot, c, html, lightgbm or onnx",
                brief(format)
            )));
        }
    };
    model.validate()?;
    let options = Options::parse(options, &format, allowed, model)?;
    let mut out = Text::default();
    match format.as_str() {
        "json" => json::write(&mut out, model, params)?,
        "dot" => dot::write(&mut out, model, &options)?,
        "c" => c::write(&mut out, model, &options.prefix)?,
        "html" => html::write(&mut out, model, params, &options)?,
        "lightgbm" => lightgbm::write(&mut out, model, params)?,
        "onnx" => out = onnx::write(model)?,
        _ => return native::write(model, params),
    }
    Ok(out.bytes)
}
