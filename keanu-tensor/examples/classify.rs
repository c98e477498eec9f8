//! Trains two classifiers on a table of numbers whose last column is a class from 0 to K - 1.
//!
//! `cargo run --release --example classify -- [TABLE] [--out DIR]`
//!
//! The digits are by E. Alpaydin and C. Kaynak (UCI Machine Learning Repository, CC BY 4.0).

use std::path::PathBuf;
use std::process::ExitCode;

use caffe_blob::FloatBlob;
use clap::Parser;
use keanu_tensor::io::table::{Table, TableReader};
use keanu_tensor::prelude::*;
use keanu_tensor::{Error, Result};

const DIGITS: &[u8] = include_bytes!("data/digits.csv");
const MAX_CLASSES: f64 = 10_000.0;

/// Trains a ridge classifier and a softmax regression, holding out every fifth row.
#[derive(Parser)]
struct Args {
    /// A CSV of numbers whose last column is a class from 0 to K - 1 [default: handwritten digits]
    table: Option<PathBuf>,
    /// Write the weights to ridge.npy and softmax.binaryproto in this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

fn classify(args: Args) -> Result<()> {
    let table = load(args.table)?;
    let (features, labels) = (table.slice(s![.., ..-1])?, table.column(-1)?.cast::<i64>());
    let ([rows, width], classes) = (features.dims()?, labels.max()? as usize + 1);
    let test: Array<bool> = (0..rows).map(|row| row % 5 == 4).collect();
    let train = !&test;

    // Standardise by the training rows, and append a column of ones.
    let seen = features.masked_select(&train)?;
    let constant = seen.min_axis(0)?.equal(seen.max_axis(0)?)?;
    let deviation = constant.select(1.0, seen.std_axis(0, 0.0)?)?;
    let all = hstack([(features - seen.mean_axis(0)?) / deviation, Array::ones([rows, 1])?])?;

    let (x, y) = (all.masked_select(&train)?, labels.masked_select(&train)?.one_hot(classes)?);
    let (x_test, labels_test) = (all.masked_select(&test)?, labels.masked_select(&test)?);
    let accuracy = |weights: &Array<f64>| -> Result<f64> {
        Ok(x_test.matmul(weights)?.argmax_axis(1)?.equal(&labels_test)?.cast::<f64>().mean())
    };
    println!("{rows} rows ({} held out), {width} features, {classes} classes", labels_test.len());

    let ridge = fit_ridge(&x.clone().into(), &y.clone().into())?;
    println!("ridge accuracy: {:.4}", accuracy(&ridge)?);

    let (softmax, loss) = fit_softmax(&x.cast(), &y.cast())?;
    println!("softmax loss: {loss:.4}");
    println!("softmax accuracy: {:.4}", accuracy(&softmax.data()?.cast())?);

    if let Some(out) = args.out {
        std::fs::create_dir_all(&out)
            .map_err(|cause| Error::new("--out", cause).at(out.display()))?;
        ridge.write_npy(out.join("ridge.npy"))?;
        softmax.write_binaryproto(out.join("softmax.binaryproto"))?;
        println!("wrote ridge.npy and softmax.binaryproto to {}", out.display());
    }
    Ok(())
}

/// W = (XᵀX + I)⁻¹ XᵀY, by a Cholesky solve.
fn fit_ridge(x: &DoubleTensor, y: &DoubleTensor) -> Result<Array<f64>> {
    let xt = x.transpose()?;
    let gram = xt.matrix_multiply(x)? + DoubleTensor::eye(x.shape()[1])?;
    gram.view().cholesky()?.solve(&xt.matrix_multiply(y)?.view())
}

/// Full-batch gradient descent on the mean cross-entropy. Returns the weights and the final loss.
fn fit_softmax(x: &Array<f32>, y: &Array<f32>) -> Result<(FloatBlob, f32)> {
    let (rows, rate) = (x.shape()[0] as f32, 0.5);
    let mut weights = FloatBlob::new([x.shape()[1], y.shape()[1]])?;
    for _ in 0..200 {
        let error = x.matmul(&weights.data()?)?.softmax(1)? - y;
        weights.diff_mut()?.assign(x.t().matmul(&error)? * (rate / rows))?;
        weights.update()?;
    }
    let loss = -(x.matmul(&weights.data()?)?.log_softmax(1)? * y).sum() / rows;
    Ok((weights, loss))
}

/// Reads the table, and refuses one that cannot be classified.
fn load(path: Option<PathBuf>) -> Result<Array<f64>> {
    let Table::<Array<f64>> { array, lines, .. } = match path {
        Some(path) => TableReader::new().read(path)?,
        None => TableReader::new().read_from(DIGITS)?,
    };
    let refuse = |cause: String| Err(Error::argument("classify", cause));
    for (row, line) in lines.iter().enumerate() {
        let label = array.get((row, -1))?;
        if label.fract() != 0.0 || !(0.0..MAX_CLASSES).contains(&label) {
            let class = format!("a whole number from 0 to {}", MAX_CLASSES - 1.0);
            return refuse(format!("line {line}: the label {label:?} is not a class ({class})"));
        }
        if !array.row(row)?.is_finite().all() {
            return refuse(format!("line {line}: a feature is NaN or infinite"));
        }
    }
    if lines.len() < 5 {
        return refuse(format!("holding out every fifth row takes 5 rows, not {}", lines.len()));
    }
    Ok(array)
}

fn main() -> ExitCode {
    match classify(Args::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}
