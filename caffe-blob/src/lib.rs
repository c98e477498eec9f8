//! Caffe's `Blob`, `SyncedMemory` and file formats, with no Caffe and no `protoc`.
//!
//! A [`Blob`] is a shape with two runs of values, the data and their gradient, the diff. Both are
//! arrays, so every operation of `nd4j-cpu`, which is exported here too, applies to them.
//!
//! ```
//! use caffe_blob::prelude::*;
//!
//! // Fit x · w = y by gradient descent.
//! let (x, y) = (array![[1.0, 0.0], [0.0, 2.0]], array![3.0, 8.0]);
//! let mut w = FloatBlob::new([2])?;
//! for _ in 0..100 {
//!     let error = x.matmul(&w.data()?)? - &y;
//!     w.diff_mut()?.assign(x.t().matmul(&error)? * 0.25)?;
//!     w.update()?;
//! }
//! assert_eq!(w.data()?.round(), array![3.0, 4.0]);
//!
//! // The bytes are those that Caffe writes.
//! let bytes = w.to_proto()?.to_bytes()?;
//! assert_eq!(FloatBlob::from_proto(&BlobProto::from_bytes(&bytes)?)?.data()?, w.data()?);
//! # Ok::<(), caffe_blob::Error>(())
//! ```
//!
//! [`BlobProto`] is a `.binaryproto` file, and [`CaffeModel`] the weights of a `.caffemodel`.
//!
//! The crate owns Caffe's rules for shapes, sharing and transfers, and its wire format. It knows
//! nothing of what layers compute, nor of any particular device. It keeps these invariants:
//!
//! - Where Caffe aborts, a call returns an error and changes nothing.
//! - A blob's memories always hold at least its [`count`](Blob::count) values.
//! - A [`SyncedMemory`] has any number of readers or one writer. Nothing waits for either to finish:
//!   conflicting access is an error.
//! - Nothing is allocated for a size that a file only claims.
//!
//! | Feature | Adds |
//! | --- | --- |
//! | `serde` | `Serialize` and `Deserialize` for blobs and arrays |
//! | `bincode` | `to_bincode` and `from_bincode` for the same |
//! | `prost` | prost 0.14's `Message` for [`BlobProto`] and [`BlobShape`] |
//! | `fft`, `formats`, `ndarray`, `rand` and each format | what they add to `nd4j-cpu`; `fft`, `npy` and `table` are on by default |

#![forbid(unsafe_code)]

mod blob;
mod element;
mod error;
mod memory;
mod proto;
mod shape;

pub use nd4j_cpu::*;
/// The version of prost whose `Message` [`BlobProto`] and [`BlobShape`] implement.
#[cfg(feature = "prost")]
pub use prost;

pub use blob::{Blob, DoubleBlob, FloatBlob, Part, Reshape};
pub use element::BlobElement;
pub use error::BlobError;
pub use memory::{Head, SliceMut, SliceRef, SyncedMemory, Transfers};
pub use proto::{
    BlobProto, BlobShape, CaffeModel, Layer, MAX_FILE_BYTES, MAX_MODEL_PARTS, ModelForm,
};
pub use shape::{MAX_AXES, MAX_COUNT};

/// Blobs, their files, and arrays: `use caffe_blob::prelude::*`.
pub mod prelude {
    pub use nd4j_cpu::prelude::*;

    pub use crate::{
        Blob, BlobElement, BlobProto, BlobShape, CaffeModel, DoubleBlob, FloatBlob, Head, Part,
        Reshape, SyncedMemory,
    };
}
