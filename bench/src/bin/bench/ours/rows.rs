//! The rows, through our public API.

use std::hint::black_box;

use anyhow::Result;
use caffe_blob::{BlobProto, FloatBlob};
use keanu_tensor::prelude::*;

use super::{others, programs};
use crate::inputs::{
    BLOB_LEN, COEFFICIENTS, MILLION, complex_plane, poly_len, positive_definite, recurrence,
    side_of, sparse_system, uniform, uniform_as, uniform_f32,
};
use crate::session::{Output, time, time_with};

pub(super) fn row(name: &str) -> Result<()> {
    match name {
        "add" | "add_8" => {
            let [a, b] = arrays::<f64, _>(&[if name == "add" { 10 * MILLION } else { 8 }]);
            time(|| &a + &b)
        }
        "exp" => map(Array::exp),
        "log" => map(Array::log),
        "sin" => map(Array::sin),
        "logpdf" => {
            let [a, b, c] = arrays::<f64, _>(&[10 * MILLION]);
            time(|| (((a.expr() - &b) / &c).square() * -0.5 - c.expr().log()).sum())
        }
        "poly" | "fused_16" | "fused_1k" => {
            let [a, b, c] = arrays::<f64, _>(&[poly_len(name)]);
            time(|| (a.expr() * &b + c.expr() * 2.0 - &a).eval())
        }
        "sum" => {
            let [a] = arrays::<f32, _>(&[4096, 4096]);
            time(|| a.sum())
        }
        "sum_axis0" => {
            let [a] = arrays::<f32, _>(&[4096, 4096]);
            time(|| a.sum_axis(0))
        }
        "transpose" => {
            let [a] = arrays::<f32, _>(&[4096, 4096]);
            time(|| a.t().dup())
        }
        "add_rows" => {
            let ([a], b) = (arrays::<f64, _>(&[MILLION, 3]), Array::from(uniform(1, 3)));
            time(|| &a + &b)
        }
        "sum_rows" => {
            let [a] = arrays::<f64, _>(&[MILLION, 3]);
            time(|| a.sum_axis(1))
        }
        "matmul_4" | "matmul_64" | "matmul_256" | "matmul_1024" => {
            product::<f64>(&[side_of(name); 2])
        }
        "matmul_1024_f32" => product::<f32>(&[1024, 1024]),
        "matmul_batch" => product::<f64>(&[10_000, 8, 8]),
        "cholesky_1024" => time_with(
            &mut Array::from_slice([1024, 1024], &positive_definite(1024))?,
            |a| a.cholesky(),
            |_, factors| factors?.lower().clone().digest(),
        ),
        "inverse_1024" => {
            let a = Array::from_slice([1024, 1024], &positive_definite(1024))?;
            time(|| a.inv())
        }
        "tensor_logpdf_1" => {
            eager_logpdf([0, 1, 2].map(|seed| DoubleTensor::scalar(uniform(seed, 1)[0])))
        }
        "tensor_logpdf_100" => eager_logpdf(arrays(&[100]).map(DoubleTensor::from)),
        "blob_update" => {
            let mut blob = blob()?;
            blob.mutable_cpu_diff()?.copy_from_slice(&uniform_f32(1, BLOB_LEN));
            time_with(&mut blob, FloatBlob::update, |blob, done| done.and(blob.to_array()).digest())
        }
        "blob_save" => {
            let blob = blob()?;
            time(|| blob.to_proto()?.to_bytes())
        }
        "blob_load" => time_with(
            &mut blob()?.to_proto()?.to_bytes()?,
            |bytes| FloatBlob::from_proto(&BlobProto::from_bytes(bytes)?),
            |_, blob| blob?.to_array().digest(),
        ),
        "npy_load" => {
            let folder = tempfile::tempdir()?;
            let file = folder.path().join("a.npy");
            Array::from(uniform(0, 8 << 20)).write_npy(&file)?;
            time(|| Array::<f64>::read_npy(&file))
        }
        "dot_100" => {
            let [a, b] = arrays::<f64, _>(&[1000]);
            let (a, b) = (a.slice(s![100..200])?, b.slice(s![300..400])?);
            time(|| a.dot(&b))
        }
        "norm_3" => {
            let [a] = arrays::<f64, _>(&[3]);
            time(|| a.vector_norm(2.0))
        }
        "slice_2d" => {
            let [a] = arrays::<f64, _>(&[100, 100]);
            time_with(
                &mut (&a, 40_usize, 60_usize),
                |&mut (a, i, j)| a.slice(s![i, ..j]),
                |_, row| row?.dup().digest(),
            )
        }
        "index_loop" => {
            let [mut a] = arrays::<f64, _>(&[500, 500]);
            time_with(&mut a, |a| recurrence!(a), |a, ()| a.clone().digest())
        }
        "add_strided_64" => {
            let [a, b] = arrays::<f64, _>(&[8, 8]);
            time(|| &a + &b.t())
        }
        _ => everyday(name),
    }
}

