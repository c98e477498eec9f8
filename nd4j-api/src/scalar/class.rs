//! The classes of element type that operations accept. All are sealed, through [`Element`].

use std::ops::{Add, Div, Mul, Neg, Sub};

use nd4j_buffer::{Complex, Element, bf16, f16};

use super::complex::divide;

/// Every element type but `bool`.
#[diagnostic::on_unimplemented(
    note = "arithmetic needs numbers: `cast` an array of `bool` first",
    note = "to count where it holds, call `count_nonzero`"
)]
pub trait Number:
    Element + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self>
{
    /// The type of a magnitude: the component of a complex type, and otherwise `Self`.
    type Real: RealNumber;

    /// A constant in this type, as [`Element::cast`] converts it: `x * T::of(0.5)`.
    #[inline(always)]
    #[doc(alias("from_f64", "constant", "lit"))]
    fn of(value: f64) -> Self {
        value.cast()
    }

    /// The sum, as arrays compute it: integers wrap.
    fn plus(self, other: Self) -> Self;
    /// The difference, as arrays compute it: integers wrap.
    fn minus(self, other: Self) -> Self;
    /// The product, as arrays compute it: integers wrap.
    fn times(self, other: Self) -> Self;
    /// The quotient, as arrays compute it: integers truncate and wrap, and give 0 for a divisor of
    /// 0; complex numbers do not overflow in the squares.
    fn divided_by(self, other: Self) -> Self;
}

/// Every element type but the complex ones.
#[diagnostic::on_unimplemented(note = "complex numbers have no order: take `abs` or `real` first")]
pub trait Ordered: Element + PartialOrd {
    /// The larger of the two. NaN wins, and 0.0 is above -0.0.
    fn larger(self, other: Self) -> Self;
    /// The smaller of the two. NaN wins, and -0.0 is below 0.0.
    fn smaller(self, other: Self) -> Self;
}

/// The integers and the real floats.
#[diagnostic::on_unimplemented(
    note = "this needs integers or real floats: take `abs` or `real`, or `cast` first"
)]
#[doc(alias = "iinfo")]
pub trait RealNumber: Number<Real = Self> + Ordered {
    /// The least finite value.
    const MIN: Self;
    /// The greatest finite value.
    const MAX: Self;
    /// The size, in bits.
    const BITS: u32 = 8 * size_of::<Self>() as u32;
}

/// The integers and `bool`.
#[diagnostic::on_unimplemented(
    note = "this needs integers or `bool`; for floats, call `logical_and` and its kin"
)]
pub trait Bitwise: Ordered + Eq {}

/// The eight integer types.
#[diagnostic::on_unimplemented(note = "this needs integers: call `.cast::<i64>()` first")]
pub trait Integer: RealNumber + Bitwise {}

/// The real floats and the complex types.
#[diagnostic::on_unimplemented(note = "this needs floating point: call `.cast::<f64>()` first")]
pub trait Inexact: Number<Real = <Self as Inexact>::Component> + Neg<Output = Self> {
    /// [`Number::Real`], known to be a float.
    type Component: Float;
    /// The smallest complex type that holds every value.
    type AsComplex: ComplexNumber;
}

/// `f16`, `bf16`, `f32` and `f64`.
///
/// Code for any of them gets its constants from [`Number::of`]:
///
/// ```
/// # use nd4j_api::doctest::*;
/// fn percentages<T: Float>(x: &Array<T>) -> Array<T> {
///     x / x.sum() * T::of(100.0)
/// }
/// assert_eq!(percentages(&array![1.0_f32, 3.0]), array![25.0, 75.0]);
/// ```
#[diagnostic::on_unimplemented(note = "this needs real floats: call `.cast::<f64>()` first")]
#[doc(alias = "finfo")]
pub trait Float: Inexact<Component = Self> + RealNumber {
    /// The distance from 1 to the next value above it.
    #[doc(alias = "eps")]
    const EPSILON: Self;
    /// The least positive value that is not subnormal.
    #[doc(alias("smallest_normal", "tiny"))]
    const MIN_POSITIVE: Self;
    /// Positive infinity.
    const INFINITY: Self;
    /// Not a number.
    const NAN: Self;
}

/// `Complex<f32>` and `Complex<f64>`.
#[diagnostic::on_unimplemented(
    note = "this needs complex numbers: call `.cast::<Complex64>()` first"
)]
pub trait ComplexNumber: Inexact {}

impl Bitwise for bool {}

macro_rules! totally_ordered {
    ($($t:ty)*) => {$(
        impl Ordered for $t {
            #[inline(always)]
            fn larger(self, other: Self) -> Self { Ord::max(self, other) }
            #[inline(always)]
            fn smaller(self, other: Self) -> Self { Ord::min(self, other) }
        }
    )*};
}
totally_ordered!(bool i8 i16 i32 i64 u8 u16 u32 u64);

