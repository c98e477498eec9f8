//! Why a matrix of the right shape could not be factorised or solved with.

use std::fmt;

use nd4j_api::Error;

/// The cause of an [`Error`] that lies in a matrix's values. [`Error::downcast_ref`] finds it.
///
/// ```
/// use nd4j_blas::prelude::*;
///
/// let error = array![[[4.0]], [[0.0]]].inv().unwrap_err();
/// assert_eq!(error.to_string(), "inv: matrix [1] of the batch is singular: pivot 0 is zero");
///
/// let cause = error.downcast_ref::<LinalgError>().unwrap();
/// assert_eq!(cause.batch_index(), [1]);
/// assert!(matches!(cause.kind(), LinalgErrorKind::Singular { pivot: 0 }));
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct LinalgError {
    batch_index: Vec<usize>,
    kind: LinalgErrorKind,
}

/// What is wrong with a matrix.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum LinalgErrorKind {
    /// A diagonal element of a triangular factor is exactly zero.
    #[error("is singular: pivot {pivot} is zero")]
    Singular {
        /// Its position on the diagonal.
        pivot: usize,
    },
    /// The matrix is so near a singular one that a solution may have no correct digit.
    #[error(
        "is numerically singular: its reciprocal condition number {rcond:.1e} is below {limit:.1e}"
    )]
    NumericallySingular {
        /// The reciprocal of its condition number.
        rcond: f64,
        /// The least that is accepted.
        limit: f64,
    },
    /// A Cholesky factorisation met a pivot that is zero or negative.
    #[error("is not positive definite: pivot {pivot} is not positive")]
    NotPositiveDefinite {
        /// Its position on the diagonal.
        pivot: usize,
    },
    /// An element is NaN or infinite.
    #[error("holds NaN or an infinity at [{row}, {column}]")]
    NotFinite {
        /// The element's row.
        row: usize,
        /// The element's column.
        column: usize,
    },
    /// An iteration for eigenvalues or singular values gave up.
    #[error("defeated the iteration, which did not converge")]
    NoConvergence,
}

impl LinalgError {
    /// Which matrix it was, by its index on the leading axes. Empty for a lone matrix.
    pub fn batch_index(&self) -> &[usize] {
        &self.batch_index
    }

    /// What is wrong with it.
    pub fn kind(&self) -> LinalgErrorKind {
        self.kind
    }
}

impl fmt::Display for LinalgError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.batch_index() {
            [] => write!(f, "the matrix {}", self.kind),
            index => write!(f, "matrix {index:?} of the batch {}", self.kind),
        }
    }
}

impl std::error::Error for LinalgError {}

/// A failure in code that knows neither which operation it serves nor which matrix it has.
pub(crate) enum Fault {
    Matrix(LinalgErrorKind),
    Memory(nd4j_buffer::Error),
}

pub(crate) type Outcome<T = ()> = Result<T, Fault>;

impl Fault {
    /// The error of `op`, for the matrix at row-major `position` in a batch of shape `batch`.
    #[cold]
    pub(crate) fn at(self, op: &'static str, batch: &[usize], mut position: usize) -> Error {
        match self {
            Self::Memory(cause) => Error::new(op, cause),
            Self::Matrix(kind) => {
                let mut batch_index = batch.to_vec();
                for len in batch_index.iter_mut().rev() {
                    (*len, position) = (position % *len, position / *len);
                }
                Error::other(op, LinalgError { batch_index, kind })
            }
        }
    }

    /// The error of `op`, for a lone matrix.
    pub(crate) fn of(self, op: &'static str) -> Error {
        self.at(op, &[], 0)
    }
}

impl From<LinalgErrorKind> for Fault {
    fn from(kind: LinalgErrorKind) -> Self {
        Self::Matrix(kind)
    }
}

impl From<nd4j_buffer::Error> for Fault {
    fn from(cause: nd4j_buffer::Error) -> Self {
        Self::Memory(cause)
    }
}
