//! The rows in faer, on its own column-major matrices.

use anyhow::{Result, bail};
use faer::linalg::matmul::matmul;
use faer::linalg::solvers::DenseSolveCore;
use faer::{Accum, Col, Mat, MatMut, MatRef, Par, Side};
use nd4j_bench::digest::Digest;

use crate::inputs::{MILLION, positive_definite, side_of, uniform, uniform_f32};
use crate::session::{Output, time, time_with};

pub(crate) fn row(name: &str) -> Result<()> {
    match name {
        "add" => add(10 * MILLION),
        "add_8" => add(8),
        "sum" => {
            let a = square(4096, &uniform_f32(0, 4096 * 4096));
            time(|| a.sum())
        }
        "transpose" => {
            let a = square(4096, &uniform_f32(0, 4096 * 4096));
            time(|| a.transpose().to_owned())
        }
        "matmul_4" | "matmul_64" | "matmul_256" | "matmul_1024" => {
            let side = side_of(name);
            let [a, b] = [0, 1].map(|seed| square(side, &uniform(seed, side * side)));
            time(|| &a * &b)
        }
        "matmul_1024_f32" => {
            let [a, b] = [0, 1].map(|seed| square(1024, &uniform_f32(seed, 1024 * 1024)));
            time(|| &a * &b)
        }
        "matmul_batch" => time_with(
            &mut [0, 1].map(|seed| uniform(seed, 10_000 * 64)),
            |[a, b]| batched_product(a, b),
            |_, products| Digest::new(&[10_000, 8, 8], products),
        ),
        "cholesky_1024" => time_with(
            &mut square(1024, &positive_definite(1024)),
            |a| a.llt(Side::Lower),
            |_, factors| factors?.L().to_owned().digest(),
        ),
        "inverse_1024" => {
            let a = square(1024, &positive_definite(1024));
            time(|| a.partial_piv_lu().inverse())
        }
        _ => bail!("there is no row {name}"),
    }
}

fn add(count: usize) -> Result<()> {
    let [a, b] = [0, 1].map(|seed| Col::from_iter(uniform(seed, count)));
    time(|| &a + &b)
}

/// A row-major product is the column-major product of the same memory, in the other order.
fn batched_product(a: &[f64], b: &[f64]) -> Vec<f64> {
    use rayon::prelude::*;
    let mut products = vec![0.0; a.len()];
    (products.par_chunks_mut(64), a.par_chunks(64), b.par_chunks(64)).into_par_iter().for_each(
        |(product, a, b)| {
            let product = MatMut::from_column_major_slice_mut(product, 8, 8);
            let [a, b] = [a, b].map(|values| MatRef::from_column_major_slice(values, 8, 8));
            matmul(product, Accum::Replace, b, a, 1.0, Par::Seq);
        },
    );
    products
}

fn square<T: Copy>(side: usize, row_major: &[T]) -> Mat<T> {
    Mat::from_fn(side, side, |i, j| row_major[i * side + j])
}

impl Output for Col<f64> {
    fn digest(self) -> Result<Digest> {
        Digest::new(&[self.nrows()], self.iter().copied())
    }
}

impl<T: Copy + Into<f64>> Output for Mat<T> {
    fn digest(self) -> Result<Digest> {
        let values = self.row_iter().flat_map(|row| row.iter()).map(|&x| x.into());
        Digest::new(&[self.nrows(), self.ncols()], values)
    }
}
