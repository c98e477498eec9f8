//! DLPack 1.3, the C structures by which array libraries lend each other memory.
//!
//! ```
//! # use nd4j_api::doctest::*;
//! use nd4j_api::buffer::Access;
//! use nd4j_api::exchange::dlpack::{Abi, Consumer, ManagedTensor};
//!
//! let a = array![[1, 2], [3, 4]];
//! let address = a.as_ptr();
//! let pointer = a.into_dlpack(Consumer::new(Abi::Versioned))?.into_raw();
//!
//! // SAFETY: it is a versioned tensor that nothing else uses.
//! let tensor = unsafe { ManagedTensor::from_raw(pointer, Abi::Versioned) };
//! let b = Array::<i32>::from_dlpack(tensor, Access::ReadWrite)?;
//! assert_eq!((b.as_ptr(), b.sum()), (address, 10));
//! # Ok::<(), Error>(())
//! ```

mod abi;
pub(super) mod export;
pub(super) mod import;

use std::ffi::c_void;
use std::mem::ManuallyDrop;
use std::ptr::NonNull;

use nd4j_buffer::{Access, Element};

#[cfg(feature = "pyo3")]
pub(super) use self::abi::{CPU, VERSION};
pub use self::export::Consumer;
use crate::error::ResultExt;
use crate::{AnyArray, HostBackend, NdArray, Result};

/// Which of DLPack's structures a pointer is to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Abi {
    /// `DLManagedTensorVersioned`.
    Versioned,
    /// `DLManagedTensor`, which cannot say that memory is read-only.
    Legacy,
}

/// Owns a DLPack tensor, and calls its deleter when dropped.
#[derive(Debug)]
pub struct ManagedTensor {
    pointer: NonNull<c_void>,
    abi: Abi,
}

// SAFETY: `from_raw` demands a deleter that runs on any thread, and nothing writes the structure.
unsafe impl Send for ManagedTensor {}
// SAFETY: as for `Send`.
unsafe impl Sync for ManagedTensor {}

impl ManagedTensor {
    /// Takes over a producer's tensor.
    ///
    /// # Safety
    /// `pointer` is to a valid structure of this `abi`, whose deleter nobody else calls, and may be called
    /// on any thread. Until then its elements are initialised, and others use them only as
    /// [`DataBuffer::from_foreign`](nd4j_buffer::DataBuffer::from_foreign) allows.
    pub unsafe fn from_raw(pointer: NonNull<c_void>, abi: Abi) -> Self {
        Self { pointer, abi }
    }

    /// Gives the tensor to a consumer, which must call its deleter.
    #[must_use = "the memory leaks unless the deleter is called"]
    pub fn into_raw(self) -> NonNull<c_void> {
        ManuallyDrop::new(self).pointer
    }

    /// Which structure it is.
    pub fn abi(&self) -> Abi {
        self.abi
    }
}

impl Drop for ManagedTensor {
    fn drop(&mut self) {
        let pointer = self.pointer.as_ptr();
        // SAFETY: the structure is ours to delete. Every version has its deleter in the same place.
        unsafe {
            match self.abi {
                Abi::Versioned => {
                    (*pointer.cast::<abi::Versioned>()).deleter.map(|it| it(pointer.cast()))
                }
                Abi::Legacy => {
                    (*pointer.cast::<abi::Legacy>()).deleter.map(|it| it(pointer.cast()))
                }
            };
        }
    }
}

impl<B: HostBackend> AnyArray<B> {
    /// An array over a producer's elements, with any strides.
    ///
    /// With [`Access::ReadOnly`] the array copies itself before its first write. It is a copy from the start if
    /// the elements overlap, as a broadcast's do, are not aligned, or are bools other than 0 and 1. With
    /// [`Access::ReadWrite`], writes reach the producer.
    ///
    /// # Errors
    /// The tensor is of another major version, on a device, or of a type or shape that no array has. Or writes
    /// cannot reach it: it is read-only, of the legacy structure, or would be copied.
    pub fn from_dlpack(tensor: ManagedTensor, access: Access) -> Result<Self>
    where
        B: Default,
    {
        let backend = B::default();
        Ok(Self::new(import::import(&backend, tensor, access).within("from_dlpack")?, backend))
    }

    /// Lends the elements, or a copy if `consumer` cannot take them as they are.
    ///
    /// Memory that is read-only, or shared with a clone, is marked read-only.
    ///
    /// # Errors
    /// A copy is needed, and the consumer [forbids](Consumer::forbid_copies) one or memory ran out.
    pub fn into_dlpack(self, consumer: Consumer) -> Result<ManagedTensor> {
        let (owned, backend) = self.into_owned();
        let is_writable = owned.storage().is_exclusive();
        // SAFETY: the backend is a host's, and no other array has exclusive memory.
        unsafe { export::export(&backend, owned, is_writable, consumer) }.within("into_dlpack")
    }
}

impl<T: Element, B: HostBackend> NdArray<T, B> {
    /// The typed form of [`AnyArray::from_dlpack`].
    ///
    /// # Errors
    /// As there, or the elements are not of type `T`.
    pub fn from_dlpack(tensor: ManagedTensor, access: Access) -> Result<Self>
    where
        B: Default,
    {
        AnyArray::from_dlpack(tensor, access)?.into_typed().within("from_dlpack")
    }

    /// The typed form of [`AnyArray::into_dlpack`].
    ///
    /// # Errors
    /// As there.
    pub fn into_dlpack(self, consumer: Consumer) -> Result<ManagedTensor> {
        AnyArray::from(self).into_dlpack(consumer)
    }
}
