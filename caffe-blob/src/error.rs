//! The causes of failure that are this crate's own.

use nd4j_api::{Error, Result};

use crate::{MAX_FILE_BYTES, MAX_MODEL_PARTS, Part};

/// Why a blob or a Caffe file was refused.
///
/// It is the cause within an [`Error`]. Bad shapes, axes and indices are the arrays' own
/// [`ErrorKind`](crate::ErrorKind)s instead.
///
/// ```
/// use caffe_blob::{BlobError, FloatBlob};
///
/// let blob = FloatBlob::new([2])?;
/// let reading = blob.data()?;
/// let error = blob.data_mut().unwrap_err();
/// assert_eq!(error.downcast_ref(), Some(&BlobError::BeingRead));
/// # Ok::<(), caffe_blob::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum BlobError {
    /// A write was asked for while a view or a slice reads the memory.
    #[error("the memory is being read, by this blob or one that shares it: drop that view first")]
    BeingRead,
    /// Access was asked for while a view or a slice writes the memory.
    #[error(
        "the memory is being written, by this blob or one that shares it: drop that view first"
    )]
    BeingWritten,
    /// The blob is a default one, which has no memory.
    #[error("the blob has no shape and no memory yet: reshape it first")]
    Unshaped,
    /// An update found data that nothing has read or written.
    #[error("the data has never been read or written")]
    Untouched,
    /// There are too few or too many values for a shape.
    #[error("shape {shape:?} needs {expected} values of {}, not {found}", .part.name())]
    #[non_exhaustive]
    ValueCount {
        /// What the values were for.
        part: Part,
        /// The shape.
        shape: Vec<usize>,
        /// The values that it holds.
        expected: usize,
        /// The values that were given.
        found: usize,
    },
    /// The bytes are not a protocol buffer.
    #[error("truncated, or not a {message} ({detail})")]
    #[non_exhaustive]
    Malformed {
        /// What was being read.
        message: &'static str,
        /// What the decoder found.
        detail: String,
    },
    /// A file or a message is longer than [`MAX_FILE_BYTES`].
    #[error("{bytes} bytes are more than Caffe's limit of {MAX_FILE_BYTES}")]
    #[non_exhaustive]
    TooLarge {
        /// Its length, or as much of a stream as was read.
        bytes: u64,
    },
    /// A model has layers of the current form and of an older one.
    #[error("the model has both `layer` and `layers` fields, which Caffe refuses")]
    MixedForms,
    /// A model has no such blob.
    #[error("the model has no blob {index} in a layer named {layer:?}")]
    #[non_exhaustive]
    NotFound {
        /// The name asked for.
        layer: String,
        /// The position asked for.
        index: usize,
    },
    /// A model has more than [`MAX_MODEL_PARTS`] layers and blobs.
    #[error("{count} layers and blobs are more than the limit of {MAX_MODEL_PARTS}")]
    #[non_exhaustive]
    TooManyParts {
        /// How many it has.
        count: usize,
    },
    /// What was read as a model has no bytes at all.
    #[error("0 bytes hold no model: the download may have failed")]
    EmptyModel,
}

impl From<BlobError> for Error {
    fn from(cause: BlobError) -> Self {
        Self::other("blob", cause)
    }
}

/// Runs `body`, and reports its failure as that of the public operation `op`.
#[inline]
pub(crate) fn operation<R>(op: &'static str, body: impl FnOnce() -> Result<R>) -> Result<R> {
    body().map_err(|error| error.within(op))
}

/// Fails unless `found` values of `part` are the `expected` ones of `shape`.
pub(crate) fn check_count(
    part: Part,
    shape: &[usize],
    expected: usize,
    found: usize,
) -> Result<()> {
    if found == expected {
        return Ok(());
    }
    Err(BlobError::ValueCount { part, shape: shape.to_vec(), expected, found }.into())
}
