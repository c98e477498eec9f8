//! The operations that buffers and views share, each written once.

mod compare;
mod display;
mod read;
mod storage;
mod write;

pub use self::read::BufferRead;
pub use self::storage::BufferStorage;
pub use self::write::BufferWrite;
use crate::{Buffer, DataBuffer, DataView, DataViewMut, Element, Result};

/// Nobody outside the crate can name these, so nobody can implement or misuse them.
mod sealed {
    use crate::{DataBuffer, DataViewMut, Result};

    #[derive(Debug)]
    pub struct Token;

    pub trait Read {}

    pub trait Write {
        /// All the elements, once they are ours to write.
        #[track_caller]
        fn writable(&mut self, op: &'static str, _: Token) -> Result<DataViewMut<'_>>;
    }

    pub trait Own {
        /// The buffer itself. Its element type must not be changed.
        fn erased(&mut self, _: Token) -> &mut DataBuffer;
    }
}

impl<T> sealed::Read for Buffer<T> {}
impl sealed::Read for DataBuffer {}
impl sealed::Read for DataView<'_> {}
impl sealed::Read for DataViewMut<'_> {}

impl<T: Element> BufferRead for Buffer<T> {}
impl BufferRead for DataBuffer {}
impl BufferRead for DataView<'_> {}
impl BufferRead for DataViewMut<'_> {}

impl<B: sealed::Own> sealed::Write for B {
    fn writable(&mut self, op: &'static str, token: sealed::Token) -> Result<DataViewMut<'_>> {
        self.erased(token).make_writable(op)
    }
}

impl sealed::Write for DataViewMut<'_> {
    fn writable(&mut self, _op: &'static str, _: sealed::Token) -> Result<DataViewMut<'_>> {
        Ok(self.reborrow())
    }
}

impl<T: Element> BufferWrite for Buffer<T> {}
impl BufferWrite for DataBuffer {}
impl BufferWrite for DataViewMut<'_> {}

impl<T> sealed::Own for Buffer<T> {
    fn erased(&mut self, _: sealed::Token) -> &mut DataBuffer {
        &mut self.data
    }
}

impl sealed::Own for DataBuffer {
    fn erased(&mut self, _: sealed::Token) -> &mut DataBuffer {
        self
    }
}

impl<T: Element> BufferStorage for Buffer<T> {
    #[inline]
    fn as_data_buffer(&self) -> &DataBuffer {
        &self.data
    }
}

impl BufferStorage for DataBuffer {
    #[inline]
    fn as_data_buffer(&self) -> &DataBuffer {
        self
    }
}
