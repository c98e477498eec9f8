//! Convolving and correlating vectors.

use nd4j_buffer::Complex64;

use super::typed::{Like, vector_len};
use super::{FftAxes, Fourier, Matmul, PadMode, Rearrange, Views};
use crate::backend::MapOp;
use crate::error::ResultExt;
use crate::{Backend, Element, Error, INDArray, INDArrayMut, NdArray, NdView, Number, Result};

/// Sums of up to this many terms, or this many sums, are quicker than three transforms.
const DIRECT: usize = 256;

/// Which results of a convolution are wanted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ConvolveMode {
    /// Every one for which the vectors meet.
    #[default]
    Full,
    /// The middle ones, as many as the longer vector has.
    Same,
    /// Those for which one vector covers the other.
    Valid,
}

/// Sliding sums of products of two vectors.
///
/// Where both the shorter vector and the result have more than 256 elements, finite floats go through Fourier
/// transforms in `f64`. Each result's error is then relative to the greatest result.
///
/// ```
/// # use nd4j_api::doctest::*;
/// let (a, taps) = (array![1, 2, 3], array![1, 10]);
/// assert_eq!(a.convolve(&taps, ConvolveMode::Full)?, array![1, 12, 23, 30]);
/// assert_eq!(a.correlate(&taps, ConvolveMode::Valid)?, array![21, 32]);
/// # Ok::<(), Error>(())
/// ```
pub trait Convolution: INDArray<Elem: Number> {
    /// Result `k` of the full convolution is the sum of `self[i] * other[k - i]`.
    ///
    /// # Errors
    /// One is not a vector, or is empty.
    #[doc(alias("fftconvolve", "polymul"))]
    fn convolve(
        &self,
        other: &impl INDArray<Elem = Self::Elem, Backend = Self::Backend>,
        mode: ConvolveMode,
    ) -> Result<Like<Self>> {
        convolve(self.view(), other.view(), mode, false).within("convolve")
    }

    /// The convolution with `other` reversed and conjugated. NumPy's default mode here is `Valid`.
    ///
    /// # Errors
    /// One is not a vector, or is empty.
    fn correlate(
        &self,
        other: &impl INDArray<Elem = Self::Elem, Backend = Self::Backend>,
        mode: ConvolveMode,
    ) -> Result<Like<Self>> {
        let correlate = |reversed: NdView<'_, _, _>| {
            let conjugate = Self::Elem::DTYPE
                .is_complex()
                .then(|| reversed.expr().unary(MapOp::Conj).eval())
                .transpose()?;
            let reversed = conjugate.as_ref().map_or(reversed.view(), NdArray::view);
            convolve(self.view(), reversed, mode, other.len() > self.len())
        };
        other.flip(..).and_then(correlate).within("correlate")
    }
}

impl<A: INDArray<Elem: Number>> Convolution for A {}

/// If `leans_late`, the later of two equally central results are kept, as NumPy's `correlate` does for a longer `b`.
fn convolve<T: Number, B: Backend>(
    a: NdView<'_, T, B>,
    b: NdView<'_, T, B>,
    mode: ConvolveMode,
    leans_late: bool,
) -> Result<NdArray<T, B>> {
    if vector_len(&a, "each operand")? == 0 || vector_len(&b, "each operand")? == 0 {
        return Err(Error::mismatch("convolve", a.shape(), b.shape(), "neither may be empty"));
    }
    let (signal, taps) =
        if a.len() >= b.len() { (a.view(), b.view()) } else { (b.view(), a.view()) };
    let reach = taps.len() - 1;
    // How many of the full results are dropped at each end.
    let (early, late) = match mode {
        ConvolveMode::Full => (0, 0),
        ConvolveMode::Same if leans_late => (reach.div_ceil(2), reach / 2),
        ConvolveMode::Same => (reach / 2, reach.div_ceil(2)),
        ConvolveMode::Valid => (reach, reach),
    };
    let (len, is_whole) = (signal.len() + reach - early - late, T::DTYPE.is_integer());
    let is_finite = |it: &NdView<'_, T, B>| it.expr().unary::<bool>(MapOp::IsFinite).all();
    let has_finite_taps = is_whole || is_finite(&taps)?;
    if !is_whole && taps.len().min(len) > DIRECT && has_finite_taps && is_finite(&signal)? {
        let all = by_transforms(&signal, &taps)?;
        // The transforms' sums may overflow where no result does.
        if all.expr().unary::<bool>(MapOp::IsFinite).all()? {
            return all.slice_axis(0, early..early + len)?.expr().eval();
        }
    }
    let (reversed, pads) = (taps.flip(0)?.expr().into_graph(), (reach - early, reach - late));
    let reversed = NdArray::<T, B>::new(reversed.0.eval_row_major(&reversed.1)?, reversed.1);
    let padded = signal.pad([pads], PadMode::Constant(T::ZERO))?;
    let mut sums = padded.windows(0, taps.len())?.matmul(&reversed)?;
    // A zero of the padding times an infinity would be NaN.
    for at in (0..pads.0).chain(len - pads.1..len).filter(|_| !has_finite_taps) {
        let met = at.max(pads.0)..(at + taps.len()).min(pads.0 + signal.len());
        let terms = reversed.slice_axis(0, met.start - at..met.end - at)?;
        sums.set(at, padded.slice_axis(0, met)?.dot(&terms)?)?;
    }
    Ok(sums)
}

/// The full convolution, and then some zeros.
fn by_transforms<T: Number, B: Backend>(
    a: &NdView<'_, T, B>,
    b: &NdView<'_, T, B>,
) -> Result<NdArray<T, B>> {
    let least = a.len() + b.len() - 1;
    // Lengths with only small factors are the quick ones.
    let len =
        [1, 3, 5, 9].map(|odd| odd * least.div_ceil(odd).next_power_of_two()).into_iter().min();
    let axis = FftAxes::new(0).len(len.unwrap_or(least));
    if T::DTYPE.is_complex() {
        let [a, b] =
            [a.expr(), b.expr()].map(|it| it.cast::<Complex64>().eval()?.fft(axis.clone()));
        return (a?.into_expr() * b?).eval()?.ifft(axis)?.into_expr().cast().eval();
    }
    let [a, b] = [a.expr(), b.expr()].map(|it| it.cast::<f64>().eval()?.rfft(axis.clone()));
    (a?.into_expr() * b?).eval()?.irfft(axis)?.into_expr().cast().eval()
}
