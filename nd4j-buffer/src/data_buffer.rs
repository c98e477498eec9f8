//! Buffers whose element type is known at run time.

use crate::{Block, Buffer, DataType, Element, Error, Result, with_element};

/// A run of elements whose type is known at run time.
#[derive(Clone, Debug)]
pub struct DataBuffer {
    /// Holds initialised, aligned, valid elements of `dtype`.
    pub(crate) block: Block,
    dtype: DataType,
    pub(crate) constant: bool,
}

impl DataBuffer {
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
    /// If the elements are not of type `T`.
    pub fn into_typed<T: Element>(self) -> Result<Buffer<T>> {
        if self.dtype != T::DTYPE {
            let (expected, found) = (T::DTYPE, self.dtype);
            return Err(Error::TypeMismatch { op: "into_typed", expected, found });
        }
        Ok(Buffer(self, std::marker::PhantomData))
    }

    /// Converts every element by [`Element::cast`]. To its own type, this copies nothing.
    ///
    /// # Errors
    /// If the memory cannot be had.
    pub fn cast(&self, dtype: DataType) -> Result<DataBuffer> {
        if dtype == self.dtype {
            return Ok(Self { constant: false, ..self.clone() });
        }
        with_element!(self.dtype, T => {
            let source = self.clone().into_typed::<T>()?;
            let source = source.as_slice();
            with_element!(dtype, U => {
                Ok(Buffer::from_fn(source.len(), |i| source[i].cast::<U>())?.into())
            })
        })
    }
}

impl<T: Element> From<Buffer<T>> for DataBuffer {
    #[inline]
    fn from(buffer: Buffer<T>) -> Self {
        buffer.0
    }
}
