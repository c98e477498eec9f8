//! Normalisations, and their gradients.

use super::{check_gradient, layer, operand, parameter, per_channel, typed};
use crate::backend::MapOp::{Pow, Reciprocal, Sqrt, Square};
use crate::backend::{OpKind, ReduceOp, Window};
use crate::error::ResultExt;
use crate::lowering::standardized;
use crate::untyped::{Lazy, Owned, lazy};
use crate::{Backend, Element, Error, Float, INDArray, Layout, NdArray, Operand, Result};

/// Which normalisation a gradient is of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Norm {
    /// [`layer_norm`](Normalization::layer_norm).
    Layer,
    /// [`rms_norm`](Normalization::rms_norm).
    Rms,
    /// [`group_norm`](Normalization::group_norm), in so many groups.
    Group(usize),
    /// [`batch_norm_training`](Normalization::batch_norm_training).
    Batch,
}

/// The gradients of a normalisation's operands.
#[derive(Clone)]
#[non_exhaustive]
pub struct NormGradients<T, B> {
    /// In the input's shape.
    pub input: NdArray<T, B>,
    /// In the full shape of the weights, even if they were one number.
    pub weight: NdArray<T, B>,
    /// In the same shape.
    pub bias: NdArray<T, B>,
}

impl<T: Element, B: Backend> std::fmt::Debug for NormGradients<T, B> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { input, weight, bias } = self;
        f.debug_struct("NormGradients")
            .field("input", input)
            .field("weight", weight)
            .field("bias", bias)
            .finish()
    }
}

/// Normalisations. Each divides by √(variance + `epsilon`), multiplies by a weight and adds a bias. Either of
/// those may be one number: `1.0` and `0.0` for none. The channels are the second axis.
///
/// ```
/// # use nd4j_api::doctest::*;
/// let x = array![[1.0, 3.0], [30.0, 10.0]];
/// assert_eq!(x.layer_norm(array![1.0, 2.0], 0.5, 0.0)?, array![[-0.5, 2.5], [1.5, -1.5]]);
/// assert_eq!(x.batch_norm_training(1.0, 0.0, 0.0)?, array![[-1.0, -1.0], [1.0, 1.0]]);
/// # Ok::<(), Error>(())
/// ```
pub trait Normalization: INDArray<Elem: Float> {
    /// Over the last axis, or over as many as the weights have.
    ///
    /// # Errors
    /// The weights or the bias do not have the shape of those axes, or `epsilon` is negative.
    fn layer_norm(
        &self,
        weight: impl Operand<Self::Elem, Self::Backend>,
        bias: impl Operand<Self::Elem, Self::Backend>,
        epsilon: f64,
    ) -> Result<NdArray<Self::Elem, Self::Backend>> {
        let on = self.backend();
        layer(self, "layer_norm", |x| {
            norm(x, Norm::Layer, [operand(on, weight)?, operand(on, bias)?], epsilon)
        })
    }

    /// As [`layer_norm`](Self::layer_norm), by the mean square, and with neither the mean taken away nor a bias.
    ///
    /// # Errors
    /// The weights do not have the shape of the last axes, or `epsilon` is negative.
    fn rms_norm(
        &self,
        weight: impl Operand<Self::Elem, Self::Backend>,
        epsilon: f64,
    ) -> Result<NdArray<Self::Elem, Self::Backend>> {
        let on = self.backend();
        layer(self, "rms_norm", |x| {
            norm(x, Norm::Rms, [operand(on, weight)?, operand(on, Self::Elem::ZERO)?], epsilon)
        })
    }

    /// Over each of so many groups of a sample's channels. With one for each channel, it is instance normalisation.
    ///
    /// # Errors
    /// The channels do not make equal groups or lack a weight and a bias each, or `epsilon` is negative.
    #[doc(alias = "instance_norm")]
    fn group_norm(
        &self,
        groups: usize,
        weight: impl Operand<Self::Elem, Self::Backend>,
        bias: impl Operand<Self::Elem, Self::Backend>,
        epsilon: f64,
    ) -> Result<NdArray<Self::Elem, Self::Backend>> {
        let on = self.backend();
        layer(self, "group_norm", |x| {
            norm(x, Norm::Group(groups), [operand(on, weight)?, operand(on, bias)?], epsilon)
        })
    }

    /// By a given `mean` and `variance` for each channel, as in inference.
    ///
    /// # Errors
    /// The channels lack one of each parameter, or `epsilon` is negative.
    #[doc(alias = "BatchNorm")]
    fn batch_norm(
        &self,
        mean: impl Operand<Self::Elem, Self::Backend>,
        variance: impl Operand<Self::Elem, Self::Backend>,
        weight: impl Operand<Self::Elem, Self::Backend>,
        bias: impl Operand<Self::Elem, Self::Backend>,
        epsilon: f64,
    ) -> Result<NdArray<Self::Elem, Self::Backend>> {
        let on = self.backend();
        layer(self, "batch_norm", |x| {
            by_given(
                x,
                [
                    operand(on, mean)?,
                    operand(on, variance)?,
                    operand(on, weight)?,
                    operand(on, bias)?,
                ],
                epsilon,
            )
        })
    }

