//! Some of the rows of a `.npy` file.

use nd4j_api::doctest::*;
use nd4j_api::io::Access;
use nd4j_api::io::npy::NpyFile;

use crate::awkward::{failure, integers, shape};

#[test]
fn any_rows_are_read_and_written_in_either_order() -> Result<()> {
    let (folder, mut rng) = (tempfile::tempdir()?, fastrand::Rng::with_seed(1));
    let path = folder.path().join("a.npy");
    for _ in 0..100 {
        let shape = [vec![rng.usize(..6)], shape(&mut rng, 3)].concat();
        let mut whole = integers(&mut rng, &shape);
        if rng.bool() {
            whole = whole.t().dup().into_permuted((0..shape.len()).rev().collect::<Vec<_>>())?;
        }
        whole.write_npy(&path)?;
        let end = rng.usize(..=shape[0]);
        let start = rng.usize(..=end);
        let mut file = NpyFile::open(&path, Access::ReadWrite)?;
        let read: Array<i64> = file.read_rows(start..end)?;
        assert_eq!(read, whole.slice(s![start..end])?);
        let new = integers(&mut rng, read.shape());
        file.write_rows(start, &new)?;
        whole.slice_mut(s![start..end])?.assign(new)?;
        assert_eq!(Array::<i64>::read_npy(&path)?, whole);
    }
    Ok(())
}

#[test]
fn a_new_file_replaces_the_old_only_when_finished() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("a.npy");
    array![7_u8].write_npy(&path)?;
    drop(NpyFile::create(&path, DataType::U8, 3)?);
    let file = NpyFile::create(&path, DataType::U8, 3)?;
    NpyFile::open(file.path(), Access::ReadWrite)?.write_rows(1, &array![5_u8])?;
    assert_eq!(Array::<u8>::read_npy(&path)?, array![7]);
    file.finish()?;
    assert_eq!(
        (Array::<u8>::read_npy(&path)?, folder.path().read_dir()?.count()),
        (array![0, 5, 0], 1)
    );
    Ok(())
}

#[test]
fn wrong_rows_are_refused_and_change_nothing() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("a.npy");
    array![[1, 2], [3, 4]].write_npy(&path)?;
    let (bytes, mut file) = (std::fs::read(&path)?, NpyFile::open(&path, Access::ReadWrite)?);
    assert!(failure::<Array<i32>>(file.read_rows(1..3)).ends_with("has no rows 1..3"));
    assert!(failure::<Array<u8>>(file.read_rows(0..1)).ends_with("are i32, not u8"));
    assert!(failure(file.write_rows(1, &array![[0, 0], [0, 0]])).ends_with("has no rows 1..3"));
    assert!(failure(file.write_rows(0, &array![0, 0])).ends_with("only the first axis may differ"));
    assert!(NpyFile::open(&path, Access::ReadOnly)?.write_rows(0, &array![[0, 0]]).is_err());
    assert_eq!(std::fs::read(&path)?, bytes);
    std::fs::write(&path, &bytes[..bytes.len() - 1])?;
    assert!(failure(NpyFile::open(&path, Access::ReadOnly)).contains("truncated"));
    assert!(failure(NpyFile::create(&path, DataType::U8, [0; 0])).ends_with("has no rows"));
    Ok(())
}
