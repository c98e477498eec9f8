//! The Cholesky factorisation.

use std::sync::OnceLock;

use faer::MatMut;
use faer::reborrow::{Reborrow, ReborrowMut};
use nd4j_api::Result;
use nd4j_buffer::{Buffer, Element};
use nd4j_cpu::{Array, CpuArray};

use super::Using;
use super::condition::{Conditioned, norm_estimate, reciprocal, require, scale_rows};

use crate::batch::{Batch, Maps};
use crate::copy::{copy, map_into, pack_triangle};
use crate::element::{abs, conj, epsilon, real_part, unscale};
use crate::error::Outcome;
use crate::matrix::{Scratch, Triangular, check_finite, column, update};
use crate::provider::Routines;
use crate::strided::{Stack, Strided};
use crate::{BlasElement, Triangle};

/// `A = L Lᴴ`, for one matrix or a batch. [`Linalg::cholesky`](crate::Linalg::cholesky) makes it.
///
/// ```
/// use nd4j_blas::prelude::*;
///
/// let cholesky = array![[4.0, 2.0], [2.0, 10.0]].cholesky()?;
/// assert_eq!(cholesky.lower(), &array![[2.0, 0.0], [1.0, 3.0]]);
/// assert_eq!(cholesky.solve(&array![8.0, 22.0])?, array![1.0, 2.0]);
/// # Ok::<(), nd4j_blas::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Cholesky<T: BlasElement> {
    lower: Array<T>,
    estimates: OnceLock<Buffer<f64>>,
    allows_ill_conditioned: bool,
    routines: Routines<T>,
}

impl<T: BlasElement> Cholesky<T> {
    pub(super) fn new(a: Using<'_, T>) -> Result<Self> {
        let stack = a.array.squares("cholesky")?;
        let (batch, n, routines) = (a.batch("cholesky", &stack), stack.rows(), a.routines(&stack));
        let mut lower = batch.factors(n, n)?;
        batch.fill(n, lower.matrices(), |i, mut work| {
            pack_triangle(work.rb_mut(), stack.get(i), Triangle::Lower);
            check_finite(work.rb(), Some(Triangle::Lower))?;
            routines.0.cholesky(work.rb_mut())?;
            (0..n).for_each(|i| work[(i, i)] = real_part(work[(i, i)]));
            Ok(())
        })?;
        let (lower, estimates) = (lower.finish(), OnceLock::new());
        Ok(Self { lower, estimates, allows_ill_conditioned: false, routines })
    }

    /// Has [`solve`](Self::solve) and [`inv`](Self::inv) accept any [`rcond`](Self::rcond), and spares
    /// them the estimate.
    #[must_use]
    pub fn allow_ill_conditioned(self) -> Self {
        Self { allows_ill_conditioned: true, ..self }
    }

    /// `L`, with a positive diagonal and zeros above it.
    pub fn lower(&self) -> &Array<T> {
        &self.lower
    }

    /// `L`, by value.
    pub fn into_lower(self) -> Array<T> {
        self.lower
    }

    /// A copy of `Lᴴ`.
    ///
    /// # Errors
    /// There is not the memory.
    pub fn upper(&self) -> Result<Array<T>> {
        self.batch("upper").matrices(self.stack().sides(), |i, upper| {
            map_into(upper, self.stack().get(i).transpose(), conj);
            Ok(())
        })
    }

    /// The `x` for which `A x = b`, with `b` as [`Linalg`](crate::Linalg) describes it.
    ///
    /// # Errors
    /// `b` does not fit, or [`rcond`](Self::rcond) is below the type's epsilon.
    #[doc(alias("potrs", "cho_solve"))]
    pub fn solve(&self, b: &impl CpuArray<T>) -> Result<Array<T>> {
        Maps::solving(self.batch("solve"), &self.stack().sides()).solve(
            Strided::of(b),
            |i, b, mut x| {
                self.check_condition(i)?;
                copy(x.rb_mut(), b);
                self.substitute(i, x)
            },
        )
    }

