//! The rows in ndarray. Large maps use a parallel `Zip`, which also fuses them.

mod programs;

use std::hint::black_box;

use anyhow::{Result, bail};
use nd4j_bench::digest::Digest;
use ndarray::linalg::general_mat_mul;
use ndarray::{Array, Array1, Array2, Array3, Axis, Dimension, IntoDimension, IxDyn, Zip, s};

use crate::inputs::{
    COEFFICIENTS, MILLION, complex_plane, poly_len, positive_definite, recurrence, side_of,
    sparse_system, uniform, uniform_f32,
};
use crate::locked_version;
use crate::session::{Output, time, time_with};

pub(crate) fn describe() -> String {
    let with = if cfg!(feature = "openblas") { "with" } else { "without" };
    format!("{} {with} OpenBLAS", locked_version("ndarray"))
}

pub(crate) fn row(name: &str) -> Result<()> {
    match name {
        "add" => {
            let [a, b] = arrays(10 * MILLION);
            time(|| Zip::from(&a).and(&b).par_map_collect(|a, b| a + b))
        }
        "exp" => map(f64::exp),
        "log" => map(f64::ln),
        "sin" => map(f64::sin),
        "logpdf" => {
            let [a, b, c] = arrays(10 * MILLION);
            let step = |sum, a: &f64, b: &f64, c: &f64| sum + ((a - b) / c).powi(2) * -0.5 - c.ln();
            time(|| Zip::from(&a).and(&b).and(&c).par_fold(|| 0.0, step, |x, y| x + y))
        }
        "poly" => {
            let [a, b, c] = arrays(10 * MILLION);
            time(|| Zip::from(&a).and(&b).and(&c).par_map_collect(|a, b, c| a * b + c * 2.0 - a))
        }
        "sum" => {
            let a = square_f32(0, 4096);
            time(|| a.sum())
        }
        "sum_axis0" => {
            let a = square_f32(0, 4096);
            time(|| a.sum_axis(Axis(0)))
        }
        "transpose" => {
            let a = square_f32(0, 4096);
            time(|| a.t().as_standard_layout().into_owned())
        }
        "add_rows" => {
            let ([a], b) = (arrays([MILLION, 3]), Array1::from(uniform(1, 3)));
            time(|| &a + &b)
        }
        "sum_rows" => {
            let [a] = arrays([MILLION, 3]);
            time(|| a.sum_axis(Axis(1)))
        }
        "add_8" => {
            let [a, b] = arrays(8);
            time(|| &a + &b)
        }
        "matmul_4" | "matmul_64" | "matmul_256" | "matmul_1024" => {
            let [a, b] = arrays([side_of(name); 2]);
            time(|| a.dot(&b))
        }
        "matmul_1024_f32" => {
            let [a, b] = [0, 1].map(|seed| square_f32(seed, 1024));
            time(|| a.dot(&b))
        }
        "matmul_batch" => {
            let [a, b] = arrays([10_000, 8, 8]);
            time(|| batched_product(&a, &b))
        }
        "cholesky_1024" | "inverse_1024" => with_lapack(name),
        "tensor_logpdf_1" => eager_logpdf(IxDyn(&[])),
        "tensor_logpdf_100" => eager_logpdf(100),
        "dot_100" => {
            let [a, b] = arrays(1000);
            let (a, b) = (a.slice(s![100..200]), b.slice(s![300..400]));
            time(|| a.dot(&b))
        }
        "norm_3" => {
            let [a] = arrays(3);
            time(|| a.dot(&a).sqrt())
        }
        "slice_2d" => {
            let [a] = arrays([100, 100]);
            time_with(
                &mut (&a, 40_usize, 60_usize),
                |&mut (a, i, j)| a.slice(s![i, ..j]),
                |_, row| row.to_owned().digest(),
            )
        }
        "index_loop" => {
            let [mut a] = arrays([500, 500]);
            time_with(&mut a, |a| recurrence!(a), |a, ()| a.clone().digest())
        }
        "add_strided_64" => {
            let [a, b] = arrays([8, 8]);
            time(|| &a + &b.t())
        }
        "fused_16" | "fused_1k" => {
            let [a, b, c] = arrays(poly_len(name));
            time(|| &a * &b + &c * 2.0 - &a)
        }
        _ => program(name),
    }
}

