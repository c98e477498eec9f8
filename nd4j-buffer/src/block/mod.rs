//! Untyped, reference-counted host memory.

mod header;

use std::fmt;
use std::mem::ManuallyDrop;
use std::ptr::NonNull;
use std::sync::atomic::{Ordering, fence};

use self::header::{HANDLE, READ_ONLY};
pub(crate) use self::header::{Header, Home};
use crate::pool::{self, Chunk, Fill, cache};
use crate::{Element, Result, with_element};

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

impl Block {
    /// The alignment, in bytes, of the blocks that this crate allocates.
    pub const ALIGN: usize = 64;

    /// Allocates `bytes` without initialising them: from the current workspace if one is open, and
    /// otherwise from the [pool].
    ///
    /// # Errors
    /// If the memory cannot be had.
    #[inline]
    pub fn uninit(bytes: usize) -> Result<Block> {
        match cache::take_tiny(bytes) {
            Some(chunk) => Ok(Self::from_chunk(chunk, bytes)),
            None => Ok(Self::allocate(bytes, Fill::Uninit)?),
        }
    }

    /// Allocates `bytes` of zeros, where [`uninit`](Self::uninit) would.
    ///
    /// # Errors
    /// If the memory cannot be had.
    pub fn zeroed(bytes: usize) -> Result<Block> {
        Self::allocate(bytes, Fill::Zero)
    }

    #[cold]
    fn allocate(bytes: usize, fill: Fill) -> Result<Block> {
        Ok(Self::from_chunk(pool::take(bytes, fill)?, bytes))
    }

    #[inline]
    fn from_chunk(mut chunk: Chunk, bytes: usize) -> Block {
        chunk.header().len = bytes;
        Block(chunk.into_raw())
    }

    pub(crate) fn from_vec<T: Element>(vec: Vec<T>) -> Block {
        let mut vec = ManuallyDrop::new(vec);
        let home = Home::Vec { dtype: T::DTYPE, capacity: vec.capacity() };
        let bytes = size_of_val(vec.as_slice());
        Block(Box::leak(Box::new(Header::new(vec.as_mut_ptr().cast(), bytes, home))).into())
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
        match last.home {
            Home::Pool { .. } => {
                *last.state.get_mut() = HANDLE;
                // SAFETY: the header is a pool's, has no handle, and is as it was when taken.
                pool::give(unsafe { Chunk::from_raw(header) });
            }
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
