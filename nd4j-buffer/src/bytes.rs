//! Making buffers from raw bytes of either order.

use std::io::{self, Read};
use std::slice;

use crate::error::check_values;
use crate::pool::Fill;
use crate::{Block, Buffer, DataBuffer, DataType, Element, Error, Result};

/// The bytes that are read or written at a time: few enough to stay in cache between the passes over
/// them, and a multiple of every element's size.
pub(crate) const PIECE: usize = 256 << 10;

/// The order of the bytes within a number. Each part of a complex number is ordered by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Endian {
    /// The least significant byte comes first.
    Little,
    /// The most significant byte comes first, as in Java.
    Big,
}

impl Endian {
    /// This machine's order.
    pub const NATIVE: Endian = if cfg!(target_endian = "big") { Self::Big } else { Self::Little };

    /// Turns elements of `dtype` from this order to the native one, or back.
    pub(crate) fn reorder(self, dtype: DataType, bytes: &mut [u8]) {
        macro_rules! swap {
            ($Word:ty) => {
                for word in bytes.as_chunks_mut().0 {
                    *word = <$Word>::from_le_bytes(*word).to_be_bytes();
                }
            };
        }
        match dtype.real().size() {
            _ if self == Self::NATIVE => {}
            2 => swap!(u16),
            4 => swap!(u32),
            8 => swap!(u64),
            _ => {}
        }
    }
}

impl DataBuffer {
    /// Copies elements out of `bytes`, which need not be aligned.
    ///
    /// ```
    /// use nd4j_buffer::prelude::*;
    ///
    /// let buffer = DataBuffer::from_bytes(&[1, 0, 0, 2], DataType::U16, Endian::Big)?;
    /// assert_eq!(buffer, [256, 2]);
    /// assert_eq!(buffer.to_bytes(Endian::Little)?, [0, 1, 2, 0]);
    /// # Ok::<(), nd4j_buffer::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the bytes end within an element, a `bool` is neither 0 nor 1, or the memory cannot be had.
    #[track_caller]
    pub fn from_bytes(bytes: &[u8], dtype: DataType, endian: Endian) -> Result<Self> {
        const OP: &str = "from_bytes";
        if !bytes.len().is_multiple_of(dtype.size()) {
            return Err(Error::PartialElement { op: OP, bytes: bytes.len(), dtype });
        }
        check_values(OP, dtype, bytes)?;
        let block = Block::for_elements(dtype, bytes.len() / dtype.size(), Fill::Uninit)?;
        // SAFETY: the new block is aligned and as long as `bytes`, whose values were checked.
        unsafe {
            block.as_ptr().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            endian.reorder(dtype, slice::from_raw_parts_mut(block.as_ptr(), bytes.len()));
            Ok(Self::from_block(block, dtype))
        }
    }

    /// Reads exactly `len` elements straight into a new buffer.
    ///
    /// The memory is reserved at once but touched only as input arrives, so a false `len` costs little.
    ///
    /// ```
    /// use nd4j_buffer::prelude::*;
    ///
    /// let mut input = &[0, 1, 0, 2, 9][..];
    /// assert_eq!(DataBuffer::read_from(&mut input, DataType::I16, 2, Endian::Big)?, [1, 2]);
    /// assert_eq!(input, [9]);
    /// # Ok::<(), nd4j_buffer::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the byte size overflows, the memory cannot be had, the reader fails or ends early, or a
    /// `bool` is neither 0 nor 1.
    #[track_caller]
    pub fn read_from(
        mut reader: impl Read,
        dtype: DataType,
        len: usize,
        endian: Endian,
    ) -> Result<Self> {
        read_from(&mut reader, dtype, len, endian)
    }
}

#[track_caller]
fn read_from(
    reader: &mut dyn Read,
    dtype: DataType,
    len: usize,
    endian: Endian,
) -> Result<DataBuffer> {
    const OP: &str = "read_from";
    let block = Block::for_elements(dtype, len, Fill::Uninit)?;
    for start in (0..block.len()).step_by(PIECE) {
        let count = PIECE.min(block.len() - start);
        // A reader may look at what it is given, so each piece is zeroed. That brings it into the
        // cache for the read, and adds no pass over memory.
        // SAFETY: the piece lies within the new block, and is initialised before it is borrowed.
        let piece = unsafe {
            block.as_ptr().add(start).write_bytes(0, count);
            slice::from_raw_parts_mut(block.as_ptr().add(start), count)
        };
        reader.read_exact(piece).map_err(|mut source| {
            if source.kind() == io::ErrorKind::UnexpectedEof {
                let text = format!("the input ends before {len} elements of {dtype}");
                source = io::Error::new(source.kind(), text);
            }
            Error::Io { op: OP, source }
        })?;
        endian.reorder(dtype, piece);
    }
    // SAFETY: the pieces cover the block, which is aligned; its values are checked before it is used.
    unsafe {
        check_values(OP, dtype, slice::from_raw_parts(block.as_ptr(), block.len()))?;
        Ok(DataBuffer::from_block(block, dtype))
    }
}

impl<T: Element> Buffer<T> {
    /// The typed form of [`DataBuffer::from_bytes`].
    ///
    /// # Errors
    /// As for [`DataBuffer::from_bytes`].
    #[track_caller]
    pub fn from_bytes(bytes: &[u8], endian: Endian) -> Result<Self> {
        DataBuffer::from_bytes(bytes, T::DTYPE, endian).map(Self::wrap)
    }

    /// The typed form of [`DataBuffer::read_from`].
    ///
    /// # Errors
    /// As for [`DataBuffer::read_from`].
    #[track_caller]
    pub fn read_from(reader: impl Read, len: usize, endian: Endian) -> Result<Self> {
        DataBuffer::read_from(reader, T::DTYPE, len, endian).map(Self::wrap)
    }
}