    /// Over all of each channel in this batch. Running statistics are the caller's, by `mean_axis` and `var_axis`.
    ///
    /// # Errors
    /// The channels lack a weight and a bias each, or `epsilon` is negative.
    fn batch_norm_training(
        &self,
        weight: impl Operand<Self::Elem, Self::Backend>,
        bias: impl Operand<Self::Elem, Self::Backend>,
        epsilon: f64,
    ) -> Result<NdArray<Self::Elem, Self::Backend>> {
        let on = self.backend();
        layer(self, "batch_norm_training", |x| {
            norm(x, Norm::Batch, [operand(on, weight)?, operand(on, bias)?], epsilon)
        })
    }

    /// Each element over (`k` + `alpha` times the mean square of `size` neighbouring channels) to the power `beta`.
    ///
    /// # Errors
    /// There are no channels, or the size is 0 or above 65,536.
    #[doc(alias = "LRN")]
    fn local_response_norm(
        &self,
        size: usize,
        alpha: f64,
        beta: f64,
        k: f64,
    ) -> Result<NdArray<Self::Elem, Self::Backend>> {
        layer(self, "local_response_norm", |x| {
            Ok(response(&x, size, alpha, k)?.binary(Pow, -beta) * x)
        })
    }

    /// The gradients of a normalisation of `input`, given that `self` is its result's.
    ///
    /// # Errors
    /// As for the normalisation, or `self` does not have the input's shape.
    fn norm_backward(
        &self,
        norm: Norm,
        input: &impl INDArray<Elem = Self::Elem, Backend = Self::Backend>,
        weight: impl Operand<Self::Elem, Self::Backend>,
        epsilon: f64,
    ) -> Result<NormGradients<Self::Elem, Self::Backend>> {
        let on = self.backend();
        let gradients = || {
            let all = backward(
                operand(on, self.view())?,
                norm,
                operand(on, input.view())?,
                operand(on, weight)?,
                epsilon,
            )?;
            let [input, weight, bias] = all.map(|it| typed(it, on));
            Ok(NormGradients { input: input?, weight: weight?, bias: bias? })
        };
        Result::<_>::within(gradients(), "norm_backward")
    }

    /// The gradient of a [`local_response_norm`](Self::local_response_norm)'s `input`, given that `self` is its result's.
    ///
    /// # Errors
    /// As for the normalisation, or `self` does not have the input's shape.
    fn local_response_norm_backward(
        &self,
        input: &impl INDArray<Elem = Self::Elem, Backend = Self::Backend>,
        size: usize,
        alpha: f64,
        beta: f64,
        k: f64,
    ) -> Result<NdArray<Self::Elem, Self::Backend>> {
        layer(self, "local_response_norm_backward", |gradient| {
            response_backward(
                gradient,
                operand(self.backend(), input.view())?,
                size,
                [alpha, beta, k],
            )
        })
    }
}

impl<A: INDArray<Elem: Float>> Normalization for A {}

fn check_epsilon(epsilon: f64) -> Result<()> {
    match epsilon >= 0.0 {
        true => Ok(()),
        false => Err(Error::argument("norm", format!("epsilon is {epsilon}, not 0 or more"))),
    }
}

/// A normalisation's input under a shape in which whole axes are measured.
struct Plan {
    shape: Vec<usize>,
    measured: &'static [usize],
    /// The axes along which a parameter does not change.
    shared: &'static [usize],
    /// A parameter's own shape.
    parameters: Vec<usize>,
}

impl Plan {
    fn new(x: &[usize], kind: Norm, weight: &[usize], epsilon: f64) -> Result<Self> {
        check_epsilon(epsilon)?;
        let len = |axes: &[usize]| axes.iter().product::<usize>();
        let (shape, measured, shared, parameters): (_, &[_], &[_], _) = match (kind, x) {
            (Norm::Layer | Norm::Rms, [_, ..]) => {
                let (batch, last) = x.split_at(x.len().saturating_sub(weight.len().max(1)));
                (vec![len(batch), len(last)], &[1], &[0], last)
            }
            (Norm::Batch, [batch, channels, rest @ ..]) => {
                (vec![*batch, *channels, len(rest)], &[0, 2], &[0, 2], &x[1..2])
            }
            (Norm::Group(groups), [batch, channels, rest @ ..]) => {
                if groups == 0 || !channels.is_multiple_of(groups) {
                    return Err(Error::shape(
                        "norm",
                        x,
                        format!("the channels do not make {groups} equal groups"),
                    ));
                }
                (vec![*batch, groups, channels / groups, len(rest)], &[2, 3], &[0, 3], &x[1..2])
            }
            _ => return Err(Error::shape("norm", x, "has too few axes")),
        };
        Ok(Self { shape, measured, shared, parameters: parameters.to_vec() })
    }

