//! Tests that span the workspace's crates.

#![forbid(unsafe_code)]

mod opaque;

use std::path::{Path, PathBuf};

pub use opaque::Opaque;

/// A file of reference cases, in the folder that `ND4J_GOLDEN` names or else in `tests/golden`. A
/// relative folder counts from the root of the workspace.
pub fn golden(file: &str) -> PathBuf {
    let folder = std::env::var_os("ND4J_GOLDEN").unwrap_or("tests/golden".into());
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(folder).join(file)
}

/// The pages whose examples are compiled and run.
#[cfg(doctest)]
mod pages {
    #[doc = include_str!("../../README.md")]
    struct Readme;
    #[doc = include_str!("../../docs/autodiff.md")]
    struct Gradients;
    #[doc = include_str!("../../docs/backends.md")]
    struct Backends;
    #[doc = include_str!("../../docs/formats.md")]
    struct Formats;
    #[doc = include_str!("../../docs/guide.md")]
    struct Guide;
    #[doc = include_str!("../../docs/networks.md")]
    struct Networks;
    #[doc = include_str!("../../nd4j-buffer/README.md")]
    struct Buffer;
    #[doc = include_str!("../../nd4j-api/README.md")]
    struct Api;
    #[doc = include_str!("../../nd4j-cpu/README.md")]
    struct Cpu;
    #[doc = include_str!("../../nd4j-blas/README.md")]
    struct Blas;
    #[doc = include_str!("../../caffe-blob/README.md")]
    struct Caffe;
    #[doc = include_str!("../../keanu-tensor/README.md")]
    struct Keanu;
    #[doc = include_str!("../../nd4j-autodiff/README.md")]
    struct Autodiff;
    #[doc = include_str!("../../nd4j-gpu/README.md")]
    struct Gpu;
}
