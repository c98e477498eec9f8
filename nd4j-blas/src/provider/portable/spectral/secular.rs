//! The secular equation `1 + Σ zᵢ² / (δᵢ - λ) = 0`, whose roots are the eigenvalues of `diag(δ) + z zᵀ`.
//!
//! A root is held as its distance from the nearer pole, so that every `δᵢ - λ` has all its digits. The
//! vectors are those of the weights for which the computed roots are exact, as Gu and Eisenstat showed
//! how to find. So they are orthogonal however close the roots are.

use faer::ColRef;
use smallvec::SmallVec;

use super::band::Kind;
use crate::error::Outcome;
use crate::matrix::{Scratch, column, column_mut};
use crate::provider::portable::vector::nrm2;
use crate::provider::vectorised;

/// After this many steps, a root is found by halving the bits of its bracket. It takes about four.
const STEPS: usize = 40;

/// `δ` is the poles, which ascend and are distinct. For a bidiagonal band it is their squares.
#[derive(Clone, Copy)]
pub(super) struct Secular<'a> {
    pub kind: Kind,
    pub poles: &'a [f64],
}

impl Secular<'_> {
    /// Finds the values, and a matrix of vectors for each of the band's bases. No weight is zero.
    pub(super) fn solve(
        self,
        weights: &[f64],
        values: &mut [f64],
    ) -> Outcome<SmallVec<[Scratch<f64>; 2]>> {
        let n = weights.len();
        let (mut right, mut exact) = (Scratch::zeros(n, n)?, vec![1.0; n]);
        let mut gaps = vec![0.0; n];
        vectorised(
            #[inline(always)]
            || {
                for (j, value) in values.iter_mut().enumerate() {
                    let distances = column_mut(right.as_mut(), j);
                    *value = self.root(j, weights, distances);
                    self.measure_from(j, &mut gaps);
                    gaps[j] = 1.0;
                    for ((square, distance), gap) in exact.iter_mut().zip(&*distances).zip(&gaps) {
                        *square *= distance / gap;
                    }
                }
            },
        );
        exact.iter_mut().zip(weights).for_each(|(z, &sign)| *z = z.abs().sqrt().copysign(sign));

        let mut left = (self.kind == Kind::Bidiagonal).then(|| Scratch::zeros(n, n)).transpose()?;
        for j in 0..n {
            column_mut(right.as_mut(), j).iter_mut().zip(&exact).for_each(|(x, z)| *x = z / *x);
            if let Some(left) = &mut left {
                let (u, v) = (column_mut(left.as_mut(), j), column(right.as_ref(), j));
                u.iter_mut().zip(v).zip(self.poles).for_each(|((u, v), pole)| *u = v * pole);
                u[0] = -1.0;
            }
            for vectors in left.iter_mut().chain([&mut right]) {
                let vector = column_mut(vectors.as_mut(), j);
                let factor = nrm2(ColRef::from_slice(vector)).recip();
                vector.iter_mut().for_each(|x| *x *= factor);
            }
        }
        Ok(left.into_iter().chain([right]).collect())
    }

    /// `gaps[i] = δᵢ - δ[origin]`
    #[inline(always)]
    fn measure_from(self, origin: usize, gaps: &mut [f64]) {
        let (origin, is_squared) = (self.poles[origin], self.kind == Kind::Bidiagonal);
        for (gap, pole) in gaps.iter_mut().zip(self.poles) {
            *gap = (pole - origin) * if is_squared { pole + origin } else { 1.0 };
        }
    }

    /// The value just above pole `j`. It leaves each `δᵢ - λ` in `gaps`.
    #[inline(always)]
    fn root(self, j: usize, weights: &[f64], gaps: &mut [f64]) -> f64 {
        let mut origin = j;
        self.measure_from(origin, gaps);
        let reach = || 2.0 * weights.iter().map(|z| z * z).sum::<f64>();
        let (mut low, mut high) = (0.0, gaps.get(j + 1).copied().unwrap_or_else(reach));
        let mut offset = high / 2.0;
        for step in 0.. {
            let (below, below_slope) = terms(&weights[..=j], &gaps[..=j], offset);
            let (above, above_slope) = terms(&weights[j + 1..], &gaps[j + 1..], offset);
            let residual = 1.0 + below + above;
            if step == 0 && residual < 0.0 && j + 1 < gaps.len() {
                (origin, offset, high) = (j + 1, -offset, 0.0);
                self.measure_from(origin, gaps);
            }
            if residual.abs() <= 2.0 * f64::EPSILON * (1.0 + above - below) {
                break;
            }
            *(if residual < 0.0 { &mut low } else { &mut high }) = offset;

            // Each side's terms are fitted by a constant and the nearest pole on that side.
            let (left, right) = (gaps[j], gaps.get(j + 1).copied().unwrap_or(0.0));
            let (to_left, to_right) = (left - offset, right - offset);
            let constant = residual - to_left * below_slope - to_right * above_slope;
            let (p, q) = (to_left * to_left * below_slope, to_right * to_right * above_slope);
            let (b, c) = (constant * (left + right) + p + q, p * right + q * left);
            let root = (b * b - 4.0 * constant * c).abs().sqrt();
            let fitted = match j + 1 < gaps.len() {
                false => p / constant,
                true if b > 0.0 => 2.0 * c / (b + root),
                true => (b - root) / (2.0 * constant),
            };
            let is_inside = |x: &f64| low < *x && *x < high;
            let next = match step < STEPS {
                true => Some(fitted).filter(is_inside).unwrap_or(low.midpoint(high)),
                false => {
                    let bits = low.abs().to_bits().midpoint(high.abs().to_bits());
                    f64::from_bits(bits).copysign(offset)
                }
            };
            if fitted == offset || !is_inside(&next) {
                break;
            }
            offset = next;
        }
        gaps.iter_mut().for_each(|gap| *gap -= offset);
        let pole = self.poles[origin];
        match self.kind {
            Kind::Bidiagonal => pole + offset / (pole + (pole * pole + offset).sqrt()),
            Kind::Tridiagonal => pole + offset,
        }
    }
}

/// `Σ zᵢ² / (gapᵢ - offset)` and its derivative, in several lanes so that they vectorise.
#[inline(always)]
fn terms(weights: &[f64], gaps: &[f64], offset: f64) -> (f64, f64) {
    const LANES: usize = 8;
    let (mut sums, mut slopes) = ([0.0; LANES], [0.0; LANES]);
    let mut add = |weights: &[f64], gaps: &[f64]| {
        for (lane, (z, gap)) in weights.iter().zip(gaps).enumerate() {
            let ratio = z / (gap - offset);
            (sums[lane], slopes[lane]) = (sums[lane] + z * ratio, slopes[lane] + ratio * ratio);
        }
    };
    let (weights, gaps) = (weights.as_chunks::<LANES>(), gaps.as_chunks::<LANES>());
    weights.0.iter().zip(gaps.0).for_each(|(weights, gaps)| add(weights, gaps));
    add(weights.1, gaps.1);
    (sums.iter().sum(), slopes.iter().sum())
}
