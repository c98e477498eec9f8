//! The provider that calls the system's OpenBLAS.

mod cblas;
mod lapack;
mod operands;
mod product;

use blas_src as _;
use faer::reborrow::ReborrowMut;
use faer::{ColMut, ColRef, MatMut, MatRef};
use nd4j_buffer::Complex64;

use super::{Kernels, Provider, Sealed, SingularVectors, Table, portable};
use crate::Diagonal;
use crate::element::is_finite;
use crate::error::Outcome;
use crate::matrix::{Input, Mirror, Triangular, has_extreme_pivot, set_diagonal};
use cblas::Cblas;
use lapack::Lapack;
use operands::Vector;

/// The provider that calls the system's OpenBLAS. It needs the feature `openblas`.
///
/// A layout that BLAS can address is passed as it is, and any other matrix is packed first.
/// [`Portable`](crate::Portable) takes what OpenBLAS is not fit for: operands of up to 8 × 8, sizes beyond
/// its 32-bit integers, and broadcast vectors. `OPENBLAS_NUM_THREADS` sets its threads.
///
/// ```
/// use nd4j_blas::prelude::*;
///
/// let a = Array::<f64>::eye(100)? * 4.0;
/// assert_eq!(a.using(OpenBlas).cholesky()?.lower()[[99, 99]], 2.0);
/// assert_eq!(a.using(OpenBlas).matmul(&a)?[[99, 99]], 16.0);
/// # Ok::<(), nd4j_blas::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct OpenBlas;

impl Provider for OpenBlas {
    fn name(&self) -> &'static str {
        "openblas"
    }
}

impl Sealed for OpenBlas {
    fn table(&self) -> &'static Table {
        static TABLE: Table = Table { s: &OpenBlas, d: &OpenBlas, c: &OpenBlas, z: &OpenBlas };
        &TABLE
    }
}

/// The length that two vectors share, as BLAS takes it.
fn common_len<T>(x: &Vector<T>, y: &Vector<T>) -> i32 {
    assert_eq!(x.len, y.len);
    x.len
}

/// A factorisation keeps the routines that suited its matrix, and may then be given any number of columns.
fn is_countable(cols: usize) -> bool {
    i32::try_from(cols).is_ok()
}

impl<T: Cblas + Lapack> Kernels<T> for OpenBlas {
    fn has_own_threads(&self) -> bool {
        true
    }

    fn dot(&self, x: ColRef<'_, T>, y: ColRef<'_, T>, conj: bool) -> T {
        match Vector::of(x).zip(Vector::of(y)) {
            // SAFETY: both describe borrowed vectors of this length.
            Some((x, y)) => unsafe { T::dot(common_len(&x, &y), x, y, conj) },
            None => portable().0.dot(x, y, conj),
        }
    }

    fn nrm2(&self, x: ColRef<'_, T>) -> f64 {
        // SAFETY: it describes a borrowed vector.
        Vector::of(x).map_or_else(|| portable().0.nrm2(x), |x| unsafe { T::nrm2(x.forwards()) })
    }

    fn asum(&self, x: ColRef<'_, T>) -> f64 {
        // OpenBLAS 0.3.21 gives wrong sums of `Complex32` on processors with AVX-512.
        portable().0.asum(x)
    }

    fn axpy(&self, alpha: T, x: ColRef<'_, T>, mut y: ColMut<'_, T>) {
        match Vector::of(x).zip(Vector::of_mut(y.rb_mut())) {
            // SAFETY: both describe borrowed vectors of this length, `y` an exclusive one.
            Some((x, y)) => unsafe { T::axpy(common_len(&x, &y), alpha, x, y) },
            None => portable().0.axpy(alpha, x, y),
        }
    }

    fn scal(&self, alpha: T, mut x: ColMut<'_, T>) {
        // Versions of OpenBLAS differ over whether these factors multiply or just store zeros.
        let is_ordinary = alpha != T::ZERO && is_finite(alpha);
        match Vector::of_mut(x.rb_mut()) {
            // SAFETY: it describes an exclusively borrowed vector.
            Some(x) if is_ordinary => unsafe { T::scal(alpha, x.forwards()) },
            _ => portable().0.scal(alpha, x),
        }
    }

    fn copy(&self, x: ColRef<'_, T>, mut y: ColMut<'_, T>) {
        match Vector::of(x).zip(Vector::of_mut(y.rb_mut())) {
            // SAFETY: both describe borrowed vectors of this length, `y` an exclusive one.
            Some((x, y)) => unsafe { T::copy(common_len(&x, &y), x, y) },
            None => portable().0.copy(x, y),
        }
    }

