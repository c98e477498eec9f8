//! The LU factorisation.

use std::iter;
use std::sync::OnceLock;

use faer::MatMut;
use faer::reborrow::{Reborrow, ReborrowMut};
use nd4j_api::Result;
use nd4j_buffer::Buffer;
use nd4j_cpu::{Array, CpuArray};

use super::Using;
use super::condition::{Conditioned, Scaling, norm_estimate, reciprocal, require, scale_rows};
use super::determinant::Determinant;
use super::pivoted::Pivoted;
use super::units::{Rows, Units, is_moderate};

use crate::BlasElement;
use crate::batch::{Batch, Maps};
use crate::copy::{copy, copy_lower, pack};
use crate::element::epsilon;
use crate::error::Outcome;
use crate::matrix::{Scratch, check_finite, set_diagonal, update};
use crate::strided::{Stack, Strided};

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
/// # Badly scaled matrices
/// Where the rows differ widely in size, partial pivoting can lose every digit of a solution. Such a
/// matrix is factorised a second time, with its rows and columns scaled to one size, and those factors
/// give its solutions, inverse and determinant.
///
/// ```
/// use nd4j_blas::prelude::*;
///
/// let lu = array![[2.0, 2e20], [1.0, 1.0]].lu()?;
/// assert_eq!(lu.solve(&array![2e20, 2.0])?, array![1.0, 1.0]);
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
    /// The factors of the matrices in their [`Units`].
    factors: Pivoted<T>,
    /// The [`Units`] of each matrix, if they are square.
    units: Buffer<i32>,
    /// A [`Scaling`] for each, in those units.
    scalings: Buffer<f64>,
    /// If any units were changed: the matrices in them, by which solutions are refined.
    scaled: Option<Array<T>>,
    /// If any were changed: the factors of the matrices as they were given.
    plain: Option<Pivoted<T>>,
    estimates: OnceLock<Buffer<f64>>,
    allows_ill_conditioned: bool,
}

impl<T: BlasElement> Lu<T> {
    pub(super) fn new(op: &'static str, a: Using<'_, T>) -> Result<Self> {
        let (mut lu, stack) = (Self::factorise(op, a, true)?.refining(op, a)?, a.array.stack(op)?);
        if lu.scaled.is_some() {
            let (batch, routines) = (a.batch(op, &stack), lu.factors.routines);
            let keep = |_: MatMut<'_, T>, ()| Ok(Some(Units::stored(&[])));
            lu.plain = Some(Pivoted::new(batch, stack, routines, iter::repeat(()), keep)?);
        }
        Ok(lu)
    }

    /// Factors that are not to be shown.
    pub(super) fn square(op: &'static str, a: Using<'_, T>) -> Result<Self> {
        a.array.squares(op).and_then(|_| Self::factorise(op, a, true))
    }

    /// Factors that serve only for determinants, and so may hold NaN.
    pub(super) fn bare(op: &'static str, a: Using<'_, T>) -> Result<Self> {
        a.array.squares(op).and_then(|_| Self::factorise(op, a, false))
    }

