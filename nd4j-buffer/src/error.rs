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
    #[non_exhaustive]
    OutOfMemory { bytes: usize },

    /// `len` elements of `dtype` take more than `isize::MAX` bytes.
    #[error("allocate: the byte size of {len} elements of {dtype} overflows")]
    #[non_exhaustive]
    SizeOverflow { len: usize, dtype: DataType },

    /// `count` items from `offset` do not lie within `len`.
    #[error("{op}: {count} from offset {offset} is out of bounds for length {len}")]
    #[non_exhaustive]
    OutOfBounds { op: &'static str, offset: usize, count: usize, len: usize },

    /// `count` elements, `stride` apart from `offset`, do not lie within `len`.
    #[error(
        "{op}: {count} from offset {offset} at stride {stride} is out of bounds for length {len}"
    )]
    #[non_exhaustive]
    StrideOutOfBounds { op: &'static str, offset: usize, stride: usize, count: usize, len: usize },

    /// There is no element `index` among `len`.
    #[error("{op}: index {index} is out of bounds for length {len}")]
    #[non_exhaustive]
    IndexOutOfBounds { op: &'static str, index: usize, len: usize },

    /// A stride was 0.
    #[error("{op}: the stride is 0")]
    #[non_exhaustive]
    ZeroStride { op: &'static str },

    /// There were `found` of `what` where `expected` were needed.
    #[error("{op}: expected {expected} {what}, found {found}")]
    #[non_exhaustive]
    LengthMismatch { op: &'static str, what: &'static str, expected: usize, found: usize },

    /// `bytes` is no multiple of the size of `dtype`.
    #[error("{op}: {bytes} bytes are not a whole number of {dtype} elements")]
    #[non_exhaustive]
    PartialElement { op: &'static str, bytes: usize, dtype: DataType },

    /// The `byte` at `index` was to be a `bool`, but is neither 0 nor 1.
    #[error("{op}: byte {byte} at index {index} is not a bool")]
    #[non_exhaustive]
    InvalidBool { op: &'static str, index: usize, byte: u8 },

    /// No [`DataType`] is called `name`.
    #[error("parse: no element type is called {name:?}")]
    #[non_exhaustive]
    UnknownType { name: String },

    /// Elements of type `expected` were asked of a buffer that holds `found`.
    #[error("{op}: the buffer holds {found}, not {expected}")]
    #[non_exhaustive]
    TypeMismatch { op: &'static str, expected: DataType, found: DataType },

    /// The buffer is constant.
    #[error("{op}: the buffer is constant")]
    #[non_exhaustive]
    Constant { op: &'static str },

    /// The buffer writes through to a file or a foreign owner, but has been cloned.
    #[error("{op}: the mapped or foreign memory is shared, and a copy would not write through")]
    #[non_exhaustive]
    Shared { op: &'static str },

    /// The buffer writes through to a file or a foreign owner, which fixes its length.
    #[error("reallocate: mapped or foreign memory of {len} elements cannot become {requested}")]
    #[non_exhaustive]
    NotResizable { len: usize, requested: usize },

    /// The memory is not a file mapped for writing.
    #[error("sync_to_file: the memory is not a file mapped for writing")]
    NotMapped,

    /// `bytes` from `offset` do not lie within a file of `file_len` bytes.
    #[error("map: {bytes} bytes from offset {offset} pass the end of a file of {file_len}")]
    #[non_exhaustive]
    FileTooShort { offset: u64, bytes: usize, file_len: u64 },

    /// Reading, writing or mapping failed.
    #[error("{op}: {source}")]
    #[non_exhaustive]
    Io { op: &'static str, source: std::io::Error },

    /// The workspace `id`, which may not spill, has only `free` bytes left.
    #[error("allocate: workspace {id:?} has {free} bytes free, needs {bytes}, and may not spill")]
    #[non_exhaustive]
    WorkspaceFull { id: Box<str>, bytes: usize, free: usize },

    /// No scope of the workspace `id` is open.
    #[error("leverage_to: workspace {id:?} is not open")]
    #[non_exhaustive]
    WorkspaceClosed { id: Box<str> },

    /// Memory at `address` (or that offset in a file) is not a multiple of `align`.
    #[error("{op}: {address:#x} is not aligned to {align} bytes")]
    #[non_exhaustive]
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

    /// Reports that `op` was asked for `count` items from `offset`, where there are only `len`.
    pub fn out_of_bounds(op: &'static str, offset: usize, count: usize, len: usize) -> Self {
        Self::OutOfBounds { op, offset, count, len }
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
        _ => Err(Error::out_of_bounds(op, offset, count, len)),
    }
}

/// The range from the first to the last of `count` elements `stride` apart, if it lies within `len`.
pub(crate) fn check_strided(
    op: &'static str,
    offset: usize,
    stride: usize,
    count: usize,
    len: usize,
) -> Result<Range<usize>> {
    if stride == 0 {
        return Err(Error::ZeroStride { op });
    }
    let span = count.checked_sub(1).map_or(0, |gaps| gaps.saturating_mul(stride).saturating_add(1));
    check_range(op, offset, span, len).map_err(|_| Error::StrideOutOfBounds {
        op,
        offset,
        stride,
        count,
        len,
    })
}

pub(crate) fn check_index(op: &'static str, index: usize, len: usize) -> Result<()> {
    if index < len { Ok(()) } else { Err(Error::IndexOutOfBounds { op, index, len }) }
}

pub(crate) fn check_count(
    op: &'static str,
    what: &'static str,
    expected: usize,
    found: usize,
) -> Result<()> {
    if expected == found {
        Ok(())
    } else {
        Err(Error::LengthMismatch { op, what, expected, found })
    }
}

pub(crate) fn check_type(op: &'static str, expected: DataType, found: DataType) -> Result<()> {
    if expected == found { Ok(()) } else { Err(Error::TypeMismatch { op, expected, found }) }
}

/// Checks that `bytes` are values of `dtype`. Only `bool` has bit patterns that are not.
pub(crate) fn check_values(op: &'static str, dtype: DataType, bytes: &[u8]) -> Result<()> {
    // Folding has no early exit, so it vectorises; the search runs only on bad input.
    if dtype == DataType::Bool
        && bytes.iter().fold(0, |all, byte| all | byte) > 1
        && let Some(index) = bytes.iter().position(|&byte| byte > 1)
    {
        return Err(Error::InvalidBool { op, index, byte: bytes[index] });
    }
    Ok(())
}

pub(crate) fn check_aligned(op: &'static str, address: u64, align: usize) -> Result<()> {
    if address.is_multiple_of(align as u64) {
        Ok(())
    } else {
        Err(Error::Misaligned { op, address, align })
    }
}
