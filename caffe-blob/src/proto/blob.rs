//! The message `BlobProto`.

use std::borrow::Cow;
use std::path::Path;

use nd4j_api::buffer::Buffer;
use nd4j_api::io::write_atomically;
use nd4j_api::{DataType, Result};
use prost::bytes::Buf;
use prost::encoding::WireType::{LengthDelimited, SixtyFourBit, ThirtyTwoBit, Varint};
use prost::encoding::{DecodeContext, bytes, double, float, int32};

use super::shape::to_shape;
use super::wire::{Decoded, Key, each_field, each_nested_field, merge_floats, packed_floats, skip};
use super::{BlobShape, file};
use crate::error::{check_count, operation};
use crate::{BlobElement, Part};

const NUM: u32 = 1;
const WIDTH: u32 = 4;
const DATA: u32 = 5;
const DIFF: u32 = 6;
const SHAPE: u32 = 7;
const DOUBLE_DATA: u32 = 8;
const DOUBLE_DIFF: u32 = 9;

/// A blob as Caffe stores it: the whole of a `.binaryproto` file, or one of a model's weights.
///
/// It is written byte for byte as Caffe writes it, and read as Caffe reads it: fields may come in any
/// order, packed or not, and unknown ones are skipped. With the feature `prost` it is also a
/// `prost::Message`, to be a field of your own messages.
///
/// ```
/// use caffe_blob::prelude::*;
///
/// let bytes = b"\x2a\x04\x00\x00\x80\x3f\x3a\x03\x0a\x01\x01";
/// let proto = BlobProto::from_bytes(bytes)?;
/// assert_eq!((proto.validate()?, &proto.data[..]), (vec![1], &[1.0][..]));
/// assert_eq!(FloatBlob::from_proto(&proto)?.to_proto()?.to_bytes()?, bytes);
/// # Ok::<(), caffe_blob::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct BlobProto {
    /// The first legacy dimension. If any of the four is present, `shape` is ignored.
    pub num: Option<i32>,
    /// The second legacy dimension.
    pub channels: Option<i32>,
    /// The third legacy dimension.
    pub height: Option<i32>,
    /// The fourth legacy dimension.
    pub width: Option<i32>,
    /// The data, unless `double_data` has values.
    pub data: Buffer<f32>,
    /// The diff, unless `double_diff` has values.
    pub diff: Buffer<f32>,
    /// The shape. Without it or a legacy dimension, the blob is a scalar.
    pub shape: Option<BlobShape>,
    /// The data of a blob of `f64`.
    pub double_data: Buffer<f64>,
    /// The diff of a blob of `f64`.
    pub double_diff: Buffer<f64>,
}

impl BlobProto {
    /// The message of a blob, in its own precision.
    pub(crate) fn of<T: BlobElement>(
        shape: &[usize],
        data: Buffer<T>,
        diff: Buffer<T>,
    ) -> Result<Self> {
        let dim: Vec<_> = shape.iter().map(|&dim| dim as i64).collect();
        let proto = Self { shape: (!dim.is_empty()).then(|| dim.into()), ..Self::default() };
        Ok(match T::DTYPE {
            DataType::F32 => Self { data: data.cast()?, diff: diff.cast()?, ..proto },
            _ => Self { double_data: data.cast()?, double_diff: diff.cast()?, ..proto },
        })
    }

