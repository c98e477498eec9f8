//! Trains a small convolutional network on handwritten digits, holding out every fifth.
//!
//! `cargo run --release --example train`
//!
//! The digits are by E. Alpaydin and C. Kaynak (UCI Machine Learning Repository, CC BY 4.0).

use nd4j_autodiff::io::table::{Table, TableReader};
use nd4j_autodiff::prelude::*;

const DIGITS: &[u8] = include_bytes!("data/digits.csv");
const EPOCHS: usize = 15;
const BATCH: usize = 32;

/// Each layer's name and the shape of its weights.
const LAYERS: [(&str, &[usize]); 3] =
    [("first", &[16, 1, 3, 3]), ("second", &[32, 16, 3, 3]), ("last", &[10, 32 * 4 * 4])];

fn logits(
    p: &Parameters<f32>,
    images: Array<f32>,
    dropout: f64,
    rng: &mut Rng,
) -> Result<Var<f32>> {
    let same = Conv::new().padding(1);
    let x = Var::constant(images).conv2d(&p["first.weight"], &p["first.bias"], same)?.relu();
    let x =
        x.conv2d(&p["second.weight"], &p["second.bias"], same)?.relu().max_pool2d(Pool::new(2))?;
    x.reshape((x.shape()[0], -1))?.dropout(dropout, rng)?.linear(&p["last.weight"], &p["last.bias"])
}

/// The share of the held-out digits that the network gets right in the end.
pub(crate) fn train(rng: &mut Rng) -> Result<f32> {
    let Table::<Array<f32>> { array, .. } = TableReader::new().read_from(DIGITS)?;
    let images = (array.slice(s![.., ..-1])? / 16.0).into_reshaped([-1, 1, 8, 8])?;
    let labels = array.column(-1)?.cast::<i64>();
    let (held_out, mut seen): (Vec<_>, Vec<_>) = (0..labels.len()).partition(|row| row % 5 == 4);

    let mut parameters = Parameters::new();
    for (name, shape) in LAYERS {
        let inputs = shape[1..].iter().product::<usize>() as f32;
        parameters
            .insert(format!("{name}.weight"), Array::randn(shape, rng)? * (2.0 / inputs).sqrt());
        parameters.insert(format!("{name}.bias"), Array::zeros(shape[0])?);
    }

    let (mut optimizer, mut accuracy) = (AdamW::new(0.0), 0.0);
    for epoch in 0..EPOCHS {
        optimizer.set_rate(0.01 * (1.0 - epoch as f64 / EPOCHS as f64));
        rng.shuffle(&mut seen);
        let mut total = 0.0;
        for rows in seen.chunks(BATCH) {
            let scores = logits(&parameters, images.take(0, rows)?, 0.25, rng)?;
            let loss = scores.cross_entropy(labels.take(0, rows)?, Losses::Mean)?;
            optimizer.step(&mut parameters, &loss.backward()?)?;
            total += loss.item()? * rows.len() as f32;
        }

        let scores = logits(&parameters.detach(), images.take(0, &held_out)?, 0.0, rng)?;
        accuracy =
            scores.value().argmax_axis(1)?.equal(labels.take(0, &held_out)?)?.cast::<f32>().mean();
        let loss = total / seen.len() as f32;
        println!("epoch {:>2}: loss {loss:.4}, held-out accuracy {accuracy:.4}", epoch + 1);
    }
    Ok(accuracy)
}

fn main() -> Result<()> {
    train(&mut Rng::new(1)).map(drop)
}
