//! Distributions whose parameters differ from element to element, and the kernel that defines them.

use libm::{exp, floor, log, log1p};

use super::floats::double::{ln, normal_pair, unit};
use super::philox;
use crate::scalar::saddle::{log_binomial, log_poisson};

/// How many gamma draws make their first attempt together.
const TILE: usize = 64;

/// Below this mean, a count is found by adding up the chances of 0, 1 and so on.
const SEARCHED: f64 = 10.0;

/// What sets the key of each block of an element apart from the one before.
const KEY_STEP: u64 = 0x9E37_79B9_7F4A_7C15;

/// Random elements that each take as many words as they need, from a sub-stream of their own.
///
/// Block `k` of element `j` is Philox4x32-10 with the counter ([`position`](Self::position) + `j`,
/// [`stream`](Self::stream)), under a key that is made from the [`seed`](Self::seed) and `k`.
/// [`write`](Self::write) defines every bit.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Variates {
    /// The first block's key.
    pub seed: u64,
    /// The high half of the counter.
    pub stream: u64,
    /// The low half of the first element's counter.
    pub position: u64,
    /// The distribution.
    pub family: Family,
}

/// A distribution of two parameters. Where it names one, the second is ignored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Family {
    /// Of a shape and a scale, by Marsaglia and Tsang's method.
    Gamma,
    /// Of two shapes.
    Beta,
    /// Of a scale.
    Exponential,
    /// Of degrees of freedom.
    StudentT,
    /// Of a mean, by Hörmann's transformed rejection.
    Poisson,
    /// Of a number of trials and a chance, in the same way.
    Binomial,
}

impl Variates {
    /// The elements from this one on.
    #[inline]
    #[must_use]
    pub fn skip(&self, elements: usize) -> Self {
        Self { position: self.position.wrapping_add(elements as u64), ..*self }
    }

    /// Writes the first elements, given the checked parameters of each. It is always inlined, so that a
    /// host backend can compile it with wider vectors.
    ///
    /// # Panics
    /// There are fewer parameters than elements.
    #[inline(always)]
    pub fn write(&self, out: &mut [f64], [first, second]: [&[f64]; 2]) {
        let (first, second) = (&first[..out.len()], &second[..out.len()]);
        if self.family != Family::Gamma {
            return (0..out.len()).for_each(|j| out[j] = self.skip(j).one(first[j], second[j]));
        }
        let (mut firsts, mut seconds, mut uniforms) = ([0; TILE], [0; TILE], [0.0; TILE]);
        for (start, out) in (0..).step_by(TILE).zip(out.chunks_mut(TILE)) {
            let (tile, shapes, scales) = (self.skip(start), &first[start..], &second[start..]);
            // Nearly every first attempt is accepted. These loops have no branch, and are short enough to overlap their turns.
            for j in 0..out.len() {
                let mut words = tile.skip(j).words();
                ([firsts[j], seconds[j]], uniforms[j]) = (words.block(), words.uniforms()[0]);
            }
            for j in 0..out.len() {
                (out[j], uniforms[j]) = (normal_pair(firsts[j], seconds[j])[0], ln(uniforms[j]));
            }
            for (j, ((out, &shape), &scale)) in out.iter_mut().zip(shapes).zip(scales).enumerate() {
                let (value, is_accepted) = attempt(shape, *out, uniforms[j % TILE]);
                *out = if is_accepted & (shape >= 1.0) { value * scale } else { -1.0 };
            }
            for (j, out) in out.iter_mut().enumerate().filter(|(_, out)| **out < 0.0) {
                *out = tile.skip(j).one(shapes[j], scales[j]);
            }
        }
    }

    #[inline(always)]
    fn words(&self) -> Words {
        Words { key: self.seed, counter: [self.position, self.stream] }
    }

    /// The first element.
    #[inline(never)]
    pub(crate) fn one(&self, first: f64, second: f64) -> f64 {
        let mut words = self.words();
        match self.family {
            Family::Gamma if first >= 1.0 => words.gamma(first) * second,
            Family::Gamma if first == 0.0 => 0.0,
            Family::Gamma => {
                let (value, power) = words.gamma_in_parts(first);
                exp(log(value) + power / first + log(second))
            }
            Family::Beta => {
                let [(x, u), (y, v)] = [first, second].map(|shape| words.gamma_in_parts(shape));
                // Both powers may underflow, and so may their logarithms overflow.
                let least = first.min(second);
                1.0 / (1.0 + y / x * exp((v * (least / second) - u * (least / first)) / least))
            }
            Family::Exponential => -ln(words.uniforms()[0]) * first,
            Family::StudentT => {
                let ([a, b], half) = (words.block(), 0.5 * first);
                let (value, power) = words.gamma_in_parts(half);
                normal_pair(a, b)[0] * exp(0.5 * (log(first) - log(2.0 * value)) - power / first)
            }
            Family::Poisson => words.poisson(first),
            Family::Binomial if second > 0.5 => first - words.binomial(first, 1.0 - second),
            Family::Binomial => words.binomial(first, second),
        }
    }
}

