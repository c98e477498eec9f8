//! Ranges, weighted means, covariances, and totals by group.

use nd4j_buffer::Complex64;

use super::histogram::{label_count, tally};
use super::typed::{Like, Wide, along, finished, wide};
use super::{Elementwise, IndexArray, IndexingMut, Matmul, Reductions, Views};
use crate::args::{AxisSet, resolve_axis};
use crate::error::ResultExt;
use crate::{
    Axes, Backend, Element, Error, Float, INDArray, Inexact, NDArrayFactory, NdArray, NdView,
    Number, RealNumber, Result, SignedIndex,
};

/// Ranges, weighted means, covariances, and totals by group.
///
/// ```
/// # use nd4j_api::doctest::*;
/// let a = array![[1.0, 10.0], [3.0, 6.0], [5.0, 2.0]];
/// assert_eq!(a.ptp_axis(0)?, array![4.0, 8.0]);
/// assert_eq!(a.average_axis(0, &array![2.0, 1.0, 1.0])?, array![2.5, 7.0]);
/// assert_eq!(a.cov(0, 1.0)?, array![[4.0, -8.0], [-8.0, 16.0]]);
/// assert_close!(a.corrcoef(0)?, array![[1.0, -1.0], [-1.0, 1.0]]);
/// assert_eq!(a.mean_by_group([1, 0, 1], 0)?, array![[3.0, 6.0], [3.0, 6.0]]);
/// # Ok::<(), Error>(())
/// ```
pub trait Statistics: INDArray {
    /// The greatest element less the least. Integers wrap.
    ///
    /// # Errors
    /// There are no elements.
    #[doc(alias = "range")]
    fn ptp(&self) -> Result<Self::Elem>
    where
        Self::Elem: RealNumber,
    {
        self.ptp_axis(..).and_then(|all| all.item()).within("ptp")
    }

    /// [`ptp`](Self::ptp) over the given axes.
    ///
    /// # Errors
    /// An axis does not exist, is repeated or is empty.
    fn ptp_axis(&self, axes: impl Axes) -> Result<Like<Self>>
    where
        Self::Elem: RealNumber,
    {
        let axes = &axes.to_axes();
        self.max_axis(axes)
            .and_then(|greatest| greatest.try_sub(self.min_axis(axes)?))
            .within("ptp_axis")
    }

    /// The mean, in which each element counts as much as its weight.
    ///
    /// # Errors
    /// The weights have another shape, or add up to 0.
    fn average(
        &self,
        weights: &impl INDArray<Elem = Self::Elem, Backend = Self::Backend>,
    ) -> Result<Self::Elem>
    where
        Self::Elem: Float,
    {
        self.average_axis(.., weights).and_then(|all| all.item()).within("average")
    }

    /// [`average`](Self::average) over the given axes. Over one axis, the weights may be a vector.
    ///
    /// # Errors
    /// An axis does not exist or is repeated, the weights have neither shape, or some add up to 0.
    fn average_axis(
        &self,
        axes: impl Axes,
        weights: &impl INDArray<Elem = Self::Elem, Backend = Self::Backend>,
    ) -> Result<Like<Self>>
    where
        Self::Elem: Float,
    {
        average(self.view(), &axes.to_axes(), weights.view()).within("average_axis")
    }

    /// The covariance of each pair of variables of a matrix, whose observations run along `axis`: 0 for a
    /// table with one in each row. The sums are over their number less `correction`, which NumPy takes as 1.
    ///
    /// # Errors
    /// This is not a matrix, or the axis does not exist.
    #[doc(alias = "covariance")]
    fn cov(&self, axis: impl SignedIndex, correction: f64) -> Result<Like<Self>>
    where
        Self::Elem: Float,
    {
        covariance(self.view(), axis.to_isize(), Some(correction)).within("cov")
    }

    /// Pearson's correlations, from -1 to 1, as for [`cov`](Self::cov). A constant variable's are NaN.
    ///
    /// # Errors
    /// This is not a matrix, or the axis does not exist.
    #[doc(alias = "correlation")]
    fn corrcoef(&self, axis: impl SignedIndex) -> Result<Like<Self>>
    where
        Self::Elem: Float,
    {
        covariance(self.view(), axis.to_isize(), None).within("corrcoef")
    }

    /// For each label from 0 to the greatest, the sum of the slices on the first axis that have it. There are
    /// at least `groups` results. Floats are added in `f64`, and integers wrap.
    ///
    /// # Errors
    /// The labels are not a vector as long as the first axis, or one is negative or beyond 2³¹ - 2.
    #[doc(alias("bincount", "groupby", "unsortedSegmentSum"))]
    fn sum_by_group(
        &self,
        labels: impl IndexArray<Self::Backend>,
        groups: usize,
    ) -> Result<Like<Self>>
    where
        Self::Elem: Number,
    {
        by_group(self.view(), labels, groups, false).within("sum_by_group")
    }

