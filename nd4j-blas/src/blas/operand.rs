//! Matrix arguments, which may stand for their conjugate transposes.

use nd4j_api::Result;
use nd4j_cpu::CpuArray;

use crate::BlasElement;
use crate::matrix::Input;
use crate::strided::Strided;

/// A matrix that a [`Blas`](crate::Blas) routine reads: `&a`, or `Adjoint(&a)`. The trait is sealed.
///
/// A plain transpose is the view `&a.t()`.
pub trait MatrixOperand<T>: Sealed<T> {}

/// Stands for the conjugate transpose of a matrix, without computing it: BLAS's `'C'`.
///
/// ```
/// use nd4j_blas::prelude::*;
///
/// let a = array![[Complex64::I, Complex64::ONE]];
/// let mut y = Array::zeros([2])?;
/// Portable.gemv(Complex::ONE, Adjoint(&a), &array![Complex::ONE], Complex::ZERO, &mut y)?;
/// assert_eq!(y, array![-Complex::I, Complex::ONE]);
/// # Ok::<(), nd4j_blas::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Adjoint<A>(pub A);

#[expect(missing_debug_implementations, reason = "only a sealed trait names it")]
pub struct Described<'a, T> {
    array: Strided<'a, T>,
    is_adjoint: bool,
}

pub trait Sealed<T> {
    #[doc(hidden)]
    fn describe(&self) -> Described<'_, T>;
}

impl<T: BlasElement, A: CpuArray<T>> MatrixOperand<T> for &A {}

impl<T: BlasElement, A: CpuArray<T>> Sealed<T> for &A {
    fn describe(&self) -> Described<'_, T> {
        Described { array: Strided::of(*self), is_adjoint: false }
    }
}

impl<T: BlasElement, A: CpuArray<T>> MatrixOperand<T> for Adjoint<&A> {}

impl<T: BlasElement, A: CpuArray<T>> Sealed<T> for Adjoint<&A> {
    fn describe(&self) -> Described<'_, T> {
        Described { array: Strided::of(self.0), is_adjoint: true }
    }
}

pub(super) fn input<'a, T: BlasElement>(
    op: &'static str,
    a: &'a impl MatrixOperand<T>,
) -> Result<Input<'a, T>> {
    let Described { array, is_adjoint } = a.describe();
    let input = Input::from(array.matrix(op)?);
    Ok(if is_adjoint { input.adjoint() } else { input })
}
