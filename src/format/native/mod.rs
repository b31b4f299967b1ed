//! The native model file: a header, then a payload that is read by its version.
//!
//! | bytes | field |
//! |---|---|
//! | 8 | magic |
//! | 4 | format version |
//! | 8 | length of the payload |
//! | 4 | CRC-32 of the payload |

mod v1;
mod v2;

use bincode::config::Config;
use bincode::error::DecodeError;
use serde::Deserialize;

use super::list::{self, List};
use super::{check_size, damaged};
use crate::model::{Classes, Model};
use crate::params::Params;
use crate::{Error, Result, memory};

/// The high bit and the line end show up a transfer in text mode.
const MAGIC: &[u8; 8] = b"\x89GBST\r\n\x1a";
/// The version that is written. Every earlier one is read too.
const VERSION: u32 = 2;
pub const HEADER_BYTES: usize = 24;

/// Checks the header at the start of `bytes` against the file's length, and returns its
/// version and checksum.
pub fn check_header(bytes: &[u8], file_len: u64) -> Result<(u32, u32)> {
    if bytes.is_empty() || !bytes.iter().zip(MAGIC).all(|(a, b)| a == b) {
        return Err(match bytes {
            [] => Error::Format("not a gboost model: it is empty".into()),
            _ if bytes.windows(4).take(8).any(|w| w == &MAGIC[1..5]) => {
                damaged("its first bytes were altered, as by copying it in text mode")
            }
            _ => Error::Format(
                "not a gboost model; a LightGBM or XGBoost model has to be imported instead".into(),
            ),
        });
    }
    let ((_, version, length, checksum), _): (([u8; 8], u32, u64, u32), _) =
        bincode::serde::borrow_decode_from_slice(bytes, v1::wire())
            .map_err(|_| damaged("it ends within its header"))?;
    if !(1..=VERSION).contains(&version) {
        return Err(Error::Format(format!(
            "the model has format version {version} and this release reads 1 to {VERSION}: \
             it is from a newer release, or damaged"
        )));
    }
    let declared = length.saturating_add(HEADER_BYTES as u64);
    if declared != file_len {
        return Err(damaged(format_args!(
            "it has {file_len} bytes and its header says {declared}"
        )));
    }
    check_size(file_len)?;
    Ok((version, checksum))
}

/// The model, which is yet to be validated.
pub fn read(bytes: &[u8]) -> Result<(Model, Params)> {
    let (version, checksum) = check_header(bytes, bytes.len() as u64)?;
    let payload = &bytes[HEADER_BYTES..];
    if crc32fast::hash(payload) != checksum {
        return Err(damaged("its checksum does not match"));
    }
    let (model, params) = match version {
        1 => v1::read(payload)?,
        _ => v2::read(payload)?,
    };
    let mut params = Params::from_saved(params).map_err(damaged)?;
    if version == 1 {
        super::import::upgrade_v1(&model, &mut params);
    }
    Ok((model, params))
}

/// The model is valid.
pub fn write(model: &Model, params: &Params) -> Result<Vec<u8>> {
    let params = params.saved_text();
    // A file that could not be opened again must never replace one that can.
    Params::from_saved(&params)?;
    let mut bytes = v2::write(model, &params, HEADER_BYTES)?;
    let (header, payload) = bytes.split_at_mut(HEADER_BYTES);
    let fields = [
        &MAGIC[..],
        &VERSION.to_le_bytes(),
        &(payload.len() as u64).to_le_bytes(),
        &crc32fast::hash(payload).to_le_bytes(),
    ];
    header.copy_from_slice(&fields.concat());
    Ok(bytes)
}

/// Decodes a value that takes all of `bytes`.
fn decode<'a, T: Deserialize<'a>>(bytes: &'a [u8], wire: impl Config) -> Result<T> {
    match bincode::serde::borrow_decode_from_slice(bytes, wire) {
        Ok((value, used)) if used == bytes.len() => Ok(value),
        Ok(_) => Err(damaged("bytes follow its payload")),
        Err(DecodeError::OtherString(why)) => {
            Err(list::memory_error(&why, bytes.len()).unwrap_or_else(|| damaged(why)))
        }
        Err(why) => Err(damaged(format_args!("its payload does not decode ({why})"))),
    }
}

/// Takes `count` items off the front of a list.
fn take<'a, T>(rest: &mut &'a [T], count: u32) -> Result<&'a [T]> {
    rest.split_off(..count as usize)
        .ok_or_else(|| damaged("a list is shorter than its counts say"))
}

fn borrowed(names: &[String]) -> Result<List<&str>> {
    List::of(names.iter().map(String::as_str))
}

fn owned(names: &[&str]) -> Result<Vec<String>> {
    memory::try_collect(names.iter().map(|name| text(name)))
}

fn text(text: &str) -> Result<String> {
    String::from_utf8(memory::to_vec(text.as_bytes())?).map_err(damaged)
}

/// A file stores a regressor as having no classes.
fn classes(labels: Vec<f64>, names: Vec<String>) -> Option<Classes> {
    (!(labels.is_empty() && names.is_empty())).then_some(Classes { labels, names })
}
