//! Fast n-dimensional arrays on the CPU: vector kernels, threads and fused expressions.

mod level;

pub use level::VectorLevel;
