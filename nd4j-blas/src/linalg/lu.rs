//! The LU factorisation.

use std::sync::OnceLock;

use faer::MatMut;
use faer::reborrow::{Reborrow, ReborrowMut};
use nd4j_api::Result;
use nd4j_buffer::Buffer;
use nd4j_cpu::{Array, CpuArray};

use super::Using;
use super::condition::{Conditioned, Scaling, norm_estimate, reciprocal, require, scale_rows};
use super::determinant::Determinant;

use crate::batch::{Batch, Maps};
use crate::copy::{copy, copy_lower, pack};
use crate::element::epsilon;
use crate::error::Outcome;
use crate::matrix::{
    Triangular, check_finite, column_mut, has_subnormal_pivot, set_diagonal, swap_rows,
};
use crate::provider::{Routines, portable};
use crate::share::{MOVE, for_each_band};
use crate::strided::{Stack, Strided};
use crate::{BlasElement, Triangle};

/// `P A = L U`, for one `m` × `n` matrix or a batch. [`Linalg::lu`](crate::Linalg::lu) makes it.
///
/// ```
/// use nd4j_blas::prelude::*;
///
/// let lu = array![[1.0, 3.0], [2.0, 4.0]].lu()?;
/// assert_eq!(lu.permutation()?, array![1, 0]);
/// assert_eq!(lu.lower()?, array![[1.0, 0.0], [0.5, 1.0]]);
/// assert_eq!(lu.upper()?, array![[2.0, 4.0], [0.0, 1.0]]);
/// assert_eq!(lu.solve(&array![4.0, 6.0])?, array![1.0, 1.0]);
/// # Ok::<(), nd4j_blas::Error>(())
/// ```
///
/// # Numerically singular matrices
/// Rounding often leaves a singular matrix with a tiny pivot in place of a zero one. So
/// [`solve`](Self::solve) and [`inv`](Self::inv) refuse a matrix whose [`rcond`](Self::rcond) is below
/// the type's epsilon, unless [told otherwise](Self::allow_ill_conditioned).
///
/// ```
/// use nd4j_blas::prelude::*;
///
/// let nearly = array![[1.0, 1.0], [1.0, 1.0 + f64::EPSILON]];
/// assert!(nearly.inv().unwrap_err().to_string().contains("numerically singular"));
/// assert_eq!(nearly.lu()?.allow_ill_conditioned().inv()?[[1, 1]], 1.0 / f64::EPSILON);
/// # Ok::<(), nd4j_blas::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Lu<T: BlasElement> {
    /// `U`, and below its diagonal `L`.
    packed: Array<T>,
    pivots: Buffer<u64>,
    /// A [`Scaling`] for each matrix, if they are square.
    scalings: Buffer<f64>,
    estimates: OnceLock<Buffer<f64>>,
    allows_ill_conditioned: bool,
    routines: Routines<T>,
}

impl<T: BlasElement> Lu<T> {
    pub(super) fn new(op: &'static str, a: Using<'_, T>) -> Result<Self> {
        Self::factorise(op, a, true)
    }

    pub(super) fn square(op: &'static str, a: Using<'_, T>) -> Result<Self> {
        a.array.squares(op).and_then(|_| Self::new(op, a))
    }

    /// Factors that serve only for determinants, and so may hold NaN.
    pub(super) fn bare(op: &'static str, a: Using<'_, T>) -> Result<Self> {
        a.array.squares(op).and_then(|_| Self::factorise(op, a, false))
    }

    fn factorise(op: &'static str, a: Using<'_, T>, is_for_solving: bool) -> Result<Self> {
        let stack = a.array.stack(op)?;
        let (batch, [m, n], routines) = (a.batch(op, &stack), stack.sides(), a.routines(&stack));
        let is_measured = is_for_solving && m == n;
        let mut packed = batch.results(&[m, n])?;
        let mut pivots = batch.results(&[m.min(n)])?;
        let mut scalings = batch.results(&[if is_measured { Scaling::len(n) } else { 0 }])?;
        let results = packed.matrices().zip(pivots.runs()).zip(scalings.runs());
        batch.fill(m * n, results, |i, ((mut work, pivots), scaling)| {
            pack(work.rb_mut(), stack.get(i));
            match check_finite(work.rb(), None) {
                Err(kind) if is_for_solving => return Err(kind.into()),
                Err(_) => return portable().0.lu(work, pivots),
                Ok(()) if is_measured => Scaling::measure(work.rb(), scaling)?,
                Ok(()) => {}
            }
            routines.0.lu(work.rb_mut(), pivots)?;
            if has_subnormal_pivot(work.rb()) {
                copy(work.rb_mut(), stack.get(i));
                portable().0.lu(work, pivots)?;
            }
            Ok(())
        })?;
        Ok(Self {
            packed: packed.finish(),
            pivots: pivots.into_buffer(),
            scalings: scalings.into_buffer(),
            estimates: OnceLock::new(),
            allows_ill_conditioned: false,
            routines,
        })
    }

