//! Tests that span the workspace's crates.
