//! Parts of files, and options of tables.

use caffe_blob::{BlobError, CaffeModel, MAX_MODEL_PARTS};
use nd4j_cpu::io::Access;
use nd4j_cpu::io::npy::NpyFile;
use nd4j_cpu::io::table::{TableReader, TableWriter};
use nd4j_cpu::prelude::*;

use crate::Checked;

#[test]
fn rows_of_a_file() -> Checked {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("a.npy");
    let mut file = NpyFile::create(&path, DataType::I32, [2, 1])?;
    file.write_rows(1, &array![[7]])?;
    file.finish()?;
    let mut file = NpyFile::open(&path, Access::ReadOnly)?;
    assert_eq!((file.dtype(), file.shape(), file.path()), (DataType::I32, &[2, 1][..], &*path));
    let rows: Array<i32> = file.read_rows(1..2)?;
    assert_eq!(rows, array![[7]]);
    Ok(())
}

#[test]
fn tables() -> Checked {
    let (reader, mut text) =
        (TableReader::new().encoding("latin1").pad_rows(true).fill(f64::NAN), Vec::new());
    let table = reader.read_from::<Array<f64>>(&b"\xe9,b\n1,2\n3\n"[..])?;
    assert_eq!(table.array.is_nan(), array![[false, false], [false, true]]);
    TableWriter::new().header(["=a"]).escape_formulas(true).write_to(&mut text, &array![[1]])?;
    assert!(text.starts_with(b"\"'=a"));
    Ok(())
}

#[test]
fn limits_of_caffe_models() {
    let error = CaffeModel::from_bytes(&[]).unwrap_err();
    assert!(matches!(
        error.downcast_ref(),
        Some(BlobError::EmptyModel | BlobError::TooManyParts { .. })
    ));
    const { assert!(MAX_MODEL_PARTS >= 100_000) };
}

#[cfg(feature = "full")]
#[test]
fn safetensors_and_bincode() -> Checked {
    use nd4j_cpu::io::NamedArrays;
    use nd4j_cpu::io::safetensors::{SafeTensors, TensorInfo};

    let (folder, a) = (tempfile::tempdir()?, array![1.5_f32]);
    let path = folder.path().join("a.safetensors");
    NamedArrays::from_iter([("a", &a)]).write_safetensors(&path)?;
    let file = SafeTensors::open(&path)?;
    let TensorInfo { shape, dtype, stored_as, bytes, is_mapped, .. } = file.info("a")?;
    assert_eq!(
        (shape, dtype, &*stored_as, bytes, is_mapped),
        (vec![1], Some(DataType::F32), "F32", 4, false)
    );
    assert_eq!(file.read_as::<Array<f64>>("a")?, array![1.5]);
    assert_eq!(Array::<f32>::from_bincode(&a.to_bincode()?)?, a);
    Ok(())
}
