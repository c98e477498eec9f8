//! Permission to read or to write a synced memory. Taking either changes nothing else, so an
//! operation takes all that it needs before it begins.

use nd4j_api::buffer::{Buffer, BufferStorage, MemoryWorkspace};
use nd4j_cpu::prelude::*;
use nd4j_cpu::{NdGuard, Result};

use super::state::{is_host, vector, writes_through};
use super::{Head, SliceMut, SliceRef, SyncedMemory};
use crate::{BlobElement, BlobError};

/// Keeps writers away. Its views and copies are of the first `count` values.
pub(crate) struct Reader<T, B> {
    memory: SyncedMemory<T, B>,
    count: usize,
}

/// Keeps everyone else away. Its views and writes are of the first `count` values.
pub(crate) struct Writer<T, B> {
    memory: SyncedMemory<T, B>,
    count: usize,
}

impl<T, B> Drop for Reader<T, B> {
    fn drop(&mut self) {
        self.memory.state().readers -= 1;
    }
}

impl<T, B> Drop for Writer<T, B> {
    fn drop(&mut self) {
        self.memory.state().writing = false;
    }
}

impl<T: BlobElement, B: Backend> SyncedMemory<T, B> {
    pub(crate) fn reader(&self, count: usize) -> Result<Reader<T, B>> {
        let mut state = self.state();
        if state.writing {
            return Err(BlobError::BeingWritten.into());
        }
        state.readers += 1;
        Ok(Reader { memory: self.clone(), count })
    }

    pub(crate) fn writer(&self, count: usize) -> Result<Writer<T, B>> {
        let mut state = self.state();
        if state.writing {
            return Err(BlobError::BeingWritten.into());
        } else if state.readers > 0 {
            return Err(BlobError::BeingRead.into());
        }
        state.writing = true;
        Ok(Writer { memory: self.clone(), count })
    }
}

impl<T: BlobElement, B: Backend> Reader<T, B> {
    pub(crate) fn head(&self) -> Head {
        self.memory.head()
    }

    fn host(&self) -> Result<Buffer<T>> {
        self.memory.state().sync_host(self.memory.len()).cloned()
    }

    fn device(&self) -> Result<NdArray<T, B>> {
        self.memory.state().sync_device(self.memory.backend(), self.memory.len())
    }

    fn narrow<C: Backend>(&self, all: NdArray<T, C>, shape: &[usize]) -> Result<NdArray<T, C>> {
        all.into_slice_axis(0, ..self.count)?.into_reshaped(shape)
    }

    pub(crate) fn into_slice<'a>(self) -> Result<SliceRef<'a, T, B>> {
        Ok(SliceRef::new(self.host()?, self.count, self))
    }

    pub(crate) fn into_host_view<'a>(self, shape: &[usize]) -> Result<NdView<'a, T, Cpu>> {
        Ok(self.narrow(vector(&Cpu, self.host()?)?, shape)?.into_guarded_view(self))
    }

    pub(crate) fn into_device_view<'a>(self, shape: &[usize]) -> Result<NdView<'a, T, B>> {
        Ok(self.narrow(self.device()?, shape)?.into_guarded_view(self))
    }

    /// The values as they are now, which share the memory until either is written.
    pub(crate) fn host_snapshot(&self) -> Result<Buffer<T>> {
        let host = self.host()?;
        if host.len() == self.count && !writes_through(&host) {
            return Ok(host);
        }
        Ok(Buffer::from_slice(&host[..self.count])?)
    }

    /// The same, as an array on the backend.
    pub(crate) fn snapshot(&self, shape: &[usize]) -> Result<NdArray<T, B>> {
        let values = match is_host::<B>() {
            true => vector(self.memory.backend(), self.host_snapshot()?)?,
            false => self.device()?,
        };
        self.narrow(values, shape)
    }
}

impl<T: BlobElement, B: Backend> Writer<T, B> {
    pub(crate) fn head(&self) -> Head {
        self.memory.head()
    }

    fn into_host_loan(self) -> Result<HostLoan<T, B>> {
        let mut state = self.memory.state();
        state.own_host(self.memory.len())?;
        state.head = Head::AtCpu;
        let buffer = state.host.take();
        drop(state);
        Ok(HostLoan { buffer, writer: self })
    }

    fn into_device_loan(self) -> Result<DeviceLoan<T, B>> {
        let (mut state, len) = (self.memory.state(), self.memory.len());
        if is_host::<B>() {
            state.own_host(len)?;
        }
        let array = Some(state.sync_device(self.memory.backend(), len)?);
        state.head = Head::AtGpu;
        // Only the loan may hold a share, or a write would go to a copy.
        state.device = None;
        state.host.take_if(|_| is_host::<B>());
        drop(state);
        Ok(DeviceLoan { array, writer: self })
    }

