//! Complex functions that keep their accuracy where the textbook formulas overflow or cancel.
//!
//! The inverse functions use Kahan's products of square roots, which put each branch cut on the
//! side that the sign of a zero says.

use num_complex::Complex;
use num_traits::{Float, FloatConst};

fn number<F: Float>(value: f64) -> F {
    F::from(value).unwrap_or_else(F::nan)
}

fn is_finite<F: Float>(z: Complex<F>) -> bool {
    z.re.is_finite() && z.im.is_finite()
}

fn times_i<F: Float>(z: Complex<F>) -> Complex<F> {
    Complex::new(-z.im, z.re)
}

fn over_i<F: Float>(z: Complex<F>) -> Complex<F> {
    Complex::new(z.im, -z.re)
}

/// `z` times a power of two, so that its norm is neither subnormal nor near overflow, and that power.
#[inline]
fn tamed<F: Float>(z: Complex<F>) -> (Complex<F>, F) {
    let size = z.re.abs() + z.im.abs();
    let scale = if size > F::max_value() * number(0.5) {
        number(0.25)
    } else if size < F::min_positive_value() / F::epsilon() {
        F::epsilon().powi(-2)
    } else {
        F::one()
    };
    (z.scale(scale), scale)
}

/// Smith's division.
#[inline]
pub(crate) fn divide<F: Float>(a: Complex<F>, b: Complex<F>) -> Complex<F> {
    if b.re.is_zero() && b.im.is_zero() {
        return a.unscale(F::zero());
    }
    let ((a, above), (b, below)) = (tamed(a), tamed(b));
    let (a, b) = if b.re.abs() >= b.im.abs() { (a, b) } else { (over_i(a), over_i(b)) };
    let ratio = b.im / b.re;
    let quotient =
        Complex::new(a.re + a.im * ratio, a.im - a.re * ratio).unscale(b.re + b.im * ratio);
    if above == below { quotient } else { quotient.scale(below / above) }
}

pub(crate) fn sign<F: Float>(z: Complex<F>) -> Complex<F> {
    let unit = |part: F| number::<F>(f64::from(part.is_infinite())).copysign(part);
    let (z, _) = tamed(z);
    match z.norm() {
        size if size.is_zero() => z,
        _ if z.re.is_infinite() != z.im.is_infinite() => Complex::new(unit(z.re), unit(z.im)),
        size => z.unscale(size),
    }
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
    } else if size.is_normal() {
        size.ln()
    } else {
        let (z, scale) = tamed(z);
        z.norm().ln() - scale.ln()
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

/// `factor` · eˣ · `part`, which may be finite though eˣ is not. A factor of 0 always stays.
fn times_exp<F: Float>(factor: F, x: F, part: F) -> F {
    let whole = x.exp();
    if factor.is_zero() {
        factor
    } else if whole.is_finite() {
        whole * part * factor
    } else {
        let root = (x * number(0.25)).exp();
        factor * root * part * root * root * root
    }
}

pub(crate) fn exp<F: Float>(z: Complex<F>) -> Complex<F> {
    if z.re.is_infinite() && !z.im.is_finite() {
        return if z.re < F::zero() { F::zero().into() } else { Complex::new(z.re, F::nan()) };
    }
    let (sin, cos) = z.im.sin_cos();
    Complex::new(times_exp(cos, z.re, F::one()), times_exp(sin, z.re, F::one()))
}

/// `a` · sinh x and `b` · cosh x. A factor of 0 stays, and so does an `x` of 0.
fn hyperbolic<F: Float>(x: F, a: F, b: F) -> (F, F) {
    if x.abs() < number(22.0) {
        return (if x.is_zero() && a.is_nan() { x } else { a * x.sinh() }, b * x.cosh());
    }
    let grown = |factor| times_exp(factor, x.abs(), number(0.5));
    (grown(a * F::one().copysign(x)), grown(b))
}

pub(crate) fn sinh<F: Float>(z: Complex<F>) -> Complex<F> {
    let (sin, cos) = z.im.sin_cos();
    let (re, im) = hyperbolic(z.re, cos, sin);
    Complex::new(if z.re.is_infinite() && re.is_nan() { z.re } else { re }, im)
}

pub(crate) fn cosh<F: Float>(z: Complex<F>) -> Complex<F> {
    let (sin, cos) = z.im.sin_cos();
    let (im, re) = hyperbolic(z.re, sin, cos);
    Complex::new(if z.re.is_infinite() && re.is_nan() { z.re.abs() } else { re }, im)
}

pub(crate) fn sin<F: Float>(z: Complex<F>) -> Complex<F> {
    over_i(sinh(times_i(z)))
}

pub(crate) fn cos<F: Float>(z: Complex<F>) -> Complex<F> {
    cosh(times_i(z))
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
    // Small whole powers are exact where they can be: i² is -1.
    if let Some(count @ ..100) = exponent.re.abs().to_u32().filter(|_| whole) {
        let power = base.powu(count);
        let power = if exponent.re < F::zero() { divide(F::one().into(), power) } else { power };
        // A finite base that is not zero gives NaN only by leaving the range on the way.
        if !(power.re.is_nan() || power.im.is_nan()) || !is_finite(base) || base.norm().is_zero() {
            return power;
        }
    }
    match base.norm().is_zero() && exponent.re > F::zero() {
        true => F::zero().into(),
        false => exp(exponent * log(base)),
    }
}

pub(crate) fn tanh<F: Float>(z: Complex<F>) -> Complex<F> {
    let (sin, cos) = z.im.sin_cos();
    if z.re.abs() > number(22.0) {
        let tail = number::<F>(4.0) * sin * cos * (-(z.re.abs() + z.re.abs())).exp();
        let tail = if z.re.is_infinite() && tail.is_nan() { F::zero() } else { tail };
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

/// The imaginary part of asin z, if z is so large that the roots might overflow.
fn asin_of_large<F: Float>(z: Complex<F>) -> Option<F> {
    (z.norm() > F::epsilon().recip()).then(|| (log(z).re + number::<F>(2.0).ln()).copysign(z.im))
}

pub(crate) fn asin<F: Float>(z: Complex<F>) -> Complex<F> {
    if let Some(im) = asin_of_large(z) {
        return Complex::new(z.re.atan2(z.im.abs()), im);
    }
    let (below, above) = roots(z);
    Complex::new(z.re.atan2((below * above).re), asinh_real((below.conj() * above).im))
}

pub(crate) fn acos<F: Float>(z: Complex<F>) -> Complex<F> {
    if let Some(im) = asin_of_large(z) {
        return Complex::new(z.arg().abs(), -im);
    }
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
        let re =
            if is_finite(z) { divide(F::one().into(), z).re } else { F::zero().copysign(z.re) };
        return Complex::new(re, if z.im.is_nan() { z.im } else { F::FRAC_PI_2().copysign(z.im) });
    }
    let (x, y, one) = (z.re.abs(), z.im, F::one());
    let re = match x == one && y.abs() < F::epsilon() {
        // Beside the pole, y² may underflow.
        true => (F::LN_2() - y.abs().ln()) * number(0.5),
        false => (number::<F>(4.0) * x / ((one - x) * (one - x) + y * y)).ln_1p() * number(0.25),
    };
    Complex::new(re.copysign(z.re), (y + y).atan2((one - x) * (one + x) - y * y) * number(0.5))
}

pub(crate) fn atan<F: Float + FloatConst>(z: Complex<F>) -> Complex<F> {
    over_i(atanh(times_i(z)))
}
