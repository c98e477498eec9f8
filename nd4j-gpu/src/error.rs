//! What can go wrong with a device.

use nd4j_api::{Error, buffer};

use crate::Api;

pub(crate) type GpuResult<T> = Result<T, GpuError>;

/// The cause of a failure on a GPU. Find it with [`Error::downcast_ref`].
///
/// Exhausted memory, a range beyond its block and mixed devices are reported as for any backend.
///
/// ```no_run
/// use nd4j_gpu::{Api, Gpu, GpuError};
///
/// let error = Gpu::open(Api::Cuda, 999).unwrap_err();
/// match error.downcast_ref() {
///     Some(GpuError::NoDriver { library, .. }) => println!("install {library}"),
///     Some(GpuError::NoDevice { count, .. }) => assert!(*count < 999),
///     _ => println!("{error}"),
/// }
/// ```
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum GpuError {
    /// A shared library is not installed.
    #[error("no {api} driver: {library} was not found")]
    #[non_exhaustive]
    NoDriver {
        /// The interface that needs it.
        api: Api,
        /// What is missing.
        library: &'static str,
    },
    /// The driver has no such device.
    #[error("no {api} device {index}: the driver has {count}")]
    #[non_exhaustive]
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
    #[non_exhaustive]
    NoGpu {
        /// Why CUDA has none.
        cuda: Box<GpuError>,
        /// Why OpenCL has none.
        opencl: Box<GpuError>,
    },
    /// No installed NVRTC makes code that this GPU and its driver can run.
    #[error(
        "the driver is for CUDA {driver} and the GPU has compute capability {capability}, but {reason}"
    )]
    #[non_exhaustive]
    Incompatible {
        /// The newest version of CUDA that the driver knows.
        driver: String,
        /// The GPU's compute capability.
        capability: String,
        /// Each version of NVRTC, and what is wrong with it.
        reason: String,
    },
    /// The device has the memory, but not in one block.
    #[error("{bytes} bytes are more than the device allows in one block, {limit}: split the array")]
    #[non_exhaustive]
    BlockTooLarge {
        /// The size asked for.
        bytes: usize,
        /// The device's limit.
        limit: usize,
    },
    /// The device cannot compute in double precision.
    #[error("{device} has no f64 support: cast to f32 before moving the array")]
    #[non_exhaustive]
    NoF64 {
        /// The device's name.
        device: String,
    },
    /// An operand is on the host or on another device.
    #[error("an operand is not in this device's memory")]
    ForeignMemory,
    /// A copy into a block would have changed every clone of an array.
    #[error("several arrays share the block: to write one, take the block from its `view_mut()`")]
    SharedMemory,
    /// The driver reported a failure.
    #[error("{api} failed {action}: {message}")]
    #[non_exhaustive]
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
        Self::device(error)
    }
}

impl From<GpuError> for Error {
    fn from(error: GpuError) -> Self {
        Self::other("gpu", error)
    }
}
