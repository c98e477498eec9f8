#![doc = include_str!("../README.md")]
//!
//! Everything in `nd4j-cpu` is exported here too. This crate owns what moves between ranks, and keeps these
//! invariants:
//!
//! - Before data moves, the ranks agree that they are in the same call, with the same types and shapes, and
//!   that none has failed. Otherwise each gets the same error, so none is left waiting.
//! - What several ranks receive has the same bits on each.

mod average;
mod collectives;
mod communicator;
mod cores;
mod reduction;
mod sharded;
mod wire;

#[cfg(feature = "caffe")]
pub use caffe_blob;
pub use mpi;
#[cfg(feature = "autodiff")]
pub use nd4j_autodiff;
pub use nd4j_cpu::*;

pub use communicator::Communicator;
pub use reduction::Reduction;
pub use sharded::Sharded;

/// Arrays, communicators and sharded arrays: `use nd4j_mpi::prelude::*`.
pub mod prelude {
    pub use nd4j_cpu::prelude::*;

    pub use crate::{Communicator, Reduction, Sharded};
}
