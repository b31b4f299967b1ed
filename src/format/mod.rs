//! Models to and from bytes and text.

mod export;
mod file;
mod import;
mod list;
mod native;

pub use export::export;
pub(crate) use export::{Trial, report, report_options};
pub use file::Replacement;
pub use import::{resume, targets};

use std::path::Path;

use crate::model::Model;
use crate::params::Params;
use crate::{Error, Result};

/// The largest model that is read or saved, in bytes of any format.
pub const MAX_BYTES: usize = 1 << 31;

#[cold]
fn damaged(why: impl std::fmt::Display) -> Error {
    Error::Format(format!("the model is damaged: {why}"))
}

fn check_size(bytes: u64) -> Result<()> {
    if bytes > MAX_BYTES as u64 {
        return Err(Error::Format(format!(
            "the model takes {bytes} bytes, and the limit is {MAX_BYTES}"
        )));
    }
    Ok(())
}

fn validated(model: Model, params: Params) -> Result<(Model, Params)> {
    model.validate().map(|()| (model, params))
}

/// Reads and validates a model in the format `gboost`, `lightgbm` or `xgboost`.
pub fn import(format: &str, bytes: &[u8]) -> Result<(Model, Params)> {
    read(format, bytes).and_then(|(model, params)| validated(model, params))
}

/// [`import`] for a caller that validates the model itself.
pub(crate) fn read(format: &str, bytes: &[u8]) -> Result<(Model, Params)> {
    check_size(bytes.len() as u64)?;
    match format.trim().to_ascii_lowercase().as_str() {
        "gboost" => native::read(bytes),
        "lightgbm" => import::lightgbm::read(bytes),
        "xgboost" => import::xgboost::read(bytes),
        _ => Err(Error::Argument(format!(
            "unknown import format {format:?}: use gboost, lightgbm or xgboost"
        ))),
    }
}

/// Saves a model in the native format. A failed save leaves the old file whole.
pub fn save(model: &Model, params: &Params, path: &Path) -> Result<()> {
    file::replace(path, &export(model, params, "gboost", "")?)
        .map_err(|error| Error::Io(format!("cannot save to {path:?}: {error}")))
}

/// Loads a model in the native format.
pub fn load(path: &Path) -> Result<(Model, Params)> {
    load_with(path, validated)
}

/// Loads a model for `build`, which validates it. The file's bytes are freed first.
pub(crate) fn load_with<T>(path: &Path, build: fn(Model, Params) -> Result<T>) -> Result<T> {
    let check = &mut |header: &[u8], len| native::check_header(header, len).map(|_| true);
    let loaded = file::read(path, check).and_then(|bytes| native::read(&bytes));
    blame(
        path,
        loaded.and_then(|(model, params)| build(model, params)),
    )
}

/// The format of [`import`] that a file's first bytes point to.
pub fn detect(path: &Path) -> Result<Option<&'static str>> {
    let header = file::read(path, &mut |_, _| Ok(false))?;
    let text = import::without_bom(&header).trim_ascii_start();
    Ok(match text {
        [b't', b'r', b'e', b'e', b'\r' | b'\n', ..] => Some("lightgbm"),
        [b'{', ..] | [b'b', b'i', b'n', b'f', ..] => Some("xgboost"),
        _ if header.windows(4).take(8).any(|word| word == b"GBST") => Some("gboost"),
        _ => None,
    })
}

/// [`load_with`] for any format that [`detect`] finds.
pub(crate) fn open_with<T>(path: &Path, build: fn(Model, Params) -> Result<T>) -> Result<T> {
    let loaded = match detect(path)? {
        Some("gboost") => return load_with(path, build),
        Some(format) => file::read(path, &mut |_, len| check_size(len).map(|()| true))
            .and_then(|bytes| read(format, &bytes)),
        None => Err(Error::Format(
            "it is no model of gboost, LightGBM or XGBoost".into(),
        )),
    };
    blame(
        path,
        loaded.and_then(|(model, params)| build(model, params)),
    )
}

fn blame<T>(path: &Path, loaded: Result<T>) -> Result<T> {
    loaded.map_err(|error| match error {
        Error::Format(why) => Error::Format(format!("cannot load {path:?}: {why}")),
        other => other,
    })
}
