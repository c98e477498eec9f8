//! The inverse of the error function, and the normal distribution's quantiles.
//!
//! Both are a polynomial in `-ln(1 - x²)`. The tails, which a uniform argument reaches once in 2,000, are scalar.

use std::f64::consts::{FRAC_2_SQRT_PI, SQRT_2};

use super::lanes::Lanes;
use super::polynomials;
use super::register::Register;

/// `1 - x²` where the polynomial ends, which is a little above `exp(-7)`.
const TAIL: f64 = 9.12e-4;

impl<R: Register> Lanes<R> {
    #[inline(always)]
    pub(super) fn erfinv(self) -> Self {
        let room = (-self).mul_add(self, 1.0);
        (room.erfinv_factor() * self)
            .or_scalar(room.greater(TAIL), [self; 2], |x, _| pxfm::f_erfinv(x))
    }

    #[inline(always)]
    pub(super) fn ndtri(self) -> Self {
        // This is 4p(1 - p). The first factor has the sign of the result, and one rounding.
        let room = (-self).mul_add(self, self) * 4.0;
        let result = self.mul_add(2.0 * SQRT_2, -SQRT_2) * room.erfinv_factor();
        result.or_scalar(room.greater(TAIL), [self; 2], |p, _| -SQRT_2 * pxfm::f_erfcinv(2.0 * p))
    }

    /// `erfinv(x) / x`, given `1 - x²`.
    #[inline(always)]
    fn erfinv_factor(self) -> Self {
        let w = -self.ln();
        w.mul_add(polynomials::erfinv(w - 3.0), 1.0 / FRAC_2_SQRT_PI)
    }
}
