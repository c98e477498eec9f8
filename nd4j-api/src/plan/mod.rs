//! Turning operands into the checked, simplified plans that backends run.

mod gemm;
mod index;
mod lanes;
mod map;
mod maps;
mod merge;
mod reduce;

pub(crate) use gemm::gemm;
pub(crate) use index::{Picks, search};
pub(crate) use lanes::along;
pub(crate) use map::{common_shape, layout_of_map, map, result_layout};
pub(crate) use maps::{into_new, maps};
pub(crate) use merge::{in_logical_order, in_memory_order};
pub(crate) use reduce::{reduce, segments, tally};
