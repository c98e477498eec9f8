//! What only the owner of memory can ask or do.

use super::sealed::{self, Token};
use crate::{Block, BufferWrite, DataBuffer, MemoryWorkspace, Result, Source};

/// Constancy, resizing and workspaces, for [`Buffer`](crate::Buffer) and [`DataBuffer`]. The trait is
/// sealed.
///
/// ```
/// use nd4j_buffer::prelude::*;
///
/// let mut buffer = IntBuffer::from_slice(&[1, 2])?;
/// buffer.reallocate(3)?;
/// assert_eq!(buffer, [1, 2, 0]);
/// buffer.set_constant(true);
/// assert_eq!(buffer.put(0, 9).unwrap_err().to_string(), "put: the buffer is constant");
/// # Ok::<(), nd4j_buffer::Error>(())
/// ```
pub trait BufferStorage: BufferWrite + Clone + sealed::Own {
    /// This buffer, with its element type known only at run time.
    fn as_data_buffer(&self) -> &DataBuffer;

    /// The block that the elements fill.
    #[inline]
    fn block(&self) -> &Block {
        &self.as_data_buffer().block
    }

    /// Where the memory came from.
    #[doc(alias = "allocationMode")]
    fn source(&self) -> Source {
        self.block().source()
    }

    /// Whether writes are refused.
    #[doc(alias = "isConstant")]
    fn is_constant(&self) -> bool {
        self.as_data_buffer().constant
    }

    /// Refuses or allows writes through this buffer and its later clones.
    ///
    /// Read-only memory is never written: a buffer over it that is allowed to write takes a copy.
    #[doc(alias = "setConstant")]
    fn set_constant(&mut self, constant: bool) {
        self.erased(Token).constant = constant;
    }

    /// Changes the length, moving to new memory. Elements that fit are kept, and new ones are zero.
    ///
    /// # Errors
    /// If the buffer is constant or [writes through](Source::writes_through), the byte size
    /// overflows, or the memory cannot be had.
    #[track_caller]
    fn reallocate(&mut self, len: usize) -> Result<()> {
        self.erased(Token).resize(len)
    }

    /// Waits until what was written to a mapped file has reached its storage.
    ///
    /// # Errors
    /// If the buffer is not a file mapped for writing, or the system reports a failure.
    fn sync_to_file(&self) -> Result<()> {
        self.block().sync_to_file()
    }

    /// Whether the buffer was made in a workspace.
    #[doc(alias = "isAttached")]
    fn is_attached(&self) -> bool {
        self.block().is_attached()
    }

    /// Whether the buffer is not attached, or the very scope that made it is still open. It is valid
    /// either way.
    #[doc(alias = "isInScope")]
    fn is_in_scope(&self) -> bool {
        self.block().is_in_scope()
    }

    /// The name of the workspace that the buffer was made in.
    #[doc(alias = "getParentWorkspace")]
    fn workspace_id(&self) -> Option<&str> {
        self.block().cycle().map(|cycle| &*cycle.workspace)
    }

    /// The generation of its workspace that the buffer was made in.
    #[doc(alias = "getGenerationId")]
    fn generation_id(&self) -> Option<u64> {
        self.block().cycle().map(|cycle| cycle.generation)
    }

    /// The same elements outside every workspace: a copy if the buffer is attached, or else a clone.
    ///
    /// # Errors
    /// If the memory cannot be had.
    #[track_caller]
    fn detach(&self) -> Result<Self> {
        Ok(moved(self, self.block().detach()?))
    }

    /// The same elements in the workspace that encloses the current one, or outside if none does: a
    /// copy if the buffer is attached, or else a clone.
    ///
    /// ```
    /// use nd4j_buffer::prelude::*;
    ///
    /// let (epoch, step) = (MemoryWorkspace::new("epoch"), MemoryWorkspace::new("step"));
    /// epoch.scope(|| {
    ///     let loss = step.scope(|| DoubleBuffer::from_slice(&[0.25])?.leverage())?;
    ///     assert_eq!((loss[0], loss.workspace_id()), (0.25, Some("epoch")));
    ///     Ok::<(), nd4j_buffer::Error>(())
    /// })?;
    /// # Ok::<(), nd4j_buffer::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the memory cannot be had.
    #[track_caller]
    fn leverage(&self) -> Result<Self> {
        Ok(moved(self, self.block().leverage()?))
    }

    /// The same elements in `workspace`: a copy if the buffer is attached, or else a clone.
    ///
    /// # Errors
    /// If no scope of `workspace` is open, or the memory cannot be had.
    #[doc(alias = "leverageTo")]
    fn leverage_to(&self, workspace: &MemoryWorkspace) -> Result<Self> {
        Ok(moved(self, self.block().leverage_to(workspace)?))
    }
}

/// `buffer` over `block`, which holds the same bytes.
fn moved<B: BufferStorage>(buffer: &B, block: Block) -> B {
    let mut moved = buffer.clone();
    moved.erased(Token).block = block;
    moved
}
