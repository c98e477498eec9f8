//! Poisson and binomial probabilities that stay accurate for huge arguments, by Loader's saddle points.
//!
//! They use only `libm`, so that the random draws that rest on them are the same on every machine.

use std::f64::consts::TAU;

use libm::{lgamma, log, log1p};

/// From here on, the terms left out of Stirling's series are below 1e-16.
pub(super) const LARGE: f64 = 15.0;

/// What Stirling's formula lacks of ln Γ(n + 1), for `n` above 0.
pub(super) fn stirling_error(n: f64) -> f64 {
    if n < LARGE {
        return lgamma(n + 1.0) - (n * log(n) - n + 0.5 * log(TAU * n));
    }
    let terms =
        [691.0 / 360_360.0, 1.0 / 1188.0, 1.0 / 1680.0, 1.0 / 1260.0, 1.0 / 360.0, 1.0 / 12.0];
    terms.iter().fold(0.0, |sum, term| term - sum / (n * n)) / n
}

/// `n ln(n / mean) + mean - n`, whose terms cancel where the two are close.
pub(super) fn deviance(n: f64, mean: f64) -> f64 {
    let ratio = (0.5 * n - 0.5 * mean) / (0.5 * n + 0.5 * mean);
    if ratio.abs() > 0.4 {
        let quotient = n / mean;
        return n * (if quotient.is_normal() { log(quotient) } else { log(n) - log(mean) })
            + (mean - n);
    }
    let series =
        (1..=20).rev().fold(0.0, |sum, k| (sum + 1.0 / f64::from(2 * k + 1)) * ratio * ratio);
    (n - mean) * ratio + 2.0 * ratio * series * n
}

/// The logarithm of `meanⁿ exp(-mean) / Γ(n + 1)`, for a `mean` above 0.
pub(crate) fn log_poisson(n: f64, mean: f64) -> f64 {
    match n < LARGE {
        true => n * log(mean) - mean - lgamma(n + 1.0),
        false => -stirling_error(n) - deviance(n, mean) - 0.5 * log(TAU * n),
    }
}

/// The logarithm of the chance of so many `hits` and `misses`, where a hit has the chance `p`, inside 0 to 1.
pub(crate) fn log_binomial(hits: f64, misses: f64, p: f64) -> f64 {
    if hits == 0.0 || misses == 0.0 {
        return hits * log(p) + misses * log1p(-p);
    }
    let all = hits + misses;
    let errors = stirling_error(all) - stirling_error(hits) - stirling_error(misses);
    errors
        - deviance(hits, all * p)
        - deviance(misses, all * (1.0 - p))
        - 0.5 * log(TAU * hits * (misses / all))
}
