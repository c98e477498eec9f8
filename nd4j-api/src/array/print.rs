//! Printing arrays.

use std::fmt;

use super::{INDArray, NdArray, NdView, NdViewMut};
use crate::{Backend, Element};

macro_rules! printing {
    ($($array:ty),*) => {$(
        impl<T: Element, B: Backend> fmt::Debug for $array {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{:?}, shape {:?}, {}", self.to_vec(), self.shape(), T::DTYPE)
            }
        }
    )*};
}
printing!(NdArray<T, B>, NdView<'_, T, B>, NdViewMut<'_, T, B>);
