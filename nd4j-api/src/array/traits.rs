//! What owned arrays and views have in common.

use nd4j_buffer::{DataType, Element, pool};

use super::{Iter, IterMut, NdArray, NdView, NdViewMut};
use crate::error::ResultExt;
use crate::expr::check_device;
use crate::untyped::{Graph, transfer};
use crate::{
    Backend, Error, ErrorKind, Expr, HostBackend, Indices, Layout, Operand, Order, Result,
};

pub(crate) mod sealed {
    use crate::Result;
    use crate::backend::Input;

    pub trait Readable {
        /// The elements, which are of the array's type and on its backend.
        fn raw_input(&self) -> &Input<'_>;
    }

    #[diagnostic::on_unimplemented(
        message = "`{Self}` cannot be written",
        note = "take a view that writes, such as `slice_mut`, `row_mut` or `view_mut`, or a copy with `dup`"
    )]
    pub trait Writable: Readable {
        /// After this succeeds, the elements may be written for as long as `self` is borrowed mutably.
        fn make_writable(&mut self) -> Result<()>;
    }
}

/// Any array: an [`NdArray`], an [`NdView`] or an [`NdViewMut`].
///
/// This trait describes an array and reads it. The traits in [`ops`](crate::ops) extend it with
/// everything else.
///
/// ```
/// # use nd4j_api::doctest::*;
/// fn spread(x: &impl INDArray<Elem = f64>) -> Result<f64> {
///     Ok(x.max()? - x.min()?)
/// }
/// let a = array![[1.0, 8.0], [2.0, 3.0]];
/// assert_eq!((spread(&a)?, spread(&a.column(0)?)?), (7.0, 1.0));
/// assert_eq!((a.shape(), a.get([0, -1])?), (&[2, 2][..], 8.0));
/// # Ok::<(), Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an array or a view",
    label = "if this is a `Result`, a `?` is missing",
    note = "an `Expr` becomes an array by `.eval()?`, and an `AnyArray` by `.into_typed()?`"
)]
pub trait INDArray: sealed::Readable + Sized + Send + Sync {
    /// The element type.
    type Elem: Element;
    /// The kind of device that holds the elements.
    type Backend: Backend;

    /// The device that holds the elements.
    fn backend(&self) -> &Self::Backend;

    /// Where the elements lie in memory.
    #[inline]
    fn layout(&self) -> &Layout {
        self.raw_input().layout()
    }

    /// The length of each axis.
    #[doc(alias("rows", "columns"))]
    #[inline]
    fn shape(&self) -> &[usize] {
        self.layout().shape()
    }

    /// The distance between neighbours on each axis, in elements.
    #[doc(alias = "stride")]
    #[inline]
    fn strides(&self) -> &[isize] {
        self.layout().strides()
    }

    /// The number of axes.
    #[doc(alias("ndim", "isScalar", "isVector", "isMatrix"))]
    #[inline]
    fn rank(&self) -> usize {
        self.layout().rank()
    }

    /// The number of elements.
    #[doc(alias("size", "length"))]
    #[inline]
    fn len(&self) -> usize {
        self.layout().len()
    }

    /// Whether there are no elements.
    #[inline]
    fn is_empty(&self) -> bool {
        self.layout().is_empty()
    }

    /// Whether this is a matrix with as many rows as columns.
    #[doc(alias = "isSquare")]
    fn is_square(&self) -> bool {
        matches!(self.shape(), [rows, columns] if rows == columns)
    }

    /// The order in which the elements follow each other without gaps, if they do. Where both
    /// orders hold, as for a vector, it is row-major.
    fn ordering(&self) -> Option<Order> {
        [Order::RowMajor, Order::ColumnMajor]
            .into_iter()
            .find(|&order| self.layout().is_contiguous(order))
    }

    /// The shape of an array whose rank is known: `let [rows, columns] = a.dims()?`.
    ///
    /// # Errors
    /// The rank is not `N`.
    fn dims<const N: usize>(&self) -> Result<[usize; N]> {
        let refuse = |_| Error::shape("dims", self.shape(), format!("is not of rank {N}"));
        self.shape().try_into().map_err(refuse)
    }

    /// The element type, as a value.
    #[doc(alias = "dataType")]
    fn dtype(&self) -> DataType {
        Self::Elem::DTYPE
    }

