//! New arrays after the pattern of one that exists.

use super::stored::apply;
use crate::error::ResultExt;
use crate::untyped::Graph;
use crate::{Element, INDArray, Layout, NDArrayFactory, NdArray, Order};

/// New arrays with this one's shape, element type and device.
///
/// ```
/// # use nd4j_api::doctest::*;
/// let a = array![[1, 2], [3, 4]];
/// assert_eq!(a.row(0)?.full_like(7), array![7, 7]);
/// assert_eq!(a.dup_in(Order::ColumnMajor).strides(), [1, 2]);
/// # Ok::<(), Error>(())
/// ```
pub trait Copies: INDArray {
    /// A copy whose elements lie in memory in the given order.
    #[doc(alias = "asfortranarray")]
    #[track_caller]
    fn dup_in(&self, order: Order) -> NdArray<Self::Elem, Self::Backend> {
        let copy = apply(self, "dup_in", |engine, input| {
            Graph::from(input).eval_as(engine, Layout::dense(input.shape(), order)?)
        });
        copy.or_panic()
    }

    /// A row-major array with `value` everywhere.
    #[track_caller]
    fn full_like(&self, value: Self::Elem) -> NdArray<Self::Elem, Self::Backend> {
        self.backend().full(self.shape(), value).within("full_like").or_panic()
    }

    /// A row-major array of zeros.
    #[doc(alias("zerosLike", "empty_like"))]
    #[track_caller]
    fn zeros_like(&self) -> NdArray<Self::Elem, Self::Backend> {
        self.full_like(Self::Elem::ZERO)
    }

    /// A row-major array of ones.
    #[doc(alias = "onesLike")]
    #[track_caller]
    fn ones_like(&self) -> NdArray<Self::Elem, Self::Backend> {
        self.full_like(Self::Elem::ONE)
    }
}

impl<A: INDArray> Copies for A {}
