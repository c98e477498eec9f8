//! Fused expressions.

mod operand;
mod rows;

use std::fmt;
use std::marker::PhantomData;

use nd4j_buffer::Element;
pub use operand::Operand;
pub(crate) use operand::{Borrowed, check_device};

use crate::backend::MapOp;
use crate::error::ResultExt;
use crate::untyped::{Graph, Term};
use crate::{Backend, Float, INDArray, NdArray, NdView, Ordered, Result};

/// A chain of elementwise operations that runs in one pass, with no intermediate arrays.
///
/// Start one with [`expr`](crate::INDArray::expr). Operators and methods only record their step.
/// Nothing is checked or computed until [`eval`](Self::eval), a reduction such as
/// [`sum`](Self::sum), or use as the [`Operand`] of an array, as in `a += expr` or
/// `a.assign(expr)`. Each step rounds as it would if it ran alone. A reduction may group its terms
/// otherwise when it is fused, so its last bits may differ from those for the stored values.
///
/// ```
/// # use nd4j_api::doctest::*;
/// let (x, mu, sigma) = (array![1.0, 5.0], array![3.0, 1.0], array![2.0, 2.0]);
/// let z = (x.expr() - &mu) / &sigma;
/// assert_eq!(z.clone().eval()?, array![-1.0, 2.0]);
/// assert_eq!(z.square().sum()?, 5.0);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone)]
#[must_use = "an expression computes nothing until it is evaluated"]
pub struct Expr<'a, T, B> {
    graph: Graph<'a>,
    backend: B,
    element: PhantomData<T>,
}

// SAFETY: an expression holds only shared borrows of arrays and shares in their memory, as views do.
unsafe impl<T: Sync, B: Send> Send for Expr<'_, T, B> {}
// SAFETY: as for `Send`.
unsafe impl<T: Sync, B: Sync> Sync for Expr<'_, T, B> {}

impl<'a, T: Element, B: Backend> Expr<'a, T, B> {
    #[inline]
    pub(crate) fn new(graph: Graph<'a>, backend: B) -> Self {
        debug_assert!(graph.dtype() == T::DTYPE);
        Self { graph, backend, element: PhantomData }
    }

    #[inline]
    pub(crate) fn into_graph(self) -> (Graph<'a>, B) {
        (self.graph, self.backend)
    }

    #[inline]
    pub(crate) fn unary<U: Element>(self, op: MapOp) -> Expr<'a, U, B> {
        Expr::new(self.graph.unary(op), self.backend)
    }

    #[inline(always)]
    pub(crate) fn binary<U: Element>(
        mut self,
        op: MapOp,
        right: impl Operand<T, B> + 'a,
    ) -> Expr<'a, U, B> {
        let right = self.admit(right);
        Expr::new(self.graph.binary(op, right), self.backend)
    }

    /// `left op self`.
    pub(crate) fn after(self, left: T, op: MapOp) -> Self {
        Self::new(self.graph.after(Term::constant(left), op), self.backend)
    }

    #[inline]
    fn admit<U>(&mut self, operand: impl Operand<U, B> + 'a) -> Term<'a> {
        if let Some(other) = operand.operand_backend() {
            self.graph.require_same(&self.backend, other);
        }
        operand.into_term()
    }

    /// Converts each value as `as` does; see [`Element::cast`].
    pub fn cast<U: Element>(self) -> Expr<'a, U, B> {
        Expr::new(self.graph.cast(U::DTYPE), self.backend)
    }

    /// Raises each value to `low`, and then lowers it to `high`. NaN stays NaN.
    pub fn clip(self, low: impl Operand<T, B> + 'a, high: impl Operand<T, B> + 'a) -> Self
    where
        T: Ordered,
    {
        self.maximum(low).minimum(high)
    }

    /// Iₓ(a, b): the chance that a beta value with this shape and `b` is below `x`.
    pub fn betainc(mut self, b: impl Operand<T, B> + 'a, x: impl Operand<T, B> + 'a) -> Self
    where
        T: Float,
    {
        let (b, x) = (self.admit(b), self.admit(x));
        Self::new(self.graph.betainc(b, x), self.backend)
    }

    /// Computes the values, in one pass.
    ///
    /// # Errors
    /// The arrays do not broadcast or are on different devices, memory ran out, or a device failed.
    pub fn eval(self) -> Result<NdArray<T, B>> {
        Ok(NdArray::new(self.graph.eval(&self.backend).within("eval")?, self.backend))
    }
}

impl<'a, B: Backend> Expr<'a, bool, B> {
    /// `yes` where the value holds, and otherwise `no`.
    #[doc(alias = "where")]
    pub fn select<T: Element>(
        mut self,
        yes: impl Operand<T, B> + 'a,
        no: impl Operand<T, B> + 'a,
    ) -> Expr<'a, T, B> {
        let (yes, no) = (self.admit(yes), self.admit(no));
        Expr::new(self.graph.select(yes, no), self.backend)
    }
}

impl<T: Element, B: Backend> NdArray<T, B> {
    /// [`expr`](INDArray::expr), consuming the array, whose memory may then hold the result.
    ///
    /// ```
    /// # use nd4j_api::doctest::*;
    /// let (x, y) = (array![[1, 2], [3, 4]], array![1, 3]);
    /// let residual = x.matmul(&array![1, 1])?.into_expr() - &y;
    /// assert_eq!(residual.square().sum()?, 20);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn into_expr<'a>(self) -> Expr<'a, T, B> {
        let backend = self.backend().clone();
        Expr::new(Graph::new(operand::IntoTerm::into_term(self)), backend)
    }
}

impl<'a, T: Element, B: Backend> NdView<'a, T, B> {
    /// [`expr`](INDArray::expr), for as long as the elements are borrowed.
    pub fn expr(&self) -> Expr<'a, T, B> {
        self.clone().into()
    }
}

/// [`expr`](NdView::expr), consuming the view.
impl<'a, T: Element, B: Backend> From<NdView<'a, T, B>> for Expr<'a, T, B> {
    fn from(view: NdView<'a, T, B>) -> Self {
        let backend = view.backend().clone();
        Self::new(Graph::new(operand::IntoTerm::into_term(view)), backend)
    }
}

impl<T, B> fmt::Debug for Expr<'_, T, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.graph.fmt(f)
    }
}
