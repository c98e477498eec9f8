//! What a device must supply to run arrays, and what it is handed.
//!
//! A backend allocates and copies memory ([`MemoryStrategy`]) and runs operations ([`Backend::run`]).
//! An operation is data, an [`Op`], whose shapes, types and strides have been checked. A backend
//! may decline any of them. A composite, such as softmax, is then lowered to simpler operations on
//! the same backend, and the [`Reference`] kernels do the rest on the host. So a new backend
//! starts complete, and replaces the operations that it can do better.

mod direct;
pub(crate) mod draw;
mod engine;
mod gather;
pub mod kernel;
mod map_op;
mod op;
mod operand;
mod program;
pub(crate) mod reference;
mod strict;
pub(crate) mod table;
mod window;

use std::fmt::Debug;

pub use draw::{Draw, Family, Law, Variates};
pub use engine::Sharing;
pub(crate) use engine::{Engine, Storage, Written, faulty};
pub(crate) use gather::gather;
pub use map_op::MapOp;
pub use nd4j_buffer::{HostMemory, HostMemoryStrategy, MemoryStrategy};
pub use op::{Op, OpKind, ReduceOp};
pub(crate) use operand::collected;
pub use operand::{Input, Output};
pub use program::{Program, Step, StepKind};
pub use reference::Reference;
pub(crate) use strict::is_strict;
pub use strict::strict;
pub use window::{PANEL, Window};

use crate::Result;
pub use crate::lowering::RowBlocks;

/// A value that names a device. Two values are equal when they name the same one.
///
/// With [`HostMemory`] as its memory it is a [`HostBackend`], whose operands are raw pointers.
/// Any other memory is opaque to the arrays, and is reached only through [`MemoryStrategy`].
pub trait Backend: MemoryStrategy + Clone + PartialEq + Debug + Send + Sync + 'static {
    /// Kernels that tiny arrays may call without building an [`Op`].
    const DIRECT: Option<kernel::Direct> = None;

    /// Whether [`Packed`](crate::ops::Packed) weights are kept, and handed to it, in panels.
    ///
    /// Their first axis is then two, `[⌈n / PANEL⌉, PANEL]`, with zeros after the last output. From the
    /// fastest on, the order in memory is a panel's outputs, the channels, the window's columns, its
    /// rows, and the panels.
    const TAKES_PANELS: bool = false;

    /// Runs or enqueues one operation, or declines it and leaves its output untouched.
    ///
    /// Host memory must not be used after this returns. Operations and copies take effect in the
    /// order of the calls.
    ///
    /// # Errors
    /// The device failed.
    fn run(&self, op: &Op<'_>) -> Result<Outcome>;

    /// Waits for everything enqueued.
    ///
    /// # Errors
    /// The device failed.
    fn synchronize(&self) -> Result<()> {
        Ok(())
    }

    /// Is handed each block of opaque memory that is allocated for an array. A backend that keeps
    /// `sharing` in the block can refuse a copy into it that would change the array's clones.
    fn watch_sharing(&self, _memory: &mut Self::Memory, _sharing: Sharing) {}
}

/// A backend whose arrays are in ordinary memory, and so offer indexing, slices and closures.
#[diagnostic::on_unimplemented(note = "move the array to the host first, with `to_backend`")]
pub trait HostBackend: Backend<Memory = HostMemory> {}

impl<B: Backend<Memory = HostMemory>> HostBackend for B {}

/// A backend's answer to an [`Op`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[must_use]
#[non_exhaustive]
pub enum Outcome {
    /// The whole output is written, or will be before anything reads it.
    Done,
    /// Nothing was done.
    Unsupported,
}

/// Implements [`MemoryStrategy`] for a [`HostBackend`] that takes its memory from the pool.
///
/// ```
/// use nd4j_api::backend::{Op, Outcome};
/// use nd4j_api::prelude::*;
///
/// #[derive(Clone, Debug, PartialEq)]
/// struct Idle;
///
/// nd4j_api::use_host_memory!(Idle);
///
/// impl Backend for Idle {
///     fn run(&self, _: &Op<'_>) -> Result<Outcome> {
///         Ok(Outcome::Unsupported)
///     }
/// }
///
/// // The reference kernel does what the backend declines, unless that is forbidden.
/// let a = Idle.from_vec(3, vec![1, 2, 3])?;
/// assert_eq!(a.expr().sum()?, 6);
/// assert!(nd4j_api::backend::strict(|| a.expr().sum()).is_err());
/// # Ok::<(), nd4j_api::Error>(())
/// ```
#[macro_export]
macro_rules! use_host_memory {
    ($backend:ty) => {
        const _: () = {
            use $crate::backend::{HostMemory, HostMemoryStrategy, MemoryStrategy};
            use $crate::buffer::Result;

            impl MemoryStrategy for $backend {
                type Memory = HostMemory;

                #[inline]
                fn alloc(&self, bytes: usize) -> Result<HostMemory> {
                    HostMemoryStrategy.alloc(bytes)
                }
                fn copy_from_host(
                    &self,
                    to: &HostMemory,
                    offset: usize,
                    bytes: &[u8],
                ) -> Result<()> {
                    HostMemoryStrategy.copy_from_host(to, offset, bytes)
                }
                fn copy_to_host(
                    &self,
                    from: &HostMemory,
                    offset: usize,
                    bytes: &mut [u8],
                ) -> Result<()> {
                    HostMemoryStrategy.copy_to_host(from, offset, bytes)
                }
            }
        };
    };
}
