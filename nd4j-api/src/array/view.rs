//! Arrays that borrow their elements.

use std::marker::PhantomData;

use nd4j_buffer::Element;

use super::{INDArray, INDArrayMut, sealed};
use crate::backend::{Input, Output, Storage};
use crate::error::ResultExt;
use crate::untyped::Owned;
use crate::{Backend, Error, HostBackend, Layout, Order, Result, Shape};

/// A read-only view of someone else's elements, with any strides.
///
/// ```
/// # use nd4j_api::doctest::*;
/// # type ArrayView<'a, T> = NdView<'a, T, nd4j_api::backend::Reference>;
/// let pixels = [1, 2, 3, 4, 5, 6];
/// let image = ArrayView::from_slice([2, 3], &pixels)?;
/// assert_eq!(image.t().row(2)?, array![3, 6]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone)]
#[must_use = "this is a new view, and the array is as it was"]
pub struct NdView<'a, T, B> {
    /// Valid for `'a`, or else for as long as `copy` lives.
    input: Input<'a>,
    /// What keeps the memory alive, where a reshape had to copy or the view holds a guard.
    copy: Option<Storage>,
    backend: B,
    element: PhantomData<&'a T>,
}

/// A view that writes through to someone else's elements, with any strides that do not overlap.
///
/// ```
/// # use nd4j_api::doctest::*;
/// let mut a = array![[1, 2], [3, 4]];
/// let mut column = a.column_mut(1)?;
/// column *= 10;
/// assert_eq!(a, array![[1, 20], [3, 40]]);
/// # Ok::<(), Error>(())
/// ```
///
/// A view that writes excludes every other, so an operation never overwrites what it has yet to read:
///
/// ```compile_fail,E0502
/// # use nd4j_api::doctest::*;
/// let mut a = array![[1, 2], [3, 4]];
/// a -= a.t();
/// ```
#[must_use = "this is a new view, and the array is as it was"]
pub struct NdViewMut<'a, T, B> {
    /// This view alone has these elements, which may be written and do not overlap.
    input: Input<'a>,
    backend: B,
    element: PhantomData<&'a mut T>,
}

// SAFETY: a view is a `&[T]` with strides, and device memory is `Sync`.
unsafe impl<T: Sync, B: Send> Send for NdView<'_, T, B> {}
// SAFETY: as for `Send`.
unsafe impl<T: Sync, B: Sync> Sync for NdView<'_, T, B> {}
// SAFETY: a mutable view is a `&mut [T]` with strides, and never touches the gaps.
unsafe impl<T: Send, B: Send> Send for NdViewMut<'_, T, B> {}
// SAFETY: nothing is written through a shared reference.
unsafe impl<T: Sync, B: Sync> Sync for NdViewMut<'_, T, B> {}

/// The row-major layout of `shape`, which must hold exactly `len` elements.
pub(super) fn exact_layout(op: &'static str, shape: &[usize], len: usize) -> Result<Layout> {
    let layout = Layout::row_major(shape).within(op)?;
    match layout.len() {
        needed if needed == len => Ok(layout),
        needed => Err(Error::shape(op, shape, format!("needs {needed} elements, not {len}"))),
    }
}

impl<'a, T: Element, B: Backend> NdView<'a, T, B> {
    #[inline]
    pub(crate) fn new(input: Input<'a>, backend: B) -> Self {
        assert!(input.dtype() == T::DTYPE);
        Self { input, copy: None, backend, element: PhantomData }
    }

    /// A view that keeps a private copy alive.
    pub(crate) fn of_copy(copy: Owned, backend: B) -> Self {
        // SAFETY: the storage goes wherever the handle does.
        let (input, storage) = unsafe { copy.into_parts() };
        Self::keeping(input, storage, backend)
    }

    /// A view whose elements `storage` keeps alive.
    pub(crate) fn keeping(input: Input<'a>, storage: Storage, backend: B) -> Self {
        Self { copy: Some(storage), ..Self::new(input, backend) }
    }

    /// Another view of the same memory, whose handle `derive` makes from this one's.
    #[inline]
    pub(crate) fn derived<U: Element>(
        &self,
        derive: impl FnOnce(&Input<'a>) -> Input<'a>,
    ) -> NdView<'a, U, B> {
        NdView { copy: self.copy.clone(), ..NdView::new(derive(&self.input), self.backend.clone()) }
    }

    /// # Safety
    /// The handle is not used once the storage has been dropped.
    pub(crate) unsafe fn into_parts(self) -> (Input<'a>, Option<Storage>) {
        (self.input, self.copy)
    }
}

impl<'a, T: Element, B: HostBackend + Default> NdView<'a, T, B> {
    /// A view of rank 0.
    #[inline]
    pub fn from_ref(element: &'a T) -> Self {
        // SAFETY: the layout's one element is borrowed for `'a`.
        unsafe { Self::from_raw_parts(Layout::SCALAR, element) }
    }

    /// A row-major view of all of `elements`.
    ///
    /// # Errors
    /// The shape holds another number of elements.
    pub fn from_slice(shape: impl Shape, elements: &'a [T]) -> Result<Self> {
        Self::from_layout(exact_layout("from_slice", shape.as_shape(), elements.len())?, elements)
    }

    /// A view of the elements that `layout` picks.
    ///
    /// # Errors
    /// The layout reaches beyond the slice.
    pub fn from_layout(layout: Layout, elements: &'a [T]) -> Result<Self> {
        layout.check_within(elements.len()).within("from_layout")?;
        // SAFETY: the layout is within a slice that is borrowed for `'a`.
        Ok(unsafe { Self::from_raw_parts(layout, elements.as_ptr()) })
    }

