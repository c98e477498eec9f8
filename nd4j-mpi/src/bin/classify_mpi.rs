//! The example `classify`, with the table's rows spread over the ranks.
//!
//! `mpiexec -n 4 classify_mpi TABLE`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;
use nd4j_blas::prelude::*;
use nd4j_mpi::io::table::{Table, TableReader};
use nd4j_mpi::{Communicator, Error, Sharded};

const MAX_CLASSES: f64 = 10_000.0;

/// Trains a ridge classifier and a softmax regression, holding out every fifth row.
#[derive(Parser)]
struct Args {
    /// A CSV of numbers whose last column is a class from 0 to K - 1. Rank 0 reads it
    table: PathBuf,
}

fn classify(world: &Communicator, path: &Path) -> Result<String> {
    let table = Sharded::scatter(world, 0, || load(path))?;
    let features = table.map(|rows| rows.clone().into_slice(s![.., ..-1]))?;
    let labels = table.map(|rows| Ok(rows.column(-1)?.cast::<i64>()))?;
    let (shape, classes) = (features.shape(), labels.max()? as usize + 1);
    let test: Array<bool> = table.local_rows().map(|row| row % 5 == 4).collect();
    let train = !&test;

    // Standardise by the training rows, and append a column of ones.
    let seen = select(&features, &train)?;
    let constant = seen.min_axis(0)?.equal(seen.max_axis(0)?)?;
    let (mean, deviation) = (seen.mean_axis(0)?, constant.select(1.0, seen.std_axis(0, 0.0)?)?);
    let all = features
        .map(|rows| hstack([(rows - mean) / deviation, Array::ones([rows.shape()[0], 1])?]))?;

    let (x, y) =
        (select(&all, &train)?, select(&labels, &train)?.map(|labels| labels.one_hot(classes))?);
    let (x_test, labels_test) = (select(&all, &test)?, select(&labels, &test)?);
    let accuracy = |weights: &Array<f64>| {
        let is_right = |scores: &Array<f64>, labels: &Array<i64>| {
            Ok(scores.argmax_axis(1)?.equal(labels)?.cast::<f64>())
        };
        x_test.matmul(weights)?.zip_map(&labels_test, is_right)?.mean()
    };

    let gram = x.t_matmul(&x)? + Array::eye(shape[1] + 1)?;
    let ridge = gram.cholesky()?.solve(&x.t_matmul(&y)?)?;
    let (softmax, loss) = fit_softmax(&x.map(|x| Ok(x.cast()))?, &y.map(|y| Ok(y.cast()))?)?;
    let lines = [
        format!(
            "{} rows ({} held out), {} features, {classes} classes",
            shape[0],
            labels_test.shape()[0],
            shape[1]
        ),
        format!("ridge accuracy: {:.4}", accuracy(&ridge)?),
        format!("softmax loss: {loss:.4}"),
        format!("softmax accuracy: {:.4}", accuracy(&softmax.cast())?),
    ];
    Ok(lines.join("\n"))
}

/// The rows for which this rank's `mask` holds.
fn select<T: Element>(array: &Sharded<T>, mask: &Array<bool>) -> Result<Sharded<T>> {
    Sharded::from_local(array.communicator(), array.local().masked_select(mask)?)
}

/// Full-batch gradient descent on the mean cross-entropy. Returns the weights and the final loss.
fn fit_softmax(x: &Sharded<f32>, y: &Sharded<f32>) -> Result<(Array<f32>, f32)> {
    let (rows, rate) = (x.shape()[0] as f32, 0.5);
    let mut weights = Array::zeros([x.shape()[1], y.shape()[1]])?;
    for _ in 0..200 {
        let error = x.zip_map(y, |x, y| Ok(x.matmul(&weights)?.softmax(1)? - y))?;
        weights -= x.t_matmul(&error)? * (rate / rows);
    }
    let terms = x.zip_map(y, |x, y| Ok(x.matmul(&weights)?.log_softmax(1)? * y))?;
    Ok((weights, -terms.sum()? / rows))
}

/// Reads the table, and refuses one that cannot be classified.
fn load(path: &Path) -> Result<Array<f64>> {
    let Table::<Array<f64>> { array, lines, .. } = TableReader::new().read(path)?;
    let refuse = |cause: String| Err(Error::argument("classify", cause));
    let (labels, is_finite) = (array.column(-1)?.to_vec(), array.is_finite().all_axis(1)?.to_vec());
    for ((line, label), is_finite) in lines.iter().zip(labels).zip(is_finite) {
        if label.fract() != 0.0 || !(0.0..MAX_CLASSES).contains(&label) {
            return refuse(format!(
                "line {line}: the label {label:?} is not a whole number below {MAX_CLASSES}"
            ));
        } else if !is_finite {
            return refuse(format!("line {line}: a feature is NaN or infinite"));
        }
    }
    match lines.len() {
        rows @ ..5 => refuse(format!("holding out every fifth row takes 5 rows, not {rows}")),
        _ => Ok(array),
    }
}

fn main() -> Result<ExitCode> {
    let (args, world) = (Args::parse(), Communicator::world()?);
    let outcome = classify(&world, &args.table);
    match &outcome {
        Ok(report) if world.rank() == 0 => println!("{report}"),
        Err(error) if world.rank() == 0 => eprintln!("{error}"),
        _ => {}
    }
    Ok(if outcome.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
