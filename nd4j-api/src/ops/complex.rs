//! The parts of complex arrays.

use super::stored::{apply, graph_of};
use super::{Elementwise, Views};
use crate::backend::MapOp;
use crate::error::ResultExt;
use crate::untyped::interleave;
use crate::{
    Backend, Complex, ComplexNumber, Element, Float, INDArray, INDArrayMut, NdArray, NdView,
    NdViewMut, Number, Operand, Result,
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

impl<R: Float, B: Backend> NdArray<Complex<R>, B>
where
    Complex<R>: Element,
{
    /// Complex numbers from their real and imaginary parts, with broadcasting.
    ///
    /// ```
    /// # use nd4j_api::doctest::*;
    /// let z = Array::from_parts(&array![1.0, 2.0], -1.0)?;
    /// assert_eq!(z, array![Complex::new(1.0, -1.0), Complex::new(2.0, -1.0)]);
    /// assert_close!(Array::from_polar(&z.abs(), z.arg())?, z);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// The shapes do not broadcast.
    #[doc(alias = "complex")]
    pub fn from_parts(
        real: &impl INDArray<Elem = R, Backend = B>,
        imag: impl Operand<R, B>,
    ) -> Result<Self> {
        apply(real, "from_parts", |engine, input| {
            interleave(engine, Complex::<R>::DTYPE, [input.into(), graph_of(real.backend(), imag)?])
        })
    }

    /// Complex numbers from their magnitudes and angles, with broadcasting.
    ///
    /// # Errors
    /// The shapes do not broadcast.
    #[doc(alias = "polar")]
    pub fn from_polar(
        magnitude: &impl INDArray<Elem = R, Backend = B>,
        angle: impl Operand<R, B>,
    ) -> Result<Self> {
        apply(magnitude, "from_polar", |engine, input| {
            let angle = graph_of(magnitude.backend(), angle)?;
            let part = |op| angle.clone().unary(op).binary(MapOp::Multiply, input);
            interleave(engine, Complex::<R>::DTYPE, [MapOp::Cos, MapOp::Sin].map(part))
        })
    }
}
