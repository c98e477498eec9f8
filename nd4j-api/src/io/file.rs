//! Replacing a file whole or not at all.

use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::{NamedTempFile, TempPath};

use crate::Result;

/// Writes a file through a temporary one beside it, which is synced and then renamed. So an error,
/// a full disk or a crash leaves the old file whole. On Linux the temporary file has no name until
/// it is complete, if the file system allows. Elsewhere a crash may leave a `NAME.XXXXXX.partial`.
///
/// The new file keeps the old one's permissions, and a symbolic link is followed. A pipe or a
/// device, which cannot be replaced, is written directly. Windows may refuse to replace a file that is open or
/// mapped, which is an error that says so.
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
    let place = match Place::find(path)? {
        Ok(place) => place,
        Err(device) => return fill(&device),
    };
    #[cfg(target_os = "linux")]
    if let Some(nameless) = Nameless::create(place.folder()) {
        place.restrict(&nameless.file)?;
        let result = fill(&nameless.file)?;
        nameless.file.sync_all()?;
        place.take(place.beside(|path| nameless.link(path))?.into_temp_path())?;
        return Ok(result);
    }
    let (file, name) = place.temporary()?;
    let result = fill(&file)?;
    file.sync_all()?;
    place.take(name).map(|()| result)
}

/// Where a new file is to go, once it is complete.
#[derive(Debug)]
pub(super) struct Place {
    target: PathBuf,
    /// Those of the file that is there.
    permissions: Option<Permissions>,
}

impl Place {
    /// The place that `path` leads to, or else the pipe or device that is there.
    pub(super) fn find(path: &Path) -> Result<Result<Self, File>> {
        // Opening the old file proves that it may be written, which a rename would not ask.
        let permissions = match File::options().write(true).open(path) {
            Ok(old) if old.metadata()?.is_file() => Some(old.metadata()?.permissions()),
            Ok(device) => return Ok(Err(device)),
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            Err(error) => return Err(error.into()),
        };
        Ok(Ok(Self { target: follow_links(path), permissions }))
    }

    fn folder(&self) -> &Path {
        self.target.parent().filter(|path| !path.as_os_str().is_empty()).unwrap_or(".".as_ref())
    }

    /// Has `make` put a file under a new name in the same folder.
    fn beside<F>(&self, make: impl FnMut(&Path) -> io::Result<F>) -> io::Result<NamedTempFile<F>> {
        // Short enough to leave room for the rest in a name of 255 bytes.
        let name = self.target.file_name().unwrap_or_default().to_string_lossy();
        let prefix = format!("{}.", &name[..name.floor_char_boundary(100)]);
        tempfile::Builder::new().prefix(&prefix).suffix(".partial").make_in(self.folder(), make)
    }

    /// An empty file beside the place, which is removed when its name is dropped.
    pub(super) fn temporary(&self) -> Result<(File, TempPath)> {
        // Made as any other file is, so that the umask decides who may read it.
        let create =
            |path: &Path| File::options().read(true).write(true).create_new(true).open(path);
        let (file, name) = self.beside(create)?.into_parts();
        self.restrict(&file)?;
        Ok((file, name))
    }

    fn restrict(&self, file: &File) -> io::Result<()> {
        self.permissions.clone().map_or(Ok(()), |permissions| file.set_permissions(permissions))
    }

    /// Renames a complete file to the place.
    pub(super) fn take(&self, mut name: TempPath) -> Result<()> {
        // Unlike `TempPath::persist`, this replaces an open file on Windows, where its holders allow that.
        fs::rename(&name, &self.target).map_err(|cause| {
            let advice =
                if cfg!(windows) { "; if it is open or mapped, close it first" } else { "" };
            io::Error::new(
                cause.kind(),
                format!("it cannot be replaced, and is unchanged{advice}: {cause}"),
            )
        })?;
        name.disable_cleanup(true);
        Ok(())
    }
}

/// A file that vanishes with the process, unless it is given a name first.
#[cfg(target_os = "linux")]
struct Nameless {
    file: File,
    /// The one way to name it that needs no privilege.
    handle: PathBuf,
}

#[cfg(target_os = "linux")]
impl Nameless {
    fn create(folder: &Path) -> Option<Self> {
        use std::os::fd::AsRawFd;

        use rustix::fs::{Mode, OFlags};

        let flags = OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC;
        let file = File::from(rustix::fs::open(folder, flags, Mode::from_raw_mode(0o666)).ok()?);
        let handle = PathBuf::from(format!("/proc/self/fd/{}", file.as_raw_fd()));
        handle.exists().then_some(Self { file, handle })
    }

    fn link(&self, path: &Path) -> io::Result<()> {
        use rustix::fs::{AtFlags, CWD, linkat};

        Ok(linkat(CWD, &self.handle, CWD, path, AtFlags::SYMLINK_FOLLOW)?)
    }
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
