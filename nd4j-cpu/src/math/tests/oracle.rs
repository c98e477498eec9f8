//! Reference values, the error against them, and the arguments worth trying.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_2, FRAC_PI_4, LN_2, PI, SQRT_2};
use std::fmt::Debug;

use fastrand::Rng;

use crate::VectorLevel;
use crate::math::MapOp::{self, *};
use crate::math::register::Element;
use crate::math::{DataType, RunFn, kernel};

pub(super) trait Real: Element + Debug {
    fn kernel(function: MapOp, level: VectorLevel) -> Option<RunFn>;
    /// The float `steps` places further from zero.
    fn step(self, steps: i8) -> Self;
    fn any_bits(rng: &mut Rng) -> Self;

    /// [`ulps_from`](Self::ulps_from), except where `logaddexp` adds to a `greater` operand that is negative.
    /// The two terms may then cancel, so the last place is that of the operand, if it is larger.
    fn error(self, function: MapOp, greater: f64, want: f64) -> f64 {
        if function == LogAddExp && -greater > want.abs() {
            let binade =
                f64::from_bits(greater.to_bits() & f64::INFINITY.to_bits()).max(Self::MIN_POSITIVE);
            let error = (self.into() - want).abs() / binade * (1_u64 << Self::FRACTION_BITS) as f64;
            return if error.is_nan() { f64::INFINITY } else { error };
        }
        self.ulps_from(want)
    }

    /// The error in units of `want`'s last place. It is infinite for a wrong sign, even of zero, or
    /// a wrong NaN or infinity.
    fn ulps_from(self, want: f64) -> f64 {
        let (got, rounded): (f64, f64) = (self.into(), Self::nearest(want).into());
        if !got.is_finite() || !rounded.is_finite() {
            let agree = got == rounded || (got.is_nan() && want.is_nan());
            return if agree { 0.0 } else { f64::INFINITY };
        }
        if got.is_sign_negative() != want.is_sign_negative() {
            return f64::INFINITY;
        }
        let binade = f64::from_bits(want.to_bits() & f64::INFINITY.to_bits());
        (got - want).abs() / binade.max(Self::MIN_POSITIVE) * (1_u64 << Self::FRACTION_BITS) as f64
    }
}

macro_rules! real {
    ($real:ident, $bits:ident, $dtype:ident) => {
        impl Real for $real {
            fn kernel(function: MapOp, level: VectorLevel) -> Option<RunFn> {
                kernel(function, DataType::$dtype, level)
            }

            fn step(self, steps: i8) -> Self {
                Self::from_bits(self.to_bits().wrapping_add_signed(steps.into()))
            }

            fn any_bits(rng: &mut Rng) -> Self {
                Self::from_bits(rng.$bits(..))
            }
        }
    };
}

real!(f32, u32, F32);
real!(f64, u64, F64);

pub(super) fn reference(function: MapOp, a: f64, b: f64) -> f64 {
    match function {
        Exp => a.exp(),
        Exp2 => a.exp2(),
        Expm1 => a.exp_m1(),
        Log => a.ln(),
        Log2 => a.log2(),
        Log10 => a.log10(),
        Log1p => a.ln_1p(),
        LogAddExp if a == b => a + LN_2,
        LogAddExp if a < b => reference(function, b, a),
        // A difference this large has lost bits that its exponential shows.
        LogAddExp if a.abs() < 1.0 && b < -1.0 => a + (b.exp() * (-a).exp()).ln_1p(),
        LogAddExp => a + (b - a).exp().ln_1p(),
        // C libraries disagree about signalling NaNs, which the kernels treat as quiet ones.
        Pow if a == 1.0 || b == 0.0 => 1.0,
        Pow => a.powf(b),
        Cbrt => libm::cbrt(a),
        Rem => a % b,
        Remainder => match a % b {
            0.0 => 0_f64.copysign(b),
            left if (left < 0.0) != (b < 0.0) => left + b,
            left => left,
        },
        Sin => a.sin(),
        Cos => a.cos(),
        Tan => a.tan(),
        Asin => a.asin(),
        Acos => a.acos(),
        Atan => a.atan(),
        Atan2 => a.atan2(b),
        Sinh => a.sinh(),
        Cosh => a.cosh(),
        Tanh => a.tanh(),
        Asinh => libm::asinh(a),
        Acosh if a < 1.0 => f64::NAN,
        Acosh => libm::acosh(a),
        Atanh => libm::atanh(a),
        Sigmoid if a < 0.0 => a.exp() / (1.0 + a.exp()),
        Sigmoid => 1.0 / (1.0 + (-a).exp()),
        Erf => libm::erf(a),
        Erfc => pxfm::f_erfc(a),
        Erfinv => pxfm::f_erfinv(a),
        Ndtri if a == 0.5 => 0.0,
        Ndtri => -SQRT_2 * pxfm::f_erfcinv(2.0 * a),
        Lgamma => libm::lgamma(a),
        Digamma => pxfm::f_digamma(a),
        _ => unreachable!("{function:?} has no vector kernel"),
    }
}

