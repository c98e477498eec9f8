//! The record that every handle to a block points at.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use crate::DataType;
use crate::external::External;
use crate::instrumentation::Record;
use crate::pool::{Chunk, UNLISTED};
use crate::workspace::Cycle;

/// The bit of [`Header::state`] that forbids writing.
pub(super) const READ_ONLY: usize = 1;
/// What each handle adds to [`Header::state`], and so the state of an exclusive block.
pub(super) const HANDLE: usize = 2;

/// One cache line. In memory of our own the payload follows it directly.
#[repr(C, align(64))]
pub(crate) struct Header {
    /// The count of handles and [`READ_ONLY`], in one word so that one load tests both.
    pub(super) state: AtomicUsize,
    pub(super) data: *mut u8,
    pub(crate) len: usize,
    /// The thread's free list that takes the block with no more ado, or [`UNLISTED`].
    pub(crate) list: usize,
    /// The rest of the free list, while the block is on one.
    pub(crate) next: Option<Chunk>,
    pub(crate) home: Home,
    /// Present if the block was made while instrumentation was on.
    pub(super) record: Option<Arc<Record>>,
}

const _: () = assert!(size_of::<Header>() == super::Block::ALIGN);

/// Where a block's memory goes back to.
pub(crate) enum Home {
    /// `capacity` bytes follow the header, which lies `padding` bytes into its allocation.
    Pool { padding: u32, capacity: usize },
    /// The payload is a vector's; the header is boxed.
    Vec { dtype: DataType, capacity: usize },
    /// The payload is a file's or a foreign owner's; the header is boxed.
    External(Box<External>),
    /// Header and payload lie in the cycle's arena or, if `spilled`, are the payload of a chunk.
    Workspace { cycle: Arc<Cycle>, spilled: bool },
}

impl Header {
    /// The header of a writable block with one handle.
    pub(crate) fn new(data: *mut u8, len: usize, home: Home) -> Self {
        let state = AtomicUsize::new(HANDLE);
        Self { state, data, len, list: UNLISTED, next: None, home, record: None }
    }
}
