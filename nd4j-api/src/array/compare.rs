//! Comparing whole arrays.

use super::{INDArray, NdArray, NdGuard, NdView, NdViewMut};
use crate::error::ResultExt;
use crate::{Backend, Element};

macro_rules! equality {
    ($($array:ty),*) => {$(
        /// Arrays are equal when their shapes and elements are, whatever their layouts. Comparing
        /// arrays of one shape on different devices panics.
        impl<T: Element, B: Backend, A: INDArray<Elem = T, Backend = B>> PartialEq<A> for $array {
            #[track_caller]
            fn eq(&self, other: &A) -> bool {
                self.shape() == other.shape() && self.expr().equal(other.view()).all().or_panic()
            }
        }

        impl<T: Element + Eq, B: Backend> Eq for $array {}
    )*};
}
equality!(NdArray<T, B>, NdView<'_, T, B>, NdViewMut<'_, T, B>, NdGuard<'_, T, B>);
