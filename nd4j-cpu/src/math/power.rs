//! `pow(x, y) = exp(y ln |x|)`.
//!
//! The exponential magnifies the logarithm's relative error up to 745 times, so both work on
//! unevaluated sums `high + low`. The error before the last rounding is small enough that results
//! such as `3²` and `10²²` are exact.

use std::f64::consts::{LN_2, LOG2_E};

use super::exponential::LN_2_EXCESS;
use super::lanes::Lanes;
use super::polynomials;
use super::register::Register;

const TWO_THIRDS: f64 = 2.0 / 3.0;
/// `2/3 - TWO_THIRDS`.
const TWO_THIRDS_EXCESS: f64 = f64::EPSILON / 6.0;

impl<R: Register> Lanes<R> {
    #[inline(always)]
    pub(super) fn pow(self, y: Self) -> Self {
        // Squares and square roots are common, and have instructions of their own.
        let (is_square, is_root) = (y.equal(2.0), y.equal(0.5));
        if is_square.all() {
            return self * self;
        }
        if is_root.all() {
            return self.half_power();
        }
        let general = self.any_power(y);
        if (is_square | is_root).select(0.0, y.equal(y)).usually_all() {
            return general;
        }
        is_square.select(self * self, is_root.select(self.half_power(), general))
    }

    /// The square root, except that -0 and -∞ lose their signs.
    #[inline(always)]
    fn half_power(self) -> Self {
        self.equal(f64::NEG_INFINITY).select(f64::INFINITY, self.sqrt().abs())
    }

    #[inline(always)]
    fn any_power(self, y: Self) -> Self {
        let size = self.abs();
        let (ln, ln_low) = size.ln_extended();
        let (high, low) = y.exact_product(ln);
        let result = high.exp_extended(y.mul_add(ln_low, low));
        if (self.greater(0.0) & result.equal(result)).usually_all() {
            return result;
        }
        let is_integer = y.round().equal(y);
        let half = y * 0.5;
        let is_odd = half.round().equal(half).select(0.0, is_integer);
        let is_complex = is_integer.select(0.0, self.less(0.0) & size.less(f64::INFINITY));
        let is_one = y.equal(0.0) | self.equal(1.0) | (size.equal(1.0) & is_integer);
        is_one.select(1.0, result | is_complex) ^ (is_odd & self.sign())
    }

    /// `self × factor + larger` and its rounding error, where `larger` dominates the sum.
    #[inline(always)]
    fn extended_mul_add(self, factor: Self, larger: Self) -> (Self, Self) {
        let high = self.mul_add(factor, larger);
        (high, self.mul_add(factor, larger - high))
    }

    #[inline(always)]
    fn ln_extended(self) -> (Self, Self) {
        let (e, m) = self.split();
        let f = m - 1.0;
        let reciprocal = Self::from(1.0) / (m + 1.0);
        let s = f * reciprocal;
        let twice = s + s;
        let s_low = (-s).mul_add(f, f - twice) * reciprocal;

        // ln m = 2s + s³ w, where w = 2/3 + s² P(s²).
        let (square, square_low) = s.exact_product(s);
        let (cube, cube_low) = square.exact_product(s);
        let cube_low = square_low.mul_add(s, cube_low);
        let tail = polynomials::atanh_extended(square);
        let (w, w_low) = square.extended_mul_add(tail, TWO_THIRDS.into());
        let w_low = w_low + Self::rounding_error(TWO_THIRDS, TWO_THIRDS_EXCESS);
        let (ln_m, low) = cube.extended_mul_add(w, twice);
        // The derivative of `2 atanh(s)` is `2 (1 + s² + s⁴ + ...)`.
        let slope = square.mul_add(square, square).mul_add(2.0, 2.0);
        let low = cube.mul_add(w_low, cube_low.mul_add(w, s_low * slope)) + low;

        let high = e.mul_add(LN_2, ln_m);
        let low = e.mul_add(Self::rounding_error(LN_2, LN_2_EXCESS), low);
        (high, (e.mul_add(LN_2, -high) + ln_m) + low)
    }

    /// `exp(self + low)`.
    #[inline(always)]
    fn exp_extended(self, low: Self) -> Self {
        let rounded = self.mul_add(LOG2_E, Self::ROUNDER);
        let n = rounded - Self::ROUNDER;
        let r = n.mul_add(-LN_2, self);
        let r_low = n.mul_add(-Self::rounding_error(LN_2, LN_2_EXCESS), low);
        let head = r + 1.0;
        let tail = polynomials::exp(r).mul_add(r * r, r - (head - 1.0));
        (head + r_low.mul_add(head + tail, tail)).times_two_to_the(rounded)
    }
}
