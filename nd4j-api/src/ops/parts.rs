//! Views of parts of an array that share no element: rows, lanes, chunks, halves and slices.

use std::fmt;
use std::iter::FusedIterator;
use std::ops::Range;

use crate::error::ResultExt;
use crate::layout::Partition;
use crate::{
    Backend, Element, INDArray, INDArrayMut, Layout, NdView, NdViewMut, Result, SignedIndex,
    SliceItem,
};

/// An iterator over views, of type `V`, of the [`Parts`] of an array.
#[derive(Clone)]
#[must_use = "an iterator does nothing until it is consumed"]
pub struct PartsIter<V> {
    /// Never read or written, since the parts that have been handed out may be in use.
    whole: V,
    partition: Partition,
    left: Range<usize>,
}

impl<V> PartsIter<V> {
    fn new(whole: V, partition: Partition) -> Self {
        Self { whole, left: 0..partition.len(), partition }
    }
}

impl<V> fmt::Debug for PartsIter<V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PartsIter").field("len", &self.left.len()).finish()
    }
}

impl<T: Element, B: Backend> NdView<'_, T, B> {
    /// # Safety
    /// `layout` names only elements of this view.
    #[inline]
    unsafe fn part(&self, layout: Layout) -> Self {
        self.derived(|input| input.with_layout(layout))
    }
}

impl<T: Element, B: Backend> NdViewMut<'_, T, B> {
    /// # Safety
    /// `layout` names elements of this view, once each, that nothing else uses from now on.
    #[inline]
    unsafe fn part(&self, layout: Layout) -> Self {
        // SAFETY: the alias is narrowed at once, to elements that the caller gives it alone.
        unsafe { self.alias() }.derived(|input| input.with_layout(layout))
    }
}

macro_rules! iterators {
    ($($view:ident)*) => {$(
        impl<'a, T: Element, B: Backend> Iterator for PartsIter<$view<'a, T, B>> {
            type Item = $view<'a, T, B>;

            #[inline]
            fn next(&mut self) -> Option<Self::Item> {
                self.nth(0)
            }

            #[inline]
            fn nth(&mut self, n: usize) -> Option<Self::Item> {
                // SAFETY: the parts are disjoint, and the range gives each number once.
                self.left.nth(n).map(|i| unsafe { self.whole.part(self.partition.part(i)) })
            }

            fn size_hint(&self) -> (usize, Option<usize>) {
                self.left.size_hint()
            }
        }

        impl<T: Element, B: Backend> DoubleEndedIterator for PartsIter<$view<'_, T, B>> {
            fn next_back(&mut self) -> Option<Self::Item> {
                // SAFETY: as in `nth`.
                self.left.next_back().map(|i| unsafe { self.whole.part(self.partition.part(i)) })
            }
        }

        impl<T: Element, B: Backend> ExactSizeIterator for PartsIter<$view<'_, T, B>> {}
        impl<T: Element, B: Backend> FusedIterator for PartsIter<$view<'_, T, B>> {}
    )*};
}
iterators!(NdView NdViewMut);

/// A row names the borrowing, mutable and consuming methods, and cuts the layout up.
macro_rules! parts {
    ($(
        $(#[$doc:meta])*
        $name:ident $name_mut:ident $into:ident ($($arg:ident: $type:ty),*), $errors:literal
        |$layout:ident| $cut:expr;
    )*) => {
        /// Views of parts of an array, on any backend. Nothing is copied.
        ///
        /// ```
        /// # use nd4j_api::doctest::*;
        /// let a = array![[1, 2, 3], [4, 5, 6]];
        /// assert_eq!(a.rows()?.map(|row| row.sum()).collect::<Vec<_>>(), [6, 15]);
        /// assert_eq!(a.axis_chunks(1, 2)?.last().unwrap(), array![[3], [6]]);
        /// # Ok::<(), Error>(())
        /// ```
        pub trait Parts: INDArray {
            $(
                $(#[$doc])*
                #[doc = concat!("\n# Errors\n", $errors)]
                fn $name(&self, $($arg: $type),*) -> Result<PartsIter<NdView<'_, Self::Elem, Self::Backend>>> {
                    self.view().$name($($arg),*)
                }
            )*

            /// The indices of `axis` below `index`, and the others.
            ///
            /// # Errors
            /// The axis does not exist, or `index` is above its length.
            fn split_at(&self, axis: impl SignedIndex, index: usize) -> Result<Pair<NdView<'_, Self::Elem, Self::Backend>>> {
                self.view().split_at(axis, index)
            }
        }

        /// The [`Parts`] that write through. They share no element, so all can be in use at once,
        /// on any threads.
        ///
        /// ```
        /// # use nd4j_api::doctest::*;
        /// let mut a = Array::zeros(5)?;
        /// let [mut even, mut odd] = a.slices_mut([&s![..;2], &s![1..;2]])?;
        /// std::thread::scope(|scope| {
        ///     scope.spawn(move || even.fill(2));
        ///     scope.spawn(move || odd.fill(1));
        /// });
        /// assert_eq!(a, array![2, 1, 2, 1, 2]);
        /// # Ok::<(), Error>(())
        /// ```
        ///
        /// The whole is out of reach while a part lives:
        ///
        /// ```compile_fail,E0499
        /// # use nd4j_api::doctest::*;
        /// let mut a = array![1, 2];
        /// let (mut head, _) = a.split_at_mut(0, 1).unwrap();
        /// a.fill(0);
        /// head.fill(1);
        /// ```
        pub trait PartsMut: INDArrayMut {
            $(
                #[doc = concat!("[`", stringify!($name), "`](Parts::", stringify!($name), "), for writing.")]
                #[doc = concat!("\n# Errors\n", $errors)]
                fn $name_mut(&mut self, $($arg: $type),*) -> Result<PartsIter<NdViewMut<'_, Self::Elem, Self::Backend>>> {
                    NdViewMut::of(self)?.$into($($arg),*)
                }
            )*

            /// [`split_at`](Parts::split_at), for writing.
            ///
            /// # Errors
            /// The axis does not exist, or `index` is above its length.
            fn split_at_mut(&mut self, axis: impl SignedIndex, index: usize) -> Result<Pair<NdViewMut<'_, Self::Elem, Self::Backend>>> {
                NdViewMut::of(self)?.into_split_at(axis, index)
            }

            /// Several [`s!`](crate::s) slices at once. They may interleave.
            ///
            /// # Errors
            /// A slice is invalid, or two share an element.
            #[doc(alias = "multi_slice_mut")]
            fn slices_mut<const N: usize>(&mut self, slices: [&[SliceItem]; N]) -> Result<[NdViewMut<'_, Self::Elem, Self::Backend>; N]> {
                NdViewMut::of(self)?.into_slices(slices)
            }
        }

        impl<T: Element, B: Backend> NdView<'_, T, B> {$(
            #[doc = concat!("[`", stringify!($name), "`](Parts::", stringify!($name), "), for as long as the elements are borrowed.")]
            #[doc = concat!("\n# Errors\n", $errors)]
            pub fn $name(&self, $($arg: $type),*) -> Result<PartsIter<Self>> {
                let $layout = self.layout();
                Ok(PartsIter::new(self.clone(), $cut.within(stringify!($name))?))
            }
        )*}

        impl<T: Element, B: Backend> NdViewMut<'_, T, B> {$(
            #[doc = concat!("[`", stringify!($name), "`](Parts::", stringify!($name), "), consuming the view.")]
            #[doc = concat!("\n# Errors\n", $errors)]
            pub fn $into(self, $($arg: $type),*) -> Result<PartsIter<Self>> {
                let $layout = self.layout();
                let partition = $cut.within(stringify!($name))?;
                Ok(PartsIter::new(self, partition))
            }
        )*}
    };
}

