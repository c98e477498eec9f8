//! The four element types, and the scalar arithmetic that is the same for all of them.
//!
//! Magnitudes are `f64` whatever the type. The casts vanish in an optimised build.

use nd4j_api::{ComplexNumber, Inexact};
use nd4j_buffer::{Complex32, Complex64, Element};

use crate::provider::{Routines, Table};

/// `f32`, `f64`, [`Complex32`] and [`Complex64`]. The trait is sealed.
#[diagnostic::on_unimplemented(
    note = "linear algebra needs `f32`, `f64` or a complex type: call `.cast::<f64>()` first"
)]
pub trait BlasElement: Inexact + Sealed {
    /// The complex type of the same precision, which general eigenvalues have.
    type Complex: BlasElement + ComplexNumber;
}

pub trait Sealed: Sized + 'static {
    /// This type's column of `table`.
    #[doc(hidden)]
    fn routines(table: &Table) -> Routines<Self>;
}

macro_rules! elements {
    ($($T:ty: $column:ident, $Complex:ty;)*) => {$(
        impl BlasElement for $T {
            type Complex = $Complex;
        }

        impl Sealed for $T {
            fn routines(table: &Table) -> Routines<Self> {
                Routines(table.$column)
            }
        }
    )*};
}

elements! {
    f32: s, Complex32;
    f64: d, Complex64;
    Complex32: c, Complex32;
    Complex64: z, Complex64;
}

#[inline(always)]
pub(crate) const fn is_complex<T: BlasElement>() -> bool {
    size_of::<T>() > size_of::<T::Real>()
}

/// The distance from 1 to the next number.
pub(crate) const fn epsilon<T: BlasElement>() -> f64 {
    if size_of::<T::Real>() == size_of::<f32>() { f32::EPSILON as f64 } else { f64::EPSILON }
}

/// The exponent of the least power of two that overflows.
pub(crate) const fn max_exponent<T: BlasElement>() -> i32 {
    if size_of::<T::Real>() == size_of::<f32>() { f32::MAX_EXP } else { f64::MAX_EXP }
}

/// The least positive number that has full precision.
pub(crate) const fn min_positive<T: BlasElement>() -> f64 {
    let single = size_of::<T::Real>() == size_of::<f32>();
    if single { f32::MIN_POSITIVE as f64 } else { f64::MIN_POSITIVE }
}

#[inline(always)]
pub(crate) fn conj<T: BlasElement>(x: T) -> T {
    if is_complex::<T>() { x.cast::<Complex64>().conj().cast() } else { x }
}

#[inline(always)]
pub(crate) fn conj_if<T: BlasElement>(wanted: bool, x: T) -> T {
    if wanted { conj(x) } else { x }
}

/// `x` without its imaginary part.
#[inline(always)]
pub(crate) fn real_part<T: BlasElement>(x: T) -> T {
    x.cast::<T::Real>().cast()
}

#[inline(always)]
pub(crate) fn abs<T: BlasElement>(x: T) -> f64 {
    if is_complex::<T>() { x.cast::<Complex64>().norm() } else { x.cast::<f64>().abs() }
}

/// `|re| + |im|`, BLAS's cheap magnitude.
#[inline(always)]
pub(crate) fn abs1<T: BlasElement>(x: T) -> f64 {
    if is_complex::<T>() { x.cast::<Complex64>().l1_norm() } else { abs(x) }
}

#[inline(always)]
pub(crate) fn is_finite<T: BlasElement>(x: T) -> bool {
    x.cast::<Complex64>().is_finite()
}

/// `x` times a real number.
#[inline(always)]
pub(crate) fn scale<T: BlasElement>(x: T, factor: f64) -> T {
    (x.cast::<Complex64>() * factor).cast()
}

/// `x` divided by a real number, whose reciprocal may overflow.
#[inline(always)]
pub(crate) fn unscale<T: BlasElement>(x: T, divisor: f64) -> T {
    (x.cast::<Complex64>() / divisor).cast()
}

/// `x / |x|`, or 1 for 0.
#[inline(always)]
pub(crate) fn phase<T: BlasElement>(x: T) -> T {
    match x {
        _ if x == T::ZERO => T::ONE,
        _ if is_complex::<T>() => unscale(x, abs(x)),
        _ => x.cast::<f64>().signum().cast(),
    }
}

/// The [`exponent`] of 0, which is far below any other.
pub(crate) const NO_EXPONENT: i32 = -1 << 20;

const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
const BIAS: i32 = f64::MAX_EXP - 1;

/// `⌊log₂⌋` of the larger part of a finite `x`.
#[inline(always)]
pub(crate) fn exponent<T: BlasElement>(x: T) -> i32 {
    let Complex64 { re, im } = x.cast();
    let bits = re.abs().to_bits().max(im.abs().to_bits());
    match bits >> FRACTION_BITS {
        0 if bits == 0 => NO_EXPONENT,
        0 => bits.ilog2() as i32 + 1 - BIAS - FRACTION_BITS as i32,
        biased => biased as i32 - BIAS,
    }
}

/// `x` times `2^exponent`, which may itself be out of range.
#[inline(always)]
pub(crate) fn shift<T: BlasElement>(x: T, exponent: i32) -> T {
    let power = |exponent: i32| f64::from_bits(((exponent + BIAS) as u64) << FRACTION_BITS);
    if exponent.abs() < BIAS {
        return scale(x, power(exponent));
    }
    let exponent = exponent.clamp(-3000, 3000);
    let third = power(exponent / 3);
    (x.cast::<Complex64>() * third * third * power(exponent - exponent / 3 * 2)).cast()
}

/// The power of two at or below a positive, finite `magnitude`, but no subnormal one.
pub(crate) fn power_of_two(magnitude: f64) -> f64 {
    const EXPONENT: u64 = f64::INFINITY.to_bits();
    f64::from_bits(magnitude.to_bits() & EXPONENT).max(f64::MIN_POSITIVE)
}
