//! ND4J's binary streams and its text form.
//!
//! | ND4J | Here |
//! | --- | --- |
//! | `Nd4j.read`, `readBinary`, `fromByteArray` | [`read_nd4j`], [`read_nd4j_from`] |
//! | `Nd4j.write`, `saveBinary`, `toByteArray` | [`write_nd4j`], [`write_nd4j_to`] |
//! | `Nd4j.readTxt`, `writeTxt` | [`read_nd4j_text`], [`write_nd4j_text`] |
//! | `DataBuffer.read`, `write` | [`read_buffer_from`], [`write_buffer_to`] |
//!
//! ```
//! # use nd4j_api::doctest::*;
//! let mut bytes = Vec::new();
//! Array::<f32>::zeros([3, 8])?.write_nd4j_to(&mut bytes)?;
//! assert_eq!(bytes.len(), 225);
//! assert_eq!(Array::<f32>::read_nd4j_from(&bytes[..])?.shape(), [3, 8]);
//! # Ok::<(), Error>(())
//! ```
//!
//! Streams of the modes `HEAP`, `DIRECT`, `JAVACPP`, `LONG_SHAPE` and `MIXED_DATA_TYPES` are read,
//! with shape info or with the rank, shape and strides that stood in its place up to 0.4-rc3.8. The
//! last mode, that of 1.0.0-beta4 and later, is written. Not read are 2015's complex arrays and its
//! streams of decimal strings, `BinarySerde`'s layout, and string, sparse and compressed arrays.
//!
//! [`read_nd4j`]: super::ReadArray::read_nd4j
//! [`read_nd4j_from`]: super::ReadArray::read_nd4j_from
//! [`read_nd4j_text`]: super::ReadArray::read_nd4j_text
//! [`write_nd4j`]: super::WriteArray::write_nd4j
//! [`write_nd4j_to`]: super::WriteArray::write_nd4j_to
//! [`write_nd4j_text`]: super::WriteArray::write_nd4j_text

pub(super) mod array;
mod buffer;
pub(super) mod text;

pub use buffer::{read_buffer_from, write_buffer_to};
