//! Decompositions and inverses, by `nd4j-blas`.

use nd4j_blas::prelude::*;
use nd4j_blas::{Cholesky, Error, Result};

use crate::store::named;
use crate::{DoubleTensor, Tensor};

/// Linear algebra. The last two axes are a matrix, and any before them are a batch. For other
/// decompositions and for solvers, use [`Linalg`] on the [`view`](Tensor::view).
///
/// ```
/// use keanu_tensor::prelude::*;
///
/// let a = DoubleTensor::from([[4.0, 2.0], [2.0, 5.0]]);
/// assert_eq!(a.determinant()?, 16.0);
/// assert_eq!(a.cholesky_decomposition()?, [[2.0, 0.0], [1.0, 2.0]].into());
/// assert_eq!(a.inverse()?, [[0.3125, -0.125], [-0.125, 0.25]].into());
/// # Ok::<(), keanu_tensor::Error>(())
/// ```
impl DoubleTensor {
    /// The inverse of each matrix. [`reciprocal`](Self::reciprocal) is the elementwise one.
    ///
    /// # Errors
    /// A matrix is not square, not finite, or singular to working precision.
    #[doc(alias = "matrixInverse")]
    pub fn inverse(&self) -> Result<Self> {
        named("inverse", self.view().inv())
    }

    /// The determinant of one matrix. It is 0 only if a pivot is exactly 0, or it underflows.
    ///
    /// # Errors
    /// The tensor is not a square matrix.
    pub fn determinant(&self) -> Result<f64> {
        if self.rank() > 2 {
            let rule = "is a batch of matrices, for which there is `matrix_determinant`";
            return Err(Error::shape("determinant", self.shape(), rule));
        }
        named("determinant", self.view().det().and_then(|determinant| determinant.item()))
    }

    /// The determinant of each matrix.
    ///
    /// # Errors
    /// The matrices are not square.
    #[doc(alias = "matrixDeterminant")]
    pub fn matrix_determinant(&self) -> Result<Self> {
        named("matrix_determinant", self.view().det())
    }

    /// The lower factor L of each matrix L Lᵀ. Only the lower triangle is read.
    ///
    /// # Errors
    /// A matrix is not square, not finite or not positive definite.
    #[doc(alias = "choleskyDecomposition")]
    pub fn cholesky_decomposition(&self) -> Result<Self> {
        named("cholesky_decomposition", self.view().cholesky().map(Cholesky::into_lower))
    }

    /// The inverse of each matrix L Lᵀ, where this tensor is the lower factor L.
    ///
    /// # Errors
    /// A factor is not square, or has a zero on its diagonal.
    #[doc(alias = "choleskyInverse")]
    pub fn cholesky_inverse(&self) -> Result<Self> {
        let invert = |lower: ArrayView<'_, f64>| {
            // The lesser side, so that nothing large is allocated for a matrix that is not square.
            let n = lower.diagonal(0)?.shape()[lower.rank() - 2];
            let half =
                lower.solve_triangular(&Array::eye(n)?, Triangle::Lower, Diagonal::Stored)?;
            half.mt()?.matmul(&half)
        };
        named("cholesky_inverse", invert(self.view()))
    }
}
