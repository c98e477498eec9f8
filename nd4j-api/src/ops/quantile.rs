//! Medians and other quantiles.

use super::sort::partition;
use super::typed::{Like, Wide, as_rows, wide};
use super::{Indexing, Sorting, Views};
use crate::args::AxisSet;
use crate::array::sealed::Readable;
use crate::error::ResultExt;
use crate::{
    Axes, Backend, Element, Error, Expr, Float, INDArray, NDArrayFactory, NdArray, NdView, Result,
};

/// What a quantile is where it falls between two of the sorted values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum QuantileMethod {
    /// On the line between them.
    #[default]
    Linear,
    /// The first.
    Lower,
    /// The second.
    Higher,
    /// The nearer one, or half-way the one at an even position.
    Nearest,
    /// Their mean.
    Midpoint,
}

/// A row names the methods for one treatment of NaN.
macro_rules! quantiles {
    ($($nan:literal $work:ident: $median:ident $median_axis:ident $one:ident $one_axis:ident $many:ident;)*) => {$(
        #[doc = concat!("The middle value, or the mean of the middle two. ", $nan)]
        ///
        /// # Errors
        /// There are no elements.
        fn $median(&self) -> Result<Self::Elem> {
            self.$one(0.5).within(stringify!($median))
        }

        #[doc = concat!("[`", stringify!($median), "`](Self::", stringify!($median), ") over the given axes.")]
        ///
        /// # Errors
        /// An axis does not exist, is repeated or is empty.
        fn $median_axis(&self, axes: impl Axes) -> Result<Like<Self>> {
            self.$one_axis(axes, 0.5).within(stringify!($median_axis))
        }

        #[doc = concat!("The value that has the fraction `q` of the others below it. ", $nan)]
        ///
        /// # Errors
        /// There are no elements, or `q` is not from 0 to 1.
        #[doc(alias("percentile", "percentileNumber"))]
        fn $one(&self, q: f64) -> Result<Self::Elem> {
            self.$one_axis(.., q).and_then(|all| all.item()).within(stringify!($one))
        }

        #[doc = concat!("[`", stringify!($one), "`](Self::", stringify!($one), ") over the given axes.")]
        ///
        /// # Errors
        /// An axis does not exist, is repeated or is empty, or `q` is not from 0 to 1.
        fn $one_axis(&self, axes: impl Axes, q: f64) -> Result<Like<Self>> {
            let all = self.$many(axes, [q], QuantileMethod::Linear);
            all.and_then(|all| all.into_squeezed(0)).within(stringify!($one_axis))
        }

        #[doc = concat!("[`", stringify!($one_axis), "`](Self::", stringify!($one_axis), ") for several fractions, along a new first axis.")]
        ///
        /// # Errors
        /// An axis does not exist, is repeated or is empty, or a fraction is not from 0 to 1.
        fn $many(&self, axes: impl Axes, fractions: impl AsRef<[f64]>, method: QuantileMethod) -> Result<Like<Self>> {
            run(self.view(), &axes.to_axes(), fractions.as_ref(), method, $work).within(stringify!($many))
        }
    )*};
}

/// Medians and other quantiles. They select, in a time that is linear in the elements; those that leave out
/// NaN sort.
///
/// ```
/// # use nd4j_api::doctest::*;
/// let a = array![[4.0, 1.0, 3.0, 2.0], [10.0, f64::NAN, 30.0, 20.0]];
/// assert_eq!((a.row(0)?.median()?, a.row(0)?.quantile(0.25)?), (2.5, 1.75));
/// assert_eq!(a.nanmedian_axis(1)?, array![2.5, 20.0]);
/// assert_eq!(a.nanquantiles(.., [0.0, 0.9], QuantileMethod::Lower)?, array![1.0, 20.0]);
/// # Ok::<(), Error>(())
/// ```
pub trait Quantiles: INDArray<Elem: Float> {
    quantiles! {
        "It is NaN if any value is." of_all: median median_axis quantile quantile_axis quantiles;
        "NaN is left out, unless there is nothing else." of_numbers: nanmedian nanmedian_axis nanquantile nanquantile_axis nanquantiles;
    }
}

impl<A: INDArray<Elem: Float>> Quantiles for A {}

