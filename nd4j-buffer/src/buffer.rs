//! Buffers whose element type is known at compile time.

use std::marker::PhantomData;
use std::ops::Deref;
use std::slice;

use crate::pool::Fill;
use crate::{
    AsDataView, Block, BufferRead, Complex32, Complex64, DataBuffer, DataView, Element, Result,
    bf16, f16,
};

/// A run of elements of type `T`, which dereferences to a slice.
///
/// A clone shares the memory until one of the two is written. More methods belong to
/// [`BufferRead`], [`BufferWrite`](crate::BufferWrite) and [`BufferStorage`](crate::BufferStorage).
///
/// ```
/// use nd4j_buffer::Buffer;
///
/// let first = Buffer::from_vec(vec![1.0, 2.0, 3.0]);
/// let mut second = first.clone();
/// second.as_mut_slice()?.reverse();
/// assert_eq!((first[0], second[0]), (1.0, 3.0));
/// assert_eq!(first.iter().sum::<f64>(), 6.0);
/// # Ok::<(), nd4j_buffer::Error>(())
/// ```
#[derive(Clone)]
pub struct Buffer<T> {
    /// Its type is `T::DTYPE`.
    pub(crate) data: DataBuffer,
    element: PhantomData<T>,
}

macro_rules! aliases {
    ($($Alias:ident = $T:ty,)*) => {$(
        #[doc = concat!("A [`Buffer`] of `", stringify!($T), "`.")]
        pub type $Alias = Buffer<$T>;
    )*};
}

aliases! {
    BoolBuffer = bool,
    Int8Buffer = i8,
    Int16Buffer = i16,
    IntBuffer = i32,
    LongBuffer = i64,
    UInt8Buffer = u8,
    UInt16Buffer = u16,
    UInt32Buffer = u32,
    UInt64Buffer = u64,
    HalfBuffer = f16,
    BFloat16Buffer = bf16,
    FloatBuffer = f32,
    DoubleBuffer = f64,
    ComplexFloatBuffer = Complex32,
    ComplexDoubleBuffer = Complex64,
}

impl<T: Element> Buffer<T> {
    /// Adopts a vector, without copying.
    #[track_caller]
    pub fn from_vec(vec: Vec<T>) -> Self {
        // SAFETY: a vector's elements are aligned and valid, and the block is new.
        unsafe { Self::from_block(Block::from_vec(vec)) }
    }

    /// Copies a slice.
    ///
    /// # Errors
    /// If the memory cannot be had.
    #[doc(alias = "create")]
    #[track_caller]
    pub fn from_slice(values: &[T]) -> Result<Self> {
        DataView::from(values).dup().map(Self::wrap)
    }

    /// Makes element `i` by calling `element(i)`, in order.
    ///
    /// # Errors
    /// If the byte size overflows or the memory cannot be had.
    #[track_caller]
    pub fn from_fn(len: usize, mut element: impl FnMut(usize) -> T) -> Result<Self> {
        let block = Block::for_elements(T::DTYPE, len, Fill::Uninit)?;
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
    #[track_caller]
    pub fn zeros(len: usize) -> Result<Self> {
        DataBuffer::zeros(T::DTYPE, len).map(Self::wrap)
    }

    /// Makes `len` copies of `value`.
    ///
    /// # Errors
    /// If the byte size overflows or the memory cannot be had.
    #[track_caller]
    pub fn full(len: usize, value: T) -> Result<Self> {
        Self::from_fn(len, |_| value)
    }

    #[inline]
    pub(crate) fn wrap(data: DataBuffer) -> Self {
        assert!(data.dtype() == T::DTYPE);
        Self { data, element: PhantomData }
    }

    /// Takes a block as elements of `T`, without copying.
    ///
    /// # Safety
    /// As for [`DataBuffer::from_block`].
    #[inline]
    pub unsafe fn from_block(block: Block) -> Self {
        // SAFETY: the caller makes the same promise.
        Self::wrap(unsafe { DataBuffer::from_block(block, T::DTYPE) })
    }

    /// The block that the elements fill. That of a constant buffer is never exclusive.
    #[inline]
    pub fn into_block(self) -> Block {
        self.data.into_block()
    }

    /// The elements as a vector: the very one that was adopted if nothing shares it, or else a copy.
    ///
    /// # Panics
    /// If the memory for a copy cannot be had.
    #[track_caller]
    pub fn into_vec(self) -> Vec<T> {
        // SAFETY: the block holds valid elements of `T`, and is unchanged if it comes back.
        let kept = unsafe { self.data.block.try_into_vec().map_err(|it| Self::from_block(it)) };
        match kept.or_else(|buffer| buffer.to_vec_as()) {
            Ok(vec) => vec,
            Err(error) => panic!("into_vec: {error}"),
        }
    }

    /// The elements.
    #[doc(alias = "array")]
    #[inline]
    pub fn as_slice(&self) -> &[T] {
        // SAFETY: the block holds `len` valid elements, and only an exclusive borrow writes them.
        unsafe { slice::from_raw_parts(self.data.block.as_ptr().cast(), self.len()) }
    }

    /// The elements, for writing. Memory that is shared is copied first.
    ///
    /// # Errors
    /// If the buffer [cannot be written](crate::BufferWrite#errors).
    #[track_caller]
    pub fn as_mut_slice(&mut self) -> Result<&mut [T]> {
        Ok(self.data.make_writable("as_mut_slice")?.into_elements())
    }

    /// Copies the elements into a new, writable buffer, in the current workspace if one is open.
    ///
    /// # Errors
    /// If the memory cannot be had.
    #[track_caller]
    pub fn dup(&self) -> Result<Self> {
        Self::from_slice(self)
    }

    /// Converts every element by [`Element::cast`]. To its own type, this is a clone.
    ///
    /// # Errors
    /// If the memory cannot be had.
    #[track_caller]
    pub fn cast<U: Element>(&self) -> Result<Buffer<U>> {
        self.data.cast(U::DTYPE).map(Buffer::wrap)
    }

    /// The number of elements.
    #[inline]
    pub fn len(&self) -> usize {
        self.data.block.len() / size_of::<T>()
    }

    /// Whether there are no elements.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

impl<T: Element> Deref for Buffer<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        self.as_slice()
    }
}

impl<T: Element> AsRef<[T]> for Buffer<T> {
    fn as_ref(&self) -> &[T] {
        self
    }
}

impl<T: Element> AsDataView for Buffer<T> {
    fn as_data_view(&self) -> DataView<'_> {
        self.as_slice().into()
    }
}

impl<T: Element> Default for Buffer<T> {
    fn default() -> Self {
        Self::from_vec(Vec::new())
    }
}

impl<T: Element> From<Vec<T>> for Buffer<T> {
    #[track_caller]
    fn from(vec: Vec<T>) -> Self {
        Self::from_vec(vec)
    }
}

impl<T: Element> From<Buffer<T>> for Vec<T> {
    fn from(buffer: Buffer<T>) -> Self {
        buffer.into_vec()
    }
}

impl<T: Element> FromIterator<T> for Buffer<T> {
    #[track_caller]
    fn from_iter<I: IntoIterator<Item = T>>(elements: I) -> Self {
        Self::from_vec(elements.into_iter().collect())
    }
}

impl<'a, T: Element> IntoIterator for &'a Buffer<T> {
    type Item = &'a T;
    type IntoIter = slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}
