//! Views that pick or rearrange elements without copying them.

use crate::error::{ResultExt, finish, returns};
use crate::untyped::Graph;
use crate::{
    Axes, Backend, Element, INDArray, INDArrayMut, Indices, NdArray, NdView, NdViewMut, Result,
    Shape, SignedIndex, SliceItem, Span,
};

/// A row names the borrowing, mutable and consuming methods, and derives their layout.
macro_rules! views {
    ($(
        $(#[$doc:meta])*
        $name:ident $name_mut:ident $into:ident ($($arg:ident: $type:ty),*) $(-> $result:ident, $errors:literal)?
        |$layout:ident| $derive:expr;
    )*) => {
        /// Views of some or all of the elements, in another arrangement. None copies, except
        /// [`reshape`](Self::reshape) where strides cannot express its result.
        ///
        /// [`ViewsMut`] has the forms that write through, and the `into_` methods of [`NdArray`] and
        /// [`NdViewMut`] consume their receiver.
        ///
        /// ```
        /// # use nd4j_api::doctest::*;
        /// let a = array![[1, 2, 3], [4, 5, 6]];
        /// assert_eq!(a.t().slice(s![1..])?.flip(0)?, array![[3, 6], [2, 5]]);
        /// assert_eq!(a.t().reshape([2, -1])?, array![[1, 4, 2], [5, 3, 6]]);
        /// # Ok::<(), Error>(())
        /// ```
        pub trait Views: INDArray {
            $(
                $(#[$doc])*
                $(#[doc = concat!("\n# Errors\n", $errors)])?
                #[cfg_attr(not(debug_assertions), inline(always))]
                fn $name(&self, $($arg: $type),*) -> returns!(NdView<'_, Self::Elem, Self::Backend> $(, $result)?) {
                    let $layout = self.layout();
                    let view = |layout| NdView::new(self.raw_input().with_layout(layout), self.backend().clone());
                    finish!($derive.map(view).within(stringify!($name)) $(, $result)?)
                }
            )*

            /// The same elements, in the same row-major order, under another shape, in which one length
            /// may be -1. If strides cannot express it, the view is of a copy that it keeps.
            ///
            /// Beside a `usize`, write the shape as a tuple: `(rows, -1)`. To keep the result of a
            /// temporary, call [`into_reshaped`](NdArray::into_reshaped).
            ///
            /// # Errors
            /// The shape holds another number of elements.
            #[doc(alias("ravel", "flatten", "toFlattened"))]
            fn reshape(&self, shape: impl Indices) -> Result<NdView<'_, Self::Elem, Self::Backend>> {
                self.view().reshape(shape)
            }

            /// The elements repeated to fill `shape`, by strides of 0.
            ///
            /// # Errors
            /// This array's shape does not broadcast to it.
            #[doc(alias("broadcast", "broadcast_arrays"))]
            fn broadcast_to(&self, shape: impl Shape) -> Result<NdView<'_, Self::Elem, Self::Backend>> {
                self.view().broadcast_to(shape)
            }

            /// Every window of the given `lengths` along `axes`. Those axes then say where a window
            /// starts, and one new axis for each, at the end, runs through it. Windows overlap, so
            /// there is no form that writes. For a stride, [`slice`](Self::slice) the result.
            ///
            /// ```
            /// # use nd4j_api::doctest::*;
            /// let v = array![1.0, 3.0, 7.0, 9.0];
            /// assert_eq!(v.windows(0, 2)?.mean_axis(-1)?, array![2.0, 5.0, 8.0]);
            ///
            /// let (image, filter) = (array![[1, 2, 3], [4, 5, 6]], array![[1, 0], [0, 10]]);
            /// let patches = image.windows([0, 1], [2, 2])?;
            /// assert_eq!(patches.tensordot(&filter, [2, 3], [0, 1])?, array![[51, 62]]);
            /// # Ok::<(), Error>(())
            /// ```
            ///
            /// # Errors
            /// An axis does not exist or is repeated, there is not one length for each, a length is 0
            /// or above that of its axis, or the view would be too large.
            #[doc(alias("sliding_window_view", "unfold", "im2col"))]
            fn windows(&self, axes: impl Indices, lengths: impl Shape) -> Result<NdView<'_, Self::Elem, Self::Backend>> {
                self.view().windows(axes, lengths)
            }
        }

        /// The [`Views`] that write through.
        ///
        /// ```
        /// # use nd4j_api::doctest::*;
        /// let mut a = Array::zeros([2, 3])?;
        /// a.diagonal_mut(0)?.fill(1);
        /// a.slice_mut(s![.., -1])?.assign(array![7, 8])?;
        /// assert_eq!(a, array![[1, 0, 7], [0, 1, 8]]);
        /// # Ok::<(), Error>(())
        /// ```
        pub trait ViewsMut: INDArrayMut {
            $(
                #[doc = concat!("[`", stringify!($name), "`](Views::", stringify!($name), "), for writing.")]
                $(#[doc = concat!("\n# Errors\n", $errors)])?
                #[inline]
                #[track_caller]
                fn $name_mut(&mut self, $($arg: $type),*) -> returns!(NdViewMut<'_, Self::Elem, Self::Backend> $(, $result)?) {
                    self.view_mut().$into($($arg),*)
                }
            )*

            /// [`reshape`](Views::reshape), for writing.
            ///
            /// # Errors
            /// The shape holds another number of elements, or strides cannot express it.
            fn reshape_mut(&mut self, shape: impl Indices) -> Result<NdViewMut<'_, Self::Elem, Self::Backend>> {
                NdViewMut::of(self)?.into_reshaped(shape)
            }
        }

        impl<'a, T: Element, B: Backend> NdView<'a, T, B> {$(
            #[doc = concat!("[`", stringify!($name), "`](Views::", stringify!($name), "), for as long as the elements are borrowed.")]
            $(#[doc = concat!("\n# Errors\n", $errors)])?
            #[inline]
            pub fn $name(&self, $($arg: $type),*) -> returns!(Self $(, $result)?) {
                let $layout = self.layout();
                finish!($derive.map(|layout| self.derived(|input| input.with_layout(layout))).within(stringify!($name)) $(, $result)?)
            }
        )*}

        impl<T: Element, B: Backend> NdViewMut<'_, T, B> {$(
            #[doc = concat!("[`", stringify!($name), "`](Views::", stringify!($name), "), consuming the view.")]
            $(#[doc = concat!("\n# Errors\n", $errors)])?
            #[inline]
            pub fn $into(self, $($arg: $type),*) -> returns!(Self $(, $result)?) {
                let $layout = self.layout();
                finish!($derive.map(|layout| self.derived(|input| input.with_layout(layout))).within(stringify!($name)) $(, $result)?)
            }
        )*}

        impl<T: Element, B: Backend> NdArray<T, B> {$(
            #[doc = concat!("[`", stringify!($name), "`](Views::", stringify!($name), "), consuming the array and keeping all its memory.")]
            $(#[doc = concat!("\n# Errors\n", $errors)])?
            pub fn $into(self, $($arg: $type),*) -> returns!(Self $(, $result)?) {
                let (owned, backend) = self.into_owned();
                let $layout = owned.layout();
                finish!($derive.map(|layout| Self::new(owned.with_layout(layout), backend)).within(stringify!($name)) $(, $result)?)
            }
        )*}
    };
}

views! {
    /// The elements that an [`s!`](crate::s) picks.
    #[doc(alias("get", "NDArrayIndex"))]
    slice slice_mut into_slice (items: impl AsRef<[SliceItem]>)
    -> Result, "An index is out of range, a step is 0, or there are more items than axes."
    |layout| layout.sliced(items.as_ref());

    /// A range of one axis, clamped to it, and all of the others.
    slice_axis slice_axis_mut into_slice_axis (axis: impl SignedIndex, span: impl Into<Span>)
    -> Result, "The axis does not exist, or the step is 0."
    |layout| layout.sliced_axis(axis.to_isize(), span.into());

    /// One index of one axis, which goes.
    #[doc(alias = "tensorAlongDimension")]
    index_axis index_axis_mut into_index_axis (axis: impl SignedIndex, index: impl SignedIndex)
    -> Result, "The axis or the index is out of range."
    |layout| layout.indexed(axis.to_isize(), index.to_isize());

    /// One row of a matrix.
    #[doc(alias = "getRow")]
    row row_mut into_row (index: impl SignedIndex)
    -> Result, "The rank is not 2, or the index is out of range."
    |layout| layout.matrix_line(0, index.to_isize());

    /// One column of a matrix.
    #[doc(alias = "getColumn")]
    column column_mut into_column (index: impl SignedIndex)
    -> Result, "The rank is not 2, or the index is out of range."
    |layout| layout.matrix_line(1, index.to_isize());

    /// The diagonal of the last two axes that lies `offset` places above the main one.
    diagonal diagonal_mut into_diagonal (offset: isize)
    -> Result, "The rank is below 2."
    |layout| layout.diagonal(offset);

    /// The transpose: all the axes in reverse order.
    #[doc(alias("transpose", "T"))]
    t t_mut into_t ()
    |layout| Result::<_>::Ok(layout.transposed());

    /// Each matrix of a batch transposed: the last two axes swapped.
    #[doc(alias("matrix_transpose", "mT"))]
    mt mt_mut into_mt ()
    -> Result, "The rank is below 2."
    |layout| layout.swapped(-2, -1);

    /// The axes reordered: axis `i` of the view is `axes[i]` of this array.
    #[doc(alias = "permute_dims")]
    permute permute_mut into_permuted (axes: impl Indices)
    -> Result, "The list does not name each axis once."
    |layout| layout.permuted(&axes.to_indices());

    /// Two axes exchanged.
    #[doc(alias("swapaxes", "swapAxes"))]
    swap_axes swap_axes_mut into_swapped_axes (a: impl SignedIndex, b: impl SignedIndex)
    -> Result, "An axis does not exist."
    |layout| layout.swapped(a.to_isize(), b.to_isize());

    /// One axis moved, the others keeping their order.
    #[doc(alias = "moveaxis")]
    move_axis move_axis_mut into_moved_axis (from: impl SignedIndex, to: impl SignedIndex)
    -> Result, "An axis does not exist."
    |layout| layout.moved(from.to_isize(), to.to_isize());

    /// The given axes reversed; `..` reverses all.
    #[doc(alias = "reverse")]
    flip flip_mut into_flipped (axes: impl Axes)
    -> Result, "An axis does not exist, or is repeated."
    |layout| axes.to_axes().mask(layout.rank()).map(|mask| layout.flipped(&mask));

    /// The given axes of length 1 removed; `..` removes all such axes.
    squeeze squeeze_mut into_squeezed (axes: impl Axes)
    -> Result, "A listed axis does not exist, or its length is not 1."
    |layout| axes.to_axes().mask_or(layout.shape(), |len| len == 1).and_then(|mask| layout.squeezed(&mask));

    /// A new axis of length 1, which is `axis` of the view.
    #[doc(alias("unsqueeze", "expandDims"))]
    expand_dims expand_dims_mut into_expanded_dims (axis: impl SignedIndex)
    -> Result, "The view would have no such axis, or too many."
    |layout| layout.expanded(axis.to_isize());
}

impl<A: INDArray> Views for A {}
impl<A: INDArrayMut> ViewsMut for A {}

impl<T: Element, B: Backend> NdView<'_, T, B> {
    /// [`reshape`](Views::reshape), for as long as the elements are borrowed.
    ///
    /// # Errors
    /// The shape holds another number of elements.
    pub fn reshape(&self, shape: impl Indices) -> Result<Self> {
        let shape = self.layout().infer_shape(&shape.to_indices()).within("reshape")?;
        if let Some(layout) = self.layout().reshaped(&shape) {
            return Ok(self.derived(|input| input.with_layout(layout)));
        }
        let (backend, input) = (self.backend(), crate::array::sealed::Readable::raw_input(self));
        let copy = Graph::from(input)
            .eval_row_major(backend)
            .and_then(|copy| copy.reshaped(backend, &shape));
        Ok(Self::of_copy(copy.within("reshape")?, backend.clone()))
    }

    /// [`broadcast_to`](Views::broadcast_to), for as long as the elements are borrowed.
    ///
    /// # Errors
    /// This view's shape does not broadcast to `shape`.
    pub fn broadcast_to(&self, shape: impl Shape) -> Result<Self> {
        let layout = self.layout().broadcast_to(shape.as_shape()).within("broadcast_to")?;
        Ok(self.derived(|input| input.with_layout(layout)))
    }

    /// [`windows`](Views::windows), for as long as the elements are borrowed.
    ///
    /// # Errors
    /// As for that.
    pub fn windows(&self, axes: impl Indices, lengths: impl Shape) -> Result<Self> {
        let layout =
            self.layout().windows(&axes.to_indices(), lengths.as_shape()).within("windows")?;
        Ok(self.derived(|input| input.with_layout(layout)))
    }
}

impl<T: Element, B: Backend> NdViewMut<'_, T, B> {
    /// [`reshape`](Views::reshape), consuming the view.
    ///
    /// # Errors
    /// The shape holds another number of elements, or strides cannot express it.
    pub fn into_reshaped(self, shape: impl Indices) -> Result<Self> {
        let layout = self.layout().reshaped_in_place(&shape.to_indices()).within("reshape")?;
        Ok(self.derived(|input| input.with_layout(layout)))
    }
}
