//! Running totals and differences along an axis.

use super::stored::{Stored, apply, narrowed};
use crate::args::resolve_axis;
use crate::backend::{Engine, Input, MapOp, OpKind, ReduceOp};
use crate::untyped::{Graph, Owned};
use crate::{INDArray, NdArray, Number, Ordered, Result, SignedIndex, plan};

macro_rules! scans {
    ($($(#[$doc:meta])* $name:ident: $op:ident, $class:ident;)*) => {$(
        $(#[$doc])*
        ///
        /// # Errors
        /// The axis does not exist.
        fn $name(&self, axis: impl SignedIndex) -> Result<NdArray<Self::Elem, Self::Backend>>
        where
            Self::Elem: $class,
        {
            apply(self, stringify!($name), |engine, values| scan(engine, ReduceOp::$op, values, axis.to_isize()))
        }
    )*};
}

/// Running totals and differences along an axis. Totals keep their type: integers wrap, and halves
/// accumulate in `f32`.
///
/// ```
/// # use nd4j_api::doctest::*;
/// let a = array![[3, 1, 4], [1, 5, 9]];
/// assert_eq!(a.cumsum(1)?, array![[3, 4, 8], [1, 6, 15]]);
/// assert_eq!(a.cummin(0)?, array![[3, 1, 4], [1, 1, 4]]);
/// assert_eq!(a.diff(1, 1)?, array![[-2, 3], [4, 4]]);
/// # Ok::<(), Error>(())
/// ```
pub trait Scans: INDArray {
    scans! {
        /// The sum of each element and those before it on `axis`.
        #[doc(alias = "cumulative_sum")]
        cumsum: Sum, Number;
        /// The product of each element and those before it on `axis`.
        #[doc(alias = "cumulative_prod")]
        cumprod: Product, Number;
        /// The least of each element and those before it on `axis`. After a NaN, all are NaN.
        #[doc(alias = "cumulative_min")]
        cummin: Min, Ordered;
        /// The greatest of each element and those before it on `axis`. After a NaN, all are NaN.
        #[doc(alias = "cumulative_max")]
        cummax: Max, Ordered;
    }

    /// Each element less the one before it on `axis`, `times` times over. The axis gets that much
    /// shorter, down to 0.
    ///
    /// # Errors
    /// The axis does not exist.
    fn diff(
        &self,
        axis: impl SignedIndex,
        times: usize,
    ) -> Result<NdArray<Self::Elem, Self::Backend>>
    where
        Self::Elem: Number,
    {
        apply(self, "diff", |engine, values| diff(engine, values, axis.to_isize(), times))
    }
}

impl<A: INDArray> Scans for A {}

pub(crate) fn scan(
    engine: &dyn Engine,
    op: ReduceOp,
    values: &Input<'_>,
    axis: isize,
) -> Result<Owned> {
    let axis = resolve_axis(axis, values.shape().len())?;
    let wide = Stored::widened(engine, values)?;
    let wide = wide.input();
    let layout = plan::result_layout(wide.shape(), std::slice::from_ref(wide));
    let totals = Owned::build(engine, wide.dtype(), layout, |output| {
        plan::along(engine, OpKind::Scan { op }, axis, wide, output)
    })?;
    narrowed(engine, totals, values.dtype())
}

/// `op` of each element and the one before it on `axis`, which is not empty.
pub(super) fn neighbours<'a>(op: MapOp, values: &Input<'a>, axis: usize) -> Graph<'a> {
    let len = values.shape()[axis] - 1;
    let [earlier, later] =
        [0, 1].map(|start| values.with_layout(values.layout().narrowed(axis, start, len)));
    Graph::from(&later).binary(op, &earlier)
}

pub(super) fn diff(
    engine: &dyn Engine,
    values: &Input<'_>,
    axis: isize,
    times: usize,
) -> Result<Owned> {
    let axis = resolve_axis(axis, values.shape().len())?;
    let len = values.shape()[axis].saturating_sub(times);
    let kept = values.with_layout(values.layout().narrowed(axis, 0, len));
    if times == 0 || kept.layout().is_empty() {
        return Graph::from(&kept).eval(engine);
    }
    let step = |values: &Input<'_>| neighbours(MapOp::Subtract, values, axis).eval(engine);
    (1..times).try_fold(step(values)?, |differences, _| step(differences.input()))
}
