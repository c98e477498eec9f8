//! The layers that the networks share, and their reading from a checkpoint.

use anyhow::{Context, Result, bail, ensure};
use nd4j_cpu::io::safetensors::SafeTensors;
use nd4j_cpu::prelude::*;

use crate::Model;

/// How weights are kept. Activations and sums are always `f32`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "commands", derive(clap::ValueEnum))]
pub enum Precision {
    /// As published
    #[default]
    F32,
    /// In half the memory
    Bf16,
    /// In a quarter, with a scale for each output
    I8,
}

/// A model's tensors, whose names may all have one prefix.
pub(crate) struct Checkpoint {
    tensors: SafeTensors,
    prefix: String,
}

impl Checkpoint {
    /// The prefix is whatever comes before the name `first`.
    pub(crate) fn open(model: &Model, first: &str) -> Result<Self> {
        let tensors = model.tensors()?;
        let prefix = tensors
            .names()
            .filter_map(|name| name.strip_suffix(first))
            .min_by_key(|it| it.len())
            .unwrap_or("")
            .into();
        Ok(Self { tensors, prefix })
    }

    /// The tensor of this name, which must have the `shape` that the configuration implies.
    pub(crate) fn get(&self, name: &str, shape: &[usize]) -> Result<Array<f32>> {
        let tensor = self.any(name)?;
        ensure!(
            tensor.shape() == shape,
            "the tensor `{name}` has the shape {:?}, but the configuration implies {shape:?}",
            tensor.shape()
        );
        Ok(tensor)
    }

    pub(crate) fn any(&self, name: &str) -> Result<Array<f32>> {
        let full = format!("{}{name}", self.prefix);
        // The first BERTs have TensorFlow's names for these.
        let older = full
            .replace("LayerNorm.weight", "LayerNorm.gamma")
            .replace("LayerNorm.bias", "LayerNorm.beta");
        let found = [&full, &older, name].into_iter().find(|name| self.tensors.info(name).is_ok());
        Ok(self
            .tensors
            .read_as(found.with_context(|| format!("the checkpoint has no tensor `{full}`"))?)?)
    }

    pub(crate) fn layer_norm(&self, name: &str, width: usize, epsilon: f64) -> Result<LayerNorm> {
        let [weight, bias] =
            ["weight", "bias"].map(|part| self.get(&format!("{name}.{part}"), &[width]));
        Ok(LayerNorm { weight: weight?, bias: bias?, epsilon })
    }

    /// The weights and the bias of this name.
    pub(crate) fn affine(
        &self,
        name: &str,
        shape: [usize; 2],
        outputs: usize,
    ) -> Result<(Array<f32>, Array<f32>)> {
        Ok((
            self.get(&format!("{name}.weight"), &shape)?,
            self.get(&format!("{name}.bias"), &[outputs])?,
        ))
    }
}

#[derive(Debug)]
pub(crate) struct LayerNorm {
    weight: Array<f32>,
    bias: Array<f32>,
    epsilon: f64,
}

impl LayerNorm {
    pub(crate) fn apply(&self, x: &Array<f32>) -> Result<Array<f32>> {
        Ok(x.layer_norm(&self.weight, &self.bias, self.epsilon)?)
    }
}

#[derive(Debug)]
pub(crate) struct Linear {
    weight: Packed<f32, Cpu>,
    bias: Array<f32>,
}

impl Linear {
    pub(crate) fn new(
        (weight, bias): (Array<f32>, Array<f32>),
        precision: Precision,
    ) -> Result<Self> {
        let weight = match precision {
            Precision::F32 => Packed::new(&weight),
            Precision::Bf16 => Packed::new(&weight.cast::<bf16>()),
            Precision::I8 => Packed::quantized(&weight),
        };
        Ok(Self { weight: weight?, bias })
    }

    pub(crate) fn apply(&self, x: &impl CpuArray<f32>) -> Result<Array<f32>> {
        Ok(x.linear(&self.weight, &self.bias)?)
    }
}

pub(crate) type Activation = fn(Expr<'static, f32, Cpu>) -> Expr<'static, f32, Cpu>;

/// The function that a configuration names.
pub(crate) fn activation(name: &str) -> Result<Activation> {
    Ok(match name {
        "gelu" => Expr::gelu,
        "gelu_new" | "gelu_pytorch_tanh" | "gelu_fast" => Expr::gelu_tanh,
        "relu" => Expr::relu,
        "silu" | "swish" => Expr::silu,
        _ => bail!("the activation `{name}` is not supported"),
    })
}

/// Attention's operands, as `[batch, heads, tokens, length]`, from rows that hold all three.
pub(crate) fn split_heads(all: &Array<f32>, heads: usize) -> Result<[ArrayView<'_, f32>; 3]> {
    let [batch, tokens, _] = all.dims()?;
    let parts = all.reshape((batch, tokens, 3, heads, -1))?.permute([2, 0, 3, 1, 4])?;
    Ok([parts.index_axis(0, 0)?, parts.index_axis(0, 1)?, parts.index_axis(0, 2)?])
}

/// Attention's result as `[batch, tokens, width]`.
pub(crate) fn join_heads(heads: Array<f32>) -> Result<Array<f32>> {
    let [batch, _, tokens, _] = heads.dims()?;
    Ok(heads.into_permuted([0, 2, 1, 3])?.into_reshaped((batch, tokens, -1))?)
}

pub(crate) fn check_heads(width: usize, heads: usize) -> Result<()> {
    ensure!(
        width > 0 && width.is_multiple_of(heads),
        "a width of {width} does not make {heads} heads"
    );
    Ok(())
}