    pub(crate) fn into_slice<'a>(self) -> Result<SliceMut<'a, T, B>> {
        self.into_host_loan().map(SliceMut::new)
    }

    pub(crate) fn into_host_view<'a>(self, shape: &[usize]) -> Result<NdGuard<'a, T, Cpu>> {
        NdGuard::new(self.into_host_loan()?, |loan| NdViewMut::from_slice(shape, loan.values_mut()))
    }

    pub(crate) fn into_device_view<'a>(self, shape: &[usize]) -> Result<NdGuard<'a, T, B>> {
        NdGuard::new(self.into_device_loan()?, |DeviceLoan { array, writer }| {
            let all = array.as_mut().expect(ON_LOAN).reshape_mut(-1)?;
            all.into_slice_axis(0, ..writer.count)?.into_reshaped(shape)
        })
    }

    /// Takes `buffer`, of the memory's length, as the host side.
    pub(crate) fn replace_host(self, buffer: Buffer<T>) {
        let mut state = self.memory.state();
        state.head = Head::AtCpu;
        let replaced = state.host.replace(buffer);
        // A foreign owner's destructor must not run under the lock.
        drop(state);
        drop(replaced);
    }

    /// Takes `array`, of the memory's length and on its backend, as the device side.
    pub(crate) fn replace_device(self, array: NdArray<T, B>) -> Result<()> {
        let packed = match array.layout().is_contiguous(Order::RowMajor) {
            true => array,
            false => MemoryWorkspace::outside(|| array.dup()),
        };
        let array = Some(packed.into_reshaped(-1)?);
        let mut state = self.memory.state();
        state.head = Head::AtGpu;
        let replaced = state.host.take_if(|_| is_host::<B>());
        drop(state);
        drop((DeviceLoan { array, writer: self }, replaced));
        Ok(())
    }

    /// Overwrites the values on the host. Where that is all of them, nothing is downloaded or
    /// zeroed first, and the memory of `values` is shared.
    pub(crate) fn store_host(self, values: Buffer<T>) -> Result<()> {
        let foreign = self.memory.state().host.as_ref().is_some_and(writes_through);
        let lasting = !writes_through(&values) && !values.block().is_attached();
        if self.count == self.memory.len() && lasting && !foreign {
            self.replace_host(values);
            return Ok(());
        }
        let count = self.count;
        self.into_host_view(&[count])?.assign(ArrayView::from_slice(count, &values)?)
    }

    /// Overwrites the values with those of `source`, on the device if they are there already.
    pub(crate) fn copy_from(self, source: &Reader<T, B>) -> Result<()> {
        let (count, same_device) = (self.count, self.memory.backend() == source.memory.backend());
        if is_host::<B>() || !same_device || !source.head().is_on_device() {
            self.store_host(source.host_snapshot()?)
        } else if count == self.memory.len() {
            self.replace_device(source.snapshot(&[count])?)
        } else {
            self.into_device_view(&[count])?.assign(source.snapshot(&[count])?)
        }
    }
}

const ON_LOAN: &str = "a loan holds its memory until it is dropped";

/// The host side, exclusive, which goes back when this is dropped.
pub(super) struct HostLoan<T, B> {
    buffer: Option<Buffer<T>>,
    writer: Writer<T, B>,
}

impl<T: BlobElement, B> HostLoan<T, B> {
    #[inline]
    pub(super) fn values(&self) -> &[T] {
        &self.buffer.as_ref().expect(ON_LOAN)[..self.writer.count]
    }

    #[inline]
    pub(super) fn values_mut(&mut self) -> &mut [T] {
        let all = self.buffer.as_mut().expect(ON_LOAN).as_mut_slice();
        &mut all.expect("the buffer was made writable")[..self.writer.count]
    }
}

impl<T, B> Drop for HostLoan<T, B> {
    fn drop(&mut self) {
        self.writer.memory.state().host = self.buffer.take();
    }
}

/// The device side, which goes back when this is dropped.
struct DeviceLoan<T: BlobElement, B: Backend> {
    array: Option<NdArray<T, B>>,
    writer: Writer<T, B>,
}

impl<T: BlobElement, B: Backend> Drop for DeviceLoan<T, B> {
    fn drop(&mut self) {
        let (array, mut state) = (self.array.take(), self.writer.memory.state());
        match is_host::<B>() {
            true => state.host = array.map(NdArray::into_buffer),
            false => state.device = array,
        }
    }
}
