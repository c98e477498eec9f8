//! Buffers whose element type is known at run time.

use std::slice;

use crate::error::check_type;
use crate::pool::Fill;
use crate::{
    AsDataView, Block, Buffer, BufferRead, DataType, DataView, DataViewMut, Element, Error, Result,
    workspace,
};

/// A run of elements whose type is known at run time.
///
/// A clone shares the memory until one of the two is written. Most methods belong to
/// [`BufferRead`], [`BufferWrite`](crate::BufferWrite) and [`BufferStorage`](crate::BufferStorage).
///
/// ```
/// use nd4j_buffer::prelude::*;
///
/// let mut buffer = DataBuffer::zeros("u64".parse()?, 2)?;
/// buffer.put(1, (1_u64 << 63) + 1)?;
/// assert_eq!(buffer.cast(DataType::I64)?, [0, i64::MIN + 1]);
/// assert_eq!(buffer.into_typed::<u64>()?[1], (1 << 63) + 1);
/// # Ok::<(), nd4j_buffer::Error>(())
/// ```
#[derive(Clone)]
#[doc(alias = "BaseDataBuffer")]
pub struct DataBuffer {
    /// Holds initialised, aligned, valid elements of `dtype`.
    pub(crate) block: Block,
    dtype: DataType,
    pub(crate) constant: bool,
}

impl DataBuffer {
    /// Makes `len` zeros.
    ///
    /// # Errors
    /// If the byte size overflows or the memory cannot be had.
    #[doc(alias = "create")]
    #[track_caller]
    pub fn zeros(dtype: DataType, len: usize) -> Result<Self> {
        let block = Block::for_elements(dtype, len, Fill::Zero)?;
        // SAFETY: the new block is aligned, and zero bytes are a value of every element type.
        Ok(unsafe { Self::from_block(block, dtype) })
    }

    /// Takes a block as elements of `dtype`, without copying.
    ///
    /// # Safety
    /// The block is aligned for `dtype` and filled with valid values of it, and no other handle is
    /// used to write to it.
    #[inline]
    pub unsafe fn from_block(block: Block, dtype: DataType) -> Self {
        Self { block, dtype, constant: false }
    }

    /// The block that the elements fill. That of a constant buffer is never exclusive.
    #[inline]
    pub fn into_block(self) -> Block {
        if self.constant {
            self.block.freeze();
        }
        self.block
    }

    /// The type of the elements.
    #[inline]
    pub fn dtype(&self) -> DataType {
        self.dtype
    }

    /// The number of elements.
    #[inline]
    pub fn len(&self) -> usize {
        self.block.len() / self.dtype.size()
    }

    /// Whether there are no elements.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Fixes the element type, without copying.
    ///
    /// # Errors
    /// If the elements are not of type `T`. Call it on a clone to keep the buffer in that case.
    pub fn into_typed<T: Element>(self) -> Result<Buffer<T>> {
        check_type("into_typed", T::DTYPE, self.dtype)?;
        Ok(Buffer::wrap(self))
    }

    /// Converts every element by [`Element::cast`]. To its own type, this is a clone.
    ///
    /// # Errors
    /// If the memory cannot be had.
    #[doc(alias = "castTo")]
    #[track_caller]
    pub fn cast(&self, dtype: DataType) -> Result<DataBuffer> {
        if dtype == self.dtype { Ok(self.clone()) } else { self.dup_as(dtype) }
    }

    fn check_not_constant(&self, op: &'static str) -> Result<()> {
        if self.constant { Err(Error::Constant { op }) } else { Ok(()) }
    }

    /// All the elements, in memory that nothing else can read.
    #[track_caller]
    pub(crate) fn make_writable(&mut self, op: &'static str) -> Result<DataViewMut<'_>> {
        self.check_not_constant(op)?;
        if !self.block.is_exclusive() {
            if self.block.source().writes_through() {
                return Err(Error::Shared { op });
            }
            self.relocate(self.len())?;
        }
        // SAFETY: the block is exclusive, stays so while `self` is borrowed, and holds `dtype`.
        unsafe {
            let bytes = slice::from_raw_parts_mut(self.block.as_ptr(), self.block.len());
            Ok(DataViewMut::from_raw(bytes, self.dtype))
        }
    }

    #[track_caller]
    pub(crate) fn resize(&mut self, len: usize) -> Result<()> {
        self.check_not_constant("reallocate")?;
        if len == self.len() {
            Ok(())
        } else if self.block.source().writes_through() {
            Err(Error::NotResizable { len: self.len(), requested: len })
        } else {
            self.relocate(len)
        }
    }

    /// Moves to a new block of `len` elements.
    #[track_caller]
    fn relocate(&mut self, len: usize) -> Result<()> {
        // Merely being written within a scope must not tie a long-lived buffer to its workspace.
        let _outside = (!self.block.is_attached()).then(workspace::leave_all);
        let block = Block::for_elements(self.dtype, len, Fill::Uninit)?;
        let kept = block.len().min(self.block.len());
        // SAFETY: both blocks hold `kept` bytes, and zeros, which are valid, fill the new one.
        unsafe {
            block.as_ptr().copy_from_nonoverlapping(self.block.as_ptr(), kept);
            block.as_ptr().add(kept).write_bytes(0, block.len() - kept);
        }
        self.block = block;
        Ok(())
    }
}

impl AsDataView for DataBuffer {
    fn as_data_view(&self) -> DataView<'_> {
        // SAFETY: the block holds valid elements, and is written only when borrowed exclusively.
        unsafe {
            DataView::from_raw(
                slice::from_raw_parts(self.block.as_ptr(), self.block.len()),
                self.dtype,
            )
        }
    }
}

impl<T: Element> From<Buffer<T>> for DataBuffer {
    #[inline]
    fn from(buffer: Buffer<T>) -> Self {
        buffer.data
    }
}

impl<T: Element> From<Vec<T>> for DataBuffer {
    /// Adopts the vector, without copying.
    #[track_caller]
    fn from(vec: Vec<T>) -> Self {
        Buffer::from_vec(vec).data
    }
}
