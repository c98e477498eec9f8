//! Typed host memory for numeric arrays: pooled, adopted, foreign or mapped.

mod block;
mod buffer;
mod data_buffer;
mod dtype;
mod element;
mod error;
pub mod pool;
mod strategy;

pub use half::{bf16, f16};
pub use num_complex::{Complex, Complex32, Complex64};

pub use block::Block;
pub use buffer::Buffer;
pub use data_buffer::DataBuffer;
pub use dtype::DataType;
pub use element::{Element, Scalar};
pub use error::{Error, Result};
pub use strategy::{HostMemory, HostMemoryStrategy, MemoryStrategy};
