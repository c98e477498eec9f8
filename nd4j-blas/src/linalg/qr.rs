//! The QR factorisation.

use std::sync::OnceLock;

use faer::reborrow::ReborrowMut;
use nd4j_api::{Error, Result};
use nd4j_buffer::Buffer;
use nd4j_cpu::{Array, CpuArray};

use super::condition::{Conditioned, norm_estimate, reciprocal, require, scale_rows};
use super::{Extent, Using};
use crate::batch::{Batch, Maps};
use crate::copy::copy;
use crate::element::epsilon;
use crate::error::Outcome;
use crate::matrix::{Scratch, Triangular, adjoint, excess, set_diagonal, shift_all, shifted};
use crate::provider::Routines;
use crate::strided::{Stack, Strided};
use crate::{BlasElement, Triangle};

/// `A = Q R`, for one `m` × `n` matrix or a batch. [`Linalg::qr`](crate::Linalg::qr) makes it.
///
/// ```
/// use nd4j_blas::prelude::*;
///
/// // The line that comes closest to (0, 1), (1, 3) and (2, 5).
/// let qr = array![[1.0_f64, 0.0], [1.0, 1.0], [1.0, 2.0]].qr()?;
/// let line = qr.solve(&array![1.0, 3.0, 5.0])?;
/// assert!((line[[0]] - 1.0).abs() < 1e-14 && (line[[1]] - 2.0).abs() < 1e-14);
/// assert_eq!((qr.q().shape(), qr.r().shape()), (&[3, 2][..], &[2, 2][..]));
/// # Ok::<(), nd4j_blas::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Qr<T: BlasElement> {
    q: Array<T>,
    /// `R`, for each matrix divided by two to the power of its [`excess`].
    tamed: Array<T>,
    excesses: Buffer<i32>,
    /// `R` itself, if that differs.
    r: Option<Array<T>>,
    estimates: OnceLock<Buffer<f64>>,
    routines: Routines<T>,
}

impl<T: BlasElement> Qr<T> {
    pub(super) fn new(op: &'static str, a: Using<'_, T>, extent: Extent) -> Result<Self> {
        let stack = a.array.stack(op)?;
        let (batch, [m, n], routines) = (a.batch(op, &stack), stack.sides(), a.routines(&stack));
        let inner = if extent == Extent::Full { m } else { m.min(n) };
        let (mut q, mut r) = (batch.factors(m, inner)?, batch.factors(inner, n)?);
        let mut excesses = batch.runs(m.min(n).min(1))?;
        let results = q.matrices().zip(r.matrices()).zip(excesses.each());
        batch.fill(inner, results, |i, ((q, r), found)| {
            let [found] = found else {
                set_diagonal(q, T::ONE);
                return Ok(());
            };
            *found = excess(stack.get(i), None)?;
            routines.0.qr(shifted(stack.get(i), -*found, &mut None)?, q, r)
        })?;
        let (tamed, excesses) = (r.finish(), excesses.buffer);
        let restore = || {
            let mut r = batch.factors(inner, n)?;
            batch.fill(inner, r.matrices(), |i, mut r| {
                copy(r.rb_mut(), Stack::of(&tamed).get(i));
                shift_all(r, excesses[i]);
                Ok(())
            })?;
            Ok::<_, Error>(r.finish())
        };
        let r = excesses.iter().any(|&excess| excess != 0).then(restore).transpose()?;
        Ok(Self { q: q.finish(), tamed, excesses, r, estimates: OnceLock::new(), routines })
    }

    /// `Q`, whose columns are orthonormal.
    pub fn q(&self) -> &Array<T> {
        &self.q
    }

    /// `R`, which is upper triangular. Its diagonal is real, and may have either sign.
    pub fn r(&self) -> &Array<T> {
        self.r.as_ref().unwrap_or(&self.tamed)
    }

    /// `(Q, R)`
    pub fn into_parts(self) -> (Array<T>, Array<T>) {
        (self.q, self.r.unwrap_or(self.tamed))
    }

    /// The `x` that minimises `‖A x - b‖`, with `b` as [`Linalg`](crate::Linalg) describes it.
    ///
    /// # Errors
    /// `b` does not fit, or `A`'s columns are dependent: there are more of them than rows, or at unit
    /// length they come within about `√(m n) ε` of it. [`lstsq`](crate::Linalg::lstsq) takes those.
    #[doc(alias = "gels")]
    pub fn solve(&self, b: &impl CpuArray<T>) -> Result<Array<T>> {
        let (q, batch) = (Stack::of(&self.q), self.batch("solve"));
        let sides @ [m, n] = [q.rows(), Stack::of(&self.tamed).cols()];
        if m < n {
            let rule = "there are more unknowns than equations, which needs `lstsq`";
            return Err(Error::shape("solve", &[batch.shape, &sides].concat(), rule));
        }
        Maps::solving(batch, &sides).solve(Strided::of(b), |i, b, mut x| {
            self.triangle(i).check_pivots()?;
            require(self.rcond_at(i)?, ((m * n) as f64).sqrt() * epsilon::<T>())?;
            let mut store = None;
            let b = shifted(b, -self.excesses[i], &mut store)?;
            self.routines.multiply(adjoint(q.get(i).subcols(0, n)), b, x.rb_mut())?;
            self.routines.0.trsm(self.triangle(i), x)
        })
    }

    fn triangle(&self, i: usize) -> Triangular<'_, T> {
        let r = Stack::of(&self.tamed).get(i);
        Triangular::new(r.subrows(0, r.ncols()), Triangle::Upper)
    }
}

impl<T: BlasElement> Conditioned for Qr<T> {
    fn batch(&self, op: &'static str) -> Batch<'_> {
        let (q, r) = (Stack::of(&self.q), Stack::of(&self.tamed));
        r.batch(op).shared(self.routines, [q.rows(), r.cols()])
    }

    fn estimates(&self) -> &OnceLock<Buffer<f64>> {
        &self.estimates
    }

    fn estimate(&self, i: usize) -> Outcome<f64> {
        let r = self.triangle(i);
        let mut lengths = Scratch::<f64>::zeros(r.input.mat.ncols(), 1)?;
        let lengths = lengths.elements();
        lengths
            .iter_mut()
            .zip(r.input.mat.col_iter())
            .for_each(|(length, col)| *length = self.routines.0.nrm2(col));
        let inverse_norm = norm_estimate(lengths.len(), |mut x, is_adjoint| match is_adjoint {
            false => self.routines.0.trsm(r, x.rb_mut()).map(|()| scale_rows(x, lengths)),
            true => {
                scale_rows(x.rb_mut(), lengths);
                self.routines.0.trsm(r.adjoint(), x)
            }
        })?;
        Ok(reciprocal(1.0, inverse_norm))
    }
}
