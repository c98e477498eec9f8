//! Reading and writing the parts of binary files, without trusting the sizes that they claim.

use std::fs::File;
use std::io::{Read, Write};

use nd4j_buffer::{BufferRead, DataBuffer, DataType, DataView, Endian};

use super::FormatError;
use super::foreign::check_foreign;
use crate::{Error, Result};

/// Input of unknown length must deliver one part in this many of what it claims before memory is
/// set aside for the whole.
const EARNEST: usize = 8;

/// A reader that is never read further than asked, so that another array may follow in it.
pub(super) struct Input<'a> {
    reader: &'a mut dyn Read,
    /// The most bytes that can be left, where that is known.
    left: Option<u64>,
    /// Whether that many are certain to be there.
    proven: bool,
}

impl<'a> Input<'a> {
    pub(super) fn new(reader: &'a mut dyn Read, left: Option<u64>) -> Self {
        Self { reader, left, proven: left.is_some() }
    }

    /// The same input, whose length is itself only a claim.
    pub(super) fn unproven(self) -> Self {
        Self { proven: false, ..self }
    }

    /// A file that stands at its start.
    pub(super) fn of_file(file: &'a mut File) -> Result<Self> {
        let metadata = file.metadata()?;
        Ok(Self::new(file, metadata.is_file().then_some(metadata.len())))
    }

    /// Refuses a claim that is already known to be false.
    pub(super) fn check_left(&self, what: &'static str, needed: u64) -> Result<()> {
        match self.left {
            Some(available) if available < needed => Err(truncated(what, needed, available)),
            _ => Ok(()),
        }
    }

    /// The error for input whose first bytes, `start`, are wrong: what it is instead, or `otherwise`.
    pub(super) fn foreign(&mut self, start: &[u8], otherwise: impl Into<Error>) -> Error {
        check_foreign(start, self.reader).err().unwrap_or_else(|| otherwise.into())
    }

    fn claim(&mut self, what: &'static str, needed: u64) -> Result<()> {
        self.check_left(what, needed)?;
        self.left = self.left.map(|left| left - needed);
        Ok(())
    }

    /// The next `count` bytes, in a vector that grows as they arrive.
    pub(super) fn bytes(&mut self, what: &'static str, count: u64) -> Result<Vec<u8>> {
        self.claim(what, count)?;
        let mut bytes = Vec::new();
        match self.reader.take(count).read_to_end(&mut bytes)? as u64 {
            available if available < count => Err(truncated(what, count, available)),
            _ => Ok(bytes),
        }
    }

    pub(super) fn array<const N: usize>(&mut self, what: &'static str) -> Result<[u8; N]> {
        let bytes = self.bytes(what, N as u64)?;
        Ok(std::array::from_fn(|i| bytes[i]))
    }

    /// The next `len` elements. Any byte but 0 is `true`, as it is to NumPy and ND4J.
    pub(super) fn elements(
        &mut self,
        dtype: DataType,
        len: usize,
        endian: Endian,
    ) -> Result<DataBuffer> {
        const WHAT: &str = "the elements";
        let size = dtype.byte_len(len)?;
        self.claim(WHAT, size as u64)?;
        let mut rest = self.reader.take(size as u64);
        let mut first = Vec::new();
        let earnest = if self.proven { 0 } else { size / EARNEST };
        if (&mut rest).take(earnest as u64).read_to_end(&mut first)? < earnest {
            return Err(truncated(WHAT, size as u64, first.len() as u64));
        }
        let stored = if dtype == DataType::Bool { DataType::U8 } else { dtype };
        match DataBuffer::read_from(first.chain(&mut rest), stored, len, endian) {
            Ok(buffer) => Ok(buffer.cast(dtype)?),
            Err(nd4j_buffer::Error::Io { source, .. })
                if source.kind() == std::io::ErrorKind::UnexpectedEof =>
            {
                Err(truncated(WHAT, size as u64, size as u64 - rest.limit()))
            }
            Err(error) => Err(surface_io(error)),
        }
    }
}

pub(super) fn write_elements(out: &mut dyn Write, run: DataView<'_>, endian: Endian) -> Result<()> {
    run.write_to(out, endian).map_err(surface_io)
}

pub(super) fn truncated(what: &'static str, needed: u64, available: u64) -> Error {
    FormatError::Truncated { what, needed, available }.into()
}

/// Makes every failure of a reader or a writer an `ErrorKind::Io`, whichever layer met it.
pub(super) fn surface_io(error: nd4j_buffer::Error) -> Error {
    match error {
        nd4j_buffer::Error::Io { source, .. } => source.into(),
        other => other.into(),
    }
}
