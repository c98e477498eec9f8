//! Arrays on a GPU, through CUDA or OpenCL.
//!
//! This crate owns one [`Backend`], [`Gpu`], and uses only public items of the
//! crates below it. One generator writes each kernel in the common subset of CUDA C and OpenCL C,
//! and two thin drivers compile and launch it. Both are loaded at run time, so building needs no
//! toolkit.
//!
//! ```no_run
//! use nd4j_gpu::prelude::*;
//!
//! let gpu = Gpu::new()?;
//! let x = array![[1.0_f32, 2.0], [3.0, 4.0]].to_backend(&gpu)?;
//! let y = (x.matmul(&x.t())?.expr() * 0.5).sum_axis(0)?;
//! assert_eq!(y.to_backend(&Cpu)?, array![8.0, 18.0]);
//! # Ok::<(), nd4j_gpu::Error>(())
//! ```
//!
//! The features are those of `nd4j-cpu`, which is exported here too.
//!
//! # Invariants
//! - A device has one queue, which runs in order. So memory can be reused as soon as it is dropped,
//!   and only copies and [`synchronize`](nd4j_api::Backend::synchronize) wait.
//! - A kernel's text depends on types and steps, never on sizes, strides or constants.
//! - A kernel touches only the elements of a checked plan, each within a block of its own device.

mod cache;
mod device;
mod driver;
mod error;
mod gpu;
mod launch;
mod memory;
mod pool;
mod source;

pub use device::Stats;
pub use driver::{Api, RawHandle};
pub use error::GpuError;
pub use gpu::Gpu;
pub use memory::GpuMemory;
pub use nd4j_cpu::*;

/// An array on a [`Gpu`].
pub type GpuArray<T> = NdArray<T, Gpu>;

/// The [`Gpu`], and everything in the CPU's prelude.
pub mod prelude {
    pub use nd4j_cpu::prelude::*;

    pub use crate::{Gpu, GpuArray};
}
