//! Buffers over memory that is not ours: foreign owners and mapped files.

use std::fs::File;
use std::ptr::NonNull;
use std::slice;
use std::sync::Arc;

use memmap2::{MmapOptions, MmapRaw};

use crate::error::{check_aligned, check_values};
use crate::{Block, Buffer, DataBuffer, DataType, Element, Error, Result, Source};

/// Whether foreign or mapped memory may be written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Access {
    /// It is never written. The buffer starts out constant.
    ReadOnly,
    /// Writes to the buffer reach it.
    ReadWrite,
}

/// What keeps the memory alive.
pub(crate) struct External {
    owner: Owner,
    pub(crate) access: Access,
}

enum Owner {
    /// Not a `Box`, since moving one asserts that nothing else points into it.
    Foreign {
        _keep: Arc<dyn Send + Sync>,
    },
    File(MmapRaw),
}

impl External {
    pub(crate) fn source(&self) -> Source {
        match self.owner {
            Owner::Foreign { .. } => Source::Foreign(self.access),
            Owner::File(_) => Source::File(self.access),
        }
    }

    pub(crate) fn writable_map(&self) -> Option<&MmapRaw> {
        match (&self.owner, self.access) {
            (Owner::File(map), Access::ReadWrite) => Some(map),
            _ => None,
        }
    }

    /// # Safety
    /// `data` is aligned for `dtype` and starts `bytes` of its values, which last as long as the
    /// owner and are used as [`DataBuffer::from_foreign`] demands.
    #[track_caller]
    unsafe fn into_buffer(self, data: NonNull<u8>, bytes: usize, dtype: DataType) -> DataBuffer {
        let constant = self.access == Access::ReadOnly;
        // SAFETY: the caller vouches for the memory, and the block is new.
        let mut buffer =
            unsafe { DataBuffer::from_block(Block::external(data, bytes, dtype, self), dtype) };
        buffer.constant = constant;
        buffer
    }

    /// Checks the alignment and the values of the memory, then makes a buffer of it.
    ///
    /// # Safety
    /// As for [`DataBuffer::from_foreign`].
    #[track_caller]
    unsafe fn into_checked_buffer(
        self,
        op: &'static str,
        data: NonNull<u8>,
        bytes: usize,
        dtype: DataType,
    ) -> Result<DataBuffer> {
        check_aligned(op, data.addr().get() as u64, dtype.align())?;
        // SAFETY: the caller promises that the bytes are initialised, and nobody is writing them.
        check_values(op, dtype, unsafe { slice::from_raw_parts(data.as_ptr(), bytes) })?;
        // SAFETY: the checks add what the caller did not promise.
        Ok(unsafe { self.into_buffer(data, bytes, dtype) })
    }
}

impl DataBuffer {
    /// Uses `len` elements of foreign memory without copying them. `owner` is dropped, on any
    /// thread, when the memory is no longer needed, which after an error is at once.
    ///
    /// ```
    /// use std::ptr::NonNull;
    ///
    /// use nd4j_buffer::prelude::*;
    ///
    /// let mut words = vec![1_u32, 2, 3];
    /// let data = NonNull::new(words.as_mut_ptr().cast()).unwrap();
    /// // SAFETY: moving a vector does not move its elements, and nothing else can reach them.
    /// let mut buffer =
    ///     unsafe { DataBuffer::from_foreign(data, DataType::U32, 3, Access::ReadWrite, words)? };
    /// buffer.put(0, 7)?;
    /// assert_eq!(buffer, [7, 2, 3]);
    /// # Ok::<(), nd4j_buffer::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the byte size overflows, `data` is not aligned for `dtype`, or a `bool` is neither 0 nor 1.
    ///
    /// # Safety
    /// `data` starts `len` elements' worth of initialised bytes, which allow `access` and stay where
    /// they are until `owner` is dropped. Until then nothing else writes them while the buffer, or
    /// anything that shares its memory, is borrowed; nothing else reads them while it is borrowed
    /// mutably; and whatever is written to a `bool` is 0 or 1.
    #[track_caller]
    pub unsafe fn from_foreign(
        data: NonNull<u8>,
        dtype: DataType,
        len: usize,
        access: Access,
        owner: impl Send + Sync + 'static,
    ) -> Result<Self> {
        let external = External { owner: Owner::Foreign { _keep: Arc::new(owner) }, access };
        // SAFETY: the caller makes the same promise.
        unsafe { external.into_checked_buffer("from_foreign", data, dtype.byte_len(len)?, dtype) }
    }

