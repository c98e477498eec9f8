//! Logarithms, as `ln x = e ln 2 + 2 atanh((m - 1) / (m + 1))` with `x = 2ᵉ m` and `√½ ≤ m < √2`.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E, LOG10_2, LOG10_E, SQRT_2};

use super::exponential::LN_2_EXCESS;
use super::lanes::Lanes;
use super::polynomials;
use super::register::{Element, Register};

/// `log10(2) - LOG10_2`.
const LOG10_2_EXCESS: f64 = -2.803_728_127_785_170_4e-18;

impl<R: Register> Lanes<R> {
    #[inline(always)]
    pub(super) fn ln(self) -> Self {
        let (e, m) = self.split();
        e.mul_add(LN_2, m.ln_near_one())
    }

    #[inline(always)]
    pub(super) fn log2(self) -> Self {
        let (e, m) = self.split();
        m.ln_near_one().mul_add(LOG2_E, e)
    }

    #[inline(always)]
    pub(super) fn log10(self) -> Self {
        let (e, m) = self.split();
        // The low part makes powers of ten exact. It is left out where `e` is not finite.
        let low = (e & e.abs().less(f64::INFINITY)) * Self::rounding_error(LOG10_2, LOG10_2_EXCESS);
        e.mul_add(LOG10_2, m.ln_near_one().mul_add(LOG10_E, low))
    }

    #[inline(always)]
    pub(super) fn ln_1p(self) -> Self {
        let sum = self + 1.0;
        let (e, m) = sum.split();
        // What the sum rounded away, to first order. It is NaN at -1 and at infinity.
        let lost = (self - (sum - 1.0)) / sum;
        e.mul_add(LN_2, m.ln_near_one() + (lost & lost.equal(lost))) | self.sign()
    }

    #[inline(always)]
    pub(super) fn ln_add_exp(self, other: Self) -> Self {
        let is_less = self.less(other);
        let (greater, lesser) = (is_less.select(other, self), is_less.select(self, other));
        // Equal infinities have no difference. That of any NaN carries it to the result.
        let gap = self.equal(other).select(0.0, lesser - greater);
        // What the difference rounded away, where it matters: beside a `greater` that is near 0.
        let lost = (lesser - gap - greater) & greater.abs().less(gap.abs().at_most(1.0));
        let ratio = gap.exp();
        let sum = ratio + 1.0;
        let lost = ratio.mul_add(lost & lost.equal(lost), ratio - (sum - 1.0)) / sum;
        // A negative `greater` may cancel the logarithm, so it meets the leading terms first. Their sum is exact.
        let (e, m) = sum.split();
        let (f, rest, s) = m.ln_near_one_parts();
        let lost = e.mul_add(Self::rounding_error(LN_2, LN_2_EXCESS), lost);
        e.mul_add(LN_2, f) + greater + rest.mul_add(s, lost)
    }

    /// `e` and `m`. Where the logarithm is infinite or NaN, `e` is that value and `m` is finite.
    #[inline(always)]
    pub(super) fn split(self) -> (Self, Self) {
        // Any argument but a positive normal number gives an exponent out of range.
        let (e, m) = self.split_normal();
        if e.abs().less(R::Element::BIAS - 1.0).usually_all() {
            return (e, m);
        }
        let is_tiny = self.less(R::Element::MIN_POSITIVE);
        let (e, m) = is_tiny.select(self * (1_u64 << 60) as f64, self).split_normal();
        let special = self.equal(0.0).select(f64::NEG_INFINITY, self | self.less(0.0));
        let is_ordinary = self.greater(0.0) & self.less(f64::INFINITY);
        (is_ordinary.select(e - (is_tiny & 60.0), special), m)
    }

    #[inline(always)]
    fn split_normal(self) -> (Self, Self) {
        let fraction = Self::by_type(f32::from_bits(!0 >> 9).into(), f64::from_bits(!0 >> 12));
        // Adding the complement of √2's fraction carries into the exponent just where `m` passes √2.
        let carried = self.add_bits((Self::from(SQRT_2) & fraction) ^ fraction);
        let biased = carried.shift_right(Self::FRACTION_BITS) | Self::ROUNDER;
        (
            biased - (Self::ROUNDER + R::Element::BIAS),
            (carried & fraction).add_bits(Self::least_m()),
        )
    }

    /// The float after √½, which undoes the complement in [`Self::split_normal`].
    #[inline(always)]
    fn least_m() -> Self {
        Self::by_type((FRAC_1_SQRT_2 as f32).next_up().into(), FRAC_1_SQRT_2.next_up())
    }

    #[inline(always)]
    fn ln_near_one(self) -> Self {
        let (f, rest, s) = self.ln_near_one_parts();
        rest.mul_add(s, f)
    }

    /// The logarithm is the first, which is exact, plus the product of the others.
    #[inline(always)]
    fn ln_near_one_parts(self) -> (Self, Self, Self) {
        let f = self - 1.0;
        let s = f / (self + 1.0);
        let square = s * s;
        // Writing `2s` as `f - s f` keeps the quotient's rounding out of the leading term.
        (f, polynomials::atanh(square).mul_add(square, -f), s)
    }
}