    fn swap(&self, mut x: ColMut<'_, T>, mut y: ColMut<'_, T>) {
        match Vector::of_mut(x.rb_mut()).zip(Vector::of_mut(y.rb_mut())) {
            // SAFETY: both describe exclusively borrowed vectors of this length.
            Some((x, y)) => unsafe { T::swap(common_len(&x, &y), x, y) },
            None => portable().0.swap(x, y),
        }
    }

    fn rot(&self, mut x: ColMut<'_, T>, mut y: ColMut<'_, T>, cos: f64, sin: f64) {
        match Vector::of_mut(x.rb_mut()).zip(Vector::of_mut(y.rb_mut())) {
            // SAFETY: both describe exclusively borrowed vectors of this length.
            Some((x, y)) => unsafe { T::rot(common_len(&x, &y), x, y, cos, sin) },
            None => portable().0.rot(x, y, cos, sin),
        }
    }

    fn gemm(
        &self,
        alpha: T,
        a: Input<'_, T>,
        b: Input<'_, T>,
        beta: T,
        c: MatMut<'_, T>,
    ) -> Outcome {
        match is_countable(c.ncols()) {
            true => product::gemm(alpha, a, b, beta, c),
            false => portable().0.gemm(alpha, a, b, beta, c),
        }
    }

    fn symm(
        &self,
        mirror: Mirror,
        alpha: T,
        a: MatRef<'_, T>,
        b: MatRef<'_, T>,
        beta: T,
        c: MatMut<'_, T>,
    ) -> Outcome {
        product::symm(mirror, alpha, a, b, beta, c)
    }

    fn syrk(
        &self,
        mirror: Mirror,
        alpha: T,
        a: Input<'_, T>,
        beta: T,
        c: MatMut<'_, T>,
    ) -> Outcome {
        product::syrk(mirror, alpha, a, beta, c)
    }

    fn trmm(&self, a: Triangular<'_, T>, b: MatMut<'_, T>) -> Outcome {
        product::triangular(a, b, false)
    }

    fn trsm(&self, a: Triangular<'_, T>, b: MatMut<'_, T>) -> Outcome {
        let is_extreme = a.diagonal == Diagonal::Stored && has_extreme_pivot(a.input.mat);
        match is_extreme || !is_countable(b.ncols()) {
            true => portable().0.trsm(a, b),
            false => product::triangular(a, b, true),
        }
    }

    fn invert(
        &self,
        lower: Triangular<'_, T>,
        upper: Triangular<'_, T>,
        mut x: MatMut<'_, T>,
    ) -> Outcome {
        // A band of the identity's columns stays zero above its ones, which saves a third of the work.
        let n = x.nrows();
        let width = n.div_ceil(8).max(64);
        set_diagonal(x.rb_mut(), T::ONE);
        for start in (0..n).step_by(width) {
            self.trsm(
                lower.trailing(start),
                x.rb_mut().get_mut(start.., start..n.min(start + width)),
            )?;
        }
        self.trsm(upper, x)
    }

    fn cholesky(&self, a: MatMut<'_, T>) -> Outcome {
        lapack::cholesky(a)
    }

    fn lu(&self, a: MatMut<'_, T>, pivots: &mut [u64]) -> Outcome {
        lapack::lu(a, pivots)
    }

    fn qr(&self, a: MatRef<'_, T>, q: MatMut<'_, T>, r: MatMut<'_, T>) -> Outcome {
        lapack::qr(a, q, r)
    }

    fn svd(
        &self,
        a: MatRef<'_, T>,
        values: &mut [f64],
        vectors: Option<SingularVectors<'_, T>>,
    ) -> Outcome {
        lapack::svd(a, values, vectors)
    }

    fn eigh(
        &self,
        a: MatRef<'_, T>,
        values: &mut [f64],
        vectors: Option<MatMut<'_, T>>,
    ) -> Outcome {
        lapack::eigh(a, values, vectors)
    }

    fn eig(
        &self,
        a: MatRef<'_, T>,
        values: &mut [Complex64],
        vectors: Option<MatMut<'_, Complex64>>,
        balanced: bool,
    ) -> Outcome {
        match balanced {
            true => lapack::eig(a, values, vectors),
            false => portable().0.eig(a, values, vectors, false),
        }
    }
}
