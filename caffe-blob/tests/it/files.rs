//! Reading and writing paths.

use std::fs::{self, File};

use caffe_blob::buffer::Buffer;
use caffe_blob::prelude::*;
use caffe_blob::{BlobError, MAX_FILE_BYTES, Result};

use crate::{cause, counting, message};

#[test]
fn a_file_holds_the_message() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let (path, blob) = (folder.path().join("a.binaryproto"), counting(&[300, 400]));
    blob.to_proto_with_diff()?.write(&path)?;
    assert_eq!(FloatBlob::read_binaryproto(&path)?.diff()?, blob.diff()?);
    blob.write_binaryproto(&path)?;
    assert_eq!(fs::read(&path)?, blob.to_proto()?.to_bytes()?);
    Ok(())
}

/// The fixture never changes. The format is Caffe's, and has no version: it grows by new fields.
#[test]
fn the_fixture_opens_and_is_what_is_written() -> Result<()> {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/counting.binaryproto");
    let (stored, blob) = (FloatBlob::read_binaryproto(path)?, counting(&[2, 3]));
    assert_eq!((stored.data()?, stored.diff()?), (blob.data()?, blob.diff()?));
    assert_eq!(blob.to_proto_with_diff()?.to_bytes()?, fs::read(path)?);
    Ok(())
}

#[test]
fn errors_name_the_path() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("a.binaryproto");
    let refused = |why: &str| {
        let error = message(FloatBlob::read_binaryproto(&path));
        let start = format!("read_binaryproto: {}: {why}", path.display());
        assert!(error.starts_with(&start), "{error}");
    };
    refused("");
    fs::write(&path, b"\x2a\x08\0\0")?;
    refused("truncated, or not a BlobProto");
    fs::write(&path, b"")?;
    refused("shape [] needs 1 values");
    Ok(())
}

#[test]
fn what_is_past_the_limit_is_refused_untouched() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("large");
    File::create(&path)?.set_len(MAX_FILE_BYTES as u64 + 1)?;
    assert!(matches!(cause(BlobProto::read(&path)), BlobError::TooLarge { .. }));
    assert!(matches!(cause(CaffeModel::read(&path)), BlobError::TooLarge { .. }));

    // Zeros that are never touched take no memory.
    let mut proto = BlobProto::default();
    proto.data = Buffer::from_vec(vec![0.0; 1 << 28]);
    proto.diff = proto.data.clone();
    fs::write(&path, b"old")?;
    assert!(matches!(cause(proto.to_bytes()), BlobError::TooLarge { .. }));
    assert!(matches!(cause(proto.write(&path)), BlobError::TooLarge { .. }));
    assert_eq!(fs::read(&path)?, b"old");
    Ok(())
}
