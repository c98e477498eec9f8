//! Decompositions and solvers, as methods on arrays.

mod blocks;
mod cholesky;
mod condition;
mod determinant;
mod eigen;
mod exponential;
mod lu;
mod norm;
mod pivoted;
mod product;
mod qr;
mod spectrum;
mod svd;
mod tiny;
mod triangular;
mod units;

use nd4j_api::Result;
use nd4j_cpu::{Array, CpuArray};

pub use cholesky::Cholesky;
pub use eigen::{Eig, Eigh};
pub use lu::Lu;
pub use norm::MatrixNorm;
pub use qr::Qr;
pub use svd::Svd;

use crate::batch::Batch;
use crate::provider::{Routines, Sealed as _, Table};
use crate::strided::{Stack, Strided};
use crate::{BlasElement, Diagonal, Portable, Provider, Triangle};

/// An array together with the [`Provider`] that is to work on it. [`Linalg::using`] makes one.
#[derive(Clone, Copy, Debug)]
pub struct Using<'a, T> {
    array: Strided<'a, T>,
    table: &'static Table,
}

impl<T: BlasElement> Using<'_, T> {
    /// The matrix product by this provider's `gemm`, with NumPy's rules for vectors and batches.
    ///
    /// ```
    /// use nd4j_blas::prelude::*;
    ///
    /// let a = array![[1.0, 2.0], [3.0, 4.0]];
    /// assert_eq!(a.using(Portable).matmul(&array![1.0, 10.0])?, array![21.0, 43.0]);
    /// # Ok::<(), nd4j_blas::Error>(())
    /// ```
    ///
    /// # Errors
    /// An operand has rank 0, the inner sizes differ, or the batches do not broadcast.
    #[doc(alias = "mmul")]
    pub fn matmul(&self, b: &impl CpuArray<T>) -> Result<Array<T>> {
        product::matmul("matmul", *self, Strided::of(b))
    }

    fn routines(&self, stack: &Stack<'_, T>) -> Routines<T> {
        self.table.select(&stack.sides())
    }

    /// The batch of `stack`, for work that its [`routines`](Self::routines) do.
    fn batch<'a>(&self, op: &'static str, stack: &Stack<'a, T>) -> Batch<'a> {
        stack.batch(op).shared(self.routines(stack), stack.sides())
    }
}

pub trait Sealed<T> {
    #[doc(hidden)]
    fn with_provider(&self) -> Using<'_, T>;
}

impl<T: BlasElement, A: nd4j_api::INDArray<Elem = T, Backend = nd4j_cpu::Cpu>> Sealed<T> for A {
    fn with_provider(&self) -> Using<'_, T> {
        Using { array: Strided::of(self), table: Portable.table() }
    }
}

impl<T: BlasElement> Sealed<T> for Using<'_, T> {
    fn with_provider(&self) -> Using<'_, T> {
        *self
    }
}

impl<T: BlasElement, A: Sealed<T>> Linalg<T> for A {}

/// How many columns an orthogonal factor of an `m` × `n` matrix has.
#[derive(Clone, Copy, PartialEq)]
enum Extent {
    /// `min(m, n)`
    Thin,
    /// As many as it has rows.
    Full,
}

