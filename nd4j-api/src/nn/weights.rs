//! The weights of a linear layer or a convolution, as they are or prepared.

use std::fmt;
use std::marker::PhantomData;

use super::{parameter, widened};
use crate::array::check_same_device;
use crate::backend::MapOp::{Abs, Equal, IsFinite, Round};
use crate::backend::{PANEL, ReduceOp};
use crate::error::ResultExt;
use crate::layout::check_shape;
use crate::lowering::without_panels;
use crate::untyped::{Lazy, Owned, transfer};
use crate::{Backend, DataType, Error, Float, INDArray, Layout, Result, bf16, f16};

/// Weights for inputs of type `T`: an array of that type, one of halves beside `f32`, or [`Packed`] ones.
/// Halves are widened as they are read, so they take half the memory and half its traffic.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the weights for inputs of `{T}`",
    label = "if this is a `Result`, a `?` is missing",
    note = "for weights that are a `Var`, make the input one too with `Var::constant`, or pass their `value()`"
)]
pub trait Weight<T, B>: AsFilters<B> {}

/// Seals [`Weight`], and holds its workings.
pub trait AsFilters<B> {
    fn filters<'a>(&'a self, backend: &'a B) -> Result<Filters<'a>>;
}

/// A type that weights for inputs of `T` may have.
#[diagnostic::on_unimplemented(
    message = "weights of `{Self}` do not suit inputs of `{T}`: `cast` one of them"
)]
pub trait Stores<T>: Float {}

impl<T: Float> Stores<T> for T {}
impl Stores<f32> for f16 {}
impl Stores<f32> for bf16 {}

impl<T, A: INDArray<Elem: Stores<T>>> Weight<T, A::Backend> for A {}
impl<A: INDArray> AsFilters<A::Backend> for A {
    fn filters<'a>(&'a self, backend: &'a A::Backend) -> Result<Filters<'a>> {
        check_same_device(backend, self.backend())?;
        Ok(Filters::plain(Lazy::new(backend, self.raw_input())))
    }
}

/// Weights in memory, with an output for each index of the first axis.
#[derive(Clone)]
#[allow(missing_debug_implementations)]
pub struct Filters<'a> {
    /// Of this shape, or in panels.
    pub(crate) values: Lazy<'a>,
    pub(crate) shape: Vec<usize>,
    pub(crate) scales: Option<Lazy<'a>>,
}

impl<'a> Filters<'a> {
    pub(crate) fn plain(values: Lazy<'a>) -> Self {
        Self { shape: values.shape().to_vec(), values, scales: None }
    }

    /// As an ordinary array of `dtype`.
    pub(super) fn unpacked(&self, dtype: DataType) -> Result<Lazy<'a>> {
        let values = without_panels(&self.values, self.shape[0], self.shape.len())?.cast(dtype);
        match &self.scales {
            Some(scales) => values * scales.view(|it| Ok(it.padded(0, self.shape.len() - 1)))?,
            None => values,
        }
        .stored()
    }

    /// The inputs of a [`Linear`](crate::backend::OpKind::Linear) or a convolution.
    pub(super) fn operands(self, x: Lazy<'a>, biases: Lazy<'a>) -> Vec<Lazy<'a>> {
        [x, self.values, biases].into_iter().chain(self.scales).collect()
    }
}

/// Weights for [`linear`](super::Layers::linear) or a convolution, copied once into the order in which the
/// backend reads them. A layer that runs many times then packs nothing. The CPU may apply packed 3 × 3
/// filters by Winograd's method, whose rounding errors go with a window's greatest input times its greatest weight.
///
/// ```
/// # use nd4j_api::doctest::*;
/// let (x, w) = (array![1.0_f32, 2.0], array![[127.0, -3.0], [0.0, 254.0]]);
/// for packed in [Packed::new(&w)?, Packed::new(&w.cast::<bf16>())?, Packed::quantized(&w)?] {
///     assert_eq!(x.linear(&packed, 0.0)?, array![121.0, 508.0]);
/// }
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone)]
pub struct Packed<T, B> {
    values: Owned,
    shape: Vec<usize>,
    scales: Option<Owned>,
    backend: B,
    inputs: PhantomData<T>,
}

impl<T: Float, B: Backend> Packed<T, B> {
    /// Keeps the weights' own type. They have the shape `[outputs, inputs]`, followed by that of any window.
    ///
    /// # Errors
    /// Their rank is not 2, 3 or 4.
    pub fn new(weights: &impl INDArray<Elem: Stores<T>, Backend = B>) -> Result<Self> {
        let backend = weights.backend();
        Self::of(Lazy::new(backend, weights.raw_input()), None, backend).within("pack")
    }

