//! Replacing a file whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use crate::Result;

/// Writes a file through a temporary one beside it, which is synced and then renamed. So an error,
/// a full disk or a crash leaves the old file whole.
///
/// The new file keeps the old one's permissions, and a symbolic link is followed. A pipe or a
/// device, which cannot be replaced, is written directly.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("note.txt");
/// use nd4j_api::{Error, io::write_atomically};
///
/// write_atomically(&path, |file| Ok(file.write_all(b"old")?))?;
/// let failed = write_atomically(&path, |file| {
///     file.write_all(b"half of the new")?;
///     Err(Error::other("save", "interrupted"))
/// });
/// assert!(failed.is_err());
/// assert_eq!(std::fs::read(&path)?, b"old");
/// # Ok::<(), Error>(())
/// ```
///
/// # Errors
/// `write` fails, or the file or its folder cannot be written. The error names the path.
pub fn write_atomically(
    path: impl AsRef<Path>,
    write: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    let path = path.as_ref();
    replace(path, |file| buffered(file, write)).map_err(|error| error.at(path.display()))
}

/// Runs `write` on a buffer in front of `writer`, and flushes both.
pub(super) fn buffered(
    writer: impl Write,
    write: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    let mut writer = BufWriter::with_capacity(64 << 10, writer);
    write(&mut writer)?;
    Ok(writer.flush()?)
}

/// Has `fill` make the file that then takes the place of `path`.
pub(super) fn replace<R>(path: &Path, fill: impl FnOnce(&File) -> Result<R>) -> Result<R> {
    // Opening the old file proves that it may be written, which a rename would not ask.
    let permissions = match File::options().write(true).open(path) {
        Ok(old) if old.metadata()?.is_file() => Some(old.metadata()?.permissions()),
        Ok(device) => return fill(&device),
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        Err(error) => return Err(error.into()),
    };
    let target = follow_links(path);
    // Made as any other file is, so that the umask decides who may read it.
    let create = |path: &Path| File::options().read(true).write(true).create_new(true).open(path);
    let temporary = tempfile::Builder::new().make_in(target.parent().unwrap_or(&target), create)?;
    if let Some(permissions) = permissions {
        temporary.as_file().set_permissions(permissions)?;
    }
    let result = fill(temporary.as_file())?;
    temporary.as_file().sync_all()?;
    temporary.persist(&target).map_err(io::Error::from)?;
    Ok(result)
}

/// Where a chain of links ends, though no file may be there yet. Opening it has ruled out a loop.
fn follow_links(path: &Path) -> PathBuf {
    let mut path = path.to_owned();
    while let Ok(target) = fs::read_link(&path) {
        path.pop();
        path.push(target);
    }
    path
}
