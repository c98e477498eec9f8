//! What the fuzz targets check, one module for each. `cargo xtask fuzz` runs them.
//!
//! Each `check` takes any bytes, and panics if a parser mistreats them.

pub mod caffe;
mod choices;
pub mod einsum;
pub mod encoding;
mod memory;
pub mod nd4j;
pub mod npy;
mod round_trip;
pub mod table;
