//! Caffe's protocol buffers.

mod blob;
mod file;
#[cfg(feature = "prost")]
mod message;
mod model;
mod net;
mod shape;
mod wire;

pub use blob::BlobProto;
pub use file::MAX_FILE_BYTES;
pub use model::{CaffeModel, Layer, ModelForm};
pub use net::MAX_MODEL_PARTS;
pub use shape::BlobShape;
