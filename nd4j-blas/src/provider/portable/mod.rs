//! The provider in pure Rust.

mod cholesky;
mod halving;
mod lu;
mod product;
mod qr;
pub(super) mod resources;
pub(super) mod spectral;
mod symmetric;
mod tiles;
mod triangular;
pub(super) mod vector;

use faer::traits::ComplexField;
use faer::{ColMut, ColRef, MatMut, MatRef};
use nd4j_buffer::{Complex32, Complex64};

use super::{Kernels, Provider, Sealed, SingularVectors, Table};
use crate::BlasElement;
use crate::element::scale;
use crate::error::Outcome;
use crate::matrix::{Action, Input, Mirror, Triangular};

/// The default provider, in pure Rust. It leans on the crate faer for singular values and eigenvalues,
/// and its products are those of [`gemm`](nd4j_cpu::gemm).
///
/// It reads any strides in place, and uses up to [`thread_count`](nd4j_cpu::thread_count) threads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Portable;

impl Provider for Portable {
    fn name(&self) -> &'static str {
        "portable"
    }
}

impl Sealed for Portable {
    fn table(&self) -> &'static Table {
        static TABLE: Table = Table { s: &Portable, d: &Portable, c: &Portable, z: &Portable };
        &TABLE
    }
}

/// An element type as faer sees it.
trait Native: BlasElement + ComplexField {
    /// The type in which singular values and eigenvalues are found. Their code is most of this
    /// crate's build time, so it is compiled for double precision alone.
    type Double: spectral::Double;
}

impl Native for f32 {
    type Double = f64;
}
impl Native for f64 {
    type Double = f64;
}
impl Native for Complex32 {
    type Double = Complex64;
}
impl Native for Complex64 {
    type Double = Complex64;
}

impl<T: Native> Kernels<T> for Portable {
    fn has_own_threads(&self) -> bool {
        false
    }

    fn dot(&self, x: ColRef<'_, T>, y: ColRef<'_, T>, conj: bool) -> T {
        vector::dot(x, y, conj)
    }

    fn nrm2(&self, x: ColRef<'_, T>) -> f64 {
        vector::nrm2(x)
    }

    fn asum(&self, x: ColRef<'_, T>) -> f64 {
        vector::asum(x)
    }

    fn axpy(&self, alpha: T, x: ColRef<'_, T>, y: ColMut<'_, T>) {
        vector::combine(x, y, |x, y| y + alpha * x);
    }

    fn scal(&self, alpha: T, x: ColMut<'_, T>) {
        vector::apply(x, |x| alpha * x);
    }

    fn copy(&self, x: ColRef<'_, T>, y: ColMut<'_, T>) {
        vector::combine(x, y, |x, _| x);
    }

    fn swap(&self, x: ColMut<'_, T>, y: ColMut<'_, T>) {
        vector::exchange(x, y, |x, y| (y, x));
    }

    fn rot(&self, x: ColMut<'_, T>, y: ColMut<'_, T>, cos: f64, sin: f64) {
        vector::exchange(x, y, |x, y| {
            (scale(x, cos) + scale(y, sin), scale(y, cos) - scale(x, sin))
        });
    }

    fn gemm(
        &self,
        alpha: T,
        a: Input<'_, T>,
        b: Input<'_, T>,
        beta: T,
        c: MatMut<'_, T>,
    ) -> Outcome {
        product::gemm(alpha, a, b, beta, c)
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
        symmetric::symm(mirror, alpha, a, b, beta, c)
    }

    fn syrk(
        &self,
        mirror: Mirror,
        alpha: T,
        a: Input<'_, T>,
        beta: T,
        c: MatMut<'_, T>,
    ) -> Outcome {
        symmetric::syrk(mirror, alpha, a, beta, c)
    }

    fn trmm(&self, a: Triangular<'_, T>, b: MatMut<'_, T>) -> Outcome {
        triangular::apply(Action::Multiply, a, b)
    }

    fn trsm(&self, a: Triangular<'_, T>, b: MatMut<'_, T>) -> Outcome {
        triangular::trsm(a, b)
    }

    fn invert(
        &self,
        lower: Triangular<'_, T>,
        upper: Triangular<'_, T>,
        x: MatMut<'_, T>,
    ) -> Outcome {
        triangular::invert(lower, upper, x)
    }

    fn cholesky(&self, a: MatMut<'_, T>) -> Outcome {
        cholesky::factor(a)
    }

    fn lu(&self, a: MatMut<'_, T>, pivots: &mut [u64]) -> Outcome {
        lu::factor(a, pivots)
    }

    fn qr(&self, a: MatRef<'_, T>, q: MatMut<'_, T>, r: MatMut<'_, T>) -> Outcome {
        qr::factor(a, q, r)
    }

    fn svd(
        &self,
        a: MatRef<'_, T>,
        values: &mut [f64],
        vectors: Option<SingularVectors<'_, T>>,
    ) -> Outcome {
        spectral::svd(a, values, vectors)
    }

    fn eigh(
        &self,
        a: MatRef<'_, T>,
        values: &mut [f64],
        vectors: Option<MatMut<'_, T>>,
    ) -> Outcome {
        spectral::eigh(a, values, vectors)
    }

    fn eig(
        &self,
        a: MatRef<'_, T>,
        values: &mut [Complex64],
        vectors: Option<MatMut<'_, Complex64>>,
        balanced: bool,
    ) -> Outcome {
        spectral::eig(a, values, vectors, balanced)
    }
}
