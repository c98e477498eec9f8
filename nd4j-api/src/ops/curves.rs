//! Functions that are known by their samples, or by their coefficients.

use super::stored::{Stored, graph_of};
use super::typed::{Like, Wide, along, check_sorted, vector_len, wide};
use super::{Indexing, SearchSide, Sorting, Views, ViewsMut};
use crate::args::resolve_axis;
use crate::error::ResultExt;
use crate::untyped::{Graph, Term};
use crate::{
    Backend, Element, Error, Expr, Float, INDArray, INDArrayMut, NdArray, NdView, Number, Operand,
    Result, SignedIndex,
};

/// Interpolating, differentiating and integrating samples, and evaluating polynomials.
///
/// A `spacing` is the distance between neighbours, as a number, or a vector of each sample's coordinate.
///
/// ```
/// # use nd4j_api::doctest::*;
/// let (x, y) = (array![0.0, 1.0, 3.0], array![0.0, 2.0, 18.0]);
/// assert_eq!(array![0.5, 2.0, 9.0].interp(&x, &y)?, array![1.0, 10.0, 18.0]);
/// assert_eq!(y.gradient(0, &x)?, array![2.0, 4.0, 8.0]);
/// assert_eq!(y.trapezoid(0, 0.5)?.item()?, 5.5);
/// assert_eq!(array![2.0, 0.0, 0.0].polyval(&x)?, y);
/// # Ok::<(), Error>(())
/// ```
pub trait Curves: INDArray<Elem: Number> {
    /// At each element, the line through the points with the coordinates `xs` and `ys`. It is level beyond them.
    ///
    /// # Errors
    /// They are not vectors of one length, are empty, or `xs` does not ascend.
    fn interp(
        &self,
        xs: &impl INDArray<Elem = Self::Elem, Backend = Self::Backend>,
        ys: &impl INDArray<Elem = Self::Elem, Backend = Self::Backend>,
    ) -> Result<Like<Self>>
    where
        Self::Elem: Float,
    {
        interp(self.view(), xs.view(), ys.view()).within("interp")
    }

    /// The slope along `axis`: of the parabola through each sample and its neighbours, and at the ends of the line.
    ///
    /// # Errors
    /// The axis does not exist or has fewer than two samples, or the spacing does not fit it.
    fn gradient(
        &self,
        axis: impl SignedIndex,
        spacing: impl Operand<Self::Elem, Self::Backend>,
    ) -> Result<Like<Self>>
    where
        Self::Elem: Float,
    {
        Samples::with(self.view(), axis.to_isize(), spacing, |it| it.gradient()).within("gradient")
    }

    /// The integral along `axis` of the lines between the samples.
    ///
    /// # Errors
    /// The axis does not exist, or the spacing does not fit it.
    #[doc(alias = "trapz")]
    fn trapezoid(
        &self,
        axis: impl SignedIndex,
        spacing: impl Operand<Self::Elem, Self::Backend>,
    ) -> Result<Like<Self>>
    where
        Self::Elem: Float,
    {
        Samples::with(self.view(), axis.to_isize(), spacing, |it| it.trapezoid())
            .within("trapezoid")
    }

    /// The polynomial with these coefficients, highest power first, at each of `x`.
    ///
    /// # Errors
    /// This is not a vector.
    fn polyval(&self, x: impl Operand<Self::Elem, Self::Backend>) -> Result<Like<Self>> {
        let evaluate = |count: usize| {
            let x =
                Expr::<Self::Elem, _>::new(graph_of(self.backend(), x)?, self.backend().clone());
            let first = if count == 0 {
                Expr::new(Graph::new(Term::constant(Self::Elem::ZERO)), self.backend().clone())
            } else {
                self.index_axis(0, 0)?.expr()
            };
            // A constant must still take the shape of `x`.
            let first = if count > 1 {
                first
            } else {
                x.clone().equal(x.clone()).select(first.clone(), first)
            };
            (1..count)
                .try_fold(first, |sum, k| Ok::<_, Error>(sum * x.clone() + self.index_axis(0, k)?))?
                .eval()
        };
        vector_len(self, "the coefficients").and_then(evaluate).within("polyval")
    }
}

impl<A: INDArray<Elem: Number>> Curves for A {}

