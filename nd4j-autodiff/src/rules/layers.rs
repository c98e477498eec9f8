//! The layers of networks, by their backward forms.

use nd4j_cpu::Error;
use nd4j_cpu::prelude::*;

use super::like;
use crate::{Var, VarOperand};

/// With the channels last, a parameter for each of them broadcasts.
fn channels_last<T: Float, B: Backend>(array: NdArray<T, B>) -> Result<NdArray<T, B>> {
    if array.rank() < 2 { Ok(array) } else { array.into_moved_axis(1, -1) }
}

fn channels_second<T: Float, B: Backend>(array: NdArray<T, B>) -> Result<NdArray<T, B>> {
    if array.rank() < 2 { Ok(array) } else { array.into_moved_axis(-1, 1) }
}

/// A row gives the gradients of the input and of the weights.
macro_rules! convolutions {
    ($($name:ident |$g:ident, $x:ident, $w:ident, $options:ident| $of_x:expr, $of_w:expr;)*) => {$(
        #[doc = like!(ConvLayers $name)]
        ///
        /// # Errors
        /// As for that.
        pub fn $name(&self, weight: impl VarOperand<T, B>, bias: impl VarOperand<T, B>, $options: Conv) -> Result<Self> {
            let operands = [self, &weight.into_var(self.backend()), &bias.into_var(self.backend())];
            let [$x, $w, bias] = operands.map(|it| it.value.clone());
            Ok(Self::computed($x.$name(&$w, bias, $options)?, operands, move |$g, sink| {
                sink.give(0, || $of_x)?;
                sink.give(1, || $of_w)?;
                sink.give(2, || channels_last($g))
            }))
        }
    )*};
}

/// Layers of one operand. A row keeps what its gradient needs of that.
macro_rules! unary {
    ($($trait:ident $name:ident ($($arg:ident: $type:ty),*) |$x:ident| $keep:expr, |$g:ident, $kept:ident| $back:expr;)*) => {$(
        #[doc = like!($trait $name)]
        ///
        /// # Errors
        /// As for that.
        pub fn $name(&self, $($arg: $type),*) -> Result<Self> {
            let $x = &self.value;
            let $kept = $keep;
            Ok(self.then($x.$name($($arg),*)?, move |$g| $back))
        }
    )*};
}

/// A row names the arguments before the weights, and the bias if there is one.
macro_rules! normalizations {
    ($($name:ident ($($arg:ident)?) [$($bias:ident)?] $norm:expr;)*) => {$(
        #[doc = like!(Normalization $name)]
        ///
        /// # Errors
        /// As for that.
        pub fn $name(
            &self, $($arg: usize,)? weight: impl VarOperand<T, B>, $($bias: impl VarOperand<T, B>,)? epsilon: f64,
        ) -> Result<Self> {
            let weight = &*weight.into_var(self.backend());
            $(let $bias = &*$bias.into_var(self.backend());)?
            let (x, w, operands) = (self.value.clone(), weight.value.clone(), [self, weight $(, $bias)?]);
            let (value, count) = (x.$name($($arg,)? &w, $(&$bias.value,)? epsilon)?, operands.len());
            Ok(Self::computed(value, operands, move |g, sink| {
                let all = g.norm_backward($norm, &x, w, epsilon)?;
                (0..count).zip([all.input, all.weight, all.bias]).try_for_each(|(at, it)| sink.give(at, || Ok(it)))
            }))
        }
    )*};
}

impl<T: Float, B: Backend> Var<T, B> {
    convolutions! {
        conv1d |g, x, w, options|
            g.conv_backward_input(x.shape(), &w, options), g.conv_backward_weight(&x, w.shape(), options);
        conv2d |g, x, w, options|
            g.conv_backward_input(x.shape(), &w, options), g.conv_backward_weight(&x, w.shape(), options);
        conv_transpose1d |g, x, w, options|
            cropped(g.conv1d(&w, T::ZERO, options)?, x.shape()), transposed_weight(&g, &x, w.shape(), options);
        conv_transpose2d |g, x, w, options|
            cropped(g.conv2d(&w, T::ZERO, options)?, x.shape()), transposed_weight(&g, &x, w.shape(), options);
    }

