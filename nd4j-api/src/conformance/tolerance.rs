//! How close a backend's result must come to the reference's.

use nd4j_buffer::{Complex64, DataType, Scalar};

use crate::backend::MapOp;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Tolerance {
    /// The same value and the same sign of zero. Any NaN matches any other.
    Identical,
    /// The same value.
    Equal,
    /// Within this many epsilons of the value's magnitude, or as many subnormal steps.
    Relative(f64),
    /// Within this many epsilons of the value's magnitude or of 1, for results that cancel.
    Absolute(f64),
}

impl Tolerance {
    /// The bound for a function: the reference may itself be off by a few units, as may the backend.
    pub(super) fn of(op: MapOp, dtype: DataType) -> Self {
        use MapOp::*;
        match op {
            _ if dtype.is_complex() => Self::Absolute(if op == Pow { 128.0 } else { 16.0 }),
            Lgamma | Digamma | Trigamma | LogAddExp => Self::Absolute(64.0),
            Erfc | Gamma | Erfinv | Erfcx | Ndtr | LogNdtr | Ndtri | Logit => Self::Relative(32.0),
            I0 | I1 | I0e | I1e | Xlogy | Xlog1py => Self::Relative(32.0),
            Betaln | Gammainc | Gammaincc => Self::Absolute(1024.0),
            Pow | Atan2 | Hypot | Cbrt | Arg | Exp | Exp2 | Expm1 | Log | Log2 | Log10 | Log1p
            | Sin | Cos | Tan | Asin | Acos | Atan | Sinh | Cosh | Tanh | Asinh | Acosh | Atanh
            | Sigmoid | Erf => Self::Relative(6.0),
            _ => Self::Identical,
        }
    }

    pub(super) fn admits(self, dtype: DataType, got: Scalar, want: Scalar) -> bool {
        let (got, want) = match (got, want) {
            (Scalar::Float(got), Scalar::Float(want)) => {
                (Complex64::from(got), Complex64::from(want))
            }
            (Scalar::Complex(got), Scalar::Complex(want)) => (got, want),
            _ => return got == want,
        };
        let (epsilon, smallest) = match dtype.real() {
            DataType::F16 => (2_f64.powi(-10), 2_f64.powi(-24)),
            DataType::BF16 => (2_f64.powi(-7), 2_f64.powi(-133)),
            DataType::F32 => (f32::EPSILON.into(), f32::from_bits(1).into()),
            _ => (f64::EPSILON, f64::from_bits(1)),
        };
        // Halves are computed in `f32`, so only their last rounding can differ.
        let units = |count: f64| if dtype.is_half() { 1.0 } else { count };
        match self {
            _ if dtype.is_complex() && !want.is_finite() => !got.is_finite(),
            _ if want.is_nan() => got.is_nan(),
            Self::Identical if !dtype.is_complex() => got.re.to_bits() == want.re.to_bits(),
            Self::Relative(count) if want.is_finite() => {
                (got - want).norm() <= units(count) * (epsilon * want.norm()).max(smallest)
            }
            Self::Absolute(count) if want.is_finite() => {
                (got - want).norm() <= units(count) * epsilon * want.norm().max(1.0)
            }
            _ => got == want,
        }
    }
}
