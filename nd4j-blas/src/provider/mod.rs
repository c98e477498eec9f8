//! Who does the arithmetic.
//!
//! Each provider fills a static [`Table`] with its [`Kernels`] for the four types. So faer is
//! compiled once, here, and not again in every crate that calls a generic method.

#[cfg(feature = "openblas")]
mod openblas;
mod portable;

use std::fmt::Debug;
use std::panic::RefUnwindSafe;

use faer::{ColMut, ColRef, MatMut, MatRef};
use nd4j_buffer::{Complex32, Complex64};

#[cfg(feature = "openblas")]
pub use openblas::OpenBlas;
pub use portable::Portable;
pub(crate) use portable::resources::vectorised;
pub(crate) use portable::spectral::mend_eigenvectors;
pub(crate) use portable::vector::iamax;

use crate::BlasElement;
use crate::error::Outcome;
use crate::matrix::{Input, Mirror, Triangular, rescale};

/// An implementation of BLAS and LAPACK: [`Portable`], or `OpenBlas` with the feature `openblas`.
///
/// Call [`Blas`](crate::Blas) routines on one, or give it to
/// [`Linalg::using`](crate::Linalg::using). To choose at run time, hold a `&dyn Provider`. The trait
/// is sealed.
///
/// ```
/// use nd4j_blas::prelude::*;
///
/// let a = array![[2.0, 0.0], [0.0, 4.0]];
/// for &provider in nd4j_blas::providers() {
///     assert_eq!(a.using(provider).inv()?, array![[0.5, 0.0], [0.0, 0.25]]);
///     assert_eq!(provider.asum(&array![1.0_f64, -2.0])?, 3.0);
/// }
/// # Ok::<(), nd4j_blas::Error>(())
/// ```
#[doc(alias("BlasWrapper", "getBlasWrapper"))]
pub trait Provider: Sealed + Debug + Send + Sync {
    /// `"portable"` or `"openblas"`.
    fn name(&self) -> &'static str;
}

pub trait Sealed {
    #[doc(hidden)]
    fn table(&self) -> &'static Table;
}

impl<P: Provider + ?Sized> Provider for &P {
    fn name(&self) -> &'static str {
        P::name(self)
    }
}

impl<P: Provider + ?Sized> Sealed for &P {
    fn table(&self) -> &'static Table {
        P::table(self)
    }
}

/// The providers in this build, the default first.
pub fn providers() -> &'static [&'static dyn Provider] {
    &[
        &Portable,
        #[cfg(feature = "openblas")]
        &OpenBlas,
    ]
}

/// The longest side of a matrix that takes no thread and no scratch from the system's allocator.
pub(crate) const SMALL: usize = 8;

/// A provider's kernels, under BLAS's letter for each type.
#[derive(Debug)]
pub struct Table {
    pub(crate) s: &'static dyn Kernels<f32>,
    pub(crate) d: &'static dyn Kernels<f64>,
    pub(crate) c: &'static dyn Kernels<Complex32>,
    pub(crate) z: &'static dyn Kernels<Complex64>,
}

impl Table {
    /// The routines for operands with these sides.
    ///
    /// OpenBLAS allocates and wakes threads even for small ones, and counts in 32 bits.
    pub(crate) fn select<T: BlasElement>(&self, sides: &[usize]) -> Routines<T> {
        let longest = sides.iter().copied().max().unwrap_or(0);
        let suits_any = (SMALL + 1..=i32::MAX as usize).contains(&longest);
        if suits_any { T::routines(self) } else { portable() }
    }
}

/// The routines that take any size, stride and value.
pub(crate) fn portable<T: BlasElement>() -> Routines<T> {
    T::routines(Portable.table())
}

/// One provider's kernels for one type.
#[derive(Clone, Copy, Debug)]
pub struct Routines<T: 'static>(pub(crate) &'static dyn Kernels<T>);

impl<T: BlasElement> Routines<T> {
    /// [`Kernels::gemm`], for empty operands too. If `alpha` is 0, `a` and `b` are not read.
    pub(crate) fn gemm(
        self,
        alpha: T,
        a: Input<'_, T>,
        b: Input<'_, T>,
        beta: T,
        c: MatMut<'_, T>,
    ) -> Outcome {
        if alpha == T::ZERO || c.nrows().min(c.ncols()).min(a.mat.ncols()) == 0 {
            rescale(c, None, beta);
            return Ok(());
        }
        self.0.gemm(alpha, a, b, beta, c)
    }

