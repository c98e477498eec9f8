//! The first two derivatives of log Γ.
//!
//! Both reflect a negative argument, step up to where the asymptotic series has converged, and sum
//! that series.

use std::f64::consts::PI;

/// From here on, the terms left out of the series are below 1e-17 of the result.
const ASYMPTOTIC: f64 = 12.0;

/// The Bernoulli numbers B₂, B₄, … B₁₆.
const BERNOULLI: [f64; 8] = [
    1.0 / 6.0,
    -1.0 / 30.0,
    1.0 / 42.0,
    -1.0 / 30.0,
    5.0 / 66.0,
    -691.0 / 2730.0,
    7.0 / 6.0,
    -3617.0 / 510.0,
];

/// Σ weight(k) · B₂ₖ / x²ᵏ.
fn series(x: f64, weight: impl Fn(f64) -> f64) -> f64 {
    let step = 1.0 / (x * x);
    let terms = BERNOULLI.iter().enumerate().rev();
    terms.fold(0.0, |sum, (index, b)| (sum + b * weight(index as f64 + 1.0)) * step)
}

/// `x` raised by whole steps to [`ASYMPTOTIC`], and the sum of `term` over the values passed.
fn step_up(x: f64, term: impl Fn(f64) -> f64) -> (f64, f64) {
    let steps = (ASYMPTOTIC - x).ceil().max(0.0);
    // Adding a step of 0 would turn -0.0 into 0.0.
    let passed = (0..steps as u32).rev().map(|k| if k == 0 { x } else { x + f64::from(k) });
    (x + steps, passed.map(term).sum())
}

/// ψ(x): NaN at the negative integers, and ∓∞ at ±0.
pub(crate) fn digamma(x: f64) -> f64 {
    if x < 0.0 {
        let fraction = x - x.round();
        let pole = fraction == 0.0;
        return if pole { f64::NAN } else { digamma(1.0 - x) - PI / (PI * fraction).tan() };
    }
    let (x, passed) =
        if x < ASYMPTOTIC { (x + ASYMPTOTIC, twelve_reciprocals(x)) } else { (x, 0.0) };
    x.ln() - 0.5 / x - series(x, |k| 0.5 / k) - passed
}

/// Σ 1 / (x + k) for k below 12, with one division. The terms k and 11 - k have the denominator x (x + 11) + k (11 - k).
fn twelve_reciprocals(x: f64) -> f64 {
    let product = x * (x + 11.0);
    let add = |(above, below): (f64, f64), offset: f64| {
        (above * (product + offset) + below, below * (product + offset))
    };
    let (above, below) = [10.0, 18.0, 24.0, 28.0, 30.0].into_iter().fold((1.0, product), add);
    (x + x + 11.0) * above / below
}

/// ψ′(x): ∞ at zero and the negative integers.
pub(crate) fn trigamma(x: f64) -> f64 {
    if x < 0.0 {
        return (PI / (PI * (x - x.round())).sin()).powi(2) - trigamma(1.0 - x);
    }
    let (x, passed) = step_up(x, |x| x.recip().powi(2));
    (1.0 + 0.5 / x + series(x, |_| 1.0)) / x + passed
}
