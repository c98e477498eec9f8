//! Memory that moves between the host and a device only when it must.

mod access;
mod slice;
mod state;

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use nd4j_api::buffer::Buffer;
use nd4j_cpu::{Backend, Cpu, Error, ErrorKind, INDArray, NdArray, NdGuard, NdView, Result};

pub(crate) use access::{Reader, Writer};
pub use slice::{SliceMut, SliceRef};
use state::State;
pub(crate) use state::is_host;

use crate::error::{check_count, operation};
use crate::{BlobElement, Part};

/// Which side of a [`SyncedMemory`] holds its current values.
#[doc(alias = "SyncedHead")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Head {
    /// Neither: nothing is allocated, and the values will read as zeros.
    #[doc(alias = "UNINITIALIZED")]
    Uninitialized,
    /// The host.
    #[doc(alias = "HEAD_AT_CPU")]
    AtCpu,
    /// The device.
    #[doc(alias = "HEAD_AT_GPU")]
    AtGpu,
    /// Both.
    #[doc(alias = "SYNCED")]
    Synced,
}

impl Head {
    /// Whether the device has the values, so that arithmetic runs there.
    pub(crate) fn is_on_device(self) -> bool {
        matches!(self, Self::AtGpu | Self::Synced)
    }
}

/// How often a [`SyncedMemory`] has been copied, whole, from one side to the other.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Transfers {
    /// Copies to the device.
    pub uploads: u64,
    /// Copies to the host.
    pub downloads: u64,
}

/// A fixed number of values, kept on the host, on the device that `B` names, or on both.
///
/// A side is allocated when it is first asked for, and copied to only if it is stale:
///
/// | Call | `Uninitialized` | `AtCpu` | `AtGpu` | `Synced` |
/// | --- | --- | --- | --- | --- |
/// | [`cpu_data`](Self::cpu_data) | zeros, `AtCpu` | | download, `Synced` | |
/// | [`mutable_cpu_data`](Self::mutable_cpu_data) | zeros, `AtCpu` | | download, `AtCpu` | `AtCpu` |
/// | [`gpu_data`](Self::gpu_data) | zeros, `AtGpu` | upload, `Synced` | | |
/// | [`mutable_gpu_data`](Self::mutable_gpu_data) | zeros, `AtGpu` | upload, `AtGpu` | | `AtGpu` |
///
/// With a host backend, such as [`Cpu`], the [`Head`] moves in the same way, but both sides are one
/// memory and nothing is copied.
///
/// A clone is another handle to the same memory. It may have many readers or one writer, on any
/// threads; an access that would break this is an error, and never waits.
///
/// ```
/// use caffe_blob::prelude::*;
///
/// let memory = SyncedMemory::<f32>::new(3);
/// let sharer = memory.clone();
/// memory.mutable_cpu_data()?[1] = 5.0;
/// assert_eq!(sharer.gpu_data()?, array![0.0, 5.0, 0.0]);
/// assert_eq!((memory.head(), memory.transfers().uploads), (Head::Synced, 0));
/// # Ok::<(), caffe_blob::Error>(())
/// ```
pub struct SyncedMemory<T, B = Cpu>(Arc<Shared<T, B>>);

struct Shared<T, B> {
    backend: B,
    len: usize,
    /// Held for one step of the state, and never while a caller has a view.
    state: Mutex<State<T, B>>,
}

impl<T, B> Clone for SyncedMemory<T, B> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<T, B> SyncedMemory<T, B> {
    fn state(&self) -> MutexGuard<'_, State<T, B>> {
        // A step changes the head last, so a backend's panic leaves the state as it was.
        self.0.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<T: BlobElement> SyncedMemory<T> {
    /// Room for `len` values, with the CPU as the device. Nothing is allocated yet.
    pub fn new(len: usize) -> Self {
        Self::on(&Cpu, len)
    }
}

impl<T: BlobElement, B: Backend> SyncedMemory<T, B> {
    /// Room for `len` values, with `backend` as the device. Nothing is allocated yet.
    pub fn on(backend: &B, len: usize) -> Self {
        Self(Arc::new(Shared { backend: backend.clone(), len, state: Mutex::new(State::new()) }))
    }

