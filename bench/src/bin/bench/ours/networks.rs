//! The rows of networks and their layers.

use anyhow::{Result, bail};
use nd4j_cpu::prelude::*;
use nd4j_models::{Bert, Gpt2, Model, Precision, ResNet};

use super::rows::arrays;
use crate::session::{Unavailable, time};

pub(super) fn row(name: &str) -> Result<()> {
    match name {
        "minilm_1" | "minilm_batch" => {
            let bert = Bert::load(&model(name, "sentence-transformers/all-MiniLM-L6-v2")?)?;
            let (batch, len) = if name == "minilm_1" { (1, 16_u32) } else { (8, 128) };
            let sentence = |row| Vec::from_iter((0..len).map(|at| 2000 + 7 * (row * len + at)));
            let sentences = Vec::from_iter((0..batch).map(sentence));
            time(|| bert.embed(&sentences))
        }
        "gpt2_decode" | "gpt2_decode_bf16" => {
            let precision = if name == "gpt2_decode" { Precision::F32 } else { Precision::Bf16 };
            let gpt2 = Gpt2::load(&model(name, "openai-community/gpt2")?, precision)?;
            // It repeats, so that no precision leaves its continuation in doubt.
            let prompt = Vec::from_iter((0..32).map(|at| 1000 + 37 * (at % 8)));
            time(|| gpt2.greedy(&prompt, 32)?.collect::<Result<Vec<_>>>().map(Array::from))
        }
        "resnet_1" | "resnet_8" => {
            let network = ResNet::load(&model(name, "timm/resnet18.a1_in1k")?)?;
            let [images] = centred(&[if name == "resnet_1" { 1 } else { 8 }, 3, 224, 224]);
            time(|| network.logits(&images))
        }
        "conv_3x3" => conv([8, 64, 56, 56], [64, 64, 3, 3], Conv::new().padding(1)),
        "conv_stem" => conv([8, 3, 224, 224], [64, 3, 7, 7], Conv::new().stride(2).padding(3)),
        "conv_depthwise" => {
            conv([8, 144, 56, 56], [144, 1, 3, 3], Conv::new().padding(1).groups(144))
        }
        "attention_4096" => {
            let [queries, keys, values] = centred(&[1, 12, 4096, 64]);
            time(|| queries.attention(&keys, &values, Attention::new().causal(0)))
        }
        "matmul_bf16" => {
            let [a, b] = arrays::<f32, _>(&[1024, 1024]).map(|it| it.cast::<bf16>());
            time(|| a.matmul(&b))
        }
        "matmul_i8" => {
            let [a, b] = centred(&[1024, 1024]).map(|it| (it * 255.0).cast::<i8>());
            time(|| a.matmul_widening(&b))
        }
        _ => super::training::row(name),
    }
}

/// A model with its files at hand, where the peers read them too.
fn model(row: &str, name: &str) -> Result<Model> {
    let model = Model::find(name)?;
    match ["config.json", "model.safetensors"]
        .into_iter()
        .try_for_each(|file| model.file(file).map(drop))
    {
        Ok(()) => Ok(model),
        Err(error) => bail!(Unavailable(format!("the weights for `{row}`: {error:#}"))),
    }
}

pub(super) fn centred<const N: usize>(shape: &[usize]) -> [Array<f32>; N] {
    arrays::<f32, N>(shape).map(|it| it - 1.0)
}

fn conv(images: [usize; 4], filters: [usize; 4], options: Conv) -> Result<()> {
    let ([images], [_, filters], [_, _, bias]) =
        (centred(&images), centred(&filters), centred(&filters[..1]));
    let filters = Packed::new(&filters)?;
    time(|| images.conv2d(&filters, &bias, options))
}
