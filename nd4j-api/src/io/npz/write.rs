//! Writing archives.

use std::cell::RefCell;
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::path::Path;
use std::rc::Rc;

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::{Compression, zip_error};
use crate::io::archive::{about, locate};
use crate::io::error::unsupported;
use crate::io::stored::write_stream;
use crate::io::{NamedArrays, file, npy};
use crate::{Error, Result};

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
            true => self.zip(BufWriter::new(file), compression, ZipWriter::new),
            false => self.write_npz_to(file, compression),
        });
        locate("write_npz", Some(path), written)
    }

    /// Streams a `.npz` archive to any writer. Each member's sizes and checksum follow its bytes.
    ///
    /// # Errors
    /// As for [`write_npz`](Self::write_npz).
    pub fn write_npz_to(&self, mut writer: impl Write, compression: Compression) -> Result<()> {
        write_stream("write_npz", &mut writer, &mut |out| {
            self.zip(out, compression, ZipWriter::new_stream)
        })
    }

    fn zip<W: Write, Z: Write + Seek>(
        &self,
        out: W,
        compression: Compression,
        start: fn(Fused<W>) -> ZipWriter<Z>,
    ) -> Result<()> {
        if !self.metadata.is_empty() {
            return Err(unsupported("a .npz archive has no place for metadata"));
        }
        let options = SimpleFileOptions::default().compression_method(match compression {
            Compression::Stored => CompressionMethod::Stored,
            Compression::Deflated => CompressionMethod::Deflated,
        });
        let arrays = self.checked()?;
        for (name, array) in &arrays {
            about(name, npy::descr::code(array.dtype()))?;
        }
        let failure = Rc::default();
        let mut zip = start(Fused { out, position: 0, end: 0, failure: Rc::clone(&failure) });
        for (name, array) in arrays {
            let mut add = || {
                let bytes = array.dtype().byte_len(array.layout().len())?;
                // Half of what 32 bits count leaves room for the header, and for deflate's overhead.
                let options = options.large_file(bytes >= i32::MAX as usize);
                zip.start_file(format!("{name}.npy"), options).map_err(zip_error)?;
                npy::write(array, &mut zip)
            };
            if failure.borrow().is_none()
                && let Err(error) = about(name, add())
            {
                failure.borrow_mut().get_or_insert(error);
            }
        }
        let finished = zip.finish().map_err(zip_error).and_then(|mut out| Ok(out.flush()?));
        failure.take().map_or(finished, Err)
    }
}

/// Keeps the first failure to itself, and only pretends to write after it. A `ZipWriter` that meets
/// one tries again as it is dropped, and then prints to standard error. And a stream that lacks an
/// array must not end as a whole archive does.
struct Fused<W> {
    out: W,
    position: u64,
    end: u64,
    failure: Rc<RefCell<Option<Error>>>,
}

impl<W> Fused<W> {
    fn attempt(&mut self, action: impl FnOnce(&mut W) -> io::Result<()>) {
        let mut failure = self.failure.borrow_mut();
        if failure.is_none() {
            *failure = action(&mut self.out).err().map(Error::from);
        }
    }
}

impl<W: Write> Write for Fused<W> {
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

impl<W: Seek> Seek for Fused<W> {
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
    use std::io::Cursor;

    use super::*;
    use crate::doctest::array;

    #[test]
    fn a_disk_that_fills_at_any_point_is_reported() {
        let arrays = NamedArrays::new().with("a", array![1, 2]).with("b", array![3.0]);
        for compression in [Compression::Stored, Compression::Deflated] {
            let mut whole = Vec::new();
            arrays.zip(Cursor::new(&mut whole), compression, ZipWriter::new).unwrap();
            for room in 0..=whole.len() {
                let written =
                    arrays.zip(Cursor::new(&mut whole[..room]), compression, ZipWriter::new);
                assert_eq!(written.is_ok(), room == whole.len());
            }
        }
    }
}
