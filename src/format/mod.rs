//! Models to and from bytes and text.

mod export;
mod file;
mod import;
mod list;
mod native;

pub use export::export;
pub use import::resume;

use std::path::Path;

use crate::model::Model;
use crate::params::Params;
use crate::{Error, Result};

/// The largest model that is read or saved, in bytes of any format.
pub const MAX_BYTES: usize = 1 << 31;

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

/// Reads and validates a model in the format `gboost`, `lightgbm` or `xgboost`.
pub fn import(format: &str, bytes: &[u8]) -> Result<(Model, Params)> {
    check_size(bytes.len() as u64)?;
    let (model, params) = match format.trim().to_ascii_lowercase().as_str() {
        "gboost" => native::read(bytes)?,
        "lightgbm" => import::lightgbm::read(bytes)?,
        "xgboost" => import::xgboost::read(bytes)?,
        _ => {
            return Err(Error::Argument(format!(
                "unknown import format {format:?}: use gboost, lightgbm or xgboost"
            )));
        }
    };
    model.validate()?;
    Ok((model, params))
}

/// Saves a model in the native format. A failed save leaves the old file whole.
pub fn save(model: &Model, params: &Params, path: &Path) -> Result<()> {
    file::replace(path, &native::write(model, params)?)
        .map_err(|error| Error::Io(format!("cannot save to {path:?}: {error}")))
}

/// Loads a model in the native format.
pub fn load(path: &Path) -> Result<(Model, Params)> {
    let loaded = file::read(path).and_then(|bytes| import("gboost", &bytes));
    loaded.map_err(|error| match error {
        Error::Format(why) => Error::Format(format!("cannot load {path:?}: {why}")),
        other => other,
    })
}
