//! Reading and writing by index arrays and masks.

use nd4j_buffer::{DataType, Element};

use super::IndexArray;
use super::index_array::IntoIndices;
use super::selection::{self, Selection};
use super::stored::{Stored, apply, graph_of};
use crate::error::ResultExt;
use crate::untyped::Graph;
use crate::{
    Backend, Error, INDArray, INDArrayMut, Integer, NdArray, NdViewMut, Number, Operand, Result,
    SignedIndex,
};

/// Copies of the elements that index arrays or a mask name. [`IndexingMut`] writes to them.
///
/// ```
/// # use nd4j_api::doctest::*;
/// let a = array![[1, 2, 3], [4, 5, 6]];
/// assert_eq!(a.take(1, [2, 0])?, array![[3, 1], [6, 4]]);
/// assert_eq!(a.gather([[0, 1], [-1, 0]])?, array![3, 4]);
/// assert_eq!(a.masked_select(a.expr().greater(4))?, array![5, 6]);
/// assert_eq!(a.masked_select(array![false, true])?, array![[4, 5, 6]]);
///
/// let error = a.take(1, [3]).unwrap_err();
/// assert_eq!(error.to_string(), "take: index 3 is out of range for axis 1 of length 3");
/// # Ok::<(), Error>(())
/// ```
pub trait Indexing: INDArray {
    /// The slices at `indices` on `axis`, which gives way to the axes of the indices.
    ///
    /// # Errors
    /// The axis or an index is out of range.
    #[doc(alias("index_select", "getRows", "getColumns", "pullRows"))]
    fn take(
        &self,
        axis: impl SignedIndex,
        indices: impl IndexArray<Self::Backend>,
    ) -> Result<NdArray<Self::Elem, Self::Backend>> {
        apply(self, "take", |engine, table| {
            on_axis(self.backend(), axis, indices)?.read(engine, table)
        })
    }

    /// From each lane along `axis`, the elements at its own lane of `indices`, such as
    /// [`argsort`](super::Sorting::argsort) gives. The other axes broadcast.
    ///
    /// # Errors
    /// The axis or an index is out of range, the ranks differ, or the other axes do not broadcast.
    fn take_along_axis(
        &self,
        axis: impl SignedIndex,
        indices: impl IndexArray<Self::Backend>,
    ) -> Result<NdArray<Self::Elem, Self::Backend>> {
        read(self, "take_along_axis", along_axis(self.backend(), axis, indices))
    }

    /// NumPy's `a[rows, columns]`: one index array for each of the first axes, which give way to
    /// the shape to which those broadcast.
    ///
    /// # Errors
    /// There are no index arrays or more than axes, they do not broadcast, or an index is out of range.
    #[doc(alias("gather_nd", "ix_"))]
    fn gather(
        &self,
        indices: impl IntoIterator<Item: IndexArray<Self::Backend>>,
    ) -> Result<NdArray<Self::Elem, Self::Backend>> {
        read(self, "gather", on_first_axes(self.backend(), indices))
    }

    /// NumPy's `a[mask]`. The mask covers the first axes, which give way to one that lists its
    /// `true` places in row-major order: a full mask picks elements, and a vector picks rows.
    ///
    /// # Errors
    /// The mask's shape is not the start of this one.
    #[doc(alias("mask_select", "extract", "getWhere"))]
    fn masked_select(
        &self,
        mask: impl Operand<bool, Self::Backend>,
    ) -> Result<NdArray<Self::Elem, Self::Backend>> {
        read(self, "masked_select", by_mask(self.backend(), 0, mask))
    }

    /// [`masked_select`](Self::masked_select) with a mask over the axes from `axis` on.
    ///
    /// # Errors
    /// The axis does not exist, or the mask's shape does not match from there.
    fn compress(
        &self,
        axis: impl SignedIndex,
        mask: impl Operand<bool, Self::Backend>,
    ) -> Result<NdArray<Self::Elem, Self::Backend>> {
        read(self, "compress", by_mask(self.backend(), axis.to_isize(), mask))
    }