/// The methods of [`Number`] for a type that is not complex.
trait RealArithmetic {
    fn plus(self, other: Self) -> Self;
    fn minus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;
    fn divided_by(self, other: Self) -> Self;
}

// With one impl for all of them, the compiler knows `Real` while a literal's type is still open.
// With one each it does not, and then cannot infer `array![1.0].expr().std(0.0)?`.
#[diagnostic::do_not_recommend]
impl<T: RealNumber + RealArithmetic> Number for T {
    type Real = T;
    #[inline(always)]
    fn plus(self, other: T) -> T {
        RealArithmetic::plus(self, other)
    }
    #[inline(always)]
    fn minus(self, other: T) -> T {
        RealArithmetic::minus(self, other)
    }
    #[inline(always)]
    fn times(self, other: T) -> T {
        RealArithmetic::times(self, other)
    }
    #[inline(always)]
    fn divided_by(self, other: T) -> T {
        RealArithmetic::divided_by(self, other)
    }
}

macro_rules! integers {
    ($($t:ty)*) => {$(
        impl RealArithmetic for $t {
            #[inline(always)]
            fn plus(self, other: Self) -> Self { self.wrapping_add(other) }
            #[inline(always)]
            fn minus(self, other: Self) -> Self { self.wrapping_sub(other) }
            #[inline(always)]
            fn times(self, other: Self) -> Self { self.wrapping_mul(other) }
            #[inline(always)]
            fn divided_by(self, other: Self) -> Self {
                if other == 0 { 0 } else { self.wrapping_div(other) }
            }
        }
        impl RealNumber for $t {
            const MIN: Self = <$t>::MIN;
            const MAX: Self = <$t>::MAX;
        }
        impl Bitwise for $t {}
        impl Integer for $t {}
    )*};
}
integers!(i8 i16 i32 i64 u8 u16 u32 u64);

macro_rules! inexact {
    ($($t:ty: $real:ty, $complex:ty, $divide:path, $arithmetic:ident { $($item:tt)* })*) => {$(
        impl $arithmetic for $t {
            $($item)*
            #[inline(always)]
            fn plus(self, other: Self) -> Self { self + other }
            #[inline(always)]
            fn minus(self, other: Self) -> Self { self - other }
            #[inline(always)]
            fn times(self, other: Self) -> Self { self * other }
            #[inline(always)]
            fn divided_by(self, other: Self) -> Self { $divide(self, other) }
        }
        impl Inexact for $t {
            type Component = $real;
            type AsComplex = $complex;
        }
    )*};
}
inexact! {
    f16: f16, Complex<f32>, Div::div, RealArithmetic {}
    bf16: bf16, Complex<f32>, Div::div, RealArithmetic {}
    f32: f32, Complex<f32>, Div::div, RealArithmetic {}
    f64: f64, Complex<f64>, Div::div, RealArithmetic {}
    Complex<f32>: f32, Complex<f32>, divide, Number { type Real = f32; }
    Complex<f64>: f64, Complex<f64>, divide, Number { type Real = f64; }
}
impl ComplexNumber for Complex<f32> {}
impl ComplexNumber for Complex<f64> {}

// Written without branches, so that loops over them vectorise. The two one-sided picks differ only
// for zeros of opposite sign, where their bits settle it, and for NaN.
macro_rules! floats {
    ($($t:ty)*) => {$(
        impl Ordered for $t {
            #[inline(always)]
            fn larger(self, other: Self) -> Self {
                let one = if self > other { self } else { other };
                let two = if other > self { other } else { self };
                let both = Self::from_bits(one.to_bits() & two.to_bits());
                if self.is_nan() | other.is_nan() { Self::NAN } else { both }
            }
            #[inline(always)]
            fn smaller(self, other: Self) -> Self {
                let one = if self < other { self } else { other };
                let two = if other < self { other } else { self };
                // Setting more bits in a NaN leaves it a NaN.
                Self::from_bits(one.to_bits() | two.to_bits())
            }
        }
        impl RealNumber for $t {
            const MIN: Self = <$t>::MIN;
            const MAX: Self = <$t>::MAX;
        }
        impl Float for $t {
            const EPSILON: Self = <$t>::EPSILON;
            const MIN_POSITIVE: Self = <$t>::MIN_POSITIVE;
            const INFINITY: Self = <$t>::INFINITY;
            const NAN: Self = <$t>::NAN;
        }
    )*};
}
floats!(f16 bf16 f32 f64);
