//! Circular functions, from `x = n π/2 + r` with `|r| ≤ π/4`, and their inverses.
//!
//! Huge arguments go to `libm`. The system's library can lose several bits near a multiple of π/2.

use std::f64::consts::{FRAC_2_PI, FRAC_PI_2, FRAC_PI_4};

use super::lanes::Lanes;
use super::polynomials;
use super::register::{Element, Register};

/// `π/2 - FRAC_PI_2`.
const FRAC_PI_2_EXCESS: f64 = 6.123_233_995_736_766e-17;

impl<R: Register> Lanes<R> {
    #[inline(always)]
    pub(super) fn sin(self) -> Self {
        let size = self.abs();
        let (quadrant, r) = size.reduce_by_quarter_turns();
        let result = r.sin_in_quadrant(quadrant) ^ self.sign();
        result.or_scalar(size.is_reducible(), [self; 2], |x, _| {
            if Self::IS_F32 { libm::sinf(x as f32).into() } else { libm::sin(x) }
        })
    }

    #[inline(always)]
    pub(super) fn cos(self) -> Self {
        let size = self.abs();
        let (quadrant, r) = size.reduce_by_quarter_turns();
        let result = r.sin_in_quadrant(quadrant + 1.0);
        result.or_scalar(size.is_reducible(), [self; 2], |x, _| {
            if Self::IS_F32 { libm::cosf(x as f32).into() } else { libm::cos(x) }
        })
    }

    #[inline(always)]
    pub(super) fn tan(self) -> Self {
        let size = self.abs();
        let quadrant = size.mul_add(FRAC_2_PI, Self::ROUNDER);
        let n = quadrant - Self::ROUNDER;
        // The quotient doubles the error in `r`, so its low part is kept.
        let [first, second, third] = Self::minus_quarter_turn();
        let rough = n.mul_add(first, size);
        let (step, step_low) = n.exact_product(second);
        let r = rough + step;
        let low = (rough - r + step) + n.mul_add(third, step_low);
        let square = r * r;
        let sin = r + polynomials::sin(square).mul_add(square * r, low);
        let cos = polynomials::cos(square).mul_add(square, -r * low) + 1.0;
        let is_odd = quadrant.bit_to_sign(0);
        let result = is_odd.select(-cos, sin) / is_odd.select(sin, cos);
        (result ^ self.sign()).or_scalar(size.is_reducible(), [self; 2], |x, _| {
            if Self::IS_F32 { libm::tanf(x as f32).into() } else { libm::tan(x) }
        })
    }

    #[inline(always)]
    pub(super) fn asin(self) -> Self {
        Self::angle(self.abs(), self.other_leg(), None) | self.sign()
    }

    #[inline(always)]
    pub(super) fn acos(self) -> Self {
        Self::angle(self.other_leg(), self.abs(), Some(self))
    }

    #[inline(always)]
    pub(super) fn atan(self) -> Self {
        Self::angle(self.abs(), 1.0.into(), None) | self.sign()
    }

    #[inline(always)]
    pub(super) fn atan2(self, x: Self) -> Self {
        let result = Self::angle(self.abs(), x.abs(), Some(x)) | self.sign();
        let sum = self.abs() + x.abs();
        result.or_scalar(sum.greater(0.0) & sum.less(R::Element::MAX), [self, x], f64::atan2)
    }

    /// Whether three parts of π/2 are enough to reduce this non-negative argument.
    #[inline(always)]
    fn is_reducible(self) -> Self {
        self.less(Self::by_type(131_072.0, 1e12))
    }

    /// -π/2 as a sum of three elements.
    #[inline(always)]
    fn minus_quarter_turn() -> [Self; 3] {
        let second = Self::rounding_error(-FRAC_PI_2, -FRAC_PI_2_EXCESS);
        [
            Self::from(-FRAC_PI_2),
            second,
            Self::by_type(1.715_124_5e-15, 1.497_384_904_859_169_8e-33),
        ]
    }

    /// `n + ROUNDER` and `r`.
    #[inline(always)]
    fn reduce_by_quarter_turns(self) -> (Self, Self) {
        let quadrant = self.mul_add(FRAC_2_PI, Self::ROUNDER);
        let n = quadrant - Self::ROUNDER;
        let [first, second, third] = Self::minus_quarter_turn();
        (quadrant, n.mul_add(third, n.mul_add(second, n.mul_add(first, self))))
    }

    /// `sin(n π/2 + self)`, given `n + ROUNDER`.
    #[inline(always)]
    fn sin_in_quadrant(self, quadrant: Self) -> Self {
        let square = self * self;
        let sin = polynomials::sin(square).mul_add(square * self, self);
        let cos = polynomials::cos(square).mul_add(square, 1.0);
        quadrant.bit_to_sign(0).select(cos, sin) ^ quadrant.bit_to_sign(1).sign()
    }

    /// `√(1 - self²)`.
    #[inline(always)]
    fn other_leg(self) -> Self {
        (-self).mul_add(self, 1.0).sqrt()
    }

    /// The angle of the point `(x, y)` of the first quadrant, mirrored into the second where `side`
    /// has its sign bit set. It is `k π/4 ± atan(t)` with `|t| ≤ 1/2`, which takes one division.
    #[inline(always)]
    fn angle(y: Self, x: Self, side: Option<Self>) -> Self {
        let is_steep = y.greater(x);
        let (short, long) = (is_steep.select(x, y), is_steep.select(y, x));
        let is_diagonal = (short + short).greater(long);
        let t = (short - (is_diagonal & long)) / (long + (is_diagonal & short));
        let square = t * t;
        let mut atan = polynomials::atan(square).mul_add(square * t, t) ^ is_steep.sign();
        let mut k = is_diagonal.select(1.0, is_steep & 2.0);
        if let Some(side) = side {
            k = side.select(Self::from(4.0) - k, k);
            atan = atan ^ side.sign();
        }
        let low = Self::rounding_error(FRAC_PI_4, FRAC_PI_2_EXCESS / 2.0);
        k.mul_add(FRAC_PI_4, k.mul_add(low, atan))
    }
}
