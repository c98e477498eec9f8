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
    #[doc = include_str!("../../docs/backends.md")]
    struct Backends;
}
