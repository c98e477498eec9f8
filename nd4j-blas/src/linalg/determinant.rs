//! Products of pivots, which may pass far outside the range of a float on their way.

use std::f64::consts::LN_2;

use nd4j_buffer::Element;

use crate::BlasElement;
use crate::element::{abs, exponent, is_finite, phase, shift};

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
        let exponent = if x != T::ZERO && is_finite(x) { exponent(x) } else { 0 };
        Self { fraction: shift(x, -exponent), exponent: exponent.into() }
    }

    /// This times `2^exponent`.
    pub(super) fn shifted(self, exponent: i64) -> Self {
        Self { exponent: self.exponent + exponent, ..self }
    }

    pub(super) fn value(self) -> T {
        // Adding zero makes the determinant of a singular matrix 0, and never -0.
        shift(self.fraction, self.exponent.clamp(i16::MIN.into(), i16::MAX.into()) as i32) + T::ZERO
    }

    pub(super) fn sign(self) -> T {
        if self.fraction == T::ZERO { T::ZERO } else { phase(self.fraction) }
    }

    pub(super) fn ln_abs(self) -> T::Real {
        (abs(self.fraction).ln() + self.exponent as f64 * LN_2).cast()
    }
}
