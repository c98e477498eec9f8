//! Sharing memory with the `ndarray` crate.

use nd4j_buffer::{Buffer, Source};
use ndarray::{
    ArrayBase, ArrayD, ArrayView, ArrayViewD, ArrayViewMut, ArrayViewMutD, Axis, Dimension, IxDyn,
    RawData, ShapeBuilder, StrideShape,
};

use super::from_lowest;
use crate::array::sealed::Readable;
use crate::backend::Storage;
use crate::error::ResultExt;
use crate::{
    Element, Error, HostBackend, INDArray, INDArrayMut, Layout, NdArray, NdView, NdViewMut, Result,
};

/// Views of our arrays as `ndarray`'s, on any strides and without a copy.
///
/// The other way, `NdView`, `NdViewMut` and `NdArray` are `TryFrom` their counterparts, also
/// without a copy; that fails only above [`MAX_RANK`](crate::MAX_RANK).
///
/// ```
/// # use nd4j_api::doctest::*;
/// let theirs = ndarray::array![[1, 2], [3, 4]];
/// let mut ours = Array::try_from(theirs.reversed_axes())?;
/// ours.as_ndarray_mut()[[0, 1]] *= 10;
/// assert_eq!(ours, array![[1, 30], [2, 4]]);
/// assert_eq!(ours.as_ndarray().sum(), 37);
/// assert_eq!(ndarray::ArrayD::from(ours), ndarray::array![[1, 30], [2, 4]].into_dyn());
/// # Ok::<(), Error>(())
/// ```
pub trait AsNdarray: INDArray<Backend: HostBackend> {
    /// A view of the same elements.
    fn as_ndarray(&self) -> ArrayViewD<'_, Self::Elem> {
        // SAFETY: the elements are valid, and nothing writes them while `self` is borrowed.
        unsafe { view(self.raw_input().host_base().cast(), self.layout()) }
    }

    /// A view that writes through to the same elements.
    #[track_caller]
    fn as_ndarray_mut(&mut self) -> ArrayViewMutD<'_, Self::Elem>
    where
        Self: INDArrayMut,
    {
        self.view_mut().into()
    }
}

impl<A: INDArray<Backend: HostBackend>> AsNdarray for A {}

/// The shape with its strides made positive, as `ndarray` wants them from the lowest element on.
fn ascending(layout: &Layout) -> StrideShape<IxDyn> {
    if layout.is_empty() {
        return IxDyn(layout.shape()).into();
    }
    let strides =
        layout.axes().map(|(len, stride)| if len > 1 { stride.unsigned_abs() } else { 0 });
    IxDyn(layout.shape()).strides(IxDyn(&strides.collect::<Vec<_>>()))
}

/// Turns back the axes that [`ascending`] reversed.
fn restored<S: RawData>(mut array: ArrayBase<S, IxDyn>, layout: &Layout) -> ArrayBase<S, IxDyn> {
    let reversed = layout.strides().iter().enumerate().filter(|(_, stride)| **stride < 0);
    reversed.for_each(|(axis, _)| array.invert_axis(Axis(axis)));
    array
}

/// # Safety
/// The elements of `layout`, counted from `base`, are valid and are not written during `'a`.
unsafe fn view<'a, T>(base: *const T, layout: &Layout) -> ArrayViewD<'a, T> {
    // SAFETY: the span starts at the lowest element, from which these strides reach the same
    // elements. The default strides of an empty shape are all 0.
    let view =
        unsafe { ArrayView::from_shape_ptr(ascending(layout), base.add(layout.span().start)) };
    restored(view, layout)
}

/// Keeps the view's lifetime. It fails for the result of a `reshape` that had to copy, since only
/// the view keeps that copy alive: borrow it with [`as_ndarray`](AsNdarray::as_ndarray).
impl<'a, T: Element, B: HostBackend> TryFrom<NdView<'a, T, B>> for ArrayViewD<'a, T> {
    type Error = Error;

    fn try_from(ours: NdView<'a, T, B>) -> Result<Self> {
        // SAFETY: the handle is used only if there is no storage, and is then valid for `'a`.
        unsafe {
            match ours.into_parts() {
                (input, None) => Ok(view(input.host_base().cast(), input.layout())),
                _ => Err(Error::argument("to_ndarray", "the view holds a copy: use `as_ndarray`")),
            }
        }
    }
}

