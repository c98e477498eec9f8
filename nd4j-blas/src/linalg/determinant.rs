//! Products of pivots, which may pass far outside the range of a float on their way.

use std::f64::consts::LN_2;

use nd4j_buffer::Element;

use crate::BlasElement;
use crate::element::{abs, abs1, phase, power_of_two, scale, unscale};

/// `fraction · 2^exponent`
#[derive(Clone, Copy)]
pub(super) struct Determinant<T> {
    fraction: T,
    exponent: i64,
}

impl<T: BlasElement> Determinant<T> {
    pub(super) fn of(factors: impl Iterator<Item = T>) -> Self {
        factors.map(Self::split).fold(Self::split(T::ONE), |a, b| {
            let product = Self::split(a.fraction * b.fraction);
            Self { exponent: product.exponent + a.exponent + b.exponent, ..product }
        })
    }

    fn split(x: T) -> Self {
        let unit = if x != T::ZERO && abs1(x).is_finite() { power_of_two(abs1(x)) } else { 1.0 };
        let exponent =
            (unit.to_bits() >> (f64::MANTISSA_DIGITS - 1)) as i64 + 1 - i64::from(f64::MAX_EXP);
        Self { fraction: unscale(x, unit), exponent }
    }

    pub(super) fn value(self) -> T {
        // Each half is a finite power, and together they reach past both ends of the range.
        let exponent = self.exponent.clamp(-2000, 2000) as i32;
        let halves = [exponent / 2, exponent - exponent / 2];
        // Adding zero makes the determinant of a singular matrix 0, and never -0.
        halves.into_iter().fold(self.fraction, |x, half| scale(x, 2_f64.powi(half))) + T::ZERO
    }

    pub(super) fn sign(self) -> T {
        if self.fraction == T::ZERO { T::ZERO } else { phase(self.fraction) }
    }

    pub(super) fn ln_abs(self) -> T::Real {
        (abs(self.fraction).ln() + self.exponent as f64 * LN_2).cast()
    }
}
