//! Writing to a path leaves the old file or the new one.

use std::fs;
use std::io::{self, Write};

use nd4j_api::io::npz::{Compression, Npz};
use nd4j_api::io::{NamedArrays, write_atomically};

use super::*;

#[test]
fn a_failed_write_leaves_the_old_file_and_nothing_else() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("kept");
    fs::write(&path, "old")?;
    let unfit = NamedArrays::new()
        .with("fits", Array::<u8>::zeros([100_000])?)
        .with("b", array![bf16::ONE]);
    assert_refused(unfit.write_npz(&path, Compression::Stored), "\"b\": NumPy has no bf16");
    assert_refused(array![[[1]]].write_table(&path), "at most two axes");
    assert_eq!(fs::read(&path)?, b"old");
    assert_eq!(fs::read_dir(folder.path())?.count(), 1);
    Ok(())
}

#[test]
fn a_file_that_is_being_written_has_no_name_or_one_that_shows_whose_it_is() -> Result<()> {
    let folder = tempfile::tempdir()?;
    #[cfg(not(target_os = "linux"))]
    let may_be_nameless = false;
    #[cfg(target_os = "linux")]
    let may_be_nameless = {
        use rustix::fs::{Mode, OFlags, open};
        open(folder.path(), OFlags::TMPFILE | OFlags::RDWR, Mode::RUSR).is_ok()
            && fs::exists("/proc/self/fd")?
    };
    let names =
        || Vec::from_iter(fs::read_dir(folder.path()).unwrap().map(|it| it.unwrap().file_name()));
    let longest = format!("weights{}", "é".repeat(124));
    write_atomically(folder.path().join(&longest), |_| {
        assert_eq!(names().len(), usize::from(!may_be_nameless));
        assert!(names().iter().all(|name| name.to_string_lossy().starts_with("weights")));
        Ok(())
    })?;
    assert_eq!(names(), [&*longest]);
    Ok(())
}

#[test]
fn an_archive_is_streamed_and_a_failed_one_never_ends() -> Result<()> {
    // No machine has an exbibyte in which to lay this out.
    let one = array![1_u8];
    let small = NamedArrays::new().with("small", Array::<u8>::zeros([200_000])?);
    let (arrays, mut bytes) = (small.with("vast", one.broadcast_to([1_usize << 60])?), Vec::new());
    assert_refused(arrays.write_npz_to(&mut bytes, Compression::Stored), "\"vast\"");
    assert!(bytes.len() > 200_000);
    assert_refused(Npz::from_reader(&bytes[..]), "truncated");

    let (unfit, mut bytes) =
        (NamedArrays::new().with("a", &one).with("b", array![bf16::ONE]), Vec::new());
    assert_refused(unfit.write_npz_to(&mut bytes, Compression::Stored), "NumPy has no bf16");
    assert!(bytes.is_empty());
    Ok(())
}

/// A disk with room for so many bytes.
struct Disk(usize);

impl Write for Disk {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0 = self.0.checked_sub(bytes.len()).ok_or(io::ErrorKind::StorageFull)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn a_full_disk_is_reported_by_every_writer() -> Result<()> {
    for len in [20, 20_000] {
        let a = Array::<f64>::zeros([len])?;
        let named = NamedArrays::new().with("a", &a);
        for result in [
            a.write_npy_to(Disk(50)),
            a.write_nd4j_to(Disk(50)),
            a.write_nd4j_text_to(Disk(50)),
            a.write_table_to(Disk(50)),
            named.write_npz_to(Disk(50), Compression::Deflated),
            named.write_safetensors_to(Disk(50)),
        ] {
            let error = result.unwrap_err();
            assert!(
                matches!(error.kind(), ErrorKind::Io(e) if e.kind() == io::ErrorKind::StorageFull)
            );
        }
    }
    Ok(())
}

#[cfg(unix)]
#[test]
fn links_and_permissions_are_kept() -> Result<()> {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = tempfile::tempdir()?;
    let [link, real, usual] =
        ["link.csv", "real.csv", "usual"].map(|name| folder.path().join(name));
    let mode = |path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    symlink("real.csv", &link)?;
    array![1].write_table(&link)?;
    fs::write(&usual, "")?;
    assert_eq!(mode(&real), mode(&usual));

    fs::set_permissions(&real, fs::Permissions::from_mode(0o640))?;
    array![2].write_table(&link)?;
    assert!(link.is_symlink());
    assert_eq!((fs::read_to_string(&real)?.as_str(), mode(&real)), ("2\n", 0o640));
    Ok(())
}

#[test]
fn a_file_that_is_open_is_replaced_and_its_reader_keeps_the_old_one() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("a.npy");
    array![1].write_npy(&path)?;
    let reader = std::fs::File::open(&path)?;
    array![2].write_npy(&path)?;
    assert_eq!(
        [Array::<i32>::read_npy_from(reader)?, Array::read_npy(&path)?],
        [array![1], array![2]]
    );
    Ok(())
}

#[test]
fn a_refused_replacement_says_so_and_leaves_nothing() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("taken");
    let refusal =
        write_atomically(&path, |_| Ok(std::fs::create_dir_all(path.join("kept"))?)).unwrap_err();
    assert!(
        refusal.to_string().contains("taken: it cannot be replaced, and is unchanged"),
        "{refusal}"
    );
    assert!(path.join("kept").exists() && folder.path().read_dir()?.count() == 1);
    Ok(())
}
