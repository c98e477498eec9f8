//! Buffers whose element type is known at compile time.

use std::marker::PhantomData;
use std::slice;

use crate::{Block, DataBuffer, Element, Result};

/// A run of elements of type `T`.
#[derive(Clone, Debug)]
pub struct Buffer<T>(pub(crate) DataBuffer, pub(crate) PhantomData<T>);

impl<T: Element> Buffer<T> {
    /// Adopts a vector, without copying.
    pub fn from_vec(vec: Vec<T>) -> Self {
        // SAFETY: a vector's elements are aligned and valid, and the block is new.
        unsafe { Self::from_block(Block::from_vec(vec)) }
    }

    /// Copies a slice.
    ///
    /// # Errors
    /// If the memory cannot be had.
    pub fn from_slice(values: &[T]) -> Result<Self> {
        Self::from_fn(values.len(), |i| values[i])
    }

    /// Makes element `i` by calling `element(i)`, in order.
    ///
    /// # Errors
    /// If the byte size overflows or the memory cannot be had.
    pub fn from_fn(len: usize, mut element: impl FnMut(usize) -> T) -> Result<Self> {
        let block = Block::uninit(T::DTYPE.byte_len(len)?)?;
        let start = block.as_ptr().cast::<T>();
        for i in 0..len {
            let value = element(i);
            // SAFETY: the new block is aligned, and has room for `len` elements.
            unsafe { start.add(i).write(value) };
        }
        // SAFETY: every element has been written.
        Ok(unsafe { Self::from_block(block) })
    }

    /// Makes `len` zeros.
    ///
    /// # Errors
    /// If the byte size overflows or the memory cannot be had.
    pub fn zeros(len: usize) -> Result<Self> {
        let block = Block::zeroed(T::DTYPE.byte_len(len)?)?;
        // SAFETY: the new block is aligned, and zero bytes are a value of every element type.
        Ok(unsafe { Self::from_block(block) })
    }

    /// Takes a block as elements of `T`, without copying.
    ///
    /// # Safety
    /// As for [`DataBuffer::from_block`].
    #[inline]
    pub unsafe fn from_block(block: Block) -> Self {
        // SAFETY: the caller makes the same promise.
        Self(unsafe { DataBuffer::from_block(block, T::DTYPE) }, PhantomData)
    }

    /// The block that the elements fill. That of a constant buffer is never exclusive.
    #[inline]
    pub fn into_block(self) -> Block {
        self.0.into_block()
    }

    /// The elements as a vector: the very one that was adopted if nothing shares it, or else a copy.
    pub fn into_vec(self) -> Vec<T> {
        // SAFETY: the block holds valid elements of `T`, and is unchanged if it comes back.
        unsafe {
            let block = self.0.block;
            block.try_into_vec().unwrap_or_else(|block| Self::from_block(block).as_slice().to_vec())
        }
    }

    /// The elements.
    #[inline]
    pub fn as_slice(&self) -> &[T] {
        // SAFETY: the block holds `len` valid elements, and only an exclusive borrow writes them.
        unsafe { slice::from_raw_parts(self.0.block.as_ptr().cast(), self.len()) }
    }

    /// The number of elements.
    #[inline]
    pub fn len(&self) -> usize {
        self.0.block.len() / size_of::<T>()
    }

    /// Whether there are no elements.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}
