//! Blobs on the CPU. `nd4j-tests` has Caffe's own cases, and blobs on a device.

mod access;
mod arrays;
#[cfg(feature = "serde")]
mod encoding;
mod files;
mod tool;
mod wire;

use caffe_blob::prelude::*;
use caffe_blob::{BlobError, Result};

/// A blob whose data is 1, 2, 3 and so on, and whose diff is ten times that.
fn counting(shape: &[usize]) -> FloatBlob {
    let blob = FloatBlob::new(shape).unwrap();
    blob.mutable_cpu_data().unwrap().iter_mut().zip(1..).for_each(|(x, i)| *x = i as f32);
    blob.diff_mut().unwrap().assign(blob.data().unwrap() * 10.0).unwrap();
    blob
}

#[track_caller]
fn cause<T>(result: Result<T>) -> BlobError {
    let error = result.err().expect("it is refused");
    error.downcast_ref().cloned().unwrap_or_else(|| panic!("another kind of error: {error}"))
}

#[track_caller]
fn message<T>(result: Result<T>) -> String {
    result.err().expect("it is refused").to_string()
}

/// A length-delimited field of a protocol buffer.
fn field(tag: u32, contents: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    prost::encoding::bytes::encode(tag, &contents.to_vec(), &mut bytes);
    bytes
}

/// A layer of the current form, as a field of a model.
fn layer(name: &str, blobs: &[BlobProto]) -> Vec<u8> {
    let mut contents = [field(1, name.as_bytes()), field(2, b"Bias")].concat();
    contents.extend(blobs.iter().flat_map(|blob| field(7, &blob.to_bytes().unwrap())));
    field(100, &contents)
}
