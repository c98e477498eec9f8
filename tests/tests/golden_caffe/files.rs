//! Files that Caffe wrote or read.

use caffe_blob::prelude::*;
use serde_json::Value;

use crate::{assert_same, folder, list, must_fail, numbers, text};

fn assert_contents<T: BlobElement>(blob: &Blob<T>, expected: &Value) {
    assert_same(blob.shape(), &expected["shape"], "shape");
    assert_same(numbers(&blob.cpu_data().unwrap()), &expected["data"], "data");
    let touched = blob.memory(Part::Diff).unwrap().head() != Head::Uninitialized;
    assert_same(touched.then(|| numbers(&blob.cpu_diff().unwrap())), &expected["diff"], "diff");
}

/// The blob that a case describes, made without reading its file.
fn described<T: BlobElement>(case: &Value) -> caffe_blob::Result<BlobProto> {
    let blob =
        Blob::<T>::new(serde_json::from_value::<Vec<usize>>(case["shape"].clone()).unwrap())?;
    blob.mutable_cpu_data()?.copy_from_slice(&crate::behaviour::values(list(&case["data"])));
    let Some(diff) = case["diff"].as_array() else { return blob.to_proto() };
    blob.mutable_cpu_diff()?.copy_from_slice(&crate::behaviour::values(diff));
    blob.to_proto_with_diff()
}

pub(crate) fn blob<T: BlobElement>(case: &Value) {
    let Some(must_fail) = must_fail(case) else { return };
    let path = folder().join(text(&case["file"]));
    let bytes = std::fs::read(&path).unwrap();
    let proto = BlobProto::from_bytes(&bytes);
    assert_eq!(proto.is_err(), case["parse_error"] == true, "{proto:?}");
    let blob = Blob::<T>::read_binaryproto(&path);
    assert_eq!(blob.is_err(), must_fail, "{blob:?}");
    if let Ok(blob) = blob {
        assert_contents(&blob, case);
    }
    if case["origin"] == "to_proto" {
        assert_eq!(described::<T>(case).unwrap().to_bytes().unwrap(), bytes);
    }
    if case["origin"] == "message" {
        assert_eq!(proto.unwrap().to_bytes().unwrap(), bytes);
    }
}

pub(crate) fn model<T: BlobElement>(case: &Value) {
    let Some(must_fail) = must_fail(case) else { return };
    let model = CaffeModel::from_bytes(&std::fs::read(folder().join(text(&case["file"]))).unwrap());
    assert_eq!(model.is_err(), must_fail, "{model:?}");
    if let Ok(model) = model {
        assert_layers(&model, case, |proto, expected| {
            assert_contents(&Blob::<T>::from_proto(proto).unwrap(), expected);
        });
    }
}

/// Compares a model's form, names and types with a case, and hands `check` each blob.
pub(crate) fn assert_layers(model: &CaffeModel, case: &Value, check: fn(&BlobProto, &Value)) {
    assert_same(format!("{:?}", model.form).to_lowercase(), &case["form"], "form");
    assert_same(&*model.name, &case["net_name"], "name");
    assert_eq!(model.blobs().count(), list(&case["blobs"]).len());
    for ((layer, index, proto), expected) in model.blobs().zip(list(&case["blobs"])) {
        assert_same(&*layer.name, &expected["layer"], "layer");
        assert_same(&*layer.layer_type, &expected["type"], "type");
        assert_same(index, &expected["index"], "index");
        check(proto, expected);
    }
}
