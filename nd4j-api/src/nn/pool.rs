//! Maxima and means over windows, and their gradients.

use super::window::{as_given, as_images, axes_of, images, pair, results};
use super::{Pair, Pool, check_gradient, layer, operand};
use crate::backend::{OpKind, ReduceOp, Window};
use crate::layout::check_shape;
use crate::lowering::{Frame, image_layout, new_images};
use crate::untyped::transfer::vector;
use crate::untyped::{Lazy, lazy};
use crate::{Error, Float, INDArray, Layout, NdArray, Result, Shape};

macro_rules! pools {
    ($($(#[$doc:meta])* $name:ident $axes:literal $op:ident;)*) => {$(
        $(#[$doc])*
        ///
        /// # Errors
        /// The rank is wrong, an axis of the windows is empty, an option is out of range, or no window fits.
        fn $name(&self, options: Pool) -> Result<NdArray<Self::Elem, Self::Backend>> {
            layer(self, stringify!($name), |x| pool(x, ReduceOp::$op, options, $axes))
        }
    )*};
}

/// Maxima and means over windows of each channel. Shapes and strides are as for [`ConvLayers`](super::ConvLayers).
///
/// ```
/// # use nd4j_api::doctest::*;
/// let image = array![[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]].into_reshaped([1, 1, 2, 3])?;
/// assert_eq!(image.max_pool2d(Pool::new(2).ceil_mode(true))?.to_vec(), [5.0, 6.0]);
/// assert_eq!(image.avg_pool2d(Pool::new(2).stride(1))?.to_vec(), [3.0, 4.0]);
/// assert_eq!(image.adaptive_avg_pool2d(1)?.to_vec(), [3.5]);
/// # Ok::<(), Error>(())
/// ```
pub trait Pooling: INDArray<Elem: Float> {
    pools! {
        /// The greatest of each window of `[batch, channels, length]`, or NaN if it holds one.
        max_pool1d 1 Max;
        /// The greatest of each window of images, or NaN if it holds one.
        max_pool2d 2 Max;
        /// The mean of each window of `[batch, channels, length]`.
        avg_pool1d 1 Sum;
        /// The mean of each window of images.
        avg_pool2d 2 Sum;
    }

    /// Images of this `size`, of the means over windows that cover each image as evenly as they can.
    ///
    /// # Errors
    /// These are not images, or have no rows or no columns.
    fn adaptive_avg_pool2d(&self, size: impl Pair) -> Result<NdArray<Self::Elem, Self::Backend>> {
        layer(self, "adaptive_avg_pool2d", |x| adapt(x, pair(size), false))
    }

    /// The gradient of a maximum's `input`, given that `self` is its result's. It goes to the first greatest
    /// element of each window.
    ///
    /// # Errors
    /// As for the pool, or `self` does not have the shape of its result.
    fn max_pool_backward(
        &self,
        input: &impl INDArray<Elem = Self::Elem, Backend = Self::Backend>,
        options: Pool,
    ) -> Result<NdArray<Self::Elem, Self::Backend>> {
        layer(self, "max_pool_backward", |gradient| {
            max_backward(gradient, operand(self.backend(), input.view())?, options)
        })
    }

    /// The gradient of a mean's input, which had this `shape`, given that `self` is its result's.
    ///
    /// # Errors
    /// As for the pool, or `self` does not have the shape of its result.
    fn avg_pool_backward(
        &self,
        shape: impl Shape,
        options: Pool,
    ) -> Result<NdArray<Self::Elem, Self::Backend>> {
        layer(self, "avg_pool_backward", |gradient| {
            avg_backward(gradient, shape.as_shape(), options)
        })
    }

    /// The same, for [`adaptive_avg_pool2d`](Self::adaptive_avg_pool2d).
    ///
    /// # Errors
    /// They are not both images with some rows and columns, or differ in the batch or the channels.
    fn adaptive_avg_pool_backward(
        &self,
        shape: impl Shape,
    ) -> Result<NdArray<Self::Elem, Self::Backend>> {
        layer(self, "adaptive_avg_pool_backward", |gradient| {
            let ([batch, channels, rows, columns], [.., down, across]) =
                (as_images(shape.as_shape(), 2)?, as_images(gradient.shape(), 2)?);
            check_gradient(gradient.shape(), &[batch, channels, down, across])?;
            adapt(gradient, [rows, columns], true)
        })
    }
}

impl<A: INDArray<Elem: Float>> Pooling for A {}

/// A checked pool, with its shapes as images.
struct Plan {
    window: Window,
    input: [usize; 4],
    result: [usize; 4],
    counts_padding: bool,
}

impl Plan {
    fn new(shape: &[usize], options: Pool, axes: usize) -> Result<Self> {
        check_shape(shape)?;
        let (input, window) = (as_images(shape, axes)?, options.window(axes)?);
        check_filled(shape)?;
        let [rows, columns] = results(&window, &input, options.ceil_mode, shape)?;
        Ok(Self {
            window,
            input,
            result: [input[0], input[1], rows, columns],
            counts_padding: options.count_padding,
        })
    }

    /// Sums over the windows, or their gradients, over how many taps count in each.
    fn averaged<'a>(&self, sums: Lazy<'a>) -> Result<Lazy<'a>> {
        let Window { size, stride, dilation, padding } = self.window;
        let counts = |axis: usize| {
            let margin = if self.counts_padding { padding[axis] } else { 0 };
            let counted = -margin..self.input[axis + 2] as isize + margin;
            let counts = vector(sums.engine, self.result[axis + 2], |at| {
                let place = |tap: usize| {
                    (at * stride[axis] + tap * dilation[axis]) as isize - padding[axis]
                };
                (0..size[axis]).filter(|&tap| counted.contains(&place(tap))).count() as i64
            });
            sums.beside(counts?).cast(sums.dtype()).view(|layout| Ok(layout.padded(0, 1 - axis)))
        };
        let divisors = (counts(0)? * counts(1)?).stored()?;
        Ok(sums / divisors)
    }
}

