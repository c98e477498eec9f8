//! NumPy's rules for real numbers.

use std::cmp::Ordering;

use num_traits::{Float, PrimInt};

use crate::Integer;

/// The remainder with the divisor's sign; 0 for a divisor of 0.
#[inline]
pub(crate) fn int_remainder<T: Integer>(a: T, b: T) -> T {
    if b == T::ZERO { b } else { a.minus(int_floor_divide(a, b).times(b)) }
}

/// The quotient rounded down; 0 for a divisor of 0.
#[inline]
pub(crate) fn int_floor_divide<T: Integer>(a: T, b: T) -> T {
    let quotient = a.divided_by(b);
    let inexact = b != T::ZERO && quotient.times(b) != a;
    if inexact && (a < T::ZERO) != (b < T::ZERO) { quotient.minus(T::ONE) } else { quotient }
}

/// A wrapping power. A negative exponent gives the truncated reciprocal.
pub(crate) fn int_pow<T: Integer>(mut base: T, exponent: T) -> T {
    let mut left: u64 = exponent.cast();
    if exponent < T::ZERO {
        // The reciprocal is 0, 1 or -1, so only the exponent's parity is left to matter.
        (base, left) = (T::ONE.divided_by(base), 2 + left % 2);
    }
    let mut power = T::ONE;
    while left > 0 {
        if left % 2 == 1 {
            power = power.times(base);
        }
        (base, left) = (base.times(base), left / 2);
    }
    power
}

/// A count that is negative or reaches the width shifts every bit out.
#[inline]
pub(crate) fn shift_left<T: Integer + PrimInt>(a: T, count: T) -> T {
    let count: u64 = count.cast();
    if count < 8 * size_of::<T>() as u64 { a << count as usize } else { T::ZERO }
}

/// As [`shift_left`]; a negative number shifts in ones.
#[inline]
pub(crate) fn shift_right<T: Integer + PrimInt>(a: T, count: T) -> T {
    let (count, last): (u64, usize) = (count.cast(), 8 * size_of::<T>() - 1);
    if count <= last as u64 { a >> count as usize } else { a >> last >> 1 }
}

/// The remainder with the divisor's sign.
#[inline]
pub(crate) fn remainder<F: Float>(a: F, b: F) -> F {
    let rest = a % b;
    if rest.is_zero() {
        F::zero().copysign(b)
    } else if (rest < F::zero()) != (b < F::zero()) {
        rest + b
    } else {
        rest
    }
}

/// The quotient that goes with [`remainder`], which `(a / b).floor()` can miss by one.
#[inline]
pub(crate) fn floor_divide<F: Float>(a: F, b: F) -> F {
    if b.is_zero() {
        return a / b;
    }
    let rest = a % b;
    let borrow = !rest.is_zero() && (rest < F::zero()) != (b < F::zero());
    let quotient = ((a - rest) / b).round() - if borrow { F::one() } else { F::zero() };
    if quotient.is_zero() { F::zero().copysign(a / b) } else { quotient }
}

/// -1, 0 or 1; zeros and NaN give themselves.
#[inline]
pub(crate) fn sign<F: Float>(x: F) -> F {
    if x.abs() > F::zero() { F::one().copysign(x) } else { x }
}

/// 1 / (1 + exp(-x)), keeping the subnormal results of very negative arguments.
#[inline]
pub(crate) fn sigmoid<F: Float>(x: F) -> F {
    let small = (-x.abs()).exp();
    (if x < F::zero() { small } else { F::one() }) / (F::one() + small)
}

/// log(exp(a) + exp(b)) without overflow.
#[inline]
pub(crate) fn logaddexp<F: Float>(a: F, b: F) -> F {
    // Equal infinities have no difference.
    let gap = if a == b { F::zero() } else { (a - b).abs() };
    a.max(b) + (-gap).exp().ln_1p()
}

/// `nextafter` for `f16` and `bf16`, whose neighbours are not those of `f32`.
pub(crate) fn half_nextafter<H: crate::Float + bytemuck::Pod>(from: H, to: H) -> H {
    const SIGN: u16 = 0x8000;
    let Some(order) = from.partial_cmp(&to) else { return from + to };
    let bits: u16 = bytemuck::cast(from);
    match order {
        Ordering::Equal => to,
        _ if from == H::ZERO => bytemuck::cast(bytemuck::cast::<H, u16>(to) & SIGN | 1),
        _ if order.is_lt() == (from > H::ZERO) => bytemuck::cast(bits + 1),
        _ => bytemuck::cast(bits - 1),
    }
}