type Pair<V> = (V, V);

parts! {
    /// Each row of a matrix, or of a batch of them: the [`lanes`](Self::lanes) of the last axis.
    rows rows_mut into_rows (), "The rank is 0."
    |layout| Partition::lanes(layout, -1);

    /// Each column of a matrix, or of a batch of them.
    columns columns_mut into_columns (), "The rank is below 2."
    |layout| Partition::lanes(layout, -2);

    /// Each vector that runs along `axis`, in row-major order of the other axes.
    #[doc(alias("vectorAlongDimension", "apply_along_axis"))]
    lanes lanes_mut into_lanes (axis: impl SignedIndex), "The axis does not exist."
    |layout| Partition::lanes(layout, axis.to_isize());

    /// The array at each index of `axis`, without that axis.
    #[doc(alias = "outer_iter")]
    axis_iter axis_iter_mut into_axis_iter (axis: impl SignedIndex), "The axis does not exist."
    |layout| Partition::indices(layout, axis.to_isize());

    /// Runs of `size` indices of `axis`, of which the last may be shorter.
    #[doc(alias("chunks", "batches"))]
    axis_chunks axis_chunks_mut into_axis_chunks (axis: impl SignedIndex, size: usize),
    "The axis does not exist, or the size is 0."
    |layout| Partition::chunks(layout, axis.to_isize(), size);
}

impl<A: INDArray> Parts for A {}
impl<A: INDArrayMut> PartsMut for A {}

impl<T: Element, B: Backend> NdView<'_, T, B> {
    /// [`split_at`](Parts::split_at), for as long as the elements are borrowed.
    ///
    /// # Errors
    /// The axis does not exist, or `index` is above its length.
    pub fn split_at(&self, axis: impl SignedIndex, index: usize) -> Result<(Self, Self)> {
        let halves = self.layout().halves(axis.to_isize(), index).within("split_at")?;
        // SAFETY: each half is some of these elements.
        Ok(halves.map(|half| unsafe { self.part(half) }).into())
    }
}

impl<T: Element, B: Backend> NdViewMut<'_, T, B> {
    /// [`split_at`](Parts::split_at), consuming the view.
    ///
    /// # Errors
    /// The axis does not exist, or `index` is above its length.
    pub fn into_split_at(self, axis: impl SignedIndex, index: usize) -> Result<(Self, Self)> {
        let halves = self.layout().halves(axis.to_isize(), index).within("split_at")?;
        // SAFETY: the halves are disjoint, and this view is consumed.
        Ok(halves.map(|half| unsafe { self.part(half) }).into())
    }

    /// [`slices_mut`](PartsMut::slices_mut), consuming the view.
    ///
    /// # Errors
    /// A slice is invalid, or two share an element.
    pub fn into_slices<const N: usize>(self, slices: [&[SliceItem]; N]) -> Result<[Self; N]> {
        let layouts = self.layout().disjoint_slices(&slices).within("slices_mut")?;
        // SAFETY: the slices share no index, so no element, and this view is consumed.
        Ok(std::array::from_fn(|i| unsafe { self.part(layouts[i].clone()) }))
    }
}
