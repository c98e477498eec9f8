//! The array types and the traits that carry their operations: `use nd4j_cpu::prelude::*`.

pub use nd4j_api::prelude::*;

pub use crate::{Array, ArrayView, ArrayViewMut, Cpu, CpuArray, CpuArrayMut, Nd4j, array};
