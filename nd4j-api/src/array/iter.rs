//! Reaching single elements on the host, by iterator and by index.

use std::fmt;
use std::iter::FusedIterator;
use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

use super::sealed::{Readable, Writable};
use super::{INDArray, INDArrayMut, NdArray, NdGuard, NdView, NdViewMut};
use crate::backend::Storage;
use crate::error::ResultExt;
use crate::{Element, HostBackend, Offsets, SignedIndex};

/// The elements of an array, by value, in row-major order.
///
/// ```
/// # use nd4j_api::doctest::*;
/// let mut a = array![[1, 2], [3, 4]];
/// for x in &mut a {
///     *x *= 10;
/// }
/// a[[0, -1]] += 5;
/// assert_eq!(a.t().iter().collect::<Vec<_>>(), [10, 30, 25, 40]);
/// ```
#[derive(Clone)]
pub struct Iter<'a, T> {
    base: *const T,
    offsets: Offsets,
    /// The memory, if the view had its own.
    _copy: Option<Storage>,
    borrow: PhantomData<&'a T>,
}

/// A mutable reference to each element of an array, in row-major order.
pub struct IterMut<'a, T> {
    base: *mut T,
    offsets: Offsets,
    borrow: PhantomData<&'a mut T>,
}

macro_rules! iterators {
    ($($iter:ident: $item:ty, |$element:ident| $yield:expr;)*) => {$(
        // SAFETY: it is a borrow of elements, which are `Send` and `Sync`.
        unsafe impl<T: Element> Send for $iter<'_, T> {}
        // SAFETY: as for `Send`.
        unsafe impl<T: Element> Sync for $iter<'_, T> {}

        impl<'a, T: Element> Iterator for $iter<'a, T> {
            type Item = $item;

            #[inline]
            fn next(&mut self) -> Option<$item> {
                let $element = self.base.wrapping_add(self.offsets.next()?);
                // SAFETY: this is one of the borrowed elements, and a mutable one comes only once.
                Some(unsafe { $yield })
            }

            #[inline]
            fn size_hint(&self) -> (usize, Option<usize>) {
                self.offsets.size_hint()
            }

            #[inline]
            fn fold<S, F: FnMut(S, $item) -> S>(self, state: S, mut f: F) -> S {
                let base = self.base;
                self.offsets.fold(state, |state, position| {
                    let $element = base.wrapping_add(position);
                    // SAFETY: as in `next`.
                    f(state, unsafe { $yield })
                })
            }
        }

        impl<T: Element> ExactSizeIterator for $iter<'_, T> {}
        impl<T: Element> FusedIterator for $iter<'_, T> {}

        impl<T> fmt::Debug for $iter<'_, T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($iter)).field("len", &self.offsets.len()).finish()
            }
        }
    )*};
}
iterators! {
    Iter: T, |element| element.read();
    IterMut: &'a mut T, |element| &mut *element;
}

impl<'a, T: Element, B: HostBackend> NdView<'a, T, B> {
    /// [`iter`](INDArray::iter), for as long as the elements are borrowed.
    pub fn iter(&self) -> Iter<'a, T> {
        self.clone().into_iter()
    }
}

impl<'a, T: Element, B: HostBackend> IntoIterator for NdView<'a, T, B> {
    type Item = T;
    type IntoIter = Iter<'a, T>;

    fn into_iter(self) -> Iter<'a, T> {
        // SAFETY: the iterator keeps the storage.
        let (input, _copy) = unsafe { self.into_parts() };
        let (base, offsets) = (input.host_base().cast_const().cast(), input.layout().offsets());
        Iter { base, offsets, _copy, borrow: PhantomData }
    }
}

impl<T: Element, B: HostBackend> IntoIterator for NdArray<T, B> {
    type Item = T;
    type IntoIter = Iter<'static, T>;

    fn into_iter(self) -> Iter<'static, T> {
        let (owned, backend) = self.into_owned();
        NdView::<T, B>::of_copy(owned, backend).into_iter()
    }
}

impl<'a, T: Element, B: HostBackend> IntoIterator for NdViewMut<'a, T, B> {
    type Item = &'a mut T;
    type IntoIter = IterMut<'a, T>;

    fn into_iter(self) -> IterMut<'a, T> {
        let (base, offsets) = (self.raw_input().host_base().cast(), self.layout().offsets());
        IterMut { base, offsets, borrow: PhantomData }
    }
}

macro_rules! readable {
    ($($array:ty),*) => {$(
        impl<'s, T: Element, B: HostBackend> IntoIterator for &'s $array {
            type Item = T;
            type IntoIter = Iter<'s, T>;

            fn into_iter(self) -> Iter<'s, T> {
                self.iter()
            }
        }

        impl<T: Element, B: HostBackend, I: SignedIndex, const N: usize> Index<[I; N]> for $array {
            type Output = T;

            #[inline]
            #[track_caller]
            fn index(&self, index: [I; N]) -> &T {
                let position = self.layout().position(&index).or_panic();
                // SAFETY: the position is that of one of the elements.
                unsafe { &*self.raw_input().host_base().cast::<T>().add(position) }
            }
        }

        impl<T: Element, B: HostBackend, I: SignedIndex> Index<I> for $array {
            type Output = T;

            #[inline]
            #[track_caller]
            fn index(&self, index: I) -> &T {
                &self[[index]]
            }
        }
    )*};
}
readable!(NdArray<T, B>, NdView<'_, T, B>, NdViewMut<'_, T, B>, NdGuard<'_, T, B>);

macro_rules! writable {
    ($($array:ty),*) => {$(
        impl<'s, T: Element, B: HostBackend> IntoIterator for &'s mut $array {
            type Item = &'s mut T;
            type IntoIter = IterMut<'s, T>;

            fn into_iter(self) -> IterMut<'s, T> {
                self.iter_mut()
            }
        }

        impl<T: Element, B: HostBackend, I: SignedIndex, const N: usize> IndexMut<[I; N]> for $array {
            #[inline]
            #[track_caller]
            fn index_mut(&mut self, index: [I; N]) -> &mut T {
                self.make_writable().or_panic();
                let position = self.layout().position(&index).or_panic();
                // SAFETY: the position is that of one of the elements, which have been made writable.
                unsafe { &mut *self.raw_input().host_base().cast::<T>().add(position) }
            }
        }

        impl<T: Element, B: HostBackend, I: SignedIndex> IndexMut<I> for $array {
            #[inline]
            #[track_caller]
            fn index_mut(&mut self, index: I) -> &mut T {
                &mut self[[index]]
            }
        }
    )*};
}
writable!(NdArray<T, B>, NdViewMut<'_, T, B>, NdGuard<'_, T, B>);
