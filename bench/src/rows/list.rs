//! The rows, their peers and their targets.

use anyhow::{Result, ensure};

use crate::Contender::{
    self, Faer, Jax, Ndarray, NumPy, Numba, OnnxRuntime, OpenBlas, Operators, PyTorch, VecClone,
};

pub(crate) struct Row {
    pub(crate) name: &'static str,
    pub(crate) work: &'static str,
    /// The fastest peer's time over ours that we aim for.
    pub(crate) target: f64,
    pub(crate) peers: &'static [Contender],
    /// Where memory is the limit: the bytes that must be read and written.
    pub(crate) bytes: Option<usize>,
    pub(crate) tolerance: f64,
}

impl Row {
    const fn new(
        name: &'static str,
        work: &'static str,
        target: f64,
        peers: &'static [Contender],
    ) -> Self {
        Self { name, work, target, peers, bytes: None, tolerance: 1e-10 }
    }

    const fn moving(self, bytes: usize) -> Self {
        Self { bytes: Some(bytes), ..self }
    }

    const fn in_f32(self) -> Self {
        Self { tolerance: 1e-4, ..self }
    }

    pub(crate) fn is_in(&self, group: &[Self]) -> bool {
        group.iter().any(|row| row.name == self.name)
    }
}

const ALL: &[Contender] = &[NumPy, PyTorch, Jax, Ndarray, Faer];
/// For work that faer has no operation for.
const ND: &[Contender] = &[NumPy, PyTorch, Jax, Ndarray];
const WITH_NUMBA: &[Contender] = &[NumPy, PyTorch, Jax, Numba, Ndarray];
const PYTHON: &[Contender] = &[NumPy, PyTorch, Jax, Numba];
/// For functions that Numba lacks, or has with no axis.
const ON_ARRAYS: &[Contender] = &[NumPy, PyTorch, Jax];

const RUNTIMES: &[Contender] = &[PyTorch, OnnxRuntime];
const LAYERS: &[Contender] = &[PyTorch, Jax, OnnxRuntime];

const MB: usize = 1_000_000;
const MIB: usize = 1 << 20;

#[rustfmt::skip]
const OPERATIONS: &[Row] = &[
    Row::new("add", "a + b, 10M", 1.2, ALL).moving(240 * MB),
    Row::new("exp", "1M", 1.0, ND),
    Row::new("log", "1M", 1.1, ND),
    Row::new("sin", "1M", 1.3, ND),
    Row::new("logpdf", "`sum(((a - b) / c)² * -0.5 - ln c)`, 10M, fused", 1.3, ND).moving(240 * MB),
    Row::new("poly", "`a * b + c * 2 - a`, 10M, fused", 2.5, ND).moving(320 * MB),
    Row::new("sum", "f32, 4096 × 4096", 0.95, ALL).moving(64 * MIB).in_f32(),
    Row::new("sum_axis0", "the same, over axis 0", 1.4, ND).moving(64 * MIB).in_f32(),
    Row::new("transpose", "the same, into a row-major copy", 3.5, ALL).moving(128 * MIB),
    Row::new("add_rows", "[1M, 3] + [3]", 0.85, ND).moving(48 * MB),
    Row::new("sum_rows", "[1M, 3] over axis 1", 3.0, ND).moving(32 * MB),
    Row::new("add_8", "a + b, 8 elements", 1.4, ALL),
    Row::new("matmul_4", "4 × 4", 2.0, ALL),
    Row::new("matmul_64", "64 × 64", 1.2, ALL),
    Row::new("matmul_256", "256 × 256", 0.9, ALL),
    Row::new("matmul_1024", "1024 × 1024", 0.85, ALL),
    Row::new("matmul_1024_f32", "the same in f32", 0.9, ALL).in_f32(),
    Row::new("matmul_batch", "10,000 of 8 × 8", 2.0, ALL),
    Row::new("cholesky_1024", "positive definite", 0.85, ALL),
    Row::new("inverse_1024", "the same matrix, by LU", 0.85, ALL),
];

#[rustfmt::skip]
const UPPER_LAYERS: &[Row] = &[
    Row::new("tensor_logpdf_1", "eager `DoubleTensor` calls on scalars; `ArrayD`", 8.0, &[Ndarray]),
    Row::new("tensor_logpdf_100", "on 100 elements; `Array1`", 1.1, &[Ndarray]),
    Row::new("blob_update", "16M f32; `saxpy`", 0.9, &[OpenBlas]).moving(192 * MIB),
    Row::new("blob_save", "16M f32 to protobuf bytes", 0.9, &[VecClone]).moving(128 * MIB),
    Row::new("blob_load", "and back", 3.0, &[VecClone]).moving(128 * MIB),
    Row::new("npy_load", "a 64 MiB file in the page cache", 1.0, &[NumPy]).moving(128 * MIB),
];

