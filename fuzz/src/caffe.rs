//! Caffe's `.binaryproto` and `.caffemodel`.

use caffe_blob::prelude::*;
use caffe_blob::prost::Message;
use caffe_blob::prost::bytes::Buf;

use crate::memory::parsed;

pub fn check(input: &[u8]) {
    let proto = parsed(input, BlobProto::from_bytes);
    // A run of floats is copied in bulk only if it is in one piece. Otherwise prost reads it.
    let (front, back) = input.split_at(input.len() / 2);
    let in_pieces = BlobProto::decode(front.chain(back)).ok();
    assert_eq!(proto.as_ref().map(bytes), in_pieces.as_ref().map(bytes));
    proto.iter().for_each(check_blob);

    if let Some(model) = parsed(input, CaffeModel::from_bytes) {
        for (layer, index, proto) in model.blobs() {
            model.blob::<f32>(&layer.name, index).expect("a listed blob loads");
            check_blob(proto);
        }
    }
}

fn bytes(proto: &BlobProto) -> Vec<u8> {
    proto.to_bytes().unwrap()
}

fn check_blob(proto: &BlobProto) {
    let file = bytes(proto);
    let again = BlobProto::from_bytes(&file).unwrap();
    assert_eq!(file, bytes(&again));

    let shape = proto.validate().ok();
    assert_eq!(shape, again.validate().ok());
    let blob = parsed(&file, |_| DoubleBlob::from_proto(proto));
    assert_eq!(shape.as_deref(), blob.as_ref().map(Blob::shape));
    if let Some(blob) = blob {
        assert!(blob.shape_equals(proto));
        assert_eq!(blob.cpu_data().unwrap().len(), blob.count());
        // An empty blob may have lengths that no array can.
        let fits = Array::<f64>::scalar(0.0).broadcast_to(blob.shape()).is_ok();
        assert_eq!(blob.data().ok().map(|data| data.len()), fits.then_some(blob.count()));
        assert_eq!(shape, blob.to_proto_with_diff().unwrap().validate().ok());
    }
}
