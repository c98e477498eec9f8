//! BLAS and matrix decompositions on any array view, in pure Rust or with OpenBLAS.
//!
//! ```
//! use nd4j_blas::prelude::*;
//!
//! let a = array![[4.0, 2.0], [2.0, 10.0]];
//! let cholesky = a.cholesky()?;
//! assert_eq!(cholesky.solve(&array![8.0, 22.0])?, array![1.0, 2.0]);
//! assert_eq!(a.det()?.item()?, 36.0);
//! assert_eq!(Portable.dot(&a.row(0)?, &a.column(1)?)?, 28.0);
//! # Ok::<(), nd4j_blas::Error>(())
//! ```
//!
//! | To | Use |
//! | --- | --- |
//! | Factorise, solve, invert or measure a matrix or a batch | [`Linalg`], on arrays |
//! | Call `gemm`, `axpy` and the rest of BLAS | [`Blas`], on a [`Provider`] |
//! | Choose OpenBLAS | the feature `openblas`, then [`a.using(OpenBlas)`](Linalg::using) |
//! | Hand a view to a BLAS of your own | [`BlasBufferUtil`] |
//!
//! The crate owns linear algebra on the CPU, and the choice of who computes it. It knows nothing of
//! other backends or of expressions. Everything in `nd4j-cpu` is exported here too, so this is the
//! only dependency that a project needs, and its features are passed on. It keeps these invariants:
//!
//! - Any strides give the right answer, and only a view's own elements are written.
//! - Shapes and sizes are checked here, so BLAS is never given an argument that it would refuse.
//! - A routine that returns an error has changed nothing.
//! - The feature `openblas` adds a provider, and changes no result until that is selected.
//! - A matrix of up to 8 × 8 stays on one thread, and its scratch comes from the pool.

mod batch;
mod blas;
mod buffer_util;
mod copy;
mod element;
mod error;
mod fit;
mod linalg;
mod matrix;
mod options;
mod provider;
mod share;
mod strided;

pub use nd4j_cpu::*;

pub use blas::{Adjoint, Blas, MatrixOperand};
pub use buffer_util::{BlasBufferUtil, BlasData};
pub use element::BlasElement;
pub use error::{LinalgError, LinalgErrorKind};
pub use fit::polyfit;
pub use linalg::{Cholesky, Eig, Eigh, Linalg, Lu, MatrixNorm, Qr, Svd, Using};
pub use options::{Diagonal, Side, Triangle};
#[cfg(feature = "openblas")]
pub use provider::OpenBlas;
pub use provider::{Portable, Provider, providers};

/// Arrays, their operations and their linear algebra: `use nd4j_blas::prelude::*`.
pub mod prelude {
    pub use nd4j_cpu::prelude::*;

    #[cfg(feature = "openblas")]
    pub use crate::OpenBlas;
    pub use crate::{
        Adjoint, Blas, BlasBufferUtil, BlasElement, Cholesky, Diagonal, Eig, Eigh, Linalg,
        LinalgError, LinalgErrorKind, Lu, MatrixNorm, Portable, Provider, Qr, Side, Svd, Triangle,
        polyfit,
    };
}
