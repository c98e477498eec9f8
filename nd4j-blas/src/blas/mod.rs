//! BLAS levels 1 to 3, on arrays and views.

mod call;
mod operand;

use faer::reborrow::Reborrow;
use nd4j_api::{Error, Result};
use nd4j_buffer::Element;
use nd4j_cpu::{CpuArray, CpuArrayMut};

pub use operand::{Adjoint, MatrixOperand};

use crate::matrix::{Action, Input, Mirror, Triangular};
use crate::provider::iamax;
use crate::{BlasElement, Diagonal, Provider, Side, Triangle};
use call::Call;

impl<P: Provider + ?Sized> Blas for P {}

/// The BLAS routines, as methods of every [`Provider`].
///
/// Sizes, increments, leading dimensions and transposes all come from the views. A vector is an array
/// with at most one axis whose length is not 1, and a matrix has rank 2. As in BLAS, a destination is
/// not read if `beta` is 0, nor the other operands if `alpha` is.
///
/// ```
/// use nd4j_blas::prelude::*;
///
/// let a = array![[1.0, 2.0], [3.0, 4.0]];
/// assert_eq!(Portable.dot(&a.row(0)?, &a.column(1)?)?, 10.0);
///
/// let mut c = array![[1.0, 0.0], [0.0, 1.0]];
/// Portable.gemm(1.0, &a.t(), &a, 100.0, &mut c)?;
/// assert_eq!(c, array![[110.0, 14.0], [14.0, 120.0]]);
///
/// Portable.axpy(-7.0, &a.row(0)?, &mut c.column_mut(0)?)?;
/// assert_eq!(c, array![[103.0, 14.0], [0.0, 120.0]]);
/// # Ok::<(), nd4j_blas::Error>(())
/// ```
#[doc(alias("Level1", "Level2", "Level3"))]
pub trait Blas: Provider {
    /// `Σ xᵢ yᵢ`
    ///
    /// # Errors
    /// The two are not vectors of one length.
    #[doc(alias = "dotu")]
    fn dot<T: BlasElement>(&self, x: &impl CpuArray<T>, y: &impl CpuArray<T>) -> Result<T> {
        let call = Call::new("dot", self);
        let (x, y) = (call.vector(x)?, call.vector(y)?);
        Ok(call.pair(x, y)?.0.dot(x, y, false))
    }

    /// `Σ conj(xᵢ) yᵢ`
    ///
    /// # Errors
    /// The two are not vectors of one length.
    fn dotc<T: BlasElement>(&self, x: &impl CpuArray<T>, y: &impl CpuArray<T>) -> Result<T> {
        let call = Call::new("dotc", self);
        let (x, y) = (call.vector(x)?, call.vector(y)?);
        Ok(call.pair(x, y)?.0.dot(x, y, true))
    }

    /// The Euclidean length, which overflows only if the result does.
    ///
    /// # Errors
    /// `x` is not a vector.
    fn nrm2<T: BlasElement>(&self, x: &impl CpuArray<T>) -> Result<T::Real> {
        let call = Call::new("nrm2", self);
        call.vector(x).map(|x| call.single(x).0.nrm2(x).cast())
    }

    /// `Σ |re xᵢ| + |im xᵢ|`
    ///
    /// # Errors
    /// `x` is not a vector.
    fn asum<T: BlasElement>(&self, x: &impl CpuArray<T>) -> Result<T::Real> {
        let call = Call::new("asum", self);
        call.vector(x).map(|x| call.single(x).0.asum(x).cast())
    }

    /// The index, from 0, of the first NaN, or else of the first greatest `|re xᵢ| + |im xᵢ|`.
    ///
    /// # Errors
    /// `x` is not a vector, or is empty.
    fn iamax<T: BlasElement>(&self, x: &impl CpuArray<T>) -> Result<usize> {
        let call = Call::new("iamax", self);
        match call.vector(x)? {
            vector if vector.nrows() > 0 => Ok(iamax(vector)),
            _ => Err(Error::shape("iamax", x.shape(), "an empty vector has no greatest element")),
        }
    }

    /// `y = alpha x + y`
    ///
    /// # Errors
    /// The two are not vectors of one length.
    fn axpy<T: BlasElement>(
        &self,
        alpha: T,
        x: &impl CpuArray<T>,
        y: &mut impl CpuArrayMut<T>,
    ) -> Result<()> {
        let call = Call::new("axpy", self);
        let (x, y) = (call.vector(x)?, call.vector_mut(y)?);
        let routines = call.pair(x, y.rb())?;
        if alpha != T::ZERO {
            routines.0.axpy(alpha, x, y);
        }
        Ok(())
    }

