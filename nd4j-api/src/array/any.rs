//! An array whose element type is known only at run time.

use nd4j_buffer::{DataBuffer, DataType, Element, with_element};

use super::{NdArray, NdView};
use crate::error::ResultExt;
use crate::untyped::{Graph, Owned, transfer};
use crate::{Backend, Error, ErrorKind, Layout, Result};

/// An owned array with a run-time element type, as files and factories give.
///
/// ```
/// # use nd4j_api::doctest::*;
/// let any = AnyArray::from(array![1_u8, 2]);
/// assert_eq!((any.dtype(), any.shape()), (DataType::U8, &[2][..]));
/// assert!(any.view::<f64>().is_err());
/// assert_eq!(any.cast::<f64>(), array![1.0, 2.0]);
/// ```
#[derive(Clone)]
pub struct AnyArray<B> {
    owned: Owned,
    backend: B,
}

impl<B: Backend> AnyArray<B> {
    pub(crate) fn new(owned: Owned, backend: B) -> Self {
        Self { owned, backend }
    }

    /// The elements of `buffer` that `layout` picks. On the host, memory is shared unless the layout
    /// [may overlap](Layout::may_overlap) itself.
    ///
    /// # Errors
    /// The layout reaches beyond the buffer.
    pub fn from_buffer(buffer: DataBuffer, layout: Layout) -> Result<Self>
    where
        B: Default,
    {
        let backend = B::default();
        let owned = transfer::from_buffer(&backend, buffer, layout).within("from_buffer")?;
        Ok(Self { owned, backend })
    }

    /// The element type.
    pub fn dtype(&self) -> DataType {
        self.owned.input().dtype()
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        self.layout().shape()
    }

    /// Where the elements lie in memory.
    pub fn layout(&self) -> &Layout {
        self.owned.layout()
    }

    /// The device that holds the elements.
    pub fn backend(&self) -> &B {
        &self.backend
    }

    /// A typed view.
    ///
    /// # Errors
    /// The elements are not of type `T`.
    pub fn view<T: Element>(&self) -> Result<NdView<'_, T, B>> {
        self.check_type::<T>("view")?;
        Ok(NdView::new(self.owned.input().clone(), self.backend.clone()))
    }

    /// The typed array, without a copy.
    ///
    /// # Errors
    /// The elements are not of type `T`.
    pub fn into_typed<T: Element>(self) -> Result<NdArray<T, B>> {
        self.check_type::<T>("into_typed")?;
        Ok(NdArray::new(self.owned, self.backend))
    }

    /// The elements converted to `T` as `as` does, or shared if they are of that type.
    #[track_caller]
    pub fn cast<T: Element>(&self) -> NdArray<T, B> {
        let owned = match self.dtype() == T::DTYPE {
            true => Ok(self.owned.clone()),
            false => Graph::from(self.owned.input()).cast(T::DTYPE).eval(&self.backend),
        };
        NdArray::new(owned.within("cast").or_panic(), self.backend.clone())
    }

    #[cfg(any(feature = "io", feature = "serde"))]
    pub(crate) fn owned(&self) -> &Owned {
        &self.owned
    }

    #[cfg(feature = "dlpack")]
    pub(crate) fn into_owned(self) -> (Owned, B) {
        (self.owned, self.backend)
    }

    fn check_type<T: Element>(&self, op: &'static str) -> Result<()> {
        match self.dtype() {
            found if found == T::DTYPE => Ok(()),
            found => Err(Error::new(op, ErrorKind::DataType { expected: T::DTYPE, found })),
        }
    }
}

impl<T: Element, B: Backend> From<NdArray<T, B>> for AnyArray<B> {
    fn from(array: NdArray<T, B>) -> Self {
        let (owned, backend) = array.into_owned();
        Self { owned, backend }
    }
}

impl<B: Backend> PartialEq for AnyArray<B> {
    fn eq(&self, other: &Self) -> bool {
        self.dtype() == other.dtype()
            && with_element!(self.dtype(), T => self.cast::<T>() == other.cast::<T>())
    }
}

impl<B> super::sealed::Readable for AnyArray<B> {
    fn raw_input(&self) -> &crate::backend::Input<'_> {
        self.owned.input()
    }
}
