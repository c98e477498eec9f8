//! What can go wrong with a device.

use nd4j_api::{Error, buffer};

use crate::Api;

pub(crate) type GpuResult<T> = Result<T, GpuError>;

/// The cause of a failure on a GPU. Find it with [`Error::downcast_ref`].
///
/// Exhausted memory and mixed devices are reported as they are for any backend.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum GpuError {
    /// A shared library is not installed.
    #[error("no {api} driver: {library} was not found")]
    NoDriver {
        /// The interface that needs it.
        api: Api,
        /// What is missing.
        library: &'static str,
    },
    /// The driver has no such device.
    #[error("no {api} device {index}: the driver has {count}")]
    NoDevice {
        /// The interface.
        api: Api,
        /// The device asked for.
        index: usize,
        /// How many there are.
        count: usize,
    },
    /// Neither interface has a device.
    #[error("no GPU: {cuda}; {opencl}")]
    NoGpu {
        /// Why CUDA has none.
        cuda: Box<GpuError>,
        /// Why OpenCL has none.
        opencl: Box<GpuError>,
    },
    /// The device cannot compute in double precision.
    #[error("{device} has no f64 support: cast to f32 before moving the array")]
    NoF64 {
        /// The device's name.
        device: String,
    },
    /// The device has too little memory left.
    #[error("the device's memory is exhausted: {bytes} more bytes were needed")]
    OutOfMemory {
        /// The size of the request.
        bytes: usize,
    },
    /// An operand is on the host or on another device.
    #[error("an operand is not in this device's memory")]
    ForeignMemory,
    /// A copy reaches beyond its block.
    #[error("{len} bytes at offset {offset} do not fit in a block of {size}")]
    OutOfRange {
        /// Where the copy starts.
        offset: usize,
        /// Its length.
        len: usize,
        /// The size of the block.
        size: usize,
    },
    /// The driver reported a failure.
    #[error("{api} failed {action}: {message}")]
    Driver {
        /// The interface.
        api: Api,
        /// What was being done.
        action: &'static str,
        /// The driver's own words.
        message: String,
    },
}

impl From<GpuError> for buffer::Error {
    fn from(error: GpuError) -> Self {
        match error {
            GpuError::OutOfMemory { bytes } => Self::out_of_memory(bytes),
            other => Self::device(other),
        }
    }
}

impl From<GpuError> for Error {
    fn from(error: GpuError) -> Self {
        match error {
            GpuError::OutOfMemory { bytes } => buffer::Error::out_of_memory(bytes).into(),
            other => Self::other("gpu", other),
        }
    }
}
