//! What all three tensor types have in common.

use std::borrow::Borrow;
use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::ops::Range;

use nd4j_blas::Triangle;
use nd4j_cpu::prelude::*;
use nd4j_cpu::{Error, Indices, Layout, Result, Shape, SignedIndex, SliceItem};

use crate::elementwise::{comparisons, convert};
use crate::store::{Store, Stored, named};
use crate::{
    BooleanTensor, DoubleTensor, FlattenedView, IntegerTensor, Placeholder, TensorOperand, matrices,
};

/// Methods that make a tensor from `$this`. A row is the method, with the text of its `# Errors`.
macro_rules! derived {
    ($(
        $(#[$doc:meta])*
        fn $name:ident $($java:literal)? ($this:ident $(, $arg:ident: $type:ty)*) $errors:literal $body:block
    )*) => {$(
        $(#[$doc])*
        #[doc = concat!("\n# Errors\n", $errors)]
        $(#[doc(alias = $java)])?
        fn $name(&self, $($arg: $type),*) -> Result<Self> {
            let compute = |$this: &Self| -> Result<Array<Self::Elem>> { $body };
            named(stringify!($name), compute(self))
        }
    )*};
}

/// A [`DoubleTensor`], an [`IntegerTensor`] or a [`BooleanTensor`]: making, reading, rearranging,
/// picking and joining. The trait is sealed.
///
/// A tensor is a value: writing to one never changes another. Clones, reshapes and permutations
/// share their memory until one side is written, and what is picked out is a copy. Negative axes count
/// from the end.
///
/// ```
/// use keanu_tensor::prelude::*;
///
/// let x = IntegerTensor::create([1, 2, 3, 4, 5, 6], [2, 3])?;
/// assert_eq!((x.get_value([1, 0])?, x.get_value([4])?), (4, 5));
/// assert_eq!(x.transpose()?.reshape([2, -1])?, [[1, 4, 2], [5, 3, 6]].into());
/// assert_eq!(x.slice(s![-1, ..;2])?, [4, 6].into());
/// assert_eq!(IntegerTensor::concat(1, &x.split(1, [1, 3])?)?, x);
/// # Ok::<(), keanu_tensor::Error>(())
/// ```
pub trait Tensor:
    Stored<<Self as Tensor>::Elem>
    + From<<Self as Tensor>::Elem>
    + From<Array<<Self as Tensor>::Elem>>
    + Clone
    + Eq
    + Hash
    + Debug
    + Display
    + Send
    + Sync
    + 'static
{
    /// `f64`, `i32` or `bool`.
    type Elem: Element + TensorOperand<Self>;

    /// The shape of a scalar, which has no axes.
    const SCALAR_SHAPE: &'static [usize] = &[];
    /// The strides of a scalar.
    const SCALAR_STRIDE: &'static [isize] = &[];

    /// `values` in row-major order. A `Vec` is adopted, not copied.
    ///
    /// # Errors
    /// The shape holds another number of elements.
    fn create(values: impl Into<Vec<Self::Elem>>, shape: impl Shape) -> Result<Self> {
        named("create", Array::from_vec(shape, values.into()))
    }

    /// A tensor with `value` everywhere.
    ///
    /// # Errors
    /// The shape is too large to allocate.
    #[doc(alias = "create")]
    fn filled(value: Self::Elem, shape: impl Shape) -> Result<Self> {
        named("filled", Array::full(shape, value))
    }

    /// A tensor of rank 1. A `Vec` is adopted, not copied.
    fn vector(values: impl Into<Vec<Self::Elem>>) -> Self {
        Self::from(Array::from(values.into()))
    }

    /// A shape whose values will come later.
    ///
    /// # Errors
    /// No tensor can have the shape.
    #[doc(alias = "placeHolder")]
    fn place_holder(shape: impl Shape) -> Result<Placeholder<Self>> {
        named("place_holder", Placeholder::new(shape))
    }

    /// The tensors joined along an axis that they have.
    ///
    /// # Errors
    /// There are none, the axis does not exist, or their other axes differ.
    fn concat(axis: impl SignedIndex, tensors: &[impl Borrow<Self>]) -> Result<Self> {
        concat(axis, tensors.iter().map(|tensor| tensor.borrow().view())).map(Self::from)
    }

    /// The tensors joined along a new axis.
    ///
    /// # Errors
    /// There are none, the result would have no such axis, or their shapes differ.
    fn stack(axis: impl SignedIndex, tensors: &[impl Borrow<Self>]) -> Result<Self> {
        stack(axis, tensors.iter().map(|tensor| tensor.borrow().view())).map(Self::from)
    }

    /// The elements as an array's view, for the whole array API.
    #[inline]
    fn view(&self) -> ArrayView<'_, Self::Elem> {
        self.store().side().view()
    }

    /// The elements as a view that writes through.
    #[inline]
    fn view_mut(&mut self) -> ArrayViewMut<'_, Self::Elem> {
        match self.store_mut() {
            Store::Scalar(value) => ArrayViewMut::from_mut(value),
            Store::Array(array) => array.view_mut(),
        }
    }

    /// Starts a fused expression, which makes one pass and no tensors in between.
    ///
    /// ```
    /// use keanu_tensor::prelude::*;
    ///
    /// let (x, mu) = (DoubleTensor::from([1.0, 5.0]), DoubleTensor::scalar(3.0));
    /// assert_eq!((x.expr() - mu.expr()).square().sum()?, 8.0);
    /// assert_eq!(DoubleTensor::from((x.expr() * 2.0 + 1.0).eval()?), [3.0, 11.0].into());
    /// # Ok::<(), keanu_tensor::Error>(())
    /// ```
    fn expr(&self) -> Expr<'_, Self::Elem, Cpu> {
        self.view().into()
    }

    /// An array that takes over the memory. A scalar has none, and is put in a new array.
    #[inline]
    fn into_array(self) -> Array<Self::Elem> {
        match self.into_store() {
            Store::Scalar(value) => Array::scalar(value),
            Store::Array(array) => array,
        }
    }

    /// The length of each axis.
    #[doc(alias = "getShape")]
    #[inline]
    fn shape(&self) -> &[usize] {
        self.store().side().shape()
    }

    /// How far a step along each axis moves the flat index.
    #[doc(alias = "getStride")]
    fn strides(&self) -> Vec<isize> {
        let layout = Layout::dense(self.shape(), Order::RowMajor);
        layout.expect("a tensor's shape is valid").strides().to_vec()
    }

    /// The number of axes.
    #[doc(alias = "getRank")]
    #[inline]
    fn rank(&self) -> usize {
        self.shape().len()
    }

    /// The number of elements.
    #[doc(alias = "getLength")]
    #[inline]
    fn len(&self) -> usize {
        self.shape().iter().product()
    }

    /// Whether there are no elements.
    fn is_empty(&self) -> bool {
        self.shape().contains(&0)
    }

    /// Whether there is one element, at any rank.
    #[doc(alias = "isLengthOne")]
    fn is_length_one(&self) -> bool {
        self.len() == 1
    }

    /// Whether the rank is 0.
    #[doc(alias = "isScalar")]
    fn is_scalar(&self) -> bool {
        self.rank() == 0
    }

    /// Whether the rank is 1.
    #[doc(alias = "isVector")]
    fn is_vector(&self) -> bool {
        self.rank() == 1
    }

    /// Whether the rank is 2.
    #[doc(alias = "isMatrix")]
    fn is_matrix(&self) -> bool {
        self.rank() == 2
    }

    /// Whether the shapes are equal.
    #[doc(alias = "hasSameShapeAs")]
    fn has_same_shape_as(&self, other: &impl Tensor) -> bool {
        self.shape() == other.shape()
    }

    /// The only element.
    ///
    /// # Errors
    /// There is not exactly one.
    #[inline]
    fn scalar(&self) -> Result<Self::Elem> {
        match self.store() {
            Store::Scalar(value) => Ok(*value),
            Store::Array(array) => named("scalar", array.item()),
        }
    }

    /// The element at `index`: a position for each axis, or one flat index at any rank.
    ///
    /// # Errors
    /// The index is out of range, or of another length.
    #[doc(alias = "getValue")]
    #[inline]
    fn get_value(&self, index: impl AsRef<[usize]>) -> Result<Self::Elem> {
        let value = match index.as_ref() {
            &[flat] => self.get_flattened_view().get(flat),
            index => self.view().get(index),
        };
        named("get_value", value)
    }

    /// Sets the element that [`get_value`](Self::get_value) reads.
    ///
    /// # Errors
    /// The index is out of range, or of another length.
    #[doc(alias = "setValue")]
    #[inline]
    fn set_value(&mut self, value: Self::Elem, index: impl AsRef<[usize]>) -> Result<&mut Self> {
        let written = match index.as_ref() {
            &[flat] => self.get_flattened_view_mut().set(flat, value),
            index => self.view_mut().set(index, value),
        };
        named("set_value", written.map(|()| self))
    }

    /// Sets every element to `value`.
    #[doc(alias = "setAllInPlace")]
    fn set_all_in_place(&mut self, value: Self::Elem) -> &mut Self {
        self.view_mut().fill(value);
        self
    }

    /// The elements by their flat index.
    #[doc(alias = "getFlattenedView")]
    fn get_flattened_view(&self) -> FlattenedView<&Self> {
        FlattenedView(self)
    }

    /// The elements by their flat index, for writing.
    fn get_flattened_view_mut(&mut self) -> FlattenedView<&mut Self> {
        FlattenedView(self)
    }

    /// A copy of the elements, in row-major order.
    #[doc(alias("asFlatArray", "asFlatList"))]
    fn as_flat_array(&self) -> Vec<Self::Elem> {
        self.view().to_vec()
    }

    /// A copy of the elements as doubles, in row-major order.
    #[doc(alias = "asFlatDoubleArray")]
    fn as_flat_double_array(&self) -> Vec<f64> {
        convert::<_, DoubleTensor>(self).as_flat_array()
    }

    /// A copy of the elements as integers, in row-major order: towards zero, saturating, and 0 for NaN.
    #[doc(alias = "asFlatIntegerArray")]
    fn as_flat_integer_array(&self) -> Vec<i32> {
        convert::<_, IntegerTensor>(self).as_flat_array()
    }

    /// A row-major copy in memory of its own. `clone` puts the copy off until it is needed.
    #[must_use = "this returns a new tensor"]
    fn duplicate(&self) -> Self {
        Self::from(self.view().dup())
    }

    /// `function` of each element.
    #[must_use = "this returns a new tensor"]
    fn apply(&self, mut function: impl FnMut(Self::Elem) -> Self::Elem) -> Self {
        match self.store() {
            Store::Scalar(value) => Self::from(function(*value)),
            Store::Array(array) => Self::from(array.map(function)),
        }
    }

    /// [`apply`](Self::apply), in place.
    #[doc(alias = "applyInPlace")]
    fn apply_in_place(&mut self, function: impl FnMut(Self::Elem) -> Self::Elem) -> &mut Self {
        self.view_mut().map_in_place(function);
        self
    }

    comparisons! {
        /// Where the two are equal, as `==` on elements says: NaN equals nothing.
        fn elementwise_equals "elementwiseEquals" = equal, ==;
        /// Where the two differ: NaN differs from everything.
        fn not_equal_to "notEqualTo" = not_equal, !=;
    }

    derived! {
        /// The same elements, in row-major order, under a shape in which one length may be -1.
        fn reshape(this, shape: impl Indices) "The shape holds another number of elements." {
            this.clone().into_array().into_reshaped(shape)
        }
        /// The last two axes swapped.
        fn transpose(this) "The rank is below 2." {
            this.clone().into_array().into_mt()
        }
        /// The axes reordered: axis `i` of the result is `axes[i]` of this tensor.
        fn permute(this, axes: impl Indices) "The list does not name each axis once." {
            this.clone().into_array().into_permuted(axes)
        }
        /// Two axes exchanged.
        fn swap_axis "swapAxis" (this, a: impl SignedIndex, b: impl SignedIndex)
        "An axis does not exist." {
            this.clone().into_array().into_swapped_axes(a, b)
        }
        /// One axis moved, the others keeping their order.
        fn move_axis "moveAxis" (this, from: impl SignedIndex, to: impl SignedIndex)
        "An axis does not exist." {
            this.clone().into_array().into_moved_axis(from, to)
        }
        /// A new axis of length 1, which is `axis` of the result.
        fn expand_dims "expandDims" (this, axis: impl SignedIndex)
        "The result would have no such axis, or too many." {
            this.clone().into_array().into_expanded_dims(axis)
        }
        /// The elements repeated to fill `shape`.
        fn broadcast(this, shape: impl Shape)
        "The tensor does not broadcast to the shape, or that is too large." {
            Expr::from(this.view().broadcast_to(shape)?).eval()
        }

        /// The elements that an [`s!`](nd4j_cpu::s) picks.
        fn slice(this, items: impl AsRef<[SliceItem]>)
        "An index is out of range, a step is 0, or there are too many items." {
            Ok(this.view().slice(items)?.dup())
        }
        /// One index of one axis, which goes.
        fn slice_at(this, axis: impl SignedIndex, index: impl SignedIndex)
        "The axis or the index is out of range." {
            Ok(this.view().index_axis(axis, index)?.dup())
        }
        /// `target`, with this tensor in place of its [`slice`](Self::slice) by `items`.
        fn reverse_slice "reverseSlice" (this, target: &Self, items: impl AsRef<[SliceItem]>)
        "The slice fails, or this tensor does not broadcast to it." {
            let mut result = target.view().dup();
            result.slice_mut(items)?.assign(this.view())?;
            Ok(result)
        }
        /// A vector of the elements where `mask` holds, in row-major order.
        fn get(this, mask: &BooleanTensor) "The mask has another shape." {
            if !this.has_same_shape_as(mask) {
                let rule = "the mask must have the tensor's shape";
                return Err(Error::mismatch("get", this.shape(), mask.shape(), rule));
            }
            this.view().masked_select(mask.view())
        }
        /// This tensor's elements where `mask` holds, and `other` elsewhere.
        fn keep_where "where" (this, mask: &BooleanTensor, other: impl TensorOperand<Self>)
        "The shapes do not broadcast." {
            mask.view().select(this.view(), other.side().view())
        }

        /// A vector as the diagonal of a square matrix, or the diagonal of a matrix.
        fn diag(this) "The rank is neither 1 nor 2." {
            this.view().diag(0)
        }
        /// Each vector in the last axis as the diagonal of a square matrix.
        fn diag_matrix(this) "The rank is 0, or the result is too large." {
            matrices::from_diagonals(this.view())
        }
        /// The diagonal of each matrix in the last two axes.
        fn diag_part "diagPart" (this) "The rank is below 2." {
            Ok(this.view().diagonal(0)?.dup())
        }
        /// Each matrix, with zeros below the diagonal that is `k` places above the main one.
        fn tri_upper "triUpper" (this, k: isize) "The rank is below 2." {
            this.view().triu(k)
        }
        /// Each matrix, with zeros above the diagonal that is `k` places below the main one. NumPy's
        /// `tril` counts the other way.
        fn tri_lower "triLower" (this, k: isize) "The rank is below 2." {
            this.view().tril(k.saturating_neg())
        }
        /// One triangle of each square matrix as a vector: the upper by rows, the lower by columns.
        fn triangle_part "trianglePart" (this, triangle: Triangle)
        "The last two axes are not a square matrix." {
            matrices::pack(this.view(), triangle)
        }
        /// The reverse of [`triangle_part`](Self::triangle_part), with zeros outside `triangles`.
        /// Both triangles give a symmetric matrix.
        ///
        /// ```
        /// use keanu_tensor::prelude::*;
        ///
        /// let packed = IntegerTensor::from([1, 2, 3]);
        /// let symmetric = packed.fill_triangular(&[Triangle::Upper, Triangle::Lower])?;
        /// assert_eq!(symmetric, [[1, 2], [2, 3]].into());
        /// assert_eq!(symmetric.triangle_part(Triangle::Lower)?, packed);
        /// # Ok::<(), keanu_tensor::Error>(())
        /// ```
        fn fill_triangular "fillTriangular" (this, triangles: &[Triangle])
        "No triangle has as many elements as the last axis." {
            matrices::unpack(this.view(), triangles)
        }
    }

    /// The tensor without its axes of length 1.
    #[must_use = "this returns a new tensor"]
    fn squeeze(&self) -> Self {
        Self::from(self.clone().into_array().into_squeezed(..).expect("no axis is named"))
    }

    /// [`get_value`](Self::get_value), as a scalar tensor.
    ///
    /// # Errors
    /// The index is out of range, or of another length.
    fn take(&self, index: impl AsRef<[usize]>) -> Result<Self> {
        named("take", self.get_value(index))
    }

    /// [`slice_at`](Self::slice_at) for each of `indices`.
    ///
    /// # Errors
    /// The axis or an index is out of range.
    #[doc(alias = "sliceAlongDimension")]
    fn slice_along_dimension(
        &self,
        axis: impl SignedIndex,
        indices: Range<usize>,
    ) -> Result<Vec<Self>> {
        indices.map(|index| named("slice_along_dimension", self.slice_at(axis, index))).collect()
    }

    /// Consecutive pieces along `axis`, one ending before each of `ends`. To cover the whole tensor,
    /// the last of these is the axis's length.
    ///
    /// # Errors
    /// The axis does not exist, or an end is beyond it or before the one that it follows.
    fn split(&self, axis: impl SignedIndex, ends: impl AsRef<[usize]>) -> Result<Vec<Self>> {
        let (ends, whole) = (ends.as_ref(), self.view());
        let len = whole.move_axis(axis, 0).map_err(|error| error.within("split"))?.shape()[0];
        if !ends.iter().chain([&len]).is_sorted() {
            let rule = format!("the ends {ends:?} must not fall, nor pass the axis's length {len}");
            return Err(Error::argument("split", rule));
        }
        let spans = [0].iter().chain(ends).zip(ends);
        spans
            .map(|(&start, &end)| Ok(Self::from(whole.slice_axis(axis, start..end)?.dup())))
            .collect()
    }
}
