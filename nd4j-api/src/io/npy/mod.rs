//! NumPy's `.npy`: one array, of any element type but `bf16`.
//!
//! ```
//! # use nd4j_api::doctest::*;
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("a.npy");
//! array![[1.0, 2.0], [3.0, 4.0]].t().write_npy(&path)?;
//! assert_eq!(Array::<f64>::read_npy(&path)?, array![[1.0, 3.0], [2.0, 4.0]]);
//! # Ok::<(), Error>(())
//! ```
//!
//! Header versions 1 to 3, Python 2's headers, both byte orders and Fortran order are read; what is
//! written is what NumPy would write. [`ReadArray`](super::ReadArray) and
//! [`WriteArray`](super::WriteArray) have the methods, those that map a file among them.

mod header;

use std::fs::File;
use std::io::Write;

use nd4j_buffer::{Access, DataBuffer, DataType, Endian};

use self::header::Header;
use super::binary::{Input, truncated, write_elements};
use super::error::unsupported;
use super::stored::{Elements, Stored, check_dtype};
use crate::{Layout, Order, Result};

/// The longest header that is read. A numeric array's needs under 1 KiB.
pub const MAX_HEADER_BYTES: u64 = 64 << 10;

pub(super) fn read(mut input: Input<'_>, wanted: Option<DataType>) -> Result<Stored> {
    let Header { dtype, endian, layout, .. } = Header::read(&mut input)?;
    check_dtype(wanted, dtype)?;
    Ok(Stored { buffer: input.elements(dtype, layout.len(), endian)?, layout })
}

pub(super) fn write(array: Elements<'_>, out: &mut dyn Write) -> Result<()> {
    let (shape, order) = (array.layout().shape(), array.order());
    out.write_all(&header::encode(array.dtype(), Endian::Little, shape, order)?)?;
    array.in_order(order, &mut |run| write_elements(out, run, Endian::Little))
}

/// # Safety
/// As for [`DataBuffer::map`].
pub(super) unsafe fn map(file: &mut File, access: Access) -> Result<Stored> {
    let Header { dtype, endian, layout, size } = Header::read(&mut Input::of_file(file)?)?;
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
pub(super) unsafe fn create(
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
