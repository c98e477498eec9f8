//! Conversions with Caffe's blobs.

use caffe_blob::Blob;
use nd4j_cpu::{Error, Result};

use crate::{DoubleTensor, Tensor};

/// A blob whose data is the tensor's memory, which is copied only if it is not row-major.
///
/// ```
/// use keanu_tensor::{caffe_blob::DoubleBlob, prelude::*};
///
/// let blob = DoubleBlob::try_from(DoubleTensor::from([[1.0, -2.0]]))?;
/// assert_eq!(blob.asum_data()?, 3.0);
/// assert_eq!(DoubleTensor::try_from(&blob)?, [[1.0, -2.0]].into());
/// # Ok::<(), keanu_tensor::Error>(())
/// ```
impl TryFrom<DoubleTensor> for Blob<f64> {
    type Error = Error;

    fn try_from(tensor: DoubleTensor) -> Result<Self> {
        Self::from_array(tensor.into_array())
    }
}

/// The blob's data, as [`Blob::to_array`] gives it. Later writes to either do not reach the other.
impl TryFrom<&Blob<f64>> for DoubleTensor {
    type Error = Error;

    fn try_from(blob: &Blob<f64>) -> Result<Self> {
        blob.to_array().map(Self::from)
    }
}

/// The blob's data. Its diff is dropped.
impl TryFrom<Blob<f64>> for DoubleTensor {
    type Error = Error;

    fn try_from(blob: Blob<f64>) -> Result<Self> {
        Self::try_from(&blob)
    }
}
