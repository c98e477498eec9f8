//! Owned arrays from Rust's own collections, and from views.

use super::{INDArray, NdArray, NdGuard, NdView, NdViewMut};
use crate::error::ResultExt;
use crate::{Backend, Element};

macro_rules! views {
    ($($view:ident)*) => {$(
        impl<T: Element, B: Backend> $view<'_, T, B> {
            /// [`dup`](INDArray::dup), under Rust's usual name. It hides [`ToOwned`]'s method, which
            /// would give only another borrow.
            #[track_caller]
            pub fn to_owned(&self) -> NdArray<T, B> {
                self.dup()
            }
        }

        /// A row-major copy.
        impl<T: Element, B: Backend> From<$view<'_, T, B>> for NdArray<T, B> {
            #[track_caller]
            fn from(view: $view<'_, T, B>) -> Self {
                view.dup()
            }
        }
    )*};
}
views!(NdView NdViewMut NdGuard);

/// An empty vector.
impl<T: Element, B: Backend + Default> Default for NdArray<T, B> {
    fn default() -> Self {
        Vec::new().into()
    }
}

/// A vector, which on the host adopts the `Vec`.
impl<T: Element, B: Backend + Default> From<Vec<T>> for NdArray<T, B> {
    #[track_caller]
    fn from(elements: Vec<T>) -> Self {
        Self::from_vec(elements.len(), elements).or_panic()
    }
}

/// A vector.
impl<T: Element, B: Backend + Default> FromIterator<T> for NdArray<T, B> {
    fn from_iter<I: IntoIterator<Item = T>>(elements: I) -> Self {
        Vec::from_iter(elements).into()
    }
}

macro_rules! nested_arrays {
    ($($nested:ty: [$($len:ident)*] $(.$flatten:ident)*;)*) => {$(
        impl<T: Element, B: Backend + Default, $(const $len: usize),*> From<$nested> for NdArray<T, B> {
            #[track_caller]
            fn from(nested: $nested) -> Self {
                Self::from_slice([$($len),*], nested.as_slice()$(.$flatten())*).or_panic()
            }
        }
    )*};
}
nested_arrays! {
    [T; I]: [I];
    [[T; J]; I]: [I J] .as_flattened;
    [[[T; K]; J]; I]: [I J K] .as_flattened .as_flattened;
    [[[[T; L]; K]; J]; I]: [I J K L] .as_flattened .as_flattened .as_flattened;
    [[[[[T; M]; L]; K]; J]; I]: [I J K L M] .as_flattened .as_flattened .as_flattened .as_flattened;
}
