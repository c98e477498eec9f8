//! Who is timed.

use std::fmt;

/// A library or baseline, which runs in a process of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
#[value(rename_all = "lower")]
pub enum Contender {
    /// This workspace
    #[value(hide = true)]
    Ours,
    /// NumPy
    NumPy,
    /// PyTorch on the CPU
    #[value(alias = "torch")]
    PyTorch,
    /// JAX, jitted
    Jax,
    /// Numba, on one thread or on all, whichever is quicker
    Numba,
    /// ONNX Runtime, with all its graph optimisations
    #[value(alias = "ort")]
    OnnxRuntime,
    /// ndarray, with OpenBLAS and ndarray-linalg
    Ndarray,
    /// faer
    Faer,
    /// OpenBLAS called directly, the baseline of `blob_update`
    OpenBlas,
    /// `Vec::clone`, the baseline of `blob_save` and `blob_load`
    #[value(name = "clone")]
    VecClone,
    /// Our own plain operators, which `fused_1k` must also beat
    Operators,
    /// A copy into touched memory on every core: a yardstick, never a peer
    #[value(hide = true)]
    Copy,
}

impl Contender {
    /// The bytes that [`Contender::Copy`] reads, and also writes, in one call.
    pub const COPY_BYTES: usize = 80_000_000;

    pub(crate) fn is_in_python(self) -> bool {
        matches!(self, Self::NumPy | Self::PyTorch | Self::Jax | Self::Numba | Self::OnnxRuntime)
    }

    /// The contender's name on the command line.
    pub(crate) fn argument(self) -> String {
        let value = clap::ValueEnum::to_possible_value(&self).expect("no variant is skipped");
        value.get_name().to_owned()
    }
}

impl fmt::Display for Contender {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Ours => "ours",
            Self::NumPy => "NumPy",
            Self::PyTorch => "PyTorch",
            Self::Jax => "JAX",
            Self::Numba => "Numba",
            Self::OnnxRuntime => "ONNX Runtime",
            Self::Ndarray => "ndarray",
            Self::Faer => "faer",
            Self::OpenBlas => "OpenBLAS",
            Self::VecClone => "Vec::clone",
            Self::Operators => "operators",
            Self::Copy => "copy",
        })
    }
}
