//! Fast n-dimensional arrays on the CPU: vector kernels, threads and fused expressions.
//!
//! ```
//! use nd4j_cpu::prelude::*;
//!
//! let x = array![[1.0, 2.0], [3.0, 6.0]];
//! let centred = &x - x.mean_axis(0)?;
//! assert_eq!(centred.t().matmul(&centred)?, array![[2.0, 4.0], [4.0, 8.0]]);
//!
//! // One pass over `x`, with no array in between.
//! assert_eq!((x.expr() - 3.0).square().sum()?, 14.0);
//! # Ok::<(), nd4j_cpu::Error>(())
//! ```
//!
//! [`Array`] is an [`NdArray`] on the backend [`Cpu`]. Its methods are those of [`INDArray`] and of
//! the traits in [`ops`]. Everything in `nd4j-api` is exported here too, so this is the only
//! dependency that a project needs.
//!
//! The default feature `fft` has the fast, threaded [Fourier transforms](ops::Fourier). Without it they
//! run on the reference kernel, on one thread. The feature `rand` makes [`Rng`] a generator for `rand`.
//!
//! The crate owns how operations run on this machine, and knows nothing of what they mean: shapes,
//! broadcasting and errors are settled before it sees a plan. It keeps these invariants:
//!
//! - Vector instructions are chosen at run time, so no compiler flag is needed.
//! - Expressions become [compiled loops](set_compiled_loops), which give their kernels' bits.
//! - No result depends on the number of threads, and no elementwise result on the layout.
//! - Working memory is kept between operations, and does not grow with the arrays. A sort also
//!   borrows room for the keys of one lane on each thread.

mod aliases;
mod compile;
mod cpu;
mod execute;
#[cfg(feature = "fft")]
mod fft;
mod gemm;
mod hooks;
mod index;
mod kernels;
mod layers;
mod level;
mod machine;
mod math;
mod nd4j;
mod order;
pub mod prelude;
mod random;
mod rows;
mod scan;
mod scratch;
mod target;
mod threads;
mod types;
mod update;
mod walk;

pub use nd4j_api::*;

pub use aliases::{Array, ArrayView, ArrayViewMut, CpuArray, CpuArrayMut};
pub use compile::{compiled_loops, set_compiled_loops};
pub use cpu::{Cpu, CpuAtLevel};
pub use level::VectorLevel;
pub use nd4j::Nd4j;
pub use threads::{par_for_each, set_thread_count, thread_count};
pub use update::gemm;