/// From rows and fractions, a row of quantiles for each row.
type Work<T, B> = fn(&NdView<'_, T, B>, &[f64], QuantileMethod) -> Result<NdArray<T, B>>;

fn run<T: Float, B: Backend>(
    values: NdView<'_, T, B>,
    axes: &AxisSet,
    fractions: &[f64],
    method: QuantileMethod,
    work: Work<T, B>,
) -> Result<NdArray<T, B>> {
    if let Some(q) = fractions.iter().find(|q| !(0.0..=1.0).contains(*q)) {
        return Err(Error::argument("quantile", format!("the fraction {q} is not from 0 to 1")));
    }
    let (rows, shape) = as_rows(&values, axes)?;
    work(&rows, fractions, method)?
        .into_t()
        .into_reshaped([&[fractions.len()], &shape[..]].concat())
}

fn of_all<T: Float, B: Backend>(
    rows: &NdView<'_, T, B>,
    fractions: &[f64],
    method: QuantileMethod,
) -> Result<NdArray<T, B>> {
    let (backend, last) = (rows.backend(), rows.shape()[1] - 1);
    let places = Vec::from_iter(fractions.iter().map(|q| q * last as f64));
    let sides = [f64::floor, f64::ceil]
        .map(|side| Vec::from_iter(places.iter().map(|&it| side(it) as usize)));
    // Any NaN comes last.
    let mut ranks = [&sides[0][..], &sides[1], &[last]].concat();
    ranks.sort_unstable();
    ranks.dedup();
    let found = NdArray::<T, B>::new(
        partition(backend, rows.raw_input(), 1, &ranks, false)?,
        backend.clone(),
    );
    let [below, above] = sides.map(|side| {
        found.take(1, Vec::from_iter(side.iter().map(|it| ranks.partition_point(|rank| rank < it))))
    });
    let greatest = found.slice_axis(1, -1..)?;
    let places = backend.from_vec([places.len()], places)?;
    greatest.expr().is_nan().select(&greatest, between(&below?, &above?, &places, method)).eval()
}

fn of_numbers<T: Float, B: Backend>(
    rows: &NdView<'_, T, B>,
    fractions: &[f64],
    method: QuantileMethod,
) -> Result<NdArray<T, B>> {
    let counts = (!rows.expr().is_nan()).count_nonzero_axis(crate::Keep(1))?;
    let fractions = rows.backend().from_slice([fractions.len()], fractions)?;
    let (sorted, places) =
        (rows.sort(1)?, ((counts.expr() - 1).relu().cast::<f64>() * &fractions).eval()?);
    let [below, above] = [Expr::floor, Expr::ceil]
        .map(|side| sorted.take_along_axis(1, side(places.expr()).cast::<i64>()));
    between(&below?, &above?, &places, method).eval()
}

/// The values at `places` in the sorted order, from those on either side.
fn between<'a, T: Float, B: Backend>(
    below: &'a NdArray<T, B>,
    above: &'a NdArray<T, B>,
    places: &'a NdArray<f64, B>,
    method: QuantileMethod,
) -> Expr<'a, T, B> {
    let (whole, half) = (places.expr().floor(), 0.5.cast::<Wide<T>>());
    let part = match method {
        QuantileMethod::Lower => return below.expr(),
        QuantileMethod::Higher => return above.expr(),
        QuantileMethod::Nearest => return places.expr().round().equal(whole).select(below, above),
        QuantileMethod::Midpoint => whole.not_equal(places).cast::<f64>() * 0.5,
        QuantileMethod::Linear => places.expr() - whole,
    };
    let (a, b, t) = (wide(&below.view()), wide(&above.view()), part.clone().cast::<Wide<T>>());
    let (gap, rest) = (b.clone() - a.clone(), (1.0 - part).cast::<Wide<T>>());
    // From the nearer end, so that the result stays between them. A gap may overflow, or an end be infinite.
    let near = t
        .clone()
        .less(half)
        .select(a.clone() + gap.clone() * t.clone(), b.clone() - gap.clone() * rest.clone());
    let inner = gap.is_finite().select(near, a.clone() * rest + b.clone() * t);
    a.clone().equal(b).select(a, inner).cast()
}