    /// `x = alpha x`. It always multiplies, so NaN stays even if `alpha` is 0.
    ///
    /// # Errors
    /// `x` is not a vector.
    fn scal<T: BlasElement>(&self, alpha: T, x: &mut impl CpuArrayMut<T>) -> Result<()> {
        let call = Call::new("scal", self);
        call.vector_mut(x).map(|x| call.single(x.rb()).0.scal(alpha, x))
    }

    /// `y = x`
    ///
    /// # Errors
    /// The two are not vectors of one length.
    fn copy<T: BlasElement>(
        &self,
        x: &impl CpuArray<T>,
        y: &mut impl CpuArrayMut<T>,
    ) -> Result<()> {
        let call = Call::new("copy", self);
        let (x, y) = (call.vector(x)?, call.vector_mut(y)?);
        call.pair(x, y.rb()).map(|routines| routines.0.copy(x, y))
    }

    /// Exchanges the elements of `x` and `y`.
    ///
    /// # Errors
    /// The two are not vectors of one length.
    fn swap<T: BlasElement>(
        &self,
        x: &mut impl CpuArrayMut<T>,
        y: &mut impl CpuArrayMut<T>,
    ) -> Result<()> {
        let call = Call::new("swap", self);
        let (x, y) = (call.vector_mut(x)?, call.vector_mut(y)?);
        call.pair(x.rb(), y.rb()).map(|routines| routines.0.swap(x, y))
    }

    /// `(x, y) = (cos x + sin y, cos y - sin x)`
    ///
    /// # Errors
    /// The two are not vectors of one length.
    fn rot<T: BlasElement>(
        &self,
        x: &mut impl CpuArrayMut<T>,
        y: &mut impl CpuArrayMut<T>,
        cos: T::Real,
        sin: T::Real,
    ) -> Result<()> {
        let call = Call::new("rot", self);
        let (x, y) = (call.vector_mut(x)?, call.vector_mut(y)?);
        call.pair(x.rb(), y.rb()).map(|routines| routines.0.rot(x, y, cos.cast(), sin.cast()))
    }

    /// `y = alpha a x + beta y`
    ///
    /// # Errors
    /// The shapes do not fit.
    fn gemv<T: BlasElement>(
        &self,
        alpha: T,
        a: impl MatrixOperand<T>,
        x: &impl CpuArray<T>,
        beta: T,
        y: &mut impl CpuArrayMut<T>,
    ) -> Result<()> {
        let call = Call::new("gemv", self);
        let (x, y) = (call.vector(x)?.as_mat(), call.vector_mut(y)?.as_mat_mut());
        call.gemm(alpha, call.operand(&a)?, x.into(), beta, y)
    }

    /// `a = alpha x yᵀ + a`
    ///
    /// # Errors
    /// The shapes do not fit.
    #[doc(alias = "geru")]
    fn ger<T: BlasElement>(
        &self,
        alpha: T,
        x: &impl CpuArray<T>,
        y: &impl CpuArray<T>,
        a: &mut impl CpuArrayMut<T>,
    ) -> Result<()> {
        let call = Call::new("ger", self);
        let [x, y] = [call.vector(x)?, call.vector(y)?].map(|v| Input::from(v.as_mat()));
        call.gemm(alpha, x, y.transposed(), T::ONE, call.matrix_mut(a)?)
    }

    /// `a = alpha x yᴴ + a`
    ///
    /// # Errors
    /// The shapes do not fit.
    fn gerc<T: BlasElement>(
        &self,
        alpha: T,
        x: &impl CpuArray<T>,
        y: &impl CpuArray<T>,
        a: &mut impl CpuArrayMut<T>,
    ) -> Result<()> {
        let call = Call::new("gerc", self);
        let [x, y] = [call.vector(x)?, call.vector(y)?].map(|v| Input::from(v.as_mat()));
        call.gemm(alpha, x, y.adjoint(), T::ONE, call.matrix_mut(a)?)
    }