    /// A view of all the elements.
    #[inline]
    fn view(&self) -> NdView<'_, Self::Elem, Self::Backend> {
        NdView::new(self.raw_input().clone(), self.backend().clone())
    }

    /// Starts a fused expression from this array. To keep one that starts from a temporary, call
    /// [`into_expr`](NdArray::into_expr).
    #[inline]
    fn expr(&self) -> Expr<'_, Self::Elem, Self::Backend> {
        Expr::new(Graph::from(self.raw_input()), self.backend().clone())
    }

    /// A row-major copy.
    #[doc(alias("copy", "ascontiguousarray"))]
    #[track_caller]
    fn dup(&self) -> NdArray<Self::Elem, Self::Backend> {
        let copy = Graph::from(self.raw_input()).eval_row_major(self.backend());
        NdArray::new(copy.within("dup").or_panic(), self.backend().clone())
    }

    /// A copy with each element converted as `as` does; see [`Element::cast`].
    #[doc(alias("astype", "castTo"))]
    #[track_caller]
    fn cast<U: Element>(&self) -> NdArray<U, Self::Backend> {
        let copy = Graph::from(self.raw_input()).cast(U::DTYPE).eval(self.backend());
        NdArray::new(copy.within("cast").or_panic(), self.backend().clone())
    }

    /// A row-major copy on another backend.
    ///
    /// # Errors
    /// Memory ran out, or a device failed.
    #[doc(alias = "to_device")]
    fn to_backend<C: Backend>(&self, backend: &C) -> Result<NdArray<Self::Elem, C>> {
        let staged = transfer::to_host(self.backend(), self.raw_input());
        let copy = staged.and_then(|staged| transfer::from_host(backend, staged));
        Ok(NdArray::new(copy.within("to_backend")?, backend.clone()))
    }

    /// The elements in row-major order, copied.
    #[doc(alias("tolist", "toDoubleVector", "toFloatVector"))]
    #[track_caller]
    fn to_vec(&self) -> Vec<Self::Elem> {
        let source = self.raw_input();
        if let Some(elements) = transfer::host_slice(source) {
            let mut copy = pool::vec_with_capacity(elements.len()).within("to_vec").or_panic();
            copy.extend_from_slice(elements);
            return copy;
        }
        let staged = transfer::to_host(self.backend(), source).within("to_vec").or_panic();
        NdArray::new(staged, crate::backend::Reference).into_vec()
    }

    /// The element at `index`, which has one position for each axis. On the host, `a[[i, j]]` is
    /// the form that panics.
    ///
    /// # Errors
    /// The index is out of range, or of the wrong length.
    #[doc(alias("getDouble", "getFloat"))]
    fn get(&self, index: impl Indices) -> Result<Self::Elem> {
        let position = self.layout().position(&index.to_indices()).within("get")?;
        transfer::element(self.backend(), self.raw_input(), position)
    }

    /// The only element.
    ///
    /// # Errors
    /// There is not exactly one.
    #[inline]
    fn item(&self) -> Result<Self::Elem> {
        match self.len() {
            1 => transfer::element(self.backend(), self.raw_input(), self.layout().offset()),
            _ => Err(Error::shape("item", self.shape(), "does not hold exactly one element")),
        }
    }

    /// The opaque memory from which the [`layout`](Self::layout) counts, for foreign kernels to
    /// read. Arrays on the host have none.
    ///
    /// To write it, take it from [`view_mut`](INDArrayMut::view_mut), which first parts the array from
    /// its clones. The compiler cannot enforce that, because a device's memory is written through `&`:
    /// any other write changes an array that looks immutable. It changes the clones too, unless the
    /// backend [watches for them](Backend::watch_sharing) and refuses, as `nd4j-gpu`'s copies do.
    fn device_memory(&self) -> Option<&<Self::Backend as nd4j_buffer::MemoryStrategy>::Memory> {
        self.raw_input().memory()
    }

    /// The address of element `[0, 0, …]`.
    #[inline]
    fn as_ptr(&self) -> *const Self::Elem
    where
        Self::Backend: HostBackend,
    {
        self.raw_input().first()
    }

    /// The elements, if they are in row-major order without gaps.
    #[inline]
    fn as_slice(&self) -> Option<&[Self::Elem]>
    where
        Self::Backend: HostBackend,
    {
        transfer::host_slice(self.raw_input())
    }

    /// The elements, by value, in row-major order.
    fn iter(&self) -> Iter<'_, Self::Elem>
    where
        Self::Backend: HostBackend,
    {
        self.view().into_iter()
    }
}

