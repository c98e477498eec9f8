//! Convolutions, their transposes, and their gradients.

use super::weights::Filters;
use super::window::{as_given, as_images, axes_of, images, results};
use super::{Conv, Weight, check_gradient, layer, operand, parameter};
use crate::backend::{OpKind, Output, Window, Written};
use crate::lowering::{Frame, new_images};
use crate::untyped::{Lazy, lazy};
use crate::{Error, Float, INDArray, Layout, NdArray, Operand, Result, Shape, Span};

/// A row names a method, the number of axes that it slides over, and its work.
macro_rules! convolutions {
    ($($(#[$doc:meta])* $name:ident $axes:literal $work:ident;)*) => {$(
        $(#[$doc])*
        ///
        /// # Errors
        /// A rank is wrong, the channels do not match the weights and the groups, there is not one bias for
        /// each filter, an option is out of range, or no window fits.
        fn $name(
            &self,
            weight: &impl Weight<Self::Elem, Self::Backend>,
            bias: impl Operand<Self::Elem, Self::Backend>,
            options: Conv,
        ) -> Result<NdArray<Self::Elem, Self::Backend>> {
            let backend = self.backend();
            layer(self, stringify!($name), |x| $work(x, weight.filters(backend)?, operand(backend, bias)?, options, $axes))
        }
    )*};
}

/// The convolutions of networks, which do not flip their filters. A bias is a vector or one number: `0.0` for none.
///
/// Images are `[batch, channels, rows, columns]`, with any strides. If the channels are last in memory,
/// which is the quicker on the CPU, so are the result's.
///
/// ```
/// # use nd4j_api::doctest::*;
/// let image = Array::arange(1.0, 10.0, 1.0)?.into_reshaped([1, 1, 3, 3])?;
/// let sums = image.conv2d(&Array::<f64>::ones([1, 1, 3, 3])?, 0.0, Conv::new().stride(2).padding(1))?;
/// assert_eq!(sums.squeeze(..)?, array![[12.0, 16.0], [24.0, 28.0]]);
/// # Ok::<(), Error>(())
/// ```
pub trait ConvLayers: INDArray<Elem: Float> {
    convolutions! {
        /// Of `[batch, channels, length]`, by weights `[filters, channels / groups, size]`.
        conv1d 1 conv;
        /// Of images, by weights `[filters, channels / groups, rows, columns]`.
        #[doc(alias = "Convolution")]
        conv2d 2 conv;
        /// The transpose of [`conv1d`](Self::conv1d), by weights `[channels, filters / groups, size]`.
        conv_transpose1d 1 conv_transpose;
        /// The transpose of [`conv2d`](Self::conv2d), by weights `[channels, filters / groups, rows, columns]`.
        /// Packing those does not make it quicker.
        #[doc(alias = "Deconvolution")]
        conv_transpose2d 2 conv_transpose;
    }

    /// The gradient of a convolution's input, which had this `shape`, given that `self` is its result's.
    ///
    /// For a transposed convolution, that gradient is the plain convolution of its result's.
    ///
    /// # Errors
    /// As for the convolution, or `self` does not have the shape of its result.
    #[doc(alias = "conv2d_input")]
    fn conv_backward_input(
        &self,
        shape: impl Shape,
        weight: &impl Weight<Self::Elem, Self::Backend>,
        options: Conv,
    ) -> Result<NdArray<Self::Elem, Self::Backend>> {
        layer(self, "conv_backward_input", |gradient| {
            backward_input(gradient, shape.as_shape(), weight.filters(self.backend())?, options)
        })
    }

    /// The gradient of a convolution's weights, which had this `shape`, given that `self` is its result's. That
    /// of the bias is the sum of `self` over all but the channels.
    ///
    /// For a transposed convolution, swap `self` and the `input`.
    ///
    /// # Errors
    /// As for the convolution, or `self` does not have the shape of its result.
    #[doc(alias = "conv2d_weight")]
    fn conv_backward_weight(
        &self,
        input: &impl INDArray<Elem = Self::Elem, Backend = Self::Backend>,
        shape: impl Shape,
        options: Conv,
    ) -> Result<NdArray<Self::Elem, Self::Backend>> {
        layer(self, "conv_backward_weight", |gradient| {
            backward_weight(
                gradient,
                operand(self.backend(), input.view())?,
                shape.as_shape(),
                options,
            )
        })
    }
}

impl<A: INDArray<Elem: Float>> ConvLayers for A {}

/// The window of a convolution of `x` by `weights`, and the shape of its result as images.
fn geometry(
    x: &[usize],
    weights: &[usize],
    options: Conv,
    axes: usize,
) -> Result<(Window, [usize; 4])> {
    let (images, groups) = (as_images(x, axes)?, options.groups);
    let is_grouped = |filters: usize, each: usize| {
        groups > 0 && filters.is_multiple_of(groups) && each.checked_mul(groups) == Some(x[1])
    };
    if weights.len() != x.len() || !is_grouped(weights[0], weights[1]) {
        let rule = format!(
            "the weights must be [filters, channels / groups, size…], in {groups} equal groups"
        );
        return Err(Error::mismatch("conv", x, weights, rule));
    }
    let window = options.window(&weights[2..])?;
    let [rows, columns] = results(&window, &images, false, x)?;
    Ok((window, [x[0], weights[0], rows, columns]))
}

pub(crate) fn conv<'a>(
    x: Lazy<'a>,
    mut weights: Filters<'a>,
    bias: Lazy<'a>,
    options: Conv,
    axes: usize,
) -> Result<Lazy<'a>> {
    let (window, shape) = geometry(x.shape(), &weights.shape, options, axes)?;
    let (x, bias) = (images(x, axes)?, parameter(&bias, &shape[1..2], "bias")?);
    if axes == 1 {
        weights.values = weights.values.view(|layout| layout.expanded(-2))?;
    }
    let operands = weights.operands(x.clone(), bias);
    new_images(shape, &x, |output| slide(operands, window, options.groups, output))?
        .reshaped(&as_given(shape, axes))
}