    /// Maps `len` native-endian elements of a file, from its byte `offset` on.
    ///
    /// Pages are read when they are touched, so the range may be larger than memory; only `bool`s
    /// are read at once, to check them. The map outlives `file`.
    ///
    /// ```
    /// use nd4j_buffer::prelude::*;
    ///
    /// let file = tempfile::tempfile()?;
    /// file.set_len(32)?;
    /// // SAFETY: nothing else knows this file, and the first map is gone before the second is made.
    /// unsafe {
    ///     DataBuffer::map(&file, 8, DataType::F64, 3, Access::ReadWrite)?.fill(1.5)?;
    ///     assert_eq!(Buffer::<f64>::map(&file, 0, 4, Access::ReadOnly)?, [0.0, 1.5, 1.5, 1.5]);
    /// }
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If the range passes the file's end, `offset` is not aligned for `dtype`, the file was not
    /// opened for `access`, or a `bool` is neither 0 nor 1.
    ///
    /// # Safety
    /// While the buffer or anything that shares its memory lives, no other map, handle or process
    /// changes that range or cuts it off; and if it is writable, no other map reads it.
    #[track_caller]
    pub unsafe fn map(
        file: &File,
        offset: u64,
        dtype: DataType,
        len: usize,
        access: Access,
    ) -> Result<Self> {
        const OP: &str = "map";
        let io = |source| Error::Io { op: OP, source };
        let bytes = dtype.byte_len(len)?;
        let file_len = file.metadata().map_err(io)?.len();
        if offset.checked_add(bytes as u64).is_none_or(|end| end > file_len) {
            return Err(Error::FileTooShort { offset, bytes, file_len });
        }
        check_aligned(OP, offset, dtype.align())?;
        let mut options = MmapOptions::new();
        options.offset(offset).len(bytes);
        let map = match access {
            Access::ReadOnly => options.map_raw_read_only(file),
            Access::ReadWrite => options.map_raw(file),
        };
        let map = map.map_err(io)?;
        // The address of an empty map need not be aligned.
        let data = NonNull::new(map.as_mut_ptr()).filter(|_| bytes > 0);
        let data = data.unwrap_or(NonNull::<u128>::dangling().cast());
        let external = External { owner: Owner::File(map), access };
        // SAFETY: the range lies within the file, which the caller keeps others away from.
        unsafe { external.into_checked_buffer(OP, data, bytes, dtype) }
    }
}

impl<T: Element> Buffer<T> {
    /// A constant buffer over the elements that `owner` holds, without copying them.
    ///
    /// ```
    /// use std::sync::Arc;
    ///
    /// let shared: Arc<[i16]> = Arc::new([4, 5]);
    /// assert_eq!(nd4j_buffer::Buffer::from_owner(shared.clone()).as_ptr(), shared.as_ptr());
    /// ```
    #[track_caller]
    pub fn from_owner(owner: impl AsRef<[T]> + Send + Sync + 'static) -> Self {
        let owner = Arc::new(owner);
        let elements = (*owner).as_ref();
        let (data, bytes) = (NonNull::from(elements).cast(), size_of_val(elements));
        let external =
            External { owner: Owner::Foreign { _keep: owner }, access: Access::ReadOnly };
        // SAFETY: this prolongs a shared borrow of the owner, which is never moved or touched again.
        Self::wrap(unsafe { external.into_buffer(data, bytes, T::DTYPE) })
    }

    /// The typed form of [`DataBuffer::from_foreign`].
    ///
    /// # Errors
    /// As for [`DataBuffer::from_foreign`].
    ///
    /// # Safety
    /// As for [`DataBuffer::from_foreign`].
    #[track_caller]
    pub unsafe fn from_foreign(
        data: NonNull<T>,
        len: usize,
        access: Access,
        owner: impl Send + Sync + 'static,
    ) -> Result<Self> {
        // SAFETY: the caller makes the same promise.
        unsafe { DataBuffer::from_foreign(data.cast(), T::DTYPE, len, access, owner) }
            .map(Self::wrap)
    }

    /// The typed form of [`DataBuffer::map`].
    ///
    /// # Errors
    /// As for [`DataBuffer::map`].
    ///
    /// # Safety
    /// As for [`DataBuffer::map`].
    #[track_caller]
    pub unsafe fn map(file: &File, offset: u64, len: usize, access: Access) -> Result<Self> {
        // SAFETY: the caller makes the same promise.
        unsafe { DataBuffer::map(file, offset, T::DTYPE, len, access) }.map(Self::wrap)
    }
}