/// Decompositions and solvers, for every array and view on the CPU. The trait is sealed.
///
/// The last two axes are a matrix, and any before them are a batch. The input is never changed.
/// A right-hand side `b` is a vector if it has rank 1, and otherwise a batch of matrices that
/// broadcasts against this one.
///
/// ```
/// use nd4j_blas::prelude::*;
///
/// let a = array![[4.0, 2.0], [2.0, 5.0]];
/// assert_eq!(a.solve(&array![8.0, 12.0])?, array![1.0, 2.0]);
/// assert_eq!(a.det()?.item()?, 16.0);
/// assert_eq!(a.inv()?, array![[0.3125, -0.125], [-0.125, 0.25]]);
/// # Ok::<(), nd4j_blas::Error>(())
/// ```
///
/// # Errors
/// Every method fails if the array has fewer than two axes, if `b` does not fit it, or if there is
/// not the memory. An error in a matrix's values holds a [`LinalgError`](crate::LinalgError), which
/// says which matrix of the batch it was.
pub trait Linalg<T: BlasElement>: Sealed<T> {
    /// Has `provider` do the next operation, and the solves of a factorisation that it returns.
    fn using(&self, provider: impl Provider) -> Using<'_, T> {
        Using { table: provider.table(), ..self.with_provider() }
    }

    /// Factorises a Hermitian positive definite matrix as `L Lᴴ`. Only the lower triangle is read.
    ///
    /// # Errors
    /// The matrix is not square, not finite or not positive definite.
    #[doc(alias = "potrf")]
    fn cholesky(&self) -> Result<Cholesky<T>> {
        Cholesky::new(self.with_provider())
    }

    /// Factorises a matrix of any shape and rank as `P A = L U`, with partial pivoting.
    ///
    /// # Errors
    /// The matrix is not finite.
    #[doc(alias = "getrf")]
    fn lu(&self) -> Result<Lu<T>> {
        Lu::new("lu", self.with_provider())
    }

    /// Factorises an `m` × `n` matrix as `Q R`, where `Q` has `min(m, n)` orthonormal columns.
    ///
    /// # Errors
    /// The matrix is not finite.
    #[doc(alias = "geqrf")]
    fn qr(&self) -> Result<Qr<T>> {
        Qr::new("qr", self.with_provider(), Extent::Thin)
    }

    /// Like [`qr`](Self::qr), but `Q` is square and `R` is `m` × `n`.
    ///
    /// # Errors
    /// The matrix is not finite.
    fn qr_full(&self) -> Result<Qr<T>> {
        Qr::new("qr_full", self.with_provider(), Extent::Full)
    }

    /// Factorises an `m` × `n` matrix as `U S Vᴴ`, with `min(m, n)` singular vectors on each side.
    ///
    /// # Errors
    /// The matrix is not finite, or the iteration does not converge.
    #[doc(alias("gesvd", "gesdd"))]
    fn svd(&self) -> Result<Svd<T>> {
        Svd::new("svd", self.with_provider(), Extent::Thin)
    }

    /// Like [`svd`](Self::svd), but `U` and `Vᴴ` are square.
    ///
    /// # Errors
    /// As for [`svd`](Self::svd).
    fn svd_full(&self) -> Result<Svd<T>> {
        Svd::new("svd_full", self.with_provider(), Extent::Full)
    }

    /// The singular values, largest first.
    ///
    /// # Errors
    /// As for [`svd`](Self::svd).
    fn svdvals(&self) -> Result<Array<T::Real>> {
        svd::values(self.with_provider())
    }

    /// The eigenvalues and eigenvectors of a Hermitian matrix. Only the lower triangle is read.
    ///
    /// # Errors
    /// The matrix is not square or not finite, or the iteration does not converge.
    #[doc(alias("syev", "heev"))]
    fn eigh(&self) -> Result<Eigh<T>> {
        Eigh::new(self.with_provider())
    }

    /// The eigenvalues of a Hermitian matrix, least first. Only the lower triangle is read.
    ///
    /// # Errors
    /// As for [`eigh`](Self::eigh).
    fn eigvalsh(&self) -> Result<Array<T::Real>> {
        eigen::hermitian_values(self.with_provider())
    }

    /// The eigenvalues and right eigenvectors of any square matrix.
    ///
    /// # Errors
    /// As for [`eigh`](Self::eigh).
    #[doc(alias = "geev")]
    fn eig(&self) -> Result<Eig<T>> {
        Eig::new(self.with_provider())
    }

    /// The eigenvalues of any square matrix, in no set order.
    ///
    /// # Errors
    /// As for [`eigh`](Self::eigh).
    fn eigvals(&self) -> Result<Array<T::Complex>> {
        eigen::general("eigvals", self.with_provider(), None)
    }

    /// The `x` for which `A x = b`. To solve with one matrix again, keep its [`lu`](Self::lu).
    ///
    /// # Errors
    /// The matrix is not square, not finite, or singular either exactly or
    /// [numerically](Lu#numerically-singular-matrices).
    #[doc(alias = "gesv")]
    fn solve(&self, b: &impl CpuArray<T>) -> Result<Array<T>> {
        let a = self.with_provider();
        Lu::square("solve", a)?.refining("solve", a)?.solve(b)
    }

    /// The `x` for which `A x = b`, where `A` is one triangle of this matrix. NaN propagates.
    ///
    /// ```
    /// use nd4j_blas::prelude::*;
    ///
    /// let a = array![[2.0, f64::NAN], [1.0, 4.0]];
    /// let x = a.solve_triangular(&array![2.0, 9.0], Triangle::Lower, Diagonal::Stored)?;
    /// assert_eq!(x, array![1.0, 2.0]);
    /// # Ok::<(), nd4j_blas::Error>(())
    /// ```
    ///
    /// # Errors
    /// The matrix is not square, or has a zero on its diagonal.
    fn solve_triangular(
        &self,
        b: &impl CpuArray<T>,
        triangle: Triangle,
        diagonal: Diagonal,
    ) -> Result<Array<T>> {
        triangular::solve(self.with_provider(), Strided::of(b), triangle, diagonal)
    }

    /// The shortest `x` that minimises `‖A x - b‖`, for any shape and rank: [`Svd::solve`].
    ///
    /// ```
    /// use nd4j_blas::prelude::*;
    ///
    /// // The equations are 2 x = 2 and 0 = 5, and nothing depends on y.
    /// let a = array![[2.0, 0.0], [0.0, 0.0]];
    /// assert_eq!(a.lstsq(&array![2.0, 5.0])?, array![1.0, 0.0]);
    /// assert_eq!(a.pinv()?, array![[0.5, 0.0], [0.0, 0.0]]);
    /// assert_eq!(a.matrix_rank()?.item()?, 1);
    /// # Ok::<(), nd4j_blas::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`svd`](Self::svd).
    #[doc(alias("gelsd", "least_squares"))]
    fn lstsq(&self, b: &impl CpuArray<T>) -> Result<Array<T>> {
        let svd = Svd::new("lstsq", self.with_provider(), Extent::Thin)?;
        svd.solve(b).map_err(|error| error.within("lstsq"))
    }

    /// The inverse.
    ///
    /// # Errors
    /// As for [`solve`](Self::solve).
    #[doc(alias("invert", "inverse", "getri"))]
    fn inv(&self) -> Result<Array<T>> {
        tiny::inv(self.with_provider())
    }

    /// The Moore-Penrose pseudo-inverse: [`Svd::pinv`].
    ///
    /// # Errors
    /// As for [`svd`](Self::svd).
    #[doc(alias = "pinvert")]
    fn pinv(&self) -> Result<Array<T>> {
        Svd::new("pinv", self.with_provider(), Extent::Thin)?.pinv()
    }

    /// The determinant. It overflows only if the result does, is 1 for an empty matrix, and
    /// propagates NaN.
    ///
    /// # Errors
    /// The matrix is not square.
    #[doc(alias = "determinant")]
    fn det(&self) -> Result<Array<T>> {
        Lu::bare("det", self.with_provider())?.det()
    }

    /// The determinant's sign (for a complex type, its phase) and the natural logarithm of its
    /// magnitude. A zero determinant gives 0 and -∞.
    ///
    /// # Errors
    /// The matrix is not square.
    fn slogdet(&self) -> Result<(Array<T>, Array<T::Real>)> {
        Lu::bare("slogdet", self.with_provider())?.slogdet()
    }

    /// How many singular values exceed `max(m, n) ε` times the largest. For another tolerance, see
    /// [`Svd::with_rtol`].
    ///
    /// # Errors
    /// As for [`svd`](Self::svd).
    fn matrix_rank(&self) -> Result<Array<i64>> {
        svd::rank(self.with_provider())
    }

    /// A norm of the matrix. That of an empty matrix is 0.
    ///
    /// ```
    /// use nd4j_blas::prelude::*;
    ///
    /// let a = array![[3.0_f64, 0.0], [0.0, -4.0]];
    /// assert_eq!(a.matrix_norm(MatrixNorm::Frobenius)?.item()?, 5.0);
    /// assert_eq!(a.cond(MatrixNorm::Two)?.item()?, 4.0 / 3.0);
    /// # Ok::<(), nd4j_blas::Error>(())
    /// ```
    ///
    /// # Errors
    /// The norm is a minimum and the matrix is empty, or it needs [`svd`](Self::svd) and that fails.
    /// The other norms propagate NaN.
    fn matrix_norm(&self, norm: MatrixNorm) -> Result<Array<T::Real>> {
        norm::of_each("matrix_norm", self.with_provider(), norm)
    }

    /// The condition number `‖A‖ ‖A⁻¹‖`, which is infinite for an exactly singular matrix. It is
    /// computed, not estimated as [`Lu::rcond`] is.
    ///
    /// # Errors
    /// The matrix is empty or not finite. Or it is not square, which only [`MatrixNorm::Two`] and
    /// [`MatrixNorm::NegativeTwo`] allow.
    fn cond(&self, norm: MatrixNorm) -> Result<Array<T::Real>> {
        norm::condition(self.with_provider(), norm)
    }

    /// The matrix multiplied by itself `exponent` times. A negative exponent inverts it first.
    ///
    /// ```
    /// use nd4j_blas::prelude::*;
    ///
    /// let fibonacci = array![[1.0, 1.0], [1.0, 0.0]];
    /// assert_eq!(fibonacci.matrix_power(10)?, array![[89.0, 55.0], [55.0, 34.0]]);
    /// # Ok::<(), nd4j_blas::Error>(())
    /// ```
    ///
    /// # Errors
    /// The matrix is not square, or the exponent is negative and [`inv`](Self::inv) fails.
    #[doc(alias = "mpow")]
    fn matrix_power(&self, exponent: i64) -> Result<Array<T>> {
        product::power(self.with_provider(), exponent)
    }

    /// The matrix exponential.
    ///
    /// ```
    /// use nd4j_blas::prelude::*;
    ///
    /// let quarter_turn = array![[0.0, -1.0], [1.0, 0.0]] * std::f64::consts::FRAC_PI_2;
    /// assert_close!(quarter_turn.expm()? + 2.0, array![[2.0, 1.0], [3.0, 2.0]]);
    /// # Ok::<(), nd4j_blas::Error>(())
    /// ```
    ///
    /// # Errors
    /// The matrix is not square, or not finite.
    #[doc(alias = "matrix_exp")]
    fn expm(&self) -> Result<Array<T>> {
        exponential::expm(self.with_provider()).map_err(|error| error.within("expm"))
    }
}