    fn aligned<'a>(&self, values: &Lazy<'a>, name: &str) -> Result<Lazy<'a>> {
        let mut shape = self.shape.clone();
        self.shared.iter().for_each(|&axis| shape[axis] = 1);
        parameter(values, &self.parameters, name)?.reshaped(&shape[1..])
    }
}

pub(crate) fn norm<'a>(
    x: Lazy<'a>,
    kind: Norm,
    [weight, bias]: [Lazy<'a>; 2],
    epsilon: f64,
) -> Result<Lazy<'a>> {
    let (plan, centred) = (Plan::new(x.shape(), kind, weight.shape(), epsilon)?, kind != Norm::Rms);
    let operands = [
        x.clone().reshaped(&plan.shape)?,
        plan.aligned(&weight, "weights")?,
        plan.aligned(&bias, "bias")?,
    ];
    let result = if matches!(kind, Norm::Layer | Norm::Rms) {
        let (kind, layout) =
            (OpKind::Normalize { centred, epsilon }, Layout::row_major(&plan.shape)?);
        x.beside(Owned::build(x.engine, x.dtype(), layout, |output| {
            lazy::run(kind, &operands, output)
        })?)
    } else {
        let (deviations, factor) = standardized(&operands[0], plan.measured, centred, epsilon)?;
        deviations * (factor * &operands[1]).stored()? + &operands[2]
    };
    result.reshaped(x.shape())
}

fn by_given<'a>(
    x: Lazy<'a>,
    [mean, variance, weight, bias]: [Lazy<'a>; 4],
    epsilon: f64,
) -> Result<Lazy<'a>> {
    check_epsilon(epsilon)?;
    let along = |values, name| per_channel(values, x.shape(), name);
    let factor = (along(&variance, "variance")? + epsilon).unary(Sqrt).unary(Reciprocal)
        * along(&weight, "weights")?;
    Ok((&x - along(&mean, "mean")?) * factor.stored()? + along(&bias, "bias")?)
}

/// The gradients of the input, the weights and the bias.
fn backward<'a>(
    gradient: Lazy<'a>,
    kind: Norm,
    x: Lazy<'a>,
    weight: Lazy<'a>,
    epsilon: f64,
) -> Result<[Lazy<'a>; 3]> {
    let (plan, centred) = (Plan::new(x.shape(), kind, weight.shape(), epsilon)?, kind != Norm::Rms);
    check_gradient(gradient.shape(), x.shape())?;
    let gradient = gradient.reshaped(&plan.shape)?;
    let (deviations, factor) =
        standardized(&x.clone().reshaped(&plan.shape)?, plan.measured, centred, epsilon)?;
    let (unit, arriving) = (deviations * &factor, &gradient * plan.aligned(&weight, "weights")?);
    let mut across = &arriving - &unit * (&arriving * &unit).mean(plan.measured)?;
    if centred {
        across = across - arriving.mean(plan.measured)?;
    }
    let total = |values: &Lazy<'a>| values.sum(plan.shared)?.reshaped(&plan.parameters);
    Ok([(across * factor).reshaped(x.shape())?, total(&(&gradient * unit))?, total(&gradient)?])
}

/// For each channel, the sum over `size` channels, of which so many are `before` it.
fn neighbours<'a>(
    values: Lazy<'a>,
    shape: &[usize],
    size: usize,
    before: usize,
) -> Result<Lazy<'a>> {
    let window =
        Window { size: [size, 1], stride: [1; 2], dilation: [1; 2], padding: [before as isize, 0] };
    let images = [shape[0], 1, shape[1], shape[2..].iter().product()];
    let (kind, operands) =
        (OpKind::Pool { op: ReduceOp::Sum, window: &window }, [values.reshaped(&images)?]);
    let sums = Owned::build(
        operands[0].engine,
        operands[0].dtype(),
        Layout::row_major(&images)?,
        |output| lazy::run(kind, &operands, output),
    );
    operands[0].beside(sums?).reshaped(shape)
}

/// What a local response normalisation takes a power of.
fn response<'a>(x: &Lazy<'a>, size: usize, alpha: f64, k: f64) -> Result<Lazy<'a>> {
    if x.shape().len() < 2 || !(1..=1 << 16).contains(&size) {
        return Err(Error::shape(
            "norm",
            x.shape(),
            format!("needs channels, and a size from 1 to 65536, not {size}"),
        ));
    }
    Ok(neighbours(x.clone().unary(Square), x.shape(), size, size / 2)? * (alpha / size as f64) + k)
}

fn response_backward<'a>(
    gradient: Lazy<'a>,
    x: Lazy<'a>,
    size: usize,
    [alpha, beta, k]: [f64; 3],
) -> Result<Lazy<'a>> {
    check_gradient(gradient.shape(), x.shape())?;
    let base = response(&x, size, alpha, k)?;
    let direct = (base.clone().binary(Pow, -beta) * gradient).stored()?;
    let through_others = neighbours(&direct * &x / base, x.shape(), size, (size - 1) / 2)?;
    Ok(direct - through_others * x * (2.0 * alpha * beta / size as f64))
}