    /// Decodes a message. Its shape is not yet compared with its values.
    ///
    /// # Errors
    /// The bytes are truncated, malformed or more than [`MAX_FILE_BYTES`](crate::MAX_FILE_BYTES).
    #[doc(alias = "ParseFromString")]
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        operation("BlobProto::from_bytes", || {
            file::decode("BlobProto", bytes, |bytes| {
                let mut proto = Self::default();
                each_field(bytes, |key, buf| proto.read_field(key, buf)).map(|()| proto)
            })
        })
    }

    /// Reads a `.binaryproto` file.
    ///
    /// # Errors
    /// The file cannot be read, or as for [`from_bytes`](Self::from_bytes).
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        operation("BlobProto::read", || file::read(path.as_ref(), Self::from_bytes))
    }

    /// Encodes the message.
    ///
    /// # Errors
    /// It is longer than [`MAX_FILE_BYTES`](crate::MAX_FILE_BYTES), or memory runs out.
    #[doc(alias = "SerializeToString")]
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        operation("BlobProto::to_bytes", || {
            let mut bytes = Vec::new();
            bytes.try_reserve_exact(self.checked_size()?).map_err(std::io::Error::from)?;
            self.pieces().for_each(|piece| bytes.extend_from_slice(&piece));
            Ok(bytes)
        })
    }

    /// Writes a `.binaryproto` file, through a temporary one: a failure leaves the old file whole.
    ///
    /// # Errors
    /// The file cannot be written, or as for [`to_bytes`](Self::to_bytes).
    pub fn write(&self, path: impl AsRef<Path>) -> Result<()> {
        operation("BlobProto::write", || {
            self.checked_size()?;
            write_atomically(path, |out| {
                self.pieces().try_for_each(|piece| Ok(out.write_all(&piece)?))
            })
        })
    }

    /// Checks that a blob can be made of this message, and gives the shape that it would have.
    ///
    /// # Errors
    /// A length is negative, the shape exceeds [`MAX_AXES`](crate::MAX_AXES) or
    /// [`MAX_COUNT`](crate::MAX_COUNT), or the data, or a diff that is present, does not fill it.
    pub fn validate(&self) -> Result<Vec<usize>> {
        operation("validate", || {
            let shape = self.dims()?;
            let count = shape.iter().product();
            check_count(Part::Data, &shape, count, self.value_count(Part::Data))?;
            if self.has_diff() {
                check_count(Part::Diff, &shape, count, self.value_count(Part::Diff))?;
            }
            Ok(shape)
        })
    }

    /// The precision of the data: `F64` if `double_data` has values, and otherwise `F32`.
    pub fn dtype(&self) -> DataType {
        if self.double_data.is_empty() { DataType::F32 } else { DataType::F64 }
    }

    /// Whether there is a diff, of either precision.
    pub fn has_diff(&self) -> bool {
        self.value_count(Part::Diff) > 0
    }

    /// Whether the shape is given by `num`, `channels`, `height` and `width`.
    pub fn has_legacy_shape(&self) -> bool {
        self.legacy_fields().next().is_some()
    }

    fn legacy_dims(&self) -> [Option<i32>; 4] {
        [self.num, self.channels, self.height, self.width]
    }

    fn legacy_fields(&self) -> impl Iterator<Item = (u32, i32)> {
        (NUM..).zip(self.legacy_dims()).filter_map(|(tag, dim)| Some((tag, dim?)))
    }

    pub(crate) fn dims(&self) -> Result<Vec<usize>> {
        if self.has_legacy_shape() {
            return to_shape(&self.legacy_dims().map(|dim| dim.unwrap_or(0).into()));
        }
        self.shape.as_ref().map_or(Ok(Vec::new()), BlobShape::to_shape)
    }

    fn fields(&self, part: Part) -> (&Buffer<f32>, &Buffer<f64>) {
        match part {
            Part::Data => (&self.data, &self.double_data),
            Part::Diff => (&self.diff, &self.double_diff),
        }
    }

    fn value_count(&self, part: Part) -> usize {
        let (floats, doubles) = self.fields(part);
        if doubles.is_empty() { floats.len() } else { doubles.len() }
    }

    /// The values of `part`, shared if they are of type `T` already.
    pub(crate) fn values<T: BlobElement>(&self, part: Part) -> Result<Buffer<T>> {
        let (floats, doubles) = self.fields(part);
        Ok(if doubles.is_empty() { floats.cast()? } else { doubles.cast()? })
    }

    fn checked_size(&self) -> Result<usize> {
        let bytes = self.pieces().map(|piece| piece.len() as u64).sum();
        file::check_size(bytes).map(|()| bytes as usize)
    }

    /// The encoding, by ascending field number, with the values borrowed.
    pub(super) fn pieces(&self) -> impl Iterator<Item = Cow<'_, [u8]>> {
        let (mut legacy, mut shape) = (Vec::new(), Vec::new());
        self.legacy_fields().for_each(|(tag, dim)| int32::encode(tag, &dim, &mut legacy));
        let dims = self.shape.iter().flat_map(BlobShape::pieces);
        dims.for_each(|dims| bytes::encode(SHAPE, &dims, &mut shape));
        std::iter::once(legacy.into())
            .chain(packed_floats(DATA, &self.data))
            .chain(packed_floats(DIFF, &self.diff))
            .chain([shape.into()])
            .chain(packed_floats(DOUBLE_DATA, &self.double_data))
            .chain(packed_floats(DOUBLE_DIFF, &self.double_diff))
    }

    pub(super) fn read_field(&mut self, key: Key, buf: &mut impl Buf) -> Decoded {
        let (tag, wire_type) = key;
        match key {
            (NUM..=WIDTH, Varint) => {
                let dims = [&mut self.num, &mut self.channels, &mut self.height, &mut self.width];
                let dim = dims[(tag - NUM) as usize].insert(0);
                int32::merge(wire_type, dim, buf, DecodeContext::default())
            }
            (DATA | DIFF, LengthDelimited | ThirtyTwoBit) => {
                let values = if tag == DATA { &mut self.data } else { &mut self.diff };
                merge_floats(wire_type, values, buf, float::merge_repeated)
            }
            (SHAPE, LengthDelimited) => {
                let shape = self.shape.get_or_insert_default();
                each_nested_field(buf, |key, buf| shape.read_field(key, buf))
            }
            (DOUBLE_DATA | DOUBLE_DIFF, LengthDelimited | SixtyFourBit) => {
                let values =
                    if tag == DOUBLE_DATA { &mut self.double_data } else { &mut self.double_diff };
                merge_floats(wire_type, values, buf, double::merge_repeated)
            }
            other => skip(other, buf),
        }
    }
}
