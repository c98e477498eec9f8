//! Special functions, with SciPy's values at the edges of their domains. Most rest on `pxfm`.

use std::f64::consts::{FRAC_1_SQRT_2, SQRT_2, TAU};

use libm::lgamma;
pub(crate) use pxfm::{
    f_erfcx as erfcx, f_erfinv as erfinv, f_i0 as i0, f_i0e as i0e, f_i1 as i1, f_i1e as i1e,
    f_tgamma as gamma,
};

use super::saddle::{LARGE, stirling_error};

/// The chance that a standard normal value is below `x`.
pub(crate) fn ndtr(x: f64) -> f64 {
    if x < -1.0 && x > -40.0 {
        // The exponential would magnify the rounding of `x / √2`, or of `x²`.
        let square = x * x;
        let lost = libm::fma(x, x, -square);
        return 0.5 * erfcx(-x * FRAC_1_SQRT_2) * (1.0 - 0.5 * lost) * (-0.5 * square).exp();
    }
    0.5 * libm::erfc(-x * FRAC_1_SQRT_2)
}

pub(crate) fn log_ndtr(x: f64) -> f64 {
    if x < -1.0 {
        (0.5 * erfcx(-x * FRAC_1_SQRT_2)).ln() - 0.5 * x * x
    } else {
        (-ndtr(-x)).ln_1p()
    }
}

pub(crate) fn ndtri(p: f64) -> f64 {
    match p {
        0.0 => f64::NEG_INFINITY,
        1.0 => f64::INFINITY,
        0.0..0.25 => -SQRT_2 * pxfm::f_erfcinv(2.0 * p),
        0.25..1.0 => SQRT_2 * erfinv(2.0 * p - 1.0),
        _ => f64::NAN,
    }
}

pub(crate) fn logit(p: f64) -> f64 {
    // Near one half the quotient is near 1, and its logarithm would show its rounding.
    if (0.25..=0.75).contains(&p) {
        ((2.0 * p - 1.0) / (1.0 - p)).ln_1p()
    } else {
        (p / (1.0 - p)).ln()
    }
}

/// `x * log(y)`, which is 0 where `x` is, unless `y` is NaN.
pub(crate) fn times_log(x: f64, y: f64, log: fn(f64) -> f64) -> f64 {
    if x == 0.0 && !y.is_nan() { 0.0 } else { x * log(y) }
}

/// ln |B(a, b)|.
pub(crate) fn betaln(a: f64, b: f64) -> f64 {
    let (small, great) = if a < b { (a, b) } else { (b, a) };
    let is_pole = |x: f64| x <= 0.0 && x == x.floor();
    if a.is_nan() || b.is_nan() {
        return f64::NAN;
    } else if is_pole(small) || is_pole(great) {
        // The pole of Γ(a + b) may cancel it.
        let mirrored = 1.0 - small - great;
        let is_cancelled = great > 0.0 && is_pole(-great) && mirrored > 0.0 && small.is_finite();
        return if is_cancelled { betaln(mirrored, great) } else { f64::INFINITY };
    } else if great == f64::INFINITY {
        return f64::INFINITY.copysign(-small);
    } else if great.min(small + great) < LARGE {
        return lgamma(a) + lgamma(b) - lgamma(a + b);
    }
    // The logarithms of large gammas would cancel, so Stirling's formula is cancelled on paper.
    let (growth, errors) = ((small / great).ln_1p(), stirling_error(great) - stirling_error(a + b));
    if small < LARGE {
        return lgamma(small) - (great - 0.5) * growth - small * ((a + b).ln() - 1.0) + errors;
    }
    0.5 * (TAU / great).ln() - (small - 0.5) * (great / small).ln_1p() - great * growth
        + (errors + stirling_error(small))
}
