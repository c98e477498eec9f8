//! Compiles a straight stretch of a program into a loop of machine code.
//!
//! [`meaning`] writes each step as operations on lanes, in a [`Body`]. [`allocate`] gives their values
//! registers, and [`x86`] encodes the result. Only that last knows an instruction set. The [`Code`] is
//! made executable once it is no longer writable.
//!
//! A loop gives the bits of the kernels that it replaces, so nothing is fused or reordered.

// Other architectures have no encoder.
#![cfg_attr(not(target_arch = "x86_64"), allow(unused))]

mod allocate;
mod body;
mod code;
mod meaning;
mod setting;
#[cfg(target_arch = "x86_64")]
mod x86;

pub(crate) use body::{Body, Pace};
pub(crate) use code::{Code, Cursor, Loop};
pub(crate) use meaning::{has_lanes, has_meaning};
pub use setting::{compiled_loops, set_compiled_loops};

use crate::level::{VectorLevel, by_level};

/// The bytes in a slot of a loop's frame, which holds a vector of any level.
const SLOT: usize = 64;

/// Adds a loop over a body to some code, and gives the number of slots in its frame.
type Encoder = fn(&Body, &mut Vec<u8>) -> usize;

/// Gathers the loops of one program.
pub(crate) struct Compiler {
    encode: Encoder,
    bytes: Vec<u8>,
    slots: usize,
}

impl Compiler {
    /// A compiler for `level`, if that has an encoder.
    pub(crate) fn new(level: VectorLevel) -> Option<Self> {
        let encode: Option<Encoder> =
            by_level!(level; None, Some(x86::encode::<false>), Some(x86::encode::<true>));
        Some(Self { encode: encode?, bytes: Vec::new(), slots: 0 })
    }

    pub(crate) fn add(&mut self, body: &Body) -> Loop {
        let start = self.bytes.len();
        self.slots = self.slots.max((self.encode)(body, &mut self.bytes));
        Loop { start }
    }

    /// `None` if the system refuses executable memory, or this process has its fill of it.
    pub(crate) fn finish(self) -> Option<Code> {
        Code::new(&self.bytes, self.slots * SLOT)
    }
}
