//! Untyped, reference-counted host memory.

mod header;
mod origin;

use std::fmt;
use std::mem::ManuallyDrop;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::{Ordering, fence};

use self::header::{HANDLE, READ_ONLY};
pub(crate) use self::header::{Header, Home};
pub use self::origin::Source;
use crate::external::External;
use crate::instrumentation::{self, Record};
use crate::pool::{self, Chunk, Fill, UNLISTED, cache};
use crate::workspace::{self, Cycle};
use crate::{Access, DataType, Element, Error, Result, with_element};

/// A shared handle to untyped host memory, one pointer wide.
///
/// This is the layer for those who build containers; most code wants a [`Buffer`](crate::Buffer).
/// A block's address never changes, and a clone shares it. It offers only a raw pointer, on one
/// condition: write through it only while [`is_exclusive`](Self::is_exclusive) holds.
///
/// ```
/// use nd4j_buffer::Block;
///
/// let block = Block::zeroed(100)?;
/// let other = block.clone();
/// assert_eq!(block.as_ptr(), other.as_ptr());
/// assert!(!block.is_exclusive());
/// drop(other);
/// assert!(block.is_exclusive());
/// # Ok::<(), nd4j_buffer::Error>(())
/// ```
#[repr(transparent)]
pub struct Block(NonNull<Header>);

// SAFETY: while a header is shared only its atomic state changes, and whatever owns the payload
// is `Send` and `Sync`.
unsafe impl Send for Block {}
// SAFETY: as for `Send`.
unsafe impl Sync for Block {}

// A panic cannot leave a header half changed, and a handle never lends out its owner.
impl UnwindSafe for Block {}
impl RefUnwindSafe for Block {}

impl Block {
    /// The alignment, in bytes, of the blocks that this crate allocates.
    pub const ALIGN: usize = 64;

    /// Allocates `bytes` without initialising them: from the current workspace if one is open, and
    /// otherwise from the [pool].
    ///
    /// # Errors
    /// If the memory cannot be had, or the workspace is full and may not spill.
    #[inline]
    #[track_caller]
    pub fn uninit(bytes: usize) -> Result<Block> {
        if !(workspace::any_current() | instrumentation::is_on())
            && let Some(chunk) = cache::take_tiny(bytes)
        {
            return Ok(Self::from_chunk(chunk, bytes));
        }
        // Returning the call's own result would force the fast path's through memory too.
        #[allow(clippy::needless_question_mark)]
        Ok(Self::allocate(bytes, Fill::Uninit, None)?)
    }

    /// Allocates `bytes` of zeros, where [`uninit`](Self::uninit) would.
    ///
    /// # Errors
    /// As for [`uninit`](Self::uninit).
    #[track_caller]
    pub fn zeroed(bytes: usize) -> Result<Block> {
        Self::allocate(bytes, Fill::Zero, None)
    }

    /// Allocates room for `len` elements.
    #[track_caller]
    pub(crate) fn for_elements(dtype: DataType, len: usize, fill: Fill) -> Result<Block> {
        Self::allocate(dtype.byte_len(len)?, fill, Some(dtype))
    }

    #[cold]
    #[track_caller]
    fn allocate(bytes: usize, fill: Fill, dtype: Option<DataType>) -> Result<Block> {
        let block =
            workspace::allocate(bytes, fill).unwrap_or_else(|| Self::pooled(bytes, fill))?;
        Ok(block.announce(dtype))
    }

    /// A block straight from the pool, unknown to workspaces and instrumentation.
    pub(crate) fn pooled(bytes: usize, fill: Fill) -> Result<Block> {
        Ok(Self::from_chunk(pool::take(bytes, fill)?, bytes))
    }

    #[inline]
    fn from_chunk(mut chunk: Chunk, bytes: usize) -> Block {
        chunk.header().len = bytes;
        chunk.confine(bytes);
        Block(chunk.into_raw())
    }

    #[track_caller]
    pub(crate) fn from_vec<T: Element>(vec: Vec<T>) -> Block {
        let mut vec = ManuallyDrop::new(vec);
        let home = Home::Vec { dtype: T::DTYPE, capacity: vec.capacity() };
        let bytes = size_of_val(vec.as_slice());
        Self::boxed(Header::new(vec.as_mut_ptr().cast(), bytes, home), T::DTYPE)
    }

    /// A block of `bytes` at `data`, which `owner` keeps alive.
    #[track_caller]
    pub(crate) fn external(
        data: NonNull<u8>,
        bytes: usize,
        dtype: DataType,
        owner: External,
    ) -> Block {
        let read_only = owner.access == Access::ReadOnly;
        let block =
            Self::boxed(Header::new(data.as_ptr(), bytes, Home::External(owner.into())), dtype);
        if read_only {
            block.freeze();
        }
        block
    }

    #[track_caller]
    fn boxed(header: Header, dtype: DataType) -> Block {
        Block(Box::leak(Box::new(header)).into()).announce(Some(dtype))
    }