    /// Has [`solve`](Self::solve) and [`inv`](Self::inv) refuse only an exactly zero pivot, as LAPACK
    /// and NumPy do. It also spares them the estimate of the condition.
    #[must_use]
    pub fn allow_ill_conditioned(self) -> Self {
        Self { allows_ill_conditioned: true, ..self }
    }

    /// A copy of `L`, which is `m` × `min(m, n)` with ones on its diagonal.
    ///
    /// # Errors
    /// There is not the memory.
    pub fn lower(&self) -> Result<Array<T>> {
        self.batch("lower").matrices([self.stack().rows(), self.steps()], |i, mut lower| {
            copy_lower(lower.rb_mut(), self.stack().get(i).subcols(0, self.steps()));
            set_diagonal(lower, T::ONE);
            Ok(())
        })
    }

    /// A copy of `U`, which is `min(m, n)` × `n`.
    ///
    /// # Errors
    /// There is not the memory.
    pub fn upper(&self) -> Result<Array<T>> {
        self.batch("upper").matrices([self.steps(), self.stack().cols()], |i, upper| {
            let rows = self.stack().get(i).subrows(0, self.steps());
            copy_lower(upper.transpose_mut(), rows.transpose());
            Ok(())
        })
    }

    /// `P`, as `m` indices: row `i` of `L U` is row `permutation[i]` of `A`.
    ///
    /// # Errors
    /// There is not the memory.
    pub fn permutation(&self) -> Result<Array<i64>> {
        self.batch("permutation").vectors(self.stack().rows(), |i, rows| {
            rows.iter_mut().zip(0..).for_each(|(row, index)| *row = index);
            self.swaps(i).for_each(|(a, b)| rows.swap(a, b));
            Ok(())
        })
    }

    /// The `x` for which `A x = b`, with `b` as [`Linalg`](crate::Linalg) describes it.
    ///
    /// # Errors
    /// `b` does not fit, or the matrix is not square or is singular, exactly or
    /// [numerically](Self#numerically-singular-matrices).
    #[doc(alias = "getrs")]
    pub fn solve(&self, b: &impl CpuArray<T>) -> Result<Array<T>> {
        let sides = self.squares("solve")?.sides();
        Maps::solving(self.batch("solve"), &sides).apply(Strided::of(b), |i, b, mut x| {
            self.factors(i).1.check_pivots()?;
            if !self.allows_ill_conditioned {
                require(self.rcond_at(i)?, epsilon::<T>())?;
            }
            copy(x.rb_mut(), b);
            self.substitute(i, x, false)
        })
    }

    /// The inverse.
    ///
    /// # Errors
    /// As for [`solve`](Self::solve).
    pub fn inv(&self) -> Result<Array<T>> {
        self.batch("inv").matrices(self.squares("inv")?.sides(), |i, mut inverse| {
            self.invert(i, inverse.rb_mut())?;
            match self.allows_ill_conditioned {
                true => Ok(()),
                false => require(self.scaling(i).rcond(inverse.rb())?, epsilon::<T>()),
            }
        })
    }

    /// The determinant: see [`Linalg::det`](crate::Linalg::det).
    ///
    /// # Errors
    /// The matrix is not square.
    pub fn det(&self) -> Result<Array<T>> {
        self.squares("det")?.batch("det").map(|i| Ok(self.determinant(i).value()))
    }

    /// The determinant's sign and logarithm: see [`Linalg::slogdet`](crate::Linalg::slogdet).
    ///
    /// # Errors
    /// The matrix is not square.
    pub fn slogdet(&self) -> Result<(Array<T>, Array<T::Real>)> {
        let batch = self.squares("slogdet")?.batch("slogdet");
        let signs = batch.map(|i| Ok(self.determinant(i).sign()))?;
        Ok((signs, batch.map(|i| Ok(self.determinant(i).ln_abs()))?))
    }