    unary! {
        Pooling max_pool1d (options: Pool) |x| x.clone(), |g, x| g.max_pool_backward(&x, options);
        Pooling max_pool2d (options: Pool) |x| x.clone(), |g, x| g.max_pool_backward(&x, options);
        Pooling avg_pool1d (options: Pool) |x| x.shape().to_vec(), |g, shape| g.avg_pool_backward(shape, options);
        Pooling avg_pool2d (options: Pool) |x| x.shape().to_vec(), |g, shape| g.avg_pool_backward(shape, options);
        Pooling adaptive_avg_pool2d (size: impl Pair) |x| x.shape().to_vec(), |g, shape| g.adaptive_avg_pool_backward(shape);
        Normalization local_response_norm (size: usize, alpha: f64, beta: f64, k: f64)
            |x| x.clone(), |g, x| g.local_response_norm_backward(&x, size, alpha, beta, k);
    }

    normalizations! {
        layer_norm () [bias] Norm::Layer;
        rms_norm () [] Norm::Rms;
        group_norm (groups) [bias] Norm::Group(groups);
        batch_norm_training () [bias] Norm::Batch;
    }

    #[doc = like!(Normalization batch_norm)]
    ///
    /// # Errors
    /// As for that.
    pub fn batch_norm(
        &self,
        mean: impl VarOperand<T, B>,
        variance: impl VarOperand<T, B>,
        weight: impl VarOperand<T, B>,
        bias: impl VarOperand<T, B>,
        epsilon: f64,
    ) -> Result<Self> {
        let on = self.backend();
        let operands = [
            self,
            &mean.into_var(on),
            &variance.into_var(on),
            &weight.into_var(on),
            &bias.into_var(on),
        ];
        let [x, mean, variance, weight, bias] = operands.map(|it| it.value.clone());
        Ok(Self::computed(
            x.batch_norm(&mean, &variance, &weight, bias, epsilon)?,
            operands,
            move |g, sink| {
                let (g, x) = (channels_last(g)?, channels_last(x)?);
                let factor = (variance.expr() + T::of(epsilon)).sqrt().reciprocal().eval()?;
                let (of_x, unit) = (g.expr() * &weight * &factor, (x.expr() - &mean) * &factor);
                sink.give(0, || channels_second(of_x.clone().eval()?))?;
                sink.fuse(1, g.shape(), || Ok(-of_x.clone()))?;
                sink.fuse(2, g.shape(), || Ok(of_x * unit.clone() * &factor * T::of(-0.5)))?;
                sink.fuse(3, g.shape(), || Ok(unit * &g))?;
                sink.give(4, || Ok(g.clone()))
            },
        ))
    }

    #[doc = like!(Activations prelu)]
    ///
    /// # Errors
    /// As for that.
    pub fn prelu(&self, slopes: impl VarOperand<T, B>) -> Result<Self> {
        let operands = [self, &slopes.into_var(self.backend())];
        let [x, slopes] = operands.map(|it| it.value.clone());
        Ok(Self::computed(x.prelu(&slopes)?, operands, move |g, sink| {
            let (g, x) = (channels_last(g)?, channels_last(x)?);
            let is_above = x.expr().greater(T::ZERO);
            sink.give(0, || {
                channels_second(is_above.clone().select(&g, g.expr() * slopes.squeeze(..)?).eval()?)
            })?;
            sink.give(1, || is_above.select(T::ZERO, g.expr() * &x).eval()?.into_expanded_dims(0))
        }))
    }