fn check_filled(shape: &[usize]) -> Result<()> {
    match shape[2..].contains(&0) {
        true => Err(Error::shape("pool", shape, "an axis of the windows is empty")),
        false => Ok(()),
    }
}

pub(crate) fn pool(x: Lazy<'_>, op: ReduceOp, options: Pool, axes: usize) -> Result<Lazy<'_>> {
    let plan = Plan::new(x.shape(), options, axes)?;
    let (kind, x) = (OpKind::Pool { op, window: &plan.window }, [images(x, axes)?]);
    let totals = new_images(plan.result, &x[0], |output| lazy::run(kind, &x, output))?;
    if op == ReduceOp::Sum { plan.averaged(totals)? } else { totals }
        .reshaped(&as_given(plan.result, axes))
}

pub(crate) fn max_backward<'a>(
    gradient: Lazy<'a>,
    input: Lazy<'a>,
    options: Pool,
) -> Result<Lazy<'a>> {
    let axes = axes_of(input.shape());
    let plan = Plan::new(input.shape(), options, axes)?;
    check_gradient(gradient.shape(), &as_given(plan.result, axes))?;
    let operands = [images(input, axes)?, images(gradient, axes)?];
    new_images(plan.input, &operands[0], |output| match operands[1].input().layout().is_empty() {
        true => operands[0].number(0.0).write(output),
        false => lazy::run(OpKind::Unpool { window: &plan.window }, &operands, output),
    })?
    .reshaped(&as_given(plan.input, axes))
}

fn avg_backward<'a>(gradient: Lazy<'a>, shape: &[usize], options: Pool) -> Result<Lazy<'a>> {
    let axes = axes_of(shape);
    let plan = Plan::new(shape, options, axes)?;
    check_gradient(gradient.shape(), &as_given(plan.result, axes))?;
    let share = plan.averaged(images(gradient, axes)?)?.stored()?;
    let frame = Frame::new(plan.window, &plan.input, &plan.result);
    new_images(plan.input, &share, |output| frame.gather(&share, |_| share.clone(), output))?
        .reshaped(shape)
}

/// Takes images to this `size`, one axis at a time: by means, or `backward` by their transpose.
fn adapt(mut x: Lazy<'_>, size: [usize; 2], backward: bool) -> Result<Lazy<'_>> {
    let shape @ [batch, channels, _, columns] = as_images(x.shape(), 2)?;
    check_filled(&if backward { [batch, channels, size[0], size[1]] } else { shape })?;
    let zeros = |columns| {
        x.number(0.0)
            .eval_as(image_layout([batch, channels, size[0], columns], x.input().layout())?)
    };
    // If the result cannot be stored, nothing is computed.
    let result = zeros(size[1])?;
    for (axis, mut next) in [(2, zeros(columns)?), (3, result)] {
        let (before, len) = (shape[axis], size[axis - 2]);
        let (whole, count) = if backward { (len, before) } else { (before, len) };
        let output = next.output(x.engine)?;
        let part = |layout: &Layout, start, len| layout.narrowed(axis, start, len);
        for at in (0..count).filter(|_| !output.layout().is_empty()) {
            let [start, end] = [at, at + 1].map(|at| at as u128 * whole as u128);
            let (start, end) =
                ((start / count as u128) as usize, end.div_ceil(count as u128) as usize);
            if backward {
                let share = x.narrowed(axis, at, 1)? / (end - start) as f64;
                share.add_to(output.with_layout(part(output.layout(), start, end - start)))?;
            } else {
                let mean = x.narrowed(axis, start, end - start)?.mean(&[axis])?;
                mean.write(output.with_layout(part(output.layout(), at, 1)))?;
            }
        }
        x = x.beside(next);
    }
    Ok(x)
}