    /// Rounds each weight to 8 bits, in steps of 1/127 of the greatest magnitude among its output's. The
    /// inputs are never rounded.
    ///
    /// # Errors
    /// The rank is not 2, 3 or 4, or a weight is not finite.
    pub fn quantized(weights: &impl INDArray<Elem: Stores<T>, Backend = B>) -> Result<Self> {
        let backend = weights.backend();
        let parts = widened(backend, weights.raw_input()).and_then(quantize);
        parts.and_then(|(steps, scales)| Self::of(steps, Some(scales), backend)).within("quantize")
    }

    /// Weights that are 8-bit `steps` times a scale for each output.
    ///
    /// # Errors
    /// The rank is not 2, 3 or 4, or there is not one scale for each output.
    pub fn scaled(
        steps: &impl INDArray<Elem = i8, Backend = B>,
        scales: &impl INDArray<Elem = T, Backend = B>,
    ) -> Result<Self> {
        let backend = steps.backend();
        let scales = check_same_device(backend, scales.backend())
            .and_then(|()| widened(backend, scales.raw_input()));
        scales
            .and_then(|it| Self::of(Lazy::new(backend, steps.raw_input()), Some(it), backend))
            .within("pack")
    }

    /// The shape that the weights had.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    fn of(values: Lazy<'_>, scales: Option<Lazy<'_>>, backend: &B) -> Result<Self> {
        let (packed, shape) = (pack(&values)?, values.shape().to_vec());
        let scales = scales.map(|it| parameter(&it, &shape[..1], "scales")?.eval()).transpose()?;
        Ok(Self { values: packed, shape, scales, backend: backend.clone(), inputs: PhantomData })
    }
}

impl<T, B: Backend> Weight<T, B> for Packed<T, B> {}
impl<T, B: Backend> AsFilters<B> for Packed<T, B> {
    fn filters<'a>(&'a self, backend: &'a B) -> Result<Filters<'a>> {
        check_same_device(backend, &self.backend)?;
        let lend = |owned: &'a Owned| Lazy::new(backend, owned.input());
        Ok(Filters {
            values: lend(&self.values),
            shape: self.shape.clone(),
            scales: self.scales.as_ref().map(lend),
        })
    }
}

impl<T, B> fmt::Debug for Packed<T, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Packed({}, {:?})", self.values.input().dtype(), self.shape)
    }
}

fn check_rank(shape: &[usize]) -> Result<()> {
    match shape.len() {
        2..=4 => Ok(()),
        _ => Err(Error::shape("pack", shape, "weights have 2, 3 or 4 axes")),
    }
}

/// A copy, in panels if the backend takes them.
pub(crate) fn pack(values: &Lazy<'_>) -> Result<Owned> {
    check_rank(values.shape())?;
    let (outputs, rest) = (values.shape()[0], &values.shape()[1..]);
    if !values.engine.takes_panels() {
        return values.eval_as(Layout::row_major(values.shape())?);
    }
    let shape = [&[outputs.div_ceil(PANEL), PANEL], rest].concat();
    check_shape(&shape)?;
    let layout =
        Layout::packed(&shape, [1, 2].into_iter().chain((3..shape.len()).rev()).chain([0]));
    let mut panels = values.number(0.0).eval_as(layout.clone())?;
    let (whole, output) = (outputs / PANEL, panels.output(values.engine)?);
    for (first, count, lanes) in [(0, whole, PANEL), (whole, shape[0] - whole, outputs % PANEL)] {
        let part = layout.narrowed(0, first, count).narrowed(1, 0, lanes);
        values
            .narrowed(0, first * PANEL, count * lanes)?
            .reshaped(part.shape())?
            .write(output.with_layout(part))?;
    }
    Ok(panels)
}

/// The steps, and their scales.
fn quantize(values: Lazy<'_>) -> Result<(Lazy<'_>, Lazy<'_>)> {
    check_rank(values.shape())?;
    let axes = Vec::from_iter(1..values.shape().len());
    let scales = (values.clone().unary(Abs).reduce(ReduceOp::Max, &axes)? / 127.0).stored()?;
    let are_finite =
        transfer::to_host(values.engine, scales.clone().unary(IsFinite).stored()?.input())?;
    if let Some(output) = are_finite.input().read::<bool>()?.iter().position(|is_finite| !is_finite)
    {
        return Err(Error::argument(
            "quantize",
            format!("output {output} has a weight that is not finite"),
        ));
    }
    let steps =
        (&values / scales.clone().binary(Equal, 0.0).select(1.0, scales.clone())).unary(Round);
    Ok((steps.cast(DataType::I8).stored()?, scales.reshaped(&values.shape()[..1])?))
}
