//! Products of vectors and tensors.

use super::contract::tensordot;
use crate::array::check_same_device;
use crate::error::ResultExt;
use crate::{INDArray, Indices, NdArray, Number, Result};

/// Products beside [`matmul`](super::Matmul::matmul).
///
/// ```
/// # use nd4j_api::doctest::*;
/// let a = array![[1, 2], [3, 4]];
/// assert_eq!(a.tensordot(&a, [0, 1], [1, 0])?.item()?, 29);
/// # Ok::<(), Error>(())
/// ```
pub trait Products: INDArray<Elem: Number> {
    /// The products, summed over each of `axes` paired with the same entry of `other_axes`. The
    /// result has this array's other axes, then those of `other`.
    ///
    /// # Errors
    /// An axis does not exist or is repeated, or the axes do not pair up in number and length.
    #[doc(alias = "tensorMmul")]
    fn tensordot(
        &self,
        other: &impl INDArray<Elem = Self::Elem, Backend = Self::Backend>,
        axes: impl Indices,
        other_axes: impl Indices,
    ) -> Result<NdArray<Self::Elem, Self::Backend>> {
        check_same_device(self.backend(), other.backend()).within("tensordot")?;
        let axes = [&axes.to_indices()[..], &other_axes.to_indices()[..]];
        let product = tensordot(self.backend(), [self.raw_input(), other.raw_input()], axes);
        Ok(NdArray::new(product.within("tensordot")?, self.backend().clone()))
    }
}

impl<A: INDArray<Elem: Number>> Products for A {}
