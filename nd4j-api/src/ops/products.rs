//! Products of vectors and tensors.

use super::contract::{sum, tensordot};
use super::stored::{Stored, apply, narrowed};
use crate::args::PerAxis;
use crate::array::check_same_device;
use crate::backend::{Engine, Input, MapOp, Written};
use crate::layout::{broadcast_into, check_shape};
use crate::untyped::{Graph, Owned};
use crate::{Error, INDArray, Indices, Layout, NdArray, Number, Result, SignedIndex};

/// A row is a method of a second array and further arguments, and its untyped workings.
macro_rules! products {
    ($($(#[$doc:meta])* $name:ident($($arg:ident: $type:ty),*) |$engine:ident, $operands:ident| $work:expr;)*) => {
        /// Products beside [`matmul`](super::Matmul::matmul) and [`einsum`](super::einsum()).
        ///
        /// ```
        /// # use nd4j_api::doctest::*;
        /// let (a, v) = (array![[1, 2], [3, 4]], array![1, 10]);
        /// assert_eq!(a.tensordot(&a, [0, 1], [1, 0])?.item()?, 29);
        /// assert_eq!(a.vecdot(&v, -1)?, array![21, 43]);
        /// assert_eq!(v.outer(&v)?, array![[1, 10], [10, 100]]);
        /// assert_eq!(v.kron(&a)?, array![[1, 2, 10, 20], [3, 4, 30, 40]]);
        /// assert_eq!(array![1, 0, 0].cross(&array![0, 2, 0], 0)?, array![0, 0, 2]);
        /// # Ok::<(), Error>(())
        /// ```
        pub trait Products: INDArray<Elem: Number> {$(
            $(#[$doc])*
            fn $name(
                &self,
                other: &impl INDArray<Elem = Self::Elem, Backend = Self::Backend>,
                $($arg: $type),*
            ) -> Result<NdArray<Self::Elem, Self::Backend>> {
                apply(self, stringify!($name), |$engine, left| {
                    check_same_device(self.backend(), other.backend())?;
                    let $operands = [left, other.raw_input()];
                    $work
                })
            }
        )*}
    };
}

products! {
    /// The products, summed over each of `axes` paired with the same entry of `other_axes`. The
    /// result has this array's other axes, then those of `other`.
    ///
    /// # Errors
    /// An axis does not exist or is repeated, or the axes do not pair up in number and length.
    #[doc(alias = "tensorMmul")]
    tensordot(axes: impl Indices, other_axes: impl Indices)
    |engine, operands| tensordot(engine, operands, [&axes.to_indices(), &other_axes.to_indices()]);

    /// The dot products of the vectors along `axis` of each array, those of this one conjugated. The
    /// other axes broadcast.
    ///
    /// # Errors
    /// The axis does not exist, its lengths differ, or the other axes do not broadcast.
    #[doc(alias("vdot", "inner"))]
    vecdot(axis: impl SignedIndex) |engine, operands| vecdot(engine, operands, axis.to_isize());

    /// The cross products of the vectors along `axis`. The other axes broadcast.
    ///
    /// # Errors
    /// The axis does not exist, its lengths are not 3, or the other axes do not broadcast.
    cross(axis: impl SignedIndex) |engine, operands| cross(engine, operands, axis.to_isize());

    /// The matrix of each element times each of `other`, both taken in row-major order.
    ///
    /// # Errors
    /// The result is too large to allocate.
    outer() |engine, operands| outer(engine, operands);

    /// The Kronecker product: a block of `other` times each element. The lower rank gains leading axes.
    ///
    /// # Errors
    /// The result is too large to allocate.
    kron() |engine, operands| kron(engine, operands);
}

impl<A: INDArray<Elem: Number>> Products for A {}

/// Both operands with `axis` moved last, and the shape to which they then broadcast.
fn vectors<'a>([a, b]: [&Input<'a>; 2], axis: isize) -> Result<([Input<'a>; 2], PerAxis<usize>)> {
    let refuse = |rule: String| Err(Error::mismatch("vecdot", a.shape(), b.shape(), rule));
    let (left, right) = (a.layout().moved(axis, -1)?, b.layout().moved(axis, -1)?);
    let mut shape = PerAxis::from_slice(left.shape());
    if left.shape().last() != right.shape().last() {
        return refuse(format!("axis {axis} differs in length"));
    } else if broadcast_into(&mut shape, right.shape()).is_err() {
        return refuse(format!("the axes beside {axis} do not broadcast"));
    }
    Ok(([a.with_layout(left), b.with_layout(right)], shape))
}

fn vecdot(engine: &dyn Engine, operands: [&Input<'_>; 2], axis: isize) -> Result<Owned> {
    let ([a, b], shape) = vectors(operands, axis)?;
    let left = Graph::from(&a).widened();
    let left = if a.dtype().is_complex() { left.unary(MapOp::Conj) } else { left };
    let terms = left.binary(MapOp::Multiply, Graph::from(&b).widened());
    narrowed(engine, sum(engine, terms, &[shape.len() - 1])?, a.dtype())
}

fn cross(engine: &dyn Engine, operands: [&Input<'_>; 2], axis: isize) -> Result<Owned> {
    let ([a, b], shape) = vectors(operands, axis)?;
    if shape.last() != Some(&3) {
        let [a, b] = operands.map(Input::shape);
        return Err(Error::mismatch("cross", a, b, format!("axis {axis} is not of length 3")));
    }
    let part = |vector: &Input<'_>, i: isize| vector.layout().indexed(-1, i % 3);
    let product = |i, j| -> Result<_> {
        let [x, y] = [a.with_layout(part(&a, i)?), b.with_layout(part(&b, j)?)];
        Ok(Graph::from(&x).widened().binary(MapOp::Multiply, Graph::from(&y).widened()))
    };
    let result = Owned::build(engine, a.dtype(), Layout::row_major(&shape)?, |output| {
        for i in 0..3 {
            let values = product(i + 1, i + 2)?.binary(MapOp::Subtract, product(i + 2, i + 1)?);
            values
                .cast(a.dtype())
                .eval_into(engine, output.with_layout(part(output.as_input(), i)?))?;
        }
        // SAFETY: each of the three indices of the last axis was written.
        Ok(unsafe { Written::promise() })
    })?;
    let layout = result.layout().moved(-1, axis)?;
    Ok(result.with_layout(layout))
}

fn outer(engine: &dyn Engine, [a, b]: [&Input<'_>; 2]) -> Result<Owned> {
    let column = Stored::new(engine, a)?.reshaped(engine, &[a.layout().len(), 1])?;
    let row = Stored::new(engine, b)?.reshaped(engine, &[b.layout().len()])?;
    Graph::from(column.input()).binary(MapOp::Multiply, row.input()).eval_row_major(engine)
}

fn kron(engine: &dyn Engine, operands: [&Input<'_>; 2]) -> Result<Owned> {
    let rank = operands[0].shape().len().max(operands[1].shape().len());
    let axes = |it: &Layout| PerAxis::from_iter(it.padded(rank - it.rank(), 0).axes());
    let [left, right] = operands.map(|input| axes(input.layout()));
    let shape: PerAxis<_> = left.iter().zip(&right).map(|(a, b)| a.0.saturating_mul(b.0)).collect();
    check_shape(&shape)?;
    // The operands take turns to supply an axis. Those of length 1 are left out, to spare the rank.
    let turns = left.iter().zip(&right).flat_map(|(&a, &b)| [[a, (1, 0)], [(1, 0), b]]);
    let turns = turns.filter(|[a, b]| a.0 != 1 || b.0 != 1);
    let [a, b] = [0, 1].map(|side| {
        let axes = turns.clone().map(|turn| turn[side]);
        operands[side].with_layout(Layout::from_axes(operands[side].layout().offset(), axes))
    });
    Graph::from(&a).binary(MapOp::Multiply, &b).eval_row_major(engine)?.reshaped(engine, &shape)
}
