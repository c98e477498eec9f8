//! The message `BlobShape`.

use nd4j_api::{Error, Result};
use prost::bytes::Buf;
use prost::encoding::{DecodeContext, WireType, int64};

use super::wire::{Decoded, Key, skip};
use crate::error::operation;
use crate::shape::{check_axes, checked_count};

const DIM: u32 = 1;

/// A shape as Caffe's files hold it.
///
/// ```
/// use caffe_blob::prelude::*;
///
/// let mut blob = FloatBlob::default();
/// blob.reshape(BlobShape::from(vec![2, 3]).to_shape()?)?;
/// assert_eq!(blob.count(), 6);
/// # Ok::<(), caffe_blob::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct BlobShape {
    /// The length of each axis.
    pub dim: Vec<i64>,
}

impl BlobShape {
    /// The lengths, as a blob takes them.
    ///
    /// # Errors
    /// One is negative, or they exceed [`MAX_AXES`](crate::MAX_AXES) or
    /// [`MAX_COUNT`](crate::MAX_COUNT).
    pub fn to_shape(&self) -> Result<Vec<usize>> {
        operation("to_shape", || to_shape(&self.dim))
    }

    pub(super) fn read_field(&mut self, key: Key, buf: &mut impl Buf) -> Decoded {
        match key {
            (DIM, wire_type @ (WireType::Varint | WireType::LengthDelimited)) => {
                int64::merge_repeated(wire_type, &mut self.dim, buf, DecodeContext::default())
            }
            other => skip(other, buf),
        }
    }

    /// The encoding, in the form that [`BlobProto`](super::BlobProto) gives its own.
    pub(super) fn pieces(&self) -> impl Iterator<Item = Vec<u8>> {
        let mut packed = Vec::new();
        int64::encode_packed(DIM, &self.dim, &mut packed);
        std::iter::once(packed)
    }
}

pub(super) fn to_shape(dims: &[i64]) -> Result<Vec<usize>> {
    check_axes(dims.len())?;
    let refuse =
        |dim| Error::argument("shape", format!("shape {dims:?}: {dim} is no axis's length"));
    let shape = dims.iter().map(|&dim| usize::try_from(dim).map_err(|_| refuse(dim)));
    let shape = shape.collect::<Result<Vec<_>>>()?;
    checked_count(&shape)?;
    Ok(shape)
}

impl From<Vec<i64>> for BlobShape {
    fn from(dim: Vec<i64>) -> Self {
        Self { dim }
    }
}