/// Runs a convolution of checked operands, of which any may be empty.
fn slide(
    mut operands: Vec<Lazy<'_>>,
    mut window: Window,
    groups: usize,
    output: Output<'_>,
) -> Result<Written> {
    if operands.iter().any(|it| it.input().layout().is_empty()) {
        return operands[2].view(|layout| Ok(layout.padded(0, 2)))?.write(output);
    }
    for axis in 0..2 {
        // Windows of one tap pass over the elements between them.
        if window.size[axis] == 1 && window.padding[axis] == 0 {
            let every = Span::new(None, None).step(std::mem::replace(&mut window.stride[axis], 1));
            operands[0] =
                operands[0].view(|layout| layout.sliced_axis(axis as isize + 2, every))?;
        }
    }
    lazy::run(OpKind::Conv { window: &window, groups }, &operands, output)
}

pub(crate) fn conv_transpose<'a>(
    x: Lazy<'a>,
    weights: Filters<'a>,
    bias: Lazy<'a>,
    options: Conv,
    axes: usize,
) -> Result<Lazy<'a>> {
    let (given, groups) = (as_images(x.shape(), axes)?, options.groups);
    let fits = weights.shape.len() == axes + 2
        && weights.shape[0] == given[1]
        && groups > 0
        && given[1].is_multiple_of(groups);
    let Some(filters) = fits.then(|| weights.shape[1].checked_mul(groups)).flatten() else {
        let rule = format!(
            "the weights must be [channels, filters / groups, size…], in {groups} equal groups"
        );
        return Err(Error::mismatch("conv", x.shape(), &weights.shape, rule));
    };
    let window = options.window(&weights.shape[2..])?;
    let [rows, columns] = options.transposed(&window, &given, axes)?;
    let (shape, bias) = ([given[0], filters, rows, columns], parameter(&bias, &[filters], "bias")?);
    spread(images(x, axes)?, &weights, bias, (window, groups), shape)?
        .reshaped(&as_given(shape, axes))
}

