//! Other people's models and mean images, which are kept outside the repository.

use std::path::Path;

use caffe_blob::prelude::*;
use serde_json::Value;

use crate::files::assert_layers;
use crate::{assert_same, list, number, numbers, read_json, text};

fn assert_summary(proto: &BlobProto, expected: &Value) {
    let blob = FloatBlob::from_proto(proto).unwrap();
    let data = blob.cpu_data().unwrap();
    assert_same(blob.shape(), &expected["shape"], "shape");
    assert_same(numbers(&data[..data.len().min(3)]), &expected["first"], "first");
    assert_same(number(data[data.len() - 1]), &expected["last"], "last");
    assert_same(proto.has_diff(), &expected["has_diff"], "diff");
    assert_same(proto.has_legacy_shape(), &expected["legacy_shape"], "legacy shape");
    let asum = f64::from(blob.asum_data().unwrap());
    for (key, tolerance) in [("asum", 1e-5), ("asum_f64", 1e-6)] {
        let expected = expected[key].as_f64().unwrap();
        assert!((asum - expected).abs() <= tolerance * expected, "{key}: {asum} for {expected}");
    }
}

#[test]
fn real_files_read_as_in_caffe() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/public/caffe");
    if !folder.is_dir() {
        return println!("skipped: there are no real Caffe files in {}", folder.display());
    }
    let expected = read_json(&folder.join("expected.json"));
    assert!(!list(&expected["files"]).is_empty());
    for case in list(&expected["files"]) {
        let path = folder.join(text(&case["file"]));
        if case["form"] == "blob" {
            let proto = BlobProto::read(&path).unwrap();
            assert_summary(&proto, &case["blobs"][0]);
            assert!(proto.to_bytes().unwrap() == std::fs::read(&path).unwrap());
        } else {
            assert_layers(&CaffeModel::read(&path).unwrap(), case, assert_summary);
        }
    }
}
