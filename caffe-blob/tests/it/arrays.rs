//! What is copied and what is not, and the cases in which Caffe goes wrong.

use std::fs::{self, File};

use caffe_blob::buffer::{Access, Buffer, BufferStorage, MemoryWorkspace};
use caffe_blob::prelude::*;
use caffe_blob::{BlobError, Result, Transfers};

use crate::{cause, counting, message};

#[test]
fn every_accessor_reaches_one_memory() -> Result<()> {
    let values = vec![1.0_f32; 6];
    let address = values.as_ptr();
    let mut blob = FloatBlob::from_array(Array::from_vec([2, 3], values)?)?;
    for shape in [[2, 3], [2, 2]] {
        blob.reshape(shape)?;
        assert_eq!(blob.data()?.as_ptr(), address);
        assert_eq!(blob.data_mut()?.as_mut_ptr().cast_const(), address);
        assert_eq!(blob.gpu_data()?.as_ptr(), address);
        assert_eq!(blob.mutable_gpu_data()?.as_mut_ptr().cast_const(), address);
        blob.update()?;
        assert_eq!(blob.cpu_data()?.as_ptr(), address);
        assert_eq!(blob.mutable_cpu_data()?.as_mut_ptr().cast_const(), address);
    }
    assert_eq!(blob.memory(Part::Data)?.transfers(), Transfers::default());
    blob.reshape([6])?;
    let values = Array::try_from(blob)?.into_vec();
    assert_eq!(values.as_ptr(), address);
    Ok(())
}

#[test]
fn arrays_of_any_layout_become_row_major_blobs() -> Result<()> {
    let a = array![[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]];
    let forms = [a.clone().into_t(), a.clone().into_flipped(1)?, a.clone().into_row(1)?];
    for array in forms.into_iter().chain([a.clone(), Array::scalar(7.0), Array::zeros([0, 2])?]) {
        let mut blob = DoubleBlob::try_from(array.clone())?;
        assert_eq!((&*blob.cpu_data()?, blob.to_array()?), (&array.to_vec()[..], array.clone()));
        blob.set_gpu_data(array.clone())?;
        blob.scale_data(2.0)?;
        assert_eq!(blob.data()?, &array * 2.0);
    }
    assert_eq!(a.sum(), 21.0);
    Ok(())
}

#[test]
fn copies_are_independent_though_they_start_in_one_memory() -> Result<()> {
    let mut blob = counting(&[3]);
    let (mut array, proto, mut copy) = (blob.to_array()?, blob.to_proto()?, blob.dup()?);
    let mut loaded = FloatBlob::from_proto(&proto)?;
    assert_eq!(loaded.cpu_data()?.as_ptr(), blob.cpu_data()?.as_ptr());
    array *= 2.0;
    loaded.scale_data(3.0)?;
    blob.mutable_gpu_data()?.mul_in_place(4.0)?;
    blob.scale_diff(0.0)?;
    copy.update()?;
    let sums = [array.sum(), loaded.data()?.sum(), blob.data()?.sum(), copy.data()?.sum()];
    assert_eq!((sums, &proto.data[..]), ([12.0, 18.0, 24.0, -54.0], &[1.0, 2.0, 3.0][..]));
    Ok(())
}

#[test]
fn a_mapped_file_receives_every_write() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("weights");
    fs::write(&path, [0; 8])?;
    let file = File::options().read(true).write(true).open(&path)?;
    let mut blob = FloatBlob::new([2])?;
    // SAFETY: nothing else writes the file.
    blob.set_cpu_data(unsafe { Buffer::map(&file, 0, 2, Access::ReadWrite) }?)?;
    let kept = (blob.to_array()?, blob.to_proto()?, blob.dup()?);
    blob.copy_from_proto(&counting(&[2]).to_proto_with_diff()?, Reshape::No)?;
    blob.update()?;
    blob.mutable_gpu_data()?.add_in_place(1.0)?;
    assert_eq!(fs::read(&path)?, [-8.0_f32, -17.0].map(f32::to_ne_bytes).concat());
    assert_eq!([kept.0.sum(), kept.1.data[0], kept.2.asum_data()?], [0.0; 3]);
    Ok(())
}

#[test]
fn read_only_memory_is_copied_by_the_first_write() -> Result<()> {
    static WEIGHTS: [f32; 2] = [1.0, 2.0];
    let mut blob = FloatBlob::new([2])?;
    blob.set_cpu_data(Buffer::from_owner(WEIGHTS.as_slice()))?;
    assert_eq!(blob.cpu_data()?.as_ptr(), WEIGHTS.as_ptr());
    blob.scale_data(2.0)?;
    assert_eq!((&*blob.cpu_data()?, WEIGHTS), (&[2.0, 4.0][..], [1.0, 2.0]));
    Ok(())
}

