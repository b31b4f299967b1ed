//! The native model file: a header, then a bincode payload.
//!
//! | bytes | field |
//! |---|---|
//! | 8 | magic |
//! | 4 | format version |
//! | 8 | length of the payload |
//! | 4 | CRC-32 of the payload |

mod v1;

use bincode::config::{self, Config};
use bincode::enc::write::SizeWriter;
use bincode::error::DecodeError;

use super::{MAX_BYTES, check_size, damaged, list, validate};
use crate::model::Model;
use crate::params::Params;
use crate::{Error, Result, memory};

/// The high bit and the line end show up a transfer in text mode.
const MAGIC: &[u8; 8] = b"\x89GBST\r\n\x1a";
const VERSION: u32 = 1;
pub const HEADER_BYTES: usize = 24;

fn wire() -> impl Config {
    config::standard()
        .with_little_endian()
        .with_fixed_int_encoding()
        .with_limit::<MAX_BYTES>()
}

/// Checks the header at the start of `bytes` against the file's length, and returns its checksum.
pub fn check_header(bytes: &[u8], file_len: u64) -> Result<u32> {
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
        bincode::serde::borrow_decode_from_slice(bytes, wire())
            .map_err(|_| damaged("it ends within its header"))?;
    if version != VERSION {
        return Err(Error::Format(format!(
            "the model has format version {version} and this release reads version {VERSION}: \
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
    Ok(checksum)
}

pub fn read(bytes: &[u8]) -> Result<(Model, Params)> {
    let checksum = check_header(bytes, bytes.len() as u64)?;
    let bytes = &bytes[HEADER_BYTES..];
    if crc32fast::hash(bytes) != checksum {
        return Err(damaged("its checksum does not match"));
    }
    let (payload, used): (v1::Payload<'_>, _) =
        bincode::serde::borrow_decode_from_slice(bytes, wire()).map_err(|error| match error {
            DecodeError::OtherString(why) => {
                list::memory_error(&why, bytes.len()).unwrap_or_else(|| damaged(why))
            }
            _ => damaged(format_args!("its payload does not decode ({error})")),
        })?;
    if used != bytes.len() {
        return Err(damaged("bytes follow its payload"));
    }
    let params = Params::parse(payload.params).map_err(damaged)?;
    Ok((payload.into_model()?, params))
}

pub fn write(model: &Model, params: &Params) -> Result<Vec<u8>> {
    let internal = |error| Error::Internal(format!("could not encode the model: {error}"));
    // A file that could not be opened again must never replace one that can.
    validate::model(model)?;
    params.validate()?;
    let params = params.saved_text();
    let payload = v1::Payload::new(model, &params)?;

    let mut size = SizeWriter::default();
    bincode::serde::encode_into_writer(&payload, &mut size, wire()).map_err(internal)?;
    let file_len = HEADER_BYTES + size.bytes_written;
    check_size(file_len as u64)?;

    let mut bytes = memory::filled(file_len, 0)?;
    let (head, body) = bytes.split_at_mut(HEADER_BYTES);
    bincode::serde::encode_into_slice(&payload, body, wire()).map_err(internal)?;
    let header = (MAGIC, VERSION, body.len() as u64, crc32fast::hash(body));
    bincode::serde::encode_into_slice(header, head, wire()).map_err(internal)?;
    Ok(bytes)
}