    /// The index of each element that is not zero, in row-major order: a matrix with a row for
    /// each, and a column for each axis.
    ///
    /// # Errors
    /// The rank is 0.
    fn argwhere(&self) -> Result<NdArray<i64, Self::Backend>> {
        apply(self, "argwhere", |engine, values| {
            if values.shape().is_empty() {
                return Err(Error::shape("argwhere", &[], "has no axis to index"));
            }
            let mask = Stored::new(engine, Graph::from(values).cast(DataType::Bool))?;
            selection::nonzero(engine, mask.input())
        })
        .map(NdArray::into_t)
    }

    /// The columns of [`argwhere`](Self::argwhere): for each axis a vector, as
    /// [`gather`](Self::gather) takes them.
    ///
    /// # Errors
    /// The rank is 0.
    fn nonzero(&self) -> Result<Vec<NdArray<i64, Self::Backend>>> {
        let found = self.argwhere().within("nonzero")?;
        (0..self.rank()).map(|axis| found.clone().into_column(axis)).collect()
    }

    /// A new last axis of length `classes`, which is 1 at each label and 0 elsewhere.
    ///
    /// ```
    /// # use nd4j_api::doctest::*;
    /// assert_eq!(array![2, 0].one_hot::<f32>(3)?, array![[0.0, 0.0, 1.0], [1.0, 0.0, 0.0]]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// A label is not in `0..classes`, or the result is too large.
    #[doc(alias = "oneHot")]
    fn one_hot<U: Element>(&self, classes: usize) -> Result<NdArray<U, Self::Backend>>
    where
        Self::Elem: Integer,
    {
        apply(self, "one_hot", |engine, labels| {
            selection::one_hot(engine, labels, classes, U::DTYPE)
        })
    }
}