    /// An estimate of the reciprocal condition number, from 0 for a singular matrix up to 1.
    ///
    /// It is in the 1-norm, and is that of the matrix with each row and then each column divided by
    /// its largest element. So a diagonal matrix has 1, whatever the sizes of its elements.
    ///
    /// # Errors
    /// The matrix is not square.
    #[doc(alias = "gecon")]
    pub fn rcond(&self) -> Result<Array<T::Real>> {
        self.squares("rcond").and_then(|_| self.rconds())
    }

    fn stack(&self) -> Stack<'_, T> {
        Stack::of(&self.packed)
    }

    fn squares(&self, op: &'static str) -> Result<Stack<'_, T>> {
        Strided::of(&self.packed).squares(op)
    }

    fn steps(&self) -> usize {
        self.stack().rows().min(self.stack().cols())
    }

    fn factors(&self, i: usize) -> (Triangular<'_, T>, Triangular<'_, T>) {
        let packed = self.stack().get(i);
        (Triangular::unit_lower(packed), Triangular::new(packed, Triangle::Upper))
    }

    /// The pairs of rows that were exchanged, in order.
    fn swaps(&self, i: usize) -> impl DoubleEndedIterator<Item = (usize, usize)> + Clone {
        let pivots = &self.pivots[i * self.steps()..][..self.steps()];
        pivots.iter().map(|&pivot| pivot as usize).enumerate().filter(|(a, b)| a != b)
    }

    fn scaling(&self, i: usize) -> Scaling<'_> {
        let len = Scaling::len(self.steps());
        Scaling::stored(&self.scalings[i * len..][..len])
    }

    fn determinant(&self, i: usize) -> Determinant<T> {
        let packed = self.stack().get(i);
        let sign = if self.swaps(i).count().is_multiple_of(2) { T::ONE } else { -T::ONE };
        Determinant::of((0..packed.nrows()).map(|i| packed[(i, i)]).chain([sign]))
    }

    /// Multiplies `x` by `A⁻¹`, or by its adjoint.
    fn substitute(&self, i: usize, mut x: MatMut<'_, T>, adjoint: bool) -> Outcome {
        let (lower, upper) = self.factors(i);
        if adjoint {
            self.routines.0.trsm(upper.adjoint(), x.rb_mut())?;
            self.routines.0.trsm(lower.adjoint(), x.rb_mut())?;
            self.swaps(i).rev().for_each(|pair| swap_rows(x.rb_mut(), pair));
            return Ok(());
        }
        self.swaps(i).for_each(|pair| swap_rows(x.rb_mut(), pair));
        self.routines.0.trsm(lower, x.rb_mut())?;
        self.routines.0.trsm(upper, x)
    }

    /// Writes `U⁻¹ L⁻¹ P` over the zeros of a row-major `x`.
    pub(super) fn invert(&self, i: usize, mut x: MatMut<'_, T>) -> Outcome {
        let (lower, upper) = self.factors(i);
        upper.check_pivots()?;
        self.routines.0.invert(lower, upper, x.rb_mut())?;
        let swaps = self.swaps(i).rev();
        if swaps.clone().next().is_some() {
            for_each_band(x.transpose_mut(), MOVE * self.steps(), &|_, mut rows| {
                for row in 0..rows.ncols() {
                    let row = column_mut(rows.rb_mut(), row);
                    swaps.clone().for_each(|(a, b)| row.swap(a, b));
                }
            });
        }
        Ok(())
    }
}

impl<T: BlasElement> Conditioned for Lu<T> {
    fn batch(&self, op: &'static str) -> Batch<'_> {
        self.stack().batch(op).shared(self.routines, self.stack().sides())
    }

    fn estimates(&self) -> &OnceLock<Buffer<f64>> {
        &self.estimates
    }

    fn estimate(&self, i: usize) -> Outcome<f64> {
        if self.steps() == 0 {
            return Ok(1.0);
        }
        if self.factors(i).1.check_pivots().is_err() {
            return Ok(0.0);
        }
        let Scaling { rows, cols, norm } = self.scaling(i);
        let inverse_norm = norm_estimate(self.steps(), |mut x, adjoint| {
            let (before, after) = if adjoint { (cols, rows) } else { (rows, cols) };
            scale_rows(x.rb_mut(), before);
            self.substitute(i, x.rb_mut(), adjoint)?;
            scale_rows(x, after);
            Ok(())
        })?;
        Ok(reciprocal(norm, inverse_norm))
    }
}
