//! Sorts, decompositions, transforms and other operations.

use anyhow::Result;
use keanu_tensor::prelude::*;

use super::networks;
use super::rows::arrays;
use crate::inputs::MILLION;
use crate::session::time;

pub(super) fn row(name: &str) -> Result<()> {
    match name {
        "sort" => sort::<f64>(),
        "sort_f32" => sort::<f32>(),
        "svd_512" => {
            let [a] = arrays::<f64, _>(&[512, 512]);
            time(|| a.svd().map(|svd| svd.s().clone()))
        }
        "eigh_512" => {
            let [a] = arrays::<f64, _>(&[512, 512]);
            let a = &a + a.t();
            time(|| a.eigh().map(|eigh| eigh.values().clone()))
        }
        "eig_256" => {
            let [a] = arrays::<f64, _>(&[256, 256]);
            time(|| a.eig().map(|eig| eig.values().abs().sum()))
        }
        "fft2" => {
            let [re, im] = arrays::<f64, _>(&[1024, 1024]);
            let z = Array::from_parts(&re, &im)?;
            time(|| z.fft(..))
        }
        "rfft_rows" => {
            let [a] = arrays::<f64, _>(&[4096, 1024]);
            time(|| a.rfft(1))
        }
        "inverse_batch" => {
            let [a] = arrays::<f64, _>(&[100_000, 3, 3]);
            let a = a + Array::eye(3)? * 3.0;
            time(|| a.inv())
        }
        "lgamma" => {
            let [a] = arrays::<f64, _>(&[MILLION]).map(|a| (a - 0.5) * 20.0);
            time(|| a.lgamma())
        }
        "floor_divide" => {
            let [a] = arrays::<f64, _>(&[MILLION]).map(|a| ((a - 1.0) * 1e12).cast::<i64>());
            time(|| a.floor_divide(7))
        }
        "add_at" => {
            let [at, values] = arrays::<f64, _>(&[MILLION]);
            let at = ((at - 0.5) * 10_000.0).cast::<i64>();
            time(|| {
                Array::zeros(10_000)
                    .and_then(|mut table| table.scatter_add([&at], &values).map(|()| table))
            })
        }
        "complex_mul" => {
            let [a, b, c, d] = arrays::<f64, _>(&[MILLION]);
            let (z, w) = (Array::from_parts(&a, &b)?, Array::from_parts(&c, &d)?);
            time(|| &z * &w)
        }
        _ => networks::row(name),
    }
}

fn sort<T: Float>() -> Result<()> {
    let [a] = arrays::<T, _>(&[MILLION]);
    time(|| a.sort(0))
}
