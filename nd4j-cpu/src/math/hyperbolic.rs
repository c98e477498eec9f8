//! Hyperbolic functions and their inverses, through `exp_m1` and `ln_1p` so that nothing cancels.

use std::f64::consts::LN_2;

use super::lanes::Lanes;
use super::register::Register;

/// Beyond this, `asinh` and `acosh` are `ln 2x` to the last place. Its square is a finite `f32`.
const HUGE: f64 = 1e18;

impl<R: Register> Lanes<R> {
    #[inline(always)]
    pub(super) fn sinh(self) -> Self {
        let size = self.abs();
        let grown = size.exp_m1_in_range();
        let result = ((grown + grown / (grown + 1.0)) * 0.5) | self.sign();
        result.or_scalar(size.less(Self::exp_limit()), [self; 2], |x, _| x.sinh())
    }

    #[inline(always)]
    pub(super) fn cosh(self) -> Self {
        let size = self.abs();
        let grown = size.exp_m1_in_range() + 1.0;
        let result = grown.mul_add(0.5, Self::from(0.5) / grown);
        result.or_scalar(size.less(Self::exp_limit()), [self; 2], |x, _| x.cosh())
    }

    #[inline(always)]
    pub(super) fn tanh(self) -> Self {
        // From 20 on the result is 1.
        let size = self.abs().at_most(20.0);
        let grown = (size + size).exp_m1_in_range();
        (grown / (grown + 2.0)) | self.sign()
    }

    #[inline(always)]
    pub(super) fn asinh(self) -> Self {
        let size = self.abs();
        let excess = size + size * size / (size.mul_add(size, 1.0).sqrt() + 1.0);
        size.ln_1p_or_doubled(excess) | self.sign()
    }

    #[inline(always)]
    pub(super) fn acosh(self) -> Self {
        let above = self - 1.0;
        let excess = above + above.mul_add(above, above + above).sqrt();
        self.ln_1p_or_doubled(excess) | self.less(1.0)
    }

    #[inline(always)]
    pub(super) fn atanh(self) -> Self {
        let size = self.abs();
        (((size + size) / (Self::from(1.0) - size)).ln_1p() * 0.5) | self.sign()
    }

    /// `ln(1 + excess)`, or `ln(2 self)` where `self` is so large that `excess` may have overflowed.
    #[inline(always)]
    fn ln_1p_or_doubled(self, excess: Self) -> Self {
        let is_huge = self.greater(HUGE);
        is_huge.select(self, excess).ln_1p() + (is_huge & LN_2)
    }
}