    /// `y = alpha a x + beta y`, for the symmetric matrix of which `a` holds one triangle.
    ///
    /// # Errors
    /// The shapes do not fit.
    fn symv<T: BlasElement>(
        &self,
        triangle: Triangle,
        alpha: T,
        a: &impl CpuArray<T>,
        x: &impl CpuArray<T>,
        beta: T,
        y: &mut impl CpuArrayMut<T>,
    ) -> Result<()> {
        let call = Call::new("symv", self);
        let (x, y) = (call.vector(x)?.as_mat(), call.vector_mut(y)?.as_mat_mut());
        call.symm(
            (Side::Left, Mirror { triangle, hermitian: false }),
            alpha,
            call.matrix(a)?,
            x,
            beta,
            y,
        )
    }

    /// `y = alpha a x + beta y`, for the Hermitian matrix of which `a` holds one triangle.
    /// The imaginary parts of its diagonal are ignored.
    ///
    /// # Errors
    /// The shapes do not fit.
    fn hemv<T: BlasElement>(
        &self,
        triangle: Triangle,
        alpha: T,
        a: &impl CpuArray<T>,
        x: &impl CpuArray<T>,
        beta: T,
        y: &mut impl CpuArrayMut<T>,
    ) -> Result<()> {
        let call = Call::new("hemv", self);
        let (x, y) = (call.vector(x)?.as_mat(), call.vector_mut(y)?.as_mat_mut());
        call.symm(
            (Side::Left, Mirror { triangle, hermitian: true }),
            alpha,
            call.matrix(a)?,
            x,
            beta,
            y,
        )
    }

    /// `x = a x`, for one triangle of `a` as it is passed, after any transpose.
    ///
    /// # Errors
    /// The shapes do not fit.
    fn trmv<T: BlasElement>(
        &self,
        triangle: Triangle,
        diagonal: Diagonal,
        a: impl MatrixOperand<T>,
        x: &mut impl CpuArrayMut<T>,
    ) -> Result<()> {
        let call = Call::new("trmv", self);
        let a = Triangular { input: call.operand(&a)?, triangle, diagonal };
        call.triangular(Action::Multiply, Side::Left, T::ONE, a, call.vector_mut(x)?.as_mat_mut())
    }

    /// `x = a⁻¹ x`, for one triangle of `a` as it is passed, after any transpose.
    ///
    /// ```
    /// use nd4j_blas::prelude::*;
    ///
    /// let (a, mut x) = (array![[2.0, 0.0], [1.0, 4.0]], array![4.0, 8.0]);
    /// Portable.trsv(Triangle::Upper, Diagonal::Stored, &a.t(), &mut x)?;
    /// assert_eq!(x, array![1.0, 2.0]);
    /// Portable.trmv(Triangle::Lower, Diagonal::Unit, &a, &mut x)?;
    /// assert_eq!(x, array![1.0, 3.0]);
    /// # Ok::<(), nd4j_blas::Error>(())
    /// ```
    ///
    /// # Errors
    /// The shapes do not fit, or there is a zero on the diagonal.
    fn trsv<T: BlasElement>(
        &self,
        triangle: Triangle,
        diagonal: Diagonal,
        a: impl MatrixOperand<T>,
        x: &mut impl CpuArrayMut<T>,
    ) -> Result<()> {
        let call = Call::new("trsv", self);
        let a = Triangular { input: call.operand(&a)?, triangle, diagonal };
        call.triangular(Action::Solve, Side::Left, T::ONE, a, call.vector_mut(x)?.as_mat_mut())
    }

    /// `c = alpha a b + beta c`
    ///
    /// # Errors
    /// The shapes do not fit.
    fn gemm<T: BlasElement>(
        &self,
        alpha: T,
        a: impl MatrixOperand<T>,
        b: impl MatrixOperand<T>,
        beta: T,
        c: &mut impl CpuArrayMut<T>,
    ) -> Result<()> {
        let call = Call::new("gemm", self);
        call.gemm(alpha, call.operand(&a)?, call.operand(&b)?, beta, call.matrix_mut(c)?)
    }

    /// `c = alpha a b + beta c`, or on the right `alpha b a + beta c`, with `a` as in
    /// [`symv`](Self::symv).
    ///
    /// # Errors
    /// The shapes do not fit.
    #[expect(clippy::too_many_arguments, reason = "they are BLAS's own")]
    fn symm<T: BlasElement>(
        &self,
        side: Side,
        triangle: Triangle,
        alpha: T,
        a: &impl CpuArray<T>,
        b: &impl CpuArray<T>,
        beta: T,
        c: &mut impl CpuArrayMut<T>,
    ) -> Result<()> {
        let call = Call::new("symm", self);
        let (a, b, c) = (call.matrix(a)?, call.matrix(b)?, call.matrix_mut(c)?);
        call.symm((side, Mirror { triangle, hermitian: false }), alpha, a, b, beta, c)
    }

