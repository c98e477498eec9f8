//! NumPy's `.npy`: one array, of any element type, though `bf16` is only read.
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
//! [`WriteArray`](super::WriteArray) have the methods, those that map a file among them. [`NpyFile`] reads and
//! writes some of the rows.

pub(super) mod descr;
mod header;
pub(super) mod mapped;
mod rows;

use std::io::Write;

use nd4j_buffer::{DataType, Endian};

use self::header::Header;
pub use self::rows::NpyFile;
use super::binary::{Input, write_elements};
use super::stored::{Elements, Stored, check_dtype};
use crate::Result;

/// The longest header that is read. A numeric array's needs under 1 KiB.
pub const MAX_HEADER_BYTES: u64 = 64 << 10;

pub(super) fn read(mut input: Input<'_>, wanted: Option<DataType>) -> Result<Stored> {
    let Header { dtype, endian, layout, .. } = Header::read(&mut input, wanted)?;
    check_dtype(wanted, dtype)?;
    Ok(Stored { buffer: input.elements(dtype, layout.len(), endian)?, layout })
}

pub(super) fn write(array: Elements<'_>, out: &mut dyn Write) -> Result<()> {
    let (shape, order) = (array.layout().shape(), array.order());
    out.write_all(&header::encode(array.dtype(), Endian::Little, shape, order)?)?;
    array.in_order(order, &mut |run| write_elements(out, run, Endian::Little))
}