#[test]
fn a_constant_buffer_is_copied_by_the_first_write_though_nothing_shares_it() -> Result<()> {
    let (mut blob, mut values) = (FloatBlob::new([2])?, Buffer::from_vec(vec![1.0, 2.0]));
    values.set_constant(true);
    blob.set_cpu_data(values)?;
    blob.scale_data(2.0)?;
    assert_eq!(*blob.cpu_data()?, [2.0, 4.0]);
    Ok(())
}

#[test]
fn a_blob_does_not_move_into_a_workspace() -> Result<()> {
    let (touched, mut loaded) = (FloatBlob::new([2])?, FloatBlob::new([2])?);
    let bytes = counting(&[2]).to_proto()?.to_bytes()?;
    MemoryWorkspace::new("step").scope(|| {
        touched.data_mut()?.fill(1.0);
        let proto = BlobProto::from_bytes(&bytes)?;
        assert!(proto.data.block().is_attached());
        loaded.copy_from_proto(&proto, Reshape::No)
    })?;
    for blob in [touched, loaded] {
        assert!(!blob.to_proto()?.data.block().is_attached());
    }
    Ok(())
}

#[test]
fn capacity_never_exceeds_a_memory() -> Result<()> {
    let (mut sharer, mut adopter) = (counting(&[8]), counting(&[8]));
    sharer.reshape([2])?;
    sharer.share_diff(&counting(&[2]))?;
    adopter.reshape([2])?;
    adopter.set_cpu_data(vec![1.0, 2.0])?;
    for mut blob in [sharer, adopter] {
        assert_eq!(blob.capacity(), 2);
        blob.reshape([8])?;
        assert_eq!((&*blob.cpu_data()?, &*blob.cpu_diff()?), (&[0.0; 8][..], &[0.0; 8][..]));
    }
    Ok(())
}

#[test]
fn an_empty_blob_is_ordinary() -> Result<()> {
    let mut blob = FloatBlob::new([2, 0])?;
    blob.update()?;
    blob.set_cpu_data(Vec::new())?;
    assert_eq!(blob.mutable_gpu_diff()?.shape(), [2, 0]);
    assert_eq!(message(blob.data_at([1])), "data_at: shape [2, 0]: holds no values");
    let vast = FloatBlob::new([0, 1 << 30, 1 << 30, 1 << 30])?;
    assert_eq!(FloatBlob::from_proto(&vast.to_proto()?)?.shape(), vast.shape());
    assert_eq!((vast.cpu_data()?.len(), vast.offset([])?), (0, 0));
    assert!(message(vast.data()).ends_with("the number of elements overflows"));
    Ok(())
}

#[test]
fn sums_are_accurate_and_scaling_keeps_nan() -> Result<()> {
    let mut blob = FloatBlob::from_array(Array::full(1 << 20, -0.1)?)?;
    let tenth = f64::from(0.1_f32);
    for (sum, term) in [(blob.asum_data()?, tenth), (blob.sumsq_data()?, tenth * tenth)] {
        assert!((f64::from(sum) / (term * f64::from(1 << 20)) - 1.0).abs() < 2e-6, "{sum}");
    }
    blob.mutable_cpu_data()?[5] = f32::NAN;
    blob.scale_data(0.0)?;
    assert!(blob.data_at([5])?.is_nan());
    Ok(())
}

#[test]
fn errors_name_the_operation_and_the_values() -> Result<()> {
    let mut blob = counting(&[2, 3]);
    let errors = [
        message(blob.reshape([65536, 32768])),
        message(blob.reshape([0, usize::MAX])),
        message(blob.reshape([1; 33])),
        message(blob.shape_at(-3)),
        message(blob.count_range(1..3)),
        message(blob.legacy_data_at(0, 3, 0, 0)),
        message(blob.set_cpu_data(vec![0.0; 5])),
        message(blob.share_diff(&counting(&[5]))),
        message(blob.copy_from(&counting(&[6]), Part::Data, Reshape::No)),
    ];
    let max = usize::MAX;
    let expected = [
        "reshape: shape [65536, 32768]: exceeds the limit of 2147483647 values",
        &format!("reshape: shape [0, {max}]: exceeds the limit of 2147483647 values"),
        "reshape: 33 axes are more than the 32 of a blob",
        "shape_at: axis -3 is out of range for rank 2",
        "count_range: shape [2, 3]: has no axes 1..3",
        "legacy_data_at: index 3 is out of range for axis 1 of length 3",
        "set_cpu_data: shape [2, 3] needs 6 values of data, not 5",
        "share_diff: shapes [2, 3] and [5]: the counts 6 and 5 differ",
        "copy_from: shapes [2, 3] and [6]: they differ, and reshaping was not asked for",
    ];
    assert_eq!(errors, expected);
    assert_eq!(blob.to_proto_with_diff()?, counting(&[2, 3]).to_proto_with_diff()?);
    assert_eq!(cause(FloatBlob::default().data()), BlobError::Unshaped);
    assert_eq!(cause(FloatBlob::new([1])?.update()), BlobError::Untouched);
    Ok(())
}