/// An array that can be written: an [`NdArray`], an [`NdViewMut`] or an [`NdGuard`](super::NdGuard).
///
/// The first write to an `NdArray` that shares its memory with a clone copies it.
///
/// ```
/// # use nd4j_api::doctest::*;
/// let mut a = Array::zeros([2, 3])?;
/// a.assign(array![1, 2, 3])?;
/// a.column_mut(0)?.fill(7);
/// a.set([1, -1], 9)?;
/// assert_eq!(a, array![[7, 2, 3], [7, 2, 9]]);
/// # Ok::<(), Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be written",
    note = "take a view that writes, such as `slice_mut`, `row_mut` or `view_mut`, or a copy with `dup`"
)]
pub trait INDArrayMut: INDArray + sealed::Writable {
    /// A view that writes through to all the elements.
    #[inline]
    #[track_caller]
    fn view_mut(&mut self) -> NdViewMut<'_, Self::Elem, Self::Backend> {
        NdViewMut::of(self).or_panic()
    }

    /// Overwrites the elements with a number, an array or an expression, broadcast to this shape.
    ///
    /// # Errors
    /// The source does not broadcast to this shape.
    #[doc(alias("copyto", "put", "putRow", "putColumn", "eval_into"))]
    fn assign(&mut self, source: impl Operand<Self::Elem, Self::Backend>) -> Result<()> {
        check_device(self.backend(), &source).within("assign")?;
        let (output, backend) = NdViewMut::of(self).within("assign")?.into_output();
        Graph::new(source.into_term()).eval_into(&backend, output).map(drop).within("assign")
    }

    /// Sets every element to `value`.
    #[track_caller]
    fn fill(&mut self, value: Self::Elem) {
        self.assign(value).within("fill").or_panic();
    }

    /// Sets the element at `index`. On the host, `a[[i, j]] = value` is the form that panics.
    ///
    /// # Errors
    /// The index is out of range, or of the wrong length.
    #[doc(alias = "putScalar")]
    fn set(&mut self, index: impl Indices, value: Self::Elem) -> Result<()> {
        self.make_writable().within("set")?;
        let position = self.layout().position(&index.to_indices()).within("set")?;
        let target = self.raw_input();
        if !target.is_on_host() {
            use crate::backend::Engine;
            return self.backend().upload(target, position, bytemuck::bytes_of(&value));
        }
        // SAFETY: the position is that of one of the elements, which have been made writable.
        unsafe { target.host_base().cast::<Self::Elem>().add(position).write(value) };
        Ok(())
    }

    /// The address of element `[0, 0, …]`, for writing.
    #[inline]
    #[track_caller]
    fn as_mut_ptr(&mut self) -> *mut Self::Elem
    where
        Self::Backend: HostBackend,
    {
        self.make_writable().or_panic();
        self.raw_input().first()
    }

    /// The elements, if they are in row-major order without gaps.
    #[inline]
    #[track_caller]
    fn as_mut_slice(&mut self) -> Option<&mut [Self::Elem]>
    where
        Self::Backend: HostBackend,
    {
        self.view_mut().into_mut_slice()
    }

    /// A reference to each element, in row-major order.
    #[track_caller]
    fn iter_mut(&mut self) -> IterMut<'_, Self::Elem>
    where
        Self::Backend: HostBackend,
    {
        self.view_mut().into_iter()
    }
}

// As a blanket, so that `assign` on an `NdView` is reported as a write, not as an unknown method.
impl<A: INDArray + sealed::Writable> INDArrayMut for A {}

#[inline]
pub(crate) fn check_same_device<B: Backend>(left: &B, right: &B) -> Result<()> {
    if left == right {
        return Ok(());
    }
    let (left, right) = (format!("{left:?}"), format!("{right:?}"));
    Err(Error::new("device", ErrorKind::MixedDevices { left, right }))
}
