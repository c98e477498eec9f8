//! Telling a numerically singular matrix from one that is only badly scaled.
//!
//! Condition numbers here are in the 1-norm, and are those of the matrix once its rows and columns
//! have been scaled to one size. So the units of the unknowns and of the equations do not matter.

use std::sync::OnceLock;

use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{MatMut, MatRef};
use nd4j_api::Result;
use nd4j_buffer::{Buffer, Element};
use nd4j_cpu::Array;

use crate::batch::Batch;
use crate::element::{abs, abs1, phase, scale};
use crate::error::Outcome;
use crate::matrix::{Scratch, column, set_diagonal, update, writable};
use crate::provider::{SMALL, iamax, vectorised};
use crate::share::try_for_each;
use crate::{BlasElement, LinalgErrorKind};

/// Refuses a reciprocal condition number below `limit`.
pub(super) fn require(rcond: f64, limit: f64) -> Outcome {
    if rcond >= limit {
        Ok(())
    } else {
        Err(LinalgErrorKind::NumericallySingular { rcond, limit }.into())
    }
}

/// `1 / (‖A‖ ‖A⁻¹‖)`, and 0 if the inverse overflowed.
pub(super) fn reciprocal(norm: f64, inverse_norm: f64) -> f64 {
    let condition = norm * inverse_norm;
    if condition.is_nan() { 0.0 } else { condition.recip().min(1.0) }
}

/// A factorisation that can estimate its condition, once, when that is first needed.
pub(super) trait Conditioned: Sync {
    fn batch(&self, op: &'static str) -> Batch<'_>;
    fn estimates(&self) -> &OnceLock<Buffer<f64>>;
    /// The reciprocal condition number of one matrix.
    fn estimate(&self, position: usize) -> Outcome<f64>;

    fn rcond_at(&self, position: usize) -> Outcome<f64> {
        if let Some(known) = self.estimates().get() {
            return Ok(known[position]);
        }
        let Batch { shape, work, .. } = self.batch("");
        let mut found = Buffer::zeros(shape.iter().product())?;
        try_for_each(writable(&mut found).iter_mut(), work, &|position, rcond| {
            self.estimate(position).map(|estimate| *rcond = estimate)
        })
        .map_err(|(_, fault)| fault)?;
        Ok(self.estimates().get_or_init(|| found)[position])
    }

    fn rconds<R: Element>(&self) -> Result<Array<R>> {
        self.batch("rcond").map(|position| Ok(self.rcond_at(position)?.cast()))
    }
}

/// Multiplies row `i` of `x` by `factors[i]`.
pub(super) fn scale_rows<T: BlasElement>(x: MatMut<'_, T>, factors: &[f64]) {
    update(x, |x, row, _| scale(x, factors[row]));
}

/// The greater of the two, or NaN if either is.
pub(super) fn larger(a: f64, b: f64) -> f64 {
    nd4j_api::Ordered::larger(a, b)
}

/// The 1-norm of an `n` × `n` matrix that is known only by `apply`, which multiplies its argument by
/// the matrix or, if told to, by its adjoint.
///
/// This is Hager's ascent with Higham's extra vector: a lower bound, seldom off by a factor of 3.
/// For a small matrix it is exact.
pub(super) fn norm_estimate<T: BlasElement>(
    n: usize,
    apply: impl Fn(MatMut<'_, T>, bool) -> Outcome,
) -> Outcome<f64> {
    const STEPS: usize = 5;
    let length =
        |x: MatRef<'_, T>| x.col_iter().map(|x| x.iter().map(|&x| abs(x)).sum()).fold(0.0, larger);
    if n == 0 {
        return Ok(1.0);
    }
    let mut scratch = Scratch::zeros(n, if n <= SMALL { n } else { 1 })?;
    let mut x = scratch.as_mut();
    if n <= SMALL {
        set_diagonal(x.rb_mut(), T::ONE);
        return apply(x.rb_mut(), false).map(|()| length(x.rb()));
    }
    let gain = |mut x: MatMut<'_, T>, element: &dyn Fn(usize) -> f64| {
        update(x.rb_mut(), |_, row, _| element(row).cast());
        let before = length(x.rb());
        apply(x.rb_mut(), false).map(|()| length(x.rb()) / before)
    };
    let (mut best, mut axis) = (gain(x.rb_mut(), &|_| 1.0)?, None);
    for _ in 0..STEPS {
        update(x.rb_mut(), |x, _, _| phase(x));
        apply(x.rb_mut(), true)?;
        let steepest = iamax(x.rb().col(0));
        if axis.replace(steepest) == Some(steepest) {
            break;
        }
        let (before, found) = (best, gain(x.rb_mut(), &|row| f64::from(row == steepest))?);
        best = larger(best, found);
        if found <= before {
            break;
        }
    }
    let zigzag = |row| (n + row) as f64 / n as f64 * if row % 2 == 0 { 1.0 } else { -1.0 };
    Ok(larger(best, gain(x, &zigzag)?))
}

/// The sizes of a square matrix's rows and columns, and its norm once they are divided out.
#[derive(Clone, Copy)]
pub(super) struct Scaling<'a> {
    pub rows: &'a [f64],
    pub cols: &'a [f64],
    pub norm: f64,
}

