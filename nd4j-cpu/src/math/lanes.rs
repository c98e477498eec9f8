//! The vocabulary that the algorithms are written in: a register with a float's operators.

use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Neg, Sub};
use std::slice;

use super::register::{Element, Register};

/// A vector of `f32` or `f64`, of any width. An `f64` operand stands for that constant in every
/// lane, rounded to the element type.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(super) struct Lanes<R>(R);

impl<R: Register> From<f64> for Lanes<R> {
    #[inline(always)]
    fn from(value: f64) -> Self {
        Self::splat(R::Element::nearest(value))
    }
}

macro_rules! operators {
    ($($operator:ident::$method:ident => $instruction:ident),*) => {$(
        impl<R: Register, Rhs: Into<Self>> $operator<Rhs> for Lanes<R> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, rhs: Rhs) -> Self {
                Self(R::$instruction(self.0, rhs.into().0))
            }
        }
    )*};
}

operators!(
    Add::add => add, Sub::sub => sub, Mul::mul => mul, Div::div => div,
    BitAnd::bitand => and, BitOr::bitor => or, BitXor::bitxor => xor
);

impl<R: Register> Neg for Lanes<R> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        // Unlike flipping the sign bit, this folds into a multiply-add that follows.
        Self::from(-0.0) - self
    }
}

macro_rules! instructions {
    ($($name:ident($($operand:ident),*)),*) => {$(
        #[inline(always)]
        pub(super) fn $name(self $(, $operand: impl Into<Self>)*) -> Self {
            Self(R::$name(self.0 $(, $operand.into().0)*))
        }
    )*};
}

impl<R: Register> Lanes<R> {
    pub(super) const IS_F32: bool = size_of::<R::Element>() == 4;
    pub(super) const FRACTION_BITS: i32 = R::Element::FRACTION_BITS;
    /// Adding this to a small number rounds it to an integer, which the sum's low bits then hold.
    pub(super) const ROUNDER: f64 = (3_u64 << (Self::FRACTION_BITS - 1)) as f64;

    instructions!(sqrt(), round(), mul_add(factor, addend), at_most(limit), add_bits(other));
    instructions!(less(other), equal(other), select(set, clear));

    #[inline(always)]
    pub(super) fn splat(value: R::Element) -> Self {
        Self(R::splat(value))
    }

    /// The constant that suits the element type.
    #[inline(always)]
    pub(super) fn by_type(for_f32: f64, for_f64: f64) -> Self {
        Self::from(if Self::IS_F32 { for_f32 } else { for_f64 })
    }

    /// What rounding to the element type takes from the constant `value + excess`.
    #[inline(always)]
    pub(super) fn rounding_error(value: f64, excess: f64) -> Self {
        Self::from(value - R::Element::nearest(value).into() + excess)
    }

    #[inline(always)]
    pub(super) fn all(self) -> bool {
        R::all(self.0)
    }

    /// [`Self::all`], with the registers and the layout of the code arranged for `true`.
    #[inline(always)]
    pub(super) fn usually_all(self) -> bool {
        #[cold]
        #[inline]
        fn unusual() -> bool {
            false
        }
        self.all() || unusual()
    }

    #[inline(always)]
    pub(super) fn greater(self, other: impl Into<Self>) -> Self {
        other.into().less(self)
    }

    #[inline(always)]
    pub(super) fn shift_left(self, count: i32) -> Self {
        Self(R::shift_left(self.0, count))
    }

    #[inline(always)]
    pub(super) fn shift_right(self, count: i32) -> Self {
        Self(R::shift_right(self.0, count))
    }

    /// The sign bit alone. `^` with it multiplies by the sign.
    #[inline(always)]
    pub(super) fn sign(self) -> Self {
        self & -0.0
    }

    /// Bit number `bit`, moved to the place of the sign, with the bits below it.
    #[inline(always)]
    pub(super) fn bit_to_sign(self, bit: i32) -> Self {
        self.shift_left(8 * size_of::<R::Element>() as i32 - 1 - bit)
    }

    #[inline(always)]
    pub(super) fn abs(self) -> Self {
        self ^ self.sign()
    }

    /// The rounded product and its rounding error.
    #[inline(always)]
    pub(super) fn exact_product(self, other: Self) -> (Self, Self) {
        let high = self * other;
        (high, self.mul_add(other, -high))
    }

    #[inline(always)]
    pub(super) fn elements(&mut self) -> &mut [R::Element] {
        // SAFETY: a register has the layout of an array of `LANES` elements.
        unsafe { slice::from_raw_parts_mut((&raw mut *self).cast(), R::LANES) }
    }

    /// Keeps the lanes that `valid` marks, and recomputes the others from `operands` one by one.
    #[inline(always)]
    pub(super) fn or_scalar(self, valid: Self, operands: [Self; 2], scalar: Scalar) -> Self {
        if valid.usually_all() {
            return self;
        }
        let (mut result, mut valid, [mut a, mut b]) = (self, valid, operands);
        recompute(result.elements(), valid.elements(), a.elements(), b.elements(), scalar);
        result
    }
}

type Scalar = fn(f64, f64) -> f64;

#[cold]
#[inline(never)]
fn recompute<T: Element>(results: &mut [T], valid: &[T], a: &[T], b: &[T], scalar: Scalar) {
    for (lane, result) in results.iter_mut().enumerate() {
        if valid[lane].into() == 0.0 {
            *result = T::nearest(scalar(a[lane].into(), b[lane].into()));
        }
    }
}

/// Defines one function per polynomial, which evaluates it by Horner's rule.
macro_rules! polynomials {
    ($($(#[$doc:meta])* $name:ident { f32: [$($single:expr,)+], f64: [$($double:expr,)+], })*) => {
        use $crate::math::{lanes::Lanes, register::Register};

        $($(#[$doc])*
        #[inline(always)]
        pub(super) fn $name<R: Register>(x: Lanes<R>) -> Lanes<R> {
            if Lanes::<R>::IS_F32 { polynomials!(x; $($single),+) } else { polynomials!(x; $($double),+) }
        })*
    };
    ($x:ident; $last:expr) => { Lanes::<R>::from($last) };
    ($x:ident; $first:expr, $($rest:expr),+) => { polynomials!($x; $($rest),+).mul_add($x, $first) };
}

pub(super) use polynomials;
