//! `caffe-blob`.

use std::fmt::Debug;
use std::ops::{Deref, DerefMut};

use caffe_blob::prelude::*;
use caffe_blob::{
    BlobError, Layer, MAX_AXES, MAX_COUNT, MAX_FILE_BYTES, ModelForm, Result, SliceMut, SliceRef,
    Transfers,
};
use nd4j_tests::Opaque;

use crate::{Checked, Failure, Plain, Value};

implements! {
    FloatBlob, DoubleBlob: [Debug + Default + Send + Sync];
    SyncedMemory<f32>: [Value];
    SliceRef<'_, f32>: [Deref<Target = [f32]> + Debug + Send + Sync];
    SliceMut<'_, f32>: [DerefMut<Target = [f32]> + Debug + Send + Sync];
    BlobProto, BlobShape, Layer: [Value + PartialEq + Default];
    CaffeModel: [Value + PartialEq];
    Head, Part, Reshape, ModelForm, Transfers: [Plain];
    BlobError: [Failure + Clone + Eq];
}

/// One step of gradient descent with weight decay, in either precision and on any device.
fn decay<T: BlobElement, B: Backend>(weights: &mut Blob<T, B>, rate: T) -> Result<()> {
    weights.mutable_gpu_diff()?.assign(weights.gpu_data()?.expr() * rate)?;
    weights.update()
}

#[test]
fn shapes() -> Result<()> {
    let mut blob = FloatBlob::new([2, 3, 4])?;
    assert_eq!((blob.shape(), blob.num_axes(), blob.count()), (&[2, 3, 4][..], 3, 24));
    assert_eq!((blob.num()?, blob.channels()?, blob.height()?, blob.width()?), (2, 3, 4, 1));
    assert_eq!((blob.shape_at(-1)?, blob.legacy_shape(3)?, blob.count_range(1..)?), (4, 1, 12));
    assert_eq!((blob.offset([1, 2])?, blob.legacy_offset(1, 2, 3, 0)?), (20, 23));
    assert_eq!((blob.canonical_axis_index(-1)?, blob.gpu_shape()?), (2, &array![2, 3, 4]));
    blob.reshape(BlobShape::from(vec![6]).to_shape()?)?;
    blob.reshape_like(&DoubleBlob::new([2, 2])?);
    assert_eq!((&*blob.shape_string(), blob.capacity()), ("2 2 (4)", 24));
    assert_eq!((MAX_AXES, MAX_COUNT, MAX_FILE_BYTES), (32, (1 << 31) - 1, (1 << 31) - 1));
    Ok(())
}

#[test]
fn values_and_arithmetic() -> Result<()> {
    let mut blob = FloatBlob::from_array(array![[2.0, -4.0]])?;
    blob.diff_mut()?.assign(blob.data()? * 5.0)?;
    blob.scale_diff(0.1)?;
    blob.update()?;
    assert_eq!((blob.asum_data()?, blob.sumsq_data()?), (blob.asum_diff()?, blob.sumsq_diff()?));
    blob.scale_data(4.0)?;
    decay(&mut blob, 0.5)?;
    assert_eq!((&*blob.cpu_data()?, blob.diff_at([0, 1])?), (&[2.0, -4.0][..], -4.0));

    blob.set_cpu_data(vec![1.0, 2.0])?;
    blob.mutable_cpu_data()?[0] = 7.0;
    blob.data_mut()?.add_in_place(1.0)?;
    assert_eq!((blob.data_at([0, 0])?, blob.legacy_data_at(0, 1, 0, 0)?), (8.0, 3.0));
    assert_eq!(blob.dup()?.to_array()?, Array::try_from(blob)?);
    Ok(())
}