/// ndarray has a static rank here, and inlines everything.
#[rustfmt::skip]
const SMALL_CALLS: &[Row] = &[
    Row::new("dot_100", "two slices of longer arrays, 100 elements", 0.7, &[Ndarray]),
    Row::new("norm_3", "2-norm of 3 elements; `a.dot(&a).sqrt()`", 0.3, &[Ndarray]),
    Row::new("slice_2d", "`a[i, ..j]`, with run-time bounds", 0.7, &[Ndarray]),
    Row::new("index_loop", "500 × 500, each from three neighbours by `a[[i, j]]`", 0.6, &[Ndarray]),
    Row::new("add_strided_64", "a + bᵀ, 8 × 8", 0.8, &[Ndarray]),
    Row::new("fused_16", "`a * b + c * 2 - a` as an `Expr`, 16 elements", 1.0, &[Ndarray]),
    Row::new("fused_1k", "the same, 1,024 elements", 1.0, &[Ndarray, Operators]),
];

#[rustfmt::skip]
const PROGRAMS: &[Row] = &[
    Row::new("jacobi_2d", "5-point stencil, 350², 80 steps", 1.3, WITH_NUMBA),
    Row::new("heat_3d", "7-point stencil, 50³, 50 steps", 1.3, WITH_NUMBA),
    Row::new("hdiff", "diffusion with a flux limiter, 128 × 128 × 80", 1.3, WITH_NUMBA),
    Row::new("horner", "degree 8, f32, 32,000 elements, 100 times", 1.0, WITH_NUMBA).in_f32(),
    Row::new("black_scholes", "call prices of 1M options", 2.5, WITH_NUMBA),
    // JAX rounds a product and a sum together, which moves a few counts on the edge of the set by one.
    Row { tolerance: 1e-3, ..Row::new("mandelbrot", "300 × 300, 100 masked steps", 1.3, WITH_NUMBA) },
    Row::new("nbody", "all-pairs accelerations of 1,000 bodies", 3.0, WITH_NUMBA),
    Row::new("arc_distance", "great-circle distances of 1M pairs", 2.5, WITH_NUMBA),
    Row::new("softmax_rows", "f32, 64 × 50,000", 1.5, WITH_NUMBA).in_f32(),
    Row::new("kmeans_step", "100,000 points of 16 coordinates, 32 centres", 1.5, WITH_NUMBA),
    Row::new("spmv", "a CSR product, 1M entries in 100,000 rows", 0.9, WITH_NUMBA),
    // JAX has no slices of varying length.
    Row::new("cholesky_loop", "order 150, by slices and dot products", 0.7, &[NumPy, PyTorch, Numba, Ndarray]),
];

#[rustfmt::skip]
const EVERYDAY: &[Row] = &[
    // PyTorch gives the lower of the middle two.
    Row { tolerance: 1e-6, ..Row::new("median", "10M", 2.0, PYTHON) },
    Row::new("quantile_rows", "three quantiles of each of 10,000 rows of 500", 2.0, ON_ARRAYS),
    Row::new("nanmean", "4096 × 4096 over axis 0, 1% missing", 3.0, ON_ARRAYS),
    Row::new("histogram", "10M, in 100 equal bins over their range", 3.0, PYTHON),
    Row::new("cov", "100,000 × 64", 1.2, PYTHON),
    Row::new("cdist", "2,000 by 2,000 points of 32 coordinates, from differences", 2.0, ON_ARRAYS),
    Row::new("convolve", "1M by 65 taps", 2.0, PYTHON),
    // The streams differ, so the sums of a thousand draws agree only within five deviations.
    Row { tolerance: 0.07, ..Row::new("gamma_draws", "1M, shape 2.5", 1.5, PYTHON) },
];

#[rustfmt::skip]
const OTHERS: &[Row] = &[
    Row::new("sort", "1M", 1.2, ON_ARRAYS),
    Row::new("sort_f32", "the same in f32", 1.2, ON_ARRAYS),
    Row::new("svd_512", "with vectors", 1.0, ON_ARRAYS),
    Row::new("eigh_512", "symmetric, with vectors", 1.0, ON_ARRAYS),
    Row::new("eig_256", "general, with vectors", 0.95, ON_ARRAYS),
    Row::new("fft2", "complex, 1024 × 1024", 1.0, ON_ARRAYS),
    Row::new("rfft_rows", "4,096 rows of 1,024", 1.0, ON_ARRAYS),
    Row::new("inverse_batch", "100,000 of 3 × 3", 2.0, ON_ARRAYS),
    Row::new("lgamma", "1M, from 0 to 20", 2.5, ON_ARRAYS),
    Row::new("floor_divide", "1M i64 by a scalar", 1.0, ON_ARRAYS),
    Row::new("add_at", "1M values into 10,000 bins", 1.2, ON_ARRAYS),
    Row::new("complex_mul", "1M", 1.1, ON_ARRAYS),
];