fn backward_input<'a>(
    gradient: Lazy<'a>,
    shape: &[usize],
    weights: Filters<'a>,
    options: Conv,
) -> Result<Lazy<'a>> {
    let axes = axes_of(shape);
    crate::layout::check_shape(shape)?;
    let (window, result) = geometry(shape, &weights.shape, options, axes)?;
    check_gradient(gradient.shape(), &as_given(result, axes))?;
    let none = gradient.number(0.0).broadcast(&shape[1..2])?;
    spread(
        images(gradient, axes)?,
        &weights,
        none,
        (window, options.groups),
        as_images(shape, axes)?,
    )?
    .reshaped(shape)
}

/// A transposed convolution, into images of this `shape`. The results that are a stride apart meet the same
/// taps, and so are a plain convolution.
fn spread<'a>(
    x: Lazy<'a>,
    weights: &Filters<'a>,
    bias: Lazy<'a>,
    (window, groups): (Window, usize),
    shape: [usize; 4],
) -> Result<Lazy<'a>> {
    let ([rows, columns], each) = (window.size, x.shape()[1] / groups);
    let grouped =
        weights.unpacked(x.dtype())?.reshaped(&[groups, each, shape[1] / groups, rows, columns])?;
    let weights =
        grouped.view(|layout| layout.swapped(1, 2))?.reshaped(&[shape[1], each, rows, columns])?;
    new_images(shape, &x, |output| {
        let phases = [0, 1].map(|axis| 0..window.stride[axis].min(shape[axis + 2]));
        for phase in
            phases[0].clone().flat_map(|row| phases[1].clone().map(move |column| [row, column]))
        {
            let (mut plain, mut taps, mut part) =
                (window, weights.clone(), output.layout().clone());
            for (axis, first) in phase.into_iter().enumerate() {
                let [stride, dilation] =
                    [window.stride[axis], window.dilation[axis]].map(|it| it as isize);
                let lead = |tap: isize| tap * dilation - first as isize - window.padding[axis];
                let mut met =
                    (0..window.size[axis] as isize).rev().filter(|&tap| lead(tap) % stride == 0);
                let (last, step) = (
                    met.next(),
                    (1..stride).find(|step| step * dilation % stride == 0).unwrap_or(stride),
                );
                let span =
                    last.map_or(Span::from(0..0), |last| Span::new(Some(last), None).step(-step));
                taps = taps.view(|layout| layout.sliced_axis(axis as isize + 2, span))?;
                part = part.sliced_axis(axis as isize + 2, Span::from(first..).step(stride))?;
                (plain.size[axis], plain.stride[axis]) = (taps.shape()[axis + 2], 1);
                plain.dilation[axis] = (step * dilation / stride) as usize;
                plain.padding[axis] = lead(last.unwrap_or(0)) / stride;
            }
            slide(vec![x.clone(), taps, bias.clone()], plain, groups, output.with_layout(part))?;
        }
        // SAFETY: every result is in one of the phases.
        Ok(unsafe { Written::promise() })
    })
}

fn backward_weight<'a>(
    gradient: Lazy<'a>,
    x: Lazy<'a>,
    shape: &[usize],
    options: Conv,
) -> Result<Lazy<'a>> {
    let (axes, groups, layout) = (axes_of(x.shape()), options.groups, Layout::row_major(shape)?);
    let (window, result) = geometry(x.shape(), shape, options, axes)?;
    check_gradient(gradient.shape(), &as_given(result, axes))?;
    let (mut total, x) = (x.beside(x.number(0.0).eval_as(layout.clone())?), images(x, axes)?);
    if !layout.is_empty() {
        Frame::new(window, x.shape(), &result).for_patches(&x, groups, |first, patches| {
            let [count, results] = [0, 3].map(|axis| patches.shape()[axis]);
            let arriving = gradient.narrowed(0, first, count)?.reshaped(&[
                count,
                groups,
                result[1] / groups,
                results,
            ])?;
            total =
                (arriving.matmul(&patches.mt()?)?.sum(&[0])?.reshaped(shape)? + &total).stored()?;
            Ok(())
        })?;
    }
    Ok(total)
}