    /// `c = alpha a b + beta c`, or on the right `alpha b a + beta c`, with `a` as in
    /// [`hemv`](Self::hemv).
    ///
    /// # Errors
    /// The shapes do not fit.
    #[expect(clippy::too_many_arguments, reason = "they are BLAS's own")]
    fn hemm<T: BlasElement>(
        &self,
        side: Side,
        triangle: Triangle,
        alpha: T,
        a: &impl CpuArray<T>,
        b: &impl CpuArray<T>,
        beta: T,
        c: &mut impl CpuArrayMut<T>,
    ) -> Result<()> {
        let call = Call::new("hemm", self);
        let (a, b, c) = (call.matrix(a)?, call.matrix(b)?, call.matrix_mut(c)?);
        call.symm((side, Mirror { triangle, hermitian: true }), alpha, a, b, beta, c)
    }

    /// One triangle of `c = alpha a aᵀ + beta c`. The other is left alone.
    ///
    /// ```
    /// use nd4j_blas::prelude::*;
    ///
    /// let (mut c, mut y) = (Array::zeros([2, 2])?, Array::zeros([2])?);
    /// Portable.syrk(Triangle::Lower, 1.0, &array![[1.0], [3.0]], 0.0, &mut c)?;
    /// assert_eq!(c, array![[1.0, 0.0], [3.0, 9.0]]);
    /// Portable.symv(Triangle::Lower, 1.0, &c, &array![1.0, 1.0], 0.0, &mut y)?;
    /// assert_eq!(y, array![4.0, 12.0]);
    /// # Ok::<(), nd4j_blas::Error>(())
    /// ```
    ///
    /// # Errors
    /// The shapes do not fit.
    fn syrk<T: BlasElement>(
        &self,
        triangle: Triangle,
        alpha: T,
        a: &impl CpuArray<T>,
        beta: T,
        c: &mut impl CpuArrayMut<T>,
    ) -> Result<()> {
        let call = Call::new("syrk", self);
        let mirror = Mirror { triangle, hermitian: false };
        call.syrk(mirror, alpha, call.matrix(a)?.into(), beta, call.matrix_mut(c)?)
    }

    /// One triangle of `c = alpha a aᴴ + beta c`, with a real diagonal. The other is left alone.
    ///
    /// # Errors
    /// The shapes do not fit.
    fn herk<T: BlasElement>(
        &self,
        triangle: Triangle,
        alpha: T::Real,
        a: impl MatrixOperand<T>,
        beta: T::Real,
        c: &mut impl CpuArrayMut<T>,
    ) -> Result<()> {
        let call = Call::new("herk", self);
        let mirror = Mirror { triangle, hermitian: true };
        call.syrk(mirror, alpha.cast(), call.operand(&a)?, beta.cast(), call.matrix_mut(c)?)
    }

    /// `b = alpha a b`, or on the right `alpha b a`, with `a` as in [`trmv`](Self::trmv).
    ///
    /// # Errors
    /// The shapes do not fit.
    fn trmm<T: BlasElement>(
        &self,
        side: Side,
        triangle: Triangle,
        diagonal: Diagonal,
        alpha: T,
        a: impl MatrixOperand<T>,
        b: &mut impl CpuArrayMut<T>,
    ) -> Result<()> {
        let call = Call::new("trmm", self);
        let a = Triangular { input: call.operand(&a)?, triangle, diagonal };
        call.triangular(Action::Multiply, side, alpha, a, call.matrix_mut(b)?)
    }

    /// `b = alpha a⁻¹ b`, or on the right `alpha b a⁻¹`, with `a` as in [`trmv`](Self::trmv).
    ///
    /// # Errors
    /// The shapes do not fit, or there is a zero on the diagonal.
    fn trsm<T: BlasElement>(
        &self,
        side: Side,
        triangle: Triangle,
        diagonal: Diagonal,
        alpha: T,
        a: impl MatrixOperand<T>,
        b: &mut impl CpuArrayMut<T>,
    ) -> Result<()> {
        let call = Call::new("trsm", self);
        let a = Triangular { input: call.operand(&a)?, triangle, diagonal };
        call.triangular(Action::Solve, side, alpha, a, call.matrix_mut(b)?)
    }
}
