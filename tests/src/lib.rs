//! Tests that span the workspace's crates.

#![forbid(unsafe_code)]

mod opaque;

pub use opaque::Opaque;
