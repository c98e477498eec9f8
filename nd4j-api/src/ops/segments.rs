//! Reductions over runs of the first axis.

use super::IndexArray;
use crate::backend::ReduceOp::{self, Max, Min, Product, Sum};
use crate::backend::{Engine, Input, MapOp, Output};
use crate::error::ResultExt;
use crate::untyped::{Graph, Owned, transfer};
use crate::{
    Backend, Element, Error, Expr, INDArray, Inexact, Layout, NdArray, Number, Order, Ordered,
    Result, plan,
};

macro_rules! segments {
    ($($(#[$doc:meta])* $name:ident: $class:ident, $op:ident, $is_mean:literal $(, $errors:literal)?;)*) => {
        /// Reductions over segments of the first axis, as the rows of a CSR matrix or the groups of a
        /// sorted table are.
        ///
        /// Segment `i` is the slices from `offsets[i]` up to `offsets[i + 1]`, so there is one result
        /// fewer than offsets. Long sums are pairwise, and halves are accumulated in `f32`. An [`Expr`]
        /// has the same methods, which run in the same pass as its steps.
        ///
        /// ```
        /// # use nd4j_api::doctest::*;
        /// // [[1, 0, 2], [0, 0, 0], [0, 3, 0]] times a vector.
        /// let (values, columns, starts) = (array![1, 2, 3], array![0, 2, 1], array![0, 2, 2, 3]);
        /// let x = array![10, 100, 1000];
        /// let product = (values.expr() * x.take(0, &columns)?).segment_sum(&starts)?;
        /// assert_eq!(product, array![2010, 0, 300]);
        /// # Ok::<(), Error>(())
        /// ```
        pub trait Segments: INDArray {$(
            $(#[$doc])*
            ///
            /// # Errors
            /// The rank is 0, or the offsets are not a vector that ascends from 0 or more to at most the
            /// first axis's length.
            $(#[doc = $errors])?
            fn $name(
                &self,
                offsets: impl IndexArray<Self::Backend>,
            ) -> Result<NdArray<Self::Elem, Self::Backend>>
            where
                Self::Elem: $class,
            {
                self.expr().$name(offsets)
            }
        )*}

        impl<T: Element, B: Backend> Expr<'_, T, B> {$(
            $(#[$doc])*
            ///
            /// # Errors
            #[doc = concat!("As for [`eval`](Self::eval) and [`Segments::", stringify!($name), "`].")]
            pub fn $name(self, offsets: impl IndexArray<B>) -> Result<NdArray<T, B>>
            where
                T: $class,
            {
                let (values, backend) = self.into_graph();
                let reduce = || reduce(&backend, values, offsets.into_indices(&backend)?.input(), $op, $is_mean);
                Ok(NdArray::new(reduce().within(stringify!($name))?, backend))
            }
        )*}
    };
}

segments! {
    /// The sum of each segment; 0 for an empty one. Integers wrap.
    #[doc(alias("reduceat", "segmentSum", "segment_reduce"))]
    segment_sum: Number, Sum, false;
    /// The product of each segment; 1 for an empty one. Integers wrap.
    segment_prod: Number, Product, false;
    /// The mean of each segment; NaN for an empty one.
    segment_mean: Inexact, Sum, true;
    /// The least of each segment, or NaN if it has one.
    segment_min: Ordered, Min, false, "A segment is empty.";
    /// The greatest of each segment, or NaN if it has one.
    segment_max: Ordered, Max, false, "A segment is empty.";
}

impl<A: INDArray> Segments for A {}

fn reduce(
    engine: &dyn Engine,
    values: Graph<'_>,
    offsets: &Input<'_>,
    op: ReduceOp,
    is_mean: bool,
) -> Result<Owned> {
    let (dtype, values) = (values.dtype(), values.without_rows(engine)?.widened());
    let shape = values.shape()?;
    let (&[1..=usize::MAX], Some(&len)) = (offsets.shape(), shape.first()) else {
        let rule = "the values need an axis, and the offsets must be a vector that is not empty";
        return Err(Error::mismatch("segments", &shape, offsets.shape(), rule));
    };
    let is_ready = offsets.is_on_host() && offsets.layout().is_contiguous(Order::RowMajor);
    let copy = (!is_ready).then(|| transfer::to_host(engine, offsets)).transpose()?;
    let listed = transfer::host_slice::<i64>(copy.as_ref().map_or(offsets, Owned::input));
    let listed = listed.expect("the offsets are packed on the host");
    check(listed, len, matches!(op, Min | Max))?;

    let (count, mut results) = (listed.len() - 1, shape.clone());
    results[0] = count;
    let totals = values.with_program(|program, inputs| {
        let fill =
            |it: Output<'_>| plan::segments(engine, program, inputs, &shape, (op, listed), it);
        Owned::build(engine, values.dtype(), Layout::row_major(&results)?, fill)
    });
    let mut results = Graph::new(totals?);
    if is_mean {
        let [ends, starts] = [1, 0].map(|start| {
            let layout = offsets.layout().narrowed(0, start, count).padded(0, shape.len() - 1);
            Graph::from(&offsets.with_layout(layout))
        });
        let lengths = ends.binary(MapOp::Subtract, starts).cast(values.dtype());
        results = results.binary(MapOp::Divide, lengths);
    }
    results.cast(dtype).eval(engine)
}

/// Checks offsets into an axis of length `len`.
fn check(offsets: &[i64], len: usize, needs_values: bool) -> Result<()> {
    let refuse = |text: String| Err(Error::argument("segments", text));
    let (least, pairs) = (i64::from(needs_values), || offsets.iter().zip(&offsets[1..]));
    // Only sign bits are gathered, which vectorises where comparisons of `i64` would not.
    let misses = |(start, &end): (&i64, &i64)| end | end.wrapping_sub(*start).wrapping_sub(least);
    let is_within = |offset: &i64| (0..=len as i64).contains(offset);
    let has_ends = [0, offsets.len() - 1].iter().all(|&at| is_within(&offsets[at]));
    if has_ends && pairs().map(misses).fold(0, |all, miss| all | miss) >= 0 {
        return Ok(());
    }
    if let Some(offset) = offsets.iter().find(|offset| !is_within(offset)) {
        return refuse(format!("offset {offset} is not in 0..={len}"));
    }
    match pairs().enumerate().find(|(_, (start, end))| *end - *start < least) {
        Some((at, (start, end))) if start == end => {
            refuse(format!("segment {at} is empty, so there is no answer"))
        }
        Some((_, (start, end))) => refuse(format!("the offsets fall from {start} to {end}")),
        None => Ok(()),
    }
}