impl<'a> Scaling<'a> {
    /// How many numbers describe the scaling of an `n` × `n` matrix.
    pub(super) fn len(n: usize) -> usize {
        if n == 0 { 0 } else { 2 * n + 1 }
    }

    /// Reads what [`measure`](Self::measure) wrote.
    pub(super) fn stored(numbers: &'a [f64]) -> Self {
        let (rows, rest) = numbers.split_at(numbers.len() / 2);
        Self { rows, cols: &rest[..rows.len()], norm: rest[rows.len()] }
    }

    /// Fills `numbers` from a finite, row-major `a`.
    pub(super) fn measure<T: BlasElement>(a: MatRef<'_, T>, numbers: &mut [f64]) -> Outcome {
        let mut sums = Scratch::<f64>::zeros(a.ncols(), 1)?;
        let sums = sums.elements();
        let (rows, rest) = numbers.split_at_mut(a.nrows());
        rest.fill(0.0);
        let (cols, norm) = rest.split_at_mut(a.ncols());
        vectorised(
            #[inline(always)]
            || {
                for (index, size) in rows.iter_mut().enumerate() {
                    let row = column(a.transpose(), index);
                    *size = largest(row).max(f64::MIN_POSITIVE);
                    let weight = size.recip();
                    for ((size, sum), &x) in cols.iter_mut().zip(sums.iter_mut()).zip(row) {
                        (*size, *sum) = (max(*size, abs1(x) * weight), *sum + abs1(x) * weight);
                    }
                }
            },
        );
        for (size, sum) in cols.iter_mut().zip(sums) {
            *size = size.max(f64::MIN_POSITIVE);
            norm[0] = max(norm[0], *sum / *size);
        }
        Ok(())
    }

    /// The exact reciprocal condition number, given the row-major inverse.
    pub(super) fn rcond<T: BlasElement>(self, inverse: MatRef<'_, T>) -> Outcome<f64> {
        let mut sums = Scratch::<f64>::zeros(self.rows.len(), 1)?;
        let sums = sums.elements();
        for (row, size) in self.cols.iter().enumerate() {
            let row = column(inverse.transpose(), row);
            sums.iter_mut().zip(row).for_each(|(sum, &x)| *sum += size * abs1(x));
        }
        let scaled = sums.iter().zip(self.rows).map(|(sum, size)| sum * size);
        Ok(reciprocal(self.norm, scaled.fold(0.0, larger)))
    }
}

/// One instruction, for numbers that are not NaN.
#[inline(always)]
fn max(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

/// The largest magnitude, found in several lanes so that it vectorises.
#[inline(always)]
fn largest<T: BlasElement>(x: &[T]) -> f64 {
    let (chunks, rest) = x.as_chunks::<8>();
    let mut lanes = [0.0; 8];
    for chunk in chunks {
        lanes.iter_mut().zip(chunk).for_each(|(lane, &x)| *lane = max(*lane, abs1(x)));
    }
    rest.iter().map(|&x| abs1(x)).fold(lanes.into_iter().fold(0.0, max), max)
}
