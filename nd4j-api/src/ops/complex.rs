//! The parts of complex arrays.

use super::{Elementwise, Views};
use crate::error::ResultExt;
use crate::{
    Backend, ComplexNumber, INDArray, INDArrayMut, NdArray, NdView, NdViewMut, Number, Result,
};

type Part<A> = <<A as INDArray>::Elem as Number>::Real;

/// What complex arrays add to the rest, in which [`conj`](Elementwise::conj),
/// [`arg`](Elementwise::arg) and [`abs`](Elementwise::abs) are found.
///
/// ```
/// # use nd4j_api::doctest::*;
/// let mut z = array![[Complex::new(3.0, 4.0), Complex::new(0.0, -1.0)]];
/// assert_eq!(z.hermitian()?.imag(), array![[-4.0], [1.0]]);
/// z.imag_mut().fill(0.0);
/// assert_eq!(z.abs(), z.real());
/// # Ok::<(), Error>(())
/// ```
pub trait IComplexNDArray: INDArray<Elem: ComplexNumber> {
    /// A view of the real parts.
    fn real(&self) -> NdView<'_, Part<Self>, Self::Backend> {
        self.view().real()
    }

    /// A view of the imaginary parts.
    fn imag(&self) -> NdView<'_, Part<Self>, Self::Backend> {
        self.view().imag()
    }

    /// A view that writes through to the real parts.
    #[track_caller]
    fn real_mut(&mut self) -> NdViewMut<'_, Part<Self>, Self::Backend>
    where
        Self: INDArrayMut,
    {
        self.view_mut().into_parts().0
    }

    /// A view that writes through to the imaginary parts.
    #[track_caller]
    fn imag_mut(&mut self) -> NdViewMut<'_, Part<Self>, Self::Backend>
    where
        Self: INDArrayMut,
    {
        self.view_mut().into_parts().1
    }

    /// The conjugate transpose of each matrix.
    ///
    /// # Errors
    /// The rank is below 2.
    #[doc(alias = "adjoint")]
    fn hermitian(&self) -> Result<NdArray<Self::Elem, Self::Backend>> {
        Ok(self.mt().within("hermitian")?.conj())
    }
}

impl<A: INDArray<Elem: ComplexNumber>> IComplexNDArray for A {}

impl<'a, T: ComplexNumber, B: Backend> NdView<'a, T, B> {
    /// [`real`](IComplexNDArray::real), for as long as the elements are borrowed.
    pub fn real(&self) -> NdView<'a, T::Real, B> {
        self.derived(|input| input.component(0))
    }

    /// [`imag`](IComplexNDArray::imag), for as long as the elements are borrowed.
    pub fn imag(&self) -> NdView<'a, T::Real, B> {
        self.derived(|input| input.component(1))
    }
}

impl<'a, T: ComplexNumber, B: Backend> NdViewMut<'a, T, B> {
    /// The real parts and the imaginary parts, both for writing.
    pub fn into_parts(self) -> (NdViewMut<'a, T::Real, B>, NdViewMut<'a, T::Real, B>) {
        // SAFETY: one view is narrowed to the real parts, and the other to the imaginary ones.
        let twin = unsafe { self.alias() };
        (self.derived(|input| input.component(0)), twin.derived(|input| input.component(1)))
    }
}
