//! Trains the softmax model of the `classify` example on a GPU.
//!
//! `cargo run --release -p nd4j-gpu --example train_on_gpu -- [TABLE]`
//!
//! The digits are by E. Alpaydin and C. Kaynak (UCI Machine Learning Repository, CC BY 4.0).

use std::process::ExitCode;

use caffe_blob::Blob;
use nd4j_gpu::backend::strict;
use nd4j_gpu::prelude::*;
use nd4j_gpu::{Error, Result};

pub(crate) const DIGITS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/data/digits.csv");

/// The loss on the training rows, and how many copies between host and device the steps made.
pub(crate) fn train(gpu: &Gpu, table: &str) -> Result<(f32, u64)> {
    let table = Array::<f64>::read_table(table)?;
    let classes = table.column(-1)?.max()? as usize + 1;
    let training = (0..table.shape()[0]).map(|row| row % 5 != 4).collect::<Array<bool>>();
    let table = table.compress(0, training)?;
    let (features, rows) = (table.slice(s![.., ..-1])?, table.shape()[0]);
    let deviation = features.std_axis(0, 0.0)?;
    let features =
        (&features - features.mean_axis(0)?) / deviation.equal(0.0)?.select(1.0, &deviation)?;
    let x = hstack([features, Array::ones([rows, 1])?])?.cast::<f32>().to_backend(gpu)?;
    let y = table.column(-1)?.cast::<i64>().one_hot::<f32>(classes)?.to_backend(gpu)?;

    let mut weights = Blob::<f32, _>::on(gpu, [x.shape()[1], classes])?;
    let transfers = || gpu.stats().uploads + gpu.stats().downloads;
    let before = transfers();
    strict(|| {
        for _ in 0..200 {
            let error = x.matmul(&weights.gpu_data()?)?.softmax(1)? - &y;
            weights
                .mutable_gpu_diff()?
                .assign(x.t().matmul(&error)?.expr() * (0.5 / rows as f32))?;
            weights.update()?;
        }
        Ok::<_, Error>(())
    })?;
    let moved = transfers() - before;
    let log_chances = x.matmul(&weights.gpu_data()?)?.log_softmax(1)?;
    Ok((-(log_chances.expr() * &y).sum()? / rows as f32, moved))
}

fn main() -> ExitCode {
    let table = std::env::args().nth(1).unwrap_or(DIGITS.into());
    match Gpu::new().and_then(|gpu| Ok((train(&gpu, &table)?, gpu))) {
        Ok(((loss, transfers), gpu)) => {
            println!("device: {gpu}\nsoftmax loss: {loss:.4}\ncopies inside the loop: {transfers}");
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}
