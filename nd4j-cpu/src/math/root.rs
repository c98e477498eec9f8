//! The cube root, as `2ⁿ ∛t` with `t` between √2 / 4 and 2√2.

use super::lanes::Lanes;
use super::register::Register;

impl<R: Register> Lanes<R> {
    #[inline(always)]
    pub(super) fn cbrt(self) -> Self {
        let (e, m) = self.abs().split();
        let n = (e * (1.0 / 3.0)).round();
        let left = n.mul_add(-3.0, e);
        let t = m.times_two_to_the(left + Self::ROUNDER);
        // Good to 0.5%: Taylor's quadratic for ∛m, times the one that is ∛2ᵏ at -1, 0 and 1.
        let f = m - 1.0;
        let guess = f.mul_add(-1.0 / 9.0, 1.0 / 3.0).mul_add(f, 1.0)
            * left.mul_add(0.0268, 0.2331).mul_add(left, 1.0);
        let root = guess.nearer_cbrt(t).nearer_cbrt(t).times_two_to_the(n + Self::ROUNDER);
        // Zeros, infinities and NaN are their own roots.
        e.abs().less(f64::INFINITY).select(root | self.sign(), self)
    }

    /// A step of Halley's method, which triples the digits. Its residual is nearly exact.
    #[inline(always)]
    fn nearer_cbrt(self, t: Self) -> Self {
        let (high, low) = self.exact_product(self);
        let excess = low.mul_add(self, high.mul_add(self, -t));
        (-self).mul_add(excess / t.mul_add(3.0, excess + excess), self)
    }
}
