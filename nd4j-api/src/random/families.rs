//! The distributions whose parameters may be arrays, and their checks.

use super::{Checked, Distribution, Sampler};
use crate::backend::{Family, Reference};
use crate::{Backend, Error, Float, INDArray, NdArray, NdView, RealNumber, Result};

/// The greatest mean or number of trials, below which every count is a whole `f64`.
const MOST_COUNT: f64 = 1e15;

/// A parameter of a distribution: a number, or an array or view on any backend. An array broadcasts to
/// the shape that is drawn.
///
/// ```
/// # use nd4j_api::doctest::*;
/// let (shapes, mut rng) = (array![1.0, 50.0], Rng::new(1));
/// let draws = Array::random([10_000, 2], Gamma { shape: &shapes, scale: 2.0 }, &mut rng)?;
/// assert_close!(draws.mean_axis(0)?, array![2.0, 100.0], 0.05);
/// let arrivals: i32 = rng.sample(Poisson(3.5));
/// # Ok::<(), Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a parameter of type `{T}`",
    label = "if this is a `Result`, a `?` is missing",
    note = "pass a number, an array or a view of that type: beside floats write `2.0`, not `2`"
)]
pub trait DistributionParameter<T> {
    /// A copy of the values on the host.
    ///
    /// # Errors
    /// Memory ran out, or a device failed.
    fn to_parameter(&self) -> Result<NdArray<f64, Reference>>;
}

impl<T: RealNumber> DistributionParameter<T> for T {
    fn to_parameter(&self) -> Result<NdArray<f64, Reference>> {
        Ok(NdArray::scalar(self.cast()))
    }
}

macro_rules! arrays {
    ($($array:ty),*) => {$(
        impl<T: RealNumber, B: Backend> DistributionParameter<T> for $array {
            fn to_parameter(&self) -> Result<NdArray<f64, Reference>> {
                self.expr().cast::<f64>().eval()?.to_backend(&Reference)
            }
        }
    )*};
}
arrays!(NdArray<T, B>, &NdArray<T, B>, NdView<'_, T, B>, &NdView<'_, T, B>);

/// What a parameter must be, in words and as a test.
type Rule = (&'static str, fn(f64) -> bool);

const FINITE: Rule = ("finite", f64::is_finite);
const POSITIVE: Rule = ("finite and above 0", |x| x > 0.0 && x.is_finite());
const NOT_NEGATIVE: Rule = ("finite and not negative", |x| x >= 0.0 && x.is_finite());
const CHANCE: Rule = ("from 0 to 1", |x| (0.0..=1.0).contains(&x));
const MEAN: Rule = ("from 0 to 10¹⁵", |x| (0.0..=MOST_COUNT).contains(&x));
const COUNT: Rule = ("a whole number from 0 to 10¹⁵", |x| MEAN.1(x) && x.fract() == 0.0);

fn checked<T>(
    given: &impl DistributionParameter<T>,
    name: &str,
    (rule, holds): Rule,
) -> Result<NdArray<f64, Reference>> {
    let values = given.to_parameter()?;
    match values.iter().find(|&value| !holds(value)) {
        Some(value) => Err(Error::argument("random", format!("the {name} {value} is not {rule}"))),
        None => Ok(values),
    }
}

/// The gamma distribution, whose mean is `shape * scale`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[doc(alias("standard_gamma", "chisquare", "nextGamma"))]
pub struct Gamma<K, S> {
    /// Finite and not negative.
    pub shape: K,
    /// Finite and not negative.
    pub scale: S,
}

/// The beta distribution, from 0 to 1, whose mean is `a / (a + b)`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[doc(alias = "nextBeta")]
pub struct Beta<A, B> {
    /// Finite and above 0.
    pub a: A,
    /// Finite and above 0.
    pub b: B,
}

/// The exponential distribution.
#[derive(Clone, Copy, Debug, PartialEq)]
#[doc(alias = "standard_exponential")]
pub struct Exponential<S> {
    /// The mean, which is 1 over the rate. It is finite and not negative.
    pub scale: S,
}

/// Student's t distribution with so many degrees of freedom, which are finite and above 0.
#[derive(Clone, Copy, Debug, PartialEq)]
#[doc(alias = "standard_t")]
pub struct StudentT<D>(pub D);

/// The Poisson distribution with this mean, an `f64` from 0 to 10¹⁵. Counts are cast to any real type.
#[derive(Clone, Copy, Debug, PartialEq)]
#[doc(alias = "nextPoisson")]
pub struct Poisson<M>(pub M);

/// The number of hits in some trials, which is cast to any real type.
#[derive(Clone, Copy, Debug, PartialEq)]
#[doc(alias = "nextBinomial")]
pub struct Binomial<N, P> {
    /// An `i64` from 0 to 10¹⁵.
    pub trials: N,
    /// The chance of a hit, an `f64`.
    pub p: P,
}

/// How many of some trials fall to each outcome, along the last axis of the shape that is drawn.
///
/// ```
/// # use nd4j_api::doctest::*;
/// let dice = Multinomial { trials: 60, p: Array::full([6], 1.0 / 6.0)? };
/// let counts = Array::<i32>::random([2, 6], dice, &mut Rng::new(1))?;
/// assert_eq!(counts.sum_axis(1)?, array![60, 60]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Multinomial<N, P> {
    /// An `i64` from 0 to 10¹⁵. It broadcasts to the axes before the last.
    pub trials: N,
    /// The chance of each outcome, as `f64` along the last axis. They add up to 1, within 10⁻⁶.
    pub p: P,
}

