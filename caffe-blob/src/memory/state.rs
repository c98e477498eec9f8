//! The two copies of a synced memory, and the moves between them.

use std::any::TypeId;

use nd4j_api::backend::HostMemory;
use nd4j_api::buffer::{Buffer, BufferStorage, MemoryWorkspace};
use nd4j_cpu::prelude::*;
use nd4j_cpu::{Layout, Result};

use super::{Head, Transfers};
use crate::BlobElement;

/// A side is `Some` when the head says that it is current, unless a writer has it on loan. With a
/// host backend, `host` serves for both sides and `device` stays `None`.
pub(super) struct State<T, B> {
    pub(super) head: Head,
    pub(super) host: Option<Buffer<T>>,
    /// A vector without gaps.
    pub(super) device: Option<NdArray<T, B>>,
    pub(super) transfers: Transfers,
    pub(super) readers: usize,
    pub(super) writing: bool,
}

/// Whether arrays on `B` are in host memory.
pub(crate) fn is_host<B: Backend>() -> bool {
    TypeId::of::<B::Memory>() == TypeId::of::<HostMemory>()
}

/// Whether a file or a foreign owner must see what is written to `buffer`.
pub(super) fn writes_through<T: Element>(buffer: &Buffer<T>) -> bool {
    buffer.block().source().writes_through()
}

/// All of `buffer` as a vector on `backend`: the same memory on the host, and otherwise an upload.
pub(super) fn vector<T: Element, B: Backend>(
    backend: &B,
    buffer: Buffer<T>,
) -> Result<NdArray<T, B>> {
    let layout = Layout::dense(buffer.len(), Order::RowMajor)?;
    backend.from_buffer(buffer, layout)
}

// Memory is allocated outside any workspace, since it outlives the call that first touches it.
impl<T: BlobElement, B: Backend> State<T, B> {
    pub(super) fn new() -> Self {
        let (head, transfers) = (Head::Uninitialized, Transfers::default());
        Self { head, host: None, device: None, transfers, readers: 0, writing: false }
    }

    /// Makes the host side current.
    pub(super) fn sync_host(&mut self, len: usize) -> Result<&mut Buffer<T>> {
        match self.head {
            Head::Uninitialized => {
                self.host = Some(MemoryWorkspace::outside(|| Buffer::zeros(len))?);
                self.head = Head::AtCpu;
            }
            Head::AtGpu => {
                MemoryWorkspace::outside(|| self.download())?;
                self.head = Head::Synced;
            }
            Head::AtCpu | Head::Synced => {}
        }
        Ok(self.host.as_mut().expect("the host side is current"))
    }

    /// Makes the device side current, and gives a share of it.
    pub(super) fn sync_device(&mut self, backend: &B, len: usize) -> Result<NdArray<T, B>> {
        match self.head {
            Head::Uninitialized => {
                match is_host::<B>() {
                    true => _ = self.sync_host(len)?,
                    false => self.device = Some(backend.zeros(len)?),
                }
                self.head = Head::AtGpu;
            }
            Head::AtCpu => {
                self.upload(backend)?;
                self.head = Head::Synced;
            }
            Head::AtGpu | Head::Synced => {}
        }
        match &self.device {
            Some(device) => Ok(device.clone()),
            None => vector(backend, self.host.clone().expect("both sides are one memory")),
        }
    }

    /// Makes the host side current, and this memory's alone.
    pub(super) fn own_host(&mut self, len: usize) -> Result<&mut Buffer<T>> {
        let host = self.sync_host(len)?;
        if host.is_constant() || !host.block().is_exclusive() {
            match writes_through(host) {
                // No copy will do, so this gives the reason why it cannot be written.
                true => _ = host.as_mut_slice()?,
                false => *host = MemoryWorkspace::outside(|| host.dup())?,
            }
        }
        Ok(host)
    }

    fn download(&mut self) -> Result<()> {
        let Some(device) = &self.device else { return Ok(()) };
        self.host.take_if(|stale| !writes_through(stale));
        let values = device.to_backend(&Cpu)?.into_buffer();
        self.transfers.downloads += u64::from(!values.is_empty());
        match &mut self.host {
            Some(foreign) => foreign.as_mut_slice()?.copy_from_slice(&values),
            None => self.host = Some(values),
        }
        Ok(())
    }

    fn upload(&mut self, backend: &B) -> Result<()> {
        let Some(host) = self.host.as_ref().filter(|_| !is_host::<B>()) else { return Ok(()) };
        // The stale copy goes first, so that the device never holds two.
        self.device = None;
        self.device = Some(vector(backend, host.clone())?);
        self.transfers.uploads += u64::from(!host.is_empty());
        Ok(())
    }
}
