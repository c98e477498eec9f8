//! The serde encoding as bincode's bytes.

use std::io::{self, Write};

use bincode::config::standard;
use bincode::error::{DecodeError, EncodeError};
use bincode::serde::{borrow_decode_from_slice, encode_into_std_write};
use nd4j_buffer::{Buffer, DataBuffer, Element};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::binary::truncated;
use super::check_downloaded;
use super::error::{invalid, reserve};
use crate::error::ResultExt;
use crate::{AnyArray, Backend, Error, NdArray, Result};

/// To and from the bytes of bincode 2 in its `standard()` configuration, for arrays, buffers, blobs
/// and tensors. bincode's own `decode_from_slice` allocates any length that its input claims, and
/// [`from_bincode`](Self::from_bincode) only what the input holds.
///
/// ```
/// # use nd4j_api::doctest::*;
/// let bytes = array![[1_u8, 2]].to_bincode()?;
/// assert_eq!(Array::<u8>::from_bincode(&bytes)?, array![[1, 2]]);
/// assert!(Array::<u8>::from_bincode(&bytes[..bytes.len() - 1]).is_err());
/// # Ok::<(), Error>(())
/// ```
///
/// A type of your own may implement it too. The bound on memory does not cover its `String`s.
pub trait Bincode: Serialize + DeserializeOwned {
    /// Encodes the value.
    ///
    /// # Errors
    /// Memory runs out, or the elements cannot be read from their device.
    fn to_bincode(&self) -> Result<Vec<u8>> {
        let mut bytes = Bytes(Vec::new());
        encode_into_std_write(self, &mut bytes, standard()).map_err(not_encoded)?;
        Ok(bytes.0)
    }

    /// Decodes a value from all of `bytes`.
    ///
    /// # Errors
    /// They are truncated, go on after the value, or hold another version, type or shape than fits.
    fn from_bincode(bytes: &[u8]) -> Result<Self> {
        let decode = || {
            check_downloaded(bytes)?;
            let decoded = borrow_decode_from_slice(bytes, standard());
            let (value, len) = decoded.map_err(|error| not_decoded(error, bytes.len() as u64))?;
            match bytes.len() - len {
                0 => Ok(value),
                extra => Err(invalid(format!("{extra} bytes follow the value"))),
            }
        };
        decode().within("from_bincode")
    }
}

impl<T: Element, B: Backend + Default> Bincode for NdArray<T, B> {}
impl<B: Backend + Default> Bincode for AnyArray<B> {}
impl<T: Element> Bincode for Buffer<T> {}
impl Bincode for DataBuffer {}

fn not_encoded(error: EncodeError) -> Error {
    match error {
        EncodeError::Io { inner, .. } => Error::new("to_bincode", inner),
        EncodeError::OtherString(text) => Error::other("to_bincode", text),
        other => Error::other("to_bincode", other),
    }
}

fn not_decoded(error: DecodeError, len: u64) -> Error {
    match error {
        DecodeError::UnexpectedEnd { additional } => {
            truncated("the value", len.saturating_add(additional as u64), len)
        }
        DecodeError::OtherString(text) => invalid(text),
        other => invalid(format!("this is not the bincode of such a value: {other}")),
    }
}

/// A vector that reports a lack of memory.
struct Bytes(Vec<u8>);

impl Write for Bytes {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        reserve(&mut self.0, bytes.len())?;
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
