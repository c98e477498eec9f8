//! The example `caffemodel`.

use std::fs;

use caffe_blob::Result;
use caffe_blob::io::npz::Npz;
use caffe_blob::io::safetensors::SafeTensors;
use caffe_blob::prelude::*;

use crate::{counting, layer, message};

#[allow(dead_code)]
#[path = "../../examples/caffemodel.rs"]
mod caffemodel;

#[test]
fn a_model_is_listed_and_exported_in_its_own_precision() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let [file, npz, tensors] = ["net", "a.npz", "a.safetensors"].map(|it| folder.path().join(it));
    let (weights, bias) = (counting(&[2, 3]), DoubleBlob::from_array(array![-0.1])?);
    let blobs = [weights.to_proto()?, bias.to_proto()?];
    fs::write(&file, [layer("relu", &[]), layer("a/b", &blobs)].concat())?;
    let listing = "blob   layer type  shape   L1 norm\n\
                   a/b.0  Bias        [2, 3]  21.0000\n\
                   a/b.1  Bias        [1]      0.1000\n\
                   blobs: 2, values: 7\n";
    assert_eq!(caffemodel::run(&file, None)?, listing);

    caffemodel::run(&file, Some(&npz))?;
    caffemodel::run(&file, Some(&tensors))?;
    let (npz, tensors) = (Npz::open(npz)?, SafeTensors::open(tensors)?);
    assert_eq!(npz.read::<Array<f32>>("a/b.0")?, weights.data()?);
    assert_eq!(tensors.read::<Array<f32>>("a/b.0")?, weights.data()?);
    assert_eq!(npz.read::<Array<f64>>("a/b.1")?, bias.data()?);
    assert_eq!(tensors.read::<Array<f64>>("a/b.1")?, bias.data()?);
    Ok(())
}

#[test]
fn a_mean_file_is_one_blob_and_anything_else_an_error() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let (file, out) = (folder.path().join("mean.binaryproto"), folder.path().join("a.txt"));
    counting(&[1, 3]).write_binaryproto(&file)?;
    assert!(caffemodel::run(&file, None)?.contains("mean.0              [1, 3]   6.0000\n"));
    assert!(message(caffemodel::run(&file, Some(&out))).ends_with("neither .npz nor .safetensors"));
    assert!(!out.exists());
    fs::write(&file, b"")?;
    assert!(message(caffemodel::run(&file, None)).contains("0 bytes hold no model"));
    fs::write(&file, b"\xf8\x01\x00")?;
    assert!(message(caffemodel::run(&file, None)).contains("has no layers, and is not a blob"));
    Ok(())
}
