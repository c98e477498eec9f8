//! Flat positions and indices, and removing or adding slices by position.

use nd4j_buffer::pool;

use super::index_array::first_outside;
use super::stored::{Stored, graph_of};
use super::typed::{Counts, Like};
use super::{AsArray, ExprTuple, IndexArray, Indexing, concat};
use crate::args::{resolve_axis, resolve_index};
use crate::backend::collected;
use crate::error::ResultExt;
use crate::layout::check_shape;
use crate::untyped::transfer;
use crate::{
    Backend, Error, INDArray, Integer, NdArray, NdView, Operand, Result, Shape, SignedIndex,
};

/// Flat positions as indices, and copies with slices removed or added.
///
/// ```
/// # use nd4j_api::doctest::*;
/// let indices = array![1, 5].unravel_index([2, 3])?;
/// assert_eq!(indices, [array![0, 1], array![1, 2]]);
/// assert_eq!(ravel_multi_index(&indices, [2, 3])?, array![1, 5]);
/// let v = array![10, 20, 30];
/// assert_eq!(v.delete(0, [-1, 0])?, array![20]);
/// assert_eq!(v.insert(0, [3, 1], array![7, 8])?, array![10, 8, 20, 30, 7]);
/// # Ok::<(), Error>(())
/// ```
pub trait Positions: INDArray {
    /// For each axis of `shape`, the index on it of each of these row-major positions.
    ///
    /// # Errors
    /// A position is negative, or is beyond the shape's elements.
    #[doc(alias = "ind2subC")]
    fn unravel_index(&self, shape: impl Shape) -> Result<Vec<Counts<Self>>>
    where
        Self::Elem: Integer,
    {
        let shape = shape.as_shape();
        let unravel = |()| {
            let mut rest = within(self, shape.iter().product(), "the position")?;
            let index = |&len: &usize| {
                let (outer, index) = (rest.expr() / len as i64, rest.expr() % len as i64).eval()?;
                rest = outer;
                Ok(index)
            };
            let mut indices = shape.iter().rev().map(index).collect::<Result<Vec<_>>>()?;
            indices.reverse();
            Ok(indices)
        };
        check_shape(shape).and_then(unravel).within("unravel_index")
    }

    /// A copy without the slices at `indices` on `axis`, which may repeat.
    ///
    /// # Errors
    /// The axis or an index is out of range.
    fn delete(
        &self,
        axis: impl SignedIndex,
        indices: impl IndexArray<Self::Backend>,
    ) -> Result<Like<Self>> {
        let delete = |axis: usize| {
            let len = self.shape()[axis];
            let mut is_kept = collected(std::iter::repeat_n(true, len))?;
            for index in listed(self.backend(), indices)? {
                is_kept[resolve_index(index, axis, len)?] = false;
            }
            self.compress(axis, crate::NDArrayFactory::from_vec(self.backend(), len, is_kept)?)
        };
        resolve_axis(axis, self.rank()).and_then(delete).within("delete")
    }

    /// A copy with a slice of `values` before each of `indices` on `axis`; its length stands for the end. The
    /// values broadcast to this shape with a slice for each index, and those at one index keep their order.
    ///
    /// # Errors
    /// The axis or an index is out of range, or the values do not broadcast.
    fn insert(
        &self,
        axis: impl SignedIndex,
        indices: impl IndexArray<Self::Backend>,
        values: impl Operand<Self::Elem, Self::Backend>,
    ) -> Result<Like<Self>> {
        let insert = |axis: usize| {
            let (backend, mut shape) = (self.backend(), self.shape().to_vec());
            let indices = listed(backend, indices)?;
            let len = std::mem::replace(&mut shape[axis], indices.len());
            let mut order: Vec<(usize, usize)> =
                pool::vec_with_capacity(len.saturating_add(indices.len()))?;
            for (index, source) in indices.into_iter().zip(len..) {
                order.push((
                    if index == len as i64 { len } else { resolve_index(index, axis, len)? },
                    source,
                ));
            }
            order.extend((0..len).map(|index| (index, index)));
            order.sort_by_key(|&(index, _)| index);
            let stored = Stored::new(backend, graph_of(backend, values)?)?;
            let values =
                NdView::new(stored.input().clone(), backend.clone()).broadcast_to(shape)?;
            concat(axis, [self.view(), values])?.take(axis, collected(order.iter().map(|it| it.1))?)
        };
        resolve_axis(axis, self.rank()).and_then(insert).within("insert")
    }
}

impl<A: INDArray> Positions for A {}

/// The row-major positions in `shape` of the elements with these indices: an array for each axis. They broadcast.
///
/// # Errors
/// There is not one array for each of one or more axes, they do not broadcast, or an index is negative or out of range.
#[doc(alias = "sub2Ind")]
pub fn ravel_multi_index<A: AsArray<Array: INDArray<Elem: Integer>>>(
    indices: impl IntoIterator<Item = A>,
    shape: impl Shape,
) -> Result<Counts<A::Array>> {
    let (indices, shape) = (Vec::from_iter(indices), shape.as_shape());
    let ravel = |()| {
        let refuse = || {
            Error::shape(
                "ravel",
                shape,
                format!("needs an array for each axis, not {}", indices.len()),
            )
        };
        let terms = indices
            .iter()
            .zip(shape)
            .map(|(it, &len)| Ok((within(it.as_array(), len, "the index")?.into_expr(), len)));
        let terms =
            terms.collect::<Result<Vec<_>>>()?.into_iter().filter(|_| indices.len() == shape.len());
        terms
            .reduce(|(outer, _), (index, len)| (outer * len as i64 + index, len))
            .ok_or_else(refuse)?
            .0
            .eval()
    };
    check_shape(shape).and_then(ravel).within("ravel_multi_index")
}

/// Some integers as `i64`, which must be in `0..end`.
fn within<A: INDArray<Elem: Integer>>(values: &A, end: usize, name: &str) -> Result<Counts<A>> {
    let backend = values.backend();
    let stored = super::index_array::IntoIndices::into_indices(values, backend)?;
    match first_outside(backend, stored.input(), 0, end as i64)? {
        Some(value) => Err(Error::argument("index", format!("{name} {value} is not in 0..{end}"))),
        None => {
            Ok(NdArray::new(stored.into_owned(backend, crate::DataType::I64)?, backend.clone()))
        }
    }
}

/// The indices on the host, in row-major order.
fn listed<B: Backend>(backend: &B, indices: impl IndexArray<B>) -> Result<Vec<i64>> {
    transfer::to_host(backend, indices.into_indices(backend)?.input())?.input().read()
}
