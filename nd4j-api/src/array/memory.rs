//! Moving an array to other memory: out of a workspace, or into a buffer that is given.

use nd4j_buffer::{Block, Buffer, Element, MemoryWorkspace};

use super::{INDArray, NdArray};
use crate::backend::Storage;
use crate::error::ResultExt;
use crate::untyped::Owned;
use crate::{Backend, NDArrayFactory, Result};

impl<T: Element, B: Backend> NdArray<T, B> {
    /// Whether the elements are in the memory of a [`MemoryWorkspace`].
    #[doc(alias = "isAttached")]
    pub fn is_attached(&self) -> bool {
        matches!(self.owned().storage(), Storage::Host(block) if block.is_attached())
    }

    /// The same elements outside any workspace: a copy if the array is attached, or else a clone.
    ///
    /// ```
    /// # use nd4j_api::doctest::*;
    /// let workspace = nd4j_api::buffer::MemoryWorkspace::new("step");
    /// let kept = workspace.scope(|| (array![1.0, 2.0] * 2.0).detach())?;
    /// assert_eq!((kept.is_attached(), kept.sum()), (false, 6.0));
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// Memory ran out.
    pub fn detach(&self) -> Result<Self> {
        self.moved(Block::detach).within("detach")
    }

    /// As [`detach`](Self::detach), but into the workspace that encloses the current one, if any does.
    ///
    /// # Errors
    /// Memory ran out.
    pub fn leverage(&self) -> Result<Self> {
        self.moved(Block::leverage).within("leverage")
    }

    /// As [`detach`](Self::detach), but into `workspace`.
    ///
    /// # Errors
    /// The array is on the host and no scope of `workspace` is open, or memory ran out.
    #[doc(alias = "leverageTo")]
    pub fn leverage_to(&self, workspace: &MemoryWorkspace) -> Result<Self> {
        self.moved(|block| block.leverage_to(workspace)).within("leverage_to")
    }

    fn moved(&self, copy: impl FnOnce(&Block) -> nd4j_buffer::Result<Block>) -> Result<Self> {
        let Storage::Host(block) = self.owned().storage() else { return Ok(self.clone()) };
        // SAFETY: each caller's `copy` gives the same bytes, in a block that is aligned for them.
        let owned = unsafe { Owned::from_block(copy(block)?, T::DTYPE, self.layout().clone()) };
        Ok(Self::new(owned, self.backend().clone()))
    }

    /// Replaces the elements by those of `buffer`, in row-major order: the inverse of
    /// [`into_buffer`](Self::into_buffer). On the host nothing is copied.
    ///
    /// # Errors
    /// The buffer holds another number of elements.
    #[doc(alias = "setData")]
    pub fn set_data(&mut self, buffer: Buffer<T>) -> Result<()> {
        let layout = super::view::exact_layout("set_data", self.shape(), buffer.len())?;
        *self = self.backend().from_buffer(buffer, layout).within("set_data")?;
        Ok(())
    }
}
