//! The singular value decomposition, and what follows from it.

use std::iter;

use faer::MatRef;
use faer::reborrow::ReborrowMut;
use nd4j_api::{Error, Result};
use nd4j_cpu::{Array, CpuArray};

use super::spectrum::{Inverse, Spectra, Spectrum};
use super::{Extent, Using};
use crate::BlasElement;
use crate::batch::{Batch, Maps};
use crate::element::{abs, epsilon};
use crate::error::Outcome;
use crate::matrix::{Scratch, adjoint, set_diagonal, shift_all};
use crate::provider::{Routines, SingularVectors};
use crate::strided::{Stack, Strided};

/// `A = U S Vᴴ`, for one `m` × `n` matrix or a batch. [`Linalg::svd`](crate::Linalg::svd) makes it.
///
/// [`solve`](Self::solve), [`pinv`](Self::pinv) and [`rank`](Self::rank) count a singular value as
/// zero if it is at most `rtol` times the largest. `rtol` starts as `max(m, n) ε`.
///
/// In single precision that would drop columns that matter from a tall fit. So unless `rtol` has been
/// set, `solve` and `pinv` also keep a smaller value that the rounding of `A`'s elements cannot explain.
///
/// ```
/// use nd4j_blas::prelude::*;
///
/// let svd = array![[0.0, 2.0], [0.25, 0.0], [0.0, 0.0]].svd()?;
/// assert_eq!(svd.s(), &array![2.0, 0.25]);
/// assert_eq!(svd.rank()?.item()?, 2);
/// assert_eq!(svd.with_rtol(0.2)?.rank()?.item()?, 1);
/// # Ok::<(), nd4j_blas::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Svd<T: BlasElement> {
    u: Array<T>,
    s: Array<T::Real>,
    vh: Array<T>,
    spectra: Spectra,
    rtol: Option<f64>,
    routines: Routines<T>,
}

fn default_rtol<T: BlasElement>([m, n]: [usize; 2]) -> f64 {
    m.max(n) as f64 * epsilon::<T>()
}

/// How many of the descending `values` exceed `rtol` times the first.
fn count_above(values: &[f64], rtol: f64) -> usize {
    values.iter().take_while(|&&value| value > rtol * values[0]).count()
}

/// Decomposes one matrix that is not empty, and returns its excess. A wide one is done as its transpose.
fn decompose<T: BlasElement>(
    routines: Routines<T>,
    a: MatRef<'_, T>,
    values: &mut [f64],
    vectors: Option<SingularVectors<'_, T>>,
) -> Outcome<i32> {
    let (a, excess) = Scratch::tamed(a, None)?;
    let a = a.as_ref();
    let (a, vectors) = match a.nrows() < a.ncols() {
        true => (a.transpose(), vectors.map(|(u, vh)| (vh.transpose_mut(), u.transpose_mut()))),
        false => (a, vectors),
    };
    routines.0.svd(a, values, vectors).map(|()| excess)
}

pub(super) fn spectra<T: BlasElement>(op: &'static str, a: Using<'_, T>) -> Result<Spectra> {
    let stack = a.array.stack(op)?;
    let count = stack.rows().min(stack.cols());
    Spectra::find(a.batch(op, &stack), [count; 2], iter::empty(), |i, values, none| {
        decompose(a.routines(&stack), stack.get(i), values, none)
    })
}

pub(super) fn values<T: BlasElement>(a: Using<'_, T>) -> Result<Array<T::Real>> {
    const OP: &str = "svdvals";
    spectra(OP, a)?.values(a.array.stack(OP)?.batch(OP))
}

pub(super) fn rank<T: BlasElement>(a: Using<'_, T>) -> Result<Array<i64>> {
    const OP: &str = "matrix_rank";
    let (stack, spectra) = (a.array.stack(OP)?, spectra(OP, a)?);
    let rtol = default_rtol::<T>(stack.sides());
    stack.batch(OP).map(|i| Ok(count_above(spectra.get(i).values, rtol) as i64))
}

impl<T: BlasElement> Svd<T> {
    pub(super) fn new(op: &'static str, a: Using<'_, T>, extent: Extent) -> Result<Self> {
        let stack = a.array.stack(op)?;
        let (batch, [m, n], routines) = (a.batch(op, &stack), stack.sides(), a.routines(&stack));
        let [left, right] = if extent == Extent::Full { [m, n] } else { [m.min(n); 2] };
        let (mut u, mut vh) = (batch.results(&[m, left])?, batch.results(&[right, n])?);
        let (sizes, vectors) = ([m.min(n), left.max(right)], u.matrices().zip(vh.matrices()));
        let spectra = Spectra::find(batch, sizes, vectors, |i, values, vectors| match vectors {
            Some((u, vh)) if values.is_empty() => {
                set_diagonal(if n == 0 { u } else { vh }, T::ONE);
                Ok(0)
            }
            _ => decompose(routines, stack.get(i), values, vectors),
        })?;
        let s = spectra.values(batch)?;
        Ok(Self { u: u.finish(), s, vh: vh.finish(), spectra, rtol: None, routines })
    }

