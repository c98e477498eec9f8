//! The functions and statistics that only doubles have.

use std::f64::consts::LN_2;

use nd4j_cpu::prelude::*;
use nd4j_cpu::{Axes, Error, Result, SignedIndex};

use crate::elementwise::{binary, composed, unary};
use crate::number::narrow;
use crate::store::{Store, Stored, named};
use crate::{BooleanTensor, DoubleTensor, IntegerTensor, NumberTensor, Tensor, TensorOperand};

macro_rules! classes {
    ($($(#[$doc:meta])* pub fn $name:ident $java:literal = |$x:ident| $test:expr;)*) => {$(
        $(#[$doc])*
        #[doc(alias = $java)]
        pub fn $name(&self) -> BooleanTensor {
            let $x = self.view();
            $test.into()
        }
    )*};
}

/// Elementwise functions. Outside its domain a function gives NaN or an infinity, never an error.
///
/// ```
/// use keanu_tensor::prelude::*;
///
/// let x = DoubleTensor::from([-2.5, 0.0, 2.5]);
/// assert_eq!(x.round(), [-3.0, 0.0, 3.0].into());
/// assert_eq!(x.log().is_nan(), [true, false, false].into());
/// assert_eq!(x.atan2(0.0)?, [std::f64::consts::PI, 0.0, 0.0].into());
/// # Ok::<(), keanu_tensor::Error>(())
/// ```
impl DoubleTensor {
    unary! {
        /// 1 / x.
        pub fn reciprocal, fn reciprocal_in_place "reciprocalInPlace" = reciprocal, reciprocal_in_place;
        /// The square root.
        pub fn sqrt, fn sqrt_in_place "sqrtInPlace" = sqrt, sqrt_in_place;
        /// The least whole number not below the value.
        pub fn ceil, fn ceil_in_place "ceilInPlace" = ceil, ceil_in_place;
        /// The greatest whole number not above the value.
        pub fn floor, fn floor_in_place "floorInPlace" = floor, floor_in_place;
        /// The nearest whole number. Halves go away from zero, unlike in NumPy.
        pub fn round, fn round_in_place "roundInPlace" = round_away, round_away_in_place;
        /// eˣ.
        pub fn exp, fn exp_in_place "expInPlace" = exp, exp_in_place;
        /// 2ˣ.
        pub fn exp2, fn exp2_in_place "exp2InPlace" = exp2, exp2_in_place;
        /// eˣ - 1, accurate near 0.
        pub fn exp_m1 "expM1", fn exp_m1_in_place "expM1InPlace" = expm1, expm1_in_place;
        /// The natural logarithm.
        pub fn log, fn log_in_place "logInPlace" = log, log_in_place;
        /// The logarithm to base 2.
        pub fn log2, fn log2_in_place "log2InPlace" = log2, log2_in_place;
        /// The logarithm to base 10.
        pub fn log10, fn log10_in_place "log10InPlace" = log10, log10_in_place;
        /// log(1 + x), accurate near 0.
        pub fn log1p, fn log1p_in_place "log1pInPlace" = log1p, log1p_in_place;
        /// 1 / (1 + e⁻ˣ).
        pub fn sigmoid, fn sigmoid_in_place "sigmoidInPlace" = sigmoid, sigmoid_in_place;
        /// The sine.
        pub fn sin, fn sin_in_place "sinInPlace" = sin, sin_in_place;
        /// The cosine.
        pub fn cos, fn cos_in_place "cosInPlace" = cos, cos_in_place;
        /// The tangent.
        pub fn tan, fn tan_in_place "tanInPlace" = tan, tan_in_place;
        /// The inverse sine.
        pub fn asin, fn asin_in_place "asinInPlace" = asin, asin_in_place;
        /// The inverse cosine.
        pub fn acos, fn acos_in_place "acosInPlace" = acos, acos_in_place;
        /// The inverse tangent.
        pub fn atan, fn atan_in_place "atanInPlace" = atan, atan_in_place;
        /// The hyperbolic sine.
        pub fn sinh, fn sinh_in_place "sinhInPlace" = sinh, sinh_in_place;
        /// The hyperbolic cosine.
        pub fn cosh, fn cosh_in_place "coshInPlace" = cosh, cosh_in_place;
        /// The hyperbolic tangent.
        pub fn tanh, fn tanh_in_place "tanhInPlace" = tanh, tanh_in_place;
        /// The inverse hyperbolic sine.
        pub fn asinh, fn asinh_in_place "asinhInPlace" = asinh, asinh_in_place;
        /// The inverse hyperbolic cosine.
        pub fn acosh, fn acosh_in_place "acoshInPlace" = acosh, acosh_in_place;
        /// The inverse hyperbolic tangent.
        pub fn atanh, fn atanh_in_place "atanhInPlace" = atanh, atanh_in_place;
        /// log |Γ(x)|.
        pub fn log_gamma "logGamma", fn log_gamma_in_place "logGammaInPlace" = lgamma, lgamma_in_place;
        /// The derivative of log Γ(x).
        pub fn digamma, fn digamma_in_place "digammaInPlace" = digamma, digamma_in_place;
        /// The second derivative of log Γ(x).
        pub fn trigamma, fn trigamma_in_place "trigammaInPlace" = trigamma, trigamma_in_place;
    }

    binary! {
        /// log(eᵃ + eᵇ), without overflow.
        pub fn log_add_exp "logAddExp", fn log_add_exp_in_place "logAddExpInPlace"
            = Elementwise::logaddexp, ElementwiseMut::logaddexp_in_place;
    }

    composed! {
        /// The angle of each point (x, `y`), where this tensor is x: the reverse of `f64::atan2`.
        pub fn atan2, fn atan2_in_place "atan2InPlace"
        (x, y: impl TensorOperand<Self>) "The shapes do not broadcast." {
            y.side().view().atan2(x.view()).map(Self::from)
        }
        /// log₂(2ᵃ + 2ᵇ), without overflow.
        pub fn log_add_exp2 "logAddExp2", fn log_add_exp2_in_place "logAddExp2InPlace"
        (this, other: impl TensorOperand<Self>) "The shapes do not broadcast." {
            let larger = this.maximum(other.to_tensor())?;
            let smaller = this.minimum(other)?;
            // Equal infinities have no difference.
            let gap: Self = smaller.elementwise_equals(&larger)?.set_if(0.0, &smaller - &larger)?;
            Ok(gap.exp2().log1p() / LN_2 + larger)
        }
        /// `y` × log x, where this tensor is x; 0 where `y` is 0, whatever x is.
        pub fn safe_log_times "safeLogTimes", fn safe_log_times_in_place "safeLogTimesInPlace"
        (x, y: impl TensorOperand<Self>) "The shapes do not broadcast." {
            y.to_tensor().elementwise_equals(0.0)?.set_if(0.0, x.log().times(y)?)
        }
        /// `value` in place of each NaN.
        pub fn replace_nan "replaceNaN", fn replace_nan_in_place "replaceNaNInPlace"
        (this, value: impl TensorOperand<Self>) "The shapes do not broadcast." {
            this.is_nan().set_if(value, this)
        }
    }

    classes! {
        /// Where the elements are NaN.
        pub fn is_nan "isNaN" = |x| x.is_nan();
        /// Where the elements are not NaN.
        pub fn not_nan "notNaN" = |x| !x.is_nan();
        /// Where the elements are neither infinite nor NaN.
        pub fn is_finite "isFinite" = |x| x.is_finite();
        /// Where the elements are ∞ or -∞.
        pub fn is_infinite "isInfinite" = |x| x.is_infinite();
        /// Where the elements are ∞.
        pub fn is_positive_infinity "isPositiveInfinity" = |x| x.is_infinite() & !x.signbit();
        /// Where the elements are -∞.
        pub fn is_negative_infinity "isNegativeInfinity" = |x| x.is_infinite() & x.signbit();
    }
}

/// Ranges and statistics.
///
/// ```
/// use keanu_tensor::prelude::*;
///
/// let x = DoubleTensor::linspace(1.0, 5.0, 3)?;
/// assert_eq!((x.average(), x.standard_deviation()), (3.0, 2.0));
/// assert_eq!(x.standardize(), [-1.0, 0.0, 1.0].into());
/// # Ok::<(), keanu_tensor::Error>(())
/// ```
impl DoubleTensor {
    /// `len` evenly spaced values from `start` to `end`, both included.
    ///
    /// # Errors
    /// The result is too large to allocate.
    pub fn linspace(start: f64, end: f64, len: usize) -> Result<Self> {
        Array::linspace(start, end, len).map(Self::from)
    }

    /// The mean of all the elements; NaN if there are none.
    #[doc(alias = "mean")]
    #[inline]
    pub fn average(&self) -> f64 {
        self.view().mean()
    }

    /// The means over `axes`, which go.
    ///
    /// # Errors
    /// An axis does not exist, or is repeated.
    pub fn mean_axis(&self, axes: impl Axes) -> Result<Self> {
        self.view().mean_axis(axes).map(Self::from)
    }

    /// The deviation of all the elements, with the divisor n - 1: NaN for fewer than two.
    #[doc(alias = "standardDeviation")]
    pub fn standard_deviation(&self) -> f64 {
        self.view().std(1.0)
    }

    /// The elements less their [`average`](Self::average), over their
    /// [`standard_deviation`](Self::standard_deviation). Both are of the whole tensor.
    #[must_use = "this returns a new tensor"]
    pub fn standardize(&self) -> Self {
        (self - self.average()) / self.standard_deviation()
    }

    /// [`standardize`](Self::standardize), in place.
    #[doc(alias = "standardizeInPlace")]
    pub fn standardize_in_place(&mut self) -> &mut Self {
        let (average, deviation) = (self.average(), self.standard_deviation());
        *self -= average;
        *self /= deviation;
        self
    }
}

macro_rules! ignoring_nan {
    ($(pub fn $name:ident $java:literal, fn $name_axis:ident = $which:literal, $extreme:ident, $worst:expr;)*) => {
        /// The positions of extremes, passing over NaN.
        impl DoubleTensor {$(
            #[doc = concat!("The flat index of the first ", $which, " element that is not NaN.")]
            ///
            /// # Errors
            /// There is no such element.
            #[doc(alias = $java)]
            pub fn $name(&self) -> Result<usize> {
                let hits = self.hits(.., $worst, |x| x.$extreme(Keep(..)));
                named(stringify!($name), hits.and_then(|hits| hits.argmax()))
            }

            #[doc = concat!("[`", stringify!($name), "`](Self::", stringify!($name), ") along `axis`, which goes.")]
            ///
            /// # Errors
            /// The axis does not exist, a lane along it holds nothing but NaN, or a position is
            /// beyond `i32`.
            pub fn $name_axis(&self, axis: impl SignedIndex) -> Result<IntegerTensor> {
                let hits = self.hits([axis], $worst, |x| x.$extreme(Keep([axis])));
                named(stringify!($name_axis), hits.and_then(|hits| narrow(hits.argmax_axis([axis])?)))
            }
        )*}
    };
}
ignoring_nan! {
    pub fn nan_arg_max "nanArgMax", fn nan_arg_max_axis = "greatest", max_axis, f64::NEG_INFINITY;
    pub fn nan_arg_min "nanArgMin", fn nan_arg_min_axis = "least", min_axis, f64::INFINITY;
}

impl DoubleTensor {
    /// Where the elements equal their `extreme` over `axes`, for which NaN counts as `worst`.
    fn hits(
        &self,
        axes: impl Axes,
        worst: f64,
        extreme: impl FnOnce(Expr<'_, f64, Cpu>) -> Result<Array<f64>>,
    ) -> Result<Array<bool>> {
        let hits = self.view().equal(extreme(self.expr().is_nan().select(worst, self.view()))?)?;
        if !hits.any_axis(axes)?.all() {
            return Err(Error::shape("hits", self.shape(), "there is only NaN to choose from"));
        }
        Ok(hits)
    }
}
