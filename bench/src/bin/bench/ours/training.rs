//! The rows that take gradients.

use anyhow::bail;
use nd4j_autodiff::prelude::*;

use super::networks::centred;
use super::rows::arrays;
use crate::session::time;

pub(super) fn row(name: &str) -> anyhow::Result<()> {
    match name {
        "mlp_step" => train(&[128, 784], &[&[256, 784], &[10, 256]], |x, p| {
            x.linear(&p["w0"], &p["b0"])?.relu().linear(&p["w1"], &p["b1"])
        }),
        "cnn_step" => {
            let layers = [&[16, 1, 3, 3][..], &[32, 16, 3, 3], &[10, 32 * 7 * 7]];
            let (same, halve) = (Conv::new().padding(1), Pool::new(2));
            train(&[64, 1, 28, 28], &layers, |x, p| {
                let x = x.conv2d(&p["w0"], &p["b0"], same)?.relu().max_pool2d(halve)?;
                let x = x.conv2d(&p["w1"], &p["b1"], same)?.relu().max_pool2d(halve)?;
                x.reshape([64, -1])?.linear(&p["w2"], &p["b2"])
            })
        }
        "logp_grad" => {
            let ([at], [_, observed]) = (arrays(&[100]), arrays(&[10, 98]));
            time(|| value_and_grad([&at], |[at]| log_density(&observed, &at)).map(|(_, [it])| it))
        }
        _ => bail!("there is no row {name}"),
    }
}

/// Ten observations of each of 98 effects, which share a mean and a scale.
fn log_density(observed: &Array<f64>, at: &Var<f64>) -> Result<Var<f64>> {
    let (mean, log_scale, effects) = (at.slice(s![0])?, at.slice(s![1])?, at.slice(s![2..])?);
    let spread = ((&effects - &mean) / log_scale.exp()).square().sum();
    let prior = mean.square() + log_scale.square() + spread;
    Ok((prior + (effects - observed).square().sum()) * -0.5 - log_scale * 98.0)
}

fn train(
    batch: &[usize],
    layers: &[&[usize]],
    logits: impl Fn(&Var<f32>, &Parameters<f32>) -> Result<Var<f32>>,
) -> anyhow::Result<()> {
    let [images] = centred(batch).map(Var::constant);
    let labels = Array::from_iter((0..batch[0] as i64).map(|row| row % 10));
    let mut parameters = Parameters::new();
    for (at, shape) in layers.iter().enumerate() {
        let [_, weights] = centred(shape);
        let scale = (12.0 / shape[1..].iter().product::<usize>() as f64).sqrt();
        parameters.insert(format!("w{at}"), weights * scale as f32);
        parameters.insert(format!("b{at}"), Array::zeros(shape[0])?);
    }

    let mut optimizer = AdamW::new(1e-3);
    let mut step = || -> Result<_> {
        let loss = logits(&images, &parameters)?.cross_entropy(&labels, Losses::Mean)?;
        optimizer.step(&mut parameters, &loss.backward()?)?;
        Ok(loss.into_value())
    };
    // With steps before it, the loss that is compared depends on the gradients and the optimiser.
    drop([step()?, step()?]);
    time(step)
}
