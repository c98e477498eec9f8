//! Reductions over the last axis that stay within an expression.

use super::Expr;
use crate::backend::{ReduceOp, StepKind};
use crate::{Backend, Element, Inexact, Number, Ordered};

impl<T: Element, B: Backend> Expr<'_, T, B> {
    /// The sum over the last axis, which is kept with length 1, so that it broadcasts back. Unlike
    /// [`sum_axis`](Self::sum_axis) it only records a step, so that on the CPU each row goes through the
    /// whole expression while it is in the cache.
    ///
    /// The sum is pairwise, and accumulates halves in `f32`. One that overflows on its way is not computed
    /// again. Evaluation fails for rank 0.
    ///
    /// ```
    /// # use nd4j_api::doctest::*;
    /// let a = array![[1.0, 3.0], [2.0, 2.0]];
    /// let excess = a.expr() - a.expr().row_min() + 1.0;
    /// assert_eq!((excess.clone() / excess.row_sum()).eval()?, array![[0.25, 0.75], [0.5, 0.5]]);
    /// assert_eq!(a.expr().row_sum().eval()?, array![[4.0], [4.0]]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn row_sum(self) -> Self
    where
        T: Number,
    {
        self.of_rows(StepKind::Row(ReduceOp::Sum))
    }

    /// As [`row_sum`](Self::row_sum), for the mean; NaN for an empty row.
    pub fn row_mean(self) -> Self
    where
        T: Inexact,
    {
        self.of_rows(StepKind::RowMean)
    }

    /// As [`row_sum`](Self::row_sum), for the least value, or NaN if there is one. Evaluation fails for
    /// empty rows.
    pub fn row_min(self) -> Self
    where
        T: Ordered,
    {
        self.of_rows(StepKind::Row(ReduceOp::Min))
    }

    /// As [`row_min`](Self::row_min), for the greatest.
    pub fn row_max(self) -> Self
    where
        T: Ordered,
    {
        self.of_rows(StepKind::Row(ReduceOp::Max))
    }

    fn of_rows(self, kind: StepKind) -> Self {
        Self::new(self.graph.of_rows(kind), self.backend)
    }
}
