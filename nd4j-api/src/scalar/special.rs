//! Special functions, with SciPy's values at the edges of their domains. Most rest on `pxfm`.

use std::f64::consts::{FRAC_1_SQRT_2, SQRT_2};

pub(crate) use pxfm::{
    f_erfcx as erfcx, f_erfinv as erfinv, f_i0 as i0, f_i0e as i0e, f_i1 as i1, f_i1e as i1e,
    f_tgamma as gamma,
};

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
    if small > 0.0 && great == f64::INFINITY {
        f64::NEG_INFINITY
    } else if small > 0.0 && great >= 1e10 {
        // The logarithms of two huge gammas would cancel. What is left out is below 1e-11 of their gap.
        let (share, all) = (small / great, 0.5 * small + 0.5 * great);
        let gap = (great - 0.5) * share.ln_1p() + small * (all.ln() + 2f64.ln() - 1.0)
            - share / (24.0 * all);
        libm::lgamma(small) - gap
    } else if small > 0.0 && great > 0.0 {
        pxfm::f_lnbeta(a, b)
    } else {
        libm::lgamma(a) + libm::lgamma(b) - libm::lgamma(a + b)
    }
}