/// A row names the method that overwrites, the one that adds, and the one that reads the same elements.
macro_rules! writers {
    ($(
        $(#[$alias:meta])*
        $put:ident $(#[$add_alias:meta])* $add:ident $read:ident ($($arg:ident: $type:ty),*) $select:ident;
    )*) => {$(
        #[doc = concat!("Overwrites what [`", stringify!($read), "`](Indexing::", stringify!($read), ") would read.")]
        ///
        /// # Errors
        #[doc = concat!("As for `", stringify!($read), "`, or the values do not broadcast to its result.")]
        $(#[$alias])*
        fn $put(&mut self, $($arg: $type,)* values: impl Operand<Self::Elem, Self::Backend>) -> Result<()> {
            let selection = $select(self.backend(), $($arg),*);
            write(self, selection, values, false).within(stringify!($put))
        }

        #[doc = concat!("[`", stringify!($put), "`](Self::", stringify!($put), "), adding instead, once for each time that an element is named.")]
        ///
        /// # Errors
        #[doc = concat!("As for `", stringify!($put), "`.")]
        $(#[$add_alias])*
        fn $add(&mut self, $($arg: $type,)* values: impl Operand<Self::Elem, Self::Backend>) -> Result<()>
        where
            Self::Elem: Number,
        {
            let selection = $select(self.backend(), $($arg),*);
            write(self, selection, values, true).within(stringify!($add))
        }
    )*};
}

/// Writing to the elements that index arrays or a mask name.
///
/// The values are a number, an array or an expression. Where indices repeat, the last value in
/// row-major order stays. A bad index or shape changes nothing.
///
/// ```
/// # use nd4j_api::doctest::*;
/// let mut counts = Array::zeros(4)?;
/// counts.put_add(0, [3, 0, 3, 3], 1)?;
/// assert_eq!(counts, array![1, 0, 0, 3]);
/// counts.replace_where(counts.equal(0)?, -1)?;
/// counts.put(0, [0, -1], array![7, 8])?;
/// assert_eq!(counts, array![7, -1, -1, 8]);
/// # Ok::<(), Error>(())
/// ```
pub trait IndexingMut: INDArrayMut {
    writers! {
        #[doc(alias = "index_copy")]
        put #[doc(alias = "index_add")] put_add
        take (axis: impl SignedIndex, indices: impl IndexArray<Self::Backend>) on_axis;

        put_along_axis put_add_along_axis
        take_along_axis (axis: impl SignedIndex, indices: impl IndexArray<Self::Backend>) along_axis;

        #[doc(alias("index_put", "scatterUpdate"))]
        scatter #[doc(alias("scatterAdd", "add.at"))] scatter_add
        gather (indices: impl IntoIterator<Item: IndexArray<Self::Backend>>) on_first_axes;
    }

    /// NumPy's `a[mask] = values`: overwrites what [`masked_select`](Indexing::masked_select) would
    /// read.
    ///
    /// # Errors
    /// As for `masked_select`, or the values do not broadcast to its result.
    #[doc(alias("masked_scatter", "place"))]
    fn masked_put(
        &mut self,
        mask: impl Operand<bool, Self::Backend>,
        values: impl Operand<Self::Elem, Self::Backend>,
    ) -> Result<()> {
        let selection = by_mask(self.backend(), 0, mask);
        write(self, selection, values, false).within("masked_put")
    }

    /// Where `mask` holds, replaces each element by the one of `values` in the same place. Both
    /// broadcast to this shape.
    ///
    /// # Errors
    /// The mask or the values do not broadcast to this shape.
    #[doc(alias("replaceWhere", "putWhere", "masked_fill", "putmask"))]
    fn replace_where(
        &mut self,
        mask: impl Operand<bool, Self::Backend>,
        values: impl Operand<Self::Elem, Self::Backend>,
    ) -> Result<()> {
        let replace = || {
            let (output, backend) = NdViewMut::of(self)?.into_output();
            let (mask, values) = (graph_of(&backend, mask)?, graph_of(&backend, values)?);
            mask.select(values, output.as_input()).eval_into(&backend, output).map(drop)
        };
        replace().within("replace_where")
    }
}

impl<A: INDArray> Indexing for A {}
impl<A: INDArrayMut> IndexingMut for A {}

fn on_axis<'a, B>(
    backend: &B,
    axis: impl SignedIndex,
    indices: impl IndexArray<B> + 'a,
) -> Result<Selection<'a>> {
    Ok(Selection::Axes(axis.to_isize(), vec![indices.into_indices(backend)?]))
}

fn along_axis<'a, B>(
    backend: &B,
    axis: impl SignedIndex,
    indices: impl IndexArray<B> + 'a,
) -> Result<Selection<'a>> {
    Ok(Selection::Along(axis.to_isize(), indices.into_indices(backend)?))
}

fn on_first_axes<'a, B>(
    backend: &B,
    indices: impl IntoIterator<Item: IndexArray<B> + 'a>,
) -> Result<Selection<'a>> {
    let indices = indices.into_iter().map(|each| each.into_indices(backend));
    Ok(Selection::Axes(0, indices.collect::<Result<_>>()?))
}

fn by_mask<'a, B: Backend>(
    backend: &B,
    axis: isize,
    mask: impl Operand<bool, B> + 'a,
) -> Result<Selection<'a>> {
    Ok(Selection::Mask(axis, graph_of(backend, mask)?))
}

fn read<A: INDArray>(
    array: &A,
    op: &'static str,
    selection: Result<Selection<'_>>,
) -> Result<NdArray<A::Elem, A::Backend>> {
    apply(array, op, |engine, table| selection?.read(engine, table))
}

fn write<A: INDArrayMut>(
    array: &mut A,
    selection: Result<Selection<'_>>,
    values: impl Operand<A::Elem, A::Backend>,
    add: bool,
) -> Result<()> {
    let (selection, values) = (selection?, graph_of(array.backend(), values)?);
    let (table, backend) = NdViewMut::of(array)?.into_output();
    selection.write(&backend, table, values, add)
}
