//! Where a block's memory came from, and moving its contents between workspaces.

use super::{Block, Home};
use crate::external::External;
use crate::workspace::Cycle;
use crate::{Access, Error, MemoryWorkspace, Result};

/// Where a block's memory came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "AllocationMode")]
#[non_exhaustive]
pub enum Source {
    /// The [pool](crate::pool).
    Pool,
    /// The arena of a [`MemoryWorkspace`].
    Workspace,
    /// The pool, on behalf of a workspace whose arena was full.
    Spill,
    /// An adopted `Vec`.
    Vec,
    /// A foreign owner.
    Foreign(Access),
    /// A mapped file.
    File(Access),
}

impl Source {
    /// Whether someone else expects to see what is written, so that a copy will not do.
    pub fn writes_through(self) -> bool {
        matches!(self, Self::Foreign(Access::ReadWrite) | Self::File(Access::ReadWrite))
    }
}

impl Block {
    /// Where the memory came from.
    pub fn source(&self) -> Source {
        match &self.header().home {
            Home::Pool { .. } => Source::Pool,
            Home::Workspace { spilled: false, .. } => Source::Workspace,
            Home::Workspace { spilled: true, .. } => Source::Spill,
            Home::Vec { .. } => Source::Vec,
            Home::External(external) => external.source(),
        }
    }

    pub(crate) fn cycle(&self) -> Option<&Cycle> {
        match &self.header().home {
            Home::Workspace { cycle, .. } => Some(cycle),
            _ => None,
        }
    }

    fn owner(&self) -> Option<&External> {
        match &self.header().home {
            Home::External(external) => Some(external),
            _ => None,
        }
    }

    /// Whether the block was made in a workspace.
    pub fn is_attached(&self) -> bool {
        self.cycle().is_some()
    }

    /// Whether the block is not attached, or the very scope that made it is still open.
    pub fn is_in_scope(&self) -> bool {
        self.cycle().is_none_or(Cycle::is_open)
    }

    /// Waits until what was written to a mapped file has reached its storage.
    ///
    /// # Errors
    /// If the block is not a file mapped for writing, or the system reports a failure.
    pub fn sync_to_file(&self) -> Result<()> {
        let map = self.owner().and_then(External::writable_map).ok_or(Error::NotMapped)?;
        map.flush().map_err(|source| Error::Io { op: "sync_to_file", source })
    }

    /// The same bytes outside every workspace: a copy if the block is attached, or else a clone.
    ///
    /// # Errors
    /// If the memory cannot be had.
    #[track_caller]
    pub fn detach(&self) -> Result<Block> {
        let _outside = crate::workspace::leave_all();
        self.copy_if_attached()
    }

    /// The same bytes in the workspace that encloses the current one, or in the pool if none does:
    /// a copy if the block is attached, or else a clone.
    ///
    /// # Errors
    /// As for [`uninit`](Self::uninit).
    #[track_caller]
    pub fn leverage(&self) -> Result<Block> {
        let _enclosing = crate::workspace::leave_current();
        self.copy_if_attached()
    }

    /// The same bytes in `workspace`: a copy if the block is attached, or else a clone.
    ///
    /// # Errors
    /// If no scope of `workspace` is open, and as for [`uninit`](Self::uninit).
    pub fn leverage_to(&self, workspace: &MemoryWorkspace) -> Result<Block> {
        if !workspace.is_open() {
            return Err(Error::WorkspaceClosed { id: workspace.id().into() });
        }
        workspace.scope(|| self.copy_if_attached())
    }

    #[track_caller]
    fn copy_if_attached(&self) -> Result<Block> {
        if !self.is_attached() {
            return Ok(self.clone());
        }
        let copy = Block::uninit(self.len())?;
        // SAFETY: the blocks are distinct and equally long. A raw copy may move uninitialised bytes.
        unsafe { copy.as_ptr().copy_from_nonoverlapping(self.as_ptr(), self.len()) };
        Ok(copy)
    }
}
