//! Remainders, which one fused multiply-add gives exactly while the quotient is a small integer.

use super::lanes::Lanes;
use super::register::Register;

impl<R: Register> Lanes<R> {
    /// With the sign of `self`, as `%` has it.
    #[inline(always)]
    pub(super) fn rem(self, divisor: Self) -> Self {
        self.abs().rem_of_sizes(divisor.abs()) | self.sign()
    }

    /// With the sign of `divisor`, as NumPy has it.
    #[inline(always)]
    pub(super) fn remainder(self, divisor: Self) -> Self {
        let left = self.abs().rem_of_sizes(divisor.abs());
        let signs_differ = ((self ^ divisor).sign() | 1.0).less(0.0);
        (signs_differ & left.greater(0.0)).select(divisor.abs() - left, left) | divisor.sign()
    }

    #[inline(always)]
    fn rem_of_sizes(self, divisor: Self) -> Self {
        let quotient = (self / divisor).round();
        let left = (-quotient).mul_add(divisor, self);
        let is_exact = quotient.less(Self::ROUNDER / 4.0) & divisor.less(f64::INFINITY);
        (left + (left.less(0.0) & divisor)).or_scalar(is_exact, [self, divisor], |a, b| a % b)
    }
}
