//! Turning operands into the checked, simplified plans that backends run.

mod gemm;
mod index;
mod lanes;
mod map;
mod merge;
mod reduce;
pub(crate) mod short;
mod strided;

pub(crate) use gemm::gemm;
pub(crate) use index::{Picks, search};
pub(crate) use lanes::along;
pub(crate) use map::{map, result_layout};
pub(crate) use merge::in_logical_order;
pub(crate) use merge::in_memory_order;
pub(crate) use reduce::reduce;
