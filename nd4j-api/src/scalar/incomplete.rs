//! The regularised incomplete gamma and beta functions.

use std::f64::consts::TAU;

use super::saddle::{LARGE, deviance, log_binomial, log_poisson};
use super::special::{betaln, ndtr};

/// From this shape on, two terms of Temme's uniform expansion are enough, and a series would take thousands.
const UNIFORM_GAMMA: f64 = 1e5;

/// The same for one term, and the lesser shape of the beta function.
const UNIFORM_BETA: f64 = 1e10;

/// A bound on the terms of a continued fraction, which no argument should reach.
const MOST_TERMS: u32 = 100_000;

/// P(a, x) and Q(a, x), each with its own relative accuracy where it is small.
pub(crate) fn gamma(a: f64, x: f64) -> [f64; 2] {
    let [lower, upper] = [|p: f64| [p, 1.0 - p], |q: f64| [1.0 - q, q]];
    if !(a >= 0.0 && x >= 0.0) || a == x && (a == 0.0 || a.is_infinite()) {
        [f64::NAN; 2]
    } else if a == 0.0 || x.is_infinite() {
        upper(0.0)
    } else if x == 0.0 || a.is_infinite() {
        lower(0.0)
    } else if a >= UNIFORM_GAMMA {
        uniform_gamma(a, x)
    } else if a < 0.5 && x < 1.5 && a * x.ln() > -0.5 {
        upper(upper_for_small_shape(a, x))
    } else if x < a + 1.0 {
        let (mut sum, mut term, mut divisor) = (1.0, 1.0, a);
        while term > sum * 1e-18 {
            divisor += 1.0;
            term *= x / divisor;
            sum += term;
        }
        lower(log_poisson(a, x).exp() * sum)
    } else {
        let fraction = continued(x + 1.0 - a, |k| (k * (a - k), x + 2.0 * k + 1.0 - a));
        upper(log_poisson(a, x).exp() * a / fraction)
    }
}

/// Here P is so near 1 that Q needs a series of its own.
fn upper_for_small_shape(a: f64, x: f64) -> f64 {
    // The sum `1 + a` would lose the shape's digits. These are ζ(k) / k, and Euler's constant.
    let series = [
        0.207_385_551,
        0.270_580_808_427_8,
        0.400_685_634_386_531,
        0.822_467_033_424_113_2,
        0.577_215_664_901_532_9,
    ];
    let log_factorial = if a < 1e-3 {
        series.iter().fold(0.0, |sum, term| (sum + term) * -a)
    } else {
        libm::lgamma(1.0 + a)
    };
    let (exponent, mut power, mut sum) = (a * x.ln() - log_factorial, 1.0, 0.0);
    for k in (1..25).map(f64::from) {
        power *= -x / k;
        sum += power / (a + k);
    }
    -exponent.exp_m1() - exponent.exp() * a * sum
}

fn uniform_gamma(a: f64, x: f64) -> [f64; 2] {
    const FIRST: [f64; 8] = [
        -571.0 / 261_273_600.0,
        1.0 / 25_515.0,
        -139.0 / 777_600.0,
        1.0 / 2835.0,
        1.0 / 864.0,
        -2.0 / 135.0,
        1.0 / 12.0,
        -1.0 / 3.0,
    ];
    const SECOND: [f64; 4] = [-77.0 / 77_760.0, 1.0 / 378.0, -1.0 / 288.0, -1.0 / 540.0];
    // Beyond this both tails have underflowed.
    let deviance = deviance(a, x).min(1000.0);
    let distance = (2.0 * deviance).sqrt().copysign(x - a);
    let at_eta =
        |terms: &[f64]| terms.iter().fold(0.0, |sum, term| sum * distance / a.sqrt() + term);
    let rest = (-deviance).exp() / TAU.sqrt() / a.sqrt() * (at_eta(&FIRST) + at_eta(&SECOND) / a);
    [ndtr(distance) - rest, ndtr(-distance) + rest]
}

/// Iₓ(a, b).
pub(crate) fn beta(a: f64, b: f64, x: f64) -> f64 {
    if !(a > 0.0 && b > 0.0 && (0.0..=1.0).contains(&x)) || a.is_infinite() && b.is_infinite() {
        return f64::NAN;
    } else if x == 0.0 || x == 1.0 {
        return x;
    }
    // Beside a far greater shape, the other one's law is a gamma law.
    let is_dwarfed = |small: f64, great: f64| {
        small.max(1.0).powi(3) < 1e-13 * great * great || great.is_infinite()
    };
    if is_dwarfed(a, b) {
        return gamma(a, -(b + 0.5 * (a - 1.0)) * (-x).ln_1p())[0];
    } else if is_dwarfed(b, a) {
        return gamma(b, -(a + 0.5 * (b - 1.0)) * x.ln())[1];
    }
    // How far `x` is below the mean, in units of the shapes. Both terms are near the lesser shape.
    let (all, gap) = (a + b, a * (1.0 - x) - b * x);
    if a.min(b) >= UNIFORM_BETA {
        let deviance = deviance(a, all * x) + deviance(b, all * (1.0 - x));
        let skew = (b - a) / all / (3.0 * (a * (b / all)).sqrt());
        return ndtr((2.0 * deviance).sqrt().copysign(-gap))
            + (-deviance).exp() / TAU.sqrt() * skew;
    }
    // xᵃ (1 - x)ᵇ / B(a, b).
    let front = match a.min(b) < LARGE {
        true => (a * x.ln() + b * (-x).ln_1p() - betaln(a, b)).exp(),
        false => log_binomial(a, b, x).exp() * (a * b / all),
    };
    // DiDonato and Morris's fraction, in which only the gap is sensitive to the rounding of `x`.
    let tail = |a: f64, b: f64, x: f64, gap: f64| {
        let term = |m: f64| {
            let (odd, inner) = (a + (2.0 * m - 1.0), m * (b - m) * x);
            let top = (a + (m - 1.0)) / odd * ((all + (m - 1.0)) / odd) * inner * x;
            (top, m + inner / odd + (a + m) / (odd + 2.0) * (gap + 1.0 + m * (2.0 - x)))
        };
        front / continued(a / (a + 1.0) * (gap + 1.0), term)
    };
    let is_low = gap > 2.0 * x - 1.0;
    if is_low { tail(a, b, x, gap) } else { 1.0 - tail(b, a, 1.0 - x, -gap) }.clamp(0.0, 1.0)
}

/// `first + a₁ / (b₁ + a₂ / (b₂ + …))`, where `term` gives each pair, by Lentz's method.
fn continued(first: f64, term: impl Fn(f64) -> (f64, f64)) -> f64 {
    let nonzero = |value: f64| if value == 0.0 { 1e-150 } else { value };
    let (mut value, mut upper, mut lower, mut was_still) =
        (nonzero(first), nonzero(first), 0.0, false);
    for (top, bottom) in (1..MOST_TERMS).map(f64::from).map(term) {
        (upper, lower) = (nonzero(bottom + top / upper), nonzero(bottom + top * lower).recip());
        value *= upper * lower;
        // The even and the odd terms may differ greatly in size.
        let is_still = (upper * lower - 1.0).abs() <= f64::EPSILON;
        if std::mem::replace(&mut was_still, is_still) && is_still {
            break;
        }
    }
    value
}