    /// `c = a b`
    pub(crate) fn multiply<'a>(
        self,
        a: impl Into<Input<'a, T>>,
        b: MatRef<'_, T>,
        c: MatMut<'_, T>,
    ) -> Outcome {
        self.gemm(T::ONE, a.into(), b.into(), T::ZERO, c)
    }
}

/// The left and right singular vectors, `u` and `vh`: either both thin or both square.
pub(crate) type SingularVectors<'a, T> = (MatMut<'a, T>, MatMut<'a, T>);

/// What a provider supplies. Shapes agree, no operand is empty, and strides may be anything unless
/// a method says otherwise. Level 2 is level 3 with one column, or for `ger` one term.
pub(crate) trait Kernels<T>: Debug + Sync + RefUnwindSafe {
    /// Whether it has threads apart from those of `nd4j-cpu`, and so is not to be called from those.
    fn has_own_threads(&self) -> bool;

    /// `Σ xᵢ yᵢ`, with `x` conjugated if `conj` is set.
    fn dot(&self, x: ColRef<'_, T>, y: ColRef<'_, T>, conj: bool) -> T;
    fn nrm2(&self, x: ColRef<'_, T>) -> f64;
    fn asum(&self, x: ColRef<'_, T>) -> f64;
    fn axpy(&self, alpha: T, x: ColRef<'_, T>, y: ColMut<'_, T>);
    fn scal(&self, alpha: T, x: ColMut<'_, T>);
    fn copy(&self, x: ColRef<'_, T>, y: ColMut<'_, T>);
    fn swap(&self, x: ColMut<'_, T>, y: ColMut<'_, T>);
    fn rot(&self, x: ColMut<'_, T>, y: ColMut<'_, T>, cos: f64, sin: f64);

    /// `c = alpha a b + beta c`. Here and below, `c` is not read if `beta` is 0.
    fn gemm(
        &self,
        alpha: T,
        a: Input<'_, T>,
        b: Input<'_, T>,
        beta: T,
        c: MatMut<'_, T>,
    ) -> Outcome;
    /// The same, for an `a` of which one triangle is stored.
    fn symm(
        &self,
        mirror: Mirror,
        alpha: T,
        a: MatRef<'_, T>,
        b: MatRef<'_, T>,
        beta: T,
        c: MatMut<'_, T>,
    ) -> Outcome;
    /// One triangle of `c = alpha a aᵀ + beta c`, or of the same with `aᴴ` and real scalars.
    fn syrk(&self, mirror: Mirror, alpha: T, a: Input<'_, T>, beta: T, c: MatMut<'_, T>)
    -> Outcome;
    /// `b = a b`
    fn trmm(&self, a: Triangular<'_, T>, b: MatMut<'_, T>) -> Outcome;
    /// `b = a⁻¹ b`
    fn trsm(&self, a: Triangular<'_, T>, b: MatMut<'_, T>) -> Outcome;

    /// Writes `upper⁻¹ lower⁻¹` over the zeros of a row-major `x`.
    fn invert(
        &self,
        lower: Triangular<'_, T>,
        upper: Triangular<'_, T>,
        x: MatMut<'_, T>,
    ) -> Outcome;
    /// Replaces the lower triangle of a finite, column-major `a` by its Cholesky factor.
    fn cholesky(&self, a: MatMut<'_, T>) -> Outcome;
    /// Replaces a row-major `a` by its LU factors. Step `i` swaps rows `i` and `pivots[i]`.
    /// Only the portable kernel is given NaN or an infinity.
    fn lu(&self, a: MatMut<'_, T>, pivots: &mut [u64]) -> Outcome;
    /// Factorises a finite `a`. `q` and `r` arrive zeroed, and `q` is column-major.
    fn qr(&self, a: MatRef<'_, T>, q: MatMut<'_, T>, r: MatMut<'_, T>) -> Outcome;
    /// The singular values of a finite `a` that is not wide, largest first.
    fn svd(
        &self,
        a: MatRef<'_, T>,
        values: &mut [f64],
        vectors: Option<SingularVectors<'_, T>>,
    ) -> Outcome;
    /// The eigenvalues, least first, of the Hermitian matrix with `a`'s finite lower triangle.
    fn eigh(&self, a: MatRef<'_, T>, values: &mut [f64], vectors: Option<MatMut<'_, T>>)
    -> Outcome;
    /// The eigenvalues of a finite `a`, and its right eigenvectors at any scale. If `balanced`,
    /// each row and its column are first scaled to one size. Otherwise, as a last resort, they are those
    /// of a matrix that differs in its last bits.
    fn eig(
        &self,
        a: MatRef<'_, T>,
        values: &mut [Complex64],
        vectors: Option<MatMut<'_, Complex64>>,
        balanced: bool,
    ) -> Outcome;
}
