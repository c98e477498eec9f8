//! A blob as a variable.

use caffe_blob::{Blob, BlobElement};
use nd4j_cpu::prelude::*;

use crate::Var;

impl<T: BlobElement, B: Backend> Var<T, B> {
    /// A variable with the blob's present data, whose gradient each [`backward`](Self::backward) adds to its diff.
    ///
    /// Nothing is copied, unless the blob is written while the variable lives. A pass that fails changes no diff.
    ///
    /// ```
    /// # use nd4j_autodiff::{caffe_blob::Blob, prelude::*};
    /// let mut blob = Blob::from_array(array![1.0, 3.0])?;
    /// Var::from_blob(&blob)?.square().sum().backward()?;
    /// blob.scale_diff(0.25)?;
    /// blob.update()?;
    /// assert_eq!(blob.to_array()?, array![0.5, 1.5]);
    /// # Ok::<(), nd4j_autodiff::Error>(())
    /// ```
    ///
    /// # Errors
    /// The blob is a default one, or its data is being written.
    pub fn from_blob(blob: &Blob<T, B>) -> Result<Self> {
        let (value, mut sharer) = (blob.to_array()?, Blob::on(blob.backend(), blob.shape())?);
        sharer.share_diff(blob)?;
        let outlet = move |gradient: Option<&AnyArray<B>>| {
            let mut diff = sharer.mutable_gpu_diff()?;
            gradient.map_or(Ok(()), |gradient| diff.add_in_place(gradient.view::<T>()?))
        };
        Ok(Self::variable(value, Some(Box::new(outlet))))
    }
}
