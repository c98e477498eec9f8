//! Discrete Fourier transforms.

use std::ops::RangeFull;

use nd4j_buffer::DataType;

use super::Rearrange;
use super::stored::{Stored, apply, zeros};
use crate::args::{PerAxis, resolve_axes};
use crate::backend::{Engine, Input, OpKind, Output};
use crate::error::ResultExt;
use crate::untyped::{Graph, Owned};
use crate::{
    Axes, Element, Error, Float, INDArray, Indices, Inexact, Layout, NdArray, Result, Shape, plan,
};

/// Which of a transform and its inverse is divided by the length, `n`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum FftNorm {
    /// The inverse.
    #[default]
    Backward,
    /// Both, by √n, so that each keeps the Euclidean norm.
    Ortho,
    /// The forward transform.
    Forward,
}

/// The axes of a [`Fourier`] transform, with their lengths and the scaling. Plain axes convert to
/// it: `-1`, `[0, 1]`, or `..` for all.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct FftAxes {
    /// `None` is every axis.
    axes: Option<PerAxis<isize>>,
    lengths: Option<PerAxis<usize>>,
    norm: FftNorm,
}

impl FftAxes {
    /// These axes, at their own lengths, with [`FftNorm::Backward`].
    pub fn new(axes: impl Into<Self>) -> Self {
        axes.into()
    }

    /// The length of the signal on each axis, to which the input is cut or padded with zeros.
    #[doc(alias("n", "s"))]
    pub fn len(self, lengths: impl Shape) -> Self {
        Self { lengths: Some(lengths.as_shape().into()), ..self }
    }

    /// The scaling.
    pub fn norm(self, norm: FftNorm) -> Self {
        Self { norm, ..self }
    }
}

impl From<RangeFull> for FftAxes {
    fn from(_: RangeFull) -> Self {
        Self { axes: None, lengths: None, norm: FftNorm::Backward }
    }
}

impl<I: Indices> From<I> for FftAxes {
    fn from(axes: I) -> Self {
        Self { axes: Some(axes.to_indices()), ..Self::from(..) }
    }
}

type Spectrum<T> = <T as Inexact>::AsComplex;
type Signal<T> = <Spectrum<T> as Inexact>::Component;

