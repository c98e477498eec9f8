//! How a device's memory is allocated and reached from the host.

use std::sync::{Mutex, PoisonError};

use crate::error::{check_aligned, check_range};
use crate::{Block, Buffer, BufferStorage, DataType, Error, Result};

/// Allocates a device's memory, and copies bytes to and from it.
///
/// The trait is safe to implement: no caller's soundness may rest on what it does.
///
/// ```
/// use nd4j_buffer::{HostMemoryStrategy, MemoryStrategy};
///
/// let memory = HostMemoryStrategy.alloc(4)?;
/// HostMemoryStrategy.copy_from_host(&memory, 1, &[7, 8])?;
/// let mut bytes = [9; 4];
/// HostMemoryStrategy.copy_to_host(&memory, 0, &mut bytes)?;
/// assert_eq!(bytes, [0, 7, 8, 0]);
/// # Ok::<(), nd4j_buffer::Error>(())
/// ```
pub trait MemoryStrategy {
    /// A handle to untyped memory. It is written through `&`, and dropping it frees the memory.
    #[doc(alias = "free")]
    type Memory: Send + Sync + 'static;

    /// Allocates `bytes`, which may be 0. Their values are unspecified.
    ///
    /// # Errors
    /// [`Error::out_of_memory`] or [`Error::device`].
    fn alloc(&self, bytes: usize) -> Result<Self::Memory>;

    /// Copies `bytes` into `memory`, from its byte `offset` on.
    ///
    /// # Errors
    /// [`Error::out_of_bounds`] or [`Error::device`].
    fn copy_from_host(&self, memory: &Self::Memory, offset: usize, bytes: &[u8]) -> Result<()>;

    /// Fills `bytes` from `memory`, from its byte `offset` on.
    ///
    /// # Errors
    /// [`Error::out_of_bounds`] or [`Error::device`].
    #[doc(alias = "copyToHost")]
    fn copy_to_host(&self, memory: &Self::Memory, offset: usize, bytes: &mut [u8]) -> Result<()>;
}

/// The host's [`MemoryStrategy`]: it allocates as [`Block::uninit`] does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct HostMemoryStrategy;

/// Host memory that safe code can copy to and from: an exclusive [`Block`], aligned for every
/// element type, whose unwritten bytes read as zero.
#[derive(Debug)]
pub struct HostMemory {
    block: Block,
    /// Whether the bytes are initialised. Its lock guards them too.
    initialised: Mutex<bool>,
}

impl HostMemory {
    /// Uses a buffer's bytes, which lets a strategy bring its own allocator. They are copied only if
    /// they are shared or read-only.
    ///
    /// # Errors
    /// If the buffer is constant, if it is not aligned for every element type (8 bytes are
    /// enough), or if the memory for a copy cannot be had.
    #[track_caller]
    pub fn from_buffer(buffer: Buffer<u8>) -> Result<Self> {
        const OP: &str = "HostMemory::from_buffer";
        if buffer.is_constant() {
            return Err(Error::Constant { op: OP });
        }
        let usable = buffer.block().is_exclusive() && !buffer.is_empty();
        let block =
            if usable { buffer } else { Buffer::from_slice(buffer.as_slice())? }.into_block();
        check_aligned(OP, block.as_ptr().addr() as u64, DataType::Complex64.align())?;
        Ok(Self { block, initialised: Mutex::new(true) })
    }

    /// The number of bytes.
    #[inline]
    pub fn len(&self) -> usize {
        self.block.len()
    }

    /// Whether there are no bytes.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.block.is_empty()
    }

    /// The block, which is uninitialised if it was freshly allocated and no copy has touched it.
    #[inline]
    pub fn into_block(self) -> Block {
        self.block
    }

    /// Runs `copy` on the address of `count` bytes from `offset`, under the lock. Every byte is
    /// initialised first, unless `copy` `overwrites` them all.
    fn access(
        &self,
        op: &'static str,
        (offset, count): (usize, usize),
        overwrites: bool,
        copy: impl FnOnce(*mut u8),
    ) -> Result<()> {
        check_range(op, offset, count, self.len())?;
        let mut initialised = self.initialised.lock().unwrap_or_else(PoisonError::into_inner);
        if !(*initialised || overwrites && count == self.len()) {
            // SAFETY: the block is exclusive and we hold its lock.
            unsafe { self.block.as_ptr().write_bytes(0, self.len()) };
        }
        copy(self.block.as_ptr().wrapping_add(offset));
        *initialised = true;
        Ok(())
    }
}

impl MemoryStrategy for HostMemoryStrategy {
    type Memory = HostMemory;

    #[inline]
    #[track_caller]
    fn alloc(&self, bytes: usize) -> Result<HostMemory> {
        Ok(HostMemory { block: Block::uninit(bytes)?, initialised: Mutex::new(false) })
    }

    fn copy_from_host(&self, memory: &HostMemory, offset: usize, bytes: &[u8]) -> Result<()> {
        memory.access("copy_from_host", (offset, bytes.len()), true, |start| {
            // SAFETY: `access` checked the range and holds the lock; no slice of the block exists.
            unsafe { start.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) }
        })
    }

    fn copy_to_host(&self, memory: &HostMemory, offset: usize, bytes: &mut [u8]) -> Result<()> {
        memory.access("copy_to_host", (offset, bytes.len()), false, |start| {
            // SAFETY: as above, and `access` has initialised the bytes.
            unsafe { start.copy_to_nonoverlapping(bytes.as_mut_ptr(), bytes.len()) }
        })
    }
}