    /// The device.
    pub fn backend(&self) -> &B {
        &self.0.backend
    }

    /// The number of values.
    pub fn len(&self) -> usize {
        self.0.len
    }

    /// Whether there are no values.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number of bytes on either side.
    pub fn size(&self) -> usize {
        self.len().saturating_mul(size_of::<T>())
    }

    /// Where the current values are.
    pub fn head(&self) -> Head {
        self.state().head
    }

    /// The copies made so far between the sides.
    pub fn transfers(&self) -> Transfers {
        self.state().transfers
    }

    /// Whether `other` is a handle to this very memory.
    pub fn ptr_eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// The values on the host.
    ///
    /// # Errors
    /// The memory is being written, memory ran out, or the device failed.
    pub fn cpu_data(&self) -> Result<SliceRef<'_, T, B>> {
        operation("cpu_data", || self.reader(self.len())?.into_slice())
    }

    /// The values on the host, for writing.
    ///
    /// # Errors
    /// The memory is being read or written, memory ran out, or the device failed.
    pub fn mutable_cpu_data(&self) -> Result<SliceMut<'_, T, B>> {
        operation("mutable_cpu_data", || self.writer(self.len())?.into_slice())
    }

    /// The values on the device, as a vector.
    ///
    /// # Errors
    /// As for [`cpu_data`](Self::cpu_data).
    pub fn gpu_data(&self) -> Result<NdView<'_, T, B>> {
        operation("gpu_data", || self.reader(self.len())?.into_device_view(&[self.len()]))
    }

    /// The values on the device, as a vector, for writing.
    ///
    /// # Errors
    /// As for [`mutable_cpu_data`](Self::mutable_cpu_data).
    pub fn mutable_gpu_data(&self) -> Result<NdGuard<'_, T, B>> {
        operation("mutable_gpu_data", || self.writer(self.len())?.into_device_view(&[self.len()]))
    }

    /// Takes a `Vec` or a [`Buffer`] as the host side, without copying, and moves the head there.
    ///
    /// A writable foreign or mapped buffer then receives every write and download.
    ///
    /// # Errors
    /// The length differs, or the memory is being read or written.
    pub fn set_cpu_data(&self, values: impl Into<Buffer<T>>) -> Result<()> {
        let values = values.into();
        operation("set_cpu_data", || {
            check_count(Part::Data, &[self.len()], self.len(), values.len())?;
            self.writer(self.len()).map(|writer| writer.replace_host(values))
        })
    }

    /// Takes an array of any shape as the device side, and moves the head there. It is copied only
    /// if it is not in row-major order without gaps.
    ///
    /// # Errors
    /// The length or the device differs, or the memory is being read or written.
    pub fn set_gpu_data(&self, values: NdArray<T, B>) -> Result<()> {
        operation("set_gpu_data", || {
            check_count(Part::Data, &[self.len()], self.len(), values.len())?;
            self.check_device(values.backend())?;
            self.writer(self.len())?.replace_device(values)
        })
    }

    pub(crate) fn check_device(&self, other: &B) -> Result<()> {
        if self.backend() == other {
            return Ok(());
        }
        let (left, right) = (format!("{:?}", self.backend()), format!("{other:?}"));
        Err(Error::new("device", ErrorKind::MixedDevices { left, right }))
    }
}

/// Shows no values, so that printing never moves the head.
impl<T: BlobElement, B: Backend> fmt::Debug for SyncedMemory<T, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SyncedMemory")
            .field("len", &self.len())
            .field("head", &self.head())
            .finish_non_exhaustive()
    }
}
