//! Factories, for code that leaves to its caller how buffers are made.

use std::sync::Arc;

use crate::{AsDataView, BufferRead, DataBuffer, DataType, DataView, DoubleBuffer, Element};
use crate::{FloatBuffer, IntBuffer, Result};

/// What a new buffer holds. It stands for ND4J's overloads, and converts from a length, from a
/// reference to elements, or from a `Vec`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Contents<'a> {
    /// This many zeros.
    Zeros(usize),
    /// A copy of these elements: ND4J's `copy = true`.
    Copied(DataView<'a>),
    /// These very elements, unless they must be converted: ND4J's `copy = false`.
    Adopted(DataBuffer),
}

impl From<usize> for Contents<'_> {
    fn from(len: usize) -> Self {
        Self::Zeros(len)
    }
}

impl<'a, V: AsDataView + ?Sized> From<&'a V> for Contents<'a> {
    fn from(elements: &'a V) -> Self {
        Self::Copied(elements.as_data_view())
    }
}

impl<T: Element> From<Vec<T>> for Contents<'_> {
    #[track_caller]
    fn from(vec: Vec<T>) -> Self {
        Self::Adopted(vec.into())
    }
}

/// Makes buffers. Implement [`create`](Self::create) to decide where their memory comes from.
///
/// ```
/// use nd4j_buffer::prelude::*;
///
/// let factory = DefaultDataBufferFactory;
/// assert_eq!(factory.create_double(2)?, [0.0, 0.0]);
/// assert_eq!(factory.create_int(&[1.9_f32, -2.9])?, [1, -2]);
/// assert_eq!(factory.create_float(vec![1.5_f32])?.source(), Source::Vec);
/// # Ok::<(), nd4j_buffer::Error>(())
/// ```
pub trait DataBufferFactory {
    /// A buffer of `dtype` with `contents`, converted by [`Element::cast`].
    ///
    /// # Errors
    /// If the byte size overflows or the memory cannot be had.
    #[track_caller]
    fn create(&self, dtype: DataType, contents: Contents<'_>) -> Result<DataBuffer>;

    /// A buffer of `f64`.
    ///
    /// # Errors
    /// If [`create`](Self::create) fails, or gives another type.
    #[doc(alias = "createDouble")]
    #[track_caller]
    fn create_double<'a>(&self, contents: impl Into<Contents<'a>>) -> Result<DoubleBuffer>
    where
        Self: Sized,
    {
        self.create(DataType::F64, contents.into())?.into_typed()
    }

    /// A buffer of `f32`.
    ///
    /// # Errors
    /// If [`create`](Self::create) fails, or gives another type.
    #[doc(alias = "createFloat")]
    #[track_caller]
    fn create_float<'a>(&self, contents: impl Into<Contents<'a>>) -> Result<FloatBuffer>
    where
        Self: Sized,
    {
        self.create(DataType::F32, contents.into())?.into_typed()
    }

    /// A buffer of `i32`.
    ///
    /// # Errors
    /// If [`create`](Self::create) fails, or gives another type.
    #[doc(alias = "createInt")]
    #[track_caller]
    fn create_int<'a>(&self, contents: impl Into<Contents<'a>>) -> Result<IntBuffer>
    where
        Self: Sized,
    {
        self.create(DataType::I32, contents.into())?.into_typed()
    }
}

macro_rules! through {
    ($($Pointer:ty),*) => {$(
        impl<F: DataBufferFactory + ?Sized> DataBufferFactory for $Pointer {
            fn create(&self, dtype: DataType, contents: Contents<'_>) -> Result<DataBuffer> {
                F::create(self, dtype, contents)
            }
        }
    )*};
}

through!(&F, Box<F>, Arc<F>);

/// The factory that allocates from the current workspace, or else from the pool.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct DefaultDataBufferFactory;

impl DataBufferFactory for DefaultDataBufferFactory {
    fn create(&self, dtype: DataType, contents: Contents<'_>) -> Result<DataBuffer> {
        match contents {
            Contents::Zeros(len) => DataBuffer::zeros(dtype, len),
            Contents::Copied(elements) => elements.dup_as(dtype),
            Contents::Adopted(buffer) => buffer.cast(dtype),
        }
    }
}
