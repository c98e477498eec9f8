//! `.npy` files as an array's memory.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use nd4j_buffer::{Access, DataBuffer, DataType, Element, Endian};

use super::header::{self, Header};
use crate::backend::Storage;
use crate::io::binary::{Input, surface_io, truncated};
use crate::io::error::unsupported;
use crate::io::file;
use crate::io::stored::{self, Stored};
use crate::{HostBackend, Layout, NdArray, Order, Result, Shape};

impl<T: Element, B: HostBackend + Default> NdArray<T, B> {
    /// Creates a `.npy` file of zeros, in place of any that is there, and maps it: writing to the
    /// array writes to the file.
    ///
    /// ```
    /// # use nd4j_api::doctest::*;
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("large.npy");
    /// // SAFETY: nothing else touches the file while it is mapped.
    /// let mut mapped = unsafe { Array::<i32>::create_npy(&path, [2, 2], Order::RowMajor)? };
    /// mapped[[1, 0]] = 7;
    /// mapped.sync_to_file()?;
    /// drop(mapped);
    /// assert_eq!(Array::<i32>::read_npy(&path)?, array![[0, 0], [7, 0]]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// The elements are `bf16`, the shape is too large, or the file cannot be made.
    ///
    /// # Safety
    /// As for [`map_npy`](crate::io::ReadArray::map_npy). The file gets its disk space as it is written, so a
    /// disk that fills up ends the process with a signal.
    #[doc(alias = "open_memmap")]
    pub unsafe fn create_npy(
        path: impl AsRef<Path>,
        shape: impl Shape,
        order: Order,
    ) -> Result<Self> {
        let path = path.as_ref();
        // SAFETY: the caller makes the same promise.
        let fill = |file: &File| unsafe { create(file, T::DTYPE, shape.as_shape(), order) };
        let stored = file::replace(path, fill);
        stored::finish("create_npy", stored).map_err(|error| error.at(path.display()))
    }

    /// Waits until what was written to a mapped file has reached its storage. Other readers of the
    /// file see it without this.
    ///
    /// # Errors
    /// The array is not a file mapped for writing, or the system reports a failure.
    #[doc(alias = "flush")]
    pub fn sync_to_file(&self) -> Result<()> {
        let synced = match self.owned().storage() {
            Storage::Host(block) => block.sync_to_file(),
            Storage::Device(_) => Err(nd4j_buffer::Error::NotMapped),
        };
        synced.map_err(|error| surface_io(error).within("sync_to_file"))
    }
}

/// # Safety
/// As for [`DataBuffer::map`].
pub(in crate::io) unsafe fn map(
    file: &mut File,
    access: Access,
    wanted: Option<DataType>,
) -> Result<Stored> {
    let Header { dtype, endian, layout, size } = Header::read(&mut Input::of_file(file)?, wanted)?;
    if endian != Endian::NATIVE {
        return Err(unsupported("its byte order is not this machine's, so read it instead"));
    }
    // SAFETY: the caller makes the same promise.
    match unsafe { DataBuffer::map(file, size, dtype, layout.len(), access) } {
        Err(nd4j_buffer::Error::FileTooShort { bytes, file_len, .. }) => {
            Err(truncated("the elements", bytes as u64, file_len.saturating_sub(size)))
        }
        buffer => Ok(Stored { buffer: buffer?, layout }),
    }
}

/// Makes an empty file an array of zeros, and maps it for writing.
///
/// # Safety
/// As for [`DataBuffer::map`].
unsafe fn create(
    mut file: &File,
    dtype: DataType,
    shape: &[usize],
    order: Order,
) -> Result<Stored> {
    let layout = Layout::dense(shape, order)?;
    let header = header::encode(dtype, Endian::NATIVE, shape, order)?;
    let start = header.len() as u64;
    file.write_all(&header)?;
    file.set_len(start + dtype.byte_len(layout.len())? as u64)?;
    // SAFETY: the caller makes the same promise.
    let buffer = unsafe { DataBuffer::map(file, start, dtype, layout.len(), Access::ReadWrite)? };
    Ok(Stored { buffer, layout })
}