    #[doc = like!(Attend attention)]
    /// A mask is a constant.
    ///
    /// # Errors
    /// As for that.
    pub fn attention(
        &self,
        keys: impl VarOperand<T, B>,
        values: impl VarOperand<T, B>,
        options: Attention<'_, B>,
    ) -> Result<Self> {
        let operands = [self, &keys.into_var(self.backend()), &values.into_var(self.backend())];
        let ([queries, keys, values], options) =
            (operands.map(|it| it.value.clone()), options.into_owned()?);
        Ok(Self::computed(
            queries.attention(&keys, &values, options.clone())?,
            operands,
            move |g, sink| {
                let all = g.attention_backward(&queries, &keys, &values, options)?;
                (0..)
                    .zip([all.queries, all.keys, all.values])
                    .try_for_each(|(at, it)| sink.give(at, || Ok(it)))
            },
        ))
    }

    #[doc = like!(Layers cross_entropy)]
    ///
    /// # Errors
    /// As for that.
    pub fn cross_entropy(&self, targets: impl IndexArray<B>, losses: Losses) -> Result<Self> {
        let (x, targets) = (self.value.clone(), targets.into_index_array(self.backend())?);
        Ok(self.then(x.cross_entropy(&targets, losses)?, move |mut g| {
            if losses == Losses::Mean {
                // The only negative target is the one that stands for no class.
                g.div_in_place(
                    targets.expr().greater_equal(0).count_nonzero_axis(..)?.cast::<T>(),
                )?;
            }
            let chances = channels_last(x.softmax(usize::from(x.rank() > 1))?)?;
            let classes = x.backend().arange(0, chances.shape()[x.rank() - 1] as i64, 1)?;
            let (targets, g) = (targets.expand_dims(-1)?, g.into_expanded_dims(-1)?);
            let misses = chances.into_expr() - targets.expr().equal(&classes).cast::<T>();
            channels_second(targets.expr().less(0).select(T::ZERO, misses * g).eval()?)
        }))
    }

    /// Zeroes each element with this `probability`, and scales the others up to keep the mean. For training only.
    ///
    /// ```
    /// # use nd4j_autodiff::prelude::*;
    /// let kept = Var::new(Array::<f32>::ones(100)?).dropout(0.5, &mut Rng::new(1))?;
    /// assert_eq!((kept.min()?.item()?, kept.max()?.item()?), (0.0, 2.0));
    /// # Ok::<(), nd4j_autodiff::Error>(())
    /// ```
    ///
    /// # Errors
    /// The probability is not from 0 to 1.
    pub fn dropout(&self, probability: f64, rng: &mut Rng) -> Result<Self> {
        if !(0.0..=1.0).contains(&probability) {
            return Err(Error::argument(
                "dropout",
                format!("the probability {probability} is not from 0 to 1"),
            ));
        } else if probability == 0.0 {
            return Ok(self.clone());
        }
        let dropped: NdArray<bool, B> =
            self.backend().random(self.shape(), Bernoulli(probability), rng)?;
        let scale = T::of((1.0 - probability).recip());
        let thinned =
            move |x: NdArray<T, B>| dropped.expr().select(T::ZERO, x.into_expr() * scale).eval();
        Ok(self.then(thinned(self.value.clone())?, thinned))
    }
}

/// An output's padding of a stride or more lets the plain convolution find windows that had no input.
fn cropped<T: Float, B: Backend>(array: NdArray<T, B>, shape: &[usize]) -> Result<NdArray<T, B>> {
    (2..shape.len()).try_fold(array, |array, axis| array.into_slice_axis(axis, ..shape[axis]))
}

/// The gradient of a transposed convolution's weights. The windows that had no input get zeros.
fn transposed_weight<T: Float, B: Backend>(
    g: &NdArray<T, B>,
    x: &NdArray<T, B>,
    shape: &[usize],
    options: Conv,
) -> Result<NdArray<T, B>> {
    let (none, weights) = (g.slice_axis(0, ..0)?, g.backend().zeros::<T>(shape)?);
    let windows = if g.rank() == 3 {
        none.conv1d(&weights, T::ZERO, options)
    } else {
        none.conv2d(&weights, T::ZERO, options)
    }?;
    let extra = Vec::from_iter(
        (0..x.rank()).map(|axis| (0, windows.shape()[axis].saturating_sub(x.shape()[axis]))),
    );
    x.pad(extra, PadMode::Constant(T::ZERO))?.conv_backward_weight(g, shape, options)
}
