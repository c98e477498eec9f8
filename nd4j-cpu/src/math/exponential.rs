//! Exponentials, as `exp(x) = 2ⁿ exp(r)` with `|r| ≤ ln 2 / 2`, and the functions made from one.

use std::f64::consts::{LN_2, LOG2_E};

use super::lanes::Lanes;
use super::polynomials;
use super::register::{Element, Register};

/// `ln 2 - LN_2`.
pub(super) const LN_2_EXCESS: f64 = 2.319_046_813_846_299_6e-17;

impl<R: Register> Lanes<R> {
    #[inline(always)]
    pub(super) fn exp(self) -> Self {
        if self.abs().less(Self::exp_limit()).usually_all() {
            let (n, r) = self.reduce_by_ln_2();
            return r.exp_near_zero().add_bits(n.shift_left(Self::FRACTION_BITS));
        }
        // The limit changes no result. Without it the compiler merges the two paths, and spills.
        let (n, r) = self.at_most(1000.0).reduce_by_ln_2();
        r.exp_near_zero().times_two_to_the(n)
    }

    #[inline(always)]
    pub(super) fn exp2(self) -> Self {
        let n = self.round();
        ((self - n) * LN_2).exp_near_zero().times_two_to_the(n + Self::ROUNDER)
    }

    #[inline(always)]
    pub(super) fn exp_m1(self) -> Self {
        // Below -40 the result is -1.
        let x = -(-self).at_most(40.0);
        let result = x.exp_m1_in_range() | self.sign();
        result.or_scalar(x.less(Self::exp_limit()), [self; 2], |x, _| x.exp_m1())
    }

    #[inline(always)]
    pub(super) fn sigmoid(self) -> Self {
        // `exp(-|x|)` cannot overflow, so results in the far left tail survive.
        let small = (self | -0.0).exp();
        self.less(0.0).select(small, 1.0) / (small + 1.0)
    }

    #[inline(always)]
    pub(super) fn erf(self) -> Self {
        let size = self.abs();
        let mut result = size.mul_add(polynomials::erf(size * size), size);
        let is_central = size.less(1.0);
        if !is_central.all() {
            // From this limit on the result is 1.
            let beyond_one = size.at_most(Self::by_type(4.0, 6.0)) - 1.0;
            let (n, r) = polynomials::log_erfc(beyond_one).reduce_by_ln_2();
            result = is_central.select(result, (-r.exp_near_zero()).mul_add(n.two_to_the(), 1.0));
        }
        result | self.sign()
    }

    #[inline(always)]
    pub(super) fn erfc(self) -> Self {
        // From this limit on the result is 0.
        let x = self.abs().at_most(Self::by_type(11.0, 28.0));
        // The exponential would magnify the rounding of the square.
        let (square, lost) = x.exact_product(x);
        let (n, r) = (-square).reduce_by_ln_2();
        let (r, u) = (r - lost, x / (x + 4.0));
        // Both factors are held less 1, which spares them a rounding.
        let (e, p) = (r.exp_m1_near_zero(), u * polynomials::erfc(u - 0.5));
        let tail = (e.mul_add(p, e) + p + 1.0).times_two_to_the(n) / x.mul_add(2.0, 1.0);
        self.less(0.0).select(Self::from(2.0) - tail, tail)
    }

    /// Up to this size, an argument's exponential is well among the normal numbers.
    #[inline(always)]
    pub(super) fn exp_limit() -> Self {
        Self::by_type(86.0, 708.0)
    }

    /// `exp(self) - 1`, for arguments within [`Self::exp_limit`].
    #[inline(always)]
    pub(super) fn exp_m1_in_range(self) -> Self {
        let (n, r) = self.reduce_by_ln_2();
        let power = n.two_to_the();
        r.exp_m1_near_zero().mul_add(power, power - 1.0)
    }

    /// `n + ROUNDER` and `r`, where `self = n ln 2 + r`.
    #[inline(always)]
    fn reduce_by_ln_2(self) -> (Self, Self) {
        let rounded = self.mul_add(LOG2_E, Self::ROUNDER);
        let n = rounded - Self::ROUNDER;
        (rounded, n.mul_add(-Self::rounding_error(LN_2, LN_2_EXCESS), n.mul_add(-LN_2, self)))
    }

    #[inline(always)]
    fn exp_near_zero(self) -> Self {
        polynomials::exp(self).mul_add(self, 1.0).mul_add(self, 1.0)
    }

    #[inline(always)]
    fn exp_m1_near_zero(self) -> Self {
        polynomials::exp(self).mul_add(self * self, self)
    }

    /// `2ⁿ`, given `n + ROUNDER` for the exponent `n` of a normal number.
    #[inline(always)]
    fn two_to_the(self) -> Self {
        self.shift_left(Self::FRACTION_BITS).add_bits(1.0)
    }

    /// `self × 2ⁿ`, given `n + ROUNDER` for any `n`. `self` is between 1/2 and 2, or NaN if `n` is,
    /// or anything if `n` is far out of range.
    #[inline(always)]
    pub(super) fn times_two_to_the(self, rounded: Self) -> Self {
        let n = rounded - Self::ROUNDER;
        if n.abs().less(R::Element::BIAS - 1.0).usually_all() {
            return self.add_bits(rounded.shift_left(Self::FRACTION_BITS));
        }
        // Two factors, each a normal number, round once into the subnormals or overflow.
        let half = n.mul_add(0.5, Self::ROUNDER);
        let rest = rounded - (half - Self::ROUNDER);
        let product = self * half.two_to_the() * rest.two_to_the();
        let far = 1.5 * R::Element::BIAS;
        n.greater(far).select(f64::INFINITY, n.less(-far).select(0.0, product))
    }
}