fn interp<T: Float, B: Backend>(
    x: NdView<'_, T, B>,
    xs: NdView<'_, T, B>,
    ys: NdView<'_, T, B>,
) -> Result<NdArray<T, B>> {
    if xs.shape() != ys.shape() || xs.is_empty() {
        return Err(Error::mismatch(
            "interp",
            xs.shape(),
            ys.shape(),
            "each of one or more points needs both coordinates",
        ));
    }
    check_sorted(&xs, "the coordinates", false)?;
    // Beyond either end, both are that end.
    let after = xs.searchsorted(&x, SearchSide::Right)?;
    let sides =
        [(after.expr() - 1).relu().eval()?, after.expr().minimum(xs.len() as i64 - 1).eval()?];
    let at = |values: &NdView<'_, T, B>, side: usize| {
        values.take(0, &sides[side]).map(|it| it.into_expr().cast::<Wide<T>>())
    };
    let (x0, x1, y0, y1) = (at(&xs, 0)?, at(&xs, 1)?, at(&ys, 0)?, at(&ys, 1)?);
    let is_level =
        wide(&x).equal(x0.clone()) | x0.clone().equal(x1.clone()) | y0.clone().equal(y1.clone());
    let (part, rise) = ((wide(&x) - x0.clone()) / (x1 - x0), y1.clone() - y0.clone());
    // The rise may overflow, or an end be infinite.
    let blend = y0.clone() * (-part.clone() + Wide::<T>::ONE) + y1 * part.clone();
    let line = rise.clone().is_finite().select(rise * part + y0.clone(), blend);
    x.expr().is_nan().select(&x, is_level.select(y0, line).cast()).eval()
}

/// Values along an axis, and where they were taken.
struct Samples<'a, T, B> {
    values: NdView<'a, T, B>,
    axis: usize,
    spacing: NdView<'a, T, B>,
}

impl<'a, T: Float, B: Backend> Samples<'a, T, B> {
    fn with<R>(
        values: NdView<'_, T, B>,
        axis: isize,
        spacing: impl Operand<T, B>,
        work: impl FnOnce(Samples<'_, T, B>) -> Result<R>,
    ) -> Result<R> {
        let (axis, backend) = (resolve_axis(axis, values.rank())?, values.backend());
        let stored = Stored::new(backend, graph_of(backend, spacing)?)?;
        let spacing = NdView::new(stored.input().clone(), backend.clone());
        if spacing.rank() > 0 && spacing.shape() != [values.shape()[axis]] {
            let rule = format!(
                "the spacing must be a number, or a coordinate for each index of axis {axis}"
            );
            return Err(Error::mismatch("spacing", values.shape(), spacing.shape(), rule));
        }
        work(Samples { values, axis, spacing })
    }

    /// So many values from `start` on.
    fn values(&self, start: usize, len: usize) -> Result<Expr<'a, Wide<T>, B>> {
        Ok(wide(&self.values.slice_axis(self.axis, start..start + len)?))
    }

    /// The distance from each of those to the next.
    fn steps(&self, start: usize, len: usize) -> Result<Expr<'a, Wide<T>, B>> {
        let from = |start: usize| {
            Ok::<_, Error>(wide(&along(
                &self.spacing.slice_axis(0, start..start + len)?,
                self.axis,
                self.values.rank(),
            )))
        };
        Ok(if self.spacing.rank() == 0 {
            wide(&self.spacing)
        } else {
            from(start + 1)? - from(start)?
        })
    }

    fn slopes(&self, start: usize, len: usize) -> Result<Expr<'a, Wide<T>, B>> {
        Ok((self.values(start + 1, len)? - self.values(start, len)?) / self.steps(start, len)?)
    }

    fn gradient(&self) -> Result<NdArray<T, B>> {
        let Some(inner) = self.values.shape()[self.axis].checked_sub(2) else {
            return Err(Error::shape(
                "gradient",
                self.values.shape(),
                format!("axis {} has fewer than 2 samples", self.axis),
            ));
        };
        let (before, after) = (self.steps(0, inner)?, self.steps(1, inner)?);
        let middle = match self.spacing.rank() {
            0 => self.values(2, inner)? - self.values(0, inner)?,
            _ => self.slopes(0, inner)? * after.clone() + self.slopes(1, inner)? * before.clone(),
        };
        let parts = [
            (0..1, self.slopes(0, 1)?),
            (1..inner + 1, middle / (before + after)),
            (inner + 1..inner + 2, self.slopes(inner, 1)?),
        ];
        let mut all = crate::NDArrayFactory::zeros(self.values.backend(), self.values.shape())?;
        for (span, slopes) in parts {
            all.slice_axis_mut(self.axis, span)?.assign(slopes.cast::<T>())?;
        }
        Ok(all)
    }

    fn trapezoid(&self) -> Result<NdArray<T, B>> {
        let (len, half) = (self.values.shape()[self.axis].saturating_sub(1), 0.5.cast::<Wide<T>>());
        let means = self.values(0, len)? * half + self.values(1, len)? * half;
        (means * self.steps(0, len)?).sum_axis(self.axis)?.into_expr().cast().eval()
    }
}
