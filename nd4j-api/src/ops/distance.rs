//! The distances between two sets of points.

use super::Views;
use super::typed::{Like, Wide, wide};
use crate::error::ResultExt;
use crate::{
    Backend, Element, Error, Expr, Float, INDArray, Keep, NDArrayFactory, NdArray, NdView, NewAxis,
    Result,
};

/// How many coordinates one pass over the distances takes.
const PASS: usize = 16;

/// How far apart two points are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Metric {
    /// The square root of the summed squared differences.
    #[default]
    Euclidean,
    /// The summed squared differences.
    #[doc(alias = "sqeuclidean")]
    SquaredEuclidean,
    /// The summed magnitudes of the differences.
    #[doc(alias = "cityblock")]
    Manhattan,
    /// The greatest magnitude of a difference.
    Chebyshev,
    /// 1 less the cosine of their angle, or NaN if either is all zeros.
    Cosine,
}

/// Pairwise distances.
pub trait Distances: INDArray<Elem: Float> {
    /// The distance from each row of this matrix to each row of `other`. They are made from the differences
    /// themselves, so close points keep their digits however far they are from the origin.
    ///
    /// ```
    /// # use nd4j_api::doctest::*;
    /// let (a, b) = (array![[0.0, 0.0], [3.0, 0.0]], array![[3.0, 4.0]]);
    /// assert_eq!(a.cdist(&b, Metric::Euclidean)?, array![[5.0], [4.0]]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// They are not matrices with one number of columns.
    #[doc(alias("pairwise_distances", "allEuclideanDistances", "pdist"))]
    fn cdist(
        &self,
        other: &impl INDArray<Elem = Self::Elem, Backend = Self::Backend>,
        metric: Metric,
    ) -> Result<Like<Self>> {
        cdist(self.view(), other.view(), metric).within("cdist")
    }
}

impl<A: INDArray<Elem: Float>> Distances for A {}

fn cdist<T: Float, B: Backend>(
    a: NdView<'_, T, B>,
    b: NdView<'_, T, B>,
    metric: Metric,
) -> Result<NdArray<T, B>> {
    if a.rank() != 2 || b.rank() != 2 || a.shape()[1] != b.shape()[1] {
        return Err(Error::mismatch(
            "cdist",
            a.shape(),
            b.shape(),
            "both must be matrices with a point in each row",
        ));
    }
    // Each coordinate of all the points is a row.
    let [a, b] = [a, b].map(|points| {
        let (mut all, points) = (wide(&points.t()), points.t());
        if metric == Metric::Cosine {
            all = all.clone() / all.vector_norm_axis(Keep(0), 2.0)?;
        }
        let (all, backend) = all.into_graph();
        Ok::<_, Error>(NdArray::<Wide<T>, B>::new(all.eval_row_major(points.backend())?, backend))
    });
    let (a, b) = (a?, b?);
    // The longer side goes along the rows.
    let all = if a.shape()[1] > b.shape()[1] {
        pairs(&b, &a, metric)?.into_t()
    } else {
        pairs(&a, &b, metric)?
    };
    all.into_expr().cast().eval()
}

fn pairs<T: Float, B: Backend>(
    a: &NdArray<T, B>,
    b: &NdArray<T, B>,
    metric: Metric,
) -> Result<NdArray<T, B>> {
    let ([coordinates, rows], [_, columns]) = (a.dims()?, b.dims()?);
    let is_greatest = metric == Metric::Chebyshev;
    let term = |a, b| match metric {
        Metric::Manhattan | Metric::Chebyshev => (NdView::<T, B>::expr(&a) - b).abs(),
        _ => (NdView::<T, B>::expr(&a) - b).square(),
    };
    let term = |k: crate::SliceItem| {
        Ok::<_, Error>(term(a.slice([k, (..).into(), NewAxis])?, b.slice([k, NewAxis])?))
    };
    if coordinates > columns.max(PASS) {
        let terms = term((..).into())?;
        let totals = if is_greatest { terms.max_axis(0)? } else { terms.sum_axis(0)? };
        return finish(totals.into_expr(), metric).eval();
    }
    let mut totals = None::<NdArray<T, B>>;
    for start in (0..coordinates).step_by(PASS) {
        let terms = (start..coordinates.min(start + PASS)).map(|k| term(k.into()));
        let terms = totals.take().map(|before| Ok(before.into_expr())).into_iter().chain(terms);
        let sum = terms
            .reduce(|sum, term| Ok(if is_greatest { sum?.maximum(term?) } else { sum? + term? }));
        let sum = sum.expect("a pass has a coordinate")?;
        totals = Some(if start + PASS < coordinates { sum } else { finish(sum, metric) }.eval()?);
    }
    totals.map_or_else(|| a.backend().zeros([rows, columns]), Ok)
}

fn finish<T: Float, B: Backend>(totals: Expr<'_, T, B>, metric: Metric) -> Expr<'_, T, B> {
    match metric {
        Metric::Euclidean => totals.sqrt(),
        // For unit vectors this is 1 less their product, but it does not cancel.
        Metric::Cosine => totals * 0.5.cast::<T>(),
        _ => totals,
    }
}