fn program(name: &str) -> Result<()> {
    match name {
        "jacobi_2d" => {
            let [a] = arrays([350, 350]);
            time(|| programs::jacobi_2d(&a, 80))
        }
        "heat_3d" => {
            let [a] = arrays([50, 50, 50]);
            time(|| programs::heat_3d(&a, 50))
        }
        "hdiff" => {
            let ([field], [_, rate]) = (arrays([132, 132, 80]), arrays([128, 128, 80]));
            time(|| programs::hdiff(&field, &rate))
        }
        "horner" => {
            let x = Array1::from(uniform_f32(0, 32_000));
            time(|| programs::horner(&x, black_box(&COEFFICIENTS), 100))
        }
        "black_scholes" => {
            let options = arrays([MILLION]);
            time(|| programs::black_scholes(&options, 0.02, 0.3))
        }
        "mandelbrot" => {
            let [re, im] = complex_plane().map(Array1::from);
            time(|| programs::mandelbrot(&re, &im, 100))
        }
        "nbody" => {
            let bodies = arrays([1000]);
            time(|| programs::nbody(&bodies, 0.01))
        }
        "arc_distance" => {
            let places = arrays([MILLION]);
            time(|| programs::arc_distance(&places))
        }
        "softmax_rows" => {
            let a = Array2::from_shape_vec([64, 50_000], uniform_f32(0, 64 * 50_000))?;
            time(|| programs::softmax_rows(&a))
        }
        "kmeans_step" => {
            let ([points], [_, centres]) = (arrays([100_000, 16]), arrays([32, 16]));
            time(|| programs::kmeans_step(&points, &centres))
        }
        "spmv" => {
            let (values, columns, starts, x) = sparse_system();
            let (matrix, x) = ((values.into(), columns.into(), starts.into()), x.into());
            time(|| programs::spmv(&matrix, &x))
        }
        "cholesky_loop" => {
            let a = Array2::from_shape_vec([150, 150], positive_definite(150))?;
            time(|| programs::cholesky_loop(&a))
        }
        _ => bail!("there is no row {name}"),
    }
}

fn map(function: impl Fn(f64) -> f64 + Sync) -> Result<()> {
    let [a] = arrays(MILLION);
    time(|| Zip::from(&a).par_map_collect(|&x| function(x)))
}

/// On one thread, because OpenBLAS takes a lock for each product.
fn batched_product(a: &Array3<f64>, b: &Array3<f64>) -> Array3<f64> {
    let mut products = Array3::zeros(a.dim());
    Zip::from(products.outer_iter_mut())
        .and(a.outer_iter())
        .and(b.outer_iter())
        .for_each(|mut product, a, b| general_mat_mul(1.0, &a, &b, 0.0, &mut product));
    products
}

/// One call for each operation, each reusing the memory of the one before.
fn eager_logpdf(shape: impl IntoDimension) -> Result<()> {
    let [a, b, c] = arrays(shape);
    time(|| (((&a - &b) / &c).mapv_into(|x| x * x) * -0.5 - c.ln()).sum())
}

#[cfg(feature = "openblas")]
fn with_lapack(name: &str) -> Result<()> {
    use ndarray_linalg::{Cholesky, Inverse, UPLO};
    let a = Array2::from_shape_vec([1024; 2], positive_definite(1024))?;
    if name == "cholesky_1024" { time(|| a.cholesky(UPLO::Lower)) } else { time(|| a.inv()) }
}

#[cfg(not(feature = "openblas"))]
fn with_lapack(_name: &str) -> Result<()> {
    bail!(crate::session::Unavailable("OpenBLAS is not installed".into()))
}

/// The inputs of seeds 0, 1 and so on.
fn arrays<D: Dimension, const N: usize>(shape: impl IntoDimension<Dim = D>) -> [Array<f64, D>; N] {
    let shape = shape.into_dimension();
    std::array::from_fn(|seed| {
        let values = uniform(seed as u64, shape.size());
        Array::from_shape_vec(shape.clone(), values).expect("the sizes match")
    })
}

fn square_f32(seed: u64, side: usize) -> Array2<f32> {
    Array2::from_shape_vec([side; 2], uniform_f32(seed, side * side)).expect("the sizes match")
}

impl<T: Copy + Into<f64>, D: Dimension> Output for Array<T, D> {
    fn digest(self) -> Result<Digest> {
        Digest::new(self.shape(), self.iter().map(|&x| x.into()))
    }
}
