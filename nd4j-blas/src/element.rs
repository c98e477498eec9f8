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

/// The power of two at or below a positive, finite `magnitude`, but no subnormal one.
pub(crate) fn power_of_two(magnitude: f64) -> f64 {
    const EXPONENT: u64 = f64::INFINITY.to_bits();
    f64::from_bits(magnitude.to_bits() & EXPONENT).max(f64::MIN_POSITIVE)
}
