//! ResNet, as `timm` stores it.

use anyhow::{Result, ensure};
use nd4j_cpu::prelude::*;
use serde::Deserialize;

use crate::layers::{Checkpoint, Linear};
use crate::{Model, Precision};

/// Each architecture, with the convolutions in a block, and the blocks in each stage.
const ARCHITECTURES: [(&str, usize, [usize; 4]); 8] = [
    ("resnet18", 2, [2, 2, 2, 2]),
    ("resnet26", 3, [2, 2, 2, 2]),
    ("resnet34", 2, [3, 4, 6, 3]),
    ("resnet50", 3, [3, 4, 6, 3]),
    ("resnet101", 3, [3, 4, 23, 3]),
    ("resnet152", 3, [3, 8, 36, 3]),
    ("wide_resnet50_2", 3, [3, 4, 6, 3]),
    ("wide_resnet101_2", 3, [3, 4, 23, 3]),
];

#[derive(Deserialize)]
struct Config {
    num_classes: usize,
    num_features: usize,
    pretrained_cfg: Preparation,
    label_names: Option<Vec<String>>,
}

/// How a network expects its images.
#[derive(Debug, Deserialize)]
pub struct Preparation {
    /// The channels, the rows and the columns.
    pub input_size: [usize; 3],
    /// The share of the shorter side that is kept, around the centre.
    pub crop_pct: f64,
    /// `bicubic` or `bilinear`.
    pub interpolation: String,
    /// Of each channel, from 0 to 1.
    pub mean: [f32; 3],
    /// Likewise.
    pub std: [f32; 3],
}

/// A convolution, with the batch normalisation that follows it folded in.
#[derive(Debug)]
struct Filters {
    weight: Packed<f32, Cpu>,
    bias: Array<f32>,
    options: Conv,
}

impl Filters {
    fn read(file: &Checkpoint, conv: &str, norm: &str, stride: usize) -> Result<Self> {
        let weight = file.any(&format!("{conv}.weight"))?;
        let [outputs, _, size, _] = weight.dims()?;
        let [scale, shift, mean, variance] = ["weight", "bias", "running_mean", "running_var"]
            .map(|it| file.get(&format!("{norm}.{it}"), &[outputs]));
        let factor = scale? / (variance? + 1e-5).sqrt();
        let weight = Packed::new(&(weight * factor.reshape((outputs, 1, 1, 1))?))?;
        Ok(Self {
            weight,
            bias: shift? - mean? * factor,
            options: Conv::new().stride(stride).padding(size / 2),
        })
    }

    fn apply(&self, x: &impl CpuArray<f32>) -> Result<Array<f32>> {
        Ok(x.conv2d(&self.weight, &self.bias, self.options)?)
    }
}

#[derive(Debug)]
struct Block {
    first: Filters,
    others: Vec<Filters>,
    shortcut: Option<Filters>,
}

/// A classifier of images.
#[derive(Debug)]
pub struct ResNet {
    /// How it expects its images.
    pub preparation: Preparation,
    /// The classes' names, if the configuration has them.
    pub labels: Option<Vec<String>>,
    stem: Filters,
    blocks: Vec<Block>,
    head: Linear,
}

impl ResNet {
    /// # Errors
    /// The model is of another architecture, or a file or a tensor is missing.
    pub fn load(model: &Model) -> Result<Self> {
        let name = model.architecture("architecture", &ARCHITECTURES.map(|it| it.0))?;
        let (_, depth, stages) =
            ARCHITECTURES.into_iter().find(|it| it.0 == name).expect("it is known");
        let Config { num_classes, num_features, pretrained_cfg, label_names } = model.config()?;
        ensure!(pretrained_cfg.input_size[0] == 3, "only images of 3 channels are supported");
        let (file, mut blocks) = (Checkpoint::open(model, "conv1.weight")?, Vec::new());
        for (stage, number) in (1..)
            .zip(stages)
            .flat_map(|(stage, count)| (0..count).map(move |number| (stage, number)))
        {
            let (name, stride) =
                (format!("layer{stage}.{number}"), if stage > 1 && number == 0 { 2 } else { 1 });
            let read = |conv: &str, norm: &str, stride| {
                Filters::read(&file, &format!("{name}.{conv}"), &format!("{name}.{norm}"), stride)
            };
            let part = |k: usize| {
                read(
                    &format!("conv{k}"),
                    &format!("bn{k}"),
                    if k == depth - 1 { stride } else { 1 },
                )
            };
            let changes_shape = number == 0 && (stage > 1 || depth == 3);
            let shortcut =
                changes_shape.then(|| read("downsample.0", "downsample.1", stride)).transpose()?;
            blocks.push(Block {
                first: part(1)?,
                others: (2..=depth).map(part).collect::<Result<_>>()?,
                shortcut,
            });
        }
        Ok(Self {
            preparation: pretrained_cfg,
            labels: label_names,
            stem: Filters::read(&file, "conv1", "bn1", 2)?,
            blocks,
            head: Linear::new(
                file.affine("fc", [num_classes, num_features], num_classes)?,
                Precision::F32,
            )?,
        })
    }

    /// The logits of each of a batch of prepared `images`.
    ///
    /// # Errors
    /// They are not `[batch, 3, rows, columns]`.
    pub fn logits(&self, images: &impl CpuArray<f32>) -> Result<Array<f32>> {
        let relu = |x: Array<f32>| x.into_expr().relu().eval();
        // Convolutions are quicker with the channels last in memory, and keep them there.
        let images = images.permute([0, 2, 3, 1])?.dup().into_permuted([0, 3, 1, 2])?;
        let mut x = relu(self.stem.apply(&images)?.max_pool2d(Pool::new(3).stride(2).padding(1))?)?;
        for block in &self.blocks {
            let change = block
                .others
                .iter()
                .try_fold(block.first.apply(&x)?, |y, next| next.apply(&relu(y)?))?;
            let kept = block.shortcut.as_ref().map(|it| it.apply(&x)).transpose()?.unwrap_or(x);
            x = (change.into_expr() + kept).relu().eval()?;
        }
        self.head.apply(&x.mean_axis([2, 3])?)
    }
}