    /// The inverse of `A`, which is exactly Hermitian.
    ///
    /// # Errors
    /// [`rcond`](Self::rcond) is below the type's epsilon.
    #[doc(alias = "potri")]
    pub fn inv(&self) -> Result<Array<T>> {
        self.batch("inv").matrices(self.stack().sides(), |i, mut x| {
            self.check_condition(i)?;
            self.routines.0.invert(self.factor(i), self.factor(i).adjoint(), x.rb_mut())?;
            for row in 0..x.nrows() {
                (0..row).for_each(|col| x[(col, row)] = conj(x[(row, col)]));
                x[(row, row)] = real_part(x[(row, row)]);
            }
            Ok(())
        })
    }

    /// The natural logarithm of the determinant of `A`.
    ///
    /// # Errors
    /// There is not the memory.
    #[doc(alias = "logdet")]
    pub fn ln_det(&self) -> Result<Array<T::Real>> {
        self.batch("ln_det").map(|i| {
            let lower = self.stack().get(i);
            Ok((0..lower.nrows()).fold(0.0, |sum, i| sum + 2.0 * abs(lower[(i, i)]).ln()).cast())
        })
    }

    /// An estimate of the reciprocal condition number in the 1-norm, from near 0 up to 1. It is that
    /// of `A` scaled to have ones on its diagonal, as a covariance is to a correlation.
    ///
    /// # Errors
    /// There is not the memory.
    #[doc(alias = "pocon")]
    pub fn rcond(&self) -> Result<Array<T::Real>> {
        self.rconds()
    }

    fn stack(&self) -> Stack<'_, T> {
        Stack::of(&self.lower)
    }

    fn factor(&self, i: usize) -> Triangular<'_, T> {
        Triangular::new(self.stack().get(i), Triangle::Lower)
    }

    fn check_condition(&self, i: usize) -> Outcome {
        if self.allows_ill_conditioned {
            Ok(())
        } else {
            require(self.rcond_at(i)?, epsilon::<T>())
        }
    }

    fn substitute(&self, i: usize, mut x: MatMut<'_, T>) -> Outcome {
        self.routines.0.trsm(self.factor(i), x.rb_mut())?;
        self.routines.0.trsm(self.factor(i).adjoint(), x)
    }
}

impl<T: BlasElement> Conditioned for Cholesky<T> {
    fn batch(&self, op: &'static str) -> Batch<'_> {
        self.stack().batch(op).shared(self.routines, self.stack().sides())
    }

    fn estimates(&self) -> &OnceLock<Buffer<f64>> {
        &self.estimates
    }

    fn estimate(&self, i: usize) -> Outcome<f64> {
        let (lower, n) = (self.stack().get(i), self.stack().rows());
        // The rows of `L` are as long as the roots of `A`'s diagonal.
        let mut roots = Scratch::<f64>::zeros(n, 1)?;
        let roots = roots.elements();
        for col in 0..n {
            let pairs = roots[col..].iter_mut().zip(&column(lower, col)[col..]);
            pairs.for_each(|(sum, &x)| *sum += (x * conj(x)).cast::<f64>());
            roots[col] = roots[col].sqrt();
        }
        let shrink = |x: MatMut<'_, T>| update(x, |x, row, _| unscale(x, roots[row]));
        let norm = norm_estimate(n, |mut x, _| {
            shrink(x.rb_mut());
            self.routines.0.trmm(self.factor(i).adjoint(), x.rb_mut())?;
            self.routines.0.trmm(self.factor(i), x.rb_mut()).map(|()| shrink(x))
        })?;
        let inverse_norm = norm_estimate(n, |mut x, _| {
            scale_rows(x.rb_mut(), roots);
            self.substitute(i, x.rb_mut()).map(|()| scale_rows(x, roots))
        })?;
        Ok(reciprocal(norm, inverse_norm))
    }
}