/// Special values and the places where an algorithm changes course, with their neighbours.
pub(super) fn edge_points<T: Real>(function: MapOp) -> Vec<(T, T)> {
    let around = |values: &[f64], reach: i8| -> Vec<T> {
        let signed = values.iter().flat_map(|&x| [x, -x]);
        signed.flat_map(|x| (-reach..=reach).map(move |steps| T::nearest(x).step(steps))).collect()
    };
    let last_odd = (2_u64 << T::FRACTION_BITS) as f64 - 1.0;
    let mut values =
        vec![0.0, T::MIN_POSITIVE, 0.5, 1.0, 2.0, 3.0, last_odd, T::MAX, f64::INFINITY];
    if function.arity() == 2 {
        let values = around(&values, 1);
        return values.iter().flat_map(|&a| values.iter().map(move |&b| (a, b))).collect();
    }
    values.extend([FRAC_1_SQRT_2, SQRT_2, FRAC_PI_4, FRAC_PI_2, PI, LN_2 / 2.0, T::MAX.sqrt()]);
    values.extend([
        4.0, 5.0, 6.0, 7.0, 8.0, 20.0, 40.0, 86.0, 88.5, 89.0, 100.0, 708.0, 131_072.0, 1e12, 1e18,
    ]);
    values.extend([1.461_632_144_968_362_2, 9.2, 10.0, 11.0, 26.5, 27.2, 28.0]);
    values.extend([2.28e-4, 2.281e-4, 0.999_543, 0.999_544, 0.999_771, 0.999_772]);
    let least = T::BIAS + f64::from(T::FRACTION_BITS);
    for exponent in [T::BIAS - 1.5, T::BIAS, T::BIAS + 0.9, T::BIAS + 2.1, least, 1.5 * T::BIAS] {
        values.extend([exponent, exponent * LN_2]);
    }
    around(&values, 2).into_iter().map(|a| (a, a)).collect()
}

/// Arguments from the whole domain, crowded where the errors are largest.
pub(super) fn random_points<T: Real>(function: MapOp, len: usize, rng: &mut Rng) -> Vec<(T, T)> {
    let point = |_| {
        let a = random_argument::<T>(rng);
        let b = match (function, rng.u8(..4)) {
            (Pow, 0) => T::nearest(rng.i32(-40..40).into()),
            // An exponent that puts the result anywhere in range.
            (Pow, 1 | 2) => {
                let b = T::nearest(uniform(rng, 1.2 * T::BIAS) / a.into().abs().log2());
                return (T::nearest(a.into().abs()), b);
            }
            _ => random_argument(rng),
        };
        (a, b)
    };
    (0..len).map(point).collect()
}

fn random_argument<T: Real>(rng: &mut Rng) -> T {
    T::nearest(match rng.u8(..9) {
        0 => return T::any_bits(rng),
        1 => uniform(rng, 1.0),
        2 => uniform(rng, 2.0),
        3 => uniform(rng, 8.0),
        4 => uniform(rng, 1.2 * T::BIAS),
        5 => uniform(rng, 1.0) * uniform(rng, 45.0).exp2(),
        6 => (1.0 + uniform(rng, 1.0) * (-50.0 * rng.f64()).exp2()).copysign(uniform(rng, 1.0)),
        7 => (42.0 * rng.f64()).exp2().round() * FRAC_PI_2,
        _ => uniform(rng, 4.0) * T::MIN_POSITIVE * (-20.0 * rng.f64()).exp2(),
    })
}

/// Uniform between `-size` and `size`, with every bit of the significand random.
fn uniform(rng: &mut Rng, size: f64) -> f64 {
    rng.i64(..) as f64 / i64::MAX as f64 * size
}
