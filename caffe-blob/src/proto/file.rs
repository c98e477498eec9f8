//! Whole messages in files, within Caffe's limit on their size.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use nd4j_api::buffer::{Buffer, Endian};
use nd4j_api::io::check_downloaded;
use nd4j_api::{Error, Result};
use prost::DecodeError;

use super::wire::out_of_memory;
use crate::BlobError;

/// The longest file or message that Caffe can read or write, and so this crate: 2³¹ − 1 bytes.
#[doc(alias = "kProtoReadBytesLimit")]
pub const MAX_FILE_BYTES: usize = i32::MAX as usize;

pub(super) fn check_size(bytes: u64) -> Result<()> {
    if bytes <= MAX_FILE_BYTES as u64 { Ok(()) } else { Err(BlobError::TooLarge { bytes }.into()) }
}

/// Has `decode` read all of `bytes` as the `message` named.
pub(super) fn decode<M>(
    message: &'static str,
    bytes: &[u8],
    decode: impl FnOnce(&[u8]) -> Result<M, DecodeError>,
) -> Result<M> {
    check_size(bytes.len() as u64)?;
    check_downloaded(bytes)?;
    decode(bytes).map_err(|cause| match cause == out_of_memory() {
        true => io::Error::from(io::ErrorKind::OutOfMemory).into(),
        false => BlobError::Malformed { message, detail: cause.to_string() }.into(),
    })
}

/// Has `parse` read the contents of a file or a pipe. An error names the path.
pub(super) fn read<M>(path: &Path, parse: impl FnOnce(&[u8]) -> Result<M>) -> Result<M> {
    contents(path).and_then(|bytes| parse(&bytes)).map_err(|error: Error| error.at(path.display()))
}

fn contents(path: &Path) -> Result<Buffer<u8>> {
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    if metadata.is_file() {
        check_size(metadata.len())?;
        return Ok(Buffer::read_from(file, metadata.len() as usize, Endian::NATIVE)?);
    }
    let mut bytes = Vec::new();
    file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes.into())
}