    /// Sets the fraction of the largest singular value at or below which one counts as zero.
    ///
    /// # Errors
    /// `rtol` is negative or NaN.
    #[doc(alias = "rcond")]
    pub fn with_rtol(self, rtol: f64) -> Result<Self> {
        match rtol >= 0.0 {
            true => Ok(Self { rtol: Some(rtol), ..self }),
            false => {
                Err(Error::argument("with_rtol", format!("the tolerance {rtol} is not 0 or more")))
            }
        }
    }

    /// `U`, whose columns are the left singular vectors.
    pub fn u(&self) -> &Array<T> {
        &self.u
    }

    /// The `min(m, n)` singular values, largest first.
    pub fn s(&self) -> &Array<T::Real> {
        &self.s
    }

    /// `Vᴴ`, whose rows are the conjugates of the right singular vectors.
    #[doc(alias = "vt")]
    pub fn vh(&self) -> &Array<T> {
        &self.vh
    }

    /// `(U, S, Vᴴ)`
    pub fn into_parts(self) -> (Array<T>, Array<T::Real>, Array<T>) {
        (self.u, self.s, self.vh)
    }

    /// How many singular values exceed `rtol` times the largest.
    ///
    /// # Errors
    /// There is not the memory.
    pub fn rank(&self) -> Result<Array<i64>> {
        Stack::of(&self.u)
            .batch("rank")
            .map(|i| Ok(count_above(self.spectra.get(i).values, self.rtol()) as i64))
    }

    /// The shortest `x` that minimises `‖A x - b‖`, with `b` as [`Linalg`](crate::Linalg) describes it.
    ///
    /// # Errors
    /// `b` does not fit.
    pub fn solve(&self, b: &impl CpuArray<T>) -> Result<Array<T>> {
        Maps::solving(self.batch("solve"), &self.sides())
            .solve(Strided::of(b), |i, b, x| self.with_inverse(i, |inverse| inverse.solve(b, x)))
    }

    /// The Moore-Penrose pseudo-inverse, which is `n` × `m`.
    ///
    /// # Errors
    /// There is not the memory.
    pub fn pinv(&self) -> Result<Array<T>> {
        let [m, n] = self.sides();
        self.batch("pinv").matrices([n, m], |i, mut x| {
            self.with_inverse(i, |inverse| {
                inverse.combine(Scratch::copy_of(inverse.left)?.as_mut(), x.rb_mut())?;
                shift_all(x, -inverse.divisors.excess);
                Ok(())
            })
        })
    }

    fn batch(&self, op: &'static str) -> Batch<'_> {
        Stack::of(&self.u).batch(op).shared(self.routines, self.sides())
    }

    fn sides(&self) -> [usize; 2] {
        [Stack::of(&self.u).rows(), Stack::of(&self.vh).cols()]
    }

    fn rtol(&self) -> f64 {
        self.rtol.unwrap_or(default_rtol::<T>(self.sides()))
    }

    /// Lends `body` the inverse of one matrix, without the values that count as zero.
    fn with_inverse(&self, i: usize, body: impl FnOnce(Inverse<'_, T>) -> Outcome) -> Outcome {
        let Spectrum { values, excess } = self.spectra.get(i);
        let (u, vh) = (Stack::of(&self.u).get(i), Stack::of(&self.vh).get(i));
        // The values were found in double precision, whatever the type.
        let found = count_above(values, self.rtol.unwrap_or(default_rtol::<f64>(self.sides())));
        let mut divisors = Scratch::zeros(found, 1)?;
        let divisors = divisors.elements();
        divisors.copy_from_slice(&values[..found]);
        drop_rounding(divisors, count_above(values, self.rtol()), vh)?;
        let kept = divisors.iter().rposition(|divisor| divisor.is_finite()).map_or(0, |i| i + 1);
        body(Inverse {
            routines: self.routines,
            left: adjoint(u.subcols(0, kept)),
            divisors: Spectrum { values: &divisors[..kept], excess },
            right: adjoint(vh.subrows(0, kept)),
        })
    }
}

/// Makes infinite those of the `values` after the first `sure` that could be the work of rounding.
///
/// Rounding changes each column `aⱼ` by up to `ε ‖aⱼ‖`, and so the value of a vector `v` by up to
/// `ε Σ ‖aⱼ‖ |vⱼ|`. That does not grow with the rows, nor depend on the units of the columns.
fn drop_rounding<T: BlasElement>(values: &mut [f64], sure: usize, vh: MatRef<'_, T>) -> Outcome {
    /// The roundings that an element is taken to have been through.
    const ROUNDINGS: f64 = 4.0;
    if sure == values.len() {
        return Ok(());
    }
    let mut lengths = Scratch::<f64>::zeros(vh.ncols(), 1)?;
    let lengths = lengths.elements();
    for (value, v) in values.iter().zip(vh.row_iter()) {
        lengths.iter_mut().zip(v.iter()).for_each(|(sum, &x)| *sum += (value * abs(x)).powi(2));
    }
    lengths.iter_mut().for_each(|sum| *sum = sum.sqrt());
    for (value, v) in values.iter_mut().zip(vh.row_iter()).skip(sure) {
        let reach: f64 = lengths.iter().zip(v.iter()).map(|(length, &x)| length * abs(x)).sum();
        if *value <= ROUNDINGS * epsilon::<T>() * reach {
            *value = f64::INFINITY;
        }
    }
    Ok(())
}