    fn factorise(op: &'static str, a: Using<'_, T>, is_for_solving: bool) -> Result<Self> {
        let stack = a.array.stack(op)?;
        let (batch, [m, n], routines) = (a.batch(op, &stack), stack.sides(), a.routines(&stack));
        let order = if m == n { n } else { 0 };
        let mut units = batch.runs(2 * order)?;
        let mut scalings = batch.runs(if is_for_solving { Scaling::len(order) } else { 0 })?;
        let notes = units.each().zip(scalings.each());
        let factors = Pivoted::new(batch, stack, routines, notes, |mut work, (units, scaling)| {
            let rows = Rows::of(work.rb());
            if rows == Rows::NotFinite {
                let refusal = check_finite(work.rb(), None).err().filter(|_| is_for_solving);
                return refusal.map_or(Ok(None), |kind| Err(kind.into()));
            }
            // Whether the columns, too, can stay as they are.
            let mut measure = |work: &MatMut<'_, T>| -> Outcome<bool> {
                Ok(scaling.is_empty() || {
                    Scaling::measure(work.rb(), scaling)?;
                    Scaling::stored(scaling).cols.iter().all(|&size| is_moderate::<T>(size))
                })
            };
            if m == n && !(rows == Rows::Even && measure(&work)?) {
                Units::choose(work.rb(), units)?;
                Units::stored(units).apply(work.rb_mut());
                measure(&work)?;
            }
            Ok(Some(Units::stored(units)))
        })?;
        Ok(Self {
            factors,
            units: units.buffer,
            scalings: scalings.buffer,
            scaled: None,
            plain: None,
            estimates: OnceLock::new(),
            allows_ill_conditioned: false,
        })
    }

    /// Keeps what [`solve`](Self::solve) needs of `a`, whose factors these are.
    pub(super) fn refining(mut self, op: &'static str, a: Using<'_, T>) -> Result<Self> {
        if !Units::stored(&self.units).are_unchanged() {
            let stack = a.array.stack(op)?;
            self.scaled = Some(self.batch(op).matrices(stack.sides(), |i, mut scaled| {
                pack(scaled.rb_mut(), stack.get(i));
                self.units(i).apply(scaled);
                Ok(())
            })?);
        }
        Ok(self)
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
            copy_lower(lower.rb_mut(), self.shown().stack().get(i).subcols(0, self.steps()));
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
            let rows = self.shown().stack().get(i).subrows(0, self.steps());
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
            self.shown().swaps(i).for_each(|(a, b)| rows.swap(a, b));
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
        Maps::solving(self.batch("solve"), &sides).solve(Strided::of(b), |i, b, mut x| {
            self.factors.check_pivots(i)?;
            if !self.allows_ill_conditioned {
                require(self.rcond_at(i)?, epsilon::<T>())?;
            }
            copy(x.rb_mut(), b);
            match self.scaled.as_ref().filter(|_| !self.units(i).are_unchanged()) {
                Some(scaled) => self.units(i).solve(x, |x| self.refine(i, Stack::of(scaled), x)),
                None => self.factors.substitute(i, x, false),
            }
        })
    }

    /// The inverse.
    ///
    /// # Errors
    /// As for [`solve`](Self::solve).
    pub fn inv(&self) -> Result<Array<T>> {
        self.batch("inv").matrices(self.squares("inv")?.sides(), |i, mut inverse| {
            self.factors.invert(i, inverse.rb_mut())?;
            if !self.allows_ill_conditioned {
                require(self.scaling(i).rcond(inverse.rb())?, epsilon::<T>())?;
            }
            self.units(i).restore_inverse(inverse);
            Ok(())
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
    /// It is in the 1-norm, and is that of the matrix scaled so that the largest element of each row
    /// and column is 1. So a diagonal matrix has 1, whatever the sizes of its elements.
    ///
    /// # Errors
    /// The matrix is not square.
    #[doc(alias = "gecon")]
    pub fn rcond(&self) -> Result<Array<T::Real>> {
        self.squares("rcond").and_then(|_| self.rconds())
    }

    fn stack(&self) -> Stack<'_, T> {
        self.factors.stack()
    }

    fn squares(&self, op: &'static str) -> Result<Stack<'_, T>> {
        Strided::of(&self.factors.packed).squares(op)
    }

    fn steps(&self) -> usize {
        self.factors.steps()
    }

    fn shown(&self) -> &Pivoted<T> {
        self.plain.as_ref().unwrap_or(&self.factors)
    }

    fn units(&self, i: usize) -> Units<'_> {
        let len = 2 * self.steps();
        Units::stored(&self.units[i * len..][..len])
    }

    fn scaling(&self, i: usize) -> Scaling<'_> {
        let len = Scaling::len(self.steps());
        Scaling::stored(&self.scalings[i * len..][..len])
    }

    fn determinant(&self, i: usize) -> Determinant<T> {
        self.factors.determinant(i).shifted(self.units(i).total())
    }

    /// Replaces right-hand sides by their solutions, after one step of refinement. The matrix alone
    /// does not show the sizes of the unknowns, and this restores the digits of the small ones.
    fn refine(&self, i: usize, scaled: Stack<'_, T>, mut x: MatMut<'_, T>) -> Outcome {
        let mut residual = Scratch::copy_of(x.rb().into())?;
        let mut residual = residual.as_mut();
        self.factors.substitute(i, x.rb_mut(), false)?;
        if self.allows_ill_conditioned {
            return Ok(());
        }
        let (a, routines) = (scaled.get(i).into(), self.factors.routines);
        routines.gemm(-T::ONE, a, x.rb().into(), T::ONE, residual.rb_mut())?;
        self.factors.substitute(i, residual.rb_mut(), false)?;
        update(x, |x, row, col| x + residual[(row, col)]);
        Ok(())
    }

    /// Writes an inverse of any condition over the zeros of a row-major `x`.
    pub(super) fn invert(&self, i: usize, mut x: MatMut<'_, T>) -> Outcome {
        self.factors.invert(i, x.rb_mut()).map(|()| self.units(i).restore_inverse(x))
    }
}

impl<T: BlasElement> Conditioned for Lu<T> {
    fn batch(&self, op: &'static str) -> Batch<'_> {
        self.stack().batch(op).shared(self.factors.routines, self.stack().sides())
    }

    fn estimates(&self) -> &OnceLock<Buffer<f64>> {
        &self.estimates
    }

    fn estimate(&self, i: usize) -> Outcome<f64> {
        if self.steps() == 0 {
            return Ok(1.0);
        }
        if self.factors.check_pivots(i).is_err() {
            return Ok(0.0);
        }
        let Scaling { rows, cols, norm } = self.scaling(i);
        let inverse_norm = norm_estimate(self.steps(), |mut x, adjoint| {
            let (before, after) = if adjoint { (cols, rows) } else { (rows, cols) };
            scale_rows(x.rb_mut(), before);
            self.factors.substitute(i, x.rb_mut(), adjoint)?;
            scale_rows(x, after);
            Ok(())
        })?;
        Ok(reciprocal(norm, inverse_norm))
    }
}