fn everyday(name: &str) -> Result<()> {
    match name {
        "median" => {
            let [a] = arrays::<f64, _>(&[10 * MILLION]);
            time(|| a.median())
        }
        "quantile_rows" => {
            let [a] = arrays::<f64, _>(&[10_000, 500]);
            time(|| a.quantiles(1, [0.05, 0.5, 0.95], QuantileMethod::Linear))
        }
        "nanmean" => {
            let [mut a, chance] = arrays::<f64, _>(&[4096, 4096]);
            a.replace_where(chance.less(0.51)?, f64::NAN)?;
            time(|| a.nanmean_axis(0))
        }
        "histogram" => {
            let [a] = arrays::<f64, _>(&[10 * MILLION]);
            time(|| a.histogram(100).map(|(counts, _)| counts))
        }
        "cov" => {
            let [a] = arrays::<f64, _>(&[100_000, 64]);
            time(|| a.cov(0, 1.0))
        }
        "cdist" => {
            let [a, b] = arrays::<f64, _>(&[2000, 32]);
            time(|| a.cdist(&b, Metric::Euclidean))
        }
        "convolve" => {
            let ([a], [_, taps]) = (arrays::<f64, _>(&[MILLION]), arrays(&[65]));
            time(|| a.convolve(&taps, ConvolveMode::Full))
        }
        "gamma_draws" => {
            let mut rng = Rng::new(1);
            time(|| Array::random(MILLION, Gamma { shape: 2.5, scale: 1.0 }, &mut rng))
        }
        _ => program(name),
    }
}

fn program(name: &str) -> Result<()> {
    match name {
        "jacobi_2d" => {
            let [a] = arrays(&[350, 350]);
            time(|| programs::jacobi_2d(&a, 80))
        }
        "heat_3d" => {
            let [a] = arrays(&[50, 50, 50]);
            time(|| programs::heat_3d(&a, 50))
        }
        "hdiff" => {
            let ([field], [_, rate]) = (arrays(&[132, 132, 80]), arrays(&[128, 128, 80]));
            time(|| programs::hdiff(&field, &rate))
        }
        "horner" => {
            let x = Array::from(uniform_f32(0, 32_000));
            time(|| programs::horner(&x, black_box(&COEFFICIENTS), 100))
        }
        "black_scholes" => {
            let options = arrays(&[MILLION]);
            time(|| programs::black_scholes(&options, 0.02, 0.3))
        }
        "mandelbrot" => {
            let [re, im] = complex_plane().map(Array::from);
            time(|| programs::mandelbrot(&re, &im, 100))
        }
        "nbody" => {
            let bodies = arrays(&[1000]);
            time(|| programs::nbody(&bodies, 0.01))
        }
        "arc_distance" => {
            let places = arrays(&[MILLION]);
            time(|| programs::arc_distance(&places))
        }
        "softmax_rows" => {
            let [a] = arrays::<f32, _>(&[64, 50_000]);
            time(|| a.softmax(1))
        }
        "kmeans_step" => {
            let ([points], [_, centres]) = (arrays(&[100_000, 16]), arrays(&[32, 16]));
            time(|| programs::kmeans_step(&points, &centres))
        }
        "spmv" => {
            let (values, columns, starts, x) = sparse_system();
            let (matrix, x) = ((values.into(), columns.into(), starts.into()), x.into());
            time(|| programs::spmv(&matrix, &x))
        }
        "cholesky_loop" => {
            let a = Array::from_slice([150, 150], &positive_definite(150))?;
            time(|| programs::cholesky_loop(&a))
        }
        _ => others::row(name),
    }
}

/// A fused row, with a call for each operation.
pub(crate) fn operators(name: &str) -> Result<()> {
    let [a, b, c] = arrays::<f64, _>(&[poly_len(name)]);
    time(|| &a * &b + &c * 2.0 - &a)
}

fn map(function: impl Fn(&Array<f64>) -> Array<f64>) -> Result<()> {
    let [a] = arrays(&[MILLION]);
    time(|| function(&a))
}

fn product<T: Float>(shape: &[usize]) -> Result<()> {
    let [a, b] = arrays::<T, _>(shape);
    time(|| a.matmul(&b))
}

fn eager_logpdf([a, b, c]: [DoubleTensor; 3]) -> Result<()> {
    time(|| ((&a - &b) / &c).pow(2.0).map(|squares| (squares * -0.5 - c.log()).sum()))
}

fn blob() -> Result<FloatBlob> {
    let [data] = arrays(&[BLOB_LEN]);
    Ok(FloatBlob::from_array(data)?)
}

/// The inputs of seeds 0, 1 and so on.
pub(super) fn arrays<T: Element, const N: usize>(shape: &[usize]) -> [Array<T>; N] {
    std::array::from_fn(|seed| {
        let values = uniform_as(seed as u64, shape.iter().product(), f64::cast);
        Array::from_slice(shape, &values).expect("the sizes match")
    })
}