impl<'a, T: Element, B: HostBackend> From<NdViewMut<'a, T, B>> for ArrayViewMutD<'a, T> {
    fn from(ours: NdViewMut<'a, T, B>) -> Self {
        let (base, layout) = (ours.raw_input().host_base().cast::<T>(), ours.layout());
        // SAFETY: as in `view`; and the consumed view had these distinct elements to itself for `'a`.
        let theirs =
            unsafe { Self::from_shape_ptr(ascending(layout), base.add(layout.span().start)) };
        restored(theirs, layout)
    }
}

/// Hands over the memory if it is an adopted `Vec` that nothing shares. `ndarray` can own no other
/// kind, so that is copied.
impl<T: Element, B: HostBackend> From<NdArray<T, B>> for ArrayD<T> {
    fn from(ours: NdArray<T, B>) -> Self {
        let (layout, whole) = (ours.layout().clone(), ours.owned().storage());
        let adopted = matches!(whole, Storage::Host(block) if block.source() == Source::Vec);
        if !adopted || !whole.is_exclusive() || layout.is_empty() {
            let copy = Self::from_shape_vec(ours.shape(), ours.to_vec());
            return copy.expect("there is an element for each index");
        }
        let Storage::Host(block) = whole.clone() else { unreachable!("a vector is on the host") };
        drop(ours);
        // SAFETY: all of the block is valid as `T`: it was a vector of `T` or of its parts, or else it
        // holds a result, beyond which `allocate` left zeros. The only other handle is gone.
        let mut elements = unsafe { Buffer::<T>::from_block(block) }.into_vec();
        elements.truncate(layout.span().end);
        // `ndarray` wants its lowest element first.
        elements.drain(..layout.span().start);
        let theirs = Self::from_shape_vec(ascending(&layout), elements);
        restored(theirs.expect("an array's elements are distinct and within its memory"), &layout)
    }
}

impl<'a, T, D, B> TryFrom<ArrayView<'a, T, D>> for NdView<'a, T, B>
where
    T: Element,
    D: Dimension,
    B: HostBackend + Default,
{
    type Error = Error;

    fn try_from(theirs: ArrayView<'a, T, D>) -> Result<Self> {
        let layout = from_lowest(theirs.shape(), theirs.strides()).within("from_ndarray")?;
        let base = theirs.as_ptr().wrapping_sub(layout.offset());
        // SAFETY: the layout names the elements of their view, which lends them for `'a`.
        Ok(unsafe { Self::from_raw_parts(layout, base) })
    }
}

impl<'a, T, D, B> TryFrom<ArrayViewMut<'a, T, D>> for NdViewMut<'a, T, B>
where
    T: Element,
    D: Dimension,
    B: HostBackend + Default,
{
    type Error = Error;

    fn try_from(mut theirs: ArrayViewMut<'a, T, D>) -> Result<Self> {
        let layout = from_lowest(theirs.shape(), theirs.strides()).within("from_ndarray")?;
        let base = theirs.as_mut_ptr().wrapping_sub(layout.offset());
        // SAFETY: the layout names the distinct elements that their view had to itself for `'a`.
        Ok(unsafe { Self::from_raw_parts(layout, base) })
    }
}

impl<T, D, B> TryFrom<ndarray::Array<T, D>> for NdArray<T, B>
where
    T: Element,
    D: Dimension,
    B: HostBackend + Default,
{
    type Error = Error;

    fn try_from(theirs: ndarray::Array<T, D>) -> Result<Self> {
        let (shape, strides) = (theirs.shape().to_vec(), theirs.strides().to_vec());
        let (elements, offset) = theirs.into_raw_vec_and_offset();
        let layout = Layout::new(shape, &strides, offset.unwrap_or(0)).within("from_ndarray")?;
        Self::from_buffer(elements.into(), layout)
    }
}