    /// As [`sum_by_group`](Self::sum_by_group), for the means; NaN for a label that no slice has.
    ///
    /// # Errors
    /// As for `sum_by_group`.
    fn mean_by_group(
        &self,
        labels: impl IndexArray<Self::Backend>,
        groups: usize,
    ) -> Result<Like<Self>>
    where
        Self::Elem: Inexact,
    {
        by_group(self.view(), labels, groups, true).within("mean_by_group")
    }
}

impl<A: INDArray> Statistics for A {}

fn average<T: Float, B: Backend>(
    x: NdView<'_, T, B>,
    axes: &AxisSet,
    weights: NdView<'_, T, B>,
) -> Result<NdArray<T, B>> {
    let (mask, kept) = (axes.mask(x.rank())?, &axes.kept());
    let weights = match Vec::from_iter((0..x.rank()).filter(|&axis| mask[axis]))[..] {
        _ if weights.shape() == x.shape() => weights,
        [axis] if weights.shape() == [x.shape()[axis]] => along(&weights, axis, x.rank())
            .derived(|it| it.with_layout(it.layout().padded(axis, 0))),
        _ => {
            let rule = "the weights must have the array's shape, or be a vector along the one axis";
            return Err(Error::mismatch("average", x.shape(), weights.shape(), rule));
        }
    };
    let totals = wide(&weights).sum_axis(kept)?;
    if totals.expr().equal(Wide::<T>::ZERO).any()? {
        return Err(Error::argument("average", "the weights add up to 0"));
    }
    let mut means = (wide(&x) * wide(&weights)).sum_axis(kept)?.try_div(&totals)?;
    if !means.expr().is_finite().all()? {
        // The products may overflow where the mean does not.
        means = (wide(&x) * (wide(&weights) / &totals)).sum_axis(kept)?;
    }
    finished(means.into_expr().cast().eval()?, axes)
}

/// With no `correction`, the correlations.
fn covariance<T: Float, B: Backend>(
    x: NdView<'_, T, B>,
    axis: isize,
    correction: Option<f64>,
) -> Result<NdArray<T, B>> {
    let ([_, _], one) = (x.dims()?, Wide::<T>::ONE);
    let x = if resolve_axis(axis, 2)? == 0 { x } else { x.t() };
    let means = wide(&x).mean_axis(0)?;
    let mut centred = (wide(&x) - &means).eval()?;
    let Some(correction) = correction else {
        // What rounding left in the mean would give a constant variable a direction.
        let rest = centred.mean_axis(0)?;
        let lengths = (centred.expr() - &rest).vector_norm_axis(0, 2.0)?;
        centred = ((centred.into_expr() - rest) / lengths).eval()?;
        return centred.t().matmul(&centred)?.into_expr().clip(-one, one).cast().eval();
    };
    let free = (x.shape()[0] as f64 - correction).max(0.0).cast::<Wide<T>>();
    (centred.t().matmul(&centred)?.into_expr() / free).cast().eval()
}

fn by_group<T: Number, B: Backend>(
    x: NdView<'_, T, B>,
    labels: impl IndexArray<B>,
    groups: usize,
    is_mean: bool,
) -> Result<NdArray<T, B>> {
    fn totals<T: Number, W: Number, B: Backend>(
        x: &NdView<'_, T, B>,
        labels: NdView<'_, i64, B>,
        groups: usize,
        is_mean: bool,
    ) -> Result<NdArray<T, B>> {
        let mut sums = x.backend().zeros::<W>([&[groups], &x.shape()[1..]].concat())?;
        sums.put_add(0, &labels, x.expr().cast::<W>())?;
        if is_mean {
            let counts = tally(labels.expr().cast(), groups)?;
            sums = (sums.into_expr() / along(&counts.view(), 0, x.rank()).expr().cast::<W>())
                .eval()?;
        }
        sums.into_expr().cast().eval()
    }
    let stored = labels.into_indices(x.backend())?;
    let labels = NdView::<i64, B>::new(stored.input().clone(), x.backend().clone());
    if labels.rank() != 1 || x.shape().first() != Some(&labels.len()) {
        return Err(Error::mismatch(
            "group",
            x.shape(),
            labels.shape(),
            "there must be a label for each slice on the first axis",
        ));
    }
    let groups = label_count(&labels, groups)?;
    match T::DTYPE {
        dtype if dtype.is_complex() => totals::<T, Complex64, B>(&x, labels, groups, is_mean),
        dtype if dtype.is_float() => totals::<T, f64, B>(&x, labels, groups, is_mean),
        _ => totals::<T, T, B>(&x, labels, groups, is_mean),
    }
}
