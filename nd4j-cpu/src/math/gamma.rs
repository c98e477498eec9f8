//! The logarithm of the gamma function, and its derivative.

use super::lanes::Lanes;
use super::polynomials;
use super::register::Register;

/// `ln √(2π) - ½`.
const STIRLING_CONSTANT: f64 = 0.418_938_533_204_672_7;

/// The positive root of the digamma function, and what rounding has taken from it.
const ROOT: f64 = 1.461_632_144_968_362_2;
const ROOT_EXCESS: f64 = 9.549_995_429_965_697e-17;

impl<R: Register> Lanes<R> {
    /// From ½ to 3 it is a polynomial times the factors of its two roots. Arguments below 8 step into that range, and
    /// the rest take Stirling's series. All three share one logarithm and one division.
    #[inline(always)]
    pub(super) fn ln_gamma(self) -> Self {
        let (is_small, is_large) = (self.less(0.5), self.greater(8.0));
        let (mut x, mut passed) = (self.at_most(8.0), Self::from(1.0));
        for _ in 0..5 {
            let steps = x.greater(3.0);
            x = x - (steps & 1.0);
            passed = passed * steps.select(x, 1.0);
        }
        let roots = (x - 1.0) * is_small.select(x, x - 2.0);
        let x = x + (is_small & 1.0);
        let log = (is_small | is_large).select(self, passed).ln();
        let ratio = is_large.select(1.0, x - 1.25) / is_large.select(self, x + 1.25);

        let near = roots.mul_add(polynomials::ln_gamma(ratio), log ^ (is_small & -0.0));
        let rest = ratio.mul_add(polynomials::stirling(ratio * ratio), STIRLING_CONSTANT);
        let far = (self - 0.5).mul_add(log - 1.0, rest);
        is_large.select(far, near).or_scalar(self.greater(0.0), [self; 2], |x, _| libm::lgamma(x))
    }

    /// From 1 to 8 it is a polynomial times the factors of its root and its pole. Lesser arguments take one step into
    /// that range, and greater ones an asymptotic series.
    #[inline(always)]
    pub(super) fn digamma(self) -> Self {
        let (steps, is_small, reciprocal) =
            (self.less(1.0), self.less(8.0), Self::from(1.0) / self);
        let x = self.at_most(8.0) + (steps & 1.0);
        let factor = polynomials::digamma((x - 3.0) / (x + 5.0));
        let lost = factor * Self::rounding_error(ROOT, ROOT_EXCESS);
        let mut result = (x - ROOT).mul_add(factor, -lost) / x - (steps & reciprocal);
        if !is_small.all() {
            let series = polynomials::digamma_series(reciprocal * reciprocal);
            let far = reciprocal.mul_add(series, -0.5).mul_add(reciprocal, self.ln());
            result = is_small.select(result, far);
        }
        result.or_scalar(self.greater(0.0), [self; 2], |x, _| pxfm::f_digamma(x))
    }
}
