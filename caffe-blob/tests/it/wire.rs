//! The bytes of messages.

use caffe_blob::prelude::*;
use caffe_blob::{BlobError, MAX_MODEL_PARTS, ModelForm, Result};
use fastrand::Rng;

use crate::{cause, counting, field, layer, message};

/// A split sends a run that it cuts through prost's own decoder.
#[cfg(feature = "prost")]
fn through_prost(proto: &BlobProto, rng: &mut Rng) -> BlobProto {
    use caffe_blob::prost::{Message, bytes::Buf};

    let bytes = proto.encode_to_vec();
    assert_eq!(bytes.len(), proto.encoded_len());
    let (front, back) = bytes.split_at(rng.usize(..=bytes.len()));
    BlobProto::decode(front.chain(back)).unwrap()
}

fn round_trip<T: BlobElement>(rng: &mut Rng, value: fn(&mut Rng) -> T) -> Result<()> {
    let shape: Vec<_> = (0..rng.usize(..5)).map(|_| rng.usize(..7)).collect();
    let blob = Blob::<T>::new(&shape)?;
    blob.mutable_cpu_data()?.fill_with(|| value(rng));
    blob.mutable_cpu_diff()?.fill_with(|| value(rng));
    let proto = blob.to_proto_with_diff()?;
    let bytes = proto.to_bytes()?;
    let decodings = [
        BlobProto::from_bytes(&bytes)?,
        #[cfg(feature = "prost")]
        through_prost(&proto, rng),
    ];
    for decoded in decodings {
        let copy = Blob::<T>::from_proto(&decoded)?;
        assert_eq!(
            (copy.shape(), copy.to_proto_with_diff()?.to_bytes()?),
            (&shape[..], bytes.clone())
        );
    }
    Ok(())
}

#[test]
fn every_bit_survives() -> Result<()> {
    let rng = &mut Rng::with_seed(1);
    (0..200).try_for_each(|_| {
        round_trip(rng, |rng| f32::from_bits(rng.u32(..)))?;
        round_trip(rng, |rng| f64::from_bits(rng.u64(..)))
    })
}

#[test]
fn legacy_dimensions_are_written_back() -> Result<()> {
    let bytes = b"\x08\x01\x10\x00\x20\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01\x3a\x00";
    let proto = BlobProto::from_bytes(bytes)?;
    assert_eq!(
        [proto.num, proto.channels, proto.height, proto.width],
        [Some(1), Some(0), None, Some(-1)]
    );
    assert_eq!(proto.to_bytes()?, bytes);
    Ok(())
}

#[test]
fn claims_are_refused_before_anything_is_allocated() -> Result<()> {
    // Packed data of 2⁶² bytes, and then a shape of 2³¹ − 1 with one value.
    let run = BlobProto::from_bytes(b"\x2a\x80\x80\x80\x80\x80\x80\x80\x80\x40\0\0\0\0");
    assert!(matches!(cause(run), BlobError::Malformed { .. }));
    let shape = BlobProto::from_bytes(b"\x2a\x04\0\0\0\0\x3a\x07\x0a\x05\xff\xff\xff\xff\x07")?;
    let mut blob = counting(&[2]);
    assert_eq!(
        message(blob.copy_from_proto(&shape, Reshape::Yes)),
        "copy_from_proto: shape [2147483647] needs 2147483647 values of data, not 1"
    );
    assert_eq!((blob.capacity(), blob.asum_data()?), (2, 3.0));
    Ok(())
}

#[test]
fn groups_nested_without_end_are_refused() {
    let groups = [0x5b; 100_000];
    assert!(matches!(cause(BlobProto::from_bytes(&groups)), BlobError::Malformed { .. }));
    assert!(matches!(cause(CaffeModel::from_bytes(&groups)), BlobError::Malformed { .. }));
}

#[test]
fn a_truncated_blob_is_refused() -> Result<()> {
    let bytes = counting(&[2, 3]).to_proto_with_diff()?.to_bytes()?;
    for len in 0..bytes.len() {
        let blob = BlobProto::from_bytes(&bytes[..len]).and_then(|it| FloatBlob::from_proto(&it));
        assert!(blob.is_err(), "{len} bytes");
    }
    Ok(())
}

