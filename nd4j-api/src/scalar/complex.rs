//! Complex functions that keep their accuracy where the textbook formulas overflow or cancel.
//!
//! The inverse functions use Kahan's products of square roots, which put each branch cut on the
//! side that the sign of a zero says.

use num_complex::Complex;
use num_traits::{Float, FloatConst};

fn number<F: Float>(value: f64) -> F {
    F::from(value).unwrap_or_else(F::nan)
}

fn times_i<F: Float>(z: Complex<F>) -> Complex<F> {
    Complex::new(-z.im, z.re)
}

fn over_i<F: Float>(z: Complex<F>) -> Complex<F> {
    Complex::new(z.im, -z.re)
}

/// Smith's division.
#[inline]
pub(crate) fn divide<F: Float>(a: Complex<F>, b: Complex<F>) -> Complex<F> {
    if b.re.is_zero() && b.im.is_zero() {
        return a.unscale(F::zero());
    }
    let (a, b) = if b.re.abs() >= b.im.abs() { (a, b) } else { (over_i(a), over_i(b)) };
    let ratio = b.im / b.re;
    Complex::new(a.re + a.im * ratio, a.im - a.re * ratio).unscale(b.re + b.im * ratio)
}

pub(crate) fn sign<F: Float>(z: Complex<F>) -> Complex<F> {
    let size = z.norm();
    if size.is_zero() { z } else { z.unscale(size) }
}

pub(crate) fn sqrt<F: Float>(z: Complex<F>) -> Complex<F> {
    if z.im.is_infinite() {
        return Complex::new(F::infinity(), z.im);
    }
    let largest = z.re.abs().max(z.im.abs());
    if z.re.is_zero() && z.im.is_zero() {
        return Complex::new(F::zero(), z.im);
    }
    // Scaling by an even power of two keeps the sum below from overflowing or going subnormal.
    let scale: F = if largest > F::one() { number(0.5) } else { F::epsilon().recip() };
    let (scaled, half) = (z.scale(scale * scale), number::<F>(0.5));
    let major = ((scaled.re.abs() + scaled.norm()) * half).sqrt() / scale;
    let minor = z.im.abs() / (major + major);
    let (re, im) = if z.re >= F::zero() { (major, minor) } else { (minor, major) };
    Complex::new(re, im.copysign(z.im))
}

pub(crate) fn log<F: Float>(z: Complex<F>) -> Complex<F> {
    let (size, two) = (z.norm(), number::<F>(2.0));
    let re = if size > two.recip() && size < two {
        let (major, minor) = (z.re.abs().max(z.im.abs()), z.re.abs().min(z.im.abs()));
        ((major - F::one()) * (major + F::one()) + minor * minor).ln_1p() / two
    } else if size.is_infinite() {
        z.unscale(two).norm().ln() + two.ln()
    } else {
        size.ln()
    };
    Complex::new(re, z.arg())
}

pub(crate) fn log1p<F: Float>(z: Complex<F>) -> Complex<F> {
    let (moved, two) = (z + F::one(), number::<F>(2.0));
    if z.norm() < two.recip() {
        Complex::new((z.re * (two + z.re) + z.im * z.im).ln_1p() / two, moved.arg())
    } else {
        log(moved)
    }
}

pub(crate) fn exp<F: Float>(z: Complex<F>) -> Complex<F> {
    // A real argument keeps its zero even when the result overflows.
    if z.im.is_zero() { Complex::new(z.re.exp(), z.im) } else { z.exp() }
}

pub(crate) fn expm1<F: Float>(z: Complex<F>) -> Complex<F> {
    if z.re.abs() > F::one() {
        return exp(z) - F::one();
    }
    let sine = (z.im * number(0.5)).sin();
    Complex::new(z.re.exp_m1() * z.im.cos() - (sine + sine) * sine, z.re.exp() * z.im.sin())
}

pub(crate) fn pow<F: Float>(base: Complex<F>, exponent: Complex<F>) -> Complex<F> {
    let whole = exponent.im.is_zero() && exponent.re.fract().is_zero();
    match exponent.re.abs().to_u32() {
        // Small whole powers are exact where they can be: i² is -1.
        Some(count @ ..100) if whole => {
            let power = base.powu(count);
            if exponent.re < F::zero() { divide(F::one().into(), power) } else { power }
        }
        _ if base.norm().is_zero() && exponent.re > F::zero() => F::zero().into(),
        _ => exp(exponent * log(base)),
    }
}

pub(crate) fn tanh<F: Float>(z: Complex<F>) -> Complex<F> {
    let (sin, cos) = z.im.sin_cos();
    if z.re.abs() > number(22.0) {
        let tail = number::<F>(4.0) * sin * cos * (-(z.re.abs() + z.re.abs())).exp();
        return Complex::new(F::one().copysign(z.re), tail);
    }
    let sinh = z.re.sinh();
    Complex::new(sinh * z.re.cosh(), sin * cos).unscale(sinh * sinh + cos * cos)
}

pub(crate) fn tan<F: Float>(z: Complex<F>) -> Complex<F> {
    over_i(tanh(times_i(z)))
}

fn asinh_real<F: Float>(x: F) -> F {
    number(libm::asinh(x.to_f64().unwrap_or(f64::NAN)))
}

/// √(1 - z) and √(1 + z).
fn roots<F: Float>(z: Complex<F>) -> (Complex<F>, Complex<F>) {
    (sqrt(Complex::new(F::one() - z.re, -z.im)), sqrt(z + F::one()))
}

pub(crate) fn asin<F: Float>(z: Complex<F>) -> Complex<F> {
    let (below, above) = roots(z);
    Complex::new(z.re.atan2((below * above).re), asinh_real((below.conj() * above).im))
}

pub(crate) fn acos<F: Float>(z: Complex<F>) -> Complex<F> {
    let (below, above) = roots(z);
    let half = below.re.atan2(above.re);
    Complex::new(half + half, asinh_real((above.conj() * below).im))
}

pub(crate) fn asinh<F: Float>(z: Complex<F>) -> Complex<F> {
    over_i(asin(times_i(z)))
}

pub(crate) fn acosh<F: Float>(z: Complex<F>) -> Complex<F> {
    let angle = acos(z);
    Complex::new(angle.im.abs(), angle.re.copysign(z.im))
}

pub(crate) fn atanh<F: Float + FloatConst>(z: Complex<F>) -> Complex<F> {
    if z.norm() > F::epsilon().recip() {
        return Complex::new(divide(F::one().into(), z).re, F::FRAC_PI_2().copysign(z.im));
    }
    let (x, y, one) = (z.re.abs(), z.im, F::one());
    let re = (number::<F>(4.0) * x / ((one - x) * (one - x) + y * y)).ln_1p() * number(0.25);
    Complex::new(re.copysign(z.re), (y + y).atan2((one - x) * (one + x) - y * y) * number(0.5))
}

pub(crate) fn atan<F: Float + FloatConst>(z: Complex<F>) -> Complex<F> {
    over_i(atanh(times_i(z)))
}
