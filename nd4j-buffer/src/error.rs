//! What can go wrong, and the checks that find it.

use std::ops::Range;

use crate::DataType;

/// The result of an operation on memory.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an operation was refused. A refused operation has changed nothing.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's text explains its fields")]
pub enum Error {
    /// `bytes` could not be had, even after the pool gave its idle blocks back.
    #[error("allocate: out of memory for {bytes} bytes")]
    OutOfMemory { bytes: usize },

    /// `len` elements of `dtype` take more than `isize::MAX` bytes.
    #[error("allocate: the byte size of {len} elements of {dtype} overflows")]
    SizeOverflow { len: usize, dtype: DataType },

    /// `count` items from `offset` do not lie within `len`.
    #[error("{op}: {count} from offset {offset} is out of bounds for length {len}")]
    OutOfBounds { op: &'static str, offset: usize, count: usize, len: usize },

    /// Elements of type `expected` were asked of a buffer that holds `found`.
    #[error("{op}: the buffer holds {found}, not {expected}")]
    TypeMismatch { op: &'static str, expected: DataType, found: DataType },

    /// The buffer is constant.
    #[error("{op}: the buffer is constant")]
    Constant { op: &'static str },

    /// Memory at `address` is not a multiple of `align`.
    #[error("{op}: {address:#x} is not aligned to {align} bytes")]
    Misaligned { op: &'static str, address: u64, align: usize },

    /// A [`MemoryStrategy`](crate::MemoryStrategy) failed for a reason of its own.
    #[error("device: {0}")]
    Device(#[source] Box<dyn std::error::Error + Send + Sync>),
}

impl Error {
    /// Wraps the failure of a [`MemoryStrategy`](crate::MemoryStrategy).
    ///
    /// ```
    /// let error = nd4j_buffer::Error::device("the link is down");
    /// assert_eq!(error.to_string(), "device: the link is down");
    /// ```
    pub fn device(cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self::Device(cause.into())
    }

    /// Reports that `bytes` could not be allocated.
    pub fn out_of_memory(bytes: usize) -> Self {
        Self::OutOfMemory { bytes }
    }
}

/// The range of `count` items from `offset`, if it lies within `len`.
pub(crate) fn check_range(
    op: &'static str,
    offset: usize,
    count: usize,
    len: usize,
) -> Result<Range<usize>> {
    match offset.checked_add(count) {
        Some(end) if end <= len => Ok(offset..end),
        _ => Err(Error::OutOfBounds { op, offset, count, len }),
    }
}

pub(crate) fn check_aligned(op: &'static str, address: u64, align: usize) -> Result<()> {
    if address.is_multiple_of(align as u64) {
        Ok(())
    } else {
        Err(Error::Misaligned { op, address, align })
    }
}
