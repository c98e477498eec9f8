//! Reductions that leave out NaN.

use super::typed::{Counts, Like, Wide, finished, wide};
use super::{Elementwise, Scans};
use crate::args::AxisSet;
use crate::error::ResultExt;
use crate::{
    Axes, Backend, Element, Error, Expr, Float, INDArray, NdArray, NdView, Result, SignedIndex,
};

/// The type of a row's one result (`single`), or of its array of them.
macro_rules! reduced {
    (single Value) => { Self::Elem };
    (single Position) => { usize };
    (array Value) => { Like<Self> };
    (array Position) => { Counts<Self> };
    (Value $item:expr) => { $item };
    (Position $item:expr) => { $item.map(|position| position as usize) };
}

/// A row's body has the values, and the axes, which are kept.
macro_rules! reductions {
    ($($(#[$doc:meta])* $name:ident $name_axis:ident ($($arg:ident),*) -> $result:ident, $errors:literal |$x:ident, $axes:ident| $body:expr;)*) => {$(
        $(#[$doc])*
        ///
        /// # Errors
        #[doc = $errors]
        fn $name(&self, $($arg: f64),*) -> Result<reduced!(single $result)> {
            reduced!($result self.$name_axis(.., $($arg),*).and_then(|all| all.item()).within(stringify!($name)))
        }

        #[doc = concat!("[`", stringify!($name), "`](Self::", stringify!($name), ") over the given axes.")]
        ///
        /// # Errors
        /// An axis does not exist, or is repeated.
        #[doc = $errors]
        fn $name_axis(&self, axes: impl Axes, $($arg: f64),*) -> Result<reduced!(array $result)> {
            let axes = axes.to_axes();
            let ($x, $axes) = (&self.view(), &axes.kept());
            $body.and_then(|kept| finished(kept, &axes)).within(stringify!($name_axis))
        }
    )*};
}

/// Reductions that leave out NaN, as for missing values. [`Quantiles`](super::Quantiles) has the others.
///
/// ```
/// # use nd4j_api::doctest::*;
/// let a = array![[1.0, f64::NAN], [3.0, 8.0]];
/// assert_eq!((a.nansum()?, a.nanmax()?, a.nanargmin()?), (12.0, 8.0, 0));
/// assert_eq!(a.nanmean_axis(0)?, array![2.0, 8.0]);
/// assert_eq!(a.nan_to_num(0.0, f64::MAX, f64::MIN), array![[1.0, 0.0], [3.0, 8.0]]);
/// # Ok::<(), Error>(())
/// ```
pub trait NanReductions: INDArray<Elem: Float> {
    reductions! {
        /// The sum; 0 if there are no numbers.
        nansum nansum_axis () -> Value, "Memory ran out, or a device failed."
        |x, axes| filled(x.expr(), 0.0).sum_axis(axes);
        /// The product; 1 if there are no numbers.
        nanprod nanprod_axis () -> Value, "Memory ran out, or a device failed."
        |x, axes| filled(x.expr(), 1.0).prod_axis(axes);
        /// The mean; NaN if there are no numbers.
        nanmean nanmean_axis () -> Value, "Memory ran out, or a device failed."
        |x, axes| means(x, axes).and_then(|(means, _)| means.into_expr().cast().eval());
        /// The variance, over the count of numbers less `correction`; NaN unless that is above 0.
        nanvar nanvar_axis (correction) -> Value, "Memory ran out, or a device failed."
        |x, axes| spread(x, axes, correction, false);
        /// The square root of [`nanvar`](Self::nanvar).
        nanstd nanstd_axis (correction) -> Value, "Memory ran out, or a device failed."
        |x, axes| spread(x, axes, correction, true);
        /// The least number; NaN if there is none.
        nanmin nanmin_axis () -> Value, "There are no elements to choose from."
        |x, axes| extremes(x, axes, f64::INFINITY);
        /// The greatest number; NaN if there is none.
        nanmax nanmax_axis () -> Value, "There are no elements to choose from."
        |x, axes| extremes(x, axes, f64::NEG_INFINITY);
        /// The row-major position of the first least number.
        nanargmin nanargmin_axis () -> Position, "There are no numbers to choose from."
        |x, axes| positions(x, axes, f64::INFINITY);
        /// The row-major position of the first greatest number.
        nanargmax nanargmax_axis () -> Position, "There are no numbers to choose from."
        |x, axes| positions(x, axes, f64::NEG_INFINITY);
    }

    /// [`cumsum`](super::Scans::cumsum), with 0 for NaN.
    ///
    /// # Errors
    /// The axis does not exist.
    fn nancumsum(&self, axis: impl SignedIndex) -> Result<Like<Self>> {
        filled(self.expr(), 0.0).eval().and_then(|all| all.cumsum(axis)).within("nancumsum")
    }

    /// [`cumprod`](super::Scans::cumprod), with 1 for NaN.
    ///
    /// # Errors
    /// The axis does not exist.
    fn nancumprod(&self, axis: impl SignedIndex) -> Result<Like<Self>> {
        filled(self.expr(), 1.0).eval().and_then(|all| all.cumprod(axis)).within("nancumprod")
    }

    /// A copy with these values in place of NaN, ∞ and -∞. NumPy's defaults are 0, `MAX` and `MIN`.
    #[track_caller]
    #[doc(alias = "replaceNaN")]
    fn nan_to_num(
        &self,
        nan: Self::Elem,
        positive: Self::Elem,
        negative: Self::Elem,
    ) -> Like<Self> {
        self.expr().nan_to_num(nan, positive, negative).eval().within("nan_to_num").or_panic()
    }
}

impl<A: INDArray<Elem: Float>> NanReductions for A {}

impl<T: Float, B: Backend> Expr<'_, T, B> {
    /// These values in place of NaN, ∞ and -∞.
    pub fn nan_to_num(self, nan: T, positive: T, negative: T) -> Self {
        let other =
            self.clone().is_nan().select(nan, self.clone().signbit().select(negative, positive));
        self.clone().is_finite().select(self, other)
    }
}

fn filled<T: Float, B: Backend>(values: Expr<'_, T, B>, with: f64) -> Expr<'_, T, B> {
    values.clone().is_nan().select(with.cast::<T>(), values)
}

/// The means, and the counts of numbers.
#[allow(clippy::type_complexity)]
fn means<T: Float, B: Backend>(
    x: &NdView<'_, T, B>,
    axes: &AxisSet,
) -> Result<(NdArray<Wide<T>, B>, NdArray<Wide<T>, B>)> {
    let (terms, counts) = (filled(wide(x), 0.0), x.expr().equal(x).count_nonzero_axis(axes)?);
    let counts = counts.into_expr().cast::<Wide<T>>().eval()?;
    let mut means = (terms.clone().sum_axis(axes)?.into_expr() / &counts).eval()?;
    if means.expr().is_infinite().any()? {
        // A sum may overflow where the mean does not.
        let again = (terms / &counts).sum_axis(axes)?;
        means = means.expr().is_infinite().select(&again, &means).eval()?;
    }
    Ok((means, counts))
}

fn spread<T: Float, B: Backend>(
    x: &NdView<'_, T, B>,
    axes: &AxisSet,
    correction: f64,
    root: bool,
) -> Result<NdArray<T, B>> {
    let ((means, counts), zero) = (means(x, axes)?, Wide::<T>::ZERO);
    let free = counts.expr() - correction.cast::<Wide<T>>();
    let free = free.clone().greater(zero).select(free, Wide::<T>::NAN);
    let deviations = x.expr().is_nan().select(zero, wide(x) - &means);
    match root {
        true => (deviations.vector_norm_axis(axes, 2.0)?.into_expr() / free.sqrt()).cast().eval(),
        false => (deviations.square().sum_axis(axes)?.into_expr() / free).cast().eval(),
    }
}

/// The numbers that are furthest from an infinity, the `worst`.
fn extremes<T: Float, B: Backend>(
    x: &NdView<'_, T, B>,
    axes: &AxisSet,
    worst: f64,
) -> Result<NdArray<T, B>> {
    let terms = filled(x.expr(), worst);
    let found = if worst > 0.0 { terms.min_axis(axes)? } else { terms.max_axis(axes)? };
    match found.expr().is_infinite().any()? {
        true => x.expr().is_nan().all_axis(axes)?.select(T::NAN, found),
        false => Ok(found),
    }
}

fn positions<T: Float, B: Backend>(
    x: &NdView<'_, T, B>,
    axes: &AxisSet,
    worst: f64,
) -> Result<NdArray<i64, B>> {
    let found = extremes(x, axes, worst)?;
    match found.expr().is_nan().any()? {
        true => Err(Error::shape(
            "nanargmin",
            x.shape(),
            "a slice holds only NaN, so there is no answer",
        )),
        false => x.expr().equal(&found).argmax_axis(axes),
    }
}