    /// A view of foreign elements, whose positions count from `base`.
    ///
    /// # Safety
    /// `base` is aligned and not null. The elements of `layout` lie in one allocation, are valid,
    /// and are not written during `'a`.
    #[inline]
    pub unsafe fn from_raw_parts(layout: Layout, base: *const T) -> Self {
        // SAFETY: these are the caller's promises.
        Self::new(unsafe { Input::on_host(base.cast_mut().cast(), T::DTYPE, layout) }, B::default())
    }
}

impl<'a, T: Element, B: Backend> NdViewMut<'a, T, B> {
    /// The fallible twin of `view_mut`.
    #[inline]
    pub(crate) fn of(array: &'a mut impl INDArrayMut<Elem = T, Backend = B>) -> Result<Self> {
        array.make_writable()?;
        let array = &*array;
        Ok(Self {
            input: array.raw_input().clone(),
            backend: array.backend().clone(),
            element: PhantomData,
        })
    }

    /// Another view of some of these elements, whose handle `derive` makes from this one's without
    /// broadcasting.
    #[inline]
    pub(crate) fn derived<U: Element>(
        self,
        derive: impl FnOnce(&Input<'a>) -> Input<'a>,
    ) -> NdViewMut<'a, U, B> {
        let input = derive(&self.input);
        assert!(input.dtype() == U::DTYPE);
        NdViewMut { input, backend: self.backend, element: PhantomData }
    }

    /// # Safety
    /// Before either is used, this view and the result are narrowed to disjoint elements.
    pub(crate) unsafe fn alias(&self) -> Self {
        Self { input: self.input.clone(), backend: self.backend.clone(), element: PhantomData }
    }

    /// The elements as the destination of a plan.
    #[inline]
    pub(crate) fn into_output(self) -> (Output<'a>, B) {
        // SAFETY: the view had its valid, writable, distinct elements to itself for `'a`.
        (unsafe { Output::new(self.input, true) }, self.backend)
    }

    /// Gives up writing, and keeps the lifetime.
    pub fn into_view(self) -> NdView<'a, T, B> {
        NdView::new(self.input, self.backend)
    }
}

impl<'a, T: Element, B: HostBackend> NdViewMut<'a, T, B> {
    /// The elements, if they are in row-major order without gaps.
    #[inline]
    pub fn into_mut_slice(self) -> Option<&'a mut [T]> {
        // SAFETY: the elements are this view's alone for `'a`, and have no gaps.
        let slice = || unsafe { std::slice::from_raw_parts_mut(self.input.first(), self.len()) };
        self.layout().is_contiguous(Order::RowMajor).then(slice)
    }
}

impl<'a, T: Element, B: HostBackend + Default> NdViewMut<'a, T, B> {
    /// A view of rank 0, through which any operation applies to one number without allocating.
    ///
    /// ```
    /// # use nd4j_api::doctest::*;
    /// # type ArrayViewMut<'a, T> = NdViewMut<'a, T, nd4j_api::backend::Reference>;
    /// let mut x = 0.0;
    /// ArrayViewMut::from_mut(&mut x).sigmoid_in_place();
    /// assert_eq!(x, 0.5);
    /// ```
    #[inline]
    pub fn from_mut(element: &'a mut T) -> Self {
        // SAFETY: the layout's one element is borrowed mutably for `'a`.
        unsafe { Self::from_raw_parts(Layout::SCALAR, element) }
    }

    /// A row-major view of all of `elements`.
    ///
    /// # Errors
    /// The shape holds another number of elements.
    pub fn from_slice(shape: impl Shape, elements: &'a mut [T]) -> Result<Self> {
        Self::from_layout(exact_layout("from_slice", shape.as_shape(), elements.len())?, elements)
    }

    /// A view of the elements that `layout` picks.
    ///
    /// # Errors
    /// The layout reaches beyond the slice, or [may overlap](Layout::may_overlap) itself.
    pub fn from_layout(layout: Layout, elements: &'a mut [T]) -> Result<Self> {
        layout.check_within(elements.len()).within("from_layout")?;
        if layout.may_overlap() {
            let rule = format!("strides {:?} may name an element twice", layout.strides());
            return Err(Error::shape("from_layout", layout.shape(), rule));
        }
        // SAFETY: the layout is within a slice that is borrowed mutably for `'a`, and does not overlap.
        Ok(unsafe { Self::from_raw_parts(layout, elements.as_mut_ptr()) })
    }

    /// A view of foreign elements, whose positions count from `base`.
    ///
    /// # Safety
    /// `base` is aligned and not null. The elements of `layout` lie in one allocation, are valid,
    /// writable and distinct, and are not otherwise used during `'a`.
    #[inline]
    pub unsafe fn from_raw_parts(layout: Layout, base: *mut T) -> Self {
        // SAFETY: these are the caller's promises.
        let input = unsafe { Input::on_host(base.cast(), T::DTYPE, layout) };
        Self { input, backend: B::default(), element: PhantomData }
    }
}

macro_rules! views {
    ($($view:ident)*) => {$(
        impl<T, B> sealed::Readable for $view<'_, T, B> {
            #[inline]
            fn raw_input(&self) -> &Input<'_> {
                &self.input
            }
        }

        impl<T: Element, B: Backend> INDArray for $view<'_, T, B> {
            type Elem = T;
            type Backend = B;

            #[inline]
            fn backend(&self) -> &B {
                &self.backend
            }
        }
    )*};
}
views!(NdView NdViewMut);

impl<T, B> sealed::Writable for NdViewMut<'_, T, B> {
    #[inline]
    fn make_writable(&mut self) -> Result<()> {
        Ok(())
    }
}
