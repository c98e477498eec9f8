//! Runs a program over strided operands, one small rectangle at a time.
//!
//! A [`Grid`] cuts two of the axes into tiles. A [`Tape`] is the program as a list of kernel calls,
//! and an [`Evaluator`] plays it over one tile, with its intermediate values in scratch memory that
//! stays in the first-level cache. Kernels see only dense rows: other operands are copied first.

mod evaluator;
mod grid;
mod operand;
mod tape;

pub(crate) use evaluator::Evaluator;
pub(crate) use grid::{Grid, Tile};
pub(crate) use operand::Operand;
pub(crate) use tape::Tape;