#[test]
fn sharing_and_copying() -> Result<()> {
    let (owner, mut sharer, mut copy) =
        (FloatBlob::try_from(array![1.0, 2.0])?, FloatBlob::new([1, 2])?, FloatBlob::default());
    sharer.share_data(&owner)?;
    sharer.share_diff(&owner)?;
    copy.copy_from(&owner, Part::Data, Reshape::Yes)?;
    owner.data_mut()?.fill(5.0);
    assert_eq!((sharer.data()?.sum(), copy.data()?.sum()), (10.0, 3.0));
    assert!(sharer.memory(Part::Diff)?.ptr_eq(owner.memory(Part::Diff)?));

    let _reading = owner.diff()?;
    let advice = match sharer.mutable_cpu_diff().unwrap_err().downcast_ref() {
        Some(BlobError::BeingRead | BlobError::BeingWritten) => "wait",
        Some(BlobError::ValueCount { .. }) => "reshape",
        _ => "give up",
    };
    assert_eq!(advice, "wait");
    Ok(())
}

#[test]
fn a_device_side() -> Result<()> {
    let device = Opaque::default();
    let mut blob = FloatBlob::from_array(array![2.0, 4.0])?.to_backend(&device)?;
    decay(&mut blob, 0.5)?;
    assert_eq!(blob.memory(Part::Data)?.head(), Head::AtGpu);
    assert_eq!(blob.data()?, array![1.0, 2.0]);
    let Transfers { uploads, downloads, .. } = blob.memory(Part::Data)?.transfers();
    assert_eq!((uploads, downloads, blob.backend()), (1, 1, &device));
    assert_eq!(Blob::<f32, _>::on(&device, [3])?.gpu_diff()?.to_vec(), [0.0; 3]);

    let memory = SyncedMemory::<f32, _>::on(&device, 2);
    memory.set_gpu_data(device.ones(2)?)?;
    memory.mutable_cpu_data()?[0] = 3.0;
    assert_eq!((memory.gpu_data()?.sum(), memory.head(), memory.size()), (4.0, Head::Synced, 8));
    assert_eq!(SyncedMemory::<f32>::new(2).head(), Head::Uninitialized);
    Ok(())
}

#[test]
fn messages_and_files() -> Checked {
    let bytes = b"\x2a\x04\x00\x00\x80\x3f\x3a\x03\x0a\x01\x01";
    let mut proto = BlobProto::from_bytes(bytes)?;
    assert_eq!((proto.validate()?, proto.dtype(), proto.data[0]), (vec![1], DataType::F32, 1.0));
    let mut blob = FloatBlob::from_proto(&proto)?;
    assert_eq!(blob.to_proto()?.to_bytes()?, bytes);
    proto.diff = vec![2.0].into();
    blob.copy_from_proto(&proto, Reshape::No)?;
    assert!(blob.shape_equals(&proto) && proto.has_diff() && !proto.has_legacy_shape());
    assert_eq!(blob.to_proto_with_diff()?, proto);

    let folder = tempfile::tempdir()?;
    let path = folder.path().join("mean.binaryproto");
    blob.write_binaryproto(&path)?;
    BlobProto::read(&path)?.write(&path)?;
    assert_eq!(DoubleBlob::read_binaryproto(&path)?.data()?, array![1.0]);

    std::fs::write(&path, b"\xa2\x06\x0c\x0a\x02ip\x3a\x06\x2a\x04\x00\x00\x80\x3f")?;
    let model = CaffeModel::read(&path)?;
    let Layer { name, layer_type, blobs, .. } = &model.layers[0];
    assert_eq!((&**name, &**layer_type, model.form), ("ip", "", ModelForm::Current));
    assert_eq!(model.blobs().next(), Some((&model.layers[0], 0, &blobs[0])));
    assert_eq!(model.blob::<f32>("ip", 0)?.asum_data()?, 1.0);
    Ok(())
}

#[cfg(feature = "full")]
#[test]
fn serde_and_prost() -> Checked {
    use caffe_blob::prost::Message;

    let blob = FloatBlob::from_array(array![1.0, 2.0])?;
    let copy: FloatBlob = serde_json::from_str(&serde_json::to_string(&blob)?)?;
    assert_eq!(copy.data()?, blob.data()?);

    let proto = blob.to_proto()?;
    assert_eq!(BlobProto::decode(&*proto.encode_to_vec())?, proto);
    assert_eq!(BlobShape::decode(&b"\x0a\x01\x02"[..])?.encode_to_vec(), b"\x0a\x01\x02");
    Ok(())
}
