//! The inputs, the same as `python/inputs.py` makes.

use rayon::prelude::*;

pub(crate) const MILLION: usize = 1_000_000;

/// The elements of the blobs.
pub(crate) const BLOB_LEN: usize = 16 << 20;

/// Values in [0.5, 1.5): SplitMix64's mixing function, of the seed and the position.
pub(crate) fn uniform_as<T: Send>(seed: u64, count: usize, convert: fn(f64) -> T) -> Vec<T> {
    let value = |index: usize| {
        let z = (index as u64 + 1 + (seed << 32)).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        let z = (z ^ (z >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let z = (z ^ (z >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        convert(((z ^ (z >> 31)) >> 12) as f64 / (1u64 << 52) as f64 + 0.5)
    };
    (0..count).into_par_iter().map(value).collect()
}

pub(crate) fn uniform(seed: u64, count: usize) -> Vec<f64> {
    uniform_as(seed, count, |x| x)
}

pub(crate) fn uniform_f32(seed: u64, count: usize) -> Vec<f32> {
    uniform_as(seed, count, |x| x as f32)
}

/// A symmetric matrix with a dominant diagonal.
pub(crate) fn positive_definite(side: usize) -> Vec<f64> {
    let a = uniform(0, side * side);
    let element = |i: usize, j: usize| {
        (a[i * side + j] + a[j * side + i]) / 2.0 + if i == j { side as f64 } else { 0.0 }
    };
    (0..side * side).map(|index| element(index / side, index % side)).collect()
}

/// The side of the matrices in a row such as `matmul_64`.
pub(crate) fn side_of(row: &str) -> usize {
    row.split('_').nth(1).and_then(|side| side.parse().ok()).expect("the row's name has a side")
}

/// The length of the rows that compute `a * b + c * 2 - a`.
pub(crate) fn poly_len(row: &str) -> usize {
    match row {
        "fused_16" => 16,
        "fused_1k" => 1024,
        _ => 10 * MILLION,
    }
}

/// The loop of `index_loop`, which is the same text for each library's matrix.
macro_rules! recurrence {
    ($a:ident) => {{
        let (rows, columns) = ($a.shape()[0], $a.shape()[1]);
        for i in 1..rows {
            for j in 1..columns {
                $a[[i, j]] = 0.33 * ($a[[i - 1, j]] + $a[[i - 1, j - 1]] + $a[[i, j - 1]]);
            }
        }
    }};
}
pub(crate) use recurrence;

/// The polynomial of `horner`, highest power first. It is near the identity, so it can be repeated.
pub(crate) const COEFFICIENTS: [f32; 9] =
    [1e-5, -2e-5, 3e-5, -1e-4, 2e-4, -3e-4, 5e-4, 0.999, 1e-3];

/// The real and the imaginary parts of the grid of `mandelbrot`.
pub(crate) fn complex_plane() -> [Vec<f64>; 2] {
    [2.0, 1.5].map(|below| (0..300).map(|step| f64::from(step) / 100.0 - below).collect())
}

/// The values, columns and rows' starts of a square CSR matrix, and a vector. Rows have 2 to 18 entries.
pub(crate) fn sparse_system() -> (Vec<f64>, Vec<i64>, Vec<i64>, Vec<f64>) {
    let (entries, rows) = (MILLION, 100_000);
    let columns = uniform(1, entries).into_iter().map(|it| ((it - 0.5) * rows as f64) as i64);
    let shifts = uniform_as(2, rows - 1, |it| ((it - 1.0) * 10.0) as i64);
    let starts =
        [0].iter().chain(&shifts).chain([&0]).zip(0..).map(|(shift, row)| row * 10 + shift);
    (uniform(0, entries), columns.collect(), starts.collect(), uniform(3, rows))
}