/// A row gives the input's class, the result's type, the [`Form`], and whether it is an inverse.
macro_rules! transforms {
    ($($(#[$doc:meta])* $name:ident: $class:ident => $result:ident, $form:ident, $inverse:literal;)*) => {
        /// Discrete Fourier transforms of any length over any axes, in O(n log n), as NumPy defines
        /// them. Halves are transformed as `f32`.
        ///
        /// ```
        /// # use nd4j_api::doctest::*;
        /// let x = array![1.0, 2.0, 3.0];
        /// assert_close!(x.fft(0)?.real(), array![6.0, -1.5, -1.5]);
        /// assert_close!(x.rfft(0)?.irfft(FftAxes::new(0).len(3))?, x);
        /// let flat = Array::<f32>::ones([2, 2])?.fft(FftAxes::new(..).norm(FftNorm::Ortho))?;
        /// assert_close!(flat.fftshift(..)?.abs(), array![[0.0, 0.0], [0.0, 2.0]]);
        /// # Ok::<(), Error>(())
        /// ```
        pub trait Fourier: INDArray {
            $(
                $(#[$doc])*
                ///
                /// # Errors
                /// There is no axis, or one does not exist or is repeated; there is not one length
                /// for each, or a length is 0.
                fn $name(&self, axes: impl Into<FftAxes>) -> Result<NdArray<$result<Self::Elem>, Self::Backend>>
                where
                    Self::Elem: $class,
                {
                    apply(self, stringify!($name), |engine, input| {
                        let complex = <Spectrum<Self::Elem>>::DTYPE;
                        Transform { engine, complex, form: Form::$form, inverse: $inverse }.run(input, &axes.into())
                    })
                }
            )*

            /// The zero frequency moved to the middle of each of `axes`.
            ///
            /// # Errors
            /// An axis does not exist, or is repeated.
            fn fftshift(&self, axes: impl Axes) -> Result<NdArray<Self::Elem, Self::Backend>> {
                shift(self, &axes, 1).within("fftshift")
            }

            /// The inverse of [`fftshift`](Self::fftshift).
            ///
            /// # Errors
            /// An axis does not exist, or is repeated.
            fn ifftshift(&self, axes: impl Axes) -> Result<NdArray<Self::Elem, Self::Backend>> {
                shift(self, &axes, -1).within("ifftshift")
            }
        }
    };
}

transforms! {
    /// The transform: element `k` is the sum over `j` of `x[j] · exp(-2πi · jk / n)`.
    #[doc(alias("fft2", "fftn"))]
    fft: Inexact => Spectrum, Whole, false;
    /// The inverse of [`fft`](Self::fft).
    #[doc(alias("ifft2", "ifftn"))]
    ifft: Inexact => Spectrum, Whole, true;
    /// [`fft`](Self::fft) of real values, with only the first `n / 2 + 1` frequencies of the last
    /// listed axis. The others are conjugates of these.
    #[doc(alias("rfft2", "rfftn"))]
    rfft: Float => Spectrum, FromReal, false;
    /// The inverse of [`rfft`](Self::rfft). From `m` frequencies, the last listed axis has length
    /// `2 * (m - 1)`, so an odd one must be [given](FftAxes::len).
    #[doc(alias("irfft2", "irfftn"))]
    irfft: Inexact => Signal, ToReal, true;
    /// The real transform of a signal with Hermitian symmetry, from its first half. Lengths are as
    /// for [`irfft`](Self::irfft).
    hfft: Inexact => Signal, ToReal, false;
    /// The inverse of [`hfft`](Self::hfft).
    ihfft: Float => Spectrum, FromReal, true;
}

impl<A: INDArray> Fourier for A {}

fn shift<A: INDArray>(
    array: &A,
    axes: &impl Axes,
    sign: isize,
) -> Result<NdArray<A::Elem, A::Backend>> {
    let mask = axes.to_axes().mask(array.rank())?;
    let halves =
        (0..array.rank()).filter(|&i| mask[i]).map(|i| (i, array.shape()[i] as isize / 2 * sign));
    let (axes, shifts): (Vec<_>, Vec<_>) = halves.unzip();
    array.roll(axes, shifts)
}

/// What happens on the last listed axis. All the others are [`Whole`](Self::Whole).
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Form {
    Whole,
    /// From real values to half their spectrum.
    FromReal,
    /// The reverse.
    ToReal,
}

pub(crate) struct Transform<'a> {
    pub(crate) engine: &'a dyn Engine,
    /// The type of the spectrum.
    pub(crate) complex: DataType,
    pub(crate) form: Form,
    pub(crate) inverse: bool,
}

/// The transform along one axis.
#[derive(Clone, Copy)]
struct Pass {
    axis: usize,
    len: usize,
    form: Form,
}

impl Pass {
    /// How many elements of a lane are read at most, and how many are written.
    fn lanes(self) -> (usize, usize) {
        match self.form {
            Form::Whole => (self.len, self.len),
            Form::FromReal => (self.len, self.len / 2 + 1),
            Form::ToReal => (self.len / 2 + 1, self.len),
        }
    }
}

impl Transform<'_> {
    /// The passes in the order in which they run, which keeps real values at an end.
    fn passes(&self, shape: &[usize], over: &FftAxes) -> Result<PerAxis<Pass>> {
        let refuse = |rule: String| Err(Error::shape("fft", shape, rule));
        let axes = match &over.axes {
            Some(axes) => resolve_axes(axes, shape.len())?,
            None => (0..shape.len()).collect(),
        };
        if axes.is_empty() {
            return refuse("there is no axis to transform".into());
        } else if let Some(lengths) = over.lengths.as_ref().filter(|all| all.len() != axes.len()) {
            return refuse(format!("lengths {lengths:?} are not one for each of axes {axes:?}"));
        }
        let mut passes = PerAxis::new();
        for (i, &axis) in axes.iter().enumerate() {
            let form = if i + 1 == axes.len() { self.form } else { Form::Whole };
            let own =
                if form == Form::ToReal { 2 * shape[axis].saturating_sub(1) } else { shape[axis] };
            match over.lengths.as_ref().map_or(own, |lengths| lengths[i]) {
                0 => return refuse(format!("the signal on axis {axis} would have length 0")),
                len => passes.push(Pass { axis, len, form }),
            }
        }
        if self.form != Form::ToReal {
            passes.reverse();
        }
        Ok(passes)
    }

    pub(crate) fn run(&self, input: &Input<'_>, over: &FftAxes) -> Result<Owned> {
        let passes = self.passes(input.shape(), over)?;
        let (mut cut, mut shape) = (input.layout().clone(), PerAxis::from_slice(input.shape()));
        for pass in &passes {
            cut = cut.narrowed(pass.axis, 0, shape[pass.axis].min(pass.lanes().0));
            shape[pass.axis] = pass.lanes().1;
        }
        if Layout::row_major(&shape)?.is_empty() || cut.is_empty() {
            return zeros(self.engine, self.dtype(self.form), &shape);
        }
        let source = Graph::from(&input.with_layout(cut)).widened();
        let source = if self.form == Form::ToReal { source.cast(self.complex) } else { source };
        let source = Stored::new(self.engine, source)?;
        let mut result = self.pass(passes[0], over.norm, source.input())?;
        for &pass in &passes[1..] {
            if pass.form != Form::Whole || result.layout().shape()[pass.axis] != pass.len {
                result = self.pass(pass, over.norm, result.input())?;
                continue;
            }
            // SAFETY: `result` is new, and is read only as this pass's input, which may be its output.
            let output = unsafe { Output::new(result.input().clone(), true) };
            plan::along(
                self.engine,
                self.kind(pass, over.norm),
                pass.axis,
                result.input(),
                output,
            )?;
        }
        Ok(result)
    }

    fn pass(&self, pass: Pass, norm: FftNorm, source: &Input<'_>) -> Result<Owned> {
        let mut shape = PerAxis::from_slice(source.shape());
        shape[pass.axis] = pass.lanes().1;
        Owned::build(self.engine, self.dtype(pass.form), Layout::row_major(&shape)?, |output| {
            plan::along(self.engine, self.kind(pass, norm), pass.axis, source, output)
        })
    }

    fn dtype(&self, form: Form) -> DataType {
        if form == Form::ToReal { self.complex.real() } else { self.complex }
    }

    fn kind(&self, Pass { len, .. }: Pass, norm: FftNorm) -> OpKind<'static> {
        let scale = match (norm, self.inverse) {
            (FftNorm::Ortho, _) => (len as f64).sqrt().recip(),
            (FftNorm::Backward, true) | (FftNorm::Forward, false) => (len as f64).recip(),
            _ => 1.0,
        };
        OpKind::Fft { len, inverse: self.inverse, scale }
    }
}