#[rustfmt::skip]
const NETWORKS: &[Row] = &[
    Row::new("minilm_1", "all-MiniLM-L6-v2, 1 × 16 tokens", 1.2, RUNTIMES).in_f32(),
    Row::new("minilm_batch", "8 × 128 tokens", 1.15, RUNTIMES).in_f32(),
    Row::new("gpt2_decode", "GPT-2, 32 tokens after a prompt of 32", 1.15, RUNTIMES),
    Row::new("gpt2_decode_bf16", "with bf16 weights; the peers' best of f32 and bf16", 1.5, RUNTIMES),
    Row::new("resnet_1", "ResNet-18, one image of 224²", 1.1, RUNTIMES).in_f32(),
    Row::new("resnet_8", "eight images", 1.1, RUNTIMES).in_f32(),
    Row::new("conv_3x3", "8 × 64 × 56², 64 filters", 1.0, LAYERS).in_f32(),
    Row::new("conv_stem", "8 × 3 × 224², 64 filters of 7², stride 2", 1.0, LAYERS).in_f32(),
    Row::new("conv_depthwise", "8 × 144 × 56², 3²", 1.0, LAYERS).in_f32(),
    Row::new("attention_4096", "causal, 12 heads × 4,096 × 64", 1.1, LAYERS).in_f32(),
    // ONNX Runtime has no such product on the CPU.
    Row { tolerance: 1e-2, ..Row::new("matmul_bf16", "1024 × 1024", 0.95, &[PyTorch, Jax]) },
    Row::new("matmul_i8", "1024 × 1024, into i32", 0.9, LAYERS),
];

#[rustfmt::skip]
const TRAINING: &[Row] = &[
    Row::new("mlp_step", "784-256-10, batch 128: forward, backward and AdamW", 2.0, &[PyTorch, Jax]).in_f32(),
    Row::new("cnn_step", "the same for two 3² convolutions with pooling, 64 × 28²", 1.2, &[PyTorch, Jax]).in_f32(),
    Row::new("logp_grad", "value and gradient of a hierarchical model of 100 parameters", 1.5, &[PyTorch, Jax]),
];

/// The rows, in a group for each table.
pub(crate) const GROUPS: [&[Row]; 8] =
    [PROGRAMS, NETWORKS, TRAINING, OPERATIONS, EVERYDAY, OTHERS, UPPER_LAYERS, SMALL_CALLS];

/// The groups whose geometric means are the headline, with their names.
pub(crate) const HEADLINES: [(&str, &[Row]); 3] =
    [("whole programs", PROGRAMS), ("networks and layers", NETWORKS), ("operations", OPERATIONS)];

/// The rows that `filter` picks: a row's whole name picks it alone, and any other term picks every
/// row whose name contains it.
pub(crate) fn select(filter: &[String]) -> Result<Vec<&'static Row>> {
    let rows = || GROUPS.into_iter().flatten();
    let names: Vec<_> = rows().map(|row| row.name).collect();
    let picks =
        |term: &str, name: &str| term == name || !names.contains(&term) && name.contains(term);
    for term in filter {
        let picks_any = names.iter().any(|name| picks(term, name));
        ensure!(picks_any, "no row matches `{term}`. The rows are {}", names.join(", "));
    }
    let is_picked = |row: &&Row| filter.is_empty() || filter.iter().any(|it| picks(it, row.name));
    Ok(rows().filter(is_picked).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(filter: &[&str]) -> Result<Vec<&'static str>> {
        let filter: Vec<_> = filter.iter().map(|&term| term.to_owned()).collect();
        Ok(select(&filter)?.iter().map(|row| row.name).collect())
    }

    #[test]
    fn a_filter_takes_whole_names_or_parts() {
        assert_eq!(names(&[]).unwrap().len(), 80);
        assert_eq!(
            names(&["rows", "add"]).unwrap(),
            ["softmax_rows", "add", "add_rows", "sum_rows", "quantile_rows", "rfft_rows"]
        );
        assert!(names(&["add", "nope"]).unwrap_err().to_string().contains("`nope`"));
    }
}
