//! Fast n-dimensional arrays on the CPU: vector kernels, threads and fused expressions.

mod gemm;
mod level;
mod math;
mod threads;

pub use level::VectorLevel;
pub use threads::{set_thread_count, thread_count};