#[test]
fn mutated_files_give_an_error_or_a_whole_blob() -> Result<()> {
    let proto = counting(&[2, 3]).to_proto_with_diff()?;
    let blob = proto.to_bytes()?;
    let v1 = field(2, &[field(4, b"a"), vec![5 << 3, 4], field(6, &blob)].concat());
    let v0 = field(2, &field(1, &[field(1, b"a"), field(2, b"conv"), field(50, &blob)].concat()));
    let (rng, mut whole) = (&mut Rng::with_seed(2), 0);
    for original in [layer("a", &[proto]), v1, v0, blob] {
        for _ in 0..2000 {
            let mut bytes = original.clone();
            for _ in 0..rng.usize(1..4) {
                bytes[rng.usize(..original.len())] = rng.u8(..);
            }
            bytes.truncate(rng.usize(..4 * bytes.len()));
            let mut protos = Vec::from_iter(BlobProto::from_bytes(&bytes));
            if let Ok(model) = CaffeModel::from_bytes(&bytes) {
                protos.extend(model.blobs().map(|(_, _, proto)| proto.clone()));
            }
            for blob in protos.iter().filter_map(|proto| DoubleBlob::from_proto(proto).ok()) {
                assert_eq!(blob.cpu_data()?.len(), blob.shape().iter().product::<usize>());
                whole += 1;
            }
        }
    }
    assert!((1000..7000).contains(&whole), "{whole} of 8000");
    Ok(())
}

#[test]
fn a_model_finds_blobs_and_names_a_bad_one() -> Result<()> {
    let [one, two] = [1, 2].map(|len| counting(&[len]).to_proto().unwrap());
    let mut bytes =
        [layer("a", std::slice::from_ref(&one)), layer("b", &[]), layer("a", &[two])].concat();
    let model = CaffeModel::from_bytes(&bytes)?;
    assert_eq!((model.layers.len(), model.blobs().count()), (3, 2));
    assert_eq!(model.blob::<f64>("a", 0)?.data()?, array![1.0, 2.0]);
    let missing = r#"CaffeModel::blob: the model has no blob 0 in a layer named "b""#;
    assert_eq!(message(model.blob::<f32>("b", 0)), missing);

    bytes.extend(layer("c", &[one, BlobProto::default()]));
    let bad =
        r#"CaffeModel::from_bytes: layer "c", blob 1: shape [] needs 1 values of data, not 0"#;
    assert_eq!(message(CaffeModel::from_bytes(&bytes)), bad);
    Ok(())
}

#[test]
fn old_layers_take_their_current_types() -> Result<()> {
    let v1 = |number| field(2, &[5 << 3, number]);
    let v0 = |name: &[u8]| field(2, &field(1, &field(2, name)));
    let bytes = [v1(39), v1(25), v1(99), v0(b"window_data"), v0(b"padding"), v0(b"\xff")].concat();
    let model = CaffeModel::from_bytes(&bytes)?;
    let types: Vec<_> = model.layers.iter().map(|layer| &layer.layer_type).collect();
    assert_eq!(types, ["Deconvolution", "Eltwise", "", "WindowData", "padding", "\u{fffd}"]);
    assert_eq!(model.form, ModelForm::V0);
    Ok(())
}

#[test]
fn what_is_no_model_is_named() -> Result<()> {
    assert!(matches!(cause(CaffeModel::from_bytes(&[])), BlobError::EmptyModel));
    // Programs tell a mean file from a model by this.
    assert!(CaffeModel::from_bytes(&counting(&[2]).to_proto()?.to_bytes()?)?.layers.is_empty());
    assert_eq!(CaffeModel::from_bytes(&field(1, b"net"))?.name, "net");
    let pointer = b"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n";
    assert!(message(CaffeModel::from_bytes(pointer)).contains("Git LFS pointer"));
    assert!(message(BlobProto::from_bytes(pointer)).contains("Git LFS pointer"));
    Ok(())
}

#[test]
fn layers_and_blobs_are_limited() -> Result<()> {
    let layers = |count| field(100, &[]).repeat(count);
    assert_eq!(CaffeModel::from_bytes(&layers(MAX_MODEL_PARTS))?.layers.len(), MAX_MODEL_PARTS);
    let blobs = |tag| field(tag, &[]).repeat(MAX_MODEL_PARTS);
    let (v0, v1) = (field(2, &field(1, &blobs(50))), field(2, &blobs(6)));
    for bytes in [layers(MAX_MODEL_PARTS + 1), field(100, &blobs(7)), v1, v0] {
        let error = message(CaffeModel::from_bytes(&bytes));
        assert!(error.ends_with("100001 layers and blobs are more than the limit of 100000"));
    }
    Ok(())
}
