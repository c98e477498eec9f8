//! The array that owns its elements.

use std::marker::PhantomData;

use nd4j_buffer::{Buffer, Element};

use super::{INDArray, sealed};
use crate::backend::Input;
use crate::error::ResultExt;
use crate::untyped::{Owned, transfer};
use crate::{Backend, Indices, Result};

/// An array that owns its elements, of type `T`, on a backend `B`.
///
/// A clone is cheap: it shares the memory until one of the two is written. Given by value to an
/// operator, an array lends its memory to the result.
///
/// ```
/// # use nd4j_api::doctest::*;
/// let a = Array::from_vec([2, 2], vec![1, 2, 3, 4])?;
/// let mut b = a.clone();
/// b[[0, 0]] = 9;
/// assert_eq!(a + b, array![[10, 4], [6, 8]]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone)]
#[must_use = "this is a new array: the methods that change one end in `_in_place`"]
pub struct NdArray<T, B> {
    owned: Owned,
    backend: B,
    element: PhantomData<T>,
}

impl<T: Element, B: Backend> NdArray<T, B> {
    /// Gives a type to an array that `backend` holds.
    #[inline]
    pub(crate) fn new(owned: Owned, backend: B) -> Self {
        assert!(owned.input().dtype() == T::DTYPE);
        Self { owned, backend, element: PhantomData }
    }

    #[inline]
    pub(crate) fn owned(&self) -> &Owned {
        &self.owned
    }

    #[inline]
    pub(crate) fn into_owned(self) -> (Owned, B) {
        (self.owned, self.backend)
    }

    /// The same elements, in the same row-major order, under another shape, in which one length
    /// may be -1. They are copied only if strides cannot express it.
    ///
    /// # Errors
    /// The shape holds another number of elements.
    pub fn into_reshaped(self, shape: impl Indices) -> Result<Self> {
        let shape = self.layout().infer_shape(&shape.to_indices()).within("reshape")?;
        Ok(Self::new(self.owned.reshaped(&self.backend, &shape)?, self.backend))
    }

    /// The elements in row-major order, copied only if they are not all of a host buffer already.
    #[doc(alias = "data")]
    #[track_caller]
    pub fn into_buffer(self) -> Buffer<T> {
        let buffer = self.owned.into_whole_buffer().or_else(|owned| {
            let packed = transfer::to_host(&self.backend, owned.input())?;
            // A backend's own allocator may have given more than was asked for.
            packed.into_whole_buffer().or_else(|packed| -> Result<_> {
                Ok(Buffer::from_vec(packed.input().read::<T>()?).into())
            })
        });
        buffer.and_then(|buffer| Ok(buffer.into_typed()?)).within("into_buffer").or_panic()
    }

    /// The elements in row-major order. A `Vec` that was adopted comes back without a copy.
    #[track_caller]
    pub fn into_vec(self) -> Vec<T> {
        self.into_buffer().into_vec()
    }
}

impl<T, B> sealed::Readable for NdArray<T, B> {
    #[inline]
    fn raw_input(&self) -> &Input<'_> {
        self.owned.input()
    }
}

impl<T: Element, B: Backend> sealed::Writable for NdArray<T, B> {
    #[inline]
    fn make_writable(&mut self) -> Result<()> {
        self.owned.make_exclusive(&self.backend)
    }
}

impl<T: Element, B: Backend> INDArray for NdArray<T, B> {
    type Elem = T;
    type Backend = B;

    #[inline]
    fn backend(&self) -> &B {
        &self.backend
    }
}