/// A candidate for a gamma draw whose shape is at least 1, from the normal draw `x`, and whether it is accepted.
#[inline(always)]
fn attempt(shape: f64, x: f64, log_uniform: f64) -> (f64, bool) {
    let d = shape - 1.0 / 3.0;
    let step = x / (3.0 * d.sqrt());
    let (v, square) = ((1.0 + step) * (1.0 + step) * (1.0 + step), x * x);
    // The terms cancel for a great shape, and leave the start of this series.
    let plain = 0.5 * square + d * (1.0 - v + ln(if v > 0.0 { v } else { 1.0 }));
    let series = square * square / d * (0.8 * step - 1.0) * (1.0 / 108.0);
    (d * v, (v > 0.0) & (log_uniform < if d < 1e6 { plain } else { series }))
}

/// One element's sub-stream.
struct Words {
    key: u64,
    counter: [u64; 2],
}

impl Words {
    #[inline(always)]
    fn block(&mut self) -> [u64; 2] {
        let block = philox::block(self.key, self.counter);
        self.key = self.key.wrapping_add(KEY_STEP);
        block
    }

    /// They are never 0 or 1.
    #[inline(always)]
    fn uniforms(&mut self) -> [f64; 2] {
        let [a, b] = self.block();
        [unit(a) + f64::EPSILON / 2.0, unit(b) + f64::EPSILON / 2.0]
    }

    fn gamma(&mut self, shape: f64) -> f64 {
        loop {
            let ([a, b], [u, _]) = (self.block(), self.uniforms());
            if let (value, true) = attempt(shape, normal_pair(a, b)[0], ln(u)) {
                return value;
            }
        }
    }

    /// A gamma draw as `value * exp(power / shape)`, which for a small shape is far below any float.
    fn gamma_in_parts(&mut self, shape: f64) -> (f64, f64) {
        if shape >= 1.0 {
            (self.gamma(shape), 0.0)
        } else {
            (self.gamma(shape + 1.0), ln(self.uniforms()[0]))
        }
    }

    /// The count at which chances pass a uniform draw, given that of 0 and each one's ratio to the last.
    fn search(&mut self, first: f64, ratio: impl Fn(f64) -> f64) -> f64 {
        loop {
            let (mut left, mut chance, mut count) = (self.uniforms()[0], first, 0.0);
            while left > chance && chance > 1e-20 {
                (left, count) = (left - chance, count + 1.0);
                chance *= ratio(count);
            }
            // Rounding may leave the chances' sum just short of 1.
            if left <= chance {
                return count;
            }
        }
    }

    /// A count up to `most` from under a hat, and whether it lies within the `squeeze` or else the law.
    fn reject(&mut self, hat: Hat, most: f64, log_chance: impl Fn(f64) -> f64) -> f64 {
        let Hat { a, b, mean, shift, height, squeeze } = hat;
        loop {
            let [u, v] = self.uniforms();
            let (u, edge) = (u - 0.5, 0.5 - (u - 0.5).abs());
            let count =
                floor(mean) + floor((2.0 * a / edge + b) * u + (mean - floor(mean) + shift));
            if (0.0..=most).contains(&count)
                && (edge >= 0.07 && v <= squeeze
                    || log(v * height / (a / (edge * edge) + b)) <= log_chance(count))
            {
                return count;
            }
        }
    }

    fn poisson(&mut self, mean: f64) -> f64 {
        if mean < SEARCHED {
            return self.search(exp(-mean), |count| mean / count);
        }
        let b = 0.931 + 2.53 * mean.sqrt();
        let (height, squeeze) = (1.1239 + 1.1328 / (b - 3.4), 0.9277 - 3.6224 / (b - 2.0));
        let hat = Hat { a: 0.02483 * b - 0.059, b, mean, shift: 0.43, height, squeeze };
        self.reject(hat, f64::MAX, |count| log_poisson(count, mean))
    }

    /// For a chance `p` of at most one half.
    fn binomial(&mut self, trials: f64, p: f64) -> f64 {
        let mean = trials * p;
        if mean < SEARCHED {
            return self.search(exp(trials * log1p(-p)), |count| {
                (trials - count + 1.0) * p / (count * (1.0 - p))
            });
        }
        let (spread, mode) = ((mean * (1.0 - p)).sqrt(), floor((trials + 1.0) * p));
        let b = 1.15 + 2.53 * spread;
        let (height, squeeze) = ((2.83 + 5.1 / b) * spread, 0.92 - 4.2 / b);
        let hat = Hat { a: 0.0248 * b + 0.01 * p - 0.0873, b, mean, shift: 0.5, height, squeeze };
        let log_chance = |count: f64| log_binomial(count, trials - count, p);
        self.reject(hat, trials, |count| log_chance(count) - log_chance(mode))
    }
}

/// The constants of a transformed rejection, from Hörmann's two papers of 1993.
struct Hat {
    a: f64,
    b: f64,
    mean: f64,
    shift: f64,
    height: f64,
    squeeze: f64,
}