/// Normal vectors, along the last axis of the shape that is drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
#[doc(alias("multivariate_normal", "MultivariateGaussian"))]
pub struct MultivariateNormal<M, C> {
    /// Finite.
    pub mean: M,
    /// One symmetric matrix with no negative eigenvalue, within rounding. It may be singular.
    pub covariance: C,
}

/// A row gives the bounds, and then each parameter's field, name and rule.
macro_rules! families {
    ($($type:ident<$($param:ident: $of:ty),+> of $class:ident: $($field:tt $name:literal $rule:ident),+ => $make:expr;)*) => {$(
        impl<T: $class, $($param: DistributionParameter<$of>),+> Distribution<T> for $type<$($param),+> {}
        impl<T: $class, $($param: DistributionParameter<$of>),+> Checked<T> for $type<$($param),+> {
            fn sampler(&self) -> Result<Sampler> {
                Ok($make(vec![$(checked(&self.$field, $name, $rule)?),+]))
            }
        }
    )*};
}

fn each(family: Family) -> impl Fn(Vec<NdArray<f64, Reference>>) -> Sampler {
    move |parameters| Sampler::Each(family, parameters)
}

families! {
    Gamma<K: T, S: T> of Float: shape "shape" NOT_NEGATIVE, scale "scale" NOT_NEGATIVE => each(Family::Gamma);
    Beta<A: T, B: T> of Float: a "shape" POSITIVE, b "shape" POSITIVE => each(Family::Beta);
    Exponential<S: T> of Float: scale "scale" NOT_NEGATIVE => each(Family::Exponential);
    StudentT<D: T> of Float: 0 "number of degrees of freedom" POSITIVE => each(Family::StudentT);
    Poisson<M: f64> of RealNumber: 0 "mean" MEAN => each(Family::Poisson);
    Binomial<N: i64, P: f64> of RealNumber: trials "number of trials" COUNT, p "probability" CHANCE => each(Family::Binomial);
    Multinomial<N: i64, P: f64> of RealNumber: trials "number of trials" COUNT, p "probability" CHANCE => Sampler::Multinomial;
    MultivariateNormal<M: T, C: T> of Float: mean "mean" FINITE, covariance "covariance" FINITE
        => |parameters| Sampler::Normals(parameters, T::EPSILON.cast());
}
