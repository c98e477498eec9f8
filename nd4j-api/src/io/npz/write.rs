//! Writing archives.

use std::cell::OnceCell;
use std::io::{self, BufWriter, Cursor, Seek, SeekFrom, Write};
use std::path::Path;

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::{Compression, zip_error};
use crate::Result;
use crate::error::ResultExt;
use crate::io::archive::{about, locate};
use crate::io::error::unsupported;
use crate::io::{NamedArrays, file, npy};

impl NamedArrays<'_> {
    /// Writes a `.npz` file, [whole or not at all](crate::io::write_atomically).
    ///
    /// # Errors
    /// Two arrays have one name, an array is of `bf16`, there is metadata, or the file cannot be
    /// written.
    #[doc(alias("savez", "savez_compressed"))]
    pub fn write_npz(&self, path: impl AsRef<Path>, compression: Compression) -> Result<()> {
        let path = path.as_ref();
        let written = file::replace(path, |file| match file.metadata()?.is_file() {
            true => self.zip(&mut BufWriter::new(file), compression),
            false => self.write_npz_to(file, compression),
        });
        locate("write_npz", Some(path), written)
    }

    /// Builds a `.npz` archive in memory, and hands it to any writer.
    ///
    /// # Errors
    /// As for [`write_npz`](Self::write_npz).
    pub fn write_npz_to(&self, mut writer: impl Write, compression: Compression) -> Result<()> {
        let mut archive = Cursor::new(Vec::new());
        self.zip(&mut archive, compression).within("write_npz")?;
        writer.write_all(archive.get_ref()).and_then(|()| writer.flush()).within("write_npz")
    }

    fn zip(&self, out: &mut dyn WriteSeek, compression: Compression) -> Result<()> {
        if !self.metadata.is_empty() {
            return Err(unsupported("a .npz archive has no place for metadata"));
        }
        let options = SimpleFileOptions::default().compression_method(match compression {
            Compression::Stored => CompressionMethod::Stored,
            Compression::Deflated => CompressionMethod::Deflated,
        });
        let failure = OnceCell::new();
        let mut zip = ZipWriter::new(Fused { out, position: 0, end: 0, failure: &failure });
        for (name, array) in self.checked()? {
            if failure.get().is_some() {
                break;
            }
            let bytes = array.dtype().byte_len(array.layout().len())?;
            // Half of what 32 bits count leaves room for the header, and for deflate's overhead.
            let options = options.large_file(bytes >= i32::MAX as usize);
            about(name, zip.start_file(format!("{name}.npy"), options).map_err(zip_error))?;
            about(name, npy::write(array, &mut zip))?;
        }
        zip.finish().map_err(zip_error)?.flush()?;
        failure.into_inner().map_or(Ok(()), |error| Err(error.into()))
    }
}

trait WriteSeek: Write + Seek {}

impl<W: Write + Seek> WriteSeek for W {}

/// Keeps the first failure to itself, and only pretends to write after it. A `ZipWriter` that meets
/// one tries again as it is dropped, and then prints to standard error.
struct Fused<'a> {
    out: &'a mut dyn WriteSeek,
    position: u64,
    end: u64,
    failure: &'a OnceCell<io::Error>,
}

impl Fused<'_> {
    fn attempt(&mut self, action: impl FnOnce(&mut dyn WriteSeek) -> io::Result<()>) {
        if self.failure.get().is_none()
            && let Err(error) = action(self.out)
        {
            self.failure.get_or_init(|| error);
        }
    }
}

impl Write for Fused<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.attempt(|out| out.write_all(bytes));
        self.position += bytes.len() as u64;
        self.end = self.end.max(self.position);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.attempt(|out| out.flush());
        Ok(())
    }
}

impl Seek for Fused<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.attempt(|out| out.seek(to).map(drop));
        self.position = match to {
            SeekFrom::Start(position) => position,
            SeekFrom::Current(step) => self.position.saturating_add_signed(step),
            SeekFrom::End(step) => self.end.saturating_add_signed(step),
        };
        Ok(self.position)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::doctest::array;

    #[test]
    fn a_disk_that_fills_at_any_point_is_reported() {
        let arrays = NamedArrays::new().with("a", array![1, 2]).with("b", array![3.0]);
        for compression in [Compression::Stored, Compression::Deflated] {
            let mut whole = Vec::new();
            arrays.write_npz_to(&mut whole, compression).unwrap();
            for room in 0..=whole.len() {
                let written = arrays.zip(&mut Cursor::new(&mut whole[..room]), compression);
                assert_eq!(written.is_ok(), room == whole.len());
            }
        }
    }
}