    /// Makes a block of `cycle` at `place`, or in a pooled block of its own if there is no place.
    ///
    /// # Safety
    /// `place` is aligned for a header, and starts room for one and `bytes` in the cycle's arena that
    /// nothing else uses.
    pub(crate) unsafe fn attached(
        cycle: &Arc<Cycle>,
        place: Option<NonNull<u8>>,
        bytes: usize,
        fill: Fill,
    ) -> Result<Block> {
        // SAFETY: the caller's place, like the pooled payload, is ours and has room for both parts.
        unsafe {
            let header = match place {
                Some(place) => place.cast::<Header>(),
                None => {
                    let host = pool::take(bytes.saturating_add(size_of::<Header>()), fill);
                    host.map_err(|_| Error::out_of_memory(bytes))?.into_raw().add(1)
                }
            };
            let data = header.add(1).cast::<u8>();
            if fill == Fill::Zero && place.is_some() {
                data.write_bytes(0, bytes);
            }
            let home = Home::Workspace { cycle: Arc::clone(cycle), spilled: place.is_none() };
            header.write(Header::new(data.as_ptr(), bytes, home));
            Ok(Block(header))
        }
    }

    /// Tells the instrumentation, if it is on, of a block that has just been made.
    #[track_caller]
    fn announce(mut self, dtype: Option<DataType>) -> Block {
        if instrumentation::is_on()
            && let Some(record) = Record::open(&self, dtype)
        {
            if let Some(cycle) = self.cycle() {
                cycle.watch(&record);
            }
            // SAFETY: a new block has no other handle.
            let header = unsafe { self.0.as_mut() };
            header.record = Some(record);
            header.list = UNLISTED;
        }
        self
    }

    /// Hands back the vector that was adopted, if it is one of `T` and this is its only handle.
    ///
    /// # Safety
    /// The block holds valid values of `T`.
    pub(crate) unsafe fn try_into_vec<T: Element>(self) -> Result<Vec<T>, Block> {
        match self.header().home {
            Home::Vec { dtype, capacity } if dtype == T::DTYPE && self.is_sole() => {
                // SAFETY: a vector's header is boxed, and its only handle is given up here.
                let header = unsafe { Box::from_raw(ManuallyDrop::new(self).0.as_ptr()) };
                let len = header.len / size_of::<T>();
                // SAFETY: these are the parts of a `Vec<T>`, whose values the caller vouches for.
                Ok(unsafe { Vec::from_raw_parts(header.data.cast(), len, capacity) })
            }
            _ => Err(self),
        }
    }

    #[inline]
    fn header(&self) -> &Header {
        // SAFETY: a handle keeps its header alive.
        unsafe { self.0.as_ref() }
    }

    /// The address of the first byte. It is never null.
    #[inline]
    pub fn as_ptr(&self) -> *mut u8 {
        self.header().data
    }

    /// The number of bytes that were asked for.
    #[inline]
    pub fn len(&self) -> usize {
        self.header().len
    }

    /// Whether the block has no bytes.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether this is the only handle and the memory may be written.
    #[inline]
    pub fn is_exclusive(&self) -> bool {
        self.header().state.load(Ordering::Acquire) == HANDLE
    }

    fn is_sole(&self) -> bool {
        self.header().state.load(Ordering::Acquire) & !READ_ONLY == HANDLE
    }

    /// Keeps the block from ever being exclusive again.
    pub(crate) fn freeze(&self) {
        self.header().state.fetch_or(READ_ONLY, Ordering::Relaxed);
    }

    /// Gives up one handle, and with the last one the memory.
    ///
    /// # Safety
    /// The caller owns a handle to `header`, and does not use it again.
    #[inline(never)]
    unsafe fn release(header: NonNull<Header>) {
        // SAFETY: the caller's handle keeps the header alive until the count falls.
        let state = unsafe { &(*header.as_ptr()).state };
        if state.load(Ordering::Acquire) >= 2 * HANDLE {
            if state.fetch_sub(HANDLE, Ordering::Release) >= 2 * HANDLE {
                return;
            }
            fence(Ordering::Acquire);
        }
        // SAFETY: that was the last handle, so the header is ours alone.
        let last = unsafe { &mut *header.as_ptr() };
        let _logs_destruction = last.record.take();
        match last.home {
            Home::Pool { .. } => {
                *last.state.get_mut() = HANDLE;
                // SAFETY: the header is a pool's, has no handle, and is as it was when taken.
                pool::give(unsafe { Chunk::from_raw(header) });
            }
            Home::Workspace { spilled, .. } => {
                // SAFETY: the header is moved out once, before dropping it lets the arena be reused.
                drop(unsafe { header.read() });
                if spilled {
                    // SAFETY: `attached` put this header right after that of a chunk.
                    pool::give(unsafe { Chunk::from_raw(header.sub(1)) });
                }
            }
            // SAFETY: the header of external memory is boxed.
            Home::External(_) => drop(unsafe { Box::from_raw(header.as_ptr()) }),
            Home::Vec { dtype, capacity } => {
                // SAFETY: a vector's header is boxed.
                let data = unsafe { Box::from_raw(header.as_ptr()) }.data;
                with_element!(dtype, T => {
                    // SAFETY: these are the parts of a `Vec<T>`; with length 0 no value is read.
                    drop(unsafe { Vec::<T>::from_raw_parts(data.cast(), 0, capacity) });
                });
            }
        }
    }
}

impl Clone for Block {
    #[inline]
    fn clone(&self) -> Self {
        // Only leaked handles can count this high. Wrapping round would free memory in use.
        if self.header().state.fetch_add(HANDLE, Ordering::Relaxed) > isize::MAX as usize {
            std::process::abort();
        }
        Block(self.0)
    }
}

impl Drop for Block {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: an exclusive block has no other handle, and this one is not used again.
        unsafe {
            if !(self.is_exclusive() && cache::try_keep(self.0)) {
                Self::release(self.0);
            }
        }
    }
}

impl fmt::Debug for Block {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Block").field("address", &self.as_ptr()).field("len", &self.len()).finish()
    }
}
